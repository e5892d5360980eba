"""How many runs a question needs."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from pydantic import Field

from santoto.arguments import Positive, Probability, Whole, checked, takes
from santoto.stats.comparisons import Standings
from santoto.stats.differences import own_spread
from santoto.stats.samples import (
    Floats,
    Sample,
    Variance,
    as_array,
    controlled,
    one_contest,
    provenance_of,
    samples,
    unit_keys,
    where_it_helps,
)
from santoto.stats.tables import (
    Column,
    Table,
)
from santoto.stats.wording import as_percent, counted, plural

GOALS = {
    "winner": "name a winner within {:g} of the best",
    "order": "order every pair further apart than {:g}",
}
ALONE = "mean"  # the goal for a single player, who has nobody to be ranked against
_WORDS = GOALS | {ALONE: "know the mean to within {:g}"}
DRAWS = 10_000  # of possible worlds: enough to find a 99th percentile to within a few percent
WHAT_IF_DRAWS = 40_000  # of luck alone, where the means and spreads are taken as known
# A small pilot's posterior is too sure of itself, so a plan may miss only this share of what its
# assurance allows. These are what benchmarks/calibration.py needs on the published means.
MARGINS = {"winner": 0.16, "order": 0.68, ALONE: 1.0}
CAUTIOUS_MARGIN = 0.5  # the same for the hardest case, where only the spreads are in doubt
FINEST_TOLERANCE = 1e-3  # of the largest mean

Goal = Literal["winner", "order"]
# No number of runs can order an exact tie, so a tolerance of 0 will not do.
Tolerance = Annotated[Positive, takes("a number above 0: the largest gap that does not matter")]
# One above 10 was surely meant as a percentage, or in points.
Spread = Annotated[float, Field(gt=0, le=10), takes("a share of the mean, such as 0.1 for 10%")]


@dataclass(frozen=True, repr=False)
class Plan:
    """How many runs a question needs, as `runs_needed` returns it.

    - `runs`: the fresh runs that each player needs. They are `repeats` runs on each of `units`
      seeds or tasks, and `unit` says which.
    - `cost_usd`: what they cost for all the players, or NaN if a cost is unknown.
    - `cautious_runs`, `cautious_cost_usd`: the same if every gap is only just over the tolerance.
    - `saved_runs`: how many runs a control saves for each player.
    - `goal`, `tolerance`, `assurance`: the question that was asked. For a single player, the goal
      is `"mean"`.
    - `curve`: a table of other sizes, with the columns `runs`, `assurance` and `cost_usd`.
    - `method`: how the plan was made, and what it does not allow for.
    """

    runs: int
    cost_usd: float
    goal: str
    tolerance: float
    assurance: float
    curve: pd.DataFrame
    method: str
    unit: str = "run"
    repeats: int = 1
    cautious_runs: int | None = None
    cautious_cost_usd: float = math.nan
    saved_runs: int = 0

    @property
    def units(self) -> int:
        """How many seeds or tasks the runs are spread over."""
        return self.runs // self.repeats

    def __repr__(self) -> str:
        spread = ""
        if self.unit != "run":
            spread = f" ({self.repeats:,} on each of {counted(self.units, f'shared {self.unit}')})"
        lines = [
            f"About {counted(self.runs, 'run')} each{spread}, at {_cost(self.cost_usd)}, to "
            f"{_WORDS[self.goal].format(self.tolerance)}, {as_percent(self.assurance)} of the time."
        ]
        if self.cautious_runs and self.goal != ALONE:
            lines.append(
                f"To be as sure even if every gap is just over {self.tolerance:g}: "
                f"{counted(self.cautious_runs, 'run')} each, at {_cost(self.cautious_cost_usd)}."
            )
        if self.units < 3:
            lines.append(f"To show it with intervals, play at least {counted(3, self.unit)}.")
        return "\n".join([*lines, f"{self.method}."])


def _cost(dollars: float) -> str:
    return "an unknown cost" if math.isnan(dollars) else f"${dollars:,.2f} in all"


class Pilot(NamedTuple):
    """What is known of each player: a mean from `counts` runs, and one more run's variance."""

    means: Floats
    variances: Floats
    freedom: Floats
    counts: Floats

    @classmethod
    def of(cls, scores: Floats) -> Pilot:
        """From players × occasions, with one run in each."""
        return cls(np.nanmean(scores, axis=1), *own_spread(scores), np.isfinite(scores).sum(axis=1))

    def worlds(self, rng: np.random.Generator, draws: int = DRAWS) -> tuple[Floats, Floats]:
        """Means and spreads that could have given this pilot, a row for each draw."""
        shape = draws, len(self.means)
        sds = np.sqrt(self.variances * self.freedom / rng.chisquare(self.freedom, shape))
        return rng.normal(self.means, sds / np.sqrt(self.counts)), sds


