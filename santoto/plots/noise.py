"""Figures of noise: how scores spread, where that comes from, and the runs that overcome it."""

from typing import Any, Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from santoto import stats
from santoto.arguments import Probability, checked
from santoto.plots.canvas import DASHED, FAINT, GREY, INK, Canvas, Style, round_scores, symbol
from santoto.plots.chart import Chart, Where
from santoto.plots.players import fitted
from santoto.plots.results import Standings, Subject, setting_of, weights
from santoto.plots.text import cells, dollars, percent, tick, uncapitalised
from santoto.stats.limits import rate_limits
from santoto.stats.samples import Sample
from santoto.stats.tables import Score, Table, as_table
from santoto.stats.wording import counted, plural

_MOST_OVERLAID_BANDS, _MOST_OVERLAID_LINES = 2, 4  # more would hide each other
_MOST_STEPS = 1_000  # for one player; more would not show
_MARGIN, _PANEL_MARGIN = 0.04, 0.15  # of the scores' range; a panel's holds half a tick's label
_RIVAL: Style = {"color": "#c4c4c4", "lw": 0.4, "zorder": 0.9}
_ENOUGH: Style = {"marker": "o", "ls": "", "ms": 5, "color": INK, "mfc": "w", "mew": 1.1}
_TABLE_ROWS = 12


@checked
def profile(
    table: Table,
    ax: Where = None,
    *,
    score: Score = None,
    level: Probability = 0.95,
    lower_is_better: bool = False,
) -> Axes:
    """Draw the share of each player's runs that beat each score, in a confidence band.

    - `table`: runs, or a table with a row for each run. Published means will not do.
    - `score`: the column to draw.
    - `level`: the confidence of the band, which is a Clopper–Pearson interval at each score.
    - `lower_is_better`: whether to draw the share below each score, and not above it.

    Every seed or task weighs the same, and counts once towards the band however often it was
    repeated. More than two players get a panel each, or more than four if none has a band.

    Returns the Axes, which is `ax` if you give one.
    """
    found = Standings(table, score, of_means=False, level=level, lower_is_better=lower_is_better)
    if found.is_stated.all():
        raise ValueError("A profile needs single runs, and this table has only their means.")
    found.keep(found.board.index[~found.is_stated], "having no scores of single runs")
    samples = [_weighed(found.samples[name]) for name in found.board.index]
    has_band = any(sample["weight"].sum() > 1.5 for sample in samples)
    in_panels = len(samples) > (_MOST_OVERLAID_BANDS if has_band else _MOST_OVERLAID_LINES)
    scores = found.runs["score"].to_numpy(float)
    margin = (_PANEL_MARGIN if in_panels else _MARGIN) * (np.ptp(scores) or abs(scores[0]) or 1)
    ends, ticks = (scores.min() - margin, scores.max() + margin), round_scores(scores, bins=3)
    step: Any
    sign, side, step = (
        (-1, "below", "pre") if found.design.lower_is_better else (1, "above", "post")
    )
    curves = [_shares(sample, _thresholds(sample, ends), sign, level) for sample in samples]
    note = "" if has_band else "With one run each, a curve is only a step at that run's score"

    def draw(canvas: Canvas) -> None:
        ax, players = canvas.ax, canvas.players
        ax.set(xlim=ends, ylim=(-0.03, 1.03))
        canvas.scale("x", f"Threshold: {uncapitalised(found.measure)}")
        canvas.scale("y", f"Runs {side} it")
        ax.set_yticks(np.linspace(0, 1, 3 if in_panels else 5))
        ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        if in_panels:
            ax.set_xticks(np.unique(ticks[[0, -1]]) if canvas.narrow else ticks)
            canvas.key["the others"] = symbol(**_RIVAL)
        else:
            names = fitted([each.label for each in players], canvas.width / 2 - 40, canvas.small)
            for name, player in zip(names, players, strict=True):
                canvas.key[name] = symbol(color=player.colour, lw=1.2)
        if has_band:
            canvas.key[f"{100 * level:g}% band"] = Patch(color=FAINT, lw=0)
        panels = canvas.panels(note) if in_panels else [ax] * len(players)
        for panel, player, curve in zip(panels, players, curves, strict=True):
            x, band, colour = curve["threshold"], curve[["low", "high"]], player.colour
            low, high = band["low"], band["high"]
            panel.fill_between(x, low, high, step=step, color=colour, alpha=0.16, lw=0)
            panel.step(x, curve["share"], where=step, color=colour, lw=1.2)
            if not in_panels:  # so that a band can be followed under another
                panel.step(x, band, where=step, color=colour, lw=0.4, zorder=1.5)
            for rival, other in zip(players, curves, strict=True):
                if in_panels and rival.contest == player.contest:
                    panel.step(other["threshold"], other["share"], where=step, **_RIVAL)
        if not in_panels:
            canvas.finish(120 if canvas.narrow else 170, markers=False, note=note)

    shares = {}
    for threshold in ticks:
        rows = pd.concat(_shares(each, np.array([threshold]), sign, level) for each in samples)
        shares[f"{side.capitalize()} {tick(threshold)}"] = rows["share"]
        shares[f"Band at {tick(threshold)}"] = rows[["low", "high"]]
    shows = f"The share of runs {side} each score"
    method = note or f"Bands are pointwise {100 * level:g}% Clopper–Pearson intervals"
    batches = " and ".join(map(plural, found.design.batches))
    caveats = [has_band and batches and f"They hold for these {batches} only"]
    details = [has_band and f"A {found.design.unit} counts once, however often it was repeated"]
    numbers, columns = pd.concat(curves, ignore_index=True), cells(shares, percent)
    return Chart(found.subject, draw, numbers, columns, shows, method, caveats, details).show(ax)


