"""How sure a difference is: the t tests and the sign test, on arrays of scores with gaps."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from santoto.stats.limits import order_limits
from santoto.stats.samples import UNKNOWN, Floats, Variance

Flags = NDArray[np.bool_]

PAIRINGS = 16  # of runs that have no partner, so that little hangs on any one of them
ROUNDING = 1e-12  # of a score: a smaller gap is a tie
SIGNS = np.array([1, -1, -1, 1])  # of the cells of an interaction, or the first two for an effect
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
    variance: Floats  # NaN where the runs cannot tell
    freedom: Floats
    shared: Floats  # sampling units played by both
    paired: Flags  # whether it rests on those alone

    def p_values(self) -> Floats:
        """Two-sided; NaN where there is no spread to judge by."""
        t = np.abs(self.estimate) / np.sqrt(np.where(self.variance > 0, self.variance, np.nan))
        return np.asarray(2 * special.stdtr(self.freedom, -t))


def differences(scores: Floats, like_terms: bool = False, mark: float | None = None) -> Differences:
    """Every pair's, from players × occasions. Each player needs two scores or more.

    A pair that shares most of its fewer occasions is compared on those alone. With `like_terms`,
    occasions are different problems, and only shared ones are evidence. `mark` is the score of a
    pass, if the scores are passes and failures.
    """
    counts, means, pairs = _counts(scores), np.nanmean(scores, axis=1), pairs_of(scores)
    paired = pairs.shared > (1 if like_terms else np.minimum.outer(counts, counts) / 2)
    on_shared = Variance(pairs.variance / np.maximum(pairs.shared, 1), pairs.shared - 1)
    if mark:
        on_shared = with_win_and_loss(on_shared, pairs.mean, np.maximum(pairs.shared, 1), mark)
        variance, freedom = np.where(paired, on_shared, _with_pass_and_fail(scores, mark))
    else:
        variance, freedom = _borrowing(scores, on_shared, pairs.shared, paired)
    variance[like_terms & ~paired] = np.nan
    estimate = np.where(paired, pairs.mean, means[:, None] - means)
    return Differences(estimate, variance, freedom, pairs.shared, paired)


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


def with_win_and_loss(error: Variance, gap: Any, n: Any, mark: float) -> Variance:
    """A paired error with those two results added, so that a clean sweep has a variance too.

    Bonett and Price also draw the gap towards 0; widening the variance gives the same test.
    """
    added = 2 * (mark / n) ** 2 + 2 * gap**2 / (n * (n + 2))
    return Variance(error.value * (n - 1) / n + added, error.freedom + 2)


def _with_pass_and_fail(scores: Floats, mark: float) -> Variance:
    """The like for unpaired players, after Agresti and Caffo."""
    n, total = _counts(scores), np.nansum(scores, axis=1) + mark
    each = (np.nansum(scores**2, axis=1) + mark**2 - total**2 / (n + 2)) / n**2
    return Variance(each[:, None] + each, n[:, None] + n + 2)


def _borrowing(scores: Floats, on_shared: Variance, shared: Floats, paired: Flags) -> Variance:
    """The paired t test's errors or Welch's, on variances that borrow from the other players."""
    counts, spreads = _counts(scores), _spreads(scores)
    used = np.where(paired, shared, counts[:, None])
    whole, own = moderated(spreads, counts - 1), own_spread(scores)
    variance, freedom = welch(whole, used)
    freedom = np.minimum(freedom, (counts - 1).sum())
    if len(scores) < MANY_PLAYERS or own.value.sum() < WORTH_PAIRING * whole.value.sum():
        net, trust = welch(own, used), np.maximum(shared - OWN_FROM, 0) / (shared + 1)
        # A pair can borrow from both players' other pairs, and from the pool.
        partners = np.maximum(shared - 1, 0).sum(axis=1)
        borrowed = 3 * PRIOR_RUNS * (1 - trust)
        most = np.minimum(np.maximum.outer(partners, partners), shared - 1 + borrowed)
        variance = np.where(paired, net.value + trust * (on_shared.value - net.value), variance)
        freedom = np.where(paired, np.minimum(net.freedom, most), freedom)
    # Welch's degrees of freedom are too many for such a pair, so it gets the fewest (Hsu's test).
    fewer = np.minimum.outer(counts, counts)
    plain = np.where(paired, on_shared.value, welch(Variance(spreads, counts - 1), used).value)
    return Variance(*np.where(fewer < FEWEST_TO_BORROW, (plain, fewer - 1), (variance, freedom)))


def welch(each: Variance, used: Floats | float = 1) -> Variance:
    """Every pair's sum. `used` is how many of the row's scores count against the column."""
    rows = Variance(each.value[:, None] / used, each.freedom[:, None])
    return rows.plus(Variance(rows.value.T, each.freedom))


def moderated(variances: Floats, freedom: Floats) -> Variance:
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
    seen = logs.var(ddof=1)
    two_errors = 2 * np.sqrt(2 / (k - 1))  # of a variance from k values, relative to it
    excess = max(seen - noise * (1 + two_errors), 1e-9)
    prior = min(PRIOR_RUNS, (1 + np.sqrt(1 + 4 * excess)) / excess)  # inverts the trigamma function
    prior = min(prior, k - 2)  # two players get Welch's own test
    others = (k * pool - variances) / (k - 1)
    as_noisy = special.fdtrc(
        freedom, freedom.sum() - freedom, variances / np.maximum(others, floor)
    )
    weight = prior * np.minimum(as_noisy / UNUSUAL, 1)
    return Variance((weight * pool + freedom * variances) / (weight + freedom), weight + freedom)


def own_spread(scores: Floats) -> Variance:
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


class Contrast(NamedTuple):
    """The effect of a factor, and what it rests on."""

    estimate: float
    error: Variance
    used: Flags  # settings × cells × units: the scores that count
    daily: Floats  # the contrast on each unit
    unpaired: bool = False  # whether the cells of some setting met different units
    borrowed: bool = False  # whether some setting has one unit, and so no spread of its own

    @property
    def n(self) -> int:
        """The units of the cell that has fewest."""
        return int(self.used.any(axis=0).sum(axis=1).min())


def contrast(scores: Floats, like_terms: bool = False, mark: float | None = None) -> Contrast:
    """The mean over settings of a − b, or of (a − b) − (c − d), with errors clustered by unit.

    `scores` is settings × those cells × units. Without gaps this is the t test of each unit's own
    contrast, and if no unit is shared it is Welch's. The rest is as for `differences`.

    >>> contrast(np.array([[[5.0, 7, 12], [4, 5, 9]]])).estimate
    2.0
    """
    used, signs = np.isfinite(scores), SIGNS[: scores.shape[1]]
    settings = []  # for each that has a contrast, the series whose means add up to it
    daily = []  # and that contrast on each unit
    for cells, present in zip(scores, used, strict=True):
        shared, fewest = present.all(axis=0), present.sum(axis=1).min()
        if shared.any() and (like_terms or shared.sum() >= fewest / 2):
            present &= shared
            settings.append((signs @ cells)[None])
            daily.append(signs @ cells)
        elif fewest and not like_terms:
            settings.append(signs[:, None] * cells)
            at_random = shuffled(list(settings[-1]), 1).sum(axis=0)[0]
            daily.append(np.append(at_random, np.full(len(shared) - fewest, np.nan)))
        else:
            present[:] = False
    if not settings:
        return Contrast(np.nan, UNKNOWN, used, np.empty(0))
    values = np.array([np.nanmean(terms, axis=1).sum() for terms in settings])
    lone = np.array([_lone_unit(terms) for terms in settings])
    unpaired = any(len(terms) > 1 for terms in settings)
    error, rounding = UNKNOWN, ROUNDING * np.abs(scores[used]).max()
    if (lone < 0).any() or (len(set(lone)) > 1 and not unpaired):
        error = _jackknife(_residuals(settings, values, lone) / len(values), rounding)
    # Each setting is centred, so that a unit which lacks one is not moved by that.
    by_setting = np.array(daily) - values[:, None] + values.mean()
    on_units = np.nanmean(by_setting[:, np.isfinite(by_setting).any(axis=0)], axis=0)
    on_units[np.abs(on_units) <= rounding] = 0
    found = Contrast(float(values.mean()), error, used, on_units, unpaired, lone.max() >= 0)
    if mark:
        return found._replace(error=with_win_and_loss(error, found.estimate, found.n, mark))
    return found


def _lone_unit(terms: Floats) -> int:
    """The place of the one unit that a setting hangs on, or −1 if it has several."""
    thinnest = min(np.isfinite(terms), key=np.count_nonzero)
    return int(thinnest.argmax()) if thinnest.sum() == 1 else -1


def _residuals(settings: list[Floats], values: Floats, lone: Floats) -> Floats:
    """A setting with one unit is measured against the others, as a survey collapses strata.

    Real differences between settings then count as noise, which errs wide.
    """
    found = []
    for terms, value, unit in zip(settings, values, lone, strict=True):
        if unit < 0:
            found.append(terms - np.nanmean(terms, axis=1, keepdims=True))
        else:
            is_it = np.arange(terms.shape[1]) == unit
            found.append(np.where(is_it, value - values[lone != unit].mean(), np.nan))
    return np.vstack(found)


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


def daily_gaps(a: Floats, b: Floats, paired: bool) -> Floats:
    """Pairings × days, from two rows of scores with NaN on the occasions that were not played.

    A shared occasion is a day. Unless the players are `paired` on those alone, their other runs
    are paired at random, and never by their order in a table, which may be sorted.
    """
    gaps = np.where(np.abs(a - b) <= ROUNDING * np.abs(a), 0, a - b)
    shared = gaps[np.isfinite(gaps)]
    if paired:
        return shared[None]
    rest = shuffled([a[np.isnan(b)], b[np.isnan(a)]], PAIRINGS)
    return np.hstack([np.tile(shared, (PAIRINGS, 1)), rest[0] - rest[1]])


def shuffled(rows: list[Floats], times: int) -> Floats:
    """Rows × times × days: each row's scores in a seeded random order, as many as all have."""
    rng, scores = np.random.default_rng(0), [np.sort(row[np.isfinite(row)]) for row in rows]
    fewest = min(map(len, scores))
    return np.array([rng.permuted(np.tile(x, (times, 1)), axis=1)[:, :fewest] for x in scores])


