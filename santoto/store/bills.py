"""What a run's requests cost: as billed where that is known, and otherwise at an estimate."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from santoto.store.events import (
    AwaitedEvent,
    Bill,
    Event,
    ReplyEvent,
    RevisionEvent,
    UnbilledEvent,
    bills_in,
)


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
