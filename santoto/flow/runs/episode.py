"""An Agent Flow conversation as an episode."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from santoto.flow.grader import Grade, RecordedCall, grade, is_met
from santoto.flow.match import Show, shown
from santoto.flow.runs.header import FlowHeader
from santoto.flow.task import Task
from santoto.flow.tools import Toolbox, parsed, without_blanks
from santoto.flow.users import Knowledge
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
from santoto.store.events import (
    CallEvent,
    Event,
    MessageEvent,
    ReplyEvent,
    TurnEvent,
    only,
    replies_in,
)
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


def calls_in(header: FlowHeader, events: Sequence[Event]) -> list[RecordedCall]:
    """The calls in a journal's events, for the grader."""
    task = header.full_task
    return [
        RecordedCall(
            call.turn + 1, call.name, _arguments(task, header.edition, call), _error(call.result)
        )
        for call in only(CallEvent, events)
    ]


def said_in(events: Sequence[Event]) -> list[str]:
    """What the agent told the user. Words that come with calls are not sent."""
    return [event.text for event in replies_in(events) if event.reply.usable and not event.calls]


def grade_of(header: FlowHeader, events: Sequence[Event], show: Show = shown) -> Grade:
    """The grade of a conversation as it stands."""
    turns = [turn.record for turn in only(TurnEvent, events)]
    was_closed = any(turn.get("closed", turn["goal_met"]) for turn in turns[-1:])
    calls, said = calls_in(header, events), said_in(events)
    return grade(header.full_task, calls, len(turns), said, was_closed, show)


def _arguments(task: Task, edition: int, call: Call | CallEvent) -> Any:
    """As the tool takes them."""
    arguments = parsed(call.arguments)
    if edition == 1 or call.name not in task.tools:
        return arguments
    return without_blanks(arguments, task.tools[call.name].json_schema)


def _error(result: Json) -> str | None:
    return None if result["ok"] else str(result["error"])


def answer_call(toolbox: Toolbox, edition: int, call: Call, place: int) -> tuple[Json, Json]:
    """The result of a call, given its place in its reply, and any notes for the journal."""
    if place >= MAX_CALLS_PER_REPLY:
        return {"ok": False, "error": TOO_MANY_CALLS}, {"skipped": True}
    return toolbox.call(call.name, _arguments(toolbox.task, edition, call)), {}


class Dialogue(Episode):
    """A task, against a model in the role of the `user`, or else against the scripted user."""

    def __init__(self, journal: Journal, user: Player | None = None) -> None:
        super().__init__(journal)
        assert isinstance(journal.header, FlowHeader)
        self.task, self._user = journal.header.full_task, user
        self._edition = journal.header.edition

    def begin(self) -> Message:
        self._knowledge, self._toolbox = Knowledge(self.task), Toolbox(self.task)
        self._calls: list[RecordedCall] = []
        self._transcript = [self.task.user.opening]  # what the two have said to each other
        self._unheard: list[str] = []  # what a model in the user's role has yet to be told
        return Message(self.task.user.opening, new_turn=True)

    def carry_out(self, calls: Sequence[Call]) -> list[Json]:
        results = []
        for place, call in enumerate(calls):
            result, notes = answer_call(self._toolbox, self._edition, call, place)
            results.append(self.record(self.turn, call, result, **notes))
            arguments = _arguments(self.task, self._edition, call)
            self._calls.append(RecordedCall(self.turn + 1, call.name, arguments, _error(result)))
        return results

    def follow_up(self, reply: Reply) -> Message | None:
        """Count the turn; then the harness ends the conversation, or the user speaks."""
        record: Json = {"turn": self.turn, "goal_met": is_met(self.task, self._calls)}
        if self.task.ends == "closing":  # whether or not the goal is met, which would be a hint
            has_spoken = reply.usable and not reply.calls
            record["closed"] = has_spoken and self._knowledge.is_closing(reply.text)
        recorded = self.journal.once(TurnEvent.model_validate(record)).record
        self.turn += 1
        is_over = recorded.get("closed", record["goal_met"])
        self.done = is_over or self.turn >= self.task.max_turns or reply.outcome == "context_full"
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
        """On resuming, what was recorded stands, even if the user would now be heard otherwise."""
        events, knowledge = self.journal.events, self._knowledge
        told = [message for message in only(MessageEvent, events) if message.turn == self.turn]
        tries = sum(reply.turn == self.turn for reply in replies_in(events, "user_reply"))
        # A model user would often agree to a wrong proposal, so the harness corrects it.
        if self._user is None or (not tries and (told or knowledge.corrections(question))):
            if told:
                said, facts = told[0].text, told[0].facts
                knowledge.note(facts)
            else:
                said, facts = knowledge.scripted_reply(question)
            self._unheard.append(f'(You answered: "{said}")')
            return said, facts
        heard, self._unheard = "\n\n".join(self._unheard), []
        for attempt in range(1, USER_TRIES + 1):
            reply = self._ask(self._user, Observation(self.turn, text=heard, new_turn=True))
            text = reply.text.strip() if reply.outcome == "text_only" else ""
            objection = _UNUSABLE.get(reply.outcome) or knowledge.objection(text, self._transcript)
            if attempt < tries:
                objection = objection or "it did not fit your facts"
            elif told or not objection:
                knowledge.note(facts := knowledge.facts_in(text))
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
            reply = user.act(observation).without_thoughts()
        except Fault as fault:  # a run that failed would be blamed on a scripted agent
            raise Paused(f"the simulated user: {fault}") from None
        self.journal.append(ReplyEvent.of(reply, self.turn, "user_reply"), durable=True)
        return reply
