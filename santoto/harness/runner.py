"""Playing a batch of runs into a store: scripts in turn, and models side by side."""

from __future__ import annotations

import errno
import math
import sys
import threading
import traceback
import warnings
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Annotated, Literal, Never, TypeVar

import pandas as pd
from pydantic import SkipValidation
from tqdm.auto import tqdm

from santoto.arguments import Count, Folder, checked, takes
from santoto.display import dollars
from santoto.files import FileError
from santoto.harness import upkeep
from santoto.harness.budget import (
    Budget,
    Dollars,
    Workload,
    forecast_table,
    summarise,
    top_of_forecast,
)
from santoto.harness.gate import Gate, Paused
from santoto.harness.independence import Independence
from santoto.harness.jobs import Job, JobContext, note_states
from santoto.harness.worklist import Entry, Worklist
from santoto.models.access import PROVIDERS
from santoto.models.adapter import Adapter
from santoto.models.faults import Fault
from santoto.store.events import StopEvent, bills_in
from santoto.store.journal import FileJournal, Journal, JournalFull, Locked, take_lock, unsaved
from santoto.store.journalfile import NeverBegun
from santoto.store.loading import read_run
from santoto.store.notes import edited_notes, read_notes
from santoto.store.runs import Runs
from santoto.store.summary import spent_in
from santoto.types import plain

CONCURRENCY = 8
Concurrency = Annotated[
    Count | Mapping[Literal[*PROVIDERS], Count],  # type: ignore[valid-type]
    takes(f"1 or more games, or a mapping to that from providers ({', '.join(PROVIDERS)})"),
]
Item = TypeVar("Item")
TICK_SECONDS = 0.25


