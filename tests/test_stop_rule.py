"""Exactly where a verdict turns and what it says, against the bets worked out by hand."""

import math

import numpy as np
import pandas as pd
import pytest

from santoto import stats
from tests.test_stats import table

A, B = 150 + np.random.default_rng(0).uniform(-20, 20, (2, 12)) + np.array([[6], [0]])
SEEDS = range(12)


def wealth(gaps, tolerance, width=None, least=0.0):
    leads = [gap + tolerance for gap in gaps]
    if not width:
        least = max(least, -min(leads), max(leads) - 2 * np.mean(leads))
    steps, total = [2 ** (j / 2) for j in [*range(20), *range(20, 44, 4)]], 0
    for step in steps:
        reach = step * (width - tolerance if width else 3 * tolerance)
        if reach >= least:
            total += math.prod(1 + min(lead / reach, 1.5) for lead in leads) / step
    return total / sum(1 / step for step in steps)


TOLERANCES = [2, 5, 8, 12, 16, 20, 30, 45, 70]


def follows(runs, enough, gaps, *goal, width=None, **options):
    """Whether it is settled at just those tolerances at which the bets win enough."""
    expected = [wealth(gaps, tolerance, width) >= enough for tolerance in TOLERANCES]
    found = [stats.verdict(runs, each, *goal, **options).settled for each in TOLERANCES]
    return found == expected and len(set(found)) == 2


@pytest.mark.parametrize(
    ("others", "goal", "ways_to_err"), [(0, "winner", 1), (2, "winner", 3), (2, "order", 6)]
)
def test_the_error_is_shared_among_the_ways_to_be_wrong(others, goal, ways_to_err):
    far_behind = {f"c{i}": B - 1000 * (1 + i) for i in range(others)}
    runs = table(SEEDS, a=A + 5, b=B, **far_behind)
    assert follows(runs, ways_to_err / 0.05, A + 5 - B, goal)


def test_a_winner_must_clear_every_rival_and_an_order_every_pair():
    runs = table(SEEDS, a=A, b=A - 1 + B / 1000, c=B)
    assert stats.verdict(runs, 1).open_pairs == [("a", "c")]
    assert stats.verdict(runs, 1, "order").open_pairs == [("a", "c"), ("b", "c")]


def test_lower_is_better_is_the_mirror_image():
    assert follows(table(SEEDS, a=-A, b=-B), 20, A - B, lower_is_better=True)


def test_a_pair_is_judged_on_the_seeds_that_it_shares():
    assert follows(table(range(13), a=[*A, 900], b=B), 20, A - B)


def test_bounds_ask_for_the_outright_claim():
    runs = table(SEEDS, a=A, b=B)
    assert follows(runs, 20, A - B, width=100, bounds=(100, 200))
    found = stats.verdict(runs, 45, bounds=(100, 200))
    assert found.loss_cap is None and found.sentence.endswith("45 on average, outright.")


def test_the_cap_is_the_largest_loss_that_the_bets_allow_for():
    found = stats.verdict(table(SEEDS, a=A + 20, b=B), 5)
    reach, gaps = found.loss_cap - 5, A + 20 - B
    assert wealth(gaps, 5, least=reach) >= 20 > wealth(gaps, 5, least=1.1 * reach)
    assert found.loss_cap >= -gaps.min()
    assert found.sentence == (
        "Established: nobody beats a by more than 5 on average, counting no lost day as worse "
        f"than {found.loss_cap:g}."
    )


def test_a_rivals_collapse_is_feared_for_the_leader_too():
    assert stats.verdict(table(SEEDS, a=A + 20, b=A), 5).settled
    assert not stats.verdict(table(SEEDS, a=A + 20, b=[*A[:-1], -500]), 5).settled


@pytest.mark.parametrize(("n", "is_outright"), [(8, False), (80, True)])
def test_with_a_declared_range_it_says_whether_the_claim_holds_outright(n, is_outright):
    runs = table(range(n), a=[0.9] * n, b=[0.8] * n).assign(lowest_score=0, highest_score=1.1)
    found = stats.verdict(runs, 0.05)
    assert found.settled and (found.loss_cap is None) == is_outright
    assert ("not yet outright" in found.sentence) != is_outright
    assert stats.verdict(runs, 0.05, bounds=(0, 1.1)).settled == is_outright
    with pytest.raises(ValueError, match=r"which run from 0 to 1\.1, not 150"):
        stats.verdict(runs, 150)


