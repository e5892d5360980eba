"""Proving an adapter against the live service, for about a cent."""

from __future__ import annotations

import dataclasses
import tempfile
from collections.abc import Sequence
from pathlib import Path

from santoto.harness.agent import Conversation, Message, converse
from santoto.models.adapter import Adapter, Request
from santoto.models.model import Model
from santoto.store.journal import Journal, new_header
from santoto.store.runs import activity
from santoto.types import Call, Json, Reply, Tool

BUDGET = 0.02
MAX_REQUESTS = 4
_PARAMETERS = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}
_TOOL = Tool("note", "Write a number down.", _PARAMETERS)


class _TwoTurns:
    """The second turn sends back the first one's reasoning, call and result."""

    def __init__(self) -> None:
        self.turn = self.requests = 0

    @property
    def done(self) -> bool:
        return self.turn >= 2 or self.requests >= MAX_REQUESTS

    def opening(self) -> Message:
        return Message(f"Call note with n = {17 + self.turn} * 3.", new_turn=True)

    def carry_out(self, calls: Sequence[Call]) -> list[Json]:
        self.turn += 1
        return [{"ok": True} for _ in calls]

    def follow_up(self, reply: Reply) -> Message:
        self.requests += 1
        return self.opening()


def check(model: Model) -> tuple[bool, str]:
    """Whether a model made a tool call in each of two turns, and an account of it.

    Errors are not retried, and no request follows once two cents are spent.
    """
    model = dataclasses.replace(model, max_tokens=model.max_tokens or 2048)
    adapter, episode = model.connect(), _TwoTurns()
    header = new_header(model.setup, {"seed": 0, "repeat": 0}, {})
    with tempfile.TemporaryDirectory() as folder, Journal(Path(folder), header) as journal:

        def send(adapter: Adapter, request: Request) -> Reply:
            reply = adapter.send(request)
            if (activity(journal.events)["cost_usd"] or 0) + (reply.cost_usd or 0) > BUDGET:
                episode.requests = MAX_REQUESTS
            return reply

        try:
            converse(
                episode, Conversation(adapter, "Use the tool.", [_TOOL], journal, send), journal
            )
        finally:
            adapter.close()
    replies = [event for event in journal.events if event["type"] == "reply"]
    totals, passed = activity(replies), episode.turn >= 2
    cost = "unknown" if totals["cost_usd"] is None else f"${totals['cost_usd']:.4f}"
    return passed, (
        f"{model.name} {'works' if passed else 'answers, but did not call the tool in both turns'}."
        f"\nAnswered as: {replies[-1]['model']}"
        f"\nReplies: {', '.join(reply['outcome'] for reply in replies)}"
        f"\nReasoning recorded: {'yes' if any(r['reasoning'] for r in replies) else 'no'}"
        f"\nTokens: {totals['tokens_in']} in, {totals['tokens_out']} out. Cost: {cost}"
    )
