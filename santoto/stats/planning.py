"""How many runs a verdict needs, and how often a few runs give the right ranking."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Literal, NamedTuple

import numpy as np
import pandas as pd
from pydantic import Field
from scipy import special

from santoto.arguments import Probability, Whole, checked, listed, takes
from santoto.display import dollars
from santoto.stats.differences import own_spread
from santoto.stats.pairs import Standings
from santoto.stats.samples import Bounds, Floats, Sample, Variance, one_contest, samples, unit_keys
from santoto.stats.tables import Score, Table
from santoto.stats.verdicts import PILOT, Bets, Goal, Tolerance, caveats
from santoto.stats.wording import as_percent, counted, noted, plural, some

WORLDS = 400  # simulated studies behind a plan: enough to find its chance to two points
STUDIES = 10_000  # the same for `reliability`, to half a point
SIZES = np.unique(np.geomspace(PILOT, 1e6, 58).round())  # each a quarter larger than the last
HARDEST = 4  # pairs in a study: if these are closed, the rest nearly always are
TYPICAL_DAYS = 12  # in place of all of a study's, so that a large one is as quick to simulate

# One above 10 was surely meant as a percentage, or in points.
Spread = Annotated[float, Field(gt=0, le=10), takes("a share of the mean, such as 0.1 for 10%")]
Size = Annotated[int, Field(ge=1, le=200)]
Sizes = Annotated[Size | tuple[Size, ...], takes("numbers of runs from 1 to 200, such as [3, 5]")]
Slack = Annotated[float, Field(ge=0, allow_inf_nan=False), takes("a number, 0 or more")]


@dataclass(frozen=True, repr=False)
class Plan:
    """A forecast of the runs until a verdict, as `runs_needed` returns it.

    - `runs`: how many each player needs in all, the pilot's included. `unit` says what each is
      played on, such as a new seed.
    - `cost_usd`: what that many cost for all the players, or NaN if a cost is unknown.
    - `goal`, `tolerance`, `assurance`: the question that was asked.
    - `curve`: a table of other sizes, with the columns `runs`, `assurance` and `cost_usd`.
    - `method`, `notes`: how the plan was made, and what it does not allow for.
    """

    runs: int
    unit: str
    cost_usd: float
    goal: str
    tolerance: float
    assurance: float
    curve: pd.DataFrame
    method: str
    notes: list[str]

    def __repr__(self) -> str:
        cost = (
            "an unknown cost" if math.isnan(self.cost_usd) else f"{dollars(self.cost_usd)} in all"
        )
        forecast = (
            f"About {counted(self.runs, self.unit)} each, at {cost}, settle the {self.goal} to "
            f"within {self.tolerance:g}, {as_percent(self.assurance)} of the time."
        )
        return f"{forecast}\n{'. '.join([self.method, *self.notes])}."


class Pilot(NamedTuple):
    """What is known of each player: a mean from `counts` runs, and one more run's variance.

    Higher means are better. Variances are net of the days that players share.
    """

    means: Floats
    variances: Floats
    freedom: Floats
    counts: Floats

    @classmethod
    def of(cls, standings: Standings, spread: float | None) -> Pilot:
        """From the players' runs, or from their means and an assumed `spread`."""
        found, means = standings.players, standings.design.sign * standings.adjusted
        if spread:
            certain = np.full(len(found), 1e18)
            return cls(means, (spread * means) ** 2, certain, certain)
        counts = np.array([s.first("n") if s.stated else s.n for s in found], dtype=float)
        if np.isnan(counts).any():
            raise ValueError("To plan from standard errors, give each one's n, or a spread.")
        if any(sample.stated for sample in found):
            errors, freedom = np.transpose([sample.error for sample in found])
            return cls(means, errors * counts, freedom, counts)
        variances, freedom = own_spread(standings.scores)
        if mark := found[0].pass_mark:  # a clean sweep is not certainty: add one differing result
            variances = variances + mark**2 / (2 * (counts + 2))
        extra, extra_freedom = np.transpose([sample.extra for sample in found])
        whole = Variance(variances, freedom).plus(Variance(extra * counts, extra_freedom))
        of_one_run = whole.value + np.array([_averaged_away(sample) for sample in found])
        as_many_as = counts * np.maximum(of_one_run, 1e-30) / np.maximum(whole.value, 1e-30)
        return cls(means, of_one_run, whole.freedom, as_many_as)

    def worlds(self, rng: np.random.Generator, draws: int) -> tuple[Floats, Floats]:
        """Means and spreads that could have given this pilot, a row for each draw."""
        shape = draws, len(self.means)
        sds = np.sqrt(self.variances * self.freedom / rng.chisquare(self.freedom, shape))
        return rng.normal(self.means, sds / np.sqrt(self.counts)), sds


