"""The planner's outline of the rest of a varied day: what it expects to sell, and to use.

Hands are what is scarce, since shoppers are away from the stations. So it looks for the wage at
which the hands that sales leave spare can just carry what those sales use.
"""

from __future__ import annotations

import json
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from santoto.stand.fair import CAPACITY, CROWD, RIVALS, SUPPLY
from santoto.stand.names import CAUSES, portions
from santoto.stand.players.policy import Floats, Told, View, dot
from santoto.stand.rules import Rules
from santoto.stand.service import needs_table

TUNING = Path(__file__).with_name("planner.json")  # written by scripts/tune_planner.py
STATIONS, LIMITS = 4, len(CAUSES)  # the limits on sales: four stations, then three ingredients
OPENER = 3
FOOD, DRINK = range(2)  # the kinds of customer: those who want only food, and those who want cider
STEPS = 20  # of the demand tables, in a unit of elasticity or of cost
SHARES = 64  # steps of the table of prices by share
PASSES = 3  # of the search for the wage


class Knobs(NamedTuple):
    """What tuning sets. Lengths of time are in turns, and wages in food customers' bills."""

    first_wage: float  # where the search for the wage starts
    wage_gain: float  # how far it steps
    least_wage: float
    plan_fill: float  # the share of a station's capacity that the plan counts on
    plan_drinks: float  # of the cider customers who would pay
    idle_hands: float  # lost because workers come whole
    head_start: float  # loads that could leave at once
    station_wage: float  # as a share of the wage
    carry_wage: float
    shopper_worth: float
    urgent_worth: float
    urgent_turns: float
    look_ahead: float  # the weight of the crowd while shoppers are away, in sparing hands
    open_worth: float  # of keeping the stand open at all, in bills
    cost_weight: float
    sunk_from: float  # stock is free to use once it is this many times what is needed
    sunk_gain: float
    safety: float  # extra stock to have in hand before it is needed
    horizon: float
    last_cover: float  # of what the rest of the day will use
    last_margin: float
    drink_share: float  # against the plan's, when the stations are full
    fill: float  # the share of each station's capacity to sell
    opener_fill: float
    stock_fill: float  # and of the stock at hand
    stock_margin: float  # in customers, kept back against chance
    closing_queue: float  # the queue's target in the last turn
    ration: float
    queue_target: float  # in turns of work
    queue_gain: float  # how fast to steer the queue to its target
    queue_worth: float  # of a customer already waiting, in bills
    damping: float  # divides Newton's steps
    least_room: float  # for fewer customers than this, a product is priced off the menu


TUNED = Knobs(**json.loads(TUNING.read_bytes()))


class Desk(NamedTuple):
    """All that the planner works with, and room for its notes: compiled code cannot allocate."""

    knobs: Knobs
    told: Told
    workers: int
    items: Any  # by order and product
    needs: Any  # by order and limit
    # Prices and costs in these tables are shares of the rivals' price.
    best_price: Any  # by elasticity and cost
    best_share: Any  # and who joins at that price
    price_for: Any  # by elasticity and the share who are to join

    # What it takes the fair to be:
    schedule: Any  # as in fair.py, with the events announced so far
    mix: Any  # by turn and order
    elasticity: Any  # by order
    kinds: Any  # by turn and kind: its share of the crowd
    use: Any  # by turn, kind and limit: what a customer takes

    # Notes by turn and kind:
    passing: Any  # counted as if the rivals' prices were those at closing
    work: Any  # the workers that a customer takes
    most: Any  # whom full stations could serve: in all, and with cider
    served: Any  # in the plan
    # By turn and ingredient:
    lasts: Any  # the turn until which what is ordered by then must last
    restocked: Any  # the first turn in which an order from then on could arrive
    used: Any  # by the plan, before the turn
    spare: Any  # by turn: the hands that the plan leaves
    # By kind:
    bill: Any  # the rivals' mean bill
    last_bill: Any  # the same at closing
    mean_elasticity: Any
    # By limit:
    room: Any  # for new customers
    worth: Any  # of a unit
    shadow: Any  # what a unit is charged at, so that those who join fit the room
    # By order:
    rival: Any  # the rivals' bill
    best: Any  # the bill to aim for
    share: Any  # of the crowd, who would join at it
    weight: Any  # how much it matters to come near it
    # By number of hands:
    crews: Any  # the best crew
    takings: Any  # what it would earn

    @classmethod
    def of(cls, rules: Rules, knobs: Knobs, schedule: Any, mix: Any, elasticity: Any) -> Desk:
        """With this belief about the fair, and blank notes in the order of the fields."""
        needs = needs_table(rules, rules.orders)
        items = np.array([portions(order) for order in rules.orders], float)
        drinks = needs[:, OPENER] > 0
        by_kind = np.stack([mix * ~drinks, mix * drinks], axis=1)
        kinds = by_kind.sum(axis=2)
        use = by_kind @ needs / np.maximum(kinds, 1e-9)[..., None]
        stand = knobs, Told.of(rules), rules.workers, items, needs
        tables = _demand_tables(rules.rivals, rules.max_ratio)
        notes = [
            *np.zeros((4, rules.turns, 2)),
            *np.zeros((2, rules.turns, 3), np.uint32),
            np.zeros((rules.turns + 1, 3)),
            np.zeros(rules.turns),
            *np.zeros((3, 2)),
            *np.zeros((3, LIMITS)),
            *np.zeros((4, len(rules.orders))),
            np.zeros((rules.workers + 1, STATIONS), int),
            np.zeros(rules.workers + 1),
        ]
        return cls._make([*stand, *tables, schedule, mix, elasticity, kinds, use, *notes])


