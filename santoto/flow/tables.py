"""Agent Flow's leaderboard, and its scores by family of task."""

from __future__ import annotations

import pandas as pd

from santoto import stats
from santoto.display import Readable
from santoto.stats.samples import provenance_footer
from santoto.stats.tasks import task_column
from santoto.stats.tidying import Table, tidy

_MEANS = ["strict_score", "success", "turns", "calls", "user_cost_usd"]
_COLUMNS = [
    "n",
    "score",
    "low",
    "high",
    "adjusted",
    "strict",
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

    `strict` is the strict score, and `success`, `turns`, `calls` and the costs are means for a
    task. `invalid` runs were spoilt by the simulated user or the task, and have no score.
    """
    runs = tidy(table)
    task, board = task_column(runs), stats.leaderboard(table)
    runs = runs.reindex(columns=["player", task, "score", "status", "user", *_MEANS])
    done = runs.dropna(subset="score").astype(dict.fromkeys(_MEANS, float))
    by_task = done.groupby(["player", task])[_MEANS].mean(skipna=False)
    invalid = runs["status"].isin(["invalid"]).groupby(runs["player"]).sum()
    joined = board.join(by_task.groupby("player").mean(skipna=False)).assign(
        invalid=invalid,
        unfinished=board["unfinished"] - invalid,
        user=runs.groupby("player")["user"].first(),
    )
    result = joined.rename(columns={"mean": "score", "strict_score": "strict"}).filter(_COLUMNS)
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
