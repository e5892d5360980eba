"""One game of a script or an agent, whose acts and paid requests are replayed on resuming."""

from __future__ import annotations

import json
import threading
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NoReturn, TypeVar

from santoto.harness.agent import Conversation
from santoto.harness.episode import Observation
from santoto.harness.jobs import JobContext
from santoto.harness.players import Agent, Scripted, no_model
from santoto.harness.sharing import Disturbed
from santoto.models.access import known_secrets
from santoto.models.faults import Fault
from santoto.models.messages import Translator, checked_messages, checked_tools, parsed
from santoto.models.model import Model
from santoto.store.events import AskEvent, CallEvent, Event, ReplyEvent, bills_in, replies_in
from santoto.types import Call, Json, Outcome, Reply, compact, digest, plain

Result = TypeVar("Result")
DISTURBED = (
    "another of its games changed a global or a closure that this one reads. Keep notes in "
    ".memory, and give it a new version. Replayed with that change, {}"
)
UNREPEATABLE = (
    "resumed from its record, but its code answered otherwise when replayed, "
    "so its memory may not have been what it was"
)


class Diverged(Fault):
    """A player's code does not do what its journal records."""

    def __init__(self, difference: str) -> None:
        super().__init__(
            "rejected",
            f"on resuming, its code did something else: {difference}. Nothing was bought again. "
            "Restore the code, and have it depend on no clock, file or random numbers but .rng; "
            "or give it a new version, to start afresh",
        )
        self.difference = difference


class Stop(BaseException):
    """Carries an error past the code's own `except Exception`, which would make a score of it."""

    def __init__(self, error: Exception) -> None:
        self.error = error


@dataclass(frozen=True)
class Answer:
    """A model's reply. Unless its `outcome` is ok or text_only, it has no `calls`."""

    text: str
    calls: list[Call]
    reasoning: str
    outcome: Outcome

    @property
    def message(self) -> Json:
        """The reply as a message, to add to a history."""
        calls = {"tool_calls": [plain(vars(call)) for call in self.calls]} if self.calls else {}
        return {"role": "assistant", "content": self.text, **calls}


class Role:
    """One of an agent's models, in one game."""

    def __init__(self, name: str, model: Model, place: int, context: JobContext) -> None:
        self.name, self.model = name, model
        self.translator = Translator(adapter := context.adapters[place])
        self.conversation = Conversation(adapter, "", [], context.journal, context.send)
        self.last_messages: list[Json] = []


def play_code(
    player: Agent | Scripted, context: JobContext, game: Callable[[Session], object]
) -> None:
    """Have a `game` played by the player's code, from a fresh memory and the record."""
    journal = context.journal
    if not (player.models or context.is_replay or bills_in(journal.events)):
        journal.restart()  # nothing was paid for, so it is simply played again
    was_disturbed = False
    while True:
        try:
            game(Session(context.fresh(player.code), context, player.models, player.max_requests))
            return
        except Stop as stop:
            if was_disturbed and isinstance(stop.error, Diverged):
                raise Fault("rejected", DISTURBED.format(stop.error.difference)) from None
            if not isinstance(stop.error, Disturbed):
                raise stop.error from None
            was_disturbed = True


