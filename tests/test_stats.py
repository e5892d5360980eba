from functools import partial

import numpy as np
import pandas as pd
import pytest
import scipy.stats

import santoto as st
from benchmarks import calibration, real
from santoto import stats


def table(seeds=None, **players):
    rows = [
        {"player": name, "score": score} | ({} if seeds is None else {"seed": seeds[i]})
        for name, scores in players.items()
        for i, score in enumerate(scores)
    ]
    return pd.DataFrame(rows)


KIT = {"origin": "santoto", "sampling_unit": "seed"}
X, Y = np.random.default_rng(0).gamma(3, [[100], [200]], (2, 12))


def test_one_noisy_player_borrows_no_certainty_from_steady_ones():
    wobble = np.array([-1, 0, 1])
    steady = {f"s{i}": wobble - 10 * i for i in range(10)}
    pairs = stats.compare(table(noisy=20 + 10 * wobble, **steady))
    assert pairs.loc[("s0", "s1"), "separated"] and not pairs.loc[("noisy", "s0"), "separated"]
    alone = scipy.stats.ttest_ind(20 + 10 * wobble, wobble, equal_var=False).confidence_interval()
    assert pairs.loc[("noisy", "s0"), "low"] < alone.low


def test_a_mean_has_an_interval_only_within_a_range_or_by_name():
    runs = table(a=X)
    row = stats.leaderboard(runs).loc["a"]
    assert (row["n"], row["median"], row["worst"]) == (12, np.median(X), X.min())
    assert row[["low", "high"]].isna().all() and stats.intervals(runs)["low"].isna().all()
    by_name = stats.intervals(runs, "mean", "t", level=0.9).loc["a", ["low", "high"]]
    expected = scipy.stats.ttest_1samp(X, 0).confidence_interval(0.9)
    assert list(by_name) == pytest.approx(list(expected))
    steady = table(a=[1000] * 10)
    assert stats.leaderboard(steady, bounds=(0, 1000)).loc["a", "low"] == pytest.approx(
        691.5, 0.001
    )
    declared = stats.leaderboard(steady.assign(lowest_score=0, highest_score=1000))
    assert declared.equals(stats.leaderboard(steady, bounds=(0, 1000)))


def test_a_medians_interval_is_exact_and_says_what_it_guarantees():
    columns = ["median_low", "median_high", "median_level"]
    assert list(stats.leaderboard(table(a=range(10))).loc["a", columns]) == [1, 8, 0.95]
    board = stats.leaderboard(table(a=[1, 2, 9]))
    student = scipy.stats.ttest_1samp([1, 2, 9], 0).confidence_interval()
    assert list(board.loc["a", columns]) == pytest.approx([*student, 0.75])
    assert "exact 75% intervals" in repr(board)


@pytest.mark.parametrize("seeds", [None, range(9), [7] * 9])
def test_awkward_samples_get_a_note(seeds):
    runs = table(seeds, one=[5], same=[0.1] * 3, twin=[0.1] * 3, none=[np.nan], gaps=[1, np.nan, 3])
    runs = pd.concat([runs, table(seeds, fell=[90, 100, 110, 5])])
    board, pairs = stats.leaderboard(runs), stats.compare(runs)
    for result in (pairs, stats.intervals(runs, ["mean", "median", "iqm"], "bca")):
        assert (result["low"].notna() | (result["note"] != "")).all()
    assert board.loc["one", ["rank_best", "rank_worst"]].tolist() == [1, 5]
    assert board.loc["gaps", ["n", "unfinished"]].tolist() == [2, 1]
    assert board.loc["none", "note"] == "no finished run"
    assert not pairs.loc[("same", "twin"), "separated"]


