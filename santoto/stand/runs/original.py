"""SantotoBench's own games: reading them against our engine, and the published ones."""

from __future__ import annotations

import hashlib
import json
import math
import warnings
from collections.abc import Iterator
from functools import cache
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

import pandas as pd

from santoto.arguments import Folder, checked
from santoto.bundled import DATA
from santoto.stand import service
from santoto.stand.names import INGREDIENTS, NO_TASK, PRODUCTS, english
from santoto.stand.rules import Rules
from santoto.stand.runs.columns import run_columns
from santoto.stand.runs.episode import END_TURN, DirectDay
from santoto.stand.runs.header import StandHeader
from santoto.stand.runs.restore import DECIDING_TOOLS
from santoto.stand.service import HALF_A_CENT
from santoto.store.events import CallEvent, EndEvent, Event, ReplyEvent, StopEvent, TurnEvent, only
from santoto.store.journal import Journal
from santoto.store.journalfile import naming
from santoto.store.summary import activity
from santoto.types import Json, digest

SEEDS_TO_TRY = (42, *range(1_000))  # 42 is the original's default
COMMIT = "7136acd94122edf905994b866239e5cdf0bc34e4"
SOURCE = f"https://raw.githubusercontent.com/jechearte/santotobench/{COMMIT}/viewer/data"
MAX_GAME_BYTES = 20_000_000


def is_original(first_line: Json) -> bool:
    """Whether a file starts as the original's do."""
    return first_line.get("type") == "meta" or "state_before" in first_line


def read_game(path: Path, lines: list[Json], rules: Rules) -> tuple[StandHeader, list[Event]]:
    """The original's lines as a journal. One that our engine cannot reproduce is not `verified`."""
    with naming(path):
        header = _header(path, lines, rules)
        turns = [line for line in lines if "state_before" in line]
        actions = [list(_actions(turn)) for turn in turns]
        records: list[Json] = []
        for seed in SEEDS_TO_TRY if header.seed is None else (header.seed,):
            candidate = header.model_copy(update={"seed": seed})
            records = max(records, _replay(candidate, turns, actions), key=len)
            if len(records) == len(turns):
                header = _header(path, lines, rules, seed)
                break
        reason = None
        if len(records) < len(turns):
            reason = f"turn {len(records)} does not match our engine under the {rules.name} rules"
            warnings.warn(f"{path.name} is unverified: {reason}.", stacklevel=2)
            records = [_as_recorded(turn) for turn in turns]
        events = [
            event
            for done, record in zip(actions, records, strict=True)
            for event in (*done, TurnEvent(**record))
        ]
        if len(turns) < rules.turns:
            return header, [*events, StopEvent(status="unfinished", reason=reason)]
        summary = activity(events) | {"verified": not reason} | run_columns(rules, records)
        summary["score"] = round(records[-1]["cash"] - turns[0]["state_before"]["cash"], 2)
        return header, [*events, EndEvent(status="finished", reason=reason, summary=summary)]


def _header(path: Path, lines: list[Json], rules: Rules, seed: int | None = None) -> StandHeader:
    meta = lines[0] if lines[0].get("type") == "meta" else {}
    if seed is None and meta.get("seed") is not None:
        seed = int(meta["seed"])
    # As the original writes it, so that a published game is known however it was saved since.
    text = "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines)
    is_published = hashlib.sha256(text.encode(errors="replace")).hexdigest() in checksums()
    setup = {
        "player": str(meta.get("model_short") or meta.get("model") or path.stem),
        "kind": "published" if is_published else "imported",
        "settings": {"effort": meta.get("reasoning_effort"), "model": meta.get("model")},
    }
    return StandHeader.new(
        setup,
        {"benchmark": "stand", "rules": rules.name, "seed": seed, "repeat": 0},
        id=digest([line for line in lines if "state_before" in line]),
        rules_id=digest(rules.changes),
        rules_data=rules.model_dump(mode="json"),
        provider=meta.get("provider"),
        played_by=_played_by(meta, lines),
        origin="published" if is_published else "original",
        started="",
    )


def _played_by(meta: Json, lines: list[Json]) -> str:
    names = f"{meta.get('provider')} {meta.get('model')}".lower()
    if str(meta.get("provider")).lower() == "human":
        return "person"
    if any((line.get("llm_metrics") or {}).get("tokens_in") for line in lines):
        return "model"
    return "script" if "heuristic" in names else "unknown"


def _replay(header: StandHeader, turns: list[Json], actions: list[list[Event]]) -> list[Json]:
    """Our engine's records, for as long as they match the original's."""
    day = DirectDay(Journal(header))
    day.reset()
    history = day.game.history
    for number, (turn, done) in enumerate(zip(turns, actions, strict=True)):
        opening_cash = turn["state_before"]["cash"]
        if day.done or not math.isclose(opening_cash, day.game.cash, abs_tol=HALF_A_CENT):
            return history[:number]
        for call in only(CallEvent, done):
            if call.ok and call.name in DECIDING_TOOLS:
                _repeat_call(day, call)
        day.step([END_TURN])
        if turn["turn"] != number or not _matches(history[-1], _as_recorded(turn)):
            return history[:number]
    return history


def _repeat_call(day: DirectDay, call: CallEvent) -> None:
    """Follow the original's verdict on a call, since each engine forgives different slips."""
    if not day.call(call.name, call.arguments)["ok"] and call.name == "assign_workers":
        roster = {"assignments": call.result.get("worker_assignments", [])}
        setattr(call, "understood_as", roster)  # noqa: B010, an extra field
        day.call(call.name, roster)


