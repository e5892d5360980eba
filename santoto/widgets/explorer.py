"""Sliders for asking how many runs a verdict on a table of means would need."""

from __future__ import annotations

from statistics import median

import ipywidgets as w

from santoto import stats
from santoto.arguments import checked
from santoto.stats.samples import one_contest, samples
from santoto.stats.tables import Table
from santoto.views import plan
from santoto.views.charts import round_up
from santoto.widgets.app import App, box, set_visible, sized

ASSUMED_SPREAD = 10  # percent, where no player has two scores


class PlanExplorer(App):
    """See `plan_explorer`."""

    def __init__(self, scores: Table) -> None:
        super().__init__("plan explorer")
        self._scores = scores
        found = [sample for sample in one_contest(samples(scores)) if sample.n]
        seen = [s.array.std(ddof=1) / abs(s.mean) for s in found if s.n > 1 and s.mean]
        spread = min(max(round(100 * median(seen)), 1), 500) if seen else ASSUMED_SPREAD
        tolerance = stats.usual_tolerance(scores)
        self.spread = _slider("Spread, %", spread, 1, max(50, 2 * spread), 1)
        self.tolerance = _slider(
            "Tolerance", tolerance, tolerance / 10, 4 * tolerance, tolerance / 10
        )
        cost = stats.runs_needed(scores, tolerance, "order", spread=spread / 100).cost_usd
        most = round_up(3 * cost) if cost > 0 else 0
        self.budget = _slider("Budget, $", most / 10, 0, most, most / 200 or 1)
        set_visible(self.budget, most > 0)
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


def _slider(label: str, value: float, low: float, high: float, step: float) -> w.FloatSlider:
    decimals = len(f"{step:.8f}".rstrip("0").partition(".")[2])
    style = {"readout_format": f",.{decimals}f", "continuous_update": False, **sized()}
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