@pytest.mark.parametrize("unit", [None, "seed", "task"])
@pytest.mark.parametrize("n", [3, 6, 20])
@pytest.mark.parametrize("shape", ["normal", "ties", "passes"])
def test_an_interval_leaves_out_zero_just_where_its_pair_is_separated(unit, n, shape):
    scores = np.random.default_rng(n).normal(np.arange(8)[:, None], 1, (8, n))
    scores = {"normal": scores, "ties": (scores / 3).round(), "passes": 1.0 * (scores > 3)}[shape]
    runs = table(unit and range(n), **dict(zip("abcdefgh", scores, strict=True)))
    runs = runs.rename(columns={"seed": unit})
    for found in stats.compare(runs), stats.effects(runs, "player"):
        assert found["separated"].equals((found["low"] > 0) | (found["high"] < 0))


def test_a_better_mean_on_a_few_days_is_not_better_on_most():
    gaps = np.array([30.0] * 12 + [-1] * 8) + np.linspace(0, 0.1, 20)
    runs = table(range(20), a=100 + gaps, b=[100] * 20)
    pair = stats.compare(runs).loc["a", "b"]
    assert pair["p_holm"] < 0.001 and not pair["separated"] and pair["low"] < 0
    assert stats.leaderboard(runs)["rank_best"].tolist() == [1, 1]
    assert not stats.effects(runs, "player")["separated"].any()


@pytest.mark.parametrize("paired", [True, False])
def test_the_benchmark_separates_what_compare_does(paired):
    scores = np.random.default_rng(0).normal(np.arange(8, 0, -1)[:, None], 0.7, (8, 7))
    runs = table(range(7) if paired else None, **dict(zip("abcdefgh", scores, strict=True)))
    found = stats.compare(runs).query("separated and difference > 0").index
    ours = np.argwhere(calibration.separated(scores, paired))
    assert set(found) == {("abcdefgh"[i], "abcdefgh"[j]) for i, j in ours}


def test_calibration_in_small():
    collapsing = real.made_up(0.1)
    assert calibration.median_coverage(collapsing, 5, 2000) >= 0.94
    assert calibration.mean_coverage(collapsing, 5, 40) >= 0.95
    assert calibration.false_separation(collapsing, 2, 5, True, 300) <= 0.06
    assert calibration.power(5, True, 30) >= 0.6


def test_a_table_may_declare_the_score_that_it_ranks_by():
    runs = table(range(8), a=[1] * 8, b=[0.9] * 8).rename(columns={"seed": "task"})
    runs = runs.assign(strict_score=[0] * 8 + [0.9] * 8, ranked_by="strict_score", cost_usd=0.5)
    for given in runs, *stats.by_contest(runs).values():
        assert stats.leaderboard(given).index[0] == stats.verdict(given, 0.1).leader == "b"
        assert stats.leaderboard(given, "score").index[0] == "a"
    board = st.flow.leaderboard(runs.assign(user_corrections=1))
    assert board.loc["a", ["mean", "plain", "user_corrections"]].tolist() == [0, 1, 8]
    assert stats.leaderboard(runs, "cost_usd")["low"].isna().all()


def test_single_published_games_are_no_days_that_others_missed():
    ours = table(range(10), a=X[:10], b=Y[:10]).assign(rules="classic", **KIT)
    board = stats.leaderboard(pd.concat([ours, st.published().assign(seed=42)]))
    assert board.loc[["a", "b"], "note"].str.contains("days").tolist() == [False, False]
    assert "luck is part" in board.loc["GPT-5.2", "note"]


def test_the_usual_study_is_explained_in_few_words():
    runs = table(range(5), a=X[:5] + 900, b=Y[:5] + 500, c=[700, 710, 720, 730, 5])
    assert len(" ".join(stats.leaderboard(runs).attrs["notes"]).split()) <= 45


def test_nullable_types_and_other_words_for_finished_lose_no_run():
    mine = table(a=X, b=Y).assign(status=["OK", "completed"] * 12)
    board = stats.leaderboard(pd.concat([st.published(), mine]).convert_dtypes())
    assert board.loc[["a", "b"], "n"].tolist() == [12, 12]


