"""Is level 4's cap on calls fair? A player that sees only what an agent sees, and never guesses.

Usage: python -m benchmarks.searcher [TASKS_PER_WORLD [SEED]]

All that it takes for granted is stated in the prompt. It searches for each of an item's values, and
for "and" and "listed". Together those show, unread, whose conditions an article meets. It then
reads only what could still decide, and writes nothing until no unread article could matter.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Generator
from typing import Any, NamedTuple

import pandas as pd

from santoto.flow.generated.cases import LEVELS
from santoto.flow.generated.drawing import drawn
from santoto.flow.runs.episode import calls_in
from santoto.flow.trial import Trial

Json = dict[str, Any]
Call = tuple[str, Json]
Play = Generator[str | list[Call], list[Json], None]
CALLS_PER_REPLY = 30


class Missing(Exception):
    """A question cannot be settled until these calls are made."""

    def __init__(self, calls: list[Call]) -> None:
        self.calls = calls


class Terms(NamedTuple):
    """An article that decides, and its figure."""

    id: str
    figure: Any


def search(query: str, page: int = 1) -> Call:
    return "searchHandbook", {"query": query, "page": page}


def read(article: str) -> Call:
    return "readArticle", {"articleId": article}


def each_of(question: Any, things: Any) -> list[Any]:
    """The answer for each thing, or else `Missing` with what all of them need, to save turns."""
    answers, calls = [], []
    for thing in things:
        try:
            answers.append(question(thing))
        except Missing as missing:
            calls += missing.calls
    if calls:
        raise Missing(calls)
    return answers


class Notes:
    """What the calls so far have shown, and what follows from it for certain."""

    def __init__(self, prompt: str) -> None:
        self.prompt, self.today = prompt, re.findall(r"\d{4}-\d\d-\d\d", prompt)[0]
        self.results: dict[str, Json] = {}
        self.titles: dict[str, str] = {}
        self.articles: dict[str, Json] = {}

    def add(self, call: Call, result: Json) -> None:
        self.results[repr(call)] = result
        if call[0] == "searchHandbook":
            self.titles |= {hit["id"]: hit["title"] for hit in result["results"]}
        elif call[0] == "readArticle":
            self.articles[result["article"]["id"]] = result["article"]

    def result(self, call: Call) -> Json:
        if repr(call) not in self.results:
            raise Missing([call])
        return self.results[repr(call)]

    def hits(self, query: str) -> set[str]:
        """Every article that has these words."""
        pages = [search(query, page + 1) for page in range(self.result(search(query))["pages"])]
        return {hit["id"] for page in each_of(self.result, pages) for hit in page["results"]}

    def terms(self, article: str) -> Terms:
        text = self.result(read(article))["article"]["text"].partition(" This replaces")[0]
        figures = re.findall(r"\d+|highest|lowest|oldest|newest", text.rpartition(", ")[2])
        return Terms(article, int(figures[0]) if figures[0].isdigit() else figures[0])

    def has_ended(self, article: str) -> bool:
        if any(article in other["text"] for other in self.articles.values()):
            return True
        return bool(self.hits(article))

    def standard(self, topic: str) -> Terms:
        """Of two, the one that replaces the other counts."""
        found = {each for each in self.hits("standard") if self.titles[each].startswith(topic)}
        (current,) = found if len(found) == 1 else found & self.hits("standard replaces")
        return self.terms(current)

    def deciding(self, topic: str, words: list[str]) -> Terms:
        """The terms that win for an item with these values."""
        having = [self.hits(word) for word in words]
        with_two, with_schedule = self.hits("and"), self.hits("listed")
        special = {
            each for each, title in self.titles.items() if title == f"{topic}: special terms"
        }
        for conditions, group in ((2, special & with_two), (1, special - with_two)):
            possible = [
                each
                for each in sorted(group)
                if sum(each in hits for hits in having) + (each in with_schedule) == conditions
            ]
            counts = each_of(lambda each: self._counts(each, set().union(*having)), possible)
            if holding := [each for each, holds in zip(possible, counts, strict=True) if holds]:
                return self.terms(max(holding, key=lambda each: self.articles[each]["starts"]))
        return self.standard(topic)

    def _counts(self, article: str, naming_a_value: set[str]) -> bool:
        """Whether terms count today, and their schedule, if any, lists one of the item's values."""
        if article in self.hits("listed"):
            name = re.findall(r"Schedule \w+", self.result(read(article))["article"]["text"])[0]
            schedules = sorted(each for each in naming_a_value if self.titles[each] == name)
            if all(each_of(self.has_ended, schedules)):
                return False
        if self.has_ended(article):
            return False
        return bool(self.result(read(article))["article"]["starts"] <= self.today)

    def least(self, topic: str) -> int:
        """The lowest figure that the prompt allows a topic."""
        return int(re.findall(rf"- {topic}: .*? one of: (\d+)", self.prompt)[0])

    def range_word(self, amount: int) -> str:
        """A word that only the range holding this sum has."""
        tops = [int(top) for top in re.findall(r"to £(\d+)", self.prompt)]
        if amount < int(re.findall(r"under £(\d+)", self.prompt)[0]):
            return "under"
        return next((str(top) for top in tops if amount <= top), "more")


