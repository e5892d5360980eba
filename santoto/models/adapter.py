"""What every provider's adapter does."""

from __future__ import annotations

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar
from urllib.parse import parse_qsl

from santoto.models.access import Access, address_id, sdk_variables, split_address
from santoto.models.faults import Fault, Findings, from_status
from santoto.models.model import Model
from santoto.models.prices import STANDARD, Tier, Usage, amount, fewest_tokens
from santoto.models.secrets import Secrets
from santoto.types import Call, Json, Outcome, Reply, Tool, compact, plain

SHORTEST_TIMEOUT = 1_200  # seconds; a reply that we give up on may still be billed
SLOWEST_TOKENS_PER_SECOND = 25  # Anthropic's SDK reckons on 36
REPLY_TOKENS, LONGEST_REPLY_TOKENS = 64_000, 128_000  # the second is for xhigh and max
MAX_KEPT_CHARACTERS = 1_000_000  # of a response that could not be read
MAX_MESSAGE_CHARACTERS = 500  # of an error that is shown
MAX_NAME_CHARACTERS = 200  # of a name that a server gives
LONG_REPLY = 200  # characters, whose tokens no server can have counted as none
_BILLED = ("model", "usage", "cost_usd", "served", "caveat")  # a reply's fields
_ANNOUNCES_A_CALL = ("tool_calls", "tool_call", "function_call", "tool_use", "REASON_TOOL_CALLS")


@dataclass(frozen=True)
class Request:
    """A conversation so far, with `messages` in the provider's own form."""

    system: str
    tools: Sequence[Tool]
    messages: list[Json]
    conversation: str  # routes a game's requests to one cache
    on_sending: Callable[[], object] = lambda: None
    on_turned_away: Callable[[], object] = lambda: None  # at no cost
    # Given the bill, with the response as its `text`, and why it brought no reply.
    on_billed_failure: Callable[[Reply, str], object] = lambda bill, why: None
    continuation: str | None = None  # from the part of the reply that has come so far


@dataclass(frozen=True)
class Charges:
    """What a response says that it cost."""

    usage: Usage
    model: Any = None
    stated_usd: Any = None
    tier: Tier | None = None
    is_regional: bool = False
    caveat: str | None = None  # why its tokens' price may not be its cost


