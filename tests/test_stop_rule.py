"""Exactly where a verdict turns, against the same tests worked out by other means."""

import numpy as np
import pandas as pd
import pytest
import scipy.stats
from santoto.stats.allocation import SCALES, STAKES, t_evidence
from scipy.optimize import brentq

from santoto import stats
from tests.test_stats import table

A, B = 150 + np.random.default_rng(0).uniform(-20, 20, (2, 8)) + np.array([[6], [0]])
SEEDS = range(8)


def bayes_factor(t, freedom, n):
    sizes = np.linspace(0, 8, 401)
    prior = np.mean([scipy.stats.halfnorm.pdf(sizes, scale=scale) for scale in SCALES], axis=0)
    ratios = scipy.stats.nct.pdf(t, freedom, sizes * n**0.5) / scipy.stats.t.pdf(t, freedom)
    return np.trapezoid(prior * ratios, sizes)


def tolerance_for(evidence, gap, error, freedom, n):
    """The tolerance at which a gap with this standard error gives that much evidence."""
    return brentq(lambda t: bayes_factor(t, freedom, n) - evidence, 1, 8, xtol=1e-3) * error - gap


def paired_tolerance(evidence, gaps):
    return tolerance_for(evidence, gaps.mean(), scipy.stats.sem(gaps), len(gaps) - 1, len(gaps))


def wealth(scores, mean):
    return np.mean([np.prod(1 + stake * (scores / mean - 1)) for stake in STAKES])


def turns_at(tolerance, runs, *goal, **options):
    """Whether the question is open just below this tolerance, and settled just above it."""
    below, above = (stats.verdict(runs, tolerance * x, *goal, **options) for x in (0.99, 1.01))
    return not below.settled and above.settled


@pytest.mark.parametrize(
    ("others", "goal", "ways_to_err"), [(0, "winner", 1), (2, "winner", 3), (2, "order", 6)]
)
def test_the_error_is_shared_among_the_ways_to_be_wrong(others, goal, ways_to_err):
    far_behind = {f"c{i}": B[::-1] * (1 + i) - 1000 * (1 + i) for i in range(others)}
    runs = table(SEEDS, a=A, b=B, **far_behind)
    assert turns_at(paired_tolerance(ways_to_err / 0.05, A - B), runs, goal)


def test_a_winner_must_clear_every_rival_and_an_order_every_pair():
    runs = table(SEEDS, a=A, b=A - 1 + B / 1000, c=B)
    assert stats.verdict(runs, 1).open_pairs == [("a", "c")]
    assert stats.verdict(runs, 1, "order").open_pairs == [("a", "c"), ("b", "c")]


def test_lower_is_better_is_the_mirror_image():
    runs = table(SEEDS, a=-A, b=-B)
    assert turns_at(paired_tolerance(20, A - B), runs, lower_is_better=True)


@pytest.mark.parametrize("first_seed", [4, 8])
def test_players_who_share_half_of_their_seeds_or_fewer_are_unpaired(first_seed):
    runs = pd.concat([table(SEEDS, a=A), table(range(first_seed, first_seed + 8), b=B)])
    welch, gap = scipy.stats.ttest_ind(A, B, equal_var=False), A.mean() - B.mean()
    assert turns_at(tolerance_for(20, gap, gap / welch.statistic, welch.df, 8), runs)
    assert "unpaired" in stats.verdict(runs, 1).method


def test_a_pair_is_judged_on_the_seeds_that_it_shares():
    runs = table(range(9), a=[*A, 900], b=B)
    assert turns_at(paired_tolerance(20, A - B), runs)


def test_a_control_that_does_not_help_costs_a_quarter_of_the_error():
    runs = table(SEEDS, a=A, b=B).assign(control_variate=[1, -1, -1, 1, 1, -1, -1, 1] * 2)
    assert turns_at(paired_tolerance(20 / 0.75, A - B), runs)


def test_a_control_that_helps_is_tested_at_a_quarter_of_the_error():
    luck = np.linspace(-100, 100, 8)
    runs = table(SEEDS, a=A + luck, b=B).assign(control_variate=np.tile(luck, 2))
    fit = scipy.stats.linregress(luck, A + luck - B)
    assert turns_at(tolerance_for(20 / 0.25, fit.intercept, fit.intercept_stderr, 6, 8), runs)


