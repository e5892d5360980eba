"""A small panel for each player, all inside one Axes."""

from __future__ import annotations

import math
from collections.abc import Sequence

from matplotlib.axes import Axes

from santoto.plots import labels
from santoto.plots.canvas import Canvas
from santoto.plots.players import Player
from santoto.plots.text import for_matplotlib

_GAP = 7  # points between panels


def panels(canvas: Canvas, players: Sequence[Player]) -> list[Axes]:
    """Lay the figure out, and divide its plot into named panels. Set its scales and legend first.

    The panels share the Axes' scales, so that limits which the user sets on it reach them all.
    """
    ax, count = canvas.ax, len(players)
    _hide_all_but_labels(canvas)
    columns = _columns(canvas, count)
    rows = math.ceil(count / columns)
    each = min(max(0.5 * canvas.width / columns, 52), 150)
    canvas.fit(rows * (each + canvas.small))
    area = canvas.area
    width = (area.width + _GAP) / columns - _GAP
    names = labels.names(players, width, canvas.small, 2 if area.height > 45 * rows else 1)
    title = canvas.small * (1.3 + max(name.count("\n") for name in names)) + 1
    step = (area.height + _GAP) / rows
    size = width / area.width, max(step - _GAP - title, step / 4) / area.height
    found = []
    for place, name in enumerate(names):
        row, column = divmod(place, columns)
        corner = column * (width + _GAP) / area.width, (rows - 1 - row) * step / area.height
        panel = ax.inset_axes((*corner, *size), sharex=ax, sharey=ax)
        panel.set_in_layout(False)  # or laying out again would move what was measured
        Canvas(panel, own=False)  # for its style
        panel.tick_params(
            labelsize=canvas.small, labelleft=column == 0, labelbottom=place + columns >= count
        )
        panel.set_title(
            for_matplotlib(name), size=canvas.small, loc="left", y=1, pad=2.5, linespacing=1.0
        )
        found.append(panel)
    return found


def _columns(canvas: Canvas, count: int) -> int:
    """As many as give the largest panels in the user's Axes, or evenly filled rows in ours."""
    if not canvas.own:
        width, height = canvas.area.size
        return max(
            range(1, count + 1), key=lambda n: min(width / n, 1.4 * height / math.ceil(count / n))
        )
    most = 2 if canvas.narrow else 4
    if count > 12:
        most += 1
    return math.ceil(count / math.ceil(count / most))


def _hide_all_but_labels(canvas: Canvas) -> None:
    """The labels stand off far enough to leave room for the panels' ticks."""
    ax = canvas.ax
    ticks = ax.yaxis.get_major_formatter().format_ticks(list(ax.get_yticks()))
    ax.yaxis.labelpad = 8 + max(labels.width(text, canvas.small) for text in ticks)
    ax.xaxis.labelpad = 8 + canvas.small
    ax.grid(False)
    ax.spines[:].set_visible(False)
    ax.tick_params(which="both", left=False, bottom=False, labelleft=False, labelbottom=False)
