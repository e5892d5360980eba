"""From a table of runs to each player's independent scores."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import AfterValidator, FiniteFloat

from santoto.arguments import checked, takes
from santoto.stats.tables import (
    Design,
    Score,
    Table,
    column,
    design_of,
    has_values,
    is_true,
    labelled,
    tidy,
)
from santoto.stats.wording import as_text, grouped_notes, has_our_prompt, provenance_notes

Floats = NDArray[np.float64]
LARGE = 1e6  # degrees of freedom at which Student's t is the normal distribution
COLLAPSE = 0.5  # a run that makes less than this share of its player's usual score has collapsed
NOTABLE = 0.05  # of the table's largest usual score: near 0, any noise halves a score
Range = tuple[float, float]


def _in_order(ends: Range) -> Range:
    if not ends[0] < ends[1]:
        raise ValueError
    return ends


Bounds = Annotated[
    tuple[FiniteFloat, FiniteFloat],
    AfterValidator(_in_order),
    takes("the lowest and highest possible scores, such as (0, 100)"),
]


class Variance(NamedTuple):
    """An estimated variance of a mean, and its degrees of freedom. Either may be an array."""

    value: Any = 0.0
    freedom: Any = LARGE

    def plus(self, other: Variance) -> Variance:
        """The sum of two independent ones, with Satterthwaite's degrees of freedom."""
        total = self.value + other.value
        with np.errstate(divide="ignore", invalid="ignore"):
            shares = np.divide(self.value, total), np.divide(other.value, total)
            freedom = 1 / (shares[0] ** 2 / self.freedom + shares[1] ** 2 / other.freedom)
        return Variance(
            total, np.where(total > 0, freedom, np.minimum(self.freedom, other.freedom))
        )


class Batches(NamedTuple):
    """A second source of variance, such as the training seeds that every task was scored with."""

    column: str
    effects: pd.Series  # how far each batch lies from what is usual on its units

    @property
    def size(self) -> int:
        """How many there are."""
        return len(self.effects)

    @property
    def variance(self) -> Variance:
        """What they add to the variance of the mean."""
        size = self.size
        return Variance(self.effects.var() / size, size - 1) if size > 1 else Variance()


@dataclass(frozen=True)
class Sample:
    """One player's independent scores: a mean for each sampling unit, or else each run."""

    player: str
    runs: pd.DataFrame  # unfinished ones included
    values: pd.Series  # indexed by the unit, where known
    unit: str  # the design's, or "run"
    only: str | None  # such as "seed 42", if every run was on that one
    design: Design
    provenance: list[str]  # notes that go wherever its numbers go
    batches: Batches | None = None
    stated: Variance | None = None  # where its one value is a published mean with a standard error
    pass_mark: float | None = None  # 1 or 100, where the table's scores are mostly that or 0
    limits: Range | None = None  # the lowest and highest possible score, where they are known

    @property
    def n(self) -> int:
        """The number of independent scores."""
        return len(self.values)

    @property
    def participants(self) -> int:
        """How many people have a score, if the player is a cohort; else 0."""
        is_cohort = "participant" in self.design.batches
        return int(self.finished["participant"].nunique()) if is_cohort else 0

    @cached_property
    def array(self) -> Floats:
        """Those scores."""
        return np.asarray(self.values, dtype=float)

    @cached_property
    def units(self) -> set[object]:
        """The units that it has a score on, where the table names them."""
        return set(column(self.finished, self.design.unit).dropna())

    @property
    def mean(self) -> float:
        """Their mean."""
        return float(self.array.mean()) if self.n else np.nan

    @property
    def extra(self) -> Variance:
        """The variance of the mean that the spread of those scores does not show."""
        return self.batches.variance if self.batches else self.stated or Variance()

    @cached_property
    def error(self) -> Variance:
        """The whole variance of the mean; NaN if nothing shows it."""
        if self.n < 2:
            return self.stated or Variance(np.nan, np.nan)
        spread = 0.0 if is_constant(self.array) else self.array.var(ddof=1)
        return Variance(spread / self.n, self.n - 1).plus(self.extra)

    @property
    def by_batch(self) -> Sample:
        """The same player with a score for each batch, if its batches differ."""
        if not (self.batches and self.batches.variance.value):
            return self
        scores = (self.mean + self.batches.effects).clip(*self.limits or (None, None))
        return replace(self, values=scores, unit="run", batches=None)

    @property
    def less_repricing(self) -> Sample:
        """The same player without what it gained by changing prices on people in its queue."""
        gains = column(self.finished, "repricing_gain").astype(float).fillna(0)
        if not gains.any():
            return self
        scores = column(self.finished, "score_less_repricing").astype(float)
        scores = scores.fillna(self.finished["score"] - gains).clip(*self.limits or (None, None))
        done = self.finished.assign(score=scores)
        return replace(self, values=_independent_scores(done, self.design)[0])

    @property
    def measure(self) -> str:
        """What its scores are, if they are not the table's plain ones."""
        return str(self.first("measure") or "")

    def first(self, column: str) -> Any:
        """A property that all the player's runs share, if the table has it."""
        return next(iter(self.runs[column].dropna()), None) if column in self.runs else None

    @cached_property
    def finished(self) -> pd.DataFrame:
        """Its runs that have a score."""
        return self.runs.dropna(subset="score")

    def mean_of(self, column: str) -> float:
        """A column's mean over the finished runs; NaN if any is unknown."""
        if column not in self.runs:
            return np.nan
        values = pd.to_numeric(self.finished[column], errors="coerce")
        return float(values.astype(float).mean(skipna=False))

    @property
    def unfinished(self) -> int:
        """How many of its runs have no score."""
        return len(self.runs) - len(self.finished)

    @property
    def collapses(self) -> int:
        """How many of its runs collapsed."""
        return int(self.runs["collapsed"].sum())

    @cached_property
    def is_adaptive(self) -> bool:
        """Whether the results decided how many runs were played."""
        return is_adaptive(self.runs)


