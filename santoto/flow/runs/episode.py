"""An Agent Flow conversation as an episode."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from santoto.flow.grader import NO_CALLS_LEFT, Grade, RecordedCall, grade, is_met
from santoto.flow.match import Show, shown
from santoto.flow.runs.header import FlowHeader
from santoto.flow.task import CLOSE, Task
from santoto.flow.tools import Toolbox, parsed, without_blanks
from santoto.flow.users import GO_AHEAD, Knowledge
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
NOT_CLOSED = "The conversation goes on, because an earlier call in this reply was not carried out."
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
        if not _is_closing(task, header.edition, call)
    ]


def said_in(header: FlowHeader, events: Sequence[Event]) -> list[tuple[int, str]]:
    """What the agent told the user, by turn. Words beside calls are sent only on closing."""
    task, replies = header.full_task, replies_in(events)
    said = [(e.turn + 1, e.text) for e in replies if e.reply.usable and not e.calls]
    for call in only(CallEvent, events):
        if call.ok and _is_closing(task, header.edition, call):
            beside = [reply.text for reply in replies if reply.turn == call.turn]
            message = parsed(call.arguments).get("message", "")
            said.append((call.turn + 1, "\n".join([*beside, message])))
    return said


def corrections_in(events: Sequence[Event]) -> int:
    """How many replies by a model in the user's role were asked for again, or put right."""
    sent = {each.turn for each in only(MessageEvent, events) if not _was_corrected(each)}
    turns = [reply.turn for reply in replies_in(events, "user_reply")]
    return len(turns) - len(sent.intersection(turns))


def _was_corrected(message: MessageEvent) -> bool:
    return bool(message.fields.get("corrected"))


def grade_of(header: FlowHeader, events: Sequence[Event], show: Show = shown) -> Grade:
    """The grade of a conversation as it stands."""
    turns = [turn.record for turn in only(TurnEvent, events)]
    was_closed = any(turn.get("closed", turn["goal_met"]) for turn in turns[-1:])
    calls, said = calls_in(header, events), said_in(header, events)
    return grade(header.full_task, calls, len(turns), said, was_closed, show, header.edition)


def _arguments(task: Task, edition: int, call: Call | CallEvent) -> Any:
    """As the tool takes them."""
    arguments = parsed(call.arguments)
    if edition == 1 or call.name not in task.tools:
        return arguments
    return without_blanks(arguments, task.tools[call.name].json_schema)


def _error(result: Json) -> str | None:
    return None if result["ok"] else str(result["error"])


def _is_closing(task: Task, edition: int, call: Call | CallEvent) -> bool:
    return edition >= 3 and task.ends == "closing" and call.name == CLOSE


class Desk:
    """Answers an agent's calls, within the limits on one reply and on the whole conversation."""

    def __init__(self, task: Task, edition: int) -> None:
        self._task, self._edition, self._toolbox = task, edition, Toolbox(task)
        self._calls_left = task.max_calls

    def answer(self, calls: Sequence[Call]) -> Iterator[tuple[Call, Json, Json]]:
        """Each of one reply's calls, with its result and any notes for the journal."""
        all_went_well = True
        for place, call in enumerate(calls):
            notes: Json = {}
            if _is_closing(self._task, self._edition, call):
                result = _closed(parsed(call.arguments), all_went_well)
            elif place >= MAX_CALLS_PER_REPLY or self._calls_left == 0:
                error = NO_CALLS_LEFT if self._calls_left == 0 else TOO_MANY_CALLS
                result, notes = {"ok": False, "error": error}, {"skipped": True}
            else:
                result = self._toolbox.call(call.name, _arguments(self._task, self._edition, call))
                if self._calls_left:
                    self._calls_left -= 1
            all_went_well &= result["ok"]
            left = {} if self._calls_left is None else {"callsLeft": self._calls_left}
            yield call, result | left, notes


def _closed(arguments: Any, all_went_well: bool) -> Json:
    """An agent that closes before it has seen an error gets the chance to mend it."""
    is_valid = isinstance(arguments, dict) and arguments.keys() <= {"message"}
    if not (is_valid and isinstance(arguments.get("message", ""), str)):
        return {"ok": False, "error": "Invalid arguments: give only a message, as text."}
    return {"ok": True} if all_went_well else {"ok": False, "error": NOT_CLOSED}


class Answer(NamedTuple):
    """What the user says, the names of the facts in it, and whether it replaces a model's words."""

    text: str
    facts: list[str]
    is_corrected: bool = False


