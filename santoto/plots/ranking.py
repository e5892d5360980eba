"""Figures of who is ahead: scores, ranks, and every player against every other."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from matplotlib.colors import LinearSegmentedColormap, ListedColormap
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from santoto import stats
from santoto.arguments import Probability, checked
from santoto.plots import labels
from santoto.plots.canvas import DASHED, GREY, INK, MEDIAN, Canvas, Legend, symbol
from santoto.plots.chart import Chart, Where
from santoto.plots.players import Player
from santoto.plots.results import Score, Standings, Table, has_values, plural
from santoto.plots.text import MISSING, intervals, number_format, percent, span

_VECTOR_DOTS = 500  # for one player; more would make a PDF slow to open
_ADJUSTED: dict[str, Any] = {"marker": "x", "ms": 4.5, "mew": 1.1, "color": INK, "ls": ""}
_MEAN: dict[str, Any] = {"marker": "8", "ms": 3.8, "mew": 0.9, "color": INK, "mfc": "w", "lw": 0.6}
_OTHER = _MEAN | {"marker": "D"}
_BELOW = 0.3  # of a row: where a second estimate is drawn
_MOST_TIES = 5  # more dots on one score would merge into a block
_UNTESTED, _EVEN = "#e4e4e4", "#f7f7f7"
_SHADES = LinearSegmentedColormap.from_list("wins", ["#f0a04b", _EVEN, "#5ba3cf"])


@checked
def leaderboard(
    table: Table,
    ax: Where = None,
    *,
    score: Score = None,
    level: Probability = 0.95,
    lower_is_better: bool = False,
    **options: Any,
) -> Axes:
    """Draw every run as a dot, with each player's median and mean, and the best mean on top.

    `table` is runs, or a table with a row for each run and the columns `player` and `score`. The
    keywords, with `bounds`, go to `st.stats.leaderboard`. The median has its exact interval, and
    the mean has one if the scores' range is known. For tasks, whose median says little, there is
    only the mean, of both the strict and the plain score if the table has them.

    Scripted players are squares, and a dashed line follows the best of them. Published games are
    diamonds. Where many runs tie, each score has one dot, whose area counts them.

    Returns the Axes, which is `ax` if you give one.
    """
    options |= {"level": level, "lower_is_better": lower_is_better}
    found = Standings(table, score, **options)
    board, estimates = _estimates(found, score, options)
    runs, players = found.runs, found.players
    is_adjusted, ranked_by = "adjusted" in board, board.get("adjusted", board["mean"])
    write = number_format(board[[column for each in estimates.values() for column in each]])
    moved = (ranked_by.map(write) != board["mean"].map(write)).to_numpy()
    ties = runs.groupby(["player", "score"]).size().max()
    has_marks = (board["runs"] > 1).to_numpy()  # a single run is its own dot

    def draw(canvas: Canvas) -> None:
        ax = canvas.ax
        canvas.rows()
        key: Legend = {}
        for place, (name, columns) in enumerate(estimates.items()):
            style = {"median": MEDIAN, "mean": _MEAN}.get(columns[0], _OTHER)
            rows, (value, low, high) = np.arange(len(board)) + place * _BELOW, columns
            for ends in zip(board[low], board[high], rows, strict=True):
                canvas.interval(*ends, width=0.6 if place else 1)
            shown = has_marks | (style is _OTHER)
            ax.plot(board[value][shown], rows[shown], **style, ls="", zorder=3)
            if has_values(board, low):
                key[name if shown.any() else "interval"] = symbol(**style)
            elif shown.any():
                key[name] = symbol(**style, ls="")
        for row, player in enumerate(players):
            draw_runs(canvas, player, runs["score"][runs["player"] == player.name], row, ties)
        if moved.any():
            ax.plot(ranked_by[moved], np.flatnonzero(moved), **_ADJUSTED)
            key["adjusted mean"] = symbol(**_ADJUSTED)
        for row, span_of in _best_scripts(players).items():
            ax.plot([ranked_by.iloc[row]] * 2, [span_of.start - 0.5, span_of.stop - 0.5], **DASHED)
            key["best script"] = symbol(**DASHED)
        canvas.scale("x", found.measure + (", lower is better" if found.lower_is_better else ""))
        written = {n: ranked_by if c[0] == "mean" else board[c[0]] for n, c in estimates.items()}
        if canvas.narrow:  # there is room only for what sets the order
            written.pop("median", None)
        title = " / ".join("adjusted" if is_adjusted and n == "mean" else n for n in written)
        cells = [" / ".join(map(write, row)) for row in zip(*written.values(), strict=True)]
        canvas.column(title.capitalize(), cells)
        canvas.legend(key | canvas.signs(markers=ties <= _MOST_TIES))
        canvas.fit()

    columns = {"n": board["n"].map("{:,}".format)}
    for name, (value, *ends) in estimates.items():
        columns[name.capitalize() + found.in_euros] = board[value].map(write)
        if has_values(board, ends[0]):
            columns[f"{name.capitalize()}, interval"] = intervals(board[ends], write)
    columns |= {"Adjusted": ranked_by.map(write)} if is_adjusted else {}
    columns["Rank"] = _rank_ranges(board)
    shows = "Dots are " + ("reported means" if found.is_stated.all() else "runs")
    if ties > _MOST_TIES:
        shows = "A dot's area counts the runs with that score"
    missed = f"Order is by means adjusted for missed {plural(found.design.occasion)}"
    shown = runs.filter(dict.fromkeys(["player", "seed", found.design.unit, "repeat", "score"]))
    remarks = [is_adjusted and missed], [found.ranking.tested and found.ranking.rank_method]
    method = found.method(*(["median", "mean"] if "median" in estimates else ["mean"]))
    return Chart(found, draw, board.reset_index(), columns, shows, method, *remarks, shown).show(ax)


def _estimates(
    found: Standings, score: Score, options: dict[str, Any]
) -> tuple[pd.DataFrame, dict[str, list[str]]]:
    """The board, and for each estimate to draw, the columns of its value and its interval."""
    board, mean = found.board, ["mean", "low", "high"]
    if found.has_medians:
        return board, {"median": ["median", "median_low", "median_high"], "mean": mean}
    is_strict = found.measure == "Strict score"
    if not (has_values(found.table, "strict_score") and (is_strict or score in (None, "score"))):
        return board, {"score" if found.is_single else "mean": mean}
    own, name = ("strict", "plain") if is_strict else ("plain", "strict")
    other = stats.leaderboard(found.table, "score" if is_strict else "strict_score", **options)
    columns = [name, f"{name}_low", f"{name}_high"]
    return board.join(other[mean].set_axis(columns, axis=1)), {own: mean, name: columns}


def draw_runs(canvas: Canvas, player: Player, scores: pd.Series, row: int, ties: int) -> None:
    """One player's dots. `ties` is the most runs that any player has on one score."""
    count = len(scores)
    if ties > _MOST_TIES:
        for score, tied in scores.value_counts().items():
            size = max(1.6 * canvas.font * (tied / ties) ** 0.5, 1.5)
            canvas.ax.plot(score, row, **player.dot(size, marker="o"), alpha=0.6, zorder=1.9)
    elif count == 1:
        canvas.ax.plot(scores, [row], **player.dot(5))
    else:
        # Golden-ratio steps keep close scores apart, and use no random numbers.
        offsets = 0.68 * ((0.5 + 0.618 * np.arange(count)) % 1 - 0.5)
        size = 3.4 if count <= 15 else 2.7 if count <= 100 else 1.5
        dots = player.dot(size, alpha=0.7, zorder=1.9, rasterized=count > _VECTOR_DOTS)
        canvas.ax.plot(np.sort(scores), row + offsets, **dots)


