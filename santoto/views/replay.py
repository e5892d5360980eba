"""One game, or two side by side on one clock, with charts on scales that both share."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import pandas as pd

from santoto.stand.analysis.reviews import LEVERS
from santoto.stand.names import CAUSES, INGREDIENTS, PRODUCTS
from santoto.views.templating import ENGLISH, euros, render
from santoto.views.timeline import Timeline

Style = Literal["line", "bars", "crosses"]
# Each chart's title, and its series: label, column of the turns table, and style.
PANELS: dict[str, list[tuple[str, str, Style]]] = {
    "Customers": [("served", "served", "bars"), ("in the queue", "queue", "line")],
    "Cash, €": [("after the turn", "cash", "line")],
    "Revenue and spending, €": [("revenue", "revenue", "bars"), ("spent", "spent", "line")],
    "Prices, €": [(name, f"price_{name}", "line") for name in PRODUCTS],
    "Stock": [(name, f"stock_{name}", "line") for name in INGREDIENTS],
    "Tool calls": [("calls", "calls", "bars"), ("refused", "refused_calls", "crosses")],
}
TURNS_PER_HOUR = 4
MOST_TIME_LABELS = 5
ROW_LABEL_WIDTH = 124
ROW_GAP = 2
CHART_HEIGHTS = {1: 190, 2: 76}  # by the number of games
OUTLYING = 4  # times the usual price


def page(timelines: Sequence[Timeline], labels: Sequence[str], can_take_over: bool = False) -> str:
    """The controls, and every turn of each game. The jumps are within the first."""
    rules = max((game.rules for game in timelines), key=lambda rules: rules.turns)
    times = [rules.time(turn) for turn in range(rules.turns)]
    apart = TURNS_PER_HOUR * math.ceil(rules.turns / TURNS_PER_HOUR / MOST_TIME_LABELS)
    axis = Axis(rules.turns, {turn: times[turn] for turn in range(0, rules.turns, apart)})
    charts = [[] if game.turns.empty else [*_charts(game, timelines, axis)] for game in timelines]
    return render("replay.html", "page", timelines, labels, charts, times, ENGLISH, can_take_over)


def _charts(game: Timeline, all_games: Sequence[Timeline], axis: Axis) -> Iterator[Chart]:
    all_turns = pd.concat([other.turns for other in all_games])
    bottom = CHART_HEIGHTS[len(all_games)]
    for title, lines in PANELS.items():
        series = [Series(name, game.turns[column], style) for name, column, style in lines]
        values = pd.concat([all_turns[column] for _, column, _ in lines])
        if title == "Prices, €":  # a price that nobody pays is how a product is taken off sale
            usual = [price for other in all_games for price in other.rules.prices.values()]
            values = values[values <= OUTLYING * max(values.median(), *usual)]
        yield Chart(title, series, axis, round_up(max(2, values.max())), bottom)

    axis = replace(axis, left=ROW_LABEL_WIDTH)
    # Every game has the same rows, or theirs would differ in height.
    most = {cause: count for cause in CAUSES if (count := all_turns[f"lost_{cause}"].max()) > 0}
    lost = [Series(cause, game.turns[f"lost_{cause}"]) for cause in most]
    note = "for lack of" if game.turns["lost"].any() else "none"
    if game.turns["lost"].isna().any():
        note, lost = "unknown", []
    yield Chart("Lost customers", lost, axis, round_up(max([2, *most.values()])), bottom, note=note)

    if game.review is not None:
        reviews = pd.concat([other.review for other in all_games if other.review is not None])
        levers = [Series(name, game.review[f"regret_{name}"]) for name in LEVERS]
        high = round_up(max(10, *(reviews[f"regret_{name}"].max() for name in LEVERS)))
        note = f"{euros(game.review['regret'].sum())} in all. Bars are losses; sums count gains too"
        yield Chart("Regret by lever, €", levers, axis, high, bottom, note=note)


class Series(NamedTuple):
    """Values, indexed by their steps. One that is unknown is NaN, or left out."""

    label: str
    values: pd.Series
    style: Style = "line"


@dataclass(frozen=True)
class Axis:
    """A horizontal axis of equal steps from `left` to `right`, with labels at some."""

    steps: int
    labels: Mapping[int, str]
    left: int = 34
    right: int = 516

    @property
    def step_width(self) -> float:
        """The distance from one step to the next."""
        return (self.right - self.left) / self.steps

    def x(self, step: float) -> float:
        """The middle of a step."""
        return self.left + (step + 0.5) * self.step_width


@dataclass(frozen=True)
class Chart:
    """Lines, bars and crosses on one scale, from 0 at the `bottom` to `high` at the `top`.

    One with a `note` is drawn as its `rows`, so that no colour has to tell the series apart.
    """

    title: str
    series: Sequence[Series]
    axis: Axis
    high: float
    bottom: float
    top: float = 6
    note: str = ""

    def y(self, value: float) -> float:
        """Where a value is drawn. One that is off the scale is drawn at the top."""
        return self.bottom - min(value / self.high, 1) * (self.bottom - self.top)

    @property
    def off_scale(self) -> list[tuple[float, float]]:
        """The x and the value of each that is above `high`."""
        steps = (each for series in self.series for each in series.values.items())
        return [(self.axis.x(step), value) for step, value in steps if value > self.high]

    def points(self, series: Series) -> list[tuple[float, float]]:
        """The x and y of each value that gets a mark."""
        values = series.values.dropna()
        if self.note or series.style == "crosses":
            values = values[values > 0]
        return [(self.axis.x(step), self.y(value)) for step, value in values.items()]

    @property
    def rows(self) -> list[Chart]:
        """A low chart for each series, from the top down, all on the same scale."""
        height, rows = (self.bottom - self.top) / max(len(self.series), 1), []
        for place, series in enumerate(self.series):
            top = self.top + place * height
            rows.append(replace(self, series=[series], top=top + ROW_GAP, bottom=top + height))
        return rows


def round_up(value: float) -> float:
    """A top for a scale that holds this positive value, and whose half is a round number too."""
    unit = 10.0 ** math.floor(math.log10(value))
    candidates = (unit * factor for factor in (1, 1.2, 1.6, 2, 3, 4, 5, 6, 8, 10))
    return next(candidate for candidate in candidates if candidate >= value)
