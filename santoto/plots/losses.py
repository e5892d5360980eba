"""The figure of why customers left."""

from __future__ import annotations

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from santoto import stats
from santoto.plots.canvas import Canvas, Legend, sign_entries
from santoto.plots.chart import Chart, Table, frame, require, sentences
from santoto.plots.players import as_players, sample_size
from santoto.plots.standings import best_first, dividers, standings
from santoto.plots.text import number_format
from santoto.stats import balanced
from santoto.stats.samples import provenance_of, samples

# Blues are a lack of hands, greys a station that may take no more, and oranges a lack of stock.
_STATIONS = {
    "server": ("server", "#08306b", "#4d4d4d"),
    "grill": ("fryer", "#4292c6", "#b0b0b0"),
    "preparer": ("preparer", "#6a51a3", "#7d7d7d"),
    "opener": ("opener", "#c6dbef", "#dadada"),
}
_STOCK = {"txistorra": "#8c2d04", "bread": "#f58b33", "cider": "#fdd9a8"}


def _bars(means: pd.DataFrame) -> dict[str, tuple[pd.Series, str]]:
    """The counts and colour of each cause that lost anyone, by its name in the legend."""
    bars = {}
    for station, (worker, blue, grey) in _STATIONS.items():
        counts = means.reindex(columns=[f"lost_{station}", f"lost_{station}_at_limit"]).fillna(0)
        everyone, at_limit = counts.iloc[:, 0], counts.iloc[:, 1]
        bars[f"too few {worker}s"] = everyone - at_limit, blue
        bars[f"{worker}s at limit"] = at_limit, grey
    for name, colour in _STOCK.items():
        bars[f"no {name}"] = means.get(f"lost_{name}", pd.Series(0.0, means.index)), colour
    return {name: bar for name, bar in bars.items() if bar[0].any()}


def lost(table: Table, ax: Axes | None = None) -> Axes:
    """Draw how many customers each player lost in a run, by what was lacking.

    `table` is runs at the stand, or their table with its `lost_` columns. Blue is too few workers,
    and orange is no stock. Grey is a station that already had the most workers allowed. Every seed
    weighs the same, however often it was played.

    Returns the Axes, which is `ax` if you give one.
    """
    data = frame(table)
    columns = [f"lost_{cause}" for cause in [*_STATIONS, *_STOCK] if f"lost_{cause}" in data]
    require(data, columns or ["lost_server"], "runs.table")
    board, _ = standings(data)
    runs = stats.scored(data).dropna(subset=columns)
    known = board.index.isin(runs["player"])
    if not known.any():
        raise ValueError("No finished run records why its customers were lost.")
    limits = runs.reindex(columns=[f"lost_{station}_at_limit" for station in _STATIONS])
    counts = runs[columns].join(limits).astype(float)
    rows = counts.join(runs.filter(["player", "seed"]))
    means = pd.DataFrame({name: balanced.mean(rows, ["player"], name) for name in counts})
    means = means.mask(counts.isna().groupby(runs["player"]).any()).reindex(board.index[known])
    found = means.assign(lost=means[columns].sum(axis=1), runs=runs.groupby("player").size())
    bars, players = _bars(means), as_players(board[known])
    write = number_format([max(found["lost"].max(), 10)])

    def draw(canvas: Canvas) -> None:
        ax, rows = canvas.ax, np.arange(len(players))
        height = canvas.rows(players)
        canvas.swatches(players)
        left = np.zeros(len(players))
        for counts, colour in bars.values():
            ax.barh(rows, counts, 0.68, left=left, color=colour, ec="white", lw=0.3)
            left = left + counts.to_numpy()
        ax.set_xlim(0, max(left.max() * 1.02, 1))
        canvas.scale("x", "Customers lost per run")
        canvas.column("All", [write(total) for total in found["lost"]])
        key: Legend = {name: Patch(color=colour) for name, (_, colour) in bars.items()}
        canvas.legend(key | sign_entries(players))
        canvas.fit(height)

    readable = {
        "Player": [player.label for player in players],
        **{name.capitalize(): counts.map(write) for name, (counts, _) in bars.items()},
        "All": found["lost"].map(write),
    }
    notes = provenance_of(sample for sample in samples(data) if sample.player in found.index)
    absent = ", ".join(map(str, board.index[~known]))
    caption = sentences(
        "Mean number of customers who gave up in a finished run. Players are in order of score, "
        + best_first(board[known]),
        "Each customer is counted once, under the first thing that was lacking at their last "
        "chance, in the order of the bars. Those put off by prices never came, and are not counted",
        limits.any(axis=None) and "At its limit, a station had the most workers allowed",
        limits.isna().any(axis=None)
        and "Some runs do not record whether a station had the most workers allowed; their "
        "players' losses there are shown as too few workers",
        dividers(board[known]),
        sample_size(found["runs"]),
        *notes,
        absent and f"Left out because no causes are recorded: {absent}",
    )
    method = sentences(*notes)
    return Chart(draw, found.reset_index(), readable, caption, players, method=method).show(ax)
