"""The geometry of small SVG charts, in their own units. As always in SVG, y grows downwards."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import pandas as pd

Style = Literal["line", "bars", "crosses"]
ROW_GAP = 2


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
