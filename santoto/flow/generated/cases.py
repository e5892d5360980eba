"""A customer's case at each desk: how it is drawn, and what the desk's policy makes of it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from functools import cache
from pathlib import Path
from random import Random
from typing import ClassVar, NamedTuple

from pydantic import BaseModel

from santoto.files import read_yaml
from santoto.flow.generated.handbook import BAND, Attribute, Bands, Facts, Handbook, Topic
from santoto.types import Call, Json

FIRST_NAMES = ("Amaia", "Bram", "Chiara", "Dara", "Emeka", "Freya", "Goran", "Hana", "Ines", "Joao")
SURNAMES = ("Abara", "Brandt", "Calloway", "Dunne", "Etxeberria", "Falk", "Grewal", "Holm", "Ito")
ROOMS = ("kitchen", "annexe", "garage", "basement", "loft", "utility room")


class Level(NamedTuple):
    """`twists` are kinds of special terms, each of which must change the answer.

    A level with `max_calls` takes it, and its `ideal_turns`, from benchmarks/searcher.py.
    """

    number: int
    items: int
    articles: int
    twists: list[str]
    max_turns: int
    page_size: int = 10
    max_calls: int | None = None
    ideal_turns: int | None = None


TWISTS = ["direct", "amended", "listed", "banded", "withdrawn", "narrowed", "delisted", "private"]
# Up to level 3, the turns leave room to read the whole handbook. At level 4, the calls leave room
# only to rule articles out unread. Either way, nothing hangs on a lucky search.
LEVELS = {
    1: Level(1, 2, 40, ["direct", "withdrawn"], 12),
    2: Level(2, 3, 120, ["direct", "amended", "listed", "withdrawn", "private"], 16),
    3: Level(3, 6, 300, TWISTS, 22),
    4: Level(4, 6, 800, TWISTS, 24, page_size=40, max_calls=120, ideal_turns=18),
}


class Private(NamedTuple):
    """The attribute that only the customer knows: how to ask for it, and what they then say."""

    attribute: str
    question: str
    asked_by: list[str]
    say: str


class Desk(BaseModel):
    """What all the cases of a domain share. It is read from the YAML file of that name."""

    policy: str
    tools: Json
    topics: dict[str, Topic]
    attributes: dict[str, Attribute]
    bands: Bands
    personal: list[str]  # the attributes in the customer's own record
    private: Private
    request: str


@cache
def _desk(domain: str) -> Desk:
    return read_yaml(Path(__file__).with_name(f"{domain}.yml")).as_model(Desk)


class Answer(NamedTuple):
    """The writes to make, and for each item to be declined the articles that rule it out."""

    writes: list[Call]
    declined: list[tuple[str, ...]]
    runs_short: bool  # whether the items compete for a stock or a budget


class Item(NamedTuple):
    """One thing that the customer wants settled."""

    name: str  # as the customer calls it
    facts: Facts
    figures: Json


class Case(ABC):
    """One customer's request. From level 3 they think again, and drop an item."""

    domain: ClassVar[str]
    state: Json
    look_ups: list[Call]  # that show the records

    def __init__(self, rng: Random, level: Level) -> None:
        self.rng, self.level, self.desk = rng, level, (desk := _desk(self.domain))
        self._numbers: set[int] = set()
        self.name = f"{rng.choice(FIRST_NAMES)} {rng.choice(SURNAMES)}"
        shared = [*desk.personal, desk.private.attribute]
        self.common = {name: rng.choice(desk.attributes[name].values) for name in shared}
        self.attributes = dict(desk.attributes)  # that its handbook's terms may depend on
        if "banded" in level.twists:
            self.attributes[BAND] = desk.bands.attribute
        self.items: list[Item] = []
        self.draw(level.items)
        self.dropped = self.items[0] if level.number >= 3 else None
        self.wanted = [item for item in self.items if item is not self.dropped]

    def new_id(self, prefix: str) -> str:
        """An identifier with five digits that no other has, so that a search finds only it."""
        while (number := self.rng.randint(10_000, 99_999)) in self._numbers:
            pass
        self._numbers.add(number)
        return f"{prefix}-{number}"

    def person(self, identifier: str) -> Json:
        """The customer's record, which lacks their private fact."""
        on_file = {name: self.common[name] for name in self.desk.personal}
        return {"id": identifier, "name": self.name} | on_file

    def draw_facts(self) -> dict[str, str]:
        """For another item."""
        drawn = {name: self.rng.choice(each.values) for name, each in self.desk.attributes.items()}
        return drawn | self.common

    def add_item(self, name: str, facts: dict[str, str], figures: Json) -> Json:
        """Add it, and return the facts that belong in its own record."""
        band = {BAND: self.desk.bands.holding(figures)} if BAND in self.attributes else {}
        self.items.append(Item(name, facts | band, figures))
        return {each: facts[each] for each in facts if each not in self.common}

    @abstractmethod
    def draw(self, count: int) -> None:
        """Add so many items, and set `state` and `look_ups`."""

    @abstractmethod
    def answer(self, handbook: Handbook) -> Answer:
        """What the policy requires. It raises `LookupError` if that is left open."""

    @abstractmethod
    def goal(self, writes: list[Call], sources: list[str]) -> Json:
        """The task's `goal` or `end_state`, whose figures are derived from these texts."""

    @abstractmethod
    def mistake(self) -> str:
        """Something that the customer misremembers."""


