"""A run on disk: an append-only JSON Lines file. docs/journal.md describes the format."""

from __future__ import annotations

import json
import os
import re
import zlib
from collections import defaultdict, deque
from collections.abc import Callable
from datetime import UTC, datetime
from functools import cache
from importlib import metadata
from pathlib import Path
from platform import python_version

from filelock import FileLock, Timeout

from santoto.files import FileError, decode
from santoto.types import Json, digest

FORMAT = 1
MAX_JOURNAL_BYTES = 200_000_000
PACKAGES = ("santoto", "numpy", "openai", "anthropic", "google-genai", "xai-sdk", "genai-prices")
_ENCODER = json.JSONEncoder(separators=(",", ":"), allow_nan=False)


class Locked(RuntimeError):
    """Another notebook or process is writing this run."""


@cache
def _versions() -> Json:
    versions = {"python": python_version()}
    for package in PACKAGES:
        try:
            versions[package] = metadata.version(package)
        except metadata.PackageNotFoundError:
            continue
    return versions


def new_header(setup: Json, occasion: Json, notes: Json) -> Json:
    """A run's first line.

    `setup` is who plays and how, and `occasion` is which rules, seed and repeat; together they
    identify the run. `notes` are recorded without being part of its identity.
    """
    return {
        "type": "header",
        "format": FORMAT,
        "id": digest([setup, occasion]),
        "variant": digest(setup)[:6],
        **occasion,
        **setup,
        **notes,
        "started": datetime.now(UTC).isoformat(timespec="seconds"),
        "versions": _versions(),
    }


def _legal(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "-", name).strip("-")[:40] or "unnamed"


def file_name(header: Json) -> str:
    """A name that is legal on every system, and unique even where letter case is ignored."""
    player = _legal(header["player"])
    if "task" in header:
        player += "_" + _legal(header["task"])
    return f"{player}_s{header['seed']}_r{header['repeat']}_{header['id']}.jsonl"


def read_bytes(path: Path) -> bytes:
    """A journal's bytes, refused unread past the size limit."""
    if path.stat().st_size > MAX_JOURNAL_BYTES:
        raise FileError(f"{path}: larger than the limit of {MAX_JOURNAL_BYTES:,} bytes")
    return path.read_bytes()


def has_a_whole_line(path: Path) -> bool:
    """False for a file whose writer was killed before it finished the header."""
    with path.open("rb") as file:
        return file.readline(MAX_JOURNAL_BYTES).endswith(b"\n")


def parse_lines(path: Path, data: bytes) -> list[Json]:
    """Every line of a JSON Lines file. A torn last line is dropped; other damage is an error."""
    *lines, unterminated = decode(data).split("\n")
    events = []
    for number, line in enumerate([*lines, unterminated], start=1):
        if not line.strip():
            continue
        try:
            event = json.loads(line)
        except (ValueError, RecursionError):
            if number > len(lines):
                break
            event = None
        if not isinstance(event, dict):
            raise FileError(f"{path}, line {number}: not a JSON object")
        events.append(event)
    return events


def sealed_ends(data: bytes) -> tuple[Json, Json] | None:
    """The first and last lines of a completed journal, if its checksum vouches for the rest."""
    last = data.rfind(b"\n", 0, -1) + 1
    try:
        end = json.loads(data[last:])
        if end["crc32"] == zlib.crc32(memoryview(data)[:last]):
            return json.loads(data[: data.index(b"\n")]), end
    except (ValueError, KeyError, TypeError, RecursionError):
        pass
    return None


def check_header(path: Path, header: Json) -> None:
    """Refuse a file that is not a journal this version can read."""
    if header.get("type") != "header" or not isinstance(header.get("format"), int):
        raise FileError(f"{path}: not a santoto journal, nor a game recorded by SantotoBench")
    if header["format"] > FORMAT:
        raise FileError(f"{path}: journal format {header['format']} needs a newer santoto")


