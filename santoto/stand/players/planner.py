"""One turn's decisions at a varied fair, from an outline of the day.

The planner shares the hands between the stations and shopping by what each would earn. Then it
charges the prices at which those who join just fill the room that crew, stock and queue leave.
As in policy.py, `decide` uses only numbers, so that the kernel compiles it as it is.
"""

from __future__ import annotations

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from santoto.stand.fair import CAPACITY, CROWD, RIVALS, SUPPLY, announce, order_elasticity, rounded
from santoto.stand.names import Three, portions
from santoto.stand.players.outline import (
    DRINK,
    FOOD,
    LIMITS,
    OPENER,
    SHARES,
    STATIONS,
    STEPS,
    TUNED,
    Desk,
    Knobs,
    held,
    look_up,
    make_plan,
    mixes,
    planned_use,
    survey,
    unit_cost,
)
from santoto.stand.players.policy import Basket, Crew, Decision, Floats, View, act, basket, dot
from santoto.stand.players.seat import Seat
from santoto.stand.rules import Rules

OFF_SALE = 1e6  # a shadow price at which nobody buys


class Insider(NamedTuple):
    """The planner, told a fair's hidden numbers. It knows no event before that is announced."""

    rules: Rules
    knobs: Knobs = TUNED

    def __call__(self, stand: Seat) -> None:
        """Play one turn."""
        rules, fair = self.rules, self.rules.fair
        assert fair is not None
        schedule, drawn = fair.schedule.copy(), fair.figures
        announce(schedule, fair.events, 0, stand.turn)
        elasticity = by_order(rules, drawn.elasticity, drawn.rival_prices)
        play(stand, Desk.of(rules, self.knobs, schedule, mixes(rules), elasticity))


def by_order(rules: Rules, elasticity: Three, prices: Three) -> Floats:
    """Each order's elasticity, from those of the products."""
    return np.array([order_elasticity(portions(each), elasticity, prices) for each in rules.orders])


def play(stand: Seat, desk: Desk) -> None:
    """Play one turn, from the belief on this desk."""
    survey(desk, stand.turn)
    act(stand, partial(decide, desk))


def decide(desk: Desk, view: View) -> Decision:
    """This turn's prices, shopping and crew."""
    wage = make_plan(desk, view)
    note_crews(desk, view)
    shoppers = count_shoppers(desk, view, wage)
    items = shopping(desk, view, shoppers) if shoppers else (0, 0, 0)
    shoppers = shoppers if sum(items) else 0
    crew = with_the_rest(desk, view.turn, view.workers - shoppers)
    return price(desk, view, crew), items, shoppers, crew


# The crew


def crowd_ahead(desk: Desk, view: View) -> float:
    """The crowd to keep hands for: this turn's, and partly that while shoppers would be away."""
    told, crowd, later = desk.told, desk.schedule[view.turn, CROWD] * view.goodwill, 0.0
    for turn in range(view.turn + 1, view.turn + told.trip_turns + 1):
        later += desk.schedule[min(turn, told.turns - 1), CROWD] * view.goodwill
    return float(crowd + desk.knobs.look_ahead * (later / told.trip_turns - crowd))


class Market(NamedTuple):
    """One kind of customer, in this turn."""

    kind: int
    passing: float
    cost: float  # of serving one
    wanted: float  # how many it would pay to serve


def market_for(desk: Desk, turn: int, kind: int, crowd: float) -> Market:
    """Their part of the crowd."""
    passing, cost = crowd * desk.kinds[turn, kind] + 1e-9, unit_cost(desk, turn, kind)
    share = look_up(desk.best_share, desk.mean_elasticity[kind], cost / desk.bill[kind] * STEPS)
    return Market(kind, passing, cost, passing * share)


