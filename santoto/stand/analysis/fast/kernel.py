"""A whole day in compiled code. It follows `Game` step for step, rounding included."""

from __future__ import annotations

import hashlib
import inspect
import math
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.extending import overload, register_jitable

from santoto.stand import demand, service
from santoto.stand.analysis.fast import random
from santoto.stand.analysis.fast import world as layout
from santoto.stand.analysis.fast.random import State, for_turn, normal, seeded, uniform
from santoto.stand.analysis.fast.world import Position, World
from santoto.stand.demand import SMALLEST_TICKET, Outlook, market_share, outlook
from santoto.stand.players import policy, pricing, reference
from santoto.stand.players.policy import Crew, Policy, Three, Told, View, dot
from santoto.stand.service import TOLERANCE

# Nothing below allocates, and counting references to its arrays would take most of the time.
_OPTIONS = {"_nrt": False, "error_model": "numpy"}
compiled: Any = register_jitable(**_OPTIONS)

# The players and the demand model are written once, and compiled as they are.
for _function in (
    demand.market_share,
    demand.outlook,
    policy.dot,
    policy.staff,
    policy.marked_up,
    policy.basket,
    policy.decide,
    reference.used,
    reference.shortfall,
    reference.workload,
    reference.crew_for,
    reference.hands,
    reference.shopping,
    reference.cider_level,
    reference.decide,
):
    compiled(_function)


def _decide(player: Any, told: Told, view: View) -> Any:
    raise NotImplementedError("only for compiled code, where the overload below stands in")


@overload(_decide, jit_options=_OPTIONS)
def _decide_by_type(player: Any, told: Any, view: Any) -> Any:
    def shopkeeper(player: Any, told: Any, view: Any) -> Any:
        return policy.decide(player, told, view)

    def expert(player: Any, told: Any, view: Any) -> Any:
        return reference.decide(player, view)

    return shopkeeper if player.instance_class is Policy else expert


@compiled
def _arrive(
    world: World, rng: State, day: Outlook, turn: int, bills: Any, queue: Any, length: int
) -> tuple[State, int]:
    """Add this turn's customers. A length of -1 says that the queue outgrew its array."""
    hour = max(turn - day.shift, 0)
    mix, market = world.segment[hour], world.market[hour] * day.crowd
    choices = world.choices[mix]
    if world.fixed_crowd:
        for order in range(len(bills)):
            ratio = max(bills[order, 0], SMALLEST_TICKET) / world.rival_bill[order]
            share = market_share(ratio, world.elasticity, world.rivals)
            bills[order, 1] = 0.0 if ratio > world.max_ratio else share
    else:
        ticket = 0.0
        for choice in range(choices):
            ticket += world.shares[mix, choice] * bills[world.orders[mix, choice], 0]
        ratio = max(ticket, SMALLEST_TICKET) / world.rival_ticket[mix]
        market *= market_share(ratio, world.elasticity, world.rivals)
    rng, deviation = normal(rng)
    count = int(np.rint(market * math.exp(world.noise * deviation)))
    if length + count >= len(queue):
        return rng, -1
    # Truth values are added, since a branch on a random draw is mispredicted, and slow.
    for _ in range(count):
        rng, pick = uniform(rng)
        choice = 0
        for earlier in range(choices - 1):
            choice += world.cumulative[mix, earlier] <= pick
        order = world.orders[mix, choice]
        queue[length, 0], queue[length, 1], queue[length, 2] = order, turn, bills[order, 0]
        if world.fixed_crowd:
            rng, taste = uniform(rng)
            length += taste < bills[order, 1]
        else:
            length += 1
    return rng, length


@compiled
def _capacity(each: float, workers: int) -> float:
    return each * workers if each else math.inf


@compiled
def _serve(
    world: World, turn: int, crew: Crew, stock: Three, bills: Any, queue: Any, length: int
) -> tuple[Three, int, float, float]:
    """The stock and queue that are left, what was paid, and what had been quoted."""
    each, needs = world.capacity, world.needs
    server, grill = _capacity(each[0], crew[0]), _capacity(each[1], crew[1])
    preparer, opener = _capacity(each[2], crew[2]), _capacity(each[3], crew[3])
    txistorra, bread, cider = stock
    waiting, paid, quoted = 0, 0.0, 0.0
    for place in range(length):
        if turn - queue[place, 1] >= world.patience:
            continue
        order = int(queue[place, 0])
        if (
            (needs[order, 0] > server + TOLERANCE)
            | (needs[order, 1] > grill + TOLERANCE)
            | (needs[order, 2] > preparer + TOLERANCE)
            | (needs[order, 3] > opener + TOLERANCE)
            | (needs[order, 4] > txistorra + TOLERANCE)
            | (needs[order, 5] > bread + TOLERANCE)
            | (needs[order, 6] > cider + TOLERANCE)
        ):
            for column in range(3):
                queue[waiting, column] = queue[place, column]
            waiting += 1
        else:
            server, grill = max(server - needs[order, 0], 0.0), max(grill - needs[order, 1], 0.0)
            preparer, opener = (
                max(preparer - needs[order, 2], 0.0),
                max(opener - needs[order, 3], 0.0),
            )
            txistorra, bread = (
                max(txistorra - needs[order, 4], 0.0),
                max(bread - needs[order, 5], 0.0),
            )
            cider = max(cider - needs[order, 6], 0.0)
            paid += bills[order, 0]
            quoted += queue[place, 2]
    return (txistorra, bread, cider), waiting, quoted if world.pay_on_arrival else paid, quoted


