"""What each function, class, module and object is made of, one level down."""

from __future__ import annotations

import gc
import inspect
import sys
from contextlib import suppress
from dataclasses import MISSING
from enum import Enum, EnumType
from functools import cached_property, partial, partialmethod, singledispatchmethod
from types import (
    CodeType,
    FunctionType,
    GeneratorType,
    GetSetDescriptorType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
)
from typing import Any, get_args, get_origin

from pydantic import BaseModel

from santoto.harness.fingerprint_code import Import, logic
from santoto.harness.fingerprint_data import attributes, contents, is_dunder, library_fields
from santoto.harness.fingerprint_libraries import (
    is_exported,
    is_library,
    library_name,
    package_of,
    public_path,
)
from santoto.types import Json

_STATED = ("version", "caveat")
_BOOKKEEPING = {"_abc_impl", "_is_protocol", "_is_runtime_protocol", "_fields", "_field_defaults"}
_ANNOTATIONS = {"__annotate__", "__annotate_func__"}
_MADE_AT_RUN_TIME = ("builtins", "types", "abc")  # the module given to a class that has none
_WRAPPERS = (
    (MethodType | staticmethod | classmethod, "__func__"),
    (partial | partialmethod | cached_property | singledispatchmethod, "func"),
    (property, "fget"),
)


