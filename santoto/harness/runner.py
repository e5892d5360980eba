"""Playing a batch of runs into a store: scripts in turn, and models side by side."""

from __future__ import annotations

import errno
import math
import traceback
import warnings
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal, Never

import pandas as pd
from pydantic import SkipValidation
from tqdm.auto import tqdm

from santoto.arguments import Count, Folder, checked, takes
from santoto.files import FileError
from santoto.harness import upkeep
from santoto.harness.budget import (
    Budget,
    Dollars,
    RunSpend,
    Workload,
    cost_group,
    size_of,
)
from santoto.harness.forecasts import forecast_table, summarise, top_of_forecast
from santoto.harness.gate import Gate, Paused, Progress
from santoto.harness.independence import Independence
from santoto.harness.jobs import Job, JobContext, note_states
from santoto.harness.roster import Roster
from santoto.harness.upkeep import PriceList, prices_of
from santoto.harness.workers import work_through
from santoto.models.access import PROVIDERS
from santoto.models.adapter import Adapter
from santoto.models.faults import Fault
from santoto.store.events import StopEvent, bills_in
from santoto.store.journal import FileJournal, Journal, JournalFull, Locked, take_lock, unsaved
from santoto.store.journalfile import Missing, NeverBegun
from santoto.store.loading import DamagedRun, Store, read_run
from santoto.store.naming import renamings, row_names
from santoto.store.notes import edited_notes, read_notes
from santoto.store.run import Run
from santoto.store.runs import Runs
from santoto.store.summary import settled, spent_in
from santoto.types import plain

