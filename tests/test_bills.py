"""The bill is never understated."""

import errno
import json
import math
import random
import tempfile
import warnings
from functools import partial
from pathlib import Path
from typing import get_args

import anthropic
import pytest
from hypothesis import given
from hypothesis import strategies as some

import santoto as st
from conftest import DATA
from santoto.cli import main
from santoto.store import journalfile
from santoto.store.journal import FileJournal
from santoto.types import Call
from tests.providers import MODELS, Answer, Failure, Providers
from tests.providers.billing import size
from tests.providers.script import refusal

run = partial(st.run, rules={"turns": 3}, store="store", budget=math.inf, progress=False)
pytestmark = pytest.mark.filterwarnings("ignore:.*run\\(s\\)")
A_CENT_A_REQUEST = {"input": 0, "output": 100}


def reporting(providers, **fields):
    providers.bill = lambda seen, sent: sent | {"usage": sent["usage"] | fields}


@pytest.mark.parametrize(
    ("usage", "each"),
    [
        ({"cost": 0}, 0.01),
        ({"cost": 0, "is_byok": True, "cost_details": {"upstream_inference_cost": 0.5}}, 0.5),
        ({"cost": 0.025, "is_byok": True, "cost_details": {"upstream_inference_cost": 0.5}}, 0.525),
        ({"cost": 0.5, "is_byok": False, "cost_details": {"upstream_inference_cost": 0.5}}, 0.5),
        ({"total_tokens": 1140}, 0.014),
        ({"completion_tokens_details": {"reasoning_tokens": 900}}, 0.1),
        ({"total_tokens": 1100}, 0.01),
        ({"cost": {"request_cost": 0.1, "total_cost": 0.5}}, 0.5),
        ({"estimated_cost": 0.5}, 0.5),
        ({"cost_in_usd_ticks": 5 * 10**9}, 0.5),
    ],
)
def test_every_part_of_a_bill_is_counted_once(providers, usage, each):
    reporting(providers, **usage)
    row = run(providers.model("local", price=A_CENT_A_REQUEST))[0].row
    assert row["cost_usd"] == pytest.approx(6 * each)


@pytest.mark.parametrize(
    "usage",
    [
        {"prompt_tokens": 100, "prompt_tokens_details": None},
        {"prompt_tokens": 100, "prompt_tokens_details": None, "total_tokens": 1200},
        {"prompt_tokens": 700},  # with the reads, but not the writes
        {"prompt_tokens": 1100},
        {"prompt_tokens": 1100, "prompt_tokens_details": None},
    ],
)
def test_claudes_cache_counts_behind_a_proxy_are_billed_once(providers, usage):
    reporting(providers, cache_read_input_tokens=600, cache_creation_input_tokens=400, **usage)
    row = run(providers.model("local", price={"input": 10, "cached": 1, "output": 10}))[0].row
    assert row["cost_usd"] == pytest.approx(6 * (1000 + 600 + 400 * 12.5 + 1000) / 1e6)


@pytest.mark.parametrize("counted", [0, 1])
def test_a_long_reply_that_counts_no_output_is_estimated(providers, counted):
    providers.script = [Answer(text="word " * 8000, usage=(1000, 0, counted, 0))]
    with pytest.warns(UserWarning, match="part of its cost is estimated"):
        row = run(providers.model("local", price=A_CENT_A_REQUEST))[0].row
    assert 0.8 < row["cost_estimated_usd"] < 1.6  # 8,000 to 10,000 tokens
    assert row["cost_usd"] - row["cost_estimated_usd"] == pytest.approx(0.06)


@pytest.mark.parametrize("provider", ["local", "anthropic", "gemini"])
@pytest.mark.parametrize(
    "error",
    [
        refusal(504, "Timed out"),
        refusal(524, "Timed out"),
        refusal(200, "Late", code=504),
        Failure("dropped"),
    ],
)
def test_a_request_that_may_have_been_billed_counts_at_an_estimate(providers, provider, error):
    providers.script = [error]
    with pytest.warns(UserWarning, match="part of its cost is estimated"):
        runs = run(providers.model(provider, price=A_CENT_A_REQUEST), range(2), concurrency=1)
    assert runs.table["cost_usd"].tolist() == pytest.approx([0.06 + 0.04, 0.06])
    assert runs.table["cost_estimated_usd"].tolist() == pytest.approx([0.04, 0])
    assert runs.table["tokens_in"].tolist() == [6000, 6000]
    assert st.stats.leaderboard(runs)["cost_usd"].item() == pytest.approx(0.08)
    assert st.verify("store")["ok"].all()


