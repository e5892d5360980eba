"""One contrast of cell means, averaged over settings, from an array with gaps."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import special

from santoto.stats.differences import Flags
from santoto.stats.samples import Floats, Variance

UNKNOWN = Variance(np.nan, np.nan)


class Contrast(NamedTuple):
    """An estimate, and what it rests on."""

    estimate: float
    error: Variance
    used: Flags  # settings × cells × units: the scores that count
    unpaired: bool = False  # whether the cells of some setting met different units
    borrowed: bool = False  # whether some setting has one unit, and so no spread of its own

    @property
    def counts(self) -> Floats:
        """The units in the thinnest cell of each setting that counts."""
        counts = self.used.sum(axis=2).min(axis=1)
        return np.asarray(counts[counts > 0], dtype=float)


def contrast(scores: Floats, signs: Floats, like_terms: bool = False) -> Contrast:
    """The mean over settings of the cells' means times `signs`, with errors clustered by unit.

    `scores` is settings × cells × units. Without gaps this is the t test of each unit's own
    contrast, and if no unit is shared it is Welch's. With `like_terms`, units are different
    problems, and only shared ones are evidence.

    >>> scores = np.array([[[5.0, 7, 12], [4, 5, 9]]])
    >>> contrast(scores, np.array([1, -1])).estimate
    2.0
    """
    used = np.isfinite(scores)
    values: list[float] = []  # the contrast in each setting that has one
    terms: list[Floats] = []  # the series whose means add up to those
    lone: dict[int, int] = {}  # for each value that hangs on one unit, that unit
    unpaired = False
    for cells, present in zip(scores, used, strict=True):
        shared, fewest = present.all(axis=0), present.sum(axis=1).min()
        if shared.any() and (like_terms or shared.sum() >= fewest / 2):
            own = (signs @ cells)[None]
            present &= shared
        elif fewest and not like_terms:
            own, unpaired = signs[:, None] * cells, True
        else:
            present[:] = False
            continue
        sizes = np.isfinite(own).sum(axis=1)
        if sizes.min() > 1:
            terms += list(own)
        else:
            lone[len(values)] = int(np.isfinite(own[sizes.argmin()]).argmax())
        values.append(float((np.nansum(own, axis=1) / sizes).sum()))
    if not values:
        return Contrast(np.nan, UNKNOWN, used)

    # A setting with one unit is measured against those that do not hang on that unit, as a survey
    # collapses strata. Real differences between settings then count as noise, which errs wide.
    centres = [float(np.nanmean(term)) for term in terms]
    for setting, unit in lone.items():
        terms.append(np.where(np.arange(scores.shape[2]) == unit, values[setting], np.nan))
        others = [value for i, value in enumerate(values) if lone.get(i) != unit]
        centres.append(float(np.mean(others)) if others else np.nan)
    error = UNKNOWN
    if np.isfinite(centres).all() and not (unpaired and len(lone) == len(values)):
        residuals = (np.array(terms) - np.array(centres)[:, None]) / len(values)
        error = _jackknife(residuals, rounding=1e-12 * np.abs(scores[used]).max())
    return Contrast(float(np.mean(values)), error, used, unpaired, bool(lone))


def _jackknife(residuals: Floats, rounding: float) -> Variance:
    """The variance of a sum of means, from their residuals: terms × units, with gaps.

    The jackknife leaves out a whole unit at a time, so terms may be correlated in any way within
    it. The degrees of freedom are Satterthwaite's, from each term's spread.
    """
    present = np.isfinite(residuals).astype(float)
    n = present.sum(axis=1)
    freedom, overlap = np.maximum(n - 1, 1), present @ present.T
    linked = (overlap @ present > 0).sum(axis=1)  # its units, and those of the terms that it meets
    scale = np.where(n > 1, np.sqrt(1 - 1 / linked) / freedom, 1)
    scaled = np.nan_to_num(residuals) * scale[:, None]
    by_unit, most = scaled.sum(axis=0), present.any(axis=0).sum() - 1
    if np.abs(by_unit).max() <= rounding:
        return Variance(0.0, most)
    # For two terms, the trace of the product of the matrices that centre them.
    centring = np.where(n > 1, 1 / n, 0)
    traces = overlap * (1 - centring[:, None] - centring + overlap * np.outer(centring, centring))
    spreads = (scaled**2).sum(axis=1) / freedom
    satterthwaite = (spreads @ freedom) ** 2 / (spreads @ traces @ spreads)
    return Variance(float(by_unit @ by_unit), min(satterthwaite, most))


def for_pass_or_fail(found: Contrast, mark: float) -> Contrast:
    """With a win and a loss added (Bonett and Price), so that a clean sweep has a variance too."""
    if np.isnan(found.error.value):
        return found
    n = min(found.used.any(axis=0).sum(axis=1))
    added = 2 * (mark / n) ** 2 + 2 * found.estimate**2 / (n * (n + 2))
    variance = found.error.value * (n - 1) / n + added
    return found._replace(error=Variance(variance, found.error.freedom + 2))


def half_widths(found: list[Contrast], level: float) -> Floats:
    """Of t intervals that all hold together (Bonferroni); NaN where no spread was seen."""
    variance, freedom = np.array([each.error for each in found], dtype=float).T
    variance[variance == 0] = np.nan
    tail = (1 - level) / 2 / max(np.isfinite(variance).sum(), 1)
    return np.asarray(special.stdtrit(freedom, 1 - tail) * np.sqrt(variance))
