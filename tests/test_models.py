"""Each real SDK against its strict server."""

import itertools
import json
import re
import warnings
from functools import partial
from pathlib import Path

import pytest

import santoto as st
from santoto.models import faults
from santoto.models.adapter import Request
from santoto.stand.players import baselines as players
from santoto.stand.players.seat import play_day
from santoto.stand.prompts import PHRASES, Wording
from santoto.types import Call
from tests.providers import KEY, MODELS, Answer, Failure, habits, protocols
from tests.providers.billing import CachingProviders
from tests.providers.script import refusal

SHORT = {"turns": 3}
run = partial(st.run, rules=SHORT, store="store", progress=False)
every_provider = pytest.mark.parametrize("provider", MODELS)
END, STATUS = Call("end_turn"), Call("get_status")


@every_provider
def test_a_whole_game(providers, provider):
    played = run(providers.model(provider, effort="medium"), rules="classic")[0]
    row = played.row
    assert played.score == play_day(players.tuned, st.Game()).score
    assert row["requests"] == len(providers.requests) == 80
    tokens = [row[f"tokens_{kind}"] for kind in ("in", "cached", "out", "reasoning")]
    assert tokens == [80_000, 48_000, 8_000, 3_200]
    # Per million, from the providers' lists: 400 fresh, 600 cached and 100 out a request.
    rates = {"openai": (1.75, 0.175, 14), "anthropic": (4, 0.2, 20), "gemini": (2, 0.2, 12)}
    if provider == "local":
        assert row["cost_usd"] is None
    else:
        fresh, cached, out = rates.get(provider, (1.25, 0.2, 2.5))
        assert row["cost_usd"] == pytest.approx(80 * (400 * fresh + 600 * cached + 100 * out) / 1e6)
    assert row["answered_as"].startswith(MODELS[provider].split("/")[1])
    assert any(event.get("reasoning") == "Thinking it over." for event in played.events)
    for before, after in zip(providers.requests, providers.requests[1:], strict=False):
        assert after.steps[: len(before.steps)] == before.steps
    journal = played.path.read_bytes()
    assert KEY.encode() not in journal
    assert len(journal) < 2.2 * journal.index(b'"turn":20')


@pytest.mark.parametrize("provider", ["openai", "anthropic", "gemini", "xai"])
def test_the_servers_really_are_strict(providers, provider):
    adapter = providers.model(provider).connect()
    opening = [adapter.user("10:00")]
    reply = adapter.send(Request("rules", [], opening, "id"))
    results = adapter.results([(call, {"ok": True}) for call in reply.calls])
    altered = json.loads(re.sub(r'("fbff|"\+/\+)\w', r"\1-", json.dumps(reply.native)))
    assert altered != reply.native
    adapter.send(Request("rules", [], [*opening, *reply.native, *results], "id"))
    for wrong in ([*reply.native, *opening], [*altered, *results], results, [adapter.user("")]):
        with pytest.raises(faults.Fault, match="rejected"):
            adapter.send(Request("rules", [], [*opening, *wrong], "id"))
    providers.rejections.clear()


@pytest.mark.parametrize(
    ("name", "effort", "sent"),
    [
        ("openai/gpt-9", "xhigh", "'effort': 'xhigh'"),
        ("anthropic/claude-opus-4-5-20251101", "max", "'budget_tokens': 24000"),
        ("anthropic/claude-opus-9", "minimal", "'effort': 'low'"),
        ("gemini/gemini-2.5-flash", "medium", "8192"),
        ("gemini/gemini-3.1-pro-preview", "minimal", "LOW"),
        ("gemini/gemini-3.7-flash", "none", "LOW"),
        ("gemini/gemini-3.8-flash", "minimal", "LOW"),
        ("gemini/gemini-flash-latest", "none", "LOW"),
        ("anthropic/claude-opus-9", "high", "'max_tokens': 64000"),
        ("anthropic/claude-opus-9", "max", "'max_tokens': 128000"),
        ("xai/grok-9", "max", "EFFORT_XHIGH"),
        ("local/org/model:7b", "low", "'reasoning_effort': 'low'"),
    ],
)
def test_effort_reaches_any_model(providers, name, effort, sent):
    assert run(providers.model(name, effort=effort))[0].status == "finished"
    assert sent in str(providers.requests[0].body)


