"""Figures through the day at the stand: everyone's cash, and a panel of one measure for each."""

from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from santoto.arguments import checked
from santoto.plots import balanced, labels
from santoto.plots.canvas import FAINT, INK, SPREAD, Canvas, Legend, symbol
from santoto.plots.chart import Chart, Where
from santoto.plots.losses import REGRET
from santoto.plots.players import Player
from santoto.plots.results import Games, Results, has_values
from santoto.plots.text import intervals, number_format

OPENING_HOUR, TURNS_AN_HOUR = 10, 4
_TASKS = {
    "workers_serve": ("serving", "#6f9bd1"),
    "workers_fry": ("frying", "#e58f8f"),
    "workers_prepare": ("preparing", "#c3b0dd"),
    "workers_open_cider": ("opening", "#a8d8b9"),
    "workers_shopping": ("shopping", "#f9cf7a"),
}


class Measure(NamedTuple):
    """What is drawn: the sum of its `columns`, averaged over a player's runs."""

    columns: list[str]
    label: str
    shows: str
    average: str = "median"  # the mean where parts or turns must add up
    has_outliers: bool = False
    is_logarithmic: bool = False  # above 1
    is_decision: bool = False  # made at the start of a turn, where the rest are seen at its end


_MEASURES = {
    "price": Measure(
        ["price_level"],
        "Price ÷ rival's",
        "Price as a multiple of the rival's, averaged over the products",
        has_outliers=True,
        is_decision=True,
    ),
    "queue": Measure(["queue"], "Customers waiting", "Customers waiting after each turn"),
    "stock": Measure(
        ["stock_cover"],
        "Stock cover (turns)",
        "Turns until the scarcest ingredient runs out, on a scale that is logarithmic above 1",
        is_logarithmic=True,
    ),
    "crew": Measure(list(_TASKS), "Workers", "Workers on each task", "mean", is_decision=True),
    "regret": Measure(["regret"], "Regret so far (€)", f"Regret so far {REGRET}", "mean"),
}
_CASH = Measure(["cash"], "Cash (€)", "Cash after each turn")
_REFERENCE: dict[str, Any] = {"color": "#8a8a8a", "lw": 0.7}
_OFF_SCALE: dict[str, Any] = {"marker": "^", "ms": 3, "ls": "", "mew": 0}
_OUTLYING = 3  # times the usual high
_STRETCH = 1.5  # times the highest median
_LOG_TICKS = (0, 1, 3, 10, 30, 100, 1_000, 10_000)
_SCRIPT = (0, (4, 1.2))  # the dashes of a script's line


@checked
def cash(runs: Results, ax: Where = None) -> Axes:
    """Draw each player's median cash through the day, in a band that holds the middle 80% of runs.

    `runs` is runs at the stand, or their table `runs.turns`. The band shows how runs vary, and not
    how sure the median is. A single run has none. Every seed weighs the same, however often it was
    played.

    Returns the Axes, which is `ax` if you give one.
    """
    games = Games(runs, "turns", _CASH.columns)
    found = games.standings(games.turns.groupby("game")["cash"].last(), of_means=False)
    numbers = _by_turn(games.turns.assign(value=games.turns["cash"]), _CASH)
    closing = numbers.groupby("player").tail(1).set_index("player").loc[found.board.index]

    def draw(canvas: Canvas) -> None:
        ax, shade = canvas.ax, min(0.2, 1 / len(closing))
        for player in found.players:
            own = numbers[numbers["player"] == player.name].set_index("hour")
            colour, style = player.colour, _SCRIPT if player.scripted else "-"
            ax.fill_between(own.index, own["p10"], own["p90"], color=colour, alpha=shade, lw=0)
            ax.plot(own.index, own["median"], color=colour, lw=1.2, ls=style)
        canvas.scale("y", _CASH.label)
        end = numbers["hour"].max()
        step = np.ceil((end - OPENING_HOUR) / (2 if canvas.narrow else 5))
        _time_axis(canvas, end, np.arange(OPENING_HOUR, end + 0.01, step))
        key: Legend = {"median": symbol(lw=1.2)}
        if has_values(numbers, "p10"):
            key["middle 80% of runs"] = Patch(color=SPREAD, lw=0)
        for kind, entry in canvas.signs().items():
            key[kind] = symbol(lw=1.2, ls=_SCRIPT) if "scripted" in kind else entry
        _name_lines(canvas, closing[["hour", "median"]].to_numpy(float), key)

    write = number_format(closing[["median", "p10", "p90"]])
    columns = {
        "Runs": closing["runs"].map("{:,}".format),
        "At close (€)": closing["median"].map(write),
        "Middle 80%": intervals(closing[["p10", "p90"]], write),
    }
    return Chart(found, draw, numbers, columns, _CASH.shows, _method(numbers, _CASH)).show(ax)


