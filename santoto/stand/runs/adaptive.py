"""Spending a budget where it decides the question."""

from __future__ import annotations

import dataclasses
import itertools
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Annotated

import pandas as pd
from pydantic import Field, SkipValidation
from tqdm.auto import tqdm

from santoto import stats
from santoto.arguments import Folder, Probability, checked, takes
from santoto.harness import grid
from santoto.harness.jobs import Job
from santoto.harness.roster import Roster
from santoto.harness.runner import CONCURRENCY, Batch, warn_of_trouble
from santoto.stand.analysis.simulation import simulate
from santoto.stand.analysis.yardstick import control_on, share_of_reference
from santoto.stand.players.baselines import PLAYERS
from santoto.stand.rules import Rules
from santoto.stand.rulesfile import RulesLike
from santoto.stand.runs.conditions import Prompts, conditions
from santoto.stand.runs.playing import Contest
from santoto.stand.runs.running import STORE
from santoto.stats.allocation import PILOT, both_bounds
from santoto.stats.means import Bounds
from santoto.stats.planning import Goal, Tolerance
from santoto.stats.samples import FEWEST
from santoto.store.loading import Store
from santoto.store.run import Run
from santoto.store.runs import Runs

LARGEST_SHARE = 10  # a bound beyond this was surely meant in euros or in points
MaxSeeds = Annotated[int, Field(ge=PILOT), takes(f"a number of days, {PILOT} or more")]


@dataclass(frozen=True, repr=False)
class Study:
    """What `settle` found: the games that it bought, and what they establish.

    - `sentence` is the result in words, with its goal, rules and cost. Quote this.
    - `goal` is the question that was asked: `"winner"` or `"order"`.
    - `verdict` is the `Verdict` on the games. `verdict.settled` says whether the goal was reached,
      and `verdict.leader` who is ahead.
    - `runs` holds the games, and `table` has a row for each.
    - `in_shares` says whether scores were compared as shares of the reference's, and not in euros.
    - `controls` gives, by seed, the control variate that the verdict was offered, if any. See
      `with_control`.

    A study can be passed wherever runs or a table go. The results decided how many games were
    bought, so an ordinary interval from them is labelled as nominal: its 95% is not guaranteed.
    """

    runs: Runs
    verdict: stats.Verdict
    sentence: str
    controls: Mapping[int, float] | None = None
    in_shares: bool = False
    goal: str = "winner"

    @property
    def table(self) -> pd.DataFrame:
        """The runs' table, with the scores that the verdict used, and marked as `adaptive`."""
        return _marked(_table_of(self.runs, self.in_shares), self.controls)

    def __repr__(self) -> str:
        return "\n".join(filter(None, [self.sentence, self.verdict.method]))


def _table_of(runs: Runs, in_shares: bool) -> pd.DataFrame:
    return share_of_reference(runs) if in_shares else runs.table


def _marked(table: pd.DataFrame, controls: Mapping[int, float] | None) -> pd.DataFrame:
    table = table.assign(adaptive=True)
    return table.assign(control_variate=table["seed"].map(controls)) if controls else table


@checked
def settle(
    players: object,
    tolerance: Tolerance,
    goal: Goal = "winner",
    *,
    budget: SkipValidation[float | None],
    rules: SkipValidation[RulesLike] = "classic",
    store: Folder = STORE,
    max_seeds: MaxSeeds = 200,
    level: Probability = 0.95,
    bounds: Bounds | None = None,
    language: str = "en",
    prompt: SkipValidation[Prompts] = None,
    concurrency: SkipValidation[int | Mapping[str, int]] = CONCURRENCY,
    progress: bool = True,
) -> Study:
    """Buy games one round at a time, only where they matter, until the question is settled.

    - `tolerance` is the largest gap in mean score that you do not care about, in euros. Under
      `varied`, one below 1 is a share of the reference's score, such as 0.05 for five points.
    - `goal` is `"winner"`, to name a player whom no other beats by more than the tolerance; or
      `"order"`, to rank every pair that is further apart than that.
    - `budget` is a cap in dollars on all that the store has cost, as for `run`. With `None`,
      the store's last cap holds, or else the forecast of the first round that is left.
    - `max_seeds` is the most days that any player is given.
    - `level` is the confidence level of the verdict.
    - `bounds` is the lowest and highest possible score, for a verdict that allows for collapses.
      They are in the same unit as the tolerance.
    - The other arguments are as for `run`, with one set of rules.

    Each player plays seeds 0, 1 and 2, and then the following ones as needed, so that their games
    pair. Such games already in the store count. Call it again, perhaps with more money, to go on.

    Returns a `Study`, whose `sentence` says what was established and what was not.
    """
    widest = max(map(abs, both_bounds(bounds, [])))
    studied, players = conditions(rules, prompt, language), grid.entrants(players, PLAYERS)
    if len({condition.rules.name for condition in studied}) > 1:
        raise ValueError("Players are ranked within one set of rules, so settle one at a time.")

    store = Path(store)
    stored = Store.at(store)
    roster = Roster(stored, store, may_replay=True)

    @cache
    def jobs_on(seed: int) -> dict[str, Job]:
        jobs = roster.identified(
            grid.jobs_of(players, [(seed, 0)], [Contest(c, {}) for c in studied])
        )
        marked = (dataclasses.replace(j, header=j.header.changed(adaptive=True)) for j in jobs)
        return {job.header.variant: job for job in marked}

    ask = partial(stats.verdict, tolerance=tolerance, goal=goal, level=level, bounds=bounds)
    rules = studied[0].rules
    in_shares = rules.varied and tolerance < 1
    if in_shares and LARGEST_SHARE < widest < math.inf:
        raise ValueError(
            f"A tolerance below 1 compares shares of the reference's score, so give bounds as "
            f"shares too, such as (-0.5, 1.5), not {bounds!r}."
        )
    control_rules = rules if bounds is None and not in_shares else None
    rounds = Rounds(jobs_on, ask, max_seeds, control_rules, in_shares)
    batch = Batch(rounds.first(stored), store, budget, concurrency)
    with tqdm(unit="run", disable=not progress) as bar:

        def then(bought: Runs) -> list[Job]:
            bar.update(len(bought))
            bar.set_postfix_str(f"${batch.gate.budget.spent:,.2f}")
            return rounds.after(bought)

        runs = warn_of_trouble(batch.play(progress=False, then=then))
    variants = map(rounds.variant_of, runs)
    retired = [name for name, v in zip(runs.labels, variants, strict=True) if v in rounds.retired]
    verdict = ask(_marked(_table_of(runs, in_shares), rounds.controls), retired=retired)
    basis = (
        f"This rests on {runs.table['score'].count()} games, costing {_cost(runs)}, "
        f'with the goal "{goal}" and the rules "{rules.name}".'
    )
    sentence = " ".join(filter(None, [basis, verdict.sentence, rounds.why_stopped]))
    return Study(runs, verdict, sentence, rounds.controls, in_shares, goal)