def test_claude_gets_the_longest_reply_that_it_allows_and_time_for_it(providers):
    too_long = refusal(400, "max_tokens: 128000 > 64000, which is the maximum allowed")
    habits.refusing(providers, lambda seen: seen.body["max_tokens"] > 64_000, too_long)
    model = providers.model("anthropic", effort="xhigh")
    assert run(model)[0].status == "finished"
    assert [seen.body["max_tokens"] for seen in providers.requests] == [128_000] + [64_000] * 6
    assert model.connect().client.timeout >= 3600  # what the SDK expects 128,000 tokens to take


def test_a_gemini_that_refuses_the_minimal_level_is_sent_low(providers, monkeypatch):
    def read(self, path, headers, body):
        levels.append(str(body["generationConfig"].pop("thinkingConfig")).lower())
        return strictly(self, path, headers, body)

    levels, strictly = [], protocols.Gemini.read
    monkeypatch.setattr(protocols.Gemini, "read", read)
    providers.script = [refusal(400, "Thinking level MINIMAL is not supported for this model.")]
    assert run(providers.model("gemini/gemini-9-flash", effort="none"))[0].status == "finished"
    assert ["minimal" in level for level in levels] == [True] + [False] * 6


def test_geminis_unfinished_reply_is_continued_even_after_a_pause(providers):
    def in_two_parts(seen, sent):
        if seen.body.get("continuationToken") == "bW9yZQ==":
            return sent
        start = {"role": "model", "parts": [{"text": "So far. ", "thought": True}]}
        part = {"content": start, "finishReason": "CONTINUATION", "continuationToken": "bW9yZQ=="}
        return sent | {"candidates": [part]}

    model, providers.bill = (
        providers.model("gemini", price={"input": 0, "output": 100}),
        in_two_parts,
    )
    with pytest.warns(UserWarning, match="budget"):
        run(model, budget=0.025)
    played = run(model, budget=1)[0]
    assert (played.row["requests"], played.row["replies_truncated"]) == (6, 0)
    assert (len(providers.requests), played.row["cost_usd"]) == (12, pytest.approx(0.12))
    assert played.score == run(st.rehearsal())[0].score
    assert providers.requests[-1].body["contents"][1]["parts"][0]["text"] == "So far. "
    assert st.verify("store")["ok"].all()


@pytest.mark.parametrize(
    ("asked", "answered", "is_said"),
    [
        ("gemini/gemini-2.5-pro", "gemini-3.8-flash", True),
        ("openai/gpt-5", "gpt-5-mini-2025-08-07", True),
        ("anthropic/claude-opus-4-6", "claude-opus-4-7", True),
        ("anthropic/claude-opus-4-6", "claude-opus-4-6-20260205", False),
        ("gemini/gemini-2.5-flash", "models/gemini-2.5-flash-preview-05-20", False),
        ("local/anthropic/claude-opus-5.5", "claude-opus-5-5", False),
        ("local/Qwen/Qwen3-8B", "/models/qwen3-8b.gguf", False),
    ],
)
def test_another_model_that_gave_every_reply_is_named(providers, asked, answered, is_said):
    providers.bill = lambda seen, sent: sent | {"model": answered, "modelVersion": answered}
    with warnings.catch_warnings(action="ignore"):
        run(providers.model(asked), range(2))
    assert (answered in st.stats.leaderboard(st.load("store"))["note"].item()) == is_said


@every_provider
def test_options_are_passed_and_make_a_different_player(providers, provider):
    option = {"metadata": {"n": "77"}} if provider in ("openai", "anthropic") else {"seed": 77}
    runs = run([providers.model(provider), providers.model(provider, options=option)])
    assert sum(bool(re.search(r"\b77\b", str(seen.body))) for seen in providers.requests) == 6
    assert runs.table["player"].nunique() == 2


@every_provider
def test_passing_faults_are_retried_and_cost_no_turn(providers, provider):
    providers.script = [Failure(k) for k in ("overloaded", "rate", "html", "broken", "dropped")]
    row = run(providers.model(provider))[0].row
    assert (row["status"], row["requests"], len(providers.requests)) == ("finished", 6, 11)