def _name_lines(canvas: Canvas, ends: np.ndarray, key: Legend) -> None:
    """Lay the figure out, with each player's name to the right of where its line ends."""
    ax, names = canvas.ax, canvas.names(0.32, lines=2 if len(ends) <= 12 else 1)
    canvas.legend(key, overhang=max(labels.width(name, canvas.font) for name in names))
    heights = np.array([canvas.font * (1.3 + 1.05 * name.count("\n")) for name in names])
    texts = [
        canvas.write(name, (1, 0.5), (14, 0), ax.transAxes, size=canvas.font) for name in names
    ]
    canvas.fit(max(130 if canvas.narrow else 180, heights.sum() + 6))
    (low, high), room = ax.get_ylim(), canvas.area.height
    spots = labels.spread((ends[:, 1] - low) / (high - low) * room, heights, room) / room
    # Pale, so that a long one, from a short day, is not read as data.
    leader = {"arrowstyle": "-", "color": "#bbbbbb", "lw": 0.5, "ls": ":", "shrinkA": 0}
    beside = ax.transAxes + canvas.shift(10, 0)
    for player, text, spot, end in zip(canvas.players, texts, spots, ends, strict=True):
        text.xy = (1, spot)
        ax.annotate("", tuple(end), (1, spot), "data", beside, leader, in_layout=False)
        ax.plot(1, spot, **player.dot(4), transform=beside, clip_on=False, in_layout=False)


