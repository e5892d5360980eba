"""The plain types that the benchmarks, the providers and the agent loop share."""

from __future__ import annotations

import hashlib
import json
import math
from collections.abc import KeysView, Mapping, ValuesView
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]


@dataclass(frozen=True)
class Tool:
    """A tool as a model is shown it; `parameters` is a JSON schema."""

    name: str
    description: str
    parameters: Json


def compact(value: object) -> str:
    """JSON without padding, which would be paid for as tokens."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def digest(value: object) -> str:
    """A short, stable fingerprint of plain data."""
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:12]


def plain(value: Any, depth: int = 30) -> Any:
    """Anything as strict JSON data; what JSON cannot hold becomes text."""
    if hasattr(value, "tolist") and not isinstance(value, type):  # NumPy and pandas values
        value = value.tolist()
    if value is None or isinstance(value, str | bool):
        return value
    if isinstance(value, int):
        return value if abs(value) < 10**100 else "inf"
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if depth == 0:
        return "(nested too deeply)"
    if isinstance(value, Mapping):
        return {str(plain(key, 0)): plain(item, depth - 1) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset | KeysView | ValuesView):
        return [plain(item, depth - 1) for item in value]
    if isinstance(value, range):
        return list(value[:10_000])
    return str(value)
