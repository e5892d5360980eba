"""The agent's seat in a conversation, for a script or for an `Agent`'s code."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from santoto.harness.asking import AgentSession, Answer, action_in_words, difference_between
from santoto.harness.episode import Episode, Observation, as_reply
from santoto.harness.scripted import no_model
from santoto.store.events import ReplyEvent, replies_in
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
    turn: int = 0
    messages: list[Json] = field(default_factory=list)
    memory: dict[Any, Any] = field(default_factory=dict, repr=False)
    ask: Callable[..., Any] = field(default=no_model, repr=False)


def chance_for(header: Header) -> np.random.Generator:
    """Random numbers that differ between runs, yet come out the same when one is played again."""
    run = [header.player, header.subject, header.seed, header.repeat]
    return np.random.default_rng(int(digest(run), 16))


class Seat:
    """Makes code a `Player`. Its memory is rebuilt by having it take the recorded turns again.

    An agent's `session` lets it ask models, and makes it answer on resuming as it did before.
    """

    def __init__(self, code: Any, dialogue: Episode, session: AgentSession | None = None) -> None:
        self._code, self._journal = code, dialogue.journal
        self._chat = Chat(dialogue.prompt, dialogue.tools, chance_for(self._journal.header))
        self._session = session
        self._last_calls: list[Call] = []
        if session:
            self._chat.ask, self._chat.memory = session.ask, session.memory
            session.expect(replies_in(self._journal.events))

    def act(self, observation: Observation) -> Reply:
        """What the code answers."""
        reply = self._ask(observation)
        self._remember(reply)
        return reply

    def recall(self, observation: Observation, reply: Reply) -> None:
        """A script's record stands, since the user's answers to it were paid for."""
        again = self._ask(observation)
        if (again.text, again.calls) != (reply.text, reply.calls):
            then, now = (action_in_words(each.calls, each.text) for each in (reply, again))
            self._journal.note_other_answer(difference_between(observation.turn, then, now))
        self._remember(reply)

    def _ask(self, observation: Observation) -> Reply:
        chat, session = self._chat, self._session
        for call, result in zip(self._last_calls, observation.results, strict=False):
            chat.messages.append({"role": "tool", "name": call.name, "content": plain(result)})
        if observation.text is not None:
            chat.messages.append({"role": "user", "content": observation.text})
        chat.turn = observation.turn
        answer = session.take_turn(chat.turn, chat) if session else self._code(chat)
        if isinstance(answer, Answer):
            answer = Reply(answer.text, answer.calls, outcome=answer.outcome)
        event = ReplyEvent.of(as_reply(answer), observation.turn)
        if session:
            event = ReplyEvent.model_validate(session.without_keys(event.as_json()))
            session.check_action(event.reply.calls, event.text)
        return event.reply

    def _remember(self, reply: Reply) -> None:
        self._last_calls = reply.calls
        if reply.usable:
            self._chat.messages.append(Answer(reply.text, reply.calls, "", "ok").message)
