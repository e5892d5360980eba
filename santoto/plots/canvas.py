"""The parts that figures share: rows and panels of players, scales, legends and sizes."""

import math
import textwrap
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.text import Annotation
from matplotlib.ticker import LogLocator, MaxNLocator
from matplotlib.transforms import Bbox, ScaledTranslation

from santoto.plots.players import Player, fitted, signs_in_use, width
from santoto.plots.text import for_matplotlib, tick

INK, GREY, FAINT, STRIPE = "#222222", "#6b6b6b", "#dddddd", "#f3f3f3"
Style = dict[str, Any]  # keywords for `ax.plot`
MEDIAN: Style = {"marker": "|", "ms": 7, "mew": 1.2, "color": INK}
DASHED: Style = {"color": GREY, "lw": 0.7, "ls": "--", "zorder": 1}
ZERO: Style = DASHED | {"ls": "-"}
_TIGHT_LEGEND: Style = {"frameon": False, "borderpad": 0.1, "borderaxespad": 0, "labelspacing": 0.3}
_TIGHT_LEGEND |= {"handlelength": 1.3, "handletextpad": 0.4, "columnspacing": 1}
MOST_TIES = 5  # more dots on one score would merge into a block
_VECTOR_DOTS = 500  # for one player; more would make a PDF slow to open
_NARROW = 340  # points; less than this is laid out as one column of a paper
_PANEL_WIDTH, _PANEL_GAP = 105, 7


def symbol(**style: Any) -> Line2D:
    """A line or marker for a legend."""
    return Line2D([], [], **{"color": GREY, "lw": 0.8, "ms": 4, "mew": 0, **style})


