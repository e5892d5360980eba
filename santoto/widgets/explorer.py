"""Sliders for asking how many runs a table of means would need."""

from __future__ import annotations

import ipywidgets as w
import numpy as np

from santoto import stats
from santoto.stats.samples import Table
from santoto.widgets import charts
from santoto.widgets.app import App, box
from santoto.widgets.html import dollars, table, text

STEPS = 100
GOALS = {"winner": "Name the winner", "order": "Order all pairs beyond the tolerance"}


class PlanExplorer(App):
    """See `plan_explorer`."""

    def __init__(self, scores: Table) -> None:
        super().__init__("plan explorer")
        self._scores = scores
        look = {"continuous_update": False, "layout": {"width": "auto"}}
        look["style"] = {"description_width": "initial"}
        self.spread = w.IntSlider(10, 1, 50, description="Spread, %", **look)
        self.tolerance = w.IntSlider(150, 25, 600, 25, description="Tolerance, €", **look)
        self.budget = w.IntSlider(1_000, 0, 10_000, 50, description="Budget, $", **look)
        sliders = [self.watch(s, self.redraw) for s in (self.spread, self.tolerance, self.budget)]
        self.answer = w.HTML()
        self.lay_out([box("columns", *sliders), self.status, self.answer])
        self.redraw()

    def redraw(self) -> None:
        """Answer the question that the sliders ask."""
        spread, budget = self.spread.value / 100, self.budget.value
        plans = [
            stats.runs_needed(self._scores, self.tolerance.value, g, spread=spread) for g in GOALS
        ]
        a_round = plans[0].cost_usd / plans[0].runs
        affordable = int(budget // a_round) if a_round > 0 else None
        most = charts.round_up(max(10, *(1.4 * plan.runs for plan in plans)))
        sizes = np.linspace(0, most, STEPS + 1)
        series, rows = [], []
        for name, plan in zip(GOALS.values(), plans, strict=True):
            runs, right = plan.curve["runs"], 100 * plan.curve["assurance"]
            series.append(charts.Series(name, np.interp(sizes, runs, right, left=np.nan).tolist()))
            within = f"{min(np.interp(affordable, runs, right), 99):.0f}%" if affordable else "–"
            rows.append([name, f"{plan.runs:,}", dollars(plan.cost_usd), within])
        axis = charts.Axis(
            STEPS + 1,
            {s: f"{sizes[s]:g}" for s in range(0, STEPS + 1, 20 if most % 4 else 25)},
            760,
        )
        bought = (
            "The cost of a run is unknown."
            if affordable is None
            else f"The budget buys {affordable:,} run(s) for each player."
        )
        title = "Chance of a right answer (%), by runs for each player"
        drawn = charts.chart(title, series, axis, 100, bottom=170)
        cursor = min((affordable or 0) / most, 1) * STEPS
        self.answer.value = (
            charts.cursor_style(axis, [cursor])
            + f'<i class="{charts.cursor_class(axis, cursor)}"></i>{drawn}'
            + table(["Goal", "Runs each for 95%", "Cost", "Chance within the budget"], rows)
            + f'<p class="faint">{bought} {text(plans[0].method)}.</p>'
        )


def plan_explorer(table: Table) -> PlanExplorer:
    """Sliders for spread, tolerance and budget, taking a table's mean scores as true."""
    return PlanExplorer(table)