def odd_tolerance(tolerance: float, found: list[Sample]) -> Iterator[str]:
    """A note if it looks like points given for shares, or like a share given for euros."""
    largest = max((abs(sample.mean) for sample in found if sample.n), default=0)
    is_too_large = 0 < largest <= 1 < tolerance
    if is_too_large or tolerance < min(1, largest * FINEST_TOLERANCE):
        yield (
            f"Check the tolerance: {tolerance:g} is in the unit of the scores, "
            f"whose means reach {largest:,.4g}"
        )


@checked
def usual_tolerance(table: Table) -> float:
    """Suggest a `tolerance`, for when you have none in mind.

    It is 5% of the largest mean score, rounded down to a round number.
    """
    largest = max((abs(sample.mean) for sample in samples(table) if sample.n), default=0)
    wanted = 0.05 * largest or 0.05
    power = 10.0 ** math.floor(math.log10(wanted))
    steps = (step for step in (1, 1.5, 2, 2.5, 3, 4, 5) if step * power <= wanted * 1.000001)
    return float(f"{max(steps) * power:g}")


@checked
def runs_needed(
    table: Table,
    tolerance: Tolerance,
    goal: Goal = "winner",
    *,
    spread: Spread | None = None,
    assurance: Probability = 0.95,
    score: Column = "score",
    seed: Whole = 0,
    lower_is_better: bool = False,
) -> Plan:
    """Plan how many runs each player needs for the ranking to come out right, and their cost.

    `table` is a pilot: two runs or more of each player, all from one contest. It returns a `Plan`.

    - `tolerance` is the largest gap in score that you do not care about.
    - `goal` is `"winner"`, or `"order"` for the order of all pairs that are further apart than
      that. For a single player, the plan is instead to know its mean to within the tolerance.
    - `spread` takes the place of a pilot. The table's means are then taken as true, and a run's
      standard deviation as this share of its mean: 0.1 for 10%.
    - `assurance` is how often the planned study should come out right.
    - `score` names the column to rank by, and `lower_is_better` says which way.
    - `seed` seeds the simulation.

    >>> means = pd.DataFrame({"player": ["a", "b"], "score": [3000, 2800]})
    >>> runs_needed(means, tolerance=150, spread=0.1).runs
    12
    """
    everyone = samples(table, score, lower_is_better)
    if len(everyone) > 1:
        one_contest(everyone)
    asked = goal if len(everyone) > 1 else ALONE
    found = [s for s in everyone if s.n > 1 or (s.n and (s.stated or spread is not None))]
    if len(found) < min(len(everyone), 2):
        raise ValueError(
            "A pilot needs two runs or more from at least two players. With one score each, "
            "state an assumption, such as spread=0.1."
        )
    saved = 0
    if spread is None:
        aim = 1 - (1 - assurance) * MARGINS[asked]
        cautious_aim = 1 - (1 - assurance) * CAUTIOUS_MARGIN
        needs, hardest, saved = _from_pilot(found, tolerance, asked, aim, seed)
        method = "Simulated from the pilot's posterior, with a margin, so ask again as runs arrive"
    else:
        means = np.array([sample.design.sign * sample.mean for sample in found])
        sds, rng = spread * np.abs(means), np.random.default_rng(seed)
        needs = needs_of(means, sds, tolerance, asked, rng)
        hardest = hardest_needs(
            np.broadcast_to(sds, (WHAT_IF_DRAWS, len(sds))), tolerance, asked, rng
        )
        aim = cautious_aim = assurance
        method = (
            f"A what-if: these means taken as true, with an assumed spread of {as_percent(spread)} "
            "and unpaired runs"
        )

    units = _enough(needs, aim)
    cautious = max(units, _enough(hardest, cautious_aim))
    sizes = np.union1d(np.geomspace(1, max(3 * units, 10), 200).round(), units).astype(int)
    right = np.searchsorted(np.sort(needs), sizes, side="right") / len(needs)
    runs, round_cost = sizes * _repeats(found, sizes), sum(map(_cost_of_a_run, found))
    curve = pd.DataFrame({"runs": runs, "assurance": right, "cost_usd": runs * round_cost})
    repeats, cautious_runs = int(_repeats(found, units)), int(cautious * _repeats(found, cautious))
    notes = [*odd_tolerance(tolerance, found), *_caveats(everyone, found, spread is None, saved)]
    return Plan(
        runs=units * repeats,
        cost_usd=units * repeats * round_cost,
        goal=asked,
        tolerance=tolerance,
        assurance=assurance,
        curve=curve,
        method=". ".join([method, *notes]),
        unit=found[0].unit if spread is None else "run",
        repeats=repeats,
        cautious_runs=cautious_runs,
        cautious_cost_usd=cautious_runs * round_cost,
        saved_runs=saved,
    )


