"""Anthropic, through the Messages API."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import anthropic

from santoto.models.adapter import (
    Adapter,
    Charges,
    Request,
    http_client,
    outcome_of,
    request_body,
    with_sendable_names,
)
from santoto.models.faults import from_error
from santoto.models.prices import added, amount, counted, dig, stated_cost, tier_in
from santoto.types import Call, Json, Outcome, Reply, compact

CACHE = {"type": "ephemeral"}
CACHE_LOOKBACK = 20  # blocks
OTHER_MODEL = "another model's tokens were priced as its own, so its cost may be too low"

# Up to 4.5, thinking takes a budget of tokens; later models take an effort.
# Clouds and gateways spell a name as in anthropic.claude-haiku-4-5@20251001 or claude-haiku-4.5.
_TAKES_A_BUDGET = re.compile(r"claude-(?:[a-z]+-)?(?:3|4(?![-.](?:[6-9]|\d\d)(?!\d)))(?!\d)", re.I)
_BUDGETS = {"minimal": 1024, "low": 2048, "medium": 8192, "high": 16_384}
_LEAST_BUDGET, _TOP_BUDGET = 1024, 24_000
_OUTCOMES: dict[str, Outcome] = {
    **dict.fromkeys(["end_turn", "tool_use", "stop_sequence"], "ok"),
    "max_tokens": "truncated",
    "refusal": "refused",
    "model_context_window_exceeded": "context_full",
    "schema_enforcement_failed": "malformed",
}


class Messages(Adapter):
    IS_IMITATED = True
    QUIRKS = {
        "no adaptive thinking": r"(?i)adaptive.{0,40}not supported|not support.{0,40}adaptive",
        "thinking is never disabled": r"(?i)disabled.{0,40}not supported|between_tools",
        "shorter replies": r"max_tokens: \d+ > (\d+)",
    }

    def open(self, key: str) -> Any:
        return http_client(anthropic.Anthropic, anthropic.DefaultHttpxClient, key, self)

    def results(self, results: Sequence[tuple[Call, Json]]) -> list[Json]:
        blocks = [
            {"type": "tool_result", "tool_use_id": call.id, "content": compact(result)}
            for call, result in results
        ]
        return [{"role": "user", "content": blocks}]

    def assistant(self, text: str, calls: Sequence[Call]) -> list[Json]:
        blocks: list[Json] = [{"type": "text", "text": text}] if text.strip() else []
        blocks += [
            {"type": "tool_use", "id": c.id, "name": c.name, "input": c.arguments} for c in calls
        ]
        return [{"role": "assistant", "content": blocks}]

    def after_a_cut(self, messages: list[Json]) -> list[Json]:
        """Newer models bind thinking to all that came before it, and reject it without."""
        return [
            message | {"content": [b for b in message["content"] if "thinking" not in b["type"]]}
            if message["role"] == "assistant"
            else message
            for message in messages
        ]

    def exchange(self, request: Request) -> str:
        model, max_tokens = self.model, self.longest_reply
        if not model.max_tokens and (refusal := self.quirks.get("shorter replies")):
            max_tokens = int(refusal[1])
        tools = [
            {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
            for tool in request.tools
        ]
        fields: Json = {
            "system": request.system,
            "messages": request.messages,
            "tools": tools or None,
        }
        # One lifetime for every breakpoint: a short one may not come before a long one.
        if cache := model.options.get("cache_control", CACHE):
            cache = CACHE | cache
            fields["system"] = [{"type": "text", "text": request.system, "cache_control": cache}]
            fields["messages"] = _within_reach_of_cache(request.messages, cache)
            fields["cache_control"] = cache
        if not request.system:  # an empty block is refused
            del fields["system"]
        body = request_body(fields | self._thinking(max_tokens), model.options)
        betas = [dig(model.options, "extra_headers", "anthropic-beta")]
        if dig(body, "thinking", "type") == "enabled":
            betas.append("interleaved-thinking-2025-05-14")
        beta = ",".join(filter(None, betas))
        raw = self.client.messages.with_raw_response.create(
            model=model.model_id,
            max_tokens=max_tokens,
            messages=[],
            extra_body=body,  # typed arguments would be walked again on every request
            extra_headers={"anthropic-beta": beta} if beta else {},
        )
        return str(raw.http_response.text)

    def _thinking(self, max_tokens: int) -> Json:
        effort = self.model.effort
        if effort is None:
            return {}
        if effort == "none":
            off = "between_tools" if "thinking is never disabled" in self.quirks else "disabled"
            return {"thinking": {"type": off}}
        if _TAKES_A_BUDGET.search(self.model.model_id) or "no adaptive thinking" in self.quirks:
            most = max_tokens * 3 // 4  # the rest is for the answer
            budget = max(_LEAST_BUDGET, min(_BUDGETS.get(effort, _TOP_BUDGET), most))
            return {"thinking": {"type": "enabled", "budget_tokens": budget}}
        level = "low" if effort == "minimal" else effort
        adaptive = {"type": "adaptive", "display": "summarized"}
        return {"thinking": adaptive, "output_config": {"effort": level}}

    def charges(self, response: Any) -> Charges:
        usage = dig(response, "usage")
        steps = dig(usage, "iterations")
        steps = steps if isinstance(steps, list) else []

        def count(*path: str) -> Any:
            """The totals leave out some iterations, such as a compaction."""
            total = dig(usage, *path)
            summed = sum(amount(dig(step, *path)) or 0 for step in steps)
            return summed if summed > (amount(total) or 0) else total

        read = count("cache_read_input_tokens") or 0
        written = count("cache_creation_input_tokens") or 0
        counts = counted(
            added(count("input_tokens"), read, written),
            count("output_tokens"),
            tokens_cached=read,
            tokens_cache_write=written,
            tokens_cache_write_1h=count("cache_creation", "ephemeral_1h_input_tokens"),
            tokens_reasoning=dig(usage, "output_tokens_details", "thinking_tokens"),
        )
        model = dig(response, "model")
        region = dig(usage, "inference_geo") or self.model.options.get("inference_geo")
        had_help = any(dig(step, "model") not in (None, model) for step in steps)
        return Charges(
            counts,
            model,
            stated_cost(usage),
            tier_in(usage),
            is_regional=region not in (None, "global", "not_available"),
            caveat=OTHER_MODEL if had_help else None,
        )

    def reply(self, response: Any, request: Request) -> Reply:
        if error := response.get("error"):
            raise from_error(error)
        # The API can write a blank text block, but rejects one when it comes back.
        blocks = [b for b in response["content"] if b["type"] != "text" or b["text"].strip()]
        calls = [Call(b["name"], b["input"], b["id"]) for b in blocks if b["type"] == "tool_use"]
        return Reply(
            text="".join(block["text"] for block in blocks if block["type"] == "text"),
            calls=calls,
            reasoning="\n\n".join(block["thinking"] for block in blocks if block.get("thinking")),
            outcome=outcome_of(response.get("stop_reason"), _OUTCOMES, bool(blocks), bool(calls)),
            native=[{"role": "assistant", "content": with_sendable_names(blocks, "tool_use")}],
        )


def _blocks(message: Json) -> list[Json]:
    content = message["content"]
    return [{"type": "text", "text": content}] if isinstance(content, str) else list(content)


def _within_reach_of_cache(messages: list[Json], cache: Json) -> list[Json]:
    """After a reply with many calls, mark where the last request ended, or its cache is missed."""
    new_blocks = 0
    for index in range(len(messages) - 1, 0, -1):
        new_blocks += len(_blocks(messages[index]))
        if messages[index]["role"] == "assistant":
            if new_blocks < CACHE_LOOKBACK:
                break
            *blocks, last = _blocks(messages[index - 1])
            marked = {"role": "user", "content": [*blocks, last | {"cache_control": cache}]}
            return [*messages[: index - 1], marked, *messages[index:]]
    return messages
