"""Scoring a conversation from its calls and the agent's words. No model judges."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from textwrap import shorten
from typing import NamedTuple

from santoto.arguments import Count, Whole, checked
from santoto.files import field_name
from santoto.flow.match import MISSING, Show, as_number, leaves, matches, mismatches, pair_up, shown
from santoto.flow.task import EndState, Expected, Task
from santoto.flow.tools import Toolbox, field_at, fitting
from santoto.flow.wording import is_mentioned, is_stated
from santoto.types import Json

# Of how tools and users answer, and of how a conversation is closed and its words are graded.
# docs/agent-flow.md says what each earlier edition does otherwise.
EDITION = 3
NO_CALLS_LEFT = "Not run: all the calls that you may make are used."

Said = Sequence[tuple[int, str]]  # each turn in which the agent spoke to the user, and its words


class RecordedCall(NamedTuple):
    """A call that was made; `turn` counts from 1."""

    turn: int
    tool: str
    arguments: Json
    error: str | None

    def fits(self, expected: Expected) -> bool:
        """Whether it was accepted, and is such a call."""
        is_that_tool = self.error is None and self.tool == expected.tool
        return is_that_tool and matches(self.arguments, expected.arguments)


class Failure(NamedTuple):
    """A way in which a conversation fell short, and the place of any call that is to blame."""

    kind: str
    why: str
    place: int | None = None

    def __str__(self) -> str:
        return f"{self.kind}: {self.why}"


class Check(NamedTuple):
    """Something that the task requires, and the turn by which it was done, if it was."""

    name: str
    particulars: str
    turn: int | None


class Grade(NamedTuple):
    """`path` is the nearest way through the goal's calls."""

    success: bool
    turns: int
    score: float
    strict_score: float
    failures: list[Failure]
    path: list[Expected]
    checklist: list[Check]


@checked
def score(success: bool, turns: Whole, ideal_turns: Whole | None, max_turns: Count) -> float:
    """Score one conversation by Agent Flow's rule, from 0 to 1.

    A goal that is met within `ideal_turns` scores 1. After that the score falls evenly, to 0.5 at
    `max_turns`. A goal that is not met by then scores 0. `success` says whether the goal was met,
    and `turns` in which turn. If `ideal_turns` is `None`, any success within the limit scores 1.

    >>> score(success=True, turns=5, ideal_turns=3, max_turns=7)
    0.75
    """
    if (ideal_turns or 0) > max_turns:
        raise ValueError("ideal_turns cannot be above max_turns.")
    if not success or turns > max_turns:
        return 0.0
    if ideal_turns is None or turns <= ideal_turns:
        return 1.0
    return 1 - 0.5 * (turns - ideal_turns) / (max_turns - ideal_turns)


def grade(
    task: Task,
    calls: Sequence[RecordedCall],
    turns_played: int,
    said: Said = (),
    closed: bool = False,
    show: Show = shown,
    edition: int = EDITION,
) -> Grade:
    """`score` is for meeting the goal, and `strict_score` also for how the conversation ends.

    `closed` is whether the agent brought the conversation to an end. A task that `ends` at its
    goal is judged up to the turn in which that was first met.
    """
    calls = [call for call in calls if call.turn <= task.max_turns]
    met_at = _first_turn_met(task, calls)
    if met_at and task.ends == "goal":
        calls = [call for call in calls if call.turn <= met_at]
    work = _Work(task, calls, show)
    path = min(task.paths, key=work.distance)
    look_ups, statements = work.look_ups(), _statements(task, said, turns_played, edition)

    failures = list(work.unmet(path))
    failures += [Failure("wrong end state", fault) for fault in work.end_faults if fault]
    failures += work.wrong_writes(path)
    failures += [
        Failure("not looked up", f"{c.name} {c.particulars}") for c in look_ups if not c.turn
    ]
    failures += [Failure("not said", check.particulars) for check in statements if not check.turn]
    if met_at is None and failures:
        failures = [*_cut_off(task, calls, said, closed, edition), *failures]
    is_over = closed if task.ends == "closing" else met_at is not None
    if not is_over and turns_played >= task.max_turns:
        if edition < 3 or (failures and met_at is None):  # a job that is done need not be closed
            failures.append(Failure("out of turns", f"all {task.max_turns} used"))
    elif not is_over and not failures:
        failures.append(Failure("not closed", "the conversation stopped before the agent ended it"))

    # Where nothing is to be done, doing nothing must not be a success by itself.
    success = not failures if task.changes_nothing else met_at is not None
    turns = met_at or turns_played
    if success and task.changes_nothing and edition >= 3:  # it was done before any closing
        turns = max((check.turn or 1 for check in look_ups + statements), default=1)
    points = score(success, turns, task.ideal_turns, task.max_turns)
    checklist = work.checklist(path, turns) + look_ups + statements
    return Grade(success, turns, points, 0.0 if failures else points, failures, path, checklist)


