"""Proving an adapter against the live service, for about a cent."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence

from santoto.harness.agent import Conversation, play
from santoto.harness.episode import Episode, Message
from santoto.models.model import Model
from santoto.store.events import replies_in
from santoto.store.header import Header
from santoto.store.journal import Journal
from santoto.store.summary import activity
from santoto.types import Call, Json, Reply, Tool

BUDGET = 0.02
MAX_REQUESTS = 4
_PARAMETERS = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}
_TOOL = Tool("note", "Write a number down.", _PARAMETERS)


class _TwoTurns(Episode):
    """The second turn sends back the first one's reasoning, call and result."""

    def begin(self) -> Message:
        return Message(f"Call note with n = {17 + self.turn} * 3.", new_turn=True)

    def carry_out(self, calls: Sequence[Call]) -> list[Json]:
        self.turn += 1
        return [{"ok": True} for _ in calls]

    def follow_up(self, reply: Reply) -> Message:
        events = self.journal.events
        is_spent = (activity(events)["cost_usd"] or 0) > BUDGET
        self.done = self.turn >= 2 or len(replies_in(events)) >= MAX_REQUESTS or is_spent
        return self.begin()

    def seal(self) -> None:
        """It has no score."""


def check(model: Model) -> tuple[bool, str]:
    """Whether a model made a tool call in each of two turns, and an account of it.

    Errors are not retried, and no request follows once two cents are spent.
    """
    model = dataclasses.replace(model, max_tokens=model.max_tokens or 2048)
    journal = Journal(Header.new(model.setup, {"benchmark": "check", "seed": 0, "repeat": 0}))
    adapter, episode = model.connect(), _TwoTurns(journal)
    try:
        play(episode, Conversation(adapter, "Use the tool.", [_TOOL], journal, type(adapter).send))
    finally:
        adapter.close()
    replies = replies_in(journal.events)
    totals, passed = activity(replies), episode.turn >= 2
    cost = "unknown" if totals["cost_usd"] is None else f"${totals['cost_usd']:.4f}"
    return passed, (
        f"{model.name} {'works' if passed else 'answers, but did not call the tool in both turns'}."
        f"\nAnswered as: {replies[-1].model}"
        f"\nReplies: {', '.join(reply.outcome for reply in replies)}"
        f"\nReasoning recorded: {'yes' if any(reply.reasoning for reply in replies) else 'no'}"
        f"\nTokens: {totals['tokens_in']} in, {totals['tokens_out']} out. Cost: {cost}"
    )
