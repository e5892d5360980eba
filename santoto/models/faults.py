"""What a provider's errors mean for a run."""

from __future__ import annotations

import json
import re
import time
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from typing import Any, Literal

FIRST_WAIT = 1.0  # seconds; it doubles with each try
LONGEST_WAIT = 60.0
PATIENCE = 600.0  # a model that has served nobody for this long has its runs paused

Kind = Literal[
    "passing",  # try again
    "rate",  # try again, when it is this request's turn
    "garbled",  # try again, but only a few times: each try may be billed
    "malformed",  # the model's own doing: the server could not parse its tool call
    "context_full",
    "rejected",  # this run fails
    "too_large",  # this run pauses
    "model",  # this model's runs pause
    "account",  # all runs on this key pause
]


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


_NO_CREDIT = _words(
    r"insufficient.(quota|balance|funds)|credit.balance|spend(ing)?.limit|usage.limit|\bcredits\b"
    r"|budget has been exceeded|budget_exceeded|ExceededBudget"
)
_MODELS_QUOTA = _words(r"per.?day|limit: 0\b")
_RATE = _words(r"per.?min|\b[TR]PM\b|rate.?limit")
_TOO_LARGE = _words(r"request.too.large|must be reduced|reduce your message size")
_BAD_KEY = _words(r"API_KEY_INVALID|API key (not valid|expired)|Incorrect API key")
_FLAGGED = _words(
    r"moderat|flagged|policy.violation|violates|safety|guardrail|content.(filter|policy)"
)
_ABOUT_ACCESS = _words(
    r"\bkey|credential|authent|authori|permission|account|organi[sz]ation|billing"
)
_NOT_THIS_MODEL = _words(r"model_not_found|not have access to (the )?model")

# An overflow names what is too big and says that it is, in either order and in many words.
_WHAT = r"(context|prompt|input|messages?\b|conversation|sequence|tokens)"
_EXCESS = (
    r"(too.(long|large|big|many)|exceed|overflow|(longer|larger|greater).than|must be <=|is only"
    r"|reduce the length|is full|not fit|length should be)"
)
_OVERFLOW = _words(
    rf"{_WHAT}.{{0,80}}{_EXCESS}|{_EXCESS}.{{0,80}}({_WHAT}|token limit|max\w* length)"
    r"|max(imum)?.(context|prompt|input|model|sequence).(length|window|size|tokens)"
    r"|request_too_large|no user query found|max_tokens must be at least 1, got -"
    r"|n_keep.{0,30}n_ctx"
)
# llama.cpp's requests share one cache, and it says this when together they have filled it.
_SHARED_CACHE_FULL = _words(r"context size has been exceeded")
_NOT_AN_OVERFLOW = _words(
    r"deadline|timed? ?out|context cancel|quota|out of memory"
    r"|too many (concurrent )?(requests|tools)"
)
_REPLY_LIMIT = _words(r"max_(completion_|output_)?tokens|(output|completion) tokens")
_BAD_GENERATION = _words(r"tool_use_failed|output_parse_failed|invalid sequence as part of ToolUse")
_UNPARSED = _words(r"pars(e|ing)|syntax error|unexpected end of JSON|invalid character|unmarshal")
_NOT_THE_MODELS = _words(
    r"upstream|gateway|proxy|backend|template|grammar|schema|config|request"
    r"|pars\w+ (the )?(messages|tools\b|response|body|url)"
)
_STATUS_OF_CODE = {
    r"rate.?limit|resource.exhausted": 429,
    r"server_error|overload|unavailable|capacity|timeout|internal|api_error": 503,
    r"authentication|permission": 401,
    r"invalid|policy|mismatch|not_found|exceeded|insufficient|billing": 400,
}


class Fault(Exception):
    """A request that brought no reply."""

    def __init__(
        self, kind: Kind, message: str, retry_after: float = 0, may_be_billed: bool = False
    ) -> None:
        super().__init__(message)
        self.kind = kind
        self.retry_after = retry_after
        self.may_be_billed = may_be_billed


@dataclass
class Findings:
    """What one call's runs have learnt of the faults that a model's server does not report."""

    # By host, since each has a tokenizer and a template of its own. Lengths are in characters:
    # those of the prompts that were given each count of tokens, and the most known to be read.
    lengths: dict[str | None, dict[int, set[int]]] = field(
        default_factory=lambda: defaultdict(dict)
    )
    read_whole: dict[str | None, int] = field(default_factory=lambda: defaultdict(int))
    has_called: bool = False
    problem: str | None = None  # once one run finds it, why no other may go on
    window: int = 0  # to which it cuts prompts
    since: str = ""  # the time of the first request

    def spoils(self, at: str, usage: Mapping[str, int | None]) -> bool:
        """Whether the problem may have touched a reply before it was found."""
        is_near_window = (usage.get("tokens_in") or 0) >= 0.95 * self.window
        return bool(self.problem) and at >= self.since and is_near_window


