"""The two who plan for a varied fair: one that is told its hidden numbers, and one that learns."""

from __future__ import annotations

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from santoto.stand import fair
from santoto.stand.names import INGREDIENTS, PRODUCTS
from santoto.stand.players.belief import Belief, Menu, mixes, survey
from santoto.stand.players.planner import Notes, decide
from santoto.stand.players.policy import Decision, Told, View, act, three
from santoto.stand.players.seat import Seat
from santoto.stand.rules import Rules, released
from santoto.types import Json

# What the learner thinks possible before it has seen anything.
ELASTICITIES = np.geomspace(2.7, 8.5, 9)
_GUESSES = np.stack(np.meshgrid(*[ELASTICITIES] * 3), axis=-1).reshape(-1, 3)  # by product
WIDTHS = np.array([0.15, 0.2, 0.26, 0.33, 0.42])  # of the crowd's peak, as a share of the day
QUIETS = np.array([0.08, 0.15, 0.22])  # the crowd far from its peak, as a share of that
COUNT_ERROR, FORECAST_ERROR = 0.13, 0.12  # as shares
SURPRISE_KEPT = 0.7  # of a turn's unexplained crowd, from each turn to the next


class Insider(NamedTuple):
    """The reference at a varied fair. It knows no event before that is announced."""

    menu: Menu
    rules: Rules

    def __call__(self, stand: Seat) -> None:
        """Play one turn."""
        rules, items = self.rules, self.menu.items
        assert rules.fair is not None
        schedule, figures = rules.fair.schedule.copy(), rules.fair.figures
        fair.announce(schedule, rules.fair.events, 0, stand.turn)
        elasticity = _by_order(items, figures.elasticity, figures.rival_prices)
        belief = Belief.of(self.menu, schedule, mixes(rules), elasticity)
        act(stand, partial(_decide, self.menu, stand, belief, Notes.of(rules)))


def _by_order(items: Any, elasticity: Any, prices: Any) -> Any:
    return np.array(
        [fair.order_elasticity(items, o, elasticity, prices) for o in range(len(items))]
    )


def _decide(menu: Menu, stand: Seat, belief: Belief, notes: Notes, view: View) -> Decision:
    goodwill, told = stand.report.get("goodwill", 1.0), Told.of(stand.rules)
    survey(told, belief, view.turn)
    return decide(menu, told, belief, view, goodwill, notes)


class Learner:
    """The player `baseline/learner`, which estimates a `varied` fair's demand as it plays.

    It sees only what a model sees. But it was written knowing the form of the demand under the
    released rules: their orders, three rivals and the range of elasticities. With `deaf=True` it
    ignores the notices, which shows what they are worth.
    """

    def __init__(self, deaf: bool = False) -> None:
        self.deaf = deaf
        self._events: list[list[float]] = []
        self._passed: dict[int, float] = {}  # by turn
        self._log_likelihood = np.zeros(len(_GUESSES))
        self._rules: Rules | None = None
        # Of the turn just played:
        self._charged: Any = None
        self._rivals: Any = None
        self._goodwill = 1.0

    def __call__(self, stand: Seat) -> None:
        """Play one turn."""
        if not stand.rules.varied:
            raise ValueError('baseline/learner needs what the reports say under rules="varied"')
        if self._rules is None:
            self._begin(stand)
        self._hear(stand.report, stand.turn)
        assert self._rules is not None
        act(stand, partial(_decide, self._menu, stand, self._belief(stand), Notes.of(self._rules)))
        self._charged = three(stand.call("get_prices")["prices"], PRODUCTS)

    @property
    def elasticity(self) -> dict[str, float]:
        """Its estimate so far of how sharply each product's customers react to its price."""
        mean = _posterior(self._log_likelihood) @ _GUESSES
        return dict(zip(PRODUCTS, mean.tolist(), strict=True))

    def _begin(self, stand: Seat) -> None:
        today, usual = stand.call("get_status")["today"], released("varied")
        known = {"turns", "workers", "recipes", "capacity"}
        self._rules = usual.model_copy(update=stand.rules.model_dump(include=known))
        self._menu = Menu.of(self._rules)
        self._forecast = today["peak_crowd"], today["peak_turn"]
        self._wanted = np.ones(len(usual.orders))
        earlier = [notice for notice in today["notices"] if notice not in stand.report["notices"]]
        self._events += [] if self.deaf else map(_as_event, earlier)

    def _hear(self, report: Any, turn: int) -> None:
        assert self._rules is not None
        self._events += [] if self.deaf else map(_as_event, report["notices"])
        if unknown := report.get("by_order", {}).keys() - self._rules.orders:
            raise ValueError(f"baseline/learner knows only the released orders, not {min(unknown)}")
        if self._charged is not None:
            joined, passed = np.array(
                [report["by_order"].get(o, (0, 0)) for o in self._rules.orders]
            ).T
            self._passed[turn - 1], self._wanted = passed.sum(), 0.6 * self._wanted + passed + 0.1
            items, rivals = self._menu.items, np.array(self._rivals)
            ratios = np.maximum(items @ self._charged, 0.01) / (items @ rivals)
            elasticities = (_GUESSES * rivals) @ items.T / (items @ rivals)
            shares = self._goodwill / (1 + self._menu.rivals * ratios**elasticities)
            shares = np.clip(shares * (ratios <= self._menu.max_ratio), 1e-9, 1 - 1e-9)
            self._log_likelihood += np.log(shares) @ joined + np.log1p(-shares) @ (passed - joined)
        self._rivals, self._goodwill = three(report["rival_prices"], PRODUCTS), report["goodwill"]

    def _belief(self, stand: Seat) -> Belief:
        schedule = np.ones((stand.rules.turns, fair.COLUMNS))
        schedule[:, fair.CAPACITY : fair.RIVALS] = [
            each or 0 for each in stand.rules.capacity.values()
        ]
        fair.announce(schedule, np.array(self._events), 0, stand.turn)
        schedule[:, fair.RIVALS : fair.SUPPLY] = self._rivals
        schedule[:, fair.CROWD] *= self._crowd(schedule[:, fair.CROWD], stand.turn)
        mix = np.tile(self._wanted / self._wanted.sum(), (len(schedule), 1))
        elasticity = three(self.elasticity, PRODUCTS)
        by_order = _by_order(self._menu.items, elasticity, self._rivals)
        return Belief.of(self._menu, schedule, mix, by_order)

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


def _as_event(notice: Json) -> list[float]:
    """A notice as a row of events, counted as announced from the start."""
    first = last = fair.CROWD
    if notice["kind"] == "shortage":
        first = last = fair.SUPPLY + INGREDIENTS.index(notice["item"])
    elif notice["kind"] == "grill":
        first = last = fair.CAPACITY + 1
    elif notice["kind"] == "rivals":
        first, last = fair.RIVALS, fair.RIVALS + 2
    factor = notice.get("factor", 0 if "item" in notice else 1)
    return [0, 0, notice["from_turn"], notice["until_turn"], first, last, factor]


def _posterior(log_likelihood: Any) -> Any:
    weights = np.exp(log_likelihood - log_likelihood.max())
    return weights / weights.sum()
