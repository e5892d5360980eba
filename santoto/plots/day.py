"""The figure of one measure through the day, in a panel for each player."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from santoto.plots.canvas import FAINT, INK, SPREAD, Canvas, Legend, sign_entries, symbol
from santoto.plots.chart import Chart, sentences
from santoto.plots.clock import OPENING_HOUR, hour_after, time_axis
from santoto.plots.panels import panels
from santoto.plots.players import Player, as_players, sample_size
from santoto.plots.regret import MEANING
from santoto.plots.standings import standings
from santoto.plots.text import number_format
from santoto.plots.turns import a_row_a_run, finished_turns, runs_or_table
from santoto.stats import balanced
from santoto.stats.samples import provenance_of, samples
from santoto.store.run import Run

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
    meaning: str
    average: str = "median"  # the mean where parts or turns must add up
    has_outliers: bool = False
    is_logarithmic: bool = False  # above 1
    is_decision: bool = False  # made at the start of a turn, where the rest are seen at its end


_MEASURES = {
    "price": Measure(
        ["price_level"],
        "Price ÷ rival's",
        "Price as a multiple of the rival's, averaged over the products, in each turn",
        has_outliers=True,
        is_decision=True,
    ),
    "queue": Measure(["queue"], "Customers waiting", "Customers waiting after each turn"),
    "stock": Measure(
        ["stock_cover"],
        "Stock cover (turns)",
        "The turns for which the scarcest ingredient would meet the latest turn's orders. It is "
        "high and unsteady while orders are few",
        is_logarithmic=True,
    ),
    "crew": Measure(
        list(_TASKS), "Workers", "Workers on each task in each turn", "mean", is_decision=True
    ),
    "regret": Measure(["regret"], "Regret so far (€)", f"Regret since opening. {MEANING}", "mean"),
}
_REFERENCE: dict[str, Any] = {"color": "#8a8a8a", "lw": 0.7}
_OFF_SCALE: dict[str, Any] = {"marker": "^", "ms": 3, "ls": "", "mew": 0}
_OUTLYING = 2  # times the usual high
_LOG_TICKS = (0, 1, 3, 10, 30, 100, 1_000, 10_000)


def day(
    runs: Sequence[Run] | Run | pd.DataFrame,
    measure: Literal["price", "queue", "stock", "crew", "regret"] = "price",
    ax: Axes | None = None,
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
    if not isinstance(measure, str) or measure not in _MEASURES:
        raise ValueError(f"measure must be one of {', '.join(_MEASURES)}, not {measure!r}.")
    what, runs = _MEASURES[measure], runs_or_table(runs)
    turns = finished_turns(runs, "review" if measure == "regret" else "turns", what.columns)
    turns = turns.sort_values(["game", "turn"])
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
    whole = a_row_a_run(turns, score=merit.groupby(turns["game"]).last())
    board, _ = standings(whole)
    players, found = as_players(board), _by_turn(turns, what)
    days = [found[found["player"] == player.name].set_index("hour") for player in players]
    drawn = [name for name in (what.average, "p10", "p90", "reference") if name in found]
    highest = found[drawn].max(axis=None)
    top = _top(days, what.average, found[drawn]) if what.has_outliers else highest
    has_band = "p10" in found and found["p10"].notna().any()
    has_line = found["reference"].notna().any()
    note = ""
    if isinstance(runs, pd.DataFrame) and not has_line:
        note = "A table has no reference line; pass the runs for one."

    def draw(canvas: Canvas) -> None:
        _scale_values(canvas, what, min(found[drawn].min(axis=None), 0), top)
        end = hour_after(found["turn"]).max()
        # Ticks keep off the ends, where panels meet.
        shares = np.linspace(0.2, 0.8, 3 if canvas.width > 100 * min(len(players), 5) else 2)
        time_axis(canvas, end, OPENING_HOUR + shares * (end - OPENING_HOUR))
        key: Legend = {}
        if measure == "crew":
            key |= {name: Patch(color=colour) for name, colour in _TASKS.values()}
        if has_line:
            if measure == "crew":
                key["reference, less shoppers"] = symbol(color=INK, lw=0.7)
            else:
                key["reference"] = symbol(**_REFERENCE)
        if has_band:
            key["middle 80% of runs"] = Patch(color=SPREAD, lw=0)
        if top < highest:
            key["off the scale"] = symbol(**_OFF_SCALE)
        canvas.legend(key | sign_entries(players, markers=False), note=note)
        for panel, player, own in zip(panels(canvas, players), players, days, strict=True):
            panel.yaxis.grid(True, color=FAINT, linewidth=0.4)
            if measure == "crew":
                _draw_crew(panel, own)
            else:
                _draw_line(panel, player, own, what.average, top)

    over_the_day = found.groupby("player")[[what.average, "reference"]].mean().loc[board.index]
    heading = "Mean of turns"
    if measure == "regret":
        over_the_day, heading = found.groupby("player").last().loc[board.index], "At close (€)"
    write = number_format(over_the_day[[what.average, "reference"]].to_numpy(float).ravel())
    readable = {
        "Player": [player.label for player in players],
        "Runs": board["runs"].map("{:,}".format),
        heading: over_the_day[what.average].map(write),
        "Reference": over_the_day["reference"].map(write),
    }
    is_unseeded = measure != "regret" and "seed" in turns and turns["seed"].isna().any()
    notes = [*provenance_of(samples(whole)), turns.attrs.get("footer")]
    caption = sentences(
        what.meaning,
        what.is_logarithmic and "The scale is logarithmic above 1",
        f"Each panel has the {what.average} of one player's finished runs",
        has_band
        and "A band runs from the 10th to the 90th percentile, so it shows how runs vary and is "
        "not a confidence interval",
        has_line
        and "The thin line is baseline/reference, on that player's own rules, seeds and starts",
        has_line and measure == "crew" and "It leaves out those who shop",
        note or (is_unseeded and "The reference cannot play a day whose seed is unknown"),
        top < highest
        and f"A triangle marks a line above the scale; the highest value is {write(highest)}",
        board["contest"].nunique() > 1 and "Not all panels are under the same rules and start",
        sample_size(board["runs"], whole),
        *notes,
    )
    method = sentences(what.meaning, *notes)
    return Chart(draw, found, readable, caption, players, method=method).show(ax)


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
    found = found.assign(reference=average(turns, by, "reference")).reset_index()
    found.insert(2, "hour", hour_after(found["turn"] - what.is_decision))
    return found


def _top(days: list[pd.DataFrame], average: str, drawn: pd.DataFrame) -> float:
    """The highest value that is no outlier, judged by the middle line's usual high."""
    lines = [own[average] for own in days] + [pd.concat(days)["reference"]]
    highs = pd.Series([line.quantile(0.9) for line in lines])
    limit = _OUTLYING * highs[highs > 0].quantile(0.5, interpolation="lower")
    return float(drawn.mask(drawn > limit).max(axis=None))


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
        panel.plot(own.index, own[column], marker=alone, **style)
        # At the top of the panel, where a line that is wholly off the scale would leave no trace.
        above, edge = own.index[own[column] > top], panel.get_xaxis_transform()
        panel.plot(above, [0.97] * len(above), **_OFF_SCALE, color=style["color"], transform=edge)
    if own[average].isna().all():
        panel.text(0.5, 0.5, "not recorded", ha="center", transform=panel.transAxes)


def _draw_crew(panel: Axes, own: pd.DataFrame) -> None:
    colours = [colour for _, colour in _TASKS.values()]
    own = pd.concat([own, own.tail(1).set_index(hour_after(own["turn"].tail(1)))])  # to closing
    panel.stackplot(own.index, own[list(_TASKS)].T, colors=colours, step="post", lw=0)
    panel.step(own.index, own["reference"], where="post", color=INK, lw=0.7)