def _weighed(sample: Sample) -> pd.DataFrame:
    """A player's scores, with weights that make each seed or task count once."""
    if sample.unit == "run":
        return pd.DataFrame({"player": sample.player, "score": sample.array, "weight": 1.0})
    return sample.finished.assign(weight=weights(sample.finished, [], sample.unit))


def _thresholds(sample: pd.DataFrame, ends: tuple[float, float]) -> np.ndarray:
    """Where its curve steps, and the ends of the axis."""
    steps = np.unique(sample["score"])
    kept = np.linspace(0, len(steps) - 1, min(len(steps), _MOST_STEPS)).round().astype(int)
    return np.array([ends[0], *steps[kept], ends[1]])


def _shares(sample: pd.DataFrame, thresholds: np.ndarray, sign: int, level: float) -> pd.DataFrame:
    """The share of runs that are better than each threshold, with its interval.

    A unit's own share lies from 0 to 1, so it varies no more than a coin toss does. A bootstrap,
    as in rliable, would claim certainty wherever all of a few runs fall on one side.
    """
    scores, weight = sample[["score", "weight"]].to_numpy(float).T
    n = round(weight.sum())
    passes = np.array([weight[sign * scores > sign * at].sum() for at in thresholds]).round(9)
    low, high = rate_limits(passes, n, level) if n > 1 else (np.nan, np.nan)
    found = {"player": sample["player"].iloc[0], "n": n, "threshold": thresholds}
    return pd.DataFrame(found).assign(share=passes / n, low=low, high=high)


