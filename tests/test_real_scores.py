"""Scores as real agents give them: with gaps, shared luck, collapses and bounds."""

import numpy as np
import pandas as pd
import pytest
import scipy.stats

import santoto as st
from benchmarks import calibration, real
from santoto import stats
from tests.test_stats import X, Y, table


def by_task(**players):
    longest = max(map(len, players.values()))
    return table([f"t{i}" for i in range(longest)], **players).rename(columns={"seed": "task"})


@pytest.mark.parametrize("absent", [[], [np.nan] * 8])
@pytest.mark.parametrize("unit", ["task", "seed"])
def test_missing_the_hardest_tasks_does_not_win(absent, unit):
    easy = np.linspace(0.7, 0.9, 12)
    runs = by_task(whole=[*easy + 0.04 + X / 50_000, *[0.1] * 8], part=[*easy, *absent])
    runs = runs.rename(columns={"task": unit})
    board, pair = stats.leaderboard(runs), stats.compare(runs).loc["whole", "part"]
    assert board["rank_worst"].to_dict() == {"whole": 1, "part": 2}
    assert board.loc["part", "mean"] > board.loc["whole", "mean"] > board.loc["part", "adjusted"]
    assert "has a score on 12 of 20" in board.loc["part", "note"]
    assert pair["difference"] == pytest.approx(0.04 + X.mean() / 50_000)
    assert "that they share" in pair["note"]
    assert stats.verdict(runs, 0.01).leader == "whole"


def test_players_on_different_tasks_are_not_compared():
    runs = by_task(a=X / 1000, b=Y / 10_000).assign(task=range(24))
    pair = stats.compare(runs).loc["a", "b"]
    assert not pair["separated"] and "share fewer than two tasks" in pair["note"]


def test_different_days_are_said():
    runs = table(a=X, b=Y).assign(seed=range(24))
    assert "not everyone met the same days" in stats.leaderboard(runs).loc["a", "note"]
    assert "different days" in stats.compare(runs).loc[("a", "b"), "note"]


def test_the_episodes_of_a_run_are_one_score():
    scores = (np.array([[10], [50], [90]]) + np.array([-2, -1, 1, 2])).ravel()
    runs = table(a=scores).assign(run=np.repeat([0, 1, 2], 4), episode=[0, 1, 2, 3] * 3)
    row = stats.intervals(runs, "median").loc["a"]
    expected = scipy.stats.ttest_1samp([10, 50, 90], 0).confidence_interval()
    assert [row["n"], row["low"], row["high"]] == pytest.approx([3, *expected])


def test_a_pilot_with_repeats_plans_for_single_runs():
    scores = np.random.default_rng(0).normal([[3200], [3000]], 600, (2, 1600))
    pilot = table(np.arange(400).repeat(4), a=scores[0], b=scores[1]).assign(cost_usd=1.0)
    plan = stats.runs_needed(pilot, 100, "order")
    single = stats.runs_needed(pilot.assign(seed=np.tile(range(1600), 2)), 100, "order")
    assert plan.runs == pytest.approx(single.runs, rel=0.15)
    assert plan.unit == "seed" and plan.cost_usd == 2 * plan.runs


def test_pass_k_gives_the_range_that_missing_runs_allow():
    row = stats.pass_k(by_task(a=[1, np.nan, np.nan, np.nan])).loc["a"]
    assert np.isnan(row["pass^1"]) and (row["pass^1 low"], row["pass^1 high"]) == (0.25, 1)
    assert "3 of 4 tasks have no score" in row["note"]


def test_pass_or_fail_tasks():
    sweep = by_task(a=[1] * 50, b=[0] * 50)
    assert stats.compare(sweep).loc[("a", "b"), "separated"]
    exact = scipy.stats.binomtest(50, 50).proportion_ci()
    assert stats.leaderboard(sweep).loc["a", ["low", "high"]].tolist() == pytest.approx(list(exact))
    assert not stats.compare(by_task(a=[1] * 2, b=[0] * 2)).loc[("a", "b"), "separated"]


def test_seeds_and_tasks_both_count():
    runs = table(np.repeat([0, 1, 2], 30), a=np.repeat([0.9, 0.5, 0.7], 30), b=[0.6] * 90)
    runs = runs.assign(task=np.tile(range(30), 6))
    both, tasks = (stats.leaderboard(x).loc["a"] for x in (runs, runs.drop(columns="seed")))
    assert (both["rank_worst"], tasks["rank_worst"]) == (2, 1)
    assert both["low"] < 0.3 < tasks["low"] and both["median_low"] < 0.5 < tasks["median_low"]


