"""Refusing learning curves, whose points are not independent runs."""

from __future__ import annotations

import re
from itertools import pairwise

import pandas as pd

from santoto.scores import cells, headers
from santoto.scores.table import Table

_AXIS = re.compile(r"(\w+_)?(step|timestep|epoch|checkpoint|ckpt)|wall_time|relative_time\w*")
# These may as well say how long a run lasted, or which repeat it was.
_MAYBE_AXIS = re.compile(r"(\w+_)?(steps|timesteps|frames?|iter(ation)?s?|updates?|tokens_seen)")
_NAMES_A_RUN = re.compile(r"name|id|run(_id|_name|_uuid)?|trial_id|eval_id")


def refuse_wide_curve(table: Table) -> None:
    """For a table whose columns would each be taken for a player."""
    for title in table.columns:
        spelled = headers.key(title)
        is_axis = _AXIS.fullmatch(spelled) or _MAYBE_AXIS.fullmatch(spelled)
        is_band = title.endswith(("__MIN", "__MAX"))  # as W&B exports a panel
        if (is_axis or is_band) and not table.role(title):
            raise _refusal(table, title)
    first = next(iter(table.columns))
    steps = _steps(table, first).diff().dropna()
    is_even = len(steps) > 3 and steps.nunique() == 1 and steps.iloc[0] > 1
    if is_even and not table.role(first):
        table.warn(f"{first!r} rises evenly; if it is the axis of a curve, these are not runs")


def refuse_long_curve(table: Table, players: pd.Series[str], score: str) -> None:
    """For a table with a score column: no run may have a score at several steps."""
    labels = [
        title
        for title in table.columns
        if table.role(title) in ("seed", "repeat", "task", "rules", "effort", "provider")
        or _NAMES_A_RUN.fullmatch(headers.key(title))
    ]
    for title in table.columns:
        spelled = headers.key(title)
        is_axis = _AXIS.fullmatch(spelled)
        if title == score or table.role(title) or not (is_axis or _MAYBE_AXIS.fullmatch(spelled)):
            continue
        keys = [players, *map(table.texts, labels)]
        curves = [list(run) for _, run in _steps(table, title).dropna().groupby(keys)]
        gaps = [later - earlier for curve in curves for earlier, later in pairwise(curve)]
        if is_axis and any(gaps):
            raise _refusal(table, title)
        # Lengths of runs seldom happen to rise all the way down a file.
        rising = gaps and min(gaps) >= 0 and max(gaps) > 0
        if rising and (len(gaps) > 5 or (len(gaps) > 1 and len(set(gaps)) == 1)):
            if max(gaps) > 1 and min(gaps) > 0:
                raise _refusal(table, title)
            table.warn(f"if {title!r} is the axis of a learning curve, these rows are not runs")


def _steps(table: Table, title: str) -> pd.Series[float]:
    found = (cells.readings(cell).values() for cell in table.columns[title])
    return pd.Series([max(values, default=None) for values in found], dtype=float)


def _refusal(table: Table, title: str) -> ValueError:
    return table.error(
        f"{title!r} makes this a learning curve, whose steps are not independent runs; export a "
        "row per run with its final score, and name the columns with player= and score=. "
        "If the rows are runs after all, name the column that tells them apart with seed= or "
        f"task=, or rename {title!r} to 'repeat'"
    )
