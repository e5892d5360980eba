"""Anthropic, through the Messages API."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import anthropic

from santoto.models.adapter import TIMEOUT, Adapter, Garbled, Request, dig, with_options
from santoto.types import Call, Json, Outcome, Reply, compact

MAX_TOKENS = 32_000
CACHE = {"type": "ephemeral"}
CACHE_LOOKBACK = 20  # blocks

# Up to 4.5, thinking takes a budget of tokens; later models take an effort.
_TAKES_A_BUDGET = re.compile(r"claude-(3|\w+-4(-[015])?(-\d{8}|-latest)?$)")
_BUDGETS = {"minimal": 1024, "low": 2048, "medium": 8192, "high": 16_384}
_OUTCOMES: dict[str, Outcome] = {
    "max_tokens": "truncated",
    "refusal": "refused",
    "model_context_window_exceeded": "context_full",
    "schema_enforcement_failed": "malformed",
}


class Messages(Adapter):
    def open(self, key: str) -> Any:
        return anthropic.Anthropic(
            api_key=key, base_url=self.base_url, max_retries=0, timeout=TIMEOUT
        )

    def results(self, results: Sequence[tuple[Call, Json]]) -> list[Json]:
        blocks = [
            {"type": "tool_result", "tool_use_id": call.id, "content": compact(result)}
            for call, result in results
        ]
        return [{"role": "user", "content": blocks}]

    def after_a_cut(self, messages: list[Json]) -> list[Json]:
        """Newer models bind thinking to all that came before it, and reject it without."""
        return [
            message | {"content": [b for b in message["content"] if "thinking" not in b["type"]]}
            if message["role"] == "assistant"
            else message
            for message in messages
        ]

    def exchange(self, request: Request) -> Reply:
        model, max_tokens = self.model, self.model.max_tokens or MAX_TOKENS
        tools = [
            {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
            for tool in request.tools
        ]
        fields = {
            "system": request.system,
            "messages": _within_reach_of_cache(request.messages),
            "tools": tools or None,
            "cache_control": CACHE,
            **_thinking(model.model_id, model.effort, max_tokens),
        }
        body = with_options(fields, model.options)
        manual = dig(body, "thinking", "type") == "enabled"
        raw = self.client.messages.with_raw_response.create(
            model=model.model_id,
            max_tokens=max_tokens,
            messages=[],
            extra_body=body,  # typed arguments would be walked again on every request
            extra_headers={"anthropic-beta": "interleaved-thinking-2025-05-14"} if manual else {},
        )
        return _reply(raw.http_response.json())


def _thinking(model: str, effort: str | None, max_tokens: int) -> Json:
    if effort is None:
        return {}
    if effort == "none":
        return {"thinking": {"type": "disabled"}}
    if not _TAKES_A_BUDGET.match(model):
        level = "low" if effort == "minimal" else effort
        adaptive = {"type": "adaptive", "display": "summarized"}
        return {"thinking": adaptive, "output_config": {"effort": level}}
    budget = max(1024, min(_BUDGETS.get(effort, 24_000), max_tokens * 3 // 4))
    return {"thinking": {"type": "enabled", "budget_tokens": budget}}


def _blocks(message: Json) -> list[Json]:
    content = message["content"]
    return [{"type": "text", "text": content}] if isinstance(content, str) else list(content)


def _within_reach_of_cache(messages: list[Json]) -> list[Json]:
    """After a reply with many calls, mark where the last request ended, or its cache is missed."""
    added = 0
    for index in range(len(messages) - 1, 0, -1):
        added += len(_blocks(messages[index]))
        if messages[index]["role"] == "assistant":
            if added < CACHE_LOOKBACK:
                break
            *blocks, last = _blocks(messages[index - 1])
            marked = {"role": "user", "content": [*blocks, last | {"cache_control": CACHE}]}
            return [*messages[: index - 1], marked, *messages[index:]]
    return messages


def _reply(message: Any) -> Reply:
    if not isinstance(dig(message, "content"), list):
        raise Garbled(str(dig(message, "error") or "the response holds no content"))
    # The API can write a blank text block, but rejects one when it comes back.
    blocks = [b for b in message["content"] if b["type"] != "text" or b["text"].strip()]
    usage = message.get("usage")
    fresh = dig(usage, "input_tokens")
    read = dig(usage, "cache_read_input_tokens") or 0
    written = dig(usage, "cache_creation_input_tokens") or 0
    return Reply(
        text="".join(block["text"] for block in blocks if block["type"] == "text"),
        calls=[Call(b["name"], b["input"], b["id"]) for b in blocks if b["type"] == "tool_use"],
        reasoning="\n\n".join(block["thinking"] for block in blocks if block.get("thinking")),
        outcome=_OUTCOMES.get(message.get("stop_reason"), "ok"),
        model=message.get("model"),
        usage={
            "tokens_in": None if fresh is None else fresh + read + written,
            "tokens_cached": read,
            "tokens_cache_write": written,
            "tokens_cache_write_1h": dig(usage, "cache_creation", "ephemeral_1h_input_tokens"),
            "tokens_out": dig(usage, "output_tokens"),
            "tokens_reasoning": dig(usage, "output_tokens_details", "thinking_tokens"),
        },
        native=[{"role": "assistant", "content": blocks}],
    )