def wins_most(gaps: Floats, level: float) -> bool:
    """Whether every day was won, or a sign test, which leaves ties out, shows that most are.

    Wins and losses are averaged over the pairings.
    """
    wins, losses = (gaps > 0).sum() / len(gaps), (gaps < 0).sum() / len(gaps)
    by_chance = special.betainc(wins, losses + 1, 0.5) if wins else 1
    return bool(wins > gaps.shape[1] - 0.5 or by_chance <= (1 - level) / 2)


def gap_interval(
    estimate: float, half: float, gaps: Floats | None, separated: bool, level: float
) -> tuple[float, float]:
    """The gaps that neither test rules out: the t test's interval, joined with the sign test's.

    It leaves out 0 just where the pair is `separated`. Without `gaps`, it starts from t alone.
    """
    low, high = estimate - half, estimate + half
    if gaps is not None:
        least, most = (float(ends.mean()) for ends in order_limits(gaps, level))
        # Tied days can put a limit at 0, though the sign test leaves them out.
        if not (separated and least <= 0 < estimate):
            low = min(low, least)
        if not (separated and most >= 0 > estimate):
            high = max(high, most)
    return (low, high) if separated else (min(low, 0), max(high, 0))


def judged(
    found: Sequence[Contrast], level: float, mark: float | None = None
) -> Iterator[tuple[float, float, bool]]:
    """Each effect's interval, and whether it passes Bonferroni's t test and the sign test."""
    tested = sum(each.error.value > 0 for each in found)
    for each in found:
        if not each.error.value > 0:  # no spread was seen
            yield np.nan, np.nan, False
            continue
        half, gaps = each.error.half_width((1 - level) / 2 / tested), each.daily[None]
        separated = abs(each.estimate) > half and wins_most(np.sign(each.estimate) * gaps, level)
        low, high = gap_interval(each.estimate, half, None if mark else gaps, separated, level)
        widest = mark * each.used.shape[1] / 2 if mark else np.inf
        yield max(low, -widest), min(high, widest), bool(separated)
