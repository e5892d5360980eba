"""Scoring a conversation from its calls and the agent's words. No model judges."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from textwrap import shorten
from typing import NamedTuple

import numpy as np

from santoto.files import field_name
from santoto.flow.match import Show, matches, mismatches, pair_up, shown
from santoto.flow.outcome import Outcome
from santoto.flow.questions import spaced
from santoto.flow.task import Expected, Task
from santoto.flow.values import known_from, plain, values_in
from santoto.types import Json


def score(success: bool, turns: int, ideal_turns: int | None, max_turns: int) -> float:
    """Score one conversation by Agent Flow's rule, from 0 to 1.

    A goal that is met within `ideal_turns` scores 1. After that the score falls evenly, to 0.5 at
    `max_turns`. A goal that is not met by then scores 0. `success` says whether the goal was met,
    and `turns` in which turn. If `ideal_turns` is `None`, any success within the limit scores 1.

    >>> score(success=True, turns=5, ideal_turns=3, max_turns=7)
    0.75
    """
    if not (isinstance(success, Real | np.bool_) and success in (0, 1)):
        raise ValueError(f"success is True or False, not {success!r:.80}.")
    counts = {"turns": turns, "max_turns": max_turns}
    if ideal_turns is not None:
        counts["ideal_turns"] = ideal_turns
    for name, count in counts.items():
        if isinstance(count, bool) or not isinstance(count, Real) or math.isnan(count):
            raise ValueError(f"{name} is a number of turns, not {count!r:.80}.")
    if max_turns < 1 or not 0 <= (ideal_turns or 0) <= max_turns or turns < 0:
        raise ValueError("Turns cannot be negative, nor ideal_turns above max_turns.")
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
    for step, fitting in enumerate(options):
        later = [index for index in fitting if index > max(met, default=-1)]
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


def _statements(task: Task, said: Sequence[str], turn: int) -> list[Check]:
    """A value counts however it is written. Anything else must be said in those words."""
    if not task.must_say:
        return []
    known, words = known_from(" ; ".join(said)), spaced(" ; ".join(said))

    def is_said(wanted: str) -> bool:
        value = next(values_in(wanted), None)
        if value and value.text == plain(wanted):
            return bool(value.readings & known)
        return spaced(wanted) in words

    return [
        Check("say", " or ".join(ways), turn if any(map(is_said, ways)) else None)
        for ways in task.must_say
    ]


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
    said: Sequence[str] = (),
    closed: bool = False,
    show: Show = shown,
) -> Grade:
    """`score` is for meeting the goal, and `strict_score` also for how the conversation ends.

    `said` is what the agent told the user, and `closed` whether it brought the conversation to an
    end. A task that `ends` at its goal is judged up to the turn in which that was first met.
    """
    calls = [call for call in calls if call.turn <= task.max_turns]
    met_at = _first_turn_met(task, calls)
    if met_at and task.ends == "goal":
        calls = [call for call in calls if call.turn <= met_at]
    outcome = _outcome(task, calls, show)
    path = _nearest_path(task, calls, outcome)
    met = _calls_meeting(task, path, calls)
    turn_of = {step: calls[index].turn for index, step in met.items()}
    look_ups, statements = _look_ups(task, calls, show), _statements(task, said, turns_played)
    wrote = any(_writes(task, call) for call in calls)

    failures = [_why_unmet(e, calls, met, show) for n, e in enumerate(path) if n not in turn_of]
    failures += [("wrong end state", fault) for fault in outcome.faults if fault]
    failures += _wrong_writes(task, calls, met, outcome, show)
    failures += [("not looked up", f"{c.name} {c.particulars}") for c in look_ups if not c.turn]
    failures += [("not said", check.particulars) for check in statements if not check.turn]
    if closed and said and met_at is None and not task.changes_nothing and not wrote:
        last_words = shorten(said[-1], 120, placeholder="…")
        failures.insert(0, ("closed early", f'"{last_words}" asked nothing, so the user left'))
    is_over = closed if task.ends == "closing" else met_at is not None
    if not is_over and turns_played >= task.max_turns:
        failures.append(("out of turns", f"all {task.max_turns} used"))
    elif not is_over and not failures:
        failures.append(("not closed", "the conversation stopped before the agent ended it"))

    # Where nothing is to be done, doing nothing must not be a success by itself.
    success = not failures if task.changes_nothing else met_at is not None
    turns = met_at or turns_played
    points = score(success, turns, task.ideal_turns, task.max_turns)
    checklist = [Check(e.tool, show(e.arguments), turn_of.get(n)) for n, e in enumerate(path)]
    for end, fault in zip(task.end_state, outcome.faults, strict=True):
        wanted = show(end.where | end.has | end.total)
        checklist.append(Check(end.table, wanted, None if fault else turns))
    checklist += look_ups + statements
    return Grade(success, turns, points, 0.0 if failures else points, failures, path, checklist)
