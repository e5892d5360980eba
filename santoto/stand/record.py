"""Reading a game back from its turn records."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from santoto.stand.rules import Rules
from santoto.types import Json


def report_after(rules: Rules, records: Sequence[Json], forecast: Json | None = None) -> Json:
    """What a player is told once these turns are played. Not cash, and not stock."""
    last = records[-1] if records else {}
    return {
        "time": rules.time(len(records)),
        "queue": last.get("queue", 0),
        "gave_up": sum(last.get("lost", {}).values()),
        "served": dict(last.get("served", {})),
        "waiting_for_staff": dict(last.get("waiting_for_staff", {})),
        **({"ran_out": list(last.get("ran_out", []))} if rules.report_stock_outs else {}),
        **({"forecast": forecast} if forecast and not records else {}),
    }


def decisions(rules: Rules, record: Json) -> Iterator[tuple[str, Json]]:
    """Calls that do what the player did in a turn, whichever calls it used itself."""
    yield "set_prices", {"prices": record["prices"]}
    for trip in record["trips"]:
        if trip["due"] == record["turn"] + rules.trip_turns:
            yield "place_order", {"items": trip["items"], "workers": trip["workers"]}
    yield "assign_workers", {"assignments": record["roster"]}


def check_replayable(records: Sequence[Json]) -> None:
    """Refuse a game whose customers are not known."""
    if any("arrivals" not in record for record in records):
        raise ValueError("This game is unverified, so our engine cannot continue from it.")
