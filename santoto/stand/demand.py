"""Who comes to the stand."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from santoto.stand.fair import CROWD, order_elasticity
from santoto.stand.names import portions
from santoto.stand.rules import Rules

SMALLEST_TICKET = 1e-6  # in place of a price of nothing, which would be infinitely appealing
FORECAST_ERROR = 0.4  # of the crowd's swing, at most
FORECAST_STEPS = 20  # in a usual crowd, so that forecasts come in steps of 5%


def bill(order: str, prices: Mapping[str, float]) -> float:
    """What an order such as `pintxo+cider` costs."""
    total = 0.0
    for product in order.split("+"):
        total += prices[product]
    return total


def mean_ticket(mix: Mapping[str, float], prices: Mapping[str, float]) -> float:
    """What the average customer would pay."""
    total = 0.0  # not sum(), whose rounding changed in Python 3.12
    for order, share in mix.items():
        total += share * bill(order, prices)
    return max(total, SMALLEST_TICKET)


def market_share(price_ratio: float, elasticity: float, rivals: int) -> float:
    """The share of customers who choose us at `price_ratio` times the rivals' price."""
    appeal = price_ratio**-elasticity
    return float(appeal / (appeal + rivals))


class Outlook(NamedTuple):
    """A day's crowd against a usual one's and how many turns late it comes, and their forecast."""

    crowd: float = 1.0
    shift: int = 0
    crowd_forecast: float = 1.0
    shift_forecast: int = 0
    seed: int = 0  # of a varied fair


def outlook(crowd_swing: float, peak_shift: int, draws: Sequence[float]) -> Outlook:
    """From four uniform draws. The forecast of the timing is off by up to a turn."""
    crowd = 1 + crowd_swing * (2 * draws[0] - 1)
    shift = int(draws[1] * (2 * peak_shift + 1)) - peak_shift
    error = FORECAST_ERROR * crowd_swing * (2 * draws[2] - 1)
    crowd_forecast = max(int((crowd + error) * FORECAST_STEPS + 0.5), 1) / FORECAST_STEPS
    shift_forecast = max(-peak_shift, min(shift + int(draws[3] * 3) - 1, peak_shift))
    return Outlook(crowd, shift, crowd_forecast, shift_forecast, 0)


class Crowd:
    """One day's customers. One generator serves the whole game, as in the original."""

    def __init__(self, rules: Rules, seed: int) -> None:
        self._rules = rules
        self._rng = np.random.default_rng(seed)
        self.outlook = Outlook(seed=seed % 2**63)
        self.passed: list[str] = []  # the last turn's passers-by, in a fixed crowd
        if rules.days_differ:
            draws = self._rng.random(4).tolist()
            self.outlook = outlook(rules.crowd_swing, rules.peak_shift, draws)

    def arrivals(self, turn: int, prices: Mapping[str, float], goodwill: float = 1) -> list[str]:
        """The orders of those who join the queue in this turn."""
        rules, rng, turn = self._rules, self._rng, turn - self.outlook.shift
        mix, market = rules.mix_at(turn), rules.market_at(turn) * self.outlook.crowd
        if rules.fair:
            market = float(rules.fair.actual[turn, CROWD])
        if not rules.fixed_crowd:
            ratio = mean_ticket(mix, prices) / mean_ticket(mix, rules.rival_prices)
            share = market_share(ratio, rules.elasticity, rules.rivals)
            return _orders(mix, rng.random(round(market * share * rng.lognormal(0, rules.noise))))
        # Prices affect no draw, so every player on this seed meets the same people.
        picks, tastes = rng.random((round(market * rng.lognormal(0, rules.noise)), 2)).T
        shares = {order: self._share(order, prices, turn) * goodwill for order in mix}
        self.passed = _orders(mix, picks)
        passing = zip(self.passed, tastes.tolist(), strict=True)
        return [order for order, taste in passing if taste < shares[order]]

    def _share(self, order: str, prices: Mapping[str, float], turn: int) -> float:
        """The chance that someone who wants this order joins."""
        rules = self._rules
        rivals, elasticity = rules.rival_prices, rules.elasticity
        if fair := rules.fair:
            rivals, drawn = fair.rival_prices(turn), fair.figures
            elasticity = order_elasticity(portions(order), drawn.elasticity, drawn.rival_prices)
        ratio = max(bill(order, prices), SMALLEST_TICKET) / bill(order, rivals)
        return 0 if ratio > rules.max_ratio else market_share(ratio, elasticity, rules.rivals)


def _orders(mix: Mapping[str, float], draws: np.ndarray) -> list[str]:
    names = list(mix)
    picks = np.searchsorted(np.cumsum(list(mix.values()))[:-1], draws, side="right")
    return [names[pick] for pick in picks]