def _cost(runs: Runs) -> str:
    costs, estimated = runs.table["cost_usd"], runs.table["cost_estimated_usd"].sum()
    if costs.isna().all():
        return "an unknown amount"
    words = f"${costs.sum():,.2f}" + (f" (${estimated:,.2f} of it estimated)" if estimated else "")
    return f"{words} and more for a model without a price" if costs.isna().any() else words


class Rounds:
    """Chooses each round's games. It keeps only what a verdict needs, so that rounds stay quick."""

    def __init__(
        self,
        jobs_on: Callable[[int], dict[str, Job]],
        ask: Callable[..., stats.Verdict],
        max_seeds: int,
        control_rules: Rules | None,
        in_shares: bool,
    ) -> None:
        self._jobs_on, self._ask, self._max_seeds = jobs_on, ask, max_seeds
        self._control_rules, self._in_shares = control_rules, in_shares
        self._played = dict.fromkeys(jobs_on(0), PILOT)  # seeds, by variant
        if len(self._played) < 2:
            raise ValueError("A ranking needs at least two players.")
        self._variants: dict[str, str] = {}  # by a stored run's id
        self._rows: list[tuple[object, ...]] = []
        self.controls: dict[int, float] = {}
        self.why_stopped = ""

    def variant_of(self, run: Run) -> str:
        """A run of format 1 names its player differently."""
        return self._variants.get(run.info.id, run.info.variant)

    @property
    def retired(self) -> list[str]:
        """The variants that may play no more."""
        return [name for name, seeds in self._played.items() if seeds >= self._max_seeds]

    def first(self, stored: Store) -> list[Job]:
        """The pilot, and whatever the store holds of the games that follow it."""
        played = self._played
        for name in played:
            for seed in itertools.count():
                if run := stored.find(self._jobs_on(seed)[name].header):
                    self._variants[run.info.id] = name
                elif seed >= PILOT:
                    played[name] = seed
                    break
        seeds = range(max(played.values()))
        return [self._jobs_on(s)[name] for s in seeds for name in played if s < played[name]]

    def after(self, bought: Runs) -> list[Job]:
        """The next round, or none."""
        for run in bought:
            score = run.score
            if self._in_shares and score is not None and run.seed is not None:
                score /= simulate("baseline/reference", run.seed, run.rules)[0]
            self._rows.append((self.variant_of(run), run.seed, score, run.summary["cost_usd"]))
        if trouble := [*bought.damaged.values(), *(r.reason for r in bought if r.score is None)]:
            self.why_stopped = f"Stopped early: {trouble[0]}."
            return []
        seeds = max(self._played.values())
        if self._control_rules and seeds >= FEWEST:
            new = range(len(self.controls), seeds)
            self.controls.update(zip(new, control_on(new, self._control_rules), strict=True))
        table = pd.DataFrame(self._rows, columns=["player", "seed", "score", "cost_usd"])
        verdict = self._ask(_marked(table, self.controls), retired=self.retired)
        if not verdict.settled and not verdict.next:
            self.why_stopped = f"Stopped at max_seeds={self._max_seeds}."
        jobs = [self._jobs_on(self._played[name])[name] for name in verdict.next]
        self._played |= {name: self._played[name] + 1 for name in verdict.next}
        return jobs