def samples(
    table: pd.DataFrame,
    score: Score = None,
    lower_is_better: bool = False,
    bounds: Bounds | None = None,
) -> list[Sample]:
    """Each player's sample, best mean first and ties by name. Repeats on a unit count as one."""
    runs = tidy(table, score, lower_is_better)
    if runs.empty:
        raise ValueError("The table holds no runs.")
    design, beside_our_prompt = design_of(runs), has_our_prompt(runs)
    pass_mark = pass_mark_of(runs, design)
    # Costs have no ceiling, nor have the other columns of a table that declares a range.
    is_open = score == "cost_usd" or has_values(table, "lowest_score")
    limits = _limits(runs, design, bounds, None if is_open else pass_mark or 1)
    runs = runs.assign(collapsed=False if pass_mark else _collapsed(runs, design))
    found = []
    for player, own in runs.groupby("player"):
        done = own.dropna(subset="score")
        values, unit, only = _independent_scores(done, design)
        stated = _stated(done, str(player))
        found.append(
            Sample(
                str(player),
                own,
                values,
                unit,
                only,
                design,
                provenance_notes(own, beside_our_prompt),
                batches=None if unit == "run" else _batches(done, design),
                stated=stated,
                pass_mark=None if stated else pass_mark,
                limits=limits.get(own.index[0]),
            )
        )
    return [found[place] for place in best_first(found, [sample.mean for sample in found])]


def _limits(
    runs: pd.DataFrame, design: Design, bounds: Bounds | None, mark: float | None
) -> dict[int, Range]:
    """Each row's range: the `bounds`, or its contest's, or 0 to the `mark` of tasks or passes."""
    found: dict[int, Range] = {}
    keys = [column(runs, name).astype(str) for name in design.ranked_within] or runs.index * 0
    scores = runs["score"].dropna()
    is_marked = not design.is_seeded or pass_mark_of(runs, design)
    usual = (0.0, mark) if mark and is_marked and scores.between(0, mark).all() else None
    for _, own in runs.groupby(keys, dropna=False):
        if column(own, "measure").nunique(dropna=False) > 1:
            raise ValueError("These scores are in different measures, such as euros and shares.")
        ends = own.reindex(columns=["lowest_score", "highest_score"]).dropna().astype(float)
        declared = (ends.iloc[:, 0].min(), ends.iloc[:, 1].max()) if len(ends) else None
        if limits := bounds or declared or usual:
            outside = own[(own["score"] < limits[0]) | (own["score"] > limits[1])]
            if len(outside):
                player, value = outside[["player", "score"]].iloc[0]
                raise ValueError(
                    f"{player} has a score of {value:g}, outside the bounds of {limits[0]:g} to "
                    f"{limits[1]:g}."
                )
            found |= dict.fromkeys(own.index, (float(limits[0]), float(limits[1])))
    return found


