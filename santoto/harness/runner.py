"""Playing a batch of runs into a store: scripts in turn, and models side by side."""

from __future__ import annotations

import math
import traceback
import warnings
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Never

import pandas as pd
from tqdm.auto import tqdm

from santoto.files import FileError, checked_folder
from santoto.harness.budget import Budget, CostGroup, RunSpend, checked_budget, cost_group
from santoto.harness.forecasts import forecast_table, summarise
from santoto.harness.gate import Gate, Paused, Progress
from santoto.harness.jobs import Job, JobContext
from santoto.harness.workers import work_through
from santoto.models.adapter import Adapter
from santoto.models.faults import Fault
from santoto.models.secrets import mask_key_shapes
from santoto.models.settings import PROVIDERS
from santoto.store import registry
from santoto.store.events import StopEvent, bills_in
from santoto.store.journal import FileJournal, JournalFull, Locked, take_lock, unsaved
from santoto.store.journalfile import Missing, NeverBegun
from santoto.store.loading import DamagedRun, Store, read_run
from santoto.store.naming import renamings, row_names
from santoto.store.run import Run
from santoto.store.runs import Runs
from santoto.types import plain

CONCURRENCY = 8


@dataclass
class Entry:
    """A job and what has become of it."""

    job: Job
    progress: Progress
    path: Path
    run: Run | None = None
    adapters: list[Adapter] = field(default_factory=list)


