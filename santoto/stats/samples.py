"""From a table of runs to each player's independent scores."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import AfterValidator, FiniteFloat
from scipy import special

from santoto.arguments import checked, takes
from santoto.stats.tables import (
    Design,
    Score,
    Table,
    column,
    design_of,
    has_values,
    labelled,
    tidy,
)
from santoto.stats.wording import as_text, grouped_notes, provenance_notes

Floats = NDArray[np.float64]
Range = tuple[float, float]
LARGE = 1e6  # degrees of freedom at which Student's t is the normal distribution
COLLAPSE = 0.5  # a run that makes less than this share of its player's usual score has collapsed
NOTABLE = 0.05  # of the table's largest usual score: near 0, any noise halves a score
MIXED_MEASURES = "These scores are in different measures, such as euros and shares."
NO_BATCHES = pd.Series(dtype=float)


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

    @classmethod
    def of_mean(cls, scores: Floats | pd.Series) -> Variance:
        """From independent scores. It is 0 if they are too few, or differ only by rounding."""
        n = len(scores)
        if n < 2:
            return cls()
        is_constant = np.ptp(scores) <= 1e-12 * np.abs(scores).max()
        return cls(0.0 if is_constant else scores.var(ddof=1) / n, n - 1)

    def plus(self, other: Variance) -> Variance:
        """The sum of two independent ones, with Satterthwaite's degrees of freedom."""
        total, fewer = self.value + other.value, np.minimum(self.freedom, other.freedom)
        with np.errstate(divide="ignore", invalid="ignore"):
            shares = np.divide(self.value, total), np.divide(other.value, total)
            freedom = 1 / (shares[0] ** 2 / self.freedom + shares[1] ** 2 / other.freedom)
        return Variance(total, np.where(total > 0, freedom, fewer))

    def half_width(self, tail: Floats | float) -> Any:
        """Of the t interval that leaves this chance on each side."""
        return special.stdtrit(self.freedom, 1 - tail) * np.sqrt(self.value)


UNKNOWN = Variance(np.nan, np.nan)


