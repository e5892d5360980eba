"""Who is better than whom."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import special

from santoto.stats.differences import Differences, differences, holm
from santoto.stats.samples import (
    Floats,
    Sample,
    Table,
    checked_level,
    contests,
    provenance_of,
    samples,
)
from santoto.stats.wording import as_percent, plural

NOMINAL_ONLY = "nominal only, since adaptive stopping chose the number of runs"
METHOD = (
    "Welch tests on moderated variances, net of shared {units}, Holm-corrected over all pairs "
    "at {level}"
)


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


def comparable(group: list[Sample]) -> Differences:
    """Every pair's difference. Its variance is NaN where the runs cannot tell.

    That is so for a single run, and between one day's repeats and any other days.
    """
    means = np.array([sample.array.mean() if sample.n else np.nan for sample in group])
    shape = len(group), len(group)
    variance, freedom = np.full((2, *shape), np.nan)
    whole = Differences(means[:, None] - means, variance, freedom, np.zeros(shape))
    for only in {sample.only for sample in group}:
        rows = [i for i, sample in enumerate(group) if sample.only == only and sample.n > 1]
        if len(rows) > 1:
            part = differences(as_array([group[i] for i in rows]))
            for into, values in zip(whole[1:], part[1:], strict=True):
                into[np.ix_(rows, rows)] = values
    return whole


def compare(table: Table, score: str = "score", level: float = 0.95) -> pd.DataFrame:
    """Each pair of players, indexed by (player, other), in both directions.

    difference, low, high  the gap between their means, with an interval from that pair's runs alone
    p_holm, separated      the test, allowing for all the pairs that were looked at. It borrows
                           from the other players' spread, so on few runs it can be the sharper
    beats                  how often a run of `player` outscores one of `other`, on the same day
                           where they are `paired`; ties count half. Its interval is conservative
    """
    rows, found = [], samples(table, score)
    for group in contests(found):
        gaps = comparable(group)
        adjusted, half = holm(gaps.p_values()), _half_widths(group, checked_level(level))
        for (i, a), (j, b) in itertools.permutations(enumerate(group), 2):
            gap, separated = gaps.estimate[i, j], adjusted[i, j] < 1 - level
            borrowed = separated and not abs(gap) > half[i, j]
            paired = bool(gaps.shared[i, j] > max(1, min(a.n, b.n) / 2))
            beats, beats_low, beats_high = _beats(a, b, paired, level)
            notes = [*_notes(a, b, np.isfinite(half[i, j]), borrowed), *provenance_of([a, b])]
            rows.append(
                {
                    "player": a.player,
                    "other": b.player,
                    "difference": gap,
                    "low": gap - half[i, j],
                    "high": gap + half[i, j],
                    "p_holm": adjusted[i, j],
                    "separated": separated,
                    "beats": beats,
                    "beats_low": beats_low,
                    "beats_high": beats_high,
                    "paired": paired,
                    "note": "; ".join(notes),
                }
            )
    columns = ["player", "other", "difference", "low", "high", "p_holm", "separated"]
    columns += ["beats", "beats_low", "beats_high", "paired", "note"]
    pairs = pd.DataFrame(rows, columns=columns).set_index(["player", "other"])
    pairs.attrs["method"] = rank_method(found, level)
    return pairs


def _half_widths(group: list[Sample], level: float) -> Floats:
    """Welch or paired t for each pair. Borrowing would be too sure of one noisy player."""
    half = np.full((len(group), len(group)), np.nan)
    for (i, a), (j, b) in itertools.combinations(enumerate(group), 2):
        own = comparable([a, b])
        if own.variance[0, 1] > 0:
            t = special.stdtrit(own.freedom[0, 1], (1 + level) / 2)
            half[i, j] = half[j, i] = t * np.sqrt(own.variance[0, 1])
    return half


def rank_method(found: list[Sample], level: float) -> str:
    """The tests in words, for a caption."""
    units = plural(found[0].design.unit)
    return METHOD.format(units=units, level=as_percent(level)) + adaptive_caveat(found)


def adaptive_caveat(found: list[Sample]) -> str:
    """What must be said if the results decided how many runs were played."""
    adaptive = any(sample.runs.get("adaptive", pd.Series()).eq(True).any() for sample in found)
    return f"; {NOMINAL_ONLY}" if adaptive else ""


def _notes(a: Sample, b: Sample, has_spread: bool, borrowed: bool) -> Iterator[str]:
    if min(a.n, b.n) < 2:
        yield "not tested: too few runs"
        return
    if a.only != b.only:
        others = plural(a.design.occasion)
        yield f"not tested: repeats on {a.only or b.only} say nothing of other {others}"
        return
    if not has_spread:
        yield "no interval: no spread was seen"
    if borrowed:
        yield "separated only by borrowing from the other players' spread"
    if a.only:
        yield f"holds for {a.only} only"
    if left_out := a.unfinished + b.unfinished:
        yield f"{left_out} run(s) left out, having no score"
    if adaptive_caveat([a, b]):
        yield NOMINAL_ONLY


def _beats(a: Sample, b: Sample, paired: bool, level: float) -> tuple[float, float, float]:
    if not (a.n and b.n):
        return np.nan, np.nan, np.nan
    mine, theirs = a.runs["score"].to_numpy(), b.runs["score"].to_numpy()
    wins = (np.sign(mine[:, None] - theirs) + 1) / 2
    count = min(a.n, b.n)
    if paired:
        same_day = a.runs[a.unit].to_numpy()[:, None] == b.runs[b.unit].to_numpy()
        wins, count = wins[same_day], len(a.values.index.intersection(b.values.index))
    share = float(np.nanmean(wins))
    # Wilson's interval, counting no more trials than the smaller sample has.
    z2 = special.ndtri((1 + level) / 2) ** 2 / count
    half = np.sqrt(z2 * share * (1 - share) + z2**2 / 4)
    return share, (share + z2 / 2 - half) / (1 + z2), (share + z2 / 2 + half) / (1 + z2)