def mixes(rules: Rules) -> Floats:
    """The probability of each order, by turn."""
    by_turn = map(rules.mix_at, range(rules.turns))
    return np.array([[mix.get(order, 0.0) for order in rules.orders] for mix in by_turn])


@cache
def _demand_tables(rivals: int, max_ratio: float) -> list[Floats]:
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
    return [np.ascontiguousarray(table.round(5)) for table in tables]


def look_up(table: Any, elasticity: float, at: float) -> float:
    """Between two columns of a demand table, in the nearest row."""
    row = min(int(elasticity * STEPS + 0.5), len(table) - 1)
    at = min(max(at, 0.0), table.shape[1] - 1.001)
    low, high = table[row, int(at)], table[row, int(at) + 1]
    return float(low + (high - low) * (at - int(at)))


def survey(desk: Desk, now: int) -> None:
    """Note what the schedule allows, from closing back to now. It must follow any change to it."""
    told, schedule, kinds, use = desk.told, desk.schedule, desk.kinds, desk.use
    last = told.turns - 1
    for turn in range(last, now - 1, -1):
        level = schedule[turn, RIVALS + 1] / max(schedule[last, RIVALS + 1], 0.01)
        for kind in (FOOD, DRINK):
            desk.passing[turn, kind] = schedule[turn, CROWD] * kinds[turn, kind] * level * level
            desk.work[turn, kind], desk.most[turn, kind] = 0.0, 1e9
        for task in range(STATIONS):
            if told.needed[task]:
                each = 1 / max(schedule[turn, CAPACITY + task], 1e-9)
                food, drink = use[turn, FOOD, task] * each, use[turn, DRINK, task] * each
                desk.work[turn, FOOD] += food
                desk.work[turn, DRINK] += drink
                kind, work = FOOD, food * kinds[turn, FOOD] + drink * kinds[turn, DRINK]
                if task == OPENER:
                    kind, work = DRINK, drink
                most = told.max_per_task / max(work, 1e-9)
                desk.most[turn, kind] = min(desk.most[turn, kind], most)
        for item in range(3):
            desk.lasts[turn, item] = desk.restocked[turn + 1, item] if turn < last else told.turns
            soonest = turn + told.trip_turns if schedule[turn, SUPPLY + item] else told.turns
            desk.restocked[turn, item] = min(soonest, desk.lasts[turn, item])


def rivals_bill(desk: Desk, turn: int, order: int) -> float:
    """What the rivals charge for an order."""
    row = desk.schedule[turn]
    return dot(desk.items[order], (row[RIVALS], row[RIVALS + 1], row[RIVALS + 2]))


def note_kinds(desk: Desk, turn: int) -> None:
    """Average the rivals' bills and the elasticities over each kind's orders."""
    for kind in (FOOD, DRINK):
        desk.bill[kind] = desk.last_bill[kind] = desk.mean_elasticity[kind] = 1e-6
    for order in range(len(desk.items)):
        kind = DRINK if desk.needs[order, OPENER] else FOOD
        weight = desk.mix[turn, order] / max(desk.kinds[turn, kind], 1e-9)
        desk.rival[order] = rivals_bill(desk, turn, order)
        desk.bill[kind] += weight * desk.rival[order]
        desk.last_bill[kind] += weight * rivals_bill(desk, desk.told.turns - 1, order)
        desk.mean_elasticity[kind] += weight * desk.elasticity[order]


def note_worth(desk: Desk, view: View, wage: float) -> None:
    """An ingredient is worth what it costs to buy and to carry, unless there is some to spare."""
    knobs, told = desk.knobs, desk.told
    for item in range(3):
        carrying = wage * knobs.carry_wage * told.trip_turns * told.weights[item] / told.carry_kg
        cover = (view.stock[item] + view.due[item]) / max(desk.used[told.turns, item], 1e-9)
        scarce = min(max((knobs.sunk_from - cover) * knobs.sunk_gain, 0.0), 1.0)
        desk.worth[STATIONS + item] = (told.costs[item] * knobs.cost_weight + carrying) * scarce


