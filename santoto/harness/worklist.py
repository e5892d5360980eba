"""A batch's jobs set against its store: what is finished, what was spent, and what is left."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from santoto.files import FileError
from santoto.harness.budget import Budget, RunSpend, Workload, cost_group, size_of
from santoto.harness.gate import Progress
from santoto.harness.jobs import Job
from santoto.harness.roster import Roster
from santoto.harness.upkeep import PriceList, prices_of
from santoto.models.adapter import Adapter
from santoto.store.events import StopEvent
from santoto.store.journal import unsaved
from santoto.store.journalfile import Missing, NeverBegun
from santoto.store.loading import DamagedRun, Store, read_run
from santoto.store.naming import row_names
from santoto.store.run import Run
from santoto.store.runs import Runs, renamed
from santoto.store.summary import settled


@dataclass
class Entry:
    """A job and what has become of it."""

    job: Job
    progress: Progress
    path: Path
    run: Run | None = None
    adapters: list[Adapter] = field(default_factory=list)

    def read(self) -> None:
        """Take its run as the journal now has it."""
        self._note(read_run(self.path, like=self.run))

    def note_stop(self, status: Any, why: object) -> None:
        """Say why the run got no further, where that could not be written to its journal."""
        run = self.run or Run(self.job.header, None, None, events=[])
        with suppress(FileError):  # it may have got further since it was last read
            run = read_run(self.path, like=self.run)
        log = settled(run.log + [event for event in unsaved(self.path) if event not in run.log])
        self._note(Run(run.info, StopEvent(status=status, reason=str(why)), run.path, log))

    def _note(self, run: Run) -> None:
        self.run, self.progress.status, self.progress.note = run, run.status, run.reason or ""


class Worklist:
    """It keeps the budget's count of what the store has cost, and changes no run."""

    def __init__(self, jobs: Sequence[Job], store: Path, budget: Budget) -> None:
        self.entries: list[Entry] = []
        self.stored = Store()
        self.prices = PriceList(load.model for job in jobs for load in job.workloads)
        self._jobs, self._store, self._budget = jobs, store, budget
        self._damaged: dict[Path, str] = {}
        self._guesses: dict[object, RunSpend] = {}
        self._costs: dict[Run, float] = {}

    def begin(self, may_replay: bool) -> list[Entry]:
        """Settle who each player is, and return what is left."""
        self.entries = []
        self._read_store()
        roster = Roster(self.stored, self._store, may_replay)
        return self.left_of(self.add(roster.identified(self._jobs)))

    def look_again(self) -> list[Entry]:
        """What is left, now that the store may have changed."""
        self._read_store()
        return self.left_of(self.entries)

    def _read_store(self) -> None:
        self.stored = Store.at(self._store)
        if any(job.workloads for job in self._jobs):
            self._costs = {run: self.prices.spent_on(run) for run in self.stored.runs}
            self._budget.count(self._costs)

    def add(self, jobs: Sequence[Job]) -> list[Entry]:
        """Make an entry for each distinct job."""
        added = []
        for job in {job.header.key: job for job in jobs}.values():
            if prices := prices_of(load.model for load in job.workloads):
                job = replace(job, header=job.header.model_copy(update={"prices": prices}))
            added.append(Entry(job, Progress(self._guess(job)), self._store / job.header.file_name))
        self.entries += added
        return added

    def _guess(self, job: Job) -> RunSpend:
        group, loads = cost_group(job.header), job.workloads
        if (alike := (group, size_of(loads))) not in self._guesses:  # since pricing is slow
            guess = sum(load.cost() for load in loads)
            is_priced = any(load.model.has_price for load in loads)
            self._guesses[alike] = RunSpend(group, guess, is_priced=is_priced)
        return replace(self._guesses[alike])

    def left_of(self, entries: list[Entry]) -> list[Entry]:
        """Find each one's run, and return those still to play, with started games first."""
        for entry in entries:
            entry.run = self.stored.find(entry.job.header)
            try:
                entry.path = self.stored.place_for(entry.job.header, self._store)
            except DamagedRun as error:
                self._damaged[error.path], entry.progress.status = str(error), "damaged"
            if entry.run:
                entry.progress.status = entry.run.status
                entry.progress.spend.spent = self._costs.get(entry.run, 0.0)
                entry.progress.spend.progress = _share_played(entry.run)
        over = ("finished", "invalid", "damaged")
        left = [entry for entry in entries if entry.progress.status not in over]
        return sorted(left, key=lambda entry: -entry.progress.spend.spent)

    def runs_of(self, entries: list[Entry]) -> Runs:
        """Their runs, under the names that this batch gives them."""
        runs = [entry.run for entry in entries if entry.run]
        return Runs(renamed(runs, [entry.job.header for entry in entries]), self._damaged)

    def games(self, entries: list[Entry]) -> list[tuple[str, Sequence[Workload], RunSpend]]:
        """What a forecast needs to know of each: its player, workloads and spending so far."""
        headers = [entry.job.header for entry in self.entries]
        names = dict(zip(map(id, self.entries), row_names(headers), strict=True))
        return [(names[id(e)], e.job.workloads, e.progress.spend) for e in entries]

    def refuse_unknown_spending(self) -> None:
        """Raise an error if a damaged file may hide what was paid for."""
        for error in self.stored.damaged.values():
            if isinstance(error, Missing):
                why = "it may hold runs that are already paid for"
            elif self._budget.limit < math.inf and not isinstance(error, NeverBegun):
                why = "the budget cannot count it"
            else:
                continue
            raise FileError(f"{error}. Restore it, or move it out of the store, since {why}.")


def _share_played(run: Run) -> float:
    first, last = run.info.start_turn, run.info.last_turn
    if last is None or run.status == "finished":
        return 0.0
    return max(len(run.records) - first, 0) / (last + 1 - first)