@pytest.mark.parametrize("provider", ["openai", "anthropic", "gemini"])
def test_retry_after_is_obeyed(providers, provider):
    providers.script = [Failure("rate", retry_after=0.3)]
    run(providers.model(provider))
    assert providers.requests[1].time - providers.requests[0].time >= 0.3


@every_provider
@pytest.mark.parametrize(
    ("kind", "message"), [("credit", "credit"), ("key", "key was refused"), ("overloaded", "later")]
)
def test_a_lasting_fault_pauses_that_provider_alone(
    providers, monkeypatch, provider, kind, message
):
    monkeypatch.setattr(faults, "PATIENCE", 0.1)
    normal, other = providers.brain, "openai" if provider != "openai" else "local"
    providers.brain = lambda seen: (
        Failure(kind) if seen.provider == provider and len(seen.said) > 1 else normal(seen)
    )
    grid = partial(run, [providers.model(provider), providers.model(other)], [1, 2], concurrency=1)
    with pytest.warns(UserWarning, match=message):
        paused = grid()
    assert paused.table["status"].tolist() == ["paused", "finished", "pending", "finished"]
    assert paused.table["score"].count() == 2
    assert KEY not in paused[0].path.read_text("utf-8") + paused.table.to_csv()

    providers.brain, before = normal, len(providers.requests)
    assert grid().table["score"].count() == 4
    assert len(providers.requests) - before == 12 - 2


@every_provider
def test_useless_replies_are_bounded_counted_and_scored(providers, provider):
    order = Call("place_order", {"items": {"bread": 1}, "workers": [1]})
    providers.script = [
        *[Answer(text="Hello"), Answer(), Answer([order], stop="truncated")],
        *[Answer([Call("assign_workers", '{"assignments": [{"emp'), Call("sing"), END, order])],
        *[Answer([STATUS] * 31)] + [Answer([STATUS])] * 11,
    ]
    row = run(providers.model(provider))[0].row
    assert (row["status"], row["score"], row["requests"], row["forced_turns"]) == (
        "finished",
        0,
        16,
        2,
    )
    assert [row[f"replies_{kind}"] for kind in ("text_only", "empty", "truncated")] == [1, 1, 1]
    assert (row["skipped_calls"], row["refused_calls"]) == (2, 4)


@pytest.mark.parametrize(
    ("provider", "stop"),
    [(p, "refused") for p in MODELS if p != "xai"]
    + [("gemini", "malformed"), ("anthropic", "malformed")],
)
def test_refused_and_malformed_replies_are_not_acted_on(providers, provider, stop):
    providers.brain = lambda seen: Answer([END], stop=stop)
    row = run(providers.model(provider))[0].row
    assert (row[f"replies_{stop}"], row["calls"], row["forced_turns"]) == (9, 0, 3)


def test_a_call_that_a_local_server_cannot_parse_is_the_models_slip(providers):
    providers.script = [Failure("unreadable")]
    assert run(providers.model("local"))[0].row["replies_malformed"] == 1


@pytest.mark.parametrize("provider", ["local", "anthropic"])
def test_a_gateway_that_cannot_parse_is_an_outage(providers, provider):
    providers.script = [Failure("gateway")] * 4
    row = run(providers.model(provider))[0].row
    assert (row["requests"], row["replies_malformed"], row["forced_turns"]) == (6, 0, 0)


def test_a_model_or_key_that_is_refused_stops_no_other(providers):
    normal = providers.brain
    providers.brain = lambda seen: Failure("no access") if seen.model == "gpt-9" else normal(seen)
    closed, wrong_key = providers.model("openai/gpt-9"), providers.model("openai/o3", api_key="x")
    with pytest.warns(UserWarning, match="run"):
        runs = run([closed, wrong_key, providers.model("openai")], concurrency=1)
    assert [each.status for each in runs] == ["failed", "paused", "finished"]


def test_equal_options_are_one_player_and_keys_in_them_are_not_stored(providers):
    def model(*fields):
        return providers.model("gemini", options={"top_p": fields[0], "labels": dict(fields[1:])})

    assert model(1, ("a", "1"), ("b", "2")).setup == model(1.0, ("b", "2"), ("a", "1")).setup
    assert model(1).setup != model(0.5).setup
    keyed = providers.model("openai", options={"metadata": {"x-api-key": KEY}})
    assert KEY not in run(keyed)[0].path.read_text("utf-8") + repr(keyed)


