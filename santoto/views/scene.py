"""The stand at one moment, as `scene.html` draws it."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from santoto.stand.names import STATION_OF, TASKS
from santoto.stand.rules import Briefing
from santoto.views.phrases import ENGLISH, Words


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
    capacity: Mapping[str, float | None]  # of one worker, in this turn
    roster: Mapping[int, str]
    trips: Sequence[Trip]
    stock: Mapping[str, float]
    prices: Mapping[str, float]
    served: int
    queue: int
    gave_up: int | None
    bottlenecks: Collection[str] = ()  # stations and ingredients that held orders up
    words: Words = field(default_factory=lambda: ENGLISH)

    @property
    def stations(self) -> list[Station]:
        """From left to right."""
        stations, words = [], self.words
        for task in TASKS:
            crew = [worker for worker, given in self.roster.items() if given == task]
            each = self.capacity[task]
            capacity = words["not_needed"] if each is None else words.output(task, each * len(crew))
            is_short = STATION_OF[task] in self.bottlenecks
            stations.append(Station(words[task], crew, capacity, is_short))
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
