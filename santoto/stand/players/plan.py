"""The rest of the day in outline: how many to serve, what a worker is worth, and what to buy.

Hands are what is scarce, since shoppers are away from the stations. So the plan looks for the wage
at which the hands that sales leave spare can just carry what those sales use.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from santoto.stand.fair import RIVALS, SUPPLY, over_order
from santoto.stand.players.belief import (
    DRINK,
    FOOD,
    LASTS,
    LIMITS,
    MOST,
    OPENER,
    PASSING,
    SOLD,
    STATIONS,
    STEPS,
    WORK,
    Belief,
    Knobs,
    Menu,
    look_up,
)
from santoto.stand.players.policy import Three, Told, View, basket, dot
from santoto.stand.rules import Rules

SERVED, SPARE = 3, 5  # columns of `Notes.plan`, after the three ingredients used before the turn
BILL, ELASTICITY, LAST_BILL = range(3)  # rows of `Notes.kinds`
ROOM, SHADOW, WORTH = range(3)  # rows of `Notes.limits`
PASSES = 3


class Notes(NamedTuple):
    """Room to work in, since compiled code cannot allocate."""

    plan: Any  # by turn
    kinds: Any
    limits: Any
    orders: Any
    crews: Any  # by number of hands: the best crew, and what it earns

    @classmethod
    def of(cls, rules: Rules) -> Notes:
        """Blank ones."""
        return cls(
            np.zeros((rules.turns + 1, SPARE + 1)),
            np.zeros((LAST_BILL + 1, 2)),
            np.zeros((WORTH + 1, LIMITS)),
            np.zeros((4, len(rules.orders))),
            np.zeros((rules.workers + 1, STATIONS + 1)),
        )


def rivals_bill(menu: Menu, belief: Belief, turn: int, order: int) -> float:
    """What the rivals charge for an order."""
    row = belief.schedule[turn]
    return over_order(menu.items, order, (row[RIVALS], row[RIVALS + 1], row[RIVALS + 2]))


def note_kinds(menu: Menu, told: Told, belief: Belief, turn: int, kinds: Any) -> None:
    """The rivals' mean bill for each kind of customer, now and at closing, and its elasticity."""
    for kind in range(2):
        kinds[BILL, kind] = kinds[LAST_BILL, kind] = kinds[ELASTICITY, kind] = 1e-6
    for order in range(len(menu.items)):
        kind = int(menu.needs[order, OPENER] > 0)
        weight = belief.mix[turn, order] / max(belief.kinds[turn, kind], 1e-9)
        kinds[BILL, kind] += weight * rivals_bill(menu, belief, turn, order)
        kinds[LAST_BILL, kind] += weight * rivals_bill(menu, belief, told.turns - 1, order)
        kinds[ELASTICITY, kind] += weight * belief.elasticity[order]


def unit_cost(belief: Belief, turn: int, kind: int, limits: Any) -> float:
    """The worth of the ingredients that a customer takes."""
    cost = 0.0
    for limit in range(STATIONS, LIMITS):
        cost += belief.use[turn, kind, limit] * limits[WORTH, limit]
    return cost


def note_worth(knobs: Knobs, told: Told, view: View, wage: float, notes: Notes) -> None:
    """An ingredient is worth what it costs to buy and to carry, unless there is some to spare."""
    for item in range(3):
        carrying = wage * knobs.carry_wage * told.trip_turns * told.weights[item] / told.carry_kg
        held = (view.stock[item] + view.due[item]) / max(notes.plan[told.turns, item], 1e-9)
        scarce = min(max((knobs.sunk_from - held) * knobs.sunk_gain, 0.0), 1.0)
        worth = (told.costs[item] * knobs.cost_weight + carrying) * scarce
        notes.limits[WORTH, STATIONS + item] = worth


def joining(menu: Menu, belief: Belief, turn: int, kind: int, wage: float, notes: Notes) -> float:
    """The share of a kind of passer-by that it pays to serve, at this wage."""
    cost = unit_cost(belief, turn, kind, notes.limits)
    cost += wage * menu.knobs.station_wage * belief.day[turn, WORK + kind]
    at = cost / notes.kinds[LAST_BILL, kind] * STEPS
    return look_up(menu.best_share, notes.kinds[ELASTICITY, kind], at)


def outline(menu: Menu, belief: Belief, now: int, foods: float, drinks: float, plan: Any) -> None:
    """Serve these shares of the passers-by, as far as the stations and the hands allow."""
    day, use, fill = belief.day, belief.use, menu.knobs.plan_fill
    hands = max(menu.workers - menu.knobs.idle_hands, 1.0)
    plan[now, 0] = plan[now, 1] = plan[now, 2] = 0.0
    for turn in range(now, len(day)):
        food = day[turn, PASSING + FOOD] * foods
        drink = min(day[turn, PASSING + DRINK] * drinks, day[turn, MOST + DRINK] * fill)
        work = food * day[turn, WORK + FOOD] + drink * day[turn, WORK + DRINK] + 1e-9
        part = min(1.0, min(day[turn, MOST] * fill / (food + drink + 1e-9), hands / work))
        food, drink = food * part, drink * part
        plan[turn, SERVED + FOOD], plan[turn, SERVED + DRINK] = food, drink
        plan[turn, SPARE] = hands - work * part
        for item in range(3):
            limit = STATIONS + item
            used = food * use[turn, FOOD, limit] + drink * use[turn, DRINK, limit]
            plan[turn + 1, item] = plan[turn, item] + used


