"""Writing a figure for a paper, with its numbers, table and caption."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

import matplotlib.style
import pandas as pd
from matplotlib.layout_engine import ConstrainedLayoutEngine
from pydantic import AfterValidator

from santoto.arguments import checked, takes
from santoto.plots.chart import WIDTHS, Chart, Drawn, Plotted
from santoto.plots.text import for_csv, for_latex, for_markdown

_STYLE = {
    "pdf.fonttype": 42,  # TrueType, embedded; publishers refuse Type 3
    "svg.fonttype": "none",
    "svg.hashsalt": "santoto",
    "axes.titlesize": 8,
    "axes.labelsize": 8,
}
# Without dates, saving the same figure again changes no file.
_PICTURES: dict[str, dict[str, Any]] = {
    "pdf": {"CreationDate": None},
    "svg": {"Date": None},
    "png": {},
}
_GAP = 0.8  # between a table's columns, in ems
_NAME_ROOM = 7  # the fewest ems to leave for names


def _stem(given: str | Path) -> Path:
    path = Path(given).expanduser()
    if path.name in ("", ".."):
        raise ValueError
    return path.with_suffix("") if path.suffix[1:].lower() in _PICTURES else path


Stem = Annotated[
    Path | str, AfterValidator(_stem), takes('a name for the files, such as "figures/leaderboard"')
]


@checked
def save(ax: Plotted, path: Stem, width: Literal["one", "two"] = "one") -> list[Path]:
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
    drawn, stem = Drawn.on(ax), Path(path)
    chart = drawn.chart
    stem.parent.mkdir(parents=True, exist_ok=True)

    def named(ending: str) -> Path:
        return stem.with_name(f"{stem.name}.{ending}")  # with_suffix would cut "gpt-5.2" short

    draw(chart, WIDTHS[width], {ending: named(ending) for ending in _PICTURES}, drawn.edits(ax))
    texts = {
        "csv": as_csv(chart.numbers),
        **({} if chart.runs is None else {"runs.csv": as_csv(chart.runs)}),
        "tex": as_latex(chart.table, chart.notes, WIDTHS[width]),
        "md": _markdown(chart.table, chart.notes),
        "caption.txt": chart.caption + "\n",
        "caption.tex": for_latex(chart.caption) + "%\n",
    }
    for ending, text in texts.items():
        named(ending).write_text(text, encoding="utf-8", newline="\n")
    return [named(ending) for ending in [*_PICTURES, *texts]]


def draw(chart: Chart, inches: float, files: dict[str, Any], edits: dict[str, Any]) -> None:
    """Draw a chart for print, into a path or an open file for each format."""
    with matplotlib.style.context(["default", _STYLE]):
        figure = chart.figure(inches)
        for name, value in edits.items():
            figure.axes[0].set(**{name: value})
        ConstrainedLayoutEngine().execute(figure)
        figure.set_layout_engine(None)  # laid out once, so that all formats agree
        for ending, file in files.items():
            figure.savefig(file, format=ending, metadata=_PICTURES[ending])


def as_csv(numbers: pd.DataFrame) -> str:
    """Numbers as text that no spreadsheet runs."""
    safe = numbers.astype(object).map(for_csv).rename(columns=for_csv)
    return str(safe.to_csv(index=False, lineterminator="\n"))


def _markdown(table: pd.DataFrame, notes: str) -> str:
    rows = [[for_markdown(cell) for cell in row] for row in [table.columns, *table.to_numpy()]]
    rows.insert(1, [":--", *["--:"] * (table.shape[1] - 1)])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows) + f"\n{for_markdown(notes)}\n"


def as_latex(table: pd.DataFrame, notes: str, inches: float) -> str:
    """One tabular within the width. If need be, names wrap, headings turn, and it shrinks."""
    first, *others = table.columns
    natural = sum(_column_ems(table[name]) + _GAP for name in table)
    size, leading = (8, 9.5) if natural * 8.5 < inches * 72 else (7, 8)
    room = inches * 72 / (size / 2 + 4.5)  # in ems; small Computer Modern is wider than its size
    names = _column_ems(table[first])
    upright = natural - names - _GAP
    turned = sum(_column_ems(table[name], is_turned=True) + _GAP for name in others)
    is_turned = upright + min(names, _NAME_ROOM) > 1.1 * room and turned < 0.75 * upright
    used = turned if is_turned else upright
    left = max(room - used, _NAME_ROOM)
    layout = rf"p{{{left:.1f}em}}" if names > left else "l"
    headings = [first, *(_heading(name, is_turned) for name in others)]
    lines = [rf"\begin{{tabular}}{{@{{}}{layout}{'r' * len(others)}@{{}}}}", r"\toprule"]
    lines += [" & ".join(headings) + r" \\", r"\midrule"]
    for name, *cells in table.to_numpy():
        start = rf"\raggedright\hangindent=1em {_breakable(name)}"
        lines.append(" & ".join([start, *map(for_latex, cells)]) + r" \\")
    tabular = "\n".join([*lines, r"\bottomrule", r"\end{tabular}"])
    tabular = rf"\resizebox{{\ifdim\width>\linewidth\linewidth\else\width\fi}}{{!}}{{{tabular}}}"
    lines = [
        r"% Needs \usepackage{booktabs,graphicx}. \input it inside a table environment.",
        rf"\begingroup\fontsize{{{size}}}{{{leading}}}\selectfont",
        rf"\setlength{{\tabcolsep}}{{{_GAP / 2}em}}{{\centering",
        tabular + r"\par}",
        rf"\smallskip{{\raggedright\noindent {for_latex(notes)}\par}}\endgroup",
    ]
    return "\n".join(lines) + "\n"


def _ems(text: str) -> float:
    """A width that common text fonts do not exceed."""
    wide = {"€": 2.2, "%": 0.85, "m": 0.85, "w": 0.75, "M": 0.95, "W": 1.05}
    wide |= dict.fromkeys("−<>+=&@#", 0.85) | dict.fromkeys(" ,.il()[]", 0.35)
    return sum(wide.get(c, 0.78 if c.isupper() else 0.53 if c < "\u2100" else 5) for c in text)


def _halves(name: str) -> list[str]:
    """A long heading on two lines."""
    words = name.split()
    halves = [[" ".join(words[:at]), " ".join(words[at:])] for at in range(1, len(words))]
    return (
        min(halves, key=lambda half: max(map(_ems, half))) if halves and len(name) > 7 else [name]
    )


def _heading(name: str, is_turned: bool) -> str:
    if is_turned:
        return rf"\rotatebox{{90}}{{{for_latex(name)}}}"
    text = r"\\".join(map(for_latex, _halves(name)))
    return rf"\begin{{tabular}}[b]{{@{{}}r@{{}}}}{text}\end{{tabular}}" if r"\\" in text else text


def _column_ems(column: pd.Series, is_turned: bool = False) -> float:
    heading = ["M"] if is_turned else _halves(str(column.name))
    return max(map(_ems, [*heading, *column]))


def _breakable(name: str) -> str:
    """A name that may wrap after a separator, or anywhere in a run too wide for a line."""

    def pieces(word: str) -> Iterator[str]:
        for piece in re.findall(r"[^/_=-]+[/_=-]?|[/_=-]", word):
            yield from piece if _ems(piece) > _NAME_ROOM - 1 else [piece]

    return " ".join(r"\allowbreak{}".join(map(for_latex, pieces(word))) for word in name.split())
