"""The one agent loop, for every benchmark and every provider."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Literal, Protocol

from santoto.harness.episode import Episode, Observation
from santoto.models.adapter import Adapter, Request
from santoto.models.faults import Fault
from santoto.store.events import FailureEvent, ReplyEvent, Seat
from santoto.store.journal import Journal
from santoto.store.summary import TOKENS
from santoto.types import Call, Json, Reply, Tool

Send = Callable[[Adapter, Request], Reply]
_FAILURES: dict[Seat, Literal["failed_reply", "failed_user_reply"]] = {
    "reply": "failed_reply",
    "user_reply": "failed_user_reply",
}


class Agent(Protocol):
    """A model, or a script in its place."""

    def act(self, observation: Observation) -> Reply:
        """Answer."""

    def recall(self, observation: Observation, reply: Reply) -> None:
        """Be as if it had just given this recorded answer."""


def play(episode: Episode, agent: Agent, watch: Callable[[], object] = lambda: None) -> None:
    """Play an episode to its end, from wherever its journal stands."""
    observation = episode.reset(agent.recall)
    while not observation.done:
        watch()
        observation = episode.step(agent.act(observation))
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
        self._journal, self._send, self._seat = journal, send, seat
        self._messages: list[Json] = []
        self._turn_starts: list[int] = []
        self._last_calls: list[Call] = []

    def act(self, observation: Observation) -> Reply:
        """Pay for the next reply."""
        self._hear(observation)
        reply = self._ask(observation.turn)
        reply.billed = True
        reply = ReplyEvent.of(reply, observation.turn).reply  # exactly as a resumed run will see it
        self._remember(reply)
        return reply

    def recall(self, observation: Observation, reply: Reply) -> None:
        """Add a reply that is already paid for."""
        self._hear(observation)
        self._remember(reply)

    def _hear(self, observation: Observation) -> None:
        if observation.results:
            answered = list(zip(self._last_calls, observation.results, strict=True))
            self._messages += self._adapter.results(answered)
        if observation.text is None:
            return
        if observation.fresh:
            self._messages, self._turn_starts = [], []
        if observation.new_turn or observation.fresh:
            self._turn_starts.append(len(self._messages))
        self._messages.append(self._adapter.user(observation.text))

    def _remember(self, reply: Reply) -> None:
        self._last_calls = reply.calls
        if reply.usable:
            self._messages += reply.native

    def _ask(self, turn: int) -> Reply:
        def note(bill: Reply) -> None:
            kind = _FAILURES[self._seat]
            event = FailureEvent(type=kind, turn=turn, usage=bill.usage, cost_usd=bill.cost_usd)
            self._journal.append(event, durable=True)

        conversation = self._journal.header.id
        request = Request(self._system, self._tools, self._remembered(), conversation, note)
        try:
            return self._send(self._adapter, request)
        except Fault as fault:
            # If not even the opening fits, that is the set-up's failure and no score.
            if fault.kind != "context_full" or len(request.messages) == 1:
                raise
            return Reply(outcome="context_full", usage=dict.fromkeys(TOKENS, 0), cost_usd=0)

    def _remembered(self) -> list[Json]:
        memory = self._adapter.model.memory
        if memory is None or len(self._turn_starts) <= memory + 1:
            return self._messages
        oldest, current = self._turn_starts[-memory - 1], self._turn_starts[-1]
        return self._adapter.after_a_cut(self._messages[oldest:current]) + self._messages[current:]
