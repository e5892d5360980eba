"""A journal as bytes: encoding lines, checksums, and reading a file back."""

from __future__ import annotations

import itertools
import json
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic_core import from_json

from santoto.files import FileError, decode, field_name, problems
from santoto.store import registry
from santoto.store.events import AnyEvent, EndEvent, Event, RestartEvent, RevisionEvent, only
from santoto.store.header import FORMAT, Header
from santoto.store.summary import check_result, settled
from santoto.store.upgrading import fill_in, is_outdated, is_sealed_whole, upgraded_header
from santoto.types import Json

MAX_JOURNAL_BYTES = 200_000_000
CHECKSUM_FIELD = b',"crc32":'
_ENCODER = json.JSONEncoder(separators=(",", ":"), allow_nan=False)
_EVENTS: TypeAdapter[list[Any]] = TypeAdapter(list[AnyEvent])


class Missing(FileError):
    """A journal's content is not there, so nobody can say what it has paid for."""


class Empty(Missing):
    """The file has no bytes at all."""


class NeverBegun(FileError):
    """The writer was killed before it had finished the header."""


@dataclass(frozen=True)
class Contents:
    """A journal's header, with any revisions made, and all its other lines."""

    header: Header
    history: list[Event]

    @cached_property
    def events(self) -> list[Event]:
        """What the lines after the last restart come to."""
        return settled(_last_attempt(self.history))


def _last_attempt(history: list[Event]) -> list[Event]:
    kinds = [type(event) for event in reversed(history)]
    return history[len(kinds) - kinds.index(RestartEvent) :] if RestartEvent in kinds else history


def encode(line: Json) -> bytes:
    """A line as it is written: compact JSON in ASCII."""
    return _ENCODER.encode(line).encode() + b"\n"


def checksum(earlier: int, end: Json) -> int:
    """The `crc32` of a last line, given the CRC-32 of the lines before it."""
    fields = {name: value for name, value in end.items() if name != "crc32"}
    return zlib.crc32(encode(fields).removesuffix(b"}\n"), earlier)


def _expected_checksum(lines: list[Json]) -> int:
    """Of the lines as santoto writes them, however an editor has saved them since."""
    return checksum(zlib.crc32(b"".join(map(encode, lines[:-1]))), lines[-1])


def read_bytes(path: Path) -> bytes:
    """A journal's bytes, refused unread past the size limit."""
    try:
        with path.open("rb", buffering=0) as file:
            if os.fstat(file.fileno()).st_size > MAX_JOURNAL_BYTES:
                raise FileError(f"{path}: larger than the limit of {MAX_JOURNAL_BYTES:,} bytes")
            return file.readall()
    except OSError as error:
        problem = "a link to nothing" if path.is_symlink() and not path.exists() else error.strerror
        raise Missing(f"{path}: {problem}") from error


def parse_lines(path: Path, data: bytes) -> list[Json]:
    """Every line of a JSON Lines file. A torn last line is dropped; other damage is an error."""
    if not data:
        raise Empty(f"{path}: empty, as a cloud drive's placeholder may be")
    if data.startswith(b"version https://git-lfs"):
        raise Missing(f"{path}: a Git LFS pointer; fetch it with git lfs pull")
    if data.startswith(b"PK\3\4"):
        raise Missing(f"{path}: a zip archive; unpack it first")
    if b"\0\0\0\0" in data:
        raise Missing(f"{path}: zeroed from byte {data.index(bytes(4)):,}")
    with suppress(ValueError):  # as santoto wrote it, it parses several times faster in one piece
        lines = from_json(b"[" + data.replace(b"}\n{", b"},{") + b"]")
        if lines and len(lines) == data.count(b"\n") and all(type(line) is dict for line in lines):
            return list(lines)
    *whole, unterminated = decode(data).split("\n")
    lines = []
    for number, text in enumerate([*whole, unterminated], start=1):
        if not text.strip():
            continue
        try:
            line = json.loads(text)
        except (ValueError, RecursionError):
            if number > len(whole):
                break
            line = None
        if not isinstance(line, dict):
            raise FileError(f"{path}, line {number}: not a JSON object")
        lines.append(line)
    if not lines:
        problem = NeverBegun if not whole and unterminated.startswith("{") else Missing
        raise problem(f"{path}: holds no whole line")
    return lines