def test_a_set_up_that_makes_no_sense_is_refused(providers):
    twins = [providers.model("local"), providers.model("local", base_url=providers.urls["gemini"])]
    with pytest.raises(ValueError, match="different labels"):
        run(twins)
    with pytest.raises(ValueError, match="not an address"):
        run(providers.model("local", base_url="http://127.0.0.1:port/v1"))
    with pytest.raises(ValueError, match="options"):
        providers.model("local", options=[1])
    with pytest.warns(UserWarning, match="in English"):
        assert run(st.rehearsal(), language="es")[0].status == "failed"
    assert providers.requests == []


@every_provider
def test_a_full_context_starts_the_conversation_afresh(providers, provider):
    normal = providers.brain
    providers.brain = lambda seen: Failure("context") if len(seen.said) > 2 else normal(seen)
    row = run(providers.model(provider))[0].row
    assert (row["status"], row["replies_context_full"], row["forced_turns"]) == ("finished", 1, 0)
    assert "no longer fits" in providers.requests[-1].said[0]


@pytest.mark.parametrize("kind", ["context", "rejected"])
def test_a_set_up_that_cannot_work_is_no_score_and_can_be_mended(providers, kind):
    providers.script = [Failure(kind)]
    with pytest.warns(UserWarning, match="failed"):
        assert run(providers.model("local"))[0].score is None
    assert run(providers.model("local"))[0].status == "finished"


@every_provider
def test_memory_shows_the_last_turns(providers, provider):
    played = run(providers.model(provider, memory=2), rules={"turns": 6})[0]
    assert (played.status, played.header["settings"]["memory"]) == ("finished", 2)
    assert [text[:5] for text in providers.requests[-1].said] == ["10:45", "11:00", "11:15"]


def test_the_cache_is_still_hit_after_many_parallel_calls():
    with CachingProviders(shortest_tokens=0) as servers:
        servers.script = [Answer([STATUS] * 25)]
        events = run(servers.model("anthropic"))[0].events
    usage = [event["usage"] for event in events if event["type"] == "reply"]
    for before, after in itertools.pairwise(usage):
        assert after["tokens_cached"] == pytest.approx(before["tokens_in"], abs=1)


def test_a_missing_key_stops_everything_before_it_starts(providers):
    keyless = providers.model("anthropic", api_key=None)
    with pytest.raises(ValueError, match="ANTHROPIC_API_KEY"):
        run([providers.model("openai"), keyless])
    with pytest.raises(ValueError, match="anthropic, gemini"):
        run([providers.model("openai"), "claude/opus"])
    assert providers.requests == []
    address = f"ANTHROPIC_BASE_URL={keyless.base_url}"
    Path(".env").write_text(f'ANTHROPIC_API_KEY="{KEY}"\r\n{address}', "utf-16")
    assert run(keyless)[0].status == "finished"
    Path(".env").unlink()
    assert run(keyless)[0].status == "finished"  # reading needs no key
    assert KEY not in repr(providers.model("openai"))


def test_a_local_server_is_never_sent_the_openai_key(providers, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with pytest.warns(UserWarning, match="key was refused"):
        run(providers.model("local", api_key=None))


@pytest.mark.parametrize("language", PHRASES)
def test_the_prompt_follows_the_rules_and_hides_demand(language):
    def prompt(**changes):
        return Wording(st.Rules(**changes).briefing, language).system()

    assert PHRASES[language].keys() == PHRASES["en"].keys()
    assert all(fact in prompt() for fact in ("1.55", "11:30-15:00", "20:00", "0.25 kg", "500"))
    assert "7.77" in prompt(costs={"cider": 7.77})
    assert prompt(patience=5, elasticity=3, rivals=7, rival_prices={"cider": 9}) == prompt()


def test_spanish_and_a_prompt_file(providers):
    providers.brain = lambda seen: Answer([END if seen.result else STATUS])
    Path("mine.txt").write_text("Sé {breve}.\n{rules}", "cp1252")
    model = providers.model("openai")
    run(model, language="es", prompt="mine.txt")
    seen = providers.requests[-1]
    assert seen.system.startswith("Sé {breve}.\nLlevas")
    assert "sidra" in seen.result["stock"]
    assert "bocadillo" in str(seen.tools)
    run(model, language="es")
    assert st.load("store").table["player"].nunique() == 2
