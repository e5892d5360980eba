"""What follows from a run's events: its requests, what they cost, and its columns."""

from __future__ import annotations

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import get_args

from santoto.store.benchmark import Mismatch, benchmark_of
from santoto.store.events import (
    AskEvent,
    AwaitedEvent,
    Bill,
    CallEvent,
    CaveatEvent,
    EndEvent,
    Event,
    ReplyEvent,
    RevisionEvent,
    Seat,
    TurnEvent,
    UnbilledEvent,
    bills_in,
    only,
    replies_in,
)
from santoto.store.header import Header
from santoto.types import Json, Outcome


def settled(lines: Iterable[Event]) -> list[Event]:
    """A journal's lines as its events: answered requests are gone, and costs are corrected."""
    events: list[Event] = []
    awaited: list[AwaitedEvent] = []
    for line in lines:
        add_line(events, awaited, line)
    return events


def add_line(events: list[Event], awaited: list[AwaitedEvent], line: Event) -> None:
    """Add one line to the events so far. A request stays among them only if nothing answers it."""
    if awaited and (type(line) is UnbilledEvent or _answers_a_request(line)):
        request = awaited.pop()
        del events[next(i for i in reversed(range(len(events))) if events[i] is request)]
    if type(line) is AwaitedEvent:
        awaited.append(line)
    elif type(line) is RevisionEvent and line.costs is not None:
        for bill, (cost, estimate) in zip(bills_in(events), line.costs, strict=True):
            bill.cost_usd, bill.estimate_usd = cost, estimate
    if type(line) is not UnbilledEvent:
        events.append(line)


def _answers_a_request(line: Event) -> bool:
    return type(line) is not AwaitedEvent and isinstance(line, Bill) and line.served is not None


def best_figures(bills: Sequence[Bill]) -> list[float | None]:
    """Each bill's cost or estimate. None is a model without a price."""
    return [
        _estimate(bills, place) if bill.cost_usd is None else bill.cost_usd
        for place, bill in enumerate(bills)
    ]


def _estimate(bills: Sequence[Bill], place: int) -> float | None:
    bill = bills[place]
    if isinstance(bill, ReplyEvent) and bill.estimate_usd is not None:
        return bill.estimate_usd
    # A lost request is sent again, so the next bill is for the very same prompt.
    alike = (other for other in bills[place + 1 :] if _is_known_and_alike(other, bill))
    nearest = next(alike, None)
    if nearest is None and bill.estimate_usd is None:
        alike = (other for other in reversed(bills[:place]) if _is_known_and_alike(other, bill))
        nearest = next(alike, None)
    if nearest is None:
        return bill.estimate_usd
    return max(nearest.cost_usd or 0.0, bill.estimate_usd or 0.0)


def _is_known_and_alike(other: Bill, bill: Bill) -> bool:
    if other.cost_usd is None or other.seat != bill.seat:
        return False
    if other.served and bill.served:
        return bool(other.served["name"] == bill.served["name"])
    return getattr(bill, "asked", None) in (None, getattr(other, "asked", None))


def spent_in(events: Iterable[Event]) -> float:
    """What these events count against a budget."""
    return sum(filter(None, best_figures(bills_in(events))))


TOKENS = ("tokens_in", "tokens_cached", "tokens_out", "tokens_reasoning")
COSTS = ("cost_usd", "user_cost_usd")
ESTIMATES = ("cost_estimated_usd", "user_cost_estimated_usd")
TOLERANCE = 2e-8  # costs are rounded to eight places, and may round either way


def summarise(header: Header, events: Sequence[Event], status: str) -> Json:
    """A run's totals, and its benchmark's columns."""
    summary = activity(events)
    if header.played_by == "external":
        summary |= dict.fromkeys(["cost_usd", *TOKENS])
    summary |= benchmark_of(header).outcome(header, events, status)
    if header.played_by == "external" or (header.prompt and bills_in(events, "reply")):
        summary |= conduct(events)
    caveats = [event.text for event in only(CaveatEvent, events)]
    if caveat := joined([*caveats, summary.get("caveat")]):
        summary["caveat"] = caveat
    return summary


