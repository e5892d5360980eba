"""Anyone's results as a table of scores."""

from __future__ import annotations

import math
import os
from collections import Counter
from collections.abc import Iterable
from numbers import Real
from pathlib import Path
from typing import Literal, TypeAlias

import pandas as pd

from santoto.files import FileError
from santoto.scores import cells, headers, shapes
from santoto.scores.sheets import SAMPLE_ROWS, Sheet, frame_sheet, read_sheets
from santoto.scores.table import Table

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame


def read_scores(
    source: Source | Iterable[Source],
    *,
    score: str | None = None,
    decimal: Literal[".", ","] | None = None,
    opening_cash: float = 500,
) -> pd.DataFrame:
    """Read results from CSV, TSV, Excel (.xlsx) or JSON Lines into a table with a row per run.

    source: a path, a DataFrame, or a list of them. Each has a row per run or a column per
        player. One that has scores but names no player is one player, named after the file.
    score: the column to use, if it is not `score`, `profit`, `reward` or the like.
    decimal: "." or ",", for a file in which nothing shows what 1.234 or 1,234 means.
    opening_cash: what is taken from `cash_final`, if there is no score and no `cash_initial`.

    The result has `player`, `score` and `status`; then whichever of `seed`, `repeat`, `task`,
    `rules`, `cost_usd`, `tokens_in`, `tokens_out` and `kind` the source has; then its other
    columns. A run with an error or without a score stays, as "failed" with a NaN score.
    A file that is ambiguous, damaged or over 20 MB raises a ValueError that says where and why.
    docs/reading-scores.md has the details.

    >>> read_scores(pd.DataFrame({"model": ["a", "b"], "Score (€)": ["1.234,5", "error"]}))
      player   score    status reason
    0      a  1234.5  finished    NaN
    1      b     NaN    failed  error
    """
    if decimal not in (None, ".", ","):
        raise ValueError(f'decimal must be "." or ",", not {decimal!r}')
    if not isinstance(opening_cash, Real) or not math.isfinite(opening_cash):
        raise ValueError(f"opening_cash must be a number, not {opening_cash!r}")
    parts = [
        shapes.runs(Table(sheet, decimal), name, score, opening_cash)
        for sheet, name in _named_sheets(source)
    ]
    runs = pd.concat(parts, ignore_index=True)
    runs["player"] = _distinct_names(runs)
    first = ["player", "score", "status", *(name for name in shapes.STANDARD if name in runs)]
    return runs[first + [name for name in runs if name not in first]]


def _named_sheets(source: Source | Iterable[Source]) -> list[tuple[Sheet, str]]:
    """Each source's sheet, with a name for its player in case it gives none."""
    several = isinstance(source, Iterable) and not isinstance(source, str | pd.DataFrame)
    sources = list(source) if several and isinstance(source, Iterable) else [source]
    if not sources:
        raise FileError("the list of files is empty")
    for one in sources:
        if not isinstance(one, str | os.PathLike | pd.DataFrame) or hasattr(source, "read"):
            raise TypeError(f"expected paths or DataFrames, not {type(source).__name__}")
    paths = [Path(one).expanduser() for one in sources if isinstance(one, str | os.PathLike)]
    for path, count in Counter(path.resolve() for path in paths).items():
        if count > 1:
            raise FileError(f"{path}: listed twice, which would count its runs twice")
    stems = Counter(path.stem for path in paths)
    sheets = []
    for position, one in enumerate(sources, 1):
        if isinstance(one, str | os.PathLike):
            path = Path(one).expanduser()
            name = path.stem if stems[path.stem] == 1 else path.with_suffix("").as_posix()
            sheets.append((_sheet_of_scores(path), name))
        else:
            sheets.append((frame_sheet(one), f"player {position}" if several else "player"))
    return sheets


def _sheet_of_scores(path: Path) -> Sheet:
    """The one sheet that can hold scores; a workbook often has notes beside it."""
    sheets = [sheet for sheet in read_sheets(path) if sheet.rows]
    if not sheets:
        raise FileError(f"{path}: empty")
    if len(sheets) > 1:
        sheets = [sheet for sheet in sheets if _has_numbers(sheet)] or sheets[:1]
    if len(sheets) > 1:
        names = ", ".join(sheet.source.removeprefix(f"{path}, ") for sheet in sheets)
        raise FileError(
            f"{path}: several sheets hold numbers ({names}); "
            f"choose one with read_scores(pd.read_excel({str(path)!r}, sheet_name=...))"
        )
    return sheets[0]


def _has_numbers(sheet: Sheet) -> bool:
    return any(cells.readings(cell) for row in sheet.rows[:SAMPLE_ROWS] for cell in row.cells)


def _distinct_names(runs: pd.DataFrame) -> pd.Series[str]:
    """Players' names, with the provider or effort wherever one name has several."""
    names = runs["player"]
    suffixes = pd.Series("", index=runs.index)
    for role in ("provider", "effort"):
        titles = [title for title in runs if headers.role(title) == role]
        if titles:
            stated = runs[titles].astype(object).bfill(axis=1).iloc[:, 0]
            values = stated.map(cells.text, na_action="ignore").fillna("").astype(str)
            differs = (values.groupby(names).transform("nunique") > 1) & (values != "")
            suffixes += (f", {role}=" + values).where(differs, "")
    return names + (" (" + suffixes.str.removeprefix(", ") + ")").where(suffixes != "", "")