class Batch:
    """A grid of runs. Making one spends nothing; `play` does, and `stop` ends that."""

    def __init__(
        self,
        jobs: Sequence[Job],
        store: str | Path,
        budget: float | None = None,
        concurrency: int | Mapping[str, int] = CONCURRENCY,
    ) -> None:
        self.store = checked_folder(store)
        self.gate = Gate(Budget(checked_budget(budget)))
        _check_concurrency(concurrency, jobs)
        self._concurrency = concurrency
        self._stored = Store()
        self._damaged: dict[Path, str] = {}
        self._doubts: list[str] = []
        self._guesses: dict[CostGroup, float] = {}
        self._costs: dict[Run, float] = {}
        self._adapters: dict[int, Adapter] = {}
        self.entries: list[Entry] = []
        self._add(jobs)

    def _add(self, jobs: Sequence[Job]) -> list[Entry]:
        first = len(self.entries)
        for job in {job.header.key: job for job in jobs}.values():
            group = cost_group(job.header)
            if group not in self._guesses:
                self._guesses[group] = sum(load.cost() for load in job.workloads)
            progress = Progress(RunSpend(group, self._guesses[group]))
            self.entries.append(Entry(job, progress, self.store / job.header.file_name))
        return self.entries[first:]

    def stop(self) -> None:
        """Make no further request. Replies on their way are still recorded."""
        self.gate.stop()

    def forecast(self) -> pd.DataFrame:
        """For each player, the runs left and what they may cost."""
        return self._forecast(self._look_at_store())

    def _forecast(self, left: list[Entry]) -> pd.DataFrame:
        headers = [entry.job.header for entry in self.entries]
        names = dict(zip(map(id, self.entries), row_names(headers), strict=True))
        games = [(names[id(e)], e.job.workloads, e.progress.spend) for e in left]
        return forecast_table(games, self.gate.budget)

    def play(
        self, progress: bool = True, then: Callable[[Runs], Sequence[Job]] | None = None
    ) -> Runs:
        """Play whatever the store does not yet hold, and return all of the batch's runs.

        `then` is given each round's runs, and returns more jobs for the same players, or none.
        """
        with ExitStack() as cleanup:
            cleanup.callback(self._adapters.clear)
            entries, left = list(self.entries), self._prepare(cleanup, goes_on=then is not None)
            self._play_round(left, progress, cleanup)
            while then and (entries := self._add(then(self._runs_of(entries)))):
                left = self._left_of(entries)
                self._connect(left, cleanup)
                self._play_round(left, progress, cleanup)
        return self._runs_of(self.entries)

    def _runs_of(self, entries: list[Entry]) -> Runs:
        runs = [entry.run for entry in entries if entry.run]
        wanted = [entry.job.header for entry in entries]
        for place, names in renamings([run.info for run in runs], wanted):
            runs[place] = runs[place].shown_as(**names)
        return Runs(runs, self._damaged)

    def _play_round(self, left: list[Entry], progress: bool, cleanup: ExitStack) -> None:
        paid = [entry for entry in left if entry.adapters]
        if progress and paid:
            print(summarise(self._forecast(paid)))
        with tqdm(total=len(left), unit="run", disable=not progress) as bar:
            for entry in left:
                if not entry.adapters:
                    self._play(entry, bar)
            self._play_side_by_side(paid, bar, cleanup)

    def _look_at_store(self) -> list[Entry]:
        """Note what is finished and spent, and return what is left, started games first."""
        self._stored = Store.at(self.store)
        models = {load.model.name: load.model for e in self.entries for load in e.job.workloads}
        self._costs = self.gate.budget.count(self._stored.runs, models) if models else {}
        return self._left_of(self.entries)

    def _left_of(self, entries: list[Entry]) -> list[Entry]:
        for entry in entries:
            entry.run = self._stored_run(entry.job)
            if entry.run and entry.run.path:
                entry.path, entry.progress.status = entry.run.path, entry.run.status
                entry.progress.spend.spent = self._costs.get(entry.run, 0.0)
                continue
            try:
                entry.path = self._stored.place_for(entry.job.header, self.store)
            except DamagedRun as error:
                self._damaged[error.path], entry.progress.status = str(error), "damaged"
            if isinstance(self._stored.damaged.get(entry.path), NeverBegun):
                self._doubts.append(f"{entry.path} has only part of a header, so it starts again.")
        over = ("finished", "invalid", "damaged")
        left = [entry for entry in entries if entry.progress.status not in over]
        return sorted(left, key=lambda entry: -entry.progress.spend.spent)

    def _stored_run(self, job: Job) -> Run | None:
        header = job.header
        if run := self._stored.find(header):
            if run.info.code and run.info.code != header.code:
                self._doubts.append(
                    f"{header.player} has been edited but states the same version, so its stored "
                    "runs are used. If it plays differently now, give it a new version."
                )
            return run
        # What was free is played again, to be sure. What was paid for is never bought twice.
        if (run := self._stored.find(header, job.doubtful_setup_id)) and bills_in(run.log):
            self._doubts.append(
                f"{header.player} has paid runs in format 1, which cannot tell whether it was "
                "edited since. They are used. If it plays differently now, give it a version."
            )
            return run
        return None

    def _prepare(self, cleanup: ExitStack, goes_on: bool) -> list[Entry]:
        """Check keys, prices, locks and the store before the first paid request."""
        is_capped = self.gate.budget.limit < math.inf
        left = self._look_at_store()
        may_play = self.entries if goes_on else left
        is_paid = any(entry.job.workloads for entry in may_play)
        if is_capped and is_paid:
            self._check_prices(may_play)
            busy = f"Another notebook or process is spending the budget of {self.store}."
            cleanup.callback(take_lock(self.store, "budget", busy).release)
            left = self._look_at_store()  # again, now that nobody else can add to it
        if is_paid:
            self._refuse_unknown_spending(is_capped)
        self._connect(left, cleanup)
        saved, revised = self._save_unsaved_replies(), self._revise_stored_runs()
        if saved or revised:
            left = self._look_at_store()
        for doubt in dict.fromkeys(self._doubts):
            warnings.warn(doubt, stacklevel=4)
        return left

    def _check_prices(self, left: list[Entry]) -> None:
        loads = {id(load.model): load for entry in left for load in entry.job.workloads}
        for load in loads.values():
            if math.isnan(load.cost()):
                raise ValueError(
                    f"A budget needs the price of {load.model.name}, which no list has. Check "
                    "its spelling, or give dollars per million tokens: "
                    'Model(..., price={"input": 2, "output": 10}), or price=0.'
                )

    def _refuse_unknown_spending(self, is_capped: bool) -> None:
        for error in self._stored.damaged.values():
            if isinstance(error, Missing):
                why = "it may hold runs that are already paid for"
            elif is_capped and not isinstance(error, NeverBegun):
                why = "the budget cannot count it"
            else:
                continue
            raise FileError(f"{error}. Restore it, or move it out of the store, since {why}.")

    def _connect(self, left: list[Entry], cleanup: ExitStack) -> None:
        adapters = self._adapters
        for entry in left:
            for load in entry.job.workloads:
                if id(load.model) not in adapters:
                    try:
                        adapters[id(load.model)] = load.model.connect()
                    except ValueError as error:
                        raise ValueError(f"{error}{load.advice}") from None
                    cleanup.callback(adapters[id(load.model)].close)
            entry.adapters = [adapters[id(load.model)] for load in entry.job.workloads]

    def _revise_stored_runs(self) -> bool:
        """Bring labels and grading up to date, for every player in the store alike."""
        revised = False
        for name in {entry.job.header.benchmark for entry in self.entries}:
            wanted = [e.job.header for e in self.entries if e.job.header.benchmark == name]
            runs = [run for run in self._stored.runs if run.info.benchmark == name]
            stored = [run.info for run in runs]
            changes = list(registry.lookup(name).revisions(stored, wanted))
            # A journal of format 1 is not changed merely to note the names of files.
            changes += [
                (place, names)
                for place, names in renamings(stored, wanted)
                if stored[place].format > 1 or "label" in names
            ]
            for place, fields in changes:
                run = runs[place]
                assert run.path is not None
                with FileJournal(run.path, run.info) as journal:
                    journal.revise(fields)
                revised = True
        return revised

    def _play_side_by_side(
        self, entries: list[Entry], bar: tqdm[Never], cleanup: ExitStack
    ) -> None:
        queues: dict[str, deque[Entry]] = defaultdict(deque)
        for entry in entries:
            if not entry.job.one_at_a_time:
                queues[entry.adapters[0].model.provider].append(entry)
        limit = self._concurrency
        lanes = [
            (queue, limit if isinstance(limit, int) else limit.get(provider, CONCURRENCY))
            for provider, queue in queues.items()
        ]
        lanes.append((deque(entry for entry in entries if entry.job.one_at_a_time), 1))

        def show() -> None:
            if entries and not bar.disable and (line := self._status_line(entries)) != bar.postfix:
                bar.set_postfix_str(line)

        work_through(lanes, partial(self._play, bar=bar), show, self.stop, cleanup)
        show()

    def _status_line(self, entries: list[Entry]) -> str:
        budget = self.gate.budget
        line = f"${budget.spent:,.2f}"
        if budget.limit < math.inf:
            line += f" of ${budget.limit:,.2f}"
        if any(math.isnan(entry.progress.spend.guess) for entry in entries):
            line += " and an unknown cost"
        elif any(entry.run and entry.run.summary["cost_usd"] is None for entry in entries):
            line += ", partly estimated"
        stuck = Counter(e.progress.status for e in entries if e.run and e.progress.note)
        for status in ("paused", "pending", "failed"):
            if stuck[status]:
                line += f", {stuck[status]} {status}"
        notes = (e.progress.note for e in entries if e.progress.note.startswith("retrying"))
        return f"{line}; {note[:70]}" if (note := next(notes, "")) else line

    def _play(self, entry: Entry, bar: tqdm[Never]) -> None:
        job, progress = entry.job, entry.progress
        try:
            with (
                self.gate.admit(progress, entry.adapters),
                FileJournal(entry.path, job.header) as journal,
            ):
                if not journal.ended:
                    progress.status = "playing"
                    send = partial(self.gate.send, progress)
                    _play_into(job, JobContext(journal, progress, entry.adapters, send))
                entry.run = _numbered_like(read_run(entry.path), entry.run)
                progress.status = entry.run.status  # which the gate reads as the run leaves it
        except Paused as pause:
            _note_stop(entry, "paused" if entry.run else "pending", pause)
        except Locked as error:
            _note_stop(entry, "unfinished", error)
        except FileError as error:
            _note_stop(entry, "failed", error)
        except OSError as error:
            self._stop_for(error)
            _note_stop(entry, "paused", Paused(self.gate.stopped))
        assert entry.run is not None
        progress.status, progress.note = entry.run.status, entry.run.reason or ""
        if progress.status in ("finished", "invalid"):
            bar.update()

    def _stop_for(self, error: OSError) -> None:
        self.gate.stop(
            f"{self.store} cannot be written ({error.strerror}), so all spending stopped. Make "
            "room, and run again without restarting Python: it holds any reply that was not saved"
        )

    def _save_unsaved_replies(self) -> bool:
        """Write the paid replies that an earlier call could not. Returns whether there were any."""
        waiting = [run for run in self._stored.runs if run.path and unsaved(run.path)]
        for run in waiting:
            assert run.path is not None
            try:
                FileJournal(run.path, run.info).close()
            except OSError as error:
                self._stop_for(error)
        return bool(waiting)


