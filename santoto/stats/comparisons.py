"""Who is better than whom."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import special

from santoto.arguments import Probability, checked
from santoto.stats.days import daily_gaps, gap_interval, wins_most
from santoto.stats.differences import (
    Differences,
    Flags,
    differences,
    holm,
    own_differences,
    pass_or_fail_differences,
    strengths,
)
from santoto.stats.limits import guaranteed, rate_limits
from santoto.stats.samples import (
    Floats,
    Sample,
    Variance,
    as_array,
    best_first,
    contests,
    provenance_of,
    samples,
    unit_keys,
)
from santoto.stats.tables import Score, Table
from santoto.stats.wording import Note, as_percent, counted, noted, plural

UNPAIRED_WEIGHT = 1e-3  # against a shared unit: enough to place a player who shares none
NOMINAL_ONLY = "nominal only, since adaptive stopping chose the number of runs"


@dataclass(frozen=True)
class Standings:
    """The players of one contest, and what their runs say of each pair."""

    players: list[Sample]

    @classmethod
    def of(cls, group: list[Sample]) -> Standings:
        """The players, best first."""
        return cls([group[place] for place in best_first(group, cls(group).adjusted)])

    @cached_property
    def adjusted(self) -> Floats:
        """Their means, allowing for the units that they missed."""
        gaps, adjusted = self.own, np.array([sample.mean for sample in self.players])
        scored = np.flatnonzero(np.isfinite(adjusted))
        if self.is_ragged:
            pairs = np.ix_(scored, scored)
            weights = np.where(gaps.paired, gaps.shared, UNPAIRED_WEIGHT)
            fitted = strengths(gaps.estimate[pairs], weights[pairs])
            fullest = self._counts[scored] == self._counts.max()
            adjusted[scored] = fitted + (adjusted[scored] - fitted)[fullest].mean()
        return adjusted

    @cached_property
    def own(self) -> Differences:
        """Each pair's difference, from its own runs alone."""
        return comparable(self.players)

    @cached_property
    def moderated(self) -> Differences:
        """The same with variances that borrow from the other players."""
        return comparable(self.players, borrow=True)

    @cached_property
    def less_repricing(self) -> Standings | None:
        """The same players without their gains from repricing, if there are any."""
        return self._as([sample.less_repricing for sample in self.players])

    @cached_property
    def by_batch(self) -> Standings | None:
        """The same players with a score for each batch, if their batches differ."""
        return self._as([sample.by_batch for sample in self.players])

    def _as(self, others: list[Sample]) -> Standings | None:
        return None if all(map(operator.is_, others, self.players)) else Standings(others)

    @cached_property
    def _scores(self) -> Floats:
        return as_array(self.players)

    @cached_property
    def _counts(self) -> Floats:
        return np.array([sample.n for sample in self.players])

    @property
    def days(self) -> Floats:
        """How many days each pair is compared on."""
        fewer = np.minimum(self._counts[:, None], self._counts)
        return np.where(self.own.paired, self.own.shared, fewer)

    def gaps(self, row: int, other: int) -> Floats:
        """One player's scores less the other's, as pairings × days."""
        if row > other:
            return -self.gaps(other, row)
        return daily_gaps(self._scores[row], self._scores[other], self.own.paired[row, other])

    @cached_property
    def p_values(self) -> Floats:
        """Each pair's t test, adjusted for testing all the pairs."""
        gaps, n = self.moderated, self._counts
        # Where every result is the same, the chance of that order is exact.
        by_chance = np.where(gaps.paired, 0.5**gaps.shared, 1 / special.comb(n[:, None] + n, n))
        is_sweep = (gaps.variance == 0) & (np.abs(gaps.estimate) > 1e-9 * np.abs(self.adjusted))
        return holm(np.where(is_sweep, np.minimum(2 * by_chance, 1), gaps.p_values()))

    def ahead(self, level: float) -> Flags:
        """Where the row passes both the t test and the sign test against the column."""
        sign = self.players[0].design.sign
        ahead = np.asarray((self.p_values < 1 - level) & (sign * self.own.estimate > 0))
        for i, j in np.argwhere(ahead):
            if not (self.players[i].stated or self.players[j].stated):  # those have no days
                ahead[i, j] = wins_most(sign * self.gaps(i, j), level)
        return ahead

    def beaten(self, level: float) -> Flags:
        """Where the row is shown to be better than the column, and not through repricing."""
        honest = self.less_repricing
        return self.ahead(level) & honest.ahead(level) if honest else self.ahead(level)

    @property
    def is_ragged(self) -> bool:
        """Whether some pair is compared on fewer units than one of them played."""
        return bool((self.own.paired & (self.own.shared < self._counts)).any())

    def notes(self, place: int) -> Iterator[Note]:
        """What a player met that the others did not.

        Runs that are all on one unit are paired with nothing, so nobody has missed that unit.
        """
        sample, design = self.players[place], self.players[place].design
        is_alone, own, occasions = sample.unit == "run", sample.units, plural(design.occasion)
        met = [s.units for s in self.players if s.units and (is_alone or s.unit != "run")]
        if not own:
            return
        strangers = any(2 * len(own & other) <= min(len(own), len(other)) for other in met)
        if strangers and design.is_seeded:
            yield Note(f"not everyone met the same {occasions}, so luck is part of some gaps")
        elif any(not own & other for other in met):
            yield Note(f"not compared with those who met other {occasions}")
        if self.own.paired[place].any() and len(own) < (everything := len(set().union(*met))):
            has = f"has a score on {len(own):,} of {everything:,} {occasions}"
            yield Note(f"{has}, so it is ranked on those that it shares", "estimates")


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
    whole = Variance(gaps.variance, np.maximum(gaps.freedom, 1))
    variance, freedom = whole.plus(_pairwise([sample.extra for sample in group]))
    return gaps._replace(variance=variance, freedom=freedom)


