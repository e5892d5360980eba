"""A script's game on our engine, written down in the original's format. No model played it."""

import json
from collections import Counter
from pathlib import Path

import santoto as st
from santoto.stand.names import SPANISH

CREW = {1: "serve", 2: "fry", 3: "fry", 4: "open_cider"}
ROSTER = [{"employee_id": worker, "task": SPANISH[task]} for worker, task in CREW.items()]


def spanish(amounts):
    return {SPANISH.get(name, name): amount for name, amount in amounts.items()}


def calls(turn, price):
    if turn == 0:
        yield "assign_workers", {"assignments": ROSTER}
        yield "set_prices", {"prices": [{"product": "pintxo", "price": price}]}
    if turn % 6 == 2:
        basket = [{"ingredient": "pan", "quantity": 15}, {"ingredient": "sidra", "quantity": 4}]
        yield "place_order", {"items": basket, "workers": [8]}
    if turn == 3:
        yield "place_order", {"items": [], "workers": [99]}
    yield "end_turn", {}


def played(seed, price=3):
    engine = st.Game(seed=seed)
    while not engine.done:
        for call in list(calls(engine.turn, price)):
            engine.call(*call)
    return engine


def game(seed, price=3):
    meta = {"model": "test-script", "provider": "test", "reasoning_effort": None, "seed": seed}
    lines, engine = [{"type": "meta", **meta}], st.Game(seed=seed)
    while not engine.done:
        turn, before = engine.turn, {"cash": engine.cash}
        actions = [{"type": "reasoning", "summary": ["A script's plan."]}]
        for name, arguments in calls(turn, price):
            result = {"ok": engine.call(name, arguments)["ok"]}
            if name == "assign_workers":
                result["worker_assignments"] = ROSTER
            call = {"name": name, "arguments": arguments, "result": result}
            actions.append({"type": "tool_call", **call})
        lines.append({"turn": turn, "state_before": before, "agent_actions": actions})
        lines[-1] |= outcome(engine.history[-1])
    return lines


def outcome(record):
    orders = [order for order, count in record["served"].items() for _ in range(count)]
    trips = record["trips"]
    return {
        "orders_served": [{"items": spanish(Counter(order.split("+")))} for order in orders],
        "sales": {"revenue": record["revenue"]},
        "state_after": {
            "cash": record["cash"],
            "stock": spanish(record["stock"]),
            "inbound": [
                {"arrival_turn": t["due"], "quantities": spanish(t["items"])} for t in trips
            ],
            "prices": spanish(record["prices"]),
            "queue_end": record["queue"],
            "worker_assignments": ROSTER,
            "workers_on_trip": {w: t["due"] - record["turn"] for t in trips for w in t["workers"]},
        },
        "llm_metrics": {"tokens_in": 100, "tokens_out": 10, "cost_eur": 0.01},
    }


def save(lines, name):
    Path(name).write_text("".join(json.dumps(line) + "\n" for line in lines), "utf-8")
    return name