class Parts:
    """Takes apart a player and the things that it reaches.

    Some attributes count only if the player's code reads their name: a module's, docstrings, and
    the player's `version` and `caveat`. `read` grows as code is met; `skipped` is what was left
    out for now.
    """

    def __init__(self, player: object) -> None:
        self.read: set[str] = set()
        self.skipped: set[str] = set()
        self._libraries: dict[str, bool] = {}
        layers = _layers(player)
        selves = layers + [each.__self__ for each in layers if type(each) is MethodType]
        classes = [each if _is_class(each) else type(each) for each in selves]
        self._selves = {id(each) for each in selves}
        self._selves |= {id(base) for cls in classes for base in cls.__mro__}
        # A player's own package counts even if it is installed.
        core = layers[-1]
        home = package_of((core if type(core) in (FunctionType, type) else type(core)).__module__)
        if home != "santoto" and home not in sys.stdlib_module_names:
            self._libraries[home] = False

    def __call__(self, value: Any) -> list[Any]:
        """Labels, and the objects that a value refers to."""
        try:
            if type(value) is FunctionType:
                return self._function(value) if self.is_own(value) else self._library_code(value)
            if _is_class(value):
                return self._class(value) if self.is_own(value) else [library_name(value)]
            if issubclass(type(value), ModuleType):
                return self._module(value) if self.is_own(value) else [public_path(value.__name__)]
            if type(value) is GeneratorType:
                return self._generator(value)
            return self._instance(value)
        except Exception:  # an odd object must not stop a run
            return ["unreadable", type(value)]

    def is_own(self, value: Any) -> bool:
        """Whether a function, class or module is the user's."""
        if type(value) is FunctionType:  # `wraps` would have a library's wrapper claim `__module__`
            return self._is_own_module(value.__globals__.get("__name__"))
        if not _is_class(value):
            return self._is_own_module(value.__name__)
        if not isinstance(vars(value).get("__module__"), str):  # written in C
            return False
        if value.__module__ in _MADE_AT_RUN_TIME:
            return not is_exported(value)
        return self._is_own_module(value.__module__)

    def _is_own_module(self, name: object) -> bool:
        package = package_of(name)
        if package not in self._libraries:
            self._libraries[package] = is_library(package)
        return not self._libraries[package]

    def _is_read(self, *names: str) -> bool:
        if self.read.isdisjoint(names):
            self.skipped.update(names)
            return False
        return True

    def counted(self, owner: object, members: Json) -> Json:
        """Without what the player merely states about itself."""
        if id(owner) not in self._selves:
            return members
        return {k: v for k, v in members.items() if k not in _STATED or self._is_read(k)}

    def _listed(self, owner: object, members: Json) -> list[Any]:
        return sorted(self.counted(owner, members).items())

    def _labels(self, value: Any) -> list[Any]:
        name = value.__name__ if self._is_read("__name__", "__qualname__") else None
        doc = inspect.getdoc(value) if self._is_read("__doc__", "getdoc") else None
        return [name, doc]

    def _function(self, function: FunctionType) -> list[Any]:
        return [
            "function",
            *self._labels(function),
            *self._code(function.__code__, function.__globals__),
            _closure(function),
            self._defaults(function),
            self._listed(function, attributes(function)),
        ]

    def _code(self, code: CodeType, namespace: Json) -> list[Any]:
        found = logic(code)
        self.read |= found.attributes
        shared = [(name, namespace[name]) for name in found.globals if name in namespace]
        return [found.digest, shared, [self._import(each, namespace) for each in found.imports]]

    def _defaults(self, function: FunctionType) -> list[Any]:
        code = function.__code__
        names = code.co_varnames[: code.co_argcount]
        positional = dict(zip(names[::-1], (function.__defaults__ or ())[::-1], strict=False))
        return sorted((positional | (function.__kwdefaults__ or {})).items())

    def _import(self, wanted: Import, namespace: Json) -> ModuleType | None:
        """Import the user's module now, or it would count only after the first game."""
        if wanted.level or self._is_own_module(wanted.module):
            with suppress(Exception, SystemExit):  # the player will meet this error itself
                return __import__(wanted.module, namespace, None, wanted.names, wanted.level)
        return None

    def _generator(self, generator: Any) -> list[Any]:
        frame = generator.gi_frame
        if frame is None or not self._is_own_module(frame.f_globals.get("__name__")):
            return ["generator"]
        code = self._code(generator.gi_code, frame.f_globals)
        return ["generator", *code, *sorted(frame.f_locals.items())]

    def _library_code(self, function: FunctionType) -> list[Any]:
        """A name, and what the user gave it if it was made by a decorator or a factory."""
        if is_exported(function) and not self._is_own_module(function.__module__):
            return [library_name(function)]
        module = function.__globals__.get("__name__")
        if package_of(module) in sys.stdlib_module_names:  # whose closures change with Python
            given = [vars(function).get(name) for name in ("__wrapped__", "registry")]
        else:
            given = _closure(function)
        name = f"{public_path(module)}.{function.__code__.co_qualname}"
        return [name, *(each for each in given if each is not None)]

    def _module(self, module: ModuleType) -> list[Any]:
        return ["module", *sorted(self.module_members(module).items())]

    def module_members(self, module: ModuleType) -> Json:
        """Those that the code names, or all of them if it can make names up."""
        members = {k: v for k, v in vars(module).items() if k == "__getattr__" or not is_dunder(k)}
        if module.__name__ != "__main__" and self._is_read("getattr", "vars", "__dict__"):
            return members
        return {k: v for k, v in members.items() if k == "__getattr__" or self._is_read(k)}

    def _class(self, cls: Any) -> list[Any]:
        fields = _declared(cls)
        members = {k: v for k, v in vars(cls).items() if k not in fields and self._wrote(cls, k, v)}
        return [
            "class",
            *self._labels(cls),
            type(cls),
            cls.__bases__,
            list(self.counted(cls, fields).items()),
            self._listed(cls, members),
            _options(cls),
        ]

    def _wrote(self, cls: type, name: str, member: object) -> bool:
        """Whether the user wrote a member. What Python adds to a class varies by version."""
        if name in _BOOKKEEPING | _ANNOTATIONS:
            return False
        if type(member) in (MemberDescriptorType, GetSetDescriptorType):
            return False
        added = is_dunder(name) and name != "__call__"
        added |= issubclass(cls, Enum) and name.startswith("_") and name.endswith("_")
        added |= issubclass(cls, tuple) and name in ("_make", "_replace", "_asdict")
        if not added:
            return True
        function = _layers(member)[-1]
        return (
            type(function) is FunctionType
            and self.is_own(function)
            and not function.__code__.co_qualname.startswith("__create_fn__")  # by `dataclass`
            and "_tuple_new" not in function.__globals__  # by `namedtuple`
        )

    def _instance(self, value: Any) -> list[Any]:
        cls = type(value)
        own = self.is_own(cls)
        fields = attributes(value) if own else library_fields(value)
        if issubclass(cls, Enum):
            extra = {name: item for name, item in fields.items() if not name.endswith("_")}
            return [cls, value._name_, value._value_, *sorted(extra.items())]
        if issubclass(cls, tuple) and hasattr(cls, "_fields"):
            named = dict(zip(cls._fields, tuple.__iter__(value), strict=True))
            return [cls, *self._listed(value, fields | named)]
        if not own and get_origin(value):  # `int | float`, whose class changed in 3.14
            return ["alias", *get_args(value)]
        if not own and callable(value):
            return self._library_callable(value, fields)
        return [cls, *contents(value), *self._listed(value, fields)]

    def _library_callable(self, value: Any, fields: Json) -> list[Any]:
        if is_exported(value) and not self._is_own_module(value.__module__):
            return [library_name(value)]
        given = [*contents(value), *self._listed(value, fields)]
        if not given:  # it may still be a wrapper around the user's function, as `cmp_to_key` is
            near = list(attributes(value).values()) or gc.get_referents(value)
            given = [each for each in near if type(each) is FunctionType and self.is_own(each)]
        # A wrapper has borrowed its name from the function inside.
        named = isinstance(getattr(value, "__name__", None), str)
        if named and not fields and type(value) is not staticmethod:
            return [library_name(value), *given]
        return [type(value), *given]


