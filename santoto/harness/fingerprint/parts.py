"""What each function, class, module and object is made of, one level down."""

import inspect
import sys
from contextlib import suppress
from enum import Enum
from functools import cache, partial
from types import CodeType, FunctionType, GeneratorType, MappingProxyType, MethodType, ModuleType
from typing import Any, get_args, get_origin
from uuid import uuid4

import numpy as np
from pydantic import BaseModel

from santoto.harness.fingerprint.classes import declared, layers, written
from santoto.harness.fingerprint.code import logic
from santoto.harness.fingerprint.data import attributes, contents, is_dunder
from santoto.harness.fingerprint.libraries import is_exported, is_library, library_name, package_of
from santoto.models.settings import Settings
from santoto.types import Json


class Parts:
    """Takes apart a player and the things that it reaches.

    A module's members, docstrings, and the player's `version` and `caveat` count only if its code
    reads their name. `read` grows as code is met; `skipped` is what was left out for now.
    """

    def __init__(self, player: object) -> None:
        self.read: set[str] = set()
        self.skipped: set[str] = set()
        selves = layers(player)
        core = selves[-1]
        home = package_of((core if type(core) in (FunctionType, type) else type(core)).__module__)
        # A player's own package counts even if it is installed.
        self._home = None if home == "santoto" or home in sys.stdlib_module_names else home
        self._is_library = cache(is_library)
        selves += [each.__self__ for each in selves if type(each) is MethodType]
        selves += [base for each in selves for base in _class_of(each).__mro__]
        self._selves = set(map(id, selves))

    def of(self, value: Any) -> list[Any]:
        """Labels, and the objects that a value refers to."""
        if type(value) in (list, tuple, set, frozenset):
            return [type(value), *value]
        own = False
        try:
            own = self.is_own(value)
            if type(value) is GeneratorType and (frame := value.gi_frame):
                return [*self._code(frame.f_code, frame.f_globals), dict(frame.f_locals)]
            return self._own(value) if own else self._library(value)
        except Exception:  # an odd object must not stop a run, nor return another's scores
            return [type(value), uuid4().hex if own else "unreadable"]

    def is_own(self, value: Any) -> bool:
        """Whether a function, module or class is the user's. An object is if its class is."""
        if type(value) is FunctionType:  # `wraps` would have a library's wrapper claim `__module__`
            return self._is_own_module(value.__globals__.get("__name__"))
        if issubclass(type(value), ModuleType):
            return self._is_own_module(value.__name__)
        module = vars(_class_of(value)).get("__module__")  # a class written in C may have none
        if module in ("builtins", "types", "abc"):  # also given to a class made at run time
            return not is_exported(_class_of(value))
        return isinstance(module, str) and self._is_own_module(module)

    def _is_own_module(self, name: object) -> bool:
        return package_of(name) == self._home or not self._is_library(name)

    def is_constant(self, value: Any) -> bool:
        """Whether it is like a tuple or a date, where two equal ones are as good as one."""
        cls: Any = type(value)
        hashed = cls.__hash__ not in (None, object.__hash__)
        hashed |= cls in (slice, MappingProxyType)  # as they are from Python 3.12
        return (hashed or callable(value)) and not self.is_own(value)

    def _is_read(self, *names: str) -> bool:
        self.skipped |= set(names) - self.read
        return not self.read.isdisjoint(names)

    def counted(self, owner: object, members: Json) -> Json:
        """Without what the player merely states about itself."""
        stated = ("version", "caveat") if id(owner) in self._selves else ()
        return {k: v for k, v in members.items() if k not in stated or self._is_read(k)}

    def module_members(self, module: ModuleType) -> Json:
        """Those that the code names, or all of them if it can make names up."""
        every = module.__name__ != "__main__" and self._is_read("getattr", "vars", "__dict__")
        members = {k: v for k, v in vars(module).items() if k == "__getattr__" or not is_dunder(k)}
        return {k: v for k, v in members.items() if every or k == "__getattr__" or self._is_read(k)}

    def _own(self, value: Any) -> list[Any]:
        if issubclass(type(value), ModuleType):
            return ["module", *sorted(self.module_members(value).items())]
        if type(value) is not FunctionType and value is not _class_of(value):
            return self._object(value, attributes(value))
        name = value.__name__ if self._is_read("__name__", "__qualname__") else None
        doc = inspect.getdoc(value) if self._is_read("__doc__", "getdoc") else None
        if type(value) is FunctionType:
            code = self._code(value.__code__, value.__globals__)
            return [name, doc, *code, vars(value).get("__wrapped__"), *self._carried(value)]
        fields = self.counted(value, declared(value))
        members = sorted(self.counted(value, written(value, self.is_own)).items())
        return [name, doc, type(value), value.__bases__, fields, *members]

    def _code(self, code: CodeType, namespace: Json) -> list[Any]:
        found = logic(code, code.co_filename)
        self.read |= found.attributes
        shared = {name: namespace[name] for name in sorted(found.globals & namespace.keys())}
        modules = []
        for module, names, level in found.imports:  # now, or they would count only after a game
            with suppress(Exception, SystemExit):  # the player will meet this error itself
                if level or self._is_own_module(module):
                    modules.append(__import__(module, namespace, None, names, level))
        return [found.digest, shared, *modules]

    def _carried(self, function: FunctionType) -> list[Any]:
        """A function's closure, defaults and attributes."""
        names = function.__code__.co_varnames[: function.__code__.co_argcount]
        defaults = dict(zip(names[::-1], (function.__defaults__ or ())[::-1], strict=False))
        defaults |= function.__kwdefaults__ or {}
        fields = {
            k: v for k, v in self.counted(function, vars(function)).items() if not is_dunder(k)
        }
        return [*_closure(function), *sorted(defaults.items()), *sorted(fields.items())]

    def _object(self, value: Any, fields: Json) -> list[Any]:
        if issubclass(type(value), Enum):  # whose own attributes differ between Pythons
            extra = {name: item for name, item in fields.items() if not name.endswith("_")}
            return [type(value), value._name_, value._value_, *extra.items()]
        return [type(value), *contents(value), *sorted(self.counted(value, fields).items())]

    def _library(self, value: Any) -> list[Any]:
        """A name, and whatever the user gave it."""
        cls = type(value)
        if issubclass(cls, ModuleType):
            return [library_name(value.__name__, "")]
        if issubclass(cls, type) or (
            is_exported(value) and not self._is_own_module(value.__module__)
        ):
            return [library_name(value.__module__, getattr(value, "__qualname__", value.__name__))]
        if cls in (np.ufunc, type(str.upper)):
            return [getattr(value, "__qualname__", value.__name__)]
        if get_origin(value):  # `int | float`, whose class changed in Python 3.14
            return ["alias", *get_args(value)]
        if issubclass(cls, Settings):  # a new key, address, price or label changes no result
            return [cls, value.setup]
        fields = attributes(value)
        if cls is FunctionType:  # made by a decorator or a factory
            name = library_name(value.__globals__["__name__"], value.__code__.co_qualname)
            if package_of(name) in sys.stdlib_module_names:  # whose closures change with Python
                return [name, *(fields[k] for k in ("__wrapped__", "registry") if k in fields)]
            return [name, *_closure(value)]
        if "__wrapped__" in fields:
            return [cls, fields["__wrapped__"]]
        if package_of(cls.__module__) == "santoto":
            return self._object(value, {k: v for k, v in fields.items() if not k.startswith("_")})
        if issubclass(cls, BaseModel | Enum | partial) or hasattr(cls, "__dataclass_fields__"):
            return self._object(value, fields)
        if not callable(value):
            return [cls, *contents(value)]
        wrapped = [each for each in fields.values() if callable(each) and self.is_own(each)]
        label = getattr(value, "__name__", cls) if inspect.isroutine(value) else cls
        return [label, *(contents(value) or wrapped)]


