"""The shopkeeper: two price levels, a standing crew, and restocking up to fixed levels.

`decide` uses only numbers and tuples, so that the fast path can compile this very function.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from santoto.stand.names import INGREDIENTS, PRODUCTS
from santoto.stand.rules import Briefing
from santoto.stand.seat import Seat, carry_out, coming, present

Three = tuple[float, float, float]
Crew = tuple[int, int, int, int]  # serve, fry, prepare, open_cider
Decision = tuple[Three, tuple[int, int, int], int, Crew]  # prices, basket, shoppers, crew


class Policy(NamedTuple):
    """A player made of a few numbers. The defaults are `baseline/steady`.

    >>> dearer = Policy(markup=1.2, rush_markup=1.7)
    """

    markup: float = 1.0  # times the opening prices
    rush_markup: float = 1.0
    rush_from: int = 8
    rush_until: int = 24
    txistorra: float = 18.0  # stock to keep, counting what is on its way
    bread: float = 36.0
    cider: float = 30.0
    wind_down: float = 16.0  # turns before closing from which those levels fall to nothing

    def __call__(self, stand: Seat) -> None:
        """Play one turn."""
        status = stand.call("get_status")
        stock = tuple(status["stock"][name] for name in INGREDIENTS)
        seen = status["cash"], stock, coming(status), len(present(status))
        carry_out(stand, status, *decide(self, Told.of(stand.rules), stand.turn, *seen))


class Told(NamedTuple):
    """The rules that a policy needs, as numbers."""

    turns: int
    trip_turns: int
    max_per_task: int
    carry_kg: float
    needed: Crew  # 1 for each task without which nothing sells
    prices: Three
    costs: Three
    weights: Three

    @classmethod
    def of(cls, rules: Briefing) -> Told:
        """Read them from what a player is told."""
        serve, fry, prepare, opener = (int(each is not None) for each in rules.capacity.values())
        return cls(
            *(rules.turns, rules.trip_turns, rules.max_per_task, rules.carry_kg),
            (serve, fry, prepare, opener),
            three(rules.prices, PRODUCTS),
            three(rules.costs, INGREDIENTS),
            three(rules.weights, INGREDIENTS),
        )


def three(values: dict[str, float], names: tuple[str, str, str]) -> Three:
    """The values for three names, in order."""
    return float(values[names[0]]), float(values[names[1]]), float(values[names[2]])


def dot(a: Three, b: Three) -> float:
    """Quantities times their costs or weights."""
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def staff(told: Told, workers: int) -> Crew:
    """One worker to each task first, then the grill, which limits sales, then a second server."""
    serve = min(told.needed[0], workers)
    fry = min(told.needed[1], workers - serve)
    prepare = min(told.needed[2], workers - serve - fry)
    opener = min(told.needed[3], workers - serve - fry - prepare)
    rest = workers - serve - fry - prepare - opener
    more_fry = min(told.max_per_task - 1, 2, rest)
    return serve + min(told.max_per_task - 1, 1, rest - more_fry), fry + more_fry, prepare, opener


def decide(
    policy: Policy, told: Told, turn: int, cash: float, stock: Three, due: Three, workers: int
) -> Decision:
    """This turn's prices, shopping and crew."""
    rush = policy.rush_from <= turn < policy.rush_until
    markup = policy.rush_markup if rush else policy.markup
    prices = told.prices[0] * markup, told.prices[1] * markup, told.prices[2] * markup

    level = min(1.0, (told.turns - turn - told.trip_turns) / policy.wind_down)
    short = (
        max(0.0, policy.txistorra * level - stock[0] - due[0]),
        max(0.0, policy.bread * level - stock[1] - due[1]),
        max(0.0, policy.cider * level - stock[2] - due[2]),
    )
    weight, cost = dot(short, told.weights), dot(short, told.costs)
    spare = workers - (4 if turn < policy.rush_from else 5) - told.needed[2]
    if spare < 1 or weight < told.carry_kg / 2:
        return prices, (0, 0, 0), 0, staff(told, workers)
    part = min(1.0, told.carry_kg / weight, math.floor(cash) / max(cost, 1.0))
    basket = int(short[0] * part), int(short[1] * part), int(short[2] * part)
    return prices, basket, 1, staff(told, workers - 1)
