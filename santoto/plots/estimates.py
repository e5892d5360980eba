"""Figures of how large a lead is: the gaps to the leader, and three averages side by side."""

from typing import Any, Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from santoto import stats
from santoto.arguments import Probability, checked
from santoto.plots import text
from santoto.plots.canvas import FAINT, GREY, INK, Canvas, Legend, symbol
from santoto.plots.chart import Chart, Where
from santoto.plots.effects import CLEAR, UNCLEAR
from santoto.plots.noise import round_scores
from santoto.plots.ranking import draw_runs, p_value
from santoto.plots.results import Score, Standings, Table, plural

_AVERAGES = {"median": "Median", "iqm": "IQM", "mean": "Mean"}
_EXACT: dict[str, Any] = {"color": INK, "lw": 1, "solid_capstyle": "butt"}
_NOMINAL = _EXACT | {"ls": (0, (1, 1))}
_PANEL = 0.315  # of the plot's width


@checked
def gaps(
    table: Table,
    ax: Where = None,
    *,
    score: Score = None,
    level: Probability = 0.95,
    lower_is_better: bool = False,
) -> Axes:
    """Draw each player's score less the leader's, with a dot for each seed or task that they share.

    `table` is as for `leaderboard`, and the keywords go to `st.stats.compare`, whose numbers these
    are. The black mark is the mean gap, and is solid if one of the pair is shown to be better on
    most days. The bar is an interval for a typical day's gap. Each contest has its own leader.

    Returns the Axes, which is `ax` if you give one.
    """
    found = Standings(table, score, level=level, lower_is_better=lower_is_better)
    if not found.ranking.tested:
        raise ValueError(found.why_untested)
    found.keep(found.ranking.tested, "having too few runs for a test")
    pairs = stats.compare(found.table, score, level=level, lower_is_better=lower_is_better)
    names = found.board.index.to_series()
    leaders = names.groupby(found.board["contest"]).transform("first")
    rows = pairs.reindex(pd.MultiIndex.from_arrays([names, leaders], names=pairs.index.names))
    daily = {
        name: _daily_gaps(found, name, other) for name, other in rows.index[rows["paired"].eq(True)]
    }
    ties = max((each.value_counts().max() for each in daily.values()), default=0)
    write, day = text.number_format(rows[["difference", "low", "high"]]), found.design.occasion

    def draw(canvas: Canvas) -> None:
        ax = canvas.ax
        canvas.rows()
        key: Legend = {}
        for row, (player, line) in enumerate(zip(found.players, rows.itertuples(), strict=True)):
            if player.name in daily:
                draw_runs(canvas, player, daily[player.name], row, ties)
            if player.name == leaders[player.name]:
                ax.plot(0, row, **player.dot(5))
                continue
            canvas.interval(line.low, line.high, row)
            style = CLEAR if line.separated else UNCLEAR
            ax.plot(line.difference, row, **style, zorder=3)
            key["mean, separated" if line.separated else "mean"] = symbol(**style)
        ax.axvline(0, color=GREY, lw=0.7, zorder=1)
        canvas.scale("x", f"Gap in {found.measure[:1].lower()}{found.measure[1:]}")
        canvas.column(
            "Mean gap", rows["difference"].map(write).where(rows["note"].notna(), "leads")
        )
        canvas.legend(key | canvas.signs(markers=False))
        canvas.fit()

    columns = {
        f"Less the leader{found.in_euros}": rows["difference"].map(write),
        "Interval": text.intervals(rows[["low", "high"]], write),
        "Holm p": rows["p_holm"].map(p_value),
    }
    shows = "Score less the leader's" + (f"; dots are shared {plural(day)}" if daily else "")
    method = found.ranking.rank_method
    if not found.is_stated.all():
        method = f"Bars are intervals for a typical {day}'s gap ({method.partition('(')[2]}"
    caveats = [
        found.lower_is_better and "Lower is better",
        found.ranking.is_adaptive and "They are nominal, after adaptive stopping",
    ]
    numbers = pd.DataFrame(rows.dropna(subset="note")).reset_index()
    details = [pairs.attrs["method"]]
    return Chart(found, draw, numbers, columns, shows, method, caveats, details).show(ax)