def test_a_lost_request_costs_at_least_what_its_second_try_does(providers):
    providers.script = [Failure("dropped"), Answer([Call("end_turn")], usage=(1000, 0, 9_000, 0))]
    row = run(providers.model("local", price=A_CENT_A_REQUEST))[0].row
    assert row["cost_estimated_usd"] == pytest.approx(0.9)


@pytest.mark.parametrize("provider", MODELS)
def test_a_request_that_is_turned_away_costs_nothing(providers, provider):
    providers.script = [Failure("rate"), Failure("overloaded"), None, Failure("credit")]
    row = run(providers.model(provider, price=A_CENT_A_REQUEST))[0].row
    assert (row["cost_usd"], row["cost_estimated_usd"]) == (pytest.approx(0.01), 0)


def test_a_server_that_is_down_costs_nothing(providers, monkeypatch):
    monkeypatch.setattr("santoto.models.faults.PATIENCE", 0.05)
    with Providers() as gone:
        models = [gone.model(name, price=A_CENT_A_REQUEST) for name in MODELS]
    assert run(models).table["cost_usd"].tolist() == [0] * 5


@pytest.mark.parametrize("extra", [{"type": "compaction"}, {"model": "claude-fable-5-1"}])
def test_every_iteration_of_a_request_is_billed(providers, extra):
    steps = [{"input_tokens": 5000, "output_tokens": 300} | extra, {"output_tokens": 100}]
    reporting(providers, iterations=steps)
    row = run(providers.model("anthropic", price=A_CENT_A_REQUEST))[0].row
    assert row["cost_usd"] == pytest.approx(6 * 0.04)
    assert ("another model" in row.get("caveat", "")) == ("model" in extra)


@pytest.mark.parametrize("name", ["anthropic", "local/anthropic/claude-opus-5.5"])
def test_writes_to_an_hours_cache_cost_double_without_a_breakdown(providers, name):
    reporting(providers, cache_creation_input_tokens=400)
    price = {"input": 10, "output": 0}
    short, long = (
        run(providers.model(name, price=price, options={"cache_control": {"ttl": ttl}}))[0].row
        for ttl in ("5m", "1h")
    )
    assert long["cost_usd"] - short["cost_usd"] == pytest.approx(6 * 400 * 7.5 / 1e6)


@pytest.mark.parametrize(("region", "times"), [("us", 1.1), ("global", 1), ("not_available", 1)])
def test_a_fixed_region_costs_more_and_says_so(providers, region, times):
    reporting(providers, inference_geo=region)
    row = run(providers.model("anthropic", price=A_CENT_A_REQUEST))[0].row
    assert (row["cost_usd"], "caveat" in row) == (pytest.approx(0.06 * times), times > 1)


@pytest.mark.parametrize(
    ("traffic", "times"),
    [("ON_DEMAND", 1), ("TRAFFIC_TYPE_UNSPECIFIED", 1), ("ON_DEMAND_PRIORITY", 3)],
)
def test_the_traffic_type_at_vertex_is_a_tier(providers, traffic, times):
    providers.bill = lambda seen, sent: (
        sent | {"usageMetadata": sent["usageMetadata"] | {"trafficType": traffic}}
    )
    row = run(providers.model("gemini", price=A_CENT_A_REQUEST))[0].row
    assert row["cost_usd"] == pytest.approx(0.06 * times)


@pytest.mark.parametrize("price", [None, {"input": 2, "output": 10}])
@pytest.mark.parametrize("details", [{"ttl_12h_tokens": 100_000}, None])
def test_writes_to_a_twelve_hour_cache_cost_double(providers, price, details):
    written = {"cache_write_tokens": 100_000, "cache_write_tokens_details": details}
    reporting(providers, input_tokens=100_000, output_tokens=1_000, input_tokens_details=written)
    options = {"prompt_cache_options": {"ttl": "12h"}}
    row = run(providers.model("openai/gpt-6.2-sol", price=price, options=options))[0].row
    assert row["cost_usd"] == pytest.approx(6 * 0.41)


