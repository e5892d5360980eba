"""A digest of a player and all that it uses, so that an edited player is a new one.

`fingerprint_parts` says what each object refers to. This module follows those references and
hashes what it finds.
"""

from __future__ import annotations

import hashlib
import re
from types import BuiltinMethodType, EllipsisType, MethodType, NoneType
from typing import Any

import numpy as np

from santoto.harness.fingerprint_bytecode import literal
from santoto.harness.fingerprint_data import KNOWN_BY_TEXT, Unordered
from santoto.harness.fingerprint_parts import HeldParts, Parts

_ATOMS = {NoneType, EllipsisType, bool, int, float, complex, str, bytes}
# Whether two equal ones are the same object is an accident, so these count by value.
_VALUES = (tuple, frozenset, re.Pattern, np.generic, MethodType, BuiltinMethodType, *KNOWN_BY_TEXT)
_MAX_NESTING = 30  # values inside values; deeper ones wait in the queue, to spare the stack
_SORT_DEPTH = 6  # how far to look into the members of a set to put them in order


def fingerprint(player: object) -> str:
    """A digest of what a player's code does, and of the values and helpers that it uses."""
    return explore(player).digest


def held_values(player: object) -> str | None:
    """A digest of only the data that a player carries, or None if it carries none."""
    parts = HeldParts(player)
    parts.read = explore(player).parts.read
    held = parts.held(player)
    return Walk(held, parts).digest if held else None


def explore(player: object) -> Walk:
    """Walk a player, and again whenever its code turns out to read a name that was skipped."""
    parts = Parts(player)
    while True:
        walk = Walk(player, parts)
        if parts.skipped.isdisjoint(parts.read):
            return walk
        parts.skipped.clear()


class Walk:
    """Visits everything that a value reaches, once.

    Objects are numbered as they are met and referred to by number, so cycles end, and shared
    objects cost nothing more.
    """

    def __init__(self, start: object, parts: Parts) -> None:
        self.parts = parts
        self._queue: list[Any] = [start]
        self._tokens = {id(start): "#0"}
        self._sketches: dict[tuple[int, int], str] = {}
        self._opened: dict[int, tuple[Any, list[Any]]] = {}  # kept, so that no id is used again
        lines = [self._line(value, 0) for value in self._queue]  # which grows meanwhile
        self.digest = _hash(lines)[:12]

    @property
    def reached(self) -> list[Any]:
        """Every object that was met, other than numbers and text."""
        return [value for value, _ in self._opened.values()]

    def _open(self, value: Any) -> list[Any]:
        if id(value) not in self._opened:
            plain = type(value) in (list, tuple, Unordered)
            found = [type(value).__name__, *value] if plain else self.parts(value)
            self._opened[id(value)] = value, found
        return self._opened[id(value)][1]

    def _line(self, value: Any, depth: int) -> str:
        found = self._open(value)
        if type(value) is Unordered:
            found = sorted(found, key=lambda member: self._sketch(member, _SORT_DEPTH))
        return _hash([self._token(part, depth) for part in found])

    def _token(self, value: Any, depth: int) -> str:
        if type(value) in _ATOMS:
            return literal(value)
        if id(value) not in self._tokens:
            # A library's name gets no number: `threading.Lock` was a function and is now a class.
            only_named = callable(value) and [*map(type, self._open(value))] == [str]
            if only_named or (issubclass(type(value), _VALUES) and depth < _MAX_NESTING):
                self._tokens[id(value)] = self._line(value, depth + 1)
            else:
                self._tokens[id(value)] = f"#{len(self._queue)}"
                self._queue.append(value)
        return self._tokens[id(value)]

    def _sketch(self, value: Any, depth: int) -> str:
        """A digest of the top of a value, which depends on neither addresses nor hashing."""
        if type(value) in _ATOMS:
            return literal(value)
        if depth == 0:
            return ""
        if (id(value), depth) not in self._sketches:
            found = [self._sketch(part, depth - 1) for part in self._open(value)]
            in_order = sorted(found) if type(value) is Unordered else found
            self._sketches[id(value), depth] = _hash(in_order)
        return self._sketches[id(value), depth]


def _hash(tokens: list[str]) -> str:
    return hashlib.sha256("\n".join(tokens).encode()).hexdigest()
