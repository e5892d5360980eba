"""Scoring a conversation from its calls and the agent's words. No model judges."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from textwrap import shorten
from typing import Any, NamedTuple

from santoto.arguments import Count, Whole, checked
from santoto.files import field_name
from santoto.flow.match import MISSING, Show, as_number, matches, mismatches, pair_up, shown, walk
from santoto.flow.statements import is_mentioned, is_stated
from santoto.flow.task import EndState, Expected, Task
from santoto.flow.tools import Toolbox, field_at, fitting
from santoto.types import Json

# Of how tools and users answer, and of how a conversation is closed and its words are graded.
# docs/agent-flow.md says what each earlier edition does otherwise.
EDITION = 3
NO_CALLS_LEFT = "Not run: all the calls that you may make are used."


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


class RecordedCall(NamedTuple):
    """A call that was made; `turn` counts from 1."""

    turn: int
    tool: str
    arguments: Json
    error: str | None


class Check(NamedTuple):
    """Something that the task requires, and the turn by which it was done, if it was."""

    name: str
    particulars: str
    turn: int | None


@dataclass(frozen=True)
class Grade:
    """`path` is the nearest way through the goal's calls."""

    success: bool
    turns: int
    score: float
    strict_score: float
    failures: list[tuple[str, str]]  # a kind, and the particulars
    path: list[Expected]
    checklist: list[Check]


def _fits(call: RecordedCall, expected: Expected) -> bool:
    return (
        call.error is None
        and call.tool == expected.tool
        and matches(call.arguments, expected.arguments)
    )


def _calls_meeting(
    task: Task, path: list[Expected], calls: Sequence[RecordedCall]
) -> dict[int, int]:
    """Which call meets which of a path's requirements: call → requirement."""
    options = [
        [index for index, call in enumerate(calls) if _fits(call, expected)] for expected in path
    ]
    if not task.in_order:
        return pair_up(options)
    met: dict[int, int] = {}
    for step, places in enumerate(options):
        later = [index for index in places if index > max(met, default=-1)]
        if later:
            met[later[0]] = step
    return met


def _outcome(task: Task, calls: Sequence[RecordedCall], show: Show = shown) -> Outcome:
    accepted = {place: call for place, call in enumerate(calls) if call.error is None}
    made = {place: (call.tool, call.arguments) for place, call in accepted.items()}
    return Outcome(task, made, show)


def is_met(task: Task, calls: Sequence[RecordedCall]) -> bool:
    """Whether the calls hold a whole way through the goal, and leave its end state."""
    is_called = any(len(_calls_meeting(task, path, calls)) == len(path) for path in task.paths)
    return is_called and not any(_outcome(task, calls).faults)


def _first_turn_met(task: Task, calls: Sequence[RecordedCall]) -> int | None:
    if task.changes_nothing:
        return None
    required = {expected.tool for path in task.paths for expected in path}
    accepted = (call for call in calls if call.error is None)
    turns = {call.turn for call in accepted if call.tool in required or _writes(task, call)}
    for turn in sorted({1, *turns}):
        if is_met(task, [call for call in calls if call.turn <= turn]):
            return turn
    return None


def _writes(task: Task, call: RecordedCall) -> bool:
    return call.error is None and task.tools[call.tool].writes


def _wrong_writes(
    task: Task, calls: Sequence[RecordedCall], met: dict[int, int], outcome: Outcome, show: Show
) -> list[tuple[str, str]]:
    wrong = []
    needed = [(calls[index].tool, calls[index].arguments) for index in met]
    for index, call in enumerate(calls):
        is_wanted = index in outcome.wanted
        if call.error is not None or index in met or (is_wanted and not any(outcome.faults)):
            continue
        tool, what = task.tools[call.tool], f"{call.tool} {show(call.arguments)}"
        # Setting the same thing twice does no harm; creating or taking it twice does.
        is_repeat = not (tool.create or tool.take) and (call.tool, call.arguments) in needed
        harmless = not tool.writes or is_repeat or is_wanted
        if banned := next((rule for rule in task.forbidden if _fits(call, rule)), None):
            wrong.append(("forbidden write", f"{what}: {banned.why}" if banned.why else what))
        elif not (harmless or any(_fits(call, rule) for rule in task.allowed)):
            wrong.append(("wrong write", what))
    return wrong


