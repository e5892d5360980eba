"""What the planner works from: the rules as arrays, its tuning, and a belief about the fair."""

from __future__ import annotations

import json
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from santoto.stand.fair import CAPACITY, CROWD, RIVALS, SUPPLY
from santoto.stand.names import CAUSES, PRODUCTS
from santoto.stand.players.policy import Told
from santoto.stand.rules import Rules
from santoto.stand.service import needs

TUNING = Path(__file__).with_name("planner.json")  # written by scripts/tune_planner.py
STATIONS, LIMITS = 4, len(CAUSES)  # the limits on sales: four stations, then three ingredients
OPENER = 3
FOOD, DRINK = range(2)  # the kinds of customer: those who want only food, and those who want cider
STEPS = 20  # of the demand tables, in a unit of elasticity or of cost
SHARES = 64  # steps of the table of prices by share

# `Belief.day` has a row for each turn, and these columns.
PASSING = 0  # for each kind, counted as if the rivals' prices were those at closing
WORK = 2  # for each kind, the workers that a customer takes
MOST = 4  # the most customers that full stations could serve, and the most of them with cider
LASTS = 6  # for each ingredient, the turn until which what is ordered by now must last
SOLD = 9  # for each ingredient, the first turn in which an order from now on could arrive


class Knobs(NamedTuple):
    """What tuning sets. Lengths of time are in turns, and wages in food customers' bills."""

    first_wage: float = 3.0  # where the search for the wage starts
    wage_gain: float = 0.6  # how far it steps
    least_wage: float = 0.5
    plan_fill: float = 0.9  # the share of a station's capacity that the plan counts on
    plan_drinks: float = 1.0  # of the cider customers who would pay
    idle_hands: float = 1.0  # lost because workers come whole
    head_start: float = 1.0  # loads that could leave at once
    station_wage: float = 1.0  # as a share of the wage
    carry_wage: float = 1.0
    shopper_worth: float = 1.0
    urgent_worth: float = 1.0
    urgent_turns: float = 2.0
    look_ahead: float = 0.5  # the weight of the crowd while shoppers are away, in sparing hands
    open_worth: float = 1.0  # of keeping the stand open at all, in bills
    cost_weight: float = 1.0
    sunk_from: float = 1.2  # stock is free to use once it is this many times what is needed
    sunk_gain: float = 2.0
    safety: float = 0.2  # extra stock to have in hand before it is needed
    horizon: float = 20.0
    last_cover: float = 1.0  # of what the rest of the day will use
    last_margin: float = 0.5
    drink_share: float = 1.0  # against the plan's, when the stations are full
    fill: float = 0.9  # the share of each station's capacity to sell
    opener_fill: float = 0.8
    stock_fill: float = 0.85  # and of the stock at hand
    stock_margin: float = 1.0  # in customers, kept back against chance
    closing_queue: float = 0.1  # the queue's target in the last turn
    ration: float = 1.2
    queue_target: float = 0.2  # in turns of work
    queue_gain: float = 0.7  # how fast to steer the queue to its target
    queue_worth: float = 2.0  # of a customer already waiting, in bills
    damping: float = 1.25  # divides Newton's steps
    least_room: float = 0.7  # for fewer customers than this, a product is priced off the menu


@cache
def tuned_knobs() -> Knobs:
    """The stored tuning."""
    return Knobs(**json.loads(TUNING.read_bytes()))


class Menu(NamedTuple):
    """The rules as arrays, and the tuning. Prices and costs are shares of the rivals' price."""

    knobs: Knobs
    workers: int
    rivals: int
    max_ratio: float
    items: Any  # by order and product
    needs: Any  # by order and limit
    best_price: Any  # by elasticity and cost
    best_share: Any  # and who joins at that price
    price_for: Any  # by elasticity and the share who are to join

    @classmethod
    def of(cls, rules: Rules, knobs: Knobs | None = None) -> Menu:
        """Lay the rules out."""
        orders = rules.orders
        return cls(
            knobs or tuned_knobs(),
            rules.workers,
            rules.rivals,
            rules.max_ratio,
            np.array([[name.split("+").count(p) for p in PRODUCTS] for name in orders], float),
            np.array([[needs(rules, name).get(cause, 0.0) for cause in CAUSES] for name in orders]),
            *_demand_tables(rules.rivals, rules.max_ratio),
        )


