"""What a client needs beside a benchmark's tools, since all it can do is make one call."""

from __future__ import annotations

from santoto.types import Call, Json, Reply, Tool


def _taking(**properties: Json) -> Json:
    return {"type": "object", "properties": properties, "required": list(properties)}


START = Tool(
    "start_episode",
    "Call this first, and again after reconnecting. It returns your instructions and all that has "
    "happened so far. It costs no turn and restarts nothing.",
    _taking(),
)
TOGETHER = Tool(
    "call_together",
    "Make several calls in order, as one reply. A call made on its own is a whole reply, even if "
    "you send it in parallel with others.",
    _taking(
        calls={
            "type": "array",
            "items": _taking(name={"type": "string"}, arguments={"type": "object"}),
        }
    ),
)
SAY = Tool(
    "say_to_user",
    "Say something to the user whom you are helping, who hears nothing else that you write, and "
    "get their answer. This is a whole reply, and cannot go in call_together.",
    _taking(text={"type": "string"}),
)
ADVICE = {
    TOGETHER.name: 'Example: {"calls":[{"name":"a_tool","arguments":{}}]}',
    SAY.name: 'Example: {"text":"Hello."}',
}


def as_reply(call: Call, ours: list[Tool]) -> Reply:
    """The reply that a model would have made in place of this call."""
    arguments = call.arguments or {}
    if call.name not in [tool.name for tool in ours]:
        return Reply(calls=[call])  # the benchmark judges it, as it would a model's
    if call.name == SAY.name and isinstance(text := arguments.get("text"), str):
        return Reply(text=text)
    if call.name == TOGETHER.name and _are_calls(calls := arguments.get("calls")):
        return Reply(calls=[Call(each["name"], each.get("arguments")) for each in calls or []])
    return Reply(calls=[call], outcome="malformed")


def _are_calls(calls: object) -> bool:
    return isinstance(calls, list) and all(
        isinstance(each, dict) and isinstance(each.get("name"), str) for each in calls
    )
