"""Trying a task out in memory: what a solution scores, what it is shown, and the turns it needs."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from pydantic import InstanceOf

from santoto.arguments import checked
from santoto.files import Location
from santoto.flow.grader import Grade
from santoto.flow.match import as_date, as_number, is_matcher, leaves, matches
from santoto.flow.players.baselines import following
from santoto.flow.players.seat import Chat, Seat
from santoto.flow.runs.episode import SCRIPTED_USER, Dialogue, grade_of
from santoto.flow.runs.header import Occasion
from santoto.flow.task import IDENTIFIER, Expected, Task, Turn
from santoto.flow.tools import Toolbox
from santoto.flow.users import Knowledge
from santoto.flow.values import known_from, values_in
from santoto.harness.agent import play
from santoto.harness.episode import MAX_CALLS_PER_REPLY, outsider
from santoto.harness.jobs import JobContext
from santoto.harness.session import Session
from santoto.store.events import CallEvent, Event, MessageEvent, only
from santoto.store.journal import Journal
from santoto.types import Call, Json


class Trial:
    """One task on one seed, against the scripted user. `task` has that seed's identifiers."""

    def __init__(self, task: Task, seed: int = 0) -> None:
        self.header = Occasion(task, seed).header(outsider("check", user=SCRIPTED_USER), repeat=0)
        self._dialogue = Dialogue(Journal(self.header))
        self.task = self._dialogue.task
        self.events: list[Event] = []  # of the latest play

    def play(self, player: Callable[[Chat], Any]) -> Grade:
        """A player's grade."""
        journal = self._dialogue.journal
        journal.rewind()  # or the last play would be this one's record
        play(self._dialogue, Seat(Session(player, JobContext(journal), {}), self._dialogue))
        self.events = journal.events
        return grade_of(self.header, self.events)

    def follow(self, script: Sequence[Turn]) -> tuple[Grade, list[Event]]:
        """The grade of these turns, and what happened."""
        return self.play(following(script)), self.events


def briefing(task: Task) -> list[object]:
    """What the agent is told before the user speaks."""
    return [task.system, [vars(tool) for tool in task.shown_tools]]


def end_fields(task: Task) -> Json:
    """The value that `end_state` wants for each field that it names."""
    return {name: each for end in task.end_state for name, each in (end.where | end.has).items()}


def _as_text(data: object) -> str:
    """Each value in some data, after its field's name."""
    return " ; ".join(f"{at[-1] if at else ''} {value}" for at, value in leaves(data))


def _words(text: object) -> str:
    """Its words in lower case, as one string in which another's can be looked for."""
    words = re.findall(r"[^\W_]+", str(text).casefold())
    return f" {' '.join(words)} "


def _numbers(text: str) -> set[float]:
    found = re.findall(r"\d+(?:[.,]\d+)?", re.sub(r"(?<=\d),(?=\d{3}\b)", "", text))
    return {float(number.replace(",", ".")) for number in found}


class Shown:
    """All that the agent has seen before a turn, counted from 0."""

    def __init__(self, task: Task, events: Sequence[Event], turn: int) -> None:
        seen = briefing(task)
        seen += [said.text for said in only(MessageEvent, events) if said.turn <= turn]
        seen += [made.result for made in only(CallEvent, events) if made.turn < turn]
        self._task, self._text = task, _as_text(seen)
        self._words, self._numbers = _words(self._text), _numbers(self._text)

    def lacks(self, call: Call | CallEvent) -> Iterator[tuple[Location, Any]]:
        """A call's values that stand nowhere in the prompt, the user's words or a result."""
        goal = _goal_of(self._task, call)
        for at, value in leaves(call.arguments):
            name, is_known = str(at[0]), True  # what no goal names is the agent's own wording
            if IDENTIFIER.fullmatch(str(value)):
                is_known = _words(value) in self._words
            elif goal and name in goal.arguments and not isinstance(value, bool):
                is_known = self._knows(value, goal.arguments[name], goal.derived.get(name))
            if not is_known:
                yield at, value

    def _knows(self, value: Any, expected: Any, sources: list[str] | None) -> bool:
        if sources:
            return all(_words(source) in self._words for source in sources)
        if is_matcher(expected) and (part := expected.get("$contains", expected.get("$phrase"))):
            return all(word in self._words for word in _words(part).split())
        if as_number(value) is not None:
            return _numbers(str(value)) <= self._numbers
        if expected == {"$any": True} or _words(value) in self._words:
            return True
        # A date, a time or a code may have been shown in another form.
        values = list(values_in(str(value)))
        is_value = values and (as_date(value) or [each.text for each in values] == [value])
        known = known_from(self._text) if is_value else set()
        return bool(known) and all(each.readings & known for each in values)