def _enough(needs: Floats, aim: float) -> int:
    return max(1, math.ceil(np.quantile(needs, aim)))


def _from_pilot(
    found: list[Sample], tolerance: float, goal: str, aim: float, seed: int
) -> tuple[Floats, Floats, int]:
    """The needs in possible worlds and in the hardest ones, and the runs that a control saves."""

    def simulated(group: list[Sample]) -> tuple[Floats, Floats]:
        rng = np.random.default_rng(seed)
        means, sds = _pilot(group).worlds(rng)
        needs = needs_of(means, sds, tolerance, goal, rng, DRAWS)
        return needs, hardest_needs(sds, tolerance, goal, rng)

    plain = simulated(found)
    if (steadier := where_it_helps(found)) is not found:
        with_control = simulated(steadier)
        if (saved := _enough(plain[0], aim) - _enough(with_control[0], aim)) > 0:
            return *with_control, saved
    return *plain, 0


def _pilot(found: list[Sample]) -> Pilot:
    standings = Standings.of(found)
    found, means = standings.players, found[0].design.sign * standings.adjusted
    if any(sample.stated for sample in found):
        counts = np.array([sample.first("n") if sample.stated else sample.n for sample in found])
        if pd.isna(counts).any():
            raise ValueError("To plan from standard errors, give the n behind each, or a spread.")
        errors, freedom = np.array([sample.error for sample in found], dtype=float).T
        return Pilot(means, errors * counts, freedom, counts.astype(float))
    _, variances, freedom, counts = Pilot.of(as_array(found))
    if mark := found[0].pass_mark:  # a clean sweep is not certainty: add one differing result
        variances = variances + mark**2 / (2 * (counts + 2))
    if not variances.any() and not any(sample.extra.value for sample in found):
        raise ValueError("The pilot shows no spread to plan from. Assume one, such as spread=0.1.")
    extra, extra_freedom = np.array([sample.extra for sample in found], dtype=float).T
    whole = Variance(variances, freedom - [sample.controlled for sample in found])
    whole = whole.plus(Variance(extra * counts, extra_freedom))
    of_one_run = whole.value + np.array([_averaged_away(sample) for sample in found])
    as_many_as = counts * np.maximum(of_one_run, 1e-300) / np.maximum(whole.value, 1e-300)
    return Pilot(means, of_one_run, whole.freedom, np.minimum(as_many_as, 1e12))


