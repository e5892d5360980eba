"""The gate that every paid request passes: the stop flag, paused providers and the budget."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from santoto.harness.budget import CHARACTERS_PER_TOKEN, Budget, RunSpend, charge_for
from santoto.models.adapter import Adapter, Request
from santoto.models.faults import Fault, with_retries
from santoto.types import Reply, compact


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
        self.stopped = False
        self._paused: dict[object, str] = {}
        self._changed = threading.Condition()

    def stop(self) -> None:
        """Let no further request through."""
        with self._changed:
            self.stopped = True
            self._changed.notify_all()

    @contextmanager
    def admit(self, progress: Progress, adapters: list[Adapter]) -> Iterator[None]:
        """Queue this run for budget; block while earlier runs may need it."""
        spend = progress.spend
        with self._changed:
            spends = self.budget.queue
            started = sum(1 for other in spends if other.spent)
            spends.insert(started if spend.spent else len(spends), spend)
        try:
            self._wait(progress, adapters)
            yield
        finally:
            with self._changed:
                self.budget.queue = [t for t in self.budget.queue if t is not spend]
                if progress.status == "finished" and spend.spent:
                    self.budget.measured[spend.group].append(spend.spent)
                self._changed.notify_all()

    def _wait(self, progress: Progress, adapters: list[Adapter]) -> None:
        budget = self.budget
        with self._changed:
            while True:
                if self.stopped:
                    raise Paused("stopped by you")
                for adapter in adapters:
                    if reason := self._paused.get(adapter.account):
                        raise Paused(reason)
                if budget.is_empty_for(progress.spend):
                    raise Paused(
                        f"the budget of ${budget.limit:,.2f}, which covers the whole store, "
                        "allows no more; raise it and run again"
                    )
                if not budget.must_wait(progress.spend):
                    progress.note = ""
                    return
                progress.note = "waiting: earlier games have first claim on the budget"
                self._changed.wait(0.25)

    def send(self, progress: Progress, adapter: Adapter, request: Request) -> Reply:
        """One reply, however many tries it takes, charged to the game's spend."""

        def charge(bill: Reply) -> None:
            dollars = charge_for(bill, adapter.model)
            with self._changed:
                progress.spend.spent += dollars
                self.budget.spent += dollars

        def charge_failure(bill: Reply) -> None:
            request.on_billed_failure(bill)
            charge(bill)

        def attempt() -> Reply:
            self._wait(progress, [adapter])
            return adapter.send(replace(request, on_billed_failure=charge_failure))

        def sleep(seconds: float, fault: Fault) -> None:
            progress.note = f"retrying {adapter.model.provider}: {fault}"
            with self._changed:
                self._changed.wait_for(lambda: self.stopped, seconds)

        try:
            reply = with_retries(attempt, sleep)
        except Fault as fault:
            if fault.kind != "account":
                raise
            reason = f"{adapter.model.provider}: {fault}"
            raise Paused(self._paused.setdefault(adapter.account, reason)) from None
        if reply.cost_usd is None and None in map(reply.usage.get, ("tokens_in", "tokens_out")):
            _estimate_usage(request, reply)
        charge(reply)
        return reply


def _estimate_usage(request: Request, reply: Reply) -> None:
    """A provider that leaves out its counts must not slip past the budget."""
    sent = compact([request.system, [vars(tool) for tool in request.tools], request.messages])
    reply.usage["estimated_in"] = round(len(sent) / CHARACTERS_PER_TOKEN)
    reply.usage["estimated_out"] = round(len(compact(reply.native)) / CHARACTERS_PER_TOKEN)
