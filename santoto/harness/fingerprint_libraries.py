"""Tell the user's own code from libraries, and give the libraries' code names that last."""

from __future__ import annotations

import importlib.util
import os
import sys
from functools import lru_cache
from itertools import takewhile
from pathlib import Path
from typing import Any

_STANDARD_LIBRARY = Path(os.__file__).parent
_RENAMED = {"thread.allocate_lock": "thread.lock"}  # threading.Lock, a class from 3.13


def package_of(module: object) -> str:
    """The first part of a module's name."""
    return str(module).partition(".")[0]


def is_library(module: object) -> bool:
    """Whether a module's name is santoto's, Python's or that of an installed package."""
    package = package_of(module)
    if package in ("santoto", "__main__"):
        return package == "santoto"
    if package in sys.modules:
        loaded = getattr(sys.modules[package], "__dict__", {})
        places = loaded.get("__path__") or [loaded.get("__file__")]
    elif package and (spec := importlib.util.find_spec(package)):
        places = spec.submodule_search_locations or [spec.has_location and spec.origin]
    else:
        return False
    place = next(iter(places))
    return _is_installed(place) if place else package in sys.stdlib_module_names


@lru_cache(maxsize=1024)
def _is_installed(place: str) -> bool:
    path = Path(place)
    if {"site-packages", "dist-packages", "DLLs"} & set(path.parts):
        return True
    return path.is_relative_to(_STANDARD_LIBRARY)


def public_path(module: object) -> str:
    """A module's name, less the parts that change when its library is rearranged."""
    package, *inner = str(module).split(".")
    if package == "santoto" or package in sys.stdlib_module_names:
        return package.lstrip("_")  # `_operator` is `operator`, written in C
    return ".".join([package, *takewhile(lambda part: not part.startswith("_"), inner)])


def library_name(value: Any) -> str:
    """The name of a library's function or class, such as `math.floor`."""
    name = getattr(value, "__qualname__", None) or value.__name__
    name = f"{public_path(getattr(value, '__module__', None))}.{name}"
    return _RENAMED.get(name, name)


def is_exported(value: Any) -> bool:
    """Whether a function or class is found under its name in its module."""
    module, name = getattr(value, "__module__", None), getattr(value, "__name__", None)
    return getattr(sys.modules.get(str(module)), "__dict__", {}).get(str(name)) is value
