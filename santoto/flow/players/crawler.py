"""A bot that understands nothing: it follows every identifier, and then fires every write."""

from __future__ import annotations

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from santoto.flow.match import walk
from santoto.flow.players.seat import Chat
from santoto.flow.task import IDENTIFIER
from santoto.harness.episode import MAX_CALLS_PER_REPLY
from santoto.types import Call, Tool, compact

READS = re.compile(r"find|get|list|search|read|look|check|show", re.IGNORECASE)  # by a tool's name
TURNS_OF_READING = 4
_NAME = re.compile(r"(?=\b([A-Z][a-z]+ [A-Z][a-z]+))")
_EMAIL = re.compile(r"[\w.+-]{1,64}@[\w.-]{0,200}\w")


def crawler(chat: Chat) -> str | list[Call]:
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
