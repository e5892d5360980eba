"""Figures of one measure through the day at the stand."""

from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike
from scipy.optimize import isotonic_regression

from santoto.arguments import checked
from santoto.plots.canvas import FAINT, INK, Canvas, Style, symbol
from santoto.plots.chart import Chart, Where
from santoto.plots.players import signs_in_use, width
from santoto.plots.results import Games, average
from santoto.plots.text import cells, number_format
from santoto.stats.tables import has_values
from santoto.store.runs import as_runs

_OPENING_HOUR, _TURNS_AN_HOUR = 10, 4
REGRET = "against the reference player, assuming that it plays on after each turn"
_TASKS = {
    "workers_serve": ("serving", "#6f9bd1"),
    "workers_fry": ("frying", "#e58f8f"),
    "workers_prepare": ("preparing", "#c3b0dd"),
    "workers_open_cider": ("opening", "#a8d8b9"),
    "workers_shopping": ("shopping", "#f9cf7a"),
}
_BAND = {"middle 80% of runs": Patch(color="#cccccc", lw=0)}
_REFERENCE: Style = {"color": "#8a8a8a", "lw": 0.7}
_OFF_SCALE: Style = {"marker": "^", "ms": 3, "ls": "", "mew": 0}
_SCRIPT = (0, (4, 1.2))  # the dashes of a script's line
# Pale, so that a long one, from a short day, is not read as data.
_LEADER: Style = {"arrowstyle": "-", "color": "#bbbbbb", "lw": 0.5, "ls": ":", "shrinkA": 0}
_OUTLYING = 3  # times the usual high
_STRETCH = 1.5  # times the highest median
_LOG_TICKS = (0, 1, 3, 10, 30, 100, 1_000, 10_000)


class Measure(NamedTuple):
    """What is drawn through the day: the sum of its `columns`, averaged over a player's runs."""

    columns: list[str]
    label: str
    shows: str
    average: str = "median"  # the mean where parts or turns must add up
    is_decision: bool = False  # made at the start of a turn, where the rest are seen at its end


_CASH = Measure(["cash"], "Cash (€)", "Cash after each turn")
_MEASURES = {
    "price": Measure(
        ["price_level"],
        "Price ÷ rival's",
        "Price as a multiple of the rival's, averaged over the products",
        is_decision=True,
    ),
    "queue": Measure(["queue"], "Customers waiting", "Customers waiting after each turn"),
    "stock": Measure(
        ["stock_cover"],
        "Stock cover (turns)",
        "Turns until the scarcest ingredient runs out, on a scale that is logarithmic above 1",
    ),
    "crew": Measure(list(_TASKS), "Workers", "Workers on each task", "mean", is_decision=True),
    "regret": Measure(["regret"], "Regret so far (€)", f"Regret so far {REGRET}", "mean"),
}


@checked
def cash(runs: Any, ax: Where = None) -> Axes:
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
        for player in canvas.players:
            own = numbers[numbers["player"] == player.name].set_index("hour")
            colour, style = player.colour, _SCRIPT if player.scripted else "-"
            ax.fill_between(own.index, own["p10"], own["p90"], color=colour, alpha=shade, lw=0)
            ax.plot(own.index, own["median"], color=colour, lw=1.2, ls=style)
        canvas.scale("y", _CASH.label)
        end = numbers["hour"].max()
        step = np.ceil((end - _OPENING_HOUR) / (2 if canvas.narrow else 5))
        _time_axis(canvas, end, np.arange(_OPENING_HOUR, end + 0.01, step))
        canvas.key = {"median": symbol(lw=1.2), **(_BAND if has_values(numbers, "p10") else {})}
        for who, sign in signs_in_use(canvas.players):
            if sign.word == "scripted":
                canvas.key[f"{who} scripted"] = symbol(lw=1.2, ls=_SCRIPT)
        _name_lines(canvas, closing[["hour", "median"]].to_numpy(float))

    amounts = {"At close (€)": closing["median"], "Middle 80%": closing[["p10", "p90"]]}
    columns = cells({"Runs": closing["runs"], **amounts})
    method = _method(numbers, _CASH)
    return Chart(found.subject, draw, numbers, columns, _CASH.shows, method).show(ax)


