"""A user's own agent gets every guarantee that a stock model does."""

import os
import random
import shutil
import threading
import time
from functools import partial

import pytest

import santoto as st
from conftest import ROOT
from santoto.store.events import story
from santoto.types import Call
from santoto.views import conversation
from santoto.views.timeline import Timeline
from tests import processes
from tests.providers import Answer, Failure
from tests.providers.script import MODELS
from tests.test_nothing_lost import wait_for

run = partial(st.run, rules={"turns": 3}, store="store", progress=False)
PRICE = {"input": 0, "output": 100}  # a cent a request


def with_history(stand):
    told = stand.memory.setdefault("told", [{"role": "system", "content": stand.prompt}])
    told.append({"role": "user", "content": stand.report_text})
    while not stand.done:
        answer = stand.ask(told, tools=stand.tools)
        told.append(answer.message)
        for call in answer.calls:
            result = stand.call(call.name, call.arguments)
            told.append({"role": "tool", "tool_call_id": call.id, "content": result})


def one_request(stand):
    told = [
        {"role": "system", "content": stand.prompt},
        {"role": "user", "content": stand.report_text},
    ]
    for call in stand.ask(told, tools=stand.tools).calls:
        stand.call(call.name, call.arguments)


def relay(chat):
    return chat.ask([{"role": "system", "content": chat.prompt}, *chat.messages], chat.tools)


@pytest.mark.parametrize("provider", MODELS)
def test_the_plain_loop_sends_what_a_stock_model_is_sent(providers, provider):
    model = providers.model(provider, price=PRICE)
    stock, agent = run(model, language="en")[0], run(st.Agent(with_history, model))[0]
    sent = [(seen.system, seen.steps) for seen in providers.requests]
    assert sent[:6] == sent[6:]
    same = ["score", "cost_usd", "tokens_in", "calls", "requests", "played_by", "answered_as"]
    assert [agent.row[name] for name in same] == [stock.row[name] for name in same]
    assert agent.row["cost_usd"] == pytest.approx(0.06)
    assert st.verify("store")["ok"].all()


@pytest.mark.parametrize("provider", MODELS)
def test_an_edited_or_invented_history_is_accepted(providers, provider):
    def editing(stand):
        function = {"name": "get_prices", "arguments": "{}"}
        told = [
            {"role": "user", "content": "An example:"},
            {"role": "assistant", "content": None, "tool_calls": [{"function": function}]},
            {"role": "tool", "content": '{"ok": true}'},
            {"role": "assistant", "content": "Noted."},
            {"role": "user", "content": stand.report_text},
        ]
        answer = stand.ask(told, stand.tools)
        result = {"role": "tool", "content": stand.call("get_status")}
        stand.ask([told[-1], answer.message, result], stand.tools)

    assert run(st.Agent(editing, providers.model(provider)))[0].status == "finished"
    first, second = providers.requests[:2]
    assert [step[0] for step in first.steps] == ["user", "assistant", "result", "assistant", "user"]
    assert (first.system, first.steps[2][2], second.result["cash"]) == ("", {"ok": True}, 500)


@pytest.mark.slow
def test_two_models_share_a_history_and_a_bill(providers):
    def two(stand):
        told = [{"role": "user", "content": stand.report_text}]
        answer = stand.ask(told, stand.tools)
        told += [answer.message, {"role": "tool", "content": stand.call("get_status")}]
        for call in stand.ask(told, stand.tools, model="executor").calls:
            stand.call(call.name, call.arguments)

    cheap = providers.model("gemini", price={"input": 0, "output": 10})
    agent = st.Agent(two, providers.model("anthropic", price=PRICE), executor=cheap)
    assert st.forecast(agent, rules={"turns": 3}).loc["two", "cost_usd"] > 0.033
    played = run(agent)[0]
    assert played.row["cost_usd"] == pytest.approx(0.033)
    assert "pools different" not in st.stats.leaderboard(st.load("store"))["note"].iloc[0]
    shown = {entry.label: entry.text for entry in Timeline(played).account(1)}
    assert "user: 10:15" in shown["Asked gemini-3.1-pro-preview as executor"]


