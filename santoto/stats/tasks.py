"""What repeats show, on tasks or on seeds, and how many tasks a gap needs."""

from __future__ import annotations

import itertools
import math
import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import special

from santoto.arguments import Probability, checked
from santoto.stats.differences import pairs_of
from santoto.stats.samples import Sample, as_array, one_contest, provenance_of, samples
from santoto.stats.tables import Score, Table, design_of, is_true, tidy
from santoto.stats.verdicts import Tolerance
from santoto.stats.wording import (
    as_percent,
    counted,
    grouped_notes,
    noted,
    plural,
    provenance_notes,
)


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


@checked
def official(table: Table) -> pd.DataFrame:
    """Give the original SantotoBench's score: the median of a player's first three finished runs.

    A published game is such a median already. Any other game in its format is one run. The result
    has a row for each player, best first, with the columns `median_of_three` and `note`.
    """
    rows = []
    for sample in samples(table, "score"):
        first = sample.runs["score"].dropna().head(3)
        if len(first) == 3 or sample.first("origin") == "published":
            median, notes = first.median(), []
        else:
            median, notes = np.nan, [f"needs three finished runs, and has {len(first)}"]
        rows.append([sample.player, median, "; ".join(notes + provenance_notes(sample.runs))])
    board = pd.DataFrame(rows, columns=["player", "median_of_three", "note"]).set_index("player")
    return noted(board.sort_values(["median_of_three", "player"], ascending=[False, True]))


@checked
def pass_k(table: Table) -> pd.DataFrame:
    """Estimate pass^k for each player: the chance that k attempts at one task all succeed.

    A pass is a run whose `success` column is true. Without that column, it is full marks: 1, or
    100. The result has a row for each player, and the columns `pass^1`, `pass^2` and so on, up to
    the fewest attempts that the player made at any task.

    If some attempts have no score, `pass^k low` and `pass^k high` count them as failures and as
    successes. `pass^k` is then missing unless every task has k scores, and a `note` says why.
    """
    runs = tidy(table, "score")
    task, is_scored = task_column(runs.dropna(subset="score")), runs["score"].notna()
    won, method = _passes(runs)
    attempts = pd.DataFrame({"won": won & is_scored, "scored": is_scored, "made": 1})
    rows, notes, everything = {}, [], runs[task].nunique()
    for player, tasks in attempts.groupby([runs["player"], runs[task]]).sum().groupby("player"):
        unscored, row = tasks["made"] - tasks["scored"], {}
        for k in range(1, tasks["made"].min() + 1):
            row[f"pass^{k}"] = _all_succeed(tasks["won"], tasks["scored"], k)
            if not is_scored.all():
                row[f"pass^{k} low"] = _all_succeed(tasks["won"], tasks["made"], k)
                row[f"pass^{k} high"] = _all_succeed(tasks["won"] + unscored, tasks["made"], k)
        rows[player] = row
        notes.append("; ".join(_what_is_missing(tasks, everything, task)))
    board = pd.DataFrame.from_dict(rows, orient="index").rename_axis("player")
    board = board.assign(note=notes) if any(notes) else board
    said = grouped_notes({name: provenance_notes(own) for name, own in runs.groupby("player")})
    return noted(board, method, *said, method=method)


def _passes(runs: pd.DataFrame) -> tuple[pd.Series, str]:
    """Which runs passed, and the rule in words."""
    if "success" in runs:
        stated = runs["success"].dropna().astype(object)
        if wrong := [value for value in stated.unique() if value not in (True, False)]:
            raise ValueError(f"The `success` column should be True or False, not {wrong[0]!r}.")
        return is_true(runs, "success"), "A pass is a run whose `success` is true"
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


def _what_is_missing(tasks: pd.DataFrame, everything: int, unit: str) -> Iterator[str]:
    if unscored := (tasks["made"] - tasks["scored"]).sum():
        yield f"no score in {unscored:,} of {counted(tasks['made'].sum(), 'run')}"
    if blank := (tasks["scored"] == 0).sum():
        yield f"{blank:,} of {counted(len(tasks), unit)} have no score"
    if len(tasks) < everything:
        yield f"attempted only {len(tasks):,} of {counted(everything, unit)}"


