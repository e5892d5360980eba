"""Who is better than whom."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import special

from santoto.display import Readable
from santoto.stats.arguments import checked_level
from santoto.stats.control import where_it_helps
from santoto.stats.samples import (
    Floats,
    Sample,
    contests,
    provenance_of,
    samples,
    single_batches,
    unit_keys,
)
from santoto.stats.standings import Standings
from santoto.stats.tidying import Table
from santoto.stats.wording import as_percent, counted, plural

NOMINAL_ONLY = "nominal only, since adaptive stopping chose the number of runs"
_COLUMNS = [
    *("player", "other", "difference", "low", "high", "p_holm", "separated"),
    *("beats", "beats_low", "beats_high", "paired", "note"),
]


def compare(
    table: Table, score: str = "score", level: float = 0.95, *, lower_is_better: bool = False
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
    found, level = samples(table, score, lower_is_better), checked_level(level)
    groups = [where_it_helps(group) for group in contests(found)]
    parts = [_pairs(Standings.of(group), level) for group in groups]
    pairs = Readable(pd.concat(parts)).set_index(["player", "other"])
    used = [sample for group in groups for sample in group]
    method, interval_method = rank_method(used, level), _interval_method(used, level)
    pairs.attrs = {
        "method": method,
        "interval_method": interval_method,
        "level": level,
        "footer": f"{interval_method}. {method}.",
    }
    return pairs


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
    for column in single_batches([a, b]):
        yield f"holds for these {plural(column)} only"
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
