"""Writing a figure for a paper, with its numbers, table and caption."""

from __future__ import annotations

import os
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
    - `.tex`, `.md`: a table of its numbers. The LaTeX needs `booktabs`.
    - `.caption.txt`, `.caption.tex`: what is drawn, n, the method and the caveats.
    """
    if not isinstance(width, str) or width not in WIDTHS:
        raise ValueError(f'width must be "one" or "two" (columns), not {width!r}.')
    drawn = Drawn.on(ax)
    chart = drawn.chart
    if not isinstance(path, str | os.PathLike) or Path(path).name in ("", ".."):
        raise ValueError(f'path names the files, such as "figures/leaderboard", not {path!r}.')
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