@checked
def variance(table: Table, ax: Where = None) -> Axes:
    """Draw each player's spread between days or tasks (hollow), and between repeats (solid).

    `table` is runs, or a table of them, in which seeds or tasks were played more than once. A
    player without repeats has no bars. The bars are the standard deviations of
    `st.stats.variance_split`.

    Returns the Axes, which is `ax` if you give one.
    """
    found = Standings(table, of_means=False)
    split = stats.variance_split(found.table)
    method, split = split.attrs["method"], split.reindex(found.board.index)
    day, euros = found.design.occasion, found.in_euros
    spreads = split[["day_sd", "player_sd"]].to_numpy(float)
    if np.isnan(spreads).all():
        raise ValueError(
            f"No {found.design.unit} was played twice, so there is no split; run with repeats=2."
        )
    share, ends = f"{day.capitalize()}'s share", split[["share_low", "share_high"]]
    sizes = {f"{day.capitalize()} SD{euros}": spreads[:, 0], f"Repeat SD{euros}": spreads[:, 1]}
    columns = cells(sizes) | cells({share: split["day_share"], "95% interval": ends}, percent)

    def draw(canvas: Canvas) -> None:
        ax = canvas.ax
        canvas.rows()
        for row, (player, (between, within)) in enumerate(
            zip(canvas.players, spreads, strict=True)
        ):
            if np.isnan(within):
                canvas.write("no repeats", (0, row), color=GREY)
            else:
                ax.barh(row - 0.19, between, 0.3, fc="white", ec=player.colour, lw=0.8)
                ax.barh(row + 0.19, within, 0.3, fc=player.colour, ec=player.colour, lw=0.8)
        ax.set_xlim(0, 1.04 * np.nanmax(spreads) or 1)
        canvas.scale("x", f"Standard deviation{euros}")
        canvas.column(day.capitalize(), columns[share])
        canvas.key[f"between {plural(day)}"] = Patch(fc="white", ec=GREY, lw=0.8)
        canvas.key["between repeats"] = Patch(color=GREY, lw=0.8)
        canvas.finish(markers=False)

    shows = f"Point estimates of the score's spread, and the {day}'s share of the variance (right)"
    return Chart(found.subject, draw, split.reset_index(), columns, shows, method).show(ax)


@checked
def reliability(
    plan: Any, x: Literal["runs", "cost_usd"] = "runs", ax: Where = None, **options: Any
) -> Axes:
    """Draw the chance of a verdict against the number of runs, or against their cost.

    - `plan`: what `st.stats.runs_needed` returns. Runs or a table will do too, with that function's
      keywords, as in `reliability(runs, tolerance=150)`.
    - `x`: `"runs"` for the runs of each player, or `"cost_usd"` for the dollars of all players.

    Returns the Axes, which is `ax` if you give one.
    """
    if isinstance(plan, stats.Plan) == bool(options):
        raise ValueError("Pass either a plan from stats.runs_needed, or runs and tolerance=.")
    setting = ""
    if options:
        plan, setting = stats.runs_needed(plan, **options), setting_of(as_table(plan))
    curve = plan.curve[["runs", "assurance", "cost_usd"]].reset_index(drop=True)
    if x == "cost_usd" and not (curve[x] > 0).all():
        raise ValueError('The plan has no known cost above zero; draw it with x="runs".')
    enough, target = curve[curve["runs"] == plan.runs], f"{100 * plan.assurance:g}%"
    answer = f"{counted(plan.runs, 'run')} each"
    if plan.cost_usd > 0:
        answer += f", USD {dollars(plan.cost_usd)}"

    def draw(canvas: Canvas) -> None:
        ax, marker = canvas.ax, "." if len(curve) == 1 else ""
        ax.plot(curve[x], curve["assurance"], color=INK, lw=1.3, marker=marker)
        canvas.key[f"{target} target"] = ax.axhline(plan.assurance, **DASHED)
        if len(enough):
            ax.vlines(enough[x], 0, enough["assurance"], color=GREY, lw=0.7, ls=":")
            canvas.key[answer] = ax.plot(enough[x], enough["assurance"], **_ENOUGH)[0]
        ax.set(ylim=(0, 1.02), xscale="log" if curve[x].max() > 30 * curve[x].min() else "linear")
        label = "Runs per player" if x == "runs" else "Cost of all runs (USD)"
        canvas.scale("x", label, whole=x == "runs")
        canvas.scale("y", f"Chance of settling the {plan.goal}")
        ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        canvas.finish(120 if canvas.narrow else 150)

    picks = np.linspace(0, len(curve) - 1, _TABLE_ROWS).round().astype(int)
    rows = curve.loc[sorted({*picks, *enough.index})]
    columns = {
        "Runs per player": rows["runs"].astype(int),
        f"{plan.goal.capitalize()} settled": rows["assurance"].map(percent),
        "Total cost (USD)": rows["cost_usd"].map(dollars),
    }
    subject = Subject(setting, f"Reaching {target} takes n = {answer}", plan.notes)
    shows = f"The chance of settling the {plan.goal}, to within {plan.tolerance:,g}"
    return Chart(subject, draw, curve, cells(columns), shows, plan.method, (), [shows]).show(ax)
