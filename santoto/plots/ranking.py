"""Figures of who is ahead: scores, their averages, and ranks."""

from typing import Any, Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from santoto import stats
from santoto.arguments import Probability, checked
from santoto.plots.canvas import (
    DASHED,
    FAINT,
    INK,
    MEDIAN,
    MOST_TIES,
    Canvas,
    Style,
    round_scores,
    symbol,
)
from santoto.plots.chart import Chart, Where
from santoto.plots.results import Standings
from santoto.plots.text import cells, span
from santoto.stats.tables import Score, Table, has_values
from santoto.stats.wording import plural

_ADJUSTED: Style = {"marker": "x", "ms": 4.5, "mew": 1.1, "color": INK, "ls": ""}
_MEAN: Style = {"marker": "8", "ms": 3.8, "mew": 0.9, "color": INK, "mfc": "w"}
_OTHER = _MEAN | {"marker": "D"}
_BELOW = 0.3  # of a row: where a second estimate is drawn
_AVERAGES = {"median": "Median", "iqm": "IQM", "mean": "Mean"}
_EXACT: Style = {"color": INK, "lw": 1, "solid_capstyle": "butt"}
_NOMINAL = _EXACT | {"ls": (0, (1, 1))}
_PANEL = 0.315  # of the plot's width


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
    runs, is_adjusted = found.runs, "adjusted" in board
    ties = runs.groupby(["player", "score"]).size().max()
    amounts = {"n": board["n"]}
    for name, (value, *ends) in estimates.items():
        amounts[name.capitalize() + found.in_euros] = board[value]
        amounts[f"{name.capitalize()}, interval"] = board[ends]
    if is_adjusted:
        amounts["Adjusted"] = found.merit
    columns = cells(amounts | {"Rank": _rank_ranges(board)})
    beside = {name: columns[name.capitalize() + found.in_euros] for name in estimates}
    moved = np.zeros(len(board), bool)
    if is_adjusted:  # they take the place of the means
        means = beside.pop(next(name for name in estimates if estimates[name][0] == "mean"))
        beside["adjusted"], moved = columns["Adjusted"], np.not_equal(means, columns["Adjusted"])

    def draw(canvas: Canvas) -> None:
        canvas.rows()
        for row, (player, line) in enumerate(board.iterrows()):
            for place, (name, (value, low, high)) in enumerate(estimates.items()):
                style = {"median": MEDIAN, "mean": _MEAN}.get(value, _OTHER)
                # A single run is its own dot.
                mark = line[value] if line["runs"] > 1 or style is _OTHER else np.nan
                style = style | {"lw": 0.6 if place else 1}
                canvas.estimate(row + place * _BELOW, [mark, line[low], line[high]], name, style)
            canvas.dots(row, runs["score"][runs["player"] == player], ties)
        if moved.any():
            marks = found.merit[moved], np.flatnonzero(moved)
            canvas.key["adjusted mean"] = canvas.ax.plot(*marks, **_ADJUSTED)[0]
        _draw_best_scripts(canvas, found)
        canvas.scale("x", found.axis)
        # In one column, there is room only for what sets the order.
        shown = {k: v for k, v in beside.items() if k != "median" or not canvas.narrow}
        rows = [" / ".join(row) for row in zip(*shown.values(), strict=True)]
        canvas.column(" / ".join(shown).capitalize(), rows)
        canvas.finish(markers=ties <= MOST_TIES)

    shows = "Dots are " + ("reported means" if found.is_stated.all() else "runs")
    missed = f"Order is by means adjusted for missed {plural(found.design.occasion)}"
    return Chart(
        found.subject,
        draw,
        board.reset_index(),
        columns,
        "A dot's area counts the runs with that score" if ties > MOST_TIES else shows,
        found.method(*found.statistics),
        caveats=[is_adjusted and missed],
        details=[found.ranking.tested and found.ranking.rank_method],
        runs=runs.filter(dict.fromkeys(["player", "seed", found.design.unit, "repeat", "score"])),
    ).show(ax)


def _estimates(
    found: Standings, score: Score, options: dict[str, Any]
) -> tuple[pd.DataFrame, dict[str, list[str]]]:
    """The board, and for each estimate to draw, the columns of its value and its interval."""
    board, mean = found.board, ["mean", "low", "high"]
    if "median" in found.statistics:
        return board, {"median": ["median", "median_low", "median_high"], "mean": mean}
    is_strict = found.measure == "Strict score"
    if not (has_values(found.table, "strict_score") and (is_strict or score in (None, "score"))):
        return board, {"score" if found.is_single else "mean": mean}
    own, name = ("strict", "plain") if is_strict else ("plain", "strict")
    other = stats.leaderboard(found.table, "score" if is_strict else "strict_score", **options)
    columns = [name, f"{name}_low", f"{name}_high"]
    return board.join(other[mean].set_axis(columns, axis=1)), {own: mean, name: columns}


def _draw_best_scripts(canvas: Canvas, found: Standings) -> None:
    """A line through the rows of each contest that has both scripts and others."""
    for rows in found.board.groupby("contest", sort=False).indices.values():
        scripts = [row for row in rows if canvas.players[row].scripted]
        if 0 < len(scripts) < len(rows):
            line = [found.merit.iloc[scripts[0]]] * 2, [rows[0] - 0.5, rows[-1] + 0.5]
            canvas.key["best script"] = canvas.ax.plot(*line, **DASHED)[0]


def _rank_ranges(board: pd.DataFrame) -> list[str]:
    return [span(ends) for ends in board[["rank_best", "rank_worst"]].to_numpy(float)]