def _best_scripts(players: Sequence[Player]) -> dict[int, range]:
    """The row of each contest's first script, and the contest's rows, if others are in it."""
    found = {}
    for _, group in itertools.groupby(range(len(players)), lambda row: players[row].contest):
        rows = list(group)
        scripts = [row for row in rows if players[row].scripted]
        if 0 < len(scripts) < len(rows):
            found[scripts[0]] = range(rows[0], rows[-1] + 1)
    return found


def _rank_ranges(board: pd.DataFrame) -> list[str]:
    return [span(ends) for ends in board[["rank_best", "rank_worst"]].to_numpy(float)]


@checked
def ranks(
    table: Table,
    ax: Where = None,
    *,
    score: Score = None,
    level: Probability = 0.95,
    lower_is_better: bool = False,
    **options: Any,
) -> Axes:
    """Draw the ranks that each player may hold as a bar, and its observed rank as a marker.

    `table` and the keywords are as for `leaderboard`. A player whose spread is unknown, such as one
    with a single run, gets a dotted line.

    Returns the Axes, which is `ax` if you give one.
    """
    found = Standings(table, score, level=level, lower_is_better=lower_is_better, **options)
    board = found.board
    merit = board.get("adjusted", board["mean"]).groupby(board["contest"])
    board = board.assign(rank=merit.rank(ascending=found.lower_is_better, method="min").astype(int))
    measured = (board["n"] > 1) | found.is_stated
    note = "" if found.ranking.tested else found.why_untested

    def draw(canvas: Canvas) -> None:
        ax = canvas.ax
        canvas.rows()
        key: Legend = {}
        for row, (player, line) in enumerate(zip(found.players, board.itertuples(), strict=True)):
            best, worst = line.rank_best, line.rank_worst
            if measured.iloc[row]:
                ax.barh(row, worst - best + 0.8, 0.5, left=best - 0.4, color=player.colour, lw=0)
                ax.plot(line.rank, row, **player.dot(mfc="w", mec=INK, mew=0.6))
                key["possible ranks"] = symbol(lw=4, solid_capstyle="butt")
            else:
                ax.plot([best, worst], [row, row], color=player.colour, lw=1, ls=":")
                ax.plot(line.rank, row, **player.dot())
                key["spread unknown"] = symbol(ls=":", lw=1)
        canvas.scale("x", "Rank (1 is best)")
        last = board["rank_worst"].max()
        steps = MaxNLocator(7 if canvas.narrow else 20, integer=True, steps=[1, 2, 5, 10])
        ax.set_xticks([1, *(at for at in steps.tick_values(1, last + 0.1) if 1 < at <= last)])
        ax.set_xlim(0.4, last + 0.6)
        canvas.column("Ranks", _rank_ranges(board))
        canvas.legend(key | canvas.signs(), note=note)
        canvas.fit()

    columns = {
        "n": board["n"].map("{:,}".format),
        "Observed rank": board["rank"].map(str),
        "Possible ranks": _rank_ranges(board),
    }
    numbers = board[["n", "runs", "mean", "rank", "rank_best", "rank_worst", "played_by"]]
    shows = "Possible ranks, with observed ones marked"
    method = note or found.ranking.rank_method
    method += "; nominal, after adaptive stopping" if found.ranking.is_adaptive else ""
    return Chart(found, draw, numbers.reset_index(), columns, shows, method).show(ax)


