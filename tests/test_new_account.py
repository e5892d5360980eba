"""A first study on a new account finishes, and its keys stay out of what it writes."""

import json
import time
import warnings
from dataclasses import replace
from functools import partial
from pathlib import Path
from urllib.parse import quote

import pytest

import santoto as st
from santoto.models import faults
from tests.providers import KEY, Failure, habits
from tests.providers.script import refusal, shopkeeper

run = partial(st.run, rules={"turns": 3}, store="store", progress=False)
SECRET = "Zq8/w+41Lk=Pm0aXbYc77dE"


def test_deepseek_gets_its_empty_reasoning_back(providers):
    providers.brain = lambda seen: replace(shopkeeper(seen), thinking="")
    assert run(providers.model("local/deepseek-v4-flash"))[0].status == "finished"


@pytest.mark.parametrize(
    ("provider", "habit"),
    [("openai", habits.unverified_organisation), ("local", habits.older_mistral)],
)
def test_a_server_that_refuses_a_detail_is_asked_once_without_it(providers, provider, habit):
    model = providers.model(provider, effort="low")
    usual = run(model, store="usual")[0].row
    providers.requests.clear()
    habit(providers)
    row = run(model)[0].row
    assert (row["id"], row["score"], len(providers.requests)) == (usual["id"], usual["score"], 7)


@pytest.mark.slow
def test_every_game_finishes_under_a_rate_limit_that_favours_short_requests(providers, monkeypatch):
    monkeypatch.setattr(faults, "FIRST_WAIT", 0.02)
    monkeypatch.setattr(faults, "PATIENCE", 3)
    habits.token_bucket(providers, 1000, lambda seen: 900 if len(seen.steps) == 3 else 30)
    runs = run(providers.model("openai"), range(5), rules={"turns": 2})
    assert set(runs.table["status"]) == {"finished"}


def test_the_oldest_request_is_served_before_younger_ones_are_sent(providers):
    providers.script = [Failure("rate", retry_after=0.5)]
    providers.latency = 0.02
    run(providers.model("openai"), range(3), concurrency=2)
    games = [seen.body["prompt_cache_key"] for seen in providers.requests]
    assert games.index(games[0], 1) <= 3  # beside those that were already on their way


@pytest.mark.slow
def test_any_success_renews_the_patience(providers, monkeypatch):
    monkeypatch.setattr(faults, "PATIENCE", 2)  # less than the first game keeps failing for

    def brain(seen):
        is_first = seen.body["prompt_cache_key"] == providers.requests[0].body["prompt_cache_key"]
        others = sum(not each.failed for each in providers.requests if hasattr(each, "failed"))
        seen.failed = is_first and others < 30
        time.sleep(0.1)
        return Failure("overloaded") if seen.failed else shopkeeper(seen)

    providers.brain = brain
    runs = run(providers.model("openai"), range(6), concurrency=2)
    assert set(runs.table["status"]) == {"finished"}


def test_one_slow_failure_gets_its_retry(providers, monkeypatch):
    monkeypatch.setattr(faults, "PATIENCE", 0.2)

    def brain(seen):
        if len(providers.requests) > 1:
            return shopkeeper(seen)
        time.sleep(0.3)
        return refusal(408, "Request timed out")

    providers.brain = brain
    assert run(providers.model("openai"))[0].status == "finished"


@pytest.mark.parametrize("error", [Failure("credit"), Failure("overloaded")])
def test_one_models_quota_or_outage_does_not_pause_another(providers, monkeypatch, error):
    monkeypatch.setattr(faults, "PATIENCE", 0.1)
    habits.refusing(providers, lambda seen: "pro" in seen.model, error)
    models = [providers.model("gemini"), providers.model("gemini/gemini-3.8-flash")]
    with pytest.warns(UserWarning, match="paused"):
        assert run(models, concurrency=1).table["status"].tolist() == ["paused", "finished"]


@pytest.mark.parametrize("name", ["anthropic", "local/anthropic/claude-opus-5.5", "local/qwen3"])
def test_claude_is_asked_to_cache_its_prompt_and_its_history(providers, name):
    run(providers.model(name))
    body = providers.requests[-1].body
    system = body.get("system") or body["messages"][0]
    assert ["cache_control" in part for part in (json.dumps(system), body)] == [
        "qwen" not in name
    ] * 2


@pytest.mark.parametrize(
    ("name", "effort", "sent"),
    [
        ("anthropic/anthropic.claude-haiku-4-5", "low", "'budget_tokens': 2048"),
        ("anthropic/claude-haiku-4-5@20251001", "low", "'budget_tokens': 2048"),
        ("anthropic/anthropic/claude-haiku-4.5", "low", "'budget_tokens': 2048"),
        ("anthropic/claude-opus-4-6", "low", "'type': 'adaptive'"),
        ("gemini/gemini-4-argon", "xhigh", "XHIGH"),
        ("gemini/gemini-3.8-flash", "xhigh", "'HIGH'"),
        ("gemini/gemini-4-argon", None, "'include_thoughts': True"),
        ("gemini/gemini-flash-latest", None, "'include_thoughts': True"),
    ],
)
def test_effort_follows_the_model_however_its_name_is_spelt(providers, name, effort, sent):
    assert run(providers.model(name, effort=effort))[0].status == "finished"
    assert sent in str(providers.requests[0].body)


