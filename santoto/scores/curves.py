"""Refusing learning curves, whose points are not independent runs."""

from __future__ import annotations

import re

import pandas as pd

from santoto.scores import cells, headers
from santoto.scores.table import Table

_AXIS = re.compile(r"(\w+_)?(step|timestep|epoch|checkpoint|ckpt)|wall_time|relative_time\w*")
# These may as well say how long a run lasted, or which repeat it was.
_MAYBE_AXIS = re.compile(
    r"(\w+_)?(steps|timesteps|frames?|iter(ation)?s?|updates?|generation|interactions|tokens_seen)"
)
_COUNTER = re.compile(r"episode|turn|round|day|time")  # an axis only if the scores follow it
_OF_A_WHOLE_RUN = re.compile(r"(best|final|last|max|end|stop\w*)_\w+")
_NAMES_A_RUN = re.compile(r"name|id|run(_id|_name|_uuid)?|trial_id|eval_id")
_TREND_Z = 3  # which independent scores pass about 3 times in 1,000


def refuse_wide_curve(table: Table) -> None:
    """For a table whose columns would each be taken for a player."""
    first, *others = table.columns
    for title in table.columns:
        spelled = headers.key(title)
        is_axis = _AXIS.fullmatch(spelled) or _MAYBE_AXIS.fullmatch(spelled)
        is_band = title.endswith(("__MIN", "__MAX"))  # as W&B exports a panel
        if (is_axis or is_band) and not table.role(title):
            raise _refusal(table, title if is_axis else first)
    if table.role(first) or not others:
        return
    steps = _steps(table, first)
    gaps = steps.diff().iloc[1:]
    if len(gaps) < 3 or not (gaps > 0).all() or (steps % 1).any():
        return
    is_counter = _COUNTER.fullmatch(headers.key(first))
    is_even = gaps.nunique() == 1 and gaps.iloc[0] > 1
    if is_even and (is_counter or len(gaps) >= 7):
        raise _refusal(table, first)
    if is_even or any(_follows(_steps(table, title), steps) for title in others):
        _warn(table, first)


def refuse_long_curve(table: Table, players: pd.Series[str], score: str) -> None:
    """For a table with a score column: no run may have a score at several steps."""
    labels = [
        title
        for title in table.columns
        if table.role(title) in ("seed", "repeat", "task", "rules", "effort", "provider")
        or _NAMES_A_RUN.fullmatch(headers.key(title))
    ]
    keys = [players, *map(table.texts, labels)]
    for title in table.columns:
        spelled = headers.key(title)
        is_axis, is_counter = _AXIS.fullmatch(spelled), _COUNTER.fullmatch(spelled)
        if title == score or table.role(title) or _OF_A_WHOLE_RUN.fullmatch(spelled):
            continue
        if not (is_axis or is_counter or _MAYBE_AXIS.fullmatch(spelled)):
            continue
        steps = _steps(table, title).dropna()
        gaps = steps.groupby(keys).diff().dropna()
        if not gaps.any():
            continue
        if is_counter:
            scores = _steps(table, score)
            if _follows(scores - scores.groupby(keys).transform("mean"), steps):
                _warn(table, title)
        elif is_axis:
            # The steps at which separate runs ended are out of order, and seldom equal.
            if gaps.min() >= 0 or gaps.max() <= 0 or steps.duplicated().mean() >= 1 / 3:
                raise _refusal(table, title)
            _warn(table, title)
        elif gaps.min() >= 0 and (len(gaps) > 5 or (len(gaps) > 1 and gaps.nunique() == 1)):
            if gaps.max() > 1 and gaps.min() > 0:
                raise _refusal(table, title)
            _warn(table, title)


def _follows(scores: pd.Series[float], steps: pd.Series[float]) -> bool:
    """Whether the scores rise or fall with the steps, by Spearman's test."""
    pairs = pd.concat([scores, steps], axis=1, ignore_index=True).dropna()
    correlation = pairs.corr(method="spearman").iloc[0, 1]
    return bool(correlation**2 * (len(pairs) - 1) > _TREND_Z**2)


def _warn(table: Table, title: str) -> None:
    table.warn(f"if {title!r} is the axis of a learning curve, these rows are not independent runs")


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