def test_tasks_from_0_to_1_always_get_the_outright_test():
    runs = table(range(8), a=[0.9] * 8, b=[0.8] * 8)
    assert stats.verdict(runs, 0.05).settled
    found = stats.verdict(runs.rename(columns={"seed": "task"}), 0.05)
    assert not found.settled and found.bounds == (0, 1)


def test_separated_ranks_beside_an_open_verdict_are_explained():
    runs = table(range(3), a=[900, 902, 901], b=[100, 103, 101])
    assert stats.compare(runs)["separated"].all()
    assert "better on most days; a verdict is about" in stats.verdict(runs, 5).sentence


def test_unpaired_runs_are_never_paired_by_their_rows():
    runs = table(a=A + 15, b=B)
    found = stats.verdict(runs, 5)
    assert found.settled and "paired at random" in found.method
    for rows in runs.sort_values("score"), runs.sample(frac=1, random_state=0):
        assert stats.verdict(rows, 5) == found


def test_many_tasks_do_not_make_up_for_training_seeds_that_disagree():
    tasks = table(np.repeat([0, 1], 60), a=np.repeat([95, 35], 60), b=[50] * 120)
    runs = tasks.assign(task=np.tile(range(60), 4))
    assert not stats.verdict(runs, 5, bounds=(0, 100)).settled
    assert stats.verdict(runs.drop(columns="seed"), 5, bounds=(0, 100)).settled


@pytest.mark.parametrize("leader", ["script", "trained"])
def test_a_player_without_training_seeds_can_win_or_lose_against_one_with_them(leader):
    by_seed = np.linspace(-2, 2, 30).repeat(30)
    means = {"script": 10, "trained": 10} | {leader: 90}
    runs = table(
        np.arange(30).repeat(30), script=[means["script"]] * 900, trained=means["trained"] + by_seed
    )
    found = stats.verdict(runs.assign(task=np.tile(range(30), 60)), 5, bounds=(0, 100))
    assert found.settled and found.leader == leader


def test_no_claim_rests_on_repricing():
    kit = {"origin": "santoto", "sampling_unit": "seed"}
    runs = table(SEEDS, cheat=A + 500, honest=B).assign(**kit)
    assert stats.verdict(runs, 5).settled and stats.compare(runs)["separated"].all()
    runs["repricing_gain"] = np.repeat([700, 0], 12)
    found, board = stats.verdict(runs, 5), stats.leaderboard(runs)
    assert not found.settled and found.next == [] and "rests on repricing" in found.sentence
    assert board["rank_best"].tolist() == [1, 1] and board["mean"].iloc[0] == (A + 500).mean()
    assert stats.compare(runs).eval("low <= 0 <= high and not separated").all()
    with pytest.raises(ValueError, match="rests on repricing"):
        stats.runs_needed(runs, 5)


@pytest.mark.parametrize(
    ("seeds", "b"), [(range(3), [1, 2]), (range(3), [1, 2, np.nan]), ([0, 1, 1], [1, 2, 3])]
)
def test_nothing_is_settled_on_fewer_than_three_seeds(seeds, b):
    runs = pd.concat([table(range(3), a=[900, 902, 901]), table(seeds, b=b)])
    found = stats.verdict(runs, 500)
    assert not found.settled and found.next == ["b"] and "fewer than 3 runs of b" in found.sentence
    assert stats.verdict(runs, 500, retired="b").next == []


def test_players_who_cannot_be_compared_are_never_settled():
    runs = table(a=A + 1000, b=B).assign(task=range(24))
    assert stats.verdict(runs, 5).open_pairs == [("a", "b")]
    with pytest.raises(ValueError, match="Repeats on one seed cannot be weighed"):
        stats.verdict(pd.concat([table([42] * 12, a=A), table(SEEDS, b=B)]), 5)


def test_the_next_run_goes_to_whoever_has_fewer_but_never_to_a_retired_one():
    assert stats.verdict(table(SEEDS, a=A, b=B[:9]), 1).next == ["b"]
    assert stats.verdict(table(SEEDS, a=A, b=B), 1, retired=["b"]).next == ["a"]
