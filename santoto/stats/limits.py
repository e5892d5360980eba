"""Intervals for one player: those that hold for scores of any shape, and others by name."""

from __future__ import annotations

import itertools
import math
import warnings
from collections.abc import Iterator
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from pydantic import Field
from scipy import special

from santoto.arguments import Probability, Whole, checked, listed, takes
from santoto.stats.samples import Bounds, Floats, Sample, Variance, samples
from santoto.stats.tables import Score, Table, is_true
from santoto.stats.wording import NOMINAL_ONLY, as_percent, counted, joined, noted, plural

DRAWS = 20_000  # so that a tail of 2.5% is found to within a tenth of a point
MOST_DISTINCT = 300  # scores; past this the draws are slow, and their mean is nearly normal
RESAMPLED_AT_ONCE = 10_000_000  # scores: 80 MB
BOOTSTRAP_NEEDS = 30  # runs; with fewer, its intervals are too narrow
Statistic = Literal["mean", "median", "iqm"]
Statistics = Annotated[
    Statistic | list[Statistic], takes("'mean', 'median', 'iqm' or a list of these")
]
# With fewer, a tail of 2.5% rests on one or two.
Resamples = Annotated[int, Field(ge=100, le=10**6), takes("a whole number from 100 to a million")]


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
    half = Variance(x.var(axis=-1, ddof=1) / n, n - 1).half_width((1 - level) / 2)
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
    below = above = sample.extra.half_width(tail)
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


def median_method(found: list[Sample], level: float) -> str:
    """How these players' medians got their intervals, and at which levels."""
    found = [sample for sample in found if sample.n > 1]
    if not found:
        return "Medians have no intervals"
    levels = [guaranteed(min(sample.n, sample.by_batch.n), level) for sample in found]
    span = " to ".join(map(as_percent, dict.fromkeys([min(levels), max(levels)])))
    units = ["participant" if s.only and s.participants else s.unit for s in found]
    batches = [str(sample.batches.name) for sample in found if len(sample.batches) > 1]
    over = [" or ".join(map(plural, dict.fromkeys(units))), *map(plural, batches[:1])]
    return f"Medians have exact {span} intervals over {joined(over)}"


def mean_method(found: list[Sample], level: float) -> str:
    """The same for their means."""
    if limits := next((s.limits for s in found if s.limits and s.n > 1), None):
        scores = f"for scores from {limits[0]:g} to {limits[1]:g}"
        return f"Means have {as_percent(level)} Gaffke intervals {scores}"
    if any(sample.stated for sample in found):
        return f"Means have {as_percent(level)} t intervals from their stated standard errors"
    return "Means have no intervals" + ("" if found[0].limits else " without a known range")


def in_measure(sample: Sample) -> str:
    """The end of a method's sentence, which says what the scores are and which way is better."""
    measure = f", in {sample.measure.lower()}" if sample.measure else ""
    return measure + ("; lower is better" if sample.design.lower_is_better else "")


def too_few(sample: Sample) -> str:
    """Why a player with fewer than two scores has no interval."""
    if sample.stated:
        return "only a mean and its standard error are known"
    return "one run, so no interval" if sample.n else "no finished run"


