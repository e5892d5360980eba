"""Spending a budget where it decides the question."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from tqdm.auto import tqdm

from santoto import stats
from santoto.harness import grid
from santoto.harness.jobs import Job
from santoto.harness.runner import CONCURRENCY, Batch, warn_of_trouble
from santoto.stand.players.baselines import PLAYERS
from santoto.stand.rulesfile import RulesLike, as_rules
from santoto.stand.running import STORE, stand_jobs
from santoto.stats.allocation import PILOT
from santoto.stats.planning import checked_question
from santoto.store.loading import Store
from santoto.store.runs import Runs


@dataclass(frozen=True, repr=False)
class Study:
    """The `runs` that were bought, the `verdict` on them, and a `sentence` to quote."""

    runs: Runs
    verdict: stats.Verdict
    sentence: str

    @property
    def table(self) -> pd.DataFrame:
        """The runs' table, marked so that intervals drawn from it are labelled as nominal."""
        return self.runs.table.assign(adaptive=True)

    def __repr__(self) -> str:
        return self.sentence


def settle(
    players: object,
    tolerance: float,
    goal: str = "winner",
    *,
    budget: float | None,
    rules: RulesLike = "classic",
    store: str | Path = STORE,
    max_seeds: int = 200,
    language: str = "en",
    prompt: str | Path | None = None,
    concurrency: int | Mapping[str, int] = CONCURRENCY,
    progress: bool = True,
) -> Study:
    """Play three games each, then keep buying the most informative, until `goal` is settled.

    goal       "winner", or the "order" of all pairs further apart than `tolerance` euros
    budget     a cap in dollars on the store, as in `run`; None for no cap
    max_seeds  no player plays more days than this

    Players take seeds 0, 1, 2… in turn, and such games already in the store count. Call it
    again, perhaps with more money, to go on.
    """
    checked_question(goal, tolerance)
    rules, players = as_rules(rules), grid.entrants(players, PLAYERS)

    def jobs_on(seed: int) -> dict[str, Job]:
        jobs = stand_jobs(players, [(seed, 0)], rules, language, prompt)
        marked = (dataclasses.replace(j, header=j.header.changed(adaptive=True)) for j in jobs)
        return {job.header.variant: job for job in marked}

    played = dict.fromkeys(jobs_on(0), PILOT)
    if len(played) < 2:
        raise ValueError("A ranking needs at least two players.")
    current = {job.header.former_setup_id: variant for variant, job in jobs_on(0).items()}
    stored = Store.at(Path(store).expanduser())
    for variant in played:
        while stored.find(jobs_on(played[variant])[variant].header):
            played[variant] += 1
    jobs = [
        job
        for seed in range(max(played.values()))
        for variant, job in jobs_on(seed).items()
        if seed < played[variant]
    ]
    runs, stopped = Runs([]), ""
    with tqdm(unit="run", disable=not progress) as bar:
        while not stopped:
            batch = Batch(jobs, store, budget, concurrency)
            bought = warn_of_trouble(batch.play(progress=False))
            runs += bought
            bar.update(len(bought))
            bar.set_postfix_str(f"${batch.gate.budget.spent:,.2f}")
            variant_of = {
                label: current.get(run.info.setup_id, run.info.variant)
                for label, run in zip(runs.labels, runs, strict=True)
            }
            retired = [name for name, variant in variant_of.items() if played[variant] >= max_seeds]
            verdict = stats.verdict(runs, tolerance, goal, retired=retired)
            wanted = [variant_of[name] for name in verdict.next if name not in retired]
            if verdict.settled:
                break
            if trouble := [
                *bought.damaged.values(),
                *(r.reason for r in bought if r.score is None),
            ]:
                stopped = f" Stopped early: {trouble[0]}."
            elif not wanted:
                stopped = f" Stopped at max_seeds={max_seeds}."
            jobs = [jobs_on(played[variant])[variant] for variant in wanted]
            played |= {variant: played[variant] + 1 for variant in wanted}
    cost = runs.table["cost_usd"].sum(skipna=False)
    bill = "an unknown amount" if pd.isna(cost) else f"${cost:,.2f}"
    count = runs.table["score"].count()
    return Study(
        runs, verdict, f"This rests on {count} games, costing {bill}. {verdict.sentence}{stopped}"
    )