def _averaged_away(sample: Sample) -> float:
    """The variance that the pilot's repeats took out, and that one run on a new seed will have."""
    if sample.unit == "run" or len(sample.batches) or len(sample.finished) == sample.n:
        return 0.0
    units = sample.finished["score"].groupby(unit_keys(sample.finished, sample.unit))
    sizes = units.size()
    within = (units.var() * (sizes - 1)).sum() / (sizes - 1).sum()
    return float(within * (1 - (1 / sizes).mean()))


def _piloted(everyone: list[Sample], spread: float | None) -> tuple[Standings, str, list[str]]:
    """The players that can be simulated, how in words, and what that leaves out."""
    found = [s for s in one_contest(everyone) if s.n > 1 or (s.n and (s.stated or spread))]
    if len(found) < 2:
        raise ValueError(
            "A pilot needs two runs or more from at least two players. With one score each, "
            "state an assumption, such as spread=0.1."
        )
    notes, names = [], {sample.player for sample in found}
    if left_out := some(sample.player for sample in everyone if sample.player not in names):
        notes.append(f"Left out for want of runs: {left_out}")
    if spread:
        method = f"A what-if: these means taken as true, with a spread of {as_percent(spread)}"
    else:
        method = "A forecast from the pilot, for normal scores; a collapse would upset it"
        for name in sorted({str(s.batches.name) for s in found if len(s.batches) > 1}):
            notes.append(f"Its {plural(name)} vary too, so more of those are needed as well")
        if collapsed := some(sample.player for sample in found if sample.collapses):
            notes.append(f"Runs of {collapsed} collapsed, which makes this less sure")
    return Standings.of(found), method, notes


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
    score: Score = None,
    *,
    level: Probability = 0.95,
    bounds: Bounds | None = None,
    lower_is_better: bool = False,
    assurance: Probability = 0.8,
    spread: Spread | None = None,
    seed: Whole = 0,
) -> Plan:
    """Forecast the seeds or tasks, and the dollars, until `verdict` is settled.

    `table` is a pilot: two runs or more of each player, all from one contest. It returns a `Plan`.
    The arguments up to `lower_is_better` are those of `verdict`.

    - `assurance` is how often a study of the planned size should be settled.
    - `spread` takes the place of a pilot. The table's means are then taken as true, and a run's
      standard deviation as this share of its mean: 0.1 for 10%.
    - `seed` seeds the simulation.
    """
    standings, method, notes = _piloted(samples(table, score, lower_is_better, bounds), spread)
    found = standings.players
    bets = Bets.on(found, tolerance, goal, level, bounds)
    pilots = [Pilot.of(view, spread) for view in (standings, standings.less_repricing) if view]
    if pilots[-1].means.max() - pilots[-1].means[0] > tolerance:
        raise ValueError(f"The lead of {found[0].player} rests on repricing, so no runs settle it.")
    plans = [forecast(pilot, bets, assurance, seed) for pilot in pilots]
    runs, curve = max(plans, key=lambda plan: plan[0])
    if standings.counts.min() >= PILOT and all(bets.loss(standings, pair) for pair in bets.pairs):
        notes.insert(0, "These runs settle it already, so that is for a new study")
    # A run may be several rows, one for each of its episodes.
    round_cost = sum(s.cost * (len(s.finished) / s.n if s.unit == "run" else 1) for s in found)
    return Plan(
        runs=runs,
        unit="run" if spread else found[0].unit,
        cost_usd=runs * round_cost,
        goal=goal,
        tolerance=tolerance,
        assurance=assurance,
        curve=curve.assign(cost_usd=curve["runs"] * round_cost),
        method=method,
        notes=[*notes, *caveats(found, tolerance)],
    )


def forecast(pilot: Pilot, bets: Bets, assurance: float, seed: int) -> tuple[int, pd.DataFrame]:
    """The runs that reach this assurance, and the chance of a verdict at other sizes."""
    chances: list[float] = []
    for chance in _chances(pilot, bets, np.random.default_rng(seed)):
        chances.append(max([chance, *chances]))
        if chance >= (1 + assurance) / 2:
            break
    if chances[-1] < assurance:
        raise ValueError(
            f"A verdict to within {bets.tolerance:g} would take over a million runs each. The "
            "tolerance is in the unit of the scores."
        )
    sizes, enough = SIZES[: len(chances)], int(np.searchsorted(chances, assurance))
    around = slice(max(enough - 1, 0), enough + 1)
    runs = math.ceil(np.interp(assurance, chances[around], sizes[around]))
    shown = np.union1d(sizes, runs).astype(int)
    return runs, pd.DataFrame({"runs": shown, "assurance": np.interp(shown, sizes, chances)})


