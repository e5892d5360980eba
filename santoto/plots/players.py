"""How a player looks in every figure: its colour, its marker and the signs after its name."""

import colorsys
import itertools
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd
from matplotlib.colors import to_hex

from santoto.plots.text import one_line

# Paul Tol's "muted" scheme, made to stay distinct under each kind of colour blindness.
PALETTE = (
    *("#332288", "#CC6677", "#117733", "#88CCEE", "#882255"),
    *("#44AA99", "#999933", "#AA4499", "#DDCC77"),
)
_MORE = (
    *("#EE7733", "#0077BB", "#664422", "#AA99EE", "#CC3311", "#88CC66"),
    *("#FFAABB", "#225555", "#BB8866", "#EEAA00", "#7744DD"),
)

colours: dict[str, str] = {}
"""The colour of each player drawn so far, by name.

Set an entry to choose it yourself, as in `st.plots.colours["baseline/tuned"] = "#332288"`.
"""
_picked: dict[str, str] = {}  # the entries that we made, to tell them from the user's


class Sign(NamedTuple):
    """What a sign after a name stands for."""

    word: str  # in a legend
    meaning: str  # under a table
    marker: str = ""


SIGNS = {
    "†": Sign("scripted", "scripted player, not a language model", "s"),
    "‡": Sign("published", "single published game, from SantotoBench's author", "D"),
    "§": Sign("repriced", "some runs owe over 5% of their score to repricing the queue"),
    "¶": Sign("never acted", "in some runs the model never made a tool call"),
}


@dataclass(frozen=True)
class Player:
    """A player as it is drawn."""

    name: str
    colour: str = "black"
    facts: str = ""  # the signs that are true of it
    signs: str = ""  # those that follow its name; its figure states the others once
    contest: str = ""  # what it shares with those that it may be ranked with

    @property
    def scripted(self) -> bool:
        """Whether it is a script, and not a model or a person."""
        return "†" in self.facts

    @property
    def label(self) -> str:
        """Its whole name with its signs."""
        return one_line(self.name) + self.signs

    def dot(self, size: float = 4.5, **style: Any) -> dict[str, Any]:
        """Keywords for `ax.plot` that draw its marker, whose shape survives printing in grey."""
        marker = next((SIGNS[sign].marker for sign in self.facts), "") or "o"
        size *= 1 if marker == "o" else 0.88  # equal areas
        return {"marker": marker, "ms": size, "color": self.colour, "ls": "", "mew": 0} | style


def as_players(board: pd.DataFrame) -> list[Player]:
    """The players of a leaderboard that also has `played_by`, `origin` and `contest`."""
    _choose_colours(list(board.index))
    scripted, published = board["played_by"].isin(["script"]), board["origin"].isin(["published"])
    facts = pd.DataFrame({"†": scripted, "‡": published})
    facts["§"], facts["¶"] = board["repriced"] > 0, board["never_acted"] > 0
    # A sign that all have is needless. So is ‡ on a crowd beside a few marked scripts.
    needless = facts.all() & (len(board) > 1)
    needless["‡"] |= published.mean() > 0.5 and (published | scripted).all() and len(board) > 1

    def signs(true: pd.Series) -> str:
        return "".join(true.index[true])

    return [
        Player(name, colours[name], signs(true), signs(true & ~needless), board["contest"][name])
        for name, true in facts.iterrows()
    ]


def signs_in_use(players: Sequence[Player]) -> Iterator[tuple[str, Sign]]:
    """Each sign that is true of anyone, after the sign itself or words for who has it."""
    for mark, sign in SIGNS.items():
        having = [player for player in players if mark in player.facts]
        if having and mark in having[0].signs:
            yield mark, sign
        elif having:
            yield "all" if len(having) == len(players) else "others", sign


def _choose_colours(names: Sequence[str]) -> None:
    """Give each of one figure's players a colour. Where two had the same, the newer gives way."""
    wanted = set(names)
    known = [name for name in colours if name in wanted]
    settled = {name for name in known if colours[name] != _picked.get(name)}
    taken = {to_hex(colours[name]) for name in settled}
    for name in known:
        if name not in settled and to_hex(colours[name]) not in taken:
            settled.add(name)
            taken.add(to_hex(colours[name]))
    for name in names:
        if name not in settled:
            colour = next(each for each in _candidates(name) if to_hex(each) not in taken)
            colours[name] = _picked[name] = colour
            taken.add(to_hex(colour))


def _candidates(name: str) -> Iterator[str]:
    """Colours without end, the safest first. The name picks where to start."""
    first = zlib.crc32(name.encode(errors="replace")) % len(PALETTE)
    yield from PALETTE[first:] + PALETTE[:first] + _MORE
    for step in itertools.count():  # irrational steps never come round again
        yield to_hex(colorsys.hls_to_rgb(0.618034 * step % 1, 0.3 + 0.414214 * step % 0.4, 0.55))