def test_what_only_one_agent_has_is_part_of_it():
    def with_a_helper(stand, asks):
        for _ in range(asks):
            stand.ask([{"role": "user", "content": "Well?"}], model="helper")

    model = st.rehearsal(price=PRICE)
    helped = st.Agent(partial(with_a_helper, asks=2), model, helper=st.rehearsal(price=0))
    table = run([st.Agent(one_request, model), helped], range(3)).table
    paid = table.query("agent == 'one_request'")["cost_usd"].mean()
    assert st.stats.effects(table, "agent", "cost_usd")["difference"][0] == pytest.approx(-paid)


def test_a_stored_agent_resumes_from_its_start(providers, monkeypatch):
    shutil.copytree(ROOT / "tests" / "data" / "format-2", "store")
    monkeypatch.setattr(one_request, "version", 1, raising=False)
    agent = st.Agent(one_request, providers.model("openai", price=PRICE))
    resumed = run(agent, start=(run("baseline/tuned", store="first")[0], 1))[0]
    assert (resumed.status, resumed.row["requests"], len(providers.requests)) == ("finished", 2, 1)


def test_no_budget_means_no_request(providers):
    with pytest.warns(UserWarning, match="budget"):
        run(st.Agent(one_request, providers.model("openai")), budget=0)
    assert providers.requests == []


def test_a_pause_cannot_be_swallowed_and_buys_nothing_twice(providers):
    def stubborn(stand):
        for _ in range(100):
            try:
                return with_history(stand)
            except Exception:
                continue

    agent = st.Agent(stubborn, providers.model("openai", price=PRICE))
    with pytest.warns(UserWarning, match="paused"):
        assert run(agent, budget=0.025)[0].score is None
    assert len(providers.requests) == 3
    assert story(run(agent, budget=1)[0].log) == story(run(agent, store="calm")[0].log)
    assert len(providers.requests) == 12


def test_resuming_from_every_line_asks_only_for_what_is_missing(providers):
    agent = st.Agent(with_history, providers.model("anthropic"))
    whole = run(agent)[0]
    lines, expected = whole.path.read_bytes().splitlines(keepends=True), story(whole.log)
    for kept in range(1, len(lines)):
        whole.path.write_bytes(b"".join(lines[:kept]) + lines[kept][:9])
        providers.requests.clear()
        assert story(run(agent)[0].log) == expected
        assert len(providers.requests) == sum(b'"type":"ask"' in line for line in lines[kept:])


def play_two_agents():
    agents = [st.Agent(with_history, MODELS[name]) for name in ("openai", "local")]
    st.run(agents, store="store", progress=False)


@pytest.mark.slow
def test_real_kills_repeat_only_the_requests_in_flight(providers, monkeypatch):
    rng, providers.latency = random.Random(0), 0.01
    for _ in range(2):
        enough = len(providers.requests) + rng.randrange(20, 50)
        process = processes.start(providers.environment, play_two_agents)
        wait_for(lambda: len(providers.requests) >= enough)  # noqa: B023
        time.sleep(rng.random() * 0.02)
        process.kill()
        process.join()
    assert {played.status for played in st.load("store")} == {"unfinished"}
    providers.latency = 0
    for name, value in providers.environment.items():
        monkeypatch.setenv(name, value)
    play_two_agents()
    assert 160 <= len(providers.requests) <= 164
    assert list(st.load("store").table["score"]) == [st.simulate("baseline/tuned", 42)[0]] * 2


@pytest.mark.parametrize("change", ["request", "call"])
def test_code_that_does_something_else_on_resuming_is_stopped(providers, change, monkeypatch):
    def moody(stand):
        mood = os.environ["MOOD"]
        stand.ask(f"{stand.report_text} {mood if change == 'request' else ''}")
        stand.call("set_prices", {"prices": {"cider": len(mood)}})

    agent = st.Agent(moody, providers.model("local"))
    providers.script = [None, Failure("credit")]
    monkeypatch.setenv("MOOD", "calm")
    with pytest.warns(UserWarning, match="paused"):
        run(agent)
    monkeypatch.setenv("MOOD", "angry")
    with pytest.raises(ValueError, match=r"seed 42, in turn 0 .*(calm.*angry|:4.*:5).*version"):
        run(agent, seeds=[42, 43])
    assert len(providers.requests) == 2
    monkeypatch.setenv("MOOD", "calm")
    assert run(agent)[0].row["requests"] == 3


