"""The leaderboard."""

from __future__ import annotations

import pandas as pd

REPRICING_LIMIT = 0.05


def leaderboard(table: pd.DataFrame) -> pd.DataFrame:
    """A row per player, best first. `repriced` counts runs owing over 5% to repricing."""
    repriced = table.get("repricing_gain", 0) > REPRICING_LIMIT * table["score"].abs()
    board = table.assign(repriced=repriced).groupby("player")
    return board.agg(
        n=("score", "count"),
        mean=("score", "mean"),
        median=("score", "median"),
        worst=("score", "min"),
        repriced=("repriced", "sum"),
    ).sort_values("mean", ascending=False)