class Warranty(Case):
    """Repair, replace or decline each claim, with too few replacements in stock."""

    domain = "warranty"

    def draw(self, count: int) -> None:
        rng, customer = self.rng, self.new_id("CU")
        claims: list[Json] = []
        stocks: list[Json] = []
        quotes = rng.sample(range(17, 88, 5), count)  # as percentages, none on a limit
        for quote, room in zip(quotes, rng.sample(ROOMS, count), strict=True):
            facts, price = self.draw_facts(), 20 * rng.randint(12, 45)
            if self.level.number > 1 and len(claims) == count - 1:  # the last two are of one model
                facts |= {name: claims[-1][name] for name in ("type", "brand")}
            else:
                stocks.append({"id": self.new_id("ST"), "left": 1})
            figures = {
                "id": self.new_id("CL"),
                "customerId": customer,
                "status": "open",
                "room": room,
                "ageMonths": rng.choice([5, 9, 11, 14, 16, 20, 22, 27, 33, 41, 52]),
                "pricePaid": price,
                "repairQuote": price * quote // 100,
                "stockId": stocks[-1]["id"],
            }
            own = self.add_item(f"the {facts['type']} in the {room}", facts, figures)
            claims.append(figures | {"faultyPart": own.pop("fault")} | own)
        rng.shuffle(claims)
        self.state = {"customers": [self.person(customer)], "claims": claims, "stock": stocks}
        self.look_ups = [
            Call("findCustomer", {"name": self.name}),
            Call("listClaims", {"customerId": customer}),
            *(Call("getStock", {"stockId": stock["id"]}) for stock in stocks),
        ]

    def answer(self, handbook: Handbook) -> Answer:
        writes, declined, written_off = [], [], []
        for item in self.wanted:
            _, facts, claim = item
            if claim["ageMonths"] > handbook.value("cover", facts):
                declined.append(handbook.sources("cover", facts))
            elif 100 * claim["repairQuote"] > handbook.value("limit", facts) * claim["pricePaid"]:
                written_off.append(item)
            else:
                excess = handbook.value("excess", facts)
                writes.append(Call("bookRepair", {"claimId": claim["id"], "excess": excess}))
        taken = set()
        for _, facts, claim in self._by_priority(written_off, handbook):
            if claim["stockId"] in taken:
                amount = claim["pricePaid"] * handbook.value("voucher", facts) // 100
                writes.append(Call("issueVoucher", {"claimId": claim["id"], "amount": amount}))
            else:
                taken.add(claim["stockId"])
                excess = handbook.value("excess", facts)
                writes.append(Call("sendReplacement", {"claimId": claim["id"], "excess": excess}))
        writes.sort(key=lambda call: call.arguments["claimId"])
        return Answer(writes, declined, runs_short=len(taken) < len(written_off))

    def _by_priority(self, items: list[Item], handbook: Handbook) -> list[Item]:
        if len({item.figures["stockId"] for item in items}) == len(items):
            return items  # there is enough for all
        if len({item.figures["repairQuote"] for item in items}) < len(items):
            raise LookupError("the priority does not settle a tie")
        is_dearest = handbook.value("order", self.common) == "highest repair quote"
        return sorted(items, key=lambda item: item.figures["repairQuote"], reverse=is_dearest)

    def goal(self, writes: list[Call], sources: list[str]) -> Json:
        steps = []
        for call in writes:
            _, figure = call.arguments
            derived = {figure: sources}
            steps.append({"tool": call.name, "arguments": call.arguments, "derived": derived})
        return {"goal": steps}

    def mistake(self) -> str:
        oldest = max(self.wanted, key=lambda item: item.figures["ageMonths"])
        return f"I'm fairly sure that {oldest.name} is only a few months old."


