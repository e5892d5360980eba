"""A chart: a way to draw, with the table and caption that go with it. It is shown, and saved."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

import matplotlib as mpl
import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from pydantic import AfterValidator

from santoto.arguments import checked, takes
from santoto.plots.canvas import Canvas
from santoto.plots.players import signs_in_use
from santoto.plots.results import Subject
from santoto.plots.text import MISSING, for_csv, for_latex, for_markdown, latex, sentences
from santoto.stats.wording import Detail

WIDTHS = {"one": 3.25, "two": 6.75}  # inches
_CAPTION_WORDS = 60
_MORE = "See also the table's notes."
_EDITABLE = ("title", "xlabel", "ylabel", "xscale", "yscale", "xlim", "ylim")
_PRINT = {
    "pdf.fonttype": 42,  # TrueType, embedded; publishers refuse Type 3
    "svg.fonttype": "none",
    "svg.hashsalt": "santoto",
    "axes.titlesize": 8,
    "axes.labelsize": 8,
}
# Without dates, saving the same figure again changes no file.
_PICTURES: dict[str, Any] = {"pdf": {"CreationDate": None}, "svg": {"Date": None}, "png": {}}
Where = Annotated[Axes | None, takes("one matplotlib Axes (give other arguments by name)")]


@dataclass
class Chart:
    """Everything about one figure except its size. An empty or false remark is left out."""

    subject: Subject
    draw: Callable[[Canvas], None]
    numbers: pd.DataFrame  # unrounded, for the CSV
    columns: Mapping[str, list[str]]  # the table for readers, less the players' names
    shows: str  # what is drawn, in one short sentence
    method: str
    caveats: Sequence[object] = ()  # what changes the reading, the weightiest first
    details: Sequence[object] = ()  # what only the table's notes say
    runs: pd.DataFrame | None = None  # the single runs, where they are drawn
    settings: dict[str, Any] = field(default_factory=dict)  # as drawn, to tell the user's edits by

    @staticmethod
    def on(ax: Axes) -> "Chart":
        """What was drawn on `ax`."""
        chart = getattr(ax, "santoto", None)
        if not isinstance(chart, Chart):
            raise ValueError("ax should be the Axes that a figure of st.plots returned.")
        return chart

    @property
    def table(self) -> pd.DataFrame:
        """The table for readers, without the columns of which nothing is known."""
        table = pd.DataFrame(self.columns)
        if self.subject.players:
            table.insert(0, "Player", [player.label for player in self.subject.players])
        return table.loc[:, table.ne(MISSING).any()]

    @property
    def wanted(self) -> list[str]:
        """The sentences of a caption without a limit."""
        about = self.subject
        caveats = [*self.caveats, *(note for note in about.notes if not isinstance(note, Detail))]
        method = self.method + about.qualifier
        return sentences([about.setting, self.shows, about.size, method, *caveats])

    @property
    def caption(self) -> str:
        """The benchmark, what is drawn, n, the method, and as many caveats as fit."""
        about, wanted = self.subject, self.wanted
        if _words(wanted) <= _CAPTION_WORDS:
            return " ".join(wanted)
        # Where the runs came from outweighs even the method.
        method = self.method + about.qualifier
        first = [about.setting, about.size, *about.sources[:1], method, *about.sources]
        kept: list[str] = []
        for sentence in sentences([*first, *wanted]):
            if _words([*kept, sentence, _MORE]) <= _CAPTION_WORDS:
                kept.append(sentence)
        return " ".join([*(sentence for sentence in wanted if sentence in kept), _MORE])

    @property
    def notes(self) -> list[str]:
        """All that there is to say under the table, which may be printed without the figure."""
        about = self.subject
        whose = {"all": "Every player:", "others": "Every player without †:"}
        signs = [f"{whose.get(who, who)} {s.meaning}" for who, s in signs_in_use(about.players)]
        evidence = [sentence for sentence in self.wanted if sentence != f"{self.shows}."]
        return sentences([*evidence, *self.details, *about.notes, *signs])

    def show(self, ax: Axes | None) -> Axes:
        """Draw on `ax`, or on a new figure two columns wide, and stay attached for `save`."""
        is_ours = ax is None
        if ax is None:
            ax = plt.figure(figsize=(WIDTHS["two"], 3), dpi=130, layout="constrained").subplots()
        self._draw_on(ax, is_ours)
        self.settings, vars(ax)["santoto"] = _settings(ax), self
        return ax

    def figure(self, width: float) -> Figure:
        """A new figure of this width in inches, unknown to pyplot."""
        figure = Figure(figsize=(width, 3), dpi=300, layout="constrained")
        self._draw_on(figure.subplots(), is_ours=True)
        return figure

    def write(self, width: str, files: Mapping[str, Any], **edits: Any) -> None:
        """Draw it for print, with `edits` to its Axes, into a path or an open file by format."""
        with plt.style.context(["default", _PRINT]):
            figure = self.figure(WIDTHS[width])
            for name, value in edits.items():  # in order, since a scale resets the limits
                figure.axes[0].set(**{name: value})
            ConstrainedLayoutEngine().execute(figure)
            figure.set_layout_engine(None)  # laid out once, so that all formats agree
            for ending, file in files.items():
                figure.savefig(file, format=ending, metadata=_PICTURES[ending])

    def _draw_on(self, ax: Axes, is_ours: bool) -> None:
        canvas = Canvas(ax, is_ours, self.subject.players)
        with mpl.rc_context({"font.size": canvas.font, "text.usetex": False}):
            self.draw(canvas)


def _words(texts: Iterable[str]) -> int:
    return len(" ".join(texts).split())


def _settings(ax: Axes) -> dict[str, Any]:
    return {name: getattr(ax, f"get_{name}")() for name in _EDITABLE}


def _stem(given: str | Path) -> Path:
    path = Path(given).expanduser()
    if path.name in ("", ".."):
        raise ValueError
    return path.with_suffix("") if path.suffix[1:].lower() in _PICTURES else path


Stem = Annotated[
    Path | str, AfterValidator(_stem), takes('a name for the files, such as "figures/leaderboard"')
]


def numbers(ax: Axes) -> pd.DataFrame:
    """Return the unrounded numbers behind a figure, as `save` writes them to CSV.

    `ax` is the Axes that a figure of `st.plots` returned. The columns depend on the figure.
    """
    return Chart.on(ax).numbers.copy()


def caption(ax: Axes) -> str:
    """Return a figure's caption, as plain text of at most 60 words.

    `ax` is the Axes that a figure of `st.plots` returned. The caption names the benchmark, what is
    drawn, n, the method and the caveats. Any that do not fit are under the table that `save`
    writes, and the caption says so.
    """
    return Chart.on(ax).caption


@checked
def save(ax: Axes, path: Stem, width: Literal["one", "two"] = "one") -> list[Path]:
    """Write a figure for a paper, with its numbers, a table and a caption.

    - `ax`: the Axes that a figure of `st.plots` returned.
    - `path`: a name without an ending, such as `"figures/leaderboard"`. Missing folders are made,
      and files of that name are replaced.
    - `width`: `"one"` column (3.25 in) or `"two"` (6.75 in).

    The figure is drawn afresh at that width. A title, axis labels, scales and limits that you set
    on `ax` are kept. Anything else that you added to it is not.

    Returns the paths of the files, which have these endings:

    - `.pdf`, `.svg`, `.png`: the figure.
    - `.csv`: its numbers, unrounded. A leaderboard also has its single runs in `.runs.csv`.
    - `.tex`, `.md`: a table, with every caveat below it. The LaTeX needs `booktabs` and `graphicx`.
    - `.caption.txt`, `.caption.tex`: its caption.
    """
    chart = Chart.on(ax)
    notes = " ".join(chart.notes)
    texts = {
        "csv": as_csv(chart.numbers),
        **({} if chart.runs is None else {"runs.csv": as_csv(chart.runs)}),
        "tex": latex("table.tex", table=chart.table, notes=notes),
        "md": _markdown(chart.table, notes),
        "caption.txt": chart.caption + "\n",
        "caption.tex": for_latex(chart.caption) + "%\n",
    }
    files = {ending: Path(f"{path}.{ending}") for ending in [*_PICTURES, *texts]}
    edits = {name: now for name, now in _settings(ax).items() if now != chart.settings[name]}
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    chart.write(width, {ending: files[ending] for ending in _PICTURES}, **edits)
    for ending, text in texts.items():
        files[ending].write_text(text, encoding="utf-8", newline="\n")
    return list(files.values())


def as_csv(numbers: pd.DataFrame) -> str:
    """Numbers as text that no spreadsheet runs."""
    safe = numbers.astype(object).map(for_csv).rename(columns=for_csv)
    return str(safe.to_csv(index=False, lineterminator="\n"))


def _markdown(table: pd.DataFrame, notes: str) -> str:
    rows = [[for_markdown(cell) for cell in row] for row in [table.columns, *table.to_numpy()]]
    rows.insert(1, [":--", *["--:"] * (table.shape[1] - 1)])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows) + f"\n{for_markdown(notes)}\n"
