"""A recorded game as it stood in any turn: its own calls, stepped through again."""

from __future__ import annotations

from collections.abc import Sequence

from santoto.stand.names import english
from santoto.stand.runs.episode import END_TURN, DirectDay
from santoto.store.events import CallEvent, Event, TurnEvent, only
from santoto.store.journal import Journal
from santoto.store.run import Run
from santoto.types import Call

DECIDING_TOOLS = ("set_prices", "place_order", "assign_workers")


def decisions(events: Sequence[Event]) -> list[list[Call]]:
    """For each turn played, the calls that changed something."""
    by_turn: list[list[Call]] = [[] for _ in only(TurnEvent, events)]
    for call in only(CallEvent, events):
        if call.ok and call.turn < len(by_turn) and english(str(call.name)) in DECIDING_TOOLS:
            # The original's engine forgave some slips that ours does not.
            arguments = getattr(call, "understood_as", call.arguments)
            by_turn[call.turn].append(Call(call.name, arguments))
    return by_turn


def restore(run: Run, turn: int, journal: Journal | None = None) -> DirectDay:
    """The day at the start of a turn, written to `journal` or else to one in memory.

    With its own journal it goes on with new customers; in memory, with those that really came.
    """
    if any("arrivals" not in record for record in run.records):
        raise ValueError("This game is unverified, so our engine cannot continue from it.")
    if turn > len(run.records) or run.seed is None:
        raise ValueError("The game did not get this far.")
    records = run.records[:turn] if journal else run.records
    arrivals = [record["arrivals"] for record in records]
    day = DirectDay(journal or Journal(run.info), arrivals, from_opening=True)
    day.reset()
    for calls in decisions(run.log)[:turn]:
        day.step([*calls, END_TURN])
    return day
