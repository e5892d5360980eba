"""Whether a player's code still does what a stored run records. Nothing is sent or written."""

from __future__ import annotations

import time
from collections.abc import Sequence
from typing import Any, NoReturn

from santoto.harness.asking import Diverged, action_in_words, difference_between
from santoto.harness.budget import RunSpend
from santoto.harness.gate import Progress
from santoto.harness.jobs import Fresh, Job, JobContext
from santoto.harness.scripted import fresh
from santoto.models.access import Access
from santoto.models.adapter import Adapter
from santoto.models.model import Model
from santoto.store.events import CallEvent, SomeEvent
from santoto.store.journal import Journal
from santoto.store.run import Run
from santoto.types import Call, Json

# Long enough for a rare draw to come up, and for a clock's second to pass.
SECONDS_OF_TRIES, FEWEST_TRIES = 1.2, 3


class _Over(BaseException):
    """Ends a replay, past the player's own `except Exception`."""


class _Tape(Journal):
    """A stored run, which ends the replay at the first difference or where the record does."""

    def __init__(self, run: Run) -> None:
        super().__init__(run.info)
        self.events = [event for event in run.read_log() if event.type != "end"]
        self.difference: str | None = None
        self.is_over = False

    def rewind(self) -> None:
        self._expect_the_record()

    def restart(self) -> None:
        """The record is what the code is held against, so it stays."""

    def once(self, event: SomeEvent, durable: bool = False) -> SomeEvent:
        recorded = super().once(event)
        if isinstance(event, CallEvent) and isinstance(recorded, CallEvent):
            then, now = (action_in_words([Call(c.name, c.arguments)]) for c in (recorded, event))
            if then != now:
                self.note_other_answer(difference_between(recorded.turn, then, now))
        return recorded

    def note_other_answer(self, difference: str) -> NoReturn:
        if not self.is_over:
            self.difference = difference
        self._end()

    def _end(self, *_: Any, **__: Any) -> NoReturn:
        self.is_over = True
        raise _Over

    append = check_room = end = _end


class _Unconnected(Adapter):
    """Keeps a history, and is never asked."""

    def results(self, results: Sequence[tuple[Call, Json]]) -> list[Json]:
        return []

    def _nothing(self, *_: Any, **__: Any) -> Any:
        return None

    open = exchange = charges = reply = _nothing


def first_difference(job: Job, run: Run, fresh: Fresh = fresh) -> str | None:
    """Where the job's player first acts otherwise than in this run, if it does."""
    tape, adapter = _Tape(run), _Unconnected(Model("local/none"), Access())
    adapters: list[Adapter] = [adapter] * (len(job.workloads) + 1)  # it may have had a user too
    try:
        job.play(JobContext(tape, Progress(RunSpend((), 0)), adapters, Adapter.send, fresh=fresh))
    except _Over:
        pass
    except Diverged as divergence:
        tape.difference = divergence.difference
    except (Exception, SystemExit) as error:
        if run.status == "finished" and not tape.is_over:
            tape.difference = f"it now raises {type(error).__name__}: {error}"
    where = ", ".join(filter(None, [run.info.subject, f"seed {run.seed}"]))
    return tape.difference and f"on {where}, {tape.difference}"


def by_chance(job: Job, differences: dict[Run, str], fresh: Fresh = fresh) -> Run | None:
    """A run from which the player differs in another way when tried again, as no edit would."""
    deadline, tries = time.monotonic() + SECONDS_OF_TRIES, 0
    while differences and (tries < FEWEST_TRIES or time.monotonic() < deadline):
        for run, difference in differences.items():
            if first_difference(job, run, fresh) != difference:
                return run
        tries += 1
    return None
