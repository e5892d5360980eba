"""One contest's players in order, compared on like terms."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from santoto.stats.differences import (
    Differences,
    Flags,
    differences,
    holm,
    own_differences,
    pass_or_fail_differences,
    strengths,
)
from santoto.stats.samples import Floats, Sample, Variance, as_array, best_first
from santoto.stats.wording import plural

UNPAIRED_WEIGHT = 1e-3  # against a shared unit: enough to place a player who shares none


@dataclass(frozen=True)
class Standings:
    """`players`, best first, and their `adjusted` means, which allow for the units they missed."""

    players: list[Sample]
    adjusted: Floats

    @classmethod
    def of(cls, group: list[Sample]) -> Standings:
        """Order the players by their gaps on the units that they share."""
        gaps, adjusted = comparable(group), np.array([sample.mean for sample in group])
        scored = np.flatnonzero(np.isfinite(adjusted))
        if _is_ragged(group, gaps):
            pairs = np.ix_(scored, scored)
            weights = np.where(gaps.paired, gaps.shared, UNPAIRED_WEIGHT)
            fitted = strengths(gaps.estimate[pairs], weights[pairs])
            counts = np.array([group[place].n for place in scored])
            fullest = counts == counts.max()
            adjusted[scored] = fitted + (adjusted[scored] - fitted)[fullest].mean()
        order = best_first(group, adjusted)
        return cls([group[place] for place in order], adjusted[order])

    @cached_property
    def own(self) -> Differences:
        """Each pair's difference, from its own runs alone."""
        return comparable(self.players)

    @cached_property
    def p_values(self) -> Floats:
        """Each pair's, on moderated variances, and adjusted for testing all the pairs."""
        gaps = comparable(self.players, borrow=True)
        # Where every result is the same, the chance of that order is exact.
        n = np.array([sample.n for sample in self.players])
        by_chance = np.where(gaps.paired, 0.5**gaps.shared, 1 / special.comb(n[:, None] + n, n))
        is_sweep = (gaps.variance == 0) & (np.abs(gaps.estimate) > 1e-9 * np.abs(self.adjusted))
        return holm(np.where(is_sweep, np.minimum(2 * by_chance, 1), gaps.p_values()))

    def beaten(self, level: float) -> Flags:
        """Where the row is shown to be better than the column, all claims holding together."""
        ahead = self.players[0].design.sign * self.own.estimate > 0
        return np.asarray((self.p_values < 1 - level) & ahead)

    @property
    def is_ragged(self) -> bool:
        """Whether some pair is compared on fewer units than one of them played."""
        return _is_ragged(self.players, self.own)

    @cached_property
    def _units(self) -> list[set[object]]:
        """The units that each player has a score on, where the table names them."""
        unit = self.players[0].design.unit
        return [set(s.finished[unit].dropna()) if unit in s.runs else set() for s in self.players]

    def notes(self, place: int) -> Iterator[str]:
        """What a player met that the others did not."""
        own, design = self._units[place], self.players[place].design
        occasions, met = plural(design.occasion), [units for units in self._units if units]
        if not own or all(own == units for units in met):
            return
        strangers = sum(2 * len(own & units) <= min(len(own), len(units)) for units in met)
        if strangers and design.is_seeded:
            yield f"not everyone met the same {occasions}, so luck is part of some gaps"
        elif any(not own & units for units in met):
            yield f"not compared with those who met other {occasions}"
        if self.own.paired[place].any() and len(own) < (everything := len(set().union(*met))):
            yield (
                f"has a score on {len(own):,} of {everything:,} {occasions}, so it is ranked on "
                "those that it shares, and not by its mean"
            )


def _is_ragged(group: list[Sample], gaps: Differences) -> bool:
    counts = np.array([sample.n for sample in group])
    return bool((gaps.paired & (gaps.shared < counts)).any())


def comparable(group: list[Sample], borrow: bool = False) -> Differences:
    """Every pair's difference. Its variance is NaN where the runs cannot tell.

    That is so for a single run, between one day's repeats and any other days, and between
    players who share fewer than two tasks.
    """
    means, shape = np.array([sample.mean for sample in group]), (len(group), len(group))
    variance, freedom = np.full((2, *shape), np.nan)
    shared, paired = np.zeros(shape), np.zeros(shape, dtype=bool)
    gaps = Differences(means[:, None] - means, variance, freedom, shared, paired)
    for only in {sample.only for sample in group}:
        rows = [i for i, sample in enumerate(group) if sample.only == only and sample.n > 1]
        if len(rows) > 1:
            for into, values in zip(gaps, _among([group[i] for i in rows], borrow), strict=True):
                into[np.ix_(rows, rows)] = values
    is_stated = np.array([sample.stated is not None for sample in group])
    if is_stated.any():  # a published mean can be paired with nothing
        welch = _pairwise([sample.error for sample in group])
        either = is_stated[:, None] | is_stated
        variance[either], freedom[either] = welch.value[either], welch.freedom[either]
    np.fill_diagonal(variance, np.nan)
    return gaps


def _among(group: list[Sample], borrow: bool) -> Differences:
    scores, first = as_array(group), group[0]
    like_terms = first.unit != "run" and not first.design.is_seeded
    if first.pass_mark:
        gaps = pass_or_fail_differences(scores, like_terms, first.pass_mark)
    else:
        gaps = (differences if borrow else own_differences)(scores, like_terms)
    freedom = np.maximum(gaps.freedom - any(sample.controlled for sample in group), 1)
    variance, freedom = Variance(gaps.variance, freedom).plus(_pairwise([s.extra for s in group]))
    return gaps._replace(variance=variance, freedom=freedom)


def _pairwise(each: list[Variance]) -> Variance:
    values, freedom = np.array(each, dtype=float).T
    return Variance(values[:, None], freedom[:, None]).plus(Variance(values, freedom))
