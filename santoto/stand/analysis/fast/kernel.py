"""A whole day in compiled code. It follows `Game` step for step, rounding included."""

from __future__ import annotations

import inspect
import math
from typing import Any

import numba
import numpy as np
from numba.extending import overload, register_jitable

from santoto.stand import demand, fair, service
from santoto.stand.analysis.fast import random
from santoto.stand.analysis.fast import world as layout
from santoto.stand.analysis.fast.random import State, for_turn, normal, seeded, uniform
from santoto.stand.analysis.fast.world import Grounds, Position, Scratch, World
from santoto.stand.demand import SMALLEST_TICKET, Outlook, market_share
from santoto.stand.fair import CAPACITY, CROWD, RIVALS, SUPPLY, Figures, Three
from santoto.stand.players import belief, planner, policy, reference
from santoto.stand.players.learner import Insider
from santoto.stand.players.policy import Crew, Policy, Told, View, dot
from santoto.stand.rules import Rules
from santoto.stand.service import TOLERANCE
from santoto.types import digest

# Nothing compiled allocates, and counting references to its arrays would take most of the time.
# `_nrt` turns that off. It is private to numba, which has no public way to do so.
OPTIONS = {"_nrt": False, "error_model": "numpy"}
# A call that is not inlined copies every field of its tuples.
compiled: Any = register_jitable(forceinline=True, **OPTIONS)

# The players, the demand model and the fair are written once, and compiled as they are.
SHARED = (demand, fair, policy, reference, belief, planner)
for _module in SHARED:
    for _, _function in inspect.getmembers(_module, inspect.isfunction):
        if _function.__module__ == _module.__name__:
            compiled(_function)


def play(rules: Rules, player: Any, start: Position, seeds: Any, day: Outlook | None = None) -> Any:
    """Scores and repricing gains, as two rows. With a `day`, seeds are rollouts of its future."""
    world, seeds = World.of(rules), np.ascontiguousarray(seeds, np.int64)
    grounds = Grounds.of(rules, world) if rules.varied else None
    player = player.menu if isinstance(player, Insider) else player
    scratch, results = Scratch.of(world, start), np.empty((2, len(seeds)))
    _play_all(world, grounds, player, start, day or Outlook(), bool(day), seeds, scratch, results)
    return results


def _compile(sources: str) -> Any:
    """numba renews its cache when a closure changes, but not when a function that it calls does."""

    @numba.njit(cache=True, nogil=True, **OPTIONS)
    def play_all(
        world: World,
        grounds: Grounds | None,
        player: Any,
        start: Position,
        day: Outlook,
        rollout: bool,
        seeds: Any,
        scratch: Scratch,
        results: Any,
    ) -> int:
        for index in range(len(seeds)):
            rng = seeded(seeds[index], scratch.seeding)
            if not rollout:
                rng, day = _draw_outlook(world, rng, seeds[index])
            results[0, index], results[1, index] = _play(
                world, grounds, player, start, day, rng, rollout, scratch
            )
        return len(sources)  # only to put it in the closure

    return play_all


_play_all = _compile(digest([inspect.getsource(m) for m in (*SHARED, service, random, layout)]))


@compiled
def _play(
    world: World,
    grounds: Grounds | None,
    player: Any,
    start: Position,
    day: Outlook,
    rng: State,
    rollout: bool,
    scratch: Scratch,
) -> tuple[float, float]:
    """The score and the repricing gain; NaN if the queue outgrew its array.

    Only a varied fair has `grounds`. Other rules are compiled without the branches that use them.
    """
    told, opening, cash, stock = world.told, world.cash, start.cash, start.stock
    if grounds is not None:
        figures = _draw_fair(world, grounds, day.seed, start.turn)
        told, opening = _with_costs(told, figures.costs), figures.cash
        if not rollout:
            cash, stock = figures.cash, figures.stock
    deliveries, length = scratch.deliveries, _take_up(start, scratch)
    grudge, gain, first_rng = start.grudge, 0.0, rng
    for turn in range(start.turn, told.turns):
        hour = max(turn - day.shift, 0)
        mix, market = world.segment[hour], world.market[hour] * day.crowd
        each, supply, goodwill = world.capacity, (1.0, 1.0, 1.0), 1.0
        if grounds is not None:
            market, each, supply = _follow_events(world, grounds, told, turn, turn == start.turn)
            goodwill = fair.goodwill(grudge)
        arriving = deliveries[turn]
        stock = stock[0] + arriving[0], stock[1] + arriving[1], stock[2] + arriving[2]

        view = _observe(world, day, turn, cash, stock, deliveries, length)
        prices, crew = start.prices, start.crew
        if not (start.decided and turn == start.turn):
            prices, basket, shoppers, crew = _decide(player, told, view, grounds, goodwill)
            if shoppers:
                bought = basket[0] * supply[0], basket[1] * supply[1], basket[2] * supply[2]
                cash = max(cash - dot(bought, told.costs), 0.0)
                due = deliveries[turn + told.trip_turns]
                due[0], due[1], due[2], due[3] = bought[0], bought[1], bought[2], shoppers
        elif grounds is not None and math.isnan(prices[0]):  # left to the reference
            menu, known, notes = grounds.menu, grounds.belief, grounds.notes
            prices = planner.prices_for(menu, told, known, view, goodwill, notes, crew)

        if rollout:
            rng = for_turn(first_rng, turn)
        market *= _weigh_prices(world, prices, mix, goodwill, scratch)
        rng, length = _join(world, rng, turn, mix, market, scratch, length)
        if length < 0:
            return math.nan, math.nan
        stock, length, gone, paid, quoted = _serve(world, each, turn, crew, stock, scratch, length)
        cash, gain, grudge = cash + paid, gain + paid - quoted, grudge * fair.GRUDGE_KEPT + gone
    return cash - opening, gain