def _averaged_away(sample: Sample) -> float:
    """The variance that the pilot's repeats took out, and that one run on a new seed will have."""
    if sample.unit == "run" or sample.batches:
        return 0.0
    units = sample.finished["score"].groupby(unit_keys(sample.finished, sample.unit))
    sizes = units.size()
    if (spare := (sizes - 1).sum()) == 0:
        return 0.0
    within = (units.var() * (sizes - 1)).sum() / spare
    return float(within * (1 - (1 / sizes).mean()))


def _repeats(found: list[Sample], units: Any) -> Any:
    """One run a unit is best, unless batches vary too: then they must grow with the units."""
    repeats = np.ones_like(units)
    for sample in found:
        if sample.batches:
            each = len(sample.finished) / sample.n
            is_crossed = each > 1 and sample.batches.size > 1
            growth = np.maximum(units / sample.n, 1) if is_crossed else 1
            repeats = np.maximum(repeats, np.ceil(each * growth).astype(int))
    return repeats


def _cost_of_a_run(sample: Sample) -> float:
    rows = len(sample.finished) / sample.n if sample.unit == "run" else 1  # its episodes
    return sample.mean_of("cost_usd") * rows


def _caveats(
    everyone: list[Sample], used: list[Sample], piloted: bool, saved: int
) -> Iterator[str]:
    names = {sample.player for sample in used}
    if left_out := [sample.player for sample in everyone if sample.player not in names]:
        yield f"Left out for want of runs: {', '.join(left_out)}"
    if piloted and any(sample.only for sample in used):
        occasion = used[0].design.occasion
        yield f"The pilot repeats one {occasion}, so this plans for that {occasion} only"
    if batches := next((s.batches for s in used if s.batches and piloted), None):
        if batches.size > 1:
            yield f"Its {plural(batches.column)} vary too, so each repeat is a new {batches.column}"
        else:
            yield f"The pilot has one {batches.column}, so this plans for that one only"
    if saved:
        yield f"It counts on the control, which saves {counted(saved, 'run')} each"
    elif piloted and "control_variate" in used[0].runs:
        is_judged = controlled(used) is not None
        yield "The control saves no runs" if is_judged else "The pilot cannot judge the control"
    if any(sample.collapses for sample in used):
        yield "Some runs collapsed, so expect to need more"
    yield from provenance_of(used)


def hardest_needs(sds: Floats, tolerance: float, goal: str, rng: np.random.Generator) -> Floats:
    """`needs_of` where the noisiest player, or half of the players, lead by just the tolerance."""
    noisiest_first = np.argsort(-np.median(sds, axis=0), kind="stable")
    ahead = noisiest_first[:1] if goal == "winner" else noisiest_first[::2]
    means = np.zeros(sds.shape[1])
    means[ahead] = tolerance * (1 + 1e-9)
    return needs_of(means, sds, tolerance, goal, rng, len(sds))


def needs_of(
    means: Floats,
    sds: Floats,
    tolerance: float,
    goal: str,
    rng: np.random.Generator,
    draws: int = WHAT_IF_DRAWS,
) -> Floats:
    """For each draw of luck, the n from which luck ÷ √n no longer reverses a gap that matters."""
    luck = sds * rng.standard_normal((draws, means.shape[-1]))
    means = np.broadcast_to(means, luck.shape)
    if goal == ALONE:
        return np.asarray((luck[:, 0] / tolerance) ** 2)
    needs = np.zeros(draws)
    contenders = [means.argmax(axis=1)] if goal == "winner" else range(means.shape[1])
    for ahead in contenders:
        at = np.arange(draws), ahead
        gaps, swing = means[at][:, None] - means, luck - luck[at][:, None]
        passes = (np.maximum(swing, 0) / np.maximum(gaps, tolerance)) ** 2
        needs = np.maximum(needs, np.where(gaps > tolerance, passes, 0).max(axis=1))
    return needs
