"""Intervals that hold for scores of any shape: for a median, a mean within a range, and a rate."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from santoto.stats.samples import Floats, Sample

DRAWS = 20_000  # so that a tail of 2.5% is found to within a tenth of a point
MOST_DISTINCT = 300  # scores; past this the draws are slow, and their mean is nearly normal


class Interval(NamedTuple):
    """`level` is what it guarantees, which on a few runs may be less than was asked."""

    low: float
    high: float
    level: float


NO_INTERVAL = Interval(np.nan, np.nan, np.nan)


def guaranteed(n: float, level: float) -> float:
    """The level that n days can reach, since all of them may fall on one side by chance."""
    return min(level, 1 - 0.5 ** (n - 1))


def order_limits(x: Floats, level: float) -> tuple[Floats, Floats]:
    """The order statistics that hold the median, along the last axis. On few scores, their range.

    >>> order_limits(np.arange(10), 0.95)
    (array(1), array(8))
    """
    x, n = np.sort(x), x.shape[-1]
    coverage = 1 - 2 * special.bdtr(np.arange(n // 2), n, 0.5)
    place = max(0, int((coverage >= level).sum()) - 1)
    return x[..., place], x[..., n - 1 - place]


def median_limits(x: Floats, level: float) -> tuple[Floats, Floats]:
    """The same, widened to hold Student's interval where their range falls short of the level."""
    (low, high), n = order_limits(x, level), x.shape[-1]
    if guaranteed(n, level) == level:
        return low, high
    half = special.stdtrit(n - 1, (1 + level) / 2) * x.std(axis=-1, ddof=1) / np.sqrt(n)
    return np.minimum(low, x.mean(axis=-1) - half), np.maximum(high, x.mean(axis=-1) + half)


def median_interval(sample: Sample, level: float) -> Interval:
    """Where batches vary too, it also holds the interval over those."""
    if sample.n < 2:
        return NO_INTERVAL
    views = [sample.array, sample.by_batch.array]
    ends = np.clip([median_limits(x, level) for x in views], *sample.limits or (-np.inf, np.inf))
    return Interval(ends.min(), ends.max(), guaranteed(min(map(len, views)), level))


def mean_interval(sample: Sample, level: float) -> Interval:
    """Gaffke's, if the scores have a range. A published mean brings its own standard error."""
    tail, (floor, ceiling) = (1 - level) / 2, sample.limits or (-math.inf, math.inf)
    # What the units do not show: that error, or the luck of the batches.
    below = above = special.stdtrit(sample.extra.freedom, 1 - tail) * np.sqrt(sample.extra.value)
    if sample.limits and sample.n > 1:
        below = math.hypot(below, sample.mean - gaffke(sample.array, floor, tail))
        above = math.hypot(above, sample.mean + gaffke(-sample.array, -ceiling, tail))
    elif not (sample.stated and below):
        return NO_INTERVAL
    return Interval(max(sample.mean - below, floor), min(sample.mean + above, ceiling), level)


def gaffke(x: Floats, floor: float, tail: float) -> float:
    """A lower limit for the mean: the Bayesian bootstrap's, with the floor as one more score."""
    x = np.append(x, floor)
    values, counts = np.unique(x, return_counts=True)
    if len(values) == 1:
        return floor
    if len(values) == 2:  # for passes and failures, this is Clopper and Pearson's limit
        share = special.betaincinv(counts[1], counts[0], tail)
        return float(floor + share * (values[1] - floor))
    if len(values) <= MOST_DISTINCT:
        weights = np.random.default_rng(0).dirichlet(counts, DRAWS)
        return float(np.quantile(weights @ values, tail))
    # Pearson's type III, with that mean's exact variance and skewness.
    from scipy.stats import pearson3, skew

    n = len(x)
    skewness = 2 * skew(x) * np.sqrt(n + 1) / (n + 2)
    return float(pearson3.ppf(tail, skewness, x.mean(), x.std() / np.sqrt(n + 1)))


def rate_limits(hits: Floats | float, n: Floats | float, level: float) -> tuple[Floats, Floats]:
    """Clopper and Pearson's interval. Ties and repeats may make `hits` a fraction."""
    misses, tail = np.subtract(n, hits), (1 - level) / 2
    low = np.where(np.equal(hits, 0), 0, special.betaincinv(hits, misses + 1, tail))
    return low, np.where(misses == 0, 1, special.betaincinv(hits + 1, misses, 1 - tail))