def test_every_claude_that_the_sdk_lists_has_a_price():
    listed = get_args(get_args(anthropic.types.Model)[0])
    listed = [name for name in listed if "mythos" not in name]  # which no list prices
    assert len(listed) > 10
    assert [name for name in listed if not st.Model(f"anthropic/{name}").has_price] == []


def test_a_price_for_one_token_is_refused():
    with pytest.raises(ValueError, match="per million"):
        st.Model("local/m", price={"input": 0.000015, "output": 0.000075})
    assert st.Model("local/m", price={"input": 0.005, "output": 0.01}).price


def test_the_forecast_says_that_it_ignores_effort():
    assert "effort" in st.forecast(st.Model("openai/gpt-5.2", "high")).iloc[0]["assumes"]


def test_counts_of_zero_are_estimated_and_use_the_budget(providers):
    reporting(providers, prompt_tokens=0, completion_tokens=0, cost=0, prompt_tokens_details=None)
    with pytest.warns(UserWarning, match="is estimated"):
        runs = run(providers.model("local", price=A_CENT_A_REQUEST), range(9), budget=0.05)
    assert runs[0].row["cost_usd"] == runs[0].row["cost_estimated_usd"] == pytest.approx(0.08)
    assert len(providers.requests) == 2


@pytest.mark.parametrize(
    ("asked", "served", "times"),
    [
        ("flex", "flex", 0.5),
        ("flex", "default", 1),
        ("flex", None, 1),
        ("priority", "priority", 2),
        ("priority", "default", 1),
        ("priority", None, 2),
        (None, "priority", 2),
    ],
)
def test_the_tier_that_served_is_the_one_priced(providers, asked, served, times):
    standard = run(providers.model("openai"), store="standard")[0].row["cost_usd"]
    providers.bill = lambda seen, sent: sent | {"service_tier": served}
    row = run(providers.model("openai", options={"service_tier": asked}))[0].row
    assert (row["cost_usd"], row.get("caveat")) == (pytest.approx(standard * times), None)


@pytest.mark.parametrize(("tier", "times"), [("flex", 1), ("priority", 3)])
def test_a_tier_that_the_list_lacks_is_said_and_put_high(providers, tier, times):
    standard = run(providers.model("anthropic"), store="standard")[0].row["cost_usd"]
    reporting(providers, service_tier=tier)
    with pytest.warns(UserWarning, match=f"no price is known for the {tier} tier"):
        row = run(providers.model("anthropic"))[0].row
    assert row["cost_usd"] == pytest.approx(standard * times)


def test_the_forecast_prices_the_tier_and_says_what_it_assumes():
    def forecast(name, **options):
        return st.forecast(st.Model(name, options=options)).iloc[0]

    standard = forecast("openai/gpt-5.2")
    assert forecast("openai/gpt-5.2", service_tier="flex")["cost_usd"] == pytest.approx(
        standard["cost_usd"] / 2
    )
    assert standard["assumes"] == "112 requests a run, each writing 400 tokens, 90% read from cache"
    assert "put high" in forecast("xai/grok-4.3", service_tier="priority")["assumes"]


@pytest.mark.parametrize("rules", ["classic", {"full_reports": True}])
def test_the_forecast_of_a_rehearsal_is_near_its_cost(rules):
    model = st.rehearsal(price={"input": 1, "output": 5})
    forecast = st.forecast(model, rules=rules).iloc[0]
    cost = run(model, rules=rules)[0].row["cost_usd"]
    assert forecast["low"] < cost < forecast["high"]
    assert forecast["cost_usd"] == pytest.approx(cost, rel=0.15)


def test_the_progress_bar_counts_only_runs_that_were_played(providers, capsys):
    run(providers.model("openai", price=A_CENT_A_REQUEST), range(4), budget=0.07, progress=True)
    shown = capsys.readouterr().err
    assert "1/4" in shown
    assert "100%" not in shown


