"""The contract between a benchmark and whoever plays it: `reset`, and then `step` until done."""

from __future__ import annotations

import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from santoto.store.benchmark import Mismatch
from santoto.store.events import (
    CallEvent,
    Event,
    MessageEvent,
    ReplyEvent,
    TurnPart,
    only,
    replies_in,
)
from santoto.store.header import Header
from santoto.store.journal import FileJournal, Journal
from santoto.store.journalfile import Contents
from santoto.store.loading import Store, read_run
from santoto.store.run import Run
from santoto.types import Call, Json, Reply, Tool, plain

MAX_CALLS_PER_REPLY = 30
TOO_MANY_CALLS = f"Not run: one reply may make at most {MAX_CALLS_PER_REPLY} calls."

Action = Reply | str | Sequence[Call | tuple[Any, ...]] | None


@dataclass(frozen=True)
class Message:
    """Something said to the player."""

    text: str
    new_turn: bool = False  # a place where a limited memory may cut
    fresh: bool = False  # forget all that came before
    notes: Json = field(default_factory=dict)  # for the journal only
    in_results: bool = False  # a call's result has said it, so it is not said again


@dataclass(frozen=True)
class Observation:
    """What the player is shown: a result for each call that it made, and then any message."""

    turn: int
    done: bool = False
    results: Sequence[Json] = ()
    text: str | None = None
    new_turn: bool = field(default=False, repr=False)
    fresh: bool = field(default=False, repr=False)
    # Where the results open a turn: what they say of it, for a memory that will drop them.
    recap: str | None = field(default=None, repr=False)


Recall = Callable[[Observation, Reply], object]


class Episode(ABC):
    """One run, written to a journal as it is played. Given the same actions, it does the same.

    A benchmark keeps `turn` and `done` up to date, and fills in the three abstract methods.
    """

    turn: int = 0
    done: bool = False
    invalid: str | None = None  # why it ended without a score, through no fault of the player

    def __init__(self, journal: Journal) -> None:
        self.journal = journal
        self._has_begun = self._is_checking = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.journal.close()

    @abstractmethod
    def begin(self) -> Message | None:
        """Set up the opening position, and return the first message."""

    @abstractmethod
    def carry_out(self, calls: Sequence[Call]) -> list[Json]:
        """Run one reply's calls, and `record` each."""

    @abstractmethod
    def follow_up(self, reply: Reply) -> Message | None:
        """What to say, if anything, once a reply's calls are answered."""

    @property
    def prompt(self) -> str:
        """The system prompt."""
        return self.journal.header.prompt or ""

    @property
    def tools(self) -> list[Tool]:
        """The tools, as a model is shown them."""
        return [Tool(**plain(tool)) for tool in self.journal.header.tools or []]

    @property
    def run(self) -> Run:
        """The run as it stands, with its `score` once it is done."""
        if self.journal.path:
            return read_run(self.journal.path)
        return Run.of(Contents(self.journal.header, list(self.journal.events)))

    def reset(self, recall: Recall | None = None) -> Observation:
        """Start, and return what the player is shown.

        A journal on disk is never discarded: its actions are stepped through again, each shown to
        `recall`, and play goes on from there. One in memory is forgotten.
        """
        observation = self.start()
        for action in self.actions_in(self.journal.events):
            if observation.done:  # it is now graded against an easier goal
                break
            if recall:
                recall(observation, action)
            observation = self.step(action)
        return observation

    def start(self) -> Observation:
        """Go to the opening, with any recorded actions still to be made again."""
        self.journal.rewind()
        self.turn, self.done, self.invalid, self._has_begun = 0, False, None, True
        return self.observe([], self.begin())

    def step(self, action: Action) -> Observation:
        """Act, with text or a list of `(tool, arguments)` pairs, and return what follows."""
        if not self._has_begun:
            raise ValueError("Call reset before step.")
        if self.done:
            raise ValueError("This run is over.")
        return self.answer(as_reply(action))

    def answer(self, reply: Reply) -> Observation:
        """Record a reply, and only then act on it."""
        reply = self.journal.once(ReplyEvent.of(reply, self.turn), durable=reply.billed).reply
        results = self.carry_out(reply.calls) if reply.usable and reply.calls else []
        return self.observe(results, self.follow_up(reply))

    def actions_in(self, events: Sequence[Event]) -> list[Reply]:
        """What the player did, in some recorded events."""
        return [event.reply for event in replies_in(events)]

    def record(self, turn: int, call: Call, result: Json, **notes: Any) -> Json:
        """Journal a call, and return its result as the player was first shown it."""
        event = self.journal.once(
            CallEvent(turn=turn, name=call.name, arguments=call.arguments, result=result, **notes)
        )
        if (event.name, event.ok) != (call.name, result["ok"]):
            raise Mismatch(f"the journal and the engine disagree on a call in turn {turn}")
        return event.result

    def observe(self, results: list[Json], message: Message | None) -> Observation:
        """Journal what the player is told next, or seal the journal if the run is over."""
        if self.done and not (self.journal.ended or self._is_checking):
            self.seal()
        if self.done or message is None:
            return Observation(self.turn, self.done, results)
        if message.in_results:
            return Observation(
                self.turn, False, results, new_turn=message.new_turn, recap=message.text
            )
        event = self.journal.once(MessageEvent(turn=self.turn, text=message.text, **message.notes))
        return Observation(self.turn, False, results, event.text, message.new_turn, message.fresh)

    def seal(self) -> None:
        """Write the result."""
        self.journal.end(self.invalid)

    def check_against(self, recorded: Sequence[Event]) -> None:
        """Play a run's actions from the start, and raise `Mismatch` where the two part ways."""
        self._is_checking = True
        self.reset()
        for action in self.actions_in(recorded):
            if self.done:
                raise Mismatch("it goes on after the run was over")
            action.billed = False  # so that its bill and native messages are not copied
            self.step(action)
        compare(recorded, self.journal.events)
        if recorded and recorded[-1].type == "end" and not self.done:
            raise Mismatch(f"it has a result, but stops in turn {self.turn}")


