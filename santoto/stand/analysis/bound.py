"""An upper bound on any player's expected score, where each customer weighs their own price.

It is a linear programme over expected flows, for a player who is told the kind of day. Any real
player's averages satisfy its constraints. Revenue is concave in the share of passers-by served,
so by Jensen's inequality no play earns more from those averages, and tangents bound it from
above. It also grants a price for each order, workers in fractions, and unlimited credit.
"""

from __future__ import annotations

import numpy as np
from scipy import sparse, special
from scipy.optimize import linprog

from santoto.stand.demand import bill
from santoto.stand.names import INGREDIENTS, STATION_OF, TASKS
from santoto.stand.rules import Rules
from santoto.stand.rulesfile import RulesLike, as_rules
from santoto.stand.service import needs

TANGENTS = np.geomspace(1e-3, 0.95, 60)  # shares at which revenue is bounded
CROWD_BINS = 3  # the value is concave in the crowd, so a bin's middle is at least its mean


def upper_bound(rules: RulesLike = "fair") -> float:
    """Find the number of euros that no player's mean score can pass under these rules.

    A lucky day can pass it, and no real player may be able to reach it. There is a bound for
    `fair` and for rules based on it, but none for `classic` or `varied`.
    """
    rules = as_rules(rules)
    if rules.varied:
        raise ValueError("No bound is known for varied fairs. Use baseline/reference.")
    if not (rules.fixed_crowd and rules.pay_on_arrival and rules.elasticity > 1):
        raise ValueError(
            "The bound needs fixed_crowd, pay_on_arrival and an elasticity above 1, as in "
            f'rules="fair". There is none for {rules.name}.'
        )
    crowds = 1 + rules.crowd_swing * ((2 * np.arange(CROWD_BINS) + 1) / CROWD_BINS - 1)
    shifts = range(-rules.peak_shift, rules.peak_shift + 1)
    return float(np.mean([_best_day(rules, crowd, shift) for crowd in crowds for shift in shifts]))


def _passers_by(market: float, noise: float) -> float:
    """The mean of round(market × lognormal)."""
    if not (market and noise):
        return round(market)
    halves = np.arange(market * np.exp(8 * noise) + 1) + 0.5
    return float(special.ndtr(np.log(market / halves) / noise).sum())


def _best_day(rules: Rules, crowd: float, shift: int) -> float:
    turns, orders, waits = rules.turns, rules.orders, rules.patience
    shapes = [(turns, len(orders), waits), (turns, len(orders)), (turns, 3), (turns, 4), (turns,)]
    ends = np.cumsum([np.prod(shape) for shape in shapes])
    # The variables: served by arrival turn, order and wait; then revenue, purchases and workers.
    served, revenue, bought, crew, shoppers = (
        part.reshape(shape)
        for part, shape in zip(np.split(np.arange(ends[-1]), ends), shapes, strict=False)
    )
    rows: list[dict[int, float]] = []
    limits: list[float] = []

    def at_most(limit: float, *terms: dict[int, float]) -> None:
        rows.append({variable: weight for term in terms for variable, weight in term.items()})
        limits.append(limit)

    need = [needs(rules, order) for order in orders]

    def use(turn: int, cause: str) -> dict[int, float]:
        """How much of a station or an ingredient one turn's service takes."""
        held = range(min(waits, turn + 1))
        return {
            served[turn - wait, index, wait]: need[index].get(cause, 0)
            for index in range(len(orders))
            for wait in held
        }

    prices = ((1 / TANGENTS - 1) / rules.rivals) ** (1 / rules.elasticity)
    slopes = prices * (1 - 1 / (rules.elasticity * (1 - TANGENTS)))
    for turn in range(turns):
        people = _passers_by(rules.market_at(turn - shift) * crowd, rules.noise)
        for index, order in enumerate(orders):
            market = people * rules.mix_at(turn - shift).get(order, 0)
            usual = bill(order, rules.rival_prices)
            sold, earned = served[turn, index], {revenue[turn, index]: 1.0}
            at_most(market, dict.fromkeys(sold, 1))
            at_most(0, dict.fromkeys(sold[turns - turn :], 1))
            at_most(0, earned, dict.fromkeys(sold, -usual * rules.max_ratio))
            for share, price, slope in zip(TANGENTS, prices, slopes, strict=True):
                tangent = dict.fromkeys(sold, -usual * slope)
                at_most(market * usual * share * (price - slope), earned, tangent)
        for task, workers in zip(TASKS, crew[turn], strict=True):
            if each := rules.capacity[task]:
                at_most(0, use(turn, STATION_OF[task]), {workers: -each})
            at_most(rules.max_per_task, {workers: 1})
        trips_back = max(0, turn - rules.trip_turns + 1)
        at_most(rules.workers, dict.fromkeys([*crew[turn], *shoppers[trips_back : turn + 1]], 1))
        load = {bought[turn, index]: rules.weights[name] for index, name in enumerate(INGREDIENTS)}
        at_most(0, load, {shoppers[turn]: -rules.carry_kg})
        for index, name in enumerate(INGREDIENTS):
            delivered = dict.fromkeys(bought[:trips_back, index], -1.0)
            used = [use(earlier, name) for earlier in range(turn + 1)]
            at_most(rules.stock[name], delivered, *used)

    cells = [
        (weight, index, variable)
        for index, row in enumerate(rows)
        for variable, weight in row.items()
    ]
    weights, *places = zip(*cells, strict=True)
    matrix = sparse.coo_array((weights, places), shape=(len(rows), ends[-1]))
    costs = np.zeros(ends[-1])
    costs[revenue], costs[bought] = -1, [rules.costs[name] for name in INGREDIENTS]
    return -float(linprog(costs, A_ub=matrix, b_ub=limits).fun)
