"""Writing a case's handbook: standard terms, twists that change the answer, and near misses."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

from santoto.flow.generated.case import BAND, LEVELS, Answer, Case
from santoto.flow.generated.handbook import Article, Condition, Facts, Handbook

SCHEDULES = [f"{letter}{number}" for letter in "ABDEFGHJMNQRTVWXYZ" for number in range(10, 30)]
TRIES = 40


class Twist(NamedTuple):
    """Some articles, the ids of those that decide, and the search that finds each to be read."""

    articles: list[Article]
    deciding: list[str]
    trail: list[tuple[str, str]]  # a query, and an id
    is_private: bool = False


class Author:
    """It raises `LookupError` if this case will not take the twists that its level needs."""

    def __init__(self, case: Case) -> None:
        self.case, self.rng = case, case.rng
        self._ages = iter(self.rng.sample(range(1, 1_500), 1_499))  # so that no two start together
        self._names = self.rng.sample(SCHEDULES, len(SCHEDULES))
        self.standard = {topic: self._standard(topic) for topic in case.topics}
        self.twists: list[Twist] = []
        self.decoys: list[Article] = []
        self._require_a_full_case()
        for kind in LEVELS[case.level].twists:
            self._plant(kind)
        self._require_a_full_case()
        for topic, twist in self.standard.items():
            if self.is_idle(twist):  # the old figure would do as well, so it is taken off file
                alone = replace(twist.articles[0], replaces=None)
                self.standard[topic] = twist._replace(articles=[alone])
            if self.is_idle(self.standard[topic]):  # the case never turns on it
                self.standard[topic] = Twist(twist.articles, [], [])

    @property
    def all_twists(self) -> list[Twist]:
        """With the standard terms."""
        return [*self.standard.values(), *self.twists]

    @property
    def articles(self) -> list[Article]:
        """The whole handbook."""
        return [article for twist in self.all_twists for article in twist.articles] + self.decoys

    def answer(self, without: str | None = None) -> Answer | None:
        """The answer if one article is overlooked; None if there then is none."""
        try:
            return self.case.answer(Handbook(each for each in self.articles if each.id != without))
        except LookupError:
            return None

    def add_decoys(self) -> None:
        """Twists about items that are nearly the customer's, and one that has yet to start."""
        case, rng, level = self.case, self.rng, LEVELS[self.case.level]
        early = self._twist("direct", rng.choice(case.wanted).facts).articles[0]
        self.decoys.append(replace(early, days_old=-rng.randint(5, 200)))
        count = len(self.articles)
        while count < level.articles:
            real = rng.choice(case.items).facts
            drawn = {name: rng.choice(each.values) for name, each in case.attributes.items()}
            facts = {name: rng.choice([real, drawn])[name] for name in real}
            articles = self._twist(rng.choice(level.twists), facts).articles
            if not self._could_hold(articles):
                self.decoys += articles
                count += len(articles)

    def _could_hold(self, articles: list[Article]) -> bool:
        members = {member for article in articles for member in article.members}
        return any(
            all(
                item.facts[name] in (members if is_schedule else [value])
                for name, value, is_schedule in article.conditions
            )
            for article in articles
            for item in self.case.items
            if article.topic
        )

    def _require_a_full_case(self) -> None:
        answer, level = self.answer(), self.case.level
        is_full = answer and answer.writes and (level == 1 or self.case.runs_short(answer))
        if not is_full or (self.twists and level >= 3 and answer and not answer.declined):
            raise LookupError("nothing runs short, or nothing is declined")

    def is_idle(self, twist: Twist) -> bool:
        """Whether one of its deciding articles can be overlooked with no change to the writes."""
        answer, slips = self.answer(), map(self.answer, twist.deciding)
        return any(answer and slip and slip.writes == answer.writes for slip in slips)

    def _plant(self, kind: str) -> None:
        for _ in range(TRIES):
            self.twists.append(self._twist(kind, self.rng.choice(self.case.wanted).facts))
            answer = self.answer()
            is_sound = answer and (self.case.level == 1 or self.case.runs_short(answer))
            if is_sound and not any(map(self.is_idle, reversed(self.twists))):
                return
            self.twists.pop()
        raise LookupError(f"no {kind} twist changes the answer")

    def _article(self, **fields: Any) -> Article:
        age = next(self._ages, None) or self.rng.randint(1_500, 3_000)
        return Article(self.case.new_id("KB"), age, **fields)

    def _replaced(self, old: Article, **fields: Any) -> list[Article]:
        """An article and the one that ends it, in that order."""
        new = self._article(replaces=old.id, **fields)
        younger, older = sorted([old.days_old, new.days_old])
        return [replace(old, days_old=older), replace(new, days_old=younger)]

    def _standard(self, topic: str) -> Twist:
        then, now = self.rng.sample(self.case.topics[topic].values, 2)
        old, new = self._replaced(self._article(topic=topic, value=then), topic=topic, value=now)
        return Twist([new, old], [new.id], [("standard terms", new.id)])

    def _other(self, attribute: str, value: str, count: int) -> list[str]:
        values = self.case.attributes[attribute].values
        return self.rng.sample([each for each in values if each != value], count)

    def _twist(self, kind: str, facts: Facts) -> Twist:
        case, rng = self.case, self.rng
        topic = rng.choice([topic for topic in case.topics if topic != "order"])
        value, later = rng.sample(case.topics[topic].values, 2)
        key, second = rng.sample([name for name in facts if name != case.shared[-1]], 2)
        if kind == "banded":
            terms = self._article(
                topic=topic, value=value, conditions=(Condition(BAND, facts[BAND]),)
            )
            return Twist([terms], [terms.id], [(case.bands.words, terms.id)])
        if key == BAND:  # the first condition is the one that is searched for by its value
            key, second = second, key
        second = case.shared[-1] if kind == "private" else second
        rest = [Condition(second, facts[second])] if kind == "private" or rng.random() < 0.6 else []
        word = facts[key]
        terms = self._article(topic=topic, value=value, conditions=(Condition(key, word), *rest))
        if kind in ("direct", "private"):
            return Twist([terms], [terms.id], [(word, terms.id)], kind == "private")
        if kind in ("listed", "delisted"):
            return self._scheduled(terms, is_struck_off=kind == "delisted")
        successor: dict[str, Any] = {}
        if kind != "withdrawn":
            moved = self._other(key, word, 1)[0] if kind == "narrowed" else word
            successor = {
                "topic": topic,
                "value": later,
                "conditions": (Condition(key, moved), *rest),
            }
        old, new = self._replaced(terms, **successor)
        return Twist([old, new], [new.id], [(word, old.id), (old.id, new.id)])

    def _scheduled(self, terms: Article, is_struck_off: bool) -> Twist:
        """The same terms, with their first condition made through a schedule."""
        (key, word, _), *rest = terms.conditions
        self._names.append(name := self._names.pop(0))
        *others, newcomer = self._other(key, word, 3)
        terms = replace(terms, conditions=(Condition(key, name, True), *rest))
        schedule = self._article(schedule=name, members=tuple(sorted([word, *others])))
        trail = [(word, schedule.id), (name, terms.id)]
        if not is_struck_off:
            return Twist([terms, schedule], [terms.id, schedule.id], trail)
        lists = self._replaced(schedule, schedule=name, members=tuple(sorted([newcomer, *others])))
        return Twist([terms, *lists], [lists[1].id], [*trail, (name, lists[1].id)])
