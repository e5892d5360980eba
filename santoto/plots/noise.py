"""Figures of noise: how scores spread, where that comes from, and the runs that overcome it."""

from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, PercentFormatter
from pydantic import WrapValidator

from santoto import stats
from santoto.arguments import Probability, checked
from santoto.plots import labels
from santoto.plots.canvas import DASHED, FAINT, GREY, INK, Canvas, Legend, symbol
from santoto.plots.chart import Chart, Where
from santoto.plots.players import Player
from santoto.plots.results import (
    Score,
    Standings,
    Subject,
    Table,
    counted,
    has_values,
    plural,
    rate_limits,
    setting_of,
)
from santoto.plots.text import dollars, intervals, number_format, percent, tick

_MOST_OVERLAID_BANDS, _MOST_OVERLAID_LINES = 2, 4  # more would hide each other
_MOST_STEPS = 1_000  # for one player; more would not show
_MARGIN, _PANEL_MARGIN = 0.04, 0.15  # of the scores' range; a panel's holds half a tick's label
_RIVAL = "#c4c4c4"
_TABLE_ROWS = 12
PlanOrTable = Annotated[
    Table,
    WrapValidator(lambda given, table: given if isinstance(given, stats.Plan) else table(given)),
]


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
    players, sign = found.players, -1 if found.lower_is_better else 1
    samples = [_weighed(found, player) for player in players]
    has_band = any(sample["weight"].sum() > 1.5 for sample in samples)
    in_panels = len(players) > (_MOST_OVERLAID_BANDS if has_band else _MOST_OVERLAID_LINES)
    scores = found.runs["score"].to_numpy(float)
    margin = (_PANEL_MARGIN if in_panels else _MARGIN) * (np.ptp(scores) or abs(scores[0]) or 1)
    ends = scores.min() - margin, scores.max() + margin
    curves = [_shares(sample, _thresholds(sample, ends), sign, level) for sample in samples]
    step: Literal["pre", "post"]
    side, step = ("below", "pre") if found.lower_is_better else ("above", "post")
    note = "" if has_band else "With one run each, a curve is only a step at that run's score."

    def draw_curve(ax: Axes, player: Player, curve: pd.DataFrame) -> None:
        x, colour = curve["threshold"], player.colour
        ax.fill_between(x, curve["low"], curve["high"], step=step, color=colour, alpha=0.16, lw=0)
        ax.plot(x, curve["share"], drawstyle=f"steps-{step}", color=colour, lw=1.2)
        if has_band and not in_panels:  # so that a band can be followed under another
            ax.step(x, curve[["low", "high"]], where=step, color=colour, lw=0.4, zorder=1.5)

    def draw(canvas: Canvas) -> None:
        ax = canvas.ax
        ax.set(xlim=ends, ylim=(-0.03, 1.03))
        canvas.scale("x", f"Threshold: {found.measure[:1].lower()}{found.measure[1:]}")
        canvas.scale("y", f"Runs {side} it")
        ax.set_yticks(np.linspace(0, 1, 3 if in_panels else 5))
        ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        key: Legend = {}
        if has_band:
            key[f"{100 * level:g}% band"] = Patch(color=FAINT, lw=0)
        key |= canvas.signs(markers=False)
        if in_panels:
            ticks = round_scores(scores, bins=3)
            ax.set_xticks(np.unique(ticks[[0, -1]]) if canvas.narrow else ticks)
            canvas.legend({"the others": symbol(color=_RIVAL, lw=0.5)} | key, note=note)
            for panel, player, curve in zip(canvas.panels(), players, curves, strict=True):
                for rival, other in zip(players, curves, strict=True):
                    if rival.contest == player.contest:
                        points = other["threshold"], other["share"]
                        panel.step(*points, where=step, color=_RIVAL, lw=0.4, zorder=0.9)
                draw_curve(panel, player, curve)
            return
        names = labels.names(players, canvas.width / 2 - 40, canvas.small)
        lines: Legend = {}
        for name, player, curve in zip(names, players, curves, strict=True):
            draw_curve(ax, player, curve)
            lines[name] = symbol(color=player.colour, lw=1.2)
        canvas.legend(lines | key, note=note)
        canvas.fit(120 if canvas.narrow else 170)

    columns = {}
    for threshold in round_scores(scores, bins=3):
        rows = pd.concat(_shares(each, np.array([threshold]), sign, level) for each in samples)
        columns[f"{side.capitalize()} {tick(threshold)}"] = list(rows["share"].map(percent))
        if has_band:
            columns[f"Band at {tick(threshold)}"] = intervals(rows[["low", "high"]], percent)
    shows = f"The share of runs {side} each score"
    method = note or f"Bands are pointwise {100 * level:g}% Clopper–Pearson intervals"
    batches = " and ".join(map(plural, found.design.batches))
    caveats = [has_band and batches and f"They hold for these {batches} only"]
    details = [has_band and f"A {found.design.unit} counts once, however often it was repeated"]
    numbers = pd.concat(curves, ignore_index=True)
    return Chart(found, draw, numbers, columns, shows, method, caveats, details).show(ax)


def round_scores(scores: np.ndarray, bins: int) -> np.ndarray:
    """A few round numbers from the lowest score to the highest."""
    low, high = scores.min(), scores.max()
    if high - low <= 1e-12 * abs(high):
        return np.array([low])
    ticks = np.asarray(MaxNLocator(bins, steps=[1, 2, 5, 10]).tick_values(low, high))
    # A tick of 0.30000000000000004 would count a score of 0.3 as below it.
    ticks = np.array([float(f"{value:.12g}") for value in ticks])
    inside = ticks[(low <= ticks) & (ticks <= high)]
    return inside if len(inside) else np.array([low])