def held(belief: Belief, view: View, plan: Any, item: int) -> float:
    """What need not be bought. What runs short before a trip could be back is lost anyway."""
    too_soon = plan[int(belief.day[view.turn, SOLD + item]), item]
    return float(max(view.stock[item] + view.due[item], too_soon))


def strain(knobs: Knobs, told: Told, belief: Belief, view: View, plan: Any) -> float:
    """At its worst, what the plan needs carried, over what its spare hands can carry by then."""
    have = held(belief, view, plan, 0), held(belief, view, plan, 1), held(belief, view, plan, 2)
    carried, worst = max(knobs.head_start, 0.01) * told.carry_kg, 0.0
    each = told.carry_kg / told.trip_turns
    for turn in range(view.turn, told.turns - told.trip_turns):
        carried += plan[turn, SPARE] * each
        weight = 0.0
        for item in range(3):
            used = plan[int(belief.day[turn, LASTS + item]), item]
            weight += max(used - have[item], 0.0) * told.weights[item]
        worst = max(worst, weight / carried)
    return worst


def make_plan(
    menu: Menu, told: Told, belief: Belief, view: View, goodwill: float, notes: Notes
) -> float:
    """Note the plan and each ingredient's worth, and return the wage, in euros a turn."""
    knobs, turn = menu.knobs, view.turn
    note_kinds(menu, told, belief, turn, notes.kinds)
    bill = notes.kinds[LAST_BILL, FOOD if belief.kinds[turn, FOOD] else DRINK]
    wage = knobs.first_wage * bill
    for item in range(3):
        notes.plan[told.turns, item] = 1e9
    note_worth(knobs, told, view, wage, notes)
    for step in range(PASSES):
        foods = joining(menu, belief, turn, FOOD, wage, notes) * goodwill
        drinks = joining(menu, belief, turn, DRINK, wage, notes) * goodwill * knobs.plan_drinks
        outline(menu, belief, turn, foods, drinks, notes.plan)
        if step < PASSES - 1:
            over = strain(knobs, told, belief, view, notes.plan)
            wage *= 1 + knobs.wage_gain * 2 * (over - 1) / (over + 1)
            wage = max(wage, knobs.least_wage * bill)
        note_worth(knobs, told, view, wage, notes)
    return float(wage)


def lacking(
    knobs: Knobs, told: Told, belief: Belief, view: View, plan: Any, item: int, turns: float
) -> float:
    """What must be bought of one ingredient, if the next trip leaves so many turns from now."""
    if not belief.schedule[view.turn, SUPPLY + item]:
        return 0.0
    at = min(view.turn + max(turns - 1, 0.0), told.turns - 1.001)
    low = plan[int(belief.day[int(at), LASTS + item]), item]
    high = plan[int(belief.day[int(at) + 1, LASTS + item]), item]
    soon = (low + (high - low) * (at - int(at))) * (1 + knobs.safety)
    rest = plan[told.turns, item] * knobs.last_cover + knobs.last_margin * plan[view.turn + 1, item]
    return float(max(0.0, min(soon, rest) - held(belief, view, plan, item)))


def shortfall(
    knobs: Knobs, told: Told, belief: Belief, view: View, plan: Any, turns: float
) -> Three:
    """The same for all three."""
    return (
        lacking(knobs, told, belief, view, plan, 0, turns),
        lacking(knobs, told, belief, view, plan, 1, turns),
        lacking(knobs, told, belief, view, plan, 2, turns),
    )


def loads(knobs: Knobs, told: Told, belief: Belief, view: View, plan: Any, turns: float) -> float:
    """How many shoppers could be filled with it, as far as cash goes."""
    if view.turn + told.trip_turns >= told.turns:
        return 0.0
    wanted = shortfall(knobs, told, belief, view, plan, turns)
    affordable = min(1.0, view.cash / max(dot(wanted, told.costs), 1e-9))
    return dot(wanted, told.weights) * affordable / told.carry_kg


def shopping(
    knobs: Knobs, told: Told, belief: Belief, view: View, plan: Any, shoppers: int
) -> tuple[int, int, int]:
    """Look as far ahead as they can carry and pay for, so what runs out first is bought first."""
    near, far = 0.0, knobs.horizon
    wanted = shortfall(knobs, told, belief, view, plan, far)
    for _ in range(5):
        middle = (near + far) / 2
        part = shortfall(knobs, told, belief, view, plan, middle)
        if dot(part, told.weights) > shoppers * told.carry_kg or dot(part, told.costs) > view.cash:
            far, wanted = middle, part
        else:
            near = middle
    return basket(told, (wanted[0] + 0.5, wanted[1] + 0.5, wanted[2] + 0.5), shoppers, view.cash)
