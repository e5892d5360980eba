"""Anyone's results as a table of scores."""

from __future__ import annotations

import os
from collections import Counter
from io import IOBase
from pathlib import Path
from typing import Annotated, Any, Literal

import pandas as pd
from pydantic import Field

from santoto.arguments import checked, described, is_several, listed, takes
from santoto.display import Readable
from santoto.files import FileError
from santoto.scores import layouts, sheets
from santoto.scores.logs import joined
from santoto.scores.table import Reading, text, usual_role
from santoto.scores.tools import LOG_SUFFIXES, logs_at
from santoto.store.loading import holds_a_run, journals_in, load
from santoto.store.runs import Runs

Column = Annotated[str | int, takes("the title of one column")]
Columns = Annotated[str | int | list[str | int], takes("a column's title, or a list of them")]
Amount = Annotated[float, Field(allow_inf_nan=False), takes("a number")]


@checked
def read_scores(
    source: Any,
    *,
    score: Columns | None = None,
    player: Columns | None = None,
    seed: Column | None = None,
    task: Column | None = None,
    decimal: Literal[".", ","] | None = None,
    opening_cash: Amount | None = None,
    count_failures: bool | None = None,
) -> pd.DataFrame:
    """Read other tools' logs, or any table of scores, into a table with a row per run.

    - `source` is a log of Inspect, tau2-bench or lm-evaluation-harness, or a folder of them; a CSV,
      TSV, Excel (.xlsx) or JSON Lines file; a DataFrame; or a list of these. A table may have a row
      per run, a column per player, run or task, or a published mean for each player.
    - `score` is the column, scorer or metric to use. A list names a table's columns of tasks, runs
      or players, or the scores to try in turn for each eval in logs.
    - `player`, `seed` and `task` name a table's columns for these. If `player` is a list of
      columns, each combination is a player.
    - `decimal` is `"."` or `","`, for a file in which nothing shows what 1.234 or 1,234 means.
    - `opening_cash` is taken from the final cash, if there is no score and no `cash_initial`.
    - `count_failures` says whether a row marked `timed_out`, or the like, keeps its score.

    The result has `player`, `score` and `status`; then whichever of `seed`, `repeat`, `task`,
    `rules`, `cost_usd`, `tokens_in` and `tokens_out` the source has; then its other columns. A run
    with an error or without a score stays, with a NaN score.

    `attrs["read_as"]` says what was taken as player, unit and score, and is shown under the table.
    A file that is ambiguous, damaged or too large raises a `ValueError` that says what to do.

    >>> table = read_scores(pd.DataFrame({"model": ["a", "b"], "Score (€)": ["1.234,5", "7"]}))
    >>> table["score"].tolist()
    [1234.5, 7.0]
    >>> table.attrs["read_as"]
    "The player is 'model', the unit is the row, and the score is 'Score (€)'."
    """
    options = {"score": score, "player": player, "seed": seed, "task": task}
    given = {r: list(map(str, listed(o, r))) for r, o in options.items() if o is not None}
    readings, logs = [], []
    for name, one in _named_sources(source):
        if isinstance(one, Path) and (found := logs_at(one)):
            logs += found
            continue
        table = sheets.file_table(one) if isinstance(one, Path) else sheets.frame_table(one)
        table.decimal = decimal
        readings.append(layouts.read_table(table, name, given, opening_cash, count_failures))
    if not readings and (unused := sorted(given.keys() - {"score"})):
        raise FileError(f"{unused[0]}= names a column of a table; logs name their own {unused[0]}s")
    if logs:
        readings.append(joined(logs, given.get("score", [])))
    bare = [r.runs["score"].abs().max() for r in readings if not r.in_percent]
    if len(bare) < len(readings) and (large := [value for value in bare if value > 1]):
        raise FileError(
            f"one source has percentages, and another {large[0]:g}; write % on all or none"
        )
    runs = pd.concat([reading.runs for reading in readings], ignore_index=True)
    runs["player"] = _told_apart(runs, _in_one_case(runs["player"], readings[0].notes))
    first = ["player", "score", "status", *(name for name in layouts.STANDARD if name in runs)]
    result = Readable(runs[first + [name for name in runs if name not in first]])
    result.attrs["read_as"] = _sentence(readings, runs)
    result.attrs["notes"] = [result.attrs["read_as"]]
    return result


