"""The figure of what each factor of an experiment does to the score."""

from __future__ import annotations

from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from santoto.plots import labels
from santoto.plots.canvas import GREY, INK, STRIPE, Canvas, Legend, symbol
from santoto.plots.chart import Chart, score_label, sentences, unit_of
from santoto.plots.players import Player
from santoto.plots.text import for_matplotlib, intervals, number_format, one_line, span
from santoto.stats.effects import CROSS
from santoto.stats.wording import plural, split

_NEEDED = ["factor", "level", "against", "difference", "low", "high"]
_CLEAR: dict[str, Any] = {"marker": "o", "ms": 4.2, "mew": 0.9, "color": INK, "ls": ""}
_UNCLEAR = _CLEAR | {"mfc": "w"}


def effects(effects: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Draw how much each level of a factor changed the score, as a dot with its interval.

    `effects` is the table that `st.stats.effects` returns, or some of its rows. A dot is solid if
    its interval excludes zero.

    Returns the Axes, which is `ax` if you give one.
    """
    if not isinstance(effects, pd.DataFrame) or not set(_NEEDED) <= set(effects):
        raise TypeError("Expected the table that st.stats.effects(runs, factors) returns.")
    about, found = effects.attrs, pd.DataFrame(effects).reset_index(drop=True)
    found = found.assign(**{name: found[name].map(one_line) for name in _NEEDED[:3]})
    if found["difference"].isna().all():
        raise ValueError("No effect could be estimated, so there is nothing to draw.")
    example, score = pd.DataFrame([about.get("example", {})]), about.get("score", "score")
    measure = "Difference in " + score_label(example, score).replace("Score", "score")
    write = number_format(found[["difference", "low", "high"]].to_numpy(float).ravel())
    groups = list(found.groupby(["factor", "against"], sort=False))
    clear = (found["low"] > 0) | (found["high"] < 0)

    def draw(canvas: Canvas) -> None:
        ax = canvas.ax
        names: list[str] = []
        values: list[str] = []
        headings = []
        for (factor, against), rows in groups:
            headings.append(len(names))
            ax.axhspan(len(names) - 0.5, len(names) + 0.5, color=STRIPE, lw=0, zorder=2.1)
            room = 0.42 * canvas.width if canvas.narrow else 0.5 * canvas.width
            heading = labels.names(_named([f"against {against}"]), room, canvas.small)[0]
            _write(canvas, len(names), heading)
            names += canvas.names(_named([factor]), share=0.33)  # bold is wider
            values.append("")
            for name, (i, line) in zip(
                canvas.names(_named(list(rows["level"]))), rows.iterrows(), strict=True
            ):
                row = len(names)
                names.append(name)
                values.append(write(line["difference"]))
                if pd.isna(line["difference"]):
                    _write(canvas, row, "not estimable")
                    continue
                ends = line[["low", "high"]].to_numpy(float)
                ax.plot(ends, [row, row], color=INK, lw=1, solid_capstyle="butt")
                ax.plot(line["difference"], row, **(_CLEAR if clear[i] else _UNCLEAR))
        height = canvas.rows([], names)
        for row in headings:
            ax.get_yticklabels()[row].set_fontweight("bold")
        ax.axvline(0, color=GREY, lw=0.7, zorder=1)
        canvas.scale("x", measure)
        canvas.column("Effect", values)
        key: Legend = {"interval excludes zero": symbol(**_CLEAR)} if clear.any() else {}
        canvas.legend(key)
        canvas.fit(height)

    titles = [f"{row.factor}: {row.level} against {row.against}" for row in found.itertuples()]
    readable = {
        "Effect": titles,
        **({"n": [f"{n:,}" for n in found["n"]]} if "n" in found else {}),
        f"Difference{unit_of(example, score)}": found["difference"].map(write),
        "Interval": intervals(found[["low", "high"]].to_numpy(float), write),
    }
    method = sentences(about.get("method"), *about.get("notes", []), *_notes(found))
    caption = sentences(
        f"{measure} between each level and the one that it is set against (dot), with its interval "
        "(bar). A dot is solid if its interval excludes zero",
        any(CROSS in factor for factor in found["factor"])
        and "A row with × is an interaction: how much larger the first factor's effect is at that "
        "level of the second",
        _sample_size(found, about.get("unit", "unit")),
        method,
    )
    return Chart(draw, found, readable, caption, method=method).show(ax)


def _named(names: list[str]) -> list[Player]:
    """So that they are wrapped, shortened and told apart as players' names are."""
    return [
        Player(name, scripted=False, published=False, repriced=False, never_acted=False, colour=INK)
        for name in names
    ]


def _write(canvas: Canvas, row: int, text: str) -> None:
    canvas.ax.annotate(
        for_matplotlib(text),
        (0, row),
        (3, 0),
        canvas.ax.get_yaxis_transform(),
        "offset points",
        va="center",
        color=GREY,
        size=canvas.small,
        linespacing=1.0,
    )


def _sample_size(found: pd.DataFrame, unit: str) -> str:
    if "n" not in found:
        return ""
    n = found["n"][found["difference"].notna()]
    return f"n = {span(n.min(), n.max())} {unit if n.max() == 1 else plural(unit)} per level"


def _notes(found: pd.DataFrame) -> list[str]:
    """Each note once, after the effects that it is about."""
    about: dict[str, list[str]] = {}
    for row in found.reindex(columns=["factor", "level", "note"]).dropna().itertuples():
        for note in split(row.note, "; "):
            about.setdefault(note, []).append(f"{row.factor} {row.level}")
    return [
        f"{'All effects' if len(rows) == len(found) > 1 else 'For ' + ', '.join(rows)}: {note}"
        for note, rows in about.items()
    ]
