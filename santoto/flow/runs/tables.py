"""Agent Flow's leaderboard, and its scores by family and level of task."""

from __future__ import annotations

from typing import Any

import pandas as pd

from santoto import stats
from santoto.display import Readable
from santoto.stats.samples import provenance_footer
from santoto.stats.tasks import task_column
from santoto.stats.tidying import Table, tidy

_MEANS = ["strict_success", "success", "turns", "calls", "user_cost_usd"]
_COLUMNS = [
    "n",
    "mean",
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


class _WithAlias(Readable):
    """A table in which one column has two names, given in `attrs["alias"]`. It is shown once."""

    @property
    def _constructor(self) -> Any:
        return _WithAlias

    def _shown(self) -> Readable:
        shown = Readable(self)
        shown.attrs = self.attrs
        for alias, name in self.attrs.get("alias", {}).items():
            if alias in self and name in self and self[alias].equals(self[name]):
                shown = shown.drop(columns=alias)
        return shown

    def __repr__(self) -> str:
        return repr(self._shown())

    def _repr_html_(self) -> str | None:
        return self._shown()._repr_html_()


def leaderboard(table: Table) -> pd.DataFrame:
    """Rank Agent Flow's players, with both scores and what lies behind them.

    `table` is some runs, or their table. The result has a row per player, best first, and these
    columns:

    - `n`: the number of tasks. The seeds and repeats of a task are averaged first.
    - `mean`, `low`, `high`: the mean score and its 95% interval. `score` is another name for
      `mean`, and is not shown beside it.
    - `strict`, `strict_low`, `strict_high`: the same for the strict score.
    - `success`, `strict_success`: the share of runs that meet the goal, and that pass strictly.
    - `turns`, `calls`, `cost_usd`, `user_cost_usd`: means for one conversation.
    - `invalid`: the runs that the simulated user or the task spoilt, which have no score.
    - `unfinished`: the other runs that have no score.
    - `user`: who played the customer.
    - `adjusted`, `rank_best`, `rank_worst`, `tier`, `runs`, `never_acted`, `note`: as in
      `st.stats.leaderboard`.

    Ranks go by the plain score. `st.stats.leaderboard(table, score="strict_score")` ranks by the
    strict one.
    """
    runs = tidy(table)
    task, board = task_column(runs), stats.leaderboard(table)
    if "strict_score" in runs:
        strict = stats.leaderboard(table, score="strict_score")
        board = board.assign(
            strict=strict["mean"], strict_low=strict["low"], strict_high=strict["high"]
        )
        runs["strict_success"] = _strict_passes(runs)
    runs = runs.reindex(columns=["player", task, "score", "status", "user", *_MEANS])
    done = runs.dropna(subset="score").astype(dict.fromkeys(_MEANS, float))
    by_task = done.groupby(["player", task])[_MEANS].mean(skipna=False)
    invalid = runs["status"].isin(["invalid"]).groupby(runs["player"]).sum()
    joined = board.join(by_task.groupby("player").mean(skipna=False)).assign(
        score=board["mean"],
        invalid=invalid,
        unfinished=board["unfinished"] - invalid,
        user=runs.groupby("player")["user"].first(),
    )
    result = _WithAlias(joined.filter(_COLUMNS))
    result.attrs = board.attrs | {"alias": {"score": "mean"}}
    return result


def by_family(table: Table, score: str = "score") -> pd.DataFrame:
    """Break each player's mean score down by the family of the task.

    `table` is some runs, or their table, and `score` names the column to average, such as
    `"strict_score"`. The result has a row per family, a column of means for each player, and
    `tasks`, the number of tasks in the family. The bundled families have five to eight tasks
    each, so take their means only as hints.
    """
    runs = stats.scored(table, score).fillna({"family": "(none)"})
    task = task_column(runs)
    _require(runs, "family")
    by_task = runs.groupby(["family", task, "player"])["score"].mean()
    means = by_task.groupby(["family", "player"]).mean().unstack()
    result = Readable(means.assign(tasks=runs.groupby("family")[task].nunique()))
    result.attrs["footer"] = provenance_footer(table)
    return result


def by_level(table: Table) -> pd.DataFrame:
    """Give the share of runs that pass strictly, for each level of task and each player.

    `table` is some runs, or their table. Tasks without a level are left out. The result has a row
    per level and player, and these columns:

    - `n`: the number of tasks.
    - `strict_success`: the share of runs that pass strictly.
    - `mean`: another name for `strict_success`, which is not shown beside it.
    - `low`, `high`: its 95% interval.
    """
    runs = tidy(table)
    if "level" not in runs or runs["level"].isna().all():
        raise ValueError("None of these tasks has a level. st.flow.tasks(level=1) gives some.")
    _require(runs, "strict_score")
    passes = runs.assign(score=_strict_passes(runs))
    boards = {
        int(level): stats.leaderboard(part.drop(columns="strict_score"))
        for level, part in passes.groupby("level")
    }
    rows = pd.concat(
        {level: pd.DataFrame(board) for level, board in boards.items()}, names=["level"]
    )
    rows["strict_success"] = rows["mean"]
    result = _WithAlias(rows[["n", "strict_success", "mean", "low", "high"]])
    result.attrs["alias"] = {"mean": "strict_success"}
    methods = dict.fromkeys(f"{board.attrs['method']}." for board in boards.values())
    result.attrs["footer"] = " ".join(filter(None, [*methods, provenance_footer(table)]))
    return result


def _strict_passes(runs: pd.DataFrame) -> pd.Series:
    """1 or 0 for each run, and missing for one that has no strict score."""
    is_graded = runs["score"].notna() & runs["strict_score"].notna()
    return (runs["strict_score"] > 0).astype(float).where(is_graded)


def _require(runs: pd.DataFrame, column: str) -> None:
    if column not in runs:
        raise ValueError(
            f"The table has no column {column!r}, only {', '.join(map(str, runs))}. "
            "The runs of st.flow.run have one."
        )
