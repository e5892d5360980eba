"""Figures of who is ahead: scores and ranks."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from santoto import stats
from santoto.plots.canvas import GREY, INK, Canvas, Legend, sign_entries, symbol
from santoto.plots.chart import Chart, Table, frame, score_label, sentences, unit_of
from santoto.plots.players import Player, as_players, sample_size
from santoto.plots.text import MISSING, intervals, number_format, span
from santoto.stats.design import design_of
from santoto.stats.samples import contests, samples

_VECTOR_DOTS = 500  # for one player; more would make a PDF slow to open


def standings(table: pd.DataFrame, **options: Any) -> tuple[pd.DataFrame, list[str]]:
    """The leaderboard's players that have a score, and a caption's sentences on n and caveats."""
    everyone = stats.leaderboard(table, **options)
    board = everyone[everyone["mean"].notna()]
    if board.empty:
        raise ValueError("No run has finished, so there is nothing to draw.")
    runs = stats.scored(table, options.get("score", "score"))
    if "played_by" in runs:
        board = board.assign(played_by=runs.groupby("player")["played_by"].first())
    absent = ", ".join(map(str, everyone.index.difference(board.index)))
    return board, [
        sample_size(board["runs"], runs),
        *everyone.attrs["notes"],
        absent and f"Not drawn, for want of a finished run: {absent}",
    ]


def best_script(players: Sequence[Player]) -> Player | None:
    """The first scripted player, if there is anyone else to measure against it."""
    scripts = [player for player in players if player.scripted]
    return scripts[0] if 0 < len(scripts) < len(players) else None


def _dot_size(count: int) -> float:
    if count <= 15:
        return 3.4
    return 2.7 if count <= 100 else 1.5


def _rank_ranges(board: pd.DataFrame) -> list[str]:
    pairs = zip(board["rank_best"], board["rank_worst"], strict=True)
    return [MISSING if pd.isna(a) else span(int(a), int(b)) for a, b in pairs]


def leaderboard(table: Table, ax: Axes | None = None, **options: Any) -> Axes:
    """Every run as a dot, with each player's mean and its interval, and the best on top.

    Scripted players are squares marked †, and a dashed line follows the best of them. Published
    games are diamonds marked ‡. Other keywords, such as `score="revenue"` or `floor=0`, go to
    `stats.leaderboard`.
    """
    data, score = frame(table), options.get("score", "score")
    board, facts = standings(data, **options)
    runs = stats.scored(data, score=score)
    players = as_players(board)
    script = best_script(players)
    write = number_format(board[["mean", "low", "high"]].to_numpy(float).ravel())

    def draw(canvas: Canvas) -> None:
        ax = canvas.ax
        height = canvas.rows(players)
        canvas.stripes(len(players))
        for row, (player, (_, line)) in enumerate(zip(players, board.iterrows(), strict=True)):
            scores = np.sort(runs.loc[runs["player"] == player.name, "score"].to_numpy(float))
            if len(scores) == 1:
                # A published mean may come with a standard error.
                ax.plot([line["low"], line["high"]], [row, row], color=INK, lw=1)
                ax.plot(scores, [row], **player.dot(5))
                continue
            # Golden-ratio steps keep close scores apart, and use no random numbers.
            offsets = 0.68 * ((0.5 + 0.618 * np.arange(len(scores))) % 1 - 0.5)
            dots = player.dot(_dot_size(len(scores)))
            ax.plot(scores, row + offsets, **dots, alpha=0.7, rasterized=len(scores) > _VECTOR_DOTS)
            ax.plot([line["low"], line["high"]], [row, row], color=INK, lw=1, solid_capstyle="butt")
            ax.plot(line["mean"], row, marker="|", ms=7, mew=1.2, color=INK)
        key: Legend = {}
        if board["runs"].max() > 1:
            key["mean, interval" if board["low"].notna().any() else "mean"] = symbol(
                color=INK, marker="|", ms=6, mew=1.2, lw=1
            )
        if script:
            ax.axvline(
                board["mean"].iloc[players.index(script)], color=GREY, lw=0.7, ls="--", zorder=1
            )
            key["best script"] = symbol(ls="--")
        canvas.scale("x", score_label(data, score))
        canvas.column("Mean", [write(mean) for mean in board["mean"]])
        canvas.legend(key | sign_entries(players))
        canvas.fit(height)

    readable = {
        "Player": [player.label for player in players],
        "n": [f"{n:,}" for n in board["n"]],
        f"Mean{unit_of(data, score)}": board["mean"].map(write),
        "Interval": intervals(board[["low", "high"]].to_numpy(float), write),
        "Rank": _rank_ranges(board),
    }
    caption = sentences(
        f"{score_label(data, score)} of each player, best first. Each dot is one "
        + ("published mean, and a bar its interval" if "standard_error" in runs else "run"),
        board["runs"].max() > 1 and "A black tick is the mean, and a black bar its interval",
        script and f"The dashed line is the mean of the best scripted player, {script.name}",
        board.attrs["method"],
        *facts,
    )
    columns = dict.fromkeys(["player", "seed", design_of(runs).unit, "repeat", "score"])
    shown = runs[[name for name in columns if name in runs]]
    method = sentences(board.attrs["method"], *board.attrs["notes"])
    return Chart(draw, board.reset_index(), readable, caption, players, shown, method).show(ax)


def ranks(table: Table, ax: Axes | None = None, **options: Any) -> Axes:
    """The ranks that each player may hold, as a bar, with its observed rank as a marker.

    A player with no interval gets a dotted line. Other keywords go to `stats.leaderboard`.
    """
    data = frame(table)
    board, facts = standings(data, **options)
    players = as_players(board)
    groups = contests(
        samples(data, options.get("score", "score"), options.get("lower_is_better", False))
    )
    contest = {sample.player: i for i, group in enumerate(groups) for sample in group}
    merit = groups[0][0].design.sign * board.get("adjusted", board["mean"])
    observed = merit.groupby(contest).rank(ascending=False, method="min").astype(int)
    found = board.assign(rank=observed)
    found = found[["n", "runs", "mean", "rank", "rank_best", "rank_worst", "tier", "kind"]]
    measured = board["low"].notna() | board["tier"].notna()

    def draw(canvas: Canvas) -> None:
        ax = canvas.ax
        height = canvas.rows(players)
        canvas.stripes(len(players))
        for row, (player, (_, line)) in enumerate(zip(players, found.iterrows(), strict=True)):
            best, worst = line["rank_best"], line["rank_worst"]
            if measured.iloc[row]:
                ax.barh(row, worst - best + 0.8, 0.5, left=best - 0.4, color=player.colour, lw=0)
                ax.plot(line["rank"], row, **player.dot(mfc="w", mec=INK, mew=0.6))
            else:
                ax.plot([best, worst], [row, row], color=player.colour, lw=1, ls=":")
                ax.plot(line["rank"], row, **player.dot())
        canvas.scale("x", "Rank (1 is best)")
        last = found["rank_worst"].max()
        steps = MaxNLocator(7 if canvas.narrow else 20, integer=True, steps=[1, 2, 5, 10])
        ax.set_xticks([1, *(at for at in steps.tick_values(1, last + 0.1) if 1 < at <= last)])
        ax.set_xlim(0.4, last + 0.6)
        canvas.column("Ranks", _rank_ranges(board))
        key: Legend = (
            {"possible ranks": symbol(lw=4, solid_capstyle="butt")} if measured.any() else {}
        )
        if not measured.all():
            key["spread unknown"] = symbol(ls=":", lw=1)
        canvas.legend(key | sign_entries(players))
        canvas.fit(height)

    readable = {
        "Player": [player.label for player in players],
        "n": [f"{n:,}" for n in board["n"]],
        "Observed rank": observed.map(str),
        "Possible ranks": _rank_ranges(board),
    }
    caption = sentences(
        "The ranks that each player may hold (bar), and the rank of its mean (marker)",
        not measured.all() and "A dotted line marks a player whose spread is unknown",
        board.attrs["rank_method"],
        *facts,
    )
    method = sentences(board.attrs["rank_method"], *board.attrs["notes"])
    return Chart(draw, found.reset_index(), readable, caption, players, method=method).show(ax)
