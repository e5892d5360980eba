"""The planner, left to learn a varied fair's hidden numbers from its reports."""

from __future__ import annotations

from typing import Any

import numpy as np

from santoto.stand import fair
from santoto.stand.names import INGREDIENTS, PRODUCTS, portions, three
from santoto.stand.players import planner
from santoto.stand.players.outline import TUNED, Desk
from santoto.stand.players.seat import Seat
from santoto.stand.rules import released
from santoto.types import Json

# What the learner thinks possible before it has seen anything.
ELASTICITIES = np.geomspace(2.7, 8.5, 9)
_GUESSES = np.stack(np.meshgrid(*[ELASTICITIES] * 3), axis=-1).reshape(-1, 3)  # by product
WIDTHS = np.array([0.15, 0.2, 0.26, 0.33, 0.42])  # of the crowd's peak, as a share of the day
QUIETS = np.array([0.08, 0.15, 0.22])  # the crowd far from its peak, as a share of that
COUNT_ERROR, FORECAST_ERROR = 0.13, 0.12  # as shares
SURPRISE_KEPT = 0.7  # of a turn's unexplained crowd, from each turn to the next


class Learner:
    """The player `baseline/learner`, which estimates a `varied` fair's demand as it plays.

    It sees only what a model sees. But it was written knowing the form of the demand under the
    released rules: their orders, three rivals and the range of elasticities. With `deaf=True` it
    ignores the notices, which shows what they are worth.
    """

    def __init__(self, deaf: bool = False) -> None:
        self.deaf = deaf
        self._notices: list[Json] = []
        self._passed: dict[int, float] = {}  # by turn
        self._log_likelihood = np.zeros(len(_GUESSES))
        self._last: Json = {}  # the report of the turn just played, with the prices charged in it

    def __call__(self, stand: Seat) -> None:
        """Play one turn."""
        if not stand.rules.varied:
            raise ValueError('baseline/learner needs what the reports say under rules="varied"')
        if unknown := stand.report["by_order"].keys() - released("varied").orders:
            raise ValueError(f"baseline/learner knows only the released orders, not {min(unknown)}")
        if self._last:
            self._learn(stand.report["by_order"], stand.turn - 1)
        else:
            self._begin(stand)
        self._notices += stand.report["notices"]
        planner.play(stand, self._desk(stand))
        self._last = stand.report | stand.call("get_prices")

    @property
    def elasticity(self) -> dict[str, float]:
        """Its estimate so far of how sharply each product's customers react to its price."""
        mean = _posterior(self._log_likelihood) @ _GUESSES
        return dict(zip(PRODUCTS, mean.tolist(), strict=True))

    def _begin(self, stand: Seat) -> None:
        """It takes whatever it is not told to be as under the released rules."""
        self._rules = released("varied").model_copy(update=stand.rules.model_dump())
        self._wanted = np.ones(len(self._rules.orders))
        today = stand.call("get_status")["today"]
        self._forecast = today["peak_crowd"], today["peak_turn"]
        self._notices = [each for each in today["notices"] if each not in stand.report["notices"]]

    def _learn(self, by_order: Json, turn: int) -> None:
        """From how many joined in a turn, of those who wanted each order."""
        rules, last = self._rules, self._last
        joined, passed = np.array([by_order.get(order, (0, 0)) for order in rules.orders]).T
        self._passed[turn], self._wanted = passed.sum(), 0.6 * self._wanted + passed + 0.1
        items = np.array([portions(order) for order in rules.orders], float)
        rivals = np.array(three(last["rival_prices"], PRODUCTS))
        ratios = np.maximum(items @ three(last["prices"], PRODUCTS), 0.01) / (items @ rivals)
        elasticities = (_GUESSES * rivals) @ items.T / (items @ rivals)
        shares = last["goodwill"] / (1 + rules.rivals * ratios**elasticities)
        shares = np.clip(shares * (ratios <= rules.max_ratio), 1e-9, 1 - 1e-9)
        self._log_likelihood += np.log(shares) @ joined + np.log1p(-shares) @ (passed - joined)

    def _desk(self, stand: Seat) -> Desk:
        """What it believes of the fair by now."""
        rules, rivals = self._rules, three(stand.report["rival_prices"], PRODUCTS)
        schedule = np.tile([1, *rules.usual_fair.capacity, *rivals, 1, 1, 1], (rules.turns, 1))
        for notice in [] if self.deaf else self._notices:
            during = schedule[notice["from_turn"] : notice["until_turn"]]
            if notice["kind"] == "shortage":
                during[:, fair.SUPPLY + INGREDIENTS.index(notice["item"])] = 0
            elif notice["kind"] == "grill":
                during[:, fair.CAPACITY + 1] *= notice["factor"]
            elif notice["kind"] in ("concert", "rain"):
                during[:, fair.CROWD] *= notice["factor"]
        schedule[:, fair.CROWD] *= self._crowd(schedule[:, fair.CROWD], stand.turn)
        mix = np.tile(self._wanted / self._wanted.sum(), (rules.turns, 1))
        elasticity = planner.by_order(rules, three(self.elasticity, PRODUCTS), rivals)
        return Desk.of(rules, TUNED, schedule, mix, elasticity)

    def _crowd(self, factors: Any, now: int) -> Any:
        """The passers-by in each turn but for events: the mean over the shapes that fit so far."""
        (peak, peak_turn), turns = self._forecast, np.arange(len(factors))
        peaks, widths, quiets = (
            grid.reshape(-1, 1)
            for grid in np.meshgrid(peak_turn + np.arange(-2, 3), WIDTHS * len(turns), QUIETS)
        )
        curves = np.log(max(peak, 1) * fair.crowd_shape(turns - peaks, widths, quiets))
        seen = list(self._passed)
        counts = np.log((np.array([*self._passed.values()]) + 0.5) / factors[seen])
        errors, doubt = counts - curves[:, seen], (COUNT_ERROR / FORECAST_ERROR) ** 2
        scale = errors.sum(axis=1, keepdims=True) / (len(seen) + doubt)
        misfit = ((errors - scale) / COUNT_ERROR) ** 2
        weights = _posterior(-(misfit.sum(axis=1) + (scale[:, 0] / FORECAST_ERROR) ** 2) / 2)
        crowd = weights @ (curves + scale)
        surprise = counts[-1] - crowd[seen[-1]] if seen else 0
        if abs(surprise) > 2.5 * COUNT_ERROR:  # something is going on
            crowd = crowd + surprise * SURPRISE_KEPT ** np.maximum(turns - now, 0)
        return np.exp(crowd)


def _posterior(log_likelihood: Any) -> Any:
    weights = np.exp(log_likelihood - log_likelihood.max())
    return weights / weights.sum()