class Dialogue(Episode):
    """A task, against a model in the role of the `user`, or else against the scripted user."""

    def __init__(self, journal: Journal, user: Player | None = None) -> None:
        super().__init__(journal)
        assert isinstance(journal.header, FlowHeader)
        self.task, self._user = journal.header.full_task, user
        self._edition = journal.header.edition

    def begin(self) -> Message:
        self._knowledge = Knowledge(self.task, self._edition)
        self._desk = Desk(self.task, self._edition)
        self._is_closed = False
        self._calls: list[RecordedCall] = []
        self._transcript = [self.task.user.opening]  # what the two have said to each other
        self._unheard: list[str] = []  # what a model in the user's role has yet to be told
        return Message(self.task.user.opening, new_turn=True)

    def carry_out(self, calls: Sequence[Call]) -> list[Json]:
        results = []
        for call, result, notes in self._desk.answer(calls):
            results.append(self.record(self.turn, call, result, **notes))
            if _is_closing(self.task, self._edition, call):
                self._is_closed |= result["ok"]
                continue
            arguments = _arguments(self.task, self._edition, call)
            self._calls.append(RecordedCall(self.turn + 1, call.name, arguments, _error(result)))
        return results

    def follow_up(self, reply: Reply) -> Message | None:
        """Count the turn; then the harness ends the conversation, or the user speaks."""
        record: Json = {"turn": self.turn, "goal_met": is_met(self.task, self._calls)}
        if self.task.ends == "closing":  # whether or not the goal is met, which would be a hint
            by_words = self._edition < 3 and reply.usable and not reply.calls
            record["closed"] = (
                self._knowledge.is_closing(reply.text) if by_words else self._is_closed
            )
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
            answer = Answer("", [])
            moments = [c.tool for c in self._calls if c.turn == self.turn and c.error is None]
        else:
            answer, moments = self._answer(reply.text), ["reply"]
        changes = [change.say for change in self._knowledge.changes_after(moments)]
        self._unheard += [f'(You changed your mind, and said: "{say}")' for say in changes]
        text = " ".join(filter(None, [answer.text, *changes]))
        self._transcript.append(text)
        notes = {"facts": answer.facts} | ({"corrected": True} if answer.is_corrected else {})
        return Message(text, new_turn=True, notes=notes) if text else None

    def _answer(self, question: str) -> Answer:
        """On resuming, what was recorded stands, even if the user would now be heard otherwise."""
        events, knowledge = self.journal.events, self._knowledge
        told = [message for message in only(MessageEvent, events) if message.turn == self.turn]
        tries = sum(reply.turn == self.turn for reply in replies_in(events, "user_reply"))
        # A model user would often agree to a wrong proposal, so the harness corrects it.
        if self._user is None or (not tries and (told or knowledge.corrections(question))):
            if told:
                knowledge.note(told[0].facts)
                return self._in_its_place(told[0].text, told[0].facts)
            return self._scripted(question, [])
        is_guarded = self._edition >= 3
        is_job_done = is_guarded and is_met(self.task, self._calls)
        was_sent = bool(told) and not _was_corrected(told[0])
        heard, self._unheard = "\n\n".join(self._unheard), []
        for attempt in range(1, USER_TRIES + 1):
            reply = self._ask(self._user, Observation(self.turn, text=heard, new_turn=True))
            text = reply.text.strip() if reply.outcome == "text_only" else ""
            objection = _UNUSABLE.get(reply.outcome) or knowledge.objection(text, self._transcript)
            if attempt < tries:
                objection = objection or "it did not fit your facts"
            elif is_job_done and not text and not knowledge.asked_in(question):
                return self._scripted(question, [])  # nothing to add
            elif was_sent or not objection:
                facts = knowledge.facts_in(text)
                vetted = knowledge.vetted(question, text) if is_guarded else text
                if vetted is None and not was_sent:
                    return self._corrected(question, facts)
                knowledge.note(facts)
                return Answer(vetted or text, facts)
            heard = (
                f"(That reply was not sent, because {objection}. Answer again, from your facts.)"
            )
        if is_job_done or (is_guarded and text and knowledge.asked_in(question)):
            return self._corrected(question, [])
        self.done = True
        self.invalid = f"the simulated user failed {USER_TRIES} times, last because {objection}"
        return Answer("", [])

    def _in_its_place(self, said: str, facts: list[str]) -> Answer:
        self._unheard.append(f'(You answered: "{said}")')
        return Answer(said, facts)

    def _corrected(self, question: str, meant: list[str]) -> Answer:
        self._unheard.append("(Your last reply was not sent.)")
        return self._scripted(question, meant)._replace(is_corrected=True)

    def _scripted(self, question: str, meant: list[str]) -> Answer:
        """An agent that has not begun may have missed the request, and so hears it again."""
        said, facts = self._knowledge.true_reply(question, meant)
        if not self._calls and self._knowledge.is_greeted(question):
            said = f"{self._knowledge.request} {said.removesuffix(GO_AHEAD)}".strip()
        return self._in_its_place(said, facts)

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
