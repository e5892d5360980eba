"""Control variates: taking out of the scores what a known piece of luck explains."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy import special

from santoto.stats.samples import Sample, is_constant, unit_keys

FEWEST = 5  # scores; with fewer, the slope costs more than it saves
SHOWN_AT = 0.01  # strict, since choosing a method by its result flatters the interval


def controlled(group: list[Sample]) -> list[Sample] | None:
    """The players, with scores net of the `control_variate` column where they can be; or None."""
    fits = [_fit(sample) for sample in group]
    if not any(fits):
        return None
    return [fit[0] if fit else sample for fit, sample in zip(fits, group, strict=True)]


def where_it_helps(group: list[Sample]) -> list[Sample]:
    """The same if a slope is clearly seen, and otherwise the players as they are."""
    p_values = [fit[1] for fit in map(_fit, group) if fit]
    is_shown = bool(p_values) and min(p_values) < SHOWN_AT / len(p_values)
    return (controlled(group) or group) if is_shown else group


def _fit(sample: Sample) -> tuple[Sample, float] | None:
    """A regression on the control, which averages 0, and the p-value of its slope.

    The new values have the intercept as their mean, and its standard error as theirs.
    """
    runs, n = sample.finished, sample.n
    if n < FEWEST or sample.unit == "run" or sample.pass_mark or "control_variate" not in runs:
        return None
    by_unit = (
        runs["control_variate"].astype(float).groupby(unit_keys(runs, sample.unit), sort=False)
    )
    control = by_unit.mean(skipna=False).to_numpy()
    if not np.isfinite(control).all() or is_constant(control):
        return None
    centred = control - control.mean()
    size = centred @ centred
    slope = centred @ sample.array / size
    residuals = sample.values - sample.mean - slope * centred
    widening = np.sqrt((n - 1) / (n - 2) * (1 + n * control.mean() ** 2 / size))
    values = sample.mean - slope * control.mean() + widening * residuals
    error = np.sqrt(residuals @ residuals / (n - 2) / size)
    p = 2 * special.stdtr(n - 2, -abs(slope) / max(error, 1e-300))
    return replace(sample, values=values, controlled=True), float(p)
