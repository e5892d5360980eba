"""Who plays the user in one call, and whether an agent's reply may be bought against them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from santoto.flow.runs.episode import SCRIPTED_USER
from santoto.flow.runs.header import FlowHeader
from santoto.harness import grid
from santoto.harness.gate import Paused
from santoto.harness.jobs import JobContext
from santoto.harness.ordering import Orders
from santoto.models.adapter import Adapter, Request
from santoto.models.faults import Fault
from santoto.models.model import Model
from santoto.store.events import records_in
from santoto.store.loading import Store
from santoto.types import Reply

DEFAULT_USER = "openai/gpt-6-luna"
GONE = (
    "the simulated user, {name}, does not answer, so no reply of the agent's was bought: {fault}. "
    "If it has been retired, name another with user=. That plays every run afresh, ranked apart"
)
NOT_NAMED = (
    "these players' stored runs met {name} as the user. Nothing is sent to its provider unless "
    'you give user="{name}". user="scripted" plays them afresh'
)


@dataclass
class Casting:
    """The `model` in the user's role, or None for the scripted user."""

    model: Model | None
    must_be_named: bool = False
    has_answered: bool = False

    def guarded(self, context: JobContext) -> JobContext:
        """The context for an agent, whose requests wait until the user is known to be there."""

        def send(adapter: Adapter, request: Request) -> Reply:
            if self.model and _is_hosted(self.model) and not self.has_answered:
                self._call_on(self.model, context)
            return context.send(adapter, request)

        return replace(context, send=send)

    def _call_on(self, user: Model, context: JobContext) -> None:
        """No lock: a run that held it might be waiting for the budget of one that wants it."""
        if self.must_be_named:
            raise Paused(NOT_NAMED.format(name=user.name))
        adapter, journal = context.adapters[-1], context.journal
        orders = Orders(adapter, journal, context.send, "user_reply")
        request = Request(
            "You are a customer.", [], [adapter.user("Say hello.")], journal.header.id
        )
        turn = len(records_in(journal.events))
        try:
            reply = orders.buy_one(request, turn)
        except Fault as fault:
            raise Paused(GONE.format(name=user.name, fault=fault)) from None
        orders.write_off(reply, turn, "a check that the simulated user answers")
        self.has_answered = True


def cast(user: Model | str | None, players: Sequence[grid.Entrant], store: Path | None) -> Casting:
    """The user that is named, or else the store's, or else the default for these players."""
    if user is not None:
        named = Model(user) if isinstance(user, str) and user != SCRIPTED_USER else user
        return Casting(named if isinstance(named, Model) else None)
    names = {player.setup["player"] for player in players if grid.models_of(player)}
    if not names:  # scripts alone cost nothing
        return Casting(None)
    may_send = any(_is_hosted(model) for player in players for model in grid.models_of(player))
    stored = [run.info for run in Store.at(store).runs] if store else []
    headers = [header for header in stored if isinstance(header, FlowHeader)]
    if not headers:
        return Casting(Model(DEFAULT_USER) if may_send else None)

    def precedence(header: FlowHeader) -> tuple[object, ...]:
        """Among several users, keep the one for whom these players' runs were bought."""
        was_default = header.edition < 3 and header.user_settings  # which was always a model
        is_own, is_paid = header.player in names, header.played_by == "model"
        return not is_own, not is_paid, not (is_paid and was_default), header.started

    first = min(headers, key=precedence)
    kept = _user_in(first)
    if kept and _is_hosted(kept) and not may_send:
        return Casting(kept, must_be_named=True) if first.player in names else Casting(None)
    return Casting(kept)


def _user_in(header: FlowHeader) -> Model | None:
    if header.user_settings is None:
        return None
    name = header.settings["user"]
    settings = {key: value for key, value in header.user_settings.items() if key != "prompt"}
    return Model(name, **settings, price=(header.prices or {}).get(name))


def _is_hosted(model: Model) -> bool:
    return model.provider != "local"
