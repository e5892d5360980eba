from functools import partial

import numpy as np
import pandas as pd
import pytest
import scipy.stats
from santoto.stats.allocation import SCALES, betting_evidence, t_evidence

import santoto as st
from benchmarks import stopping
from benchmarks.calibration import TOLERANCE, hard_means
from santoto import stats
from santoto.cli import main
from santoto.store.loading import Store
from tests.providers import Answer
from tests.test_stats import table


def test_the_t_e_process_is_its_bayes_factor():
    n, t = 9, 2.5
    sizes = np.linspace(0, 14, 4001)
    prior = np.mean([scipy.stats.halfnorm.pdf(sizes, scale=scale) for scale in SCALES], axis=0)
    ratios = scipy.stats.nct.pdf(t, n - 1, sizes * n**0.5) / scipy.stats.t.pdf(t, n - 1)
    found = t_evidence(*(np.array(x, float) for x in (t, 1, n - 1, n)))
    assert np.exp(found) == pytest.approx(np.trapezoid(prior * ratios, sizes), rel=1e-3)


def test_a_fair_bet_is_expected_to_win_nothing():
    wealth = [np.exp(betting_evidence(np.repeat([0.0, 1], [12 - k, k]), 0.9)) for k in range(13)]
    assert scipy.stats.binom.pmf(range(13), 12, 0.9) @ wealth == pytest.approx(1)


@pytest.mark.parametrize(("players", "goal"), [(2, "winner"), (5, "winner"), (4, "order")])
@pytest.mark.parametrize("paired", [True, False])
def test_wrong_verdicts_are_rare(players, goal, paired):
    means = hard_means(players, goal)
    assert stopping.study(means, stopping.normal(), goal, 400, paired, most_seeds=300)[1] <= 0.05


@pytest.mark.parametrize("paired", [True, False])
def test_wrong_verdicts_are_rare_on_real_runs(scores, paired):
    noise = stopping.resampled(stopping.retail_populations(scores / "retailceo.csv"))
    means = hard_means(5, "winner")
    assert stopping.study(means, noise, "winner", 400, paired, most_seeds=300)[1] <= 0.05


def test_collapses_mislead_unless_bounds_are_given():
    play = partial(stopping.study, hard_means(2, "winner"), stopping.collapsing, "winner", 400)
    assert play(most_seeds=500)[1] > 0.2
    assert play(width=4000, most_seeds=500)[1] <= 0.05


def test_shared_days_save_most_of_the_runs():
    play = partial(stopping.study, hard_means(2, "winner"), stopping.normal(700, 0.89), "winner")
    assert 5 * play(200, most_seeds=500)[0] < play(200, paired=False, most_seeds=500)[0]


@pytest.mark.parametrize("bounds", [None, (2000, 4400)])
@pytest.mark.parametrize("goal", ["winner", "order"])
def test_the_benchmark_buys_what_verdict_asks_for(goal, bounds):
    scores = np.array([3400, 3200, 2900]) + np.random.default_rng(1).uniform(-400, 400, (200, 3))
    studies = stopping.Studies(scores[:, None], True, bounds and bounds[1] - bounds[0])
    who = np.ones((1, 3), dtype=bool)
    studies.play(who)
    studies.play(who)
    while who.any():
        studies.play(who)
        played = {name: scores[: studies.counts[0, i], i] for i, name in enumerate("abc")}
        verdict = stats.verdict(table(range(200), **played), TOLERANCE, goal, bounds=bounds)
        who = studies.weigh(np.array([0]), goal)[0]
        assert sorted(verdict.next) == [name for name, i in zip("abc", who[0], strict=True) if i]
    assert verdict.settled and studies.counts.max() > 4


def test_a_verdict_names_its_method_and_the_collapse_that_it_could_miss():
    runs = table(range(10), a=np.linspace(80, 84, 10), b=np.linspace(44, 40, 10))
    plain, bounded = stats.verdict(runs, 5), stats.verdict(runs.head(13), 5, bounds=(0, 100))
    assert plain.settled and "as common as 26% of runs" in plain.sentence
    assert "Lai's t e-processes, paired on shared seeds" in repr(plain)
    assert not bounded.settled and bounded.next == ["b"]
    assert "Betting" in bounded.method and "collapse" not in bounded.sentence
    assert stats.verdict(runs, 5, lower_is_better=True).leader == "b"


@pytest.mark.parametrize(
    ("bounds", "message"),
    [((0, None), "both bounds"), ((0, 50), "a has a score above"), (100, "lowest and highest")],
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
    assert len(study.runs) == 24 and "Betting" in repr(study)


def test_settle_buys_runs_where_they_decide(capsys):
    players = ["baseline/tuned", "baseline/scripted-moody", "baseline/idle"]
    study = st.settle(players, 20, budget=None, store="store", progress=False)
    counts = study.table["player"].value_counts()
    assert study.verdict.settled
    assert counts["baseline/idle"] <= 4 < counts["baseline/scripted-moody"]
    assert "no player is better than baseline/tuned by more than 20" in study.sentence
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
