"""A whole day in compiled code. It follows `Game` step for step."""

from __future__ import annotations

import math
from typing import Any

import numba
import numpy as np
from numba.extending import overload

from santoto.stand.analysis.fast import steps, varied
from santoto.stand.analysis.fast.random import State, for_turn, seeded, uniform
from santoto.stand.analysis.fast.steps import OPTIONS, compiled
from santoto.stand.analysis.fast.world import Position, World
from santoto.stand.demand import SMALLEST_TICKET, Outlook, market_share, outlook
from santoto.stand.players import policy, pricing, reference
from santoto.stand.players.policy import Policy, Told, View, dot
from santoto.stand.rules import Rules

SOURCES = (pricing, reference)
for _function in (
    *(reference.used, reference.shortfall, reference.shopping),
    *(reference.workload, reference.crew_for, reference.hands),
    *(reference.cider_level, reference.decide),
):
    compiled(_function)


def _decide(player: Any, told: Told, view: View) -> Any:
    raise NotImplementedError("only for compiled code, where the overload below stands in")


@overload(_decide, jit_options=OPTIONS)
def _decide_by_type(player: Any, told: Any, view: Any) -> Any:
    def shopkeeper(player: Any, told: Any, view: Any) -> Any:
        return policy.decide(player, told, view)

    def expert(player: Any, told: Any, view: Any) -> Any:
        return reference.decide(player, view)

    return shopkeeper if player.instance_class is Policy else expert


@compiled
def _arrive(
    world: World, rng: State, day: Outlook, turn: int, scratch: Any, length: int
) -> tuple[State, int]:
    """Add this turn's customers."""
    hour, bills = max(turn - day.shift, 0), scratch[2]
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
    return steps.join(world, rng, turn, mix, market, scratch, length)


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
    deliveries, bills = scratch[0], scratch[2]
    length = steps.take_up(start, scratch)
    told, cash, stock, gain, base = world.told, start.cash, start.stock, 0.0, rng
    for turn in range(start.turn, told.turns):
        arriving = deliveries[turn, 0], deliveries[turn, 1], deliveries[turn, 2]
        stock = stock[0] + arriving[0], stock[1] + arriving[1], stock[2] + arriving[2]
        prices, crew = start.prices, start.crew
        if not (start.decided and turn == start.turn):
            view = steps.observe(world, day, turn, cash, stock, deliveries, length)
            prices, basket, shoppers, crew = _decide(player, told, view)
            if shoppers:
                cash = max(cash - dot(basket, told.costs), 0.0)
                due = turn + told.trip_turns
                deliveries[due, 0], deliveries[due, 1], deliveries[due, 2] = basket
                deliveries[due, 3] = shoppers
        steps.note_bills(world, prices, bills)
        if rollout:
            rng = for_turn(base, turn)
        rng, length = _arrive(world, rng, day, turn, scratch, length)
        if length < 0:
            return math.nan, math.nan
        stock, length, paid, quoted = steps.serve(
            world, world.capacity, turn, crew, stock, scratch, length
        )
        cash, gain = cash + paid, gain + paid - quoted
    return cash - world.cash, gain


def _compile(sources: str) -> Any:
    @numba.njit(cache=True, nogil=True, **OPTIONS)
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


_play_all = _compile(steps.digest_of(*SOURCES))


def play(rules: Rules, player: Any, start: Position, seeds: Any, day: Outlook | None = None) -> Any:
    """Scores and repricing gains, as two rows. With a `day`, seeds are rollouts of its future."""
    world, seeds = World.of(rules), np.ascontiguousarray(seeds, np.int64)
    scratch, results = steps.scratch(world, start), np.empty((2, len(seeds)))
    if rules.varied:
        varied.play(rules, world, player, start, day, seeds, scratch, results)
    else:
        _play_all(world, player, start, day or Outlook(), day is not None, seeds, scratch, results)
    return results
