"""The gate that every paid request passes: the stop flag, retries, paused models and the budget."""

from __future__ import annotations

import itertools
import math
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import tenacity

from santoto.harness.budget import Budget, RunSpend
from santoto.models import faults
from santoto.models.adapter import Adapter, Request
from santoto.models.faults import Fault
from santoto.types import Reply

MAX_BILLED_TRIES = 4


class RequestQueue:
    """One model's requests that a rate limit holds up.

    Left to race, short requests would use up each minute's tokens before a long one could fit,
    and the games nearest their end would never finish.
    """

    def __init__(self) -> None:
        self.tickets = itertools.count()
        self.holds_until: dict[int, float] = {}  # by ticket: until when younger ones must wait
        self.last_success = -math.inf


class Tries:
    """The tries of one request."""

    def __init__(self, queue: RequestQueue) -> None:
        self.billed = 0
        self._queue, self._ticket = queue, next(queue.tickets)
        self._first_failure = math.inf
        self._faults: list[Fault] = []

    @property
    def poll_seconds(self) -> float:
        """How often to look whether it is this request's turn."""
        return max(faults.FIRST_WAIT / 4, 0.005)

    def take_turn(self) -> bool:
        """Whether no older request is held up. If so, this one is taken to be sent now."""
        holds, now = self._queue.holds_until, time.monotonic()
        if any(ticket < self._ticket and until > now for ticket, until in holds.copy().items()):
            return False
        if self._ticket in holds:  # a refusal comes quickly, so a reply need not be waited for
            holds[self._ticket] = now + faults.FIRST_WAIT
        return True

    def step_aside(self) -> None:
        """Stop holding up younger requests."""
        self._queue.holds_until.pop(self._ticket, None)

    def run(self, attempt: Callable[[], Reply], sleep: Callable[[float, Fault], object]) -> Reply:
        """Try until a passing fault has passed. One that lasts pauses the model."""
        backoff = tenacity.wait_random_exponential(
            faults.FIRST_WAIT, faults.LONGEST_WAIT, min=faults.FIRST_WAIT / 2
        )
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(self._is_worth_retrying),
            wait=lambda state: max(backoff(state), self._faults[-1].retry_after),
            stop=self._is_hopeless,
            sleep=lambda seconds: sleep(seconds, self._faults[-1]),  # type: ignore[arg-type]
        )
        try:
            reply = retrying(attempt)
        except tenacity.RetryError:
            raise self._giving_up() from None
        finally:
            self.step_aside()
        self._queue.last_success = time.monotonic()
        return reply

    def _is_worth_retrying(self, error: BaseException) -> bool:
        if not (isinstance(error, Fault) and error.kind in ("passing", "rate", "garbled")):
            return False
        self._faults.append(error)
        self._first_failure = min(self._first_failure, time.monotonic())
        if error.kind == "rate":
            self._queue.holds_until[self._ticket] = math.inf
        else:
            self.step_aside()
        return True

    def _is_hopeless(self, state: tenacity.RetryCallState) -> bool:
        """Patience runs from the first failure's arrival, and any success renews it."""
        since = max(self._first_failure, self._queue.last_success)
        waited = time.monotonic() - since + state.upcoming_sleep
        return self.billed >= MAX_BILLED_TRIES or waited > faults.PATIENCE

    def _giving_up(self) -> Fault:
        last = self._faults[-1]
        if self.billed < MAX_BILLED_TRIES:
            return Fault("model", f"it is not answering; run again later ({last})")
        serves_others = self._queue.last_success > self._first_failure
        why = f"{self.billed} tries that may have been billed brought no reply ({last})"
        return Fault("rejected" if serves_others else "model", why)


POLL_SECONDS = 0.25


class Paused(Exception):
    """A run cannot go on now; calling `run` again continues it."""


