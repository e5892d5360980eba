"""Figures of why a player lost: the customers who left, and the euros that decisions cost."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from santoto.arguments import checked
from santoto.plots import balanced
from santoto.plots.canvas import GREY, INK, MEDIAN, Canvas, Legend, symbol
from santoto.plots.chart import Chart, Where
from santoto.plots.results import Games, Results, Standings, Table, has_values
from santoto.plots.text import intervals, number_format

# Blues are a lack of hands, greys a station that may take no more, and oranges a lack of stock.
_STATIONS = {
    "server": ("server", "#08306b", "#4d4d4d"),
    "grill": ("fryer", "#4292c6", "#b0b0b0"),
    "preparer": ("preparer", "#6a51a3", "#7d7d7d"),
    "opener": ("opener", "#c6dbef", "#dadada"),
}
_STOCK = {"txistorra": "#8c2d04", "bread": "#f58b33", "cider": "#fdd9a8"}
_LEVERS = {"pricing": "#9e7bb5", "staffing": "#8fc3e4", "shopping": "#f7a65e"}
REGRET = "against the reference player, assuming that it plays on after each turn"
Bars = dict[str, tuple[pd.Series, str]]  # each part's lengths and colour, by its name in the legend


@checked
def lost(table: Table, ax: Where = None) -> Axes:
    """Draw how many customers each player lost in a run, by what was lacking.

    `table` is runs at the stand, or their table with its `lost_` columns. Blue is too few workers,
    and orange is no stock. Grey is a station that already had the most workers allowed. Every seed
    weighs the same, however often it was played.

    Returns the Axes, which is `ax` if you give one.
    """
    found = Standings(table, of_means=False)
    causes = [f"lost_{cause}" for cause in [*_STATIONS, *_STOCK] if f"lost_{cause}" in table]
    runs = found.runs.dropna(subset=causes)
    if runs.empty or not causes:
        raise ValueError("No run records why customers left; pass runs or runs.table of the stand.")
    found.keep(runs["player"], "as no causes are recorded")
    limits = runs.reindex(columns=[f"lost_{station}_at_limit" for station in _STATIONS])
    counts = runs[causes].join(limits).astype(float)
    rows = counts.join(runs.filter(["player", "seed"]))
    means = pd.DataFrame({name: balanced.mean(rows, ["player"], name) for name in counts})
    means = means.mask(counts.isna().groupby(runs["player"]).any()).reindex(found.board.index)
    numbers = means.assign(lost=means[causes].sum(axis=1), runs=runs.groupby("player").size())
    bars, write = _causes(means), number_format([numbers["lost"].max(), 10])

    def draw(canvas: Canvas) -> None:
        key = _stack(canvas, bars)
        canvas.ax.set_xlim(0, max(numbers["lost"].max() * 1.02, 1))
        canvas.scale("x", "Customers lost per run")
        canvas.column("All", numbers["lost"].map(write))
        canvas.legend(key | canvas.signs())
        canvas.fit()

    columns = {name.capitalize(): lengths.map(write) for name, (lengths, _) in bars.items()}
    columns["All"] = numbers["lost"].map(write)
    shows = "Customers who gave up, by what was first lacking, with players in order of score"
    method = "Bars are means, with seeds weighed alike"
    caveats = [limits.isna().any(axis=None) and "Some runs do not record if a station was full"]
    details = [
        "Each customer is counted once. Those put off by prices never came, and are not counted",
        "At its limit, a station had the most workers allowed; if unknown, it counts as too few",
    ]
    chart = Chart(found, draw, numbers.reset_index(), columns, shows, method, caveats, details)
    return chart.show(ax)


def _causes(means: pd.DataFrame) -> Bars:
    """Each cause that lost anyone."""
    bars = {}
    for station, (worker, blue, grey) in _STATIONS.items():
        counts = means.reindex(columns=[f"lost_{station}", f"lost_{station}_at_limit"]).fillna(0)
        everyone, at_limit = counts.iloc[:, 0], counts.iloc[:, 1]
        bars[f"too few {worker}s"] = everyone - at_limit, blue
        bars[f"{worker}s at limit"] = at_limit, grey
    for name, colour in _STOCK.items():
        bars[f"no {name}"] = means.get(f"lost_{name}", pd.Series(0.0, means.index)), colour
    return {name: bar for name, bar in bars.items() if bar[0].any()}


@checked
def regret(runs: Results, ax: Where = None) -> Axes:
    """Draw the euros that each player's decisions cost, split into pricing, staffing and shopping.

    `runs` is one run at the stand, several, or the table from `st.review(runs)`. Runs are reviewed
    first, which may take a few seconds a game.

    Regret is measured against the reference player, assuming that it plays on after each turn. The
    bars are means for a finished run, with the least regret on top. A part in which the player did
    better than the reference lies left of zero.

    Returns the Axes, which is `ax` if you give one.
    """
    parts = [f"regret_{lever}" for lever in _LEVERS]
    games = Games(runs, "review", ["regret", *parts])
    sums = games.turns.groupby("game")[["regret", *parts]].sum(skipna=False)
    found = games.standings(sums["regret"], lower_is_better=True)
    numbers = found.board[["n", "runs", "mean", "median", "median_low", "median_high"]]
    numbers = numbers.rename(columns={"mean": "regret"})
    for part in parts:  # averaged as the total is, so that the parts add up to it
        numbers[part] = games.standings(sums[part]).board["mean"]
    bars = {lever: (numbers[f"regret_{lever}"], colour) for lever, colour in _LEVERS.items()}
    write = number_format(numbers[["regret", *parts]])
    has_interval = has_values(numbers, "median_low")

    def draw(canvas: Canvas) -> None:
        ax, key, rows = canvas.ax, _stack(canvas, bars), range(len(numbers))
        ax.use_sticky_edges = False
        ax.margins(x=0.03)
        ax.axvline(0, color=GREY, lw=0.7)
        ax.hlines(rows, numbers["median_low"], numbers["median_high"], color=INK, lw=1)
        ax.plot(numbers["median"], rows, **MEDIAN, ls="")
        canvas.scale("x", f"Regret {'in the chosen turns' if games.is_partial else 'per run'} (€)")
        canvas.column("All", numbers["regret"].map(write))
        key["median of all, interval" if has_interval else "all"] = symbol(**MEDIAN)
        canvas.legend(key | canvas.signs())
        canvas.fit()

    columns: dict[str, Any] = {
        f"{lever.capitalize()} (€)": euros.map(write) for lever, (euros, _) in bars.items()
    }
    columns["All (€)"] = numbers["regret"].map(write)
    if has_interval:
        columns["Median (€)"] = numbers["median"].map(write)
        columns["Interval"] = intervals(numbers[["median_low", "median_high"]], write)
    shows, method = f"Mean regret {REGRET}", found.method("median")
    details = [
        f"Regret is measured {REGRET}, and is negative where the player did better",
        _simulation_error(games.turns),
        "status" not in games.turns and "The table has no status, so its runs count as finished",
    ]
    return Chart(found, draw, numbers.reset_index(), columns, shows, method, (), details).show(ax)


def _simulation_error(turns: pd.DataFrame) -> str:
    """Each turn has rollouts of its own, so the variances of a game's turns add up."""
    if "regret_error" not in turns:
        return ""
    worst = np.sqrt(turns["regret_error"].pow(2).groupby(turns["game"]).sum().max())
    return f"Simulation adds a standard error of at most €{np.ceil(worst):,.0f} to a run's total"


def _stack(canvas: Canvas, bars: Bars) -> Legend:
    """A row of bars for each player, with gains left of zero, and its marker by its name."""
    ax, count = canvas.ax, len(canvas.players)
    canvas.rows(striped=False)
    ax.tick_params(axis="y", pad=11)
    beside = ax.get_yaxis_transform() + canvas.shift(-5.5, 0)
    for row, player in enumerate(canvas.players):
        ax.plot(0, row, **player.dot(), transform=beside, clip_on=False)
    right, left = np.zeros((2, count))
    for part, colour in bars.values():
        lengths = part.to_numpy()
        start = np.where(lengths < 0, left, right)
        ax.barh(range(count), lengths, 0.68, left=start, color=colour, ec="white", lw=0.3)
        right, left = right + lengths.clip(min=0), left + lengths.clip(max=0)
    return {name: Patch(color=colour) for name, (_, colour) in bars.items()}
