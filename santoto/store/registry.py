"""The benchmarks that journals may name. It imports nothing heavy, and none of them until asked."""

from __future__ import annotations

from pkgutil import resolve_name
from typing import Any

_REGISTERED: dict[str, Any] = {}


def register(name: str, benchmark: object) -> None:
    """Make a `Benchmark` known, itself or as `"module:attribute"`."""
    _REGISTERED[name] = benchmark


def lookup(name: str) -> Any:
    """The benchmark of this name."""
    if name not in _REGISTERED:
        known = ", ".join(_REGISTERED)
        raise ValueError(f"its benchmark, {name!r}, is not registered; known are {known}")
    if isinstance(_REGISTERED[name], str):
        _REGISTERED[name] = resolve_name(_REGISTERED[name])
    return _REGISTERED[name]


def names() -> list[str]:
    """Every benchmark, in the order of registration."""
    return list(_REGISTERED)
