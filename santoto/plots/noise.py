"""Figures of noise: where it comes from, and how many runs overcome it."""

from __future__ import annotations

from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from santoto import stats
from santoto.plots.canvas import GREY, INK, Canvas, Legend, sign_entries, symbol
from santoto.plots.chart import Chart, Table, frame, sentences, unit_of
from santoto.plots.players import as_players, sample_size
from santoto.plots.standings import dividers, standings
from santoto.plots.text import dollars, intervals, number_format, percent
from santoto.stats.design import design_of
from santoto.stats.samples import provenance_of, samples
from santoto.stats.wording import counted, plural

_TABLE_ROWS = 12


def variance(table: Table, ax: Axes | None = None) -> Axes:
    """Draw each player's spread between days or tasks (hollow), and between repeats (solid).

    `table` is runs, or a table of them, in which seeds or tasks were played more than once. A
    player without repeats has no bars. The bars are the standard deviations of
    `st.stats.variance_split`.

    Returns the Axes, which is `ax` if you give one.
    """
    data = frame(table)
    board, _ = standings(data)
    split = stats.variance_split(data)
    found = split.reindex(board.index)
    players = as_players(board)
    design, unit = design_of(data), unit_of(data)
    day, days = design.occasion, plural(design.occasion)
    spreads = found[["day_sd", "player_sd"]].to_numpy(float)
    if np.isnan(spreads).all():
        raise ValueError(
            f"No {design.unit} was played twice, so there is no split; run with repeats=2."
        )

    def draw(canvas: Canvas) -> None:
        ax = canvas.ax
        height = canvas.rows(players)
        canvas.stripes(len(players))
        for row, (player, (between, within)) in enumerate(zip(players, spreads, strict=True)):
            if np.isnan(within):
                ax.annotate(
                    "no repeats",
                    (0, row),
                    (3, 0),
                    textcoords="offset points",
                    va="center",
                    color=GREY,
                    size=canvas.small,
                )
                continue
            ax.barh(row - 0.19, between, 0.3, fc="white", ec=player.colour, lw=0.8)
            ax.barh(row + 0.19, within, 0.3, fc=player.colour, ec=player.colour, lw=0.8)
        ax.set_xlim(0, 1.04 * np.nanmax(spreads) or 1)
        canvas.scale("x", f"Standard deviation{unit}")
        canvas.column(day.capitalize(), [percent(share) for share in found["day_share"]])
        key: Legend = {
            f"between {days}": Patch(fc="white", ec=GREY, lw=0.8),
            "between repeats": Patch(fc=GREY, ec=GREY, lw=0.8),
        }
        canvas.legend(key | sign_entries(players, markers=False))
        canvas.fit(height)

    write = number_format(spreads.ravel())
    shares = found[["share_low", "share_high"]].to_numpy(float)
    readable = {
        "Player": [player.label for player in players],
        f"{day.capitalize()} SD{unit}": found["day_sd"].map(write),
        f"Repeat SD{unit}": found["player_sd"].map(write),
        f"{day.capitalize()}'s share": found["day_share"].map(percent),
        "95% interval": intervals(shares, percent),
    }
    notes = provenance_of(sample for sample in samples(data) if sample.n)
    caption = sentences(
        f"Standard deviation of the score between {days} (hollow) and between repeats of one {day} "
        f"(solid). On the right is the {day}'s share of the variance. These are point estimates",
        dividers(board),
        split.attrs["method"],
        sample_size(board["runs"], stats.scored(data)),
        *notes,
    )
    method = sentences(*notes)
    return Chart(draw, found.reset_index(), readable, caption, players, method=method).show(ax)


def reliability(
    plan: stats.Plan | Table,
    x: Literal["runs", "cost_usd"] = "runs",
    ax: Axes | None = None,
    **options: Any,
) -> Axes:
    """Draw the chance of a right ranking against the number of runs, or against their cost.

    - `plan`: what `st.stats.runs_needed` returns. Runs or a table will do too, with that function's
      keywords, as in `reliability(runs, tolerance=150)`.
    - `x`: `"runs"` for the runs of each player, or `"cost_usd"` for the dollars of all players.

    Returns the Axes, which is `ax` if you give one.
    """
    if not isinstance(x, str) or x not in ("runs", "cost_usd"):
        raise ValueError(f'x must be "runs" or "cost_usd", not {x!r}.')
    if isinstance(plan, stats.Plan) == bool(options):
        raise TypeError("Pass either a plan from stats.runs_needed, or runs and tolerance=.")
    chosen = plan if isinstance(plan, stats.Plan) else stats.runs_needed(frame(plan), **options)
    curve = chosen.curve[["runs", "assurance", "cost_usd"]].reset_index(drop=True)
    if x == "cost_usd" and not (curve[x] > 0).all():
        raise ValueError('The plan has no known cost above zero; draw it with x="runs".')
    enough = curve[curve["runs"] == chosen.runs]
    target = f"{100 * chosen.assurance:g}%"
    answer = f"{counted(chosen.runs, 'run')} each"
    if chosen.cost_usd > 0:
        answer += f", USD {dollars(chosen.cost_usd)}"

    def draw(canvas: Canvas) -> None:
        ax = canvas.ax
        marker = "." if len(curve) == 1 else ""
        ax.plot(curve[x], curve["assurance"], color=INK, lw=1.3, marker=marker)
        ax.axhline(chosen.assurance, color=GREY, lw=0.7, ls="--", zorder=1)
        ax.set_ylim(0, 1.02)
        key: Legend = {f"{target} target": symbol(ls="--")}
        if len(enough):
            ax.vlines(enough[x], 0, enough["assurance"], color=GREY, lw=0.7, ls=":")
            ax.plot(enough[x], enough["assurance"], "o", ms=5, color=INK, mfc="w", mew=1.1)
            key[answer] = symbol(marker="o", ls="", ms=4.5, color=INK, mfc="w", mew=1.1)
        log = bool(curve[x].max() > 30 * curve[x].min())
        ax.set_xscale("log" if log else "linear")
        label = "Runs per player" if x == "runs" else "Cost of all runs (USD)"
        if log:
            label += ", log scale"
        canvas.scale("x", label, log=log, whole=x == "runs")
        canvas.scale("y", f"Chance of the right {chosen.goal}")
        ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        canvas.legend(key)
        canvas.fit(120 if canvas.narrow else 150)

    picks = np.linspace(0, len(curve) - 1, _TABLE_ROWS).round().astype(int)
    rows = curve.loc[sorted({*picks, *enough.index})]
    readable = {
        "Runs per player": rows["runs"].map("{:,.0f}".format),
        f"Right {chosen.goal}": rows["assurance"].map(percent),
        "Total cost (USD)": rows["cost_usd"].map(dollars),
    }
    caption = sentences(
        f"The chance of finding the right {chosen.goal}, where gaps under {chosen.tolerance:,g} do "
        f"not matter, against {'runs per player' if x == 'runs' else 'the cost of all runs'}",
        f"The circle is the plan for a target of {target}: n = {answer}",
        chosen.method,
    )
    return Chart(draw, curve, readable, caption).show(ax)