def test_what_the_numbers_leave_out_is_said():
    gappy = table(a=[3000, 3010, 3020, np.nan], b=[2000, 2040, 2020])
    assert "a: 1 of 4 runs left out" in stats.verdict(gappy, 150).sentence
    assert "a: 1 of 4 runs left out" in stats.compare(gappy).loc[("a", "b"), "note"]
    assert "99.9%" in stats.leaderboard(table(a=X), level=0.999).attrs["method"]
    beside = pd.concat([st.published(), gappy.assign(played_by="model", rules="classic", **KIT)])
    assert "original's prompt" in stats.leaderboard(beside).loc["GPT-5.2", "note"]


def test_a_share_of_the_reference_is_never_guessed():
    mine = table(range(2), a=[2000, 2100])
    with pytest.raises(ValueError, match="does not name its rules"):
        st.share_of_reference(mine)
    with pytest.raises(ValueError, match="already"):
        st.share_of_reference(st.share_of_reference(mine, "classic"), "classic")


@pytest.mark.parametrize(
    ("seeds", "test"),
    [(None, partial(scipy.stats.ttest_ind, equal_var=False)), (range(12), scipy.stats.ttest_rel)],
)
def test_two_players_get_scipys_welch_or_paired_test(seeds, test):
    pair, expected = stats.compare(table(seeds, a=X, b=Y)).loc["a", "b"], test(X, Y)
    low, high = expected.confidence_interval()
    assert pair["low"] <= low + 1e-9 and high - 1e-9 <= pair["high"]
    assert pair["p_holm"] == pytest.approx(expected.pvalue)
    wins = np.mean(X > Y) if seeds else scipy.stats.mannwhitneyu(X, Y).statistic / 144
    assert pair["beats_low"] < pair["beats"] == pytest.approx(wins)


@pytest.mark.parametrize("method", ["percentile", "bca"])
@pytest.mark.parametrize("statistic", ["mean", "median", "iqm"])
def test_bootstraps_agree_with_scipy(method, statistic):
    iqm = partial(scipy.stats.trim_mean, proportiontocut=0.25)
    function = {"mean": np.mean, "median": np.median, "iqm": iqm}[statistic]
    x = np.random.default_rng(1).gamma(3, 100, 40)
    theirs = scipy.stats.bootstrap((x,), function, method=method, n_resamples=50_000, rng=0)
    ours = stats.intervals(table(a=x), statistic, method, resamples=50_000).loc["a"]
    assert ours["estimate"] == pytest.approx(function(x))
    assert [ours["low"], ours["high"]] == pytest.approx(list(theirs.confidence_interval), rel=0.015)
    assert stats.intervals(table(a=x), statistic, method, resamples=50_000).loc["a"].equals(ours)


def test_the_interquartile_interval_is_yuens():
    row = stats.intervals(table(a=X), "iqm", "t").loc["a"]
    test = scipy.stats.ttest_ind(X, np.zeros(12), trim=0.25, equal_var=False)
    assert [row["low"], row["high"]] == pytest.approx(list(test.confidence_interval()))


def test_partly_shared_seeds_cancel_only_their_part_of_the_day():
    days = np.random.default_rng(0).normal(0, 100, 18)
    runs = pd.concat(
        [table(range(10), a=days[:10] + X[:10] / 100), table(range(8, 18), b=days[8:])]
    )
    pair = stats.compare(runs).loc["a", "b"]
    assert pair["high"] - pair["difference"] > 50


def test_ranks_of_many_players_and_the_doubt_about_who_beats_whom():
    runs = table(**{name: np.array([0, 1, 2]) - 100 * i for i, name in enumerate("abcdefg")})
    board = stats.leaderboard(runs)
    assert board["rank_best"].tolist() == board["rank_worst"].tolist() == list(range(1, 8))
    exact = scipy.stats.binomtest(3, 3).proportion_ci()
    assert stats.compare(runs).loc[("a", "b"), "beats_low"] == pytest.approx(exact.low)


