"""A day at a varied fair in compiled code, drawing the fair included. It follows `Game` too."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numba
import numpy as np
from numba.extending import overload, register_jitable

from santoto.stand import fair
from santoto.stand.analysis.fast import steps
from santoto.stand.analysis.fast.random import State, for_turn, seeded
from santoto.stand.analysis.fast.steps import OPTIONS, compiled
from santoto.stand.analysis.fast.world import Position, World
from santoto.stand.demand import SMALLEST_TICKET, Outlook, market_share
from santoto.stand.fair import CAPACITY, CROWD, RIVALS, SUPPLY, Figures
from santoto.stand.players import belief, plan, planner, policy
from santoto.stand.players.belief import Belief, Menu
from santoto.stand.players.learner import Insider
from santoto.stand.players.plan import Notes
from santoto.stand.players.policy import Policy, Told, View, dot
from santoto.stand.rules import Rules

SOURCES = (fair, belief, plan, planner)
for _module in SOURCES:
    for _name, _function in vars(_module).items():
        is_own = getattr(_function, "__module__", None) == _module.__name__
        if is_own and hasattr(_function, "__code__") and _name != "mixes":
            register_jitable(forceinline=True, **OPTIONS)(_function)


class Grounds(NamedTuple):
    """A usual fair, and room for the one that is drawn."""

    usual: Figures
    menu: Menu
    actual: Any
    events: Any
    belief: Belief
    notes: Notes

    @classmethod
    def of(cls, rules: Rules) -> Grounds:
        """Lay the rules out."""
        menu = Menu.of(rules)
        actual, known = np.empty((2, rules.turns, fair.COLUMNS))
        believed = Belief.of(menu, known, belief.mixes(rules), np.empty(len(menu.items)))
        events = np.empty((fair.EVENTS, fair.FACTOR + 1))
        return cls(rules.usual_fair, menu, actual, events, believed, Notes.of(rules))


def _decide(player: Any, told: Told, view: View, grounds: Grounds, goodwill: float) -> Any:
    raise NotImplementedError("only for compiled code, where the overload below stands in")


@overload(_decide, jit_options=OPTIONS)
def _decide_by_type(player: Any, told: Any, view: Any, grounds: Any, goodwill: Any) -> Any:
    def shopkeeper(player: Any, told: Any, view: Any, grounds: Any, goodwill: Any) -> Any:
        return policy.decide(player, told, view)

    def insider(player: Any, told: Any, view: Any, grounds: Any, goodwill: Any) -> Any:
        return planner.decide(player, told, grounds.belief, view, goodwill, grounds.notes)

    return shopkeeper if player.instance_class is Policy else insider


@compiled
def _draw(grounds: Grounds, seed: int, turn: int) -> Figures:
    """Draw a fair, and what is known of it before this turn."""
    known, actual = grounds.belief.schedule, grounds.actual
    figures = fair.draw_figures(seed, grounds.usual, len(actual))
    fair.draw_day(seed, figures, known, grounds.events)
    for row in range(len(actual)):
        for column in range(fair.COLUMNS):
            actual[row, column] = known[row, column]
    fair.announce(actual, grounds.events, 0, len(actual))
    fair.announce(known, grounds.events, 0, turn - 1)
    for order in range(len(grounds.menu.items)):
        grounds.belief.elasticity[order] = fair.order_elasticity(
            grounds.menu.items, order, figures.elasticity, figures.rival_prices
        )
    return figures


@compiled
def _play(
    world: World,
    grounds: Grounds,
    player: Any,
    start: Position,
    day_seed: int,
    rng: State,
    rollout: bool,
    scratch: Any,
) -> tuple[float, float]:
    """The score and the repricing gain; NaN if the queue outgrew its array."""
    deliveries, queue, bills = scratch[0], scratch[1], scratch[2]
    figures, length = _draw(grounds, day_seed, start.turn), steps.take_up(start, scratch)
    cash, stock = (start.cash, start.stock) if rollout else (figures.cash, figures.stock)
    usual, grudge, gain, base = world.told, start.grudge, 0.0, rng
    told = Told(
        usual.turns,
        usual.trip_turns,
        usual.max_per_task,
        usual.carry_kg,
        usual.needed,
        usual.prices,
        figures.costs,
        usual.weights,
    )
    for turn in range(start.turn, told.turns):
        now, goodwill = grounds.actual[turn], fair.goodwill(grudge)
        if fair.announce(grounds.belief.schedule, grounds.events, turn, turn) or turn == start.turn:
            belief.survey(told, grounds.belief, turn)
        arriving = deliveries[turn, 0], deliveries[turn, 1], deliveries[turn, 2]
        stock = stock[0] + arriving[0], stock[1] + arriving[1], stock[2] + arriving[2]
        prices, crew = start.prices, start.crew
        day = Outlook(1.0, 0, 1.0, 0, 0)
        view = steps.observe(world, day, turn, cash, stock, deliveries, length)
        if not (start.decided and turn == start.turn):
            prices, basket, shoppers, crew = _decide(player, told, view, grounds, goodwill)
            if shoppers:
                due = deliveries[turn + told.trip_turns]
                for item in range(3):
                    due[item] = basket[item] * now[SUPPLY + item]
                due[3] = shoppers
                cash = max(cash - dot((due[0], due[1], due[2]), told.costs), 0.0)
        elif math.isnan(prices[0]):  # left to the reference
            believed, notes = grounds.belief, grounds.notes
            prices = planner.prices_for(grounds.menu, told, believed, view, goodwill, notes, crew)
        steps.note_bills(world, prices, bills)
        for order in range(len(bills)):
            rivals = fair.over_order(
                grounds.menu.items, order, (now[RIVALS], now[RIVALS + 1], now[RIVALS + 2])
            )
            ratio = max(bills[order, 0], SMALLEST_TICKET) / rivals
            share = market_share(ratio, grounds.belief.elasticity[order], world.rivals)
            bills[order, 1] = 0.0 if ratio > world.max_ratio else share * goodwill
        gone = 0
        for place in range(length):
            gone += turn - queue[place, 1] >= world.patience
        if rollout:
            rng = for_turn(base, turn)
        rng, length = steps.join(world, rng, turn, world.segment[turn], now[CROWD], scratch, length)
        if length < 0:
            return math.nan, math.nan
        each = now[CAPACITY], now[CAPACITY + 1], now[CAPACITY + 2], now[CAPACITY + 3]
        stock, length, paid, quoted = steps.serve(world, each, turn, crew, stock, scratch, length)
        cash, gain, grudge = cash + paid, gain + paid - quoted, grudge * fair.GRUDGE_KEPT + gone
    return cash - figures.cash, gain


def _compile(sources: str) -> Any:
    @numba.njit(cache=True, nogil=True, **OPTIONS)
    def play_all(
        world: World,
        grounds: Grounds,
        player: Any,
        start: Position,
        day_seed: int,
        seeds: Any,
        scratch: Any,
        results: Any,
    ) -> int:
        rollout = day_seed >= 0
        for index in range(len(seeds)):
            rng, day = seeded(seeds[index], scratch[3]), day_seed if rollout else seeds[index]
            results[0, index], results[1, index] = _play(
                world, grounds, player, start, day, rng, rollout, scratch
            )
        return len(sources)  # only to put it in the closure

    return play_all


_play_all = _compile(steps.digest_of(*SOURCES))


def play(
    rules: Rules, world: World, player: Any, start: Position, day: Outlook | None, *arrays: Any
) -> None:
    """For `kernel.play`, which gives the seeds, the scratch and the results to fill in."""
    player = player.menu if isinstance(player, Insider) else player
    _play_all(world, Grounds.of(rules), player, start, day.seed if day else -1, *arrays)