@pytest.mark.parametrize(
    "where",
    [
        {"query": f"?subscription={quote(SECRET, safe='')}"},
        {"options": {"extra_headers": {"Ocp-Apim-Subscription-Key": SECRET}}},
        {"options": {"extra_headers": {"X-Whatever": f"Token {SECRET}"}}},
        {"options": {"extra_query": {"code": SECRET}}},
        {"options": {"extra_headers": {"Cookie": f"theme=dark; session={SECRET}; lang=en"}}},
        {"options": {"extra_headers": {"X-Config": json.dumps({"api_key": SECRET, "n": 1})}}},
        {"options": {"api_key": SECRET}},
        {"options": {"gateway": {"credentials": SECRET}}},
    ],
    ids=str,
)
@pytest.mark.parametrize("status", [200, 400, 401])
def test_a_key_is_written_nowhere_however_it_is_echoed(providers, where, status):
    spellings = [SECRET, quote(SECRET, safe=""), SECRET.replace("/", "\\/"), KEY]
    providers.script = [None, refusal(status, " or ".join(spellings), code=400)]
    address = providers.urls["local"] + where.get("query", "")
    model = providers.model("local", base_url=address, options=where.get("options", {}))
    with warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("always")
        runs = run(model)
    assert len(providers.requests) == 2
    written = [runs[0].path.read_text("utf-8"), runs.table.to_csv(), repr(model)]
    for text in [*written, *(str(each.message) for each in heard)]:
        assert "Pm0aXbYc77dE" not in text
        assert "5ecret" not in text


@pytest.mark.parametrize(
    ("provider", "variable"),
    [("openai", "OPENAI"), ("local", "OPENAI"), ("anthropic", "ANTHROPIC")],
)
def test_a_key_in_an_sdks_own_headers_is_not_written(providers, monkeypatch, provider, variable):
    monkeypatch.setenv(f"{variable}_CUSTOM_HEADERS", f"X-Team: blue\nX-Gateway: Token {SECRET}")
    providers.script = [refusal(400, f"Unknown {SECRET}.")]
    with pytest.warns(UserWarning, match=r"Unknown \[key\]"):
        run(providers.model(provider))


@pytest.mark.parametrize("part", [SECRET[:15], SECRET[-10:], quote(SECRET[:-3], safe="")])
def test_part_of_a_key_is_not_written(providers, part):
    providers.script = [refusal(400, f"Unknown ...{part}... in the request")]
    with pytest.warns(UserWarning, match=r"Unknown \.*\[key\]\.* in the request"):
        run(providers.model("local", options={"api_key": SECRET}))


@pytest.mark.parametrize("key", [SECRET, "3f2a9c1e-77b0-4d1a-9e55-0c1d2e3f4a5b", "hunter2024"])
def test_a_key_that_a_reply_repeats_is_not_written(providers, monkeypatch, key):
    monkeypatch.setattr("tests.providers.server.KEY", key)
    providers.brain = lambda seen: replace(shopkeeper(seen), text=f"You sent {key}.")
    journal = run(providers.model("local", api_key=key))[0].path.read_text("utf-8")
    assert key not in journal
    assert "You sent [key]." in journal


def test_a_placeholder_key_changes_no_reply(providers, monkeypatch):
    monkeypatch.setattr("tests.providers.server.KEY", "ollama")
    providers.brain = lambda seen: replace(shopkeeper(seen), text="I run on ollama.")
    assert "on ollama" in run(providers.model("local", api_key="ollama"))[0].path.read_text("utf-8")


def test_a_new_key_in_a_header_is_the_same_player(providers):
    for key in (SECRET, SECRET[::-1]):
        run(providers.model("local", options={"extra_headers": {"api-key": key}}))
    assert len(providers.requests) == 6


@pytest.mark.parametrize(
    "typo",
    [
        "{ rules }",
        "{Rules}",
        "{rule}",
        "{rulse}",
        "{rules",
        "$rules",
        "[rules]",
        "{reglas}",
        "<rules>",
        "{rules!s}",
        "{rules:s}",
    ],
)
def test_a_mistyped_placeholder_is_refused_before_anything_is_spent(providers, typo):
    Path("mine.txt").write_text(f"Be brief.\n{typo}\n", "utf-8")
    with pytest.raises(ValueError, match=r"mine\.txt, line 2"):
        run(providers.model("openai"), prompt="mine.txt")
    assert providers.requests == []


@pytest.mark.parametrize(
    "text", ['The rules: sell. Answer like {"price": 3} or {name}.', "<rules>\nSell.\n</rules>"]
)
def test_a_prompt_may_do_without_our_rules_and_hold_other_braces(providers, text):
    Path("mine.txt").write_text(text, "utf-8")
    assert run(providers.model("openai"), prompt="mine.txt")[0].status == "finished"
