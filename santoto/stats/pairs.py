"""What the runs of one contest say of each pair of its players."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Iterator
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import special

from santoto.stats import differences, limits
from santoto.stats.differences import Differences, Flags, gap_interval
from santoto.stats.samples import (
    Floats,
    Sample,
    Variance,
    as_array,
    best_first,
    provenance_of,
    unit_keys,
)
from santoto.stats.wording import (
    counted,
    plural,
)

UNPAIRED_WEIGHT = 1e-3  # against a shared unit: enough to place a player who shares none


class Standings:
    """The players of one contest, and what their runs say of each pair at a confidence level."""

    def __init__(self, players: list[Sample], level: float) -> None:
        self.players, self.level, self.design = players, level, players[0].design
        self.scores, self.counts = as_array(players), np.array([sample.n for sample in players])
        self.pairs = self._differences()
        # Whether some pair is compared on fewer units than one of them played.
        self.is_ragged = bool((self.pairs.paired & (self.pairs.shared < self.counts)).any())
        fewer = np.minimum.outer(self.counts, self.counts)
        self.days = np.where(self.pairs.paired, self.pairs.shared, fewer)  # for each pair

    @classmethod
    def of(cls, group: list[Sample], level: float = 0.95) -> Standings:
        """The players in order of their `adjusted` means. `group` is in order of the plain ones."""
        by_mean = cls(group, level)
        return cls(best_first(group, by_mean.adjusted), level) if by_mean.is_ragged else by_mean

    def _differences(self) -> Differences:
        """The runs cannot tell for a single run, nor between one day's repeats and other days."""
        group, shape = self.players, (len(self.players),) * 2
        means = np.array([sample.mean for sample in group])
        variance, freedom = np.full((2, *shape), np.nan)
        shared, paired = np.zeros(shape), np.zeros(shape, dtype=bool)
        found = Differences(means[:, None] - means, variance, freedom, shared, paired)
        for only in {sample.only for sample in group}:
            rows = [i for i, sample in enumerate(group) if sample.only == only and sample.n > 1]
            if len(rows) > 1:
                like_terms = not self.design.is_seeded and all(group[i].unit != "run" for i in rows)
                among = differences.differences(self.scores[rows], like_terms, group[0].pass_mark)
                for into, values in zip(found, among, strict=True):
                    into[np.ix_(rows, rows)] = values
        extra = differences.welch(Variance(*np.transpose([sample.extra for sample in group])))
        whole = Variance(variance, np.maximum(freedom, 1)).plus(extra)
        # A published mean can be paired with nothing.
        apart = differences.welch(Variance(*np.transpose([sample.error for sample in group])))
        is_stated = [sample.stated is not None for sample in group]
        variance, freedom = np.where(np.logical_or.outer(is_stated, is_stated), apart, whole)
        np.fill_diagonal(variance, np.nan)
        return found._replace(variance=variance, freedom=freedom)

    @cached_property
    def adjusted(self) -> Floats:
        """Their means, allowing for the units that they missed."""
        adjusted = np.array([sample.mean for sample in self.players])
        if self.is_ragged:
            scored = np.flatnonzero(self.counts)
            among = np.ix_(scored, scored)
            weights = np.where(self.pairs.paired, self.pairs.shared, UNPAIRED_WEIGHT)
            fitted = differences.strengths(self.pairs.estimate[among], weights[among])
            fullest = self.counts[scored] == self.counts.max()
            adjusted[scored] = fitted + (adjusted[scored] - fitted)[fullest].mean()
        return adjusted

    @cached_property
    def less_repricing(self) -> Standings | None:
        """The same players without their gains from repricing, if there are any."""
        return self._as([sample.less_repricing for sample in self.players])

    @cached_property
    def by_batch(self) -> Standings | None:
        """The same players with a score for each batch, if their batches differ."""
        return self._as([sample.by_batch for sample in self.players])

    def _as(self, others: list[Sample]) -> Standings | None:
        is_same = all(map(operator.is_, others, self.players))
        return None if is_same else Standings(others, self.level)

    def gaps(self, i: int, j: int) -> Floats:
        """One player's scores less the other's, as pairings × days."""
        if i > j:
            return -self.gaps(j, i)
        return differences.daily_gaps(self.scores[i], self.scores[j], self.pairs.paired[i, j])

    def has_days(self, i: int, j: int) -> bool:
        """Whether the pair can be compared day by day. A published mean has no days."""
        return bool(self.days[i, j] > 1 and np.isfinite(self.pairs.variance[i, j]))

    def wins_most(self, i: int, j: int) -> bool:
        """Whether the first passes the sign test against the second."""
        return differences.wins_most(self.design.sign * self.gaps(i, j), self.level)

    @cached_property
    def p_values(self) -> Floats:
        """Each pair's t test, adjusted for testing all the pairs."""
        pairs, n = self.pairs, self.counts
        # Where every result is the same, the chance of that order is exact.
        by_chance = np.where(pairs.paired, 0.5**pairs.shared, 1 / special.comb(n[:, None] + n, n))
        is_sweep = (pairs.variance == 0) & (np.abs(pairs.estimate) > 1e-9 * np.abs(self.adjusted))
        return differences.holm(np.where(is_sweep, np.minimum(2 * by_chance, 1), pairs.p_values()))

    @cached_property
    def ahead(self) -> Flags:
        """Where the row passes both the t test and the sign test against the column."""
        ahead = (self.p_values < 1 - self.level) & (self.design.sign * self.pairs.estimate > 0)
        for i, j in np.argwhere(ahead):
            ahead[i, j] = not self.has_days(i, j) or self.wins_most(i, j)
        return np.asarray(ahead)

    @cached_property
    def beaten(self) -> Flags:
        """Where the row is shown to be better than the column, and not through repricing."""
        return self.ahead & (self.less_repricing or self).ahead


