"""The lines of a journal. docs/journal.md describes the format."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, model_validator

from santoto.types import Call, Json, Outcome, Reply, plain

Seat = Literal["reply", "user_reply"]  # the player's, and a simulated user's


def now() -> str:
    """The time, as journals write it."""
    return datetime.now(UTC).isoformat(timespec="microseconds")


class Line(BaseModel):
    """Any line. A benchmark may add fields of its own."""

    model_config = ConfigDict(extra="allow")

    type: str

    @property
    def fields(self) -> Json:
        """Every field's value, defaults included."""
        return vars(self) | (self.model_extra or {})

    def as_json(self) -> Json:
        """The fields that were given, as they are written."""
        return {"type": self.type} | self.model_dump(exclude_unset=True)


class Event(Line):
    """A line after the header."""

    at: str | None = None
    """When it was written, in UTC. Format 1 has no times."""


class TurnPart(Event):
    """Something that happened in a turn."""

    turn: int
    """Counted from 0."""


class MessageEvent(TurnPart):
    """What the player was told."""

    type: Literal["message"] = "message"
    text: str
    facts: list[str] = []
    """The names of the facts that a simulated user gave in it."""


# The fields of bills that may hold a model's reasoning.
REASONING_FIELDS = ("reasoning", "native", "response")


class Bill(TurnPart):
    """A request that may have been paid for."""

    usage: dict[str, int | None] | None = None
    """Counts of tokens. Absent where no model was asked."""
    cost_usd: float | None = None
    """None is unknown."""
    estimate_usd: float | None = None
    """Where it is unknown, what its length suggests."""
    served: Json | None = None
    """The model's `name` and `address_id`, any `tier`, and if it was `regional` or `stated`."""

    @property
    def seat(self) -> Seat:
        """Whose bill it is."""
        return "user_reply" if self.type.endswith("user_reply") else "reply"


class AwaitedEvent(Bill):
    """A request that is about to be sent. If no bill follows, it was lost on the way."""

    type: Literal["awaited_reply", "awaited_user_reply"]


class UnbilledEvent(Event):
    """The awaited request was turned away, and cost nothing."""

    type: Literal["unbilled"] = "unbilled"


class RequestedCall(BaseModel):
    """A call within a reply. A model may have put anything in any field."""

    name: Any
    arguments: Any = None
    id: Any = ""


class ReplyEvent(Bill):
    """An answer by the player, or by a model in the role of its user."""

    type: Seat = "reply"
    text: str = ""
    calls: list[RequestedCall] = []
    reasoning: str = ""
    outcome: Outcome = "ok"
    model: Any = None
    """The name that the provider answered with."""
    native: list[Any] = []
    """The provider's own messages, which are sent back to it untouched."""
    host: str | None = None
    """Who served it, where a gateway says."""

    @classmethod
    def of(cls, reply: Reply, turn: int, seat: str = "reply") -> Self:
        """A reply as an event. One that no model wrote has no bill."""
        fields = vars(reply) | {"calls": [vars(call) for call in reply.calls]}
        del fields["caveat"]  # which has an event of its own
        for optional in ("estimate_usd", "host", "served", "continuation"):
            if fields[optional] is None:
                del fields[optional]
        if not fields.pop("billed"):
            fields = {name: fields[name] for name in ("text", "calls", "outcome")}
        return cls.model_validate({"type": seat, "turn": turn, **plain(fields)})

    @property
    def reply(self) -> Reply:
        """The reverse of `of`."""
        return Reply(
            text=self.text,
            calls=[Call(call.name, call.arguments, call.id) for call in self.calls],
            reasoning=self.reasoning,
            outcome=self.outcome,
            model=self.model,
            usage=self.usage or {},
            cost_usd=self.cost_usd,
            estimate_usd=self.estimate_usd,
            native=self.native,
            billed=self.usage is not None,
            host=self.host,
            served=self.served,
        )


class PartEvent(ReplyEvent):
    """The start of a reply, for which the provider needs another request."""

    type: Literal["part_of_reply", "part_of_user_reply"]  # type: ignore[assignment]
    continuation: str


class AskEvent(ReplyEvent):
    """A request by an agent's code, and the model's reply. The code decides what is done."""

    type: Literal["ask"] = "ask"  # type: ignore[assignment]
    asked: str
    """The model's role in the agent."""
    request_id: str
    """A digest of the whole request."""
    kept: int
    """How many messages of the last request to that role it begins with."""
    messages: list[Json]
    """Those that follow."""
    tools: list[str]


