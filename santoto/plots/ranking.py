"""Figures of who is ahead: scores and ranks."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from santoto import stats
from santoto.plots.canvas import GREY, INK, Canvas, Legend, sign_entries, symbol
from santoto.plots.chart import Chart, Table, frame, score_label, sentences, unit_of
from santoto.plots.players import Player, as_players
from santoto.plots.standings import best_first, dividers, standings, why_untested
from santoto.plots.text import MISSING, intervals, number_format, span
from santoto.stats.design import design_of, has_values
from santoto.stats.wording import joined, plural

_VECTOR_DOTS = 500  # for one player; more would make a PDF slow to open
_ADJUSTED: dict[str, Any] = {"marker": "x", "ms": 4.5, "mew": 1.1, "color": INK, "ls": ""}
_STRICT: dict[str, Any] = {"marker": "D", "ms": 3.8, "mew": 0.9, "color": INK, "mfc": "w"}


def _best_scripts(players: Sequence[Player]) -> dict[int, range]:
    """The row of each contest's first script, and the contest's rows, if others are in it."""
    found = {}
    for _, group in itertools.groupby(range(len(players)), lambda row: players[row].contest):
        rows = list(group)
        scripts = [row for row in rows if players[row].scripted]
        if 0 < len(scripts) < len(rows):
            found[scripts[0]] = range(rows[0], rows[-1] + 1)
    return found


def _dot_size(count: int) -> float:
    if count <= 15:
        return 3.4
    return 2.7 if count <= 100 else 1.5


def _rank_ranges(board: pd.DataFrame) -> list[str]:
    pairs = zip(board["rank_best"], board["rank_worst"], strict=True)
    return [MISSING if pd.isna(a) else span(int(a), int(b)) for a, b in pairs]


def _with_strict(board: pd.DataFrame, table: pd.DataFrame, options: dict[str, Any]) -> pd.DataFrame:
    if options.get("score", "score") != "score" or not has_values(table, "strict_score"):
        return board
    options = options | {"score": "strict_score"}
    strict = stats.leaderboard(table, **options)
    return board.assign(strict=strict["mean"], strict_low=strict["low"], strict_high=strict["high"])


def leaderboard(table: Table, ax: Axes | None = None, **options: Any) -> Axes:
    """Draw every run as a dot, with each player's mean and its interval, and the best on top.

    `table` is runs, or a table with a row for each run and the columns `player` and `score`. Other
    keywords, such as `score="revenue"` or `floor=0`, go to `st.stats.leaderboard`.

    Scripted players are squares, and a dashed line follows the best of them. Published games are
    diamonds. If the table has a `strict_score`, its mean is drawn beside the score's.

    Returns the Axes, which is `ax` if you give one.
    """
    data, score = frame(table), options.get("score", "score")
    board, facts = standings(data, **options)
    runs = stats.scored(data, score=score)
    players = as_players(board)
    scripts = _best_scripts(players)
    is_adjusted, ranked_by = "adjusted" in board, board.get("adjusted", board["mean"])
    is_stated = (board["runs"] == 1) & board["low"].notna()
    measure = score_label(data, score)
    lower_is_better = options.get("lower_is_better") or design_of(runs).lower_is_better
    write = number_format(board[["mean", "low", "high"]].to_numpy(float).ravel())
    moved = (ranked_by.map(write) != board["mean"].map(write)).to_numpy()

    board = _with_strict(board, data, options)
    has_strict = "strict" in board

    def draw(canvas: Canvas) -> None:
        ax = canvas.ax
        height = canvas.rows(players)
        canvas.stripes(len(players))
        for row, (player, (_, line)) in enumerate(zip(players, board.iterrows(), strict=True)):
            if has_strict:
                ends, below = [line["strict_low"], line["strict_high"]], row + 0.27
                ax.plot(ends, [below, below], color=INK, lw=1, zorder=3, solid_capstyle="butt")
                ax.plot(line["strict"], below, **_STRICT, zorder=3)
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
        if has_strict:
            key["strict"] = symbol(**_STRICT, lw=1)
        if is_stated.any():
            key["interval"] = symbol(color=INK, lw=1)
        if moved.any():
            ax.plot(ranked_by[moved], np.flatnonzero(moved), **_ADJUSTED)
            key["adjusted"] = symbol(**_ADJUSTED)
        for row, rows in scripts.items():
            ends = [rows.start - 0.5, rows.stop - 0.5]
            ax.plot([ranked_by.iloc[row]] * 2, ends, color=GREY, lw=0.7, ls="--", zorder=1)
            key["best script"] = symbol(ls="--")
        canvas.scale("x", f"{measure}, lower is better" if lower_is_better else measure)
        title, means = "Adjusted" if is_adjusted else "Mean", ranked_by.map(write)
        if has_strict:
            title, means = f"{title} / strict", means + " / " + board["strict"].map(write)
        canvas.column(title, list(means))
        canvas.legend(key | sign_entries(players))
        canvas.fit(height)

    readable = {
        "Player": [player.label for player in players],
        "n": [f"{n:,}" for n in board["n"]],
        f"Mean{unit_of(data, score)}": board["mean"].map(write),
        "Interval": intervals(board[["low", "high"]].to_numpy(float), write),
        **({"Adjusted": ranked_by.map(write)} if is_adjusted else {}),
        "Rank": _rank_ranges(board),
    }
    if has_strict:
        readable["Strict"] = board["strict"].map(write)
        ends = board[["strict_low", "strict_high"]].to_numpy(float)
        readable["Strict, interval"] = intervals(ends, write)
    dot = "run, or a reported mean with its interval" if is_stated.any() else "run"
    method = board["low"].notna().any() and board.attrs["method"]
    caption = sentences(
        f"{measure} of each player, {best_first(board)}",
        f"Each dot is one {'reported mean, and a bar its interval' if is_stated.all() else dot}",
        board["runs"].max() > 1 and "A black tick is the mean, and a black bar its interval",
        has_strict and "A white diamond is the mean strict score, with its own bar",
        moved.any()
        and f"A cross is the mean adjusted for the {plural(design_of(runs).occasion)} missed",
        dividers(board),
        scripts
        and f"The dashed line is the {'adjusted ' if is_adjusted else ''}mean of the best scripted "
        f"player{' in its group' if dividers(board) else ''}, "
        + joined([players[row].name for row in scripts]),
        method,
        *facts,
    )
    columns = dict.fromkeys(["player", "seed", design_of(runs).unit, "repeat", "score"])
    shown = runs[[name for name in columns if name in runs]]
    method = sentences(method, *board.attrs["notes"])
    return Chart(draw, board.reset_index(), readable, caption, players, shown, method).show(ax)


def ranks(table: Table, ax: Axes | None = None, **options: Any) -> Axes:
    """Draw the ranks that each player may hold as a bar, and its observed rank as a marker.

    `table` is runs, or a table with a row for each run and the columns `player` and `score`. Other
    keywords go to `st.stats.leaderboard`. A player whose spread is unknown, such as one with a
    single run, gets a dotted line.

    Returns the Axes, which is `ax` if you give one.
    """
    data = frame(table)
    board, facts = standings(data, **options)
    players = as_players(board)
    merit = board.get("adjusted", board["mean"])
    ascending = bool(options.get("lower_is_better") or design_of(data).lower_is_better)
    observed = merit.groupby(board["contest"]).rank(ascending=ascending, method="min").astype(int)
    found = board.assign(rank=observed)
    found = found[["n", "runs", "mean", "rank", "rank_best", "rank_worst", "tier", "kind"]]
    measured = board["low"].notna() | board["tier"].notna()
    note = "" if board["tier"].notna().any() else why_untested(board)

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
        canvas.legend(key | sign_entries(players), note=note)
        canvas.fit(height)

    readable = {
        "Player": [player.label for player in players],
        "n": [f"{n:,}" for n in board["n"]],
        "Observed rank": observed.map(str),
        "Possible ranks": _rank_ranges(board),
    }
    caption = sentences(
        "The ranks that each player may hold (bar), and the rank of its mean (marker)",
        note,
        dividers(board),
        not measured.all() and "A dotted line marks a player whose spread is unknown",
        board.attrs["rank_method"],
        *facts,
    )
    method = sentences(board.attrs["rank_method"], *board.attrs["notes"])
    return Chart(draw, found.reset_index(), readable, caption, players, method=method).show(ax)