class Warranty:
    """The warranty desk's policy."""

    find, listing, owner = "findCustomer", "listClaims", "customerId"
    fields = ("plan", "town", "type", "brand", "retailer", "installer", "faultyPart")
    question, answers = "How is the property used?", ("main", "holiday", "second")
    name, amount, age, period = (
        "the {type} in the {room}",
        "repairQuote",
        "ageMonths",
        "Cover period",
    )

    def writes(self, notes: Notes, items: list[Json]) -> list[Call]:
        def is_written_off(item: Json) -> bool:
            limit = notes.deciding("Write-off limit", item["words"]).figure
            return bool(100 * item["repairQuote"] > limit * item["pricePaid"])

        written_off = each_of(is_written_off, items)
        lost = [item for item, is_lost in zip(items, written_off, strict=True) if is_lost]

        def settle(item: Json) -> Call:
            tool = "sendReplacement" if item in lost else "bookRepair"
            if item in lost and not self._is_in_stock(notes, item, lost):
                rate = notes.deciding("Voucher rate", item["words"]).figure
                amount = item["pricePaid"] * rate // 100
                return "issueVoucher", {"claimId": item["id"], "amount": amount}
            excess = notes.deciding("Excess", item["words"]).figure
            return tool, {"claimId": item["id"], "excess": excess}

        return each_of(settle, items)

    def _is_in_stock(self, notes: Notes, item: Json, lost: list[Json]) -> bool:
        rivals = [each for each in lost if each["stockId"] == item["stockId"]]
        left = notes.result(("getStock", {"stockId": item["stockId"]}))["stock"]["left"]
        if len(rivals) > left:
            is_highest = notes.standard("Stock priority").figure == "highest"
            rivals.sort(key=lambda each: each["repairQuote"], reverse=is_highest)
        return item in rivals[:left]