@compiled
def _view(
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
def _play(
    world: World,
    player: Any,
    start: Position,
    day: Outlook,
    rng: State,
    rollout: bool,
    scratch: Any,
) -> tuple[float, float]:
    """The score and the repricing gain; NaN if the queue outgrew its array."""
    deliveries, queue, bills = scratch[0], scratch[1], scratch[2]
    for turn in range(start.turn, len(deliveries)):
        for column in range(4):
            deliveries[turn, column] = start.deliveries[turn, column]
    length = len(start.queue)
    for place in range(length):
        for column in range(3):
            queue[place, column] = start.queue[place, column]
    told, cash, stock, gain, base = world.told, start.cash, start.stock, 0.0, rng
    for turn in range(start.turn, told.turns):
        arriving = deliveries[turn, 0], deliveries[turn, 1], deliveries[turn, 2]
        stock = stock[0] + arriving[0], stock[1] + arriving[1], stock[2] + arriving[2]
        prices, crew = start.prices, start.crew
        if not (start.decided and turn == start.turn):
            view = _view(world, day, turn, cash, stock, deliveries, length)
            prices, basket, shoppers, crew = _decide(player, told, view)
            if shoppers:
                cash = max(cash - dot(basket, told.costs), 0.0)
                due = turn + told.trip_turns
                deliveries[due, 0], deliveries[due, 1], deliveries[due, 2] = basket
                deliveries[due, 3] = shoppers
        for order in range(len(bills)):
            bills[order, 0] = 0.0
            for item in range(world.products.shape[1]):
                if world.products[order, item] >= 0:
                    bills[order, 0] += prices[world.products[order, item]]
        if rollout:
            rng = for_turn(base, turn)
        rng, length = _arrive(world, rng, day, turn, bills, queue, length)
        if length < 0:
            return math.nan, math.nan
        stock, length, paid, quoted = _serve(world, turn, crew, stock, bills, queue, length)
        cash, gain = cash + paid, gain + paid - quoted
    return cash - world.cash, gain


def _compile(sources: str) -> Any:
    # numba renews its cache when this file or this closure changes, not when a callee does.
    @numba.njit(cache=True, nogil=True, **_OPTIONS)
    def play_all(
        world: World,
        player: Any,
        start: Position,
        day: Outlook,
        rollout: bool,
        seeds: Any,
        scratch: Any,
        results: Any,
    ) -> int:
        for index in range(len(seeds)):
            rng, today = seeded(seeds[index], scratch[3]), day
            if not rollout and (world.crowd_swing or world.peak_shift):
                rng, crowd = uniform(rng)
                rng, shift = uniform(rng)
                rng, crowd_error = uniform(rng)
                rng, shift_error = uniform(rng)
                draws = crowd, shift, crowd_error, shift_error
                today = outlook(world.crowd_swing, world.peak_shift, draws)
            results[0, index], results[1, index] = _play(
                world, player, start, today, rng, rollout, scratch
            )
        return len(sources)  # only to put it in the closure

    return play_all


# The other modules whose functions, types or constants are compiled in.
_SOURCES = (random, layout, demand, service, policy, pricing, reference)
_source_code = b"".join(Path(inspect.getfile(module)).read_bytes() for module in _SOURCES)
_play_all = _compile(hashlib.sha256(_source_code).hexdigest())


def play(world: World, player: Any, start: Position, seeds: Any, day: Outlook | None = None) -> Any:
    """Scores and repricing gains, as two rows. With a `day`, seeds are rollouts of its future."""
    scratch = (
        np.zeros_like(start.deliveries),
        np.empty((world.queue_room + len(start.queue), 3)),
        np.empty((len(world.needs), 2)),
        np.empty(8, np.uint64),
    )
    results = np.empty((2, len(seeds)))
    seeds = np.ascontiguousarray(seeds, np.int64)
    _play_all(world, player, start, day or Outlook(), day is not None, seeds, scratch, results)
    return results