def _decide(player: Any, told: Told, view: View, grounds: Grounds | None, goodwill: float) -> Any:
    raise NotImplementedError("only for compiled code, where the overload below stands in")


@overload(_decide, jit_options=OPTIONS | {"forceinline": True})
def _decide_by_type(player: Any, told: Any, view: Any, grounds: Any, goodwill: Any) -> Any:
    def shopkeeper(player: Any, told: Any, view: Any, grounds: Any, goodwill: Any) -> Any:
        return policy.decide(player, told, view)

    def expert(player: Any, told: Any, view: Any, grounds: Any, goodwill: Any) -> Any:
        return reference.decide(player, view)

    def insider(player: Any, told: Any, view: Any, grounds: Any, goodwill: Any) -> Any:
        return planner.decide(player, told, grounds.belief, view, goodwill, grounds.notes)

    by_type = {Policy: shopkeeper, reference.Expert: expert, belief.Menu: insider}
    return by_type[player.instance_class]


@compiled
def _draw_outlook(world: World, rng: State, seed: int) -> tuple[State, Outlook]:
    """The kind of day that a seed brings."""
    if not (world.crowd_swing or world.peak_shift):
        return rng, Outlook(1.0, 0, 1.0, 0, seed)
    rng, crowd = uniform(rng)
    rng, shift = uniform(rng)
    rng, crowd_error = uniform(rng)
    rng, shift_error = uniform(rng)
    draws = crowd, shift, crowd_error, shift_error
    return rng, demand.outlook(world.crowd_swing, world.peak_shift, draws)


@compiled
def _draw_fair(world: World, grounds: Grounds, seed: int, turn: int) -> Figures:
    """Draw a varied fair, and what is known of it before this turn."""
    known, actual = grounds.belief.schedule, grounds.actual
    figures = fair.draw_figures(seed, grounds.usual, len(actual))
    fair.draw_day(seed, figures, known, grounds.events)
    _copy(known, actual)
    fair.announce(actual, grounds.events, 0, len(actual))
    fair.announce(known, grounds.events, 0, turn - 1)
    for order in range(len(world.needs)):
        world.elasticity[order] = fair.order_elasticity(
            grounds.menu.items, order, figures.elasticity, figures.rival_prices
        )
    return figures


@compiled
def _with_costs(told: Told, costs: Three) -> Told:
    """Compiled code has no `_replace`."""
    turns, trip_turns, max_per_task, carry_kg, needed, prices, _, weights = told
    return Told(turns, trip_turns, max_per_task, carry_kg, needed, prices, costs, weights)


@compiled
def _follow_events(world: World, grounds: Grounds, told: Told, turn: int, is_first: bool) -> Any:
    """Hear a turn's notices, note the rivals' bills, and return its crowd, capacity and supply."""
    if fair.announce(grounds.belief.schedule, grounds.events, turn, turn) or is_first:
        belief.survey(told, grounds.belief, turn)
    now = grounds.actual[turn]
    rivals = now[RIVALS], now[RIVALS + 1], now[RIVALS + 2]
    for order in range(len(world.needs)):
        world.rival_bill[order] = fair.over_order(grounds.menu.items, order, rivals)
    each = now[CAPACITY], now[CAPACITY + 1], now[CAPACITY + 2], now[CAPACITY + 3]
    return now[CROWD], each, (now[SUPPLY], now[SUPPLY + 1], now[SUPPLY + 2])


@compiled
def _copy(source: Any, target: Any) -> None:
    """Assigning to a slice may allocate."""
    for row in range(source.shape[0]):
        for column in range(source.shape[1]):
            target[row, column] = source[row, column]


@compiled
def _take_up(start: Position, scratch: Scratch) -> int:
    """Copy a position's deliveries and queue, and return the queue's length."""
    _copy(start.deliveries, scratch.deliveries)
    _copy(start.queue, scratch.queue)
    return len(start.queue)


