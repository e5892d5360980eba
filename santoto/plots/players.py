"""How a player looks in every figure: its colour, its marker, its signs and its shortened name."""

import colorsys
import itertools
import re
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import pandas as pd
from matplotlib.colors import to_hex
from matplotlib.font_manager import FontProperties, findfont, get_font

from santoto.plots.text import one_line

# Paul Tol's "muted" scheme, made to stay distinct under each kind of colour blindness.
_MUTED = (
    *("#332288", "#CC6677", "#117733", "#88CCEE", "#882255"),
    *("#44AA99", "#999933", "#AA4499", "#DDCC77"),
)
_PALE = ("#88CCEE", "#DDCC77")  # faint on white, so used last
_MORE = (
    *("#EE7733", "#0077BB", "#664422", "#AA99EE", "#CC3311", "#88CC66"),
    *("#FFAABB", "#225555", "#BB8866", "#EEAA00", "#7744DD"),
)

colours: dict[str, str] = {}
"""The colour of each player drawn so far, by name.

Set an entry to choose it yourself, as in `st.plots.colours["baseline/tuned"] = "#332288"`.
"""
_picked: dict[str, str] = {}  # the entries that we made, to tell them from the user's

# Where a line may break: best after a space or a slash, and never inside a version such as 4-5.
_PHRASE = re.compile(r"[^/ ]+[/ ]*|.")
_WORD = re.compile(r"\(?(?:\d-(?=\d\d?\b)|[^/ _=(…-])+(?:[/ _=…-]|(?<![ …])\()*|.")
_SEPARATORS = "/ _=(-"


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
    colour: str
    facts: str  # the signs that are true of it
    signs: str  # those that follow its name; its figure states the others once
    contest: str  # what it shares with those that it may be ranked with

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
    """The players of a leaderboard that also has the column `contest`."""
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
    known = [name for name in colours if name in names]
    chosen = [name for name in known if colours[name] != _picked.get(name)]
    taken = {to_hex(colours[name]) for name in chosen}
    for name in dict.fromkeys([*known, *names]):
        if name not in chosen:
            free = (colour for colour in _candidates(name) if to_hex(colour) not in taken)
            colours[name] = _picked[name] = next(free)
            taken.add(to_hex(colours[name]))


def _candidates(name: str) -> Iterator[str]:
    """Colours without end: the one that it had, and then the safest, from where its name picks."""
    if name in colours:
        yield colours[name]
    first = zlib.crc32(name.encode(errors="replace")) % len(_MUTED)
    yield from sorted(_MUTED[first:] + _MUTED[:first], key=lambda colour: colour in _PALE)
    yield from _MORE
    for step in itertools.count():  # irrational steps never come round again
        yield to_hex(colorsys.hls_to_rgb(0.618034 * step % 1, 0.3 + 0.414214 * step % 0.4, 0.55))


@cache
def _ems(char: str) -> float:
    font = get_font(findfont(FontProperties(family=["DejaVu Sans"], weight="normal")))
    font.set_size(100, 72)
    known = font.get_char_index(ord(char))
    return font.load_char(ord(char)).linearHoriAdvance / 65536 / 100 if known else 1.2


def width(text: str, size: float = 1) -> float:
    """The width in points of the longest line, in matplotlib's default and rather wide font."""
    return size * max(sum(map(_ems, line)) for line in text.split("\n"))


def fitted(labels: Sequence[str], room: float, size: float, lines: int = 2) -> list[str]:
    """Labels that are no wider than `room` points, and that still differ from each other."""
    found = [_fitted(label, labels, room / size, lines) for label in labels]
    counts = Counter(found)
    return [f"{text} #{i}" if counts[text] > 1 else text for i, text in enumerate(found, 1)]


def _fitted(label: str, others: Sequence[str], room: float, lines: int) -> str:
    """Whole words are dropped. Letters are cut only where the last of them is still too wide."""
    name, *names = (each.rstrip("".join(SIGNS)) or each for each in [label, *others])
    signs = label.removeprefix(name)
    for short in _shortenings(name, names):
        for piece in _PHRASE, _WORD:
            text = "\n".join(_wrapped(piece.findall(short + signs), room))
            if text.count("\n") < lines and width(text) <= room:
                return text
    letters = _wrapped(short, room - 1 - width(signs))
    return "\n".join(letters[:lines]) + ("…" if len(letters) > lines else "") + signs


def _wrapped(pieces: Sequence[str], room: float) -> list[str]:
    """Lines of whole pieces. One that is wider than `room` ems by itself overflows."""
    lines = [""]
    for piece in pieces:
        if lines[-1] and width((lines[-1] + piece).rstrip()) > room:
            lines.append("")
        lines[-1] += piece
    return [line.rstrip() for line in lines]


def _words(name: str) -> list[str]:
    """A provider, such as `together/meta-llama/`, counts as one."""
    return re.findall(rf"^[^ (]*/|{_WORD.pattern}", name)


def _shortenings(name: str, others: Sequence[str]) -> Iterator[str]:
    """The name with ever fewer words, but always one that each of the others lacks.

    The provider and date go first, then the most widely shared words, and the first word last.
    """
    yield name
    words = _words(name)
    bare = [word.strip(_SEPARATORS) for word in words]
    theirs = [{word.strip(_SEPARATORS) for word in _words(other)} for other in others]
    first = int(words[0].endswith("/"))

    def dullness(at: int) -> tuple[bool, bool, int, int]:
        is_filler = bool(re.search(r"/|\d{8}", words[at]))
        return is_filler, at != first, sum(bare[at] in each for each in theirs), at

    kept, rivals = set(range(len(words))), [each for each in theirs if set(bare) - each]
    for at in sorted(kept, key=dullness, reverse=True):
        rest = {bare[i] for i in kept - {at}}
        if rest and all(rest - each for each in rivals):
            kept.remove(at)
            short = "".join(word if i in kept else "…" for i, word in enumerate(words))
            yield re.sub(r"[/ _=(-]*…+", "…", short)
