"""A chart is a way to draw, plus what is exported with it. It stays attached to its axes."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

import matplotlib as mpl
import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from santoto.plots.canvas import Canvas
from santoto.plots.players import Player, footnotes
from santoto.plots.text import one_line
from santoto.stats.design import design_of
from santoto.stats.tidying import is_finished
from santoto.store.run import Run
from santoto.store.runs import as_runs

WIDTHS = {"one": 3.25, "two": 6.75}  # inches
NOTHING_FINISHED = "No run has finished, so there is nothing to draw."
_EDITABLE = ("title", "xlabel", "ylabel", "xscale", "yscale", "xlim", "ylim")


class HasTable(Protocol):
    """What `run` and `load` return."""

    @property
    def table(self) -> pd.DataFrame: ...


class HasTurns(Protocol):
    """What `run` and `load` return."""

    @property
    def turns(self) -> pd.DataFrame: ...


Table: TypeAlias = pd.DataFrame | HasTable


def frame(data: object, attribute: str = "table") -> pd.DataFrame:
    """A DataFrame, from itself or from the runs that hold it."""
    if isinstance(data, pd.DataFrame):
        return data
    if isinstance(data, str | os.PathLike):
        raise TypeError(
            f"Expected runs or a DataFrame, not {data!r}. Open a store with st.load, or a file of "
            "scores with st.read_scores."
        )
    runs = as_runs(data) if isinstance(data, Run | list | tuple) else data
    found = getattr(runs, attribute, None)
    if not isinstance(found, pd.DataFrame):
        raise TypeError(
            f"Expected a DataFrame or runs with .{attribute}, not {type(data).__name__}."
        )
    return found


def require(table: pd.DataFrame, columns: list[str], source: str) -> None:
    """Refuse a table that has no finished run, or lacks the stand's columns."""
    if table.empty or ("status" in table and not is_finished(table["status"]).any()):
        raise ValueError(NOTHING_FINISHED)
    if missing := [name for name in columns if name not in table]:
        raise ValueError(f"The table has no {', '.join(missing)}; pass {source} of the stand.")


def score_label(table: pd.DataFrame, score: str = "score") -> str:
    """In euros only where the table shows that it is of the stand."""
    if score != "score":
        return one_line(score)
    if "measure" in table:
        return one_line(table["measure"].iloc[0])
    design = design_of(table)
    has_rules = "rules" in table and "rules" in design.ranked_within
    return "Score (€)" if design.is_seeded and (has_rules or "cash_final" in table) else "Score"


def unit_of(table: pd.DataFrame, score: str = "score") -> str:
    """What to put after a heading in the score's unit."""
    return " (€)" if score_label(table, score).endswith(" (€)") else ""


def sentences(*parts: object) -> str:
    """A caption from its parts, leaving out the empty ones."""
    texts = [one_line(part) for part in parts if part]
    return " ".join(text if text.endswith(".") else text + "." for text in texts)


@dataclass
class Chart:
    """Everything about one figure except its size."""

    draw: Callable[[Canvas], None]
    numbers: pd.DataFrame  # unrounded, for the CSV
    columns: Mapping[str, Iterable[str]]  # a table for readers; the first column names the row
    caption: str
    players: Sequence[Player] = ()
    runs: pd.DataFrame | None = None  # the single runs, where they are drawn
    method: str = ""  # with caveats, under the table, which may be printed without the caption

    @property
    def table(self) -> pd.DataFrame:
        """The table for readers, as text."""
        return pd.DataFrame({name: list(cells) for name, cells in self.columns.items()})

    @property
    def notes(self) -> list[str]:
        """What the signs after the names mean."""
        return footnotes(self.players)

    def show(self, ax: Axes | None) -> Axes:
        """Draw on `ax`, or on a new figure two columns wide, and stay attached for `save`."""
        own = ax is None
        if ax is None:
            ax = plt.figure(figsize=(WIDTHS["two"], 3), dpi=130, layout="constrained").subplots()
        elif not isinstance(ax, Axes):
            raise TypeError(
                f"ax is one matplotlib Axes, not {ax!r:.60}. Give any other argument by its name."
            )
        self._draw_on(ax, own)
        vars(ax)["santoto"] = Drawn(self, _settings(ax, _EDITABLE))
        return ax

    def figure(self, width: float) -> Figure:
        """A new figure of this width in inches, unknown to pyplot."""
        figure = Figure(figsize=(width, 3), dpi=300, layout="constrained")
        self._draw_on(figure.subplots(), own=True)
        return figure

    def _draw_on(self, ax: Axes, own: bool) -> None:
        canvas = Canvas(ax, own)
        with mpl.rc_context({"font.size": canvas.font, "text.usetex": False}):
            self.draw(canvas)


@dataclass
class Drawn:
    """A chart with its axes' settings as it left them, to tell what the user changed since."""

    chart: Chart
    settings: dict[str, Any]

    @staticmethod
    def on(ax: Axes) -> Drawn:
        """What was drawn on `ax`."""
        drawn = getattr(ax, "santoto", None)
        if not isinstance(drawn, Drawn):
            raise TypeError(
                f"Expected the Axes that a figure of santoto.plots returned, not {ax!r:.60}."
            )
        return drawn

    def edits(self, ax: Axes) -> dict[str, Any]:
        """The titles, labels, scales and limits that were set after drawing."""
        now = _settings(ax, self.settings)
        return {name: value for name, value in now.items() if value != self.settings[name]}


def _settings(ax: Axes, names: Iterable[str]) -> dict[str, Any]:
    return {name: getattr(ax, f"get_{name}")() for name in names}


def numbers(ax: Axes) -> pd.DataFrame:
    """Return the unrounded numbers behind a figure, as `save` writes them to CSV.

    `ax` is the Axes that a figure of `st.plots` returned. The columns depend on the figure.
    """
    return Drawn.on(ax).chart.numbers.copy()


def caption(ax: Axes) -> str:
    """Return a figure's caption as plain text: what is drawn, n, the method and any caveats.

    `ax` is the Axes that a figure of `st.plots` returned.
    """
    chart = Drawn.on(ax).chart
    return sentences(chart.caption, *chart.notes)