def test_a_reply_that_cannot_be_read_is_kept_and_charged(providers):
    providers.bill = lambda seen, sent: sent | {"output": "precious"}
    runs = run(providers.model("openai", price=A_CENT_A_REQUEST), range(9), concurrency=1)
    assert runs.table["cost_usd"].sum() == pytest.approx(len(providers.requests) / 100) == 0.04
    assert "precious" in runs[0].events[1]["response"]


@pytest.mark.parametrize("half_written", [False, True])
def test_a_full_disk_stops_all_spending_and_loses_no_reply(providers, monkeypatch, half_written):
    put = FileJournal._put

    def full(journal, data, durable):
        if len(providers.requests) < 3:
            return put(journal, data, durable)
        put(journal, data[: 20 * half_written], durable)
        raise OSError(errno.ENOSPC, "No space left on device")

    grid = partial(run, providers.model("local", price=A_CENT_A_REQUEST), range(3), concurrency=1)
    with monkeypatch.context() as patch:
        patch.setattr(FileJournal, "_put", full)
        for _ in range(2):
            with pytest.warns(UserWarning, match="No space left"):
                runs = grid()
            assert len(providers.requests) == 3
        assert runs.table["cost_usd"].sum() == pytest.approx(0.03)
    assert grid().table["cost_usd"].sum() == pytest.approx(len(providers.requests) / 100) == 0.18
    assert st.verify("store")["ok"].all()


def test_a_read_only_store_says_so(providers, monkeypatch):
    def refuse(*_, **__):
        raise OSError(errno.EROFS, "Read-only file system")

    model = providers.model("local", price=A_CENT_A_REQUEST)
    run(model, 0, budget=5)
    monkeypatch.setattr(Path, "mkdir", refuse)
    runs = run(model, range(2), budget=5)
    assert [each.status for each in runs] == ["finished", "pending"]
    assert "Make it writable" in runs[1].reason and len(providers.requests) == 6


@pytest.mark.parametrize("at_a_terminal", [False, True])
def test_on_a_full_disk_the_command_line_saves_or_counts_each_reply(
    providers, monkeypatch, capsys, at_a_terminal
):
    put, room = FileJournal._put, []

    def full(journal, data, durable):
        if len(providers.requests) == 3 and not room:
            raise OSError(errno.ENOSPC, "No space left on device")
        put(journal, data, durable)

    monkeypatch.setattr(FileJournal, "_put", full)
    monkeypatch.setattr("sys.stdin.isatty", lambda: at_a_terminal)
    monkeypatch.setattr("builtins.input", room.append)
    for name, value in providers.environment.items():
        monkeypatch.setenv(name, value)
    Path("short.yml").write_text("turns: 3", "utf-8")
    command = ["run", "local/m", "--price", json.dumps(A_CENT_A_REQUEST), "--rules", "short.yml"]
    with warnings.catch_warnings(action="always"):
        assert main(command) == (0 if at_a_terminal else 1)
    said = capsys.readouterr().err
    assert "Make room" in said and "restart" not in said
    row = st.load("runs/stand")[0].row
    expected = (0.06, 0) if at_a_terminal else (0.02 + 0.04, 0.04)
    assert (row["cost_usd"], row["cost_estimated_usd"]) == pytest.approx(expected)


@pytest.mark.parametrize("characters", [9_000, 200_000])
def test_a_journal_never_outgrows_what_can_be_read(providers, monkeypatch, characters):
    monkeypatch.setattr(journalfile, "MAX_JOURNAL_BYTES", 100_000)
    providers.brain = lambda seen: Answer([Call("get_status")], text="a" * characters)
    for _ in range(2):
        runs = run(providers.model("local", price=A_CENT_A_REQUEST), budget=5)
        assert (runs[0].status, runs.damaged) == ("failed", {})
    assert "no room" in runs[0].reason
    assert st.load("store")[0].row["cost_usd"] == pytest.approx(len(providers.requests) / 100)


JUNK = [None, 0, -1, "", "many", [], {}, [None], True, 1e308]
USAGE = {"gemini": "usageMetadata"}
OUTPUT = [
    *("output_tokens", "completion_tokens", "candidatesTokenCount", "thoughtsTokenCount"),
    *("output_tokens_details", "completion_tokens_details"),
]


