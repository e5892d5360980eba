"""An upper bound on any player's expected score, where each customer weighs their own price.

It is a linear programme over expected flows, for a player who is told the kind of day. Any real
player's averages satisfy its constraints. Revenue is concave in the share of passers-by served,
so by Jensen's inequality no play earns more from those averages, and tangents bound it from
above. It also grants a price for each order, workers in fractions, and unlimited credit.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import sparse, special
from scipy.optimize import linprog

from santoto.stand.demand import bill
from santoto.stand.names import CAUSES, INGREDIENTS, STATION_OF, TASKS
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
    """Each unknown is a figure for every turn, held as the matrix that picks it out of them all."""
    turns, hours = rules.turns, range(-shift, rules.turns - shift)
    count = len(rules.orders) * (rules.patience + 1) + len(TASKS) + len(INGREDIENTS) + 1
    unknowns = (sparse.eye_array(turns, count * turns, k=n * turns).tocsr() for n in range(count))
    limits: list[tuple[Any, Any]] = []  # each is an expression, and the most that it may be

    def later(by: int) -> Any:
        return sparse.csr_array(np.eye(turns, k=-by))

    people = np.array([_passers_by(rules.market_at(hour) * crowd, rules.noise) for hour in hours])
    nothing = sparse.csr_array((turns, count * turns))
    profit, use = nothing, dict.fromkeys(CAUSES, nothing)
    for order in rules.orders:
        market = people * [rules.mix_at(hour).get(order, 0) for hour in hours]
        revenue, sold = next(unknowns), nothing  # by the turn in which the customers came
        for wait in range(rules.patience):
            served = later(wait) @ next(unknowns)
            sold = sold + later(-wait) @ served  # which leaves out those still waiting at closing
            for cause, amount in needs(rules, order).items():
                use[cause] = use[cause] + amount * served
        limits.append((sold, market))
        limits += [(revenue - slope * sold, base * market) for base, slope in _lines(rules, order)]
        profit = profit + revenue

    crew, shoppers = {task: next(unknowns) for task in TASKS}, next(unknowns)
    for task, each in rules.capacity.items():
        limits += [(use[STATION_OF[task]] - each * crew[task], 0)] if each else []
        limits.append((crew[task], rules.max_per_task))
    away = sum(later(gone) @ shoppers for gone in range(rules.trip_turns))
    limits.append((sum(crew.values()) + away, rules.workers))

    so_far, load = sparse.csr_array(np.tri(turns)), nothing
    for name in INGREDIENTS:
        bought = next(unknowns)
        limits.append((so_far @ (use[name] - later(rules.trip_turns) @ bought), rules.stock[name]))
        load, profit = load + rules.weights[name] * bought, profit - rules.costs[name] * bought
    limits.append((load - rules.carry_kg * shoppers, 0))

    matrix = sparse.vstack([expression for expression, _ in limits])
    most = np.concatenate([np.broadcast_to(most, turns) for _, most in limits])
    return -float(linprog(-profit.sum(axis=0), A_ub=matrix, b_ub=most).fun)


def _lines(rules: Rules, order: str) -> list[tuple[float, float]]:
    """Straight lines that lie above an order's revenue for each passer-by, by the share served."""
    usual = bill(order, rules.rival_prices)
    prices = usual * ((1 / TANGENTS - 1) / rules.rivals) ** (1 / rules.elasticity)
    slopes = prices * (1 - 1 / (rules.elasticity * (1 - TANGENTS)))
    return [(0, usual * rules.max_ratio), *zip(TANGENTS * (prices - slopes), slopes, strict=True)]
