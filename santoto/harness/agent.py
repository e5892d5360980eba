"""The one agent loop, for every benchmark and every provider."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Protocol

from santoto.harness.episode import Episode, Observation
from santoto.harness.inspection import Inspector
from santoto.harness.ordering import Orders, Send
from santoto.models.adapter import Adapter, Request
from santoto.models.faults import Fault
from santoto.store.events import ReplyEvent, Seat
from santoto.store.journal import Journal
from santoto.store.summary import TOKENS
from santoto.types import Call, Json, Reply, Tool


class Player(Protocol):
    """A model, or a script in its place."""

    def act(self, observation: Observation) -> Reply:
        """Answer."""

    def recall(self, observation: Observation, reply: Reply) -> None:
        """Be as if it had just given this recorded answer."""


def play(episode: Episode, player: Player, watch: Callable[[], object] = lambda: None) -> None:
    """Play an episode to its end, from wherever its journal stands."""
    observation = episode.reset(player.recall)
    while not observation.done:
        watch()
        observation = episode.step(player.act(observation))
    watch()


class Conversation:
    """A model's history, in its provider's own form. It only grows, so that caches keep hitting."""

    def __init__(
        self,
        adapter: Adapter,
        system: str,
        tools: Sequence[Tool],
        journal: Journal,
        send: Send,
        seat: Seat = "reply",
    ) -> None:
        self._adapter, self._system, self._tools = adapter, system, tools
        self._journal, self._orders = journal, Orders(adapter, journal, send, seat)
        self._inspector = Inspector(adapter, self._orders, journal)
        self._messages: list[Json] = []
        self._turn_starts: list[int] = []
        self._last_calls: list[Call] = []
        self._has_own_history = False  # which it may fold into one message

    def act(self, observation: Observation) -> Reply:
        """Pay for the next reply."""
        self._hear(observation)
        self._journal.check_room()
        reply = self._ask(observation.turn)
        reply.billed = True
        recorded = ReplyEvent.of(reply, observation.turn).reply  # as a resumed run will see it
        self._remember(recorded)
        if reply.caveat:
            self._journal.add_caveat(reply.caveat)
        return recorded

    def recall(self, observation: Observation, reply: Reply) -> None:
        """Add a reply that is already paid for."""
        self._hear(observation)
        self._orders.recall(self._request(), reply)
        self._inspector.recall(self._request(), reply)
        self._remember(reply)

    def replace(self, tools: Sequence[Tool], system: str, messages: list[Json]) -> None:
        """Take another history, for a player that keeps its own."""
        known, self._has_own_history = self._messages, bool(self._messages)
        if (system, tools, messages[: len(known)]) != (self._system, self._tools, known):
            known = []
        self._system, self._tools = system, tools
        self._messages = known + messages[len(known) :]

    def _hear(self, observation: Observation) -> None:
        if observation.results:
            answered = list(zip(self._last_calls, observation.results, strict=True))
            self._messages += self._adapter.results(answered)
        text = observation.text
        if text is None and self._adapter.model.memory is not None:
            text = observation.recap  # a history can only be cut where the user speaks
        if text is None:
            return
        if observation.fresh:
            self._messages, self._turn_starts = [], []
        if observation.new_turn or observation.fresh:
            self._turn_starts.append(len(self._messages))
        self._messages.append(self._adapter.user(text))

    def _remember(self, reply: Reply) -> None:
        self._last_calls = reply.calls
        if reply.usable:
            self._messages += reply.native

    def _request(self) -> Request:
        return Request(self._system, self._tools, list(self._remembered()), self._journal.header.id)

    def _ask(self, turn: int) -> Reply:
        request = self._request()
        # If not even the opening fits, that is the set-up's failure and no score.
        has_history = len(request.messages) > 1 or self._has_own_history
        try:
            reply = self._orders.buy(request, turn)
        except Fault as fault:
            if fault.kind != "context_full" or not has_history:
                raise
            return Reply(outcome="context_full", usage=dict.fromkeys(TOKENS, 0), cost_usd=0)
        try:
            if reply.outcome == "context_full" and not has_history:
                raise Fault(
                    "rejected", "not even the first request and its reply fit the model's context"
                )
            self._inspector.check(request, reply, turn)
        except Exception as problem:
            self._orders.write_off(reply, turn, str(problem))
            raise
        return reply

    def _remembered(self) -> list[Json]:
        memory = self._adapter.model.memory
        if memory is None or len(self._turn_starts) <= memory + 1:
            return self._messages
        oldest, current = self._turn_starts[-memory - 1], self._turn_starts[-1]
        return self._adapter.after_a_cut(self._messages[oldest:current]) + self._messages[current:]
