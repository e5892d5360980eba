"""A player function in the agent's seat."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from santoto.flow.players.baselines import Follower
from santoto.flow.players.chat import Chat
from santoto.flow.runs.episode import Dialogue
from santoto.flow.task import Task
from santoto.harness.asking import action_in_words, difference_between
from santoto.harness.episode import Observation, as_reply
from santoto.store.events import ReplyEvent
from santoto.types import Call, Reply, digest, plain


class Script:
    """A `Player`. Its memory is rebuilt by having it take the recorded turns again."""

    def __init__(self, player: Callable[[Chat], Any], dialogue: Dialogue, task: Task) -> None:
        header = dialogue.journal.header  # whose copy of the task may have an outdated solution
        rng = np.random.default_rng(
            int(digest([header.player, header.subject, header.seed, header.repeat]), 16)
        )
        self._player = player.knowing(task, rng) if isinstance(player, Follower) else player
        self._chat, self._journal = Chat(dialogue.prompt, dialogue.tools, rng), dialogue.journal
        self._last_calls: list[Call] = []

    def act(self, observation: Observation) -> Reply:
        """What the function answers."""
        reply = self._ask(observation)
        self._remember(reply)
        return reply

    def recall(self, observation: Observation, reply: Reply) -> None:
        """The record stands, since the user's answers to it were paid for."""
        again = self._ask(observation)
        if (again.text, again.calls) != (reply.text, reply.calls):
            then, now = (action_in_words(each.calls, each.text) for each in (reply, again))
            self._journal.note_other_answer(difference_between(observation.turn, then, now))
        self._remember(reply)

    def _ask(self, observation: Observation) -> Reply:
        chat = self._chat
        for call, result in zip(self._last_calls, observation.results, strict=False):
            chat.messages.append({"role": "tool", "name": call.name, "content": plain(result)})
        if observation.text is not None:
            chat.messages.append({"role": "user", "content": observation.text})
        chat.turn = observation.turn
        return ReplyEvent.of(as_reply(self._player(chat)), observation.turn).reply

    def _remember(self, reply: Reply) -> None:
        self._last_calls = reply.calls
        content = reply.text or plain([vars(call) for call in reply.calls])
        self._chat.messages.append({"role": "assistant", "content": content})
