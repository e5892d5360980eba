"""What the generated worlds have in common: the levels, a customer's case, and its answer."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from random import Random
from typing import ClassVar, NamedTuple

from santoto.flow.generated.handbook import Attribute, Bands, Facts, Handbook, Topic
from santoto.types import Call, Json


class Level(NamedTuple):
    """`twists` are kinds of special terms, each of which must change the answer.

    A level with `max_calls` takes it, and its `ideal_turns`, from benchmarks/searcher.py.
    """

    items: int
    articles: int
    twists: tuple[str, ...]
    max_turns: int
    page_size: int = 10
    max_calls: int | None = None
    ideal_turns: int | None = None


ALL_TWISTS = (
    "direct",
    "amended",
    "listed",
    "banded",
    "withdrawn",
    "narrowed",
    "delisted",
    "private",
)
# Up to level 3, the turns leave room to read the whole handbook. At level 4, the calls leave room
# only to rule articles out unread. Either way, nothing hangs on a lucky search.
LEVELS = {
    1: Level(2, 40, ("direct", "withdrawn"), 12),
    2: Level(3, 120, ("direct", "amended", "listed", "withdrawn", "private"), 16),
    3: Level(6, 300, ALL_TWISTS, 22),
    4: Level(6, 800, ALL_TWISTS, 24, page_size=40, max_calls=120, ideal_turns=18),
}
BAND = "band"
FIRST_NAMES = ("Amaia", "Bram", "Chiara", "Dara", "Emeka", "Freya", "Goran", "Hana", "Ines", "Joao")
SURNAMES = ("Abara", "Brandt", "Calloway", "Dunne", "Etxeberria", "Falk", "Grewal", "Holm", "Ito")


class Answer(NamedTuple):
    """The writes to make, and for each item to be declined the articles that rule it out."""

    writes: list[Call]
    declined: list[tuple[str, ...]]


class Item(NamedTuple):
    """One thing that the customer wants settled."""

    name: str  # as the customer calls it
    facts: Facts
    figures: Json


class Case(ABC):
    """One customer's request in one world. From level 3 they think again, and drop an item."""

    domain: ClassVar[str]
    policy: ClassVar[str]
    tools: ClassVar[Json]
    topics: ClassVar[Mapping[str, Topic]]
    on_record: ClassVar[Mapping[str, Attribute]]
    bands: ClassVar[Bands]
    shared: ClassVar[tuple[str, ...]]  # alike for all its items; only the customer knows the last
    question: ClassVar[str]  # that asks for it
    asked_by: ClassVar[list[str]]

    def __init__(self, rng: Random, level: int, numbers: Iterator[int]) -> None:
        self.rng, self.level, self._numbers = rng, level, numbers
        self.attributes = dict(self.on_record)
        self.name = f"{rng.choice(FIRST_NAMES)} {rng.choice(SURNAMES)}"
        self.common = {name: rng.choice(self.attributes[name].values) for name in self.shared}
        self.items: list[Item] = []
        self.state: Json = {}
        self.look_ups: list[Call] = []  # that show the records
        self.draw(LEVELS[level].items)
        if "banded" in LEVELS[level].twists:
            self.attributes[BAND] = self.bands.attribute
            self.items = [
                item._replace(facts={**item.facts, BAND: self.bands.holding(item.figures)})
                for item in self.items
            ]
        self.dropped = self.items[0] if level >= 3 else None
        self.wanted = [item for item in self.items if item is not self.dropped]

    def new_id(self, prefix: str) -> str:
        """An identifier whose digits nothing else has."""
        return f"{prefix}-{next(self._numbers)}"

    def person(self, identifier: str) -> Json:
        """The customer's record, which lacks their private fact."""
        on_file = {name: self.common[name] for name in self.shared[:-1]}
        return {"id": identifier, "name": self.name} | on_file

    def draw_facts(self) -> dict[str, str]:
        """For another item."""
        drawn = {name: self.rng.choice(each.values) for name, each in self.attributes.items()}
        return drawn | self.common

    @abstractmethod
    def draw(self, count: int) -> None:
        """Fill in `items`, `state` and `look_ups`."""

    @abstractmethod
    def answer(self, handbook: Handbook) -> Answer:
        """What the policy requires."""

    @abstractmethod
    def runs_short(self, answer: Answer) -> bool:
        """Whether the items compete for a stock or a budget."""

    @abstractmethod
    def goal(self, answer: Answer, sources: list[str]) -> Json:
        """The task's `goal` or `end_state`, whose figures are derived from these texts."""

    @abstractmethod
    def words(self) -> tuple[str, str, str]:
        """What the customer asks for, something that they misremember, and their private fact."""
