"""One turn's decisions from a belief about the fair. The reference and the learner share this.

Hands are what is scarce, since shoppers are away from the stations. So it outlines the rest of the
day, looking for the wage at which the hands that sales leave spare can just carry what those sales
use. It shares the hands between the stations and shopping by what each would earn. Then it charges
the prices at which those who join just fill the room that crew, stock and queue leave.

It uses only numbers, so that the fast path compiles it as it is.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from santoto.stand.fair import CAPACITY, CROWD, RIVALS, SUPPLY, Three, over_order, rounded
from santoto.stand.players.belief import (
    DRINK,
    FOOD,
    LASTS,
    LIMITS,
    MOST,
    OPENER,
    PASSING,
    SHARES,
    SOLD,
    STATIONS,
    STEPS,
    WORK,
    Belief,
    Knobs,
    Menu,
    look_up,
)
from santoto.stand.players.policy import Crew, Decision, Told, View, basket, dot
from santoto.stand.rules import Rules

SERVED, SPARE = 3, 5  # columns of `Notes.plan`, after the three ingredients used before the turn
BILL, ELASTICITY, LAST_BILL = range(3)  # rows of `Notes.kinds`
ROOM, SHADOW, WORTH = range(3)  # rows of `Notes.limits`
BEST, SHARE, RIVAL, WEIGHT = range(4)  # rows of `Notes.orders`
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


def planned_use(belief: Belief, plan: Any, turn: int, limit: int) -> float:
    """What the plan's average customer takes."""
    food, drink = plan[turn, SERVED + FOOD] + 1e-9, plan[turn, SERVED + DRINK]
    used = food * belief.use[turn, FOOD, limit] + drink * belief.use[turn, DRINK, limit]
    return float(used / (food + drink))


def note_stock(knobs: Knobs, belief: Belief, view: View, notes: Notes) -> None:
    """How much of each ingredient is left for new customers, rationed until more can come."""
    turn, plan = view.turn, notes.plan
    for item in range(3):
        ahead = plan[int(belief.day[turn, SOLD + item]), item]
        ration = (view.stock[item] + view.due[item]) * plan[turn + 1, item] / max(ahead, 1e-9)
        room = min(view.stock[item] * knobs.stock_fill, knobs.ration * ration)
        waiting = (view.queue + knobs.stock_margin) * planned_use(
            belief, plan, turn, STATIONS + item
        )
        notes.limits[ROOM, STATIONS + item] = room - waiting


def earned(menu: Menu, kinds: Any, kind: int, passing: float, cost: float, served: float) -> float:
    """From serving so many of one kind. Below none, that many who are waiting are let down."""
    if served < 0:
        return float(served * kinds[BILL, kind] * menu.knobs.queue_worth)
    ratio = look_up(menu.price_for, kinds[ELASTICITY, kind], served / passing * SHARES)
    return float(served * (ratio * kinds[BILL, kind] - cost))


def note_crews(
    menu: Menu, told: Told, belief: Belief, view: View, crowd: float, notes: Notes
) -> None:
    """The best crew of each size, and what it would earn."""
    knobs, turn, kinds, crews, plan = menu.knobs, view.turn, notes.kinds, notes.crews, notes.plan
    passing = crowd * belief.kinds[turn, FOOD] + 1e-9, crowd * belief.kinds[turn, DRINK] + 1e-9
    cost = unit_cost(belief, turn, FOOD, notes.limits), unit_cost(belief, turn, DRINK, notes.limits)
    foods = passing[FOOD] * look_up(
        menu.best_share, kinds[ELASTICITY, FOOD], cost[FOOD] / kinds[BILL, FOOD] * STEPS
    )
    drinks = passing[DRINK] * look_up(
        menu.best_share, kinds[ELASTICITY, DRINK], cost[DRINK] / kinds[BILL, DRINK] * STEPS
    )
    in_stock = 1e9
    for limit in range(STATIONS, LIMITS):
        room = max(notes.limits[ROOM, limit], 0.0)
        if belief.use[turn, FOOD, limit]:
            in_stock = min(in_stock, room / planned_use(belief, plan, turn, limit))
        elif belief.use[turn, DRINK, limit]:
            drinks = min(drinks, room / belief.use[turn, DRINK, limit])
    drink_part = plan[turn, SERVED + DRINK] / (plan[turn, SERVED] + plan[turn, SERVED + 1] + 1e-9)
    waiting = view.queue * knobs.queue_gain
    row = belief.schedule[turn]
    serving = row[CAPACITY] * knobs.fill
    frying = row[CAPACITY + 1] * knobs.fill / max(planned_use(belief, plan, turn, 1), 1e-9)
    preparing = row[CAPACITY + 2] * knobs.fill / max(planned_use(belief, plan, turn, 2), 1e-9)
    opening = row[CAPACITY + 3] * knobs.opener_fill / max(belief.use[turn, DRINK, OPENER], 1e-9)

    for hands in range(view.workers + 1):
        for task in range(STATIONS):
            crews[hands, task] = 0.0
        crews[hands, STATIONS] = earned(menu, kinds, FOOD, 1.0, 0.0, -waiting - 1e-9)
    # Each further hand for food goes to the slowest station, with any number of openers.
    serve, fry, prepare = told.needed[0], told.needed[1], told.needed[2]
    while max(serve, max(fry, prepare)) <= told.max_per_task:
        served = serve * serving if serve else 1e9
        fried, prepared = fry * frying if fry else 1e9, prepare * preparing if prepare else 1e9
        slowest, hands = min(served, min(fried, prepared)), serve + fry + prepare
        room = min(slowest - waiting, in_stock)
        for openers in range(min(told.max_per_task * told.needed[3], view.workers - hands) + 1):
            drink = min(drinks, max(room * drink_part * knobs.drink_share, room - foods))
            if told.needed[OPENER]:
                drink = min(drink, openers * opening - waiting * drink_part)
            food = min(foods, room - max(drink, 0.0))
            total = earned(menu, kinds, FOOD, passing[FOOD], cost[FOOD], food)
            total += earned(menu, kinds, DRINK, passing[DRINK], cost[DRINK], drink)
            best = crews[hands + openers]
            if total > best[STATIONS]:
                best[0], best[1], best[2], best[3], best[4] = serve, fry, prepare, openers, total
        if hands >= view.workers or hands == 0:
            break
        if fried == slowest:
            fry += 1
        elif served == slowest:
            serve += 1
        else:
            prepare += 1
    for hands in range(1, view.workers + 1):
        if crews[hands - 1, STATIONS] >= crews[hands, STATIONS]:
            for column in range(STATIONS + 1):
                crews[hands, column] = crews[hands - 1, column]


