"""What the runs that are left may cost."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean

import pandas as pd

from santoto.harness.budget import Budget, RunSpend, Workload

# Wordiness and the share read from cache, in the likely, the low and the high case.
CASES = ((1, 0.9), (0.4, 1), (2.5, 0))


def forecast_table(
    games: Iterable[tuple[str, Sequence[Workload], RunSpend]], budget: Budget
) -> pd.DataFrame:
    """A row for each player, from each game's player, workloads and spend."""
    by_group = defaultdict(list)
    for game in games:
        by_group[game[2].group].append(game)
    rows = []
    for group, alike in by_group.items():
        player, loads, _ = alike[0]
        each, basis = _one_run(loads, budget.measured[group])
        totals = [sum(max(usd - spend.spent, 0) for *_, spend in alike) for usd in each]
        rows.append([player, len(alike), *totals, basis])
    columns = ["player", "runs_left", "cost_usd", "low", "high", "basis"]
    return pd.DataFrame(rows, columns=columns).set_index("player")


def _one_run(loads: Sequence[Workload], seen: list[float]) -> tuple[list[float], str]:
    if seen:
        margin = 1 + 0.5 / len(seen)  # a few runs do not show the whole range
        return [fmean(seen), min(seen) / margin, max(seen) * margin], f"{len(seen)} finished run(s)"
    each = [sum((load.cost(*case) for load in loads), 0.0) for case in CASES]
    return each, "no price known" if math.isnan(each[0]) else "a typical run" if loads else "free"


def summarise(forecast: pd.DataFrame) -> str:
    """A forecast in one sentence."""
    priced = forecast[forecast["high"] > 0]
    cost, low, high = (priced[name].sum() for name in ("cost_usd", "low", "high"))
    parts = [f"about ${cost:,.2f} (${low:,.2f} to ${high:,.2f})"] if len(priced) else []
    parts += [f"an unknown cost for {name}" for name in forecast.index[forecast["low"].isna()]]
    return f"{forecast['runs_left'].sum()} run(s) to play: {' and '.join(parts) or 'no cost'}."