@checked
def intervals(
    table: Table,
    ax: Where = None,
    *,
    method: Literal["percentile", "basic", "bca"] | None = None,
    score: Score = None,
    level: Probability = 0.95,
    lower_is_better: bool = False,
    **options: Any,
) -> Axes:
    """Draw each player's median, interquartile mean (IQM) and mean, side by side on one scale.

    `table` and the keywords are as for `leaderboard`. A solid bar is the leaderboard's interval.
    Where it has none, a dotted bar is Yuen's or Student's, which a rare collapse can upset. With a
    `method`, every bar is that bootstrap's, as in `st.stats.intervals`.

    Returns the Axes that holds the panels, which is `ax` if you give one.
    """
    options |= {"score": score, "level": level, "lower_is_better": lower_is_better}
    found = Standings(table, **options)
    if (found.board["runs"] < 2).all():
        raise ValueError("With one score each, a player's median and means are all the same.")
    found.keep(found.board.index[found.board["runs"] > 1], "having one score")
    numbers = _averages(found, method, options).loc[found.board.index]
    each = {title: numbers[numbers["statistic"] == name] for name, title in _AVERAGES.items()}
    values = numbers[["estimate", "low", "high"]].stack().dropna().to_numpy(float)

    def draw(canvas: Canvas) -> None:
        ax, margin = canvas.ax, 0.12 * (np.ptp(values) or 1)
        canvas.rows(canvas.names(0.3))
        canvas.scale("x", found.axis)
        ticks = round_scores(values, bins=4)
        ax.set_xticks(np.unique(ticks[[0, -1]]) if canvas.narrow else ticks)
        ax.set_xlim(values.min() - margin, values.max() + margin)
        canvas.make_way()
        for place, (title, rows) in enumerate(each.items()):
            panel = canvas.panel((place * (1 - _PANEL) / 2, 0, _PANEL, 1), title, "center")
            panel.set(yticks=[], ylim=ax.get_ylim())
            panel.spines["left"].set_visible(False)
            panel.xaxis.grid(True, color=FAINT, linewidth=0.4)
            for row, line in enumerate(rows.itertuples()):
                panel.plot(line.estimate, row, **canvas.players[row].dot(3.6))
                if pd.notna(line.low):
                    style = _NOMINAL if line.nominal else _EXACT
                    (bar,) = panel.plot([line.low, line.high], [row, row], **style)
                    canvas.key["nominal interval" if line.nominal else "interval"] = bar
        canvas.finish(below=True)

    amounts = {}
    for title, rows in each.items():
        amounts[title + found.in_euros] = rows["estimate"]
        amounts[f"{title}, interval"] = rows[["low", "high"]]
    nominal = f"nominal {100 * level:g}%"
    said = f"Solid bars are the leaderboard's intervals, and dotted ones {nominal} t intervals"
    if method:
        said = f"Bars are {nominal} bootstrap intervals ({method})"
    shows = "IQM is the interquartile mean"
    details = [not method and found.method("median", "mean"), "A collapse can upset a nominal one"]
    numbers, columns = numbers.reset_index(), cells(amounts)
    return Chart(found.subject, draw, numbers, columns, shows, said, details=details).show(ax)


def _averages(found: Standings, method: Any, options: dict[str, Any]) -> pd.DataFrame:
    """The rows of `stats.intervals`, with a `nominal` interval where there is no better one."""

    def rows(statistics: list[Any], method: Any) -> pd.DataFrame:
        table = pd.DataFrame(stats.intervals(found.table, statistics, method, **options))
        return table.assign(nominal=bool(method))

    if method:
        return rows(list(_AVERAGES), method)
    exact = ["median", "mean"] if has_values(found.board, "low") else ["median"]
    return pd.concat([rows(exact, None), rows([s for s in _AVERAGES if s not in exact], "t")])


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
    places = found.merit.groupby(found.board["contest"]).rank("min", found.design.lower_is_better)
    board = found.board.assign(rank=places.astype(int))
    ranges, last = _rank_ranges(board), board["rank_worst"].max()

    def draw(canvas: Canvas) -> None:
        ax = canvas.ax
        canvas.rows()
        for row, (player, line) in enumerate(zip(canvas.players, board.itertuples(), strict=True)):
            best, worst = line.rank_best, line.rank_worst
            if line.n > 1 or found.is_stated[player.name]:
                ax.barh(row, worst - best + 0.8, 0.5, left=best - 0.4, color=player.colour, lw=0)
                ax.plot(line.rank, row, **player.dot(mfc="w", mec=INK, mew=0.6))
                canvas.key["possible ranks"] = symbol(lw=4, solid_capstyle="butt")
            else:
                ax.plot([best, worst], [row, row], color=player.colour, lw=1, ls=":")
                ax.plot(line.rank, row, **player.dot())
                canvas.key["spread unknown"] = symbol(ls=":", lw=1)
        canvas.scale("x", "Rank (1 is best)")
        steps = MaxNLocator(7 if canvas.narrow else 20, integer=True, steps=[1, 2, 5, 10])
        ax.set_xticks([1, *(at for at in steps.tick_values(1, last + 0.1) if 1 < at <= last)])
        ax.set_xlim(0.4, last + 0.6)
        canvas.column("Ranks", ranges)
        canvas.finish(note=found.why_untested)

    numbers = board[["n", "runs", "mean", "rank", "rank_best", "rank_worst", "played_by"]]
    columns = cells({"n": board["n"], "Observed rank": board["rank"], "Possible ranks": ranges})
    shows = "Possible ranks, with observed ones marked"
    method = found.why_untested or found.ranking.rank_method
    return Chart(found.subject, draw, numbers.reset_index(), columns, shows, method).show(ax)
