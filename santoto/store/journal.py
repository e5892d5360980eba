"""Writing a run, in memory or to an append-only file."""

from __future__ import annotations

import os
import zlib
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout

from santoto.files import FileError
from santoto.store import journalfile
from santoto.store.benchmark import benchmark_of
from santoto.store.events import (
    AwaitedEvent,
    Bill,
    CaveatEvent,
    EndEvent,
    Event,
    FailureEvent,
    RestartEvent,
    RevisionEvent,
    SomeEvent,
    StopEvent,
    TurnPart,
    bills_in,
    now,
    only,
)
from santoto.store.header import Header
from santoto.store.journalfile import Empty, NeverBegun, checksum, encode
from santoto.store.summary import add_line, settled, summarise
from santoto.types import Json

ROOM_TO_SPARE = 0.1  # of the size limit: no request is made with less
ROOM_FOR_NOTES = 0.01  # of the size limit: only a stop or a failure may use it
LONGEST_NOTE = 2_000  # bytes
_KEPT = ("message", "reply", "user_reply", "ask", "call", "turn", "caveat")  # as a run is rewound
# Paid events that could not be written, by file. The next opening writes them first.
_UNSAVED: dict[Path, list[Event]] = {}


class JournalFull(FileError):
    """A run has written so much that more could not be read back."""

    def __init__(self) -> None:
        limit = journalfile.MAX_JOURNAL_BYTES
        super().__init__(
            f"its journal has no room under the limit of {limit:,} bytes; "
            "for a model, set a lower max_tokens"
        )


class Locked(RuntimeError):
    """Another notebook or process is writing this run."""


def unsaved(path: Path) -> list[Event]:
    """The paid events that this process is keeping until the file can be written again."""
    return _UNSAVED.get(path.resolve(), [])


