"""The stand, as it describes itself to the store."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from santoto.stand.analysis.reviews import review
from santoto.stand.analysis.yardstick import SHARES, in_shares, reference_turns
from santoto.stand.names import SPANISH
from santoto.stand.prompts import Wording
from santoto.stand.rules import RELEASED, Rules
from santoto.stand.rulesfile import as_rules
from santoto.stand.runs.columns import CONDUCT_COLUMNS, run_columns, turn_rows
from santoto.stand.runs.conditions import described
from santoto.stand.runs.episode import Day, DirectDay
from santoto.stand.runs.header import StandHeader, upgraded
from santoto.stand.runs.original import is_original, read_game
from santoto.store.benchmark import Benchmark, Mismatch
from santoto.store.events import EndEvent, Event, StopEvent, records_in
from santoto.store.journal import Journal
from santoto.store.naming import DEFAULT
from santoto.types import Json, digest


class Stand(Benchmark[StandHeader]):
    header = StandHeader
    unit = "seed"
    ranked_within = ("rules", "start")
    first_columns = ("player", "rules", "seed", "repeat", "status", "score", "cost_usd")
    # Sums of euros can round either way, from one version of Python to the next.
    rounding = {"score": 0.005001} | dict.fromkeys(
        ["revenue", "spent", "repricing_gain", "leftovers_eur", *CONDUCT_COLUMNS], 0.011
    )
    later_columns = CONDUCT_COLUMNS

    def columns(self, header: StandHeader) -> Json:
        columns: Json = {"rules": header.rules_label or header.rules, "rules_id": header.rules}
        if header.rules_data.get("varied") and not header.start:
            columns["measured_by"] = header.benchmark  # since fairs differ in worth
        if header.rules not in RELEASED:  # so that the reference can play them
            columns["rules_changes"] = header.rules_changes
        return columns | (
            {"start": header.start, "start_id": header.start_id} if header.start else {}
        )

    def measured(self, table: pd.DataFrame, every_row: bool) -> pd.DataFrame:
        return in_shares(table, every_row)

    def contest_name(self, header: StandHeader) -> str:
        return header.rules_label or described(header.full_rules)

    def methods(self, headers: Sequence[StandHeader]) -> Iterator[str]:
        first, rules = headers[0], headers[0].full_rules
        yield (
            f"In SantotoBench, a player runs a food stand for {rules.turns} turns, and scores its "
            "closing cash less its opening cash, in euros"
        )
        fairs = ", under which each seed draws its own fair" if rules.varied else ""
        yield f"The rules were “{described(rules)}”{fairs}"
        if first.start:
            yield f"Play went on from the position {first.start}"
        elif rules.varied:
            yield (
                "We report each score as a share of what a scripted reference player expects to "
                f"earn at the same fair, kept within {SHARES[0]:g} to {SHARES[1]:g}. That player "
                "knows the demand model, but not the future"
            )
        if count := sum(header.origin != "santoto" for header in headers):
            which = "The" if count == len(headers) else f"{count} of the"
            yield f"{which} games were played in the original program, under its own prompt"
        if any(header.origin == "published" for header in headers):
            yield "Its author describes each published game as the median of three"

    def factors(self, header: StandHeader) -> Json:
        if header.prompt_name or header.prompt is None:
            return {"prompt": header.prompt_name} if header.prompt_name else {}
        ours = Wording(header.full_rules.briefing, header.settings.get("language", "en")).system()
        return {"prompt": DEFAULT if header.prompt == ours else f"#{digest(header.prompt)[:6]}"}

    def tell_apart(self, headers: Sequence[StandHeader], rows: Sequence[Json]) -> None:
        """Beside other rules, those that came from no file are named by what they change."""
        unnamed = {header.rules: header for header in headers if not header.rules_label}
        if len({header.rules for header in headers}) > 1:
            names = {name: described(header.full_rules) for name, header in unnamed.items()}
            for row in rows:
                row["rules"] = names.get(row["rules"], row["rules"])

    def outcome(self, header: StandHeader, events: Sequence[Event], status: str) -> Json:
        if status == "invalid":
            raise Mismatch("a game at the stand is never invalid")
        if status != "finished":
            return {} if header.origin == "santoto" else {"verified": not _doubt(events)}
        rules, records = header.full_rules, records_in(events)
        if len(records) != rules.turns:
            raise Mismatch(f"it has a score after {len(records)} of {rules.turns} turns")
        return run_columns(rules, records, header.start_turn)

    def replay(self, header: StandHeader, events: Sequence[Event]) -> None:
        if header.origin != "santoto":  # reading it was replaying it
            if doubt := _doubt(events):
                raise Mismatch(doubt)
            return
        rules = header.full_rules
        if (rules.name, digest(rules.changes)) != (header.rules, header.rules_id):
            raise Mismatch(f"its rules are called {header.rules}, but are {rules.name}")
        episode = DirectDay if header.prompt is None or "agent" in header.settings else Day
        try:
            episode(Journal(header)).check_against(events)
        except Mismatch as mismatch:
            then = header.versions.get("numpy")
            if "arrivals" in str(mismatch) and then != np.__version__:
                advice = f"it was played with NumPy {then}, which may draw other customers"
                raise Mismatch(f"{mismatch}; {advice}") from None
            raise

    def turn_columns(self, header: StandHeader, events: Sequence[Event]) -> list[Json]:
        return turn_rows(header.full_rules, records_in(events))

    def translations(self, header: StandHeader) -> Mapping[str, str]:
        is_spanish = header.origin != "santoto" or header.settings.get("language") == "es"
        return SPANISH if is_spanish else {}

    def review(self, runs: Any) -> pd.DataFrame:
        return review(runs)

    def reference_turns(self, runs: Any) -> pd.DataFrame:
        return reference_turns(runs)

    def rules(self, header: StandHeader) -> Rules:
        return header.full_rules

    def upgrade(self, header: Json, events: list[Event]) -> Json:
        return upgraded(header, events)

    def recognises(self, first_line: Json) -> bool:
        return is_original(first_line)

    def read(self, path: Path, lines: list[Json], rules: Any) -> tuple[StandHeader, list[Event]]:
        return read_game(path, lines, as_rules(rules))


def _doubt(events: Sequence[Event]) -> str | None:
    """Why a game of the original's is not verified."""
    return events[-1].reason if isinstance(events[-1], EndEvent | StopEvent) else None


STAND = Stand()
