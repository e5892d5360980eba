"""Runs as they are read back, and their two tables."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import get_args, overload

import pandas as pd

from santoto.stand import ledger
from santoto.stand.rules import Rules
from santoto.store import journal
from santoto.types import Json, Outcome

TOKENS = ("tokens_in", "tokens_cached", "tokens_out", "tokens_reasoning")
MARKS = ("adaptive", "second_try", "caveat")  # what the statistics must know of a run
FIRST_COLUMNS = {
    "stand": ("player", "rules", "seed", "repeat", "status", "score", "cost_usd"),
    "flow": (
        "player",
        "task",
        "seed",
        "repeat",
        "status",
        "success",
        "turns",
        "score",
        "strict_score",
        "cost_usd",
        "user_cost_usd",
        "user",
        "family",
        "domain",
        "failure",
        "why",
        "blame",
    ),
}


def is_players_call(event: Json) -> bool:
    """Whether it is a call, and not a turn that the harness had to end."""
    return event["type"] == "call" and not event.get("forced")


def bills_in(events: Iterable[Json], replies: str) -> list[Json]:
    """What one side paid for: its `reply` or `user_reply` events, and failures that were billed."""
    return [e for e in events if e["type"] in (replies, f"failed_{replies}") and "usage" in e]


def activity(events: Iterable[Json], replies: str = "reply") -> Json:
    """Count calls, tokens and dollars. One unknown cost makes the total unknown."""
    events = list(events)
    calls = [event for event in events if is_players_call(event)]
    bills = bills_in(events, replies)
    costs = [bill["cost_usd"] for bill in bills]
    return {
        "cost_usd": None if None in costs else round(sum(costs, 0.0), 8),
        "calls": len(calls),
        "refused_calls": sum(call["result"].get("ok") is False for call in calls),
        **{name: _total([bill["usage"].get(name) for bill in bills]) for name in TOKENS},
    }


def conduct(events: Sequence[Json]) -> Json:
    """Count a model's replies, and each way in which they or its turns went wrong."""
    replies = [event for event in events if event["type"] == "reply"]
    if not replies:
        return {}
    outcomes = Counter(reply["outcome"] for reply in replies)
    return {
        "requests": len(replies),
        **{f"replies_{name}": outcomes[name] for name in get_args(Outcome) if name != "ok"},
        "skipped_calls": sum(bool(event.get("skipped")) for event in events),
        "forced_turns": sum(bool(event.get("forced")) for event in events),
        "answered_as": ", ".join(dict.fromkeys(r["model"] for r in replies if r["model"])) or None,
    }


def _total(counts: list[int | None]) -> int | None:
    return None if None in counts else sum(count or 0 for count in counts)


class Run:
    """One game: `player`, `seed`, `status`, `score`, its `turns` table and its raw `events`."""

    def __init__(
        self, header: Json, last: Json | None, path: Path | None, events: list[Json] | None = None
    ) -> None:
        self.header = header
        self.path = path
        self._file = path and path.absolute()  # events may be read from another folder later
        self._last = last or {}
        self._events = events

    def __repr__(self) -> str:
        outcome = self.status if self.score is None else f"score {self.score:,.2f}"
        task = f"{self.header['task']}, " if "task" in self.header else ""
        occasion = f"{task}seed {self.seed}, repeat {self.header['repeat']}"
        return f"<Run {self.player}, {occasion}: {outcome}>"

    @property
    def player(self) -> str:
        """Who played."""
        return str(self.header["player"])

    @property
    def seed(self) -> int | None:
        """The day's seed; None for a game of the original's whose seed was not recovered."""
        seed: int | None = self.header["seed"]
        return seed

    @property
    def status(self) -> str:
        """`finished`, or why there is no score: `failed`, `paused`, `invalid`, and so on."""
        return str(self._last.get("status", "unfinished"))

    @property
    def reason(self) -> str | None:
        """Why it is not finished, or not verified."""
        return self._last.get("reason")

    @property
    def score(self) -> float | None:
        """The score of a finished run, else None."""
        return float(self._last["summary"]["score"]) if self.status == "finished" else None

    @property
    def events(self) -> list[Json]:
        """The journal's lines after the header, read when first needed."""
        if self._events is None:
            assert self._file is not None
            lines = journal.parse_lines(self._file, journal.read_bytes(self._file))
            self._events = journal.current_attempt(lines)
        return self._events

    @cached_property
    def rules(self) -> Rules:
        """The rules that the game was played under."""
        return Rules(**self.header["rules_data"])

    @property
    def records(self) -> list[Json]:
        """What happened in each turn played."""
        return [event for event in self.events if event["type"] == "turn"]

    @property
    def row(self) -> Json:
        """This run's row of the table."""
        header = self.header
        summary = self._last.get("summary") or self._so_far()
        row = {
            **header,
            "user": _user(header),
            **summary,
            "status": self.status,
            "score": self.score,
        }
        return {
            **{name: row.get(name) for name in FIRST_COLUMNS[header["benchmark"]]},
            **{name: value for name, value in summary.items() if name != "score"},
            "kind": header["kind"],
            **{mark: header[mark] for mark in MARKS if mark in header},
            "reason": self.reason,
            "variant": header["variant"],
            "id": header["id"],
        }

    def _so_far(self) -> Json:
        totals = activity(self.events) | (
            conduct(self.events) if self.header["kind"] == "model" else {}
        )
        if self.header["benchmark"] == "flow":
            totals["user_cost_usd"] = activity(self.events, "user_reply")["cost_usd"]
            script_raised = self.status == "failed" and self.header["kind"] != "model"
            totals["blame"] = "agent" if script_raised else "infrastructure"
        return totals

    @cached_property
    def turns(self) -> pd.DataFrame:
        """A row per turn played."""
        by_turn = defaultdict(list)
        for event in self.events:
            by_turn[event.get("turn")].append(event)
        if self.header["benchmark"] == "stand":
            rows = [ledger.turn_columns(self.rules, record) for record in self.records]
        else:
            rows = [
                {name: record[name] for name in ("turn", "goal_met")} for record in self.records
            ]
        return _frame([row | activity(by_turn[row["turn"]]) for row in rows])