def _name_lines(canvas: Canvas, ends: np.ndarray) -> None:
    """Finish the figure, with each player's name to the right of where its line ends."""
    ax, font, names = canvas.ax, canvas.font, canvas.names(0.32, 2 if len(ends) <= 12 else 1)
    heights = np.array([font * (1.3 + 1.05 * name.count("\n")) for name in names])
    texts = [canvas.write(name, (1, 0.5), (14, 0), ax.transAxes, size=font) for name in names]
    height = max(130 if canvas.narrow else 180, heights.sum() + 6)
    canvas.finish(height, overhang=max(width(name, font) for name in names))
    low, high = ax.get_ylim()
    spots = _spread((ends[:, 1] - low) / (high - low), heights / canvas.area.height)
    beside = ax.transAxes + canvas.shift(10, 0)
    for player, text, spot, end in zip(canvas.players, texts, spots, ends, strict=True):
        text.xy = (1, spot)
        ax.annotate("", tuple(end), (1, spot), "data", beside, _LEADER, in_layout=False)
        ax.plot(1, spot, **player.dot(4), transform=beside, clip_on=False, in_layout=False)


def _spread(wanted: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """Centres from 0 to 1 for labels of these heights, each near where it is wanted."""
    order = np.argsort(-wanted, kind="stable")[::-1]  # among equals, the first is on top
    sizes = heights[order] / max(heights.sum(), 1)
    stacked = np.cumsum(sizes) - sizes / 2
    shifts = isotonic_regression(wanted[order] - stacked).x
    return np.asarray(stacked + np.clip(shifts, 0, 1 - sizes.sum()))[np.argsort(order)]


@checked
def day(
    runs: Any,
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
    what, is_regret, is_crew = _MEASURES[measure], measure == "regret", measure == "crew"
    games = Games(runs, "review" if is_regret else "turns", what.columns)
    turns, note, caveats = games.turns, "", []
    turns["value"] = turns[what.columns].astype(float).sum(axis=1, skipna=False)
    if turns["value"].isna().all():
        raise ValueError(f"No finished run records its {what.columns[0]}.")
    if is_regret:
        turns["value"], turns["reference"] = turns.groupby("game")["value"].cumsum(), 0.0
    elif isinstance(runs, pd.DataFrame):
        turns["reference"], note = np.nan, "A table has no reference line; pass the runs for one"
    else:
        turns["reference"] = _reference(as_runs(runs).reference_turns, turns, what)
        if turns["seed"].isna().any():
            caveats.append("The reference cannot play a day whose seed is unknown")
    merit = -turns["value"] if is_regret else turns.get("cash", 0 * turns["turn"])
    found = games.standings(merit.groupby(turns["game"]).last(), of_means=False)
    numbers = _by_turn(turns, what)
    drawn = numbers.filter([what.average, "p10", "p90", "reference"])
    highest, has_line = drawn.max(axis=None), has_values(numbers, "reference")
    top = _highest_usual_price(numbers) if measure == "price" else highest

    def draw(canvas: Canvas) -> None:
        _value_axis(canvas, what, min(drawn.min(axis=None), 0), top)
        end = _hour_after(numbers["turn"]).max()
        # Ticks keep off the ends, where panels meet.
        shares = np.linspace(0.2, 0.8, 3 if canvas.width > 100 * min(len(found.board), 5) else 2)
        _time_axis(canvas, end, _OPENING_HOUR + shares * (end - _OPENING_HOUR))
        if is_crew:
            canvas.key = {name: Patch(color=colour) for name, colour in _TASKS.values()}
        if has_line and is_crew:
            canvas.key["reference, less shoppers"] = symbol(color=INK, lw=0.7)
        elif has_line:
            canvas.key["reference"] = symbol(**_REFERENCE)
        if has_values(numbers, "p10"):
            canvas.key |= _BAND
        if top < highest:
            canvas.key["off the scale"] = symbol(**_OFF_SCALE)
        for panel, player in zip(canvas.panels(note), canvas.players, strict=True):
            own = numbers[numbers["player"] == player.name].set_index("hour")
            panel.yaxis.grid(True, color=FAINT, linewidth=0.4)
            if is_crew:
                _draw_crew(panel, own)
            else:
                _draw_line(panel, player.colour, own, what.average, top)

    lines = numbers.groupby("player")[[what.average, "reference"]]
    own, theirs = (lines.last() if is_regret else lines.mean()).loc[found.board.index].T.to_numpy()
    heading = "At close (€)" if is_regret else "Mean of turns"
    columns = cells({"Runs": found.board["runs"], heading: own, "Reference": theirs})
    if top < highest:
        caveats.insert(0, f"The highest value, off the scale, is {number_format(top)(highest)}")
    details = [what.shows, has_line and "The reference met the same rules, seeds and starts"]
    shows, method = what.shows, _method(numbers, what)
    return Chart(found.subject, draw, numbers, columns, shows, method, caveats, details).show(ax)


def _method(numbers: pd.DataFrame, what: Measure) -> str:
    band = "; bands show how runs vary, not confidence" if has_values(numbers, "p10") else ""
    return f"{what.average.capitalize()}s, with seeds weighed alike{band}"


def _reference(theirs: pd.DataFrame, turns: pd.DataFrame, what: Measure) -> np.ndarray | float:
    """For each of these turns, the reference's on the same day, so that both are averaged alike."""
    if theirs.empty:
        return np.nan
    keys = [name for name in ("rules_id", "start", "seed", "turn") if name in theirs]
    theirs = theirs.drop_duplicates(keys).astype(dict.fromkeys(keys, object))
    matched = turns[keys].astype(object).merge(theirs, "left")
    # With its shoppers, the reference's crew would be a flat line: everyone.
    at_the_stand = [name for name in what.columns if name != "workers_shopping"]
    return np.asarray(matched[at_the_stand].astype(float).sum(axis=1, skipna=False))


def _by_turn(turns: pd.DataFrame, what: Measure) -> pd.DataFrame:
    """A row for each player and turn."""
    by, middle = ["player", "turn"], 0.5 if what.average == "median" else None
    found = turns.groupby(by)["value"].agg(runs="count")
    found[what.average] = average(turns, by, "value", middle)
    if len(what.columns) > 1:
        found = found.assign(**{name: average(turns, by, name) for name in what.columns})
    else:
        for name, share in ("p10", 0.1), ("p90", 0.9):
            found[name] = average(turns, by, "value", share).where(found["runs"] > 1)
    if "reference" in turns:
        found["reference"] = average(turns, by, "reference", middle)
    found = found.reset_index()
    found.insert(2, "hour", _hour_after(found["turn"] - what.is_decision))
    return found


def _highest_usual_price(numbers: pd.DataFrame) -> float:
    """Spikes turn customers away, so the reference's and the bands' stretch the scale little."""
    highs = numbers.groupby("player")["median"].quantile(0.9)
    limit = _OUTLYING * highs[highs > 0].quantile(0.5, interpolation="lower")
    top, others = numbers["median"].mask(lambda x: x > limit).max(), numbers[["p90", "reference"]]
    reach = _STRETCH * np.fmax(top, others["reference"].median())
    return float(np.fmax(top, others.mask(others > reach).max(axis=None)))


def _hour_after(turns: pd.Series) -> pd.Series:
    """The clock at the end of each turn."""
    return _OPENING_HOUR + (turns + 1) / _TURNS_AN_HOUR


def _time_axis(canvas: Canvas, end: float, hours: ArrayLike) -> None:
    """The day from opening to `end`, with ticks at the turns nearest to these hours."""
    ticks = np.unique(np.round(np.asarray(hours) * _TURNS_AN_HOUR)) / _TURNS_AN_HOUR
    canvas.ax.set_xticks(ticks, [f"{int(hour) % 24}:{hour % 1 * 60:02.0f}" for hour in ticks])
    canvas.ax.set_xlim(_OPENING_HOUR, end)
    canvas.ax.set_xlabel("Time of day", fontsize=canvas.font)


def _value_axis(canvas: Canvas, what: Measure, bottom: float, top: float) -> None:
    ax, room = canvas.ax, 0.05 * (top - bottom) or 1
    if what is _MEASURES["stock"]:
        top = 1.3 * max(top, 1)
        ax.set_yscale("symlog", linthresh=1, linscale=0.5)
        canvas.scale("y", what.label)
        ax.set(yticks=[at for at in _LOG_TICKS if at <= top], ylim=(-0.1, top))
    else:
        ax.set_ylim(bottom - room / 2, top + room)
        canvas.scale("y", what.label)
        ax.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 4, 5, 10], integer=top >= 3))


