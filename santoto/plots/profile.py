"""The performance profile of Agarwal et al. (2021): the share of runs above each score."""

from __future__ import annotations

import re
from typing import Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, PercentFormatter
from scipy import special

from santoto.plots import labels
from santoto.plots.canvas import FAINT, Canvas, Legend, sign_entries, symbol
from santoto.plots.chart import Chart, Table, frame, score_label, sentences
from santoto.plots.panels import panels
from santoto.plots.players import Player, as_players, sample_size
from santoto.plots.standings import standings
from santoto.plots.text import percent, tick
from santoto.stats.provenance import grouped_notes
from santoto.stats.samples import Floats, Sample, is_constant, samples, unit_keys
from santoto.stats.tidying import scored
from santoto.stats.wording import as_percent, joined, plural, split

_MOST_OVERLAID_BANDS, _MOST_OVERLAID_LINES = 2, 4  # more would hide each other
_MOST_STEPS = 1_000  # for one player; more would not show
_MARGIN, _PANEL_MARGIN = 0.04, 0.15  # of the scores' range; a panel's holds half a tick's label
_RIVAL = "#c4c4c4"


def profile(
    table: Table,
    ax: Axes | None = None,
    *,
    score: str = "score",
    level: float = 0.95,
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
    data = frame(table)
    board, _ = standings(data, score=score, level=level, lower_is_better=lower_is_better)
    everyone = {sample.player: sample for sample in samples(data, score, lower_is_better)}
    used = [everyone[name] for name in board.index if not everyone[name].stated]
    if not used:
        raise ValueError("A profile needs single runs, and this table has only their means.")
    absent = ", ".join(sorted(everyone.keys() - {sample.player for sample in used}))
    board = board.loc[[sample.player for sample in used]]
    players, design = as_players(board), used[0].design
    has_band = any(sample.n > 1 for sample in used)
    in_panels = len(used) > (_MOST_OVERLAID_BANDS if has_band else _MOST_OVERLAID_LINES)
    scores = np.concatenate([sample.finished["score"] for sample in used])
    margin = (_PANEL_MARGIN if in_panels else _MARGIN) * (np.ptp(scores) or abs(scores[0]) or 1)
    ends = scores.min() - margin, scores.max() + margin
    curves = [_shares(sample, _thresholds(sample, ends), level) for sample in used]
    step: Literal["pre", "post"]
    side, step = ("below", "pre") if design.lower_is_better else ("above", "post")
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
        canvas.scale("x", f"Threshold: {score_label(data, score).replace('Score', 'score')}")
        canvas.scale("y", f"Runs {side} it")
        ax.set_yticks(np.linspace(0, 1, 3 if in_panels else 5))
        ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        key: Legend = {}
        if has_band:
            key[f"{as_percent(level)} band"] = Patch(color=FAINT, lw=0)
        key |= sign_entries(players, markers=False)
        if in_panels:
            ticks = _round_scores(scores, bins=3)
            ax.set_xticks(np.unique(ticks[[0, -1]]) if canvas.narrow else ticks)
            canvas.legend({"the others": symbol(color=_RIVAL, lw=0.5)} | key, note=note)
            for panel, player, curve in zip(panels(canvas, players), players, curves, strict=True):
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

    readable = {"Player": [player.label for player in players]}
    for threshold in _round_scores(scores, bins=4):
        rows = [_shares(sample, np.array([threshold]), level).iloc[0] for sample in used]
        readable[f"{side.capitalize()} {tick(threshold)}"] = [_cell(row) for row in rows]
    units = " or ".join(dict.fromkeys(plural(sample.unit) for sample in used if sample.n > 1))
    batches = sorted({plural(sample.batches.column) for sample in used if sample.batches})
    method = sentences(
        has_band
        and f"Bands are {as_percent(level)} Clopper–Pearson intervals over {units}, each counted "
        "once however often it was repeated. They hold at each threshold, not at all together",
        batches and f"They hold for these {joined(batches)} only",
        *_notes(board),
    )
    caption = sentences(
        f"The share of each player's finished runs that score {side} each threshold. A higher "
        "curve is better",
        note,
        in_panels and "The curves of each player's rivals are grey",
        board["contest"].nunique() > 1
        and f"Curves under {design.difference} cannot be compared with each other",
        sample_size(board["runs"], scored(data, score)),
        method,
        absent and f"Left out, having no scores of single runs: {absent}",
    )
    found = pd.concat(curves, ignore_index=True)
    return Chart(draw, found, readable, caption, players, method=method).show(ax)


def _round_scores(scores: Floats, bins: int) -> Floats:
    """A few round numbers from the lowest score to the highest."""
    low, high = scores.min(), scores.max()
    if is_constant(scores):
        return np.array([low])
    ticks = np.asarray(MaxNLocator(bins, steps=[1, 2, 5, 10]).tick_values(low, high))
    # A tick of 0.30000000000000004 would count a score of 0.3 as below it.
    ticks = np.array([float(f"{value:.12g}") for value in ticks])
    inside = ticks[(low <= ticks) & (ticks <= high)]
    return inside if len(inside) else np.array([low])


def _thresholds(sample: Sample, ends: tuple[float, float]) -> Floats:
    """Where its curve steps, and the ends of the axis."""
    steps = np.unique(_weighed(sample)[0])
    kept = np.linspace(0, len(steps) - 1, min(len(steps), _MOST_STEPS)).round().astype(int)
    return np.array([ends[0], *steps[kept], ends[1]])


def _weighed(sample: Sample) -> tuple[Floats, Floats]:
    """Its runs' scores, and weights that make each unit count once."""
    if sample.unit == "run":
        return sample.array, np.ones(sample.n)
    scores = sample.finished["score"]
    repeats = scores.groupby(unit_keys(sample.finished, sample.unit), sort=False).transform("size")
    return scores.to_numpy(float), 1 / repeats.to_numpy(float)


def _shares(sample: Sample, thresholds: Floats, level: float) -> pd.DataFrame:
    """The share of runs that are better than each threshold, with its interval.

    A unit's own share lies from 0 to 1, so it varies no more than a coin toss does. A bootstrap,
    as in rliable, would claim certainty wherever all of a few runs fall on one side.
    """
    scores, weights = _weighed(sample)
    sign, n, tail = sample.design.sign, sample.n, (1 - level) / 2
    order = np.argsort(sign * scores)
    no_better = np.searchsorted(sign * scores[order], sign * thresholds, side="right")
    fails = np.append(0, np.cumsum(weights[order]))[no_better].round(9)
    passes = n - fails
    low = np.where(passes > 0, special.betaincinv(passes, fails + 1, tail), 0)
    high = np.where(fails > 0, special.betaincinv(passes + 1, fails, 1 - tail), 1)
    found = {"player": sample.player, "n": n, "threshold": thresholds, "share": passes / n}
    if n < 2:
        return pd.DataFrame(found | {"low": np.nan, "high": np.nan})
    return pd.DataFrame(found | {"low": low, "high": high})


def _cell(row: pd.Series) -> str:
    if np.isnan(row["low"]):
        return percent(row["share"])
    return f"{percent(row['share'])} [{percent(row['low'])}, {percent(row['high'])}]"


def _notes(board: pd.DataFrame) -> list[str]:
    """The leaderboard's, less those about the interval of a mean."""
    about_means = re.compile("identical scores|runs collapsed|not by its mean")
    return grouped_notes(
        {
            str(player): [note for note in split(text, "; ") if not about_means.search(note)]
            for player, text in board["note"].items()
        }
    )