def earned(desk: Desk, market: Market, served: float) -> float:
    """From serving so many of one kind. Below none, that many who are waiting are let down."""
    bill, elasticity = desk.bill[market.kind], desk.mean_elasticity[market.kind]
    if served < 0:
        return float(served * bill * desk.knobs.queue_worth)
    ratio = look_up(desk.price_for, elasticity, served / market.passing * SHARES)
    return float(served * (ratio * bill - market.cost))


def stocked_for(desk: Desk, turn: int) -> tuple[float, float]:
    """How many new customers the stock allows: in all, and with cider."""
    customers = drinks = 1e9
    for limit in range(STATIONS, LIMITS):
        room = max(desk.room[limit], 0.0)
        if desk.use[turn, FOOD, limit]:
            customers = min(customers, room / planned_use(desk, turn, limit))
        elif desk.use[turn, DRINK, limit]:
            drinks = min(drinks, room / desk.use[turn, DRINK, limit])
    return customers, drinks


def note_crews(desk: Desk, view: View) -> None:
    """The best crew of each size, and what it would earn."""
    knobs, told, turn, crowd = desk.knobs, desk.told, view.turn, crowd_ahead(desk, view)
    foods, drinks = market_for(desk, turn, FOOD, crowd), market_for(desk, turn, DRINK, crowd)
    in_stock, drinks_in_stock = stocked_for(desk, turn)
    planned = desk.served[turn]
    drink_part = planned[DRINK] / (planned[FOOD] + planned[DRINK] + 1e-9)
    waiting = view.queue * knobs.queue_gain
    # The customers that one hand can take at each station.
    row = desk.schedule[turn]
    serving = row[CAPACITY] * knobs.fill
    frying = row[CAPACITY + 1] * knobs.fill / max(planned_use(desk, turn, 1), 1e-9)
    preparing = row[CAPACITY + 2] * knobs.fill / max(planned_use(desk, turn, 2), 1e-9)
    opening = row[CAPACITY + 3] * knobs.opener_fill / max(desk.use[turn, DRINK, OPENER], 1e-9)

    desk.crews[0], desk.takings[:] = 0, earned(desk, foods, -waiting - 1e-9)
    # Each further hand for food goes to the slowest station, with any number of openers.
    serve, fry, prepare, needs_opener = told.needed
    while max(serve, fry, prepare) <= told.max_per_task:
        served = serve * serving if serve else 1e9
        fried, prepared = fry * frying if fry else 1e9, prepare * preparing if prepare else 1e9
        slowest, hands = min(served, fried, prepared), serve + fry + prepare
        room = min(slowest - waiting, in_stock)
        for openers in range(min(told.max_per_task * needs_opener, view.workers - hands) + 1):
            drink = max(room * drink_part * knobs.drink_share, room - foods.wanted)
            drink = min(drink, drinks.wanted, drinks_in_stock)
            if needs_opener:
                drink = min(drink, openers * opening - waiting * drink_part)
            food = min(foods.wanted, room - max(drink, 0.0))
            total = earned(desk, foods, food) + earned(desk, drinks, drink)
            if total > desk.takings[hands + openers]:
                desk.takings[hands + openers], crew = total, desk.crews[hands + openers]
                crew[0], crew[1], crew[2], crew[3] = serve, fry, prepare, openers
        if hands >= view.workers or hands == 0:
            break
        if fried == slowest:
            fry += 1
        elif served == slowest:
            serve += 1
        else:
            prepare += 1


def best_size(desk: Desk, hands: int) -> int:
    """Of the crews that so many hands could form, the size of the one that earns most."""
    return int(desk.takings[: hands + 1].argmax())


def with_the_rest(desk: Desk, turn: int, hands: int) -> Crew:
    """The best crew of so many hands. Those that it leaves over go where the work is heaviest."""
    size = best_size(desk, hands)
    crew = desk.crews[size]
    for _ in range(hands - size):
        busiest, most = -1, 0.0
        for task in range(STATIONS):
            if desk.told.needed[task] and crew[task] < desk.told.max_per_task:
                room = (crew[task] + 0.01) * desk.schedule[turn, CAPACITY + task]
                work = planned_use(desk, turn, task) / room
                if work > most:
                    busiest, most = task, work
        if busiest >= 0:
            crew[busiest] += 1
    return int(crew[0]), int(crew[1]), int(crew[2]), int(crew[3])


