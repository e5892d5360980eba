"""Agent Flow's players that need no key. All but `idle` and `crawler` know the solutions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from santoto.flow.players.crawler import crawler
from santoto.flow.players.seat import Chat
from santoto.flow.task import IDENTIFIER, Task
from santoto.types import Call, compact

Turn = str | list[Call]


def idle(chat: Chat) -> str:
    """Does nothing."""
    return "Hello."


def following(script: Sequence[Turn]) -> Callable[[Chat], Turn]:
    """A player that takes these turns, and then says that it is done."""
    return lambda chat: script[chat.turn] if chat.turn < len(script) else "That is done."


def is_write(task: Task, call: Call) -> bool:
    """Whether a call would change the world."""
    return task.tools[call.name].writes


def renamed(call: Call, old: str, new: str) -> Call:
    """The same call on another record."""

    def swap(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: swap(item) for key, item in value.items()}
        if isinstance(value, list):
            return [swap(item) for item in value]
        return new if value == old else value

    return Call(call.name, swap(call.arguments))


def mix_ups(task: Task, call: Call) -> list[Call]:
    """A call with one of its identifiers replaced by each other one of that kind."""
    everyone = dict.fromkeys(found[0] for found in IDENTIFIER.finditer(compact(task.state)))
    return [
        renamed(call, mine[0], other)
        for mine in IDENTIFIER.finditer(compact(call.arguments))
        for other in everyone
        if other.startswith(mine[1]) and other != mine[0]
    ]


def last_calls(script: Sequence[Turn]) -> tuple[int, list[Call]]:
    """A script's last turn of calls, and its place."""
    turns = [(place, turn) for place, turn in enumerate(script) if not isinstance(turn, str)]
    return turns[-1] if turns else (len(script), [])


def _as_written(task: Task, script: list[Turn], rng: np.random.Generator) -> list[Turn]:
    return script


def _wasteful(task: Task, script: list[Turn], rng: np.random.Generator) -> list[Turn]:
    """Stops to chat before about half of its turns."""
    turns: list[Turn] = []
    for turn in script:
        if rng.random() < 0.5:
            turns.append("One moment.")
        turns.append(turn)
    return turns


def _slip(task: Task, script: list[Turn], rng: np.random.Generator) -> list[Turn]:
    """On two tasks in five, a last turn that acts on the wrong record; else nothing."""
    options = [wrong for call in last_calls(script)[1] for wrong in mix_ups(task, call)]
    return [[options[rng.integers(len(options))]]] if options and rng.random() < 0.4 else []


def _careless(task: Task, script: list[Turn], rng: np.random.Generator) -> list[Turn]:
    """Never notices its slip."""
    place, slip = last_calls(script)[0], _slip(task, script, rng)
    return script[:place] + slip + script[place + len(slip) :]


def _hasty(task: Task, script: list[Turn], rng: np.random.Generator) -> list[Turn]:
    """Slips, and then does it properly: a pass, but not a strict one."""
    place = last_calls(script)[0]
    return script[:place] + _slip(task, script, rng) + script[place:]


@dataclass(frozen=True)
class Follower:
    """Follows a task's first reference solution, in its own manner."""

    manner: Callable[[Task, list[Turn], np.random.Generator], list[Turn]]
    caveat = "knows the tasks' reference solutions"

    def knowing(self, task: Task, rng: np.random.Generator) -> Callable[[Chat], Turn]:
        """The player for this task."""
        if not task.solutions:
            raise ValueError(f"{task.id} has no `solutions` to follow")
        return following(self.manner(task, task.script(), rng))

    def __call__(self, chat: Chat) -> Turn:
        """Runs call `knowing` instead."""
        raise TypeError("This player needs the task: pass it to flow.run by name.")


PLAYERS: dict[str, Any] = {
    "baseline/reference": Follower(_as_written),
    "baseline/idle": idle,
    "baseline/crawler": crawler,
    "baseline/scripted-wasteful": Follower(_wasteful),
    "baseline/scripted-careless": Follower(_careless),
    "baseline/scripted-hasty": Follower(_hasty),
}