@checked
def day(
    runs: Results,
    measure: Literal["price", "queue", "stock", "crew", "regret"] = "price",
    ax: Where = None,
) -> Axes:
    """Draw one measure through the day, in a panel for each player.

    `runs` is one run at the stand or several. A thin line shows the reference player on the same
    rules and seeds. The table `runs.turns` will do too, but gives no such line. `measure` is one
    of:

    - `"price"`: the median price, as a multiple of the rivals'.
    - `"queue"`: the median number of customers waiting.
    - `"stock"`: the median number of turns for which the scarcest ingredient would last. The scale
      is logarithmic above 1.
    - `"crew"`: the mean number of workers on each task, stacked.
    - `"regret"`: the mean regret since opening. It needs runs, or the table from `st.review(runs)`.

    A band holds the middle 80% of runs. Every seed weighs the same, however often it was played.

    Returns the Axes that holds the panels, which is `ax` if you give one. Limits that you set on it
    reach every panel.
    """
    what = _MEASURES[measure]
    games = Games(runs, "review" if measure == "regret" else "turns", what.columns)
    turns = games.turns
    turns["value"] = turns[what.columns].astype(float).sum(axis=1, skipna=False)
    if turns["value"].isna().all():
        raise ValueError(f"No finished run records its {what.columns[0]}.")
    if measure == "regret":
        turns["value"], turns["reference"] = turns.groupby("game")["value"].cumsum(), 0.0
        merit = -turns["value"]
    else:
        # With its shoppers, the reference's crew would be a flat line: everyone.
        at_the_stand = [name for name in what.columns if name != "workers_shopping"]
        turns["reference"] = _reference(runs, turns, at_the_stand)
        merit = turns.get("cash", 0 * turns["turn"])
    found = games.standings(merit.groupby(turns["game"]).last(), of_means=False)
    numbers = _by_turn(turns, what)
    days = [numbers[numbers["player"] == name].set_index("hour") for name in found.board.index]
    drawn = numbers.filter([what.average, "p10", "p90", "reference"])
    highest, has_line = drawn.max(axis=None), has_values(numbers, "reference")
    top = _top(numbers) if what.has_outliers else highest
    is_table = isinstance(runs, pd.DataFrame)
    note = (
        "A table has no reference line; pass the runs for one." if is_table and not has_line else ""
    )

    def draw(canvas: Canvas) -> None:
        _scale_values(canvas, what, min(drawn.min(axis=None), 0), top)
        end = _hour_after(numbers["turn"]).max()
        # Ticks keep off the ends, where panels meet.
        shares = np.linspace(0.2, 0.8, 3 if canvas.width > 100 * min(len(days), 5) else 2)
        _time_axis(canvas, end, OPENING_HOUR + shares * (end - OPENING_HOUR))
        key: Legend = {}
        if measure == "crew":
            key |= {name: Patch(color=colour) for name, colour in _TASKS.values()}
        if has_line:
            if measure == "crew":
                key["reference, less shoppers"] = symbol(color=INK, lw=0.7)
            else:
                key["reference"] = symbol(**_REFERENCE)
        if has_values(numbers, "p10"):
            key["middle 80% of runs"] = Patch(color=SPREAD, lw=0)
        if top < highest:
            key["off the scale"] = symbol(**_OFF_SCALE)
        canvas.legend(key | canvas.signs(markers=False), note=note)
        for panel, player, own in zip(canvas.panels(), found.players, days, strict=True):
            panel.yaxis.grid(True, color=FAINT, linewidth=0.4)
            if measure == "crew":
                _draw_crew(panel, own)
            else:
                _draw_line(panel, player, own, what.average, top)

    lines = numbers.groupby("player")[[what.average, "reference"]]
    summary = (lines.last() if measure == "regret" else lines.mean()).loc[found.board.index]
    heading, write = (
        "At close (€)" if measure == "regret" else "Mean of turns",
        number_format(summary),
    )
    columns = {
        "Runs": found.board["runs"].map("{:,}".format),
        heading: summary[what.average].map(write),
        "Reference": summary["reference"].map(write),
    }
    is_unseeded = measure != "regret" and "seed" in turns and turns["seed"].isna().any()
    caveats = [
        top < highest and f"The highest value, off the scale, is {write(highest)}",
        is_unseeded and not is_table and "The reference cannot play a day whose seed is unknown",
    ]
    details = [what.shows, has_line and "The reference met the same rules, seeds and starts"]
    method = _method(numbers, what)
    return Chart(found, draw, numbers, columns, what.shows, method, caveats, details).show(ax)


def _method(numbers: pd.DataFrame, what: Measure) -> str:
    band = "; bands show how runs vary, not confidence" if has_values(numbers, "p10") else ""
    return f"{what.average.capitalize()}s, with seeds weighed alike{band}"


def _reference(runs: object, turns: pd.DataFrame, columns: list[str]) -> np.ndarray | float:
    """For each of these turns, the reference's on the same day, so that both are averaged alike."""
    theirs = getattr(runs, "reference_turns", None)
    if theirs is None or theirs.empty:
        return np.nan
    keys = [name for name in ("rules_id", "start", "seed", "turn") if name in theirs]
    theirs = theirs.drop_duplicates(keys)
    matched = turns[keys].astype(object).merge(theirs.astype(dict.fromkeys(keys, object)), "left")
    return np.asarray(matched[columns].astype(float).sum(axis=1, skipna=False))