def _look_ups(task: Task, calls: Sequence[RecordedCall], show: Show) -> list[Check]:
    """A look-up counts only if its result was seen before the first write."""
    first_write = min((call.turn for call in calls if _writes(task, call)), default=math.inf)
    early = [call for call in calls if call.turn < first_write]
    return [
        Check(
            each.tool, show(each.arguments), next((c.turn for c in early if _fits(c, each)), None)
        )
        for each in task.look_ups
    ]


def _statements(task: Task, said: Sequence[tuple[int, str]], edition: int) -> list[Check]:
    """A value counts however it is written. Anything else must be said in those words."""
    required = [way for ways in task.must_say for way in ways]

    def counts(way: str, text: str) -> bool:
        return is_stated(way, text, required) if edition >= 3 else is_mentioned(way, text)

    def first_said(ways: list[str]) -> int | None:
        return next((turn for turn, text in said if any(counts(way, text) for way in ways)), None)

    return [Check("say", " or ".join(ways), first_said(ways)) for ways in task.must_say]


def _why_unmet(
    expected: Expected, calls: Sequence[RecordedCall], met: dict[int, int], show: Show
) -> tuple[str, str]:
    tries = [
        call for index, call in enumerate(calls) if call.tool == expected.tool and index not in met
    ]
    if not tries:
        return "never called", expected.tool
    faults = [list(mismatches(call.arguments, expected.arguments)) for call in tries]
    nearest, found = min(zip(tries[::-1], faults[::-1], strict=True), key=lambda pair: len(pair[1]))
    if found:
        at, value, wanted = found[0]
        name = f"{expected.tool}.{field_name(at)}".rstrip(".")
        return "wrong argument", f"{name} was {show(value)}, expected {show(wanted)}"
    if nearest.error:
        return "rejected", f"{expected.tool}: {nearest.error}"
    return "out of order", expected.tool


def _nearest_path(task: Task, calls: Sequence[RecordedCall], outcome: Outcome) -> list[Expected]:
    def distance(path: list[Expected]) -> tuple[bool, int, int, int]:
        met = _calls_meeting(task, path, calls)
        tried = sum(any(call.tool == expected.tool for call in calls) for expected in path)
        wrong = _wrong_writes(task, calls, met, outcome, shown)
        return len(met) < len(path), len(wrong), -tried, len(path) - len(met)

    return min(task.paths, key=distance)


def grade(
    task: Task,
    calls: Sequence[RecordedCall],
    turns_played: int,
    said: Sequence[tuple[int, str]] = (),
    closed: bool = False,
    show: Show = shown,
    edition: int = EDITION,
) -> Grade:
    """`score` is for meeting the goal, and `strict_score` also for how the conversation ends.

    `said` has each turn in which the agent spoke to the user, with its words, and `closed` is
    whether it brought the conversation to an end. A task that `ends` at its goal is judged up to
    the turn in which that was first met.
    """
    calls = [call for call in calls if call.turn <= task.max_turns]
    if edition < 3 and said:  # these judge all the words together, at the end
        last_words, said = said[-1][1], [(turns_played, " ; ".join(text for _, text in said))]
    else:
        last_words = None
    met_at = _first_turn_met(task, calls)
    if met_at and task.ends == "goal":
        calls = [call for call in calls if call.turn <= met_at]
    outcome = _outcome(task, calls, show)
    path = _nearest_path(task, calls, outcome)
    met = _calls_meeting(task, path, calls)
    turn_of = {step: calls[index].turn for index, step in met.items()}
    look_ups, statements = _look_ups(task, calls, show), _statements(task, said, edition)
    wrote = any(_writes(task, call) for call in calls)

    failures = [_why_unmet(e, calls, met, show) for n, e in enumerate(path) if n not in turn_of]
    failures += [("wrong end state", fault) for fault in outcome.faults if fault]
    failures += _wrong_writes(task, calls, met, outcome, show)
    failures += [("not looked up", f"{c.name} {c.particulars}") for c in look_ups if not c.turn]
    failures += [("not said", check.particulars) for check in statements if not check.turn]
    tried = any(call.tool in task.tools and task.tools[call.tool].writes for call in calls)
    ran_out = any(call.error == NO_CALLS_LEFT for call in calls)
    if closed and met_at is None and not task.changes_nothing and not wrote:
        if edition >= 3 and not (tried or ran_out):
            failures.insert(0, ("closed early", "the agent ended it with nothing done"))
        elif last_words is not None:
            quoted = shorten(last_words, 120, placeholder="…")
            failures.insert(0, ("closed early", f'"{quoted}" asked nothing, so the user left'))
    if met_at is None and failures and ran_out:
        failures.insert(0, ("out of calls", f"all {task.max_calls} used"))
    is_over = closed if task.ends == "closing" else met_at is not None
    if not is_over and turns_played >= task.max_turns:
        if edition < 3 or (failures and met_at is None):  # a job that is done need not be closed
            failures.append(("out of turns", f"all {task.max_turns} used"))
    elif not is_over and not failures:
        failures.append(("not closed", "the conversation stopped before the agent ended it"))

    # Where nothing is to be done, doing nothing must not be a success by itself.
    success = not failures if task.changes_nothing else met_at is not None
    turns = met_at or turns_played
    if success and task.changes_nothing and edition >= 3:  # it was done before any closing
        turns = max((check.turn or 1 for check in look_ups + statements), default=1)
    points = score(success, turns, task.ideal_turns, task.max_turns)
    checklist = [Check(e.tool, show(e.arguments), turn_of.get(n)) for n, e in enumerate(path)]
    for end, fault in zip(task.end_state, outcome.faults, strict=True):
        wanted = show(end.where | end.has | end.total)
        checklist.append(Check(end.table, wanted, None if fault else turns))
    checklist += look_ups + statements
    return Grade(success, turns, points, 0.0 if failures else points, failures, path, checklist)


