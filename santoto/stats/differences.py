"""The uncertainty of every pairwise difference, from a players × occasions array with gaps."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from santoto.stats.samples import Floats, Variance

Flags = NDArray[np.bool_]

# The constants below were chosen on the cases in benchmarks/calibration.py.
PRIOR_RUNS = 4.5  # the most that others' spread counts for: more, and a noisy player loses coverage
UNUSUAL = 0.02  # a player whose spread is less likely than this, beside the others', borrows less
MANY_PLAYERS = 8  # enough to show whether days matter at all
WORTH_PAIRING = 0.9  # if players' own variance is more of the whole, pairing only adds noise
STEADIEST = 0.25  # of its closest pair's variance: half is expected, and few runs can halve that
FEWEST_TO_BORROW = 3  # scores; two cannot show that a player is far noisier than the rest
OWN_FROM = 3  # shared days past which a pair's own differences begin to speak for themselves


class Differences(NamedTuple):
    """Square arrays: row minus column."""

    estimate: Floats
    variance: Floats
    freedom: Floats
    shared: Floats  # sampling units played by both
    paired: Flags  # whether it rests on those alone

    def p_values(self) -> Floats:
        """Two-sided; NaN where there is no spread to judge by."""
        with np.errstate(divide="ignore", invalid="ignore"):
            t = np.where(self.variance > 0, np.abs(self.estimate) / np.sqrt(self.variance), np.nan)
        return np.asarray(2 * special.stdtr(self.freedom, -t))


class Pairs(NamedTuple):
    """For each pair, the occasions that it shares, and its differences' mean and variance there."""

    shared: Floats
    mean: Floats
    variance: Floats


def pairs_of(scores: Floats) -> Pairs:
    """From sums of products, so that no array is players × players × occasions."""
    present = np.isfinite(scores).astype(float)
    means = np.nanmean(scores, axis=1, keepdims=True)
    centred = np.nan_to_num(scores - means)
    shared, sums, squares = present @ present.T, centred @ present.T, centred**2 @ present.T
    offset = (sums - sums.T) / np.maximum(shared, 1)
    deviation = squares + squares.T - 2 * centred @ centred.T - offset**2 * shared
    rounding = 1e-12 * (squares + squares.T) + 1e-24 * shared * (means**2 + means.T**2)
    deviation[deviation < rounding] = 0
    np.fill_diagonal(shared, 0)
    return Pairs(shared, means - means.T + offset, deviation / np.maximum(shared - 1, 1))


def own_differences(scores: Floats, like_terms: bool = False) -> Differences:
    """The paired t test where most of the fewer occasions are shared, and otherwise Welch's.

    With `like_terms`, occasions are different problems, and only shared ones are evidence.
    Every player needs two scores or more.
    """
    counts, means, pairs = _counts(scores), np.nanmean(scores, axis=1), pairs_of(scores)
    paired = pairs.shared > 1
    if not like_terms:
        paired &= pairs.shared > np.minimum(counts[:, None], counts) / 2
    unpaired = _welch(_spreads(scores), counts - 1, counts[:, None])
    variance = np.nan if like_terms else unpaired.value
    return Differences(
        estimate=np.where(paired, pairs.mean, means[:, None] - means),
        variance=np.where(paired, pairs.variance / np.maximum(pairs.shared, 1), variance),
        freedom=np.where(paired, pairs.shared - 1, unpaired.freedom),
        shared=pairs.shared,
        paired=paired,
    )


def differences(scores: Floats, like_terms: bool = False) -> Differences:
    """The same on moderated variances, which borrow from the other players."""
    plain, counts = own_differences(scores, like_terms), _counts(scores)
    shared = plain.shared
    used = np.where(plain.paired, shared, counts[:, None])
    whole, own = moderated(_spreads(scores), counts - 1), own_spread(scores)
    variance, freedom = _welch(*whole, used)
    freedom = np.minimum(freedom, (counts - 1).sum())
    if len(scores) < MANY_PLAYERS or own[0].sum() < WORTH_PAIRING * whole[0].sum():
        net, net_freedom = _welch(*own, used)
        trust = np.maximum(shared - OWN_FROM, 0) / (shared + 1)
        net += trust * (plain.variance - net)
        # A pair can borrow from both players' other pairs, and from the pool.
        partners = np.maximum(shared - 1, 0).sum(axis=1)
        borrowed = 3 * PRIOR_RUNS * (1 - trust)
        most = np.minimum(np.maximum(partners[:, None], partners), shared - 1 + borrowed)
        variance = np.where(plain.paired, net, variance)
        freedom = np.where(plain.paired, np.minimum(net_freedom, most), freedom)
    # Welch's degrees of freedom are too many for such a pair, so it gets the fewest (Hsu's test).
    fewer = np.minimum(counts[:, None], counts)
    variance = np.where(fewer < FEWEST_TO_BORROW, plain.variance, variance)
    freedom = np.where(fewer < FEWEST_TO_BORROW, fewer - 1, freedom)
    variance[np.isnan(plain.variance)] = np.nan
    return plain._replace(variance=variance, freedom=freedom)