def joined(caveats: Iterable[str | None]) -> str:
    """Each caveat once."""
    return "; ".join(dict.fromkeys(filter(None, caveats)))


def apart(caveats: str | None) -> list[str]:
    """The reverse of `joined`."""
    return caveats.split("; ") if caveats else []


def activity(events: Sequence[Event], seat: Seat = "reply") -> Json:
    """Count calls, tokens and dollars."""
    calls = [call for call in only(CallEvent, events) if not (call.forced or call.inherited)]
    bills = bills_in(events, seat)
    times = [call.seconds for call in calls]
    was_timed = times and None not in times
    return {
        **({"decision_seconds": round(_total(times) or 0, 2)} if was_timed else {}),
        **costs(bills),
        "calls": len(calls),
        "refused_calls": sum(call.result.get("ok") is False for call in calls),
        **{name: _tokens(bills, name) for name in TOKENS},
    }


def costs(bills: Sequence[Bill], prefix: str = "") -> Json:
    """Their cost, and how much of it is estimated. A model without a price leaves it unknown."""
    figures = best_figures(bills)
    guessed = [usd for usd, bill in zip(figures, bills, strict=True) if bill.cost_usd is None]
    totals = {"cost_usd": _total(figures)}
    if bills:
        totals["cost_estimated_usd"] = _total(guessed)
    return {
        prefix + name: None if usd is None else round(float(usd), 8) for name, usd in totals.items()
    }


def _tokens(bills: Sequence[Bill], name: str) -> float | None:
    """A request that brought neither a reply nor a count does not hide the others' counts."""
    counts = [((bill.usage or {}).get(name), isinstance(bill, ReplyEvent)) for bill in bills]
    return _total([count for count, is_reply in counts if is_reply or count is not None])


def conduct(events: Sequence[Event]) -> Json:
    """Count a model's replies, and each way in which they or its turns went wrong."""
    replies, calls = only(AskEvent, events) or replies_in(events), only(CallEvent, events)
    if not replies:
        return {}
    outcomes = Counter(reply.outcome for reply in replies)
    return {
        "requests": len(replies),
        **{f"replies_{name}": outcomes[name] for name in get_args(Outcome) if name != "ok"},
        "skipped_calls": sum(call.skipped for call in calls),
        "forced_turns": sum(call.forced for call in calls),
        "answered_as": _answered_as(replies),
    }


def _answered_as(replies: Sequence[ReplyEvent]) -> str | None:
    """Commas mark a change of model. An agent's roles are meant to differ, and get a plus."""
    by_role: dict[object, dict[str, None]] = defaultdict(dict)
    for reply in replies:
        if reply.model:
            by_role[getattr(reply, "asked", None)][str(reply.model)] = None
    teams = itertools.product(*(by_role[role] for role in sorted(by_role, key=str)))
    return ", ".join(" + ".join(team) for team in teams) or None


def _total(amounts: Sequence[float | None]) -> float | None:
    return None if None in amounts else sum(amount or 0 for amount in amounts)


def check_result(header: Header, events: Sequence[Event]) -> None:
    """Raise `Mismatch` unless the turns are whole, and any last line follows from them."""
    turns = [event.turn for event in only(TurnEvent, events)]
    if turns != list(range(len(turns))):
        raise Mismatch("a turn is missing or repeated")
    if not (events and isinstance(end := events[-1], EndEvent)):
        return
    derived, rounding = summarise(header, events, end.status), benchmark_of(header).rounding
    for name in dict.fromkeys(["score", *derived, *end.summary]):
        recorded, expected = end.summary.get(name), derived.get(name)
        if name in ESTIMATES and name not in end.summary and not expected:
            continue  # an older line, of a run that needed none
        if not _agree(recorded, expected, rounding.get(name, TOLERANCE)):
            raise Mismatch(
                f"its last line gives {name} as {recorded!r:.60}, "
                f"but the lines above give {expected!r:.60}"
            )


def _agree(recorded: object, expected: object, tolerance: float) -> bool:
    if isinstance(recorded, int | float) and isinstance(expected, int | float):
        return math.isclose(recorded, expected, rel_tol=1e-14, abs_tol=tolerance)
    return recorded == expected
