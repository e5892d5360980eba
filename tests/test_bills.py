"""The bill is never understated."""

import errno
import math
import random
import tempfile
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as some

import santoto as st
from santoto.store import journalfile
from santoto.store.journal import FileJournal
from santoto.types import Call
from tests.providers import Answer, Providers
from tests.providers.billing import size
from tests.providers.script import refusal

run = partial(st.run, rules={"turns": 3}, store="store", progress=False)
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


def test_a_long_reply_that_counts_no_output_is_said_to_cost_more(providers):
    providers.script = [Answer(text="word " * 500, usage=(1000, 0, 0, 0))]
    with pytest.warns(UserWarning, match="cost is too low"):
        run(providers.model("local", price=A_CENT_A_REQUEST))


@pytest.mark.parametrize("provider", ["local", "anthropic", "gemini"])
@pytest.mark.parametrize(
    "error", [refusal(504, "Timed out"), refusal(524, "Timed out"), refusal(200, "Late", code=504)]
)
def test_a_gateways_timeout_may_have_been_billed(providers, provider, error):
    providers.script = [error]
    with pytest.warns(UserWarning, match="the cost is unknown"):
        row = run(providers.model(provider, price=A_CENT_A_REQUEST))[0].row
    assert (row["status"], row["cost_usd"]) == ("finished", None)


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


def test_a_price_for_one_token_is_refused():
    with pytest.raises(ValueError, match="per million"):
        st.Model("local/m", price={"input": 0.000015, "output": 0.000075})
    assert st.Model("local/m", price={"input": 0.005, "output": 0.01}).price


def test_the_forecast_says_that_it_ignores_effort():
    assert "effort" in st.forecast(st.Model("openai/gpt-5.2", "high")).iloc[0]["assumes"]


def test_counts_of_zero_are_unknown_and_still_use_the_budget(providers):
    reporting(providers, prompt_tokens=0, completion_tokens=0, cost=0, prompt_tokens_details=None)
    with pytest.warns(UserWarning, match="the cost is unknown"):
        runs = run(providers.model("local", price=A_CENT_A_REQUEST), range(9), budget=0.05)
    assert runs[0].row["cost_usd"] is None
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
    """Bills by the true lengths, and then spoils some of its responses."""

    def start(self, seed, how_often):
        self.rng, self.how_often, self.bills = random.Random(seed), how_often, []
        self.brain = self.count

    def count(self, seen):
        calls = self.rng.choice([[], [Call("get_status")], [Call("end_turn")], [Call("end_turn")]])
        stop = self.rng.choice(["ok"] * 5 + ["truncated", "refused"])
        written = self.rng.randrange(50, 400)
        seen.usage = size([seen.system, seen.tools, seen.steps]) // 4, 0, written, written // 2
        return Answer(calls, "Hm", stop, seen.usage)

    def bill(self, seen, response):
        self.bills.append((seen.usage[0] * 2 + seen.usage[2] * 10) / 1e6)
        name = USAGE.get(seen.provider, "usage")
        if self.rng.random() < self.how_often:  # a count that is wrong but likely cannot be told
            zeros = {key: 0 for key, count in response[name].items() if isinstance(count, int)}
            response[name] = self.rng.choice([*JUNK, zeros, zeros | {"cost": 0}])
        if self.rng.random() < self.how_often:
            rest = spoil({key: value for key, value in response.items() if key != name}, self.rng)
            response = rest | {name: response[name]} if isinstance(rest, dict) else rest
        return response


def test_the_bill_keeps_to_the_budget_and_to_the_table_whatever_the_replies(monkeypatch):
    monkeypatch.setattr("santoto.models.faults.FIRST_WAIT", 0.001)
    monkeypatch.setattr("santoto.models.faults.LONGEST_WAIT", 0.002)

    @given(
        provider=some.sampled_from(["openai", "anthropic", "gemini", "local"]),
        seed=some.integers(0, 10**6),
        how_often=some.sampled_from([0.1, 0.5, 1]),
        cents=some.integers(1, 6),
        games=some.integers(1, 3),
    )
    def holds(provider, seed, how_often, cents, games):
        server.start(seed, how_often)
        model = server.model(provider, price={"input": 2, "output": 10})
        with tempfile.TemporaryDirectory() as store:
            for _ in range(2):
                run(model, range(4), store=store, budget=cents / 100, concurrency=games)
            stored = st.load(store)
        billed, shown = sum(server.bills), stored.table["cost_usd"].sum(skipna=False)
        assert not stored.damaged
        assert billed <= cents / 100 + games * max(server.bills, default=0)
        assert math.isnan(shown) or shown >= billed - 1e-7

    with Meter() as server:
        holds()