def pass_or_fail_differences(scores: Floats, like_terms: bool, mark: float) -> Differences:
    """With two results added to each sample, so that a clean sweep has a variance too.

    Paired, they are a win and a loss (Bonett–Price); else a pass and a fail (Agresti–Caffo).
    Those methods also draw the estimate towards 0; widening the variance gives the same test.
    """
    plain, counts = own_differences(scores, like_terms), _counts(scores)
    n, gap = np.maximum(plain.shared, 1), plain.estimate
    squares = plain.variance * n * (n - 1) + n * gap**2
    paired = (squares + 2 * mark**2 - (n * gap) ** 2 / (n + 2)) / n**2
    total = np.nansum(scores, axis=1) + mark
    each = (np.nansum(scores**2, axis=1) + mark**2 - total**2 / (counts + 2)) / counts**2
    variance = np.where(plain.paired, paired, each[:, None] + each)
    freedom = np.where(plain.paired, n + 1, counts[:, None] + counts + 2)
    variance[np.isnan(plain.variance)] = np.nan
    return plain._replace(variance=variance, freedom=freedom)


def moderated(variances: Floats, freedom: Floats) -> tuple[Floats, Floats]:
    """Variances shrunk towards their mean, and their degrees of freedom.

    A few runs say little about a spread, so players borrow from each other; but less, the more
    their spreads are seen to differ (Smyth's moment estimate). One far noisier than the rest, as
    a model is beside scripts, borrows almost nothing.
    """
    k, pool = len(variances), variances.mean()
    # The floor keeps a player without any spread from counting as infinitely unlike the rest.
    floor = pool * 1e-4 + 1e-300
    logs = np.log(np.maximum(variances, floor))
    logs = logs - special.digamma(freedom / 2) + np.log(freedom / 2)
    noise = special.zeta(2, freedom / 2).mean()  # the variance of such logs, if all are alike
    seen = logs.var(ddof=1) if k > 1 else noise
    two_errors = 2 * np.sqrt(2 / max(k - 1, 1))  # of a variance from k values, relative to it
    excess = max(seen - noise * (1 + two_errors), 1e-9)
    prior = min(PRIOR_RUNS, (1 + np.sqrt(1 + 4 * excess)) / excess)  # inverts the trigamma function
    prior = min(prior, max(k - 2, 0))  # two players get Welch's own test
    others = (k * pool - variances) / max(k - 1, 1)
    their_freedom = np.maximum(freedom.sum() - freedom, 1)
    as_noisy = special.fdtrc(freedom, their_freedom, variances / np.maximum(others, floor))
    weight = prior * np.minimum(as_noisy / UNUSUAL, 1)
    return (weight * pool + freedom * variances) / (weight + freedom), weight + freedom


def own_spread(scores: Floats) -> tuple[Floats, Floats]:
    """Each player's variance net of the days that it shares with others, moderated.

    A pair's differences vary by the sum of the two players' own variances; this solves those
    equations (Grubbs' estimator). One who shares too little keeps its whole variance.
    """
    shared, _, of_pair = pairs_of(scores)
    weight = np.maximum(shared - 1, 0)
    system = weight + np.diag(weight.sum(axis=1))
    own = np.linalg.lstsq(system, (weight * of_pair).sum(axis=1), rcond=1e-9)[0]
    linked = weight.max(axis=1)
    # The solution can dip below zero.
    closest = np.where(weight > 0, of_pair, of_pair.max()).min(axis=1)
    raised = np.where(linked > 0, np.maximum(own, STEADIEST * closest), 0)
    own = raised * max(own.sum(), 0) / max(raised.sum(), 1e-300)  # their total was unbiased
    variances = np.where(linked > 0, own, _spreads(scores))
    return moderated(variances, np.where(linked > 0, linked, _counts(scores) - 1))


def _counts(scores: Floats) -> Floats:
    return np.asarray(np.isfinite(scores).sum(axis=1), dtype=float)


def _spreads(scores: Floats) -> Floats:
    variances = np.nanvar(scores, axis=1, ddof=1)
    is_rounding = variances < 1e-24 * np.nanmean(scores, axis=1) ** 2
    return np.where(is_rounding, 0, variances)


def _welch(variances: Floats, freedom: Floats, used: Floats) -> Variance:
    """`used` is how many scores of the row's player count against the column's."""
    rows = Variance(variances[:, None] / used, freedom[:, None])
    return rows.plus(Variance(rows.value.T, freedom))


def holm(p_values: Floats) -> Floats:
    """A square array of p-values, adjusted for testing all of its pairs. NaN stays NaN."""
    rows, columns = np.nonzero(np.triu(np.isfinite(p_values), 1))
    order = np.argsort(p_values[rows, columns])
    rows, columns = rows[order], columns[order]
    steps = np.maximum.accumulate(p_values[rows, columns] * np.arange(len(rows), 0, -1))
    adjusted = np.full_like(p_values, np.nan)
    adjusted[rows, columns] = adjusted[columns, rows] = np.minimum(steps, 1)
    return adjusted


def strengths(gaps: Floats, weights: Floats) -> Floats:
    """A score for each player whose differences best fit the gaps (Massey's least squares).

    If everyone met the same occasions, these are their means less a constant.
    """
    identity = np.eye(gaps.shape[-1])
    system = identity * weights.sum(axis=-1, keepdims=True) - weights + 1  # the 1 fixes their sum
    return np.asarray(np.linalg.solve(system, (weights * gaps).sum(axis=-1, keepdims=True))[..., 0])
