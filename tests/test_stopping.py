from functools import partial

import numpy as np
import pandas as pd
import pytest
import scipy.stats

import santoto as st
from benchmarks import real, stopping
from santoto import stats
from santoto.cli import main
from santoto.store.loading import Store
from tests.providers import Answer
from tests.test_stats import table


@pytest.mark.parametrize(("players", "goal"), [(2, "winner"), (4, "order")])
@pytest.mark.parametrize("kind", [real.made_up(), real.made_up(0.1), None])
def test_false_sentences_are_rare(players, goal, kind):
    assert stopping.errors(kind, players, goal, True, 200, 30)[0] <= 0.05


def test_false_sentences_are_rare_on_real_runs_that_share_no_seed(scores):
    assert stopping.errors(real.kinds(scores)["RetailCEO"], 2, "winner", False, 120, 20)[0] <= 0.05


@pytest.mark.parametrize("paired", [True, False])
@pytest.mark.parametrize("goal", ["winner", "order"])
def test_the_benchmark_buys_what_verdict_asks_for(goal, paired):
    scores = np.random.default_rng(1).normal([[0.9], [0.8], [0.6]], 0.06, (3, 50))
    counts = dict.fromkeys("abc", 3)
    while True:
        played = {name: scores[i, : counts[name]] for i, name in enumerate(counts)}
        verdict = stats.verdict(table(range(50) if paired else None, **played), 0.05, goal)
        if verdict.settled:
            break
        counts |= {name: counts[name] + 1 for name in verdict.next}
    found = stopping.settle(scores[None], goal, stopping.betting(paired))
    assert found.counts[0].tolist() == list(counts.values())
    assert verdict.loss_cap == pytest.approx(found.cap[0], rel=0.01)


@pytest.mark.parametrize("bounds", [None, (-1, 2)])
def test_a_plan_forecasts_that_very_verdict(bounds):
    means = table(a=[0.9], b=[0.8]).assign(cost_usd=[2, 1])
    plan = stats.runs_needed(means, 0.05, spread=0.1, bounds=bounds)
    assert plan.cost_usd == 3 * plan.runs and plan.curve["assurance"].is_monotonic_increasing
    scores = np.random.default_rng(0).normal([[0.9], [0.8]], [[0.09], [0.08]], (999, 2, plan.runs))
    assert 0.75 <= stopping.chance_at(scores, "winner", bounds and 3) <= 0.95


def test_reliability_is_the_chance_of_the_right_ranking():
    means = table(a=[3000], b=[2800])
    found = stats.reliability(means, [1, 4], "mean", spread=0.1)
    exact = scipy.stats.norm.cdf(200 * np.sqrt([1, 4]) / np.hypot(300, 280))
    assert found["winner"].tolist() == found["order"].tolist() == pytest.approx(exact, abs=0.015)
    assert stats.reliability(means, 4, spread=0.1).loc[4, "winner"] < found.loc[4, "winner"]
    assert stats.reliability(means, 1, spread=0.1, tolerance=200).loc[1, "order"] == 1
    original = stats.reliability(st.published(), spread=0.1)
    assert original.loc[3, "winner"] == pytest.approx(0.49, abs=0.02)
    assert (original["order"] < original["winner"]).all()


def test_reliability_from_a_pilot_counts_on_its_shared_days():
    days, own = np.arange(8) * 100, np.random.default_rng(0).normal(0, 3, 8)
    pilot = table(range(8), a=days + 20 + own, b=days)
    assert stats.reliability(pilot, 3).loc[3, "winner"] > 0.95
    assert stats.reliability(pilot.drop(columns="seed"), 3).loc[3, "winner"] < 0.8


@pytest.mark.parametrize(
    ("bounds", "message"),
    [
        ((0, None), "lowest and highest"),
        ((0, 50), "a has a score of 80, outside"),
        (100, "lowest and highest"),
    ],
)
def test_wrong_bounds_are_refused(bounds, message):
    with pytest.raises(ValueError, match=message):
        stats.verdict(table(a=[80, 81, 82], b=[1, 2, 3]), 5, bounds=bounds)


