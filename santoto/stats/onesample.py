"""Intervals for one player's mean, median and interquartile mean."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from santoto.stats.samples import Floats


class Interval(NamedTuple):
    """`level` is what it really promises, where that is known to be less than was asked."""

    low: float
    high: float
    level: float


# Each statistic and its standard error, along the last axis of sorted scores.
def mean(x: Floats) -> Floats:
    return np.asarray(np.einsum("...i->...", x) / x.shape[-1])


def median(x: Floats) -> Floats:
    n = x.shape[-1]
    return (x[..., (n - 1) // 2] + x[..., n // 2]) / 2


def iqm(x: Floats) -> Floats:
    n = x.shape[-1]
    return mean(x[..., n // 4 : n - n // 4])


def _mean_error(x: Floats) -> Floats:
    return np.asarray(x.std(axis=-1, ddof=1) / np.sqrt(x.shape[-1]))


def _median_error(x: Floats) -> Floats:
    """McKean and Schrader's, from two order statistics."""
    n = x.shape[-1]
    j = max(0, round((n + 1) / 2 - 1.96 * (n / 4) ** 0.5) - 1)
    return (x[..., n - 1 - j] - x[..., j]) / (2 * 1.96)


def _iqm_error(x: Floats) -> Floats:
    """Yuen's, from the winsorised scores."""
    n, cut = x.shape[-1], x.shape[-1] // 4
    kept = n - 2 * cut
    winsorised = np.clip(x, x[..., [cut]], x[..., [n - 1 - cut]])
    return np.asarray(np.sqrt(winsorised.var(axis=-1) * n / (kept * (kept - 1))))


STATISTICS: dict[str, tuple[Callable[[Floats], Floats], Callable[[Floats], Floats]]] = {
    "mean": (mean, _mean_error),
    "median": (median, _median_error),
    "iqm": (iqm, _iqm_error),
}
BOOTSTRAPS = ("percentile", "bca", "bootstrap-t")


def classical(x: Floats, statistic: str = "mean", level: float = 0.95) -> Interval:
    """Student's t for the mean, Yuen's for the interquartile mean, order statistics otherwise."""
    x, n = np.sort(x), len(x)
    if statistic == "median":
        coverage = 1 - 2 * special.bdtr(np.arange(n // 2), n, 0.5)
        j = max(0, int((coverage >= level).sum()) - 1)
        return Interval(x[j], x[n - 1 - j], min(level, coverage[j]))
    estimate, error = STATISTICS[statistic]
    trimmed = 2 * (n // 4) if statistic == "iqm" else 0
    freedom = n - 1 - trimmed
    half = special.stdtrit(freedom, (1 + level) / 2) * error(x)
    return Interval(float(estimate(x) - half), float(estimate(x) + half), level)


@lru_cache(maxsize=4)
def _resamples(n: int, count: int, seed: int) -> NDArray[np.int32]:
    """Sorted indices: taken from sorted scores, every resample is sorted without sorting it."""
    return np.sort(np.random.default_rng(seed).integers(n, size=(count, n), dtype=np.int32))


def bootstrap(
    x: Floats, statistics: list[str], method: str, level: float, resamples: int, seed: int
) -> list[Interval]:
    """An interval for each statistic, from one set of resamples."""
    x = np.sort(x)
    drawn = x.take(_resamples(len(x), resamples, seed))
    tails = np.array([1 - level, 1 + level]) / 2
    found = []
    for statistic in statistics:
        estimate, error = STATISTICS[statistic]
        replicas = estimate(drawn)
        if method == "bootstrap-t":
            with np.errstate(divide="ignore", invalid="ignore"):
                scale = np.where(error(drawn) > 1e-12 * np.abs(x).max(), error(drawn), 0)
                pivots = (replicas - estimate(x)) / scale
                pivots[np.isnan(pivots)] = 0
                ends = np.quantile(pivots, tails[::-1], method="inverted_cdf")
                low, high = estimate(x) - ends * error(x)
        else:
            at = tails if method == "percentile" else _bca_tails(x, estimate, replicas, tails)
            replicas = np.sort(replicas)
            low, high = np.interp(at * (resamples - 1), np.arange(resamples), replicas)
        found.append(Interval(float(low), float(high), level))
    return found


def _bca_tails(
    x: Floats, estimate: Callable[[Floats], Floats], replicas: Floats, tails: Floats
) -> Floats:
    n = len(x)
    below = (np.mean(replicas < estimate(x)) + np.mean(replicas <= estimate(x))) / 2
    bias = special.ndtri(np.clip(below, 1e-6, 1 - 1e-6))
    others = np.arange(n - 1)
    left_out = estimate(x[others + (others >= np.arange(n)[:, None])])
    influence = left_out.mean() - left_out
    spread = np.sum(influence**2) ** 1.5
    acceleration = np.sum(influence**3) / (6 * spread) if spread else 0
    z = bias + special.ndtri(tails)
    return np.asarray(special.ndtr(bias + z / (1 - acceleration * z)))
