"""The one agent loop, for every benchmark and every provider."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from santoto.models.adapter import Adapter, Request
from santoto.models.faults import Fault
from santoto.store.journal import Journal
from santoto.types import Call, Json, Reply, Tool, plain

MAX_CALLS_PER_REPLY = 30
TOO_MANY_CALLS = f"Not run: one reply may make at most {MAX_CALLS_PER_REPLY} calls."

Send = Callable[[Adapter, Request], Reply]


@dataclass(frozen=True)
class Message:
    """Something said to the agent."""

    text: str
    new_turn: bool = False  # a place where a limited memory may cut
    fresh: bool = False  # forget all that came before
    notes: Json = field(default_factory=dict)  # for the journal only


class Episode(Protocol):
    """A benchmark's side of the conversation. Given the same replies, it does the same."""

    @property
    def turn(self) -> int: ...

    @property
    def done(self) -> bool: ...

    def opening(self) -> Message:
        """The first message."""

    def carry_out(self, calls: Sequence[Call]) -> list[Json]:
        """A result for each call of one reply."""

    def follow_up(self, reply: Reply) -> Message | None:
        """What to say, if anything, once a reply's calls are answered."""


class Agent(Protocol):
    """The other side: a model, or a script in its place."""

    def hear(self, message: Message) -> None: ...

    def reply(self, turn: int) -> Reply:
        """Answer, and have the answer in the journal before returning it."""

    def see(self, results: Sequence[tuple[Call, Json]]) -> None: ...


def converse(episode: Episode, agent: Agent, journal: Journal) -> None:
    """Play an episode to its end, first replaying whatever the journal already holds."""
    message: Message | None = episode.opening()
    while not episode.done:
        if message:
            said = {"turn": episode.turn, "text": message.text, **message.notes}
            text = journal.once("message", said.copy)["text"]
            agent.hear(Message(text, message.new_turn, message.fresh))
        reply = agent.reply(episode.turn)
        if reply.usable and reply.calls:
            agent.see(list(zip(reply.calls, episode.carry_out(reply.calls), strict=True)))
        message = episode.follow_up(reply)


class Conversation:
    """A model's history, in its provider's own form. It only grows, so that caches keep hitting."""

    def __init__(
        self,
        adapter: Adapter,
        system: str,
        tools: Sequence[Tool],
        journal: Journal,
        send: Send,
        event: str = "reply",
    ) -> None:
        self._adapter, self._system, self._tools = adapter, system, tools
        self._journal, self._send, self._event = journal, send, event
        self._messages: list[Json] = []
        self._turn_starts: list[int] = []

    def hear(self, message: Message) -> None:
        """Add a message from the user."""
        if message.fresh:
            self._messages, self._turn_starts = [], []
        if message.new_turn or message.fresh:
            self._turn_starts.append(len(self._messages))
        self._messages.append(self._adapter.user(message.text))

    def see(self, results: Sequence[tuple[Call, Json]]) -> None:
        """Add the results of the last reply's calls."""
        self._messages += self._adapter.results(results)

    def reply(self, turn: int) -> Reply:
        """The model's next reply: from the journal, or else paid for and written to it."""
        saved = self._journal.once(
            self._event, lambda: {"turn": turn, **plain(self._ask(turn).as_json())}, durable=True
        )
        reply = Reply.from_json(saved)
        if reply.usable:
            self._messages += reply.native
        return reply

    def _ask(self, turn: int) -> Reply:
        def note(bill: Reply) -> None:
            line = {"turn": turn, "usage": bill.usage, "cost_usd": bill.cost_usd}
            self._journal.append({"type": f"failed_{self._event}", **line}, durable=True)

        conversation = self._journal.header["id"]
        request = Request(self._system, self._tools, self._remembered(), conversation, note)
        try:
            return self._send(self._adapter, request)
        except Fault as fault:
            # If not even the opening fits, that is the set-up's failure and no score.
            if fault.kind != "context_full" or len(request.messages) == 1:
                raise
            nothing: Json = dict.fromkeys(["tokens_in", "tokens_cached", "tokens_out"], 0)
            return Reply(
                outcome="context_full", usage=nothing | {"tokens_reasoning": 0}, cost_usd=0
            )

    def _remembered(self) -> list[Json]:
        memory = self._adapter.model.memory
        if memory is None or len(self._turn_starts) <= memory + 1:
            return self._messages
        oldest, current = self._turn_starts[-memory - 1], self._turn_starts[-1]
        return self._adapter.after_a_cut(self._messages[oldest:current]) + self._messages[current:]
