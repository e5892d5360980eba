"""Sliders for asking how many runs a table of means would need."""

from __future__ import annotations

import ipywidgets as w

from santoto.stats.tidying import Table
from santoto.views import plan
from santoto.widgets.app import App, box, sized


class PlanExplorer(App):
    """See `plan_explorer`."""

    def __init__(self, scores: Table) -> None:
        super().__init__("plan explorer")
        self._scores = scores
        self.spread = _slider("Spread, %", value=10, low=1, high=50, step=1)
        self.tolerance = _slider("Tolerance, €", value=150, low=25, high=600, step=25)
        self.budget = _slider("Budget, $", value=1_000, low=0, high=10_000, step=50)
        sliders = [self.spread, self.tolerance, self.budget]
        for slider in sliders:
            self.watch(slider, self.redraw)
        self.answer = w.HTML()
        self.lay_out([box("columns", *sliders), self.status, self.answer])
        self.redraw()

    def redraw(self) -> None:
        """Answer the question that the sliders ask."""
        self.answer.value = plan.answer(
            self._scores,
            tolerance=self.tolerance.value,
            spread=self.spread.value / 100,
            budget=self.budget.value,
        )


def _slider(label: str, value: int, low: int, high: int, step: int) -> w.IntSlider:
    return w.IntSlider(
        value, min=low, max=high, step=step, description=label, continuous_update=False, **sized()
    )


def plan_explorer(table: Table) -> PlanExplorer:
    """Sliders for spread, tolerance and budget, taking a table's mean scores as true."""
    return PlanExplorer(table)
