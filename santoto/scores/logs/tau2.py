"""tau2-bench's results."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from santoto.scores import cells
from santoto.scores.logs.log import Attempt, Log, part, text_of, with_never_run

NOT_THE_AGENTS_FAULT = {"infrastructure_error", "user_error", "unexpected_error"}
# Leaving out an agent's own failures would flatter it, so their rewards count.
AGENTS_OWN_ENDINGS = {
    "user_stop",
    "agent_stop",
    "max_steps",
    "timeout",
    "too_many_errors",
    "agent_error",
    "context_window_exceeded",
}


def read(path: Path, record: dict[str, Any]) -> list[Log]:
    info = record["info"]
    agent, user = part(info, "agent_info"), part(info, "user_info")
    simulations = record.get("simulations") or [
        json.loads(text_of(file)) for file in sorted(path.parent.glob("simulations/*.json"))
    ]
    attempts = [_attempt(simulation) for simulation in simulations]
    trials = range(info.get("num_trials") or 1)
    tasks = [task["id"] for task in record.get("tasks") or []]
    log = Log(
        path,
        tool="tau2-bench",
        model=agent.get("llm") or agent["implementation"],
        eval=part(info, "environment_info").get("domain_name") or "tau2",
        attempts=with_never_run(path, attempts, tasks, trials),
        id=repr([record.get("timestamp"), user, [s.get("id") for s in simulations], attempts]),
        settings={
            **part(agent, "llm_args"),
            "agent": agent.get("implementation"),
            "max_steps": info.get("max_steps"),
        },
    )
    for attempt in log.attempts:
        attempt.columns["user"] = user.get("llm") or user.get("implementation")
    endings = {simulation.get("termination_reason") for simulation in simulations}
    for ending in sorted(endings - AGENTS_OWN_ENDINGS - NOT_THE_AGENTS_FAULT - {None}):
        treatment = "have no score" if cells.is_failure(ending) else "count"
        log.warn(f"the termination reason {ending!r} is unknown; such trials {treatment}")
    return [log]


def _attempt(simulation: dict[str, Any]) -> Attempt:
    ending = simulation.get("termination_reason")
    attempt = Attempt(
        str(simulation["task_id"]),
        int(simulation.get("trial") or 0),
        {"reward": part(simulation, "reward_info").get("reward")},
        columns={
            "seed": simulation.get("seed"),
            "cost_usd": simulation.get("agent_cost") or None,  # 0 is written for an unknown price
            "termination_reason": ending,
        },
    )
    if ending not in AGENTS_OWN_ENDINGS and cells.is_failure(ending):
        attempt.status, attempt.reason = "failed", ending
    messages = simulation.get("messages") or []
    if usages := [m["usage"] for m in messages if m.get("role") == "assistant" and m.get("usage")]:
        attempt.columns["tokens_in"] = sum(u.get("prompt_tokens") or 0 for u in usages)
        attempt.columns["tokens_out"] = sum(u.get("completion_tokens") or 0 for u in usages)
    return attempt
