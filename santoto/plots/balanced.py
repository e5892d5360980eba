"""Averages in which every seed weighs the same, however many runs were played on it."""

from __future__ import annotations

import numpy as np
import pandas as pd


def _weights(rows: pd.DataFrame, by: list[str]) -> pd.Series:
    if "seed" not in rows:
        return pd.Series(1.0, rows.index)
    return 1 / rows.groupby([*by, "seed"])["seed"].transform("size").fillna(1)


def mean(rows: pd.DataFrame, by: list[str], column: str) -> pd.Series:
    """Each group's mean of its known values. A run of unknown seed is a seed by itself."""
    rows = rows.reset_index(drop=True)
    weights = _weights(rows.dropna(subset=column), by)
    parts = rows[by].assign(total=rows[column] * weights, weight=weights).groupby(by).sum()
    return parts["total"].astype(float) / parts["weight"]


def quantile(rows: pd.DataFrame, by: list[str], column: str, share: float = 0.5) -> pd.Series:
    """Each group's quantile. Where seeds were played equally often, it is the ordinary one.

    >>> rows = pd.DataFrame({"player": "a", "seed": [1, 1, 1, 2], "score": [9, 9, 9, 1]})
    >>> round(quantile(rows, ["player"], "score").iloc[0])  # not 9
    5
    """
    rows = rows.reset_index(drop=True)
    weights = _weights(rows.dropna(subset=column), by)

    def of_group(values: pd.Series) -> float:
        values = values.dropna().astype(float).sort_values()
        own = weights[values.index].to_numpy()
        if len(set(own)) < 2:
            return float(values.quantile(share))
        # The ordinary quantile is the mean of a window, 1/n wide, of the sorted values' weight.
        n = own.sum() ** 2 / (own**2).sum()
        edges = np.append(0, own.cumsum()) / own.sum()
        return float(np.diff((edges * n - (n - 1) * share).clip(0, 1)) @ values.to_numpy())

    return rows.groupby(by)[column].agg(of_group)