def from_status(status: int, body: str, headers: Mapping[str, str] | None = None) -> Fault:
    """Sort an error response. Providers use one status for several things, so the text decides."""
    detail, text = f"HTTP {status}: {body}", _values(body)
    if _BAD_GENERATION.search(text):  # first, since the model's own words may follow
        return Fault("malformed", detail)
    if status == 403 and _FLAGGED.search(text):  # likewise
        return Fault("rejected", f"the provider's filter blocked this conversation ({detail})")
    if 300 <= status < 400:
        return Fault(
            "model",
            "its server redirects to another address; if you trust it, give it as base_url",
        )
    if status in (413, 429) and _RATE.search(text) and _TOO_LARGE.search(text):
        advice = "raise the account's tier, or give the model a shorter memory="
        return Fault("too_large", f"one request is larger than the rate limit; {advice} ({detail})")
    if status == 429 and _MODELS_QUOTA.search(body):
        return Fault("model", f"its quota or credit is used up; run again later ({detail})")
    if status == 402 or (status < 500 and _NO_CREDIT.search(text) and not _is_rate(status, text)):
        return Fault("account", f"credit or quota is used up; add some and run again ({detail})")
    is_denied = status == 401 or (status == 403 and _ABOUT_ACCESS.search(text))
    if (is_denied and not _NOT_THIS_MODEL.search(text)) or _BAD_KEY.search(text):
        return Fault("account", f"the key was refused; check it and run again ({detail})")
    if status == 429 or (status == 413 and _RATE.search(text)):
        return Fault("rate", detail, _retry_after(body, headers or {}))
    if status == 498 or (status >= 500 and _SHARED_CACHE_FULL.search(text)):  # no capacity
        return Fault("passing", detail, _retry_after(body, headers or {}))
    if status == 413 or _is_overflow(text):
        return Fault("context_full", f"the request does not fit the model's context ({detail})")
    if status == 500 and _is_unparsed_call(text):
        return Fault("malformed", detail)
    if status in (408, 409) or status >= 500:
        gateway_gave_up = status in (504, 524)  # while the model behind it may have worked on
        return Fault("passing", detail, _retry_after(body, headers or {}), gateway_gave_up)
    return Fault("rejected", f"the request was rejected; check the model and settings ({detail})")


def from_error(error: Any) -> Fault:
    """Sort an error that came inside a response with the status 200."""
    text = json.dumps(error, default=str)
    fields = error if isinstance(error, dict) else {}
    if re.fullmatch(r"[45]\d\d", code := str(fields.get("code"))):
        return from_status(int(code), text)
    named = f"{fields.get('code')} {fields.get('type')} {fields.get('status')}"
    for words, status in _STATUS_OF_CODE.items():
        if re.search(words, named, re.IGNORECASE):
            return from_status(status, text)
    fault = from_status(400, text)
    if fault.kind == "rejected":
        return Fault("garbled", f"it answered with an error: {text}")
    return fault


def _values(body: str) -> str:
    """The start of a body without its fields' names, since "message" says nothing of messages."""
    return re.sub(r'"\w+\\*"\s*:', " ", body[:4_000]).replace("invalid_request_error", "")


def _is_rate(status: int, text: str) -> bool:
    return status == 429 and bool(re.search(r"per.?min|\b[TR]PM\b", text, re.IGNORECASE))


def _is_overflow(text: str) -> bool:
    if _NOT_AN_OVERFLOW.search(text) or _RATE.search(text):
        return False
    about_the_reply = _REPLY_LIMIT.search(text) and not re.search(
        r"context|input|prompt|got -", text
    )
    return bool(_OVERFLOW.search(text)) and not about_the_reply


def _is_unparsed_call(text: str) -> bool:
    """Ollama and llama.cpp report a model's broken call as a failure of their own."""
    if re.search(r"pars\w+ (input at pos|tool.call)", text, re.IGNORECASE):
        return True  # whatever the model's own words, which follow, may say
    return bool(_UNPARSED.search(text)) and not _NOT_THE_MODELS.search(text)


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
