"""The data inside an object: mostly what `pickle` would save."""

import gc
import itertools
import operator
import random
import weakref
from collections import OrderedDict, defaultdict
from functools import cached_property, partial, partialmethod, singledispatchmethod
from pathlib import PurePath
from re import Pattern
from types import BuiltinMethodType, MethodType
from typing import Any

import numpy as np
import pandas as pd

from santoto.frozen import FrozenModel
from santoto.harness.fingerprint.libraries import is_library, package_of
from santoto.types import Json

# Other libraries' objects are often clients, logs and widgets, which differ in every session.
_DATA_PACKAGES = {
    *("argparse", "array", "builtins", "collections", "datetime", "decimal", "fractions"),
    *("functools", "operator", "random", "statistics", "string", "types", "uuid", "zoneinfo"),
    *("numpy", "pandas", "scipy", "sklearn"),
}
# Pickle refuses these, or saves them differently from one version to the next.
_READ_BY_ATTRIBUTE = [
    (partial | partialmethod | cached_property, ["func", "args", "keywords"]),
    (MethodType | BuiltinMethodType | staticmethod | classmethod, ["__func__", "__self__"]),
    (property, ["fget", "fset", "fdel"]),
    (singledispatchmethod, ["dispatcher"]),
    (PurePath | Pattern, ["parts", "pattern", "flags"]),
    (pd.Series, ["name", "index", "array"]),
    (pd.Categorical, ["categories", "ordered", "codes"]),
]
# Behind `random.choice` and the like: everyone shares them, and they never rest.
_SHARED_GENERATORS = {id(vars(random)["_inst"]), id(vars(np.random.mtrand)["_rand"])}


def is_dunder(name: object) -> bool:
    return str(name).startswith("__") and str(name).endswith("__")


def attributes(value: Any) -> Json:
    """An object's fields and slots, without what its cached properties have stored."""
    state: Any = object.__getstate__(value)  # its dictionary, or that and one of its slots
    found = {**(state[0] or {}), **state[1]} if isinstance(state, tuple) else dict(state or {})
    unwritten = unwritten_fields(value)
    for name in ("__pydantic_extra__", "__pydantic_private__"):
        found |= found.get(name) or {}
    return {
        str(name): item
        for name, item in found.items()
        if name == "__wrapped__" or not is_dunder(name)
        if name not in unwritten
        if not isinstance(getattr(type(value), str(name), None), cached_property)
    }


def contents(value: Any) -> list[Any]:
    """What an object holds by being, or inheriting from, a list, an array, a date and so on."""
    cls = type(value)
    if issubclass(cls, dict):
        factory = value.default_factory if issubclass(cls, defaultdict) else None
        items = value.items() if issubclass(cls, OrderedDict) else dict.items(value)
        return [factory, *itertools.chain.from_iterable(items)]
    for base in (list, tuple, set, frozenset):
        if issubclass(cls, base):
            return [base(base.__iter__(value))]
    for kinds, names in _READ_BY_ATTRIBUTE:
        if issubclass(cls, kinds):
            return [getattr(value, name, None) for name in names]
    if issubclass(cls, pd.DataFrame):
        return [value.columns, value.index, *(column.array for _, column in value.items())]
    if issubclass(cls, pd.Index | pd.api.extensions.ExtensionArray):
        return [str(value.dtype), list(getattr(value, "names", ())), value.to_numpy()]
    if issubclass(cls, weakref.ref):
        return [value()]
    if cls.__module__ == "itertools":  # which pickle refuses from Python 3.14
        count = repr(value) if cls is itertools.count else operator.length_hint(value)
        return [count, *(each for each in gc.get_referents(value) if each is not cls)]
    bases = {package_of(base.__module__) for base in cls.__mro__[:-1]}
    return _pickled(value) if bases & _DATA_PACKAGES and id(value) not in _SHARED_GENERATORS else []


def _pickled(value: Any) -> list[Any]:
    try:
        recipe = value.__reduce_ex__(4)
    except Exception:  # a view of a dictionary, say: take whatever it points to
        return gc.get_referents(value)
    if isinstance(recipe, str):
        return [recipe]
    maker, arguments, state, items, pairs = (*recipe, None, None, None)[:5]
    if type(state) is dict:  # its attributes; those of the user's objects are read separately
        wanted = is_library(type(value).__module__)
        state = {name: item for name, item in state.items() if wanted and not is_dunder(name)}
    return [maker, arguments, state, list(items or ()), list(pairs or ())]


def unwritten_fields(value: object) -> set[str]:
    """Our own fields that are switched off. A new rule must not change who holds the rules."""
    if FrozenModel not in type(value).__mro__:
        return set()
    fields = type(value).model_fields.items()  # type: ignore[attr-defined]
    return {name for name, f in fields if f.exclude_if and f.exclude_if(getattr(value, name))}