def compare(recorded: Sequence[Event], replayed: Sequence[Event]) -> None:
    """Raise `Mismatch` at the first difference. The record may stop short, as a killed run does."""
    then, now = (
        [event for event in only(TurnPart, events) if event.type in ("message", "call", "turn")]
        for events in (recorded, replayed)
    )
    for place, event in enumerate(then):
        if place >= len(now) or event.type != now[place].type:
            raise Mismatch(f"turn {event.turn}: the replay has no such {event.type} event")
        theirs, ours = event.fields, now[place].fields
        for name, value in theirs.items():  # an early journal may lack a field
            if value != ours.get(name) and name not in ("at", "seconds"):
                raise Mismatch(
                    f"turn {event.turn}: the {event.type}'s {name} is recorded as "
                    f"{value!r:.80}, but replays as {ours.get(name)!r:.80}"
                )


def as_reply(action: Action) -> Reply:
    """What a player answered, in the form that models answer in."""
    if isinstance(action, Reply):
        return action
    if action is None or isinstance(action, str):
        return Reply(text=action or "")
    if isinstance(action, list) and all(map(_is_call, action)):
        return Reply(calls=[call if isinstance(call, Call) else Call(*call) for call in action])
    raise TypeError("a player answers with text, or a list of (tool, arguments) pairs")


def _is_call(given: object) -> bool:
    return isinstance(given, Call) or (isinstance(given, tuple) and 1 <= len(given) <= 3)


def person(name: str, **settings: object) -> Json:
    """A person's part of a run's identity."""
    return {"player": f"human/{name.strip()}", "kind": "human", "settings": settings}


def spelling_in(store: Store, name: str) -> str:
    """One spelling for a name, however its accents were typed: the store's, if it has one."""
    plain = unicodedata.normalize("NFC", name.strip())
    known = (run.player.removeprefix("human/") for run in store.runs)
    return next((each for each in known if unicodedata.normalize("NFC", each) == plain), plain)


def outsider(name: str, **settings: object) -> Json:
    """The same for code that calls `reset` and `step` itself."""
    return {"player": name.strip(), "kind": "external", "settings": settings}


def open_journal(header: Header, store: str | Path | None) -> Journal:
    """This run's journal in a store; without one, a new one in memory."""
    if store is None:
        return Journal(header)
    folder = Path(store).absolute()
    return FileJournal(Store.at(folder).place_for(header, folder), header)
