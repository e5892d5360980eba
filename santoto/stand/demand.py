"""Who comes to the stand."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from santoto.stand.rules import Rules

SMALLEST_TICKET = 1e-6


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


def market_share(rules: Rules, price_ratio: float) -> float:
    """The share of customers who choose us at `price_ratio` times the rivals' price."""
    appeal = price_ratio**-rules.elasticity
    return float(appeal / (appeal + rules.rivals))


class Crowd:
    """One day's customers. One generator serves the whole game, as in the original."""

    def __init__(self, rules: Rules, seed: int) -> None:
        self._rules = rules
        self._rng = np.random.default_rng(seed)

    def arrivals(self, turn: int, prices: Mapping[str, float]) -> list[str]:
        """The orders of those who join the queue in this turn."""
        rules, mix = self._rules, self._rules.mix_at(turn)
        ratio = mean_ticket(mix, prices) / mean_ticket(mix, rules.rival_prices)
        expected = rules.market_at(turn) * market_share(rules, ratio)
        count = round(expected * self._rng.lognormal(0, rules.noise))
        return _orders(mix, self._rng.random(count))


def _orders(mix: Mapping[str, float], draws: np.ndarray) -> list[str]:
    names = list(mix)
    picks = np.searchsorted(np.cumsum(list(mix.values()))[:-1], draws, side="right")
    return [names[pick] for pick in picks]