def _weighed(found: Standings, player: Player) -> pd.DataFrame:
    """A player's scores, with weights that make each seed or task count once."""
    runs = found.runs[found.runs["player"] == player.name]
    unit = runs.reindex(columns=[found.design.unit]).iloc[:, 0]
    if unit.nunique(dropna=False) > 1:
        return runs.assign(weight=1 / unit.map(unit.value_counts()).astype(float).fillna(1))
    if batches := [name for name in found.design.batches if has_values(runs, name)]:
        # The episodes of one run are one score.
        runs = runs.groupby(["player", batches[0]], dropna=False)["score"].mean().reset_index()
    return runs.assign(weight=1.0)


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
    scores, weights = sample[["score", "weight"]].to_numpy(float).T
    n = round(weights.sum())
    order = np.argsort(sign * scores)
    no_better = np.searchsorted(sign * scores[order], sign * thresholds, side="right")
    fails = np.append(0, np.cumsum(weights[order]))[no_better].round(9)
    passes = n - fails
    low, high = rate_limits(passes, n, level)
    player = sample["player"].iloc[0]
    found = {"player": player, "n": n, "threshold": thresholds, "share": passes / n}
    if n < 2:
        return pd.DataFrame(found | {"low": np.nan, "high": np.nan})
    return pd.DataFrame(found | {"low": low, "high": high})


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
    day, days, euros = found.design.occasion, plural(found.design.occasion), found.in_euros
    spreads = split[["day_sd", "player_sd"]].to_numpy(float)
    if np.isnan(spreads).all():
        raise ValueError(
            f"No {found.design.unit} was played twice, so there is no split; run with repeats=2."
        )

    def draw(canvas: Canvas) -> None:
        ax = canvas.ax
        canvas.rows()
        for row, (player, (between, within)) in enumerate(zip(found.players, spreads, strict=True)):
            if np.isnan(within):
                canvas.write("no repeats", (0, row), color=GREY)
                continue
            ax.barh(row - 0.19, between, 0.3, fc="white", ec=player.colour, lw=0.8)
            ax.barh(row + 0.19, within, 0.3, fc=player.colour, ec=player.colour, lw=0.8)
        ax.set_xlim(0, 1.04 * np.nanmax(spreads) or 1)
        canvas.scale("x", f"Standard deviation{euros}")
        canvas.column(day.capitalize(), split["day_share"].map(percent))
        key: Legend = {
            f"between {days}": Patch(fc="white", ec=GREY, lw=0.8),
            "between repeats": Patch(fc=GREY, ec=GREY, lw=0.8),
        }
        canvas.legend(key | canvas.signs(markers=False))
        canvas.fit()

    write = number_format(spreads)
    columns = {
        f"{day.capitalize()} SD{euros}": split["day_sd"].map(write),
        f"Repeat SD{euros}": split["player_sd"].map(write),
        f"{day.capitalize()}'s share": split["day_share"].map(percent),
        "95% interval": intervals(split[["share_low", "share_high"]], percent),
    }
    shows = f"Point estimates of the score's spread, and the {day}'s share of the variance (right)"
    return Chart(found, draw, split.reset_index(), columns, shows, method).show(ax)


@checked
def reliability(
    plan: PlanOrTable, x: Literal["runs", "cost_usd"] = "runs", ax: Where = None, **options: Any
) -> Axes:
    """Draw the chance of a verdict against the number of runs, or against their cost.

    - `plan`: what `st.stats.runs_needed` returns. Runs or a table will do too, with that function's
      keywords, as in `reliability(runs, tolerance=150)`.
    - `x`: `"runs"` for the runs of each player, or `"cost_usd"` for the dollars of all players.

    Returns the Axes, which is `ax` if you give one.
    """
    if isinstance(plan, stats.Plan) == bool(options):
        raise TypeError("Pass either a plan from stats.runs_needed, or runs and tolerance=.")
    chosen = plan if isinstance(plan, stats.Plan) else stats.runs_needed(plan, **options)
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
        ax.axhline(chosen.assurance, **DASHED)
        ax.set_ylim(0, 1.02)
        key: Legend = {f"{target} target": symbol(**DASHED)}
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
        canvas.scale("y", f"Chance of settling the {chosen.goal}")
        ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        canvas.legend(key)
        canvas.fit(120 if canvas.narrow else 150)

    picks = np.linspace(0, len(curve) - 1, _TABLE_ROWS).round().astype(int)
    rows = curve.loc[sorted({*picks, *enough.index})]
    columns = {
        "Runs per player": rows["runs"].map("{:,.0f}".format),
        f"{chosen.goal.capitalize()} settled": rows["assurance"].map(percent),
        "Total cost (USD)": rows["cost_usd"].map(dollars),
    }
    setting = "" if isinstance(plan, stats.Plan) else setting_of(plan)
    on_players = [note for note in chosen.notes if ": " in note]
    subject = Subject(setting, f"Reaching {target} takes n = {answer}", provenance=on_players)
    shows = f"The chance of settling the {chosen.goal}, to within {chosen.tolerance:,g}"
    return Chart(subject, draw, curve, columns, shows, chosen.method, chosen.notes, [shows]).show(
        ax
    )