@checked
def pairwise(
    table: Table,
    ax: Where = None,
    *,
    score: Score = None,
    level: Probability = 0.95,
    lower_is_better: bool = False,
) -> Axes:
    """Draw a matrix of how often a run of the row's player beats a run of the column's.

    `table` is as for `leaderboard`, and the keywords go to `st.stats.compare`, whose numbers these
    are. A triangle marks a pair in which one is shown to be better on most days. A pair that cannot
    be tested, such as two single games, is grey.

    Returns the Axes, which is `ax` if you give one.
    """
    found = Standings(table, score, level=level, lower_is_better=lower_is_better)
    board, count = found.board, len(found.board)
    if count < 2:
        raise ValueError("A pairwise matrix needs finished runs of two players or more.")
    pairs = stats.compare(found.table, score, level=level, lower_is_better=lower_is_better)
    if pairs.empty:
        raise ValueError(found.why_untested)

    def square(column: str) -> pd.DataFrame:
        return pairs[column].astype(float).unstack().reindex(board.index, columns=board.index)

    beats = square("beats").where(square("p_holm").notna()).to_numpy()
    ahead = np.sign(square("difference") * square("separated")).fillna(0).to_numpy()
    ahead = -ahead if found.lower_is_better else ahead
    contest = board["contest"].to_numpy()
    rivals = (contest[:, None] == contest) & ~np.eye(count, dtype=bool)
    untested = rivals & square("p_holm").isna().to_numpy()
    means_only = rivals & ~untested & np.isnan(beats)  # tested, but with no runs to count
    note = found.why_untested if (untested == rivals).all() else ""
    if np.isnan(beats).all() and not note:
        note = "Only means are known, so no runs won can be counted."

    def draw(canvas: Canvas) -> None:
        ax = canvas.ax
        canvas.rows(canvas.names(0.33), striped=False)
        ax.tick_params(axis="y", pad=6 + labels.width(str(count), canvas.font))
        for row, player in enumerate(found.players):
            canvas.write(str(row + 1), (-0.5, row), (-2, 0), ha="right", color=GREY)
            ax.plot(row, row, **player.dot(4 if count > 15 else 5))
        edges = np.arange(count + 1) - 0.5
        lines: dict[str, Any] = {"edgecolors": "white", "linewidth": 0.5 if count < 15 else 0.2}
        mesh = ax.pcolormesh(edges, edges, beats, cmap=_SHADES, vmin=0, vmax=1, **lines)
        for cells, colour in (untested, _UNTESTED), (means_only, _EVEN):
            flat = ListedColormap([colour])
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
        canvas.legend(key | canvas.signs(), note=note)
        canvas.fit(56)
        _fill_cells(canvas, beats, ahead)

    last = board.index[-1]  # it has no next player, so its row is empty
    steps = pairs.reindex([*itertools.pairwise(board.index), (last, last)])
    write = number_format(steps[["difference", "low", "high"]])
    columns = {
        f"Less the next{found.in_euros}": steps["difference"].map(write),
        "Interval": intervals(steps[["low", "high"]], write),
        "Holm p": steps["p_holm"].map(p_value),
    }
    shows = "How often the row's run beats the column's"
    method = note if (untested == rivals).all() else pairs.attrs["method"]
    remarks = [note], [pairs.attrs.get("interval_method")]
    return Chart(found, draw, pairs.reset_index(), columns, shows, method, *remarks).show(ax)


def _fill_cells(canvas: Canvas, beats: np.ndarray, ahead: np.ndarray) -> None:
    """As many triangles, shares and opponents' numbers as there is room for."""
    ax, count = canvas.ax, len(beats)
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


def _colour_bar(canvas: Canvas, mesh: QuadMesh) -> None:
    beside = canvas.ax.inset_axes((1.025, 0, 0.025, 1))
    scale = canvas.figure.colorbar(mesh, cax=beside, ticks=[0, 0.5, 1])
    scale.set_ticklabels(["0", "50", "100"])
    scale.set_label("Runs won (%)", fontsize=canvas.small, labelpad=0)
    scale.ax.tick_params(labelsize=canvas.small, length=0, pad=1.5)
    scale.ax.spines[:].set_visible(False)


def p_value(p: float) -> str:
    """A p-value for a table."""
    if np.isnan(p):
        return MISSING
    return "<0.001" if p < 0.001 else f"{p:.3f}"