class HeldParts(Parts):
    """Only the data that a player carries. Code is known by its name, and reaches no globals."""

    def _function(self, function: FunctionType) -> list[Any]:
        return [function.__name__, *self._carried(function)]

    def _class(self, cls: Any) -> list[Any]:
        return [cls.__name__]

    def _module(self, module: ModuleType) -> list[Any]:
        return [module.__name__]

    def _code(self, code: CodeType, namespace: Json) -> list[Any]:
        return [code.co_name]

    def _carried(self, function: FunctionType) -> list[Any]:
        fields = attributes(function)
        fields.pop("__wrapped__", None)  # it is in the closure too
        return _closure(function) + self._defaults(function) + self._listed(function, fields)

    def held(self, player: Any) -> list[Any]:
        """The data of the player itself, whose own name and class do not count."""
        if type(player) is FunctionType and self.is_own(player):
            return self._carried(player)
        if type(player) is MethodType:
            return self.held(player.__self__)
        if type(player) is partial:
            return [*self.held(player.func), *player.args, *self(player)[3:]]
        cls = player if _is_class(player) else type(player)
        # A class that was made inside a function carries that function's values.
        methods = [
            member
            for base in cls.__mro__
            for name, member in sorted(vars(base).items())
            if type(member) is FunctionType
            and self.is_own(base)
            and self._wrote(base, name, member)
        ]
        closed = {k: v for method in methods for k, v in _closure(method) if not callable(v)}
        return sorted(closed.items()) + ([] if player is cls else self(player)[1:])


def _is_class(value: object) -> bool:
    return issubclass(type(value), type)  # `isinstance` would ask the object, which may raise


def _layers(value: Any) -> list[Any]:
    """A callable, what it wraps, what that wraps, and so on."""
    layers = [value]
    with suppress(Exception):
        while len(layers) < 100:  # it may wrap itself
            inner = [name for kinds, name in _WRAPPERS if issubclass(type(value), kinds)]
            value = getattr(value, inner[0]) if inner else attributes(value)["__wrapped__"]
            layers.append(value)
    return layers


def _closure(function: FunctionType) -> list[Any]:
    cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
    found = []
    for name in logic(function.__code__).closure if cells else ():
        with suppress(ValueError):  # not assigned yet
            found.append((name, cells[name].cell_contents))
    return found


def _declared(cls: Any) -> Json:
    """A record's fields with their defaults, or an enumeration's members, in order."""
    if isinstance(cls, EnumType):
        return dict(cls.__members__)
    if issubclass(cls, BaseModel):
        private = {k: (v.default, v.default_factory) for k, v in cls.__private_attributes__.items()}
        return private | {
            name: (field.default, field.default_factory, field.alias, field.metadata)
            for name, field in cls.model_fields.items()
        }
    if "__dataclass_fields__" in vars(cls):
        return {
            name: [
                # The attribute is what a ClassVar is now, and a field's default until it is set.
                [each for each in (field.default, _plain(cls, name)) if each is not MISSING],
                None if field.default_factory is MISSING else field.default_factory,
                (field.init, field.compare, field.kw_only is True),
            ]
            for name, field in cls.__dataclass_fields__.items()
        }
    if issubclass(cls, tuple) and "_field_defaults" in vars(cls):
        defaults = cls.__new__.__defaults__ or ()
        given = dict(zip(cls._fields[::-1], defaults[::-1], strict=False))
        return {name: (name in given, given.get(name)) for name in cls._fields}
    return {}


def _plain(cls: type, name: str) -> object:
    member = vars(cls).get(name, MISSING)
    return MISSING if type(member) is MemberDescriptorType else member


def _options(cls: type) -> list[Any]:
    """What a record's decorators were told."""
    if options := vars(cls).get("__dataclass_params__"):
        return [options.init, options.eq, options.order, options.frozen]
    if found := vars(cls).get("__pydantic_decorators__"):
        validators = found.field_validators | found.model_validators
        return sorted(
            (name, each.info.mode, getattr(each.info, "fields", ()))
            for name, each in validators.items()
        )
    return []
