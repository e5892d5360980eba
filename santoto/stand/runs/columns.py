"""The columns of a turn and of a day, which say what was earned and what went wrong."""

from __future__ import annotations

import itertools
import math
from collections import Counter
from collections.abc import Callable, Sequence
from statistics import fmean, median

from santoto.stand.names import CAUSES, INGREDIENTS, PRODUCTS, STATION_OF, STATIONS, TASKS
from santoto.stand.rules import Rules
from santoto.stand.service import is_used_up, needs, total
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
LONG_QUEUE = 10  # customers; a few always wait for a busy grill
WORKERS = (*(f"workers_{task}" for task in TASKS), "workers_shopping")
AT_LIMIT = ("lost_at_limit", *(f"lost_{station}_at_limit" for station in STATIONS))
TROUBLES = ("queue", "stock_out")
CONDUCT_COLUMNS = (
    *("price_level", "price_changes", *WORKERS, "stock_cover", *AT_LIMIT),
    *(f"{name}{end}" for name in TROUBLES for end in ("s", "s_unanswered", "_response")),
)


def turn_rows(rules: Rules, records: Sequence[Json]) -> list[Json]:
    """A flat row for each turn. What an unverified game does not hold is NaN."""
    need = {order: needs(rules, order) for order in rules.orders}
    rows = zip(_rows(rules, records), records, strict=True)
    return [row | {"stock_cover": _cover(rules, record, need)} for row, record in rows]


def run_columns(rules: Rules, records: Sequence[Json], first_turn: int = 0) -> Json:
    """A finished day as one flat row."""
    turns = _rows(rules, records)
    undelivered = sum(total(trip["items"], rules.costs) for trip in records[-1]["trips"])
    return {
        "score": round(records[-1]["cash"] - rules.cash, 6),
        **{name: round(sum(turn[name] for turn in turns), 2) for name in SUMMED},
        "waiting_at_close": records[-1]["queue"],
        "leftovers_eur": round(turns[-1]["leftovers_eur"] + undelivered, 2),
        **_conduct(rules, records, turns, first_turn),
    }


def _conduct(rules: Rules, records: Sequence[Json], day: list[Json], first_turn: int) -> Json:
    """How a day was played, from the turn at which this player took it over."""
    turns = day[first_turn:]
    # Journals are sealed with this median, so it cannot follow the turns' own column.
    need = {order: needs(rules, order) for order in rules.orders}
    ordered = (_cover_of_orders(record, need) for record in records[first_turn:])
    covers = [cover for cover in ordered if not math.isnan(cover)]
    row: Json = {name: fmean(turn[name] for turn in turns) for name in ("price_level", *WORKERS)}
    row["price_changes"] = sum(turn["price_changes"] for turn in turns)
    # These are parts of the lost_ columns, which count the whole day.
    row |= {name: sum(turn[name] for turn in day) for name in AT_LIMIT}
    row["stock_cover"] = median(covers) if covers else None
    for name, delays in zip(TROUBLES, (_queues, _stock_outs), strict=True):
        found = delays(rules, records, first_turn)
        answered = [delay for delay in found if delay is not None]
        row[f"{name}s"], row[f"{name}s_unanswered"] = len(found), len(found) - len(answered)
        row[f"{name}_response"] = fmean(answered) if answered else None
    return {name: row[name] and round(row[name], 4) for name in CONDUCT_COLUMNS}


def _rows(rules: Rules, records: Sequence[Json]) -> list[Json]:
    pairs = itertools.pairwise([{"prices": rules.prices, "roster": {}}, *records])
    return [_figures(rules, record) | _habits(rules, record, before) for before, record in pairs]


def _figures(rules: Rules, record: Json) -> Json:
    """What a turn earned, and what went wrong."""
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