def count_shoppers(
    knobs: Knobs, told: Told, belief: Belief, view: View, wage: float, notes: Notes
) -> int:
    """As many as make the stations' takings and the loads carried worth most together."""
    useful = loads(knobs, told, belief, view, notes.plan, knobs.horizon)
    urgent = loads(knobs, told, belief, view, notes.plan, knobs.urgent_turns)
    shoppers, most = 0, -math.inf
    for count in range(min(view.workers, math.ceil(useful)) + 1):
        worth = knobs.shopper_worth * min(count, useful) * wage
        worth += knobs.urgent_worth * min(count, urgent) * notes.kinds[BILL, DRINK]
        crew = notes.crews[view.workers - count]
        worth += crew[STATIONS] + (crew[1] > 0) * knobs.open_worth * notes.kinds[BILL, DRINK]
        if worth > most:
            shoppers, most = count, worth
    return shoppers


def with_the_rest(told: Told, belief: Belief, turn: int, hands: int, notes: Notes) -> Crew:
    """The best crew of this size. Hands that it leaves over go where the work is heaviest."""
    crew = notes.crews[hands]
    for _ in range(hands - int(crew[0] + crew[1] + crew[2] + crew[3])):
        busiest, most = -1, 0.0
        for task in range(STATIONS):
            if told.needed[task] and crew[task] < told.max_per_task:
                room = (crew[task] + 0.01) * belief.schedule[turn, CAPACITY + task]
                work = planned_use(belief, notes.plan, turn, task) / room
                if work > most:
                    busiest, most = task, work
        if busiest >= 0:
            crew[busiest] += 1
    return int(crew[0]), int(crew[1]), int(crew[2]), int(crew[3])


def note_stations(
    knobs: Knobs, told: Told, belief: Belief, view: View, crew: Crew, notes: Notes
) -> None:
    """How much of each station is left for new customers, steering the queue to its target."""
    turn, plan = view.turn, notes.plan
    target = knobs.queue_target if turn + 1 < told.turns else knobs.closing_queue
    over = knobs.queue_gain * (view.queue - target * (plan[turn, SERVED] + plan[turn, SERVED + 1]))
    for task in range(STATIONS):
        fill = knobs.opener_fill if task == OPENER else knobs.fill
        room = crew[task] * belief.schedule[turn, CAPACITY + task] * fill
        room -= over * planned_use(belief, plan, turn, task)
        notes.limits[ROOM, task] = (room if crew[task] else 0.0) if told.needed[task] else 1e9


def aim(menu: Menu, belief: Belief, turn: int, notes: Notes) -> None:
    """Each order's best bill if each limit costs its shadow price, and who would join at it."""
    orders, limits = notes.orders, notes.limits
    for order in range(len(menu.items)):
        cost = 0.0
        for limit in range(LIMITS):
            cost += menu.needs[order, limit] * limits[SHADOW, limit]
        at, elasticity = cost / orders[RIVAL, order] * STEPS, belief.elasticity[order]
        orders[BEST, order] = look_up(menu.best_price, elasticity, at) * orders[RIVAL, order]
        orders[SHARE, order] = look_up(menu.best_share, elasticity, at) * belief.mix[turn, order]


