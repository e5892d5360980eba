"""A wrong argument is named in the error, and the natural forms of a right one are accepted."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import santoto as st
from santoto import stats

TASKS = pd.DataFrame(
    {"player": list("aaaabbbb"), "task": list("wxyz") * 2, "score": [9, 7, 8, 6, 5, 6, 2, 3]}
).assign(success=True)
CALLS = {
    "by_contest": stats.by_contest,
    "compare": stats.compare,
    "effects": partial(stats.effects, factors="player"),
    "intervals": partial(stats.intervals, method="percentile"),
    "leaderboard": stats.leaderboard,
    "official": stats.official,
    "pass_k": stats.pass_k,
    "reliability": stats.reliability,
    "runs_needed": partial(stats.runs_needed, tolerance=1),
    "scored": stats.scored,
    "tasks_needed": partial(stats.tasks_needed, tolerance=1),
    "usual_tolerance": stats.usual_tolerance,
    "variance_split": stats.variance_split,
    "verdict": partial(stats.verdict, tolerance=1),
}
NOT_POSITIVE = ["one", None, True, [1], 0, -1, np.nan, np.inf]
NOT_A_LEVEL = ["95%", None, True, [0.9, 0.95], 95, 0.05, np.nan]
# For each argument, the functions that take it and what they must refuse.
WRONG = {
    "score": (
        "compare effects intervals leaderboard runs_needed scored tasks_needed variance_split "
        "verdict",
        [5, ["score"], TASKS["score"]],
    ),
    "level": (
        "compare effects intervals leaderboard tasks_needed variance_split verdict",
        NOT_A_LEVEL,
    ),
    "assurance": ("runs_needed", NOT_A_LEVEL),
    "power": ("tasks_needed", NOT_A_LEVEL),
    "tolerance": ("runs_needed tasks_needed verdict", NOT_POSITIVE),
    "spread": ("reliability runs_needed", ["10%", True, [0.1], 0, 300]),
    "goal": ("runs_needed verdict", ["best", None, ["winner"]]),
    "bounds": (
        "intervals leaderboard runs_needed verdict",
        [(0, None), 10, "0-10", (0, np.nan), (0, 5, 10), (10, 0)],
    ),
    "lower_is_better": (
        "compare effects intervals leaderboard runs_needed tasks_needed variance_split verdict",
        ["maybe", ["score"]],
    ),
    "retired": ("verdict", ["ab", ["a", "c"], [["a"]], True]),
    "interactions": ("effects", ["maybe", ["player", "task"]]),
    "factors": ("effects", [None, [["player"]]]),
    "statistic": ("intervals", ["mode", None, np.mean, [["mean"]]]),
    "runs": ("reliability", [0, "many", [3, 10**6], True]),
    "method": ("intervals", ["z", True, ["bca"]]),
    "resamples": ("intervals", ["many", None, 10, 100.5, 10**9]),
    "seed": ("intervals runs_needed", ["x", 0.5, -1, range(3)]),
}


@pytest.mark.parametrize(
    ("function", "argument"),
    [(function, name) for name, (functions, _) in WRONG.items() for function in functions.split()],
)
def test_a_wrong_argument_is_named(function, argument):
    for value in WRONG[argument][1]:
        with pytest.raises(ValueError, match=f"^{argument} should be .*, not "):
            CALLS[function](TASKS, **{argument: value})


@pytest.mark.parametrize("function", CALLS)
def test_a_wrong_table_is_refused(function):
    call = CALLS[function]
    for wrong in (None, [], [1, 2], [TASKS, TASKS], TASKS["score"], TASKS.to_dict()):
        with pytest.raises(ValueError, match="table should be a DataFrame or runs"):
            call(wrong)
    for path in ("runs", Path("scores.csv")):
        with pytest.raises(ValueError, match="read_results"):
            call(path)
    with pytest.raises(ValueError, match="no column 'score', only"):
        call(TASKS.drop(columns="score"))
    with pytest.raises(ValueError, match="two columns named 'player'"):
        call(pd.concat([TASKS, TASKS], axis=1))


@pytest.mark.parametrize("function", sorted(CALLS.keys() - {"scored"}))
def test_an_empty_table_is_refused(function):
    for empty in (pd.DataFrame(), TASKS.head(0), st.Runs([])):
        with pytest.raises(ValueError, match=r"holds no runs|No run has"):
            CALLS[function](empty)


def test_a_run_or_a_list_of_runs_is_a_table():
    runs = st.run("baseline/idle", range(2), rules={"turns": 1}, store="store", progress=False)
    assert stats.leaderboard(list(runs)).equals(stats.leaderboard(runs))
    assert stats.leaderboard(runs[0])["n"].tolist() == [1]


def test_numbers_may_be_numpys_or_whole_floats():
    plain = stats.intervals(TASKS, ["mean"], "bca", level=0.9, resamples=1000, seed=3)
    for resamples, seed in [(1e3, 3.0), (np.int64(1000), np.int32(3))]:
        options = {"level": np.float64(0.9), "resamples": resamples, "seed": seed}
        assert stats.intervals(TASKS, np.array(["mean"]), "bca", **options).equals(plain)
    assert stats.verdict(TASKS, np.int64(1), lower_is_better=np.True_).leader == "b"


@pytest.mark.parametrize("column", ["standard_error", "n"])
def test_a_published_mean_needs_numbers(column):
    means = pd.DataFrame({"player": ["a"], "score": 70, "standard_error": 1.0, "n": 9})
    with pytest.raises(ValueError, match=f"The {column} of a should be .*, not 'few'"):
        stats.leaderboard(means.assign(**{column: "few"}))
