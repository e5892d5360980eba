"""The rules and a game's position, as arrays for the kernel."""

from __future__ import annotations

import math
from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from santoto.stand.demand import bill, mean_ticket
from santoto.stand.fair import COLUMNS, EVENTS, FACTOR, MOST_CROWD, Figures, Three
from santoto.stand.game import Game
from santoto.stand.names import CAUSES, INGREDIENTS, PRODUCTS, TASKS
from santoto.stand.players.belief import Belief, Menu, mixes
from santoto.stand.players.planner import Notes
from santoto.stand.players.policy import Crew, Told, three
from santoto.stand.rules import Rules
from santoto.stand.service import needs

LONGEST_QUEUE = 1_000_000


class World(NamedTuple):
    """`Rules`. Hours are turns of a usual day, and a segment is one of the rules' mixes."""

    told: Told
    cash: float
    workers: int
    patience: int
    rivals: int
    noise: float
    pay_on_arrival: bool
    fixed_crowd: bool
    max_ratio: float
    crowd_swing: float
    peak_shift: int
    queue_room: int
    capacity: tuple[float, ...]
    market: Any  # by hour
    segment: Any  # by hour
    choices: Any  # by segment: how many orders it has
    orders: Any  # by segment and choice
    shares: Any  # by segment and choice
    cumulative: Any  # by segment and choice
    rival_ticket: Any  # by segment
    products: Any  # by order: its products, then -1
    needs: Any  # by order and cause
    rival_bill: Any  # by order; a varied fair writes its own here
    elasticity: Any  # likewise

    @classmethod
    def of(cls, rules: Rules) -> World:
        """Lay the rules out."""
        hours, names = range(rules.turns + rules.peak_shift), rules.orders
        parts = [part.shares for part in rules.mix]
        shares = _padded([list(mix.values()) for mix in parts], 0.0)
        products = [[PRODUCTS.index(product) for product in name.split("+")] for name in names]
        order_needs = [needs(rules, name) for name in names]
        most = MOST_CROWD if rules.varied else 1 + rules.crowd_swing
        busiest = max(rules.market) * most * math.exp(7 * rules.noise) + 1
        return cls(
            told=Told.of(rules),
            cash=rules.cash,
            workers=rules.workers,
            patience=rules.patience,
            rivals=rules.rivals,
            noise=rules.noise,
            pay_on_arrival=rules.pay_on_arrival,
            fixed_crowd=rules.fixed_crowd,
            max_ratio=rules.max_ratio,
            crowd_swing=rules.crowd_swing,
            peak_shift=rules.peak_shift,
            queue_room=int(min(busiest * (rules.patience + 1), LONGEST_QUEUE)),
            capacity=tuple(each or 0.0 for each in rules.capacity.values()),
            market=np.array([rules.market_at(hour) for hour in hours]),
            segment=np.array([rules.segment_at(hour) for hour in hours]),
            choices=np.array([len(mix) for mix in parts]),
            orders=_padded([[names.index(name) for name in mix] for mix in parts], 0),
            shares=shares,
            cumulative=shares.cumsum(axis=1),
            rival_ticket=np.array([mean_ticket(mix, rules.rival_prices) for mix in parts]),
            products=_padded(products, -1),
            needs=np.array([[need.get(cause, 0.0) for cause in CAUSES] for need in order_needs]),
            rival_bill=np.array([bill(name, rules.rival_prices) for name in names]),
            elasticity=np.full(len(names), rules.elasticity),
        )


def _padded(rows: list[list[Any]], filler: float) -> Any:
    width = max(map(len, rows))
    return np.array([row + [filler] * (width - len(row)) for row in rows])


class Grounds(NamedTuple):
    """A usual varied fair, and room for the one that is drawn."""

    usual: Figures
    menu: Menu
    actual: Any
    events: Any
    belief: Belief
    notes: Notes

    @classmethod
    def of(cls, rules: Rules, world: World) -> Grounds:
        """Lay the rules out."""
        menu, events = Menu.of(rules), np.empty((EVENTS, FACTOR + 1))
        actual, known = np.empty((2, rules.turns, COLUMNS))
        belief = Belief.of(menu, known, mixes(rules), world.elasticity)
        return cls(rules.usual_fair, menu, actual, events, belief, Notes.of(rules))


class Position(NamedTuple):
    """A `Game` between calls. If `decided`, this turn is played with its prices and crew."""

    turn: int
    cash: float
    stock: Three
    decided: bool
    prices: Three
    crew: Crew
    deliveries: Any  # by turn: three ingredients, and the workers who bring them
    queue: Any  # by customer: order, turn of arrival, price on arrival
    grudge: float

    @classmethod
    def of(cls, game: Game, decided: bool = False) -> Position:
        """Lay a game out."""
        rules, on_task = game.rules, Counter(game.roster.values())
        deliveries = np.zeros((rules.turns + rules.trip_turns + 1, 4))
        for trip in game.trips:
            basket = [trip.items.get(name, 0) for name in INGREDIENTS]
            deliveries[trip.due] += [*basket, len(trip.workers)]
        queue = [
            [rules.orders.index(customer.order), customer.arrived, customer.quoted]
            for customer in game.queue
        ]
        serve, fry, prepare, opener = (on_task[task] for task in TASKS)
        return cls(
            turn=game.turn,
            cash=float(game.cash),
            stock=three(game.stock, INGREDIENTS),
            decided=decided,
            prices=three(game.prices, PRODUCTS),
            crew=(serve, fry, prepare, opener),
            deliveries=deliveries,
            queue=np.array(queue, dtype=float).reshape(-1, 3),
            grudge=game.grudge,
        )


class Scratch(NamedTuple):
    """Room to play in, since compiled code cannot allocate."""

    deliveries: Any  # as in a position
    queue: Any
    bills: Any  # by order
    shares: Any  # by order: the chance that a passer-by joins
    seeding: Any

    @classmethod
    def of(cls, world: World, start: Position) -> Scratch:
        """Enough for the rest of this day."""
        queue = np.empty((world.queue_room + len(start.queue), 3))
        bills, shares = np.empty((2, len(world.needs)))
        return cls(np.zeros_like(start.deliveries), queue, bills, shares, np.empty(8, np.uint64))