class Adapter(ABC):
    """Translates between our terms and one SDK. It neither retries nor keeps a history."""

    client: Any
    IS_IMITATED: ClassVar[bool] = False  # whether servers such as Ollama speak its protocol
    # Servers differ in what they accept. For each quirk, the words of the refusal that shows it.
    QUIRKS: ClassVar[Mapping[str, str]] = {}

    def __init__(self, model: Model, access: Access) -> None:
        self.model = model
        self.base_url = access.base_url
        self.quirks: dict[str, re.Match[str]] = {}  # each with the refusal that showed it
        self.secrets = Secrets([access.key], [access.base_url or ""], [plain(model.options)])
        self.served: Json = {"name": model.name, "address_id": address_id(model)}  # on each bill
        if model.asked_tier != STANDARD:
            self.served["asked_tier"] = list(model.asked_tier)
        self.findings = Findings()
        self._key, self._advice = access.key, access.advice
        with sdk_variables(shown=access.has_sdk_headers):
            self.client = self.open(access.key)

    @property
    def longest_reply(self) -> int:
        """The tokens that a reply may need, reasoning included."""
        is_deep = self.model.effort in ("xhigh", "max")
        return self.model.max_tokens or (LONGEST_REPLY_TOKENS if is_deep else REPLY_TOKENS)

    @property
    def timeout(self) -> int:
        """Seconds enough for the longest reply."""
        return max(SHORTEST_TIMEOUT, self.longest_reply // SLOWEST_TOKENS_PER_SECOND)

    @property
    def account(self) -> tuple[str, str | None, int]:
        """Models that share this run out of credit together."""
        return self.model.provider, self.base_url, hash(self._key)

    @property
    def is_on_this_machine(self) -> bool:
        """Whether its server is."""
        return split_address(self.base_url or "").hostname in ("127.0.0.1", "localhost", "::1")

    @property
    def may_be_imitation(self) -> bool:
        """Whether its server may cut prompts or ignore tools, which the providers' own do not."""
        return self.IS_IMITATED and bool(self.base_url)

    @abstractmethod
    def open(self, key: str) -> Any:
        """The SDK's client, with its own retries off."""

    @abstractmethod
    def exchange(self, request: Request) -> str:
        """Make one request, and return the response as JSON text."""

    @abstractmethod
    def charges(self, response: Any) -> Charges:
        """Read the bill. This must not raise, whatever the response holds."""

    @abstractmethod
    def reply(self, response: Any, request: Request) -> Reply:
        """Read the rest, or raise a `Fault` if it is not the model's answer."""

    def user(self, text: str) -> Json:
        """A message from the user. Unless overridden, messages are those of Chat Completions."""
        return {"role": "user", "content": text}

    def results(self, results: Sequence[tuple[Call, Json]]) -> list[Json]:
        """The messages that answer one reply's calls."""
        return [
            {"role": "tool", "tool_call_id": call.id, "content": compact(result)}
            for call, result in results
        ]

    def assistant(self, text: str, calls: Sequence[Call]) -> list[Json]:
        """A reply that this model did not write."""
        written = [
            {"id": c.id, "type": "function"}
            | {"function": {"name": c.name, "arguments": compact(c.arguments)}}
            for c in calls
        ]
        return [{"role": "assistant", "content": text} | ({"tool_calls": written} if calls else {})]

    def joined(self, parts: Sequence[Reply]) -> list[Json]:
        """A reply that came in several parts, as it goes back."""
        return [message for part in parts for message in part.native]

    def after_a_cut(self, messages: list[Json]) -> list[Json]:
        """Earlier turns as they may be sent once the turns before them are gone."""
        return messages

    def fault(self, error: Exception) -> Fault | None:
        """What an SDK's error means, if it holds a response from the provider."""
        response = getattr(error, "response", None)
        if response is None:
            return None
        return from_status(response.status_code, response.text, response.headers)

    def close(self) -> None:
        """Release the connections."""
        self.client.close()

    def send(self, request: Request) -> Reply:
        """One priced reply, or a `Fault` whose message holds no key."""
        while True:
            known = self.quirks.copy()
            request.on_sending()
            outcome = self._attempt(request)
            if isinstance(outcome, Reply):
                return outcome
            if not outcome.may_be_billed:
                request.on_turned_away()
            tried = {name: re.search(words, str(outcome)) for name, words in self.QUIRKS.items()}
            shown = {name: found for name, found in tried.items() if found}
            # A chat template's refusal may come as a 500, which looks like an outage.
            if outcome.kind not in ("rejected", "passing") or shown.keys() <= known.keys():
                message = self._message(outcome)
                if outcome.kind == "account" and self._advice:
                    message += f". {self._advice}"
                # Raised outside any handler, so that no traceback chains the SDK's own error.
                raise Fault(outcome.kind, message, outcome.retry_after)
            self.quirks |= shown

    def _attempt(self, request: Request) -> Reply | Fault:
        try:
            body = self.secrets.mask_reply(self.exchange(request))
        except Fault as refusal:
            return refusal
        except Exception as error:
            fault = self.fault(error) or _without_response(error)
            fault.may_be_billed |= _may_have_been_served(error)
            return self._failed(fault, self._priced(Charges({})), request)
        return self._read(body, request)

    def _read(self, body: str, request: Request) -> Reply | Fault:
        bill, is_only_an_error = self._priced(Charges({})), False
        try:
            response = json.loads(body)
            charges = self.charges(response)
            bill = self._priced(charges)
            is_only_an_error = set(response) <= {"error", "type", "request_id", "user_id"}
            reply = _checked(self.reply(response, request), bill.usage)
            if _is_undercounted(reply, bill.usage.get("tokens_out")):
                bill = self._priced(replace(charges, usage=bill.usage | {"tokens_out": None}))
            # Nothing is sent back of a reply that is not used, and its words are kept anyway.
            is_sent_back = reply.usable or reply.continuation or request.continuation
            billed = {name: getattr(bill, name) for name in _BILLED}
            return replace(reply, native=reply.native if is_sent_back else [], **billed)
        except Fault as refusal:
            fault = refusal
        except Exception as error:
            fault = Fault("garbled", f"its response could not be read ({error!r:.200})")
        if not is_only_an_error or fault.kind == "garbled" or fault.may_be_billed:
            kind = "garbled" if fault.kind in ("passing", "rate") else fault.kind
            fault = Fault(kind, str(fault), may_be_billed=True)
            bill.text = self.secrets.mask_error(body[:MAX_KEPT_CHARACTERS])
        return self._failed(fault, bill, request)

    def _failed(self, fault: Fault, bill: Reply, request: Request) -> Reply | Fault:
        """The model's own slip is a reply. Any other fault is charged, if it may be billed."""
        if fault.kind == "malformed":
            return replace(bill, outcome="malformed", text=self._message(fault))
        if fault.may_be_billed:
            request.on_billed_failure(bill, self._message(fault))
        return fault

    def _priced(self, charges: Charges) -> Reply:
        """What the provider says it billed, or else the tokens' price. A stated 0 says nothing."""
        name = None if charges.model is None else str(charges.model)[:MAX_NAME_CHARACTERS]
        stated = amount(charges.stated_usd) or None
        terms = {"tier": charges.tier, "regional": charges.is_regional, "stated": bool(stated)}
        served: Json = self.served | {term: value for term, value in terms.items() if value}
        cost, caveat = (stated, None) if stated else self.model.quote(charges.usage, name, served)
        if cost and not stated:
            caveat = "; ".join(filter(None, [charges.caveat, caveat])) or None
        return Reply(model=name, usage=charges.usage, cost_usd=cost, served=served, caveat=caveat)

    def _message(self, fault: Fault) -> str:
        """Its message on one line, without any key."""
        message = self.secrets.mask_error(str(fault)[:MAX_KEPT_CHARACTERS])
        return str(plain(" ".join(message.split())[:MAX_MESSAGE_CHARACTERS]))


def outcome_of(
    reason: object, outcomes: Mapping[str, Outcome], has_content: bool, has_calls: bool = False
) -> Outcome:
    """How a reply ended. Only the ways in `outcomes` are known to be the model's doing."""
    if not reason and has_content:  # some servers give no reason
        return "ok"
    if not isinstance(reason, str) or reason not in outcomes:
        raise Fault("garbled", f"the provider ended the reply, giving the reason {reason!r}")
    if reason in _ANNOUNCES_A_CALL and not has_calls:
        raise Fault("garbled", f"its reply ended with {reason!r}, but the call was missing")
    return outcomes[reason]


def sendable_name(name: str) -> str:
    """A called tool's name as it goes back. Servers refuse names that they let a model write."""
    return re.sub(r"[^a-zA-Z0-9_-]", "_", name)[:64] or "_"


def with_sendable_names(parts: list[Json], kind: str) -> list[Json]:
    """A reply's parts as they go back, where those of this type are its calls."""
    return [p | {"name": sendable_name(p["name"])} if p["type"] == kind else p for p in parts]


def _checked(reply: Reply, usage: Usage) -> Reply:
    texts = [reply.text, reply.reasoning, *(call.name for call in reply.calls)]
    if not all(isinstance(text, str) for text in texts):
        raise TypeError("a text or a tool's name is not text")
    has_counts = usage.get("tokens_in") or usage.get("tokens_out")
    if reply.outcome == "empty" and not (reply.reasoning or has_counts):
        raise Fault("garbled", "its reply was empty and counted no tokens")
    return reply


def _is_undercounted(reply: Reply, tokens: int | None) -> bool:
    """Whether a long reply's count cannot be true."""
    written = reply.text + "".join(str(call.arguments) for call in reply.calls)
    if tokens is None or len(written + reply.reasoning) <= LONG_REPLY:
        return False
    return tokens <= fewest_tokens(written) // 2


def _class_names(error: BaseException) -> str:
    return " ".join(cls.__name__ for cls in type(error).__mro__)


def _without_response(error: Exception) -> Fault:
    """Connections drop and bodies arrive broken; any other error would only happen again."""
    passing = re.search(
        r"Connection|Timeout|Transport|Decod|UnknownApiResponse", _class_names(error)
    )
    return Fault("passing" if passing else "rejected", f"{type(error).__name__}: {error}")


def _may_have_been_served(error: BaseException | None) -> bool:
    """Whether the request was sent whole, and its response then lost or given up on."""
    while error is not None:
        if re.search(r"ReadTimeout|ReadError|RemoteProtocolError|Decod", _class_names(error)):
            return True
        error = error.__cause__
    return False


def same_server_only() -> Json:
    """Hooks for an HTTP client, since a redirect would carry the key and headers along."""

    def check(response: Any) -> None:
        asked = response.request.url
        if response.has_redirect_location:
            target = asked.join(response.headers["location"])
            is_downgrade = (asked.scheme, target.scheme) == ("https", "http")
            if target.netloc != asked.netloc or is_downgrade:
                del response.headers["location"]  # so that it is an error, and is not followed

    return {"event_hooks": {"response": [check]}}


def http_client(sdk_client: Any, http: Any, key: str, adapter: Adapter) -> Any:
    """OpenAI's or Anthropic's, with the headers and query that the options or the address hold."""
    address, _, query = (adapter.base_url or "").partition("?")
    options = adapter.model.options
    asked = dict(parse_qsl(query.replace("+", "%2B"))) | (options.get("extra_query") or {})
    return sdk_client(
        api_key=key,
        base_url=address or None,
        default_headers=options.get("extra_headers"),
        default_query=asked or None,
        http_client=http(**same_server_only()),
        max_retries=0,
        timeout=adapter.timeout,
    )


def request_body(fields: Json, options: Json) -> Json:
    """Request fields with the user's options, less those that `http_client` takes."""
    if unsupported := [name for name in ("stream", "background") if options.get(name)]:
        why = "the kit needs each reply whole and at once. For half price, see service_tier flex"
        raise Fault("rejected", f"remove {unsupported[0]} from its options: {why}")
    return with_options(fields, options | {"extra_headers": None, "extra_query": None})


def with_options(fields: Json, options: Json) -> Json:
    """Request fields with the user's options on top; None removes a field."""
    merged = dict(fields)
    for name, value in options.items():
        both_mappings = isinstance(value, dict) and isinstance(fields.get(name), dict)
        merged[name] = with_options(fields[name], value) if both_mappings else value
    return {name: value for name, value in merged.items() if value is not None}
