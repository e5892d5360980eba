"""The gate that every paid request passes: the stop flag, paused providers and the budget."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from santoto.models.adapter import Adapter, Request
from santoto.models.faults import Fault, with_retries
from santoto.runs.money import CHARACTERS_PER_TOKEN, Purse, Tab, charge_for
from santoto.types import Reply, compact


class Paused(Exception):
    """A run cannot go on now; calling `run` again continues it."""


@dataclass
class Live:
    """A run as it stands, for whoever is watching."""

    tab: Tab
    status: str = "pending"
    clock: str = ""
    cash: float | None = None
    note: str = ""


class Gate:
    """Shared by the threads of one batch."""

    def __init__(self, purse: Purse) -> None:
        self.purse = purse
        self.stopped = False
        self._paused: dict[object, str] = {}
        self._changed = threading.Condition()

    def stop(self) -> None:
        """Let no further request through."""
        with self._changed:
            self.stopped = True
            self._changed.notify_all()

    @contextmanager
    def admit(self, live: Live, adapters: list[Adapter]) -> Iterator[None]:
        """Give a game its place in the line for money, and wait until it may begin."""
        tab = live.tab
        with self._changed:
            tabs = self.purse.open_tabs
            started = sum(1 for other in tabs if other.spent)
            tabs.insert(started if tab.spent else len(tabs), tab)
        try:
            self._wait(live, adapters)
            yield
        finally:
            with self._changed:
                self.purse.open_tabs = [t for t in self.purse.open_tabs if t is not tab]
                if live.status == "finished" and tab.spent:
                    self.purse.measured[tab.kind].append(tab.spent)
                self._changed.notify_all()

    def _wait(self, live: Live, adapters: list[Adapter]) -> None:
        purse = self.purse
        with self._changed:
            while True:
                if self.stopped:
                    raise Paused("stopped by you")
                for adapter in adapters:
                    if reason := self._paused.get(adapter.account):
                        raise Paused(reason)
                if purse.is_empty_for(live.tab):
                    raise Paused(
                        f"the budget of ${purse.limit:,.2f}, which covers the whole store, "
                        "allows no more; raise it and run again"
                    )
                if not purse.must_wait(live.tab):
                    live.note = ""
                    return
                live.note = "waiting: earlier games have first claim on the budget"
                self._changed.wait(0.25)

    def send(self, live: Live, adapter: Adapter, request: Request) -> Reply:
        """One reply, however many tries it takes, charged to the game's tab."""

        def charge(bill: Reply) -> None:
            dollars = charge_for(vars(bill), adapter.model)
            with self._changed:
                live.tab.spent += dollars
                self.purse.spent += dollars

        def charge_failure(bill: Reply) -> None:
            request.on_billed_failure(bill)
            charge(bill)

        def attempt() -> Reply:
            self._wait(live, [adapter])
            return adapter.send(replace(request, on_billed_failure=charge_failure))

        def sleep(seconds: float, fault: Fault) -> None:
            live.note = f"retrying {adapter.model.provider}: {fault}"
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