class Canvas:
    """Axes that know their players and how much room they have. All lengths are in points.

    A figure draws on `ax`, puts what needs explaining in `key`, and ends with `finish` or `panels`.
    Everything is set on the axes themselves, so the global style is never touched.
    """

    def __init__(self, ax: Axes, is_ours: bool, players: Sequence[Player]) -> None:
        figure = ax.get_figure(root=True)
        assert figure is not None
        self.ax, self.figure, self.is_ours, self.players = ax, figure, is_ours, players
        slot = ax.get_subplotspec()
        share = len(slot.colspan) / slot.get_gridspec().ncols if slot else ax.get_position().width
        self.width = float(ax.figure.bbox.width * share * 72 / figure.dpi)
        self.narrow = self.width < _NARROW
        self.font, self.small = (7.0, 6.5) if self.narrow else (8.0, 7.0)
        self.key: dict[str, Artist] = {}
        self._rows_height = 0.0
        _style(ax, self.font)

    @property
    def area(self) -> Bbox:
        """The plotting area as it is laid out now."""
        return Bbox(self.ax.bbox.get_points() * 72 / self.figure.dpi)

    def shift(self, right: float, up: float) -> ScaledTranslation:
        """A move to add to a transform."""
        return ScaledTranslation(right / 72, up / 72, self.figure.dpi_scale_trans)

    def scale(self, which: Literal["x", "y"], label: str, whole: bool = False) -> None:
        """Make one axis a labelled scale of numbers. Set its kind and limits first."""
        axis = self.ax.xaxis if which == "x" else self.ax.yaxis
        if axis.get_scale() == "log":
            low, high = axis.get_view_interval()
            steps = (1, 2, 5) if high / low < 300 else (1,)
            axis.set_major_locator(LogLocator(subs=steps, numticks=8))
            label += ", log scale"
        else:
            bins = 4 if self.narrow and which == "x" else 7
            axis.set_major_locator(MaxNLocator(bins, steps=[1, 2, 5, 10], integer=whole))
        axis.set_label_text(for_matplotlib(label), fontsize=self.font)
        axis.set_major_formatter(tick)
        axis.set_minor_formatter("")
        axis.grid(True, color=FAINT, linewidth=0.4)

    def write(
        self, text: str, at: Any, offset: Any = (3, 0), coordinates: Any = "data", **style: Any
    ) -> Annotation:
        """Small plain text, at an offset from a point."""
        style = {"va": "center", "size": self.small, "linespacing": 1.0, **style}
        text, offset = for_matplotlib(text), tuple(offset)
        return self.ax.annotate(text, tuple(at), offset, coordinates, "offset points", **style)

    def names(self, share: float = 0.4, lines: int = 2) -> list[str]:
        """Players' labels, fitted into a share of the width, or a little more to spare a wrap."""
        labels, room = [player.label for player in self.players], share * self.width
        is_close = max(width(label, self.font) for label in labels) < 1.15 * room
        return fitted(labels, 1.15 * room if is_close else room, self.font, lines)

    def rows(self, names: list[str] | None = None, striped: bool = True) -> None:
        """Put player i at y = i, the first on top, with a line between contests."""
        ax, names = self.ax, names or self.names()
        texts = [for_matplotlib(name) for name in names]
        ax.set_yticks(range(len(names)), texts, linespacing=1.0, usetex=False)
        ax.set_ylim(len(names) - 0.5, -0.5)
        ax.tick_params(axis="y", length=0, pad=3)
        ax.spines["left"].set_visible(False)
        for row, player in enumerate(self.players):
            if row and player.contest != self.players[row - 1].contest:
                ax.axhline(row - 0.5, color=INK, lw=0.6, zorder=2.5)
            if striped and row % 2 == 0:
                self.stripe(row)
        tall = len(names) <= 10 or any("\n" in name for name in names)
        self._rows_height = len(names) * self.font * (2.25 if tall else 1.7)

    def stripe(self, row: int, zorder: float = 0) -> None:
        """Shade a row."""
        self.ax.axhspan(row - 0.5, row + 0.5, color=STRIPE, lw=0, zorder=zorder)

    def estimate(self, row: float, ends: Sequence[float], name: str, style: Style) -> None:
        """A mark at the first of `ends`, and a bar between the others. Any may be unknown."""
        value, low, high = ends
        bar: Style = {"color": INK, "lw": style.get("lw", 1)}
        self.ax.plot([low, high], [row, row], **bar, solid_capstyle="butt")
        mark: Style = style | {"ls": "", "zorder": 3}
        self.ax.plot(value, row, **mark)
        if pd.isna(value) and pd.notna(low):
            self.key["interval"] = symbol(**bar)
        elif name and pd.notna(value) and (pd.notna(low) or name not in self.key):
            self.key[name] = symbol(**bar | {"ls": "" if pd.isna(low) else "-"} | style)

    def dots(self, row: int, scores: pd.Series, ties: int) -> None:
        """One player's runs. `ties` is the most that any player has on one score."""
        player, count = self.players[row], len(scores)
        if ties > MOST_TIES:
            for score, tied in scores.value_counts().items():
                size = max(1.6 * self.font * (tied / ties) ** 0.5, 1.5)
                self.ax.plot(score, row, **player.dot(size, marker="o"), alpha=0.6, zorder=1.9)
        elif count == 1:
            self.ax.plot(scores, [row], **player.dot(5))
        else:
            # Golden-ratio steps keep close scores apart, and use no random numbers.
            offsets = 0.68 * ((0.5 + 0.618 * np.arange(count)) % 1 - 0.5)
            size = 3.4 if count <= 15 else 2.7 if count <= 100 else 1.5
            style = player.dot(size, alpha=0.7, zorder=1.9, rasterized=count > _VECTOR_DOTS)
            self.ax.plot(np.sort(scores), row + offsets, **style)

    def column(self, heading: str, cells: Sequence[str]) -> None:
        """Write a value to the right of each row."""
        offset = 4 + max(width(text, self.small) for text in [heading, *cells])
        for row, text in enumerate(cells):
            self.write(text, (1, row), (offset, 0), self.ax.get_yaxis_transform(), ha="right")
        corner = self.ax.transAxes
        self.write(heading, (1, 1), (offset, 1), corner, ha="right", va="bottom", color=GREY)

    def finish(self, height: float = 0, markers: bool = True, **legend: Any) -> None:
        """Add the legend, with the players' signs and their `markers`, and lay the figure out.

        A figure of our own is made tall enough for a plot of this `height`, or for its rows. Other
        keywords go to `_legend`.
        """
        for who, sign in signs_in_use(self.players):
            entry = symbol(marker=sign.marker if markers else "", ls="", ms=3.6)
            self.key.setdefault(f"{who} {sign.word}", entry)
        height = max(height, self._rows_height) + self._legend(**legend) + 4 * self.font
        if self.is_ours:
            self.figure.set_figheight(height / 72)
        if isinstance(engine := self.figure.get_layout_engine(), ConstrainedLayoutEngine):
            engine.execute(self.figure)

    def _legend(self, below: bool = False, overhang: float = 0, note: str = "") -> float:
        """The key in as few lines as fit, under a `note`. It returns its height.

        It ends `overhang` past the plot's right edge, and may reach over the names on the left.
        """
        if not self.key and not note:
            return 0
        ax, key = self.ax, self.key or {"": symbol(ls="")}
        widths = np.array([width(text, self.small) + 2.7 * self.small for text in key])
        room = self.width - (12 if below or overhang else 36)
        for lines in range(1, len(key) + 1):
            columns = math.ceil(len(key) / lines)
            if sum(part.max() for part in np.array_split(widths, columns)) <= room:
                break
        said = textwrap.wrap(note, int(room / (0.7 * self.font)))
        wraps = sum(text.count("\n") for text in key) / columns
        height = 1.35 * self.small * (lines + wraps) + 1.2 * self.font * len(said) + 5
        if not below:  # titles rise above child axes, though not above legends
            axes: Any = ax.transAxes
            corner = self.figure.dpi_scale_trans + ScaledTranslation(0, 1, axes)
            spacer = ax.inset_axes((0, 0, 0.01, (height - 4) / 72), transform=corner)
            spacer.set(xticks=[], yticks=[], frame_on=False, in_layout=False, navigate=False)
        ax.legend(
            key.values(),
            [for_matplotlib(text) for text in key],
            loc="upper right" if below else "lower right",
            bbox_to_anchor=(1, 0 if below else 1),
            bbox_transform=ax.transAxes + self.shift(overhang, -3.6 * self.font if below else 3),
            ncols=columns,
            fontsize=self.small,
            title=for_matplotlib("\n".join(said)),
            alignment="left",
            **_TIGHT_LEGEND,
        )
        return height

    def panels(self, note: str = "") -> list[Axes]:
        """Finish the figure, with a named panel for each player. Set the scales and key first."""
        ax, count = self.ax, len(self.players)
        most = max(int(self.width // _PANEL_WIDTH), 1) + (count > 12)
        rows = math.ceil(count / most)
        columns = math.ceil(count / rows)
        ticks = ax.yaxis.get_major_formatter().format_ticks(list(ax.get_yticks()))
        ax.yaxis.labelpad = 8 + max(width(text, self.small) for text in ticks)
        ax.tick_params(which="both", left=False, labelleft=False)
        each = min(max(0.5 * self.width / columns, 52), 150) + self.small
        self.make_way()
        self.finish(rows * each, markers=False, note=note)
        area = np.array(self.area.size)
        across, down = (area + _PANEL_GAP) / (columns, rows)
        labels = [player.label for player in self.players]
        names = fitted(labels, across - _PANEL_GAP, self.small, 2 if down > 45 else 1)
        title = self.small * (1.3 + max(name.count("\n") for name in names)) + 1
        size = across - _PANEL_GAP, max(down - _PANEL_GAP - title, down / 4)
        found = []
        for place, name in enumerate(names):
            row, column = divmod(place, columns)
            corner = np.array([column * across, (rows - 1 - row) * down])
            panel = self.panel((*corner / area, *size / area), name, "left", sharey=ax)
            panel.set_in_layout(False)  # or laying out again would move what was measured
            panel.tick_params(labelleft=column == 0, labelbottom=place + columns >= count)
            found.append(panel)
        return found

    def make_way(self) -> None:
        """Hide the frame and the x scale, and leave room for those of panels."""
        self.ax.grid(False)
        self.ax.spines[:].set_visible(False)
        self.ax.tick_params(bottom=False, labelbottom=False)
        self.ax.xaxis.labelpad = 8 + self.small

    def panel(self, box: Any, title: str, side: Any, **options: Any) -> Axes:
        """Axes within ours that share its x scale, so that the user's limits reach them."""
        panel = self.ax.inset_axes(box, sharex=self.ax, facecolor="none", **options)
        _style(panel, self.small)
        title = for_matplotlib(title)
        panel.set_title(title, size=self.small, loc=side, y=1, pad=2.5, linespacing=1.0)
        return panel


def _style(ax: Axes, font: float) -> None:
    ax.grid(False)
    ax.set_axisbelow(True)
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[:].set(color=GREY, linewidth=0.6)
    ax.tick_params(which="both", labelsize=font, color=GREY, width=0.6, pad=2)
    ax.tick_params(length=2.5)


def round_scores(scores: np.ndarray, bins: int) -> np.ndarray:
    """A few round numbers from the lowest score to the highest."""
    low, high = scores.min(), scores.max()
    if high - low <= 1e-12 * abs(high):
        return np.array([low])
    ticks = np.asarray(MaxNLocator(bins, steps=[1, 2, 5, 10]).tick_values(low, high))
    # A tick of 0.30000000000000004 would count a score of 0.3 as below it.
    ticks = np.array([float(f"{value:.12g}") for value in ticks])
    inside = ticks[(low <= ticks) & (ticks <= high)]
    return inside if len(inside) else np.array([low])