def spoil(value, rng):
    """The same JSON, with one field or item removed or replaced."""
    if not isinstance(value, dict | list) or not value or rng.random() < 0.25:
        return rng.choice(JUNK)
    spoilt = value.copy()
    place = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if rng.random() < 0.3:
        del spoilt[place]
    else:
        spoilt[place] = spoil(value[place], rng)
    return spoilt


class Meter(Providers):
    """Bills by the true lengths. Then it drops or spoils some responses, and falsifies counts."""

    def start(self, seed, how_often):
        self.rng, self.how_often, self.bills = random.Random(seed), how_often, []
        self.brain = self.count

    def count(self, seen):
        calls = self.rng.choice([[], [Call("get_status")], [Call("end_turn")], [Call("end_turn")]])
        stop = self.rng.choice(["ok"] * 5 + ["truncated", "refused"])
        written = self.rng.randrange(60, 400)
        seen.usage = size([seen.system, seen.tools, seen.steps]) // 4, 0, written, written // 2
        self.bills.append((seen.usage[0] * 2 + written * 10) / 1e6)
        if self.rng.random() < self.how_often / 4:
            return self.rng.choice([Failure("dropped"), refusal(504, "Timed out")])
        return Answer(calls, "Hmm… " * 50, stop, seen.usage)

    def bill(self, seen, response):
        name = USAGE.get(seen.provider, "usage")
        if self.rng.random() < self.how_often:  # a count that is wrong but likely cannot be told
            zeros = {key: 0 for key, count in response[name].items() if isinstance(count, int)}
            no_output = response[name] | dict.fromkeys(OUTPUT, 0)
            response[name] = self.rng.choice([*JUNK, zeros, zeros | {"cost": 0}])
            if self.rng.random() < 0.3 and "Hmm" in str(response):
                return response | {name: no_output}
        if self.rng.random() < self.how_often:
            rest = spoil({key: value for key, value in response.items() if key != name}, self.rng)
            response = rest | {name: response[name]} if isinstance(rest, dict) else rest
        return response


def kill_while_a_request_is_out(store, rng):
    """Leave each journal as a kill would have, had it come before its last bill."""
    for path in Path(store).glob("*.jsonl"):
        lines = path.read_bytes().splitlines(keepends=True)
        awaited = [place for place, line in enumerate(lines) if b'"type":"awaited' in line]
        if awaited and b'"type":"restart"' not in b"".join(lines) and rng.random() < 0.7:
            path.write_bytes(b"".join(lines[: awaited[-1] + 1]))


@pytest.mark.slow
def test_the_bill_keeps_to_the_budget_and_to_the_table_whatever_happens(monkeypatch):
    monkeypatch.setattr("santoto.models.faults.FIRST_WAIT", 0.001)
    monkeypatch.setattr("santoto.models.faults.LONGEST_WAIT", 0.002)

    @given(
        provider=some.sampled_from(["openai", "anthropic", "gemini", "local"]),
        seed=some.integers(0, 10**6),
        how_often=some.sampled_from([0.1, 0.5, 1]),
        cents=some.integers(2, 9),
        games=some.integers(1, 3),
    )
    def holds(provider, seed, how_often, cents, games):
        server.start(seed, how_often)
        model = server.model(provider, price={"input": 2, "output": 10})
        with tempfile.TemporaryDirectory() as store:
            for budget in (cents / 200, cents / 100):
                run(model, range(4), store=store, budget=budget, concurrency=games)
                kill_while_a_request_is_out(store, server.rng)
            run(model, range(4), store=store, budget=None, concurrency=games)
            stored = st.load(store)
        billed, shown = sum(server.bills), stored.table["cost_usd"].sum(skipna=False)
        assert not stored.damaged
        assert billed <= cents / 100 + games * max(server.bills, default=0)
        assert billed - 1e-7 <= shown <= 3 * billed

    with Meter() as server:
        holds()


def test_a_stored_run_with_every_kind_of_bill_keeps_its_cost():
    """Four parts at a cent each, once repriced; one request turned away, and one that timed out."""
    row = st.load(DATA / "bills")[0].row
    assert (row["cost_usd"], row["cost_estimated_usd"], row["requests"]) == (0.08, 0.04, 2)
    assert st.verify(DATA / "bills")["ok"].all()
