"""The data inside an object, read without running any of the user's code."""

from __future__ import annotations

import gc
import hashlib
import itertools
import operator
import random
import re
import string
import weakref
from argparse import Namespace
from array import array
from collections import ChainMap, OrderedDict, UserDict, UserList, defaultdict, deque
from collections.abc import Iterator, MappingView
from contextlib import suppress
from datetime import date, time, timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from functools import cached_property, partial, partialmethod, singledispatchmethod
from pathlib import PurePath
from types import (
    BuiltinMethodType,
    MappingProxyType,
    MemberDescriptorType,
    MethodType,
    MethodWrapperType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
from pydantic import BaseModel

from santoto.harness.fingerprint_libraries import package_of
from santoto.types import Json

KNOWN_BY_TEXT = (
    *(date, time, timedelta, timezone, ZoneInfo),
    *(Decimal, Fraction, range, slice, PurePath, UUID),
    *(np.dtype, pd.Period, pd.Interval, itertools.count),
)
_RECORDS = SimpleNamespace, Namespace, BaseModel, ChainMap, UserDict, UserList, string.Template
# Their objects are fitted models and distributions. Others' are often clients, logs and widgets,
# whose insides differ in every session.
_NUMERICAL = {"scipy", "sklearn"}


class Unordered(list[Any]):
    """The members of a set."""


def attributes(value: Any) -> Json:
    """An object's fields and slots, without what its cached properties have stored."""
    found: Json = {}
    with suppress(AttributeError):
        found |= object.__getattribute__(value, "__dict__")
    for cls in type(value).__mro__[:-1]:
        members = vars(cls)
        for name in found.keys() & members.keys():
            if type(members[name]) is cached_property:
                del found[name]
        if "__slots__" in members:
            for name, slot in members.items():
                if type(slot) is MemberDescriptorType:
                    with suppress(AttributeError):  # an empty slot
                        found[name] = slot.__get__(value)
    for name in ("__pydantic_extra__", "__pydantic_private__"):
        found |= found.get(name) or {}
    return {str(k): v for k, v in found.items() if k == "__wrapped__" or not is_dunder(str(k))}


def is_dunder(name: str) -> bool:
    """Whether a name is like `__call__`."""
    return name.startswith("__") and name.endswith("__")


def library_fields(value: Any) -> Json:
    """Those attributes of a library's object that are data, not workings."""
    cls = type(value)
    package = package_of(cls.__module__)
    found = attributes(value)
    if "__wrapped__" in found:
        return {"__wrapped__": found["__wrapped__"]}
    if hasattr(cls, "__dataclass_fields__"):
        return {name: found[name] for name in cls.__dataclass_fields__ if name in found}
    if package in _NUMERICAL:
        return found or {"state": value.__getstate__()}
    if package in ("santoto", "numpy") or issubclass(cls, (*_RECORDS, partial)):
        return {name: item for name, item in found.items() if not name.startswith("_")}
    return {}


def contents(value: Any) -> list[Any]:
    """What an object holds, other than attributes, by being a list, an array and so on."""
    for read in (_built_in, _wrapped, _numerical, _iterated):
        if (found := read(value, type(value))) is not None:
            return found
    return []


def _built_in(value: Any, cls: type) -> list[Any] | None:
    """Through the base class's methods, since a subclass may have replaced them."""
    base: Any
    if issubclass(cls, dict):
        base = OrderedDict if issubclass(cls, OrderedDict) else dict
        found = list(itertools.chain.from_iterable(base.items(value)))
        return [value.default_factory, *found] if issubclass(cls, defaultdict) else found
    for base in (list, tuple, deque, set, frozenset):
        if issubclass(cls, base):
            found = list(base.__iter__(value))
            if base in (set, frozenset):
                return [Unordered(found)]
            return [value.maxlen, *found] if base is deque else found
    for base in (int, float, complex, str, bytes):
        if issubclass(cls, base):
            return list(base.__getnewargs__(value))
    if issubclass(cls, KNOWN_BY_TEXT):
        return [str(value)]
    if issubclass(cls, re.Pattern):
        return [value.pattern, value.flags]
    if issubclass(cls, bytearray | memoryview | array):
        return [bytes(value)]
    if issubclass(cls, BaseException):
        return [value.args]
    return None


def _wrapped(value: Any, cls: type) -> list[Any] | None:
    if issubclass(cls, partial | partialmethod):
        return [value.func, value.args, *sorted(value.keywords.items())]
    if issubclass(cls, staticmethod | classmethod):
        return [value.__func__]
    if issubclass(cls, property):
        return [value.fget, value.fset, value.fdel]
    if issubclass(cls, cached_property):
        return [value.func]
    if issubclass(cls, singledispatchmethod):
        return [value.dispatcher]
    if cls is MethodType:
        return [value.__func__, value.__self__]
    if issubclass(cls, BuiltinMethodType | MethodWrapperType):
        return [] if isinstance(value.__self__, ModuleType) else [value.__self__]
    if issubclass(cls, operator.itemgetter | operator.attrgetter | operator.methodcaller):
        return list(value.__reduce__())
    if issubclass(cls, weakref.ref):
        return [value()]
    return None


def _numerical(value: Any, cls: type) -> list[Any] | None:
    if value is vars(random)["_inst"] or value is vars(np.random.mtrand)["_rand"]:
        return []  # behind `random.choice` and the like: everyone shares it, and it never rests
    if issubclass(cls, random.Random) and not issubclass(cls, random.SystemRandom):
        return [random.Random.getstate(value)]
    if issubclass(cls, np.random.Generator):
        return [value.bit_generator]
    if issubclass(cls, np.random.RandomState):
        return [value.get_state(legacy=False)]
    if issubclass(cls, np.random.BitGenerator | np.random.SeedSequence):
        return [value.state]
    if issubclass(cls, np.ma.MaskedArray):
        return [value.data, value.mask]
    if issubclass(cls, np.ndarray | np.generic):
        cells = np.asarray(value)
        held = cells.tolist() if cells.dtype.hasobject else hashlib.sha256(cells.tobytes()).digest()
        return [str(cells.dtype), cells.shape, held]
    if issubclass(cls, pd.DataFrame):
        return [value.columns, value.index, *(column.array for _, column in value.items())]
    if issubclass(cls, pd.Series):
        return [value.name, value.index, value.array]
    if issubclass(cls, pd.Index):
        return [tuple(value.names), value.to_numpy()]
    if issubclass(cls, pd.Categorical):
        return [value.categories, value.ordered, value.codes]
    if issubclass(cls, pd.api.extensions.ExtensionArray):
        return [str(value.dtype), value.to_numpy()]
    return None


def _iterated(value: Any, cls: type) -> list[Any] | None:
    """Views and iterators, without using them up."""
    if cls is MappingProxyType or cls.__module__ == "itertools":
        found = [each for each in gc.get_referents(value) if each is not cls]
        return [*found, operator.length_hint(value)]
    if cls.__module__ == "builtins" and issubclass(cls, MappingView):
        return list(value)
    if cls.__module__ == "builtins" and issubclass(cls, Iterator):
        return list(value.__reduce__()[1:])
    return None
