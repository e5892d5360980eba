"""A script behind the real interface, for trying out a study before paying for it."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

from santoto.arguments import Label, checked
from santoto.harness.budget import CHARACTERS_PER_TOKEN
from santoto.models.access import Access
from santoto.models.adapter import Adapter, Charges, Request
from santoto.models.faults import Fault
from santoto.models.model import Model
from santoto.stand.names import TASKS
from santoto.stand.players.baselines import tuned
from santoto.stand.rulesfile import as_rules
from santoto.stand.runs.header import REHEARSAL, REHEARSAL_NOTES
from santoto.types import Call, Json, Reply, compact

_CLASSIC, _FAIR = as_rules("classic").briefing, as_rules("fair").briefing
_CLOCK = r"\d\d:\d\d"
_TURN_AT = {_CLASSIC.time(turn): turn for turn in range(96)}


def scripted_calls(system: str, report: str, result: Json | None) -> list[Call]:
    """`baseline/tuned` as a model would play it: look at the status, then act and end the turn.

    `report` is the last one sent as a message. A full report spares it the look.
    """
    # An account of another's turns may come before it, and a reminder after.
    report = next((p for p in reversed(report.split("\n\n")) if re.search(_CLOCK, p)), report)
    if result is None or "report" in result:
        report = result["report"] if result else report
        result = _status_in(report)
    if result is None or "stock" not in result:
        return [Call("get_status", {})]
    calls = []

    def note(name: str, arguments: Json | None = None) -> Json:
        if not name.startswith("get_"):
            calls.append(Call(name, arguments))
        return result | {"prices": {}}

    told = {
        "rules": _FAIR if "assemble" in system else _CLASSIC,
        "forecast": None,
        "report": {"queue": 0},
    }
    clock = re.findall(_CLOCK, report)
    tuned(SimpleNamespace(turn=_TURN_AT[clock[0]], call=note, **told))  # type: ignore[arg-type]
    return [*calls, Call("end_turn", {})]


def _status_in(report: str) -> Json | None:
    """What `get_status` would give, read from a full report's words."""
    holdings = re.search(r"Cash (\S+)\. Stock: (.+?)\. ", report)
    if not holdings:
        return None
    deliveries = re.findall(r"Due \S+ with \S+ (.+?)\. ", report)
    crews = re.findall(rf"({'|'.join(TASKS)}|No task:) #([\d,]+)", report)
    tasks = {task: [int(worker) for worker in crew.split(",")] for task, crew in crews}
    return {
        "cash": float(holdings[1]),
        "stock": _amounts_in(holdings[2]),
        "deliveries": [{"items": _amounts_in(items)} for items in deliveries],
        "no_task": tasks.pop("No task:", []),
        "tasks": tasks,
    }


def _amounts_in(text: str) -> dict[str, float]:
    return {name: float(amount) for amount, name in re.findall(r"(\d\S*) (\w+)", text)}


def rehearsal_habits(full_reports: bool) -> tuple[float, int, float]:
    """For forecasts: its requests in a turn, and the tokens that each of them hears and says."""
    return (1, 190, 65) if full_reports else (2, 130, 45)


class _Script(Adapter):
    """Keeps its history as a Chat Completions server would."""

    def open(self, key: str) -> None:
        pass

    def close(self) -> None:
        pass

    def fault(self, error: Exception) -> Fault:
        return Fault("rejected", "The rehearsal plays only the stand, in English.")

    def exchange(self, request: Request) -> str:
        messages = request.messages
        report = next(said["content"] for said in reversed(messages) if said["role"] == "user")
        result = json.loads(messages[-1]["content"]) if messages[-1]["role"] == "tool" else None
        wanted = scripted_calls(request.system, report, result) if request.tools else []
        calls = [
            Call(call.name, compact(call.arguments), f"call_{len(messages)}_{index}")
            for index, call in enumerate(wanted)
        ]
        written = [
            {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": c.arguments}}
            for c in calls
        ]
        sent = compact([request.system, [vars(tool) for tool in request.tools], messages])
        usage: Json = {
            "tokens_in": round(len(sent) / CHARACTERS_PER_TOKEN),
            "tokens_out": round(len(compact(written)) / CHARACTERS_PER_TOKEN),
        }
        return compact({"usage": usage, "tool_calls": written})

    def charges(self, response: Any) -> Charges:
        return Charges(response["usage"], model="script")

    def reply(self, response: Any, request: Request) -> Reply:
        written = response["tool_calls"]
        calls = [Call(**call["function"], id=call["id"]) for call in written]
        text = "" if calls else "(A script has nothing to say.)"
        return Reply(
            text, calls, native=[{"role": "assistant", "content": text, "tool_calls": written}]
        )


@dataclass(frozen=True)
class Rehearsal(Model):
    """See `rehearsal`."""

    def header_notes(self, setup: Json) -> Json:
        return super().header_notes(setup) | REHEARSAL_NOTES

    def connect(self) -> Adapter:
        return _Script(self, Access())


@checked
def rehearsal(price: Any = 0, label: Label | None = None) -> Model:
    """Make a stand-in `Model` that needs no key, for trying out a study before paying for it.

    It is `baseline/tuned` behind a model's interface. Requests, journals and budgets work as for a
    real model, in English games at the stand. It ignores the forecast, and plays custom rules as
    if they were the released ones.

    - `price` is pretend money, for watching a budget work: dollars per million tokens, such as
      `{"input": 2, "output": 10}`. Keep such runs in a store of their own.
    - `label` is its name in tables and figures.
    """
    return Rehearsal(REHEARSAL, price=price, label=label)