class Batch:
    """A grid of runs. Making one spends nothing; `play` does, and `stop` ends that."""

    @checked
    def __init__(
        self,
        jobs: SkipValidation[Sequence[Job]],
        store: Folder,
        budget: Dollars | None = None,
        concurrency: Concurrency = CONCURRENCY,
    ) -> None:
        self.store = Path(store)
        self._given_budget = budget
        self.gate = Gate(Budget(math.inf if budget is None else budget))
        self._jobs, self._concurrency = jobs, concurrency
        self._work = Worklist(jobs, self.store, self.gate.budget)
        self._adapters: dict[int, Adapter] = {}
        self._independence = Independence()

    @property
    def entries(self) -> list[Entry]:
        """Each job and what has become of it, once `forecast` or `play` has looked."""
        return self._work.entries

    @property
    def unsaved_replies(self) -> int:
        """How many paid replies are only in this process's memory."""
        return sum(len(bills_in(unsaved(entry.path))) for entry in self.entries)

    def stop(self) -> None:
        """Make no further request. Replies on their way are still recorded."""
        self.gate.stop()

    def forecast(self) -> pd.DataFrame:
        """For each player, the runs left and what they may cost. It runs no code of the user's."""
        left = self._work.begin(may_replay=False)
        return forecast_table(self._work.games(left), self.gate.budget)

    def play(
        self, progress: bool = True, then: Callable[[Runs], Sequence[Job]] | None = None
    ) -> Runs:
        """Play whatever the store does not yet hold, and return all of the batch's runs.

        `then` is given each round's runs, and returns more jobs for the same players, or none.
        """
        work = self._work
        with ExitStack() as cleanup:
            cleanup.callback(self._adapters.clear)
            cleanup.callback(self._remember_a_reached_forecast)
            cleanup.callback(note_states, self._jobs)
            self._play_round(self._prepare(cleanup, goes_on=then is not None), progress, cleanup)
            entries = list(work.entries)
            while then and (entries := work.add(then(work.runs_of(entries)))):
                self._play_round(work.left_of(entries), progress, cleanup)
        return work.runs_of(work.entries)

    def _prepare(self, cleanup: ExitStack, goes_on: bool) -> list[Entry]:
        """Check prices, locks and keys, bring the store up to date, and return what is left."""
        work, budget = self._work, self.gate.budget
        cap = read_notes(self.store).budget if self._given_budget is None else self._given_budget
        budget.limit, budget.is_given = math.inf if cap is None else cap, cap is not None
        left = work.begin(may_replay=True)
        loads = [load for e in (work.entries if goes_on else left) for load in e.job.workloads]
        if loads and budget.limit < math.inf:
            _check_prices(loads)
            busy = f"Another notebook or process is spending the budget of {self.store}."
            with self._stopping_if_unwritable():
                cleanup.callback(take_lock(self.store, "budget", busy).release)
            left = work.look_again()  # now that nobody else can add to it
        if loads:
            work.refuse_unknown_spending()
        self._connect(left, cleanup)  # so that a missing key changes nothing
        with self._stopping_if_unwritable():
            if self._given_budget is not None:
                self._remember(self._given_budget)
            wanted = [entry.job.header for entry in work.entries]
            if upkeep.bring_up_to_date(work.stored.runs, wanted, work.prices):
                left = work.look_again()
        for path in (entry.path for entry in left):
            if isinstance(work.stored.damaged.get(path), NeverBegun):
                warnings.warn(
                    f"{path} has only part of a header, so it starts again.", stacklevel=4
                )
        return left

    def _play_round(self, left: list[Entry], progress: bool, cleanup: ExitStack) -> None:
        self._connect(left, cleanup)
        paid, budget = [entry for entry in left if entry.adapters], self.gate.budget
        needs_a_cap = paid and not budget.is_given and budget.limit == math.inf
        if needs_a_cap:
            budget.limit = budget.spent + top_of_forecast(self._work.games(paid), budget)
        if progress and paid:
            print(summarise(forecast_table(self._work.games(paid), budget)))
            if needs_a_cap and budget.limit > budget.spent:
                print(
                    f"No budget was given, so it pauses at {dollars(budget.limit - budget.spent)}."
                )
        with tqdm(total=len(left), unit="run", disable=not progress) as bar:
            for entry in left:
                if not entry.adapters:
                    self._play(entry, bar)
            self._play_side_by_side(paid, bar, cleanup)
        with suppress(Locked):  # another process has it, and will find the same
            self._withdraw_unsound_scores(paid)

    def _withdraw_unsound_scores(self, entries: list[Entry]) -> None:
        played = [entry for entry in entries if entry.run and entry.path.exists()]
        changed = self._independence.withdraw_entangled()
        for entry in played:
            for adapter in (each for each in entry.adapters if each.findings.problem):
                changed |= upkeep.take_back_spoilt_replies(read_run(entry.path), adapter)
        for entry in played if changed else ():
            entry.read()

    def _remember(self, cap: float) -> None:
        if read_notes(self.store).budget != cap:
            with edited_notes(self.store) as notes:
                notes.budget = cap

    def _remember_a_reached_forecast(self) -> None:
        """Or else running the cell again would spend as much again."""
        if self.gate.budget.was_reached and not self.gate.budget.is_given:
            with suppress(OSError):
                self._remember(self.gate.budget.limit)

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
        line = dollars(budget.spent)
        if budget.limit < math.inf:
            line += f" of {dollars(budget.limit)}"
        if any(math.isnan(entry.progress.spend.guess) for entry in entries):
            line += " and an unknown cost"
        elif any(entry.run and entry.run.summary.get("cost_estimated_usd") for entry in entries):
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
                    self._play_into(journal, entry)
                entry.read()  # since the gate reads its status as the run leaves
        except Paused as pause:
            entry.note_stop("paused" if entry.run else "pending", pause)
        except Locked as error:
            entry.note_stop("unfinished", error)
        except FileError as error:
            entry.note_stop("failed", error)
        except OSError as error:
            self._stop_for(error)
            entry.note_stop("paused", self.gate.stopped)
        if progress.status in ("finished", "invalid"):
            bar.update()

    def _play_into(self, journal: Journal, entry: Entry) -> None:
        job, progress = entry.job, entry.progress
        journal.on_bill = lambda: self.gate.count(progress.spend, spent_in(journal.events))
        context = JobContext(journal, progress, entry.adapters, partial(self.gate.send, progress))
        try:
            if job.script:
                self._independence.play(job, context, self._work.stored.runs)
            else:
                job.play(context)
            return
        except Paused as pause:
            stop = StopEvent(status="paused", reason=str(pause))
        except (Fault, JournalFull) as fault:
            stop = StopEvent(status="failed", reason=job.without_keys(str(fault)))
        except (Exception, SystemExit) as error:
            if journal.failure:  # the disk's fault, whoever's code it passed through
                raise journal.failure from None
            frame = traceback.extract_tb(error.__traceback__)[-1]
            reason = f"{type(error).__name__}: {error} (in {frame.name}, line {frame.lineno})"
            stop = StopEvent(
                status="failed", reason=plain(job.without_keys(reason[:5_000])[:1_000])
            )
        if not journal.ended:  # a player may raise after its last call has closed the run
            journal.append(stop)

    @contextmanager
    def _stopping_if_unwritable(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self._stop_for(error)

    def _stop_for(self, error: OSError) -> None:
        is_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        advice = "Make room" if is_full else "Make it writable, or copy it to a folder that is"
        self.gate.stop(
            f"{self.store} cannot be written ({error.strerror}), so all spending stopped. "
            f"{advice}, and run again"
        )


def _check_prices(loads: Sequence[Workload]) -> None:
    for load in {id(load.model): load for load in loads}.values():
        if math.isnan(load.cost()):
            raise ValueError(
                f"A budget needs the price of {load.model.name}, which no list has. Check "
                "its spelling, or give dollars per million tokens: "
                'Model(..., price={"input": 2, "output": 10}), or price=0.'
            )


def warn_of_trouble(runs: Runs) -> Runs:
    """Say once for each reason which runs have no score, or one that is in doubt."""
    for reason in runs.damaged.values():
        warnings.warn(f"Skipped {reason}", stacklevel=3)
    reasons = Counter((run.status, run.reason) for run in runs if run.status != "finished")
    for (status, why), count in reasons.items():
        warnings.warn(f"{count} run(s) {status}: {why}", stacklevel=3)
    if held := sum(len(bills_in(unsaved(run.path))) for run in runs if run.path):
        warnings.warn(
            f"{held} paid reply(s) could not be saved. This process keeps them for its next run; "
            "once it ends, they count at an estimate and are asked for again.",
            stacklevel=3,
        )
    for doubt, count in Counter(doubt for run in runs for doubt in run.doubts).items():
        warnings.warn(f"{count} run(s): {doubt}", stacklevel=3)
    return runs


def work_through(
    lanes: Iterable[tuple[deque[Item], int]],
    work: Callable[[Item], object],
    tick: Callable[[], object],
    stop: Callable[[], object],
    cleanup: ExitStack,
) -> None:
    """Empty each queue with its number of threads, calling `tick` while waiting.

    An interrupt calls `stop` and waits on. A second one leaves `cleanup` until the threads end.
    """
    finished: list[threading.Event] = []

    def drain(queue: deque[Item], done: threading.Event) -> None:
        try:
            while (item := _next(queue)) is not None:
                work(item)
        finally:
            done.set()

    def wait() -> None:
        for done in finished:
            while not done.wait(TICK_SECONDS):
                tick()

    try:
        for queue, threads in lanes:
            for _ in range(min(threads, len(queue))):
                done = threading.Event()
                threading.Thread(target=drain, args=(queue, done), daemon=True).start()
                finished.append(done)
        wait()
    except BaseException:
        stop()
        print("Stopping. Waiting for replies that are already paid for.", file=sys.stderr)
        try:
            wait()
        except KeyboardInterrupt:  # the threads still record those replies, if they live
            later = cleanup.pop_all()
            threading.Thread(target=_close_after, args=(finished, later), daemon=True).start()
        raise


def _next(queue: deque[Item]) -> Item | None:
    try:
        return queue.popleft()
    except IndexError:
        return None


def _close_after(finished: list[threading.Event], cleanup: ExitStack) -> None:
    with cleanup:
        for done in finished:
            done.wait()
