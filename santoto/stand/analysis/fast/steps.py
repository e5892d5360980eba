"""The steps of a turn in compiled code. They follow `Game`, rounding included."""

from __future__ import annotations

import hashlib
import inspect
import math
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from numba.extending import register_jitable

from santoto.stand import demand, service
from santoto.stand.analysis.fast import random
from santoto.stand.analysis.fast import world as layout
from santoto.stand.analysis.fast.random import State, normal, uniform
from santoto.stand.analysis.fast.world import Position, World
from santoto.stand.demand import Outlook
from santoto.stand.players import policy
from santoto.stand.players.policy import Crew, Three, View
from santoto.stand.service import TOLERANCE

# Nothing compiled allocates, and counting references to its arrays would take most of the time.
# `_nrt` turns that off. It is private to numba, which has no public way to do so.
OPTIONS = {"_nrt": False, "error_model": "numpy"}
compiled: Any = register_jitable(**OPTIONS)
SOURCES = (sys.modules[__name__], random, layout, demand, service, policy)

# The players and the demand model are written once, and compiled as they are.
for _function in (
    *(demand.market_share, demand.outlook),
    *(policy.dot, policy.staff, policy.marked_up, policy.basket, policy.decide),
):
    compiled(_function)


def digest_of(*modules: ModuleType) -> str:
    """Of the code that is compiled in. numba renews its cache for a closure, not for a callee."""
    sources = (Path(inspect.getfile(module)).read_bytes() for module in (*SOURCES, *modules))
    return hashlib.sha256(b"".join(sources)).hexdigest()


def scratch(world: World, start: Position) -> tuple[Any, Any, Any, Any]:
    """Room for the deliveries, the queue, each order's bill and share, and seeding."""
    return (
        np.zeros_like(start.deliveries),
        np.empty((world.queue_room + len(start.queue), 3)),
        np.empty((len(world.needs), 2)),
        np.empty(8, np.uint64),
    )


@compiled
def take_up(start: Position, scratch: Any) -> int:
    """Copy a position's deliveries and queue, and return the queue's length."""
    deliveries, queue = scratch[0], scratch[1]
    for turn in range(start.turn, len(deliveries)):
        for column in range(4):
            deliveries[turn, column] = start.deliveries[turn, column]
    length = len(start.queue)
    for place in range(length):
        for column in range(3):
            queue[place, column] = start.queue[place, column]
    return length


@compiled
def note_bills(world: World, prices: Three, bills: Any) -> None:
    """What each order costs."""
    for order in range(len(bills)):
        bills[order, 0] = 0.0
        for item in range(world.products.shape[1]):
            if world.products[order, item] >= 0:
                bills[order, 0] += prices[world.products[order, item]]


@compiled
def join(
    world: World, rng: State, turn: int, mix: int, market: float, scratch: Any, length: int
) -> tuple[State, int]:
    """Add this turn's customers. A length of -1 says that the queue outgrew its array."""
    queue, bills, choices = scratch[1], scratch[2], world.choices[mix]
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
def serve(
    world: World, each: Any, turn: int, crew: Crew, stock: Three, scratch: Any, length: int
) -> tuple[Three, int, float, float]:
    """The stock and queue that are left, what was paid, and what had been quoted."""
    needs, queue, bills = world.needs, scratch[1], scratch[2]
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
def observe(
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
