"""Who is better than whom."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import special

from santoto.arguments import Probability, checked
from santoto.stats.differences import (
    Differences,
    Flags,
    differences,
    holm,
    own_differences,
    pass_or_fail_differences,
    strengths,
)
from santoto.stats.samples import (
    Floats,
    Sample,
    Variance,
    as_array,
    best_first,
    contests,
    provenance_of,
    samples,
    single_batches,
    unit_keys,
    where_it_helps,
)
from santoto.stats.tables import (
    Column,
    Table,
)
from santoto.stats.wording import as_percent, counted, noted, plural

UNPAIRED_WEIGHT = 1e-3  # against a shared unit: enough to place a player who shares none
NOMINAL_ONLY = "nominal only, since adaptive stopping chose the number of runs"
_COLUMNS = [
    *("player", "other", "difference", "low", "high", "p_holm", "separated"),
    *("beats", "beats_low", "beats_high", "paired", "note"),
]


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


@checked
def compare(
    table: Table,
    score: Column = "score",
    level: Probability = 0.95,
    *,
    lower_is_better: bool = False,
) -> pd.DataFrame:
    """Compare each pair of players, on the seeds or tasks that they share where possible.

    `score` names the column to compare, and `lower_is_better` says which way is better. `level` is
    the confidence level. The result is indexed by `player` and `other`, with each pair in both
    directions:

    - `difference`, `low`, `high`: the mean of `player` less that of `other`, with an interval from
      that pair's runs alone.
    - `p_holm`, `separated`: the p-value, corrected for the number of pairs, and whether the gap is
      established. The test borrows from the other players' spread, so on few runs it can be sharper
      than the interval.
    - `beats`, `beats_low`, `beats_high`: how often a run of `player` does better than one of
      `other`, with a conservative interval. Ties count half.
    - `paired`: whether the comparison rests only on the seeds or tasks that both played.
    - `note`: what the numbers cannot say.

    The methods are named under the table, and in `attrs["method"]` and `attrs["interval_method"]`.
    """
    found = samples(table, score, lower_is_better)
    groups = [where_it_helps(group) for group in contests(found)]
    parts = [_pairs(Standings.of(group), level) for group in groups]
    pairs = pd.concat(parts).set_index(["player", "other"])
    used = [sample for group in groups for sample in group]
    method, interval_method = rank_method(used, level), _interval_method(used, level)
    return noted(pairs, interval_method, method, method=method, interval_method=interval_method)


def _interval_method(found: list[Sample], level: float) -> str:
    text = f"Differences with {as_percent(level)} t intervals, each for its own pair alone"
    if any(sample.pass_mark for sample in found):
        text += ", widened for pass-or-fail scores"
    if any(sample.controlled for sample in found):
        text += ", regressed on a control"
    if found[0].design.lower_is_better:
        text += "; lower is better"
    return text


def _pairs(standings: Standings, level: float) -> pd.DataFrame:
    group, own = standings.players, standings.own
    half = special.stdtrit(own.freedom, (1 + level) / 2) * np.sqrt(own.variance)
    half[half == 0] = np.nan
    separated = standings.p_values < 1 - level
    borrowed = separated & (np.abs(own.estimate) <= half)
    widest = group[0].pass_mark or np.inf
    names, counts = np.array([s.player for s in group]), np.array([s.n for s in group])
    beats = _beats(group, own.paired)
    trials = np.where(own.paired, own.shared, np.minimum(counts[:, None], counts))
    notes = np.full(half.shape, "", dtype=object)
    for i, j in itertools.combinations(range(len(group)), 2):
        a, b = group[i], group[j]
        said = [*_why_not_tested(a, b, own.variance[i, j])]
        if not said:
            said += _notes(a, b, own.shared[i, j] if own.paired[i, j] else 0, own.variance[i, j])
        if borrowed[i, j]:
            said.append("separated only by borrowing from the other players' spread")
        notes[i, j] = notes[j, i] = "; ".join(said + provenance_of([a, b]))
    square = [
        *np.broadcast_arrays(names[:, None], names),
        own.estimate,
        np.maximum(own.estimate - half, -widest),
        np.minimum(own.estimate + half, widest),
        standings.p_values,
        separated,
        beats,
        *_wilson(beats, trials, level),
        own.paired,
        notes,
    ]
    others = ~np.eye(len(group), dtype=bool)
    return pd.DataFrame({name: each[others] for name, each in zip(_COLUMNS, square, strict=True)})


def rank_method(found: list[Sample], level: float) -> str:
    """The tests in words, for a caption."""
    units = plural(found[0].design.unit)
    tests = f"Welch tests on moderated variances, net of shared {units}"
    if any(sample.pass_mark for sample in found):
        tests = f"Bonett–Price tests on shared {units}, or else Agresti–Caffo's"
    elif all(sample.stated for sample in found):
        tests = "Welch tests on the stated standard errors"
    return f"{tests}, Holm-corrected over all pairs at {as_percent(level)}{adaptive_caveat(found)}"


def adaptive_caveat(found: list[Sample]) -> str:
    """What must be said if the results decided how many runs were played."""
    return f"; {NOMINAL_ONLY}" if any(sample.is_adaptive for sample in found) else ""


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


def _notes(a: Sample, b: Sample, paired_on: float, variance: float) -> Iterator[str]:
    occasion = a.design.occasion
    if not variance:
        yield "no interval: no spread was seen"
    if paired_on and paired_on < max(a.n, b.n):
        had = f"{a.player} has {a.n:,} and {b.player} {b.n:,}"
        yield f"on the {counted(int(paired_on), occasion)} that they share, where {had}"
    elif not paired_on and "run" not in (a.unit, b.unit):
        yield f"they met different {plural(occasion)}"
    if a.only:
        yield f"holds for {a.only} only"
    for name in single_batches([a, b]):
        yield f"holds for these {plural(name)} only"
    if left_out := a.unfinished + b.unfinished:
        yield f"{left_out} run(s) left out, having no score"
    if a.is_adaptive or b.is_adaptive:
        yield NOMINAL_ONLY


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


def _wilson(share: Floats, trials: Floats, level: float) -> tuple[Floats, Floats]:
    """Wilson's interval, counting no more trials than the smaller sample has."""
    z2 = special.ndtri((1 + level) / 2) ** 2 / np.maximum(trials, 1)
    half = np.sqrt(z2 * share * (1 - share) + z2**2 / 4)
    return (share + z2 / 2 - half) / (1 + z2), (share + z2 / 2 + half) / (1 + z2)
