"""Drawing a task from its recipe and a seed, and accepting it only if it is sound."""

from __future__ import annotations

import re
from contextlib import suppress
from functools import lru_cache
from itertools import cycle
from random import Random

from santoto.arguments import checked_seed
from santoto.flow.generated.cases import LEVELS, Answer, Case, Expenses, Level, Warranty
from santoto.flow.generated.handbook import BAND, HOW_IT_IS_WRITTEN, HOW_TO_READ, TODAY
from santoto.flow.generated.twists import Author
from santoto.flow.players.baselines import crawler, idle
from santoto.flow.task import Task, Turn
from santoto.flow.tools import fitting
from santoto.flow.trial import Trial, in_fewest_turns, unseen_values
from santoto.stats.wording import joined
from santoto.types import Call, Json

# Released recipes never change: another generator needs other names for its domains.
CASES: dict[str, type[Case]] = {"warranty": Warranty, "expenses": Expenses}
RECIPE = re.compile(rf"({'|'.join(CASES)})-([1-{len(LEVELS)}])-\d{{3,9}}")
SPARE_TURNS = 3


class Generated(Task):
    """A task of which each seed draws another case. A changed copy keeps the case that it has."""

    @property
    def recipe(self) -> str | None:
        return vars(self).get("_recipe")

    def seeded(self, seed: int) -> Task:
        return drawn(self.recipe, checked_seed(seed)) if self.recipe else super().seeded(seed)


def generated(level: int, count: int) -> list[Task]:
    """The first tasks of a level, from each domain in turn."""
    domains = cycle(CASES)
    return [drawn(f"{next(domains)}-{level}-{number:03}", 0) for number in range(count)]


@lru_cache(maxsize=512)
def drawn(recipe: str, seed: int) -> Task:
    """The first sound case that a recipe, such as `warranty-3-000`, gives on a seed."""
    parts = RECIPE.fullmatch(recipe)
    if not parts:
        raise ValueError(f"This release cannot draw a task from the recipe {recipe!r}.")
    rng = Random(f"{recipe}/{seed}")
    while True:
        with suppress(LookupError):
            author = Author(CASES[parts[1]](rng, LEVELS[int(parts[2])]))
            task = _task(recipe, author)
            if _is_sound(task, author):
                vars(task)["_recipe"] = recipe
                return task


def _is_sound(task: Task, author: Author) -> bool:
    """Whether it can be solved fairly, but not for nothing, nor without a deciding article."""
    trial = Trial(task)
    grade, events = trial.follow(trial.task.written_turns())
    return (
        grade.strict_score == 1
        and not any(unseen_values(trial.task, events))
        and not any(trial.play(player).score for player in (idle, crawler))
        and not any(map(author.is_idle, author.twists))
    )


def _task(recipe: str, author: Author) -> Task:
    case, level, answer = author.case, author.case.level, author.answer()
    in_order = sorted(author.articles, key=lambda article: article.id)
    records = [article.record(case.desk.topics, case.attributes) for article in in_order]
    texts = {record["id"]: record["text"] for record in records}
    deciding = {article: texts[article] for twist in author.twists for article in twist.deciding}
    task = Generated.model_validate(
        {
            "id": recipe,
            "domain": case.domain,
            "family": "policy",
            "level": level.number,
            "about": f"The answer rests on {joined(list(deciding))}.",
            "date": f"Tuesday {TODAY}",
            "policy": _policy(case),
            "tools": _handbook_tools(level) | case.desk.tools,
            "state": case.state | {"articles": records},
            "user": _user(case),
            **case.goal(answer.writes, list(deciding.values())),
            "forbidden": _slips(author, answer, deciding),
            "must_say": [list(ids) for ids in dict.fromkeys(answer.declined)],
            "ends": "closing",
            "max_turns": level.max_turns,
            "max_calls": level.max_calls,
        }
    )
    turns = in_fewest_turns(task, _solution(author, answer, records))
    if len(turns) > level.max_turns - SPARE_TURNS:
        raise LookupError("it leaves no turns for a search that finds nothing")
    written = [
        {"say": turn} if isinstance(turn, str) else [{call.name: call.arguments} for call in turn]
        for turn in turns
    ]
    ideal = level.ideal_turns or len(turns) - 1
    return task.model_copy(update={"solutions": [written], "ideal_turns": ideal})


def _matching(level: Level, query: str) -> Json:
    """Levels 1 to 3 also find parts of words."""
    return {"text": {"$words" if level.number >= 4 else "$contains": query}}


