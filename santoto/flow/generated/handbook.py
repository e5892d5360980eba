"""A policy kept as articles, and the rule engine that says which of them decides a question."""

from __future__ import annotations

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import pairwise
from typing import Any, NamedTuple

from santoto.types import Json

TODAY = date(2026, 5, 12)
Facts = Mapping[str, str]  # about one item, by attribute
BAND = "band"  # the attribute that says in which range an item's sum lies

HOW_TO_READ = """\
The figures that you need are in the handbook, which you must search.
a. Each topic has standard terms. Special terms replace them wherever all their conditions hold.
   If several special terms hold, those with more conditions win, and then those that started later.
b. Special terms may depend on anything about the customer or the item, directly or through a
   schedule that lists several. Nothing links to them from the standard terms.
c. An article counts from its start date until a newer one starts that replaces it or says that it
   is withdrawn. It stays on file unchanged: only the newer one, which names it, shows its end.
d. Go by the articles that count today, and by the records, whatever the customer remembers. If a
   condition is about something that the records do not show, ask the customer."""

# Under a cap on calls, an agent must be able to tell that no unread article could matter.
HOW_IT_IS_WRITTEN = """\
You have too few calls to read every article that might matter, but enough to be certain, because
the handbook keeps to these forms without exception.
e. Special terms have one condition or two. They read "<Topic>: special terms. Where <condition>,
   <figure>" or "<Topic>: special terms. Where <condition> and <condition>, <figure>".
f. A condition has one of these wordings, and terms depend on nothing else:
{conditions}
   Only the first kind can use a schedule. The third kind is never an article's only condition.
g. In at most one condition of an article, X is "listed in Schedule <name>", with a name like B17.
   The schedule is an article of its own, which reads "Schedule <name>. It lists X, X, X."
h. Standard terms read "<Topic>: standard terms. <Figure>". The topics, and their figures, are:
{topics}
i. An article that replaces another ends with "This replaces <id>." A withdrawal reads "Notice.
   <id> is withdrawn." No other text holds an id, not even its own. A schedule is replaced only by
   one of the same name. The only articles whose start date may be in the future are special terms
   that replace nothing.
j. A search looks for whole words in these texts, ignoring case, order and punctuation. No word is
   too common to search for. It gives only ids and titles (a text's first sentence), in order of
   id, {page_size} to a page, and each page takes a call."""


class Topic(NamedTuple):
    """A question that the handbook answers, with a sentence for it and the possible answers."""

    title: str
    sentence: str
    values: list[Any]


class Attribute(NamedTuple):
    """Something that special terms may depend on, with a clause for it and its possible values."""

    clause: str
    values: list[str]


class Bands(NamedTuple):
    """Ranges of a sum in an item's record. No search for the sum itself finds terms on them."""

    field: str
    words: str
    edges: tuple[int, ...]

    @property
    def attribute(self) -> Attribute:
        """With a value for each range."""
        inner = [f"from £{low} to £{high - 1}" for low, high in pairwise(self.edges)]
        ranges = [f"under £{self.edges[0]}", *inner, f"£{self.edges[-1]} or more"]
        return Attribute(f"the {self.words} is {{}}", ranges)

    def holding(self, figures: Json) -> str:
        """An item's range."""
        return self.attribute.values[bisect(self.edges, figures[self.field])]


class Condition(NamedTuple):
    """An attribute has this value or, if `is_schedule`, one listed in the schedule of this name."""

    attribute: str
    value: str
    is_schedule: bool = False


@dataclass(frozen=True)
class Article:
    """Terms have a `topic`, and a schedule has `members`. One with neither is a withdrawal."""

    id: str
    days_old: int  # negative if it has yet to start
    replaces: str | None = None
    topic: str | None = None
    value: Any = None
    conditions: tuple[Condition, ...] = ()
    schedule: str | None = None
    members: tuple[str, ...] = ()

    def holds(self, facts: Facts, lists: Mapping[str | None, tuple[str, ...]]) -> bool:
        """Whether an item meets all its conditions, given each schedule's members."""
        return all(
            facts.get(name) in (lists.get(value, ()) if is_schedule else [value])
            for name, value, is_schedule in self.conditions
        )

    def record(self, topics: Mapping[str, Topic], attributes: Mapping[str, Attribute]) -> Json:
        """As the agent reads it."""
        ending = f" This replaces {self.replaces}." if self.replaces else ""
        if self.topic:
            title, text = self._as_terms(topics[self.topic], attributes)
        elif self.schedule:
            title, text = f"Schedule {self.schedule}", f"It lists {', '.join(self.members)}."
        else:
            title, text, ending = "Notice", f"{self.replaces} is withdrawn.", ""
        start = (TODAY - timedelta(self.days_old)).isoformat()
        return {"id": self.id, "title": title, "starts": start, "text": f"{title}. {text}{ending}"}

    def _as_terms(self, topic: Topic, attributes: Mapping[str, Attribute]) -> tuple[str, str]:
        figure = topic.sentence.format(self.value)
        if not self.conditions:
            return f"{topic.title}: standard terms", figure[0].upper() + figure[1:]
        clauses = [
            attributes[name].clause.format(f"listed in Schedule {value}" if is_schedule else value)
            for name, value, is_schedule in self.conditions
        ]
        return f"{topic.title}: special terms", f"Where {' and '.join(clauses)}, {figure}"


class Handbook:
    """The articles that count today."""

    def __init__(self, articles: Iterable[Article]) -> None:
        started = [article for article in articles if article.days_old >= 0]
        ended = {article.replaces for article in started}
        current = [article for article in started if article.id not in ended]
        self._lists = {article.schedule: article.members for article in current}
        self._terms: dict[str | None, list[Article]] = defaultdict(list)  # the strongest last
        for article in sorted(current, key=lambda each: (len(each.conditions), -each.days_old)):
            self._terms[article.topic].append(article)

    def value(self, topic: str, facts: Facts) -> Any:
        """What the strongest terms that hold say. It raises `LookupError` if none holds."""
        for terms in reversed(self._terms[topic]):
            if terms.holds(facts, self._lists):
                return terms.value
        raise LookupError(f"no terms set the {topic}")

    def sources(self, topic: str, facts: Facts) -> tuple[str, ...]:
        """The id of those terms, and then of any others that hold and say the same."""
        value = self.value(topic, facts)
        alike = [terms for terms in reversed(self._terms[topic]) if terms.value == value]
        return tuple(terms.id for terms in alike if terms.holds(facts, self._lists))