@dataclass(frozen=True)
class Sample:
    """One player's independent scores: a mean for each sampling unit, or else each run."""

    player: str
    runs: pd.DataFrame
    finished: pd.DataFrame  # those that have a score
    design: Design
    values: pd.Series  # indexed by the unit, or else by keys that no other player has
    unit: str  # the design's, or "run"
    # A second source of variance, such as the training seeds that every task was scored with: how
    # far each batch lies from what is usual on its units. It is named for its column, or empty.
    batches: pd.Series
    stated: Variance | None  # where its one value is a published mean with a standard error
    pass_mark: float | None  # 1 or 100, where the table's scores are mostly that or 0
    limits: Range | None = None  # the lowest and highest possible score, where they are known

    @property
    def n(self) -> int:
        """The number of independent scores."""
        return len(self.values)

    @cached_property
    def array(self) -> Floats:
        """Those scores."""
        return np.asarray(self.values, dtype=float)

    @property
    def mean(self) -> float:
        """Their mean."""
        return float(self.array.mean()) if self.n else np.nan

    @cached_property
    def extra(self) -> Variance:
        """The variance of the mean that the spread of those scores does not show."""
        return self.stated or Variance.of_mean(self.batches)

    @cached_property
    def error(self) -> Variance:
        """The whole variance of the mean; NaN if nothing shows it."""
        if self.n < 2:
            return self.stated or UNKNOWN
        return Variance.of_mean(self.array).plus(self.extra)

    @cached_property
    def units(self) -> set[object]:
        """The units that it has a score on, where the table names them."""
        return set(column(self.finished, self.design.unit).dropna())

    @cached_property
    def only(self) -> str | None:
        """Such as "seed 42", if every run was on that one."""
        is_alone = self.unit == "run" and len(self.units) == 1
        return f"{self.design.unit} {as_text(*self.units)}" if is_alone else None

    @property
    def participants(self) -> int:
        """How many people have a score, if the player is a cohort; else 0."""
        is_cohort = "participant" in self.design.batches
        return int(self.finished["participant"].nunique()) if is_cohort else 0

    @property
    def cost(self) -> float:
        """The mean cost of a finished run; NaN if any is unknown."""
        costs = pd.to_numeric(column(self.finished, "cost_usd"), errors="coerce")
        return float(costs.astype(float).mean(skipna=False))

    @property
    def collapses(self) -> int:
        """How many of its runs collapsed."""
        return int(self.runs["collapsed"].sum())

    @property
    def measure(self) -> str:
        """What its scores are, if they are not the table's plain ones."""
        return str(self.first("measure") or "")

    @property
    def contest(self) -> dict[str, str]:
        """What it shares with those that it may be ranked with."""
        shared = {name: self.first(name) for name in self.design.ranked_within}
        return {name: as_text(value) for name, value in shared.items() if value is not None}

    def first(self, name: str) -> Any:
        """A property that all the player's runs share, if the table has it."""
        return next(iter(self.runs[name].dropna()), None) if name in self.runs else None

    @cached_property
    def caveats(self) -> list[str]:
        """What must be said wherever its numbers go."""
        return [*self._scope(), *provenance_notes(self.runs)]

    def _scope(self) -> Iterator[str]:
        if len(self.batches) == 1:
            yield f"this holds for its one {self.batches.name} only"
        if self.only and self.n > 1:
            yield f"repeats on {self.only}, so this holds for that {self.design.occasion} only"
        if self.n and (unfinished := len(self.runs) - len(self.finished)):
            yield f"{unfinished} of {len(self.runs)} runs left out, having no score"

    @property
    def by_batch(self) -> Sample:
        """The same player with a score for each batch, if its batches differ."""
        if self.stated or not self.extra.value:
            return self
        scores = (self.mean + self.batches).clip(*self.limits or (None, None))
        scores = scores.add_prefix(f"{self.player} ")
        return replace(self, values=scores, unit="run", batches=NO_BATCHES)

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
    design = design_of(runs)
    mark = pass_mark_of(runs, design)
    is_task = mark or not design.is_seeded  # and failing one is no collapse
    runs["collapsed"] = False if is_task else _collapsed(runs, design)
    # Costs have no ceiling, nor have the other columns of a table that declares a range.
    is_open = score == "cost_usd" or has_values(table, "lowest_score")
    is_marked = is_task and not is_open and runs["score"].dropna().between(0, mark or 1).all()
    players, found = [_sample(name, own, design, mark) for name, own in runs.groupby("player")], []
    for group in contests(players):
        rows = runs[runs["player"].isin([sample.player for sample in group])]
        limits = _limits(rows, bounds, (0.0, mark or 1.0) if is_marked else None)
        found += [replace(sample, limits=limits) for sample in group]
    return best_first(found, [sample.mean for sample in found])


def _sample(player: str, runs: pd.DataFrame, design: Design, mark: float | None) -> Sample:
    done = runs[runs["score"].notna()]
    values, unit = _independent_scores(done, design)
    batches = NO_BATCHES if unit == "run" else _batches(done, design)
    return Sample(player, runs, done, design, values, unit, batches, _stated(done), mark)


def best_first(group: list[Sample], scores: Iterable[float]) -> list[Sample]:
    """The players in order of these scores. Ties go by name, and rounding makes no difference."""
    keys = {
        sample.player: -sample.design.sign * float(f"{score:.12g}") if sample.n else np.inf
        for sample, score in zip(group, scores, strict=True)
    }
    return sorted(group, key=lambda sample: (keys[sample.player], sample.player))


def pass_mark_of(runs: pd.DataFrame, design: Design) -> float | None:
    """Tasks may give partial credit. Seeds must have passes: a day's profit too may be 0."""
    scores = runs["score"].dropna()
    mark = 100.0 if scores.max() == 100 else 1.0
    at_an_end = scores.isin([0, mark]).mean()
    if design.is_seeded:
        return mark if at_an_end == 1 and scores.max() == mark else None
    return mark if at_an_end >= 0.5 and scores.between(0, mark).all() else None


def _limits(contest: pd.DataFrame, bounds: Range | None, usual: Range | None) -> Range | None:
    """The range of its scores: the `bounds`, or the one that it declares, or else the `usual`."""
    if column(contest, "measure").nunique(dropna=False) > 1:
        raise ValueError(MIXED_MEASURES)
    ends = contest.reindex(columns=["lowest_score", "highest_score"]).dropna().to_numpy(float)
    limits = bounds or ((float(ends.min()), float(ends.max())) if len(ends) else usual)
    low, high = limits or (-np.inf, np.inf)
    if len(outside := contest[(contest["score"] < low) | (contest["score"] > high)]):
        player, score = outside[["player", "score"]].iloc[0]
        raise ValueError(
            f"{player} has a score of {score:g}, outside the bounds of {low:g} to {high:g}."
        )
    return limits