def _handbook_tools(level: Level) -> Json:
    return {
        "searchHandbook": {
            "description": (
                "List the articles whose text has every word of the query. Use few words."
            ),
            "parameters": {"query": {"type": "string"}},
            "list": {
                "in": "articles",
                "where": _matching(level, "$args.query"),
                "fields": ["id", "title"],
                "page_size": level.page_size,
            },
        },
        "readArticle": {
            "description": "Read an article of the handbook.",
            "parameters": {"articleId": {"type": "string"}},
            "find": {"article": {"in": "articles", "where": {"id": "$args.articleId"}}},
        },
    }


def _policy(case: Case) -> str:
    limits = (
        f"You have {case.level.max_turns} replies in all, the last included. "
        "One reply may make up to 30 calls."
    )
    if not case.level.max_calls:
        return "\n\n".join([case.desk.policy, HOW_TO_READ, limits])
    pace = f"Using up to {case.level.ideal_turns} replies costs no marks."  # lest haste waste calls
    return "\n\n".join([case.desk.policy, HOW_TO_READ, _forms(case), f"{limits} {pace}"])


def _forms(case: Case) -> str:
    """How the handbook is written, which is the same for every case of a domain."""
    clauses = {name: f'"{each.clause.format("X")}"' for name, each in case.attributes.items()}
    unrecorded = [
        f"{clauses.pop(name)}, where X is one of: {', '.join(case.attributes[name].values)}"
        for name in (BAND, case.desk.private.attribute)
    ]
    recorded = f"{', '.join(clauses.values())}, where X is one word, spelt as in the records"
    topics = [
        f'{topic.title}: "{topic.sentence.format("N")}" N is one of: '
        + ", ".join(map(str, topic.values))
        + (". This topic has no special terms" if name == "order" else "")
        for name, topic in case.desk.topics.items()
    ]
    return HOW_IT_IS_WRITTEN.format(
        conditions="\n".join(f"   - {line}." for line in [recorded, *unrecorded]),
        topics="\n".join(f"   - {line}." for line in topics),
        page_size=case.level.page_size,
    )


def _user(case: Case) -> Json:
    names = [item.name for item in case.rng.sample(case.items, len(case.items))]
    opening = f"Hello, I'm {case.name}. {case.desk.request}: {joined(names)}."
    if case.level.number > 1:
        opening += f" {case.mistake()}"
    private, _, asked_by, say = case.desk.private
    facts = {
        private: {"say": say.format(case.common[private]), "asked_by": asked_by},
        "records": {
            "say": "If a figure that I gave differs from your records, go by the records.",
            "asked_by": ["remember", "record", "sure", "mistake", "said", "mention", "agree"],
        },
        "name": {"say": f"I'm {case.name}."},
    }
    if not case.dropped:
        return {"opening": opening, "facts": facts}
    change = f"On second thoughts, leave out {case.dropped.name}. I'll sort that one out myself."
    # Under a cap it comes at once, so that no call is spent on that item by bad luck.
    moment = case.look_ups[0].name if case.level.max_calls else "readArticle"
    return {"opening": opening, "facts": facts, "changes": [{"after": moment, "say": change}]}


def _slips(author: Author, answer: Answer, deciding: dict[str, str]) -> list[Json]:
    """The writes that follow from overlooking each article, so that a failure can be explained."""
    slips: dict[str, Json] = {}
    for article, text in deciding.items():
        for call in author.writes_without(article) or []:
            if repr(call) in slips:
                slips[repr(call)]["why"] += f' or {article}, "{text}"'
            elif call not in answer.writes:
                why = f'as if overlooking {article}, "{text}"'
                slips[repr(call)] = {"tool": call.name, "arguments": call.arguments, "why": why}
    return list(slips.values())


def _solution(author: Author, answer: Answer, records: list[Json]) -> list[Turn]:
    """One call after another. It reads only what decides, and what leads there."""
    case, calls = author.case, list(author.case.look_ups)
    for query, article in (step for twist in author.twists for step in twist.trail):
        found = [each["id"] for each in fitting(records, _matching(case.level, query))]
        page = 1 + found.index(article) // case.level.page_size
        steps = [Call("searchHandbook", {"query": query})]
        if page > 1:
            steps.append(Call("searchHandbook", {"query": query, "page": page}))
        steps.append(Call("readArticle", {"articleId": article}))
        calls += [call for call in steps if call not in calls]
    asking = [case.desk.private.question] if "private" in case.level.twists else []
    reasons = "".join(f" One is declined under {ids[0]}." for ids in answer.declined)
    return [calls, *asking, answer.writes, f"That is done.{reasons}"]
