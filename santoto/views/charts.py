"""The geometry of small SVG charts."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

# In the chart's own units. As always in SVG, y grows downwards.
LEFT_MARGIN, RIGHT_MARGIN = 34, 4
TOP, BOTTOM = 6, 84

Style = Literal["line", "bars", "crosses"]


class Series(NamedTuple):
    """A value for each step; NaN where it is unknown."""

    label: str
    values: Sequence[float]
    style: Style = "line"


@dataclass(frozen=True)
class Axis:
    """A horizontal axis of equal steps, with labels at some."""

    steps: int
    labels: Mapping[float, str]
    width: int = 220
    left: int = LEFT_MARGIN

    @property
    def right(self) -> int:
        """Where the last step ends."""
        return self.width - RIGHT_MARGIN

    @property
    def step_width(self) -> float:
        """In the chart's own units."""
        return (self.right - self.left) / self.steps

    def x(self, step: float) -> float:
        """The middle of a step."""
        return self.left + (step + 0.5) * self.step_width


@dataclass(frozen=True)
class Chart:
    """Lines, bars and crosses on one scale, from 0 to `high`."""

    title: str
    series: Sequence[Series]
    axis: Axis
    high: float
    bottom: int = BOTTOM

    kind = "chart"
    top = TOP

    def y(self, value: float) -> float:
        """Where a value is drawn. One that is off the scale is drawn at the top."""
        share = min(value / self.high, 1)
        return self.bottom - share * (self.bottom - self.top)

    @property
    def off_scale(self) -> list[tuple[float, float]]:
        """The x and the value of each that is above `high`."""
        steps = (each for series in self.series for each in enumerate(series.values))
        return [(self.axis.x(step), value) for step, value in steps if value > self.high]

    def points(self, series: Series) -> list[tuple[float, float]]:
        """The x and y of each value that gets a mark."""
        points = []
        for step, value in enumerate(series.values):
            nothing_to_cross = series.style == "crosses" and value == 0
            if not math.isnan(value) and not nothing_to_cross:
                points.append((self.axis.x(step), self.y(value)))
        return points


class Strip(NamedTuple):
    """One row of `Strips`: bars that rise from the y of `base` to their points."""

    label: str
    total: float
    base: float
    top: float  # the y of the scale's `high`
    points: list[tuple[float, float]]


@dataclass(frozen=True)
class Strips:
    """A labelled row of bars for each series, so that no colour has to tell them apart.

    Every row has the same scale, from 0 to `high`.
    """

    title: str
    note: str
    series: Sequence[Series]
    axis: Axis
    high: float
    bottom: int = BOTTOM

    kind = "strips"
    top = TOP

    @property
    def rows(self) -> list[Strip]:
        """From the top down."""
        row_height = (self.bottom - self.top) / max(len(self.series), 1)
        tallest_bar = row_height - 2
        rows = []
        for number, series in enumerate(self.series, start=1):
            base = self.top + number * row_height
            points = [
                (self.axis.x(step), base - max(1, tallest_bar * value / self.high))
                for step, value in enumerate(series.values)
                if value > 0
            ]
            total = sum(value for value in series.values if not math.isnan(value))
            rows.append(Strip(series.label, total, base, base - tallest_bar, points))
        return rows


def round_up(value: float) -> float:
    """A top for a scale whose half is a round number too."""
    if math.isnan(value) or value <= 0:
        return 2
    unit = 10.0 ** math.floor(math.log10(value))
    candidates = (unit * factor for factor in (1, 1.2, 1.6, 2, 3, 4, 5, 6, 8, 10))
    return next(candidate for candidate in candidates if candidate >= value)
