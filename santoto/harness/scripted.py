"""Baselines and users' own functions, as entrants in a run."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

from santoto.harness.fingerprint import fingerprint
from santoto.stand.players.seat import fresh
from santoto.types import Json, plain

# A function may keep notes in a global or a closure. That it changed them while playing must
# not make it a new player: this maps it to its fingerprints after and before playing.
_PLAYED: WeakKeyDictionary[Any, tuple[str, str]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Scripted:
    """A baseline, or a user's own function, object or class."""

    name: str
    kind: str
    settings: Json
    source: Any

    @classmethod
    def of(cls, player: object, baselines: Mapping[str, object]) -> Scripted:
        """From a baseline's name or anything callable."""
        if isinstance(player, str):
            if player not in baselines:
                raise ValueError(f"Unknown player {player!r}. Use one of: {', '.join(baselines)}.")
            return cls(player, "baseline", {}, baselines[player])
        if not callable(player):
            raise TypeError(f"A player is a name, a Model or a function, not {player!r}.")
        if any(map(_is_deferred, (player, type(player).__call__))):
            raise TypeError(
                f"{_name(player)} is async or a generator, so calling it would do nothing. "
                "A player is a plain function, called once a turn."
            )
        code = fingerprint(player)
        with suppress(KeyError, TypeError):
            after, before = _PLAYED[player]
            code = before if code == after else code
        fields = plain(player._asdict()) if hasattr(player, "_asdict") else {}
        return cls(_name(player), "scripted", {**fields, "code": code}, player)

    @property
    def setup(self) -> Json:
        """This player's part of a run's identity."""
        return {"player": self.name, "kind": self.kind, "settings": self.settings}

    @property
    def notes(self) -> Json:
        """What must be said beside this player's scores."""
        caveat = getattr(self.source, "caveat", None)
        return {"caveat": caveat} if isinstance(caveat, str) else {}

    @contextmanager
    def for_one_game(self) -> Iterator[Callable[..., Any]]:
        """A player that carries nothing over from the last game."""
        try:
            yield fresh(self.source)
        finally:
            if self.kind == "scripted":
                with suppress(TypeError):
                    _PLAYED[self.source] = fingerprint(self.source), self.settings["code"]


def _is_deferred(function: object) -> bool:
    tests = inspect.iscoroutinefunction, inspect.isgeneratorfunction, inspect.isasyncgenfunction
    return any(test(function) for test in tests)


def _name(player: object) -> str:
    if isinstance(name := getattr(player, "name", None), str):
        return name
    if isinstance(player, partial):
        return _name(player.func)
    return str(getattr(player, "__name__", type(player).__name__)).strip("<>")