# Shopping


def shortfall(desk: Desk, view: View, turns: float) -> Three:
    """What must be bought, if the next trip leaves so many turns from now."""
    knobs, used, closing = desk.knobs, desk.used, desk.told.turns
    at = min(view.turn + max(turns - 1, 0.0), closing - 1.001)

    def lacking(item: int) -> float:
        if not desk.schedule[view.turn, SUPPLY + item]:
            return 0.0
        low, high = used[desk.lasts[int(at), item], item], used[desk.lasts[int(at) + 1, item], item]
        soon = (low + (high - low) * (at - int(at))) * (1 + knobs.safety)
        rest = used[closing, item] * knobs.last_cover
        rest += knobs.last_margin * used[view.turn + 1, item]
        return float(max(0.0, min(soon, rest) - held(desk, view, item)))

    return lacking(0), lacking(1), lacking(2)


def loads(desk: Desk, view: View, turns: float) -> float:
    """How many shoppers could be filled with it, as far as cash goes."""
    told, wanted = desk.told, shortfall(desk, view, turns)
    affordable = min(1.0, view.cash / max(dot(wanted, told.costs), 1e-9))
    return dot(wanted, told.weights) * affordable / told.carry_kg


def count_shoppers(desk: Desk, view: View, wage: float) -> int:
    """As many as make the stations' takings and the loads carried worth most together."""
    if view.turn + desk.told.trip_turns >= desk.told.turns:
        return 0
    knobs, bill = desk.knobs, desk.bill[DRINK]
    useful, urgent = loads(desk, view, knobs.horizon), loads(desk, view, knobs.urgent_turns)
    shoppers, most = 0, -math.inf
    for count in range(min(view.workers, math.ceil(useful)) + 1):
        worth = knobs.shopper_worth * min(count, useful) * wage
        worth += knobs.urgent_worth * min(count, urgent) * bill
        size = best_size(desk, view.workers - count)
        worth += desk.takings[size] + (desk.crews[size, 1] > 0) * knobs.open_worth * bill
        if worth > most:
            shoppers, most = count, worth
    return shoppers


def shopping(desk: Desk, view: View, shoppers: int) -> Basket:
    """Look as far ahead as they can carry and pay for, so what runs out first is bought first."""
    told, near, far = desk.told, 0.0, desk.knobs.horizon
    wanted = shortfall(desk, view, far)
    for _ in range(5):
        middle = (near + far) / 2
        part = shortfall(desk, view, middle)
        if dot(part, told.weights) > shoppers * told.carry_kg or dot(part, told.costs) > view.cash:
            far, wanted = middle, part
        else:
            near = middle
    return basket(told, (wanted[0] + 0.5, wanted[1] + 0.5, wanted[2] + 0.5), shoppers, view.cash)


# Prices


def price(desk: Desk, view: View, crew: Crew) -> Three:
    """The prices for this crew. The limit that is furthest off is repriced, until all fit."""
    note_stations(desk, view, crew)
    for limit in range(LIMITS):
        least = desk.knobs.least_room * desk.use[view.turn, DRINK, limit]
        desk.shadow[limit] = OFF_SALE if desk.room[limit] < least else desk.worth[limit]
    aim(desk, view.turn)
    for _ in range(8):
        limit, excess = furthest_off(desk, desk.schedule[view.turn, CROWD] * view.goodwill)
        if limit < 0:
            break
        reprice(desk, view.turn, limit, excess)
        aim(desk, view.turn)
    return quote(desk, view.turn)


