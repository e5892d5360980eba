"""Fitting names into the room that there is, and keeping them off each other."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.transforms import Bbox
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import isotonic_regression

from santoto.plots.players import Player
from santoto.plots.text import one_line

# Where a line may break: best after a space or a slash, and never inside a version such as 4-5.
_PHRASE = re.compile(r"[^/ ]+[/ ]*|.")
_WORD = re.compile(r"\(?(?:\d-(?=\d\d?\b)|[^/ _=(…-])+(?:[/ _=…-]|(?<! )\()*|.")
_SEPARATORS = "/ _=(-"


@cache
def _ems(char: str) -> float:
    font = get_font(findfont(FontProperties(family=["DejaVu Sans"], weight="normal")))
    font.set_size(100, 72)
    known = font.get_char_index(ord(char))
    return font.load_char(ord(char)).linearHoriAdvance / 65536 / 100 if known else 1.2


def width(text: str, size: float) -> float:
    """The width in points of the longest line, in matplotlib's default and rather wide font."""
    return size * max(sum(map(_ems, line)) for line in text.split("\n"))


def _wrapped(text: str, room: float, piece: re.Pattern[str]) -> list[str]:
    """Lines of whole pieces. One that is wider than `room` ems by itself overflows."""
    lines = [""]
    for each in piece.findall(text):
        if lines[-1] and width((lines[-1] + each).rstrip(), 1) > room:
            lines.append("")
        lines[-1] += each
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


def _fitted(player: Player, others: Sequence[str], room: float, lines: int) -> str:
    """Whole words are dropped. Letters are cut only where the last of them is still too wide."""
    for short in _shortenings(one_line(player.name), others):
        for piece in _PHRASE, _WORD:
            text = "\n".join(_wrapped(short + player.signs, room, piece))
            if text.count("\n") < lines and width(text, 1) <= room:
                return text
    letters = _wrapped(short, room - 1 - width(player.signs, 1), re.compile("."))
    return "\n".join(letters[:lines]) + ("…" if len(letters) > lines else "") + player.signs


def names(players: Sequence[Player], room: float, size: float, lines: int = 2) -> list[str]:
    """Labels no wider than `room` points. Different players never get the same label."""
    whole = [one_line(player.name) for player in players]
    labels = [_fitted(player, whole, room / size, lines) for player in players]
    counts = Counter(labels)
    return [f"{text} #{i}" if counts[text] > 1 else text for i, text in enumerate(labels, 1)]


def spread(wanted: ArrayLike, heights: ArrayLike, room: float) -> NDArray[np.float64]:
    """Centres between 0 and `room` for labels of these heights, each near where it is wanted."""
    order = np.argsort(np.asarray(wanted)[::-1], kind="stable")
    order = len(order) - 1 - order  # among equals, the first is on top
    sizes = np.asarray(heights, dtype=float)[order]
    sizes *= min(1, room / sizes.sum())
    stacked = np.cumsum(sizes) - sizes / 2
    shifts = isotonic_regression(np.asarray(wanted)[order] - stacked).x
    centres = np.empty(len(order))
    centres[order] = stacked + np.clip(shifts, 0, max(room - sizes.sum(), 0))
    return centres


def place(
    points: NDArray[np.float64], sizes: Sequence[tuple[float, float]], area: Bbox, lines: list[Bbox]
) -> list[Bbox]:
    """A box for each point's label, near it and clear of other points, labels and `lines`."""
    taken = [Bbox.from_bounds(x - 3, y - 3, 6, 6) for x, y in points]
    sides = [(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)]
    boxes: dict[int, Bbox] = {}
    crowding = (np.linalg.norm(points[:, None] - points, axis=2) < 30).sum(axis=1)
    for i in np.argsort(-crowding, kind="stable"):
        (x, y), (w, h) = points[i], sizes[i]
        choices, others = [], taken[:i] + taken[i + 1 : len(points)]
        for gap in 4.5, 9, 14, 20, 28:
            for dx, dy in sides:
                reach = gap * (0.7 if dx and dy else 1)
                left, bottom = x + dx * (reach + w / 2) - w / 2, y + dy * (reach + h / 2) - h / 2
                box = Bbox.from_bounds(left, bottom, w, h)
                outside = not (area.contains(*box.min) and area.contains(*box.max))
                clashes = box.count_overlaps(taken) + (2 if outside else 0)
                rivals = box.padded(6).count_overlaps(others)  # it might be read as theirs
                penalty = 100 * clashes + 20 * box.count_overlaps(lines) + 15 * rivals + gap
                choices.append((penalty, box))
        boxes[i] = min(choices, key=lambda choice: choice[0])[1]
        taken.append(boxes[i].padded(0.8))
    return [boxes[i] for i in range(len(points))]
