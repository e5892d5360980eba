"""What every provider's adapter does."""

from __future__ import annotations

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import SplitResult, urlsplit

from santoto.models.faults import Fault, from_status
from santoto.models.settings import Settings
from santoto.types import Call, Json, Reply, Tool

TIMEOUT = 1_200  # seconds; a reply that we give up on may still be billed
# llama.cpp and Ollama report a model's unreadable call as a failure of their own.
_UNREADABLE_CALL = re.compile(
    r"^HTTP 500: .*(Failed to parse (input at pos|tool call)|error parsing tool call)", re.DOTALL
)
_LOOKS_LIKE_A_KEY = re.compile(r"\b(sk-|xai-|AIza)[\w*.-]{6,}|(?<=://)[^/@\s]+(?=@)")


@dataclass(frozen=True)
class Request:
    """A conversation so far, with `messages` in the provider's own form."""

    system: str
    tools: Sequence[Tool]
    messages: list[Json]
    conversation: str  # routes a game's requests to one cache
    on_billed_failure: Callable[[Reply], object] = lambda _: None


class Adapter(ABC):
    """Translates between our terms and one SDK. It neither retries nor keeps a history."""

    client: Any

    def __init__(self, model: Settings, key: str, base_url: str | None) -> None:
        self.model = model
        self.base_url = base_url
        self._key = key
        self.client = self.open(key)

    @property
    def account(self) -> tuple[str, str | None, int]:
        """Models that share this run out of credit, or go down, together."""
        return self.model.provider, self.base_url, hash(self._key)

    @abstractmethod
    def open(self, key: str) -> Any:
        """The SDK's client, with its own retries off."""

    @abstractmethod
    def exchange(self, request: Request) -> Reply:
        """Make one request."""

    @abstractmethod
    def results(self, results: Sequence[tuple[Call, Json]]) -> list[Json]:
        """The messages that answer one reply's calls."""

    def user(self, text: str) -> Json:
        """A message from the user."""
        return {"role": "user", "content": text}

    def after_a_cut(self, messages: list[Json]) -> list[Json]:
        """Earlier turns as they may be sent once the turns before them are gone."""
        return messages

    def fault(self, error: Exception) -> Fault | None:
        """What an SDK's error means, if it holds a response from the provider."""
        response = getattr(error, "response", None)
        if response is None:
            return None
        return from_status(response.status_code, response.text, response.headers)

    def send(self, request: Request) -> Reply:
        """One priced reply, or a `Fault` whose message holds no key."""
        try:
            reply = self.exchange(request)
        except Exception as error:
            if isinstance(error, Garbled) and (bill := error.bill):
                bill = self._priced(bill)
                if bill.cost_usd or any(bill.usage.values()):
                    request.on_billed_failure(bill)
            fault = self.fault(error) or _without_response(error)
            if fault.kind == "passing" and _UNREADABLE_CALL.search(str(fault)):
                return Reply(outcome="malformed", cost_usd=self.model.cost({}))
        else:
            return self._priced(reply)
        # Raised outside the handler, so that no traceback chains the SDK's own error.
        message = _LOOKS_LIKE_A_KEY.sub("[key]", str(fault).replace(self._key, "[key]"))
        raise Fault(fault.kind, " ".join(message.split())[:500], fault.retry_after)

    def _priced(self, reply: Reply) -> Reply:
        """What the provider says it billed, or else the tokens' price."""
        counts = {name: _amount(count) for name, count in reply.usage.items()}
        reply.usage = {name: None if n is None else round(n) for name, n in counts.items()}
        reply.cost_usd = _amount(reply.cost_usd)
        if reply.cost_usd is None:
            reply.cost_usd = self.model.cost(reply.usage, reply.model)
        return reply

    def close(self) -> None:
        """Release the connections."""
        self.client.close()


class Garbled(Exception):
    """A response that is not a reply, such as a proxy's page. It may still have been billed."""

    def __init__(self, message: object, bill: Reply | None = None) -> None:
        super().__init__(message)
        self.bill = bill


def _amount(reported: Any) -> float | None:
    """A count or a cost; one that makes no sense is unknown, and must not lose the reply."""
    with suppress(TypeError, ValueError, OverflowError):
        if 0 <= float(reported) < math.inf:
            return float(reported)
    return None


def _without_response(error: Exception) -> Fault:
    """Connections drop and bodies arrive broken; any other error would only happen again."""
    lineage = " ".join(cls.__name__ for cls in type(error).__mro__)
    passing = re.search(r"Connection|Timeout|Transport|Decod|Garbled|UnknownApiResponse", lineage)
    return Fault("passing" if passing else "rejected", f"{type(error).__name__}: {error}")


def split_address(base_url: str) -> SplitResult:
    """A URL's parts, or those of a bare host and port."""
    return urlsplit(base_url if "//" in base_url else f"//{base_url}")


def with_options(fields: Json, options: Json) -> Json:
    """Request fields with the user's options on top; None removes a field."""
    merged = dict(fields)
    for name, value in options.items():
        both_mappings = isinstance(value, dict) and isinstance(fields.get(name), dict)
        merged[name] = with_options(fields[name], value) if both_mappings else value
    return {name: value for name, value in merged.items() if value is not None}


def dig(data: Any, *path: str) -> Any:
    """A nested field of a response, in which anything may be missing."""
    for name in path:
        data = data.get(name) if isinstance(data, dict) else None
    return data
