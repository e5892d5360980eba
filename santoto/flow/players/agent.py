"""A user's agent in a conversation."""

from __future__ import annotations

from santoto.flow.players.script import Script
from santoto.flow.runs.episode import Dialogue
from santoto.flow.task import Task
from santoto.harness.asking import AgentSession, Answer
from santoto.harness.episode import Observation
from santoto.store.events import replies_in
from santoto.types import Reply


class AgentScript(Script):
    """A script that may ask models, and so must answer on resuming just as it did before."""

    def __init__(self, session: AgentSession, dialogue: Dialogue, task: Task) -> None:
        super().__init__(self._take_turn, dialogue, task)
        self._session = session
        self._chat.ask, self._chat.memory = session.ask, session.memory
        session.expect(replies_in(dialogue.journal.events))

    def _take_turn(self, chat: object) -> object:
        answer = self._session.take_turn(self._chat.turn, chat)
        if isinstance(answer, Answer):
            return Reply(answer.text, answer.calls, outcome=answer.outcome)
        return answer

    def _ask(self, observation: Observation) -> Reply:
        reply = super()._ask(observation)
        self._session.check_action(reply.calls, reply.text)
        return reply

    def _remember(self, reply: Reply) -> None:
        self._last_calls = reply.calls
        if reply.usable:
            self._chat.messages.append(Answer(reply.text, reply.calls, "", "ok").message)
