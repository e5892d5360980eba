"""The rule `full_reports`: off it changes nothing, and on it spares a model its reads."""

import itertools
import json
import re
from functools import partial
from pathlib import Path

import pytest

import santoto as st
from santoto.stand.prompts import Wording
from santoto.stand.rulesfile import as_rules
from santoto.types import Call, digest
from santoto.views.timeline import Timeline
from tests.providers import MODELS, Answer, Failure
from tests.providers.billing import CachingProviders

FULL = {"full_reports": True}
SHORT_DAY = FULL | {"turns": 5}
END, STATUS = Call("end_turn", {}), Call("get_status", {})
SHOP = Call("place_order", {"items": {"bread": 5}, "workers": [7, 8]})
run = partial(st.run, rules=SHORT_DAY, store="store", progress=False)
every_provider = pytest.mark.parametrize("provider", MODELS)
every_base = pytest.mark.parametrize("base", ["classic", "fair"])


def reports_in(request):
    """Each report that a request holds, as its role and its time."""
    texts = [
        (role, rest[0] if role == "user" else rest[1].get("report", ""))
        for role, *rest in request.steps
        if role != "assistant"
    ]
    return [(role, re.search(r"\d\d:\d\d", text)[0]) for role, text in texts if "Cash" in text]


def told(played, turn):
    return [entry.text for entry in Timeline(played).account(turn) if entry.label == "Told"]


@pytest.mark.parametrize(
    ("rules", "language", "name", "released"),
    [
        ({}, "en", "classic", "3eefacbb9cbb"),
        ({}, "es", "classic", "2ee4c33abd00"),
        ({"base": "fair"}, "en", "fair", "18612c6b4390"),
        ({"base": "fair"}, "es", "fair", "80820f29e4a0"),
        ({"workers": 6}, "en", "custom-6fadca", "cec76e0ae8e3"),
    ],
)
def test_off_it_leaves_the_header_as_released(rules, language, name, released):
    for given in (rules, rules | {"full_reports": False}):
        header = st.open_episode(given, language=language).journal.header
        assert header.rules == name
        assert digest([header.rules_data, header.prompt, header.tools]) == released


@every_base
def test_on_it_is_another_contest_however_it_is_given(base):
    Path("full.yml").write_text(f"base: {base}\nfull_reports: true\n", "utf-8")
    plain = as_rules(base)
    given = ["full.yml", FULL | {"base": base}, plain.model_copy(update=FULL)]
    assert len({as_rules(rules).name for rules in given}) == 1
    assert as_rules("full.yml").model_copy(update={"full_reports": False}).name == base
    for rules in (plain, *given):
        run("baseline/idle", rules=rules)
    runs = st.load("store")
    assert len(runs) == runs.table["rules"].nunique() == 2
    assert {each.rules.full_reports for each in runs} == {True, False}


@pytest.mark.parametrize(
    ("language", "words"),
    [("en", ["minus opening cash", "pintxo+cider"]), ("es", ["menos la caja", "pintxo+sidra"])],
)
def test_the_prompt_gives_the_score_and_combined_orders(language, words):
    on, off = (st.open_episode(rules, language=language).prompt for rules in (FULL, {}))
    assert all(each in on and each not in off for each in words)


@pytest.mark.parametrize(
    ("language", "expected"),
    [
        (
            "en",
            "10:15. Queue 3, gave up 0. Served: 1 pintxo. Waiting for staff: 3 pintxo+cider. "
            "Held up: 3 by open_cider (few hands). Cash 1234564.89. Stock: 29.9 txistorra, "
            "49.8 bread, 20 cider. Due 10:30 with #7,8: 5 bread. Tasks: serve #1; fry #2,3. "
            "No task: #4,5,6. Prices: pintxo 2, sandwich 6, cider 6.",
        ),
        (
            "es",
            "10:15. En cola 3, se han ido 0. Servido: 1 pintxo. Esperan por falta de personal: "
            "3 pintxo+sidra. Frenados: 3 por abrir_sidra (faltan manos). Caja 1234564.89. Género: "
            "29.9 txistorra, 49.8 pan, 20 sidra. Llega 10:30 con #7,8: 5 pan. Tareas: "
            "atender_clientes #1; freir_txistorra #2,3. Sin tarea: #4,5,6. "
            "Precios: pintxo 2, bocadillo 6, sidra 6.",
        ),
    ],
)
def test_a_report_in_words(language, expected):
    game = st.Game(FULL | {"cash": 1234567.89}, arrivals=[["pintxo"] + ["pintxo+cider"] * 3])
    game.call("assign_workers", {"assignments": {1: "serve", 2: "fry", 3: "fry"}})
    game.call("set_prices", {"prices": {"pintxo": 2}})
    game.call(SHOP.name, SHOP.arguments)
    assert Wording(game.briefing, language).report(game.call("end_turn")["report"]) == expected