def is_met(task: Task, calls: Sequence[RecordedCall]) -> bool:
    """Whether the calls hold a whole way through the goal, and leave its end state."""
    is_called = any(len(_meeting(task, path, calls)) == len(path) for path in task.paths)
    return is_called and not any(_Work(task, calls).end_faults)


def _first_turn_met(task: Task, calls: Sequence[RecordedCall]) -> int | None:
    if not task.changes_nothing:
        deciding = task.writers | {expected.tool for path in task.paths for expected in path}
        for turn in sorted({1, *(c.turn for c in calls if c.error is None and c.tool in deciding)}):
            if is_met(task, [call for call in calls if call.turn <= turn]):
                return turn
    return None


def _meeting(task: Task, path: list[Expected], calls: Sequence[RecordedCall]) -> dict[int, int]:
    """Which call meets which step of a path, each given by its place: call → step."""
    options = [[place for place, call in enumerate(calls) if call.fits(step)] for step in path]
    if not task.in_order:
        return pair_up(options)
    met: dict[int, int] = {}
    for step, places in enumerate(options):
        if later := [place for place in places if place > max(met, default=-1)]:
            met[later[0]] = step
    return met


def _statements(task: Task, said: Said, turns_played: int, edition: int) -> list[Check]:
    required = [way for ways in task.must_say for way in ways]
    if edition < 3 and said:  # these judge all the words together, at the end
        said = [(turns_played, " ; ".join(text for _, text in said))]

    def counts(way: str, text: str) -> bool:
        return is_stated(way, text, required) if edition >= 3 else is_mentioned(way, text)

    def first_said(ways: list[str]) -> int | None:
        return next((turn for turn, text in said if any(counts(way, text) for way in ways)), None)

    return [Check("say", " or ".join(ways), first_said(ways)) for ways in task.must_say]


def _cut_off(
    task: Task, calls: Sequence[RecordedCall], said: Said, closed: bool, edition: int
) -> Iterator[Failure]:
    """Why the job was left undone, if the agent ran out of calls or left too soon."""
    tries = [call for call in calls if call.tool in task.writers]
    if any(call.error == NO_CALLS_LEFT for call in calls):
        yield Failure("out of calls", f"all {task.max_calls} used")
    elif closed and not task.changes_nothing:
        if edition >= 3 and not tries:
            yield Failure("closed early", "the agent ended it with nothing done")
        elif edition < 3 and said and all(call.error is not None for call in tries):
            quoted = shorten(said[-1][1], 120, placeholder="…")
            yield Failure("closed early", f'"{quoted}" asked nothing, so the user left')