def test_intervals_stay_within_bounds():
    runs = table(a=[5, 10, 300])
    for statistics, method in (["mean", "median"], None), (["mean", "iqm"], "t"):
        found = stats.intervals(runs, statistics, method, bounds=(0, 400))
        assert found["low"].min() >= 0 and found["high"].max() <= 400


def test_intervals_cover_on_real_scores(scores):
    retail = real.kinds(scores)["RetailCEO"]
    assert calibration.median_coverage(retail, 5, 500) >= 0.94
    assert calibration.mean_coverage(retail, 5, 60) >= 0.95


def test_lower_can_be_better():
    runs = table(range(12), a=X, b=X + 50 + Y / 100).assign(repricing_gain=100.0)
    runs["lost"] = runs["score"]
    board = stats.leaderboard(runs, "lost", lower_is_better=True)
    assert board["rank_worst"].to_dict() == {"a": 1, "b": 2}
    assert board.loc["a", "worst"] == X.max() and not board["repriced"].any()
    assert stats.compare(runs, "lost", lower_is_better=True).loc[("a", "b"), "beats"] == 1


def test_a_second_try_has_a_row_of_its_own():
    runs = table([1, 2, 1], ane=[100, 200, 900]).assign(
        second_try=[None, False, True], origin="santoto", sampling_unit="seed"
    )
    assert stats.leaderboard(runs)["mean"].to_dict() == {"ane (second try)": 900, "ane": 150}


def test_notes_are_shown_whole_and_as_text():
    caveat = "<b>a caveat that goes on for a good deal more than fifty characters"
    runs = table(a=X, b=Y).assign(caveat=caveat)
    board = stats.leaderboard(runs)
    for shown in (board, board[["mean", "note"]].round(1), stats.intervals(runs)):
        assert "than fifty characters" in shown._repr_html_() and "<b>" not in shown._repr_html_()
    assert caveat in repr(board[["note"]])
    assert pd.get_option("display.max_colwidth") == 50


def test_a_model_that_never_acted_is_marked_in_tables_without_notes():
    runs = by_task(mute=[0, 0]).assign(family="f", caveat="the model never made a tool call")
    assert "never made a tool call" in repr(stats.pass_k(runs))
    assert "never made a tool call" in repr(st.flow.by_family(runs))


def test_ties_never_follow_row_order():
    runs = table(range(3), b=[0.1, 0.2, 0.3], c=[0.3, 0.2, 0.1], a=[0.2, 0.3, 0.1])
    for seed in range(4):
        shuffled = runs.sample(frac=1, random_state=seed)
        assert stats.leaderboard(shuffled).index.tolist() == ["a", "b", "c"]
        assert stats.verdict(shuffled, 1).leader == "a"


def test_published_means_are_ranked_by_their_standard_errors():
    means = table(a=[70], b=[69.5], c=[40]).assign(standard_error=1.0, n=400)
    board = stats.leaderboard(means)
    assert board[["rank_best", "rank_worst"]].to_numpy().tolist() == [[1, 2], [1, 2], [3, 3]]
    assert board.loc["a", "low"] == pytest.approx(70 - scipy.stats.t.ppf(0.975, 399))


def test_a_pass_is_full_marks():
    assert stats.pass_k(by_task(a=[100, 50, 50, 0])).loc["a", "pass^1"] == 0.25
    with pytest.warns(UserWarning, match="1 or more is a pass"):
        assert stats.pass_k(by_task(a=[5, 1])).loc["a", "pass^1"] == 1


def test_a_users_own_columns_change_nothing():
    runs = table(range(12), a=X)
    assert stats.leaderboard(runs.assign(control=X + Y / 99)).loc["a", "mean"] == X.mean()
    means = table(a=[70], b=[60]).assign(standard_error=0.01, latency=[20, 30])
    assert stats.leaderboard(means, "latency")["low"].isna().all()


def test_a_column_for_each_player_is_paired_and_its_spreads_are_no_players():
    wide = pd.DataFrame({"question_id": range(12), "a": X, "a_std": Y, "n_items": 9, "b": X + 1})
    pairs = stats.compare(st.read_scores(wide))
    assert pairs["paired"].to_dict() == {("b", "a"): True, ("a", "b"): True}


def test_a_collapse_is_seen_on_any_scale():
    assert "collapsed" in stats.leaderboard(table(a=[-99, -100, -101, -1500]))["note"].iloc[0]
    slow = table(a=[9, 10, 11, 400])
    assert "collapsed" in stats.leaderboard(slow, lower_is_better=True)["note"].iloc[0]
    assert "collapsed" not in stats.leaderboard(slow)["note"].iloc[0]


def test_a_printed_leaderboard_hides_no_column():
    with pd.option_context("display.max_columns", 0, "display.width", 80):
        assert "rank_best" in repr(stats.leaderboard(table(a=X, b=Y).assign(caveat="long " * 30)))