def read_results(source: Any) -> Runs | pd.DataFrame:
    """Open results of any kind, with `load` or with `read_scores`, whichever fits.

    `source` is a path or a list of paths. A store, or games in the original's format, give `Runs`.
    Other tools' logs and tables of scores give a DataFrame. Runs and DataFrames are returned as
    they are. The functions of `stats` take either.
    """
    if isinstance(source, Runs | pd.DataFrame):
        return source
    _, first = _named_sources(source)[0]
    found = load(source) if isinstance(first, Path) and holds_runs(first) else read_scores(source)
    if not len(found):
        raise ValueError(f"{source} holds no results.")
    return found


def holds_runs(path: Path) -> bool:
    """Whatever cannot be another tool's counts too, so that `load` says what is wrong with it."""
    if not path.is_dir():
        return not path.exists() or holds_a_run(path)
    if any(map(holds_a_run, journals_in(path, {}))):
        return True
    return not any(file.suffix.lower() in LOG_SUFFIXES for file in path.rglob("*"))


def _named_sources(source: Any) -> list[tuple[str, Path | pd.DataFrame]]:
    """Each path or DataFrame, with a name for its player in case it gives none."""
    # An open file would be taken for a list of its lines.
    several = is_several(source) and not isinstance(source, pd.DataFrame | IOBase)
    given = listed(source, "source") if several else [source]
    if not all(isinstance(one, str | os.PathLike | pd.DataFrame) for one in given):
        raise TypeError(f"source must be a path, a DataFrame or a list, not {described(source)}.")
    sources = [one if isinstance(one, pd.DataFrame) else Path(one).expanduser() for one in given]
    paths = [one for one in sources if isinstance(one, Path)]
    for path, count in Counter(path.resolve() for path in paths).items():
        if count > 1:
            raise FileError(f"{path}: listed twice, which would count its runs twice")
    stems = Counter(path.stem for path in paths)

    def name(position: int, one: Path | pd.DataFrame) -> str:
        if not isinstance(one, Path):
            return f"player {position}" if several else "player"
        return one.stem if stems[one.stem] == 1 else (one.parent / one.stem).as_posix()

    return [(name(position, one), one) for position, one in enumerate(sources, 1)]


def _in_one_case(names: pd.Series[str], notes: list[str]) -> pd.Series[str]:
    """Names that differ only in letter case, in their commonest spelling."""
    usual: dict[str, str] = {}
    for name in names.value_counts().index:
        if usual.setdefault(name.casefold(), name) != name:
            notes.append(f"{name!r} is read as {usual[name.casefold()]!r}")
    return names.map(lambda name: usual[name.casefold()])


def _told_apart(runs: pd.DataFrame, names: pd.Series[str]) -> pd.Series[str]:
    """Players' names, with the provider or the effort wherever one name has several."""
    suffixes = pd.Series("", runs.index)
    for setting in ("provider", "effort"):
        if titles := [title for title in runs if usual_role(title) == setting]:
            values = runs[titles].astype(object).bfill(axis=1).iloc[:, 0]
            values = values.map(text, na_action="ignore")
            differs = values.groupby([names, suffixes]).transform("nunique") > 1
            suffixes += (f", {setting}=" + values.astype(str)).where(differs & values.notna(), "")
    return names + (" (" + suffixes.str.removeprefix(", ") + ")").where(suffixes != "", "")


def _sentence(readings: list[Reading], runs: pd.DataFrame) -> str:
    """How these sources were read, and how many of the rows do not count."""
    player, unit, score = (
        " or ".join(dict.fromkeys(getattr(reading, name) for reading in readings))
        for name in ("player", "unit", "score")
    )
    notes = list(dict.fromkeys(note for reading in readings for note in reading.notes))
    if missing := int(runs["score"].isna().sum()):
        notes.append(f"{missing:,} of {len(runs):,} rows did not finish or have no score")
    taken = f"The player is {player}, the unit is {unit}, and the score is {score}"
    return "; ".join([taken, *notes]) + "."
