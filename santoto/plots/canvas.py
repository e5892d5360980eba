"""The parts that figures share: rows of players, axes of numbers, legends and sizes."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter
from matplotlib.transforms import Bbox, ScaledTranslation

from santoto.plots import labels
from santoto.plots.players import Player
from santoto.plots.text import for_matplotlib, tick
from santoto.stats.wording import plural

INK, GREY, FAINT, STRIPE = "#222222", "#6b6b6b", "#dddddd", "#f3f3f3"
SPREAD = "#cccccc"  # stands in a legend for the bands that show how runs vary
NARROW = 340  # points; less than this is laid out as one column of a paper
Legend = dict[str, Artist]


def symbol(**style: Any) -> Line2D:
    """A line or marker for a legend."""
    return Line2D([], [], **{"color": GREY, "lw": 0.8, "ms": 4, "mew": 0, **style})


def sign_entries(players: Sequence[Player], markers: bool = True) -> Legend:
    """Legend entries for the markers and signs in use."""
    kinds = {
        "†": ("scripted", "s"),
        "‡": ("published game", "D"),
        "§": ("repriced", ""),
        "¶": ("never acted", ""),
    }
    key: Legend = {}
    for sign, (text, marker) in kinds.items():
        having = [player for player in players if sign in player.facts]
        if not having:
            continue
        if sign in having[0].signs:
            text = f"{sign} {text}"
        elif len(having) == len(players):
            text = f"all {plural(text) if sign == '‡' else text}"
        elif not markers:
            text = f"others: {plural(text)}"
        key[text] = symbol(marker=marker if markers else "", ls="", ms=3.6)
    return key


class Canvas:
    """Axes that know how much room they have. All lengths are in points.

    Everything is set on the axes themselves, so the global style is never touched.
    """

    def __init__(self, ax: Axes, own: bool) -> None:
        figure = ax.get_figure(root=True)
        assert figure is not None
        self.ax, self.own = ax, own
        self.figure: Figure = figure
        slot = ax.get_subplotspec()
        share = len(slot.colspan) / slot.get_gridspec().ncols if slot else ax.get_position().width
        self.width = float(ax.figure.bbox.width * share * 72 / figure.dpi)
        self.narrow = self.width < NARROW
        self.font = 7.0 if self.narrow else 8.0
        self.small = self.font - 0.5 if self.narrow else self.font - 1
        self._legend_height = 0.0
        ax.grid(False)
        ax.set_axisbelow(True)
        ax.spines[["top", "right"]].set_visible(False)
        ax.spines[:].set(color=GREY, linewidth=0.6)
        ax.tick_params(which="both", labelsize=self.font, color=GREY, width=0.6, pad=2)
        ax.tick_params(length=2.5)

    def fit(self, height: float) -> None:
        """Give the plot this height, unless the figure is the user's, and lay it out."""
        if self.own:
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

    def names(self, players: Sequence[Player], share: float = 0.4, lines: int = 2) -> list[str]:
        """Players' labels, fitted into a share of the width, or a little more to spare a wrap."""
        longest = max(labels.width(player.label, self.font) for player in players)
        share *= 1.15 if longest < 1.15 * share * self.width else 1
        return labels.names(players, share * self.width, self.font, lines)

    def rows(self, players: Sequence[Player], names: list[str] | None = None) -> float:
        """Put player i at y = i, the first on top. Returns the height that the rows need."""
        ax, names = self.ax, names or self.names(players)
        texts = [for_matplotlib(name) for name in names]
        ax.set_yticks(range(len(names)), texts, linespacing=1.0, usetex=False)
        ax.set_ylim(len(names) - 0.5, -0.5)
        ax.tick_params(axis="y", length=0, pad=3)
        ax.spines["left"].set_visible(False)
        for row in range(1, len(players)):
            if players[row].contest != players[row - 1].contest:
                ax.axhline(row - 0.5, color=INK, lw=0.6, zorder=2.5)
        tall = len(names) <= 10 or any("\n" in name for name in names)
        return len(names) * self.font * (2.25 if tall else 1.7)

    def stripes(self, count: int) -> None:
        """Shade every other row, to lead the eye from a name to its marks."""
        for row in range(0, count, 2):
            self.ax.axhspan(row - 0.5, row + 0.5, color=STRIPE, lw=0, zorder=0)

    def swatches(self, players: Sequence[Player]) -> None:
        """Show each player's marker by its name, where the rows' colours mean something else."""
        self.ax.tick_params(axis="y", pad=11)
        beside = self.ax.get_yaxis_transform() + self.shift(-5.5, 0)
        for row, player in enumerate(players):
            self.ax.plot(0, row, **player.dot(), transform=beside, clip_on=False)

    def column(self, heading: str, cells: Sequence[str]) -> None:
        """Write a value to the right of each row."""
        offset = 4 + max(labels.width(text, self.small) for text in [heading, *cells])
        style: dict[str, Any] = {"textcoords": "offset points", "ha": "right", "size": self.small}
        across = self.ax.get_yaxis_transform()
        for row, text in enumerate(cells):
            self.ax.annotate(text, (1, row), (offset, 0), across, va="center", **style)
        self.ax.annotate(
            heading, (1, 1), (offset, 1), "axes fraction", va="bottom", color=GREY, **style
        )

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