def test_holm_steps_down():
    means = table(a=[6.5], b=[3.2], c=[0]).assign(standard_error=1.0)
    ac, ab, bc = 2 * scipy.stats.norm.sf(np.array([6.5, 3.3, 3.2]) / np.sqrt(2))
    found = stats.compare(means).loc[[("a", "c"), ("a", "b"), ("b", "c")], "p_holm"]
    assert bc < 2 * ab and found.tolist() == pytest.approx([3 * ac, 2 * ab, 2 * ab], rel=1e-3)


def test_repeats_never_pass_for_days():
    row = stats.leaderboard(table([1, 1, 1, 2], a=[10, 11, 12, 21])).loc["a"]
    assert (row["n"], row["runs"], row["mean"]) == (2, 4, 16)
    one_day = table([42] * 3, a=[100, 101, 102], b=[1, 2, 3])
    board = stats.leaderboard(one_day)
    assert board["rank_best"].tolist() == [1, 2]
    assert board["note"].str.contains("seed 42, so this holds for that day only").all()
    mixed = pd.concat([one_day, table([1, 2, 3], c=[50, 51, 52])])
    assert stats.compare(mixed).loc["a", "separated"].to_dict() == {"c": False, "b": True}


def test_shared_seeds_tighten_comparisons():
    days, wobble = np.array([0, 900, 300, 1500]), np.array([1, -2, 0, 2])
    players = {"a": days + 100 + wobble, "b": days + 50 - wobble, "c": days}
    assert stats.leaderboard(table(range(4), **players))["rank_best"].tolist() == [1, 2, 3]
    assert stats.leaderboard(table(**players))["rank_best"].tolist() == [1, 1, 1]


def test_a_day_that_is_bad_for_everyone_is_no_collapse():
    board = stats.leaderboard(table(range(4), a=[90, 30, 99, 95], b=[80, 25, 85, 9]))
    assert board["collapses"].tolist() == [0, 1]
    exact = scipy.stats.binomtest(1, 4).proportion_ci()
    assert list(board.loc["b", ["collapse_low", "collapse_high"]]) == pytest.approx(list(exact))


def test_only_finished_runs_count_and_rules_are_never_pooled():
    runs = table(a=[1, 2, 3, 1000], b=[11, 12, 13, 14]).assign(rules=["classic", "fair"] * 4)
    board = stats.leaderboard(runs.assign(status=["finished"] * 3 + ["paused"] + ["finished"] * 4))
    assert board.loc["a [fair]", ["mean", "unfinished"]].tolist() == [2, 1]
    assert board["rank_worst"].max() == 2
    assert len(stats.compare(runs)) == 4
    with pytest.raises(ValueError, match="different rules"):
        stats.runs_needed(runs, 1)


def test_the_official_score():
    board = stats.official(table(a=[1, 9, 2, 100], b=[5, 6]))
    assert board.loc["a", "median_of_three"] == 2
    assert "needs three" in board.loc["b", "note"]


def puzzles():
    rows = [
        {"player": player, "level": level, "puzzle": f"p{i}", "seed": repeat}
        | {"score": skill * ease + X[i] / 100 + Y[i + repeat] / (100 + skill)}
        for player, skill in (("a", 90), ("b", 30))
        for level, ease in (("easy", 1), ("hard", 0.5))
        for i in range(4)
        for repeat in range(2)
    ]
    return pd.DataFrame(rows).assign(sampling_unit="puzzle", ranked_within="level")


def test_a_third_benchmark_is_ranked_by_its_own_unit_and_contest():
    runs = puzzles().assign(task="sorting", rules=["x", "y"] * 16)  # declared, so not consulted
    board = stats.leaderboard(runs)
    ranks = {"a [easy]": 1, "b [easy]": 2, "a [hard]": 1, "b [hard]": 2}
    assert board["rank_best"].to_dict() == board["rank_worst"].to_dict() == ranks
    assert set(board["n"]) == {4} and set(board["runs"]) == {8}
    assert "All players: ranked only among runs with the same level." in board.attrs["notes"]
    assert "over puzzles" in board.attrs["method"]
    assert "most puzzles" in board.attrs["rank_method"]
    assert stats.leaderboard(stats.scored(runs)).equals(board)
    assert stats.compare(runs)["paired"].tolist() == [True] * 4
    assert set(stats.variance_split(runs)["buy"]) == {"a new puzzle"}
    assert stats.pass_k(runs.assign(success=True)).columns.tolist() == ["pass^1", "pass^2"]
    assert stats.tasks_needed(runs[runs["level"] == "easy"], 1)["shared"].tolist() == [4]
    assert "that puzzle only" in stats.leaderboard(runs[runs["puzzle"] == "p0"])["note"].iloc[0]
    with pytest.raises(ValueError, match="different levels"):
        stats.verdict(runs, 1)