def fitted(items: Any, orders: Any, product: int, others: Three) -> float:
    """One product's price that brings the orders nearest to their best bills."""
    total = weights = 1e-12
    for order in range(len(items)):
        weight = orders[WEIGHT, order] * items[order, product]
        total += weight * (orders[BEST, order] - over_order(items, order, others))
        weights += weight * items[order, product]
    return max(total / weights, 0.1)


def quote(menu: Menu, belief: Belief, turn: int, orders: Any) -> Three:
    """Three prices cannot give every order its best bill, so they are fitted by least squares."""
    for order in range(len(menu.items)):
        share = orders[SHARE, order] + 1e-5 * belief.mix[turn, order]
        orders[WEIGHT, order] = share * belief.elasticity[order] / orders[BEST, order]
    pintxo, sandwich, cider = belief.schedule[turn, RIVALS], belief.schedule[turn, RIVALS + 1], 0.0
    for _ in range(5):
        cider = fitted(menu.items, orders, 2, (pintxo, sandwich, 0.0))
        pintxo = fitted(menu.items, orders, 0, (0.0, sandwich, cider))
        sandwich = fitted(menu.items, orders, 1, (pintxo, 0.0, cider))
    return rounded(pintxo, 100), rounded(sandwich, 100), rounded(cider, 100)


def price(menu: Menu, belief: Belief, turn: int, crowd: float, notes: Notes) -> Three:
    """Move the shadow price of the limit that is furthest off, by Newton's steps, until all fit."""
    limits, orders, needs = notes.limits, notes.orders, menu.needs
    for order in range(len(needs)):
        orders[RIVAL, order] = rivals_bill(menu, belief, turn, order)
    for limit in range(LIMITS):
        least = menu.knobs.least_room * belief.use[turn, DRINK, limit]
        limits[SHADOW, limit] = 1e6 if limits[ROOM, limit] < least else limits[WORTH, limit]
    aim(menu, belief, turn, notes)
    for _ in range(8):
        worst, furthest, excess = -1, 1.02, 1.0
        for limit in range(LIMITS):
            load = 1e-9
            for order in range(len(needs)):
                load += orders[SHARE, order] * needs[order, limit]
            over = load * crowd / max(limits[ROOM, limit], 1e-3) + 1e-9
            is_raised = limits[WORTH, limit] < limits[SHADOW, limit] < 1e6
            off = 1 / over if over < 1 and is_raised else over
            if off > furthest:
                worst, furthest, excess = limit, off, over
        if worst < 0:
            break
        load = slope = 1e-12
        for order in range(len(needs)):
            used = orders[SHARE, order] * needs[order, worst]
            left = 1 - orders[SHARE, order] / max(belief.mix[turn, order], 1e-9)
            response = menu.knobs.damping * belief.elasticity[order] * left / orders[BEST, order]
            load, slope = load + used, slope + used * needs[order, worst] * response
        raised = limits[SHADOW, worst] + max(-1.0, min(math.log(excess), 1.5)) * load / slope
        limits[SHADOW, worst] = max(raised, limits[WORTH, worst])
        aim(menu, belief, turn, notes)
    return quote(menu, belief, turn, orders)


def decide(
    menu: Menu, told: Told, belief: Belief, view: View, goodwill: float, notes: Notes
) -> Decision:
    """This turn's prices, shopping and crew."""
    knobs, turn = menu.knobs, view.turn
    wage = make_plan(menu, told, belief, view, goodwill, notes)
    note_stock(knobs, belief, view, notes)
    crowd = belief.schedule[turn, CROWD] * goodwill
    later = 0.0
    for ahead in range(1, told.trip_turns + 1):
        later += belief.schedule[min(turn + ahead, told.turns - 1), CROWD] * goodwill
    later /= told.trip_turns
    note_crews(menu, told, belief, view, crowd + knobs.look_ahead * (later - crowd), notes)
    shoppers, items = count_shoppers(knobs, told, belief, view, wage, notes), (0, 0, 0)
    if shoppers:
        items = shopping(knobs, told, belief, view, notes.plan, shoppers)
        shoppers = shoppers if items[0] + items[1] + items[2] else 0
    crew = with_the_rest(told, belief, turn, view.workers - shoppers, notes)
    note_stations(knobs, told, belief, view, crew, notes)
    return price(menu, belief, turn, crowd, notes), items, shoppers, crew


def prices_for(
    menu: Menu, told: Told, belief: Belief, view: View, goodwill: float, notes: Notes, crew: Crew
) -> Three:
    """The prices that suit a crew chosen by someone else."""
    make_plan(menu, told, belief, view, goodwill, notes)
    note_stock(menu.knobs, belief, view, notes)
    note_stations(menu.knobs, told, belief, view, crew, notes)
    return price(menu, belief, view.turn, belief.schedule[view.turn, CROWD] * goodwill, notes)