def current_attempt(events: list[Json]) -> list[Json]:
    """The events after the header, or after the last restart."""
    starts = [i for i, event in enumerate(events) if event["type"] in ("header", "restart")]
    return events[starts[-1] + 1 :]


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
    """The one writer of a run. Opening it again continues the same file.

    Resuming is replaying: the same code runs from the start, and `once` hands back what was
    recorded instead of producing it again.
    """

    def __init__(self, store: Path, header: Json, path: Path | None = None) -> None:
        self.path = path or store / file_name(header)
        busy = f"{self.path.name} is being written by another notebook or process"
        self._lock = take_lock(store, header["id"], busy)
        try:
            self._open(header)
        except BaseException:
            self._lock.release()
            raise

    def _open(self, header: Json) -> None:
        data = read_bytes(self.path) if self.path.exists() else b""
        events = parse_lines(self.path, data)
        if events:
            check_header(self.path, events[0])
        whole = _without_torn_line(self.path, data, events)
        self._file = self.path.open("ab")
        self._crc = zlib.crc32(whole)
        self.header = events[0] if events else header
        self.events: list[Json] = []
        if not events:
            self.append(header)
        self.events = current_attempt(events or [header])
        self._recorded: dict[str, deque[Json]] = defaultdict(deque)
        for event in self.events:
            self._recorded[event["type"]].append(event)

    def __enter__(self) -> Journal:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Let others write this run."""
        self._file.close()
        self._lock.release()

    @property
    def ended(self) -> bool:
        """Whether the run has its final line."""
        return bool(self.events) and self.events[-1]["type"] == "end"

    def recorded(self, kind: str) -> list[Json]:
        """The events of a kind that are still to be replayed."""
        return list(self._recorded[kind])

    def append(self, event: Json, durable: bool = False) -> Json:
        """Write a line, which then survives a kill; if `durable`, a power cut too."""
        line = _ENCODER.encode(event).encode() + b"\n"
        self._file.write(line)
        self._file.flush()
        if durable:
            os.fsync(self._file.fileno())
        self._crc = zlib.crc32(line, self._crc)
        self.events.append(event)
        return event

    def once(self, kind: str, produce: Callable[[], Json], durable: bool = False) -> Json:
        """The next recorded event of this kind; past the last one, a new one, written first."""
        if self._recorded[kind]:
            return self._recorded[kind].popleft()
        return self.append({"type": kind, **produce()}, durable)

    def restart(self) -> None:
        """Begin the run again, keeping the earlier lines in the file."""
        if self.events:
            self.append({"type": "restart"})
            self.events = []
            self._recorded.clear()

    def stop(self, status: str, reason: str) -> None:
        """Say why the run has no score yet."""
        self.append({"type": "stop", "status": status, "reason": reason})

    def end(self, summary: Json, status: str = "finished", reason: str | None = None) -> None:
        """Seal the run with its row of the table, so that browsing need not parse the rest."""
        outcome = {"status": status} | ({"reason": reason} if reason else {})
        self.append({"type": "end", **outcome, "summary": summary, "crc32": self._crc})


def _without_torn_line(path: Path, data: bytes, events: list[Json]) -> bytes:
    """Leave the file ending in a whole line of UTF-8, ready to be appended to."""
    if b"\0" in data[:4]:  # an editor saved it as UTF-16
        whole = b"".join(json.dumps(event).encode() + b"\n" for event in events)
        path.with_suffix(".tmp").write_bytes(whole)
        path.with_suffix(".tmp").replace(path)
        return whole
    cut = data.rfind(b"\n") + 1
    if cut == len(data):
        return data
    with path.open("r+b") as file:
        if parse_lines(path, data[cut:]):
            file.seek(0, os.SEEK_END)
            file.write(b"\n")
            return data + b"\n"
        file.truncate(cut)
    return data[:cut]