def take_lock(store: Path, name: str, otherwise: str) -> FileLock:
    """Hold a lock that the system releases if this process dies."""
    (store / ".locks").mkdir(parents=True, exist_ok=True)
    lock = FileLock(store / ".locks" / name, thread_local=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise Locked(otherwise) from None
    return lock


def _paid(events: Sequence[Event]) -> list[Bill]:
    return [bill for bill in bills_in(events) if type(bill) is not AwaitedEvent]


def _only_the_bill(bill: Bill, why: str) -> FailureEvent:
    failure = FailureEvent.of(bill, bill.turn, bill.seat, why)
    failure.at = bill.at
    return failure


class Journal:
    """A run's events, in memory.

    Resuming is replaying: the same code runs from the start, and `once` hands back what was
    recorded instead of recording it again.
    """

    path: Path | None = None
    failure: OSError | None = None  # of a write

    def __init__(self, header: Header) -> None:
        self.header = header
        self.events: list[Event] = []
        self._to_replay: dict[str, deque[Event]] = defaultdict(deque)
        self._revised = False
        self._caveats_due: list[str] = []
        self._awaited: list[AwaitedEvent] = []
        self.on_bill: Callable[[], object] = lambda: None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Let others write this run."""

    def rewind(self) -> None:
        """Go back to the start. In memory, that forgets the run."""
        self.events = []

    def _expect_the_record(self) -> None:
        self._to_replay.clear()
        for event in self.events:
            self._to_replay[event.type].append(event)

    @property
    def ended(self) -> bool:
        """Whether the run has its final line."""
        return bool(self.events) and isinstance(self.events[-1], EndEvent)

    def append(self, event: SomeEvent, durable: bool = False) -> SomeEvent:
        """Record an event. On disk it then survives a kill; if `durable`, a power cut too."""
        event.at = now()
        added: list[Event] = [event]
        if self._caveats_due:
            caveats = [CaveatEvent(at=event.at, text=text) for text in self._caveats_due]
            must_be_last = isinstance(event, EndEvent | StopEvent)
            added = [*caveats, event] if must_be_last else [event, *caveats]
            self._caveats_due = []
        self._write(added, durable)
        for line in added:
            add_line(self.events, self._awaited, line)
        if durable:  # as every bill is
            self.on_bill()
        return event

    def add_caveat(self, text: str) -> None:
        """Note what must be said beside this run's figures, once, after the next event."""
        said = [caveat.text for caveat in only(CaveatEvent, self.events)]
        if text not in said + self._caveats_due:
            self._caveats_due.append(text)

    def check_room(self) -> None:
        """Raise `JournalFull` if a reply might not fit."""

    def _write(self, events: list[Event], durable: bool) -> None:
        pass

    def replayed(self, kind: str) -> Any:
        """The next recorded event with this `type`, or None past the last."""
        return self._to_replay[kind].popleft() if self._to_replay[kind] else None

    def once(self, event: SomeEvent, durable: bool = False) -> SomeEvent:
        """The next recorded event of this type; past the last, this one, recorded first."""
        recorded: SomeEvent | None = self.replayed(event.type)
        return self.append(event, durable) if recorded is None else recorded

    def restart(self) -> None:
        """Begin the run again. A file keeps the earlier lines."""
        if self.events:
            self.append(RestartEvent())
            self.events = []
            self._to_replay.clear()

    def end(self, invalid: str | None = None, **columns: object) -> None:
        """Seal the run with its result, or with why it is `invalid`."""
        self.append(self._ending(invalid, columns))

    def revise(self, fields: Json, costs: Sequence[Any] | None = None) -> None:
        """Replace fields of the header or the bills' costs, and the result if there is one."""
        self.header, self._revised = self.header.changed(**fields), True
        revision = RevisionEvent(at=now(), header=fields)
        if costs is not None:
            revision.costs = list(costs)
        last = self.events[-1] if self.events else None
        add_line(self.events, [], revision)
        closing = self._result_now() or (last if isinstance(last, StopEvent) else None)
        added: list[Event] = [revision, closing] if closing else [revision]
        self._write(added, durable=True)  # together, or a kill could reopen a finished run
        self.events += added[1:]

    def _result_now(self) -> Event | None:
        """How a run that has ended stands under its present header."""
        acts = [event for event in self.events if isinstance(event, TurnPart | EndEvent)]
        if not (acts and isinstance(end := acts[-1], EndEvent)):
            return None
        stops = only(StopEvent, self.events[self.events.index(end) :])
        if stops and stops[-1].status == "failed":  # its score was withdrawn
            return None
        why = benchmark_of(self.header).cut_short(self.header, self.events)
        if why and end.status == "finished":
            return StopEvent(at=now(), status="paused", reason=why)
        return self._ending(end.reason, {})

    def withdraw(self, why: str, spoilt_from: int | None = None) -> None:
        """Take back any score. Events from this place on are played again, but their bills stay."""
        added: list[Event] = [RevisionEvent(at=now(), header={})] if self.ended else []
        if spoilt_from is not None:
            added.append(RestartEvent(at=now()))
            for place, event in enumerate(self.events):
                if place < spoilt_from and event.type in _KEPT:
                    added.append(event)
                else:
                    added += [_only_the_bill(bill, "taken back") for bill in bills_in([event])]
        added.append(StopEvent(at=now(), status="failed", reason=why))
        self._write(added, durable=True)

    def _ending(self, invalid: str | None, columns: Json) -> EndEvent:
        status = "invalid" if invalid else "finished"
        events = [*self.events, *(CaveatEvent(text=text) for text in self._caveats_due)]
        fields: Json = {"at": now(), "status": status}
        if invalid:
            fields["reason"] = invalid
        if self._revised:
            fields["revised"] = True
        return EndEvent(**fields, summary=summarise(self.header, events, status) | columns)


class FileJournal(Journal):
    """The one writer of a run on disk. Opening it again continues the same file."""

    path: Path

    def __init__(self, path: Path, header: Header) -> None:
        super().__init__(header)
        # One lock, by whichever link the file was reached.
        self.path = path.resolve() if path.exists() else path
        busy = f"{path.name} is being written by another notebook or process"
        self._lock = take_lock(self.path.parent, f"{self.path.stem}.lock", busy)
        try:
            self._open()
        except BaseException:
            self._lock.release()
            raise

    def _open(self) -> None:
        data = journalfile.read_bytes(self.path) if os.path.lexists(self.path) else b""
        try:
            lines = journalfile.parse_lines(self.path, data)
        except (Empty, NeverBegun):  # `Store.place_for` has settled that it may be written
            lines = [self.header.as_json()]
        else:
            contents = journalfile.parse(self.path, data, lines)
            self.header, self.events = contents.header, list(contents.events)
            self._revised = bool(only(RevisionEvent, contents.history))
        whole = b"".join(map(encode, lines))
        if data.startswith(whole) and data != whole:  # a torn last line; a full disk allows this
            os.truncate(self.path, len(whole))
        elif data != whole:  # it is new, or an editor has saved it
            self._replace(whole, durable=bool(self.events))
        self._crc, self._size = zlib.crc32(whole), len(whole)
        self._file = self.path.open("ab", buffering=0)
        if kept := _UNSAVED.pop(self.path.resolve(), None):
            # The write may have failed after some of them had reached the file.
            kept = [event for event in kept if event not in self.events[-len(kept) :]]
            try:
                self._write(kept, durable=True)
            except OSError:
                self._file.close()
                raise
            self.events = settled([*self.events, *kept])
        self.rewind()

    def _replace(self, data: bytes, durable: bool) -> None:
        """All at once, so that no reader and no kill meets half a file."""
        draft = self.path.parent / ".locks" / f"{self.path.name}.new"
        with draft.open("wb") as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(self.path)

    def close(self) -> None:
        try:
            self._file.close()
        finally:
            self._lock.release()

    def rewind(self) -> None:
        """Go back to the start, with all that is recorded still to be replayed."""
        self._expect_the_record()

    def check_room(self) -> None:
        lost_a_reply = any(e.reason == str(JournalFull()) for e in only(FailureEvent, self.events))
        if lost_a_reply or self._size > (1 - ROOM_TO_SPARE) * journalfile.MAX_JOURNAL_BYTES:
            raise JournalFull

    def _write(self, events: list[Event], durable: bool) -> None:
        crc, data = self._crc, b""
        for event in events:
            if isinstance(event, EndEvent):
                event.crc32 = checksum(crc, event.as_json())
            line = encode(event.as_json())
            crc, data = zlib.crc32(line, crc), data + line
        only_notes = all(type(event) in (StopEvent, FailureEvent) for event in events)
        is_a_note = only_notes and len(data) < LONGEST_NOTE
        share = 1 if is_a_note else 1 - ROOM_FOR_NOTES
        if self._size + len(data) > share * journalfile.MAX_JOURNAL_BYTES:
            if not is_a_note:
                for bill in _paid(events):
                    self._keep_only_the_bill(bill)
            raise JournalFull
        try:
            self._put(data, durable)
        except OSError as error:
            self.failure = error
            if _paid(events) and not only(RestartEvent, events):
                _UNSAVED.setdefault(self.path.resolve(), []).extend(events)
            raise
        self._crc, self._size = crc, self._size + len(data)

    def _put(self, data: bytes, durable: bool) -> None:
        if self.failure:  # more would follow half a line
            raise self.failure
        rest = memoryview(data)
        while rest:
            rest = rest[self._file.write(rest) :]
        if durable:
            os.fsync(self._file.fileno())

    def _keep_only_the_bill(self, bill: Bill) -> None:
        self.append(_only_the_bill(bill, str(JournalFull())), durable=True)
