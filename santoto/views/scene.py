"""The stand at one moment, as `scene.html` draws it."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from santoto.stand.names import STATION_OF
from santoto.stand.rules import Briefing

TASK_NAMES = {"serve": "Serve", "fry": "Fry", "prepare": "Prepare", "open_cider": "Open cider"}
UNITS = {"serve": "customer", "fry": "strip", "prepare": "item", "open_cider": "bottle"}


class Trip(NamedTuple):
    """Workers who are out shopping until the time `back`."""

    workers: Sequence[int]
    back: str
    basket: Mapping[str, float]


class Station(NamedTuple):
    """Where one task is done."""

    name: str
    crew: list[int]
    capacity: str
    held_orders_up: bool


@dataclass(frozen=True)
class Scene:
    """What can be seen: the workers, the queue, stock, prices and shopping trips."""

    rules: Briefing
    roster: Mapping[int, str]
    trips: Sequence[Trip]
    stock: Mapping[str, float]
    prices: Mapping[str, float]
    served: int
    queue: int
    gave_up: int | None
    bottlenecks: Collection[str] = ()  # stations and ingredients that held orders up

    @property
    def stations(self) -> list[Station]:
        """From left to right."""
        stations = []
        for task, name in TASK_NAMES.items():
            crew = [worker for worker, given in self.roster.items() if given == task]
            each = self.rules.capacity[task]
            capacity = "no set limit" if each is None else output(task, each * len(crew))
            stations.append(Station(name, crew, capacity, STATION_OF[task] in self.bottlenecks))
        return stations

    @property
    def idle(self) -> list[int]:
        """The workers who have no task and are not shopping."""
        busy = set(self.roster)
        for trip in self.trips:
            busy.update(trip.workers)
        return [worker for worker in range(1, self.rules.workers + 1) if worker not in busy]

    @property
    def full_stock(self) -> float:
        """The amount that fills an ingredient's meter."""
        return max(*self.rules.stock.values(), *self.stock.values())


def output(task: str, amount: float) -> str:
    """Such as `3 strips`."""
    if amount == 1:
        return f"1 {UNITS[task]}"
    return f"{amount:g} {UNITS[task]}s"
