"""Runs, with an account of how they were read."""

from __future__ import annotations

from dataclasses import dataclass, field

import pandas as pd


@dataclass
class Reading:
    """`player`, `unit` and `score` say in words what was taken for each."""

    runs: pd.DataFrame
    player: str
    unit: str
    score: str
    notes: list[str] = field(default_factory=list)


def sentence(readings: list[Reading], runs: pd.DataFrame) -> str:
    """How these sources were read, and how many of the rows do not count."""
    player, unit, score = (
        " or ".join(dict.fromkeys(getattr(reading, name) for reading in readings))
        for name in ("player", "unit", "score")
    )
    notes = list(dict.fromkeys(note for reading in readings for note in reading.notes))
    if missing := int(runs["score"].isna().sum()):
        notes.append(f"{missing:,} of {len(runs):,} rows did not finish or have no score")
    taken = f"The player is {player}, the unit is {unit}, and the score is {score}"
    return "; ".join([taken, *notes]) + "."
