"""A digest of a player's code, and of the helpers and data of the user's that it names.

It need not see everything: `roster` replays stored runs to find the changes that it misses.
"""

from __future__ import annotations

import ast
import inspect
import random
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache, partial
from tokenize import TokenError
from types import CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

import joblib
import numpy as np
from pydantic import BaseModel

from santoto.models.model import Model
from santoto.types import Json, digest

_ATOMS = (type(None), bool, int, float, str, bytes)
GENERATORS = (random.Random, np.random.Generator, np.random.RandomState)
_WRAPPED = ("__func__", "__wrapped__", "func", "args", "keywords", "fget")
_STATED = ("version", "caveat")  # what a player says of itself, and does not play by
_NOT_BEHAVIOUR = ("annotation", "returns", "type_params", "kind")  # in a syntax tree
_MAX_DEPTH = 40


def fingerprint(player: object) -> str:
    """A digest of what a player's code does, and of the values and helpers that it uses."""
    return _Walk(player, with_code=True).describe(player)


def held_values(player: object) -> str | None:
    """A digest of only the data that a player carries, or None if it carries none."""
    held = list(_held(player))
    return _Walk(player, with_code=False).describe(held) if held else None


class _Walk:
    """Describes each object once, so that cycles end."""

    def __init__(self, player: Any, with_code: bool) -> None:
        self._with_code = with_code
        self._home = _package(
            getattr(player.func if type(player) is partial else player, "__module__", "")
        )
        self._seen: dict[int, tuple[str, object]] = {}  # holding it keeps its id from being reused

    def describe(self, value: Any, depth: int = 0) -> str:
        if type(value) in _ATOMS:
            return repr(value)
        if id(value) not in self._seen:
            self._seen[id(value)] = type(value).__name__, value
            with suppress(Exception):  # a lock or a client is known by its class alone
                parts = self._parts(value) if depth < _MAX_DEPTH else []
                described = [self.describe(part, depth + 1) for part in parts]
                is_set = isinstance(value, set | frozenset)  # whose order varies by process
                self._seen[id(value)] = digest(sorted(described) if is_set else described), value
        return self._seen[id(value)][0]

    def _parts(self, value: Any) -> list[Any]:
        if isinstance(value, FunctionType | type) and self._is_own(value):
            return self._code(value) if self._with_code else [value.__name__]
        if isinstance(value, type | ModuleType):
            return [value.__name__]
        if isinstance(value, Model):  # a new key, address, price or label changes no result
            return [value.setup]
        has_fields = self._is_own(type(value)) or isinstance(value, SimpleNamespace)
        fields = [type(value), _attributes(value)] if has_fields else []
        if isinstance(value, dict):
            return [*fields, *value.keys(), *value.values()]
        if isinstance(value, list | tuple | set | frozenset):
            return [*fields, *value]
        return fields or self._library_object(value)

    def _library_object(self, value: Any) -> list[Any]:
        if isinstance(value, MethodType) and self._is_own(value.__func__):
            return [value.__func__, value.__self__]
        is_code = callable(value) or hasattr(value, "__get__")
        if wrapped := [getattr(value, n) for n in _WRAPPED if is_code and hasattr(value, n)]:
            return wrapped
        if inspect.isroutine(value):
            return [value.__name__]
        return [value.model_dump() if isinstance(value, BaseModel) else joblib.hash(value)]

    def _code(self, value: FunctionType | type) -> list[Any]:
        if isinstance(value, type):
            methods = {n: each for n, each in vars(value).items() if self._is_written(n, each)}
            return [_attributes(value) | methods, *value.__bases__]
        logic, names = _logic(value.__code__)
        return [logic, self._named(value.__globals__, names), _carried(value)]

    def _named(self, namespace: Json, names: frozenset[str]) -> Json:
        """The values under these names, and those in the user's modules among them."""
        found = {name: namespace[name] for name in sorted(names & namespace.keys())}
        for name, value in found.items():
            if isinstance(value, ModuleType) and self._is_own(value):
                found[name] = self._named(vars(value), names - {name})
        return _without_generators(found)

    def _is_written(self, name: str, member: Any) -> bool:
        """Whether it is a method that the user wrote, and not one that Python made."""
        if not isinstance(member, FunctionType) or name.startswith("__annotate"):
            return False
        return self._is_own(member) and "__create_fn__" not in member.__code__.co_qualname

    def _is_own(self, thing: Any) -> bool:
        """Whether code is the user's. A player's own package is, even if it is installed."""
        if isinstance(thing, FunctionType):  # `wraps` makes a library's wrapper claim `__module__`
            name = thing.__globals__.get("__name__", "")
        else:
            name = thing.__name__ if isinstance(thing, ModuleType) else thing.__module__
        if _package(name) in ("santoto", *sys.stdlib_module_names):
            return False
        file = getattr(sys.modules.get(name), "__file__", None) or ""
        return _package(name) == self._home or "-packages" not in file


