"""Tell the user's own code from libraries, and give the libraries' code names that last."""

import importlib.util
import os
import sys
from pathlib import Path
from typing import Any


def package_of(module: object) -> str:
    """The first part of a module's name. `_operator` is just `operator`, written in C."""
    package = str(module).partition(".")[0]
    return package.lstrip("_") if package in sys.stdlib_module_names else package


def is_library(module: object) -> bool:
    """Whether a module's name is santoto's, Python's or that of an installed package."""
    package = str(module).partition(".")[0]
    if package in ("santoto", "__main__", ""):
        return package == "santoto"
    if package in sys.modules:
        loaded = getattr(sys.modules[package], "__dict__", {})
        places = loaded.get("__path__") or [loaded.get("__file__")]
    elif spec := importlib.util.find_spec(package):
        places = spec.submodule_search_locations or [spec.has_location and spec.origin]
    else:
        return False
    if not (place := next(iter(places))):
        return package in sys.stdlib_module_names
    installed = {"site-packages", "dist-packages", "DLLs"} & set(Path(place).parts)
    return bool(installed) or Path(place).is_relative_to(Path(os.__file__).parent)


def library_name(module: object, name: str) -> str:
    """A name such as `math.floor`, less the parts that change when a library is rearranged."""
    package, inner = package_of(module), str(module).partition("._")[0]
    flat = package == "santoto" or str(module).partition(".")[0] in sys.stdlib_module_names
    path = f"{package if flat else inner}.{name}"
    return "thread.lock" if path == "thread.allocate_lock" else path  # renamed in 3.13


def is_exported(value: Any) -> bool:
    """Whether a function or class is found under its name in its module."""
    module, name = getattr(value, "__module__", None), getattr(value, "__name__", None)
    return getattr(sys.modules.get(str(module)), "__dict__", {}).get(str(name)) is value