def _check_concurrency(concurrency: object, jobs: Sequence[Job]) -> None:
    limits = concurrency.values() if isinstance(concurrency, Mapping) else [concurrency]
    if not all(isinstance(limit, int) and limit >= 1 for limit in limits):
        raise ValueError(f"concurrency is 1 or more games per provider, not {concurrency!r}.")
    if isinstance(concurrency, Mapping):
        known = {*PROVIDERS, *(load.model.provider for job in jobs for load in job.workloads)}
        if unknown := [name for name in concurrency if name not in known]:
            raise ValueError(
                f"concurrency is set by provider, and {unknown[0]!r} is none. "
                f"Use one of: {', '.join(sorted(known))}."
            )


def _numbered_like(run: Run, before: Run | None) -> Run:
    """A run that was found as another's repeat stays that repeat."""
    if before is None or before is before.stored:
        return run
    return run.shown_as(repeat=before.info.repeat, id=before.info.id, caveat=before.info.caveat)


def _note_stop(entry: Entry, status: Any, why: Exception) -> None:
    """Say why a run got no further, where that could not be written to its journal."""
    before = entry.run or Run(entry.job.header, None, None, events=[])
    with suppress(FileError):  # it may have got further since it was last read
        before = _numbered_like(read_run(entry.path), entry.run)
    log = before.log + [event for event in unsaved(entry.path) if event not in before.log]
    entry.run = Run(before.info, StopEvent(status=status, reason=str(why)), before.path, log)