class Session:
    """Runs a player's code, and holds all that it does against the record until that runs out."""

    def __init__(
        self,
        code: Any,
        context: JobContext,
        models: Mapping[str, Model],
        max_requests: int = 0,
    ) -> None:
        self.code, self.memory = code, dict[Any, Any]()
        self._context, self._journal, self._hold = context, context.journal, context.hold
        self._roles = [Role(*role, place, context) for place, role in enumerate(models.items())]
        self._max_requests, self._thread = max_requests, threading.get_ident()
        self._turn = self._requests = 0
        self._secrets = known_secrets(models.values()) if models else None
        self._stopped: Stop | None = None
        self._recorded = deque(_acts(self._journal.events))

    def take_turn(self, turn: int, view: object) -> Any:
        """Call the code, and return what it returns."""
        self._turn, self._requests = turn, 0
        self.guarded(self._hold.enter)
        try:
            returned = self.code(view)
        except Exception:
            self._check()  # an error that follows from a swallowed stop is not the cause
            raise
        self._check()
        return returned

    def ask(self, messages: Any, tools: Any = (), model: Model | str | None = None) -> Answer:
        """Send plain messages to one of the agent's models, and return its `Answer`."""
        if not self._roles:
            no_model()
        self._check()
        role, messages, tools = self._role(model), checked_messages(messages), checked_tools(tools)
        self._requests += 1
        if self._requests > self._max_requests and not self._recorded:
            self._stop(
                f"it made {self._max_requests} requests in turn {self._turn} and wanted more, as "
                "a loop would. If that is meant, raise max_requests and run again"
            )
        request = _request(role, messages, tools)
        recorded = self._next_recorded(_request_in_words(request))
        role.conversation.replace(tools, *role.translator.translate(messages, tools))
        if isinstance(recorded, AskEvent):
            reply = recorded.reply
            role.conversation.recall(Observation(self._turn), reply)
        else:
            reply = self.guarded(lambda: self._buy(role, request))
            self.guarded(self._hold.enter)
        answer, role.last_messages = _answer(reply, request["request_id"]), messages
        role.translator.remember(answer.message, reply)
        return answer

    def _buy(self, role: Role, request: Json) -> Reply:
        reply = role.conversation.act(Observation(self._turn))
        request = request | {"messages": self.without_keys(request["messages"])}
        fields = ReplyEvent.of(reply, self._turn).as_json() | request | {"type": "ask"}
        return self._journal.append(AskEvent.model_validate(fields), durable=True).reply

    def without_keys(self, written: Any) -> Any:
        """What the code wrote, as it may be recorded. It may quote an error that holds a key."""
        if not self._secrets:
            return written
        masked = self._secrets.mask_reply(text := compact(plain(written)))
        return written if masked == text else json.loads(masked)

    def check_action(self, calls: list[Call], text: str = "") -> None:
        """Hold what the code is about to do against the record."""
        self._check()
        if self._recorded:
            self._next_recorded(_action_in_words(calls, text))

    def guarded(self, step: Callable[[], Result]) -> Result:
        """Do something of the kit's, whose failure the player's code must not catch."""
        try:
            return step()
        except Exception as error:
            self._stopped = Stop(error)
            raise self._stopped from None

    def _next_recorded(self, doing: str) -> Event | None:
        if not self._recorded:
            return None
        did = _in_words(event := self._recorded.popleft())
        # A request is known by its digest, since any key in its messages was masked.
        is_same_request = isinstance(event, AskEvent) and doing.endswith(f"({event.request_id})")
        if did == doing or is_same_request:
            return event
        if self._roles or self._context.is_replay:
            self._stopped = Stop(Diverged(_difference(self._turn, did, doing)))
            raise self._stopped
        # A script's record stands, since a simulated user's answers to it were paid for.
        self._journal.add_caveat(UNREPEATABLE)
        return event

    def _role(self, wanted: Model | str | None) -> Role:
        if wanted is None:
            return self._roles[0]
        for names in (lambda r: [r.name], lambda r: [r.model, r.model.label, r.model.name]):
            found = [role for role in self._roles if wanted in names(role)]
            if found and all(role.model.setup == found[0].model.setup for role in found):
                return found[0]
        known = ", ".join(role.name for role in self._roles)
        raise ValueError(f"{wanted!r} is not one of this Agent's models. Its roles are: {known}.")

    def _check(self) -> None:
        if self._roles and threading.get_ident() != self._thread:
            self._stop("it used the kit from a thread of its own, which could not be replayed")
        if self._stopped:
            raise self._stopped

    def _stop(self, why: str) -> NoReturn:
        self._stopped = self._stopped or Stop(Fault("rejected", why))
        raise self._stopped


def _request(role: Role, messages: list[Json], tools: list[Any]) -> Json:
    """What the journal keeps of a request. A history that only grows is not written again."""
    pairs = zip(messages, role.last_messages, strict=False)
    same = [new == old for new, old in pairs]
    kept = min([*same, False].index(False), len(messages) - 1)
    return {
        "asked": role.name,
        "request_id": digest([role.name, messages, [vars(tool) for tool in tools]]),
        "kept": kept,
        "messages": messages[kept:],
        "tools": [tool.name for tool in tools],
    }


def _answer(reply: Reply, request_id: str) -> Answer:
    calls = [
        Call(
            call.name, parsed(plain(call.arguments)) or {}, call.id or f"{request_id[:7]}{place:02}"
        )
        for place, call in enumerate(reply.calls if reply.usable else [])
    ]
    return Answer(reply.text, calls, reply.reasoning, reply.outcome)


def _acts(events: list[Event]) -> list[Event]:
    """What a player's code did: its requests, and its replies or else the calls that it made."""
    kinds = ("ask", "reply" if replies_in(events) else "call")
    return [e for e in events if e.type in kinds and not getattr(e, "inherited", False)]


def _in_words(act: Event) -> str:
    """A recorded act, for comparing and for showing."""
    if isinstance(act, AskEvent):
        return _request_in_words(act.fields)
    if isinstance(act, ReplyEvent):
        return _action_in_words(act.reply.calls, act.text)
    assert isinstance(act, CallEvent)
    return _action_in_words([] if act.forced else [Call(act.name, act.arguments)])


def _request_in_words(request: Json) -> str:
    return f"ask {request['asked']} {compact(request['messages'])} ({request['request_id']})"


def _action_in_words(calls: list[Call], text: str = "") -> str:
    made = [f"call {call.name} {compact(plain(call.arguments))}" for call in calls]
    return " ".join([f"say {compact(plain(text))}", *made] if text else made) or "end the turn"


def _difference(turn: int, then: str, now: str) -> str:
    """Two actions in words, around the place where they part."""
    at = [*(a == b for a, b in zip(then, now, strict=False)), False].index(False)
    start = max(at - 40, 0)
    then, now = (("…" if start else "") + text[start : at + 60] for text in (then, now))
    return f"in turn {turn} the record has «{then}», and now it would «{now}»"
