"""Agent Flow's leaderboard, and its scores by family and level of task."""

from __future__ import annotations

import pandas as pd

from santoto import stats
from santoto.display import Readable
from santoto.stats.samples import provenance_footer
from santoto.stats.tasks import task_column
from santoto.stats.tidying import Table, tidy

_MEANS = ["strict_success", "success", "turns", "calls", "user_cost_usd"]
_COLUMNS = [
    "n",
    "score",
    "low",
    "high",
    "adjusted",
    "strict",
    "strict_low",
    "strict_high",
    "strict_success",
    "success",
    "turns",
    "calls",
    "cost_usd",
    "user_cost_usd",
    "rank_best",
    "rank_worst",
    "tier",
    "runs",
    "invalid",
    "unfinished",
    "never_acted",
    "user",
    "note",
]


def leaderboard(table: Table) -> pd.DataFrame:
    """A row per player: the score with its interval over `n` tasks, and what lies behind it.

    `strict` is the strict score, with its own interval, and `strict_success` the share of runs that
    pass strictly. That, `success`, `turns`, `calls` and the costs are means for a task. Ranks go by
    the score; `stats.leaderboard(table, score="strict_score")` ranks by the other.
    `invalid` runs were spoilt by the simulated user or the task, and have no score.
    """
    runs = tidy(table)
    task, board = task_column(runs), stats.leaderboard(table)
    if "strict_score" in runs:
        strict = stats.leaderboard(table, score="strict_score")
        board = board.assign(
            strict=strict["mean"], strict_low=strict["low"], strict_high=strict["high"]
        )
        runs["strict_success"] = runs["strict_score"] > 0
    runs = runs.reindex(columns=["player", task, "score", "status", "user", *_MEANS])
    done = runs.dropna(subset="score").astype(dict.fromkeys(_MEANS, float))
    by_task = done.groupby(["player", task])[_MEANS].mean(skipna=False)
    invalid = runs["status"].isin(["invalid"]).groupby(runs["player"]).sum()
    joined = board.join(by_task.groupby("player").mean(skipna=False)).assign(
        invalid=invalid,
        unfinished=board["unfinished"] - invalid,
        user=runs.groupby("player")["user"].first(),
    )
    result = joined.rename(columns={"mean": "score"}).filter(_COLUMNS)
    result.attrs = board.attrs
    return result


def by_family(table: Table, score: str = "score") -> pd.DataFrame:
    """Each player's mean in each family. With five to eight `tasks`, these are only hints."""
    runs = stats.scored(table, score).fillna({"family": "(none)"})
    task = task_column(runs)
    by_task = runs.groupby(["family", task, "player"])["score"].mean()
    means = by_task.groupby(["family", "player"]).mean().unstack()
    result = Readable(means.assign(tasks=runs.groupby("family")[task].nunique()))
    result.attrs["footer"] = provenance_footer(table)
    return result


def by_level(table: Table) -> pd.DataFrame:
    """A row per level and player: the share of runs that pass strictly, with its interval."""
    runs = tidy(table)
    if "level" not in runs or runs["level"].isna().all():
        raise ValueError("None of these tasks has a level. st.flow.tasks(level=1) gives some.")
    passes = runs.assign(
        score=(runs["strict_score"] > 0).astype(float).where(runs["score"].notna())
    )
    boards = {
        int(level): stats.leaderboard(part.drop(columns="strict_score"))
        for level, part in passes.groupby("level")
    }
    rows = pd.concat(
        {level: pd.DataFrame(board) for level, board in boards.items()}, names=["level"]
    )
    result = Readable(rows[["n", "mean", "low", "high"]].rename(columns={"mean": "strict_success"}))
    methods = dict.fromkeys(board.attrs["method"] for board in boards.values())
    result.attrs["footer"] = " ".join(filter(None, [*methods, provenance_footer(table)]))
    return result
