"""xAI, through its gRPC SDK."""

from __future__ import annotations

import os
import re
import threading
from collections.abc import Sequence
from typing import Any

import grpc
import xai_sdk
from google.protobuf.json_format import MessageToDict, ParseDict
from xai_sdk.cost import USD_PER_TICK
from xai_sdk.proto import chat_pb2

from santoto.models.access import split_address
from santoto.models.adapter import Adapter, Charges, Request, outcome_of, with_options
from santoto.models.faults import Fault, from_status
from santoto.models.prices import added, amount, counted, dig, tier_in
from santoto.types import Call, Json, Outcome, Reply, compact

_EFFORTS: dict[str | None, str] = {"minimal": "low", "max": "xhigh"}
_OUTCOMES: dict[str, Outcome] = {
    "REASON_MAX_LEN": "truncated",
    "REASON_STOP": "ok",
    "REASON_TOOL_CALLS": "ok",
    "REASON_MAX_CONTEXT": "context_full",
}
_HTTP_STATUS = {
    **dict.fromkeys(["INVALID_ARGUMENT", "FAILED_PRECONDITION", "OUT_OF_RANGE"], 400),
    **dict.fromkeys(["NOT_FOUND", "UNIMPLEMENTED"], 404),
    "UNAUTHENTICATED": 401,
    "PERMISSION_DENIED": 403,
    "RESOURCE_EXHAUSTED": 429,
}
_LOST = re.compile(
    r"DEADLINE_EXCEEDED|CANCELLED|Socket closed|reset by peer|RST_STREAM|Stream removed"
)


class _Connection:
    """One conversation's client, since the header that routes to its cache is set per client."""

    def __init__(self, key: str, adapter: Adapter, conversation: str) -> None:
        address = split_address(adapter.base_url or "api.x.ai")
        self.conversation = conversation
        self.client = xai_sdk.Client(
            api_key=key,
            api_host=str(address.netloc),
            use_insecure_channel=address.scheme == "http"
            or (adapter.is_on_this_machine and not address.scheme),
            metadata=(("x-grok-conv-id", conversation),),
            channel_options=[("grpc.enable_retries", 0)],
            timeout=adapter.timeout,
        )
        self._parsed: dict[int, tuple[Json, Any]] = {}

    def proto(self, message: Json) -> Any:
        """Convert each message once; holding on to it keeps its id from being reused."""
        if id(message) not in self._parsed:
            self._parsed[id(message)] = message, ParseDict(message, chat_pb2.Message())
        return self._parsed[id(message)][1]


class Grok(Adapter):
    def open(self, key: str) -> dict[int, _Connection]:
        # For its traces the SDK parses every call's arguments, and on broken JSON it would
        # raise instead of returning a reply that is already paid for.
        os.environ["XAI_SDK_DISABLE_SENSITIVE_TELEMETRY_ATTRIBUTES"] = "1"
        return {}  # connections by thread, each of which plays one game at a time

    def close(self) -> None:
        for connection in self.client.values():
            connection.client.close()

    def user(self, text: str) -> Json:
        return {"role": "ROLE_USER", "content": [{"text": text}]}

    def assistant(self, text: str, calls: Sequence[Call]) -> list[Json]:
        written = [
            {"id": c.id, "function": {"name": c.name, "arguments": compact(c.arguments)}}
            for c in calls
        ]
        return [{"role": "ROLE_ASSISTANT", "content": [{"text": text}], "toolCalls": written}]

    def results(self, results: Sequence[tuple[Call, Json]]) -> list[Json]:
        return [
            {"role": "ROLE_TOOL", "toolCallId": call.id, "content": [{"text": compact(result)}]}
            for call, result in results
        ]

    def fault(self, error: Exception) -> Fault | None:
        if not isinstance(error, grpc.RpcError):
            return None
        code = error.code().name
        message = f"{code}: {error.details()}"
        fault = from_status(_HTTP_STATUS.get(code, 503), message)
        fault.may_be_billed = bool(_LOST.search(message)) and "failed to connect" not in message
        return fault

    def _connection(self, conversation: str) -> _Connection:
        connection: _Connection | None = self.client.get(threading.get_ident())
        if connection is None or connection.conversation != conversation:
            if connection:
                connection.client.close()
            connection = _Connection(self._key, self, conversation)
            self.client[threading.get_ident()] = connection
        return connection

    def exchange(self, request: Request) -> str:
        model, connection = self.model, self._connection(request.conversation)
        fields = {
            "messages": [
                *([xai_sdk.chat.system(request.system)] if request.system else []),
                *map(connection.proto, request.messages),
            ],
            "tools": [xai_sdk.chat.tool(**vars(tool)) for tool in request.tools] or None,
            "reasoning_effort": _EFFORTS.get(model.effort, model.effort),
            "max_tokens": model.max_tokens,
            "use_encrypted_content": True,
        }
        chat = connection.client.chat.create(model.model_id, **with_options(fields, model.options))
        return compact(MessageToDict(chat.sample().proto))

    def charges(self, response: Any) -> Charges:
        usage = dig(response, "usage")  # which leaves out whatever is 0
        reasoning = dig(usage, "reasoningTokens") or 0
        counts = counted(
            dig(usage, "promptTokens"),
            added(dig(usage, "completionTokens") or 0, reasoning),
            tokens_cached=dig(usage, "cachedPromptTextTokens") or 0,
            tokens_reasoning=reasoning,
        )
        stated = (amount(dig(usage, "costInUsdTicks")) or 0) * USD_PER_TICK
        tier = str(dig(response, "serviceTier") or "").removeprefix("SERVICE_TIER_")
        return Charges(counts, dig(response, "model"), stated, tier_in({"service_tier": tier}))

    def reply(self, response: Any, request: Request) -> Reply:
        output = (response.get("outputs") or [{}])[-1]
        message = output.get("message", {})
        text = message.get("content", "")
        calls = [
            Call(dig(c, "function", "name") or "", dig(c, "function", "arguments"), c.get("id", ""))
            for c in message.get("toolCalls", [])
        ]
        kept = ("reasoningContent", "encryptedContent", "toolCalls")
        native = {"role": "ROLE_ASSISTANT", "content": [{"text": text}]}
        reason = output.get("finishReason")
        return Reply(
            text=text,
            calls=calls,
            reasoning=message.get("reasoningContent", ""),
            outcome=outcome_of(reason, _OUTCOMES, bool(text or calls), bool(calls)),
            native=[native | {name: message[name] for name in kept if name in message}],
        )
