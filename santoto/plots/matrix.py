"""The figure of every player against every other."""

from __future__ import annotations

import math
from itertools import pairwise as neighbours
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from matplotlib.patches import Patch

from santoto import stats
from santoto.plots import labels
from santoto.plots.canvas import GREY, INK, Canvas, Legend, sign_entries, symbol
from santoto.plots.chart import Chart, Table, frame, sentences, unit_of
from santoto.plots.players import as_players
from santoto.plots.standings import dividers, standings, why_untested
from santoto.plots.text import MISSING, intervals, number_format, percent

_UNTESTED, _EVEN = "#e4e4e4", "#f7f7f7"


def pairwise(table: Table, ax: Axes | None = None) -> Axes:
    """Draw a matrix of how often a run of the row's player beats a run of the column's.

    `table` is runs, or a table with a row for each run and the columns `player` and `score`. A
    triangle marks a pair whose means are shown to differ, after correcting for all the comparisons.
    A pair that cannot be tested, such as two single games, is grey. The numbers are those of
    `st.stats.compare`.

    Returns the Axes, which is `ax` if you give one.
    """
    data = frame(table)
    board, facts = standings(data)
    if len(board) < 2:
        raise ValueError("A pairwise matrix needs finished runs of two players or more.")
    pairs, players, count = stats.compare(data), as_players(board), len(board)
    if pairs.empty:
        raise ValueError(why_untested(board))

    def square(column: str) -> pd.DataFrame:
        return pairs[column].astype(float).unstack().reindex(board.index, columns=board.index)

    beats = square("beats").where(square("p_holm").notna()).to_numpy()
    ahead = np.sign(square("difference") * square("separated")).fillna(0).to_numpy()
    contest = board["contest"].to_numpy()
    rivals = (contest[:, None] == contest) & ~np.eye(count, dtype=bool)
    untested = rivals & square("p_holm").isna().to_numpy()
    means_only = rivals & ~untested & np.isnan(beats)  # tested, but with no runs to count
    note = why_untested(board) if (untested == rivals).all() else ""
    if np.isnan(beats).all() and not note:
        note = "Only means are known, so no runs won can be counted."

    def draw(canvas: Canvas) -> None:
        ax = canvas.ax
        names = canvas.names(players, 0.33)
        height = canvas.rows(players, names)
        ax.tick_params(axis="y", pad=6 + labels.width(str(count), canvas.font))
        across = ax.get_yaxis_transform()
        for row, player in enumerate(players):
            ax.annotate(
                str(row + 1),
                (0, row),
                (-2, 0),
                across,
                "offset points",
                ha="right",
                va="center",
                color=GREY,
            )
            ax.plot(row, row, **player.dot(4 if count > 15 else 5))
        edges = np.arange(count + 1) - 0.5
        lines: dict[str, Any] = {"edgecolors": "white", "linewidth": 0.5 if count < 15 else 0.2}
        shades = sns.blend_palette(["#f0a04b", _EVEN, "#5ba3cf"], as_cmap=True)
        mesh = ax.pcolormesh(edges, edges, beats, cmap=shades, vmin=0, vmax=1, **lines)
        for cells, colour in (untested, _UNTESTED), (means_only, _EVEN):
            flat = sns.blend_palette([colour] * 2, as_cmap=True)
            ax.pcolormesh(edges, edges, np.where(cells, 1, np.nan), cmap=flat, **lines)
        ax.spines[:].set_visible(False)
        ax.tick_params(axis="x", length=0, labelcolor=GREY)
        ax.set(xlim=(-0.5, count - 0.5), ylim=(count - 0.5, -0.5))
        ax.set_xticks(range(count), [str(i + 1) for i in range(count)])
        ax.set_xlabel("Opponent", fontsize=canvas.font)
        if not note:
            _colour_bar(canvas, mesh)
        key: Legend = {}
        if ahead.any():
            key["shown ahead"] = symbol(marker="^", ls="", color=INK)
            key["shown behind"] = symbol(marker="v", ls="", color=INK)
        if untested.any():
            key["no test"] = Patch(color=_UNTESTED)
        canvas.legend(key | sign_entries(players), note=note)
        canvas.fit(max(height, 56))

        cell, tall = canvas.area.width / count, canvas.area.height / count
        step = next(s for s in (1, 2, 5, 10, count) if s * cell > 1.5 * canvas.font or s == count)
        shown = [i for i in range(count) if (i + 1) % step == 0 or (i == 0 and step > 2)]
        ax.set_xticks(shown, [str(i + 1) for i in shown])
        beside = cell > 5 * canvas.small
        written = beside or (cell > 2.1 * canvas.small and tall > 2.1 * canvas.small)
        if beside:  # the triangle, then the number
            mark_dx, mark_dy, text_dx, text_dy = -10 / cell, 0.0, 2 / cell, 0.04
        elif written:  # the triangle above the number
            mark_dx, mark_dy, text_dx, text_dy = 0.0, -0.27, 0.0, 0.17
        else:
            mark_dx = mark_dy = text_dx = text_dy = 0.0
        for sign, marker in (1, "^"), (-1, "v"):
            rows, columns = np.nonzero(ahead == sign)
            size = min(3.4, 0.7 * cell)
            ax.plot(columns + mark_dx, rows + mark_dy, marker, ms=size, color=INK, mew=0)
        for row, column in np.argwhere(~np.isnan(beats) & written):
            text = percent(beats[row, column]).removesuffix("%")
            at = column + text_dx, row + text_dy
            ax.text(*at, text, ha="center", va="center", size=canvas.small, color=INK)

    last = board.index[-1]  # it has no next player, so its row is empty
    steps = pairs.reindex([*neighbours(board.index), (last, last)])
    write = number_format(steps[["difference", "low", "high"]].to_numpy(float).ravel())
    readable = {
        "Player": [player.label for player in players],
        f"Lead on next{unit_of(data)}": steps["difference"].map(write),
        "Interval": intervals(steps[["low", "high"]].to_numpy(float), write),
        "Holm p": [_p_value(p) for p in steps["p_holm"]],
    }
    caption = sentences(
        "How often one run of the row's player beats one of the column's; columns are numbered as "
        "the rows are. A triangle marks means that are separated, and points up if the row is "
        "ahead",
        note,
        dividers(board),
        untested.any() and "Grey pairs could not be tested",
        pairs.attrs["method"],
        *facts,
    )
    method = sentences(
        "Intervals are 95% Welch or paired t, from each pair's runs alone",
        pairs.attrs["method"],
        *board.attrs["notes"],
    )
    return Chart(draw, pairs.reset_index(), readable, caption, players, method=method).show(ax)


def _colour_bar(canvas: Canvas, mesh: QuadMesh) -> None:
    beside = canvas.ax.inset_axes((1.025, 0, 0.025, 1))
    scale = canvas.figure.colorbar(mesh, cax=beside, ticks=[0, 0.5, 1])
    scale.set_ticklabels(["0", "50", "100"])
    scale.set_label("Runs won (%)", fontsize=canvas.small, labelpad=0)
    scale.ax.tick_params(labelsize=canvas.small, length=0, pad=1.5)
    scale.ax.spines[:].set_visible(False)


def _p_value(p: float) -> str:
    if math.isnan(p):
        return MISSING
    return "<0.001" if p < 0.001 else f"{p:.3f}"