class Expenses:
    """The expenses desk's policy."""

    find, listing, owner = "findStaff", "listExpenses", "staffId"
    fields = ("grade", "department", "category", "city", "purpose", "supplier", "paidBy")
    question, answers = "Where do you live?", ("campus", "town", "abroad")
    name, amount, age, period = (
        "the {category} in {city}",
        "amountSpent",
        "ageDays",
        "Claim deadline",
    )

    def writes(self, notes: Notes, items: list[Json]) -> list[Call]:
        def due(item: Json) -> int:
            topics = ("Cap", "Repayment rate")
            cap, rate = each_of(lambda topic: notes.deciding(topic, item["words"]).figure, topics)
            return int(min(item["amountSpent"], cap) * rate // 100)

        funds = notes.result(("listFunds", {"staffId": items[0]["staffId"]}))["results"]
        project, department = sorted(funds, key=lambda fund: fund["kind"] != "project")
        is_oldest = notes.standard("Funding order").figure == "oldest"
        items = sorted(items, key=lambda item: item["ageDays"], reverse=is_oldest)
        left, writes = project["left"], []
        for item, amount in zip(items, each_of(due, items), strict=True):
            first = min(amount, left)
            left -= first
            for fund, part in ((project, first), (department, amount - first)):
                paid = {"expenseId": item["id"], "fundId": fund["id"], "amount": part}
                writes += [("payExpense", paid)] if part else []
        return writes


def solve(notes: Notes, desk: Warranty | Expenses, heard: str) -> list[Call]:
    """The last calls, or else `Missing`. `heard` is all that the customer has said."""
    name = re.findall(r"I'm (\w+ \w+)\.", heard)[0]
    (person,) = notes.result((desk.find, {"name": name}))["results"]
    records = notes.result((desk.listing, {desk.owner: person["id"]}))["results"]
    private = next(word for word in desk.answers if word in heard.rpartition("\n")[2])
    items = [person | each for each in records if f"out {desk.name.format(**each)}" not in heard]
    for item in items:
        item["words"] = [item[field] for field in desk.fields]
        item["words"] += [private, notes.range_word(item[desk.amount])]
    words = [word for item in items for word in item["words"]]
    each_of(notes.hits, ["and", "listed", "standard", "standard replaces", *words])

    def ruled_out_by(item: Json) -> str | None:
        if item[desk.age] <= notes.least(desk.period):
            return None
        terms = notes.deciding(desk.period, item["words"])
        return terms.id if item[desk.age] > terms.figure else None

    reasons = each_of(ruled_out_by, items)
    writes = desk.writes(notes, [item for item, why in zip(items, reasons, strict=True) if not why])
    declined = "".join(f" One is declined under {why}." for why in reasons if why)
    return [*writes, ("endConversation", {"message": f"That is done.{declined}"})]


def conversation(chat: Any) -> Play:
    """Its replies. Each is answered with the results of its calls."""
    desk = Warranty() if "warranty" in chat.prompt else Expenses()
    notes = Notes(chat.prompt)
    yield desk.question
    answer = chat.messages[-1]["content"]
    while True:
        said = " ".join(each["content"] for each in chat.messages if each["role"] == "user")
        try:
            calls = solve(notes, desk, f"{said}\n{answer}")
        except Missing as missing:
            calls = list({repr(call): call for call in missing.calls}.values())[:CALLS_PER_REPLY]
        results = yield calls
        for call, result in zip(calls, results, strict=True):
            if not result["ok"]:
                yield [("endConversation", {"message": "I could not be certain."})]
            notes.add(call, result)


def searcher(chat: Any) -> str | list[Call]:
    """The same, as a player."""
    if not chat.turn:
        chat.memory["play"] = conversation(chat)
        return next(chat.memory["play"])
    replied = max(at for at, each in enumerate(chat.messages) if each["role"] == "assistant")
    results = [each["content"] for each in chat.messages[replied:] if each["role"] == "tool"]
    return chat.memory["play"].send(results)


def measure(per_world: int, seed: int) -> pd.DataFrame:
    """A row for each task. The call that closes is free, so it is left out."""
    rows = []
    for number in range(2 * per_world):
        world = ("warranty", "expenses")[number % 2]
        trial = Trial(drawn(f"{world}-4-{number:03}", seed), seed)
        grade = trial.play(searcher)
        calls = len(calls_in(trial.header, trial.events))
        rows.append([world, grade.strict_score > 0, grade.strict_score, calls, grade.turns])
    return pd.DataFrame(rows, columns=["world", "passes", "strict", "calls", "turns"])


if __name__ == "__main__":
    given = [int(each) for each in sys.argv[1:]]
    table = measure(*given, *(100, 1)[len(given) :])
    print(f"Cap: {LEVELS[4].max_calls} calls. Ideal: {LEVELS[4].ideal_turns} turns.")
    print(table.groupby("world")[["passes", "strict"]].mean())
    print(table.groupby("world")[["calls", "turns"]].quantile([0, 0.5, 0.9, 0.95, 1]))