def best_first(group: list[Sample], scores: Iterable[float]) -> list[int]:
    """The players' places by these scores. Ties go by name, and rounding makes no difference."""
    keys = [
        (-sample.design.sign * float(f"{score:.12g}") if sample.n else np.inf, sample.player)
        for sample, score in zip(group, scores, strict=True)
    ]
    return sorted(range(len(group)), key=keys.__getitem__)


def pass_mark_of(runs: pd.DataFrame, design: Design) -> float | None:
    """Tasks may give partial credit. Seeds must have passes: a day's profit too may be 0."""
    scores = runs["score"].dropna()
    for mark in (1.0, 100.0):
        at_an_end = scores.isin([0, mark]).mean()
        if design.is_seeded:
            is_pass_or_fail = at_an_end == 1 and scores.max() == mark
        else:
            is_pass_or_fail = at_an_end >= 0.5 and scores.between(0, mark).all()
        if is_pass_or_fail and (mark == 1 or scores.max() == mark):
            return mark
    return None


def is_adaptive(runs: pd.DataFrame) -> bool:
    """Whether the results decided how many of these runs were played."""
    return bool(is_true(runs, "adaptive").any())


def _collapsed(runs: pd.DataFrame, design: Design) -> pd.Series:
    """Runs twice as bad as the player's usual one, on a day that was not as bad for the others."""
    if not design.is_seeded:
        return pd.Series(False, runs.index)  # failing a task is no collapse
    scores = runs.groupby("player")["score"]
    usual = scores.transform("median").where(scores.transform("count") >= 3)
    # A player who goes bankrupt more often than not is judged by the runs that gained.
    gains = runs["score"].where(runs["score"] > 0).groupby(runs["player"])
    has_gains = (usual <= 0) & (gains.transform("count") >= 2) & (design.sign > 0)
    usual = usual.mask(has_gains, gains.transform("median"))
    is_notable = (runs["score"] - usual).abs() > NOTABLE * usual.abs().max()
    ratio = (runs["score"] / usual.where(usual != 0)).where(is_notable | usual.isna(), 1)
    # Where the scores are costs or losses, it is a larger one that is worse.
    share = ratio.where(design.sign * usual > 0, 1 / ratio.clip(lower=1))
    if not has_values(runs, design.unit):
        return share < COLLAPSE
    seeds = runs[design.unit]
    who = runs.groupby([c for c in ("player", "participant") if c in runs], dropna=False).ngroup()
    shared_day = who.where(share.notna()).groupby(seeds).transform("nunique") > 1
    day = share.groupby(seeds).transform("max").clip(upper=1).where(shared_day, 1)
    return share < day * COLLAPSE


def _independent_scores(done: pd.DataFrame, design: Design) -> tuple[pd.Series, str, str | None]:
    """A sample's `values`, `unit` and `only`."""
    unit, only = design.unit, None
    if has_values(done, unit):
        keys = unit_keys(done, unit)
        if keys.nunique() > 1:
            return done["score"].groupby(keys, sort=False).mean(), unit, None
        only = f"{unit} {as_text(keys.iloc[0])}"
    for name in design.batches:  # the episodes of one run are one score
        if has_values(done, name):
            return done["score"].groupby(unit_keys(done, name), sort=False).mean(), "run", only
    return done["score"], "run", only


def unit_keys(runs: pd.DataFrame, column: str) -> pd.Series:
    """Each run's unit. One of unknown seed is its own occasion, shared with nobody."""
    if runs[column].notna().all():
        return runs[column].astype(object)
    return runs[column].astype(object).where(runs[column].notna(), "row " + runs.index.astype(str))


