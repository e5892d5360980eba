"""The game in compiled code. It follows `Game` step for step, rounding included."""

from __future__ import annotations

import inspect
import math
from collections import Counter
from itertools import zip_longest
from typing import Any, NamedTuple

import numba
import numpy as np
from numba.extending import overload

from santoto.stand import demand, fair, service
from santoto.stand.analysis import generator
from santoto.stand.analysis.generator import OPTIONS, State, compiled, uniform
from santoto.stand.demand import SMALLEST_TICKET, Outlook, market_share
from santoto.stand.fair import CAPACITY, CROWD, RIVALS, SUPPLY, Figures
from santoto.stand.game import Game
from santoto.stand.names import INGREDIENTS, PRODUCTS, TASKS, Three, portions, three
from santoto.stand.players import outline, planner, policy, reference
from santoto.stand.players.outline import Desk
from santoto.stand.players.policy import Crew, Floats, Policy, Told, View, dot
from santoto.stand.rules import Rules
from santoto.stand.service import TOLERANCE
from santoto.types import digest

LONGEST_QUEUE = 1_000_000

# The players, the demand model and the fair are written once, and compiled as they are.
SHARED = (demand, fair, policy, reference, outline, planner)
for _module in SHARED:
    for _, _function in inspect.getmembers(_module, inspect.isfunction):
        if _function.__module__ == _module.__name__:
            compiled(_function)


class World(NamedTuple):
    """`Rules` as numbers, and room to play in. Hours are turns of a usual day."""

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
    told: Told
    schedule: Any  # by hour, as in fair.py
    orders: Any  # by hour and choice
    shares: Any  # by hour and choice
    cumulative: Any  # the same, summed
    products: Any  # by order: its products as they are written, then -1
    portions: Any  # by order and product
    needs: Any  # by order and cause
    elasticities: Any  # by order

    known: Any  # a varied fair's schedule, with the events announced so far
    events: Any
    deliveries: Any  # as in a position
    queue: Any
    bills: Any  # by order
    joining: Any  # by order: the chance that a passer-by does
    seeding: Any

    @classmethod
    def of(cls, rules: Rules, start: Position) -> World:
        """Lay the rules out, with room for the rest of this day."""
        hours, names = range(rules.turns + rules.peak_shift), rules.orders
        steady = [*rules.usual_fair.capacity, *rules.usual_fair.rival_prices, 1, 1, 1]  # all day
        segments = [rules.segment_at(hour) for hour in hours]
        # The order in which a mix is written decides who a draw picks. What it lacks goes first.
        mixes = [{n: 0.0 for n in names if n not in mix.shares} | mix.shares for mix in rules.mix]
        shares = np.array([list(mix.values()) for mix in mixes])[segments]
        orders = [[names.index(name) for name in mix] for mix in mixes]
        products = [map(PRODUCTS.index, name.split("+")) for name in names]
        most = fair.MOST_CROWD if rules.varied else 1 + rules.crowd_swing
        busiest = max(rules.market) * most * math.exp(7 * rules.noise) + 1
        queue_room = int(min(busiest * (rules.patience + 1), LONGEST_QUEUE))
        return cls(
            **rules.model_dump(include=set(cls._fields)),
            told=Told.of(rules),
            schedule=np.array([[rules.market_at(hour), *steady] for hour in hours]),
            orders=np.array(orders, np.uint32)[segments],  # an unsigned index is quicker
            shares=shares,
            cumulative=shares.cumsum(axis=1),
            products=np.column_stack(list(zip_longest(*products, fillvalue=-1))),
            portions=np.array([portions(name) for name in names], float),
            needs=service.needs_table(rules, names),
            elasticities=np.full(len(names), rules.elasticity),
            known=np.empty((rules.turns, fair.COLUMNS)),
            events=np.empty((fair.EVENTS, fair.FACTOR + 1)),
            deliveries=np.empty_like(start.deliveries),
            queue=np.empty((queue_room + len(start.queue), 3)),
            bills=np.empty(len(names)),
            joining=np.empty(len(names)),
            seeding=np.empty(8, np.uint64),
        )


class Position(NamedTuple):
    """A `Game` between calls."""

    turn: int
    cash: float
    stock: Three
    prices: Three
    crew: Crew
    deliveries: Any  # by turn: three ingredients, and the workers who bring them
    queue: Any  # by customer: order, turn of arrival, price on arrival
    grudge: float
    day: Outlook
    rollout: bool
    decided: bool

    @classmethod
    def of(cls, game: Game, rollout: bool, decided: bool) -> Position:
        """Lay a game out."""
        rules, on_task = game.rules, Counter(game.roster.values())
        deliveries = np.zeros((rules.turns + rules.trip_turns + 1, 4))
        for trip in game.trips:
            basket = [trip.items.get(name, 0) for name in INGREDIENTS]
            deliveries[trip.due] += [*basket, len(trip.workers)]
        queue = [[rules.orders.index(each.order), each.arrived, each.quoted] for each in game.queue]
        serve, fry, prepare, opener = (on_task[task] for task in TASKS)
        return cls(
            turn=game.turn,
            cash=float(game.cash),
            stock=three(game.stock, INGREDIENTS),
            prices=three(game.prices, PRODUCTS),
            crew=(serve, fry, prepare, opener),
            deliveries=deliveries,
            queue=np.array(queue, dtype=float).reshape(-1, 3),
            grudge=game.grudge,
            day=game.outlook,
            rollout=rollout,
            decided=decided,
        )