def _pairwise(each: list[Variance]) -> Variance:
    values, freedom = np.array(each, dtype=float).T
    return Variance(values[:, None], freedom[:, None]).plus(Variance(values, freedom))


@checked
def compare(
    table: Table,
    score: Score = None,
    level: Probability = 0.95,
    *,
    lower_is_better: bool = False,
) -> pd.DataFrame:
    """Compare each pair of players, on the seeds or tasks that they share where possible.

    `score`, `level` and `lower_is_better` are as for `leaderboard`. The result is indexed by
    `player` and `other`, with each pair in both directions:

    - `difference`: the mean of `player` less that of `other`.
    - `separated`: whether one of them is shown to be better on most days. Ranks rest on this.
    - `low`, `high`: an interval for the gap on a typical day. It leaves out 0 just where the pair
      is separated.
    - `p_holm`: the t test's p-value, corrected for the number of pairs. A pair must also pass a
      sign test, or be won on every day.
    - `beats`, `beats_low`, `beats_high`: how often a run of `player` does better than one of
      `other`, with a conservative interval. Ties count half.
    - `paired`: whether the comparison rests only on the seeds or tasks that both played.
    - `note`: what the numbers cannot say.

    The method is named under the table, and in `attrs["method"]`.
    """
    groups = [Standings.of(each) for each in contests(samples(table, score, lower_is_better))]
    pairs = pd.concat(_pairs(each, level) for each in groups).set_index(["player", "other"])
    first, method = groups[0].players[0], rank_method(groups, level)
    intervals = f"Intervals are for a typical {first.design.occasion}'s gap{in_measure(first)}"
    if any(sample.is_adaptive for each in groups for sample in each.players):
        method += f"; {NOMINAL_ONLY}"
    return noted(pairs, method, intervals, method=method, interval_method=intervals)


def in_measure(sample: Sample) -> str:
    """The end of a method's sentence, which says what the scores are and which way is better."""
    measure = f", in {sample.measure.lower()}" if sample.measure else ""
    return measure + ("; lower is better" if sample.design.lower_is_better else "")


def rank_method(groups: list[Standings], level: float) -> str:
    """What a rank claims, with the level that holds for any one pair whatever the scores' shape."""
    found = [sample for each in groups for sample in each.players]
    if all(sample.stated for sample in found):
        return f"Ranks by Welch tests on stated errors, Holm-corrected at {as_percent(level)}"
    days = np.concatenate([each.days[np.isfinite(each.p_values)] for each in groups])
    sure = as_percent(guaranteed(days.min() if len(days) else np.inf, level))
    most = f"better on most {plural(found[0].design.occasion)}"
    if found[0].pass_mark or not found[0].design.is_seeded:
        most += " that are not tied"
    if any(each.less_repricing for each in groups):
        most += ", with and without repricing"
    return f"Ranks claim {most} (sign and Holm-corrected t tests; {sure} for each pair)"