@dataclass
class Progress:
    """A run as it stands, for whoever is watching."""

    spend: RunSpend = field(default_factory=RunSpend)
    status: str = "pending"
    clock: str = ""
    cash: float | None = None
    note: str = ""


class Gate:
    """Shared by the threads of one batch."""

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self.stopped: str | None = None
        self._paused: dict[object, str] = {}  # by account, or by account and model
        self._queues: dict[object, RequestQueue] = defaultdict(RequestQueue)
        self._changed = threading.Condition()

    def stop(self, reason: str = "stopped by you") -> None:
        """Let no further request through."""
        with self._changed:
            self.stopped = self.stopped or reason
            self._changed.notify_all()

    @contextmanager
    def admit(self, progress: Progress, adapters: list[Adapter]) -> Iterator[None]:
        """Queue this run for budget; block while earlier runs may need it."""
        spend = progress.spend
        with self._changed:
            queue = self.budget.queue
            started = sum(1 for other in queue if other.spent)
            queue.insert(started if spend.spent else len(queue), spend)
        try:
            self._wait(progress, adapters)
            yield
        finally:
            with self._changed:
                self.budget.queue = [other for other in self.budget.queue if other is not spend]
                if progress.status == "finished" and spend.spent:
                    self.budget.measured[spend.group].append(spend.spent)
                self._changed.notify_all()

    def _wait(
        self, progress: Progress, adapters: list[Adapter], tries: Tries | None = None
    ) -> None:
        budget = self.budget
        with self._changed:
            while True:
                if self.stopped:
                    raise Paused(self.stopped)
                for adapter in adapters:
                    paused = self._paused.get(adapter.account) or self._paused.get(_model(adapter))
                    if reason := paused or adapter.findings.problem:
                        raise Paused(reason)
                if budget.is_empty_for(progress.spend):
                    raise Paused(budget.refusal())
                if budget.must_wait(progress.spend):
                    progress.note = "waiting: earlier games have first claim on the budget"
                    if tries:  # or it would hold up the very games that it is waiting for
                        tries.step_aside()
                elif tries and not tries.take_turn():
                    progress.note = "waiting: older requests have first claim on the rate limit"
                else:
                    progress.note = ""
                    return
                self._changed.wait(POLL_SECONDS if tries is None else tries.poll_seconds)

    def send(self, progress: Progress, adapter: Adapter, request: Request) -> Reply:
        """One reply, however many tries it takes."""
        with self._changed:
            tries = Tries(self._queues[_model(adapter)])

        def count_failure(bill: Reply, why: str) -> None:
            tries.billed += 1
            request.on_billed_failure(bill, why)

        def attempt() -> Reply:
            self._wait(progress, [adapter], tries)
            return adapter.send(replace(request, on_billed_failure=count_failure))

        def sleep(seconds: float, fault: Fault) -> None:
            progress.note = f"retrying {adapter.model.provider}: {fault}"
            with self._changed:
                self._changed.wait_for(lambda: self.stopped, seconds)

        try:
            return tries.run(attempt, sleep)
        except Fault as fault:
            raise self._consequence(fault, adapter) from None
        finally:
            with self._changed:
                self._changed.notify_all()

    def _consequence(self, fault: Fault, adapter: Adapter) -> Exception:
        if fault.kind == "account":
            reason = f"{adapter.model.provider}: {fault}"
            return Paused(self._paused.setdefault(adapter.account, reason))
        reason = f"{adapter.model.name}: {fault}"
        if fault.kind == "model":
            return Paused(self._paused.setdefault(_model(adapter), reason))
        return Paused(reason) if fault.kind == "too_large" else fault

    def count(self, spend: RunSpend, dollars: float) -> None:
        """Note all that a run has cost so far."""
        with self._changed:
            self.budget.add(spend, dollars - spend.spent)
            self._changed.notify_all()


def _model(adapter: Adapter) -> object:
    """Rate limits, quotas and outages are each model's own."""
    return adapter.account, adapter.model.name
