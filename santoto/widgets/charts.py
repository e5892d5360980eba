"""Small SVG charts. They are drawn once, and a CSS class moves their cursor."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from santoto.widgets.html import text

LEFT, TOP, BOTTOM = 34, 6, 84
DASHES = ("none", "5 3", "1.5 2.5")


class Series(NamedTuple):
    """A value for each step. Lines differ in dash as well as colour."""

    label: str
    values: Sequence[float]
    style: Literal["line", "bars", "crosses"] = "line"


class Axis(NamedTuple):
    """A horizontal axis of equal steps, with labels at some."""

    steps: int
    labels: Mapping[float, str]
    width: int = 220

    def x(self, step: float) -> float:
        """The middle of a step."""
        return LEFT + (step + 0.5) * self.step_width

    @property
    def step_width(self) -> float:
        """In the chart's own units."""
        return (self.width - LEFT - 4) / self.steps


def round_up(value: float) -> float:
    """A top for a scale whose half is a round number too."""
    if not value > 0:
        return 2
    unit = 10.0 ** math.floor(math.log10(value))
    return next(unit * m for m in (1, 1.2, 1.6, 2, 3, 4, 5, 6, 8, 10) if unit * m >= value)


def _short(value: float) -> str:
    size, suffix = next(
        ((s, x) for s, x in ((1e9, "G"), (1e6, "M"), (1e3, "k")) if abs(value) >= s), (1, "")
    )
    return f"{value / size:.3g}{suffix}"


def _frame(title: str, legend: str, axis: Axis, marks: str, bottom: int = BOTTOM) -> str:
    labels = "".join(
        f'<text x="{axis.x(step):.1f}" y="{bottom + 13}" text-anchor="middle">{text(label)}</text>'
        for step, label in axis.labels.items()
    )
    return (
        f'<div><h4>{text(title)}</h4><div class="legend">{legend}</div><svg class="chart" '
        f'role="img" aria-label="{title}" viewBox="0 0 {axis.width} {bottom + 17}">{marks}{labels}'
        f'<line class="cursor" y1="{TOP - 3}" y2="{bottom + 3}"/></svg></div>'
    )


def _rule(axis: Axis, y: float) -> str:
    return f'<line class="grid" x1="{LEFT}" x2="{axis.width - 4}" y1="{y:.1f}" y2="{y:.1f}"/>'


def _bars(axis: Axis, spans: Sequence[tuple[int, float, float]], colour: str) -> str:
    path = "".join(f"M{axis.x(step):.1f} {start:.1f}V{end:.1f}" for step, start, end in spans)
    return f'<path d="{path}" stroke="{colour}" stroke-width="{axis.step_width * 0.7:.1f}"/>'


def chart(
    title: str,
    series: Sequence[Series],
    axis: Axis,
    top: float,
    low: float = 0,
    bottom: int = BOTTOM,
) -> str:
    """Lines, bars and crosses on one scale, from `low` to `top`."""

    def y(value: float) -> float:
        return bottom - (value - low) / (top - low) * (bottom - TOP)

    marks, keys = [], []
    for level in (0, top / 2, top):
        label = (
            f'<text x="{LEFT - 4}" y="{y(level) + 3:.1f}" text-anchor="end">{_short(level)}</text>'
        )
        marks += [_rule(axis, y(level)), label]
    for index, (label, values, style) in enumerate(series):
        known = [(step, value) for step, value in enumerate(values) if not math.isnan(value)]
        colour = f"var(--c{index})"
        pen = f'stroke="{colour}" stroke-dasharray="{DASHES[index]}"'
        if style == "line":
            points = " ".join(f"{axis.x(step):.1f},{y(value):.1f}" for step, value in known)
            marks.append(f'<polyline points="{points}" {pen}/>')
            key = f'<line x2="14" y1="4" y2="4" {pen}/>'
        elif style == "bars":
            marks.append(_bars(axis, [(step, y(0), y(value)) for step, value in known], colour))
            key = f'<rect x="4" width="6" height="8" fill="{colour}"/>'
        else:
            cross = 'stroke="var(--bad)" stroke-width="2"'
            path = "".join(
                f"M{axis.x(s) - 3:.1f} {y(v) - 3:.1f}l6 6m0 -6l-6 6" for s, v in known if v
            )
            marks.append(f'<path d="{path}" {cross}/>')
            key = f'<path d="M4 1l6 6m0 -6l-6 6" {cross}/>'
        keys.append(f'<span><svg class="key">{key}</svg>{text(label)}</span>')
    return _frame(title, "".join(keys), axis, "".join(marks), bottom)


def strips(title: str, note: str, series: Sequence[Series], axis: Axis, top: float) -> str:
    """A labelled row of bars for each series, so that no colour has to tell them apart."""
    marks, height = [], (BOTTOM - TOP) / max(len(series), 1)
    for row, (label, values, _) in enumerate(series):
        base = TOP + (row + 1) * height
        spans = [
            (s, base, base - max(1, (height - 2) * v / top)) for s, v in enumerate(values) if v > 0
        ]
        marks += [_rule(axis, base), _bars(axis, spans, "var(--bad)")]
        marks.append(f'<text x="0" y="{base - 2:.1f}">{text(label)} {sum(values):g}</text>')
    return _frame(title, text(note), axis, "".join(marks))


def cursor_class(axis: Axis, step: float) -> str:
    """The class that puts the cursor on a step, in the charts of the element that follows."""
    return f"cursor-at-{axis.x(step) * 10:.0f}"


def cursor_style(axis: Axis, steps: Iterable[float]) -> str:
    """Those classes' rules. Changing a class is far quicker than a style, or the charts."""
    rules = (
        f".{cursor_class(axis, step)} + * .cursor {{ transform: translateX({axis.x(step):.1f}px) }}"
        for step in steps
    )
    return f"<style>{''.join(rules)}</style>"