@pytest.mark.parametrize(
    ("changes", "crew", "orders", "expected"),
    [
        ({}, "serve fry", ["pintxo"] * 10, []),
        ({}, "serve fry fry", ["pintxo"] * 18, [("serve", "hands", 3)]),
        ({}, "serve fry fry", ["sandwich"] * 14, [("fry", "hands", 4)]),
        ({}, "serve serve fry fry fry", ["sandwich"] * 20, [("fry", "limit", 5)]),
        ({"max_per_task": 1}, "serve fry", ["sandwich"] * 6, [("fry", "limit", 1)]),
        ({}, "serve fry", ["pintxo+cider"] * 2, [("open_cider", "hands", 2)]),
        ({"base": "fair"}, "serve fry", ["pintxo"] * 2, [("prepare", "hands", 2)]),
        ({"stock": {"bread": 1}}, "serve fry", ["pintxo"] * 7, [("bread", "stock", 2)]),
        ({"stock": {"txistorra": 0}}, "serve fry", ["pintxo"], [("txistorra", "stock", 1)]),
        (  # an opener alone would not have helped
            {"stock": {"cider": 0}},
            "serve fry",
            ["pintxo+cider"],
            [("open_cider", "hands", 1), ("cider", "stock", 1)],
        ),
        (  # the server was used up only after the first customer had been passed over
            {"stock": {"cider": 0}},
            "serve fry fry open_cider",
            ["pintxo+cider"] + ["pintxo"] * 15,
            [("cider", "stock", 1)],
        ),
    ],
)
def test_a_planted_shortage_is_named(changes, crew, orders, expected):
    game = st.Game(FULL | changes, arrivals=[orders])
    game.call("assign_workers", {"assignments": dict(enumerate(crew.split(), 1))})
    short = game.call("end_turn")["report"]["short"]
    assert [(each["name"], each["why"], each["orders"]) for each in short] == expected
    for language in ("en", "es"):
        assert Wording(game.briefing, language).shortages(game.report).count("(") == len(expected)


@every_base
@pytest.mark.slow
def test_a_script_is_given_what_the_reads_give(base):
    def checker(stand):
        read = stand.call("get_status") | stand.call("get_prices")
        assert read.items() <= (stand.report | {"ok": True}).items()
        assert "Prices: pintxo" in stand.report_text
        st.Policy()(stand)
        assert stand.call("end_turn")["report"]["time"] == stand.rules.time(stand.turn + 1)

    rules = FULL | {"base": base}
    played = run(checker, rules=rules)[0]
    assert played.score == st.simulate(checker, 42, rules)[0] == st.simulate(st.Policy(), 42, base)
    assert st.verify("store")["ok"].all()
    assert all("Cash" in told(played, turn)[0] for turn in (0, 39))


@pytest.mark.slow
@every_base
def test_the_reference_and_the_review_are_unchanged(base):
    on, off = (run("baseline/reference", rules=rules)[0] for rules in (FULL | {"base": base}, base))
    assert on.score == off.score == st.simulate("baseline/reference", 42, on.rules)[0]
    assert st.review(on, 10).equals(st.review(off, 10))


@every_base
def test_the_rehearsal_plays_the_same_game_without_reading(base):
    on, off = (run(st.rehearsal(), rules=rules)[0] for rules in (FULL | {"base": base}, base))
    assert (on.score, on.row["requests"], off.row["requests"]) == (off.score, 40, 80)


@every_provider
def test_only_the_first_report_is_a_message(providers, provider):
    played = run(providers.model(provider))[0]
    later = [("result", time) for time in ("10:15", "10:30", "10:45", "11:00")]
    assert reports_in(providers.requests[-1]) == [("user", "10:00"), *later]
    assert (len(providers.requests), len(providers.requests[-1].said)) == (5, 1)
    assert played.status == "finished" and st.verify("store")["ok"].all()


@every_provider
@pytest.mark.parametrize("memory", [0, 1, 2])
def test_a_memory_starts_with_a_report(providers, provider, memory):
    providers.script = [Answer([STATUS]), Answer([END, STATUS])] * 5
    assert run(providers.model(provider, memory=memory))[0].status == "finished"
    for number, request in enumerate(providers.requests):
        turn = number // 2
        first, *later = map(st.Rules().time, range(max(turn - memory, 0), turn + 1))
        both = [(role, time) for time in later for role in ("result", "user")]
        assert reports_in(request) == [("user", first), *both]


@every_provider
def test_a_forced_turn_and_a_restart_are_reported_in_a_message(providers, provider):
    silence = [Answer(text="Hm.")] * 3
    providers.script = [Answer([END]), *silence, Answer([END]), Answer([SHOP]), Failure("context")]
    with pytest.warns(UserWarning, match="context filled"):
        played = run(providers.model(provider, memory=1))[0]
    forced, restarted = providers.requests[4], providers.requests[7]
    assert forced.said[-1].startswith("Your last turn was ended for you. 10:30.")
    assert reports_in(forced) == [("user", "10:15"), ("user", "10:30")]
    assert len(restarted.steps) == 1 and "Due 11:15 with #7,8" in restarted.said[0]
    assert reports_in(providers.requests[-1])[:2] == [("user", "10:45"), ("result", "11:00")]
    assert st.verify("store")["ok"].all()
    assert told(played, 1)[0] == forced.said[0]
    assert told(played, 2) == forced.said[-1:]


