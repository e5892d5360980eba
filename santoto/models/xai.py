"""xAI, through its gRPC SDK."""

from __future__ import annotations

import os
import threading
from collections.abc import Sequence
from typing import Any

import grpc
import xai_sdk
from google.protobuf.json_format import MessageToDict, ParseDict
from xai_sdk.proto import chat_pb2

from santoto.models.adapter import TIMEOUT, Adapter, Request, split_address, with_options
from santoto.models.faults import Fault, from_status
from santoto.types import Call, Json, Outcome, Reply, compact

_EFFORTS: dict[str | None, str] = {"minimal": "low", "max": "xhigh"}
_OUTCOMES: dict[str, Outcome] = {
    "REASON_MAX_LEN": "truncated",
    "REASON_TIME_LIMIT": "truncated",
    "REASON_MAX_CONTEXT": "context_full",
}
_HTTP_STATUS = {
    **dict.fromkeys(["INVALID_ARGUMENT", "FAILED_PRECONDITION", "OUT_OF_RANGE"], 400),
    **dict.fromkeys(["NOT_FOUND", "UNIMPLEMENTED"], 404),
    "UNAUTHENTICATED": 401,
    "PERMISSION_DENIED": 403,
    "RESOURCE_EXHAUSTED": 429,
}


class _Line:
    """One conversation's client, since the header that routes to its cache is set per client."""

    def __init__(self, key: str, base_url: str | None, conversation: str) -> None:
        address = split_address(base_url or "api.x.ai")
        on_this_machine = address.hostname in ("127.0.0.1", "localhost", "::1")
        self.conversation = conversation
        self.client = xai_sdk.Client(
            api_key=key,
            api_host=str(address.netloc),
            use_insecure_channel=address.scheme == "http"
            or (on_this_machine and not address.scheme),
            metadata=(("x-grok-conv-id", conversation),),
            channel_options=[("grpc.enable_retries", 0)],
            timeout=TIMEOUT,
        )
        self._parsed: dict[int, tuple[Json, Any]] = {}

    def proto(self, message: Json) -> Any:
        """Convert each message once; holding on to it keeps its id from being reused."""
        if id(message) not in self._parsed:
            self._parsed[id(message)] = message, ParseDict(message, chat_pb2.Message())
        return self._parsed[id(message)][1]


class Grok(Adapter):
    def open(self, key: str) -> dict[int, _Line]:
        # For its traces the SDK parses every call's arguments, and on broken JSON it would
        # raise instead of returning a reply that is already paid for.
        os.environ["XAI_SDK_DISABLE_SENSITIVE_TELEMETRY_ATTRIBUTES"] = "1"
        return {}  # lines by thread, each of which plays one game at a time

    def close(self) -> None:
        for line in self.client.values():
            line.client.close()

    def user(self, text: str) -> Json:
        return {"role": "ROLE_USER", "content": [{"text": text}]}

    def results(self, results: Sequence[tuple[Call, Json]]) -> list[Json]:
        return [
            {"role": "ROLE_TOOL", "toolCallId": call.id, "content": [{"text": compact(result)}]}
            for call, result in results
        ]

    def fault(self, error: Exception) -> Fault | None:
        if not isinstance(error, grpc.RpcError):
            return None
        code = error.code().name
        return from_status(_HTTP_STATUS.get(code, 503), f"{code}: {error.details()}")

    def _line(self, conversation: str) -> _Line:
        line: _Line | None = self.client.get(threading.get_ident())
        if line is None or line.conversation != conversation:
            if line:
                line.client.close()
            line = _Line(self._key, self.base_url, conversation)
            self.client[threading.get_ident()] = line
        return line

    def exchange(self, request: Request) -> Reply:
        model, line = self.model, self._line(request.conversation)
        fields = {
            "messages": [xai_sdk.chat.system(request.system), *map(line.proto, request.messages)],
            "tools": [xai_sdk.chat.tool(**vars(tool)) for tool in request.tools] or None,
            "reasoning_effort": _EFFORTS.get(model.effort, model.effort),
            "max_tokens": model.max_tokens,
            "use_encrypted_content": True,
        }
        chat = line.client.chat.create(model.model_id, **with_options(fields, model.options))
        response = chat.sample()
        usage = response.usage
        counts = {
            "tokens_in": usage.prompt_tokens,
            "tokens_cached": usage.cached_prompt_text_tokens,
            "tokens_out": usage.completion_tokens + usage.reasoning_tokens,
            "tokens_reasoning": usage.reasoning_tokens,
        }
        return Reply(
            text=response.content,
            calls=[Call(c.function.name, c.function.arguments, c.id) for c in response.tool_calls],
            reasoning=response.reasoning_content,
            outcome=_OUTCOMES.get(response.finish_reason, "ok"),
            model=response.proto.model or None,
            usage=counts if usage.prompt_tokens else {},
            cost_usd=response.cost_usd,
            native=[MessageToDict(chat.append(response).messages[-1])],
        )