def _daily_gaps(found: Standings, name: str, other: str) -> pd.Series:
    """One player's scores less another's, on the units that both played."""
    means = found.runs.groupby(["player", found.design.unit])["score"].mean()
    return (means[name] - means[other]).dropna().round(9)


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
    each = [numbers[numbers["statistic"] == name] for name in _AVERAGES]
    values = numbers[["estimate", "low", "high"]].stack().dropna().to_numpy(float)
    margin = 0.12 * (np.ptp(values) or 1)
    has_bar = numbers["low"].notna()

    def draw(canvas: Canvas) -> None:
        ax = canvas.ax
        canvas.rows(canvas.names(0.3))
        ax.set_xlim(values.min() - margin, values.max() + margin)
        canvas.scale("x", found.measure + (", lower is better" if found.lower_is_better else ""))
        ticks = round_scores(values, bins=4)
        ax.set_xticks(np.unique(ticks[[0, -1]]) if canvas.narrow else ticks)
        ax.grid(False)
        ax.spines["bottom"].set_visible(False)
        ax.tick_params(bottom=False, labelbottom=False)
        ax.xaxis.labelpad = 8 + canvas.small
        for place, (title, rows) in enumerate(zip(_AVERAGES.values(), each, strict=True)):
            box = place * (1 - _PANEL) / 2, 0, _PANEL, 1
            _draw_panel(canvas, ax.inset_axes(box, sharex=ax, facecolor="none"), title, rows)
        key: Legend = {}
        if (has_bar & ~numbers["nominal"]).any():
            key["interval"] = symbol(**_EXACT)
        if (has_bar & numbers["nominal"]).any():
            key["nominal interval"] = symbol(**_NOMINAL)
        canvas.legend(key | canvas.signs(), below=True)
        canvas.fit()

    write, columns = text.number_format(values), {}
    for title, rows in zip(_AVERAGES.values(), each, strict=True):
        columns[title + found.in_euros] = list(rows["estimate"].map(write))
        columns[f"{title}, interval"] = text.intervals(rows[["low", "high"]], write)
    nominal = f"nominal {100 * level:g}%"
    said = f"Solid bars are the leaderboard's intervals, and dotted ones {nominal} t intervals"
    if method:
        said = f"Bars are {nominal} bootstrap intervals ({method})"
    caveats = [found.ranking.is_adaptive and "All are nominal, after adaptive stopping"]
    details = [not method and found.method("median", "mean"), "A collapse can upset a nominal one"]
    shows = "IQM is the interquartile mean"
    return Chart(found, draw, numbers.reset_index(), columns, shows, said, caveats, details).show(
        ax
    )


def _averages(found: Standings, method: Any, options: dict[str, Any]) -> pd.DataFrame:
    """The rows of `stats.intervals`, with a `nominal` interval where there is no better one."""

    def rows(statistics: list[Any], method: Any) -> pd.DataFrame:
        table = pd.DataFrame(stats.intervals(found.table, statistics, method, **options))
        return table.assign(nominal=bool(method))

    if method:
        return rows(list(_AVERAGES), method)
    exact = ["median", "mean"] if found.board["low"].notna().any() else ["median"]
    return pd.concat([rows(exact, None), rows([s for s in _AVERAGES if s not in exact], "t")])


def _draw_panel(canvas: Canvas, panel: Axes, title: str, rows: pd.DataFrame) -> None:
    Canvas(panel, own=False)  # for its style
    panel.set(yticks=[], ylim=canvas.ax.get_ylim())
    panel.spines["left"].set_visible(False)
    panel.tick_params(labelsize=canvas.small)
    panel.xaxis.grid(True, color=FAINT, linewidth=0.4)
    panel.set_title(title, size=canvas.font, y=1, pad=3)
    for row, (player, line) in enumerate(zip(canvas.players, rows.itertuples(), strict=True)):
        panel.plot([line.low, line.high], [row, row], **_NOMINAL if line.nominal else _EXACT)
        panel.plot(line.estimate, row, **player.dot(3.6), zorder=1.9)
