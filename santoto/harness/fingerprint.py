"""A digest of a function and all that it uses, so that an edited player is a new one."""

from __future__ import annotations

import dis
import inspect
import sys
from collections import deque
from collections.abc import Iterator
from dataclasses import is_dataclass
from datetime import date
from enum import Enum
from functools import partial
from numbers import Number
from pathlib import Path, PurePath
from types import CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

from pandas import DataFrame, Series
from pydantic import BaseModel

from santoto.types import Json, digest, plain


def fingerprint(player: object) -> str:
    """A digest of a player's code, and of the values and helpers that the code uses."""
    home = getattr(getattr(player, "func", player), "__module__", None)
    return digest(_describe(player, home, set()))


def _describe(value: Any, home: str | None, seen: set[int]) -> Any:
    if isinstance(value, DataFrame | Series):
        return value.to_csv(lineterminator="\n")
    if value is None or isinstance(value, bool | int | float | str) or hasattr(value, "tolist"):
        return plain(value)
    if isinstance(value, Number | range | bytes | date | Enum | PurePath):
        return str(value)
    if id(value) in seen:
        return "..."
    parts = partial(_describe, home=home, seen=seen | {id(value)})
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
    if not _is_own(getattr(value, "__module__", None), home):  # libraries are known by name alone
        if not isinstance(value, type) and (
            is_dataclass(value) or isinstance(value, SimpleNamespace | BaseModel)
        ):
            return parts(_fields(value))
        return str(getattr(value, "__name__", type(value).__name__))
    if isinstance(value, FunctionType):
        used = inspect.getclosurevars(value).nonlocals.values()
        names = sorted(_names(value.__code__) & value.__globals__.keys())
        shared = [_used_part(value.__globals__[name], value.__code__, home) for name in names]
        return parts([value.__code__, value.__defaults__, value.__kwdefaults__, *used, *shared])
    if isinstance(value, type):
        own = {k: v for k, v in vars(value).items() if k[:2] != "__" or k in _BEHAVIOUR}
        return parts([own, *value.__bases__])
    slots = {name: getattr(value, name, None) for name in getattr(value, "__slots__", ())}
    return parts([type(value), getattr(value, "__dict__", {}), slots])


_BEHAVIOUR = ("__init__", "__call__")


def _is_own(module: str | None, home: str | None) -> bool:
    """Whether a module is the player's, or a single file that is not installed, like helpers.py."""
    if module == home:
        return True
    loaded = sys.modules.get(module or "")
    if not (file := getattr(loaded, "__file__", None)) or getattr(loaded, "__package__", None):
        return False
    installed = {"site-packages", "dist-packages"} & set(Path(file).parts)
    return not installed and module not in sys.stdlib_module_names


def _fields(record: Any) -> Json:
    """Declared fields only: what an object caches while playing is not part of it."""
    declared = getattr(record, "__dataclass_fields__", getattr(type(record), "model_fields", None))
    names = declared or getattr(record, "__dict__", ())
    return {name: getattr(record, name, None) for name in names}


def _used_part(value: Any, code: CodeType, home: str | None) -> Any:
    """Of a module of the user's own, whatever the code names; anything else as it is."""
    if not (isinstance(value, ModuleType) and _is_own(value.__name__, home)):
        return value
    named = {name for each in _with_inner(code) for name in each.co_names}
    return {name: vars(value)[name] for name in sorted(named & vars(value).keys())}


def _with_inner(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_inner(constant)


def _names(code: CodeType) -> set[str]:
    """The globals that code reads; an attribute such as `stand.turn` is not one."""
    steps = (step for each in _with_inner(code) for step in dis.get_instructions(each))
    return {step.argval for step in steps if step.opname == "LOAD_GLOBAL"}
