"""A journal's copy for the public, without its models' reasoning."""

from __future__ import annotations

import zlib
from pathlib import Path

from santoto.store import journalfile
from santoto.store.events import REASONING_FIELDS
from santoto.types import Json, Reply

LEFT_OUT = "(reasoning left out)"


def without_reasoning(path: Path) -> bytes:
    """The same calls, words and bills, with a checksum that holds."""
    lines = journalfile.parse_lines(path, journalfile.read_bytes(path))
    if lines[0].get("type") != "header":
        return b"".join(journalfile.encode(_calls_only(line)) for line in lines)
    thoughts: list[str] = []
    data = bytearray()
    for line in lines:
        if line["type"] == "end":
            line["crc32"] = journalfile.checksum(lines[0]["format"], zlib.crc32(data), line)
        elif line["type"] == "ask":
            line["messages"] = [_unquoted(message, thoughts) for message in line["messages"]]
        if line["type"].endswith(("reply", "ask")):
            reply = Reply(line.get("text") or "").without_thoughts()
            tagged = [part.strip() for part in reply.reasoning.split("</think>")]
            thoughts += filter(None, [line.get("reasoning"), *tagged])
            if reply.reasoning:
                line["text"] = reply.text
            line = {name: value for name, value in line.items() if name not in REASONING_FIELDS}
        data += journalfile.encode(line)
    return bytes(data)


def _unquoted(message: Json, thoughts: list[str]) -> Json:
    """An agent's code may have sent earlier reasoning back to its model."""
    content = message.get("content")
    for thought in thoughts if isinstance(content, str) else ():
        content = str(content).replace(thought, LEFT_OUT)
    return message | {"content": content}


def _calls_only(line: Json) -> Json:
    """In the original's format, a turn's other actions are reasoning."""
    if not line.get("agent_actions"):
        return line
    calls = [action for action in line["agent_actions"] if action.get("type") == "tool_call"]
    return line | {"agent_actions": calls}
