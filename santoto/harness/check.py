"""Proving an adapter against the live service, for about a cent."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence

from santoto.harness.agent import Conversation, play
from santoto.harness.episode import Episode, Message
from santoto.harness.inspection import FILLER, NOTE
from santoto.models.adapter import Adapter, Request
from santoto.models.faults import Fault
from santoto.models.model import Model
from santoto.models.window import FIX
from santoto.store.events import FailureEvent, replies_in
from santoto.store.header import Header
from santoto.store.journal import Journal
from santoto.store.summary import activity
from santoto.types import Call, Json, Reply

BUDGET = 0.02
MAX_REQUESTS = 4
MAX_TOKENS = 2048
PROBE_WORDS = 20_000  # a terse game's history is about this long by closing time
FEWEST_PROBE_WORDS = 5_000  # just over Ollama's default window
FEWEST_TOKENS_PER_WORD = 0.85  # a lower count means that the prompt was cut
_FILLER = FILLER * 50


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

    A server that may cut prompts silently is also sent a long one. Errors are not retried, and no
    request follows once two cents are spent.
    """
    model = dataclasses.replace(model, max_tokens=model.max_tokens or MAX_TOKENS)
    journal = Journal(Header.new(model.setup, {"benchmark": "check", "seed": 0, "repeat": 0}))
    adapter, episode = model.connect(), _TwoTurns(journal)
    try:
        play(episode, Conversation(adapter, "Use the tool.", [NOTE], journal, type(adapter).send))
        is_cut, window = _probe(adapter, journal) if adapter.may_be_imitation else (False, "")
    finally:
        adapter.close()
    replies, totals = replies_in(journal.events), activity(journal.events)
    if episode.turn < 2:
        verdict = "answers, but did not call the tool in both turns"
    elif is_cut:
        verdict = "answers, but its server cuts long prompts without saying so"
    else:
        verdict = "works"
    cost = "unknown" if totals["cost_usd"] is None else f"${totals['cost_usd']:.4f}"
    lines = [
        f"{model.name} {verdict}.",
        f"Answered as: {replies[-1].model}",
        f"Replies: {', '.join(reply.outcome for reply in replies)}",
        f"Reasoning recorded: {'yes' if any(reply.reasoning for reply in replies) else 'no'}",
        f"Context: {window}" if window else "",
        f"Tokens: {totals['tokens_in']} in, {totals['tokens_out']} out. Cost: {cost}",
    ]
    return verdict == "works", "\n".join(filter(None, lines))


def _probe(adapter: Adapter, journal: Journal) -> tuple[bool, str]:
    """Whether a long history is cut, and what was seen. Every word is at least one token."""
    rounds = _affordable_words(adapter, activity(journal.events)) // len(_FILLER.split())
    words = rounds * len(_FILLER.split())
    if words < FEWEST_PROBE_WORDS:
        return False, "not tried, since a long prompt would cost over two cents"

    def note(bill: Reply, why: str) -> None:
        journal.append(FailureEvent.of(bill, 0, "reply", why))

    earlier = {(reply.usage or {}).get("tokens_in") for reply in replies_in(journal.events)}
    history = [adapter.user(_FILLER), {"role": "assistant", "content": "Noted."}] * rounds
    messages = [*history, adapter.user("Say OK.")]
    try:
        reply = adapter.send(
            Request("Answer in one word.", [], messages, "check", on_billed_failure=note)
        )
    except Fault as fault:
        if fault.kind == "context_full":
            return False, f"under {words:,} tokens, so a game would lose its history. {FIX}"
        return False, f"a prompt of {words:,} words brought no reply: {fault}"
    note(reply, "only its count was wanted")
    counted = reply.usage.get("tokens_in")
    if counted is None or {counted} == earlier:
        return False, "unknown, since the server does not count tokens"
    if counted < FEWEST_TOKENS_PER_WORD * words:
        return True, f"only {counted:,} tokens were read of a prompt of {words:,} words. {FIX}"
    return False, f"a prompt of {counted:,} tokens was read whole"


def _affordable_words(adapter: Adapter, spent: Json) -> int:
    if spent["cost_usd"] == 0:
        return PROBE_WORDS
    if spent["cost_usd"] is None or not spent["tokens_in"]:
        return PROBE_WORDS if adapter.is_on_this_machine else FEWEST_PROBE_WORDS
    at_most_a_word = spent["cost_usd"] / spent["tokens_in"]
    return min(int((BUDGET - spent["cost_usd"]) / at_most_a_word), PROBE_WORDS)