def sealed_ends(data: bytes) -> tuple[Header, EndEvent] | None:
    """The first and last lines of a completed journal, if the rest need not be read."""
    last = data.rfind(b"\n", 0, -1) + 1
    if not data.startswith(b'{"type":"end"', last):
        return None
    try:
        end = EndEvent.model_validate_json(data[last:])
        first = from_json(data[: data.index(b"\n")])
        if end.revised or is_outdated(first, end) or not _is_intact(data, end):
            return None
        header = _typed_header(first, [])
        return (header, end) if header.origin == "santoto" else None
    except (ValueError, LookupError, TypeError):
        return None


def _is_intact(data: bytes, end: EndEvent) -> bool:
    """Whether these very bytes have the checksum with which they end."""
    field = CHECKSUM_FIELD + f"{end.crc32}}}\n".encode()
    return data.endswith(field) and end.crc32 == zlib.crc32(memoryview(data)[: -len(field)])


def parse(path: Path, data: bytes, lines: list[Json]) -> Contents:
    """A journal's lines, typed and checked."""
    with naming(path):
        history = _EVENTS.validate_python(lines[1:]) if _is_a_header(lines[0]) else []
        header = _typed_header(lines[0], _last_attempt(history))
        for revision in only(RevisionEvent, history):
            header = header.changed(**revision.header)
        if header.origin != "santoto":  # `verify` trusts such a run, since reading it replays it
            raise ValueError(f"it is a santoto journal, but gives its origin as {header.origin!r}")
        contents = Contents(header, history)
        for event, following in itertools.pairwise(history):
            if type(event) is EndEvent and type(following) is not RevisionEvent:
                raise ValueError("it goes on after its end")
        end = history[-1] if history and isinstance(history[-1], EndEvent) else None
        if end and is_outdated(lines[0], end):
            fill_in(end, header, contents.events)
        if end is None or not is_sealed_whole(header):
            check_result(header, contents.events)
        elif not (_is_intact(data, end) or end.crc32 == _expected_checksum(lines)):
            check_result(header, contents.events)  # which can say more
            raise ValueError("it was changed after it was written: its checksum is wrong")
        return contents


def read_journal(path: Path) -> Contents:
    """The whole of a journal."""
    data = read_bytes(path)
    return parse(path, data, parse_lines(path, data))


def _is_a_header(line: Json) -> bool:
    return line.get("type") == "header" and line.get("format") in range(1, FORMAT + 1)


def _typed_header(line: Json, history: list[Event]) -> Header:
    """A first line, as its benchmark's class and with today's fields."""
    if _is_a_header(line):
        header: type[Header] = registry.lookup(line["benchmark"]).header
        return header.model_validate(upgraded_header(line, history))
    if line.get("type") == "header" and isinstance(line.get("format"), int):
        raise ValueError(f"journal format {line['format']} needs a newer santoto")
    raise ValueError("not a santoto journal, nor a game recorded by SantotoBench")


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Turn whatever is wrong with a file's content into an error that names the file."""
    try:
        yield
    except FileError:
        raise
    except ValidationError as error:
        at, why = problems(error)[0]
        place = f", line {at[0] + 2}" if at and isinstance(at[0], int) else ""
        raise FileError(f"{path}{place}: {field_name(at[1:] if place else at)}: {why}") from None
    except ValueError as error:
        raise FileError(f"{path}: {error}") from None
    except (LookupError, TypeError, AttributeError, ArithmeticError) as error:
        raise FileError(f"{path}: a field is missing or wrong ({error!r})") from error
