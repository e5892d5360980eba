"""The sums in a turn's record, and the columns that say what went wrong."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from santoto.stand.names import CAUSES, INGREDIENTS, PRODUCTS, STATION_OF
from santoto.stand.rules import Rules
from santoto.stand.runs import conduct
from santoto.stand.service import TOLERANCE
from santoto.types import Json

HALF_A_CENT = 0.005  # two sums of euros that are closer than this are the same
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


def tidy(amount: float) -> float:
    """An amount without floating-point dust, and whole amounts without `.0`."""
    amount = round(amount, 6)
    return int(amount) if amount == int(amount) else amount


def total(quantities: Mapping[str, float], per_unit: Mapping[str, float]) -> float:
    """The cost or weight of some ingredients."""
    result = 0.0
    for name in INGREDIENTS:
        result += quantities.get(name, 0) * per_unit[name]
    return result


def count(names: Iterable[str]) -> dict[str, int]:
    """How often each name occurs, in a fixed order."""
    return dict(sorted(Counter(names).items()))


def is_used_up(rules: Rules, stock: Mapping[str, float], ingredient: str) -> bool:
    """Whether too little is left for even the smallest portion."""
    portions = [uses[ingredient] for uses in rules.recipes.values() if uses.get(ingredient)]
    return stock[ingredient] + TOLERANCE < min(portions, default=0)


def spare_workers(capacity: Mapping[str, float | None], room: Mapping[str, float]) -> int:
    """Workers on a needed task without whom the same customers would have been served."""
    return sum(
        math.floor(room[STATION_OF[task]] / each + TOLERANCE)
        for task, each in capacity.items()
        if each is not None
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
