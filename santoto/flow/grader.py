"""Scoring a conversation from its calls alone. No model judges."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from santoto.files import field_name
from santoto.flow.match import matches, mismatches, pair_up, shown
from santoto.flow.task import Expected, Task
from santoto.types import Json


def score(success: bool, turns: int, ideal_turns: int | None, max_turns: int) -> float:
    """1 for a goal met within the ideal turns, falling evenly to 0.5 at the limit; else 0.

    >>> score(success=True, turns=5, ideal_turns=3, max_turns=7)
    0.75
    """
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


@dataclass(frozen=True)
class Grade:
    """`checklist` is the nearest way through the goal, with the turn in which each call was met."""

    success: bool
    turns: int
    score: float
    strict_score: float
    failures: list[tuple[str, str]]  # a kind, and the particulars
    checklist: list[tuple[Expected, int | None]]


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


def is_met(task: Task, calls: Sequence[RecordedCall]) -> bool:
    """Whether the calls hold a whole way through the goal."""
    return any(len(_calls_meeting(task, path, calls)) == len(path) for path in task.paths)


def _first_turn_met(task: Task, calls: Sequence[RecordedCall]) -> int | None:
    for turn in sorted({call.turn for call in calls}):
        if is_met(task, [call for call in calls if call.turn <= turn]):
            return turn
    return None


def _wrong_writes(
    task: Task, calls: Sequence[RecordedCall], met: dict[int, int]
) -> list[tuple[str, str]]:
    wrong = []
    needed = [(calls[index].tool, calls[index].arguments) for index in met]
    for index, call in enumerate(calls):
        if call.error is not None or index in met:
            continue
        tool, what = task.tools[call.tool], f"{call.tool} {shown(call.arguments)}"
        # Setting the same thing twice does no harm; creating it twice does.
        harmless = not tool.writes or (not tool.create and (call.tool, call.arguments) in needed)
        if banned := next((rule for rule in task.forbidden if _fits(call, rule)), None):
            wrong.append(("forbidden write", f"{what}: {banned.why}" if banned.why else what))
        elif not (harmless or any(_fits(call, rule) for rule in task.allowed)):
            wrong.append(("wrong write", what))
    return wrong


def _why_unmet(
    expected: Expected, calls: Sequence[RecordedCall], met: dict[int, int]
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
        return "wrong argument", f"{name} was {shown(value)}, expected {shown(wanted)}"
    if nearest.error:
        return "rejected", f"{expected.tool}: {nearest.error}"
    return "out of order", expected.tool


def grade(task: Task, calls: Sequence[RecordedCall], turns_played: int) -> Grade:
    """Judge the calls up to the end of the turn in which the goal was first met."""
    calls = [call for call in calls if call.turn <= task.max_turns]
    met_at = _first_turn_met(task, calls)
    calls = [call for call in calls if met_at is None or call.turn <= met_at]

    def distance(path: list[Expected]) -> tuple[bool, int, int, int]:
        met = _calls_meeting(task, path, calls)
        tried = sum(any(call.tool == expected.tool for call in calls) for expected in path)
        return (
            len(met) < len(path),
            len(_wrong_writes(task, calls, met)),
            -tried,
            len(path) - len(met),
        )

    path = min(task.paths, key=distance)
    met = _calls_meeting(task, path, calls)
    turn_of = {step: calls[index].turn for index, step in met.items()}
    wrong = _wrong_writes(task, calls, met)
    failures = [
        _why_unmet(each, calls, met) for step, each in enumerate(path) if step not in turn_of
    ]
    failures += wrong
    if met_at is None and turns_played >= task.max_turns:
        failures.append(("out of turns", f"all {task.max_turns} used"))
    turns = met_at or turns_played
    points = score(met_at is not None, turns, task.ideal_turns, task.max_turns)
    checklist = [(each, turn_of.get(step)) for step, each in enumerate(path)]
    return Grade(
        success=met_at is not None,
        turns=turns,
        score=points,
        strict_score=0.0 if wrong else points,
        failures=failures,
        checklist=checklist,
    )