@compiled
def _observe(
    world: World, day: Outlook, turn: int, cash: float, stock: Three, deliveries: Any, queue: int
) -> View:
    """What `get_status` and the report would show."""
    txistorra = bread = cider = away = 0.0
    for due in range(turn + 1, turn + world.told.trip_turns):
        txistorra, bread = txistorra + deliveries[due, 0], bread + deliveries[due, 1]
        cider, away = cider + deliveries[due, 2], away + deliveries[due, 3]
    shown = (
        np.rint(stock[0] * 1e6) / 1e6,
        np.rint(stock[1] * 1e6) / 1e6,
        np.rint(stock[2] * 1e6) / 1e6,
    )
    present, coming = world.workers - int(away), (txistorra, bread, cider)
    cash = np.rint(cash * 100) / 100
    return View(turn, cash, shown, coming, present, queue, day.crowd_forecast, day.shift_forecast)


@compiled
def _weigh_prices(
    world: World, prices: Three, mix: int, goodwill: float, scratch: Scratch
) -> float:
    """Note each order's bill and who would join at it, and return the share who come by."""
    bills = scratch.bills
    for order in range(len(bills)):
        bills[order] = 0.0
        for item in range(world.products.shape[1]):
            if world.products[order, item] >= 0:
                bills[order] += prices[world.products[order, item]]
    if world.fixed_crowd:
        for order in range(len(bills)):
            ratio = max(bills[order], SMALLEST_TICKET) / world.rival_bill[order]
            share = market_share(ratio, world.elasticity[order], world.rivals)
            scratch.shares[order] = 0.0 if ratio > world.max_ratio else share * goodwill
        return 1.0
    ticket = 0.0
    for choice in range(world.choices[mix]):
        ticket += world.shares[mix, choice] * bills[world.orders[mix, choice]]
    ratio = max(ticket, SMALLEST_TICKET) / world.rival_ticket[mix]
    return market_share(ratio, world.elasticity[0], world.rivals)


@compiled
def _join(
    world: World, rng: State, turn: int, mix: int, market: float, scratch: Scratch, length: int
) -> tuple[State, int]:
    """Add this turn's customers. A length of -1 says that the queue outgrew its array."""
    queue, cumulative, orders = scratch.queue, world.cumulative[mix], world.orders[mix]
    rng, deviation = normal(rng)
    count, choices = int(np.rint(market * math.exp(world.noise * deviation))), world.choices[mix]
    if length + count >= len(queue):
        return rng, -1
    # Truth values are added, since a branch on a random draw is mispredicted, and slow.
    for _ in range(count):
        rng, pick = uniform(rng)
        choice = 0
        for earlier in range(choices - 1):
            choice += cumulative[earlier] <= pick
        order, customer = orders[choice], queue[length]
        customer[0], customer[1], customer[2] = order, turn, scratch.bills[order]
        if world.fixed_crowd:
            rng, taste = uniform(rng)
            length += taste < scratch.shares[order]
        else:
            length += 1
    return rng, length


@compiled
def _capacity(each: float, workers: int) -> float:
    return each * workers if each else math.inf


@compiled
def _serve(
    world: World, each: Any, turn: int, crew: Crew, stock: Three, scratch: Scratch, length: int
) -> tuple[Three, int, int, float, float]:
    """The stock that is left, how many wait and how many gave up, and what was paid and quoted."""
    server, grill = _capacity(each[0], crew[0]), _capacity(each[1], crew[1])
    preparer, opener = _capacity(each[2], crew[2]), _capacity(each[3], crew[3])
    txistorra, bread, cider = stock
    queue, gone, waiting, paid, quoted = scratch.queue, 0, 0, 0.0, 0.0
    while gone < length and turn - queue[gone, 1] >= world.patience:
        gone += 1
    for place in range(gone, length):
        order = int(queue[place, 0])
        need = world.needs[order]
        if (
            (need[0] > server + TOLERANCE)
            | (need[1] > grill + TOLERANCE)
            | (need[2] > preparer + TOLERANCE)
            | (need[3] > opener + TOLERANCE)
            | (need[4] > txistorra + TOLERANCE)
            | (need[5] > bread + TOLERANCE)
            | (need[6] > cider + TOLERANCE)
        ):
            for column in range(3):
                queue[waiting, column] = queue[place, column]
            waiting += 1
        else:
            server, grill = max(server - need[0], 0.0), max(grill - need[1], 0.0)
            preparer, opener = max(preparer - need[2], 0.0), max(opener - need[3], 0.0)
            txistorra, bread = max(txistorra - need[4], 0.0), max(bread - need[5], 0.0)
            cider = max(cider - need[6], 0.0)
            paid += scratch.bills[order]
            quoted += queue[place, 2]
    paid = quoted if world.pay_on_arrival else paid
    return (txistorra, bread, cider), waiting, gone, paid, quoted
