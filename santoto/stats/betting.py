"""The test behind a verdict: a crowd of gamblers who bet, day by day, on the player ahead.

A day's lead is its gap plus the tolerance. Each gambler has a reach r, and its wealth is multiplied
by 1 + lead / r, kept within 0 to 2.5. So it counts no day as worse than −r. If the leads so counted
average 0 or less, its bets are at best fair, and so are those of everyone with a longer reach. By
Ville's inequality, their joint wealth then ever reaches 1/α with a chance of at most α, whatever
the scores' shape and however often it is looked at.
"""

from __future__ import annotations

import numpy as np

from santoto.stats.samples import Floats

# Each gambler's reach, against the boldest's. The last few serve a tolerance far below the spread.
STEPS = 2.0 ** np.append(np.arange(20) / 2, range(10, 22, 2))
FIRST_WEALTH = 1 / STEPS / (1 / STEPS).sum()
BOLDEST = 3  # tolerances: the shortest reach, where the scores' range does not set it
# Of a gambler's wealth, in a day. More would let a clear loser go sooner, but a few lucky days
# would then pass the test under a low cap, where the plain mean disagrees.
MOST_GAINED = 1.5
RICHEST = 600  # the largest log wealth that is kept, so that sums do not overflow


def threshold(goal: str, players: int, level: float) -> float:
    """The wealth that closes a pair, with the error shared as Bonferroni would.

    Any player but the true best may be a wrong winner. An order can fail at any pair.
    """
    ways_to_err = players - 1 if goal == "winner" else players * (players - 1) / 2
    return ways_to_err / (1 - level)


def reaches(tolerance: float, width: float | None) -> Floats:
    """With the `width` of the scores' range, no day can be out of anyone's reach."""
    return np.asarray((width - tolerance if width else BOLDEST * tolerance) * STEPS)


def feared(leads: Floats) -> Floats:
    """The worst day seen, or the best one's mirror image: what befell a rival may befall anyone."""
    mirrored = leads.max(axis=-1) - 2 * leads.mean(axis=-1)
    return np.asarray(np.maximum(-leads.min(axis=-1), mirrored))


def wealth(leads: Floats, reach: Floats, least: Floats | float, times: float = 1) -> Floats:
    """Each gambler's wealth in place of the last axis, whose days each count so many `times`.

    One whose reach is under `least` is left with nothing, so every day seen counts in full.
    """
    with np.errstate(divide="ignore"):
        logs = np.log1p(np.clip(leads[..., None, :] / reach[:, None], -1, MOST_GAINED)).sum(axis=-1)
    counts = reach >= np.expand_dims(least, -1)
    return np.asarray(FIRST_WEALTH * np.exp(np.minimum(times * logs, RICHEST)) * counts)


def loss_allowed(gaps: Floats, tolerance: float, width: float | None, enough: float) -> Floats:
    """The largest loss on one day that the claim "not behind by the tolerance" allows for.

    `gaps` ends in pairings × days. It is 0 where the claim is not shown. With a `width`, only the
    outright claim is tested, and it is infinite where that is shown.
    """
    leads, reach = gaps + tolerance, reaches(tolerance, width)
    each = wealth(leads, reach, 0 if width else feared(leads)).mean(axis=-2)
    is_shown = each[..., ::-1].cumsum(axis=-1)[..., ::-1] >= enough  # without the bolder ones
    return np.asarray(np.where(is_shown, np.inf if width else tolerance + reach, 0).max(axis=-1))
