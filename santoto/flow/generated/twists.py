"""Writing a case's handbook: standard terms, twists that change the answer, and near misses."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from itertools import cycle
from typing import Any, NamedTuple

from santoto.flow.generated.cases import Answer, Case
from santoto.flow.generated.handbook import BAND, Article, Condition, Facts, Handbook
from santoto.types import Call

SCHEDULES = [f"{letter}{number}" for letter in "ABDEFGHJMNQRTVWXYZ" for number in range(10, 30)]
TRIES = 40


class Twist(NamedTuple):
    """Some articles, the ids of those that decide, and the search that finds each to be read."""

    articles: list[Article]
    deciding: list[str]
    trail: list[tuple[str, str]]  # a query, and an id


class Author:
    """It raises `LookupError` if this case will not take the twists that its level needs."""

    def __init__(self, case: Case) -> None:
        self.case, self.rng = case, case.rng
        self._ages = iter(self.rng.sample(range(1, 1_500), 1_499))  # so that no two start together
        self._names = cycle(self.rng.sample(SCHEDULES, len(SCHEDULES)))
        self._decoys: list[Article] = []
        self.twists = [self._standard(topic) for topic in case.desk.topics]
        if not (self.answer().writes and self._is_hard_enough()):
            raise LookupError("nothing runs short")
        for kind in case.level.twists:
            self._plant(kind)
        answer = self.answer()
        if not answer.writes or (case.level.number >= 3 and not answer.declined):
            raise LookupError("everything is declined, or nothing is")
        self._trim_standard_terms()
        self._add_decoys()

    @property
    def articles(self) -> list[Article]:
        """The whole handbook."""
        return [article for twist in self.twists for article in twist.articles] + self._decoys

    def answer(self, without: str | None = None) -> Answer:
        """The answer, perhaps with one article overlooked."""
        return self.case.answer(Handbook(each for each in self.articles if each.id != without))

    def writes_without(self, article: str) -> list[Call] | None:
        """What follows from overlooking an article. None if that leaves the answer open."""
        with suppress(LookupError):
            return self.answer(article).writes
        return None

    def is_idle(self, twist: Twist) -> bool:
        """Whether one of its deciding articles can be overlooked with no change to the writes."""
        return self.answer().writes in map(self.writes_without, twist.deciding)

    def _is_hard_enough(self) -> bool:
        return self.answer().runs_short or self.case.level.number == 1

    def _plant(self, kind: str) -> None:
        """Add special terms that change the answer, and leave the earlier ones deciding too."""
        for _ in range(TRIES):
            self.twists.append(self._twist(kind, self.rng.choice(self.case.wanted).facts))
            special = self.twists[len(self.case.desk.topics) :]
            with suppress(LookupError):
                if self._is_hard_enough() and not any(map(self.is_idle, reversed(special))):
                    return
            self.twists.pop()
        raise LookupError(f"no {kind} twist changes the answer")

    def _trim_standard_terms(self) -> None:
        for place, twist in enumerate(self.twists[: len(self.case.desk.topics)]):
            if self.is_idle(twist):  # the old figure would do as well, so it is taken off file
                alone = replace(twist.articles[0], replaces=None)
                self.twists[place] = twist._replace(articles=[alone])
            if self.is_idle(self.twists[place]):  # the case never turns on it
                self.twists[place] = Twist(twist.articles, [], [])

    def _add_decoys(self) -> None:
        """Twists about items that are nearly the customer's, and one that has yet to start."""
        case, rng = self.case, self.rng
        early = self._twist("direct", rng.choice(case.wanted).facts).articles[0]
        self._decoys.append(replace(early, days_old=-rng.randint(5, 200)))
        while len(self.articles) < case.level.articles:
            real = rng.choice(case.items).facts
            drawn = {name: rng.choice(each.values) for name, each in case.attributes.items()}
            facts = {name: rng.choice([real, drawn])[name] for name in real}
            articles = self._twist(rng.choice(case.level.twists), facts).articles
            if not self._could_hold(articles):
                self._decoys += articles

    def _could_hold(self, articles: list[Article]) -> bool:
        """For any item, by any edition of their schedule."""
        members = tuple(member for article in articles for member in article.members)
        lists = {article.schedule: members for article in articles}
        terms = [article for article in articles if article.topic]
        return any(each.holds(item.facts, lists) for each in terms for item in self.case.items)

    def _article(self, **fields: Any) -> Article:
        age = next(self._ages, None) or self.rng.randint(1_500, 3_000)
        return Article(self.case.new_id("KB"), age, **fields)

    def _replaced(self, old: Article, **fields: Any) -> list[Article]:
        """An article and the one that ends it, in that order."""
        new = self._article(replaces=old.id, **fields)
        younger, older = sorted([old.days_old, new.days_old])
        return [replace(old, days_old=older), replace(new, days_old=younger)]

    def _standard(self, topic: str) -> Twist:
        then, now = self.rng.sample(self.case.desk.topics[topic].values, 2)
        old, new = self._replaced(self._article(topic=topic, value=then), topic=topic, value=now)
        return Twist([new, old], [new.id], [("standard terms", new.id)])

    def _other(self, attribute: str, value: str, count: int) -> list[str]:
        values = self.case.attributes[attribute].values
        return self.rng.sample([each for each in values if each != value], count)

    def _twist(self, kind: str, facts: Facts) -> Twist:
        """Special terms of this kind, about an item with these facts."""
        desk, rng = self.case.desk, self.rng
        topic = rng.choice([topic for topic in desk.topics if topic != "order"])
        value, later = rng.sample(desk.topics[topic].values, 2)
        conditions = self._conditions(kind, facts)
        terms = self._article(topic=topic, value=value, conditions=conditions)
        (key, word, _), *rest = conditions
        if kind in ("direct", "private", "banded"):
            query = desk.bands.words if kind == "banded" else word
            return Twist([terms], [terms.id], [(query, terms.id)])
        if kind in ("listed", "delisted"):
            return self._scheduled(terms, is_struck_off=kind == "delisted")
        if kind == "narrowed":
            conditions = (Condition(key, self._other(key, word, 1)[0]), *rest)
        if kind == "withdrawn":
            old, new = self._replaced(terms)
        else:
            old, new = self._replaced(terms, topic=topic, value=later, conditions=conditions)
        return Twist([old, new], [new.id], [(word, old.id), (old.id, new.id)])

    def _conditions(self, kind: str, facts: Facts) -> tuple[Condition, ...]:
        """The first is the one that is searched for."""
        private = self.case.desk.private.attribute
        key, second = self.rng.sample([name for name in facts if name != private], 2)
        if key == BAND:  # which no search for a value finds
            key, second = second, key
        if kind == "banded":
            names = [BAND]
        elif kind == "private":
            names = [key, private]
        else:
            names = [key, second] if self.rng.random() < 0.6 else [key]
        return tuple(Condition(name, facts[name]) for name in names)

    def _scheduled(self, terms: Article, is_struck_off: bool) -> Twist:
        """The same terms, with their first condition made through a schedule."""
        (key, word, _), *rest = terms.conditions
        name = next(self._names)
        *others, newcomer = self._other(key, word, 3)
        terms = replace(terms, conditions=(Condition(key, name, True), *rest))
        schedule = self._article(schedule=name, members=tuple(sorted([word, *others])))
        trail = [(word, schedule.id), (name, terms.id)]
        if not is_struck_off:
            return Twist([terms, schedule], [terms.id, schedule.id], trail)
        lists = self._replaced(schedule, schedule=name, members=tuple(sorted([newcomer, *others])))
        return Twist([terms, *lists], [lists[1].id], [*trail, (name, lists[1].id)])