def _collapsed(runs: pd.DataFrame, design: Design) -> pd.Series:
    """Runs twice as bad as the player's usual one, on a day that was not as bad for the others."""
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
    seeds = column(runs, design.unit)
    who = runs.groupby([c for c in ("player", "participant") if c in runs], dropna=False).ngroup()
    shared_day = who.where(share.notna()).groupby(seeds).transform("nunique") > 1
    day = share.groupby(seeds).transform("max").clip(upper=1).where(shared_day, 1)
    return share < day * COLLAPSE


def unit_keys(runs: pd.DataFrame, name: str) -> pd.Series:
    """Each run's unit. One of unknown seed is its own occasion, shared with nobody."""
    keys = column(runs, name).astype(object)
    return keys if keys.notna().all() else keys.where(keys.notna(), "row " + runs.index.astype(str))


def _independent_scores(done: pd.DataFrame, design: Design) -> tuple[pd.Series, str]:
    """A sample's `values` and `unit`."""
    scores, keys = done["score"], unit_keys(done, design.unit)
    if has_values(done, design.unit) and keys.nunique() > 1:
        return scores.groupby(keys, sort=False).mean(), design.unit
    if name := next((name for name in design.batches if has_values(done, name)), None):
        keys = unit_keys(done, name)  # the episodes of one run are one score
        scores = scores.groupby(keys).transform("mean")[~keys.duplicated()]
    return scores.add_prefix("row "), "run"


def _batches(done: pd.DataFrame, design: Design) -> pd.Series:
    """The effects of the column whose luck, which falls on several units at once, varies most.

    A batch's effect is its mean distance from its units' means. Their variance holds some noise
    that the units show too. It is not taken out: with few batches that overstates certainty.
    """
    found = []
    for name in design.batches:
        keys = [unit_keys(done, name), unit_keys(done, design.unit)]
        cells = done["score"].groupby(keys, sort=False).mean()
        batch, unit = cells.index.codes
        if len(cells) > len(set(batch)):  # some batch has two units
            by_unit = cells.groupby(unit)
            usual = by_unit.transform("mean").where(by_unit.transform("size") > 1, cells.mean())
            found.append((cells - usual).groupby(batch).mean().rename(name))
    return max(found, key=lambda effects: Variance.of_mean(effects).value, default=NO_BATCHES)


def _stated(done: pd.DataFrame) -> Variance | None:
    """Where a player has several rows, their own spread is the evidence."""
    if len(done) != 1 or not has_values(done, "standard_error"):
        return None
    player, *given = done.reindex(columns=["player", "standard_error", "n"]).iloc[0]
    error, n = pd.to_numeric(pd.Series(given), errors="coerce").astype(float)
    if not 0 <= error < np.inf:
        raise ValueError(f"The standard_error of {player} should be 0 or more, not {given[0]!r}.")
    if np.isnan(n) and pd.notna(given[1]):
        raise ValueError(f"The n of {player} should be a number, not {given[1]!r}.")
    return Variance(error**2, n - 1 if n > 1 else LARGE)


def contests(found: list[Sample]) -> list[list[Sample]]:
    """The groups within which scores can be compared."""
    groups: dict[object, list[Sample]] = {}
    for sample in found:
        groups.setdefault(tuple(sample.contest.items()), []).append(sample)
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
        name = ", ".join(group[0].contest.values())
        runs = everything[everything["player"].isin([sample.player for sample in group])]
        for said in (name, *group[0].contest.values()):  # which the labels need not repeat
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
    """Players × occasions, with NaN where one was not played. Only sampling units line up."""
    return np.asarray(pd.concat([sample.values for sample in group], axis=1, sort=False).T)


def provenance_of(found: Iterable[Sample]) -> list[str]:
    """These players' caveats, each after the names that it is about."""
    return grouped_notes({sample.player: sample.caveats for sample in found})
