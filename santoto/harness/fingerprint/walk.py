"""Follow everything that a player refers to, and hash it."""

from typing import Any

from santoto.harness.fingerprint.bytecode import literal
from santoto.harness.fingerprint.parts import HeldParts, Parts
from santoto.types import digest

_ATOMS = {type(None), type(...), bool, int, float, complex, str, bytes}
_MAX_DEPTH = 12  # how far to look into a value at once, to spare the stack


def fingerprint(player: object) -> str:
    """A digest of what a player's code does, and of the values and helpers that it uses."""
    return explore(player).digest


def held_values(player: object) -> str | None:
    """A digest of only the data that a player carries, or None if it carries none."""
    parts = HeldParts(player)
    parts.read = explore(player).parts.read
    held = parts.held(player)
    return Walk(held, parts).digest if held else None


def explore(player: object) -> "Walk":
    """Walk a player, and again whenever its code turns out to read a name that was skipped."""
    parts = Parts(player)
    walk = Walk(player, parts)
    while parts.skipped & parts.read:
        parts.skipped.clear()
        walk = Walk(player, parts)
    return walk


class Walk:
    """Visits each object once. Later references to it are by number, so cycles end."""

    def __init__(self, start: object, parts: Parts) -> None:
        self.parts = parts
        self.reached: dict[int, tuple[Any, list[Any]]] = {}  # kept, so that no id is used again
        self._queue = [start]
        self._tokens = {id(start): "#0"}
        self._sketches: dict[tuple[int, int], str] = {}
        self.digest = digest([self._hash(value, 0) for value in self._queue])  # the queue grows

    def _open(self, value: Any) -> list[Any]:
        if id(value) not in self.reached:
            self.reached[id(value)] = value, self.parts.of(value)
        return self.reached[id(value)][1]

    def _hash(self, value: Any, depth: int) -> str:
        found = self._open(value)
        if type(value) in (set, frozenset):
            found = sorted(found, key=self._sketch)
        return digest([self._token(part, depth) for part in found])

    def _token(self, value: Any, depth: int) -> str:
        if type(value) in _ATOMS:
            return literal(value)
        if id(value) not in self._tokens:
            if depth < _MAX_DEPTH and self.parts.is_constant(value):
                self._tokens[id(value)] = self._hash(value, depth + 1)
            else:
                self._tokens[id(value)] = f"#{len(self._queue)}"
                self._queue.append(value)
        return self._tokens[id(value)]

    def _sketch(self, value: Any, depth: int = 0) -> str:
        """A digest of the top of a value, to sort a set the same way in every process."""
        if type(value) in _ATOMS:
            return literal(value)
        if (id(value), depth) not in self._sketches:
            inner = self._open(value) if depth < _MAX_DEPTH else []
            found = [self._sketch(part, depth + 1) for part in inner]
            if type(value) in (set, frozenset):
                found.sort()
            self._sketches[id(value), depth] = digest(found)
        return self._sketches[id(value), depth]
