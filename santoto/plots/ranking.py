"""Figures of who is ahead."""

from __future__ import annotations

import matplotlib.pyplot as plt
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes

from santoto import stats


def leaderboard(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Every run as a dot, with the best player on top."""
    order = stats.leaderboard(table).index
    ax = ax or plt.subplots(figsize=(7, 0.8 + 0.25 * len(order)), layout="constrained")[1]
    sns.stripplot(table, x="score", y="player", hue="kind", order=order, jitter=False, ax=ax)
    ax.set(xlabel="Score (€)", ylabel="")
    return ax
