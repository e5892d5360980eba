"""A table of text, written as Markdown or as LaTeX that fits its column."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

import pandas as pd

from santoto.plots.text import for_latex, for_markdown

_GAP = 0.9  # between columns, in ems
_NAME_ROOM = 9  # the fewest ems to leave for names


def markdown(table: pd.DataFrame, notes: Sequence[str]) -> str:
    """The table with its first column on the left and the others on the right."""
    rows = [[for_markdown(cell) for cell in row] for row in [table.columns, *table.to_numpy()]]
    rows.insert(1, [":--", *["--:"] * (table.shape[1] - 1)])
    text = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    return text + (f"\n{for_markdown(' '.join(notes))}\n" if notes else "")


def latex(table: pd.DataFrame, notes: Sequence[str], inches: float) -> str:
    """Tabulars that need only booktabs. Names wrap, and columns that do not fit go below."""
    natural = sum(_column_ems(table[name]) + _GAP for name in table)
    size, leading = (8, 9.5) if natural * 8.5 < inches * 72 else (7, 8)
    room = inches * 72 / (size / 2 + 4.5)  # in ems; small Computer Modern is wider than its size
    first, *others = table.columns
    needed = min(_column_ems(table[first]), _NAME_ROOM)
    panels: list[list[str]] = [[]]
    for name in others:
        used = sum(_column_ems(table[column]) + _GAP for column in [*panels[-1], name])
        if panels[-1] and needed + used > room:
            panels.append([])
        panels[-1].append(name)
    lines = [
        r"% Needs \usepackage{booktabs}. \input it inside a table environment.",
        rf"\begingroup\centering\fontsize{{{size}}}{{{leading}}}\selectfont",
        rf"\setlength{{\tabcolsep}}{{{_GAP / 2}em}}",
        "\n\\par\\medskip\n".join(_tabular(table[[first, *panel]], room) for panel in panels),
    ]
    if notes:
        lines.append(r"\par\smallskip " + for_latex(" ".join(notes)))
    return "\n".join([*lines, r"\par\endgroup", ""])


def _ems(text: str) -> float:
    """A width that common text fonts do not exceed."""
    wide = {"€": 2.2, "%": 0.85, "m": 0.85, "w": 0.75, "M": 0.95, "W": 1.05}
    wide |= dict.fromkeys("−<>+=&@#", 0.85) | dict.fromkeys(" ,.il()[]", 0.35)
    return sum(wide.get(c, 0.78 if c.isupper() else 0.53 if c < "\u2100" else 5) for c in text)


def _heading(name: str) -> list[str]:
    """A long heading on two lines."""
    words = name.split()
    halves = [[" ".join(words[:at]), " ".join(words[at:])] for at in range(1, len(words))]
    return (
        min(halves, key=lambda half: max(map(_ems, half))) if halves and len(name) > 7 else [name]
    )


def _column_ems(column: pd.Series) -> float:
    return max(map(_ems, [*_heading(str(column.name)), *column]))


def _breakable(name: str) -> str:
    """A name that may wrap after a separator, or anywhere in a run too wide for a line."""

    def pieces(word: str) -> Iterator[str]:
        for piece in re.findall(r"[^/_=-]+[/_=-]?|[/_=-]", word):
            yield from piece if _ems(piece) > _NAME_ROOM - 1 else [piece]

    return " ".join(r"\allowbreak{}".join(map(for_latex, pieces(word))) for word in name.split())


def _tabular(table: pd.DataFrame, room: float) -> str:
    first, *others = table.columns
    used = sum(_column_ems(table[name]) + _GAP for name in others)
    wraps = _column_ems(table[first]) + used > room
    layout = rf"p{{\dimexpr\linewidth-{used:.1f}em\relax}}" if wraps else "l"
    headings = []
    for name in table.columns:
        text = r"\\".join(map(for_latex, _heading(name)))
        headings.append(
            rf"\begin{{tabular}}[b]{{@{{}}r@{{}}}}{text}\end{{tabular}}" if r"\\" in text else text
        )
    lines = [rf"\begin{{tabular}}{{@{{}}{layout}{'r' * len(others)}@{{}}}}", r"\toprule"]
    lines += [" & ".join(headings) + r" \\", r"\midrule"]
    for name, *cells in table.to_numpy():
        start = rf"\raggedright\hangindent=1em {_breakable(name)}" if wraps else for_latex(name)
        if start.startswith("("):
            start = "{}" + start  # or booktabs' rule above would take it for an argument
        lines.append(" & ".join([start, *map(for_latex, cells)]) + r" \\")
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}"])
