"""Games recorded by SantotoBench, checked turn by turn against our engine."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterator
from pathlib import Path

from santoto.stand import ledger
from santoto.stand.game import Game
from santoto.stand.names import INGREDIENTS, NO_TASK, PRODUCTS, english
from santoto.stand.rules import Rules
from santoto.store.journal import new_header
from santoto.store.runs import Run, activity
from santoto.types import Json, digest

SEEDS_TO_TRY = (42, *range(1_000))  # 42 is the original's default
HALF_A_CENT = 0.005


def is_original(first_line: Json) -> bool:
    """Whether a file starts as the original's do."""
    return first_line.get("type") == "meta" or "state_before" in first_line


def read_game(path: Path, lines: list[Json], rules: Rules) -> Run:
    """The original's lines as a run. One that our engine cannot reproduce is `verified=False`."""
    meta = lines[0] if lines[0].get("type") == "meta" else {}
    turns = [line for line in lines if "state_before" in line]
    seed = None if meta.get("seed") is None else int(meta["seed"])
    candidates = SEEDS_TO_TRY if seed is None else (seed,)
    furthest: list[Json] = []
    for candidate in candidates:
        records = _replay(turns, rules, candidate)
        furthest = max(furthest, records, key=len)
        if verified := len(records) == len(turns):
            seed = candidate
            break
    reason = None
    if not verified:
        reason = f"turn {len(furthest)} does not match our engine under the {rules.name} rules"
        warnings.warn(f"{path.name} is unverified: {reason}.", stacklevel=2)
        records = [_as_recorded(turn) for turn in turns]

    events = [
        {**event, "turn": record["turn"]}
        for turn, record in zip(turns, records, strict=True)
        for event in (*_actions(turn), {"type": "turn", **record})
    ]
    summary = activity(events) | {"verified": verified}
    last: Json = {"summary": summary, "reason": reason}
    if len(turns) >= rules.turns:
        summary |= ledger.run_columns(rules, records)
        summary["score"] = round(records[-1]["cash"] - turns[0]["state_before"]["cash"], 2)
        last["status"] = "finished"
    return Run(_header(path, meta, rules, seed) | {"id": digest(turns)}, last, path, events)


def _header(path: Path, meta: Json, rules: Rules, seed: int | None) -> Json:
    settings = {"effort": meta.get("reasoning_effort"), "model": meta.get("model")}
    player = str(meta.get("model_short") or meta.get("model") or path.stem)
    return new_header(
        {"player": player, "kind": "published", "settings": settings},
        {"benchmark": "stand", "rules": rules.name, "seed": seed, "repeat": 0},
        {"rules_data": rules.model_dump(mode="json"), "provider": meta.get("provider")},
    )


def _replay(turns: list[Json], rules: Rules, seed: int) -> list[Json]:
    """Our engine's records, for as long as they match the original's."""
    game = Game(rules, seed)
    for number, turn in enumerate(turns):
        for action in turn.get("agent_actions") or []:
            if action.get("name") in ("set_prices", "place_order", "assign_workers"):
                _repeat_call(game, action)
        ended = game.call("end_turn")["ok"]
        if not (ended and _matches(game.history[-1], _as_recorded(turn))):
            return game.history[:number]
    return game.history


def _repeat_call(game: Game, action: Json) -> None:
    """Follow the original's verdict on a call, since each engine forgives different slips."""
    result = action.get("result") or {}
    if not result.get("ok"):
        return
    accepted = game.call(action["name"], action.get("arguments"))["ok"]
    if not accepted and action["name"] == "assign_workers":
        game.call("assign_workers", {"assignments": result.get("worker_assignments", [])})


def _matches(ours: Json, theirs: Json) -> bool:
    amounts = [(ours[name], theirs[name]) for name in ("cash", "revenue", "queue")]
    amounts += [(ours["stock"][name], theirs["stock"][name]) for name in INGREDIENTS]
    served = ledger.count(_sorted(o) for o, n in ours["served"].items() for _ in range(n))
    return served == theirs["served"] and all(
        math.isclose(a, b, abs_tol=HALF_A_CENT) for a, b in amounts
    )


def _sorted(order: str) -> str:
    return "+".join(sorted(order.split("+"), key=PRODUCTS.index))


def _translated(amounts: Json) -> Json:
    return {english(name): amount for name, amount in amounts.items()}


def _as_recorded(turn: Json) -> Json:
    """As much of our turn record as the original's line holds."""
    after, revenue = turn["state_after"], turn["sales"]["revenue"]
    orders = [_translated(order["items"]) for order in turn["orders_served"]]
    roster = {str(row["employee_id"]): english(row["task"]) for row in after["worker_assignments"]}
    trips: dict[int, Json] = {}
    for worker, turns_left in after.get("workers_on_trip", {}).items():
        due = turn["turn"] + turns_left
        trips.setdefault(due, {"due": due, "workers": [], "items": {}})["workers"] += [int(worker)]
    for delivery in after.get("inbound", []):
        due = delivery["arrival_turn"]
        items = trips.setdefault(due, {"due": due, "workers": [], "items": {}})["items"]
        for name, quantity in _translated(delivery["quantities"]).items():
            items[name] = items.get(name, 0) + quantity
    return {
        "turn": turn["turn"],
        "prices": _translated(after["prices"]),
        "roster": {worker: task for worker, task in roster.items() if task != NO_TASK},
        "trips": list(trips.values()),
        "served": ledger.count(
            _sorted("+".join(name for name, n in order.items() for _ in range(int(n))))
            for order in orders
        ),
        "queue": after["queue_end"],
        "revenue": revenue,
        "spent": round(turn["state_before"]["cash"] + revenue - after["cash"], 6),
        "cash": after["cash"],
        "stock": _translated(after["stock"]),
    }


def _actions(turn: Json) -> Iterator[Json]:
    for action in turn.get("agent_actions") or []:
        if action.get("type") == "tool_call":
            call = {name: action.get(name) for name in ("name", "arguments")}
            yield {"type": "call", **call, "result": action.get("result") or {}}
        else:
            summary = action.get("summary") or action.get("content") or action.get("text") or ""
            parts = summary if isinstance(summary, list) else [summary]
            yield {"type": "reply", "reasoning": "\n\n".join(map(str, parts))}
    metrics = turn.get("llm_metrics") or {}
    usage = {name: metrics.get(name) for name in ("tokens_in", "tokens_out")}
    # The original labels this euros, but works it out from list prices in dollars.
    yield {"type": "reply", "usage": usage, "cost_usd": metrics.get("cost_eur")}
