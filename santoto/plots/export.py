"""Writing a figure for a paper, with its numbers, table and caption."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Literal

import matplotlib.style
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.layout_engine import ConstrainedLayoutEngine

from santoto.plots import tables
from santoto.plots.chart import WIDTHS, Drawn, caption, sentences
from santoto.plots.text import for_csv, for_latex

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


def save(ax: Axes, path: str | Path, width: Literal["one", "two"] = "one") -> list[Path]:
    """Write a figure one column (3.25 in) or two columns (6.75 in) wide, and return the paths.

    `path` is a name without an ending, such as "figures/leaderboard". Files are replaced:

    - .pdf, .svg, .png: the figure, drawn afresh at that width. A title, axis labels, scales and
      limits that you set on `ax` are kept; anything else that you added to it is not.
    - .csv: its numbers, unrounded; .runs.csv too where single runs are drawn.
    - .tex, .md: a table of them. LaTeX needs booktabs.
    - .caption.txt, .caption.tex: what is drawn, n and the method.
    """
    if width not in WIDTHS:
        raise ValueError(f'width must be "one" or "two" (columns), not {width!r}.')
    drawn = Drawn.on(ax)
    chart = drawn.chart
    stem = Path(path).expanduser()
    if stem.suffix[1:].lower() in _PICTURES:
        stem = stem.with_suffix("")
    stem.parent.mkdir(parents=True, exist_ok=True)

    def named(ending: str) -> Path:
        return stem.with_name(f"{stem.name}.{ending}")  # with_suffix would cut "gpt-5.2" short

    with matplotlib.style.context(["default", _STYLE]):
        figure = chart.figure(WIDTHS[width])
        for name, value in drawn.edits(ax).items():
            figure.axes[0].set(**{name: value})
        ConstrainedLayoutEngine().execute(figure)
        figure.set_layout_engine(None)  # laid out once, so that all formats agree
        for ending, metadata in _PICTURES.items():
            figure.savefig(named(ending), metadata=metadata)
    notes = [*filter(None, [sentences(chart.method)]), *chart.notes]
    texts = {
        "csv": _csv(chart.numbers),
        **({} if chart.runs is None else {"runs.csv": _csv(chart.runs)}),
        "tex": tables.latex(chart.table, notes, WIDTHS[width]),
        "md": tables.markdown(chart.table, notes),
        "caption.txt": caption(ax) + "\n",
        "caption.tex": for_latex(caption(ax)) + "%\n",
    }
    for ending, text in texts.items():
        named(ending).write_text(text, encoding="utf-8", newline="\n")
    return [named(ending) for ending in [*_PICTURES, *texts]]


def _csv(numbers: pd.DataFrame) -> str:
    safe = numbers.astype(object).map(for_csv).rename(columns=for_csv)
    return str(safe.to_csv(index=False, lineterminator="\n"))