@pytest.mark.parametrize("lower_is_better", [False, True])
@pytest.mark.parametrize("seeds", [SEEDS, None])
def test_bounded_scores_are_settled_by_betting(seeds, lower_is_better):
    def evidence(tolerance):
        if seeds:
            return wealth(A - B + 100, 100 - tolerance)
        means = np.linspace(100, 200 - tolerance, 60)[1:-1]
        return min(wealth(A - 100, m - 100) * wealth(200 - B, 200 - m - tolerance) for m in means)

    runs = table(seeds, a=300 - A, b=300 - B) if lower_is_better else table(seeds, a=A, b=B)
    tolerance = brentq(lambda tolerance: evidence(tolerance) - 20, 1, 90, xtol=0.01)
    assert turns_at(tolerance, runs, bounds=(100, 200), lower_is_better=lower_is_better)


def test_a_shared_seed_counts_once_in_an_unpaired_bet():
    def evidence(tolerance):
        means = np.linspace(100, 200 - tolerance, 60)[1:-1]
        unshared = 200 - B[3:]
        return min(wealth(A - 100, m - 100) * wealth(unshared, 200 - m - tolerance) for m in means)

    runs = pd.concat([table(SEEDS, a=A), table(range(5, 13), b=B)])
    tolerance = brentq(lambda tolerance: evidence(tolerance) - 20, 1, 90, xtol=0.01)
    assert turns_at(tolerance, runs, bounds=(100, 200))


def test_pass_or_fail_scores_bring_their_own_bounds():
    a, b = np.array([[1, 1, 1, 1, 1, 0, 1, 1], [1, 0, 1, 0, 1, 1, 0, 1]])
    runs = table(SEEDS, a=a, b=b)
    assert turns_at(brentq(lambda gap: wealth(a - b + 1, 1 - gap) - 20, 0.01, 0.9), runs)
    assert stats.verdict(runs, 0.1).bounds == (0, 1)


def test_many_tasks_do_not_make_up_for_training_seeds_that_disagree():
    tasks = table(np.repeat([0, 1], 60), a=np.repeat([95, 35], 60), b=[50] * 120)
    runs = tasks.assign(task=np.tile(range(60), 4))
    assert not stats.verdict(runs, 5, bounds=(0, 100)).settled
    assert stats.verdict(runs.drop(columns="seed"), 5, bounds=(0, 100)).settled


@pytest.mark.parametrize(("n", "is_settled"), [(5, False), (6, True)])
def test_without_any_spread_each_seed_is_a_toss_of_a_coin(n, is_settled):
    assert stats.verdict(table(range(n), a=[7] * n, b=[5] * n), 1).settled == is_settled


@pytest.mark.parametrize(
    ("seeds", "b"), [(range(3), [1, 2]), (range(3), [1, 2, np.nan]), ([0, 1, 1], [1, 2, 3])]
)
def test_nothing_is_settled_on_fewer_than_three_seeds(seeds, b):
    runs = pd.concat([table(range(3), a=[900, 902, 901]), table(seeds, b=b)])
    found = stats.verdict(runs, 500)
    assert not found.settled and found.next == ["b"] and "fewer than 3 runs of b" in found.sentence
    assert stats.verdict(runs, 500, retired="b").next == []


def test_players_who_cannot_be_compared_are_never_settled():
    runs = table(a=A + 1000, b=B).assign(task=range(16))
    assert stats.verdict(runs, 5).open_pairs == [("a", "b")]
    with pytest.raises(ValueError, match="Repeats on one seed cannot be weighed"):
        stats.verdict(pd.concat([table([42] * 8, a=A), table(SEEDS, b=B)]), 5)


def test_the_next_run_goes_to_the_cheap_player_but_never_to_a_retired_one():
    unpaired = table(a=A, b=B).assign(cost_usd=np.repeat([3, 1], 8))
    assert stats.verdict(unpaired, 1).next == ["b"]
    assert stats.verdict(unpaired, 1, retired=["b"]).next == ["a"]
    assert stats.verdict(table(SEEDS, a=A, b=B), 1, retired=["b"]).next == ["a"]


def test_a_gap_of_exactly_the_tolerance_is_no_evidence_even_without_spread():
    margins, n = np.array([0.0, 1.0]), np.full(2, 9.0)
    assert t_evidence(margins, np.zeros(2), n - 1, n).tolist() == [-np.inf, 8 * np.log(2)]


def test_unpaired_players_count_as_the_harmonic_mean_of_their_runs():
    many, gap = np.random.default_rng(1).normal(150, 20, 60), 1
    few = many.mean() + gap + np.array([-1, 0, 1])
    runs = pd.concat([table(range(3), a=few), table(range(3, 63), b=many)])
    welch = scipy.stats.ttest_ind(few, many, equal_var=False)
    n = scipy.stats.hmean([3, 60])
    assert turns_at(tolerance_for(20, gap, gap / welch.statistic, welch.df, n), runs)
