"""One run, as it is read back."""

from __future__ import annotations

import copy
import math
import os
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from santoto.store.benchmark import benchmark_of
from santoto.store.events import CallEvent, EndEvent, Event, StopEvent, TurnPart, only, records_in
from santoto.store.header import Header
from santoto.store.journalfile import Contents, read_journal
from santoto.store.naming import is_same_model
from santoto.store.summary import (
    COSTS,
    ESTIMATES,
    TOKENS,
    activity,
    apart,
    joined,
    summarise,
)
from santoto.types import Json

NEVER_ACTED = "the model never made a tool call"
AGENT_NEVER_ACTED = (
    "the agent never made a tool call, so check that its code makes or returns the model's calls"
)
PARTLY_ESTIMATED = "a request was lost or came without its bill, so part of its cost is estimated"
CONTEXT_FILLED = "its context filled up, so it lost its history or its remaining turns"


class Run:
    """One game or conversation, with its `player`, `seed`, `status`, `score` and `turns`.

    Take one from `Runs`, as in `st.load("runs/study")[0]`. `header` and `events` give its journal's
    lines as dictionaries. `path` is the journal's file, if it has one.
    """

    def __init__(
        self,
        header: Header,
        last: Event | None,
        path: Path | None,
        events: list[Event] | None = None,
    ) -> None:
        self.info = header
        self.last = last if isinstance(last, EndEvent | StopEvent) else None
        self.path = path
        # The log may be read after this has changed. `Path.cwd` would slow loading by a twentieth.
        self._folder = os.getcwd()  # noqa: PTH109
        self._log = events
        self._stored: Run | None = None

    @classmethod
    def of(cls, contents: Contents, path: Path | None = None) -> Run:
        """Make a run from the contents of a whole journal."""
        events = contents.events
        return cls(contents.header, events[-1] if events else None, path, events)

    def __repr__(self) -> str:
        outcome = self.status if self.score is None else f"score {self.score:,.2f}"
        if self.never_acted:
            outcome += ", never acted"
        about = [self.player, self.info.subject, f"seed {self.seed}", f"repeat {self.info.repeat}"]
        return f"<Run {', '.join(filter(None, about))}: {outcome}>"

    def shown_as(self, **fields: Any) -> Run:
        """Return a copy with other header fields, such as `repeat`. The file is not changed."""
        shown = Run(self.info.changed(**fields), self.last, self.path, self._log)
        shown._folder, shown._stored = self._folder, self.stored
        return shown

    @property
    def stored(self) -> Run:
        """The run as its file has it, before any renaming or renumbering in a merge."""
        return self._stored or self

    @property
    def file(self) -> Path | None:
        """`path` in full, which holds even if the working directory has changed since."""
        return self.path and Path(self._folder, self.path)

    @property
    def player(self) -> str:
        """The player's name, such as `openai/gpt-5.2`. Tables show its label, if it has one."""
        return self.info.player

    @property
    def seed(self) -> int | None:
        """The seed, or `None` for a game of the original's whose seed was not recovered."""
        return self.info.seed

    @property
    def status(self) -> str:
        """One of `finished`, `failed`, `paused`, `unfinished`, `invalid` and `pending`.

        Only a finished run has a score.
        """
        return self.last.status if self.last else "unfinished"

    @property
    def reason(self) -> str | None:
        """Why the run is not finished or not verified, or `None` if no reason is recorded."""
        return self.last.reason if self.last else None

    @property
    def score(self) -> float | None:
        """The score of a finished run, or else `None`. For a game, it is the euros gained."""
        return float(self.summary["score"]) if self.status == "finished" else None

    @cached_property
    def summary(self) -> Json:
        """The figures that follow from the run's events, such as `cost_usd` and `calls`."""
        if isinstance(self.last, EndEvent):
            return self.last.summary
        return summarise(self.info, self.log, self.status)

    @property
    def never_acted(self) -> bool:
        """Whether a model was scored without making one tool call."""
        is_scored_model = self.info.played_by == "model" and self.status == "finished"
        return is_scored_model and not self.summary["calls"]

    @cached_property
    def notes(self) -> list[str]:
        """All that must be said beside this run's figures. Its table has them as `caveat`."""
        return list(dict.fromkeys([*apart(self.info.caveat), *self.doubts]))

    @property
    def doubts(self) -> list[str]:
        """Those of its `notes` that come from what happened in it, and not from who played."""
        doubts = apart(self.summary.get("caveat"))
        if self.never_acted:
            doubts.append(self._why_it_never_acted)
        if self.summary.get("replies_context_full"):
            doubts.append(CONTEXT_FILLED)
        if any(map(self.summary.get, ESTIMATES)):
            doubts.append(PARTLY_ESTIMATED)
        return doubts + self._other_models

    @property
    def _why_it_never_acted(self) -> str:
        if self.summary.get("replies_truncated"):
            return f"{NEVER_ACTED}, and its replies were cut off, so check max_tokens"
        return AGENT_NEVER_ACTED if self.info.kind == "agent" else NEVER_ACTED

    @property
    def _other_models(self) -> list[str]:
        """A note for each model whose replies all name another."""
        notes = []
        for column, asked in self.info.models_asked.items():
            answered = re.split(r", | \+ ", self.summary.get(column) or "")
            for name in asked if all(answered) else ():
                if not any(is_same_model(name, other) for other in answered):
                    notes.append(f"{name} was asked for, but {self.summary[column]} answered")
        return notes

    def read_log(self) -> list[Event]:
        """Return the events of `log`, without keeping them in memory."""
        if self._log is not None:
            return self._log
        assert self.file is not None
        return read_journal(self.file).events

    @property
    def log(self) -> list[Event]:
        """The journal's events as typed objects, read when they are first needed."""
        self._log = self.read_log()
        return self._log

    @cached_property
    def header(self) -> Json:
        """The journal's first line, as a dictionary. It says who played, and on what."""
        return copy.deepcopy(self.info.as_json())

    @cached_property
    def events(self) -> list[Json]:
        """The journal's lines after the header, as dictionaries, less abandoned attempts."""
        return [event.as_json() for event in self.log]

    @cached_property
    def rules(self) -> Any:
        """The `Rules` that the game was played under. A conversation has none."""
        return benchmark_of(self.info).rules(self.info)

    @cached_property
    def records(self) -> list[Json]:
        """The journal's `turn` lines: a dictionary of what happened in each turn played."""
        return records_in(self.log)

    @property
    def row(self) -> Json:
        """This run's figures as a dictionary. `Runs.table` adds its settings to them."""
        info, benchmark, summary = self.info, benchmark_of(self.info), self.summary
        own = benchmark.columns(info)
        row = {
            **dict.fromkeys(benchmark.first_columns),
            **own,
            **summary,
            "player": info.label or info.player,
            "seed": info.seed,
            "repeat": info.repeat,
            "status": self.status,
            "score": self.score,
            "played_by": info.played_by,
            "origin": info.origin,
            "start_turn": info.start_turn,
            "sampling_unit": benchmark.unit,
            "ranked_within": ",".join(name for name in benchmark.ranked_within if name in own),
        }
        if benchmark.bounds:
            row["lowest_score"], row["highest_score"] = benchmark.bounds
        if benchmark.ranked_by != "score":
            row["ranked_by"] = benchmark.ranked_by
        for cost, estimate in zip(COSTS, ESTIMATES, strict=True):
            if cost in row:
                row.setdefault(estimate, None if row[cost] is None else 0.0)
        if info.adaptive is not None:
            row["adaptive"] = info.adaptive
        if info.second_try is not None:
            row["second_try"] = info.second_try
        if info.participant:
            row.update(participant=info.participant, day=info.day)
        if self.never_acted:
            row["never_acted"] = True
        if self.notes:
            row["caveat"] = joined(self.notes)
        row.update(reason=self.reason, variant=info.variant, id=info.id)
        return row

    @cached_property
    def turns(self) -> pd.DataFrame:
        """A table with a row per turn played, counted from 0 in `turn`.

        It has what happened in the turn, and the turn's `calls`, tokens and `cost_usd`.
        docs/journal.md explains the columns.
        """
        by_turn = defaultdict(list)
        for event in only(TurnPart, self.log):
            by_turn[event.turn].append(event)
        rows = benchmark_of(self.info).turn_columns(self.info, self.log)
        table = frame([row | activity(by_turn[row["turn"]]) for row in rows])
        table = table.drop(columns="cost_estimated_usd", errors="ignore")
        if self.info.played_by == "external":
            return table.assign(**dict.fromkeys(["cost_usd", *TOKENS], math.nan))
        return table

    @property
    def own_turns(self) -> pd.DataFrame:
        """`turns`, without those that it inherited from the game that it continues."""
        inherited = {call.turn for call in only(CallEvent, self.log) if call.inherited}
        return self.turns.iloc[len(inherited) :]


def frame(rows: list[Json], numbers: Iterable[str] = ()) -> pd.DataFrame:
    """Rows as a table. Unknown numbers become NaN, even where a whole column is unknown."""
    table = pd.DataFrame(rows)
    for name in ("score", "strict_score", *COSTS, *ESTIMATES, *TOKENS, *numbers):
        if name in table and table[name].dtype == object:
            table[name] = table[name].map(lambda x: math.nan if x is None else x).astype(float)
    return table
