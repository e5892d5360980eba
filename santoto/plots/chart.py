"""A chart: a way to draw, and the table and caption that go with it. It stays on its Axes."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import matplotlib as mpl
import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from pydantic import AfterValidator

from santoto.arguments import checked, takes
from santoto.plots.canvas import Canvas
from santoto.plots.players import signs_in_use
from santoto.plots.results import Subject
from santoto.plots.text import one_line

WIDTHS = {"one": 3.25, "two": 6.75}  # inches
CAPTION_WORDS = 60
_MORE = "See also the table's notes."
_EDITABLE = ("title", "xlabel", "ylabel", "xscale", "yscale", "xlim", "ylim")
Where = Annotated[Axes | None, takes("one matplotlib Axes (give other arguments by name)")]


@dataclass
class Chart:
    """Everything about one figure except its size. An empty or false remark is left out."""

    subject: Subject
    draw: Callable[[Canvas], None]
    numbers: pd.DataFrame  # unrounded, for the CSV
    columns: Mapping[str, Iterable[str]]  # the table for readers, less the players' names
    shows: str  # what is drawn, in one short sentence
    method: str
    caveats: Sequence[object] = ()  # what changes the reading, the weightiest first
    details: Sequence[object] = ()  # what only the table's notes say
    runs: pd.DataFrame | None = None  # the single runs, where they are drawn

    @property
    def table(self) -> pd.DataFrame:
        """The table for readers, as text."""
        names = [player.label for player in self.subject.players]
        columns = {name: list(cells) for name, cells in self.columns.items()}
        return pd.DataFrame({"Player": names} | columns if names else columns)

    @property
    def wanted(self) -> list[str]:
        """The sentences of a caption without a limit."""
        return sentences([self.subject.setting, self.shows, *self._evidence])

    @property
    def caption(self) -> str:
        """The benchmark, what is drawn, n, the method, and as many caveats as fit."""
        about, wanted = self.subject, self.wanted
        if _words(wanted) <= CAPTION_WORDS:
            return " ".join(wanted)
        # Where the runs came from outweighs even the method.
        first = [about.setting, about.size, *about.provenance[:1], self.method, *about.provenance]
        kept: list[str] = []
        for sentence in sentences([*first, *wanted]):
            if _words([*kept, sentence, _MORE]) <= CAPTION_WORDS:
                kept.append(sentence)
        return " ".join([*(sentence for sentence in wanted if sentence in kept), _MORE])

    @property
    def remarks(self) -> list[str]:
        """All that there is to say, for under the table, which may be printed by itself."""
        about = self.subject
        whose = {"all": "Every player:", "others": "Every player without †:"}
        signs = [f"{whose.get(who, who)} {s.meaning}" for who, s in signs_in_use(about.players)]
        return sentences([about.setting, *self._evidence, *self.details, *about.details, *signs])

    @property
    def notes(self) -> str:
        """Those remarks as a paragraph."""
        return " ".join(self.remarks)

    @property
    def _evidence(self) -> list[object]:
        return [self.subject.size, self.method, *self.caveats, *self.subject.caveats]

    def show(self, ax: Axes | None) -> Axes:
        """Draw on `ax`, or on a new figure two columns wide, and stay attached for `save`."""
        own = ax is None
        if ax is None:
            ax = plt.figure(figsize=(WIDTHS["two"], 3), dpi=130, layout="constrained").subplots()
        self._draw_on(ax, own)
        vars(ax)["santoto"] = Drawn(self, _settings(ax, _EDITABLE))
        return ax

    def figure(self, width: float) -> Figure:
        """A new figure of this width in inches, unknown to pyplot."""
        figure = Figure(figsize=(width, 3), dpi=300, layout="constrained")
        self._draw_on(figure.subplots(), own=True)
        return figure

    def _draw_on(self, ax: Axes, own: bool) -> None:
        canvas = Canvas(ax, own, self.subject.players)
        with mpl.rc_context({"font.size": canvas.font, "text.usetex": False}):
            self.draw(canvas)


def sentences(remarks: Iterable[object]) -> list[str]:
    """Each remark that is not empty or false, once, with a full stop."""
    texts = (one_line(remark) for remark in remarks if remark)
    return list(dict.fromkeys(text.removesuffix(".") + "." for text in texts))


def _words(texts: Iterable[str]) -> int:
    return len(" ".join(texts).split())


@dataclass
class Drawn:
    """A chart with its axes' settings as it left them, to tell what the user changed since."""

    chart: Chart
    settings: dict[str, Any]

    @staticmethod
    def on(ax: Axes) -> "Drawn":
        """What was drawn on `ax`."""
        drawn = vars(ax).get("santoto")
        if not isinstance(drawn, Drawn):
            raise ValueError("It holds no figure of st.plots.")
        return drawn

    def edits(self, ax: Axes) -> dict[str, Any]:
        """The titles, labels, scales and limits that were set after drawing."""
        now = _settings(ax, self.settings)
        return {name: value for name, value in now.items() if value != self.settings[name]}


def _settings(ax: Axes, names: Iterable[str]) -> dict[str, Any]:
    return {name: getattr(ax, f"get_{name}")() for name in names}


def _with_chart(ax: Axes) -> Axes:
    Drawn.on(ax)
    return ax


Plotted = Annotated[
    Axes, AfterValidator(_with_chart), takes("the Axes that a figure of st.plots returned")
]


@checked
def numbers(ax: Plotted) -> pd.DataFrame:
    """Return the unrounded numbers behind a figure, as `save` writes them to CSV.

    `ax` is the Axes that a figure of `st.plots` returned. The columns depend on the figure.
    """
    return Drawn.on(ax).chart.numbers.copy()


@checked
def caption(ax: Plotted) -> str:
    """Return a figure's caption, as plain text of at most 60 words.

    `ax` is the Axes that a figure of `st.plots` returned. The caption names the benchmark, what is
    drawn, n, the method and the caveats. Any that do not fit are under the table that `save`
    writes, and the caption says so.
    """
    return Drawn.on(ax).chart.caption