CONCURRENCY = 8
Concurrency = Annotated[
    Count | Mapping[Literal[*PROVIDERS], Count],  # type: ignore[valid-type]
    takes(f"1 or more games, or a mapping to that from providers ({', '.join(PROVIDERS)})"),
]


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
        self.gate = Gate(Budget(math.inf if self._given_budget is None else self._given_budget))
        self._jobs, self._concurrency = jobs, concurrency
        self._prices = PriceList(load.model for job in jobs for load in job.workloads)
        self._stored = Store()
        self._damaged: dict[Path, str] = {}
        self._doubts: list[str] = []
        self._guesses: dict[object, tuple[float, bool]] = {}
        self._costs: dict[Run, float] = {}
        self._adapters: dict[int, Adapter] = {}
        self._independence = Independence()
        self.entries: list[Entry] = []

    def _add(self, jobs: Sequence[Job]) -> list[Entry]:
        first = len(self.entries)
        for job in {job.header.key: job for job in jobs}.values():
            models, group = [load.model for load in job.workloads], cost_group(job.header)
            if prices := prices_of(models):
                job = replace(job, header=job.header.model_copy(update={"prices": prices}))
            if (alike := (group, size_of(job.workloads))) not in self._guesses:
                guess = sum(load.cost() for load in job.workloads)
                self._guesses[alike] = guess, any(model.has_price for model in models)
            guess, is_priced = self._guesses[alike]
            progress = Progress(RunSpend(group, guess, is_priced=is_priced))
            self.entries.append(Entry(job, progress, self.store / job.header.file_name))
        return self.entries[first:]

    def stop(self) -> None:
        """Make no further request. Replies on their way are still recorded."""
        self.gate.stop()

    def forecast(self) -> pd.DataFrame:
        """For each player, the runs left and what they may cost. It runs no code of the user's."""
        return forecast_table(self._games(self._first_look(may_replay=False)), self.gate.budget)

    def _games(self, left: list[Entry]) -> list[tuple[str, Sequence[Workload], RunSpend]]:
        headers = [entry.job.header for entry in self.entries]
        names = dict(zip(map(id, self.entries), row_names(headers), strict=True))
        return [(names[id(e)], e.job.workloads, e.progress.spend) for e in left]

    def play(
        self, progress: bool = True, then: Callable[[Runs], Sequence[Job]] | None = None
    ) -> Runs:
        """Play whatever the store does not yet hold, and return all of the batch's runs.

        `then` is given each round's runs, and returns more jobs for the same players, or none.
        """
        with ExitStack() as cleanup:
            cleanup.callback(self._adapters.clear)
            cleanup.callback(self._remember_a_reached_forecast)
            cleanup.callback(note_states, self._jobs)
            left = self._prepare(cleanup, goes_on=then is not None)
            entries = list(self.entries)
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
        budget = self.gate.budget
        needs_a_cap = paid and not budget.is_given and budget.limit == math.inf
        if needs_a_cap:
            budget.limit = budget.spent + top_of_forecast(self._games(paid), budget)
        if progress and paid:
            print(summarise(forecast_table(self._games(paid), budget)))
            if needs_a_cap and budget.limit > budget.spent:
                print(f"No budget was given, so it pauses at ${budget.limit - budget.spent:,.2f}.")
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
            entry.run = _numbered_like(read_run(entry.path), entry.run)
            entry.progress.status, entry.progress.note = entry.run.status, entry.run.reason or ""

    def _first_look(self, may_replay: bool) -> list[Entry]:
        """Settle who each player is, and return what is left."""
        stored = Store.at(self.store)
        jobs = Roster(stored, self.store, may_replay).identified(self._jobs)
        self.entries = []
        self._add(jobs)
        return self._look_at(stored)

    def _look_at(self, stored: Store) -> list[Entry]:
        """Note what is finished and spent, and return what is left, started games first."""
        self._stored = stored
        if any(job.workloads for job in self._jobs):
            self._costs = {run: self._prices.spent_on(run) for run in stored.runs}
            self.gate.budget.count(self._costs)
        return self._left_of(self.entries)

    def _left_of(self, entries: list[Entry]) -> list[Entry]:
        for entry in entries:
            entry.run = self._stored.find(entry.job.header)
            if entry.run and entry.run.path:
                entry.path, entry.progress.status = entry.run.path, entry.run.status
                entry.progress.spend.spent = self._costs.get(entry.run, 0.0)
                entry.progress.spend.progress = _share_played(entry.run)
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

    def _prepare(self, cleanup: ExitStack, goes_on: bool) -> list[Entry]:
        """Check keys, prices, locks and the store before the first paid request."""
        cap = read_notes(self.store).budget if self._given_budget is None else self._given_budget
        budget = self.gate.budget
        budget.limit, budget.is_given = math.inf if cap is None else cap, cap is not None
        is_capped = budget.limit < math.inf
        left = self._first_look(may_replay=True)
        may_play = self.entries if goes_on else left
        is_paid = any(entry.job.workloads for entry in may_play)
        if is_capped and is_paid:
            self._check_prices(may_play)
            busy = f"Another notebook or process is spending the budget of {self.store}."
            with self._stopping_if_unwritable():
                cleanup.callback(take_lock(self.store, "budget", busy).release)
            left = self._look_at(Store.at(self.store))  # again, now that nobody else can add to it
        if is_paid:
            self._refuse_unknown_spending(is_capped)
        self._connect(left, cleanup)
        with self._stopping_if_unwritable():
            if self._given_budget is not None:
                self._remember(self._given_budget)
            if self._save_unsaved_replies():
                left = self._look_at(Store.at(self.store))
            wanted = [entry.job.header for entry in self.entries]
            if upkeep.reprice(self._stored.runs, self._prices) | upkeep.revise(
                self._stored.runs, wanted
            ):
                left = self._look_at(Store.at(self.store))
                self._connect(left, cleanup)  # a harder goal reopens a run
        for doubt in dict.fromkeys(self._doubts):
            warnings.warn(doubt, stacklevel=4)
        return left

    def _remember(self, cap: float) -> None:
        if read_notes(self.store).budget != cap:
            with edited_notes(self.store) as notes:
                notes.budget = cap

    def _remember_a_reached_forecast(self) -> None:
        """Or else running the cell again would spend as much again."""
        if self.gate.budget.was_reached and not self.gate.budget.is_given:
            with suppress(OSError):
                self._remember(self.gate.budget.limit)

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

    def _play_into(self, journal: Journal, entry: Entry) -> None:
        job, progress = entry.job, entry.progress
        journal.on_bill = lambda: self.gate.count(progress.spend, spent_in(journal.events))
        context = JobContext(journal, progress, entry.adapters, partial(self.gate.send, progress))
        try:
            if job.script:
                self._independence.play(job, context, self._stored.runs)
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

    @property
    def unsaved_replies(self) -> int:
        """How many paid replies are only in this process's memory."""
        return sum(len(bills_in(unsaved(entry.path))) for entry in self.entries)

    def _save_unsaved_replies(self) -> bool:
        """Write the paid replies that an earlier call could not. Returns whether there were any."""
        waiting = [run for run in self._stored.runs if run.path and unsaved(run.path)]
        for run in waiting:
            upkeep.opened(run).close()
        return bool(waiting)


def _numbered_like(run: Run, before: Run | None) -> Run:
    """A run that a merge showed as another repeat, or under another id, stays so."""
    if before is None or before is before.stored:
        return run
    shown, stored = before.info.as_json(), before.stored.info.as_json()
    return run.shown_as(**{name: new for name, new in shown.items() if new != stored.get(name)})


def _note_stop(entry: Entry, status: Any, why: Exception) -> None:
    """Say why a run got no further, where that could not be written to its journal."""
    before = entry.run or Run(entry.job.header, None, None, events=[])
    with suppress(FileError):  # it may have got further since it was last read
        before = _numbered_like(read_run(entry.path), entry.run)
    log = settled(before.log + [event for event in unsaved(entry.path) if event not in before.log])
    entry.run = Run(before.info, StopEvent(status=status, reason=str(why)), before.path, log)


def _share_played(run: Run) -> float:
    first, last = run.info.start_turn, run.info.last_turn
    if last is None or run.status == "finished":
        return 0.0
    return max(len(run.records) - first, 0) / (last + 1 - first)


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
