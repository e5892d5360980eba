"""Statistics for benchmarks whose units are different problems, such as tasks."""

from __future__ import annotations

import math
import warnings

import numpy as np
import pandas as pd
from scipy import special

from santoto.display import Readable
from santoto.stats.arguments import check_positive, checked_level, refusal
from santoto.stats.design import design_of
from santoto.stats.differences import pairs_of
from santoto.stats.samples import as_array, one_contest, provenance_footer, provenance_of, samples
from santoto.stats.tidying import Table, tidy
from santoto.stats.wording import as_percent, counted, plural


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
    """Estimate pass^k for each player: the chance that k attempts at one task all succeed.

    A pass is a run whose `success` column is true. Without that column, it is full marks: 1, or
    100. The result has a row for each player, and the columns `pass^1`, `pass^2` and so on, up to
    the fewest attempts that the player made at any task.

    If some attempts have no score, `pass^k low` and `pass^k high` count them as failures and as
    successes. `pass^k` is then missing unless every task has k scores, and a `note` says why.
    """
    runs = tidy(table)
    task, is_scored = task_column(runs), runs["score"].notna()
    if not is_scored.any():
        raise ValueError("The table holds no runs with a score.")
    won, method = _successes(runs) if "success" in runs else _full_marks(runs)
    attempts = pd.DataFrame({"won": won & is_scored, "scored": is_scored, "made": 1})
    counts = attempts.groupby([runs["player"], runs[task]]).sum()
    rows = {}
    for player, tasks in counts.groupby("player"):
        unscored, row = tasks["made"] - tasks["scored"], {}
        for k in range(1, tasks["made"].min() + 1):
            row[f"pass^{k}"] = _all_succeed(tasks["won"], tasks["scored"], k)
            if not is_scored.all():
                row[f"pass^{k} low"] = _all_succeed(tasks["won"], tasks["made"], k)
                row[f"pass^{k} high"] = _all_succeed(tasks["won"] + unscored, tasks["made"], k)
        rows[player] = row
    board = Readable(pd.DataFrame.from_dict(rows, orient="index").rename_axis("player"))
    board.attrs = {"method": method, "footer": f"{method}. {provenance_footer(table)}".strip()}
    everything = runs[task].nunique()
    notes = [_what_is_missing(tasks, everything, task) for _, tasks in counts.groupby("player")]
    return board.assign(note=notes) if any(notes) else board


def _successes(runs: pd.DataFrame) -> tuple[pd.Series, str]:
    """Which runs passed, and the rule in words. Text such as "no" would count as true."""
    stated = runs["success"].dropna().astype(object)
    if wrong := [value for value in stated.unique() if value not in (True, False)]:
        raise refusal("The `success` column", "True or False", wrong[0])
    return runs["success"].fillna(False).astype(bool), "A pass is a run whose `success` is true"


def _full_marks(runs: pd.DataFrame) -> tuple[pd.Series, str]:
    best = runs["score"].max()
    if best > 1 and best != 100:
        advice = "Add a `success` column, or put the scores on a scale up to 1 or 100."
        warnings.warn(f"Scores reach {best:g}, yet 1 or more is a pass. {advice}", stacklevel=3)
    mark = 100 if best == 100 else 1
    return runs["score"] >= mark, f"A pass is a score of {mark} or more"


def _all_succeed(won: pd.Series, attempts: pd.Series, k: int) -> float:
    if attempts.min() < k:
        return math.nan
    return float(np.mean(special.comb(won, k) / special.comb(attempts, k)))


def _what_is_missing(tasks: pd.DataFrame, everything: int, unit: str) -> str:
    notes = []
    if unscored := int((tasks["made"] - tasks["scored"]).sum()):
        notes.append(f"no score in {unscored:,} of {counted(int(tasks['made'].sum()), 'run')}")
    if blank := int((tasks["scored"] == 0).sum()):
        notes.append(f"{blank:,} of {counted(len(tasks), unit)} have no score")
    if len(tasks) < everything:
        notes.append(f"attempted only {len(tasks):,} of {counted(everything, unit)}")
    return "; ".join(notes)


def tasks_needed(table: Table, gap: float, power: float = 0.8, level: float = 0.95) -> pd.DataFrame:
    """Estimate, for each pair of players, how many tasks would show a true `gap` in score.

    `power` is how often a paired t test should find the gap, and `level` is that test's confidence
    level. There is no correction for the number of pairs. The result is indexed by `player` and
    `other`:

    - `shared`: the tasks that both have a score on in `table`.
    - `sd`: the standard deviation of their differences on those tasks.
    - `tasks`: how many are needed.
    - `note`: what the numbers cannot say.
    """
    check_positive(gap, "gap", "a difference in score, such as 0.05")
    power, level = checked_level(power, "power"), checked_level(level)
    unit = task_column(tidy(table))
    found = [sample for sample in one_contest(samples(table)) if sample.n]
    shared, _, variances = pairs_of(as_array(found))
    z = special.ndtri([(1 + level) / 2, power])
    rows = []
    for i, j in zip(*np.triu_indices(len(found), 1), strict=True):
        sd = math.sqrt(variances[i, j])
        # Guenther's correction turns the normal formula into the t test's.
        needed = math.ceil((z.sum() * sd / gap) ** 2 + z[0] ** 2 / 2) if sd else None
        notes = []
        if shared[i, j] < 2:
            notes.append(f"they share fewer than two {plural(unit)}")
        elif not sd:
            notes.append("no spread was seen in their differences")
        for column in sorted({s.batches.column for s in (found[i], found[j]) if s.batches}):
            notes.append(f"for these {plural(column)} only: more tasks do not steady them")
        note = "; ".join(notes + provenance_of([found[i], found[j]]))
        rows.append([found[i].player, found[j].player, int(shared[i, j]), sd, needed, note])
    columns = ["player", "other", "shared", "sd", "tasks", "note"]
    pairs = Readable(rows, columns=columns).set_index(["player", "other"])
    pairs = pairs.astype({"tasks": "Int64"})
    method = (
        f"The {plural(unit)} for a paired t test at {as_percent(level)} to find a gap of {gap:g}, "
        f"{as_percent(power)} of the time, with no correction for the number of pairs"
    )
    pairs.attrs = {"method": method, "level": level, "power": power, "footer": f"{method}."}
    return pairs