def _play_into(job: Job, context: JobContext) -> None:
    try:
        job.play(context)
        return
    except Paused as pause:
        stop = StopEvent(status="paused", reason=str(pause))
    except (Fault, JournalFull) as fault:
        stop = StopEvent(status="failed", reason=str(fault))
    except (Exception, SystemExit) as error:
        if context.journal.failure:  # the disk's fault, whoever's code it passed through
            raise context.journal.failure from None
        frame = traceback.extract_tb(error.__traceback__)[-1]
        reason = f"{type(error).__name__}: {error} (in {frame.name}, line {frame.lineno})"
        stop = StopEvent(status="failed", reason=plain(mask_key_shapes(reason)[:1_000]))
    if not context.journal.ended:  # a player may raise after its last call has closed the run
        context.journal.append(stop)


def warn_of_trouble(runs: Runs) -> Runs:
    """Say once for each reason which runs have no score, or one that is in doubt."""
    for reason in runs.damaged.values():
        warnings.warn(f"Skipped {reason}", stacklevel=3)
    reasons = Counter((run.status, run.reason) for run in runs if run.status != "finished")
    for (status, why), count in reasons.items():
        warnings.warn(f"{count} run(s) {status}: {why}", stacklevel=3)
    for doubt, count in Counter(doubt for run in runs for doubt in run.doubts).items():
        warnings.warn(f"{count} run(s): {doubt}", stacklevel=3)
    return runs
