"""Statistics over tasks, which are the independent units of Agent Flow."""

from __future__ import annotations

import math

import numpy as np
import pandas as pd
from scipy import special

from santoto.stats import estimates
from santoto.stats.comparisons import as_array
from santoto.stats.differences import pair_variances
from santoto.stats.planning import one_contest
from santoto.stats.samples import Table, checked_level, scored, tidy


def _with_tasks(runs: pd.DataFrame) -> pd.DataFrame:
    if runs.empty:
        raise ValueError("The table holds no runs with a score.")
    if "task" not in runs:
        raise ValueError("This needs a table with a `task` column, such as flow.run(...).table.")
    return runs


def leaderboard(table: Table) -> pd.DataFrame:
    """A row per player: the score with its interval over `n` tasks, and what lies behind it.

    `strict` is the strict score, and `success`, `turns`, `calls` and the costs are means for a
    task. `invalid` runs were spoilt by the simulated user or the task, and have no score.
    """
    runs, board = _with_tasks(tidy(table)), estimates.leaderboard(table)
    wanted = ["strict_score", "success", "turns", "calls", "user_cost_usd"]
    done = runs.dropna(subset="score").reindex(columns=["player", "task", *wanted])
    by_task = (
        done.astype(dict.fromkeys(wanted, float)).groupby(["player", "task"]).mean(skipna=False)
    )
    joined = board.join(by_task.groupby("player").mean(skipna=False))
    invalid = runs.get("status", runs["player"]).eq("invalid").groupby(runs["player"]).sum()
    joined = joined.assign(invalid=invalid, unfinished=board["unfinished"] - invalid)
    joined["user"] = runs.reindex(columns=["player", "user"]).groupby("player")["user"].first()
    columns = ["n", "mean", "low", "high", *wanted[:4], "cost_usd", "user_cost_usd", "rank_best"]
    columns += ["rank_worst", "tier", "runs", "invalid", "unfinished", "user", "note"]
    result = joined[columns].rename(columns={"mean": "score", "strict_score": "strict"})
    result.attrs = board.attrs
    return result


def by_family(table: Table, score: str = "score") -> pd.DataFrame:
    """Each player's mean in each family. With five to eight `tasks`, these are only hints."""
    runs = _with_tasks(scored(table, score)).fillna({"family": "(none)"})
    by_task = runs.groupby(["family", "task", "player"])["score"].mean()
    means = by_task.groupby(["family", "player"]).mean().unstack()
    return means.assign(tasks=runs.groupby("family")["task"].nunique())


def pass_k(table: Table) -> pd.DataFrame:
    """For each player and k, the chance that k attempts at one task all succeed (pass^k).

    It uses the `success` column, or else a score of 1. k goes up to the fewest attempts that
    the player made at any task.
    """
    runs = _with_tasks(scored(table))
    won = runs["success"].astype(bool) if "success" in runs else runs["score"] >= 1
    counts = won.groupby([runs["player"], runs["task"]]).agg(["sum", "size"])
    rows = {
        player: {
            f"pass^{k}": np.mean(special.comb(tasks["sum"], k) / special.comb(tasks["size"], k))
            for k in range(1, tasks["size"].min() + 1)
        }
        for player, tasks in counts.groupby("player")
    }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("player")


def tasks_needed(table: Table, gap: float, power: float = 0.8, level: float = 0.95) -> pd.DataFrame:
    """For each pair, the tasks with which a paired t test would find a true `gap` in score.

    It takes the spread of the pair's differences, task by task, from these runs.
    """
    if not 0 < gap < math.inf:
        raise ValueError("gap is a difference in score above 0, such as 0.05.")
    _with_tasks(tidy(table))
    found = [sample for sample in one_contest(table, "score") if sample.n]
    shared, variances = pair_variances(as_array(found))
    z = special.ndtri([(1 + checked_level(level)) / 2, checked_level(power)])
    rows = []
    for i, j in zip(*np.triu_indices(len(found), 1), strict=True):
        sd = math.sqrt(variances[i, j])
        # Guenther's correction turns the normal formula into the t test's.
        needed = math.ceil((z.sum() * sd / gap) ** 2 + z[0] ** 2 / 2) if sd else None
        note = "" if sd else "no spread was seen in their differences"
        rows.append([found[i].player, found[j].player, int(shared[i, j]), sd, needed, note])
    columns = ["player", "other", "shared", "sd", "tasks", "note"]
    return (
        pd.DataFrame(rows, columns=columns)
        .astype({"tasks": "Int64"})
        .set_index(["player", "other"])
    )