def _habits(rules: Rules, record: Json, before: Json) -> Json:
    """How a turn was played."""
    prices, crew = record["prices"], Counter(record["roster"].values())
    # A customer gives up in the turn after their last chance.
    last_crew = Counter(before["roster"].values())
    full = [STATION_OF[task] for task in TASKS if last_crew[task] >= rules.max_per_task]
    return {
        "price_level": fmean(prices[name] / rules.rival_prices[name] for name in PRODUCTS),
        "price_changes": int(any(prices[name] != before["prices"][name] for name in PRODUCTS)),
        **{f"workers_{task}": crew[task] for task in TASKS},
        "workers_shopping": sum(len(trip["workers"]) for trip in record["trips"]),
        **_at_limit(record.get("lost"), full),
    }


def _at_limit(lost: Json | None, full: list[str]) -> Json:
    """The customers lost at stations that had the most workers allowed: in all, and at each."""
    if lost is None:
        return dict.fromkeys(AT_LIMIT, math.nan)
    each = [lost.get(station, 0) if station in full else 0 for station in STATIONS]
    return dict(zip(AT_LIMIT, [sum(each), *each], strict=True))


def _cover(rules: Rules, record: Json, need: dict[str, dict[str, float]]) -> float:
    """The turns for which the scarcest ingredient would last. Each goes at a portion or more."""
    stock = record["stock"]
    if any(is_used_up(rules, stock, name) for name in INGREDIENTS):
        return 0.0
    portions = [
        stock[name] / min(amounts)
        for name in INGREDIENTS
        if (amounts := [uses[name] for uses in rules.recipes.values() if uses.get(name)])
    ]
    ordered = _cover_of_orders(record, need)
    return ordered if math.isnan(ordered) else min(ordered, *portions)


def _cover_of_orders(record: Json, need: dict[str, dict[str, float]]) -> float:
    """The same among the ingredients that this turn's customers wanted."""
    orders: Counter[str] = Counter(record.get("arrivals", ()))
    wanted = {i: sum(n * need[order].get(i, 0) for order, n in orders.items()) for i in INGREDIENTS}
    return min((record["stock"][i] / wanted[i] for i in wanted if wanted[i]), default=math.nan)


def _queues(rules: Rules, records: Sequence[Json], first_turn: int) -> list[int | None]:
    """A long queue is answered by a higher price, by more hands on a task, or by shopping.

    Shoppers who go back to their tasks are not more hands.
    """

    def answers(turn: int) -> bool:
        now, before = records[turn], records[turn - 1]
        usual: Counter[str] = Counter()
        for earlier in records[max(turn - rules.trip_turns - 1, 0) : turn]:
            usual |= Counter(earlier["roster"].values())
        added = Counter(now["roster"].values()) - usual
        is_dearer = any(now["prices"][name] > before["prices"][name] for name in PRODUCTS)
        needs_stock = now["spent"] and before.get("ran_out")
        return bool(is_dearer or needs_stock or any(rules.capacity[task] for task in added))

    is_long = [record["queue"] >= LONG_QUEUE for record in records]
    return _delays(is_long, range(first_turn, rules.turns - 1), answers, soonest=1)


def _stock_outs(rules: Rules, records: Sequence[Json], first_turn: int) -> list[int | None]:
    """An ingredient that runs out is answered when more is on its way."""
    delays = []
    for name in INGREDIENTS:

        def answers(turn: int, name: str = name) -> bool:
            return any(trip["items"].get(name) for trip in records[turn]["trips"])

        is_out = [name in record.get("ran_out", ()) for record in records]
        in_time = range(first_turn, rules.turns - rules.trip_turns - 1)  # for more to arrive
        delays += _delays(is_out, in_time, answers, soonest=0)
    return delays


def _delays(
    is_trouble: list[bool], turns: range, answers: Callable[[int], bool], soonest: int
) -> list[int | None]:
    """For each spell that begins in these turns, the turns until it was answered, if it was."""
    delays = []
    for start in turns:
        if is_trouble[start] and (start == turns.start or not is_trouble[start - 1]):
            length = [*is_trouble[start:-1], False].index(False)  # it is reported a turn later
            chances = range(soonest, length + 1)
            delays.append(next((delay for delay in chances if answers(start + delay)), None))
    return delays
