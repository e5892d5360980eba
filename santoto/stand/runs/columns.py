"""The columns of a turn and of a day, which say what was earned and what went wrong."""

from __future__ import annotations

import math
from collections.abc import Sequence

from santoto.stand.names import CAUSES, INGREDIENTS, PRODUCTS
from santoto.stand.rules import Rules
from santoto.stand.runs import conduct
from santoto.stand.service import total
from santoto.types import Json

# The per-turn columns whose sum is also a column of the run.
SUMMED = (
    "revenue",
    "spent",
    "arrived",
    "served",
    "lost",
    *(f"lost_{cause}" for cause in CAUSES),
    "out_of_stock",
    "idle_worker_turns",
    "useless_worker_turns",
    "spare_worker_turns",
    "repricing_gain",
)


def turn_columns(rules: Rules, record: Json) -> Json:
    """A turn's record as one flat row. What an unverified game does not hold is NaN."""
    away = sum(len(trip["workers"]) for trip in record["trips"])
    never_back = sum(len(trip["workers"]) for trip in record["trips"] if trip["due"] >= rules.turns)
    needless = sum(rules.capacity[task] is None for task in record["roster"].values())
    lost = record.get("lost")
    return {
        "turn": record["turn"],
        "time": rules.time(record["turn"]),
        **{name: record[name] for name in ("cash", "revenue", "spent", "queue")},
        "arrived": len(record["arrivals"]) if "arrivals" in record else math.nan,
        "served": sum(record["served"].values()),
        "lost": math.nan if lost is None else sum(lost.values()),
        **{f"lost_{cause}": math.nan if lost is None else lost.get(cause, 0) for cause in CAUSES},
        **{f"price_{name}": record["prices"][name] for name in PRODUCTS},
        **{f"stock_{name}": record["stock"][name] for name in INGREDIENTS},
        "out_of_stock": int(bool(record["ran_out"])) if "ran_out" in record else math.nan,
        "idle_worker_turns": rules.workers - away - len(record["roster"]),
        "useless_worker_turns": needless + never_back,
        "spare_worker_turns": record.get("spare", math.nan),
        "leftovers_eur": round(total(record["stock"], rules.costs), 2),
        "repricing_gain": record.get("repricing_gain", math.nan),
    }


def turn_rows(rules: Rules, records: Sequence[Json]) -> list[Json]:
    """Those rows, with how each turn was played."""
    played = conduct.turn_columns(rules, records)
    return [turn_columns(rules, record) | how for record, how in zip(records, played, strict=True)]


def run_columns(rules: Rules, records: Sequence[Json]) -> Json:
    """A finished day as one flat row."""
    turns = [turn_columns(rules, record) for record in records]
    undelivered = sum(total(trip["items"], rules.costs) for trip in records[-1]["trips"])
    return {
        "score": round(records[-1]["cash"] - rules.cash, 2),
        **{name: round(sum(turn[name] for turn in turns), 2) for name in SUMMED},
        "waiting_at_close": records[-1]["queue"],
        "leftovers_eur": round(turns[-1]["leftovers_eur"] + undelivered, 2),
    }