@cache
def _demand_tables(rivals: int, max_ratio: float) -> tuple[Any, Any, Any]:
    elasticity = np.maximum(np.arange(16 * STEPS + 1), 1)[:, None] / STEPS
    costs, prices = np.arange(6 * STEPS + 1) / STEPS, np.geomspace(0.3, max_ratio * 0.99, 400)
    shares = 1 / (1 + rivals * prices**elasticity)
    best = np.array([((prices - cost) * shares).argmax(axis=1) for cost in costs]).T
    pays = costs < prices[-1]
    wanted = np.clip(np.arange(SHARES + 1) / SHARES, 0.3 / SHARES, 0.99)
    tables = (
        np.where(pays, prices[best], 1.5 * max_ratio),
        np.take_along_axis(shares, best, axis=1) * pays,
        np.minimum(((1 / wanted - 1) / rivals) ** (1 / elasticity), max_ratio),
    )
    price, share, price_for = (np.ascontiguousarray(table.round(5)) for table in tables)
    return price, share, price_for


def look_up(table: Any, elasticity: float, at: float) -> float:
    """Between two columns, in the nearest row."""
    row = min(int(elasticity * STEPS + 0.5), len(table) - 1)
    at = min(max(at, 0.0), table.shape[1] - 1.001)
    low, high = table[row, int(at)], table[row, int(at) + 1]
    return float(low + (high - low) * (at - int(at)))


class Belief(NamedTuple):
    """What a player takes the fair to be. `survey` must follow any change to the schedule."""

    schedule: Any  # as in fair.py, with the events announced so far
    mix: Any  # by turn and order
    elasticity: Any  # by order
    kinds: Any  # by turn and kind: its share of the crowd
    use: Any  # by turn, kind and limit: what a customer takes
    day: Any

    @classmethod
    def of(cls, menu: Menu, schedule: Any, mix: Any, elasticity: Any) -> Belief:
        """Sort the orders into the two kinds."""
        drinks = menu.needs[:, OPENER] > 0
        by_kind = np.stack([mix * ~drinks, mix * drinks], axis=1)
        kinds = by_kind.sum(axis=2)
        use = by_kind @ menu.needs / np.maximum(kinds, 1e-9)[..., None]
        return cls(schedule, mix, elasticity, kinds, use, np.zeros((len(mix), SOLD + 3)))


def mixes(rules: Rules) -> Any:
    """The probability of each order, by turn."""
    return np.array(
        [[rules.mix_at(t).get(o, 0.0) for o in rules.orders] for t in range(rules.turns)]
    )


def survey(told: Told, belief: Belief, now: int) -> None:
    """Fill in `belief.day`, from closing back to this turn."""
    schedule, kinds, use, day = belief.schedule, belief.kinds, belief.use, belief.day
    last = told.turns - 1
    for turn in range(last, now - 1, -1):
        level = schedule[turn, RIVALS + 1] / max(schedule[last, RIVALS + 1], 0.01)
        for kind in range(2):
            day[turn, PASSING + kind] = schedule[turn, CROWD] * kinds[turn, kind] * level * level
            day[turn, WORK + kind], day[turn, MOST + kind] = 0.0, 1e9
        for task in range(STATIONS):
            if told.needed[task]:
                each = 1 / max(schedule[turn, CAPACITY + task], 1e-9)
                food, drink = use[turn, FOOD, task] * each, use[turn, DRINK, task] * each
                day[turn, WORK + FOOD] += food
                day[turn, WORK + DRINK] += drink
                most = MOST + (task == OPENER)
                work = drink if task == OPENER else food * kinds[turn, 0] + drink * kinds[turn, 1]
                day[turn, most] = min(day[turn, most], told.max_per_task / max(work, 1e-9))
        for item in range(3):
            day[turn, LASTS + item] = day[turn + 1, SOLD + item] if turn < last else told.turns
            soonest = turn + told.trip_turns if schedule[turn, SUPPLY + item] else told.turns
            day[turn, SOLD + item] = min(soonest, day[turn, LASTS + item])
