"""What the runs that are left may cost."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import NamedTuple

import pandas as pd

from santoto.display import Readable, dollars
from santoto.harness.budget import (
    LIKELY,
    TERSE,
    TRUSTED_PROGRESS,
    WORDY,
    Budget,
    CostGroup,
    RunSpend,
    Workload,
    size_of,
)

OWN_PACE_MARGIN = 1.5


class Guess(NamedTuple):
    """One run's likely, low and high cost in dollars, and where those come from."""

    amounts: list[float]
    basis: str
    assumes: str


def forecast_table(
    games: Iterable[tuple[str, Sequence[Workload], RunSpend]], budget: Budget
) -> pd.DataFrame:
    """A row for each player, from each game's player, workloads and spending so far."""
    by_group = defaultdict(list)
    for game in games:
        by_group[game[2].group].append(game)
    rows = []
    for group, alike in by_group.items():
        sizes = {size_of(loads): loads for _, loads, _ in alike}
        guesses = {size: _guess(group, loads, budget) for size, loads in sizes.items()}
        left = [_left(guesses[size_of(loads)].amounts, spend) for _, loads, spend in alike]
        player, guess = alike[0][0], guesses[size_of(alike[0][1])]
        totals = [sum(column) for column in zip(*left, strict=True)]
        rows.append([player, len(alike), *totals, guess.basis, guess.assumes])
    columns = ["player", "runs_left", "cost_usd", "low", "high", "basis", "assumes"]
    return Readable(rows, columns=columns).set_index("player")


def _left(amounts: list[float], spend: RunSpend) -> list[float]:
    """A run that is dearer than was guessed is likely to stay so."""
    if spend.progress < TRUSTED_PROGRESS and not spend.spent > amounts[0]:
        return [max(usd - spend.spent, 0) for usd in dollars]
    paces = [spend.at_own_pace * times for times in (1, 1 / OWN_PACE_MARGIN, OWN_PACE_MARGIN)]
    return [max(max(usd, pace) - spend.spent, 0) for usd, pace in zip(amounts, paces, strict=True)]


def top_of_forecast(
    games: Iterable[tuple[str, Sequence[Workload], RunSpend]], budget: Budget
) -> float:
    """The most that these games are forecast to cost, leaving out models without a price."""
    priced = [
        (player, [load for load in loads if load.model.has_price], spend)
        for player, loads, spend in games
        if spend.is_priced
    ]
    return float(forecast_table(priced, budget)["high"].sum())


def _guess(group: CostGroup, loads: Sequence[Workload], budget: Budget) -> Guess:
    """From the finished runs that are most like it, or else from a typical run."""
    if seen := budget.measured[group]:
        return _from_finished(seen)
    player, _, *contest = group
    elsewhere, same_contest = [], []
    for (other, _, *its_contest), costs in budget.measured.items():
        elsewhere += costs if other == player else []
        same_contest += costs if (other, its_contest) == (player, contest) else []
    if same_contest:
        return _from_finished(same_contest, " under other prompts")
    typical = _from_workloads(loads)
    # Other rules may make for a much shorter run, so they only ever raise the guess.
    if elsewhere and fmean(elsewhere) > typical.amounts[0]:
        return _from_finished(elsewhere, " under other rules or prompts")
    return typical


def _from_finished(seen: list[float], where: str = "") -> Guess:
    margin = 1 + 0.5 / len(seen)  # a few runs do not show the whole range
    amounts = [fmean(seen), min(seen) / margin, max(seen) * margin]
    basis = f"{len(seen)} finished run(s){where}"
    return Guess(amounts, basis, f"{dollars(fmean(seen))} a run, the mean of its {basis}")


def _from_workloads(loads: Sequence[Workload]) -> Guess:
    amounts = [sum((load.cost(case) for load in loads), 0.0) for case in (LIKELY, TERSE, WORDY)]
    if math.isnan(amounts[0]):
        return Guess(amounts, "no price known", "")
    if not amounts[0]:
        return Guess(amounts, "free", "")
    first = loads[0]
    assumes = f"{first.requests} requests a run, each writing {first.tokens_said:.0f} tokens"
    if first.model.effort:
        assumes += " whatever the effort"
    cached, fresh = (first.cost(LIKELY._replace(cached=share)) for share in (LIKELY.cached, 0))
    assumes += f", {LIKELY.cached:.0%} read from cache" if cached < fresh else ", no cache discount"
    caveats = (load.model.price_caveat(tier=load.model.asked_tier) for load in loads)
    return Guess(amounts, "a typical run", "; ".join([assumes, *filter(None, caveats)]))


def summarise(forecast: pd.DataFrame) -> str:
    """A forecast in words, with what it rests on."""
    priced = forecast[forecast["high"] > 0]
    cost, low, high = (priced[name].sum() for name in ("cost_usd", "low", "high"))
    parts = [f"about {dollars(cost)} ({dollars(low)} to {dollars(high)})"] if len(priced) else []
    parts += [f"an unknown cost for {name}" for name in forecast.index[forecast["low"].isna()]]
    lines = [f"{forecast['runs_left'].sum()} run(s) to play: {' and '.join(parts) or 'no cost'}."]
    for assumes, players in priced.groupby("assumes", sort=False).groups.items():
        lines.append(f"For {', '.join(dict.fromkeys(players))}, that assumes {assumes}.")
    if (priced["basis"] == "a typical run").any():
        lines.append(
            "The range runs from a terse model to a wordy, uncached one. "
            "A player's first finished run replaces the guess."
        )
    return "\n".join(lines)
