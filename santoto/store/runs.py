"""Several runs, and their two tables."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import overload

import pandas as pd

from santoto.store import registry
from santoto.store.benchmark import benchmark_of
from santoto.store.header import Header
from santoto.store.merging import merge, successors
from santoto.store.run import Run, frame
from santoto.types import Json

# What each turn's row repeats of its run's, beside the benchmark's unit and contest.
_KEYS = (
    *("player", "seed", "repeat", "status", "kind", "played_by", "origin", "start_turn"),
    *("sampling_unit", "ranked_within", "answered_as", "never_acted", "caveat", "id"),
)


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
        return Runs(merge([*self, *other])[0], self.damaged | other.damaged)

    def __repr__(self) -> str:
        counts = Counter(run.status for run in self) + Counter(damaged=len(self.damaged))
        return f"<Runs: {', '.join(f'{n} {status}' for status, n in counts.items()) or 'none'}>"

    @cached_property
    def _players(self) -> list[Header]:
        """For each run, a header that has its player's present `variant` and `settings`."""
        renamed = successors(self)
        return [renamed.get(run.info.setup_id, run.info) for run in self]

    @cached_property
    def labels(self) -> list[str]:
        """Each run's player, with what tells it apart where unlike players share a name."""
        groups = [_namesakes_key(run.info) for run in self]
        variants: dict[tuple[str, ...], dict[str, Header]] = defaultdict(dict)
        for group, player in zip(groups, self._players, strict=True):
            variants[group][player.variant] = player
        suffixes = {group: _suffixes(namesakes) for group, namesakes in variants.items()}
        return [
            group[0] + suffixes[group][player.variant]
            for group, player in zip(groups, self._players, strict=True)
        ]

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row per run, in the same order as the runs. docs/journal.md explains the columns."""
        if not self:
            return pd.DataFrame(columns=registry.lookup(registry.names()[0]).first_columns)
        rows = [run.row for run in self]
        for row, label, player in zip(rows, self.labels, self._players, strict=True):
            row.update(player=label, variant=player.variant)
        for name in {run.info.benchmark for run in self}:
            own = [place for place, run in enumerate(self) if run.info.benchmark == name]
            registry.lookup(name).tell_apart([self[i].info for i in own], [rows[i] for i in own])
        return frame(rows)

    @cached_property
    def turns(self) -> pd.DataFrame:
        """A row per turn of every run."""
        wanted = set(_KEYS)
        for benchmark in {benchmark_of(run.info) for run in self}:
            wanted |= {benchmark.unit, *benchmark.ranked_within}
        runs = self.table[[name for name in self.table if name in wanted]]
        played = {place: run.turns for place, run in enumerate(self) if run.records}
        if not played:
            return runs.head(0)
        turns = pd.concat(played).droplevel(1)
        return runs.join(turns, how="inner").reset_index(drop=True)


def as_runs(given: object) -> Runs:
    """Runs from one run, several, or a study."""
    found = [given] if isinstance(given, Run) else getattr(given, "runs", given)
    if isinstance(found, Runs):
        return found
    if not isinstance(found, list | tuple) or not all(isinstance(run, Run) for run in found):
        raise TypeError(f"Expected runs, not runs.table or any other {type(given).__name__}.")
    return Runs(found)


def contest(header: Header) -> tuple[str, ...]:
    """What a run must share with those it is ranked among, apart from the player's settings."""
    names = benchmark_of(header).ranked_within
    return tuple(str(getattr(header, name)) for name in names if name not in header.settings)


def _namesakes_key(header: Header) -> tuple[str, ...]:
    name = f"{header.player} (branch)" if header.kind == "branch" else header.player
    return name, *contest(header)


def _suffixes(namesakes: dict[str, Header]) -> dict[str, str]:
    """Name each variant by one short setting that tells them all apart, else by fingerprint."""
    if len(namesakes) == 1:
        return dict.fromkeys(namesakes, "")
    traits: dict[str, Json] = {
        variant: header.settings | {"origin": header.origin}
        for variant, header in namesakes.items()
    }
    for name in dict.fromkeys(name for settings in traits.values() for name in settings):
        values = {variant: str(settings.get(name)) for variant, settings in traits.items()}
        if len(set(values.values())) == len(values) and max(map(len, values.values())) <= 30:
            return {variant: f" ({name}={value})" for variant, value in values.items()}
    return {variant: f" (#{variant})" for variant in namesakes}
