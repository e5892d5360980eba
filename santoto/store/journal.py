"""Writing a run, in memory or to an append-only file."""

from __future__ import annotations

import os
import zlib
from collections import defaultdict, deque
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout

from santoto.store import journalfile
from santoto.store.events import (
    EndEvent,
    Event,
    RestartEvent,
    RevisionEvent,
    SomeEvent,
    now,
    only,
)
from santoto.store.header import Header
from santoto.store.journalfile import Empty, NeverBegun, checksum, encode
from santoto.store.summary import summarise
from santoto.types import Json


class Locked(RuntimeError):
    """Another notebook or process is writing this run."""


def take_lock(store: Path, name: str, otherwise: str) -> FileLock:
    """Hold a lock that the system releases if this process dies."""
    (store / ".locks").mkdir(parents=True, exist_ok=True)
    lock = FileLock(store / ".locks" / name, thread_local=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise Locked(otherwise) from None
    return lock


class Journal:
    """A run's events, in memory.

    Resuming is replaying: the same code runs from the start, and `once` hands back what was
    recorded instead of recording it again.
    """

    path: Path | None = None

    def __init__(self, header: Header) -> None:
        self.header = header
        self.events: list[Event] = []
        self._to_replay: dict[str, deque[Event]] = defaultdict(deque)
        self._revised = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Let others write this run."""

    def rewind(self) -> None:
        """Go back to the start. In memory, that forgets the run."""
        self.events = []

    @property
    def ended(self) -> bool:
        """Whether the run has its final line."""
        return bool(self.events) and isinstance(self.events[-1], EndEvent)

    def append(self, event: SomeEvent, durable: bool = False) -> SomeEvent:
        """Record an event. On disk it then survives a kill; if `durable`, a power cut too."""
        event.at = now()
        self._write([event], durable)
        self.events.append(event)
        return event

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

    def revise(self, fields: Json) -> None:
        """Replace fields of the header, and the result if there is one."""
        self.header, self._revised = self.header.changed(**fields), True
        added: list[Event] = [RevisionEvent(at=now(), header=fields)]
        if self.events and isinstance(last := self.events[-1], EndEvent):
            added.append(self._ending(last.reason, {}))
        self._write(added, durable=True)  # together, or a kill could reopen a finished run
        self.events += added

    def _ending(self, invalid: str | None, columns: Json) -> EndEvent:
        status = "invalid" if invalid else "finished"
        fields: Json = {"at": now(), "status": status}
        if invalid:
            fields["reason"] = invalid
        if self._revised:
            fields["revised"] = True
        return EndEvent(**fields, summary=summarise(self.header, self.events, status) | columns)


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
        if whole != data:  # it is new, its last line is torn, or an editor has saved it
            self._replace(whole, durable=bool(self.events))
        self._crc = zlib.crc32(whole)
        self._file = self.path.open("ab")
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
        self._to_replay.clear()
        for event in self.events:
            self._to_replay[event.type].append(event)

    def _write(self, events: list[Event], durable: bool) -> None:
        crc, data = self._crc, b""
        for event in events:
            if isinstance(event, EndEvent):
                event.crc32 = checksum(self.header.format, crc, event.as_json())
            line = encode(event.as_json())
            crc, data = zlib.crc32(line, crc), data + line
        self._file.write(data)
        self._file.flush()
        if durable:
            os.fsync(self._file.fileno())
        self._crc = crc
