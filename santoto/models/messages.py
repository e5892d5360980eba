"""Plain messages, which are the same for every provider, and their translation for one."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from santoto.models.adapter import Adapter
from santoto.types import Call, Json, Reply, Tool, compact, digest, plain

ROLES = ("system", "user", "assistant", "tool")
NO_PARAMETERS = {"type": "object", "properties": {}}


def parsed(value: Any) -> Any:
    """A mapping in place of JSON text that holds one. Anything else is left as it is."""
    if isinstance(value, str) and value.lstrip().startswith("{"):
        with suppress(ValueError, RecursionError):
            return plain(json.loads(value))
    return value


def checked_tools(tools: Any) -> list[Tool]:
    """From `Tool`s, or from mappings with a name, a description and parameters."""
    found = []
    for tool in tools or ():
        fields = vars(tool) if isinstance(tool, Tool) else tool
        fields = fields.get("function", fields) if isinstance(fields, Mapping) else {}
        if not isinstance(fields.get("name"), str):
            raise ValueError(f"A tool has a name, a description and parameters, not {tool!r:.80}.")
        parameters = plain(fields.get("parameters") or NO_PARAMETERS)
        found.append(Tool(fields["name"], fields.get("description", ""), parameters))
    return found


def checked_messages(messages: Any) -> list[Json]:
    """Messages in one spelling. Each call is followed by its result, in the order of the calls."""
    if isinstance(messages, str):
        messages = [{"role": "user", "content": messages}]
    if not isinstance(messages, list | tuple):
        raise ValueError(f"ask takes a list of messages, not a {type(messages).__name__}.")
    found: list[Json] = []
    for place, given in enumerate(messages):
        if not isinstance(given, Mapping) or given.get("role") not in ROLES:
            raise ValueError(
                f"Message {place} needs a role ({', '.join(ROLES)}) and content: {given!r:.80}"
            )
        found.append(_message(given))
    found = list(_with_results_in_order(found))
    if not found or found[-1]["role"] not in ("user", "tool"):
        raise ValueError("The last message must be the user's, or a tool's result.")
    return found


def _message(given: Mapping[str, Any]) -> Json:
    role, content = given["role"], given.get("content")
    if role == "tool":
        call_id = given.get("tool_call_id") or given.get("id") or ""
        return {"role": role, "content": plain(parsed(content)), "tool_call_id": str(call_id)}
    calls = given.get("tool_calls")
    if isinstance(content, list) and all(isinstance(p, Mapping) and "text" in p for p in content):
        content = "\n\n".join(part["text"] for part in content)
    text = plain(content or "") if isinstance(content, str | None) else compact(plain(content))
    if role == "assistant" and calls:
        return {"role": role, "content": text, "tool_calls": [_call(call) for call in calls]}
    return {"role": role, "content": text}


def _call(given: Any) -> Json:
    given = vars(given) if isinstance(given, Call) else given
    call = given.get("function", given) if isinstance(given, Mapping) else {}
    if "name" not in call:
        raise ValueError(f"A call in a message has a name and arguments, not {given!r:.80}.")
    arguments = plain(parsed(call.get("arguments")) or {})
    return {"id": str(given.get("id") or ""), "name": plain(call["name"]), "arguments": arguments}


def _with_results_in_order(messages: list[Json]) -> Iterator[Json]:
    """Blank messages are dropped too, since some providers refuse them."""
    rest = list(reversed(messages))
    while rest:
        message, results = rest.pop(), []
        while rest and rest[-1]["role"] == "tool":
            results.append(rest.pop())
        calls = message.get("tool_calls", [])
        if message["role"] == "tool" or len(results) != len(calls):
            raise ValueError(
                f"A message with {len(calls)} call(s) is followed by {len(results)} result(s). "
                "Append the reply's .message, and then one tool message for each of its calls."
            )
        ids = [call["id"] for call in calls]
        if sorted(ids) == sorted(result["tool_call_id"] for result in results):
            results.sort(key=lambda result: ids.index(result["tool_call_id"]))
        if calls or message["content"].strip():
            yield message
        yield from ({"role": "tool", "content": result["content"]} for result in results)


class Translator:
    """Puts messages in one model's own form.

    A message that this model wrote goes back as its provider sent it, with the signed reasoning
    that some providers demand.
    """

    def __init__(self, adapter: Adapter) -> None:
        self._adapter = adapter
        self._written: dict[str, dict[str, Reply]] = {}  # by message, then by all that led to it
        self._context = ""

    def remember(self, message: Json, reply: Reply) -> None:
        """Note the reply to the messages that were last translated, and its plain form."""
        if reply.usable and reply.native:
            self._written.setdefault(digest(_message(message)), {}).setdefault(self._context, reply)

    def translate(self, messages: list[Json], tools: Sequence[Tool]) -> tuple[str, list[Json]]:
        """The system prompt and the history, from checked messages."""
        system: list[str] = []
        native: list[Json] = []
        calls: list[Call] = []
        results: list[tuple[Call, Json]] = []
        self._context = digest([vars(tool) for tool in tools])
        for message in messages:
            role, content = message["role"], message["content"]
            if role == "system" and not native:
                system.append(content)
            elif role == "assistant":
                said, calls = self._assistant(message)
                native += said
            elif role == "tool":
                results.append((calls[len(results)], content))
                if len(results) == len(calls):
                    native, results = native + self._adapter.results(results), []
            else:
                native.append(self._adapter.user(content))
            self._context = digest([self._context, message])
        return "\n\n".join(system), native

    def _assistant(self, message: Json) -> tuple[list[Json], list[Call]]:
        written = self._written.get(digest(message), {})
        if reply := written.get(self._context):
            return reply.native, reply.calls
        if reply := next(reversed(written.values()), None):  # what led to it has been edited
            return self._adapter.after_a_cut(reply.native), reply.calls
        calls = []
        for place, call in enumerate(message.get("tool_calls", [])):
            is_accepted = re.fullmatch(r"[A-Za-z0-9_-]{1,40}", call["id"])
            call_id = call["id"] if is_accepted else digest([self._context, place])[:9]
            arguments = call["arguments"] if isinstance(call["arguments"], dict) else {}
            calls.append(Call(str(call["name"]), arguments, call_id))
        return self._adapter.assistant(message["content"], calls), calls