def test_a_contest_has_any_number_of_columns():
    assert list(stats.leaderboard(puzzles().assign(ranked_within="")).index) == ["a", "b"]
    board = stats.leaderboard(puzzles().assign(ranked_within="level, seed"))
    assert len(board) == 8 and board.loc["b [hard, 1]", "rank_worst"] == 2
    users = table(range(4), a=X[:4], b=Y[:4]).assign(user=list("xxyyxxxx"))
    assert set(stats.leaderboard(users).index) == {"a [x]", "a [y]", "b"}


def test_rows_that_declare_nothing_join_those_that_do():
    ours = table(range(4), a=X[:4]).assign(sampling_unit="seed", ranked_within="rules", rules="x")
    joined = pd.concat([ours, table(range(4), b=Y[:4]).assign(rules="x")])
    assert stats.compare(joined)["paired"].tolist() == [True, True]
    assert stats.leaderboard(ours.drop(columns="seed"))["n"].tolist() == [4]


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (table(range(3), c=X[:3]).assign(sampling_unit="seed"), "sampling units: puzzle and seed"),
        (table(range(3), c=X[:3]), "Only some rows name a puzzle"),
    ],
)
def test_mixed_units_are_refused(other, message):
    with pytest.raises(ValueError, match=message):
        stats.leaderboard(pd.concat([puzzles(), other]))


def test_a_unit_is_not_guessed_against_the_table():
    with pytest.raises(ValueError, match="sampling_unit is 'puzzle', but no column"):
        stats.leaderboard(puzzles().drop(columns="puzzle"))
    seeded = table(range(3), a=X[:3]).assign(sampling_unit="seed")
    with pytest.raises(ValueError, match="sampling units: seed and task"):
        stats.leaderboard(pd.concat([seeded, table(b=Y[:3]).assign(task=list("xyz"))]))


@pytest.mark.parametrize(
    "answer",
    [
        stats.leaderboard,
        st.flow.leaderboard,
        stats.official,
        stats.intervals,
        stats.compare,
        stats.variance_split,
        partial(stats.tasks_needed, tolerance=5),
        partial(stats.verdict, tolerance=50),
        lambda runs: stats.verdict(runs.head(5), 50),
        partial(stats.runs_needed, tolerance=50),
    ],
)
def test_every_answer_names_each_model_and_caveat(answer):
    runs = table(range(4), a=X[:4], b=Y[:4]).rename(columns={"seed": "task"})
    runs["answered_as"] = ["small", "small", "small, large", "large", *["same"] * 3, None]
    runs["caveat"] = ["hinted", "hinted; late", "hinted", "hinted", *[None] * 4]
    found = answer(runs)
    said = " ".join(found["note"]) if isinstance(found, pd.DataFrame) else repr(found)
    assert "small in 3 runs and large in 2 runs (the model changed within 1 run)" in said
    assert "late (1 of 4 runs)" in said
    assert "hinted" in said and "hinted (" not in said and "same" not in said


@pytest.mark.parametrize(
    "answer",
    [
        stats.leaderboard,
        stats.intervals,
        stats.compare,
        partial(stats.verdict, tolerance=50),
        partial(stats.runs_needed, tolerance=50),
        stats.reliability,
    ],
)
def test_every_answer_says_what_its_runs_do_not_show(answer):
    runs = table([42] * 5, a=[*X[:4], np.nan], b=Y[:5]).assign(verified=False, **KIT)
    found = answer(runs)
    said = repr(found) + " ".join(getattr(found, "note", []))
    assert "holds for that day only" in said and "1 of 5 runs left out" in said
    assert "not verified" in said


