"""Spending a budget where it decides the question."""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pandas as pd
from tqdm.auto import tqdm

from santoto.display import dollars
from santoto.harness.jobs import Job
from santoto.harness.roster import Roster
from santoto.harness.runner import Batch, warn_of_trouble
from santoto.stats.verdicts import PILOT, Verdict
from santoto.store.loading import Store
from santoto.store.run import frame
from santoto.store.runs import Runs
from santoto.types import Json


@dataclass(frozen=True, repr=False)
class Study:
    """What `settle` found: the runs that it bought, and what they establish.

    - `sentence` is the result in words, with its goal, setting and cost. Quote this.
    - `goal` is the question that was asked: `"winner"` or `"order"`.
    - `verdict` is the `Verdict` on the runs. `verdict.settled` says whether the goal was reached,
      and `verdict.leader` who is ahead.
    - `runs` holds the runs, and `table` has a row for each.

    A study can be passed wherever runs or a table go. The results decided how many runs were
    bought, so an ordinary interval from them is labelled as nominal: its 95% is not guaranteed.
    """

    runs: Runs
    verdict: Verdict
    sentence: str
    goal: str

    @property
    def table(self) -> pd.DataFrame:
        """The runs' table, marked as `adaptive`."""
        return self.runs.table.assign(adaptive=True)

    def __repr__(self) -> str:
        return f"{self.sentence}\n{self.verdict.method}"


@dataclass(frozen=True)
class Question:
    """What a benchmark asks `settle` to decide. Every player meets the occasions in one order."""

    jobs_on: Callable[[int], list[Job]]  # for the occasion in that place, a job for each player
    occasions: int  # the most that any player is given
    ask: Callable[..., Verdict]  # of a table, and of who is `retired`
    run: str  # the benchmark's word for one
    setting: str  # such as its rules
    limit: str  # what sets the number of occasions


def settle(
    question: Question,
    store: Path,
    budget: float | None,
    concurrency: int | Mapping[str, int],
    progress: bool,
) -> Study:
    """Play a pilot, and then whoever the verdict asks for, until it asks for nobody."""
    stored = Store.at(store)
    rounds = Rounds(question, Roster(stored, store, may_replay=True))
    batch = Batch(rounds.first(stored), store, budget, concurrency)
    with tqdm(unit="run", disable=not progress) as bar:

        def then(bought: Runs) -> list[Job]:
            bar.update(len(bought))
            bar.set_postfix_str(dollars(batch.gate.budget.spent))
            return rounds.after(bought)

        runs = warn_of_trouble(batch.play(progress=False, then=then))
    named = zip(runs.labels, runs, strict=True)
    retired = [name for name, run in named if run.info.variant in rounds.retired]
    verdict = question.ask(runs.table, retired=retired)
    basis = (
        f"This rests on {runs.table['score'].count()} {question.run}s, costing {_cost(runs)}, "
        f'with the goal "{verdict.goal}" and {question.setting}.'
    )
    sentence = " ".join(filter(None, [basis, verdict.sentence, rounds.why_stopped]))
    return Study(runs, verdict, sentence, verdict.goal)


def _cost(runs: Runs) -> str:
    """Of the players, and of any model that played opposite them."""
    costs = runs.table.filter(regex="^(user_)?cost_usd$").to_numpy(float)
    estimated = runs.table.filter(regex="^(user_)?cost_estimated_usd$").sum().sum()
    if (unknown := pd.isna(costs)).all():
        return "an unknown amount"
    words = dollars(costs[~unknown].sum())
    words += f" ({dollars(estimated)} of it estimated)" if estimated else ""
    return f"{words} and more for a model without a price" if unknown.any() else words


class Rounds:
    """Chooses each round's runs. It keeps the table's rows, so that no journal is read twice."""

    def __init__(self, question: Question, roster: Roster) -> None:
        self._question, self._roster = question, roster
        self._jobs_on = cache(self._identified)
        self._played = dict.fromkeys(self._jobs_on(0), PILOT)  # occasions, by variant
        if len(self._played) < 2:
            raise ValueError("A ranking needs at least two players.")
        self._rows: list[Json] = []
        self.why_stopped = ""

    def _identified(self, place: int) -> dict[str, Job]:
        jobs = self._roster.identified(self._question.jobs_on(place))
        marked = (dataclasses.replace(j, header=j.header.changed(adaptive=True)) for j in jobs)
        return {job.header.variant: job for job in marked}

    @property
    def retired(self) -> list[str]:
        """The variants that may play no more."""
        return [name for name, count in self._played.items() if count >= self._question.occasions]

    def first(self, stored: Store) -> list[Job]:
        """The pilot, and whatever the store holds of the runs that follow it."""
        played = self._played
        for name in played:
            for place in range(self._question.occasions):
                if place >= PILOT and not stored.find(self._jobs_on(place)[name].header):
                    break
                played[name] = max(place + 1, PILOT)
        places = itertools.product(range(max(played.values())), played)
        return [self._jobs_on(place)[name] for place, name in places if place < played[name]]

    def after(self, bought: Runs) -> list[Job]:
        """The next round, or none. An invalid run is nobody's fault, and stops nothing."""
        self._rows += [run.row | {"player": run.info.variant} for run in bought]
        failed = [run.reason for run in bought if run.status not in ("finished", "invalid")]
        if trouble := [*bought.damaged.values(), *failed]:
            self.why_stopped = f"Stopped early: {trouble[0]}."
            return []
        verdict = self._question.ask(frame(self._rows), retired=self.retired)
        if self.retired and not verdict.settled and not verdict.next:
            self.why_stopped = f"Stopped at {self._question.limit}."
        jobs = [self._jobs_on(self._played[name])[name] for name in verdict.next]
        self._played |= {name: self._played[name] + 1 for name in verdict.next}
        return jobs