def _user(header: Json) -> str | None:
    """Who played Agent Flow's user, with any settings, since those make it another user."""
    name: str | None = header["settings"].get("user")
    chosen = [f"{k}={v}" for k, v in header.get("user_settings", {}).items() if k != "prompt"]
    return f"{name} ({', '.join(chosen)})" if chosen else name


def _frame(rows: list[Json]) -> pd.DataFrame:
    """Numbers that are unknown become NaN, even where a whole column is unknown."""
    table = pd.DataFrame(rows)
    for name in ("score", "strict_score", "cost_usd", "user_cost_usd", *TOKENS):
        if name in table and table[name].dtype == object:
            table[name] = table[name].map(lambda x: math.nan if x is None else x).astype(float)
    return table


class Runs(Sequence[Run]):
    """A list of runs with two tables: `table`, a row per run, and `turns`, a row per turn.

    `damaged` maps each file that could not be read to the reason.
    """

    def __init__(self, runs: Iterable[Run], damaged: dict[Path, str] | None = None) -> None:
        self._runs = list(runs)
        self.damaged = damaged or {}

    @overload
    def __getitem__(self, index: int) -> Run: ...
    @overload
    def __getitem__(self, index: slice) -> Runs: ...
    def __getitem__(self, index: int | slice) -> Run | Runs:
        return Runs(self._runs[index]) if isinstance(index, slice) else self._runs[index]

    def __len__(self) -> int:
        return len(self._runs)

    def __iter__(self) -> Iterator[Run]:
        return iter(self._runs)

    def __add__(self, other: Runs) -> Runs:
        runs = {run.header["id"]: run for run in [*self, *other]}
        return Runs(runs.values(), self.damaged | other.damaged)

    def __repr__(self) -> str:
        counts = Counter(run.status for run in self) + Counter(damaged=len(self.damaged))
        return f"<Runs: {', '.join(f'{n} {status}' for status, n in counts.items()) or 'none'}>"

    @cached_property
    def labels(self) -> list[str]:
        """Each run's player, with what tells it apart where unlike players share a name."""
        names = [run.player + " (branch)" * (run.header["kind"] == "branch") for run in self]
        variants: dict[tuple[str, str | None], dict[str, Json]] = defaultdict(dict)
        for name, run in zip(names, self, strict=True):
            namesakes = variants[name, run.header.get("rules")]
            namesakes[run.header["variant"]] = run.header["settings"]
        suffixes = {key: _suffixes(namesakes) for key, namesakes in variants.items()}
        return [
            name + suffixes[name, run.header.get("rules")][run.header["variant"]]
            for name, run in zip(names, self, strict=True)
        ]

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row per run, in the same order as the runs. docs/journal.md explains the columns."""
        rows = [run.row | {"player": label} for run, label in zip(self, self.labels, strict=True)]
        versions = defaultdict(set)  # an edited task is another task
        for header in (run.header for run in self if "task" in run.header):
            versions[header["task"]].add(header["task_version"])
        for row, run in zip(rows, self, strict=True):
            if len(versions[row.get("task")]) > 1:
                row["task"] += f" (#{run.header['task_version'][:6]})"
        return _frame(rows) if rows else pd.DataFrame(columns=FIRST_COLUMNS["stand"])

    @cached_property
    def turns(self) -> pd.DataFrame:
        """A row per turn of every run."""
        keys = ["player", "rules", "task", "seed", "repeat", "status", "kind", "id"]
        keys = [key for key in keys if key in self.table]
        turns = [run.turns.assign(id=run.header["id"]) for run in self if run.records]
        return self.table[keys].merge(pd.concat(turns)) if turns else pd.DataFrame(columns=keys)


def as_runs(given: object) -> Runs:
    """Runs from one run, several, or a study."""
    found = [given] if isinstance(given, Run) else getattr(given, "runs", given)
    if isinstance(found, Runs):
        return found
    if not isinstance(found, list | tuple) or not all(isinstance(run, Run) for run in found):
        raise TypeError(f"Expected runs, not runs.table or any other {type(given).__name__}.")
    return Runs(found)


def _suffixes(namesakes: dict[str, Json]) -> dict[str, str]:
    """Name each variant by one short setting that tells them all apart, else by fingerprint."""
    if len(namesakes) == 1:
        return dict.fromkeys(namesakes, "")
    for key in dict.fromkeys(key for settings in namesakes.values() for key in settings):
        values = {variant: str(settings.get(key)) for variant, settings in namesakes.items()}
        if len(set(values.values())) == len(values) and max(map(len, values.values())) <= 30:
            return {variant: f" ({key}={value})" for variant, value in values.items()}
    return {variant: f" (#{variant})" for variant in namesakes}