def pair_rows(standings: Standings) -> pd.DataFrame:
    """The contest's rows in `compare`."""
    group, pairs, level = standings.players, standings.pairs, standings.level
    separated, passes_t = standings.beaten | standings.beaten.T, standings.p_values < 1 - level
    # Each t interval is as wide as the step of Holm's test that decided its pair.
    left = (np.isfinite(standings.p_values) & ~passes_t).sum() / 2
    tail = (1 - level) / 2 / np.maximum(left + passes_t, 1)
    half = Variance(pairs.variance, pairs.freedom).half_width(tail)
    low, notes = np.full(half.shape, np.nan), np.full(half.shape, "", dtype=object)
    for i, j in itertools.combinations(range(len(group)), 2):
        if np.isfinite(pairs.variance[i, j]):
            is_daily = standings.has_days(i, j) and not group[i].pass_mark
            gaps = standings.gaps(i, j) if is_daily else None
            ends = gap_interval(pairs.estimate[i, j], half[i, j], gaps, separated[i, j], level)
            low[i, j], low[j, i] = ends[0], -ends[1]
        said = [*_pair_notes(standings, i, j), *provenance_of([group[i], group[j]])]
        notes[i, j] = notes[j, i] = "; ".join(said)
    if group[0].limits:
        low = np.maximum(low, -np.ptp(group[0].limits))
    names, beats = np.array([sample.player for sample in group]), _beats(group, pairs.paired)
    beats_low, beats_high = limits.rate_limits(beats * standings.days, standings.days, level)
    squares = {
        "player": np.broadcast_to(names[:, None], low.shape),
        "other": np.broadcast_to(names, low.shape),
        "difference": pairs.estimate,
        "low": low,
        "high": 0 - low.T,
        "p_holm": standings.p_values,
        "separated": separated,
        "beats": beats,
        "beats_low": beats_low,
        "beats_high": beats_high,
        "paired": pairs.paired,
        "note": notes,
    }
    others = ~np.eye(len(group), dtype=bool)
    return pd.DataFrame({name: square[others] for name, square in squares.items()})


def _pair_notes(standings: Standings, i: int, j: int) -> Iterator[str]:
    """What a pair was compared on, and why one that looks decided is not separated."""
    a, b = standings.players[i], standings.players[j]
    days, is_paired = int(standings.days[i, j]), standings.pairs.paired[i, j]
    occasions = plural(a.design.occasion)
    if np.isnan(standings.pairs.variance[i, j]):
        why = "too few runs" if days < 2 else f"they share fewer than two {occasions}"
        yield f"not tested: {why}"
        return
    if is_paired and days < max(a.n, b.n):
        had = f"{a.player} has {a.n:,} and {b.player} {b.n:,}"
        yield f"on the {counted(days, a.design.occasion)} that they share, where {had}"
    elif not is_paired and "run" not in (a.unit, b.unit):
        yield f"they met different {occasions}"
    if standings.ahead[i, j] or standings.ahead[j, i]:
        if not (standings.beaten[i, j] or standings.beaten[j, i]):
            yield "not separated once repricing is taken out"
    elif standings.p_values[i, j] < 1 - standings.level:
        yield f"the means differ, but neither is shown to win most {occasions}"
    elif standings.has_days(i, j) and (standings.wins_most(i, j) or standings.wins_most(j, i)):
        yield f"one won most {occasions}, but its mean is not shown to be better"


def _beats(group: list[Sample], paired: np.ndarray) -> Floats:
    """Mann and Whitney's count, by binary search. Paired, it is made within each unit."""
    runs = pd.concat([sample.finished for sample in group])
    ends = np.cumsum([len(sample.finished) for sample in group])[:-1]
    _, ranks = np.unique(group[0].design.sign * runs["score"].to_numpy(), return_inverse=True)
    units = unit_keys(runs, group[0].design.unit).factorize()[0] if paired.any() else ranks * 0
    span = len(runs) + 1  # so that unit × span + rank sorts by unit, and then by score
    overall = [np.sort(own) for own in np.split(ranks, ends)]
    by_unit = [np.sort(own) for own in np.split(units * span + ranks, ends)]
    beats = np.full(paired.shape, np.nan)
    for i, j in itertools.combinations(range(len(group)), 2):
        if not (group[i].n and group[j].n) or group[i].stated or group[j].stated:
            continue
        mine, theirs = (by_unit[i], by_unit[j]) if paired[i, j] else (overall[i], overall[j])
        first = mine - mine % span
        start, stop = theirs.searchsorted(first), theirs.searchsorted(first + span)
        below = (theirs.searchsorted(mine) + theirs.searchsorted(mine, "right")) / 2 - start
        beats[i, j] = below.sum() / (stop - start).sum()
        beats[j, i] = 1 - beats[i, j]
    return beats
