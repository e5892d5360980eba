"""Any OpenAI-compatible Chat Completions server: Ollama, vLLM, llama.cpp, OpenRouter."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

from santoto.models.adapter import Garbled, Request, dig, with_options
from santoto.models.openai import Responses
from santoto.types import Call, Json, Outcome, Reply, compact

_OUTCOMES: dict[str, Outcome] = {"length": "truncated", "content_filter": "refused"}


class ChatCompletions(Responses):
    def results(self, results: Sequence[tuple[Call, Json]]) -> list[Json]:
        return [
            {"role": "tool", "tool_call_id": call.id, "content": compact(result)}
            for call, result in results
        ]

    def exchange(self, request: Request) -> Reply:
        model = self.model
        fields = {
            "messages": [{"role": "system", "content": request.system}, *request.messages],
            "tools": [{"type": "function", "function": vars(t)} for t in request.tools] or None,
            "reasoning_effort": model.effort,
            "max_tokens": model.max_tokens,
        }
        raw = self.client.chat.completions.with_raw_response.create(
            model=model.model_id, messages=[], extra_body=with_options(fields, model.options)
        )
        return _reply(raw.http_response.json(), len(request.messages))


def _reply(response: Any, position: int) -> Reply:
    if not dig(response, "choices") or response["choices"][0].get("finish_reason") == "error":
        problem = dig(response, "error") or "the response holds no usable choice"
        raise Garbled(problem, Reply(**_bill(dig(response, "usage"))))
    choice = response["choices"][0]
    message = {key: value for key, value in (choice.get("message") or {}).items() if value}
    sent = message.pop("tool_calls", [])
    calls = [
        Call(
            dig(call, "function", "name") or "",
            dig(call, "function", "arguments"),
            call.get("id") or f"call_{position}_{index}",
        )
        for index, call in enumerate(sent)
    ]
    if calls:
        message["tool_calls"] = [raw | _echo(call) for raw, call in zip(sent, calls, strict=True)]
    refused = "refusal" in message
    return Reply(
        text=str(message.get("content") or message.get("refusal") or ""),
        calls=calls,
        reasoning=str(message.get("reasoning_content") or message.get("reasoning") or ""),
        outcome="refused" if refused else _OUTCOMES.get(choice.get("finish_reason"), "ok"),
        model=response.get("model"),
        native=[{"role": "assistant", "content": ""} | message],
        **_bill(response.get("usage")),
    )


def _bill(usage: Any) -> Json:
    counts = {
        "tokens_in": dig(usage, "prompt_tokens"),
        "tokens_cached": dig(usage, "prompt_tokens_details", "cached_tokens"),
        "tokens_out": dig(usage, "completion_tokens"),
        "tokens_reasoning": dig(usage, "completion_tokens_details", "reasoning_tokens"),
    }
    return {"usage": counts, "cost_usd": dig(usage, "cost")}  # OpenRouter says what it billed


def _echo(call: Call) -> Json:
    """A call as it goes back. Servers parse it again, and broken JSON would fail every request."""
    arguments = call.arguments if isinstance(call.arguments, str) else compact(call.arguments)
    try:
        whole = isinstance(json.loads(arguments), dict)
    except (ValueError, RecursionError):
        whole = False
    function = {"name": call.name, "arguments": arguments if whole else "{}"}
    return {"id": call.id, "type": "function", "function": function}
