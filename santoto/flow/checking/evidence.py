"""When the agent is shown each value that it uses, and so how few turns a solution needs."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from pydantic import InstanceOf

from santoto.arguments import checked
from santoto.files import Location
from santoto.flow.match import as_date, as_number, is_matcher, matches, walk
from santoto.flow.players.baselines import Turn
from santoto.flow.task import IDENTIFIER, Expected, Task
from santoto.flow.tools import Toolbox
from santoto.flow.users import Knowledge
from santoto.flow.values import known_from, values_in
from santoto.harness.episode import MAX_CALLS_PER_REPLY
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
        self._task, self._text = task, text
        self._words, self._numbers = as_words(text), _numbers(text)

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
        if expected == {"$any": True} or as_words(value) in self._words:
            return True
        # A date, a time or a code may have been shown in another form.
        values = list(values_in(str(value)))
        is_value = as_date(value) or [each.text for each in values] == [value]
        known = known_from(self._text) if values and is_value else set()
        return bool(known) and all(each.readings & known for each in values)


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
    calls = [call for call in only(CallEvent, events) if call.name in task.tools]
    shown = {turn: Shown(task, events, turn) for turn in {call.turn for call in calls}}
    for call in calls:
        for at, value in shown[call.turn].lacks(Call(call.name, call.arguments)):
            yield call.name, at, value


class Step(NamedTuple):
    """A call or a question, the turn that it is given, and the words that it brings."""

    call: Call | None
    turn: int
    shows: str


@checked
def ideal_turns(task: InstanceOf[Task]) -> int:
    """Work out a fair `ideal_turns` for a `Task`, from its reference solutions.

    It is the number of turns that the longest solution needs, with each call made as early as it
    can be. A look-up follows whatever first shows its arguments, and a later page follows the
    first. A write follows every look-up before it. Speaking takes a turn of its own, and nothing
    moves ahead of a question, a failed call or a change of mind.
    """
    if not task.solutions:
        raise ValueError(f"{task.id} has no `solutions` to count the turns of.")
    counts = []
    for number in range(len(task.solutions)):
        turns = in_fewest_turns(task, task.written_turns(number))
        while not task.changes_nothing and turns and isinstance(turns[-1], str):
            turns.pop()  # the goal is met by then
        counts.append(len(turns))
    return max(counts)


def in_fewest_turns(task: Task, script: Sequence[Turn]) -> list[Turn]:
    """The same calls and words, arranged by that rule."""
    toolbox, user = Toolbox(task), Knowledge(task)
    told = [task.system, [vars(tool) for tool in task.shown_tools], task.user.opening]
    steps, barrier = [Step(None, 0, as_words(shown_in(told)))], 0
    words: dict[int, str] = {}
    calls: dict[int, list[Call]] = defaultdict(list)
    for action in (each for turn in script for each in ([turn] if isinstance(turn, str) else turn)):
        if isinstance(action, str):
            barrier = max(step.turn for step in steps) + 1
            answer = [
                user.scripted_reply(action)[0],
                *(c.say for c in user.changes_after(["reply"])),
            ]
            words[barrier] = action
            steps.append(Step(None, barrier, as_words(answer)))
            continue
        turn = max(barrier, _after(task, action, steps)) + 1
        while len(calls[turn]) >= MAX_CALLS_PER_REPLY:
            turn += 1
        calls[turn].append(action)
        result = toolbox.call(action.name, action.arguments)
        moments = [action.name] if result["ok"] else []
        changes = [change.say for change in user.changes_after(moments)]
        steps.append(Step(action, turn, as_words(shown_in([result, changes]))))
        if not result["ok"] or changes:
            barrier = max(barrier, turn)
    return [words.get(turn) or calls[turn] for turn in range(1, max(s.turn for s in steps) + 1)]


def _after(task: Task, call: Call, steps: list[Step]) -> int:
    """The last turn that must be over before this call."""

    def is_write(step: Step) -> bool:
        return step.call is not None and task.tools[step.call.name].writes

    arguments, after = dict(call.arguments), 0
    if task.tools[call.name].writes:  # writes in one reply are carried out in order
        after = max(step.turn - is_write(step) for step in steps)
    elif arguments.pop("page", 1) > 1:
        same = [s.turn for s in steps if s.call and s.call.name == call.name]
        first = [s.turn for s in steps if s.call == Call(call.name, arguments)]
        after = min(first or same, default=0)
    for _, value in walk(arguments):
        if not isinstance(value, dict | list):
            showing = [step.turn for step in steps if as_words(value) in step.shows]
            # A value that nothing shows was worked out, perhaps from anything so far.
            worked_out = max(step.turn for step in steps if not is_write(step))
            after = max(after, min(showing, default=worked_out))
    return after