def play(game: Game, player: Any, seeds: Any, rollout: bool, decided: bool = False) -> Floats:
    """Scores and repricing gains, as two rows. They are NaN where the queue outgrew its array.

    Each seed is a day of its own under the game's rules, or with `rollout` one future of this very
    day. If `decided`, the game's present turn is played with the prices and crew that it has.
    """
    rules, start = game.rules, Position.of(game, rollout, decided)
    world, results, desk = World.of(rules, start), np.empty((2, len(seeds))), None
    if isinstance(player, planner.Insider):
        desk = Desk.of(rules, player.knobs, world.known, outline.mixes(rules), world.elasticities)
        player = desk = desk._replace(told=world.told)
    usual = rules.usual_fair if rules.varied else None
    _play_all(world, usual, desk, player, start, np.ascontiguousarray(seeds, np.int64), results)
    return results


def _compile(sources: str) -> Any:
    """numba renews its cache when a closure changes, but not when a function that it calls does."""

    def play_all(
        world: World, usual: Any, desk: Any, player: Any, start: Position, seeds: Any, results: Any
    ) -> int:
        for index, seed in enumerate(seeds):
            results[0, index], results[1, index] = _play(world, usual, desk, player, start, seed)
        return len(sources)  # only to put it in the closure

    return numba.njit(play_all, cache=True, nogil=True, **OPTIONS)


_play_all = _compile(digest([inspect.getsource(each) for each in (*SHARED, service, generator)]))


@compiled
def _play(
    world: World, usual: Figures | None, desk: Desk | None, player: Any, start: Position, seed: int
) -> tuple[float, float]:
    """Only a varied fair has `usual`, and only the planner a `desk`. Unused branches drop out."""
    told, opening, cash, stock = world.told, world.cash, start.cash, start.stock
    rng, day = generator.seeded(seed, world.seeding), start.day
    if not start.rollout:
        rng, day = _draw_outlook(world, rng, seed)
    if usual is not None:
        figures = _draw_fair(world, usual, day.seed)
        if not start.rollout:
            opening, cash, stock = figures.cash, figures.cash, figures.stock
    _copy(start.deliveries, world.deliveries)
    _copy(start.queue, world.queue)
    length, grudge, gain, first_rng = len(start.queue), start.grudge, 0.0, rng
    for turn in range(start.turn, told.turns):
        hour, is_first = max(turn - day.shift, 0), turn == start.turn
        now, arriving = world.schedule[hour], world.deliveries[turn]
        stock = stock[0] + arriving[0], stock[1] + arriving[1], stock[2] + arriving[2]
        goodwill = 1.0 if usual is None else fair.goodwill(grudge)
        view = _observe(world, day, turn, cash, stock, length, goodwill)
        if desk is not None:
            is_news = fair.announce(world.known, world.events, 0 if is_first else turn, turn)
            if is_news or is_first:
                outline.survey(desk, turn)

        prices, crew = start.prices, start.crew
        if not (start.decided and is_first):
            prices, basket, shoppers, crew = _decide(player, told, view)
            if shoppers:
                due = world.deliveries[turn + told.trip_turns]
                for item in range(3):
                    due[item] = basket[item] * now[SUPPLY + item]
                cash, due[3] = max(cash - dot(due, told.costs), 0.0), shoppers
        elif desk is not None and math.isnan(prices[0]):  # left to the planner
            outline.make_plan(desk, view)
            prices = planner.price(desk, view, crew)

        if start.rollout:
            rng = generator.for_turn(first_rng, turn)
        market = now[CROWD] * day.crowd * _weigh_prices(world, prices, hour, goodwill)
        rng, length = _join(world, rng, turn, hour, market, length)
        if length < 0:
            return math.nan, math.nan
        stock, length, gone, paid, quoted = _serve(world, now, turn, crew, stock, length)
        cash, gain, grudge = cash + paid, gain + paid - quoted, grudge * fair.GRUDGE_KEPT + gone
    return cash - opening, gain


def _decide(player: Any, told: Told, view: View) -> Any:
    raise NotImplementedError("only for compiled code, where the overload below stands in")


