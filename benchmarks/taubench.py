"""Does our grader agree with tau-bench on its own conversations?

Usage: python -m benchmarks.taubench TRACES.json.gz
The file is a list of {reward, info, traj}, as tau-bench writes them. It is not included here.
"""

from __future__ import annotations

import gzip
import json
import sys
from pathlib import Path

from santoto.flow.grader import Grade, RecordedCall, grade
from santoto.flow.task import Task
from santoto.flow.tools import parsed
from santoto.types import Json

CREATES = ("book_reservation", "send_certificate")
UPDATES = (
    "cancel_reservation",
    "update_reservation_baggages",
    "update_reservation_flights",
    "update_reservation_passengers",
)


def as_task(trace: Json, tools: set[str]) -> Task:
    """Its wanted writes are the goal, and its outputs must be said."""
    specs: Json = {name: {"description": name} for name in {*tools, *CREATES, *UPDATES}}
    for name in CREATES:
        specs[name]["create"] = {"in": name, "id": "ID-100"}
    for name in UPDATES:
        specs[name]["update"] = {"$reservation.changed": True}
    wanted = trace["info"]["task"]
    writes = [action for action in wanted["actions"] if action["name"] in CREATES + UPDATES]
    return Task(
        id=str(trace["task_id"]),
        tools=specs,
        user={"opening": wanted["instruction"]},
        goal=[{"tool": action["name"], "arguments": action["kwargs"]} for action in writes],
        must_say=wanted["outputs"],
        ends="closing",
        max_turns=100,
    )


def regraded(trace: Json) -> Grade:
    """Our grade of one conversation."""
    calls, said, asked, turn = [], [], {}, 0
    for message in trace["traj"]:
        if message["role"] == "assistant":
            turn += 1
            asked = {call["id"]: call["function"] for call in message.get("tool_calls") or []}
            said += [] if asked else [(turn, message["content"] or "")]
        elif message["role"] == "tool":
            call, result = asked[message["tool_call_id"]], message["content"]
            error = result if result.startswith("Error") else None
            calls.append(RecordedCall(turn, call["name"], parsed(call["arguments"]), error))
    task = as_task(trace, {call.tool for call in calls})
    return grade(task, calls, turn, said, closed=bool(trace["info"].get("reward_info")))


def read(path: Path) -> list[Json]:
    return json.loads(gzip.decompress(path.read_bytes()))


if __name__ == "__main__":
    pairs = [(regraded(trace), trace["reward"] == 1) for trace in read(Path(sys.argv[1]))]
    for name in ("score", "strict_score"):
        passes = [getattr(ours, name) > 0 for ours, _ in pairs]
        agreeing = sum(ours == theirs for ours, (_, theirs) in zip(passes, pairs, strict=True))
        print(f"{name}: {sum(passes)} pass, and {agreeing} of {len(pairs)} agree with the record")
