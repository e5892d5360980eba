"""What a benchmark tells the rest of the kit about itself."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Generic, TypeVar

import pandas as pd

from santoto.store import registry
from santoto.store.events import Event, records_in
from santoto.store.header import Header
from santoto.types import Json

SomeHeader = TypeVar("SomeHeader", bound=Header)


class Mismatch(ValueError):
    """A run's record does not follow from its calls."""


class Benchmark(ABC, Generic[SomeHeader]):
    """Subclass it and `register` an instance. Only `outcome` and `replay` have no default."""

    header: type[Header] = Header
    unit = "seed"
    """The column whose values are independent evidence."""
    ranked_within: tuple[str, ...] = ()
    """The columns that runs must share to be ranked together. `columns` may leave one out."""
    bounds: tuple[float, float] | None = None
    """The lowest and highest possible score, where they are known."""
    ranked_by = "score"
    """The column that ranks and verdicts go by."""
    first_columns: tuple[str, ...] = ("player", "seed", "repeat", "status", "score", "cost_usd")
    rounding: Mapping[str, float] = {}
    """How far a recorded column may be from `outcome`'s, if more than rounding error."""
    later_columns: tuple[str, ...] = ()
    """Those of `outcome` that an older journal's last line lacks, and are worked out on reading."""

    @abstractmethod
    def outcome(self, header: SomeHeader, events: Sequence[Event], status: str) -> Json:
        """The columns that follow from a run's events, with `score` if it is finished."""

    @abstractmethod
    def replay(self, header: SomeHeader, events: Sequence[Event]) -> None:
        """Make the recorded calls again, and raise `Mismatch` if anything else comes of them."""

    def columns(self, header: SomeHeader) -> Json:
        """The columns that say what a run was played on."""
        return {name: getattr(header, name) for name in (self.unit, *self.ranked_within)}

    def measured(self, table: pd.DataFrame, every_row: bool) -> pd.DataFrame:
        """The table with its scores in the measure that they are ranked in, under the same index.

        Statistics ask for it where `columns` gives this benchmark's name as `measured_by`, so a
        measure that is slow to find costs nothing until then. `every_row` asks for one measure
        across contests.
        """
        return table

    def contest_name(self, header: SomeHeader) -> str:
        """What a forecast calls a run's contest."""
        return ", ".join(str(getattr(header, name)) for name in self.ranked_within)

    def methods(self, headers: Sequence[SomeHeader]) -> Iterator[str]:
        """Sentences for a paper, on what one contest's runs played and how they are scored."""
        yield f"The benchmark was {headers[0].benchmark}"

    def factors(self, header: SomeHeader) -> Json:
        """What a model's run varies beyond its settings."""
        return {}

    def turn_columns(self, header: SomeHeader, events: Sequence[Event]) -> list[Json]:
        """A row for each turn played."""
        return [{k: v for k, v in record.items() if k != "type"} for record in records_in(events)]

    def translations(self, header: SomeHeader) -> Mapping[str, str]:
        """For a run in another language, its words for the benchmark's own."""
        return {}

    def review(self, runs: Any) -> pd.DataFrame:
        """What `runs.review` gives."""
        raise ValueError("These runs' decisions cannot be valued one by one.")

    def reference_turns(self, runs: Any) -> pd.DataFrame:
        """What `runs.reference_turns` gives."""
        raise ValueError("These runs have no reference player to draw.")

    def rules(self, header: SomeHeader) -> Any:
        """What `run.rules` gives."""
        raise AttributeError(f"A run of {header.benchmark} has no rules.")

    def tell_apart(self, headers: Sequence[SomeHeader], rows: Sequence[Json]) -> None:
        """Rename, in these rows of a table, unlike things that share a name."""
        return None

    def revisions(
        self, stored: Sequence[SomeHeader], wanted: Sequence[SomeHeader]
    ) -> Iterator[tuple[int, Json]]:
        """The place and the new fields of each stored header that the wanted ones outdate."""
        return iter(())

    def cut_short(self, header: SomeHeader, events: Sequence[Event]) -> str | None:
        """Why a run that ended cannot be scored, now that its header has been revised."""
        return None

    def upgrade(self, header: Json, events: list[Event]) -> Json:
        """A header of any age, with today's fields. It may bring the events up to date too."""
        return header

    def recognises(self, first_line: Json) -> bool:
        """Whether a file that is no journal is another tool's record of this benchmark."""
        return False

    def read(self, path: Path, lines: list[Json], rules: Any) -> tuple[SomeHeader, list[Event]]:
        """Such a record, as a journal."""
        raise NotImplementedError


def benchmark_of(header: Header) -> Benchmark[Any]:
    """The benchmark that a run belongs to."""
    benchmark: Benchmark[Any] = registry.lookup(header.benchmark)
    return benchmark
