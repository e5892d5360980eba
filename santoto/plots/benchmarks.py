"""The figure of the two benchmarks together."""

from __future__ import annotations

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from santoto.plots.canvas import Canvas, sign_entries
from santoto.plots.chart import Chart, Table, frame, score_label, sentences, unit_of
from santoto.plots.frontier import name_points
from santoto.plots.players import as_players
from santoto.plots.standings import standings
from santoto.plots.text import intervals, number_format, span
from santoto.stats.design import has_values


def benchmarks(stand: Table, flow: Table, ax: Axes | None = None) -> Axes:
    """Draw each player's mean at the stand against its mean on Agent Flow, with both intervals.

    `stand` and `flow` are each benchmark's runs, or tables of their scores. Players are matched by
    name. One who is in only one of them is left out, and named in the caption.

    Returns the Axes, which is `ax` if you give one.
    """
    stand, flow = frame(stand), frame(flow)
    if has_values(stand, "strict_score"):
        raise ValueError("stand holds scores of Agent Flow. The order is benchmarks(stand, flow).")
    if has_values(flow, "cash_final") or has_values(flow, "lost_server"):
        raise ValueError("flow holds scores at the stand. The order is benchmarks(stand, flow).")
    across, up = standings(stand)[0], standings(flow)[0]
    both = across.join(up.add_suffix("_flow"), how="inner")
    if both.empty:
        raise ValueError("No player has a score in both tables. Names must be the same in each.")
    players = as_players(both)

    def draw(canvas: Canvas) -> None:
        ax = canvas.ax
        for player, (_, row) in zip(players, both.iterrows(), strict=True):
            ax.plot([row["low"], row["high"]], [row["mean_flow"]] * 2, color=player.colour, lw=0.9)
            ax.plot(
                [row["mean"]] * 2, [row["low_flow"], row["high_flow"]], color=player.colour, lw=0.9
            )
            ax.plot(row["mean"], row["mean_flow"], **player.dot(5.5), zorder=3)
        ax.margins(x=0.12, y=0.12)
        canvas.scale("x", score_label(stand).replace("Score", "Score at the stand"))
        canvas.scale("y", "Agent Flow score")
        canvas.legend(sign_entries(players))
        canvas.fit(150 if canvas.narrow else 200)
        points = both[["mean", "mean_flow", "low_flow", "high_flow"]].to_numpy(float)
        name_points(canvas, points, canvas.names(players, 0.4), np.empty((0, 2)), [])

    readable = {"Player": [player.label for player in players]}
    for title, suffix in ((f"Stand{unit_of(stand)}", ""), ("Agent Flow", "_flow")):
        write = number_format(both[f"mean{suffix}"])
        readable[title] = list(both[f"mean{suffix}"].map(write))
        readable[f"{title}, interval"] = intervals(
            both[[f"low{suffix}", f"high{suffix}"]].to_numpy(), write
        )
    alone = ", ".join(across.index.symmetric_difference(up.index))
    caption = sentences(
        "Mean score at the stand against mean score on Agent Flow",
        f"Stand: n = {_sizes(both['n'])}. {across.attrs['method']}",
        *across.attrs["notes"],
        f"Agent Flow: n = {_sizes(both['n_flow'])}. {up.attrs['method']}",
        *up.attrs["notes"],
        alone and f"Left out, having played only one: {alone}",
    )
    columns = [name + suffix for suffix in ("", "_flow") for name in ("n", "mean", "low", "high")]
    return Chart(draw, both[columns].reset_index(), readable, caption, players).show(ax)


def _sizes(counts: pd.Series) -> str:
    return span(counts.min(), counts.max())