class Expenses(Case):
    """Work out what each receipt earns, and pay it from two funds."""

    domain = "expenses"

    def draw(self, count: int) -> None:
        rng, staff, expenses = self.rng, self.new_id("ST"), []
        categories = rng.sample(self.attributes["category"].values, count)
        ages = rng.sample([6, 11, 17, 23, 28, 34, 41, 52, 57, 73, 85, 104], count)
        for category, age in zip(categories, ages, strict=True):
            facts = self.draw_facts() | {"category": category}
            figures = {
                "id": self.new_id("EX"),
                "staffId": staff,
                "ageDays": age,
                "amountSpent": 20 * rng.randint(7, 24),
            }
            own = self.add_item(f"the {category} in {facts['city']}", facts, figures)
            expenses.append(figures | own)
        rng.shuffle(expenses)
        project = rng.randint(30, 90) * count if self.level.number > 1 else 2_000
        self.state = {"staff": [self.person(staff)], "expenses": expenses, "payments": []}
        self.state["funds"] = [
            {"id": self.new_id("FD"), "staffId": staff, "kind": kind, "left": left}
            for kind, left in (("project", project), ("department", 5_000))
        ]
        self.look_ups = [
            Call("findStaff", {"name": self.name}),
            Call("listExpenses", {"staffId": staff}),
            Call("listFunds", {"staffId": staff}),
        ]

    def answer(self, handbook: Handbook) -> Answer:
        declined, due = [], []
        for _, facts, expense in sorted(self.wanted, key=lambda item: item.figures["ageDays"]):
            if expense["ageDays"] > handbook.value("deadline", facts):
                declined.append(handbook.sources("deadline", facts))
            else:
                capped = min(expense["amountSpent"], handbook.value("cap", facts))
                due.append((expense["id"], capped * handbook.value("rate", facts) // 100))
        project, department = self.state["funds"]
        left, writes = project["left"], []
        is_short = sum(amount for _, amount in due) > left
        if is_short and handbook.value("order", self.common) == "oldest expense":
            due.reverse()
        for expense_id, amount in due:
            for fund, part in ((project, min(amount, left)), (department, amount - left)):
                if part > 0:
                    paid = {"expenseId": expense_id, "fundId": fund["id"], "amount": part}
                    writes.append(Call("payExpense", paid))
            left = max(left - amount, 0)
        writes.sort(key=lambda call: [*call.arguments.values()])
        return Answer(writes, declined, runs_short=is_short and len(due) > 1)

    def goal(self, writes: list[Call], sources: list[str]) -> Json:
        ends = [
            {
                "in": "payments",
                "where": {name: call.arguments[name] for name in ("expenseId", "fundId")},
                "total": {"amount": call.arguments["amount"]},
            }
            for call in writes
        ]
        ends[0]["derived"] = {"amount": sources}
        return {"end_state": ends}

    def mistake(self) -> str:
        cheapest = min(self.wanted, key=lambda item: item.figures["amountSpent"])
        return f"From memory, {cheapest.name} came to £{cheapest.figures['amountSpent'] + 60}."
