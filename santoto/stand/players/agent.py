"""A user's agent at the stand."""

from __future__ import annotations

from functools import partial

from santoto.harness.asking import AgentSession
from santoto.stand.players.seat import Seat
from santoto.stand.runs.episode import AgentDay
from santoto.types import Call, Json, plain

UNREAD_PROMPT = "its code never read .prompt, so the prompt file can have had no effect"


class AgentSeat(Seat):
    """A `Seat` with what a model is told, a `memory` that lasts for one game, and `ask`."""

    def __init__(self, session: AgentSession, day: AgentDay) -> None:
        super().__init__(day.game, partial(_call, session, day), day.journal.header.repeat)
        self._day, self.tools = day, day.tools
        self.memory, self.ask = session.memory, session.ask
        self._report_text = day.report_text

    @property
    def prompt(self) -> str:
        """The system prompt."""
        self._day.prompt_was_read = True
        return self._day.prompt

    @property
    def report_text(self) -> str:
        """The report as a model gets it."""
        return self._report_text

    @property
    def done(self) -> bool:
        """Whether this turn has ended."""
        return self._is_over()


def _call(session: AgentSession, day: AgentDay, name: str, arguments: object) -> Json:
    session.check_action([Call(plain(name), arguments)])
    return dict(plain(session.guarded(lambda: day.call(name, arguments))))


def play_agent_turn(session: AgentSession, day: AgentDay) -> None:
    """Let the agent make its calls, and end the turn if it did not."""
    turn = day.turn
    session.take_turn(turn, AgentSeat(session, day))
    if day.turn == turn:
        session.check_action([])
        day.step([])
    if day.done:
        if day.journal.header.prompt_id and not day.prompt_was_read:
            day.journal.add_caveat(UNREAD_PROMPT)
        day.seal()