class FailureEvent(Bill):
    """A request that the provider may have billed, but that brought no reply to act on."""

    type: Literal["failed_reply", "failed_user_reply"]
    reason: str | None = None
    response: str | None = None
    """What came instead."""

    @classmethod
    def of(cls, bill: Reply | Bill, turn: int, seat: str, reason: str, response: str = "") -> Self:
        """From the bill of a request made for a seat."""
        names = ("usage", "cost_usd", "estimate_usd", "served")
        fields = {name: getattr(bill, name) for name in names}
        fields |= {"type": f"failed_{seat}", "turn": turn, "reason": reason, "response": response}
        return cls.model_validate(plain(fields))


class CallEvent(TurnPart):
    """A tool call and its result."""

    type: Literal["call"] = "call"
    name: Any
    arguments: Any = None
    """A mapping, or JSON text that may be broken."""
    result: Json
    skipped: bool = False
    """Refused unrun: it came too late in its reply."""
    forced: bool = False
    """Made by the harness, for a player that would not end its turn."""
    inherited: bool = False
    """Made in the game that this one continues."""
    seconds: float | None = None
    """How long a person took over it: since their last call, or since the screen was opened."""

    @property
    def ok(self) -> bool:
        """Whether the tool accepted it."""
        return bool(self.result.get("ok"))


class TurnEvent(TurnPart):
    """The end of a turn. Its other fields are the benchmark's record of what happened."""

    type: Literal["turn"] = "turn"

    @property
    def record(self) -> Json:
        """That record."""
        return {"type": "turn", "turn": self.turn, **(self.model_extra or {})}


class CaveatEvent(Event):
    """Something that must be said beside this run's score."""

    type: Literal["caveat"] = "caveat"
    text: str


class StopEvent(Event):
    """Why the run has no score yet."""

    type: Literal["stop"] = "stop"
    status: Literal["failed", "paused", "pending", "unfinished"]
    reason: str | None = None


class RestartEvent(Event):
    """The events above belong to an abandoned attempt."""

    type: Literal["restart"] = "restart"


class RevisionEvent(Event):
    """New values for fields of the header that no player sees, such as how the run is graded."""

    type: Literal["revision"] = "revision"
    header: Json
    costs: list[tuple[float | None, float | None]] | None = None
    """After a change of price, the `cost_usd` and `estimate_usd` of each bill above."""


class EndEvent(Event):
    """The run's result, so that browsing need not read the rest."""

    type: Literal["end"] = "end"
    status: Literal["finished", "invalid"]
    reason: str | None = None
    summary: Json
    """The columns of its row that follow from the events."""
    revised: bool = False
    """Whether a revision stands above, so that the first line alone is out of date."""
    crc32: int | None = None
    """Of the file up to this field."""

    @model_validator(mode="after")
    def _has_its_score(self) -> Self:
        if self.status == "finished" and not isinstance(self.summary.get("score"), int | float):
            raise ValueError("a finished run has no score")
        return self


AnyEvent = Annotated[
    MessageEvent
    | ReplyEvent
    | AskEvent
    | PartEvent
    | AwaitedEvent
    | UnbilledEvent
    | FailureEvent
    | CallEvent
    | TurnEvent
    | CaveatEvent
    | StopEvent
    | RestartEvent
    | RevisionEvent
    | EndEvent,
    Field(discriminator="type"),
]
SomeEvent = TypeVar("SomeEvent", bound=Event)


def only(kind: type[SomeEvent], events: Iterable[Event]) -> list[SomeEvent]:
    """The events of one class."""
    # Not isinstance, which is several times slower on pydantic's classes.
    return [event for event in events if kind in type(event).__mro__]  # type: ignore[misc]


def replies_in(events: Iterable[Event], seat: Seat = "reply") -> list[ReplyEvent]:
    """One seat's replies."""
    return [event for event in only(ReplyEvent, events) if event.type == seat]


def bills_in(events: Iterable[Event], seat: Seat | None = None) -> list[Bill]:
    """The requests made to models, by one seat or by both."""
    bills = [bill for bill in only(Bill, events) if bill.usage is not None]
    return [bill for bill in bills if seat in (None, bill.seat)]


def records_in(events: Iterable[Event]) -> list[Json]:
    """What happened in each turn played."""
    return [event.record for event in only(TurnEvent, events)]


def story(events: Iterable[Event]) -> list[Json]:
    """What was said and done, leaving out when, and how the run was paused or graded."""
    return [event.as_json() | {"at": None} for event in played(events)]


def played(events: Iterable[Event]) -> list[TurnPart]:
    """The events of the turns, without requests that were never answered."""
    return [event for event in only(TurnPart, events) if type(event) is not AwaitedEvent]
