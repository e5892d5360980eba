"""Agent Flow's leaderboard, and its scores by family and level of task."""

from __future__ import annotations

import pandas as pd

from santoto import stats
from santoto.arguments import Probability, checked
from santoto.stats.samples import Bounds, provenance_of, samples
from santoto.stats.tables import Score, Table, labelled, ranked_by, require
from santoto.stats.tasks import task_column
from santoto.stats.wording import noted

_MEANS = ["strict_success", "success", "turns", "calls", "user_cost_usd"]
_SCORES = {"plain": "score", "strict": "strict_score"}
_ADVICE = "The runs of st.flow.run have one."


@checked
def leaderboard(
    table: Table,
    score: Score = None,
    level: Probability = 0.95,
    *,
    bounds: Bounds | None = None,
    lower_is_better: bool = False,
) -> pd.DataFrame:
    """Rank Agent Flow's players, with both scores and what lies behind them.

    It takes the arguments of `st.stats.leaderboard`. Ranks and `mean` go by the strict score, or
    with `score="score"` by the plain one. It adds these columns:

    - `plain`, `plain_low`, `plain_high`: the mean plain score, and its interval.
    - `strict`, `strict_low`, `strict_high`: the same for the strict score.
    - `success`, `strict_success`: the share of runs that meet the goal, and that pass strictly.
    - `turns`, `calls`, `user_cost_usd`: means for one conversation.
    - `user_corrections`: how often, in all, the simulated user's words had to be corrected.
    - `invalid`: those of the `unfinished` runs that the simulated user or the task spoilt.
    - `user`: who played the customer.
    """
    runs = labelled(table, score)
    task = task_column(runs)
    board = stats.leaderboard(table, score, level, bounds=bounds, lower_is_better=lower_is_better)
    added = pd.DataFrame(index=board.index)
    if "strict_score" in runs:
        its_bounds = bounds if (score or ranked_by(table)) in _SCORES.values() else None
        for name, source in _SCORES.items():
            each = stats.leaderboard(table, source, level, bounds=its_bounds)
            added[[name, f"{name}_low", f"{name}_high"]] = each[["mean", "low", "high"]]
        runs["strict_success"] = _strict_passes(runs)
    if "user_corrections" in runs:
        added["user_corrections"] = runs.groupby("player")["user_corrections"].sum().astype(int)
    runs = runs.reindex(columns=["player", task, "score", "status", "user", *_MEANS])
    done = runs.dropna(subset="score").astype(dict.fromkeys(_MEANS, float))
    by_task = done.groupby(["player", task])[_MEANS].mean(skipna=False)
    added[_MEANS] = by_task.groupby("player").mean(skipna=False)
    added["invalid"] = runs["status"].isin(["invalid"]).groupby(runs["player"]).sum()
    added["user"] = runs.groupby("player")["user"].first()
    result = board.assign(**added)
    return result[[*result.columns.drop("note"), "note"]]


@checked
def by_family(table: Table, score: Score = None) -> pd.DataFrame:
    """Break each player's mean score down by the family of the task.

    `table` is some runs, or their table. As on the leaderboard, it averages the strict score, or
    with `score="score"` the plain one. The result has a row per family, a column of means for each
    player, and `tasks`, the number of tasks in the family. The bundled families have five to eight
    tasks each, so take their means only as hints.
    """
    runs = stats.scored(table, score).fillna({"family": "(none)"})
    task = task_column(runs)
    require(runs, "family", _ADVICE)
    by_task = runs.groupby(["family", task, "player"])["score"].mean()
    means = by_task.groupby(["family", "player"]).mean().unstack()
    result = means.assign(tasks=runs.groupby("family")[task].nunique())
    method = f"These are means of `{score or ranked_by(table)}`"
    return noted(result, method, *provenance_of(samples(table, "score")))


@checked
def by_level(table: Table) -> pd.DataFrame:
    """Give the share of runs that pass strictly, for each level of task and each player.

    `table` is some runs, or their table. Tasks without a level are left out. The result has a row
    per level and player, and these columns:

    - `n`: the number of tasks.
    - `strict_success`: the share of runs that pass strictly.
    - `low`, `high`: its 95% interval.
    """
    runs = labelled(table, "score")
    if "level" not in runs or runs["level"].isna().all():
        raise ValueError("None of these tasks has a level. st.flow.tasks(level=1) gives some.")
    require(runs, "strict_score", _ADVICE)
    passes = runs.assign(score=_strict_passes(runs))
    boards = {
        int(level): stats.leaderboard(part.drop(columns="strict_score"))
        for level, part in passes.groupby("level")
    }
    rows = pd.concat(
        {level: pd.DataFrame(board) for level, board in boards.items()}, names=["level"]
    )
    result = rows[["n", "mean", "low", "high"]].rename(columns={"mean": "strict_success"})
    method = "Shares of strict passes have 95% intervals over tasks"
    return noted(result, method, *provenance_of(samples(table, "score")))


def _strict_passes(runs: pd.DataFrame) -> pd.Series:
    """1 or 0 for each run, and missing for one that has no strict score."""
    is_graded = runs["score"].notna() & runs["strict_score"].notna()
    return (runs["strict_score"] > 0).astype(float).where(is_graded)