class _Work:
    """An agent's calls, set against a task. A call is known by its place among them.

    `end_faults` has a line for each end state, which is empty if that holds.
    """

    def __init__(self, task: Task, calls: Sequence[RecordedCall], show: Show = shown) -> None:
        self._task, self._calls, self._show = task, calls, show
        self._writes = {
            place: call
            for place, call in enumerate(calls)
            if call.error is None and call.tool in task.writers
        }
        self.end_faults: list[str] = []
        self._wanted: set[int] = set()  # writes that change only what an end state speaks of
        if task.end_state:
            self._write_again()

    def _write_again(self) -> None:
        toolbox, changed_by = Toolbox(self._task, is_flaky=False), {}
        for place, call in self._writes.items():
            start = len(toolbox.written)
            if toolbox.call(call.tool, call.arguments)["ok"]:
                changed_by[place] = [record for record, _ in toolbox.written[start:]]
        named: dict[int, list[str]] = defaultdict(list)  # by record, what the end states name
        for end in self._task.end_state:
            records = fitting(_records_at(toolbox.state, end.table), end.where)
            self.end_faults.append(self._end_fault(end, records))
            for record in records:
                named[id(record)] += [*end.where, *end.has, *end.total]
        at_first = {id(record): before for record, before in reversed(toolbox.written)}
        for place, records in changed_by.items():
            if all(id(r) in named and _keeps_to(named[id(r)], at_first[id(r)], r) for r in records):
                self._wanted.add(place)

    def _end_fault(self, end: EndState, records: list[Json]) -> str:
        what = f"{end.table} with {self._show(end.where)}"
        if not records or (len(records) > 1 and not end.total):
            return f"there are {len(records) or 'no'} {what}"
        for path, wanted in end.has.items():
            for value in (field_at(record, path) for record in records):
                if not matches(value, wanted):
                    return f"{what}: {path} is {self._show(value)}, expected {self._show(wanted)}"
        for path, wanted in end.total.items():
            total = sum(as_number(field_at(record, path)) or 0 for record in records)
            if abs(total - wanted) > 1e-6:
                return f"{what}: {path} adds up to {total:g}, expected {wanted:g}"
        return ""

    def distance(self, path: list[Expected]) -> tuple[bool, int, int, int]:
        """How far the calls are from one way through the goal, for finding the nearest."""
        unmet = len(path) - len(_meeting(self._task, path, self._calls))
        tried = sum(any(call.tool == step.tool for call in self._calls) for step in path)
        return unmet > 0, len(list(self.wrong_writes(path))), -tried, unmet

    def unmet(self, path: list[Expected]) -> Iterator[Failure]:
        """Why each step of a path is not met, if it is not."""
        met = _meeting(self._task, path, self._calls)
        for number, step in enumerate(path):
            if number not in met.values():
                tries = [place for place, call in enumerate(self._calls) if call.tool == step.tool]
                yield self._why_unmet(step, [place for place in tries if place not in met])

    def _why_unmet(self, step: Expected, tries: list[int]) -> Failure:
        if not tries:
            return Failure("never called", step.tool)
        faults = {n: list(mismatches(self._calls[n].arguments, step.arguments)) for n in tries}
        nearest = min(reversed(tries), key=lambda place: len(faults[place]))
        for at, value, wanted in faults[nearest]:
            name = f"{step.tool}.{field_name(at)}".rstrip(".")
            why = f"{name} was {self._show(value)}, expected {self._show(wanted)}"
            return Failure("wrong argument", why, nearest)
        if error := self._calls[nearest].error:
            return Failure("rejected", f"{step.tool}: {error}")
        return Failure("out of order", step.tool, nearest)

    def wrong_writes(self, path: list[Expected]) -> Iterator[Failure]:
        """The calls that are forbidden, and the writes that are neither needed nor allowed."""
        task, met = self._task, _meeting(self._task, path, self._calls)
        needed = [(self._calls[place].tool, self._calls[place].arguments) for place in met]
        for place, call in enumerate(self._calls):
            if place in met or (place in self._wanted and not any(self.end_faults)):
                continue
            what = f"{call.tool} {self._show(call.arguments)}"
            if banned := next(filter(call.fits, task.forbidden), None):
                why = f"{what}: {banned.why}" if banned.why else what
                yield Failure("forbidden write", why, place)
            elif place in self._writes and place not in self._wanted:
                # Setting the same thing twice does no harm; creating or taking it twice does.
                tool = task.tools[call.tool]
                is_repeat = not (tool.create or tool.take) and (call.tool, call.arguments) in needed
                if not (is_repeat or any(map(call.fits, task.allowed))):
                    yield Failure("wrong write", what, place)

    def look_ups(self) -> list[Check]:
        """A look-up counts only if its result was seen before the first write."""
        first_write = min((call.turn for call in self._writes.values()), default=math.inf)
        checks = []
        for each in self._task.look_ups:
            turns = (
                call.turn for call in self._calls if call.turn < first_write and call.fits(each)
            )
            checks.append(Check(each.tool, self._show(each.arguments), next(turns, None)))
        return checks

    def checklist(self, path: list[Expected], turns: int) -> list[Check]:
        """The steps of a path, and then the end states."""
        met = _meeting(self._task, path, self._calls)
        turn_of = {step: self._calls[place].turn for place, step in met.items()}
        steps = [Check(e.tool, self._show(e.arguments), turn_of.get(n)) for n, e in enumerate(path)]
        return steps + [
            Check(end.table, self._show(end.where | end.has | end.total), None if fault else turns)
            for end, fault in zip(self._task.end_state, self.end_faults, strict=True)
        ]


def _records_at(state: Json, table: str) -> list[Json]:
    """A table, or the lists within its records, as in `orders.lines`."""
    records = [state]
    for name in table.split("."):
        found = [record.get(name, []) for record in records if isinstance(record, dict)]
        records = [item for each in found for item in (each if isinstance(each, list) else [each])]
    return records


def _keeps_to(fields: list[str], before: Json | None, after: Json) -> bool:
    """Whether a record is new, or has changed only in these fields."""
    if before is None:
        return True
    then, now = ({".".join(map(str, at)): v for at, v in leaves(each)} for each in (before, after))
    changed = (at for at in then | now if then.get(at, MISSING) != now.get(at, MISSING))
    return all(any(f"{at}.".startswith(f"{field}.") for field in fields) for at in changed)
