"""Walking the queue: who is served, what held up the rest, and the sums in a turn's record."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from santoto.stand.names import CAUSES, INGREDIENTS, STATION_OF
from santoto.stand.rules import Briefing
from santoto.types import Json

TOLERANCE = 1e-9
HALF_A_CENT = 0.005  # two sums of euros that are closer than this are the same


@dataclass
class Customer:
    """Someone in the queue."""

    order: str
    arrived: int
    quoted: float  # the order's price on arrival
    lacked: Sequence[str] = ()  # the stations and stock without room at their last chance

    @property
    def held_by(self) -> str:
        """The first thing lacking."""
        return self.lacked[0]


def needs(rules: Briefing, order: str) -> dict[str, float]:
    """How much of each station and ingredient an order takes."""
    need = dict.fromkeys(CAUSES, 0.0)
    need["server"] = 1.0
    for product in order.split("+"):
        need["opener" if product == "cider" else "preparer"] += 1
        for ingredient, amount in rules.recipes[product].items():
            need[ingredient] += amount
    need["grill"] = need["txistorra"]
    return {cause: amount for cause, amount in need.items() if amount}


def needs_table(rules: Briefing, orders: Iterable[str]) -> Any:
    """The same as an array, by order and cause."""
    rows = (needs(rules, order) for order in orders)
    return np.array([[need.get(cause, 0.0) for cause in CAUSES] for need in rows])


def capacities(capacity: Mapping[str, float | None], crew: Counter[str]) -> dict[str, float]:
    """What each station can do in a turn, given the number of workers on each task."""
    return {
        STATION_OF[task]: math.inf if each is None else each * crew[task]
        for task, each in capacity.items()
    }


def serve(
    queue: list[Customer], room: dict[str, float], needs_of: Mapping[str, Mapping[str, float]]
) -> tuple[list[Customer], list[Customer]]:
    """Split the queue into the served and the waiting, using up `room`: stations and stock."""
    served, waiting = [], []
    for customer in queue:
        need = needs_of[customer.order]
        customer.lacked = [cause for cause in need if need[cause] > room[cause] + TOLERANCE]
        if customer.lacked:
            waiting.append(customer)
        else:
            for cause, amount in need.items():
                room[cause] = max(room[cause] - amount, 0.0)
            served.append(customer)
    return served, waiting


def shortages(rules: Briefing, crew: Counter[str], waiting: list[Customer]) -> list[Json]:
    """Each task or ingredient that held orders up, how many, and why: hands, limit or stock.

    An order counts under all that it lacked, since curing only the first would not serve it.
    """
    held = Counter(cause for customer in waiting for cause in customer.lacked)
    found: list[Json] = []
    for task, station in STATION_OF.items():
        why = "limit" if crew[task] >= rules.max_per_task else "hands"
        found.append({"name": task, "why": why, "orders": held[station]})
    found += [{"name": name, "why": "stock", "orders": held[name]} for name in INGREDIENTS]
    return [shortage for shortage in found if shortage["orders"]]


def tidy(amount: float) -> float:
    """An amount without floating-point dust, and whole amounts without `.0`."""
    amount = round(amount, 6)
    return int(amount) if amount == int(amount) else amount


def total(quantities: Mapping[str, float], per_unit: Mapping[str, float]) -> float:
    """The cost or weight of some ingredients."""
    result = 0.0
    for name in INGREDIENTS:
        result += quantities.get(name, 0) * per_unit[name]
    return result


def count(names: Iterable[str]) -> dict[str, int]:
    """How often each name occurs, in a fixed order."""
    return dict(sorted(Counter(names).items()))


def is_used_up(rules: Briefing, stock: Mapping[str, float], ingredient: str) -> bool:
    """Whether too little is left for even the smallest portion."""
    portions = [uses[ingredient] for uses in rules.recipes.values() if uses.get(ingredient)]
    return stock[ingredient] + TOLERANCE < min(portions, default=0)


def spare_workers(capacity: Mapping[str, float | None], room: Mapping[str, float]) -> int:
    """Workers on a needed task without whom the same customers would have been served."""
    return sum(
        math.floor(room[STATION_OF[task]] / each + TOLERANCE)
        for task, each in capacity.items()
        if each is not None
    )
