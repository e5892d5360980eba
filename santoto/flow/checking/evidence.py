"""Was the agent shown each value that it used?"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any

from santoto.files import Location
from santoto.flow.match import as_number, is_matcher, matches, walk
from santoto.flow.task import IDENTIFIER, Expected, Task
from santoto.store.events import CallEvent, Event, MessageEvent, only
from santoto.types import Call


def as_words(text: object) -> str:
    """Its words in lower case, as one string in which another's can be looked for."""
    words = re.findall(r"[^\W_]+", str(text).casefold())
    return f" {' '.join(words)} "


def shown_in(data: object) -> str:
    """Each value in some data, after its field's name."""
    found = ((at, value) for at, value in walk(data) if not isinstance(value, dict | list))
    return " ; ".join(f"{at[-1] if at else ''} {value}" for at, value in found)


def _numbers(text: str) -> set[float]:
    found = re.findall(r"\d+(?:[.,]\d+)?", re.sub(r"(?<=\d),(?=\d{3}\b)", "", text))
    return {float(number.replace(",", ".")) for number in found}


class Shown:
    """All that the agent has seen before a turn, counted from 0."""

    def __init__(self, task: Task, events: Sequence[Event], turn: int) -> None:
        seen: list[object] = [task.system, [vars(tool) for tool in task.shown_tools]]
        seen += [said.text for said in only(MessageEvent, events) if said.turn <= turn]
        seen += [made.result for made in only(CallEvent, events) if made.turn < turn]
        text = shown_in(seen)
        self._task, self._words, self._numbers = task, as_words(text), _numbers(text)

    def lacks(self, call: Call) -> Iterator[tuple[Location, Any]]:
        """A call's values that stand nowhere in the prompt, the user's words or a result."""
        goal = _goal_of(self._task, call)
        for at, value in walk(call.arguments):
            if isinstance(value, dict | list | bool):
                continue
            name = str(at[0])
            if IDENTIFIER.fullmatch(str(value)):
                is_known = as_words(value) in self._words
            elif goal and name in goal.arguments:  # the rest is the agent's own wording
                is_known = self._knows(value, goal.arguments[name], goal.derived.get(name))
            else:
                continue
            if not is_known:
                yield at, value

    def _knows(self, value: Any, expected: Any, sources: list[str] | None) -> bool:
        if sources:
            return all(as_words(source) in self._words for source in sources)
        if is_matcher(expected) and (part := expected.get("$contains", expected.get("$phrase"))):
            return all(word in self._words for word in as_words(part).split())
        if as_number(value) is not None:
            return _numbers(str(value)) <= self._numbers
        return expected == {"$any": True} or as_words(value) in self._words


def _goal_of(task: Task, call: Call) -> Expected | None:
    """What a call is meant to meet. A write towards an end state needs all its arguments."""
    for expected in (each for path in task.paths for each in path):
        if expected.tool == call.name and matches(call.arguments, expected.arguments):
            return expected
    if not (task.end_state and task.tools[call.name].writes):
        return None
    derived: dict[str, list[str]] = {}
    for name, sources in (each for end in task.end_state for each in end.derived.items()):
        derived[name] = [*derived.get(name, []), *sources]
    free = task.end_fields
    arguments = {name: free.get(name, value) for name, value in call.arguments.items()}
    return Expected(tool=call.name, arguments=arguments, derived=derived)


def unseen_values(task: Task, events: Sequence[Event]) -> Iterator[tuple[str, Location, Any]]:
    """Each value that a solution used without being shown it, with its tool and its place."""
    calls = only(CallEvent, events)
    shown = {turn: Shown(task, events, turn) for turn in {call.turn for call in calls}}
    for call in calls:
        for at, value in shown[call.turn].lacks(Call(call.name, call.arguments)):
            yield call.name, at, value
