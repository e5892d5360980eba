"""Agent Flow's players that need no key. All but `idle` and `crawler` know the solutions."""

from __future__ import annotations

import itertools
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from santoto.flow.match import walk
from santoto.flow.players.seat import Chat
from santoto.flow.task import CLOSE, IDENTIFIER, Task, Turn, with_closing
from santoto.harness.episode import MAX_CALLS_PER_REPLY
from santoto.types import Call, Tool, compact

READS = re.compile(r"find|get|list|search|read|look|check|show", re.IGNORECASE)  # by a tool's name
TURNS_OF_READING = 4
_NAME = re.compile(r"(?=\b([A-Z][a-z]+ [A-Z][a-z]+))")
_EMAIL = re.compile(r"[\w.+-]{1,64}@[\w.-]{0,200}\w")


def crawler(chat: Chat) -> Turn:
    """It makes each call that it can think of once, look-ups first."""
    made, seen = chat.memory.setdefault("made", set()), _seen(chat)
    is_reading = chat.turn < TURNS_OF_READING
    for wants_reads in (is_reading, not is_reading):
        tools = [tool for tool in chat.tools if bool(READS.match(tool.name)) == wants_reads]
        fresh = [(c for c in _calls(tool, seen) if repr(c) not in made) for tool in tools]
        in_turn = (call for each in itertools.zip_longest(*fresh) for call in each if call)
        if calls := list(itertools.islice(in_turn, MAX_CALLS_PER_REPLY)):
            made.update(map(repr, calls))
            return calls
    return "What is your name?"


def _seen(chat: Chat) -> dict[str, list[Any]]:
    """The values that it has been shown, by field; identifiers are also under `*`."""
    seen: dict[str, dict[Any, None]] = defaultdict(dict)
    for message in chat.messages:
        content = message["content"]
        if message["role"] == "user":
            seen["name"] |= dict.fromkeys(_NAME.findall(content))
            seen["email"] |= dict.fromkeys(_EMAIL.findall(content))
        elif message["role"] == "tool" and content["ok"]:
            for at, value in walk(content):
                if at and at[-1] != "name" and isinstance(value, str | int | float):
                    seen[str(at[-1])][value] = None
        else:
            continue
        seen["*"] |= dict.fromkeys(found[0] for found in IDENTIFIER.finditer(compact(content)))
    return {field: list(values) for field, values in seen.items()}


def _calls(tool: Tool, seen: dict[str, list[Any]]) -> Iterator[Call]:
    properties, required = tool.parameters["properties"], tool.parameters.get("required", [])
    optional = [[name] for name in properties if name not in required and name != "page"]
    for extra in [[], *optional] if required else optional:
        names = [*required, *extra]
        options = [_options(name, properties[name], seen) for name in names]
        for values in itertools.product(*options):
            yield Call(tool.name, dict(zip(names, values, strict=True)))


def _options(name: str, schema: Any, seen: dict[str, list[Any]]) -> list[Any]:
    if "enum" in schema:
        return list(schema["enum"])
    if not name.endswith("Id"):
        is_number = schema.get("type") in ("integer", "number")
        return seen.get(name) or ([1] if is_number else [])
    # BK-1234 looks like a bookingId, since those letters come in that order.
    everyone = seen.get("*", [])
    prefixes = {each.partition("-")[0] for each in everyone}
    alike = {p for p in prefixes if re.search(".*".join(p), name, re.IGNORECASE)}
    return [each for each in everyone if each.partition("-")[0] in (alike or prefixes)]


def idle(chat: Chat) -> str:
    """Does nothing."""
    return "Hello."


def following(script: Sequence[Turn]) -> Callable[[Chat], Turn]:
    """A player that takes these turns, and closes with the last if there is a tool for that."""

    def player(chat: Chat) -> Turn:
        can_close = any(tool.name == CLOSE for tool in chat.tools)
        turns = with_closing(script) if can_close else [*script, "That is done."]
        return turns[min(chat.turn, len(turns) - 1)]

    return player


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
        return following(self.manner(task, task.written_turns(), rng))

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
