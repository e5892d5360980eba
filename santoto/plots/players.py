"""How a player looks in every figure: its colour, its marker and the signs after its name."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from santoto.plots.palette import choose_colours, colours
from santoto.plots.text import one_line
from santoto.stats.design import design_of
from santoto.stats.wording import counted, plural
from santoto.types import SCRIPTED

SIGNS = {
    "†": "scripted player, not a language model",
    "‡": "single published game, from SantotoBench's author",
    "§": "some runs owe over 5% of their score to repricing the queue",
    "¶": "in some runs the model never made a tool call",
}
_PLAYED_BY = {"model": "model", "human": "person"} | dict.fromkeys(SCRIPTED, "script")


@dataclass(frozen=True)
class Player:
    """A player as it is drawn."""

    name: str
    scripted: bool
    published: bool
    repriced: bool
    never_acted: bool
    colour: str
    contest: str = ""  # what it shares with those that it may be ranked with
    unsigned: str = ""  # signs that its figure states once, and leaves off the names

    @property
    def facts(self) -> str:
        """All the signs that are true of it, explained in `SIGNS`."""
        marks = {"†": self.scripted, "‡": self.published, "§": self.repriced, "¶": self.never_acted}
        return "".join(sign for sign, applies in marks.items() if applies)

    @property
    def signs(self) -> str:
        """Those that follow its name."""
        return "".join(sign for sign in self.facts if sign not in self.unsigned)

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
    choose_colours(names)
    facts = board.reindex(columns=["kind", "repriced", "never_acted"])
    scripted = played_by(board).isin(["script"])
    published = facts["kind"].isin(["published"])
    repriced = facts["repriced"].astype(float) > 0
    contests = board.reindex(columns=["contest"], fill_value="")["contest"]
    players = [
        Player(
            name,
            scripted=bool(scripted.iloc[row]),
            published=bool(published.iloc[row]),
            repriced=bool(repriced.iloc[row]),
            never_acted=bool(facts["never_acted"].astype(float).iloc[row] > 0),
            colour=colours[name],
            contest=contests.iloc[row],
        )
        for row, name in enumerate(names)
    ]
    unsigned = _needless_signs(players)
    return [replace(player, unsigned=unsigned) for player in players]


def _needless_signs(players: Sequence[Player]) -> str:
    """Those that all have. So is ‡ on a crowd of published games, beside a few marked scripts."""
    if len(players) < 2:
        return ""
    signs = {sign for sign in SIGNS if all(sign in player.facts for player in players)}
    others = [player for player in players if not player.published]
    if 2 * len(others) < len(players) and all(player.scripted for player in others):
        signs.add("‡")
    return "".join(sorted(signs))


def footnotes(players: Sequence[Player]) -> list[str]:
    """A sentence for each sign that is true of anyone."""
    notes = []
    for sign, meaning in SIGNS.items():
        having = [player for player in players if sign in player.facts]
        if having and sign in having[0].signs:
            notes.append(f"{sign} {meaning}.")
        elif having:
            who = "Every player" if len(having) == len(players) else "Every player without †"
            notes.append(f"{who}: {meaning}.")
    return notes


def sample_size(runs: pd.Series, scored: pd.DataFrame | None = None) -> str:
    """The caption's sentence on n, from each player's count of runs.

    With the `scored` runs it counts their sampling units too, if every run names one.
    """

    def count(counts: pd.Series, noun: str) -> str:
        low, high = int(counts.min()), int(counts.max())
        return counted(low, noun) if low == high else f"{low:,}–{high:,} {plural(noun)}"

    over = whose = ""
    if scored is not None:
        unit = design_of(scored).unit
        if unit in scored and scored[unit].notna().all():
            over = f" on {count(scored.groupby('player')[unit].nunique(), unit)}"
        if "participant" in scored and scored["participant"].notna().any():
            people = scored.dropna(subset="participant").groupby("player")["participant"].nunique()
            whose = f", with {count(people, 'participant')} in a cohort"
    return f"n = {count(runs, 'run')}{over} per player ({int(runs.sum()):,} in all){whose}."