def test_a_bootstrap_takes_any_number_of_tasks():
    runs = table(a=np.linspace(0, 1, 5001)).assign(task=range(5001))
    row = stats.intervals(runs, "mean", "percentile").loc["a"]
    assert [row["low"], row["high"]] == pytest.approx([0.492, 0.508], abs=0.001)


def test_only_a_published_game_is_a_median_of_three():
    imported = table(**{"GPT-5.2": [10], "mine": [1, 9, 2]}).assign(origin="original")
    runs = pd.concat([st.published().head(1), imported]).assign(rules="classic")
    board = stats.official(runs)
    assert board["median_of_three"].dropna().to_dict() == {
        "GPT-5.2 (published)": 3497.75,
        "mine": 2,
    }
    assert board.loc["GPT-5.2", "note"] == "needs three finished runs, and has 1"
    beside = pd.concat([runs, table(ours=[3, 4]).assign(played_by="model", rules="classic", **KIT)])
    notes = stats.leaderboard(beside)["note"]
    assert notes.index[~notes.str.contains("original's prompt")].tolist() == ["ours"]


def every_answer(runs):
    """Each function's whole result, as text."""
    calls = [stats.leaderboard, stats.compare, stats.intervals, stats.official]
    calls += [stats.variance_split, partial(stats.effects, factors="player")]
    if "task" in runs:
        calls += [stats.pass_k, partial(stats.tasks_needed, tolerance=0.1)]
    texts = [found.to_csv() + str(found.attrs["notes"]) for found in (call(runs) for call in calls)]
    return [*texts, repr(stats.verdict(runs, 0.1)), repr(stats.runs_needed(runs, 0.1))]


ORDINARY = """id variant episode trial replica run_id kind turn participant adaptive verified
    second_try start_turn measure raw_score failure factors never_acted repricing_gain rules_id
    user_id collapsed note mean level day gpu""".split()  # noqa: SIM905
CELLS = [["branch", "published", "model"], [True, False], [0, 1, 2], ["v1"], [None, 7.5], ["gpu"]]


@pytest.mark.slow
@pytest.mark.parametrize(
    "declared",
    [{}, {"sampling_unit": "UNIT", "ranked_within": "rules,user"}],
    ids=["plain", "declared"],
)
@pytest.mark.parametrize("unit", ["seed", "task"])
def test_a_users_other_columns_change_nothing(unit, declared):
    rng = np.random.default_rng(len(unit + str(declared)))
    runs = table(list(range(4)) * 2, a=rng.random(8), b=rng.random(8).round())
    runs = runs.rename(columns={"seed": unit}).assign(rules="x", user="y", played_by="person")
    runs = runs.assign(**{name: text.replace("UNIT", unit) for name, text in declared.items()})
    expected = every_answer(runs)
    for shift in range(len(CELLS)):  # so that each column holds each sort of cell
        cells = (CELLS[(place + shift) % len(CELLS)] for place in range(len(ORDINARY)))
        more = {n: rng.choice(own, len(runs)) for n, own in zip(ORDINARY, cells, strict=True)}
        assert every_answer(runs.assign(**more)) == expected
        assert set(stats.scored(runs.assign(**more))) == {*runs, *ORDINARY}


def test_a_users_rows_stay_plain_beside_the_kits():
    ours = table(range(3), a=X[:3]).assign(variant="v", **KIT)
    mine = table(range(3), b=Y[:3]).assign(variant=list("xyz"), second_try=True)
    assert stats.leaderboard(pd.concat([ours, mine]))["n"].to_dict() == {"a": 3, "b": 3}


def test_joined_tables_keep_every_row_and_part_unlike_namesakes():
    first = table(range(3), a=X[:3]).assign(id=list("xyz"), variant="v", **KIT)
    assert stats.leaderboard(pd.concat([first, first]))[["n", "runs"]].values.tolist() == [[3, 6]]
    board = stats.leaderboard(pd.concat([first, first.assign(variant="w")]))
    assert board["runs"].to_dict() == {"a (#v)": 3, "a (#w)": 3}