def _draw_line(panel: Axes, colour: str, own: pd.DataFrame, centre: str, top: float) -> None:
    panel.fill_between(own.index, own["p10"], own["p90"], color=colour, alpha=0.22, lw=0)
    alone = "." if len(own) == 1 else ""
    for name, style in ("reference", _REFERENCE), (centre, {"color": colour, "lw": 1.2}):
        # The line breaks off, since its way up and down again would hatch the panel.
        panel.plot(own.index, own[name].mask(own[name] > top), marker=alone, **style)
        # At the top of the panel, where a line that is wholly off the scale would leave no trace.
        above, edge = own.index[own[name] > top], panel.get_xaxis_transform()
        panel.plot(above, [0.97] * len(above), **_OFF_SCALE, color=style["color"], transform=edge)
    if own[centre].isna().all():
        panel.text(0.5, 0.5, "not recorded", ha="center", transform=panel.transAxes)


def _draw_crew(panel: Axes, own: pd.DataFrame) -> None:
    colours = [colour for _, colour in _TASKS.values()]
    own = pd.concat([own, own.tail(1).set_index(_hour_after(own["turn"].tail(1)))])  # to closing
    panel.stackplot(own.index, own[list(_TASKS)].T, colors=colours, step="post", lw=0)
    panel.step(own.index, own["reference"], where="post", color=INK, lw=0.7)
