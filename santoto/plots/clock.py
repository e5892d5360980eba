"""The stand's time of day, as an axis."""

from __future__ import annotations

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from santoto.plots.canvas import Canvas

OPENING_HOUR, TURNS_AN_HOUR = 10, 4


def hour_after(turns: pd.Series) -> pd.Series:
    """The clock at the end of each turn."""
    return OPENING_HOUR + (turns + 1) / TURNS_AN_HOUR


def time_axis(canvas: Canvas, end: float, hours: ArrayLike) -> None:
    """The day from opening to `end`, with ticks at the turns nearest to these hours."""
    turns = np.unique(np.round(np.asarray(hours) * TURNS_AN_HOUR)).astype(int)
    clock = [divmod(turn * 60 // TURNS_AN_HOUR, 60) for turn in turns]
    canvas.ax.set_xticks(turns / TURNS_AN_HOUR, [f"{h % 24}:{m:02}" for h, m in clock])
    canvas.ax.set_xlim(OPENING_HOUR, end)
    canvas.ax.set_xlabel("Time of day", fontsize=canvas.font)
