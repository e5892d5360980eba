"""Proving an adapter against the live service, for about a cent."""

from __future__ import annotations

from contextlib import closing
from dataclasses import replace

from santoto.display import dollars
from santoto.harness.inspection import LARGER_WINDOW, NO_TOOLS, NOTE, least_count, long_prompt
from santoto.harness.ordering import Orders
from santoto.models.adapter import Adapter, Request
from santoto.models.faults import Fault
from santoto.models.model import Model
from santoto.store.events import ReplyEvent, replies_in
from santoto.store.header import Header
from santoto.store.journal import Journal
from santoto.store.summary import activity, spent_in
from santoto.types import Json

BUDGET = 0.02
MAX_REQUESTS = 4
MAX_TOKENS = 2048
MOST_WORDS = 20_000  # a terse game's history is about this long by closing time
FEWEST_WORDS = 5_000  # just over Ollama's default window


def check(model: Model) -> tuple[bool, str]:
    """Whether a model made a tool call in each of two turns, and an account of it.

    A server that may cut prompts silently is also sent a long one. Errors are not retried, and no
    request follows once two cents are spent.
    """
    model = replace(model, max_tokens=model.max_tokens or MAX_TOKENS)
    journal = Journal(Header.new(model.setup, {"benchmark": "check", "seed": 0, "repeat": 0}))
    with closing(model.connect()) as adapter:
        orders = Orders(adapter, journal, type(adapter).send, "reply")
        turns = _play(adapter, orders, journal)
        is_cut, context = _probe(adapter, orders, journal)
    replies, totals = replies_in(journal.events), activity(journal.events)
    if adapter.may_be_imitation and all(r.outcome in ("text_only", "empty") for r in replies):
        verdict = f"answers, but {NO_TOOLS}"
    elif turns < 2:
        verdict = "answers, but did not call the tool in both turns"
    elif is_cut:
        verdict = "answers, but its server cuts long prompts without saying so"
    else:
        verdict = "works"
    cost = dollars(totals["cost_usd"])
    lines = [
        f"{model.name} {verdict}.",
        f"Answered as: {replies[-1].model}",
        f"Replies: {', '.join(reply.outcome for reply in replies)}",
        f"Reasoning recorded: {'yes' if any(reply.reasoning for reply in replies) else 'no'}",
        f"Context: {context}" if context else "",
        f"Tokens: {totals['tokens_in']} in, {totals['tokens_out']} out. Cost: {cost}",
    ]
    return verdict == "works", "\n".join(filter(None, lines))


def _play(adapter: Adapter, orders: Orders, journal: Journal) -> int:
    """Count the turns with a call. The second sends back the first's reasoning, call and result."""
    messages: list[Json] = []
    turns = 0
    for _ in range(MAX_REQUESTS):
        messages = [*messages, adapter.user(f"Call note with n = {17 + turns} * 3.")]
        reply = orders.buy(Request("Use the tool.", [NOTE], messages, journal.header.id), turns)
        journal.append(ReplyEvent.of(replace(reply, billed=True), turns))
        messages = messages + reply.native
        if reply.outcome == "ok":
            messages += adapter.results([(call, {"ok": True}) for call in reply.calls])
            turns += 1
        if turns == 2 or spent_in(journal.events) > BUDGET:
            break
    return turns


def _probe(adapter: Adapter, orders: Orders, journal: Journal) -> tuple[bool, str]:
    """Whether a long history is cut, and what was seen."""
    if not adapter.may_be_imitation:
        return False, ""
    words = _affordable_words(adapter, activity(journal.events))
    if words < FEWEST_WORDS:
        return False, "not tried, since a long prompt would cost over two cents"
    probe = long_prompt(adapter, words, journal.header.id)
    try:
        reply = orders.buy_one(probe, 0)
    except Fault as fault:
        if fault.kind == "context_full":
            return False, f"under {words:,} tokens, so a game would lose history. {LARGER_WINDOW}"
        return False, f"a prompt of {words:,} words brought no reply: {fault}"
    orders.write_off(reply, 0, "only its count was wanted")
    read = reply.usage.get("tokens_in")
    earlier = {(each.usage or {}).get("tokens_in") for each in replies_in(journal.events)}
    if read is None or earlier == {read}:
        return False, "unknown, since the server does not count tokens"
    if read < least_count(probe):
        return True, f"only {read:,} tokens were read of {words:,} words. {LARGER_WINDOW}"
    return False, f"a prompt of {read:,} tokens was read whole"


def _affordable_words(adapter: Adapter, spent: Json) -> int:
    if spent["cost_usd"] == 0:
        return MOST_WORDS
    if spent["cost_usd"] is None or not spent["tokens_in"]:
        return MOST_WORDS if adapter.is_on_this_machine else FEWEST_WORDS
    at_most_a_word = spent["cost_usd"] / spent["tokens_in"]
    return min(int((BUDGET - spent["cost_usd"]) / at_most_a_word), MOST_WORDS)
