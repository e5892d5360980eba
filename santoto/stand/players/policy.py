"""The shopkeeper: two price levels, a standing crew, and restocking up to fixed levels.

`decide` uses only numbers and tuples, so that the kernel can compile this very function.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from santoto.stand.fair import rounded
from santoto.stand.names import INGREDIENTS, PRODUCTS, Three, three
from santoto.stand.players.seat import Seat, carry_out, coming, present
from santoto.stand.rules import Briefing

Floats = NDArray[np.float64]
Crew = tuple[int, int, int, int]  # serve, fry, prepare, open_cider
Basket = tuple[int, int, int]
Decision = tuple[Three, Basket, int, Crew]  # prices, basket, shoppers, crew


class Policy(NamedTuple):
    """A scripted player made of a few numbers. The defaults are `baseline/steady`.

    - `markup` multiplies the opening prices.
    - `rush_markup` takes its place from turn `rush_from` until just before `rush_until`. Under
      rules with a forecast, the rush moves with it. The rise is steeper for a bigger crowd, and
      where food needs a worker to prepare it.
    - `txistorra`, `bread` and `cider` are the stock to keep, counting what is on its way.
    - `wind_down` is the number of turns, at the end of the day, over which those fall to nothing.

    Pass it to `run` or `simulate` like any other player.

    >>> dearer = Policy(markup=1.2, rush_markup=1.7)
    """

    markup: float = 1.0
    rush_markup: float = 1.0
    rush_from: int = 8
    rush_until: int = 24
    txistorra: float = 18.0
    bread: float = 36.0
    cider: float = 30.0
    wind_down: float = 16.0

    def __call__(self, stand: Seat) -> None:
        """Play one turn."""
        act(stand, partial(decide, self, Told.of(stand.rules)))


class View(NamedTuple):
    """What a player can learn at the start of a turn, as numbers."""

    turn: int
    cash: float
    stock: Three
    due: Three
    workers: int  # those who are not out shopping
    queue: int
    crowd_forecast: float
    shift_forecast: int
    goodwill: float = 1.0


def act(stand: Seat, decide: Callable[[View], Decision]) -> None:
    """Look, decide, and make the calls."""
    status, forecast = stand.call("get_status"), stand.forecast or {"crowd": 1.0, "turns_late": 0}
    view = View(
        turn=stand.turn,
        cash=status["cash"],
        stock=three(status["stock"], INGREDIENTS),
        due=coming(status),
        workers=len(present(status)),
        queue=stand.report["queue"],
        crowd_forecast=forecast["crowd"],
        shift_forecast=forecast["turns_late"],
        goodwill=stand.report.get("goodwill", 1.0),
    )
    carry_out(stand, status, *decide(view))


class Told(NamedTuple):
    """The rules that a policy needs, as numbers."""

    turns: int
    trip_turns: int
    max_per_task: int
    carry_kg: float
    needed: Crew  # 1 for each task without which nothing sells
    prices: Three
    costs: Floats  # an array, so that the kernel can put in those of each varied fair
    weights: Three

    @classmethod
    def of(cls, rules: Briefing) -> Told:
        """Read them from what a player is told."""
        serve, fry, prepare, opener = (int(each is not None) for each in rules.capacity.values())
        return cls(
            turns=rules.turns,
            trip_turns=rules.trip_turns,
            max_per_task=rules.max_per_task,
            carry_kg=rules.carry_kg,
            needed=(serve, fry, prepare, opener),
            prices=three(rules.prices, PRODUCTS),
            costs=np.array(three(rules.costs, INGREDIENTS)),
            weights=three(rules.weights, INGREDIENTS),
        )


def dot(amounts: Three | Floats, per_unit: Three | Floats) -> float:
    """Quantities times their costs or weights."""
    return amounts[0] * per_unit[0] + amounts[1] * per_unit[1] + amounts[2] * per_unit[2]


def staff(told: Told, workers: int) -> Crew:
    """One worker to each task first, then the grill, which limits sales, then a second server."""
    serve = min(told.needed[0], workers)
    fry = min(told.needed[1], workers - serve)
    prepare = min(told.needed[2], workers - serve - fry)
    opener = min(told.needed[3], workers - serve - fry - prepare)
    rest = workers - serve - fry - prepare - opener
    more_fry = min(told.max_per_task - 1, 2, rest)
    return serve + min(told.max_per_task - 1, 1, rest - more_fry), fry + more_fry, prepare, opener


def marked_up(prices: Three, markup: float) -> Three:
    """Prices times a factor, to the cent."""
    pintxo, sandwich, cider = prices[0] * markup, prices[1] * markup, prices[2] * markup
    return rounded(pintxo, 100), rounded(sandwich, 100), rounded(cider, 100)


def basket(told: Told, wanted: Three, shoppers: int, cash: float) -> Basket:
    """As much of what is wanted as can be carried and paid for."""
    weight, cost = max(dot(wanted, told.weights), 1e-9), max(dot(wanted, told.costs), 1e-9)
    part = min(1.0, shoppers * told.carry_kg / weight, max(math.floor(cash) - 1, 0) / cost)
    return int(wanted[0] * part), int(wanted[1] * part), int(wanted[2] * part)


def decide(policy: Policy, told: Told, view: View) -> Decision:
    """This turn's prices, shopping and crew."""
    hour = view.turn - view.shift_forecast
    rush = policy.rush_from <= hour < policy.rush_until
    # A bigger crowd, or a hand lost to preparing, calls for a steeper rise.
    rise = (policy.rush_markup - policy.markup) * view.crowd_forecast * (1 + 0.35 * told.needed[2])
    markup = policy.markup + rise if rush else policy.markup
    prices = marked_up(told.prices, max(markup, 0.0))

    level = min(1.0, (told.turns - view.turn - told.trip_turns) / policy.wind_down)
    short = (
        max(0.0, policy.txistorra * level - view.stock[0] - view.due[0]),
        max(0.0, policy.bread * level - view.stock[1] - view.due[1]),
        max(0.0, policy.cider * level - view.stock[2] - view.due[2]),
    )
    spare = view.workers - (4 if hour < policy.rush_from else 5) - told.needed[2]
    if spare < 1 or dot(short, told.weights) < told.carry_kg / 2:
        return prices, (0, 0, 0), 0, staff(told, view.workers)
    return prices, basket(told, short, 1, view.cash), 1, staff(told, view.workers - 1)