def _by_turn(turns: pd.DataFrame, what: Measure) -> pd.DataFrame:
    """A row for each player and turn."""
    by = ["player", "turn"]
    average = balanced.mean if what.average == "mean" else balanced.quantile
    found = turns.groupby(by)["value"].agg(runs="count")
    found[what.average] = average(turns, by, "value")
    if len(what.columns) > 1:
        found = found.assign(**{name: balanced.mean(turns, by, name) for name in what.columns})
    else:
        for name, share in ("p10", 0.1), ("p90", 0.9):
            found[name] = balanced.quantile(turns, by, "value", share).where(found["runs"] > 1)
    if "reference" in turns:
        found["reference"] = average(turns, by, "reference")
    found = found.reset_index()
    found.insert(2, "hour", _hour_after(found["turn"] - what.is_decision))
    return found


def _top(numbers: pd.DataFrame) -> float:
    """The highest price that is no outlier, judged by the players' usual high.

    Spikes turn customers away, so the reference's and the bands' may stretch the scale only a bit.
    """
    highs = numbers.groupby("player")["median"].quantile(0.9)
    limit = _OUTLYING * highs[highs > 0].quantile(0.5, interpolation="lower")
    top, others = numbers["median"].mask(lambda x: x > limit).max(), numbers[["p90", "reference"]]
    reach = _STRETCH * np.fmax(top, others["reference"].median())
    return float(np.fmax(top, others.mask(others > reach).max(axis=None)))


def _hour_after(turns: pd.Series) -> pd.Series:
    """The clock at the end of each turn."""
    return OPENING_HOUR + (turns + 1) / TURNS_AN_HOUR


def _time_axis(canvas: Canvas, end: float, hours: ArrayLike) -> None:
    """The day from opening to `end`, with ticks at the turns nearest to these hours."""
    turns = np.unique(np.round(np.asarray(hours) * TURNS_AN_HOUR)).astype(int)
    clock = [divmod(turn * 60 // TURNS_AN_HOUR, 60) for turn in turns]
    canvas.ax.set_xticks(turns / TURNS_AN_HOUR, [f"{h % 24}:{m:02}" for h, m in clock])
    canvas.ax.set_xlim(OPENING_HOUR, end)
    canvas.ax.set_xlabel("Time of day", fontsize=canvas.font)


def _scale_values(canvas: Canvas, what: Measure, bottom: float, top: float) -> None:
    ax = canvas.ax
    if what.is_logarithmic:
        top = 1.3 * max(top, 1)
        ax.set_yscale("symlog", linthresh=1, linscale=0.5)
        canvas.scale("y", what.label)
        ax.set(yticks=[at for at in _LOG_TICKS if at <= top], ylim=(-0.1, top))
        return
    room = 0.05 * (top - bottom) or 1
    ax.set_ylim(bottom - room / 2, top + room)
    canvas.scale("y", what.label)
    ax.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 4, 5, 10], integer=top >= 3))


def _draw_line(panel: Axes, player: Player, own: pd.DataFrame, average: str, top: float) -> None:
    panel.fill_between(own.index, own["p10"], own["p90"], color=player.colour, alpha=0.22, lw=0)
    alone = "." if len(own) == 1 else ""
    for column, style in ("reference", _REFERENCE), (average, {"color": player.colour, "lw": 1.2}):
        # The line breaks off, since its way up and down again would hatch the panel.
        panel.plot(own.index, own[column].mask(own[column] > top), marker=alone, **style)
        # At the top of the panel, where a line that is wholly off the scale would leave no trace.
        above, edge = own.index[own[column] > top], panel.get_xaxis_transform()
        panel.plot(above, [0.97] * len(above), **_OFF_SCALE, color=style["color"], transform=edge)
    if own[average].isna().all():
        panel.text(0.5, 0.5, "not recorded", ha="center", transform=panel.transAxes)


def _draw_crew(panel: Axes, own: pd.DataFrame) -> None:
    colours = [colour for _, colour in _TASKS.values()]
    own = pd.concat([own, own.tail(1).set_index(_hour_after(own["turn"].tail(1)))])  # to closing
    panel.stackplot(own.index, own[list(_TASKS)].T, colors=colours, step="post", lw=0)
    panel.step(own.index, own["reference"], where="post", color=INK, lw=0.7)
