"""Figures of what a player lost at the stand: customers by cause, and euros by decision."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from santoto.arguments import checked
from santoto.plots.canvas import MEDIAN, ZERO, Canvas
from santoto.plots.chart import Chart, Where
from santoto.plots.days import REGRET
from santoto.plots.results import Games, Standings, average
from santoto.plots.text import cells, number_format
from santoto.stats.tables import Table, column, has_values

# Blues are a lack of hands, greys a station that may take no more, and oranges a lack of stock.
_STATIONS = {
    "server": ("server", "#08306b", "#4d4d4d"),
    "grill": ("fryer", "#4292c6", "#b0b0b0"),
    "preparer": ("preparer", "#6a51a3", "#7d7d7d"),
    "opener": ("opener", "#c6dbef", "#dadada"),
}
_STOCK = {"txistorra": "#8c2d04", "bread": "#f58b33", "cider": "#fdd9a8"}
_LEVERS = {"pricing": "#9e7bb5", "staffing": "#8fc3e4", "shopping": "#f7a65e"}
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
    counts = runs.reindex(columns=[*causes, *(f"lost_{each}_at_limit" for each in _STATIONS)])
    means = pd.DataFrame({n: average(runs.assign(**counts), ["player"], n) for n in counts})
    means = means.mask(counts.isna().groupby(runs["player"]).any()).reindex(found.board.index)
    numbers = means.assign(lost=means[causes].sum(axis=1), runs=runs.groupby("player").size())
    bars, most = _causes(means), numbers["lost"].max()
    parts = {name.capitalize(): lengths for name, (lengths, _) in bars.items()}
    columns = cells(parts | {"All": numbers["lost"]}, number_format([most, 10]))

    def draw(canvas: Canvas) -> None:
        _stack(canvas, bars, columns["All"])
        canvas.ax.set_xlim(0, max(most * 1.02, 1))
        canvas.scale("x", "Customers lost per run")
        canvas.finish()

    shows = "Customers who gave up, by what was first lacking, with players in order of score"
    method = "Bars are means, with seeds weighed alike"
    caveats = [counts.isna().any(axis=None) and "Some runs do not record if a station was full"]
    details = [
        "Each customer is counted once. Those put off by prices never came, and are not counted",
        "At its limit, a station had the most workers allowed; if unknown, it counts as too few",
    ]
    numbers = numbers.reset_index()
    return Chart(found.subject, draw, numbers, columns, shows, method, caveats, details).show(ax)


def _causes(means: pd.DataFrame) -> Bars:
    """Each cause that lost anyone."""

    def count(cause: str) -> pd.Series:
        return column(means, f"lost_{cause}").astype(float).fillna(0)

    bars = {}
    for station, (worker, blue, grey) in _STATIONS.items():
        bars[f"too few {worker}s"] = count(station) - count(f"{station}_at_limit"), blue
        bars[f"{worker}s at limit"] = count(f"{station}_at_limit"), grey
    bars |= {f"no {name}": (count(name), colour) for name, colour in _STOCK.items()}
    return {name: bar for name, bar in bars.items() if bar[0].any()}


@checked
def regret(runs: Any, ax: Where = None) -> Axes:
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
    medians, has_interval = found.estimates("median"), has_values(numbers, "median_low")
    amounts = {f"{lever.capitalize()} (€)": euros for lever, (euros, _) in bars.items()}
    amounts["All (€)"] = numbers["regret"]
    if has_interval:
        amounts |= {"Median (€)": medians["estimate"], "Interval": medians[["low", "high"]]}
    columns = cells(amounts)

    def draw(canvas: Canvas) -> None:
        _stack(canvas, bars, columns["All (€)"])
        canvas.ax.use_sticky_edges = False
        canvas.ax.margins(x=0.03)
        canvas.ax.axvline(0, **ZERO | {"zorder": 2})
        for row, ends in enumerate(medians.to_numpy()):
            canvas.estimate(row, ends, "median of all, interval" if has_interval else "all", MEDIAN)
        canvas.scale("x", f"Regret {'in the chosen turns' if games.is_partial else 'per run'} (€)")
        canvas.finish()

    details = [
        f"Regret is measured {REGRET}, and is negative where the player did better",
        "regret_error" in games.turns and _simulation_error(games.turns),
        "status" not in games.turns and "The table has no status, so its runs count as finished",
    ]
    shows, method, numbers = f"Mean regret {REGRET}", found.method("median"), numbers.reset_index()
    return Chart(found.subject, draw, numbers, columns, shows, method, details=details).show(ax)


def _simulation_error(turns: pd.DataFrame) -> str:
    """Each turn has rollouts of its own, so the variances of a game's turns add up."""
    worst = np.sqrt(turns["regret_error"].pow(2).groupby(turns["game"]).sum().max())
    return f"Simulation adds a standard error of at most €{np.ceil(worst):,.0f} to a run's total"


def _stack(canvas: Canvas, bars: Bars, totals: list[str]) -> None:
    """A row of bars for each player, with gains left of zero, and its marker by its name."""
    ax, count = canvas.ax, len(canvas.players)
    canvas.rows(striped=False)
    canvas.column("All", totals)
    ax.tick_params(axis="y", pad=11)
    beside = ax.get_yaxis_transform() + canvas.shift(-5.5, 0)
    for row, player in enumerate(canvas.players):
        ax.plot(0, row, **player.dot(), transform=beside, clip_on=False)
    right, left = np.zeros((2, count))
    for name, (part, colour) in bars.items():
        lengths = part.to_numpy()
        start = np.where(lengths < 0, left, right)
        ax.barh(range(count), lengths, 0.68, left=start, color=colour, ec="white", lw=0.3)
        right, left = right + lengths.clip(min=0), left + lengths.clip(max=0)
        canvas.key[name] = Patch(color=colour)