@checked
def intervals(
    table: Table,
    statistic: Statistics = "mean",
    method: Literal["t", "percentile", "basic", "bca"] | None = None,
    *,
    score: Score = None,
    level: Probability = 0.95,
    resamples: Resamples = 10_000,
    seed: Whole = 0,
    bounds: Bounds | None = None,
    lower_is_better: bool = False,
) -> pd.DataFrame:
    """Estimate each player's mean, median or interquartile mean, with an interval.

    - `statistic` is `"mean"`, `"median"` or `"iqm"`, or a list of these.
    - Without a `method`, you get only the leaderboard's intervals, which hold for any scores.
      `"t"` is Student's for the mean and Yuen's for the interquartile mean. `"percentile"`,
      `"basic"` and `"bca"` are SciPy's bootstraps. On a few real runs, these all cover less than
      they claim.
    - `resamples` and `seed` are for the bootstrap.
    - `score`, `level`, `bounds` and `lower_is_better` are as for `leaderboard`.

    The result has a row for each player and statistic, with the columns `statistic`, `n`,
    `estimate`, `low`, `high`, `level` and `note`. The method is named under the table, and in
    `attrs["method"]`.
    """
    wanted, rows = listed(statistic, "statistic"), []
    if method == "t" and "median" in wanted:
        raise ValueError("A median has no t interval. Leave out method for its exact one.")
    found = samples(table, score, lower_is_better, bounds)
    units = set().union(*(sample.units for sample in found))
    for sample, name in itertools.product(found, wanted):
        is_known = sample.n and (name == "mean" or not sample.stated)
        estimate = float(_STATISTICS[name](sample.array)) if is_known else np.nan
        if method:
            interval = _by_name(sample, name, method, level, resamples, seed)
        else:
            interval = _EXACT[name](sample, level) if name in _EXACT else NO_INTERVAL
        notes = [*_interval_notes(sample, interval, method), *sample.caveats]
        if not sample.design.is_seeded and 1 < len(sample.units) < len(units):
            notes.append(f"over only {sample.n:,} of {counted(len(units), sample.unit)}")
        rows.append([sample.player, name, sample.n, estimate, *interval, "; ".join(notes)])
    columns = ["player", "statistic", "n", "estimate", "low", "high", "level", "note"]
    if method:
        kind = "t" if method == "t" else f"bootstrap ({method}, {resamples:,} resamples)"
        said = f"Nominal {as_percent(level)} {kind} intervals, which a rare collapse can upset"
    else:
        each = {"mean": mean_method(found, level), "median": median_method(found, level)}
        said = ". ".join(each.get(name, "Interquartile means have no intervals") for name in wanted)
    said += in_measure(found[0])
    return noted(pd.DataFrame(rows, columns=columns).set_index("player"), said, method=said)


def _iqm(x: Floats, axis: int = -1) -> Floats:
    """Sorted, unlike SciPy's, so that resamples which tie are not parted by rounding."""
    n = x.shape[axis]
    return np.asarray(np.sort(x, axis).take(range(n // 4, n - n // 4), axis).mean(axis))


_STATISTICS: dict[str, Any] = {"mean": np.mean, "median": np.median, "iqm": _iqm}
_EXACT = {"mean": mean_interval, "median": median_interval}


def _by_name(
    sample: Sample, statistic: str, method: str, level: float, resamples: int, seed: int
) -> Interval:
    from scipy import stats  # which is slow to load

    x = np.sort(sample.array)
    if not Variance.of_mean(x).value:
        return NO_INTERVAL
    with warnings.catch_warnings(action="ignore"):  # where it finds no interval, a note says so
        if method != "t":
            options = {"n_resamples": resamples, "confidence_level": level, "method": method}
            batch = math.ceil(RESAMPLED_AT_ONCE / len(x))
            found = stats.bootstrap((x,), _STATISTICS[statistic], rng=seed, batch=batch, **options)
            ends = found.confidence_interval
        elif statistic == "mean":
            ends = sample.mean + np.array([-1, 1]) * sample.error.half_width((1 - level) / 2)
        else:
            test = stats.ttest_ind(x, np.zeros_like(x), trim=0.25, equal_var=False)
            ends = test.confidence_interval(level)
    low, high = np.clip(ends, *sample.limits or (-np.inf, np.inf))
    return Interval(low, high, level) if low < high else NO_INTERVAL


def _interval_notes(sample: Sample, interval: Interval, method: str | None) -> Iterator[str]:
    if interval is NO_INTERVAL:
        why = "mostly identical scores" if method else 'no exact interval, but method="t" gives one'
        yield too_few(sample) if sample.n < 2 else why
        return
    if method not in (None, "t") and sample.n < BOOTSTRAP_NEEDS:
        yield f"covers less than it claims below {BOOTSTRAP_NEEDS} runs"
    if method and len(sample.batches) > 1:
        yield f"holds for these {plural(str(sample.batches.name))} only"
    if is_true(sample.runs, "adaptive").any():
        yield NOMINAL_ONLY