def _matches(ours: Json, theirs: Json) -> bool:
    amounts = [(ours[name], theirs[name]) for name in ("cash", "revenue", "queue")]
    amounts += [(ours["stock"][name], theirs["stock"][name]) for name in INGREDIENTS]
    served = service.count(_sorted(o) for o, n in ours["served"].items() for _ in range(n))
    return served == theirs["served"] and all(
        math.isclose(a, b, abs_tol=HALF_A_CENT) for a, b in amounts
    )


def _sorted(order: str) -> str:
    return "+".join(sorted(order.split("+"), key=PRODUCTS.index))


def _translated(amounts: Json) -> Json:
    return {english(name): amount for name, amount in amounts.items()}


def _as_recorded(turn: Json) -> Json:
    """As much of our turn record as the original's line holds."""
    after, revenue = turn["state_after"], turn["sales"]["revenue"]
    orders = [_translated(order["items"]) for order in turn["orders_served"]]
    roster = {str(row["employee_id"]): english(row["task"]) for row in after["worker_assignments"]}
    trips: dict[int, Json] = {}
    for worker, turns_left in after.get("workers_on_trip", {}).items():
        due = turn["turn"] + turns_left
        trips.setdefault(due, {"due": due, "workers": [], "items": {}})["workers"] += [int(worker)]
    for delivery in after.get("inbound", []):
        due = delivery["arrival_turn"]
        items = trips.setdefault(due, {"due": due, "workers": [], "items": {}})["items"]
        for name, quantity in _translated(delivery["quantities"]).items():
            items[name] = items.get(name, 0) + quantity
    return {
        "turn": turn["turn"],
        "prices": _translated(after["prices"]),
        "roster": {worker: task for worker, task in roster.items() if task != NO_TASK},
        "trips": list(trips.values()),
        "served": service.count(
            _sorted("+".join(name for name, n in order.items() for _ in range(int(n))))
            for order in orders
        ),
        "queue": after["queue_end"],
        "revenue": revenue,
        "spent": round(turn["state_before"]["cash"] + revenue - after["cash"], 6),
        "cash": after["cash"],
        "stock": _translated(after["stock"]),
    }


def _actions(turn: Json) -> Iterator[Event]:
    number = turn["turn"]
    for action in turn.get("agent_actions") or []:
        if action.get("type") == "tool_call":
            name, arguments, result = map(action.get, ("name", "arguments", "result"))
            yield CallEvent(turn=number, name=name, arguments=arguments, result=result or {})
        else:
            summary = action.get("summary") or action.get("content") or action.get("text") or ""
            parts = summary if isinstance(summary, list) else [summary]
            yield ReplyEvent(turn=number, reasoning="\n\n".join(map(str, parts)))
    metrics = turn.get("llm_metrics") or {}
    usage = {name: metrics.get(name) for name in ("tokens_in", "tokens_out")}
    # The original labels this euros, but works it out from list prices in dollars.
    yield ReplyEvent(turn=number, usage=usage, cost_usd=metrics.get("cost_eur"))


def _figures() -> pd.DataFrame:
    return pd.read_csv(DATA / "leaderboard.csv")


@cache
def checksums() -> frozenset[str]:
    """The SHA-256 of each published game."""
    return frozenset(_figures()["sha256"])


def published() -> pd.DataFrame:
    """Return the 11 scores that SantotoBench's author published, as a table like `runs.table`.

    Each row is one game, described as the median of three, under the original's Spanish prompt.
    The columns include `player`, `seed`, `score`, `calls`, `tokens_in`, `tokens_out` and
    `cost_usd`, which is the original's estimate and ignores cache discounts.

    >>> published().loc[0, ["player", "score"]].tolist()
    ['GPT-5.2', np.float64(3497.75)]
    """
    table = _figures().rename(columns={"reported_cost": "cost_usd", "tool_calls": "calls"})
    table = table.assign(rules="classic", repeat=0, status="finished")
    table["played_by"] = table["provider"].map(
        lambda name: "person" if name == "human" else "model"
    )
    table = table.assign(origin="published", start_turn=0, sampling_unit="seed")
    columns = ["player", "rules", "seed", "repeat", "status", "score", "cost_usd", "calls"]
    columns += ["tokens_in", "tokens_out", "played_by", "origin", "start_turn"]
    return table[[*columns, "sampling_unit"]].assign(ranked_within="rules")


@checked
def download_published(folder: Folder = "runs/published", source: str = SOURCE) -> Path:
    """Fetch the 11 published games (about 2 MB) into `folder`, and return it for `load`.

    They come from the original's repository at a pinned commit, and each must match its recorded
    SHA-256. `source` is the address of another copy. Games already there are kept, so an
    interrupted download continues.
    """
    folder, source = Path(folder), source.rstrip("/")
    folder.mkdir(parents=True, exist_ok=True)
    for name, checksum in _figures()[["file", "sha256"]].itertuples(index=False):
        target = folder / name
        if target.exists():
            if hashlib.sha256(target.read_bytes()).hexdigest() != checksum:
                raise FileExistsError(f"{target} is not the published game; move it and try again.")
            continue
        try:
            with urlopen(f"{source}/{name}", timeout=30) as response:
                data = response.read(MAX_GAME_BYTES)
        except (OSError, HTTPException) as error:
            raise ConnectionError(f"Could not fetch {source}/{name}: {error}") from error
        if hashlib.sha256(data).hexdigest() != checksum:
            raise ValueError(f"{name} does not match its checksum, and was not saved.")
        partial = target.with_suffix(".partial")
        partial.write_bytes(data)
        partial.replace(target)
    return folder
