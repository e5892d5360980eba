"""The uncertainty of every pairwise difference, from a players × occasions array with gaps."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from santoto.stats.samples import Floats

PRIOR_RUNS = 4.5  # the most that other players' spread may count for
UNUSUAL = 0.02  # a player whose spread is less likely than this, beside the others', borrows less


class Differences(NamedTuple):
    """Square arrays: row minus column."""

    estimate: Floats
    variance: Floats
    freedom: Floats
    shared: Floats  # sampling units played by both

    def p_values(self) -> Floats:
        """Two-sided; NaN where there is no spread to judge by."""
        with np.errstate(divide="ignore", invalid="ignore"):
            t = np.where(self.variance > 0, np.abs(self.estimate) / np.sqrt(self.variance), np.nan)
        return np.asarray(2 * special.stdtr(self.freedom, -t))


def moderated(variances: Floats, freedom: Floats) -> tuple[Floats, Floats]:
    """Variances shrunk towards their mean, along the last axis, and their degrees of freedom.

    A few runs say little about a spread, so players borrow from each other; but less, the more
    their spreads are seen to differ (Smyth's moment estimate). One far noisier than the rest, as
    a model is beside scripts, borrows almost nothing.
    """
    k = variances.shape[-1]
    pool = variances.mean(axis=-1, keepdims=True)
    # The floor keeps a player without any spread from counting as infinitely unlike the rest.
    floor = pool * 1e-4 + 1e-300
    logs = np.log(np.maximum(variances, floor))
    logs = logs - special.digamma(freedom / 2) + np.log(freedom / 2)
    noise = special.zeta(2, freedom / 2).mean(axis=-1, keepdims=True)
    seen = logs.var(axis=-1, ddof=1, keepdims=True) if k > 1 else noise
    excess = np.maximum(seen - noise * (1 + 2 * np.sqrt(2 / max(k - 1, 1))), 1e-9)
    prior = np.minimum(PRIOR_RUNS, 1 / excess + np.sqrt(1 + 4 * excess) / excess)
    prior = np.minimum(prior, max(k - 2, 0))  # two players get Welch's own test
    others = (k * pool - variances) / max(k - 1, 1)
    their_freedom = np.maximum(freedom.sum(axis=-1, keepdims=True) - freedom, 1)
    as_noisy = special.fdtrc(freedom, their_freedom, variances / np.maximum(others, floor))
    prior = prior * np.minimum(as_noisy / UNUSUAL, 1)
    return (prior * pool + freedom * variances) / (prior + freedom), prior + freedom


def welch(variances: Floats, freedom: Floats, counts: Floats) -> tuple[Floats, Floats]:
    """The variance of each difference of means, and its degrees of freedom."""
    of_mean = variances / counts
    wobble = of_mean**2 / freedom
    total = of_mean[..., :, None] + of_mean[..., None, :]
    return total, total**2 / np.maximum(wobble[..., :, None] + wobble[..., None, :], 1e-300)


def pair_variances(scores: Floats) -> tuple[Floats, Floats]:
    """For each pair, how many occasions it shares and the variance of its differences there."""
    present = np.isfinite(scores).astype(float)
    centred = np.nan_to_num(scores - np.nanmean(scores, axis=1, keepdims=True))
    shared, sums, squares = present @ present.T, centred @ present.T, centred**2 @ present.T
    deviation = squares + squares.T - 2 * centred @ centred.T
    deviation -= (sums - sums.T) ** 2 / np.maximum(shared, 1)
    deviation[deviation < 1e-12 * (squares + squares.T)] = 0
    np.fill_diagonal(shared, 0)
    return shared, deviation / np.maximum(shared - 1, 1)


def own_spread(scores: Floats) -> tuple[Floats, Floats]:
    """Each player's variance net of the days that it shares with others, moderated.

    A pair's differences vary by the sum of the two players' own variances; this solves those
    equations (Grubbs' estimator). One who shares too little keeps its whole variance.
    """
    shared, of_pair = pair_variances(scores)
    weight = np.maximum(shared - 1, 0)
    system = weight + np.diag(weight.sum(axis=1))
    own = np.linalg.lstsq(system, (weight * of_pair).sum(axis=1), rcond=1e-9)[0]
    linked, whole = weight.max(axis=1), np.isfinite(scores).sum(axis=1) - 1.0
    # The solution can dip below zero, but nobody is much steadier than their closest pair shows.
    closest = np.where(weight > 0, of_pair, of_pair.max()).min(axis=1)
    raised = np.where(linked > 0, np.maximum(own, closest / 4), 0)
    own = raised * max(own.sum(), 0) / max(raised.sum(), 1e-300)  # their total was unbiased
    variances = np.where(linked > 0, own, np.nanvar(scores, axis=1, ddof=1))
    return moderated(variances, np.where(linked > 0, linked, whole))


def differences(scores: Floats) -> Differences:
    """Welch's comparison on moderated variances, less the part that shared days cancel.

    Every player needs two scores or more.
    """
    counts = np.isfinite(scores).sum(axis=1).astype(float)
    means = np.nanmean(scores, axis=1)
    whole = moderated(np.nanvar(scores, axis=1, ddof=1), counts - 1)
    variance, freedom = welch(*whole, counts)
    freedom = np.minimum(freedom, (counts - 1).sum())
    shared, of_pair = pair_variances(scores)
    own = own_spread(scores)
    # Among many players it shows if the days hardly matter, and then pairing only adds noise.
    days_matter = len(scores) < 8 or own[0].sum() < 0.9 * whole[0].sum()
    if (shared > 1).any() and days_matter:
        paired, paired_freedom = welch(*own, counts)
        # With many shared days a pair's own differences speak for themselves.
        trust = np.maximum(shared - 3, 0) / (shared + 1)
        paired += trust * (of_pair * (1 / counts[:, None] + 1 / counts) / 2 - paired)
        partners = np.maximum(shared - 1, 0).sum(axis=1)
        borrowed = 3 * PRIOR_RUNS * (1 - trust)
        most = np.minimum(np.maximum(partners[:, None], partners), shared - 1 + borrowed)
        overlap = np.where(shared > 1, 2 * shared / (counts[:, None] + counts), 0)
        variance = variance + overlap * (paired - variance)
        freedom = freedom + overlap * (np.minimum(paired_freedom, most) - freedom)
    return Differences(means[:, None] - means, variance, freedom, shared)


def holm(p_values: Floats) -> Floats:
    """A square array of p-values, adjusted for testing all of its pairs. NaN stays NaN."""
    rows, columns = np.nonzero(np.triu(np.isfinite(p_values), 1))
    order = np.argsort(p_values[rows, columns])
    rows, columns = rows[order], columns[order]
    steps = np.maximum.accumulate(p_values[rows, columns] * np.arange(len(rows), 0, -1))
    adjusted = np.full_like(p_values, np.nan)
    adjusted[rows, columns] = adjusted[columns, rows] = np.minimum(steps, 1)
    return adjusted


def beaten(found: Differences, level: float) -> NDArray[np.bool_]:
    """Where the row is shown to be better than the column, all claims holding together."""
    return (holm(found.p_values()) < 1 - level) & (found.estimate > 0)
