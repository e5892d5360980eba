"""Do intervals cover, and are ranks right? Seeded simulation.

Usage: python -m benchmarks.calibration [FOLDER]
The folder of real scores is as for `real`. The tests run the same functions with fewer studies.
"""

from __future__ import annotations

import itertools
import sys

import numpy as np
from scipy import special

from benchmarks.real import SPREAD, Kind, drawn, kinds, made_up
from santoto.stats.differences import Flags, daily_gaps, differences, holm, wins_most
from santoto.stats.limits import gaffke, median_limits
from santoto.stats.samples import Floats

SIZES = (3, 5, 6, 10, 20)


def median_coverage(kind: Kind, n: int, studies: int) -> float:
    """Averaged over the kind's agents."""
    rng, covered = np.random.default_rng(n), []
    for own in kind:
        low, high = median_limits(rng.choice(own, (studies, n)), 0.95)
        covered.append(np.mean((low <= np.median(own)) & (np.median(own) <= high)))
    return float(np.mean(covered))


def mean_coverage(kind: Kind, n: int, studies: int) -> float:
    """Of means that are 0, with the narrowest range that holds all of the kind's scores."""
    floor, ceiling = min(map(min, kind)), max(map(max, kind))
    scores = drawn(kind, np.random.default_rng(n), studies, n)
    return float(
        np.mean([max(gaffke(x, floor, 0.025), gaffke(-x, -ceiling, 0.025)) <= 0 for x in scores])
    )


def t_coverage(kind: Kind, n: int, studies: int) -> float:
    x = drawn(kind, np.random.default_rng(n), studies, n)
    half = special.stdtrit(n - 1, 0.975) * x.std(axis=1, ddof=1) / np.sqrt(n)
    return float(np.mean(np.abs(x.mean(axis=1)) <= half))


def separated(scores: Floats, paired: bool) -> Flags:
    """Where the row is ranked above the column, as a test checks, without the time of tables."""
    if not paired:
        own = np.eye(len(scores)).repeat(scores.shape[1], axis=1)
        scores = np.where(own, np.tile(scores, len(scores)), np.nan)
    gaps = differences(scores)
    ahead = (holm(gaps.p_values()) < 0.05) & (gaps.estimate > 0)
    for i, j in np.argwhere(ahead):
        first, second = sorted([i, j])
        daily = daily_gaps(scores[first], scores[second], paired)
        ahead[i, j] = wins_most(daily if i < j else -daily, 0.95)
    return np.asarray(ahead)


def false_separation(kind: Kind, players: int, n: int, paired: bool, studies: int) -> float:
    """Half of the players are one agent of this kind, and half normal. Nobody wins most days."""
    rng, (normal,), wrong = np.random.default_rng(n), made_up(), 0
    even = [own - np.median(rng.choice(own, 10**5) - rng.choice(normal, 10**5)) for own in kind]
    for study in range(studies):
        shape = players // 2, n
        scores = np.vstack([rng.choice(even[study % len(even)], shape), rng.choice(normal, shape)])
        wrong += separated(scores, paired).any()
    return wrong / studies


def power(n: int, paired: bool, studies: int) -> float:
    """The share of pairs separated, among eight normal players with means from 0.3 to 0.9."""
    scores = np.random.default_rng(n).normal(
        np.linspace(0.3, 0.9, 8)[:, None], SPREAD, (studies, 8, n)
    )
    return float(np.mean([np.tril(separated(each, paired)).sum() / 28 for each in scores]))


def row(name: str, shares: list[float]) -> None:
    print(f"| {name} |", " / ".join(f"{100 * share:.1f}" for share in shares), "|", flush=True)


if __name__ == "__main__":
    print("Per cent, at n =", *SIZES)
    for name, kind in kinds(*sys.argv[1:]).items():
        row(f"{name}: median covers", [median_coverage(kind, n, 20_000) for n in SIZES])
        row(f"{name}: mean covers", [mean_coverage(kind, n, 200) for n in SIZES])
        row(f"{name}: t covers", [t_coverage(kind, n, 20_000) for n in SIZES])
        for players, paired in itertools.product((2, 8), (True, False)):
            wrong = [false_separation(kind, players, n, paired, 1_000) for n in SIZES]
            row(f"{name}: false separation, {players} players, paired={paired}", wrong)
    for paired in True, False:
        row(f"pairs separated, paired={paired}", [power(n, paired, 200) for n in SIZES])