class HeldParts(Parts):
    """Only the data that a player carries. Code is known by its name, and reaches no globals."""

    def _own(self, value: Any) -> list[Any]:
        if type(value) is FunctionType:
            return [value.__name__, *self._carried(value)]
        return (
            [value.__name__] if issubclass(type(value), type | ModuleType) else super()._own(value)
        )

    def _code(self, code: CodeType, namespace: Json) -> list[Any]:
        return [code.co_name]

    def held(self, player: Any) -> list[Any]:
        """The data of the player itself, whose own name and class do not count."""
        if type(player) is FunctionType and self.is_own(player):
            return self._carried(player)
        if type(player) is MethodType:
            return self.held(player.__self__)
        if type(player) is partial:
            given = sorted(player.keywords.items()) + self.of(player)[4:]  # after its contents
            return [*self.held(player.func), *player.args, *given]
        # A class that was made inside a function carries that function's values.
        bases = filter(self.is_own, _class_of(player).__mro__)
        members = [each for base in bases for each in written(base, self.is_own).values()]
        cells = [cell for each in members if type(each) is FunctionType for cell in _closure(each)]
        closed = sorted({name: item for name, item in cells if not callable(item)}.items())
        return closed if player is _class_of(player) else closed + self.of(player)[1:]


def _class_of(value: Any) -> Any:
    return value if issubclass(type(value), type) else type(value)  # `isinstance` asks the object


def _closure(function: FunctionType) -> list[Any]:
    code, found = function.__code__, []
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # not assigned yet
            if name in logic(code, code.co_filename).closure:
                found.append((name, cell.cell_contents))
    return found