def _goal_of(task: Task, call: Call | CallEvent) -> Expected | None:
    """What a call is meant to meet. A write towards an end state needs all its arguments."""
    for expected in (each for path in task.paths for each in path):
        if expected.tool == call.name and matches(call.arguments, expected.arguments):
            return expected
    if not (task.end_state and call.name in task.writers):
        return None
    derived: dict[str, list[str]] = defaultdict(list)
    for name, sources in (each for end in task.end_state for each in end.derived.items()):
        derived[name] += sources
    return Expected(tool=call.name, arguments=call.arguments | end_fields(task), derived=derived)


def unseen_values(task: Task, events: Sequence[Event]) -> Iterator[tuple[str, Location, Any]]:
    """Each value that a solution used without being shown it, with its tool and its place."""
    calls = [call for call in only(CallEvent, events) if call.name in task.tools]
    shown = {turn: Shown(task, events, turn) for turn in {call.turn for call in calls}}
    return ((call.name, *lack) for call in calls for lack in shown[call.turn].lacks(call))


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


class _Step(NamedTuple):
    """A call or a question, the turn that it is given, and the words that it brings."""

    call: Call | None
    turn: int
    shows: str
    writes: bool = False


def in_fewest_turns(task: Task, script: Sequence[Turn]) -> list[Turn]:
    """The same calls and words, arranged by that rule."""
    toolbox, user = Toolbox(task), Knowledge(task)
    steps, barrier = [_Step(None, 0, _words(_as_text([*briefing(task), task.user.opening])))], 0
    words: dict[int, str] = {}
    calls: dict[int, list[Call]] = defaultdict(list)
    for action in (each for turn in script for each in ([turn] if isinstance(turn, str) else turn)):
        if isinstance(action, str):
            barrier = max(step.turn for step in steps) + 1
            words[barrier] = action
            answer, _ = user.true_reply(action, [])
            changes = [change.say for change in user.changes_after(["reply"])]
            steps.append(_Step(None, barrier, _words([answer, *changes])))
            continue
        writes = action.name in task.writers
        turn = max(barrier, _after(action, writes, steps)) + 1
        while len(calls[turn]) >= MAX_CALLS_PER_REPLY:
            turn += 1
        calls[turn].append(action)
        result = toolbox.call(action.name, action.arguments)
        changes = [each.say for each in user.changes_after([action.name] if result["ok"] else [])]
        steps.append(_Step(action, turn, _words(_as_text([result, changes])), writes))
        if not result["ok"] or changes:
            barrier = max(barrier, turn)
    return [words.get(turn) or calls[turn] for turn in range(1, max(s.turn for s in steps) + 1)]


def _after(call: Call, writes: bool, steps: list[_Step]) -> int:
    """The last turn that must be over before this call."""
    arguments, after = dict(call.arguments), 0
    if writes:  # writes in one reply are carried out in order
        after = max(step.turn - step.writes for step in steps)
    elif arguments.pop("page", 1) > 1:
        same = [step.turn for step in steps if step.call and step.call.name == call.name]
        first = [step.turn for step in steps if step.call == Call(call.name, arguments)]
        after = min(first or same, default=0)
    # A value that nothing shows was worked out, perhaps from anything so far.
    worked_out = max(step.turn for step in steps if not step.writes)
    for _, value in leaves(arguments):
        showing = [step.turn for step in steps if _words(value) in step.shows]
        after = max(after, min(showing, default=worked_out))
    return after
