"""The figure of where each player's money went."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from santoto.plots.canvas import GREY, INK, Canvas, Legend, sign_entries, symbol
from santoto.plots.chart import Chart, sentences
from santoto.plots.players import as_players
from santoto.plots.standings import dividers, standings
from santoto.plots.text import intervals, number_format
from santoto.plots.turns import a_row_a_run, finished_turns, is_partial, runs_or_table
from santoto.stats.samples import samples
from santoto.store.run import Run

# As in `lost`, blue is hands and orange is stock.
_LEVERS = {"pricing": "#9e7bb5", "staffing": "#8fc3e4", "shopping": "#f7a65e"}
MEANING = (
    "Regret is what a turn's decisions cost against those of baseline/reference, assuming that the "
    "reference plays on from there. It is negative where the player did better"
)


def regret(runs: Sequence[Run] | Run | pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Draw the euros that each player's decisions cost, split into pricing, staffing and shopping.

    `runs` is one run at the stand, several, or the table from `st.review(runs)`. Runs are reviewed
    first, which may take a few seconds a game.

    Regret is measured against the reference player, assuming that it plays on after each turn. The
    bars are means for a finished run, with the least regret on top. A part in which the player did
    better than the reference lies left of zero.

    Returns the Axes, which is `ax` if you give one.
    """
    parts = [f"regret_{lever}" for lever in _LEVERS]
    turns = finished_turns(runs_or_table(runs), "review", ["regret", *parts])
    sums = turns.groupby("game")[["regret", *parts]].sum(skipna=False)
    totals = a_row_a_run(turns, score=sums["regret"], **sums[parts])
    board, facts = standings(totals, lower_is_better=True)
    # Averaged as the total is, with repeats on a seed as one, so that the parts add up to it.
    means = {part: {each.player: each.mean for each in samples(totals, part)} for part in parts}
    found = board[["n", "runs", "mean", "low", "high"]].rename(columns={"mean": "regret"})
    found = found.join(pd.DataFrame(means))
    players = as_players(board)
    write = number_format(found[["regret", *parts]].to_numpy(float).ravel())
    has_interval, is_part = found["low"].notna().any(), is_partial(turns)
    span = "the chosen turns of a finished run" if is_part else "a finished run"

    def draw(canvas: Canvas) -> None:
        ax, rows = canvas.ax, np.arange(len(players))
        height = canvas.rows(players)
        canvas.swatches(players)
        lost, gained = np.zeros((2, len(players)))
        for lever, colour in _LEVERS.items():
            euros = found[f"regret_{lever}"].to_numpy()
            start = np.where(euros < 0, gained, lost)
            ax.barh(rows, euros, 0.68, left=start, color=colour, ec="white", lw=0.3)
            lost, gained = lost + euros.clip(min=0), gained + euros.clip(max=0)
        ax.use_sticky_edges = False
        ax.margins(x=0.03)
        ax.axvline(0, color=GREY, lw=0.7)
        ax.hlines(rows, found["low"], found["high"], color=INK, lw=1)
        ax.plot(found["regret"], rows, "|", ms=7, mew=1.2, color=INK)
        canvas.scale("x", "Regret in the chosen turns (€)" if is_part else "Regret per run (€)")
        canvas.column("All", [write(total) for total in found["regret"]])
        key: Legend = {lever: Patch(color=colour) for lever, colour in _LEVERS.items()}
        total = symbol(color=INK, marker="|", ms=6, mew=1.2, lw=1 if has_interval else 0)
        key["all, interval" if has_interval else "all"] = total
        canvas.legend(key | sign_entries(players))
        canvas.fit(height)

    readable = {
        "Player": [player.label for player in players],
        **{f"{lever.capitalize()} (€)": found[f"regret_{lever}"].map(write) for lever in _LEVERS},
        "All (€)": found["regret"].map(write),
    }
    if has_interval:
        readable["Interval"] = intervals(found[["low", "high"]].to_numpy(float), write)
    method = sentences(
        MEANING, has_interval and board.attrs["method"], _noise(turns), turns.attrs.get("footer")
    )
    caption = sentences(
        f"Mean regret over {span}, by lever. A black tick is the sum of the three"
        + (", and a black bar its interval" if has_interval else ""),
        method,
        "status" not in turns and "The table has no status, so its runs are taken as finished",
        dividers(board),
        *facts,
    )
    method = sentences(method, *board.attrs["notes"])
    return Chart(draw, found.reset_index(), readable, caption, players, method=method).show(ax)


def _noise(turns: pd.DataFrame) -> str:
    """Each turn has rollouts of its own, so the variances of a game's turns add up."""
    if "regret_error" not in turns:
        return ""
    worst = np.sqrt(turns["regret_error"].pow(2).groupby(turns["game"]).sum().max())
    return f"Simulation adds a standard error of at most €{np.ceil(worst):,.0f} to a run's total"
