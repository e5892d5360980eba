"""How many runs a question needs."""

from __future__ import annotations

import math
import numbers
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from santoto.stats.comparisons import as_array
from santoto.stats.differences import own_spread
from santoto.stats.samples import (
    Floats,
    Sample,
    Table,
    checked_level,
    contests,
    provenance_of,
    samples,
)
from santoto.stats.wording import as_percent, counted

GOALS = {
    "winner": "name a winner within {:g} of the best",
    "order": "order every pair further apart than {:g}",
}
DRAWS = 10_000


@dataclass(frozen=True, repr=False)
class Plan:
    """`runs` fresh runs for each player, costing `cost_usd` in all. `curve` shows other sizes."""

    runs: int
    cost_usd: float
    goal: str
    tolerance: float
    assurance: float
    curve: pd.DataFrame
    method: str

    def __repr__(self) -> str:
        cost = "an unknown cost" if math.isnan(self.cost_usd) else f"${self.cost_usd:,.2f} in all"
        return (
            f"About {counted(self.runs, 'run')} each, at {cost}, to "
            f"{GOALS[self.goal].format(self.tolerance)}, "
            f"{as_percent(self.assurance)} of the time.\n{self.method}."
        )


def checked_question(goal: str, tolerance: float) -> None:
    """Refuse a question that has no answer."""
    if goal not in GOALS:
        raise ValueError(f"goal is {' or '.join(map(repr, GOALS))}, not {goal!r}.")
    if not isinstance(tolerance, numbers.Real) or not 0 < float(tolerance) < math.inf:
        raise ValueError(
            "tolerance is the largest gap that you do not care about, a number above 0: "
            "no number of runs can order an exact tie."
        )


def one_contest(table: Table, score: str) -> list[Sample]:
    """The samples of two or more players who may be ranked together."""
    found = samples(table, score)
    if len(contests(found)) > 1:
        raise ValueError(f"These runs have {found[0].design.difference}. Pass one kind at a time.")
    if len(found) < 2:
        raise ValueError("A ranking needs at least two players.")
    return found


def runs_needed(
    table: Table,
    tolerance: float,
    goal: str = "order",
    *,
    spread: float | None = None,
    assurance: float = 0.95,
    score: str = "score",
    seed: int = 0,
) -> Plan:
    """How many runs each player needs for the ranking to come out right, and what they cost.

    tolerance  the largest gap in score that you do not care about
    goal       "order" all pairs further apart than that, or name the "winner"
    spread     instead of learning from a pilot, take the table's means as true and assume this
               standard deviation, as a share of each mean: 0.1 for 10%

    >>> means = pd.DataFrame({"player": ["a", "b"], "score": [3000, 2800]})
    >>> runs_needed(means, tolerance=150, spread=0.1).runs
    12
    """
    checked_question(goal, tolerance)
    everyone, rng = one_contest(table, score), np.random.default_rng(seed)
    found = [sample for sample in everyone if sample.n > (1 if spread is None else 0)]
    if len(found) < 2:
        raise ValueError(
            "A pilot needs two runs or more from at least two players. With one score each, "
            "state an assumption, such as spread=0.1."
        )
    if spread is None:
        needs = from_pilot(as_array(found), tolerance, goal, rng)
        aim = with_margin(checked_level(assurance), goal)
        method = (
            "Simulated from the pilot's posterior, with a margin. The chance is lower if many "
            "gaps lie just over the tolerance, so ask again as runs arrive"
        )
    elif 0 < spread <= 10:
        means = np.array([sample.array.mean() for sample in found])
        needs = needs_of(means, spread * np.abs(means), tolerance, goal, rng)
        aim = checked_level(assurance)
        method = f"A what-if: these means taken as true, with an assumed spread of {spread:.0%}"
    else:
        raise ValueError(f"spread is a share of the mean, such as 0.1 for 10%, not {spread}.")

    runs = max(1, math.ceil(np.quantile(needs, aim)))
    round_cost = sum(sample.mean_of("cost_usd") for sample in found)
    sizes = np.unique(np.append(np.geomspace(1, max(3 * runs, 10), 200).round(), runs)).astype(int)
    right = np.searchsorted(np.sort(needs), sizes, side="right") / len(needs)
    curve = pd.DataFrame({"runs": sizes, "assurance": right, "cost_usd": sizes * round_cost})
    method += "".join(f". {note}" for note in _caveats(everyone, found, spread is None))
    return Plan(runs, runs * round_cost, goal, tolerance, assurance, curve, method)


def with_margin(assurance: float, goal: str) -> float:
    """The posterior is too sure of itself. benchmarks/calibration.py checks these margins."""
    return 1 - (1 - assurance) * (0.16 if goal == "winner" else 0.68)


def _caveats(everyone: list[Sample], used: list[Sample], piloted: bool) -> Iterator[str]:
    names = {sample.player for sample in used}
    if left_out := [sample.player for sample in everyone if sample.player not in names]:
        yield f"Left out for want of runs: {', '.join(left_out)}"
    if piloted and any(sample.only for sample in used):
        occasion = used[0].design.occasion
        yield f"The pilot repeats one {occasion}, so this plans for that {occasion} only"
    if any(sample.collapses for sample in used):
        yield "Some runs collapsed, so expect to need more"
    yield from provenance_of(used)


def from_pilot(
    scores: Floats, tolerance: float, goal: str, rng: np.random.Generator, draws: int = DRAWS
) -> Floats:
    """The runs needed in each of many worlds that could have given this pilot."""
    variances, freedom = own_spread(scores)
    if not variances.any():
        raise ValueError("The pilot shows no spread to plan from. Assume one, such as spread=0.1.")
    sds = np.sqrt(variances * freedom / rng.chisquare(freedom, (draws, len(scores))))
    errors = sds / np.sqrt(np.isfinite(scores).sum(axis=1))
    return needs_of(
        rng.normal(np.nanmean(scores, axis=1), errors), sds, tolerance, goal, rng, draws
    )


def needs_of(
    means: Floats,
    sds: Floats,
    tolerance: float,
    goal: str,
    rng: np.random.Generator,
    draws: int = DRAWS * 4,
) -> Floats:
    """For each draw of luck, the n from which luck ÷ √n no longer reverses a gap that matters."""
    luck = sds * rng.standard_normal((draws, means.shape[-1]))
    means = np.broadcast_to(means, luck.shape)
    needs = np.zeros(draws)
    contenders = [means.argmax(axis=1)] if goal == "winner" else range(means.shape[1])
    for ahead in contenders:
        at = np.arange(draws), ahead
        gaps, swing = means[at][:, None] - means, luck - luck[at][:, None]
        passes = (np.maximum(swing, 0) / np.maximum(gaps, tolerance)) ** 2
        needs = np.maximum(needs, np.where(gaps > tolerance, passes, 0).max(axis=1))
    return needs
