"""How many runs a verdict on a table of means would need, and what a budget buys."""

from __future__ import annotations

import numpy as np

from santoto import stats
from santoto.stats.tables import Table
from santoto.stats.verdicts import Goal
from santoto.views.charts import Axis, Chart, Series, round_up
from santoto.views.templating import dollars, render

STEPS = 100
GOALS: dict[Goal, str] = {"winner": "Settle the winner", "order": "Settle the order"}
TITLE = "Chance of a verdict (%), by runs for each player"


def answer(scores: Table, tolerance: float, spread: float, budget: float) -> str:
    """A curve and a row for each goal, with the chart's cursor on what the budget buys."""
    plans = [stats.runs_needed(scores, tolerance, goal, spread=spread) for goal in GOALS]
    cost_of_one_run_each = plans[0].cost_usd / plans[0].runs
    affordable = int(budget // cost_of_one_run_each) if cost_of_one_run_each > 0 else None
    most_runs = round_up(max(10, 1.4 * max(plan.runs for plan in plans)))
    runs_at_step = np.linspace(0, most_runs, STEPS + 1)

    series, rows = [], []
    for goal, plan in zip(GOALS.values(), plans, strict=True):
        runs, chance = plan.curve["runs"], 100 * plan.curve["assurance"]
        curve = np.interp(runs_at_step, runs, chance, left=np.nan, right=np.nan)
        series.append(Series(goal, curve.tolist()))
        within_budget = "–"
        if affordable:
            more = "over " if affordable > runs.max() else ""
            within_budget = f"{more}{min(np.interp(affordable, runs, chance, left=0), 99):.0f}%"
        rows.append([goal, f"{plan.runs:,}", dollars(plan.cost_usd), within_budget])

    sections = 4 if most_runs % 4 == 0 else 5  # whichever gives whole numbers
    labelled = range(0, STEPS + 1, STEPS // sections)
    axis = Axis(STEPS + 1, {step: f"{runs_at_step[step]:g}" for step in labelled}, width=760)
    return render(
        "plan.html",
        "answer",
        curves=Chart(TITLE, series, axis, high=100, bottom=170),
        cursor_step=min((affordable or 0) / most_runs, 1) * STEPS,
        rows=rows,
        affordable=affordable,
        assurance=plans[0].assurance,
        method=plans[0].method,
    )
