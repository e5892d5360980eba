"""Who among a store's participants has not finished, and which days a site would give away."""

from __future__ import annotations

from typing import NamedTuple

from santoto.stand.runs.cohort import FOLDER, Cohort
from santoto.stand.runs.header import StandHeader
from santoto.store.loading import Store
from santoto.store.run import Run
from santoto.store.runs import Runs


class Outstanding(NamedTuple):
    """What participants have still to do."""

    people: set[str]  # their codes
    days: set[tuple[int | None, bool]]  # each seed, and whether it draws a `varied` fair

    def shows_a_day(self, run: Run) -> bool:
        """Whether a run's replay or journal would show one of these days."""
        info = run.info
        if not isinstance(info, StandHeader):
            return False
        is_varied = bool(info.rules_data.get("varied"))
        return not self.days.isdisjoint([(info.seed, is_varied), (info.day_seed, is_varied)])


def outstanding(runs: Runs) -> Outstanding:
    """From the runs, and from the cohorts of the stores that hold them."""
    people = {run.info.participant for run in runs if run.status != "finished"}
    days: set[tuple[int | None, bool]] = set()
    for store in {run.file.parent for run in runs if run.file}:
        plans = list(store.glob(f"{FOLDER}/*/cohort.json"))
        stored = Store.at(store).runs if plans else []
        done = {(run.info.participant, run.seed) for run in stored if run.status == "finished"}
        for file in plans:
            plan = Cohort(store, file.parent.name).read().plan
            for code in plan.links:
                left = [seed for seed in plan.seeds if (code, seed) not in done]
                if left == plan.seeds and plan.practice is not None:
                    left.append(plan.practice)
                if left:
                    people.add(code)
                days |= {(seed, bool(plan.rules.get("varied"))) for seed in left}
    return Outstanding(set(filter(None, people)), days)
