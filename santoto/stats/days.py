"""Two players' gaps day by day, and whether one of them is better on most days."""

from __future__ import annotations

import numpy as np
from scipy import special

from santoto.stats.limits import order_limits
from santoto.stats.samples import Floats

PAIRINGS = 16  # of runs that have no partner, so that little hangs on any one of them
ROUNDING = 1e-12  # of a score: a smaller gap is a tie


def daily_gaps(a: Floats, b: Floats, paired: bool) -> Floats:
    """Pairings × days, from two rows of scores with NaN on the occasions that were not played.

    A shared occasion is a day. Unless the players are `paired` on those alone, their other runs
    are paired at random, and never by their order in a table, which may be sorted.
    """
    gaps = np.where(np.abs(a - b) <= ROUNDING * np.abs(a), 0, a - b)
    shared = gaps[np.isfinite(gaps)]
    if paired:
        return shared[None]
    rest = shuffled([a[np.isnan(b)], b[np.isnan(a)]], PAIRINGS)
    return np.hstack([np.tile(shared, (PAIRINGS, 1)), rest[0] - rest[1]])


def shuffled(rows: list[Floats], times: int) -> Floats:
    """Rows × times × days: each row's scores in a seeded random order, as many as all have."""
    rng, scores = np.random.default_rng(0), [np.sort(row[np.isfinite(row)]) for row in rows]
    fewest = min(map(len, scores))
    return np.array([rng.permuted(np.tile(x, (times, 1)), axis=1)[:, :fewest] for x in scores])


def wins_most(gaps: Floats, level: float) -> bool:
    """Whether every day was won, or a sign test, which leaves ties out, shows that most are.

    Wins and losses are averaged over the pairings.
    """
    wins, losses = (gaps > 0).sum() / len(gaps), (gaps < 0).sum() / len(gaps)
    by_chance = special.betainc(wins, losses + 1, 0.5) if wins else 1
    return bool(wins > gaps.shape[1] - 0.5 or by_chance <= (1 - level) / 2)


def gap_interval(
    estimate: float, half: float, gaps: Floats | None, separated: bool, level: float
) -> tuple[float, float]:
    """The gaps that neither test rules out: the t test's interval, joined with the sign test's.

    It leaves out 0 just where the pair is `separated`. Without `gaps`, it starts from t alone.
    """
    low, high = estimate - half, estimate + half
    if gaps is not None:
        least, most = (float(ends.mean()) for ends in order_limits(gaps, level))
        # Tied days can put a limit at 0, though the sign test leaves them out.
        if not (separated and least <= 0 < estimate):
            low = min(low, least)
        if not (separated and most >= 0 > estimate):
            high = max(high, most)
    return (low, high) if separated else (min(low, 0), max(high, 0))
