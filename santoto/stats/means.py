"""The interval for one player's mean, by the method that its scores call for."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy import special

from santoto.stats.arguments import is_number, refusal
from santoto.stats.onesample import Interval
from santoto.stats.samples import Floats, Sample, is_constant
from santoto.stats.wording import counted

Bounds = tuple[float, float]
UNBOUNDED = (-math.inf, math.inf)
NO_INTERVAL = Interval(np.nan, np.nan, np.nan)
DRAWS = 20_000  # so that a tail of 2.5% is found to within a tenth of a point
MOST_DISTINCT = 300  # scores; past this the draws are slow, and their mean is nearly normal
UNSEEN = 0.05  # a collapse "could have gone unseen" if the chance of that is at least this


def checked_bounds(bounds: Any, found: Iterable[Sample], floor: float | None = None) -> Bounds:
    """The lowest and highest possible scores, which no score may pass. None is no bound."""
    if bounds is not None and floor is not None:
        raise ValueError("floor is the lower of the bounds. Give one or the other.")
    if floor is not None and not (is_number(floor) and floor < math.inf):
        raise refusal("floor", "a number, the lowest possible score", floor)
    ends = (floor, None) if bounds is None else bounds
    is_pair = isinstance(ends, tuple | list) and len(ends) == 2
    if not is_pair or not all(end is None or is_number(end) for end in ends):
        raise refusal("bounds", "the lowest and highest possible scores, such as (0, 100)", bounds)
    low = -math.inf if ends[0] is None else float(ends[0])
    high = math.inf if ends[1] is None else float(ends[1])
    if not low < high:
        raise refusal("bounds", "in order, with the lower below the upper", bounds)
    for sample in found:
        if (sample.runs["score"] < low).any():
            raise ValueError(f"{sample.player} has a score below the floor of {low:g}.")
        if (sample.runs["score"] > high).any():
            raise ValueError(f"{sample.player} has a score above the bound of {high:g}.")
    return low, high


def mean_interval(sample: Sample, level: float, bounds: Bounds = UNBOUNDED) -> Interval:
    """Gaffke's limit at an end that is bounded; else an exact binomial one, or Student's t."""
    variance, freedom = sample.error
    if np.isnan(variance):
        return NO_INTERVAL
    x, tail = sample.array, (1 - level) / 2
    half = float(special.stdtrit(freedom, 1 - tail) * np.sqrt(variance))
    low, high = sample.mean - half, sample.mean + half
    mark = sample.pass_mark or _unit_scale(sample)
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


def _unit_scale(sample: Sample) -> float | None:
    """Tasks whose scores all lie from 0 to 1 are taken to be scored on that scale."""
    over_tasks = sample.unit != "run" and not sample.design.is_seeded
    return 1.0 if over_tasks and sample.array.min() >= 0 and sample.array.max() <= 1 else None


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
