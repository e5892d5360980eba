"""Baselines and users' own functions, as entrants in a run."""

from __future__ import annotations

import copy
import inspect
import io
import pickle
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, NamedTuple, NoReturn

import cloudpickle

from santoto.harness.fingerprint import GENERATORS, fingerprint, held_values
from santoto.models.model import Model
from santoto.models.secrets import without_keys
from santoto.types import Json, plain


class Identity(NamedTuple):
    """Digests of a user's own player."""

    code: str
    values: str | None


# A function may keep notes in a global or a closure. That it changed them while playing must
# not make it a new player: this maps its fingerprint after playing to who it was.
_AFTER_PLAYING: dict[str, Identity] = {}


@dataclass(frozen=True)
class Scripted:
    """A baseline, or a user's own function, object or class."""

    name: str
    code: Any
    identity: Identity | None = None  # a baseline is known by its name alone
    models: ClassVar[Mapping[str, Model]] = {}  # unlike an `Agent`, it asks none
    max_requests: ClassVar[int] = 0

    @classmethod
    def of(cls, player: object, baselines: Mapping[str, object]) -> Scripted:
        """From a baseline's name or anything callable."""
        code = code_of(player, baselines)
        if isinstance(player, str):
            return cls(player, code)
        return cls(_name(code), code, _identify(code))

    @property
    def setup(self) -> Json:
        """This player's part of a run's identity."""
        if self.identity is None:
            return {"player": self.name, "kind": "baseline", "settings": {}}
        settings = self._fields
        if (version := _version(self.code)) is None:
            settings["code"] = self.identity.code
        else:
            settings["version"] = version
            if self.identity.values:
                settings["values"] = self.identity.values
        return {"player": self.name, "kind": "scripted", "settings": settings}

    @property
    def _fields(self) -> Json:
        has_fields = isinstance(self.code, tuple) and hasattr(self.code, "_asdict")
        return dict(plain(self.code._asdict())) if has_fields else {}

    @property
    def own_code(self) -> Scripted | None:
        """Itself, unless it is a baseline."""
        return self if self.identity else None

    def header_notes(self, setup: Json) -> Json:
        """What its runs record about it, outside their identity."""
        notes: Json = {}
        if isinstance(caveat := getattr(self.code, "caveat", None), str):
            notes["caveat"] = caveat
        if self.identity:
            notes["code"] = self.identity.code
        if self.identity and (parameters := _parameters(self.code)):
            notes["parameters"] = parameters
        return notes

    def note_state(self) -> None:
        """Remember what playing has made of the globals and closures that its games share."""
        if self.identity and (now := fingerprint(self.code)) != self.identity.code:
            _AFTER_PLAYING[now] = self.identity


def no_model(*_: object, **__: object) -> NoReturn:
    """What `ask` does for a plain function."""
    raise TypeError("To ask a model, pass st.Agent(function, model) as the player")


def fresh(player: Any) -> Any:
    """A player for one game, which carries nothing over from the last."""
    if inspect.isclass(player.func if isinstance(player, partial) else player):
        return player()
    with suppress(TypeError, copy.Error):  # one that holds a lock or a socket is shared
        return copy.deepcopy(player)
    return player


def isolated(player: Any) -> Any:
    """A fresh player with its own copy of its closure and globals, apart from random generators."""
    shared: list[object] = []

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def persistent_id(self, value: object) -> int | None:
            if not isinstance(value, GENERATORS):
                return None
            shared.append(value)
            return len(shared) - 1

    class Unpickler(pickle.Unpickler):
        def persistent_load(self, place: int) -> object:
            return shared[place]

    with suppress(TypeError, pickle.PicklingError):  # one that holds a lock or a socket is shared
        Pickler(buffer := io.BytesIO()).dump(player)
        player = Unpickler(io.BytesIO(buffer.getvalue())).load()
    return fresh(player)


def code_of(player: object, baselines: Mapping[str, object]) -> Any:
    """The baseline that a name stands for, or the user's own code if it can be played."""
    if isinstance(player, str):
        if player not in baselines:
            raise ValueError(f"Unknown player {player!r}. Use one of: {', '.join(baselines)}.")
        return baselines[player]
    if not callable(player):
        raise TypeError(f"A player is a name, a Model or a function, not {player!r}.")
    if any(map(_is_deferred, (player, type(player).__call__))):
        raise TypeError(
            f"{_name(player)} is async or a generator, so calling it would do nothing. "
            "A player is a plain function, called once a turn."
        )
    return player


def _identify(player: object) -> Identity:
    code = fingerprint(player)
    return _AFTER_PLAYING.get(code) or Identity(code, held_values(player))


def _stated(player: object, attribute: str, kinds: Any) -> Any:
    """An attribute of the player, or of the function that it is a partial of."""
    value = getattr(player, attribute, None)
    if isinstance(value, kinds):
        return value
    return _stated(player.func, attribute, kinds) if isinstance(player, partial) else None


def _parameters(player: object) -> Json:
    """The numbers and short words that a partial or an object was given."""
    given = player.keywords if isinstance(player, partial) else getattr(player, "__dict__", {})
    if inspect.isclass(player) or inspect.isroutine(player):
        return {}
    return {
        name: plain(value)
        for name, value in given.items()
        if not name.startswith("_") and name not in ("name", "version", "caveat")
        if isinstance(value, int | float) or (isinstance(value, str) and _is_a_word(name, value))
    }


def _is_a_word(name: str, value: str) -> bool:
    """Short, and surely no key."""
    return len(value) <= 12 and without_keys({name: value}) == {name: value}


def _version(player: object) -> str | None:
    version = _stated(player, "version", str | int | float)
    return None if version is None else str(version)


def _is_deferred(function: object) -> bool:
    tests = inspect.iscoroutinefunction, inspect.isgeneratorfunction, inspect.isasyncgenfunction
    return any(test(function) for test in tests)


def _name(player: object) -> str:
    if (name := _stated(player, "name", str)) is not None:
        return str(name)
    if isinstance(player, partial):
        return _name(player.func)
    return str(getattr(player, "__name__", type(player).__name__)).strip("<>")
