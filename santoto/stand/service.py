"""Walking the queue: who is served, and what held up the rest."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass

from santoto.stand.names import CAUSES, STATION_OF
from santoto.stand.rules import Briefing

TOLERANCE = 1e-9


@dataclass
class Customer:
    """Someone in the queue."""

    order: str
    arrived: int
    quoted: float  # the order's price on arrival
    held_by: str = ""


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


def capacities(rules: Briefing, crew: Mapping[str, int]) -> dict[str, float]:
    """What each station can do in a turn, given the number of workers on each task."""
    return {
        STATION_OF[task]: math.inf if each is None else each * crew.get(task, 0)
        for task, each in rules.capacity.items()
    }


def serve(
    queue: list[Customer], room: dict[str, float], needs_of: Mapping[str, Mapping[str, float]]
) -> tuple[list[Customer], list[Customer]]:
    """Split the queue into the served and the waiting, using up `room`: stations and stock."""
    served, waiting = [], []
    for customer in queue:
        need = needs_of[customer.order]
        for cause, amount in need.items():
            if amount > room[cause] + TOLERANCE:
                customer.held_by = cause
                waiting.append(customer)
                break
        else:
            for cause, amount in need.items():
                room[cause] = max(room[cause] - amount, 0.0)
            served.append(customer)
    return served, waiting
