"""The agent's seat in a conversation, for a script or for an `Agent`'s code."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from santoto.harness.episode import Episode, Observation, as_reply
from santoto.harness.session import Answer, Session
from santoto.store.events import ReplyEvent
from santoto.store.header import Header
from santoto.types import Call, Json, Reply, Tool, digest, plain


@dataclass
class Chat:
    """What a player function is given each turn: all that a model sees, and no more.

    `messages` have a `role` (user, assistant or tool) and `content`, and the assistant's may have
    `tool_calls`. The function returns text for the user, or a list of `(tool, arguments)` pairs.
    An `Agent` may return an answer.
    """

    prompt: str
    tools: list[Tool]
    rng: np.random.Generator
    memory: dict[Any, Any] = field(repr=False)
    ask: Callable[..., Any] = field(repr=False)
    turn: int = 0
    messages: list[Json] = field(default_factory=list)


def chance_for(header: Header) -> np.random.Generator:
    """Random numbers that differ between runs, yet come out the same when one is played again."""
    run = [header.player, header.subject, header.seed, header.repeat]
    return np.random.default_rng(int(digest(run), 16))


class Seat:
    """Makes a session's code a `Player`, whose memory is rebuilt by taking the turns again."""

    def __init__(self, session: Session, dialogue: Episode) -> None:
        self._session, rng = session, chance_for(dialogue.journal.header)
        self._chat = Chat(dialogue.prompt, dialogue.tools, rng, session.memory, session.ask)
        self._last_calls: list[Call] = []

    def act(self, observation: Observation) -> Reply:
        """What the code answers."""
        reply = self._take_turn(observation)
        self._remember(reply)
        return reply

    def recall(self, observation: Observation, reply: Reply) -> None:
        """The session holds its answer against this recorded one."""
        self._take_turn(observation)
        self._remember(reply)

    def _take_turn(self, observation: Observation) -> Reply:
        chat, session = self._chat, self._session
        for call, result in zip(self._last_calls, observation.results, strict=False):
            chat.messages.append({"role": "tool", "name": call.name, "content": plain(result)})
        if observation.text is not None:
            chat.messages.append({"role": "user", "content": observation.text})
        chat.turn = observation.turn
        answer = session.take_turn(chat.turn, chat)
        if isinstance(answer, Answer):
            answer = Reply(answer.text, answer.calls, outcome=answer.outcome)
        written = ReplyEvent.of(as_reply(answer), observation.turn).as_json()
        reply = ReplyEvent.model_validate(session.without_keys(written)).reply
        session.check_action(reply.calls, reply.text)
        return reply

    def _remember(self, reply: Reply) -> None:
        self._last_calls = reply.calls
        if reply.usable:
            self._chat.messages.append(Answer(reply.text, reply.calls, "", "ok").message)
