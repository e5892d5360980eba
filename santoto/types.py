"""The plain types that the benchmarks, the providers and the agent loop share."""

from __future__ import annotations

import hashlib
import json
import math
from collections.abc import KeysView, Mapping, ValuesView
from dataclasses import dataclass, field, replace
from typing import Any, Literal

Json = dict[str, Any]
_SCALARS = (str, int, float, bool, type(None))
UNFINISHED, BAD_INPUT, INTERRUPTED = 1, 2, 130  # the command line's exit statuses


@dataclass(frozen=True)
class Tool:
    """A tool as a model is shown it; `parameters` is a JSON schema."""

    name: str
    description: str
    parameters: Json


@dataclass(frozen=True)
class Call:
    """A tool call; `arguments` is a mapping, or JSON text that may be broken."""

    name: str
    arguments: Any = None
    id: str = ""


Outcome = Literal["ok", "text_only", "empty", "truncated", "refused", "malformed", "context_full"]
USABLE = ("ok", "text_only")


@dataclass
class Reply:
    """One response, in the same terms for every provider."""

    text: str = ""
    calls: list[Call] = field(default_factory=list)
    reasoning: str = ""
    outcome: Outcome = "ok"
    model: str | None = None  # the name that the provider answered with
    usage: dict[str, int | None] = field(default_factory=dict)
    cost_usd: float | None = None
    native: list[Json] = field(default_factory=list)  # the provider's own messages, untouched
    estimate_usd: float | None = None  # what a budget counts, where the cost is unknown
    caveat: str | None = None  # to be said beside the run's figures
    billed: bool = False  # whether a model was asked for it
    host: str | None = None  # who served it, where a gateway says
    served: Json | None = None  # what its price depends on, beside its tokens
    continuation: str | None = None  # if it is not finished, what to send for the rest

    def __post_init__(self) -> None:
        if self.outcome == "ok" and not self.calls:
            self.outcome = "text_only" if self.text.strip() else "empty"

    @property
    def usable(self) -> bool:
        """Whether it may be acted on and sent back. A cut-off call can look whole."""
        return self.outcome in USABLE

    def without_thoughts(self) -> Reply:
        """For a server that leaves reasoning in the text. Its template may have opened the tag."""
        before, _, rest = self.text.rpartition("</think>")
        said, _, unfinished = rest.partition("<think>")
        thoughts = before.replace("<think>", "") + unfinished
        return replace(self, text=said, reasoning=self.reasoning + thoughts)


def compact(value: object) -> str:
    """JSON without padding, which would be paid for as tokens."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def digest(value: object) -> str:
    """A short, stable fingerprint of plain data."""
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:12]


def _plain_key(key: object) -> str:
    return key if type(key) is str and key.isascii() else str(plain(key, 0))


def plain(value: Any, depth: int = 30) -> Any:
    """Anything as strict JSON data; what JSON cannot hold becomes text."""
    kind = type(value)
    # The usual cases come first, since every call and reply passes through here.
    if kind is str and value.isascii():
        return value
    if kind is dict and depth:
        return {_plain_key(key): plain(item, depth - 1) for key, item in value.items()}
    if kind is list and depth:
        return [plain(item, depth - 1) for item in value]
    if kind not in _SCALARS and hasattr(value, "tolist") and not isinstance(value, type):
        value = value.tolist()  # NumPy and pandas values
    if isinstance(value, str):  # half a surrogate pair could never be sent back
        return value if value.isascii() else value.encode(errors="replace").decode()
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, int):
        return value if abs(value) < 10**100 else "inf"
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if depth == 0:
        return "(nested too deeply)"
    if isinstance(value, Mapping):
        return {_plain_key(key): plain(item, depth - 1) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset | KeysView | ValuesView):
        return [plain(item, depth - 1) for item in value]
    if isinstance(value, range):
        return list(value[:10_000])
    return str(value)