def unit_cost(desk: Desk, turn: int, kind: int) -> float:
    """The worth of the ingredients that a customer takes."""
    cost = 0.0
    for limit in range(STATIONS, LIMITS):
        cost += desk.use[turn, kind, limit] * desk.worth[limit]
    return cost


def joining(desk: Desk, view: View, kind: int, wage: float) -> float:
    """The share of a kind of passer-by that it pays to serve, at this wage."""
    cost = unit_cost(desk, view.turn, kind)
    cost += wage * desk.knobs.station_wage * desk.work[view.turn, kind]
    at = cost / desk.last_bill[kind] * STEPS
    return look_up(desk.best_share, desk.mean_elasticity[kind], at) * view.goodwill


def outline(desk: Desk, view: View, wage: float) -> None:
    """Plan to serve those whom it pays to, as far as the stations and the hands allow."""
    knobs, use, fill = desk.knobs, desk.use, desk.knobs.plan_fill
    foods = joining(desk, view, FOOD, wage)
    drinks = joining(desk, view, DRINK, wage) * knobs.plan_drinks
    hands = max(desk.workers - knobs.idle_hands, 1.0)
    desk.used[view.turn] = 0.0
    for turn in range(view.turn, desk.told.turns):
        food = desk.passing[turn, FOOD] * foods
        drink = min(desk.passing[turn, DRINK] * drinks, desk.most[turn, DRINK] * fill)
        work = food * desk.work[turn, FOOD] + drink * desk.work[turn, DRINK] + 1e-9
        part = min(1.0, desk.most[turn, FOOD] * fill / (food + drink + 1e-9), hands / work)
        food, drink = food * part, drink * part
        desk.served[turn, FOOD], desk.served[turn, DRINK] = food, drink
        desk.spare[turn] = hands - work * part
        for item in range(3):
            limit = STATIONS + item
            used = food * use[turn, FOOD, limit] + drink * use[turn, DRINK, limit]
            desk.used[turn + 1, item] = desk.used[turn, item] + used


def planned_use(desk: Desk, turn: int, limit: int) -> float:
    """What the plan's average customer takes."""
    food, drink = desk.served[turn, FOOD] + 1e-9, desk.served[turn, DRINK]
    used = food * desk.use[turn, FOOD, limit] + drink * desk.use[turn, DRINK, limit]
    return float(used / (food + drink))


def held(desk: Desk, view: View, item: int) -> float:
    """What need not be bought. What runs short before a trip could be back is lost anyway."""
    too_soon = desk.used[desk.restocked[view.turn, item], item]
    return float(max(view.stock[item] + view.due[item], too_soon))


def strain(desk: Desk, view: View) -> float:
    """At its worst, what the plan needs carried, over what its spare hands can carry by then."""
    told, have = desk.told, (held(desk, view, 0), held(desk, view, 1), held(desk, view, 2))
    carried, worst = max(desk.knobs.head_start, 0.01) * told.carry_kg, 0.0
    each = told.carry_kg / told.trip_turns
    for turn in range(view.turn, told.turns - told.trip_turns):
        carried += desk.spare[turn] * each
        weight = 0.0
        for item in range(3):
            used = desk.used[desk.lasts[turn, item], item]
            weight += max(used - have[item], 0.0) * told.weights[item]
        worst = max(worst, weight / carried)
    return worst


def note_stock(desk: Desk, view: View) -> None:
    """How much of each ingredient is left for new customers, rationed until more can come."""
    knobs, turn = desk.knobs, view.turn
    for item in range(3):
        ahead = max(desk.used[desk.restocked[turn, item], item], 1e-9)
        ration = (view.stock[item] + view.due[item]) * desk.used[turn + 1, item] / ahead
        room = min(view.stock[item] * knobs.stock_fill, knobs.ration * ration)
        waiting = (view.queue + knobs.stock_margin) * planned_use(desk, turn, STATIONS + item)
        desk.room[STATIONS + item] = room - waiting


def make_plan(desk: Desk, view: View) -> float:
    """Note the plan, with each ingredient's worth and room. Return the wage, in euros a turn."""
    knobs = desk.knobs
    note_kinds(desk, view.turn)
    bill = desk.last_bill[FOOD if desk.kinds[view.turn, FOOD] else DRINK]
    wage = knobs.first_wage * bill
    desk.used[desk.told.turns] = 1e9  # until there is a plan, nothing is to spare
    note_worth(desk, view, wage)
    for step in range(PASSES):
        outline(desk, view, wage)
        if step < PASSES - 1:
            over = strain(desk, view)
            wage *= 1 + knobs.wage_gain * 2 * (over - 1) / (over + 1)
            wage = max(wage, knobs.least_wage * bill)
        note_worth(desk, view, wage)
    note_stock(desk, view)
    return float(wage)
