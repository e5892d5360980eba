"""Checks of what a caller passed. Each error names the argument, what it takes and what it got."""

from __future__ import annotations

import math
import os
from collections.abc import Collection, Hashable, Iterable
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from santoto.store.run import Run
from santoto.store.runs import Runs


def refusal(name: str, expected: str, given: object) -> ValueError:
    """The error for a wrong argument."""
    return ValueError(f"{name} must be {expected}, not {given!r:.60}.")


def is_number(value: Any) -> bool:
    """Whether it is a real number. A bool is not one, though Python counts it as 0 or 1."""
    return isinstance(value, Real) and not isinstance(value, bool)


def checked_table(table: Any) -> pd.DataFrame:
    """A DataFrame, from itself, a run, a list of runs, or anything that has one as `.table`."""
    listed = table if isinstance(table, list | tuple) else [table]
    if listed and all(isinstance(each, Run) for each in listed):
        table = Runs(listed)
    found = table if isinstance(table, pd.DataFrame) else getattr(table, "table", table)
    if not isinstance(found, pd.DataFrame):
        advice = "Join several tables with pd.concat."
        if isinstance(table, str | os.PathLike):
            advice = "Open a path with st.read_results."
        raise TypeError(f"table must be a DataFrame or runs, not {table!r:.60}. {advice}")
    if len(doubled := found.columns[found.columns.duplicated()]):
        raise ValueError(f"The table has two columns named {doubled[0]!r}. Rename or remove one.")
    return found


def check_column(table: pd.DataFrame, column: Any, name: str, advice: str = "") -> None:
    """Refuse an argument that does not name one of the table's columns."""
    if column is None or not isinstance(column, Hashable):
        raise refusal(name, "the name of a column", column)
    if column not in table:
        columns = ", ".join(map(str, table))
        raise ValueError(f"The table has no column {column!r}, only {columns}. {advice}".strip())


def checked_level(level: Any, name: str = "level") -> float:
    """A probability such as 0.95."""
    if not is_number(level) or not 0.5 <= level < 1:
        raise refusal(name, "a probability from 0.5 up to 1, such as 0.95", level)
    return float(level)


def check_positive(value: Any, name: str, meaning: str, most: float = math.inf) -> None:
    """Refuse anything but a finite number above 0."""
    if not is_number(value) or not 0 < value <= most or math.isinf(value):
        raise refusal(name, f"a number above 0 ({meaning})", value)


def checked_whole(value: Any, name: str, least: int = 0) -> int:
    """A whole number, however it is written: 10000, 1e4 or NumPy's."""
    if not is_number(value) or not least <= value < math.inf or value % 1:
        raise refusal(name, f"a whole number, {least} or more", value)
    return int(value)


def checked_seed(seed: Any) -> Any:
    """The seed of a simulation. NumPy also takes None, or a generator."""
    if seed is None or isinstance(seed, np.random.Generator):
        return seed
    return checked_whole(seed, "seed")


def check_flag(value: Any, name: str) -> None:
    """Refuse such things as "no", which would count as true."""
    if value is not None and not isinstance(value, Integral | np.bool_):
        raise refusal(name, "True or False", value)


def check_choice(value: Any, name: str, choices: Collection[str]) -> None:
    """Refuse anything but one of these words."""
    if not isinstance(value, str) or value not in choices:
        raise refusal(name, " or ".join(map(repr, choices)), value)


def checked_names(given: Any, name: str) -> list[Any]:
    """A list, from one name or from several."""
    names = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not all(each is not None and isinstance(each, Hashable) for each in names):
        raise refusal(name, "a name or a list of names", given)
    return names
