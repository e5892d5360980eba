"""Naming and identifying scripted players, so that an edited function is a new player."""

from __future__ import annotations

import dis
import inspect
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from types import CodeType, FunctionType, MethodType
from typing import Any
from weakref import WeakKeyDictionary

from santoto.stand.seat import fresh
from santoto.types import Json, digest, plain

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


def _name(player: object) -> str:
    if isinstance(name := getattr(player, "name", None), str):
        return name
    if isinstance(player, partial):
        return _name(player.func)
    return str(getattr(player, "__name__", type(player).__name__)).strip("<>")


def fingerprint(player: object) -> str:
    """A digest of a player's code, and of the values and helpers that the code uses."""
    home = getattr(getattr(player, "func", player), "__module__", None)
    return digest(_describe(player, home, set()))


def _describe(value: Any, home: str | None, seen: set[int]) -> Any:
    if value is None or isinstance(value, bool | int | float | str) or hasattr(value, "tolist"):
        return plain(value)
    if id(value) in seen:
        return "..."
    parts = partial(_describe, home=home, seen=seen | {id(value)})
    if isinstance(value, CodeType):
        return [value.co_code.hex(), value.co_names, parts(value.co_consts)]
    if isinstance(value, dict):
        return [[parts(key), parts(item)] for key, item in value.items()]
    if isinstance(value, list | tuple):
        return [parts(item) for item in value]
    if isinstance(value, set | frozenset):
        return sorted(digest(parts(item)) for item in value)
    if isinstance(value, partial):
        return parts([value.func, value.args, value.keywords])
    if isinstance(value, MethodType):
        return parts([value.__func__, value.__self__])
    if getattr(value, "__module__", None) != home:  # libraries are known by name alone
        return str(getattr(value, "__name__", type(value).__name__))
    if isinstance(value, FunctionType):
        used = inspect.getclosurevars(value).nonlocals.values()
        names = sorted(_names(value.__code__) & value.__globals__.keys())
        shared = [value.__globals__[name] for name in names]
        return parts([value.__code__, value.__defaults__, value.__kwdefaults__, *used, *shared])
    if isinstance(value, type):
        own = {k: v for k, v in vars(value).items() if k[:2] != "__" or k in _BEHAVIOUR}
        return parts([own, *value.__bases__])
    slots = {name: getattr(value, name, None) for name in getattr(value, "__slots__", ())}
    return parts([type(value), getattr(value, "__dict__", {}), slots])


_BEHAVIOUR = ("__init__", "__call__")


def _names(code: CodeType) -> set[str]:
    """The globals that code reads; an attribute such as `stand.turn` is not one."""
    inner = (_names(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    loads = (step for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL")
    return {step.argval for step in loads}.union(*inner)