def test_an_error_in_the_code_keeps_what_was_bought(providers):
    def buggy(stand):
        one_request(stand)
        assert stand.turn < 2

    def mended(stand):
        one_request(stand)

    buggy.name = mended.name = "mine"
    buggy.version = mended.version = 1
    with pytest.warns(UserWarning, match="AssertionError"):
        run(st.Agent(buggy, providers.model("local")))
    assert run(st.Agent(mended, providers.model("local")))[0].status == "finished"
    assert len(providers.requests) == 3


def test_a_loop_is_bounded(providers):
    def looping(stand):
        while True:
            try:
                stand.ask(stand.report_text)
            except Exception:
                continue

    for _ in range(2):
        with pytest.warns(UserWarning, match="5 requests in turn 0"):
            run(st.Agent(looping, providers.model("local"), max_requests=5))
        assert len(providers.requests) == 5


def test_games_run_side_by_side_with_memories_of_their_own(providers):
    class Counting:
        turns = 0

        def __call__(self, stand):
            self.turns += 1
            stand.ask(f"{stand.report_text} {self.turns}")

    everyone, normal = threading.Barrier(4), providers.brain
    providers.brain = lambda seen: (everyone.wait(60), normal(seen))[1]
    with pytest.warns(UserWarning, match="never made a tool call"):
        runs = run(st.Agent(Counting, providers.model("openai")), seeds=range(4))
    assert [seen.said[0][-1] for seen in providers.requests] == list("111122223333")
    assert "global" not in runs.table["caveat"][0]


def test_a_models_key_price_and_label_are_no_part_of_the_code(providers):
    def agent_with(model):
        return st.Agent(lambda stand: stand.ask(stand.report_text, model=model), model).setup

    plain = agent_with(providers.model("local"))
    assert plain == agent_with(providers.model("local", api_key="new", price=0, label="small"))
    assert plain != agent_with(providers.model("local", effort="low"))


def test_a_cut_off_reply_has_no_calls_and_a_full_context_is_told(providers):
    def careful(stand):
        answer = stand.ask(stand.report_text)
        stand.call("get_status", {"saw": [answer.outcome, len(answer.calls)]})

    providers.script = [Answer([Call("end_turn", {})], stop="truncated"), Failure("context")]
    with pytest.warns(UserWarning, match="context filled"):
        played = run(st.Agent(careful, providers.model("openai")))[0]
    seen = [e["arguments"]["saw"] for e in played.events if e.get("name") == "get_status"]
    assert seen == [["truncated", 0], ["context_full", 0], ["ok", 1]]


@pytest.mark.parametrize(
    ("messages", "options", "error"),
    [
        ([{"content": "hi"}], {}, "needs a role"),
        ([{"role": "system", "content": "hi"}], {}, "last message"),
        ([{"role": "user", "content": "a"}, {"role": "tool", "content": 1}], {}, "0 call"),
        ("hi", {"model": "other"}, "roles are: model"),
        ("hi", {"tools": ["end_turn"]}, "A tool has a name"),
    ],
)
def test_a_wrong_request_is_named_and_not_sent(providers, messages, options, error):
    with pytest.warns(UserWarning, match=error):
        run(st.Agent(lambda stand: stand.ask(messages, **options), providers.model("local")))
    assert providers.requests == []


def test_a_plain_function_is_told_how_to_ask():
    with pytest.warns(UserWarning, match=r"st\.Agent"):
        run(one_request)


@pytest.mark.parametrize("provider", ["anthropic", "gemini"])
def test_an_agent_holds_a_conversation_and_resumes_it(providers, provider):
    task = st.flow.tasks("bank-found-card")[0]
    turns = [Answer(text=t) if isinstance(t, str) else Answer(t) for t in task.seeded(0).script()]
    providers.script = [turns[0], Failure("credit"), *turns[1:]]
    agent = st.Agent(relay, providers.model(provider, price=PRICE))
    play = partial(st.flow.run, agent, task, user="scripted", store="store", progress=False)
    with pytest.warns(UserWarning, match="paused"):
        play()
    played = play()[0]
    assert (played.score, played.row["requests"]) == (1, len(turns))
    assert played.row["cost_usd"] == pytest.approx(len(turns) / 100)
    assert len(providers.requests) == len(turns) + 1
    assert st.verify("store")["ok"].all()
    assert conversation.page([played], ["relay"]).count("Asked ") == len(turns)