def _batches(done: pd.DataFrame, design: Design) -> Batches | None:
    """The column whose luck, which falls on several units at once, adds the most variance.

    A batch's effect is its mean distance from its units' means. Their variance holds some noise
    that the units show too. It is not taken out: with few batches that overstates certainty.
    """
    found = []
    for name in design.batches:
        keys = [unit_keys(done, name), unit_keys(done, design.unit)]
        cells = done["score"].groupby(keys, sort=False).mean()
        batch, unit = cells.index.codes
        if len(cells) == len(set(batch)):  # no batch has two units
            continue
        by_unit = cells.groupby(unit)
        usual = by_unit.transform("mean").where(by_unit.transform("size") > 1, cells.mean())
        found.append(Batches(name, (cells - usual).groupby(batch).mean()))
    return max(found, key=lambda batches: batches.variance.value, default=None)


def _stated(done: pd.DataFrame, player: str) -> Variance | None:
    """Where a player has several rows, their own spread is the evidence."""
    if len(done) != 1 or not has_values(done, "standard_error"):
        return None
    given = done.reindex(columns=["standard_error", "n"]).iloc[0]
    error, n = pd.to_numeric(given, errors="coerce").astype(float)
    if not 0 <= error < np.inf:
        raise ValueError(
            f"The standard_error of {player} should be 0 or more, not {given.iloc[0]!r}."
        )
    if np.isnan(n) and pd.notna(given["n"]):
        raise ValueError(f"The n of {player} should be a number, not {given['n']!r}.")
    return Variance(float(error) ** 2, n - 1 if pd.notna(n) and n > 1 else LARGE)


def contests(found: list[Sample]) -> list[list[Sample]]:
    """The groups within which scores can be compared."""
    groups: dict[tuple[str, ...], list[Sample]] = {}
    for sample in found:
        shared = tuple(as_text(sample.first(name)) for name in sample.design.ranked_within)
        groups.setdefault(shared, []).append(sample)
    return list(groups.values())


@checked
def by_contest(table: Table) -> dict[str, pd.DataFrame]:
    """Split a table into its contests: the groups of runs that may be ranked together.

    It returns a dict of tables. Each key is what that contest's runs share, such as the name of
    their rules, or `"all runs"` if the table names nothing of the kind.
    """
    parts, everything = {}, labelled(table, "score")
    everything = everything.join(table.reset_index(drop=True).filter(["ranked_by", "measured_by"]))
    for group in contests(samples(table, "score")):
        shared = (group[0].first(name) for name in group[0].design.ranked_within)
        parts_of_name = [as_text(value) for value in shared if value is not None]
        name = ", ".join(parts_of_name)
        runs = everything.loc[sorted(place for sample in group for place in sample.runs.index)]
        for said in (name, *parts_of_name):  # which the labels need not repeat
            runs["player"] = runs["player"].str.replace(f" [{said}]", "", regex=False)
        parts[name or "all runs"] = runs
    return parts


def one_contest(found: list[Sample]) -> list[Sample]:
    """The samples, if they are of two or more players who may be ranked together."""
    if len(contests(found)) > 1:
        raise ValueError(
            f"These runs have {found[0].design.difference}. Pass one kind at a time, as "
            "stats.by_contest gives them."
        )
    if len(found) < 2:
        raise ValueError("A ranking needs at least two players.")
    return found


def as_array(group: list[Sample]) -> Floats:
    """Players × occasions. Only sampling units, such as seeds, line up between players."""
    columns: dict[object, int] = {}
    places = [
        [
            columns.setdefault((sample.player, i) if sample.unit == "run" else key, len(columns))
            for i, key in enumerate(sample.values.index)
        ]
        for sample in group
    ]
    scores = np.full((len(group), len(columns)), np.nan)
    for row, sample, place in zip(scores, group, places, strict=True):
        row[place] = sample.array
    return scores


def provenance_of(found: Iterable[Sample]) -> list[str]:
    """These players' notes on where their runs came from, each after the names that it is about."""
    return grouped_notes({sample.player: sample.provenance for sample in found})


def is_constant(values: Floats) -> bool:
    """Whether the scores differ by no more than rounding."""
    return bool(np.ptp(values) <= 1e-12 * np.abs(values).max())
