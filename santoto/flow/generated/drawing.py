"""Drawing a task from its recipe and a seed, and accepting it only if it is sound."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from random import Random

from santoto.flow.checking.evidence import in_fewest_turns, unseen_values
from santoto.flow.checking.trial import Trial
from santoto.flow.generated.case import BAND, LEVELS, Answer, Case
from santoto.flow.generated.expenses import Expenses
from santoto.flow.generated.handbook import HOW_IT_IS_WRITTEN, HOW_TO_READ, TODAY
from santoto.flow.generated.twists import Author
from santoto.flow.generated.warranty import Warranty
from santoto.flow.players.baselines import Turn, crawler, idle
from santoto.flow.task import Task
from santoto.flow.tools import fitting
from santoto.stats.wording import joined
from santoto.types import Call, Json, checked_seed

# Released recipes never change: another generator needs other names for its worlds.
WORLDS: dict[str, type[Case]] = {"warranty": Warranty, "expenses": Expenses}
RECIPE = re.compile(rf"({'|'.join(WORLDS)})-([{''.join(map(str, LEVELS))}])-(\d{{3,9}})")
MAX_COUNT = 1_000
SPARE_TURNS = 3


class Generated(Task):
    """A task of which each seed draws another case. A changed copy keeps the case that it has."""

    @property
    def recipe(self) -> str | None:
        return vars(self).get("_recipe")

    def seeded(self, seed: int) -> Task:
        return drawn(self.recipe, checked_seed(seed)) if self.recipe else super().seeded(seed)


def generated(level: int, count: int) -> list[Task]:
    """The first tasks of a level, from each world in turn."""
    if isinstance(level, bool) or level not in list(LEVELS):
        raise ValueError(f"level is 1, 2, 3 or 4, not {level!r}.")
    if isinstance(count, bool) or not hasattr(count, "__index__") or not 1 <= count <= MAX_COUNT:
        raise ValueError(f"count is a whole number from 1 to {MAX_COUNT:,}, not {count!r}.")
    worlds = zip(range(count), itertools.cycle(WORLDS), strict=False)
    return [drawn(f"{world}-{level:.0f}-{number:03}", 0) for number, world in worlds]


@lru_cache(maxsize=512)
def drawn(recipe: str, seed: int) -> Task:
    """The first sound case that a recipe, such as `warranty-3-000`, gives on a seed."""
    parts = RECIPE.fullmatch(recipe)
    if not parts:
        raise ValueError(f"This release cannot draw a task from the recipe {recipe!r}.")
    rng = Random(f"{recipe}/{seed}")
    while True:
        with suppress(LookupError):
            author = Author(WORLDS[parts[1]](rng, int(parts[2]), _numbers(rng)))
            author.add_decoys()
            task = _task(recipe, author)
            if is_sound(task, author):
                vars(task)["_recipe"] = recipe
                return task


def _numbers(rng: Random) -> Iterator[int]:
    """Five digits each, so that a search for one finds no other."""
    used = set()
    while True:
        if (number := rng.randint(10_000, 99_999)) not in used:
            used.add(number)
            yield number


def is_sound(task: Task, author: Author) -> bool:
    """Whether it can be solved fairly, but not for nothing, nor without a deciding article."""
    trial = Trial(task)
    grade, events = trial.follow(trial.task.written_turns())
    return (
        grade.strict_score == 1
        and not any(unseen_values(trial.task, events))
        and not any(trial.play(player).score for player in (idle, crawler))
        and not any(map(author.is_idle, author.all_twists))
    )


def _task(recipe: str, author: Author) -> Task:
    case, answer = author.case, author.answer()
    assert answer is not None
    level = LEVELS[case.level]
    records = [article.record(case.topics, case.attributes) for article in author.articles]
    articles = {record["id"]: record for record in sorted(records, key=lambda each: each["id"])}
    deciding = {id_: articles[id_]["text"] for twist in author.all_twists for id_ in twist.deciding}
    task = Generated.model_validate(
        {
            "id": recipe,
            "domain": case.domain,
            "family": "policy",
            "level": case.level,
            "about": f"The answer rests on {joined(list(deciding))}.",
            "date": f"Tuesday {TODAY}",
            "policy": _policy(case),
            "tools": _handbook_tools(case) | case.tools,
            "state": case.state | {"articles": list(articles.values())},
            "user": _user(author),
            **case.goal(answer, list(deciding.values())),
            "forbidden": _slips(author, answer, deciding),
            "must_say": [list(ids) for ids in dict.fromkeys(answer.declined)],
            "ends": "closing",
            "max_turns": level.max_turns,
            "max_calls": level.max_calls,
        }
    )
    turns = in_fewest_turns(task, _solution(author, answer, list(articles.values())))
    if len(turns) > task.max_turns - SPARE_TURNS:
        raise LookupError("it leaves no turns for a search that finds nothing")
    written = [
        {"say": turn} if isinstance(turn, str) else [{call.name: call.arguments} for call in turn]
        for turn in turns
    ]
    ideal = level.ideal_turns or len(turns) - 1
    return task.model_copy(update={"solutions": [written], "ideal_turns": ideal})


def _matching(case: Case, query: str) -> Json:
    """Levels 1 to 3 also find parts of words."""
    return {"text": {"$words" if case.level >= 4 else "$contains": query}}


def _handbook_tools(case: Case) -> Json:
    return {
        "searchHandbook": {
            "description": (
                "List the articles whose text has every word of the query. Use few words."
            ),
            "parameters": {"query": {"type": "string"}},
            "list": {
                "in": "articles",
                "where": _matching(case, "$args.query"),
                "fields": ["id", "title"],
                "page_size": LEVELS[case.level].page_size,
            },
        },
        "readArticle": {
            "description": "Read an article of the handbook.",
            "parameters": {"articleId": {"type": "string"}},
            "find": {"article": {"in": "articles", "where": {"id": "$args.articleId"}}},
        },
    }


def _policy(case: Case) -> str:
    level = LEVELS[case.level]
    limits = (
        f"You have {level.max_turns} replies in all, the last included. "
        "One reply may make up to 30 calls."
    )
    if not level.max_calls:
        return "\n\n".join([case.policy, HOW_TO_READ, limits])
    pace = f"Using up to {level.ideal_turns} replies costs no marks."  # lest haste waste calls
    return "\n\n".join([case.policy, HOW_TO_READ, _forms(case), f"{limits} {pace}"])


def _forms(case: Case) -> str:
    """How the handbook is written, which is the same for every case of a world."""
    private, attributes = case.shared[-1], case.attributes
    recorded = [each for name, each in attributes.items() if name not in (BAND, private)]
    conditions = [f'"{each.clause.format("X")}"' for each in recorded]
    conditions = [f"{', '.join(conditions)}, where X is one word, spelt as in the records"]
    conditions += [
        f'"{attributes[name].clause.format("X")}", where X is one of: {attributes[name].listed}'
        for name in (BAND, private)
    ]
    topics = [
        f'{topic.title}: "{topic.sentence.format("N")}" N is one of: '
        + ", ".join(map(str, topic.values))
        + (". This topic has no special terms" if name == "order" else "")
        for name, topic in case.topics.items()
    ]
    return HOW_IT_IS_WRITTEN.format(
        conditions="\n".join(f"   - {line}." for line in conditions),
        topics="\n".join(f"   - {line}." for line in topics),
        page_size=LEVELS[case.level].page_size,
    )


def _user(author: Author) -> Json:
    case = author.case
    request, mistake, private = case.words()
    names = [item.name for item in case.rng.sample(case.items, len(case.items))]
    opening = f"Hello, I'm {case.name}. {request}: {joined(names)}."
    facts = {
        case.shared[-1]: {"say": private, "asked_by": case.asked_by},
        "records": {
            "say": "If a figure that I gave differs from your records, go by the records.",
            "asked_by": ["remember", "record", "sure", "mistake", "said", "mention", "agree"],
        },
        "name": {"say": f"I'm {case.name}."},
    }
    user: Json = {"opening": f"{opening} {mistake}" if case.level > 1 else opening, "facts": facts}
    if case.dropped:
        say = f"On second thoughts, leave out {case.dropped.name}. I'll sort that one out myself."
        # Under a cap it comes at once, so that no call is spent on that item by bad luck.
        moment = case.look_ups[0].name if LEVELS[case.level].max_calls else "readArticle"
        user["changes"] = [{"after": moment, "say": say}]
    return user


def _slips(author: Author, answer: Answer, deciding: dict[str, str]) -> list[Json]:
    """The writes that follow from overlooking each article, so that a failure can be explained."""
    reasons: dict[str, tuple[Call, list[str]]] = {}
    for article, text in deciding.items():
        for call in (author.answer(without=article) or answer).writes:
            if call not in answer.writes:
                reasons.setdefault(repr(call), (call, []))[1].append(f'{article}, "{text}"')
    return [
        {
            "tool": call.name,
            "arguments": call.arguments,
            "why": f"as if overlooking {' or '.join(why)}",
        }
        for call, why in reasons.values()
    ]


def _solution(author: Author, answer: Answer, articles: list[Json]) -> list[Turn]:
    """One call after another. It reads only what decides, and what leads there."""
    calls = list(author.case.look_ups)
    for query, article in (step for twist in author.all_twists for step in twist.trail):
        found = [each["id"] for each in fitting(articles, _matching(author.case, query))]
        page = 1 + found.index(article) // LEVELS[author.case.level].page_size
        steps = [Call("searchHandbook", {"query": query})]
        if page > 1:
            steps.append(Call("searchHandbook", {"query": query, "page": page}))
        steps.append(Call("readArticle", {"articleId": article}))
        calls += [call for call in steps if call not in calls]
    asking = [author.case.question] if any(twist.is_private for twist in author.twists) else []
    reasons = "".join(f" One is declined under {ids[0]}." for ids in answer.declined)
    return [calls, *asking, answer.writes, f"That is done.{reasons}"]
