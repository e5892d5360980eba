"""Whether a player's code still does what a stored run records. Nothing is sent or written."""

from __future__ import annotations

import time
from typing import Any, NoReturn

from santoto.harness.asking import Diverged
from santoto.harness.jobs import Fresh, Job, JobContext
from santoto.harness.scripted import fresh
from santoto.models.access import Access
from santoto.models.adapter import Adapter
from santoto.models.model import Model
from santoto.store.journal import Journal
from santoto.store.run import Run

# Long enough for a rare draw to come up, and for a clock's second to pass.
SECONDS_OF_TRIES, FEWEST_TRIES = 1.2, 3


class _Over(BaseException):
    """Ends a replay, past the player's own `except Exception`."""


class _Tape(Journal):
    """A stored run, which ends the replay where the record does."""

    def __init__(self, run: Run) -> None:
        super().__init__(run.info)
        self.events = [event for event in run.read_log() if event.type != "end"]
        self.is_over = False

    def rewind(self) -> None:
        self._expect_the_record()

    def _end(self, *_: Any, **__: Any) -> NoReturn:
        self.is_over = True
        raise _Over

    append = check_room = end = _end


class _Unconnected(Adapter):
    """Keeps a history, and is never asked."""

    def _nothing(self, *_: Any, **__: Any) -> Any:
        return None

    open = exchange = charges = reply = _nothing


def first_difference(job: Job, run: Run, fresh: Fresh = fresh) -> str | None:
    """Where the job's player first acts otherwise than in this run, if it does."""
    tape, adapter = _Tape(run), _Unconnected(Model("local/none"), Access())
    adapters = [adapter] * (len(job.workloads) + 1)  # it may have had a user too
    where = ", ".join(filter(None, [run.info.subject, f"seed {run.seed}"]))
    try:
        job.play(JobContext(tape, adapters=adapters, fresh=fresh, is_replay=True))
    except _Over:
        pass
    except Diverged as divergence:
        return f"on {where}, {divergence.difference}"
    except (Exception, SystemExit) as error:
        if run.status == "finished" and not tape.is_over:
            return f"on {where}, it now raises {type(error).__name__}: {error}"
    return None


def by_chance(job: Job, differences: dict[Run, str], fresh: Fresh = fresh) -> Run | None:
    """A run from which the player differs in another way when tried again, as no edit would."""
    deadline, tries = time.monotonic() + SECONDS_OF_TRIES, 0
    while differences and (tries < FEWEST_TRIES or time.monotonic() < deadline):
        for run, difference in differences.items():
            if first_difference(job, run, fresh) != difference:
                return run
        tries += 1
    return None