def test_settle_reads_its_store_no_more_often_for_more_rounds(monkeypatch):
    reads, read = [], Store.at
    monkeypatch.setattr(Store, "at", lambda folder: reads.append(folder) or read(folder))
    players = ["baseline/tuned", "baseline/steady"]
    options = {"rules": {"turns": 2}, "store": "store", "bounds": (-1e4, 1e4), "progress": False}
    study = st.settle(players, 1, budget=None, max_seeds=12, **options)
    assert len(reads) == 2
    assert pd.crosstab(study.table["seed"], study.table["player"]).eq(1).all().all()
    assert len(study.runs) == 24 and "betting" in repr(study)


def test_settle_buys_runs_where_they_decide(capsys):
    players = ["baseline/tuned", "baseline/scripted-moody", "baseline/idle"]
    study = st.settle(players, 20, budget=None, store="store", progress=False)
    counts = study.table["player"].value_counts()
    assert study.verdict.settled
    assert counts["baseline/idle"] <= 5 < counts["baseline/scripted-moody"]
    assert "nobody beats baseline/tuned by more than 20" in study.sentence
    assert main(["leaderboard", "store"]) == 0
    assert "adaptive stopping" in capsys.readouterr().out


def test_settle_counts_stored_games_and_goes_on_past_one_players_limit():
    players, short = ["baseline/tuned", "baseline/scripted-moody", "baseline/steady"], {"turns": 14}
    st.run("baseline/idle", range(5), rules=short, store="store", progress=False)
    study = st.settle(
        [*players, "baseline/idle"],
        1,
        "order",
        budget=0,
        rules=short,
        store="store",
        max_seeds=7,
        progress=False,
    )
    counts = study.table["player"].value_counts()
    assert counts["baseline/idle"] >= 5
    assert study.verdict.open_pairs
    assert {counts[name] for pair in study.verdict.open_pairs for name in pair} == {7}


def test_settle_stops_with_the_money_and_resumes(providers):
    normal = providers.brain
    providers.brain = lambda seen: Answer(normal(seen).calls, usage=(10, 0, 100, 0))
    price = {"input": 0, "output": 100}
    players = [providers.model(name, price=price) for name in ("openai", "local")]
    settle = partial(st.settle, players, 0.01, rules={"turns": 1}, store="store", progress=False)
    with pytest.warns(UserWarning, match="budget"):
        assert "Nothing is established" in settle(budget=0.05).sentence
    with pytest.warns(UserWarning, match="budget"):
        assert "Not established" in settle(budget=0.17).sentence
    study = settle(budget=1, max_seeds=5)
    assert "max_seeds" in study.sentence
    assert len(providers.requests) == 2 * len(study.runs) == 20


def test_reliability_resamples_scores_that_are_far_from_normal():
    passes = table(range(30), a=[1] * 30, b=[1] * 24 + [0] * 6).rename(columns={"seed": "task"})
    assert stats.reliability(passes, 3).loc[3, "winner"] == pytest.approx(0.11, abs=0.03)
    assert stats.reliability(passes, 3, "mean").loc[3, "winner"] == pytest.approx(0.48, abs=0.04)
    collapsing = table(range(20), a=[110] * 14 + [0] * 6, b=[100] * 20)
    assert stats.reliability(collapsing, 9).loc[9, "winner"] < 0.25  # the median hides them


def test_a_plan_says_when_the_verdict_is_settled_already():
    noise = np.random.default_rng(0).normal(0, 1, 12)
    clear, close = (table(range(12), a=100 + gap + noise, b=[100] * 12) for gap in (20, 0))
    assert "already" in repr(stats.runs_needed(clear, 5))
    assert "already" not in repr(stats.runs_needed(close, 0.2))