def _chances(pilot: Pilot, bets: Bets, rng: np.random.Generator) -> Iterator[float]:
    """For each of `SIZES`, the share of simulated studies in which the verdict's own bets win."""
    (means, sds), (ahead, behind) = pilot.worlds(rng, WORLDS), np.transpose(bets.pairs)
    luck, extremes = sds * rng.standard_normal(means.shape), rng.random((2, WORLDS, 1))
    days = special.ndtri((np.arange(TYPICAL_DAYS) + 0.5) / TYPICAL_DAYS)
    for n in SIZES:
        seen = means + luck / np.sqrt(n)
        order = np.argsort(-seen)
        seen, spreads = (np.take_along_axis(each, order, 1) for each in (seen, sds))
        leads = seen[:, ahead] - seen[:, behind] + bets.tolerance
        noise = np.hypot(spreads[:, ahead], spreads[:, behind])
        hardest = np.argsort(-noise / leads)[:, :HARDEST]
        leads, noise = (np.take_along_axis(each, hardest, 1) for each in (leads, noise))
        typical = leads[..., None] + noise[..., None] * days / days.std()
        furthest = noise * special.ndtri(extremes ** (1 / n)).max(axis=0)  # from their mean
        if bets.width:
            typical = np.maximum(typical, bets.tolerance - bets.width)
        each = bets.wealth(typical, furthest - leads, n / TYPICAL_DAYS)
        yield float((each.sum(axis=-1) >= bets.enough).all(axis=-1).mean())


@checked
def reliability(
    table: Table,
    runs: Sizes = (3, 5, 10),
    statistic: Literal["median", "mean"] = "median",
    *,
    spread: Spread | None = None,
    tolerance: Slack = 0,
    score: Score = None,
    lower_is_better: bool = False,
    seed: Whole = 0,
) -> pd.DataFrame:
    """Estimate how often the median, or the mean, of so many runs ranks the players rightly.

    - `table` is a pilot, or with `spread` a table of means, as for `runs_needed`.
    - `runs` is one number of runs for each player, or several.
    - `tolerance` forgives a wrong order between players who are no further apart than this.

    The result has a row for each number of `runs`, with the chance of the right `winner`, and of
    the right `order` of all the players. Scores are taken to be normal, unless they are passes and
    failures or some have collapsed: then the pilot is resampled.

    >>> means = pd.DataFrame({"player": ["a", "b"], "score": [3000, 2800]})
    >>> reliability(means, 3, spread=0.1)["winner"].round(1).tolist()
    [0.8]
    """
    standings, method, notes = _piloted(samples(table, score, lower_is_better), spread)
    found, rng, rows = standings.players, np.random.default_rng(seed), {}
    is_lumpy = found[0].pass_mark or any(sample.collapses for sample in found)
    if is_lumpy and not spread and not any(sample.stated for sample in found):
        method, draw = "Studies resampled from the pilot", partial(_resampled, standings, rng)
    else:
        draw = partial(_normal, standings, spread, rng)
    for n in listed(runs, "runs"):
        means, scores = draw(n)
        seen = np.transpose([getattr(np, statistic)(each, axis=1) for each in scores])
        # A tie names no winner, so the worse player goes first.
        ranked = np.take_along_axis(means, np.lexsort((means, -seen)), 1)
        passed_over = ranked - np.minimum.accumulate(ranked, axis=1)
        slack = tolerance + 1e-6 * np.abs(means.mean(axis=0)).max()
        winner = ranked.max(axis=1) - ranked[:, 0] <= slack
        rows[n] = {"winner": winner.mean(), "order": (passed_over <= slack).all(axis=1).mean()}
    chances = pd.DataFrame.from_dict(rows, orient="index").rename_axis("runs")
    method = f"The chance that the {statistic} ranks players as their true means do. {method}"
    return noted(chances, method, *notes, *caveats(found), method=method)


def _normal(
    standings: Standings, spread: float | None, rng: np.random.Generator, n: int
) -> tuple[Floats, Iterator[Floats]]:
    """Each study's true means, and for each player its scores as studies × runs."""
    pilot = Pilot.of(standings, spread)
    means, sds = pilot.worlds(rng, STUDIES)
    whole = np.array([sample.error.value * sample.n for sample in standings.players])
    of_days = 0 if spread else np.sqrt(max(np.mean(whole - pilot.variances), 0))
    days = of_days * rng.standard_normal((STUDIES, n))
    each = zip(means.T, sds.T, strict=True)
    return means, (days + rng.normal(mean[:, None], sd[:, None], days.shape) for mean, sd in each)


def _resampled(
    standings: Standings, rng: np.random.Generator, n: int
) -> tuple[Floats, Iterator[Floats]]:
    """The same by the Bayesian bootstrap, with days in common if everyone played them all."""
    table, means, scores = standings.design.sign * standings.scores, [], []
    for place, row in enumerate(table):
        own = row[np.isfinite(row)]
        if place == 0 or np.isnan(table).any():
            weights = rng.dirichlet(np.ones(len(own)), WORLDS)
            drawn = [rng.choice(len(own), (STUDIES // WORLDS, n), p=each) for each in weights]
        means.append(np.repeat(weights @ own, STUDIES // WORLDS))
        scores.append(own[np.concatenate(drawn)])
    return np.transpose(means), iter(scores)
