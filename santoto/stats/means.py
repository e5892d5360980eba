"""Intervals for one player's mean, median and interquartile mean."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator
from scipy import special

from santoto.arguments import takes
from santoto.stats.samples import Floats, Sample, is_constant
from santoto.stats.wording import counted

UNBOUNDED = (-math.inf, math.inf)
DRAWS = 20_000  # so that a tail of 2.5% is found to within a tenth of a point
MOST_DISTINCT = 300  # scores; past this the draws are slow, and their mean is nearly normal
UNSEEN = 0.05  # a collapse "could have gone unseen" if the chance of that is at least this


class Interval(NamedTuple):
    """`level` is what it really promises, where that is known to be less than was asked."""

    low: float
    high: float
    level: float


NO_INTERVAL = Interval(np.nan, np.nan, np.nan)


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


def _in_order(ends: Any) -> tuple[float, float]:
    low, high = (
        no_end if end is None else end for end, no_end in zip(ends, UNBOUNDED, strict=True)
    )
    if not low < high:
        raise ValueError
    return low, high


Bounds = Annotated[
    tuple[float | None, float | None],  # None is no bound
    AfterValidator(_in_order),
    takes("the lowest and highest possible scores, such as (0, 100) or (0, None)"),
]
Range = tuple[float, float]


def range_of(bounds: Bounds | None, found: Iterable[Sample]) -> Range:
    """The lowest and highest possible scores, which no score may pass."""
    low, high = _in_order(bounds or UNBOUNDED)
    for sample in found:
        if (sample.runs["score"] < low).any():
            raise ValueError(f"{sample.player} has a score below the bound of {low:g}.")
        if (sample.runs["score"] > high).any():
            raise ValueError(f"{sample.player} has a score above the bound of {high:g}.")
    return low, high


def mean_interval(sample: Sample, level: float, bounds: Range = UNBOUNDED) -> Interval:
    """Gaffke's limit at an end that is bounded; else an exact binomial one, or Student's t."""
    variance, freedom = sample.error
    if np.isnan(variance):
        return NO_INTERVAL
    x, tail = sample.array, (1 - level) / 2
    half = float(special.stdtrit(freedom, 1 - tail) * np.sqrt(variance))
    low, high = sample.mean - half, sample.mean + half
    mark = sample.pass_mark or (1.0 if sample.is_share and sample.unit != "run" else None)
    if mark and (sample.pass_mark or not half):
        low, high = mark * _binomial(sample, mark, tail)
    elif mark:
        low, high = max(low, 0), min(high, mark)
    if not sample.stated:
        # Gaffke's bound sees only the units, so the luck of the batches is added to it.
        more = special.stdtrit(sample.extra.freedom, 1 - tail) * np.sqrt(sample.extra.value)
        if math.isfinite(bounds[0]):
            low = sample.mean - math.hypot(sample.mean - gaffke(x, bounds[0], tail), more)
        if math.isfinite(bounds[1]):
            high = sample.mean + math.hypot(sample.mean + gaffke(-x, -bounds[1], tail), more)
    if not half and not mark and (sample.stated or math.inf in map(abs, bounds)):
        return NO_INTERVAL
    return Interval(max(low, bounds[0]), min(high, bounds[1]), level)


def _binomial(sample: Sample, mark: float, tail: float) -> Floats:
    """Clopper and Pearson's, on as many trials as give the variance seen (Korn and Graubard)."""
    rate, (variance, freedom) = sample.mean / mark, sample.error
    trials = float(sample.n)
    if variance > 0:
        trials = rate * (1 - rate) * mark**2 / variance
        trials *= (special.ndtri(tail) / special.stdtrit(freedom, tail)) ** 2
        if not sample.extra.value:  # independent units are at worst coin tosses
            trials = max(trials, sample.n)
        trials = min(trials, len(sample.finished))
    passes, fails = rate * trials, (1 - rate) * trials
    low = special.betaincinv(passes, fails + 1, tail) if passes > 0 else 0
    high = special.betaincinv(passes + 1, fails, 1 - tail) if fails > 0 else 1
    return np.array([low, high])


def gaffke(x: Floats, floor: float, tail: float) -> float:
    """A lower limit that needs only a floor: the Bayesian bootstrap's, with the floor added."""
    x = np.append(x, floor)
    if is_constant(x):
        return floor
    values, counts = np.unique(x, return_counts=True)
    if len(values) == 2:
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


def unseen_collapse(found: Iterable[Sample]) -> str:
    """How common a collapse could be and still not have been seen, where that is a danger."""
    sizes = [s.n for s in found if s.n > 1 and s.design.is_seeded and not s.pass_mark]
    if not sizes:
        return ""
    share = 1 - UNSEEN ** (1 / min(sizes))
    return (
        f"A collapse as common as {100 * share:.2g}% of runs could have gone unseen in "
        f"{counted(min(sizes), 'run')}; bounds on the score would allow for that"
    )
