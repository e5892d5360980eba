"""Buying replies, so that the journal counts every request that was sent."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from santoto.harness.budget import TYPICAL_REPLY_TOKENS
from santoto.models.adapter import Adapter, Request
from santoto.models.faults import Fault
from santoto.models.prices import Usage
from santoto.store.events import (
    AwaitedEvent,
    FailureEvent,
    PartEvent,
    ReplyEvent,
    Seat,
    StopEvent,
    UnbilledEvent,
)
from santoto.store.journal import Journal
from santoto.types import Reply, compact

Send = Callable[[Adapter, Request], Reply]
FEWEST_CHARACTERS_PER_TOKEN = 3  # so that estimates err high
MAX_PARTS = 16  # of one reply


class Orders:
    """One seat's requests to one model."""

    def __init__(self, adapter: Adapter, journal: Journal, send: Send, seat: Seat) -> None:
        self._adapter, self._journal, self._send, self._seat = adapter, journal, send, seat
        self._last_counted: tuple[Request, Usage] | None = None
        self._longest_reply = TYPICAL_REPLY_TOKENS

    def buy(self, request: Request, turn: int) -> Reply:
        """A whole reply, which the caller must record or write off."""
        parts = self._recorded_parts()
        while len(parts) < MAX_PARTS:
            continuation = parts[-1].continuation if parts else None
            reply = self.buy_one(replace(request, continuation=continuation), turn)
            if not reply.continuation:
                self.recall(request, reply)
                return self._joined([part.reply for part in parts], reply) if parts else reply
            part = PartEvent.of(replace(reply, billed=True), turn, f"part_of_{self._seat}")
            parts.append(self._journal.append(part, durable=True))
        raise Fault("rejected", f"its reply was not finished after {MAX_PARTS} requests")

    def buy_one(self, request: Request, turn: int) -> Reply:
        """One response, likewise."""

        def note_sending() -> None:
            bill = self._estimated(request, Reply(served=self._adapter.served))
            fields = {name: getattr(bill, name) for name in ("usage", "estimate_usd", "served")}
            fields |= {"type": f"awaited_{self._seat}", "turn": turn}
            self._journal.append(AwaitedEvent.model_validate(fields))

        watched = replace(
            request,
            on_sending=note_sending,
            on_turned_away=lambda: self._journal.append(UnbilledEvent()),
            on_billed_failure=lambda b, why: self.write_off(self._estimated(request, b), turn, why),
        )
        return self._estimated(request, self._send(self._adapter, watched))

    def write_off(self, bill: Reply, turn: int, why: str) -> None:
        """Record the bill of a response that will not be acted on."""
        if bill.caveat:
            self._journal.add_caveat(bill.caveat)
        self._journal.append(FailureEvent.of(bill, turn, self._seat, why, bill.text), durable=True)

    def recall(self, request: Request, reply: Reply) -> None:
        """Learn from a reply's counts, for the estimates to come."""
        self._longest_reply = max(self._longest_reply, reply.usage.get("tokens_out") or 0)
        if reply.usage.get("tokens_in"):
            self._last_counted = request, reply.usage

    def _recorded_parts(self) -> list[PartEvent]:
        """Those of a reply that a pause or a kill cut short. A failed one starts afresh."""
        parts: list[PartEvent] = []
        for event in reversed(self._journal.events):
            if isinstance(event, PartEvent):
                parts.insert(0, event)
            elif isinstance(event, ReplyEvent) or (
                isinstance(event, StopEvent) and event.status == "failed"
            ):
                break
        return parts

    def _joined(self, earlier: list[Reply], last: Reply) -> Reply:
        parts = [*earlier, last]
        whole = replace(
            last,
            text="".join(part.text for part in parts),
            calls=[call for part in parts for call in part.calls],
            reasoning="\n\n".join(filter(None, (part.reasoning for part in parts))),
            outcome="ok" if last.outcome in ("text_only", "empty") else last.outcome,
        )
        return replace(whole, native=self._adapter.joined(parts) if whole.usable else [])

    def _estimated(self, request: Request, bill: Reply) -> Reply:
        """The bill, with estimates if it has no counts. A price of 0 may yet be corrected."""
        has_counts = None not in map(bill.usage.get, ("tokens_in", "tokens_out"))
        if has_counts or (bill.served or {}).get("stated"):
            return bill
        read, cached = bill.usage.get("tokens_in"), bill.usage.get("tokens_cached")
        if read is None:
            read, cached = self._likely_prompt(request)
        written = len(compact(bill.native or [bill.text, bill.reasoning]))
        likely = max(written // FEWEST_CHARACTERS_PER_TOKEN, self._longest_reply)
        usage = bill.usage | {
            "estimated_in": read,
            "estimated_cached": cached,
            "estimated_out": bill.usage.get("tokens_out") or likely,
        }
        estimate = self._adapter.model.estimate(usage)
        return replace(bill, usage=usage, cost_usd=None, estimate_usd=estimate)

    def _likely_prompt(self, request: Request) -> tuple[int, int]:
        """Its tokens, and those of them that are cached: the last count, and what is new since."""
        if self._last_counted:
            last, usage = self._last_counted
            known, counted = len(last.messages), usage["tokens_in"] or 0
            if (request.system, request.messages[:known]) == (last.system, last.messages):
                added = len(compact(request.messages[known:])) // FEWEST_CHARACTERS_PER_TOKEN
                is_cached = usage.get("tokens_cached") or usage.get("tokens_cache_write")
                return counted + added, counted if is_cached else 0
        sent = compact([request.system, [vars(tool) for tool in request.tools], request.messages])
        return len(sent) // FEWEST_CHARACTERS_PER_TOKEN, 0