def test_a_game_that_a_person_took_over_is_not_ranked():
    runs = table(range(2), ane=[1, 900], script=[5, 7]).assign(start_turn=[0, 9, 9, 9], **KIT)
    runs["played_by"] = ["person", "person", "script", "script"]
    assert stats.leaderboard(runs)["mean"].to_dict() == {"script": 6, "ane": 1}


def test_one_players_low_marks_do_not_set_the_scale():
    runs = table(list("uvwxyz"), good=[8, 9, 7, 10, 6, 9], poor=[1, 1, 1, 1, 0, 1])
    assert stats.leaderboard(runs.rename(columns={"seed": "task"}))["high"].isna().all()


def test_a_result_has_one_list_of_notes_which_is_shown():
    runs = puzzles().assign(caveat="hinted", success=True, family="f")
    for answer in (
        stats.leaderboard,
        stats.compare,
        stats.intervals,
        stats.official,
        stats.pass_k,
        stats.variance_split,
        st.flow.leaderboard,
        st.flow.by_family,
    ):
        found = answer(runs)
        assert set(found.attrs) <= {"notes", "method", "rank_method", "interval_method"}
        assert all(note in repr(found) for note in found.attrs["notes"])
        assert "hinted" in repr(found)


def test_flows_leaderboard_only_adds_columns():
    runs = puzzles().assign(strict_score=Y[0], status=["invalid"] + ["finished"] * 31)
    options = {"level": 0.8, "bounds": (0, 2000), "lower_is_better": True}
    plain, wider = stats.leaderboard(runs, **options), st.flow.leaderboard(runs, **options)
    assert wider[plain.columns].equals(plain) and wider.attrs == plain.attrs
    assert wider["invalid"].sum() == 1 and wider["strict"].tolist() == pytest.approx([Y[0]] * 4)


def test_a_verdict_at_a_lower_level_comes_sooner():
    runs = table(range(4), a=[10, 13, 11, 14], b=[9, 9, 10, 10])
    assert [stats.verdict(runs, 1, level=x).settled for x in (0.6, 0.999)] == [True, False]


def test_the_variance_split_finds_what_was_planted():
    rng = np.random.default_rng(0)
    scores = rng.normal(0, 30, (400, 1)) + rng.normal(0, 40, (400, 3))
    row = stats.variance_split(table(np.arange(400).repeat(3), a=scores.ravel())).loc["a"]
    assert [row["day_sd"], row["player_sd"]] == pytest.approx([30, 40], rel=0.08)
    assert row["share_low"] < 0.36 < row["share_high"]
    assert "cannot be told apart" in stats.variance_split(table(a=X)).loc["a", "note"]


@pytest.mark.parametrize(
    ("answer", "goal"),
    [
        (partial(stats.runs_needed, table(a=X, b=Y)), "winner"),
        (partial(stats.runs_needed, table(a=X, b=Y), goal="order", spread=0.1), "order"),
        (partial(stats.verdict, table(a=X, b=Y)), "winner"),
        (partial(stats.verdict, table(a=X, b=Y), goal="order"), "order"),
        (partial(stats.verdict, table(a=X[:2], b=Y), goal="order"), "order"),
    ],
)
def test_plans_and_verdicts_keep_their_question(answer, goal):
    found = answer(50)
    assert (found.goal, found.tolerance) == (goal, 50)


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        (stats.leaderboard, "Medians have exact 90% intervals over tasks"),
        (partial(stats.intervals, method="t"), "Nominal 90% t intervals"),
        (partial(stats.intervals, bounds=(0, 5000)), "90% Gaffke intervals"),
        (partial(stats.intervals, method="bca", resamples=200), "(bca, 200 resamples)"),
        (stats.compare, "90% for each pair"),
        (partial(stats.compare, lower_is_better=True), "lower is better"),
        (partial(stats.intervals, lower_is_better=True), "lower is better"),
        (partial(stats.effects, factors="player", lower_is_better=True), "lower is better"),
        (stats.variance_split, "The interval of the share is at 90%"),
        (st.flow.leaderboard, "Medians have exact 90% intervals over tasks"),
        (partial(stats.effects, factors="player"), "90% for each"),
        (partial(stats.tasks_needed, tolerance=5), "at 90% to find a gap of 5, 80% of the time"),
    ],
)
def test_tables_say_their_method_and_level(answer, said):
    found = answer(table(range(12), a=X, b=Y).rename(columns={"seed": "task"}), level=0.9)
    assert found.attrs["method"] in repr(found)
    assert said in repr(found)


