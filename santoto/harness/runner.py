"""Playing a batch of runs into a store: scripts in turn, and models side by side."""

from __future__ import annotations

import math
import sys
import threading
import traceback
import warnings
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Never

import pandas as pd
from tqdm.auto import tqdm

from santoto.files import FileError
from santoto.harness.agent import Send
from santoto.harness.budget import Budget, RunSpend, Workload, checked_budget, kind_of_run
from santoto.harness.forecasts import forecast_table, summarise
from santoto.harness.gate import Gate, Paused, Progress
from santoto.models.adapter import Adapter
from santoto.models.faults import Fault
from santoto.store.journal import Journal, Locked, file_name, has_a_whole_line, take_lock
from santoto.store.loading import read_run
from santoto.store.runs import Run, Runs
from santoto.types import Json

CONCURRENCY = 8


@dataclass(frozen=True)
class JobContext:
    """What a job is given to play with: its journal, and an adapter for each workload."""

    journal: Journal
    progress: Progress
    adapters: list[Adapter]
    send: Send


@dataclass(frozen=True)
class Job:
    """One run to be played, and the models that it will pay for."""

    header: Json
    play: Callable[[JobContext], None]
    workloads: Sequence[Workload] = ()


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
        self.store = Path(store).expanduser()
        self.gate = Gate(Budget(checked_budget(budget)))
        limits = concurrency.values() if isinstance(concurrency, Mapping) else [concurrency]
        if not all(isinstance(limit, int) and limit >= 1 for limit in limits):
            raise ValueError(f"concurrency is 1 or more games per provider, not {concurrency!r}.")
        self._concurrency = concurrency
        self._damaged: dict[Path, str] = {}
        guesses: dict[object, float] = {}
        self.entries: list[Entry] = []
        for job in {job.header["id"]: job for job in jobs}.values():
            kind = kind_of_run(job.header)
            if kind not in guesses:
                guesses[kind] = sum(load.cost() for load in job.workloads)
            path = self.store / file_name(job.header)
            self.entries.append(Entry(job, Progress(RunSpend(kind, guesses[kind])), path))

    def stop(self) -> None:
        """Make no further request. Replies on their way are still recorded."""
        self.gate.stop()

    def _look_at_store(self) -> list[Entry]:
        """Note what is finished and spent, and return what is left, started games first."""
        models = {load.model.name: load.model for e in self.entries for load in e.job.workloads}
        stored = self.gate.budget.count(self.store, models) if models else {}
        left = []
        for entry in self.entries:
            # By id, so that a renamed or moved journal is not paid for again.
            entry.path, entry.progress.spend.spent = stored.get(
                entry.job.header["id"], (entry.path, 0.0)
            )
            self._read_back(entry)
            if entry.progress.status not in ("finished", "invalid", "damaged"):
                left.append(entry)
        return sorted(left, key=lambda entry: -entry.progress.spend.spent)

    def _read_back(self, entry: Entry) -> None:
        path = entry.path
        try:
            if path.exists() and has_a_whole_line(path):
                entry.run = read_run(path)
                entry.progress.status = entry.run.status
        except FileError as error:
            self._damaged[path] = str(error)
            entry.run, entry.progress.status = None, "damaged"

    def forecast(self) -> pd.DataFrame:
        """For each player, the runs left and what they may cost."""
        return self._forecast(self._look_at_store())

    def _forecast(self, left: list[Entry]) -> pd.DataFrame:
        games = [(e.job.header["player"], e.job.workloads, e.progress.spend) for e in left]
        return forecast_table(games, self.gate.budget)

    def play(self, progress: bool = True) -> Runs:
        """Play whatever the store does not yet hold, and return all of the batch's runs."""
        with ExitStack() as cleanup:
            left = self._prepare(cleanup)
            paid = [entry for entry in left if entry.adapters]
            if progress and paid:
                print(summarise(self._forecast(paid)))
            bar = cleanup.enter_context(tqdm(total=len(left), unit="run", disable=not progress))
            for entry in left:
                if not entry.adapters:
                    self._play(entry)
                    bar.update()
            self._play_side_by_side(paid, bar, cleanup)
        return Runs([entry.run for entry in self.entries if entry.run], self._damaged)

    def _prepare(self, cleanup: ExitStack) -> list[Entry]:
        """Meet every error that can be met before money is spent."""
        left = self._look_at_store()
        capped = self.gate.budget.limit < math.inf
        adapters: dict[int, Adapter] = {}
        for entry in left:
            for load in entry.job.workloads:
                model = load.model
                if id(model) not in adapters:
                    if capped and math.isnan(load.cost()):
                        raise ValueError(
                            f"A budget needs the price of {model.name}, which no list has. Check "
                            "its spelling, or give dollars per million tokens: "
                            'Model(..., price={"input": 2, "output": 10}), or price=0.'
                        )
                    try:
                        adapters[id(model)] = model.connect()
                    except ValueError as error:
                        raise ValueError(f"{error}{load.advice}") from None
                    cleanup.callback(adapters[id(model)].close)
            entry.adapters = [adapters[id(load.model)] for load in entry.job.workloads]
        if capped and adapters:
            busy = f"Another notebook or process is spending the budget of {self.store}."
            cleanup.callback(take_lock(self.store, "budget", busy).release)
            return self._look_at_store()  # again, now that nobody else can add to it
        return left

    def _play_side_by_side(
        self, entries: list[Entry], bar: tqdm[Never], cleanup: ExitStack
    ) -> None:
        queues: dict[str, deque[Entry]] = defaultdict(deque)
        for entry in entries:
            queues[entry.adapters[0].model.provider].append(entry)
        workers: list[threading.Event] = []  # each is set when its thread is through

        def work(queue: deque[Entry], through: threading.Event) -> None:
            try:
                while entry := _next(queue):
                    self._play(entry)
                    bar.update()
            finally:
                through.set()

        def wait() -> None:
            shown = ""
            for through in workers:
                while not through.wait(0.25):
                    if not bar.disable and (line := self._status_line(entries)) != shown:
                        bar.set_postfix_str(shown := line)

        try:
            for provider, queue in queues.items():
                limit = self._concurrency
                limit = limit if isinstance(limit, int) else limit.get(provider, CONCURRENCY)
                for _ in range(min(limit, len(queue))):
                    through = threading.Event()
                    threading.Thread(target=work, args=(queue, through), daemon=True).start()
                    workers.append(through)
            wait()
        except BaseException:
            self.stop()
            print("Stopping. Waiting for replies that are already paid for.", file=sys.stderr)
            try:
                wait()
            except KeyboardInterrupt:  # the threads still record those replies, if they progress
                later = cleanup.pop_all()
                threading.Thread(target=_close_after, args=(workers, later), daemon=True).start()
            raise
        if entries:
            bar.set_postfix_str(self._status_line(entries))

    def _status_line(self, entries: list[Entry]) -> str:
        budget = self.gate.budget
        line = f"${budget.spent:,.2f}" + (
            f" of ${budget.limit:,.2f}" if budget.limit < math.inf else ""
        )
        if any(math.isnan(entry.progress.spend.guess) for entry in entries):
            line += " and an unknown cost"
        notes = (e.progress.note for e in entries if e.progress.note.startswith("retrying"))
        return f"{line}; {note[:70]}" if (note := next(notes, "")) else line

    def _play(self, entry: Entry) -> None:
        job, progress = entry.job, entry.progress
        try:
            with (
                self.gate.admit(progress, entry.adapters),
                Journal(self.store, job.header, entry.path) as journal,
            ):
                if not journal.ended:
                    progress.status = "playing"
                    _play_into(
                        job,
                        JobContext(
                            journal, progress, entry.adapters, partial(self.gate.send, progress)
                        ),
                    )
                self._read_back(entry)
        except (Paused, Locked, OSError, FileError) as error:
            if isinstance(error, Paused):
                progress.status = "paused" if entry.run else "pending"
            else:
                progress.status = "unfinished" if isinstance(error, Locked) else "failed"
            last = {"status": progress.status, "reason": str(error)}
            before = entry.run or Run(job.header, None, None, [])
            entry.run = Run(before.header, last, before.path, before.events)
        progress.note = (entry.run.reason if entry.run else "") or ""


def _play_into(job: Job, context: JobContext) -> None:
    try:
        job.play(context)
    except Paused as pause:
        context.journal.stop("paused", str(pause))
    except Fault as fault:
        context.journal.stop("failed", str(fault))
    except (Exception, SystemExit) as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        where = f"in {frame.name}, line {frame.lineno}"
        context.journal.stop("failed", f"{type(error).__name__}: {error} ({where})")


def _next(queue: deque[Entry]) -> Entry | None:
    try:
        return queue.popleft()
    except IndexError:
        return None


def _close_after(workers: list[threading.Event], cleanup: ExitStack) -> None:
    with cleanup:
        for through in workers:
            through.wait()


def warn_of_trouble(runs: Runs) -> Runs:
    """Say once for each reason which runs have no score."""
    for reason in runs.damaged.values():
        warnings.warn(f"Skipped {reason}", stacklevel=3)
    reasons = Counter((run.status, run.reason) for run in runs if run.status != "finished")
    for (status, why), count in reasons.items():
        warnings.warn(f"{count} run(s) {status}: {why}", stacklevel=3)
    return runs