def _pairs(standings: Standings, level: float) -> pd.DataFrame:
    group, own, tested = standings.players, standings.own, standings.moderated
    ahead, beaten = standings.ahead(level), standings.beaten(level)
    separated, passes_t = beaten | beaten.T, standings.p_values < 1 - level
    # Each t interval is as wide as the step of Holm's test that decided its pair.
    left = (np.isfinite(standings.p_values) & ~passes_t).sum() / 2
    tail = (1 - level) / 2 / np.maximum(left + passes_t, 1)
    half = special.stdtrit(tested.freedom, 1 - tail) * np.sqrt(tested.variance)
    low, notes = np.full(half.shape, np.nan), np.full(half.shape, "", dtype=object)
    for i, j in itertools.combinations(range(len(group)), 2):
        a, b = group[i], group[j]
        said = [*_why_not_tested(a, b, own.variance[i, j])]
        if not said:
            gaps = None if a.pass_mark or a.stated or b.stated else standings.gaps(i, j)
            ends = gap_interval(own.estimate[i, j], half[i, j], gaps, separated[i, j], level)
            low[i, j], low[j, i] = ends[0], -ends[1]
            said += _notes(a, b, own.shared[i, j] if own.paired[i, j] else 0)
        if passes_t[i, j] and not separated[i, j]:
            is_repriced = ahead[i, j] or ahead[j, i]
            most = f"the means differ, but neither is shown to win most {plural(a.design.occasion)}"
            said.append("not separated once repricing is taken out" if is_repriced else most)
        elif not passes_t[i, j] and _sweeps(standings, i, j, level):
            said.append(
                f"one won most {plural(a.design.occasion)}, but its mean is not shown to be better"
            )
        notes[i, j] = notes[j, i] = "; ".join(said + provenance_of([a, b]))
    if limits := group[0].limits:
        low = np.maximum(low, limits[0] - limits[1])
    names, beats = np.array([sample.player for sample in group]), _beats(group, own.paired)
    beats_low, beats_high = rate_limits(beats * standings.days, standings.days, level)
    squares = {
        "player": np.broadcast_to(names[:, None], low.shape),
        "other": np.broadcast_to(names, low.shape),
        "difference": own.estimate,
        "low": low,
        "high": 0 - low.T,
        "p_holm": standings.p_values,
        "separated": separated,
        "beats": beats,
        "beats_low": beats_low,
        "beats_high": beats_high,
        "paired": own.paired,
        "note": notes,
    }
    others = ~np.eye(len(group), dtype=bool)
    return pd.DataFrame({name: square[others] for name, square in squares.items()})


def _sweeps(standings: Standings, i: int, j: int, level: float) -> bool:
    """Whether either passes the sign test."""
    a, b = standings.players[i], standings.players[j]
    if a.stated or b.stated or np.isnan(standings.own.variance[i, j]):
        return False
    return any(wins_most(sign * standings.gaps(i, j), level) for sign in (1, -1))


def _why_not_tested(a: Sample, b: Sample, variance: float) -> Iterator[str]:
    others = plural(a.design.occasion)
    if not np.isnan(variance):
        return
    if min(a.n, b.n) < 2:
        yield "not tested: too few runs"
    elif a.only != b.only:
        yield f"not tested: repeats on {a.only or b.only} say nothing of other {others}"
    else:
        yield f"not tested: they share fewer than two {others}"


def _notes(a: Sample, b: Sample, paired_on: float) -> Iterator[str]:
    occasion = a.design.occasion
    if paired_on and paired_on < max(a.n, b.n):
        had = f"{a.player} has {a.n:,} and {b.player} {b.n:,}"
        yield f"on the {counted(int(paired_on), occasion)} that they share, where {had}"
    elif not paired_on and "run" not in (a.unit, b.unit):
        yield f"they met different {plural(occasion)}"
    if a.only:
        yield f"holds for {a.only} only"
    for name in sorted({s.batches.column for s in (a, b) if s.batches and s.batches.size == 1}):
        yield f"holds for these {plural(name)} only"
    if left_out := a.unfinished + b.unfinished:
        yield f"{left_out} run(s) left out, having no score"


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
