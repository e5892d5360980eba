"""An Agent Flow conversation as an episode."""

from __future__ import annotations

from collections.abc import Sequence

from santoto.flow.grader import RecordedCall, is_met
from santoto.flow.header import FlowHeader
from santoto.flow.tools import Toolbox, parsed
from santoto.flow.users import Knowledge, without_thoughts
from santoto.harness.agent import Player
from santoto.harness.episode import (
    MAX_CALLS_PER_REPLY,
    TOO_MANY_CALLS,
    Episode,
    Message,
    Observation,
)
from santoto.harness.gate import Paused
from santoto.models.faults import Fault
from santoto.store.events import CallEvent, Event, ReplyEvent, TurnEvent, only
from santoto.store.journal import Journal
from santoto.types import Call, Json, Reply

SCRIPTED_USER = "scripted"
USER_TRIES = 3
NUDGE = "Your last reply was empty or cut off, and nothing in it was done."
_UNUSABLE = {
    "truncated": "it was cut off",
    "refused": "it was a refusal",
    "malformed": "it could not be read",
    "context_full": "the context was full",
}


def calls_in(events: Sequence[Event]) -> list[RecordedCall]:
    """The calls in a journal's events, for the grader."""
    return [
        RecordedCall(call.turn + 1, call.name, parsed(call.arguments), _error(call.result))
        for call in only(CallEvent, events)
    ]


def _error(result: Json) -> str | None:
    return None if result["ok"] else str(result["error"])


def answer_call(toolbox: Toolbox, call: Call, place: int) -> tuple[Json, Json]:
    """The result of a call, given its place in its reply, and any notes for the journal."""
    if place >= MAX_CALLS_PER_REPLY:
        return {"ok": False, "error": TOO_MANY_CALLS}, {"skipped": True}
    return toolbox.call(call.name, parsed(call.arguments)), {}


class Dialogue(Episode):
    """A task, against a model in the role of the `user`, or else against the scripted user."""

    def __init__(self, journal: Journal, user: Player | None = None) -> None:
        super().__init__(journal)
        assert isinstance(journal.header, FlowHeader)
        self.task, self._user = journal.header.full_task, user

    def begin(self) -> Message:
        self._knowledge, self._toolbox = Knowledge(self.task), Toolbox(self.task)
        self._calls: list[RecordedCall] = []
        self._transcript = [self.task.user.opening]  # what the two have said to each other
        self._unheard: list[str] = []  # what a model in the user's role has yet to be told
        return Message(self.task.user.opening, new_turn=True)

    def carry_out(self, calls: Sequence[Call]) -> list[Json]:
        results = []
        for place, call in enumerate(calls):
            result, notes = answer_call(self._toolbox, call, place)
            results.append(self.record(self.turn, call, result, **notes))
            made = RecordedCall(self.turn + 1, call.name, parsed(call.arguments), _error(result))
            self._calls.append(made)
        return results

    def follow_up(self, reply: Reply) -> Message | None:
        """Count the turn; then the harness ends the conversation, or the user speaks."""
        met = is_met(self.task, self._calls)
        self.journal.once(TurnEvent.model_validate({"turn": self.turn, "goal_met": met}))
        self.turn += 1
        self.done = met or self.turn >= self.task.max_turns or reply.outcome == "context_full"
        if self.done:
            return None
        if not reply.usable:
            return Message(NUDGE)
        if reply.text.strip():
            self._transcript.append(reply.text)
            self._unheard.append(reply.text)
        if reply.calls:
            said, facts = "", list[str]()
            moments = [c.tool for c in self._calls if c.turn == self.turn and c.error is None]
        else:
            (said, facts), moments = self._answer(reply.text), ["reply"]
        changes = [change.say for change in self._knowledge.changes_after(moments)]
        self._unheard += [f'(You changed your mind, and said: "{say}")' for say in changes]
        text = " ".join(filter(None, [said, *changes]))
        self._transcript.append(text)
        return Message(text, new_turn=True, notes={"facts": facts}) if text else None

    def _answer(self, question: str) -> tuple[str, list[str]]:
        if self._user is None:
            return self._knowledge.scripted_reply(question)
        heard, self._unheard = "\n\n".join(self._unheard), []
        for _ in range(USER_TRIES):
            reply = self._ask(self._user, Observation(self.turn, text=heard, new_turn=True))
            text = reply.text.strip() if reply.outcome == "text_only" else ""
            objection = _UNUSABLE.get(reply.outcome) or self._knowledge.objection(
                text, self._transcript
            )
            if not objection:
                self._knowledge.note(facts := self._knowledge.facts_in(text))
                return text, facts
            heard = (
                f"(That reply was not sent, because {objection}. Answer again, from your facts.)"
            )
        self.done = True
        self.invalid = f"the simulated user failed {USER_TRIES} times, last because {objection}"
        return "", []

    def _ask(self, user: Player, observation: Observation) -> Reply:
        recorded: ReplyEvent | None = self.journal.replayed("user_reply")
        if recorded:
            user.recall(observation, recorded.reply)
            return recorded.reply
        try:
            reply = without_thoughts(user.act(observation))
        except Fault as fault:  # a run that failed would be blamed on a scripted agent
            raise Paused(f"the simulated user: {fault}") from None
        self.journal.append(ReplyEvent.of(reply, self.turn, "user_reply"), durable=True)
        return reply
