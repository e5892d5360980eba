"""How a player looks in every figure: its colour, its marker and the signs after its name."""

from __future__ import annotations

import zlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from santoto.plots.text import one_line
from santoto.stats.design import design_of
from santoto.stats.wording import counted, plural
from santoto.types import SCRIPTED

# Paul Tol's "muted" scheme, made to stay distinct under each kind of colour blindness.
PALETTE = (
    "#332288",
    "#CC6677",
    "#117733",
    "#88CCEE",
    "#882255",
    "#44AA99",
    "#999933",
    "#AA4499",
    "#DDCC77",
)
SIGNS = {
    "†": "scripted player, not a language model",
    "‡": "single published game, from SantotoBench's author",
    "§": "some runs owe over 5% of their score to repricing the queue",
    "¶": "in some runs the model never made a tool call",
}
_PLAYED_BY = {"model": "model", "human": "person"} | dict.fromkeys(SCRIPTED, "script")

colours: dict[str, str] = {}
"""The colour of each player drawn so far. Set an entry to choose it yourself."""


@dataclass(frozen=True)
class Player:
    """A player as it is drawn."""

    name: str
    scripted: bool
    published: bool
    repriced: bool
    never_acted: bool
    colour: str

    @property
    def signs(self) -> str:
        """Its footnote signs, explained in `SIGNS`."""
        marks = {"†": self.scripted, "‡": self.published, "§": self.repriced, "¶": self.never_acted}
        return "".join(sign for sign, applies in marks.items() if applies)

    @property
    def label(self) -> str:
        """Its whole name with its signs."""
        return one_line(self.name) + self.signs

    @property
    def marker(self) -> str:
        """The shape of its dots, so that its kind survives printing in grey."""
        if self.scripted:
            return "s"
        return "D" if self.published else "o"

    def dot(self, size: float = 4.5, **style: Any) -> dict[str, Any]:
        """Keywords for `ax.plot` that draw its marker."""
        size *= 1 if self.marker == "o" else 0.88  # equal areas
        return {"marker": self.marker, "ms": size, "color": self.colour, "ls": "", "mew": 0} | style


def played_by(board: pd.DataFrame) -> pd.Series:
    """Who played each row: what its `played_by` says, or else what its `kind` implies."""
    facts = board.reindex(columns=["played_by", "kind"]).astype(object)
    return facts["played_by"].where(facts["played_by"].notna(), facts["kind"].map(_PLAYED_BY))


def as_players(board: pd.DataFrame) -> list[Player]:
    """The players of a table that is indexed by player, in its order."""
    names = [str(name) for name in board.index]
    _choose_colours(names)
    facts = board.reindex(columns=["kind", "repriced", "never_acted"])
    scripted = played_by(board).isin(["script"])
    published = facts["kind"].isin(["published"])
    repriced = facts["repriced"].astype(float) > 0
    return [
        Player(
            name,
            scripted=bool(scripted.iloc[row]),
            published=bool(published.iloc[row]),
            repriced=bool(repriced.iloc[row]),
            never_acted=bool(facts["never_acted"].astype(float).iloc[row] > 0),
            colour=colours[name],
        )
        for row, name in enumerate(names)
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

    With the `scored` runs it counts their sampling units too, if every run names one.
    """

    def count(counts: pd.Series, noun: str) -> str:
        low, high = int(counts.min()), int(counts.max())
        return counted(low, noun) if low == high else f"{low:,}–{high:,} {plural(noun)}"

    over = ""
    if scored is not None:
        unit = design_of(scored).unit
        if unit in scored and scored[unit].notna().all():
            over = f" on {count(scored.groupby('player')[unit].nunique(), unit)}"
    return f"n = {count(runs, 'run')}{over} per player ({int(runs.sum()):,} in all)."