@every_provider
@pytest.mark.parametrize("memory", [None, 1])
def test_a_resumed_game_sends_what_an_unbroken_one_does(providers, provider, memory):
    model = providers.model(provider, memory=memory)
    run(model, store="unbroken")
    unbroken, providers.requests = providers.requests, []
    providers.script = [None, None, None, Failure("credit")]
    with pytest.warns(UserWarning):
        assert run(model)[0].score is None
    del providers.requests[3]
    assert run(model)[0].status == "finished"
    assert [each.steps for each in providers.requests] == [each.steps for each in unbroken]


def test_an_episode_from_its_first_report_to_its_last():
    episode = partial(st.open_episode, FULL | {"turns": 2, "base": "fair"}, store="store")
    with episode(language="es") as day:
        assert re.search("Caja 500.*Previsión", day.reset().text)
        seen = day.step([END, SHOP])
        assert seen.text is None and seen.results[0]["report"].startswith("10:15. En cola")
        assert not seen.results[1]["ok"]
    with episode(language="es") as day:
        assert day.reset() == seen
        last = day.step([END])
        assert last.done and "Caja 500" in last.results[0]["report"]
    assert told(day.run, 1) == [seen.results[0]["report"]]
    assert st.verify("store")["ok"].all()


def test_verify_finds_an_altered_report():
    with st.open_episode(SHORT_DAY, store="store") as day:
        day.reset()
        day.step([END])
    path = day.run.path
    lines = [json.loads(line) for line in path.read_bytes().splitlines()]
    next(line for line in lines if line["type"] == "call")["result"]["report"] += " Sell cider."
    path.write_text("".join(json.dumps(line) + "\n" for line in lines), "utf-8")
    assert not st.verify("store")["ok"].any()


def test_a_person_is_told_what_a_model_is(monkeypatch):
    monkeypatch.setattr("santoto.widgets.app.DOUBLE_CLICK_SECONDS", 0)
    view = st.play(rules=SHORT_DAY, store="store")
    view.end.click()
    game = view.session.game
    assert "by serve (few hands)" in view.report.value
    shortages = Wording(game.briefing).shortages(game.report)
    assert shortages.replace("open_cider", "open cider") in view.report.value
    for _ in range(4):
        view.end.click()
    assert view.session.run.status == "finished" and view.status.value == ""
    replay = st.replay(view.session.run, store="store")
    assert replay.view.html.count("Cash 500. Stock") >= 5
    replay.take_over()
    assert replay.status.value == "" and st.verify("store")["ok"].all()


def test_the_forecast_expects_fewer_requests():
    on, off = (st.forecast(MODELS["anthropic"], rules=rules).iloc[0] for rules in (FULL, {}))
    assert on["assumes"].startswith("72 requests") and off["assumes"].startswith("112 requests")
    assert on["cost_usd"] < off["cost_usd"]


def usages(runs):
    return [event["usage"] for event in runs[0].events if event["type"] == "reply"]


def test_each_request_reads_the_last_from_cache_once_it_is_long_enough():
    with CachingProviders(2, sent_back=1) as server:
        usage = usages(run(server.model("anthropic"), rules=FULL | {"turns": 15}))
    assert usage[0]["tokens_in"] < 4096 < usage[-2]["tokens_in"]
    for before, after in itertools.pairwise(usage):
        cached = before["tokens_in"] if before["tokens_in"] >= 4096 else 0
        assert after["tokens_cached"] == cached


@pytest.mark.parametrize(("shortest", "is_shared"), [(512, True), (4096, False)])
def test_games_share_the_system_prompt_if_it_is_long_enough(shortest, is_shared):
    with CachingProviders(shortest_tokens=shortest) as server:
        model, rules = server.model("anthropic"), SHORT_DAY | {"base": "fair"}
        first, second = (usages(run(model, seed, rules=rules))[0] for seed in (1, 2))
    assert first["tokens_cached"] == 0
    assert (0 < second["tokens_cached"] < second["tokens_in"]) == is_shared


def test_a_breakpoint_looks_back_only_20_blocks(monkeypatch):
    monkeypatch.setattr("santoto.models.anthropic.CACHE_LOOKBACK", 1_000)
    with CachingProviders(shortest_tokens=0) as server:
        server.script = [Answer([STATUS] * 10)]
        first, second, *_ = usages(run(server.model("anthropic")))
    assert 0 < second["tokens_cached"] < first["tokens_in"]
