"""Anyone's results as a table of scores."""

from __future__ import annotations

import math
import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Literal, TypeAlias

import pandas as pd

from santoto.display import Readable
from santoto.files import FileError
from santoto.scores import cells, headers, shapes
from santoto.scores.logs.finding import logs_at
from santoto.scores.logs.joining import joined
from santoto.scores.logs.log import Log
from santoto.scores.reading import sentence
from santoto.scores.sheets import SAMPLE_ROWS, Sheet, frame_sheet, read_sheets
from santoto.scores.table import STANDARD, Table
from santoto.stats.arguments import is_number

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame


class _Unstated(int):
    """A default that can be told from the same number given by the caller."""


_STAND_CASH = _Unstated(shapes.STAND_CASH)


def read_scores(
    source: Source | Iterable[Source],
    *,
    score: str | Sequence[str] | None = None,
    player: str | Sequence[str] | None = None,
    seed: str | None = None,
    task: str | None = None,
    decimal: Literal[".", ","] | None = None,
    opening_cash: float = _STAND_CASH,
) -> pd.DataFrame:
    """Read other tools' logs, or any table of scores, into a table with a row per run.

    - `source` is a log of Inspect, tau2-bench or lm-evaluation-harness, or a folder of them; a CSV,
      TSV, Excel (.xlsx) or JSON Lines file; a DataFrame; or a list of these. A table may have a row
      per run, a column per player, run or task, or a published mean for each player.
    - `score` is the column, scorer or metric to use. A list names a table's columns of tasks or
      runs, or the scores to try in turn for each eval in logs.
    - `player`, `seed` and `task` name a table's columns for these. If `player` is a list of
      columns, each combination is a player.
    - `decimal` is `"."` or `","`, for a file in which nothing shows what 1.234 or 1,234 means.
    - `opening_cash` is taken from the final cash, if there is no score and no `cash_initial`. The
      default applies only to SantotoBench's own column, `cash_final`, and gives a warning.

    The result has `player`, `score` and `status`; then whichever of `seed`, `repeat`, `task`,
    `rules`, `cost_usd`, `tokens_in`, `tokens_out` and `kind` the source has; then its other
    columns. A run with an error or without a score stays, with a NaN score.

    `attrs["read_as"]` says what was taken as player, unit and score, and is shown under the table.
    A file that is ambiguous, damaged or too large raises a `ValueError` that says where and why.

    >>> table = read_scores(pd.DataFrame({"model": ["a", "b"], "Score (€)": ["1.234,5", "7"]}))
    >>> table["score"].tolist()
    [1234.5, 7.0]
    >>> table.attrs["read_as"]
    "The player is 'model', the unit is the row, and the score is 'Score (€)'."
    """
    if decimal not in (None, ".", ","):
        raise ValueError(f'decimal must be "." or ",", not {decimal!r}')
    if not is_number(opening_cash) or not math.isfinite(opening_cash):
        raise ValueError(f"opening_cash must be a number, not {opening_cash!r}")
    options = {"score": score, "player": player, "seed": seed, "task": task}
    named = {role: _names(given) for role, given in options.items() if given is not None}
    for role in ("seed", "task"):
        if len(named.get(role, [])) > 1:  # only the first would tell the rows apart
            raise ValueError(f"{role} must name one column, not {named[role]}; join them into one")
    sheets, logs = _read(source)
    if not sheets and (unused := sorted(named.keys() - {"score"})):
        raise FileError(f"{unused[0]}= names a column of a table; logs name their own {unused[0]}s")
    opening = None if opening_cash is _STAND_CASH else opening_cash
    readings = [shapes.runs(Table(sheet, decimal), name, named, opening) for sheet, name in sheets]
    if logs:
        readings.append(joined(logs, named.get("score", [])))
    runs = pd.concat([reading.runs for reading in readings], ignore_index=True)
    runs["player"] = _distinct_names(runs)
    first = ["player", "score", "status", *(name for name in STANDARD if name in runs)]
    table = Readable(runs[first + [name for name in runs if name not in first]])
    table.attrs["read_as"] = table.attrs["footer"] = sentence(readings, runs)
    return table


def _names(given: str | Sequence[str]) -> list[str]:
    return list(map(str, given)) if isinstance(given, list | tuple | pd.Index) else [str(given)]


def _read(source: Source | Iterable[Source]) -> tuple[list[tuple[Sheet, str]], list[Log]]:
    """Each table's sheet, with a name for its player in case it gives none, and the logs."""
    several = isinstance(source, Iterable) and not isinstance(source, str | pd.DataFrame)
    sources = list(source) if several and isinstance(source, Iterable) else [source]
    if not sources:
        raise FileError("the list of files is empty")
    # An open file would be taken for a list of its lines, and a dict of columns for its keys.
    are_sources = all(isinstance(one, str | os.PathLike | pd.DataFrame) for one in sources)
    if isinstance(source, Mapping) or hasattr(source, "read") or not are_sources:
        raise TypeError(
            f"source must be a path, a DataFrame or a list of these, not {source!r:.60}"
        )
    paths = [Path(one).expanduser() for one in sources if isinstance(one, str | os.PathLike)]
    for path, count in Counter(path.resolve() for path in paths).items():
        if count > 1:
            raise FileError(f"{path}: listed twice, which would count its runs twice")
    stems = Counter(path.stem for path in paths)
    sheets, logs = [], []
    for position, one in enumerate(sources, 1):
        if isinstance(one, str | os.PathLike):
            path = Path(one).expanduser()
            name = path.stem if stems[path.stem] == 1 else path.with_suffix("").as_posix()
            if (found := logs_at(path)) is None:
                sheets.append((_sheet_of_scores(path), name))
            logs += found or []
        else:
            sheets.append((frame_sheet(one), f"player {position}" if several else "player"))
    if not sheets and not logs:
        raise FileError(f"{paths[0]}: holds no scores that can be averaged")
    return sheets, logs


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
