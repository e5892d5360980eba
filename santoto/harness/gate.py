"""The gate that every paid request passes: the stop flag, paused models, retries and the budget."""

from __future__ import annotations

import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from santoto.harness.budget import Budget, RunSpend
from santoto.harness.retries import RequestQueue, Tries
from santoto.models.adapter import Adapter, Request
from santoto.models.faults import Fault
from santoto.types import Reply

POLL_SECONDS = 0.25


class Paused(Exception):
    """A run cannot go on now; calling `run` again continues it."""


@dataclass
class Progress:
    """A run as it stands, for whoever is watching."""

    spend: RunSpend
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