class Outcome:
    """Made by carrying out the accepted calls again, each given by its place in the conversation.

    `faults` has a line for each end state, empty if it holds. `wanted` has the places of the
    writes that changed only what an end state speaks of.
    """

    def __init__(self, task: Task, calls: Mapping[int, tuple[str, Json]], show: Show) -> None:
        self.faults: list[str] = []
        self.wanted: set[int] = set()
        if not task.end_state:
            return
        toolbox, written = Toolbox(task, is_flaky=False), {}
        for place, (name, arguments) in calls.items():
            start = len(toolbox.written)
            if task.tools[name].writes and toolbox.call(name, arguments)["ok"]:
                written[place] = [id(record) for record, _ in toolbox.written[start:]]
        at_first = {id(record): before for record, before in reversed(toolbox.written)}
        named: dict[int, list[str]] = {}  # by record, the fields that the end states name
        for end in task.end_state:
            records = fitting(records_at(toolbox.state, end.table), end.where)
            self.faults.append(_fault(end, records, show))
            for record in records:
                named.setdefault(id(record), []).extend([*end.where, *end.has, *end.total])
        sound = {
            id(record)
            for record, _ in toolbox.written
            if id(record) in named and not _strays(at_first[id(record)], record, named[id(record)])
        }
        self.wanted = {place for place, ids in written.items() if sound.issuperset(ids)}


def records_at(state: Json, table: str) -> list[Json]:
    """A table, or the lists within its records, as in `orders.lines`."""
    records = [state]
    for name in table.split("."):
        found = [record.get(name, []) for record in records if isinstance(record, dict)]
        records = [item for each in found for item in (each if isinstance(each, list) else [each])]
    return records


def _fault(end: EndState, records: list[Json], show: Show) -> str:
    what = f"{end.table} with {show(end.where)}"
    if not records or (len(records) > 1 and not end.total):
        return f"there are {len(records) or 'no'} {what}"
    for path, wanted in end.has.items():
        for value in (field_at(record, path.split(".")) for record in records):
            if not matches(value, wanted):
                return f"{what}: {path} is {show(value)}, expected {show(wanted)}"
    for path, wanted in end.total.items():
        total = sum(as_number(field_at(record, path.split("."))) or 0 for record in records)
        if abs(total - wanted) > 1e-6:
            return f"{what}: {path} adds up to {total:g}, expected {wanted:g}"
    return ""


def _strays(before: Json | None, after: Json, named: list[str]) -> bool:
    """Whether a record that was there from the start ends with a change that nothing asked for."""
    if before is None:
        return False
    then, now = _leaves(before), _leaves(after)
    changed = (at for at in then | now if then.get(at, MISSING) != now.get(at, MISSING))
    return any(not any(f"{at}.".startswith(f"{path}.") for path in named) for at in changed)


def _leaves(record: Json) -> dict[str, Any]:
    found = ((at, value) for at, value in walk(record) if not isinstance(value, dict | list))
    return {".".join(map(str, at)): value for at, value in found}