def note_stations(desk: Desk, view: View, crew: Crew) -> None:
    """How much of each station is left for new customers, steering the queue to its target."""
    knobs, turn, planned = desk.knobs, view.turn, desk.served[view.turn]
    target = knobs.queue_target if turn + 1 < desk.told.turns else knobs.closing_queue
    over = knobs.queue_gain * (view.queue - target * (planned[FOOD] + planned[DRINK]))
    for task in range(STATIONS):
        fill = knobs.opener_fill if task == OPENER else knobs.fill
        room = crew[task] * desk.schedule[turn, CAPACITY + task] * fill
        room -= over * planned_use(desk, turn, task)
        desk.room[task] = (room if crew[task] else 0.0) if desk.told.needed[task] else 1e9


def aim(desk: Desk, turn: int) -> None:
    """Each order's best bill if each limit costs its shadow price, and who would join at it."""
    for order in range(len(desk.items)):
        cost = 0.0
        for limit in range(LIMITS):
            cost += desk.needs[order, limit] * desk.shadow[limit]
        at, elasticity = cost / desk.rival[order] * STEPS, desk.elasticity[order]
        desk.best[order] = look_up(desk.best_price, elasticity, at) * desk.rival[order]
        desk.share[order] = look_up(desk.best_share, elasticity, at) * desk.mix[turn, order]


def furthest_off(desk: Desk, crowd: float) -> tuple[int, float]:
    """The limit that is most overfull, or raised for nothing, and its load. -1 if all fit."""
    worst, furthest, excess = -1, 1.02, 1.0
    for limit in range(LIMITS):
        load = 1e-9
        for order in range(len(desk.items)):
            load += desk.share[order] * desk.needs[order, limit]
        over = load * crowd / max(desk.room[limit], 1e-3) + 1e-9
        is_raised = desk.worth[limit] < desk.shadow[limit] < OFF_SALE
        off = 1 / over if over < 1 and is_raised else over
        if off > furthest:
            worst, furthest, excess = limit, off, over
    return worst, excess


def reprice(desk: Desk, turn: int, limit: int, excess: float) -> None:
    """Move a limit's shadow price by one of Newton's steps."""
    load = slope = 1e-12
    for order in range(len(desk.items)):
        used = desk.share[order] * desk.needs[order, limit]
        left = 1 - desk.share[order] / max(desk.mix[turn, order], 1e-9)
        response = desk.knobs.damping * desk.elasticity[order] * left / desk.best[order]
        load, slope = load + used, slope + used * desk.needs[order, limit] * response
    step = max(-1.0, min(math.log(excess), 1.5)) * load / slope
    desk.shadow[limit] = max(desk.shadow[limit] + step, desk.worth[limit])


def quote(desk: Desk, turn: int) -> Three:
    """Three prices cannot give every order its best bill, so they are fitted by least squares."""
    for order in range(len(desk.items)):
        share = desk.share[order] + 1e-5 * desk.mix[turn, order]
        desk.weight[order] = share * desk.elasticity[order] / desk.best[order]
    pintxo, sandwich, cider = desk.schedule[turn, RIVALS], desk.schedule[turn, RIVALS + 1], 0.0
    for _ in range(5):
        cider = fitted(desk, 2, (pintxo, sandwich, 0.0))
        pintxo = fitted(desk, 0, (0.0, sandwich, cider))
        sandwich = fitted(desk, 1, (pintxo, 0.0, cider))
    return rounded(pintxo, 100), rounded(sandwich, 100), rounded(cider, 100)


def fitted(desk: Desk, product: int, others: Three) -> float:
    """One product's price that brings the orders nearest to their best bills."""
    total = weights = 1e-12
    for order in range(len(desk.items)):
        weight = desk.weight[order] * desk.items[order, product]
        total += weight * (desk.best[order] - dot(desk.items[order], others))
        weights += weight * desk.items[order, product]
    return max(total / weights, 0.1)
