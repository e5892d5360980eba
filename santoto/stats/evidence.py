"""Anytime-valid evidence that one player is not behind another by more than a tolerance.

Each function gives the logarithm of an e-process. While that player really is so far behind, the
chance that an e-process ever reaches 1/α is at most α (Ville's inequality), however often it is
looked at. None depends on the order of the runs.
"""

from __future__ import annotations

import numpy as np
from scipy import optimize, special

from santoto.stats.samples import Floats

# Gaps are expected to be about this many standard deviations. Any choice is valid; the first suits
# close rivals, and the second lets a clear loser go after a few runs.
SCALES = (0.7, 2.0)
# Shares of its wealth that each of a crowd of gamblers stakes: more of them small, for fine gaps.
STAKES = ((np.arange(32) + 0.5) / 32) ** 1.5


def t_evidence(margin: Floats, variance: Floats, freedom: Floats, n: Floats) -> Floats:
    """Lai's one-sided t e-process, for a mean `margin` of n normal scores whose true mean is ≤ 0.

    It is the Bayes factor of half-normal priors on the effect size. Where no spread was seen, each
    result counts as one toss of a coin.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        t = margin / np.sqrt(variance)
        factors = []
        for scale in SCALES:
            g = 1 + scale**2 * n
            rest = freedom + t**2 / g
            two_sided = (freedom + 1) / 2 * np.log((freedom + t**2) / rest) - np.log(g) / 2
            positive = special.stdtr(freedom + 1, t * np.sqrt((1 - 1 / g) * (freedom + 1) / rest))
            factors.append(two_sided + np.log(2 * positive / len(SCALES)))
        tosses = np.where(margin > 0, (n - 1) * np.log(2), -np.inf)
        return np.where(variance == 0, tosses, np.logaddexp.reduce(factors))


def betting_evidence(above_floor: Floats, mean: float) -> float:
    """Against "these scores, which cannot be below 0, average at most `mean`", for any shape.

    It is the gamblers' average wealth, when each bets on every score passing that mean
    (Waudby-Smith and Ramdas).
    """
    if mean <= 0:
        return np.inf
    values, counts = np.unique(above_floor, return_counts=True)
    wealth = np.log1p(STAKES[:, None] * (values / mean - 1)) @ counts
    return float(special.logsumexp(wealth) - np.log(len(STAKES)))


def bounded_evidence(a: Floats, b: Floats, paired: bool, tolerance: float, width: float) -> float:
    """Against "b is ahead of a by the tolerance or more", for scores from 0 to `width`.

    Each has a place for every occasion, with NaN where that player has no score.
    """
    if tolerance >= width:
        return np.inf
    if paired:
        gaps = a - b
        return betting_evidence(gaps[np.isfinite(gaps)] + width, width - tolerance)
    # Two bets multiply only if they are independent, so a shared day counts for one player.
    mine, theirs = a[np.isfinite(a)], b[np.isfinite(b) & np.isnan(a)]

    def against(mean: float) -> float:
        room = width - mean - tolerance
        return betting_evidence(mine, mean) + betting_evidence(width - theirs, room)

    # It is convex in the first player's true mean, and must hold for the least favourable one.
    search = {"bounds": (0, width - tolerance), "options": {"xatol": width * 1e-6}}
    return float(optimize.minimize_scalar(against, method="bounded", **search).fun)
