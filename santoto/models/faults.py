"""What a provider's errors mean for a run, and the one place that retries."""

from __future__ import annotations

import re
import time
from collections.abc import Callable, Mapping
from email.utils import parsedate_to_datetime
from typing import Literal, TypeVar

import tenacity

FIRST_WAIT = 1.0  # seconds; it doubles with each try
LONGEST_WAIT = 60.0
PATIENCE = 600.0  # an outage longer than this pauses the provider's runs

Kind = Literal["passing", "account", "context_full", "rejected"]
Result = TypeVar("Result")

_NO_CREDIT = re.compile(
    r"insufficient_quota|credit_balance|spend_limit|usage.limit|PerDay|limit: 0\b"
    r"|\bcredits\b|credit balance|spending limit",
    re.IGNORECASE,
)
_BAD_KEY = re.compile(r"API_KEY_INVALID|API key (not valid|expired)|Incorrect API key")
_NOT_THIS_MODEL = re.compile(r"model_not_found|not have access to (the )?model")
_CONTEXT_FULL = re.compile(
    r"context_length_exceeded|prompt is too long|exceeds the maximum number of tokens"
    r"|maximum prompt length|exceed_context_size_error|maximum context length|request_too_large"
    r"|exceed context limit"
)


class Fault(Exception):
    """A request that brought no reply."""

    def __init__(self, kind: Kind, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.kind = kind
        self.retry_after = retry_after


def from_status(status: int, body: str, headers: Mapping[str, str] | None = None) -> Fault:
    """Sort an error response. Providers use one status for several things, so the text decides."""
    detail = f"HTTP {status}: {body}"
    if status in (408, 409) or status >= 500:
        kind: Kind = "context_full" if _CONTEXT_FULL.search(body) else "passing"
        return Fault(kind, detail, _retry_after(body, headers or {}))
    if status == 402 or _NO_CREDIT.search(body):
        return Fault("account", f"credit or quota is used up; add some and run again ({detail})")
    if (status in (401, 403) and not _NOT_THIS_MODEL.search(body)) or _BAD_KEY.search(body):
        return Fault("account", f"the key was refused; check it and run again ({detail})")
    if status == 429:
        return Fault("passing", detail, _retry_after(body, headers or {}))
    if status == 413 or _CONTEXT_FULL.search(body):
        return Fault("context_full", f"the request does not fit the model's context ({detail})")
    return Fault("rejected", f"the request was rejected; check the model and settings ({detail})")


def _retry_after(body: str, headers: Mapping[str, str]) -> float:
    if delay := re.search(r"retryDelay\W+(\d+(?:\.\d+)?)s", body):
        return float(delay[1])
    value = headers.get("retry-after", "0").strip()
    if re.fullmatch(r"\d+(\.\d+)?", value):
        return float(value)
    try:
        return parsedate_to_datetime(value).timestamp() - time.time()
    except ValueError:
        return 0


def with_retries(attempt: Callable[[], Result], sleep: Callable[[float, Fault], object]) -> Result:
    """Try until a passing fault has passed. One that lasts is raised as an `account` fault."""
    backoff = tenacity.wait_random_exponential(FIRST_WAIT, LONGEST_WAIT, min=FIRST_WAIT / 2)
    faults: list[Fault] = []

    def wait(state: tenacity.RetryCallState) -> float:
        return max(backoff(state), faults[-1].retry_after)

    def is_passing(error: BaseException) -> bool:
        if isinstance(error, Fault) and error.kind == "passing":
            faults.append(error)
            return True
        return False

    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_exception(is_passing),
        wait=wait,
        stop=tenacity.stop_before_delay(PATIENCE),
        sleep=lambda seconds: sleep(seconds, faults[-1]),  # type: ignore[arg-type]
    )
    try:
        return retrying(attempt)
    except tenacity.RetryError:
        raise Fault("account", f"it is not answering; run again later ({faults[-1]})") from None
