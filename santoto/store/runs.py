"""Several runs, and their two tables."""

from __future__ import annotations

import math
import numbers
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, overload

import pandas as pd

from santoto.arguments import described
from santoto.store import registry
from santoto.store.benchmark import Benchmark, benchmark_of
from santoto.store.header import Header
from santoto.store.merging import merge
from santoto.store.naming import (
    ALWAYS_COLUMNS,
    contests_told_apart,
    factor_columns,
    factors,
    labels,
    renamings,
)
from santoto.store.run import Run, frame
from santoto.types import Json

# The columns that each turn's row repeats from its run's, beside the unit and the contest.
_RUN_COLUMNS = (
    *("player", "seed", "repeat", "status", "played_by", "origin", "start_turn"),
    *("sampling_unit", "ranked_within", "answered_as", "never_acted", "caveat", "id"),
    "participant",
    *ALWAYS_COLUMNS,
)


class Runs(Sequence[Run]):
    """A list of runs with two tables: `table`, a row per run, and `turns`, a row per turn.

    `st.run` and `st.load` return one.

    - `runs[0]` is a `Run`, and `runs[:5]` is a shorter `Runs`.
    - `st.Runs(run for run in runs if run.seed < 5)` picks some of them.
    - `runs + other` merges two, and counts a game that is in both once.
    - `runs.damaged` maps each file that could not be read to the reason.
    """

    def __init__(self, runs: Iterable[Run], damaged: dict[Path, str] | None = None) -> None:
        is_list = isinstance(runs, Iterable) and not isinstance(runs, str | pd.DataFrame)
        self._runs = list(runs) if is_list else []
        if not is_list or not all(isinstance(run, Run) for run in self._runs):
            raise TypeError(
                f"Runs takes a list of Run objects, not {described(self._runs or runs)}. "
                "To open a store use st.load, and to merge runs use +."
            )
        self.damaged = damaged or {}

    @overload
    def __getitem__(self, index: int) -> Run: ...
    @overload
    def __getitem__(self, index: slice) -> Runs: ...
    def __getitem__(self, index: int | slice) -> Run | Runs:
        if isinstance(index, slice):
            return Runs(self._runs[index])
        if not isinstance(index, numbers.Integral):
            raise TypeError(
                f"Runs are picked by position, as in runs[0] or runs[:5], not by "
                f"{described(index)}. For columns and filters, use runs.table."
            )
        if not -len(self) <= index < len(self):
            raise IndexError(f"There is no run at position {index}; there are {len(self)} run(s).")
        return self._runs[index]

    def __len__(self) -> int:
        return len(self._runs)

    def __iter__(self) -> Iterator[Run]:
        return iter(self._runs)

    def __add__(self, other: Runs | Run | list[Run]) -> Runs:
        other = as_runs(other)
        return Runs(merge([*self, *other])[0], self.damaged | other.damaged)

    def __repr__(self) -> str:
        counts = Counter(run.status for run in self) + Counter(damaged=len(self.damaged))
        return f"<Runs: {', '.join(f'{n} {status}' for status, n in counts.items()) or 'none'}>"

    @cached_property
    def _named(self) -> list[Run]:
        """The runs, where several names for one thing have given way to the latest."""
        return renamed(self, sorted((run.info for run in self), key=lambda info: info.started))

    @cached_property
    def _factors(self) -> list[Json]:
        return factors([run.info for run in self._named])

    @cached_property
    def labels(self) -> list[str]:
        """Each run's player, as `table` names it.

        Where unlike players share a name, what tells them apart is added, as in `(effort=high)`.
        """
        return labels([run.info for run in self._named], self._factors)

    @cached_property
    def table(self) -> pd.DataFrame:
        """A table with a row per run, in the same order as the runs.

        Its columns include `player`, `seed`, `repeat`, `status`, `score` and `cost_usd`, the counts
        of tokens and calls, and the settings in which players differ. Only a finished run has a
        `score`. An unknown value is missing, and never zero. docs/journal.md explains every column.
        """
        if not self:
            return pd.DataFrame(columns=registry.lookup(registry.names()[0]).first_columns)
        rows, headers = [run.row for run in self._named], [run.info for run in self._named]
        for row, label in zip(rows, self.labels, strict=True):
            row["player"] = label
        for name in {header.benchmark for header in headers}:
            own = [place for place, header in enumerate(headers) if header.benchmark == name]
            registry.lookup(name).tell_apart([headers[i] for i in own], [rows[i] for i in own])
        numeric = {name for header in headers for name in benchmark_of(header).later_columns}
        table = contests_told_apart(frame(rows, numeric))
        columns = factor_columns(headers, self._factors)
        added = {name: columns[name] for name in columns if name not in table}
        return table.assign(**added, factors=",".join(added) or math.nan)

    @cached_property
    def turns(self) -> pd.DataFrame:
        """A table with a row per turn of every run.

        It has the columns of `Run.turns`, and those that say whose turn it is, such as `player`,
        `seed` and `id`. Turns that a run took over from another game are left out.
        """
        return self.by_turn({place: run.own_turns for place, run in enumerate(self) if run.records})

    def by_turn(self, tables: dict[int, pd.DataFrame]) -> pd.DataFrame:
        """Join tables of turns into one, adding the columns that say whose each row is.

        `tables` maps a run's position in this list to its table.
        """
        wanted = set(_RUN_COLUMNS)
        for benchmark in {benchmark_of(run.info) for run in self}:
            names = benchmark.ranked_within
            wanted |= {benchmark.unit, *names, *(f"{name}_id" for name in names)}
        runs = self.table[[name for name in self.table if name in wanted]]
        if not tables:
            return runs.head(0)
        return runs.join(pd.concat(tables).droplevel(1), how="inner").reset_index(drop=True)

    @property
    def review(self) -> pd.DataFrame:
        """The table that `st.review` gives for these runs."""
        return self._benchmark.review(self)

    @cached_property
    def reference_turns(self) -> pd.DataFrame:
        """A table like `turns`, for the reference player on the same seeds and rules."""
        return self._benchmark.reference_turns(self)

    @property
    def _benchmark(self) -> Benchmark[Any]:
        if len({run.info.benchmark for run in self}) != 1:
            raise ValueError("This needs one run or more, all of one benchmark.")
        return benchmark_of(self[0].info)


def renamed(runs: Sequence[Run], newer: Sequence[Header]) -> list[Run]:
    """The runs, with the names that the last of these headers give their players and rules."""
    names = dict(renamings([run.info for run in runs], newer))
    return [run.shown_as(**names[i]) if i in names else run for i, run in enumerate(runs)]


def as_runs(given: object) -> Runs:
    """Runs from one run, several, or a study."""
    found = [given] if isinstance(given, Run) else getattr(given, "runs", given)
    if isinstance(found, Runs):
        return found
    if isinstance(given, pd.DataFrame):
        raise ValueError(
            "A table of scores holds no decisions. This needs the runs, not runs.table."
        )
    if not isinstance(found, list | tuple) or not all(isinstance(run, Run) for run in found):
        raise ValueError(
            f"Expected runs, not {described(given)}. They come from st.run or st.load."
        )
    return Runs(found)
