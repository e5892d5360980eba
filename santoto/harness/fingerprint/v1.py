"""The digest that release 0.1.0 gave a player, to find its journals again. It must never change."""

import dis
import inspect
import sys
from collections import defaultdict, deque
from contextlib import suppress
from dataclasses import is_dataclass
from datetime import date
from enum import Enum
from functools import cached_property, partial
from numbers import Number
from pathlib import Path, PurePath
from types import CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

from pandas import DataFrame, Series
from pydantic import BaseModel

from santoto.harness.fingerprint.bytecode import with_inner
from santoto.harness.fingerprint.code import logic
from santoto.harness.fingerprint.data import attributes, unwritten_fields
from santoto.harness.fingerprint.parts import Parts
from santoto.harness.fingerprint.walk import explore
from santoto.types import Json, digest, plain

_BEHAVIOUR = ("__init__", "__call__")
_MAX_REVISITS = 50_000  # it follows every path to a shared object, which can take for ever


def fingerprint_v1(player: object) -> tuple[str, bool]:
    """The released digest, and whether it covers all that `fingerprint` does.

    It is `("", False)` where the release would have raised or hung, and so wrote no journal.
    """
    code, complete = "", False
    with suppress(Exception):
        released = _Released(player)
        code = digest(released.describe(player, set()))
        walk = explore(player)
        blind = any(released.missed(value, walk.parts) for value, _ in walk.reached.values())
        complete = not blind and "__doc__" not in walk.parts.read
    return code, complete


class _Released:
    """The released algorithm, noting what it looks at."""

    def __init__(self, player: object) -> None:
        self.home = getattr(getattr(player, "func", player), "__module__", None)
        self.revisits = 0
        self.met: dict[int, Any] = {}
        self.named_only: set[int] = set()
        self.members: dict[int, set[str]] = defaultdict(set)  # the attributes that it saw

    def describe(self, value: Any, seen: set[int]) -> Any:
        """A value as plain data."""
        revisit = id(value) in self.met
        self.met[id(value)] = value
        if isinstance(value, DataFrame | Series):
            return value.to_csv(lineterminator="\n")
        if value is None or isinstance(value, bool | int | float | str) or hasattr(value, "tolist"):
            return plain(value)
        if isinstance(value, Number | range | bytes | date | Enum | PurePath):
            return str(value)
        self.revisits += revisit
        if self.revisits > _MAX_REVISITS:
            raise RecursionError
        if id(value) in seen:
            return "..."
        parts = partial(self.describe, seen=seen | {id(value)})
        if isinstance(value, CodeType):
            return [value.co_code.hex(), value.co_names, parts(value.co_consts)]
        if isinstance(value, dict):
            return [[parts(key), parts(item)] for key, item in value.items()]
        if isinstance(value, list | tuple | deque):
            return [parts(item) for item in value]
        if isinstance(value, set | frozenset):
            return sorted(digest(parts(item)) for item in value)
        if isinstance(value, partial):
            return parts([value.func, value.args, value.keywords])
        if isinstance(value, MethodType):
            return parts([value.__func__, value.__self__])
        if not self._is_own(getattr(value, "__module__", None)):
            if not isinstance(value, type) and (
                is_dataclass(value) or isinstance(value, SimpleNamespace | BaseModel)
            ):
                return parts(self._noted(value, _fields(value)))
            self.named_only.add(id(value))
            return str(getattr(value, "__name__", type(value).__name__))
        if isinstance(value, FunctionType):
            code = value.__code__
            used = inspect.getclosurevars(value).nonlocals.values()
            names = sorted(_names(code) & value.__globals__.keys())
            shared = [self._used_part(value.__globals__[name], code) for name in names]
            return parts([code, value.__defaults__, value.__kwdefaults__, *used, *shared])
        if isinstance(value, type):
            own = {k: v for k, v in vars(value).items() if k[:2] != "__" or k in _BEHAVIOUR}
            return parts([own, *value.__bases__])
        slots = {name: getattr(value, name, None) for name in getattr(value, "__slots__", ())}
        fields = self._noted(value, getattr(value, "__dict__", {}))
        return parts([type(value), fields, self._noted(value, slots)])

    def _noted(self, owner: object, members: Json) -> Json:
        self.members[id(owner)].update(members)
        return members

    def _is_own(self, module: str | None) -> bool:
        """Whether a module is the player's, or a single file that is not installed."""
        if module == self.home:
            return True
        loaded = sys.modules.get(module or "")
        if not (file := getattr(loaded, "__file__", None)) or getattr(loaded, "__package__", None):
            return False
        installed = {"site-packages", "dist-packages"} & set(Path(file).parts)
        return not installed and module not in sys.stdlib_module_names

    def _used_part(self, value: Any, code: CodeType) -> Any:
        """Of a module of the user's own, whatever the code names; anything else as it is."""
        if not (isinstance(value, ModuleType) and self._is_own(value.__name__)):
            return value
        named = {name for each in with_inner(code) for name in each.co_names}
        used = {name: vars(value)[name] for name in sorted(named & vars(value).keys())}
        return self._noted(value, used)

    def missed(self, value: Any, parts: Parts) -> bool:
        """Whether `fingerprint` sees more in one of the objects that it reaches."""
        cls = type(value)
        seen = self.members[id(value)]
        looked_into = id(value) in self.met and id(value) not in self.named_only
        if issubclass(cls, ModuleType):
            return parts.is_own(value) and not parts.module_members(value).keys() <= seen
        if issubclass(cls, type):
            # Pydantic keeps its defaults in a dunder attribute.
            return parts.is_own(value) and (not looked_into or issubclass(value, BaseModel))
        if cls is FunctionType and parts.is_own(value):
            code = value.__code__
            read = value.__globals__.keys() & logic(code, code.co_filename).globals
            if not looked_into or not read <= _names(code):
                return True
        elif id(value) in self.named_only or cls in (staticmethod, classmethod, cached_property):
            return len(parts.of(value)) > 1 or cls is object  # more than a name, or a sentinel
        elif not looked_into:  # a piece of something that is judged as a whole
            return False
        if issubclass(cls, Enum):  # it saw the member's name, but not its value
            return parts.is_own(cls)
        if issubclass(cls, defaultdict | deque):
            limit = value.maxlen if issubclass(cls, deque) else value.default_factory
            if limit is not None:
                return True
        if cls is FunctionType or parts.is_own(cls):
            fields = parts.counted(value, attributes(value))
            return not fields.keys() - {"__wrapped__"} <= seen
        return False


def _fields(record: Any) -> Json:
    declared = getattr(record, "__dataclass_fields__", getattr(type(record), "model_fields", None))
    names = declared or getattr(record, "__dict__", ())
    unwritten = unwritten_fields(record)
    return {name: getattr(record, name, None) for name in names if name not in unwritten}


def _names(code: CodeType) -> set[str]:
    """The globals that code reads; an attribute such as `chat.turn` is not one."""
    steps = (step for each in with_inner(code) for step in dis.get_instructions(each))
    return {step.argval for step in steps if step.opname == "LOAD_GLOBAL"}
