"""The parts that figures share: rows and panels of players, scales, legends and sizes."""

import math
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any, Literal

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.text import Annotation
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter
from matplotlib.transforms import Bbox, ScaledTranslation

from santoto.plots import labels
from santoto.plots.players import Player, signs_in_use
from santoto.plots.text import for_matplotlib, tick

INK, GREY, FAINT, STRIPE = "#222222", "#6b6b6b", "#dddddd", "#f3f3f3"
SPREAD = "#cccccc"  # stands in a legend for the bands that show how runs vary
MEDIAN: dict[str, Any] = {"marker": "|", "ms": 7, "mew": 1.2, "color": INK, "lw": 1}
DASHED: dict[str, Any] = {"color": GREY, "lw": 0.7, "ls": "--", "zorder": 1}
_NARROW = 340  # points; less than this is laid out as one column of a paper
_PANEL_GAP = 7
Legend = dict[str, Artist]


def symbol(**style: Any) -> Line2D:
    """A line or marker for a legend."""
    return Line2D([], [], **{"color": GREY, "lw": 0.8, "ms": 4, "mew": 0, **style})


class Canvas:
    """Axes that know how much room they have. All lengths are in points.

    Everything is set on the axes themselves, so the global style is never touched.
    """

    def __init__(self, ax: Axes, own: bool, players: Sequence[Player] = ()) -> None:
        figure = ax.get_figure(root=True)
        assert figure is not None
        self.ax, self.figure, self.own, self.players = ax, figure, own, players
        slot = ax.get_subplotspec()
        share = len(slot.colspan) / slot.get_gridspec().ncols if slot else ax.get_position().width
        self.width = float(ax.figure.bbox.width * share * 72 / figure.dpi)
        self.narrow = self.width < _NARROW
        self.font = 7.0 if self.narrow else 8.0
        self.small = self.font - 0.5 if self.narrow else self.font - 1
        self._legend_height = self._rows_height = 0.0
        ax.grid(False)
        ax.set_axisbelow(True)
        ax.spines[["top", "right"]].set_visible(False)
        ax.spines[:].set(color=GREY, linewidth=0.6)
        ax.tick_params(which="both", labelsize=self.font, color=GREY, width=0.6, pad=2)
        ax.tick_params(length=2.5)

    def fit(self, height: float = 0) -> None:
        """Lay the figure out. One of our own is made tall enough for this plot, or its rows."""
        if self.own:
            height = max(height, self._rows_height)
            self.figure.set_figheight((height + self._legend_height + 4 * self.font) / 72)
        engine = self.figure.get_layout_engine()
        if isinstance(engine, ConstrainedLayoutEngine):
            engine.execute(self.figure)

    @property
    def area(self) -> Bbox:
        """The plotting area as it is laid out now."""
        return Bbox(self.ax.bbox.get_points() * 72 / self.figure.dpi)

    def shift(self, right: float, up: float) -> ScaledTranslation:
        """A move to add to a transform."""
        return ScaledTranslation(right / 72, up / 72, self.figure.dpi_scale_trans)

    def scale(
        self, which: Literal["x", "y"], label: str, log: bool = False, whole: bool = False
    ) -> None:
        """Make one axis a labelled scale of numbers. Set its limits first if it is logarithmic."""
        axis = self.ax.xaxis if which == "x" else self.ax.yaxis
        axis.set_label_text(for_matplotlib(label), fontsize=self.font)
        if log:
            low, high = axis.get_view_interval()
            steps = (1, 2, 5) if high / low < 300 else (1,)
            axis.set_major_locator(LogLocator(subs=steps, numticks=8))
            axis.set_minor_formatter(NullFormatter())
        else:
            bins = 4 if self.narrow and which == "x" else 7
            axis.set_major_locator(MaxNLocator(bins, steps=[1, 2, 5, 10], integer=whole))
        axis.set_major_formatter(FuncFormatter(tick))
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
        longest = max(labels.width(player.label, self.font) for player in self.players)
        share *= 1.15 if longest < 1.15 * share * self.width else 1
        return labels.names(self.players, share * self.width, self.font, lines)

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
                ax.axhspan(row - 0.5, row + 0.5, color=STRIPE, lw=0, zorder=0)
        tall = len(names) <= 10 or any("\n" in name for name in names)
        self._rows_height = len(names) * self.font * (2.25 if tall else 1.7)

    def interval(self, low: float, high: float, row: float, width: float = 1) -> None:
        """A black bar along a row. Without ends it draws nothing."""
        self.ax.plot([low, high], [row, row], color=INK, lw=width, solid_capstyle="butt")

    def column(self, heading: str, cells: Iterable[str]) -> None:
        """Write a value to the right of each row."""
        offset = 4 + max(labels.width(text, self.small) for text in [heading, *cells])
        for row, text in enumerate(cells):
            self.write(text, (1, row), (offset, 0), self.ax.get_yaxis_transform(), ha="right")
        self.write(
            heading, (1, 1), (offset, 1), "axes fraction", ha="right", va="bottom", color=GREY
        )

    def signs(self, markers: bool = True) -> Legend:
        """Legend entries for the players' signs, with their markers if those are drawn."""
        return {
            f"{who} {sign.word}": symbol(marker=sign.marker if markers else "", ls="", ms=3.6)
            for who, sign in signs_in_use(self.players)
        }

    def legend(self, key: Legend, below: bool = False, overhang: float = 0, note: str = "") -> None:
        """A legend in as few lines as fit, ending `overhang` past the plot's right edge.

        A `note` is a sentence to put above it.
        """
        if not key and not note:
            return
        key = key or {"": symbol(ls="")}
        widths = np.array([labels.width(text, self.small) + 2.7 * self.small for text in key])
        # It may reach under the names on the left, but not past the figure's edge.
        room = self.width - (12 if below or overhang else 36)
        for columns in range(len(key), 0, -1):
            if sum(part.max() for part in np.array_split(widths, columns)) <= room:
                break
        lines = math.ceil(len(key) / columns)
        said = textwrap.wrap(note, int(0.8 * room / (0.55 * self.font)))
        extra = sum(text.count("\n") for text in key) / columns
        self._legend_height = 1.35 * self.small * (lines + extra) + 1.2 * self.font * len(said) + 5
        if not below:  # titles rise above child axes, though not above legends
            axes: Any = self.ax.transAxes
            corner = self.figure.dpi_scale_trans + ScaledTranslation(0, 1, axes)
            spacer = self.ax.inset_axes(
                (0, 0, 0.01, (self._legend_height - 4) / 72), transform=corner
            )
            spacer.set(xticks=[], yticks=[], frame_on=False, in_layout=False, navigate=False)
        shift = -3.6 * self.font if below else 3
        self.ax.legend(
            key.values(),
            [for_matplotlib(text) for text in key],
            loc="upper right" if below else "lower right",
            bbox_to_anchor=(1, 0 if below else 1),
            bbox_transform=self.ax.transAxes + self.shift(overhang, shift),
            ncols=min(columns, math.ceil(len(key) / lines)),
            fontsize=self.small,
            title=for_matplotlib("\n".join(said)),
            title_fontsize=self.font,
            alignment="left",
            frameon=False,
            borderpad=0.1,
            borderaxespad=0,
            handlelength=1.3,
            handletextpad=0.4,
            columnspacing=1,
            labelspacing=0.3,
        )

    def panels(self) -> list[Axes]:
        """Lay the figure out, with a named panel for each player. Set the scales and legend first.

        The panels share the Axes' scales, so that limits which the user sets on it reach them all.
        """
        ax, count = self.ax, len(self.players)
        self._hide_all_but_labels()
        columns = self._panel_columns(count)
        rows = math.ceil(count / columns)
        each = min(max(0.5 * self.width / columns, 52), 150)
        self.fit(rows * (each + self.small))
        area = self.area
        width = (area.width + _PANEL_GAP) / columns - _PANEL_GAP
        names = labels.names(self.players, width, self.small, 2 if area.height > 45 * rows else 1)
        title = self.small * (1.3 + max(name.count("\n") for name in names)) + 1
        step = (area.height + _PANEL_GAP) / rows
        size = width / area.width, max(step - _PANEL_GAP - title, step / 4) / area.height
        found = []
        for place, name in enumerate(names):
            row, column = divmod(place, columns)
            corner = (
                column * (width + _PANEL_GAP) / area.width,
                (rows - 1 - row) * step / area.height,
            )
            panel = ax.inset_axes((*corner, *size), sharex=ax, sharey=ax)
            panel.set_in_layout(False)  # or laying out again would move what was measured
            Canvas(panel, own=False)  # for its style
            panel.tick_params(
                labelsize=self.small, labelleft=column == 0, labelbottom=place + columns >= count
            )
            panel.set_title(
                for_matplotlib(name), size=self.small, loc="left", y=1, pad=2.5, linespacing=1.0
            )
            found.append(panel)
        return found

    def _panel_columns(self, count: int) -> int:
        """As many as give the largest panels in the user's Axes, or evenly filled rows in ours."""
        if not self.own:
            width, height = self.area.size
            return max(
                range(1, count + 1),
                key=lambda n: min(width / n, 1.4 * height / math.ceil(count / n)),
            )
        most = 2 if self.narrow else 4
        if count > 12:
            most += 1
        return math.ceil(count / math.ceil(count / most))

    def _hide_all_but_labels(self) -> None:
        """The labels stand off far enough to leave room for the panels' ticks."""
        ax = self.ax
        ticks = ax.yaxis.get_major_formatter().format_ticks(list(ax.get_yticks()))
        ax.yaxis.labelpad = 8 + max(labels.width(text, self.small) for text in ticks)
        ax.xaxis.labelpad = 8 + self.small
        ax.grid(False)
        ax.spines[:].set_visible(False)
        ax.tick_params(which="both", left=False, bottom=False, labelleft=False, labelbottom=False)
