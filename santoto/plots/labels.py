"""Fitting names into the room that there is, and keeping them off each other."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.transforms import Bbox
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import isotonic_regression

from santoto.plots.players import Player
from santoto.plots.text import one_line

_WORD = re.compile(r"[^/ _=(-]+[/ _=(-]*|[/ _=(-]+")


@lru_cache(maxsize=4096)
def _ems(char: str) -> float:
    font = get_font(findfont(FontProperties(family=["DejaVu Sans"], weight="normal")))
    font.set_size(100, 72)
    known = font.get_char_index(ord(char))
    return font.load_char(ord(char)).linearHoriAdvance / 65536 / 100 if known else 1.2


def width(text: str, size: float) -> float:
    """The width in points of the longest line, in matplotlib's default and rather wide font."""
    return size * max(sum(map(_ems, line)) for line in text.split("\n"))


def _head(text: str, room: float) -> str:
    """As much of the start as fits into `room` ems."""
    return text[: int(np.searchsorted(np.cumsum([_ems(c) for c in text]), room, side="right"))]


def _tail(text: str, room: float) -> str:
    return _head(text[::-1], room)[::-1]


def _awkwardness(text: str, at: int) -> int:
    """How badly a line break before `at` reads. The worst is inside a version, such as 4-5."""
    if re.fullmatch(r"\d-\d", text[at - 2 : at + 1]):
        return 3
    return {"/": 0, " ": 0, "=": 1}.get(text[at - 1], 2)


def _fitted(text: str, room: float, lines: int) -> str:
    """Wrap between words; failing that, drop the middle, as names mostly differ at their ends."""
    if width(text, 1) <= room:
        return text
    if lines == 1:
        return _head(text, 0.4 * room - 1) + "…" + _tail(text, 0.6 * room)
    first = _head(text, room)
    breaks = [found.end() for found in re.finditer(r"[/ _=-]|(?<=.)…", first)]
    if text[len(first)] == " ":  # a space at the end of a line takes no room
        breaks.append(len(first) + 1)
    for at in sorted(breaks, key=lambda at: (_awkwardness(text, at), -at)):
        if width(text[at:], 1) <= room:
            return f"{text[:at].rstrip()}\n{text[at:]}"
    at = max(breaks, default=len(first))
    return f"{text[:at].rstrip()}\n{_fitted(text[at:], room, lines=1)}"


def _telling_words(name: str, others: Sequence[str], room: float) -> str:
    """A name less its provider, date and most widely shared words, while the rest is its own."""
    if width(name, 1) <= room:
        return name
    words, theirs = _WORD.findall(name), [set(_WORD.findall(other)) for other in others]
    kept = set(words)
    dullness = {
        word: (bool(re.search(r"/|\d{8}", word)), sum(word in each for each in theirs), at)
        for at, word in enumerate(words)
    }
    for word in sorted(dullness, key=dullness.__getitem__, reverse=True):
        if any(dullness[word][:2]) and not any(kept - {word} <= each for each in theirs):
            kept.discard(word)
            short = re.sub(r"[/ _=(-]*…[…]*", "…", "".join(w if w in kept else "…" for w in words))
            if width(short, 1) <= room:
                return short
    return name


def names(players: Sequence[Player], room: float, size: float, lines: int = 2) -> list[str]:
    """Labels no wider than `room` points. Different players never get the same label."""
    whole = [one_line(player.name) for player in players]
    labels = [_fitted(player.label, room / size, lines) for player in players]
    bare = [label.removesuffix(p.signs) for label, p in zip(labels, players, strict=True)]
    cut = [(text[:8], text[-8:]) if "…" in text else text for text in bare]
    for shared in [ends for ends, count in Counter(cut).items() if count > 1]:
        twins = [i for i, ends in enumerate(cut) if ends == shared]
        texts = [whole[i] for i in twins]
        columns = enumerate(zip(*texts, strict=False))
        start = max(next((at for at, chars in columns if len(set(chars)) > 1), 0) - 5, 0)
        for i, text in zip(twins, texts, strict=True):  # show where they part
            part = _head(text[start:], lines * room / size - 1 - len(players[i].signs) - lines**2)
            if part != text[start:]:
                part += "…"
            if start > 0:
                part = "…" + part
            labels[i] = _fitted(part + players[i].signs, room / size, lines)
    for i, player in enumerate(players):
        if "…" in labels[i]:
            space = 0.8 ** (lines - 1) * lines * room / size - len(player.signs)
            short = _telling_words(whole[i], whole[:i] + whole[i + 1 :], space)
            if short != whole[i]:
                labels[i] = _fitted(short + player.signs, room / size, lines)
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
