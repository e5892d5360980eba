"""A script behind the real interface, for trying out a study before paying for it."""

from __future__ import annotations

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from typing import Any

from santoto.harness.budget import CHARACTERS_PER_TOKEN
from santoto.models.model import Model
from santoto.stand.players.baselines import tuned
from santoto.stand.rulesfile import as_rules
from santoto.types import Call, Json, compact

_CLASSIC, _FAIR = as_rules("classic").briefing, as_rules("fair").briefing
_TURN_AT = {_CLASSIC.time(turn): turn for turn in range(96)}


def scripted_calls(system: str, report: str, result: Json | None) -> list[Call]:
    """`baseline/tuned` as a model would play it: look at the status, then act and end the turn."""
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
    clock = re.findall(r"\d\d:\d\d", report)
    tuned(SimpleNamespace(turn=_TURN_AT[clock[0]], call=note, **told))  # type: ignore[arg-type]
    return [*calls, Call("end_turn", {})]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["content-length"]))
        messages = json.loads(body)["messages"]
        report = next(m["content"] for m in reversed(messages) if m["role"] == "user")
        result = json.loads(messages[-1]["content"]) if messages[-1]["role"] == "tool" else None
        try:
            calls = [
                {"function": {"name": call.name, "arguments": compact(call.arguments)}}
                for call in scripted_calls(messages[0]["content"], report, result)
            ]
        except LookupError:
            self._respond(400, {"error": "The rehearsal plays only the stand, in English."})
            return
        usage = {
            "prompt_tokens": round(len(body) / CHARACTERS_PER_TOKEN),
            "completion_tokens": round(len(compact(calls)) / CHARACTERS_PER_TOKEN),
        }
        choices = [{"message": {"tool_calls": calls}}]
        self._respond(200, {"model": "script", "choices": choices, "usage": usage})

    def _respond(self, status: int, answer: Json) -> None:
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(compact(answer).encode())

    def log_message(self, *_: Any) -> None:
        pass


def rehearsal(price: Any = 0) -> Model:
    """A stand-in `Model` that needs no key: `baseline/tuned` behind a server on this machine.

    Requests, journals and budgets work as for a real model, in English games at the stand. It
    ignores the forecast, and plays custom rules as if they were the released ones.
    `price` is pretend money, for watching a budget work; keep such runs in a store of their own.
    """
    server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}/v1"
    return Model("local/scripted-rehearsal", base_url=url, api_key="unused-key", price=price)
