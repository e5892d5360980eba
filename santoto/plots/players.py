"""How a player looks in every figure: its colour, its marker and the signs after its name."""

from __future__ import annotations

import zlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from santoto.plots.text import one_line, span
from santoto.types import SCRIPTED

# Paul Tol's "muted" scheme, made to stay distinct under each kind of colour blindness.
PALETTE = (
    *("#332288", "#CC6677", "#117733", "#88CCEE", "#882255"),
    *("#44AA99", "#999933", "#AA4499", "#DDCC77"),
)
SIGNS = {
    "†": "scripted player, not a language model",
    "‡": "single published game, from SantotoBench's author",
    "§": "some runs owe over 5% of their score to repricing the queue",
}

colours: dict[str, str] = {}
"""The colour of each player drawn so far. Set an entry to choose it yourself."""


@dataclass(frozen=True)
class Player:
    """A player as it is drawn."""

    name: str
    kind: str
    repriced: bool
    colour: str

    @property
    def scripted(self) -> bool:
        """Whether a script played, ours or the user's."""
        return self.kind in SCRIPTED

    @property
    def signs(self) -> str:
        """Its footnote signs, explained in `SIGNS`."""
        return "†" * self.scripted + "‡" * (self.kind == "published") + "§" * self.repriced

    @property
    def label(self) -> str:
        """Its whole name with its signs."""
        return one_line(self.name) + self.signs

    @property
    def marker(self) -> str:
        """The shape of its dots, so that its kind survives printing in grey."""
        return "s" if self.scripted else "D" if self.kind == "published" else "o"

    def dot(self, size: float = 4.5, **style: Any) -> dict[str, Any]:
        """Keywords for `ax.plot` that draw its marker."""
        size *= 1 if self.marker == "o" else 0.88  # equal areas
        return {"marker": self.marker, "ms": size, "color": self.colour, "ls": "", "mew": 0} | style


def cast(board: pd.DataFrame) -> list[Player]:
    """The players of a table that is indexed by player, in its order."""
    names = [str(name) for name in board.index]
    _choose_colours(names)
    facts = board.reindex(columns=["kind", "repriced"])
    return [
        Player(name, str(kind), bool(pd.notna(repriced) and repriced > 0), colours[name])
        for name, kind, repriced in zip(names, facts["kind"], facts["repriced"], strict=True)
    ]


def _choose_colours(names: list[str]) -> None:
    """A name picks its colour, passes over those its neighbours have, and keeps it for good."""
    for name in names:
        if name not in colours:
            taken = Counter(colours[other] for other in names if other in colours)
            first = zlib.crc32(name.encode(errors="replace")) % len(PALETTE)
            colours[name] = min(PALETTE[first:] + PALETTE[:first], key=taken.__getitem__)


def footnotes(players: Iterable[Player]) -> list[str]:
    """A sentence for each sign in use."""
    used = "".join(player.signs for player in players)
    return [f"{sign} {meaning}." for sign, meaning in SIGNS.items() if sign in used]


def sample_size(runs: pd.Series, scored: pd.DataFrame | None = None) -> str:
    """The caption's sentence on n, from each player's count of runs.

    With the `scored` runs it counts their tasks or seeds too, if every run names one.
    """

    def count(counts: pd.Series, noun: str) -> str:
        low, high = int(counts.min()), int(counts.max())
        return f"{span(f'{low:,}', f'{high:,}')} {noun}{'s' * (high != 1)}"

    over = ""
    if scored is not None:
        unit = "task" if "task" in scored else "seed"
        if unit in scored and scored[unit].notna().all():
            over = f" on {count(scored.groupby('player')[unit].nunique(), unit)}"
    return f"n = {count(runs, 'run')}{over} per player ({int(runs.sum()):,} in all)."