def _package(module: object) -> str:
    return str(module).partition(".")[0]


def _held(player: Any) -> Iterator[object]:
    if isinstance(player, partial):
        yield from (*_held(player.func), *player.args, *sorted(player.keywords.items()))
    elif isinstance(player, MethodType):
        yield from _held(player.__self__)
    elif isinstance(player, FunctionType):
        yield from _carried(player).items()
    elif isinstance(player, type):  # one that was made inside a function carries its values
        methods = (each for each in vars(player).values() if isinstance(each, FunctionType))
        yield from (pair for each in methods for pair in _closure(each).items())
    else:
        yield from (*_attributes(player).items(), *(player if isinstance(player, tuple) else ()))


def _carried(function: FunctionType) -> Json:
    defaults = {str(place): value for place, value in enumerate(function.__defaults__ or ())}
    return _closure(function) | defaults | (function.__kwdefaults__ or {}) | _attributes(function)


def _closure(function: FunctionType) -> Json:
    cells = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # not assigned yet
            cells[name] = cell.cell_contents
    return _without_generators(cells)


def _without_generators(shared: Json) -> Json:
    """The state of one that all games share says nothing of who the player is."""
    return {name: value for name, value in shared.items() if not isinstance(value, GENERATORS)}


def _attributes(value: Any) -> Json:
    slots = (name for cls in type(value).__mro__ for name in vars(cls).get("__slots__", ()))
    found = dict(getattr(value, "__dict__", {})) | {n: getattr(value, n, None) for n in slots}
    return {n: found[n] for n in sorted(found) if n not in _STATED and not n.startswith("__")}


@lru_cache(maxsize=4096)
def _logic(code: CodeType) -> tuple[str, frozenset[str]]:
    """A digest of what a function does, and the names that it reads."""
    inner = [_logic(each) for each in code.co_consts if isinstance(each, CodeType)]
    names = frozenset(code.co_names).union(*(own for _, own in inner)) - {"__name__", "__file__"}
    # Unlike bytecode, syntax is the same on every Python.
    with suppress(OSError, SyntaxError, StopIteration, TokenError):
        if code.co_name != "<lambda>":  # whose line may hold another
            source = inspect.getsource(code)
            tree = ast.parse(f"if 1:\n{source}" if source[0].isspace() else source)
            function = next(n for n in ast.walk(tree) if getattr(n, "name", "") == code.co_name)
            return digest(_syntax(function)), names
    constants = [c for c in code.co_consts if not isinstance(c, CodeType)]
    described = _Walk(None, with_code=False).describe([constants, code.co_names, code.co_code])
    return digest([described, [logic for logic, _ in inner]]), names


def _syntax(node: object) -> object:
    """A tree as plain data, without docstrings and annotations."""
    if isinstance(node, list):
        is_text = [isinstance(n, ast.Expr) and isinstance(n.value, ast.Constant) for n in node]
        return [_syntax(each) for each, skipped in zip(node, is_text, strict=True) if not skipped]
    if not isinstance(node, ast.AST):
        return repr(node)
    fields = [value for name, value in ast.iter_fields(node) if name not in _NOT_BEHAVIOUR]
    return [type(node).__name__, *map(_syntax, fields)]
