"""Statistics for benchmarks whose units are different problems, such as tasks."""

from __future__ import annotations

import math

import numpy as np
import pandas as pd
from scipy import special

from santoto.stats.comparisons import as_array
from santoto.stats.design import design_of
from santoto.stats.differences import pair_variances
from santoto.stats.planning import one_contest
from santoto.stats.samples import Table, checked_level, provenance_of, scored, tidy


def task_column(runs: pd.DataFrame) -> str:
    """The column that names each run's problem, or an error if runs differ only by seed."""
    if runs.empty:
        raise ValueError("The table holds no runs with a score.")
    design = design_of(runs)
    if design.is_seeded:
        raise ValueError(
            "This needs a table with a `task` column, or with a `sampling_unit` other than seed."
        )
    return design.unit


def pass_k(table: Table) -> pd.DataFrame:
    """For each player and k, the chance that k attempts at one task all succeed (pass^k).

    It uses the `success` column, or else a score of 1. k goes up to the fewest attempts that
    the player made at any task.
    """
    runs = scored(table)
    task = task_column(runs)
    won = runs["success"].astype(bool) if "success" in runs else runs["score"] >= 1
    counts = won.groupby([runs["player"], runs[task]]).agg(["sum", "size"])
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
    task_column(tidy(table))
    found = [sample for sample in one_contest(table, "score") if sample.n]
    shared, variances = pair_variances(as_array(found))
    z = special.ndtri([(1 + checked_level(level)) / 2, checked_level(power)])
    rows = []
    for i, j in zip(*np.triu_indices(len(found), 1), strict=True):
        sd = math.sqrt(variances[i, j])
        # Guenther's correction turns the normal formula into the t test's.
        needed = math.ceil((z.sum() * sd / gap) ** 2 + z[0] ** 2 / 2) if sd else None
        notes = [] if sd else ["no spread was seen in their differences"]
        note = "; ".join(notes + provenance_of([found[i], found[j]]))
        rows.append([found[i].player, found[j].player, int(shared[i, j]), sd, needed, note])
    columns = ["player", "other", "shared", "sd", "tasks", "note"]
    return (
        pd.DataFrame(rows, columns=columns)
        .astype({"tasks": "Int64"})
        .set_index(["player", "other"])
    )
