"""Sliders for asking how many runs a verdict on a table of means would need."""

from __future__ import annotations

from statistics import median

import ipywidgets as w
import numpy as np
import pandas as pd

from santoto import stats
from santoto.arguments import checked
from santoto.display import dollars
from santoto.stats.samples import one_contest, samples
from santoto.stats.tables import Table
from santoto.stats.verdicts import Goal
from santoto.views.replay import Axis, Chart, Series, round_up
from santoto.views.templating import render
from santoto.widgets.app import App, box, set_visible

ASSUMED_SPREAD = 10  # percent, where no player has two scores
STEPS = 100
GOALS: dict[Goal, str] = {"winner": "Settle the winner", "order": "Settle the order"}
TITLE = "Chance of a verdict (%), by runs for each player"


class PlanExplorer(App):
    """See `plan_explorer`."""

    label = "plan explorer"

    def __init__(self, scores: Table) -> None:
        super().__init__()
        self._scores = scores
        found = [sample for sample in one_contest(samples(scores)) if sample.n]
        seen = [s.array.std(ddof=1) / abs(s.mean) for s in found if s.n > 1 and s.mean]
        spread = min(max(round(100 * median(seen)), 1), 500) if seen else ASSUMED_SPREAD
        tolerance = stats.usual_tolerance(scores)
        self.spread = _slider("Spread, %", spread, 1, max(50, 2 * spread), 1)
        tenth = tolerance / 10
        self.tolerance = _slider("Tolerance", tolerance, tenth, 4 * tolerance, tenth)
        cost = stats.runs_needed(scores, tolerance, "order", spread=spread / 100).cost_usd
        most = round_up(3 * cost) if cost > 0 else 0
        self.budget = _slider("Budget, $", most / 10, 0, most, most / 200 or 1)
        set_visible(self.budget, most > 0)
        sliders = [self.spread, self.tolerance, self.budget]
        for slider in sliders:
            self.watch(slider, self.redraw)
        self.answer = w.HTML()
        self.lay_out([box("columns", *sliders).add_class("settings"), self.status, self.answer])
        self.redraw()

    def redraw(self) -> None:
        """A curve and a row for each goal, with the chart's cursor on what the budget buys."""
        tolerance, spread = self.tolerance.value, self.spread.value / 100
        plans = [stats.runs_needed(self._scores, tolerance, goal, spread=spread) for goal in GOALS]
        one_run_each = plans[0].cost_usd / plans[0].runs
        affordable = int(self.budget.value // one_run_each) if one_run_each > 0 else None
        most_runs = round_up(max(10, 1.4 * max(plan.runs for plan in plans)))
        runs_at_step = np.linspace(0, most_runs, STEPS + 1)

        curves, rows = [], []
        for goal, plan in zip(GOALS.values(), plans, strict=True):
            runs, chance = plan.curve["runs"], 100 * plan.curve["assurance"]
            curve = np.interp(runs_at_step, runs, chance, left=np.nan, right=np.nan)
            curves.append(Series(goal, pd.Series(curve)))
            in_budget = "–"
            if affordable:
                more = "over " if affordable > runs.max() else ""
                in_budget = f"{more}{min(np.interp(affordable, runs, chance, left=0), 99):.0f}%"
            rows.append([goal, f"{plan.runs:,}", dollars(plan.cost_usd), in_budget])

        apart = STEPS // (4 if most_runs % 4 == 0 else 5)  # whichever gives whole numbers
        labels = {step: f"{runs_at_step[step]:g}" for step in range(0, STEPS + 1, apart)}
        chart = Chart(TITLE, curves, Axis(STEPS + 1, labels, right=756), high=100, bottom=170)
        cursor = min((affordable or 0) / most_runs, 1) * STEPS
        self.answer.value = render("plan.html", "answer", chart, cursor, rows, affordable, plans[0])


def _slider(label: str, value: float, low: float, high: float, step: float) -> w.FloatSlider:
    decimals = len(f"{step:.8f}".rstrip("0").partition(".")[2])
    style = {"readout_format": f",.{decimals}f", "continuous_update": False}
    return w.FloatSlider(value, min=low, max=high, step=step, description=label, **style)


@checked
def plan_explorer(table: Table) -> PlanExplorer:
    """Return a widget with sliders that shows how many runs a verdict would need.

    `table` is runs, or a table of scores, of two players or more. Their means are taken as true,
    and the answer is that of `st.stats.runs_needed`. The sliders are:

    - Spread: the standard deviation of a run's score, as a percentage of the player's mean. It
      starts from what the table shows, or from 10% if no player has two scores.
    - Tolerance: the largest gap between players that you do not care about.
    - Budget: the dollars that you can spend. It is shown only if the costs are known.
    """
    return PlanExplorer(table)
