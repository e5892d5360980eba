"""Results of any kind: a store, the original's games, logs, or a table of scores."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

import pandas as pd

from santoto.scores.logs.finding import LOG_SUFFIXES
from santoto.scores.scorefile import read_scores
from santoto.store.folders import journals_in
from santoto.store.loading import holds_a_run, load
from santoto.store.runs import Runs


def read_results(source: Any) -> Runs | pd.DataFrame:
    """Open results of any kind, with `load` or with `read_scores`, whichever fits.

    `source` is a path or a list of paths. A store, or games in the original's format, give `Runs`.
    Other tools' logs and tables of scores give a DataFrame. Runs and DataFrames are returned as
    they are. The functions of `stats` take either.
    """
    if isinstance(source, Runs | pd.DataFrame):
        return source
    first = source[0] if isinstance(source, list | tuple) and source else source
    if not isinstance(first, str | os.PathLike):
        raise TypeError(
            f"source must be a path, a list of paths, runs or a table, not {source!r:.60}."
        )
    found = load(source) if holds_runs(Path(first).expanduser()) else read_scores(source)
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