def test_pass_k_says_what_a_pass_is_and_takes_no_word_for_one():
    runs = table(a=[100, 50]).assign(task=["x", "y"])
    assert "A pass is a score of 100 or more." in repr(stats.pass_k(runs))
    stated = stats.pass_k(runs.assign(success=[1, 1.0]))
    assert stated.loc["a", "pass^1"] == 1 and "`success` is true" in repr(stated)
    with pytest.raises(ValueError, match="should be True or False, not 'yes'"):
        stats.pass_k(runs.assign(success=["yes", "no"]))


def test_tasks_needed_says_when_too_few_are_shared():
    runs = table(a=[1, 5, 2], b=[4, 1, 7]).assign(task=list("uvwwxy"))
    assert stats.tasks_needed(runs, 1)["note"].tolist() == ["they share fewer than two tasks"]


def test_two_scores_borrow_no_certainty_from_the_other_players():
    steady = np.random.default_rng(0).normal(0.4, 0.03, (5, 6))
    rows = [(f"model {p}", seed, x) for p, own in enumerate(steady) for seed, x in enumerate(own)]
    rows += [("people", 0, 0.228), ("people", 1, 0.006)]
    runs = pd.DataFrame(rows, columns=["player", "seed", "score"])
    assert stats.leaderboard(runs).loc["people", "rank_best"] == 1
    assert not stats.compare(runs).loc["people", "separated"].any()


@pytest.mark.parametrize(
    ("scale", "tolerance", "is_odd"),
    [(0.1, 5, True), (1_000, 0.05, True), (0.1, 0.05, False), (1_000, 1, False), (10, 0.5, False)],
)
def test_a_tolerance_in_another_unit_is_pointed_out(scale, tolerance, is_odd):
    runs = pd.DataFrame({"player": list("aaabbb"), "score": np.array([4, 5, 6, 1, 2, 4]) * scale})
    assert ("Check the tolerance" in stats.verdict(runs, tolerance).sentence) == is_odd
    assert ("Check the tolerance" in repr(stats.runs_needed(runs, tolerance))) == is_odd


@pytest.mark.parametrize(
    ("answered_as", "has_changed"),
    [(["a", "a + b"], False), (["a2", "a + b"], True), (["a + b", "a + c", "a"], True)],
)
def test_an_agents_second_model_is_no_change_of_model(answered_as, has_changed):
    runs = pd.DataFrame({"player": "p", "answered_as": answered_as})
    note = stats.leaderboard(runs.assign(score=runs.index * 2.5))["note"].iloc[0]
    assert ("pools different models" in note) == has_changed


def test_frequent_bankruptcies_are_collapses_and_noise_about_zero_is_not():
    assert stats.leaderboard(table(a=[3000, 3100, -500, -500, -500]))["collapses"].item() == 3
    near_zero = table(a=[0.1, -0.1, 0.2, 0, -0.05, 0.15], b=[-100, -101, -99, -98, -102, -100])
    assert stats.leaderboard(near_zero)["collapses"].tolist() == [0, 0]


def test_a_pair_that_wins_most_days_but_not_on_average_says_so():
    pair = stats.compare(table(range(20), a=[110] * 18 + [0] * 2, b=[100] * 20)).loc[("a", "b")]
    assert not pair["separated"] and "won most days" in pair["note"]
