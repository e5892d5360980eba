"""The report that follows from a game's turn records."""

from __future__ import annotations

from collections.abc import Sequence

from santoto.stand.notices import added_to_report
from santoto.stand.rules import Rules
from santoto.types import Json


def report_after(rules: Rules, records: Sequence[Json], forecast: Json | None = None) -> Json:
    """What a player is told of the last of these turns. Not cash, and not stock."""
    last = records[-1] if records else {}
    short = [dict(shortage) for shortage in last.get("short", [])]
    return {
        "time": rules.time(len(records)),
        "queue": last.get("queue", 0),
        "gave_up": sum(last.get("lost", {}).values()),
        "served": dict(last.get("served", {})),
        "waiting_for_staff": dict(last.get("waiting_for_staff", {})),
        **({"ran_out": list(last.get("ran_out", []))} if rules.report_stock_outs else {}),
        **({"short": short} if rules.full_reports else {}),
        **({"forecast": forecast} if forecast and not records else {}),
        **(added_to_report(rules, records) if rules.fair else {}),
    }