@overload(_decide, jit_options=OPTIONS, strict=False)  # type: ignore[untyped-decorator]
def _decide_by_type(player: Any, told: Any, view: Any) -> Any:
    return {
        Policy: lambda player, told, view: policy.decide(player, told, view),
        reference.Expert: lambda player, told, view: reference.decide(player, view),
        Desk: lambda player, told, view: planner.decide(player, view),
    }[player.instance_class]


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
def _draw_fair(world: World, usual: Figures, seed: int) -> Figures:
    """Write a varied fair's figures and events into the world."""
    figures = fair.draw_figures(seed, usual, world.told.turns)
    fair.draw_day(seed, figures, world.known, world.events)
    _copy(world.known, world.schedule)
    fair.announce(world.schedule, world.events, 0, world.told.turns)
    for item in range(3):
        world.told.costs[item] = figures.costs[item]
    for order in range(len(world.needs)):
        world.elasticities[order] = fair.order_elasticity(
            world.portions[order], figures.elasticity, figures.rival_prices
        )
    return figures


@compiled
def _copy(source: Any, target: Any) -> None:
    """Assigning to a slice may allocate."""
    for row in range(source.shape[0]):
        for column in range(source.shape[1]):
            target[row, column] = source[row, column]


@compiled
def _observe(
    world: World, day: Outlook, turn: int, cash: float, stock: Three, queue: int, goodwill: float
) -> View:
    """What `get_status` and the report would show."""
    txistorra = bread = cider = away = 0.0
    for due in range(turn + 1, turn + world.told.trip_turns):
        trip = world.deliveries[due]
        txistorra, bread, cider = txistorra + trip[0], bread + trip[1], cider + trip[2]
        away += trip[3]
    shown = _shown(stock[0], 1e6), _shown(stock[1], 1e6), _shown(stock[2], 1e6)
    present, coming = world.workers - int(away), (txistorra, bread, cider)
    crowd, shift = day.crowd_forecast, day.shift_forecast
    return View(turn, _shown(cash, 100.0), shown, coming, present, queue, crowd, shift, goodwill)


@compiled
def _shown(amount: float, steps: float) -> float:
    return float(np.rint(amount * steps) / steps)


@compiled
def _weigh_prices(world: World, prices: Three, hour: int, goodwill: float) -> float:
    """Note each order's bill and who would join at it, and return the share who come by."""
    ticket = rival_ticket = 0.0
    for choice in range(len(world.bills)):
        order, share = world.orders[hour, choice], world.shares[hour, choice]
        bill = rivals = 0.0
        for product in world.products[order]:
            if product >= 0:
                bill += prices[product]
                rivals += world.schedule[hour, RIVALS + product]
        world.bills[order] = bill
        ticket, rival_ticket = ticket + share * bill, rival_ticket + share * rivals
        if world.fixed_crowd:
            ratio = max(bill, SMALLEST_TICKET) / rivals
            joining = market_share(ratio, world.elasticities[order], world.rivals) * goodwill
            world.joining[order] = 0.0 if ratio > world.max_ratio else joining
    if world.fixed_crowd:
        return 1.0
    ratio = max(ticket, SMALLEST_TICKET) / max(rival_ticket, SMALLEST_TICKET)
    return market_share(ratio, world.elasticities[0], world.rivals)


@compiled
def _join(
    world: World, rng: State, turn: int, hour: int, market: float, length: int
) -> tuple[State, int]:
    """Add this turn's customers. A length of -1 says that the queue outgrew its array."""
    queue, cumulative, orders = world.queue, world.cumulative[hour], world.orders[hour]
    rng, deviation = generator.normal(rng)
    count = int(np.rint(market * math.exp(world.noise * deviation)))
    if length + count >= len(queue):
        return rng, -1
    # Truth values are added, since a branch on a random draw is mispredicted, and slow.
    for _ in range(count):
        rng, pick = uniform(rng)
        choice = 0
        for earlier in range(len(orders) - 1):
            choice += cumulative[earlier] <= pick
        order, customer = orders[choice], queue[length]
        customer[0], customer[1], customer[2] = order, turn, world.bills[order]
        if world.fixed_crowd:
            rng, taste = uniform(rng)
            length += taste < world.joining[order]
        else:
            length += 1
    return rng, length


@compiled
def _room(now: Any, crew: Crew, task: int) -> float:
    return now[CAPACITY + task] * crew[task] if now[CAPACITY + task] else math.inf


@compiled
def _serve(
    world: World, now: Any, turn: int, crew: Crew, stock: Three, length: int
) -> tuple[Three, int, int, float, float]:
    """The stock that is left, how many wait and how many gave up, and what was paid and quoted."""
    server, grill = _room(now, crew, 0), _room(now, crew, 1)
    preparer, opener = _room(now, crew, 2), _room(now, crew, 3)
    txistorra, bread, cider = stock
    queue, gone, waiting, paid, quoted = world.queue, 0, 0, 0.0, 0.0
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
            paid += world.bills[order]
            quoted += queue[place, 2]
    paid = quoted if world.pay_on_arrival else paid
    return (txistorra, bread, cider), waiting, gone, paid, quoted