@checked
def tasks_needed(
    table: Table,
    tolerance: Tolerance,
    power: Probability = 0.8,
    level: Probability = 0.95,
    *,
    score: Score = None,
    lower_is_better: bool = False,
) -> pd.DataFrame:
    """Estimate, for each pair of players, how many tasks would show a true gap of `tolerance`.

    `power` is how often a paired t test should find that gap, and `level` is the test's confidence
    level. There is no correction for the number of pairs. `score` and `lower_is_better` are as for
    `leaderboard`. The result is indexed by `player` and `other`:

    - `shared`: the tasks that both have a score on in `table`.
    - `sd`: the standard deviation of their differences on those tasks.
    - `tasks`: how many are needed.
    - `note`: what the numbers cannot say.
    """
    found = samples(table, score, lower_is_better)
    units = plural(task_column(found[0].runs))
    found = [sample for sample in one_contest(found) if sample.n]
    shared, _, variances = pairs_of(as_array(found))
    z, rows = special.ndtri([(1 + level) / 2, power]), []
    for (i, a), (j, b) in itertools.combinations(enumerate(found), 2):
        sd, notes = math.sqrt(variances[i, j]), provenance_of([a, b])
        # Guenther's correction turns the normal formula into the t test's.
        needed = math.ceil((z.sum() * sd / tolerance) ** 2 + z[0] ** 2 / 2) if sd else None
        if shared[i, j] < 2:
            notes.append(f"they share fewer than two {units}")
        elif not sd:
            notes.append("no spread was seen in their differences")
        for name in sorted({str(s.batches.name) for s in (a, b) if len(s.batches) > 1}):
            notes.append(f"for these {plural(name)} only: more tasks do not steady them")
        rows.append([a.player, b.player, int(shared[i, j]), sd, needed, "; ".join(notes)])
    columns = ["player", "other", "shared", "sd", "tasks", "note"]
    pairs = pd.DataFrame(rows, columns=columns).set_index(["player", "other"])
    method = (
        f"The {units} for a paired t test at {as_percent(level)} to find a gap of {tolerance:g}, "
        f"{as_percent(power)} of the time, with no correction for the number of pairs"
    )
    return noted(pairs.astype({"tasks": "Int64"}), method, method=method)


@checked
def variance_split(
    table: Table,
    score: Score = None,
    level: Probability = 0.95,
    *,
    lower_is_better: bool = False,
) -> pd.DataFrame:
    """Split each player's variance into the part due to the day and the player's own part.

    It needs repeats on several seeds, or on several tasks. `score`, `level` and
    `lower_is_better` are as for `leaderboard`. The result has a row for each player:

    - `seeds`, `runs`: how many have a score.
    - `day_sd`, `player_sd`: the standard deviation between seeds, and between repeats on one seed.
    - `day_share`, `share_low`, `share_high`: the day's share of the variance, with an interval.
    - `seed_advantage`: how many times more a run on a new seed tightens the mean than a repeat.
    - `buy`: what to buy next. A new seed costs the same as a repeat, and is never worse.
    - `note`: what the numbers cannot say.
    """
    found = samples(table, score, lower_is_better)
    parts = pd.DataFrame([_split(sample, level) for sample in found]).set_index("player")
    notes = zip(parts["note"], found, strict=True)
    parts["note"] = ["; ".join(filter(None, [own, *sample.caveats])) for own, sample in notes]
    units = plural(found[0].design.unit)
    method = f"One-way random-effects analysis of variance over {units}, by player"
    interval = f"The interval of the share is at {as_percent(level)}"
    return noted(parts, method, interval, method=method)


def _split(sample: Sample, level: float) -> dict[str, object]:
    unit = sample.design.unit
    runs = sample.runs.reindex(columns=[unit, "score"]).dropna()
    days = runs.groupby(unit)["score"]
    sizes, total = days.size().to_numpy(), len(runs)
    figures = ["day_sd", "player_sd", "day_share", "share_low", "share_high", "seed_advantage"]
    row = {"player": sample.player, "seeds": len(sizes), "runs": total}
    row |= dict.fromkeys(figures, np.nan) | {"buy": f"a new {unit}", "note": ""}
    if total == len(sizes):
        return row | {"note": f"no {unit} was repeated, so the two cannot be told apart"}
    within = ((runs["score"] - days.transform("mean")) ** 2).sum() / (total - len(sizes))
    if within <= 1e-20 * (runs["score"] ** 2).max():  # only rounding
        within = 0.0
    row["player_sd"] = np.sqrt(within)
    if len(sizes) == 1:
        return row | {"note": f"one {unit} says nothing of how {plural(unit)} differ"}

    between = (sizes * (days.mean() - runs["score"].mean()) ** 2).sum() / (len(sizes) - 1)
    size = (total - (sizes**2).sum() / total) / (len(sizes) - 1)
    day = max(0.0, (between - within) / size)
    row["day_sd"] = np.sqrt(day)
    if not within:
        note = "repeats gave identical scores" if day else "all scores are identical"
        return row | {"day_share": 1.0 if day else np.nan, "note": note}
    tails = [(1 + level) / 2, (1 - level) / 2]
    ratios = between / within / special.fdtri(len(sizes) - 1, total - len(sizes), tails)
    low, high = np.clip((ratios - 1) / (ratios + size - 1), 0, 1)
    # Doubling the seeds halves the mean's variance; doubling the repeats halves only one part.
    advantage = 1 + day * size / within
    row |= {"day_share": day / (day + within), "share_low": low, "share_high": high}
    note = "" if day else f"no effect of the {unit} was seen, so a repeat may do as well"
    return row | {"seed_advantage": advantage, "note": note}
