"""A turn's regret, split between pricing, staffing and shopping.

The turn is played in all eight ways, with each lever set as the player or as the reference set it.
A lever's part is its Shapley value: the loss from switching it to the player's setting, averaged
over the orders in which the three could be switched. The parts add up to the regret.

At a varied fair, one player's prices with the other's crew can be a disaster that neither chose.
So there pricing is switched last, and until then the reference prices for the crew in place.
"""

from __future__ import annotations

import itertools
import math
from typing import Any

import numpy as np

from santoto.stand.analysis.fast import kernel
from santoto.stand.analysis.fast.world import Position
from santoto.stand.demand import Outlook
from santoto.stand.players.policy import Crew
from santoto.stand.players.pricing import Floats
from santoto.stand.players.reference import Reference
from santoto.stand.rules import Rules

LEVERS = ("pricing", "staffing", "shopping")
LEFT_OPEN = (math.nan, math.nan, math.nan)  # prices that the kernel has the reference choose


def futures(
    rules: Rules, day: Outlook, seeds: Any, advised: Position, played: Position, split: bool
) -> Floats:
    """Rows of final scores: after the advice, after what was played, and then each lever's loss."""
    expert = Reference().knowing(rules)
    known: dict[object, Floats] = {}

    def scores(switched: tuple[str, ...]) -> Floats:
        position = _mixed(rules, advised, played, switched)
        key = position.prices, position.crew, position.deliveries.tobytes()
        if key not in known:  # the two often agree on a lever
            known[key] = kernel.play(rules, expert, position, seeds, day)[0]
        return known[key]

    losses = np.zeros((len(LEVERS), len(seeds)))
    orders = list(itertools.permutations(LEVERS)) if split else []
    orders = [order for order in orders if order[-1] == "pricing" or not rules.varied]
    for order in orders:
        for place, lever in enumerate(order):
            loss = scores(order[:place]) - scores(order[: place + 1])
            losses[LEVERS.index(lever)] += loss / len(orders)
    return np.array([scores(()), scores(LEVERS), *losses])


def _mixed(
    rules: Rules, advised: Position, played: Position, switched: tuple[str, ...]
) -> Position:
    pricer, staffer, shopper = (played if lever in switched else advised for lever in LEVERS)
    crew = staffer.crew
    if shopper is not staffer:
        crew = _refitted(
            rules, crew, shopper.crew, _present(rules, shopper), _present(rules, staffer)
        )
    reprices = rules.varied and pricer is advised and crew != advised.crew
    return shopper._replace(prices=LEFT_OPEN if reprices else pricer.prices, crew=crew)


def _present(rules: Rules, position: Position) -> int:
    return rules.workers - int(position.deliveries[position.turn + 1 :, 3].sum())


def _refitted(rules: Rules, crew: Crew, other: Crew, present: int, was_present: int) -> Crew:
    """A crew for the other's number of shoppers, gaining or losing the hands that the other did.

    So a station left empty because its worker went shopping is charged to shopping.
    """
    hands, tasks = list(crew), range(len(crew))
    is_needed = [each is not None for each in rules.capacity.values()]
    for _ in range(present - was_present):
        task = max(tasks, key=lambda task: (other[task] - hands[task]) * is_needed[task])
        hands[task] += other[task] > hands[task]
    while sum(hands) > present:
        surplus = [task for task in tasks if hands[task] > other[task]]
        hands[max(surplus, key=lambda task: (not is_needed[task], hands[task]))] -= 1
    serve, fry, prepare, opener = hands
    return serve, fry, prepare, opener
