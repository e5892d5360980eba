"""OpenAI, through the Responses API."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import openai

from santoto.models.adapter import TIMEOUT, Adapter, Garbled, Request, dig, with_options
from santoto.types import Call, Json, Outcome, Reply, compact


class Responses(Adapter):
    def open(self, key: str) -> Any:
        return openai.OpenAI(api_key=key, base_url=self.base_url, max_retries=0, timeout=TIMEOUT)

    def results(self, results: Sequence[tuple[Call, Json]]) -> list[Json]:
        return [
            {"type": "function_call_output", "call_id": call.id, "output": compact(result)}
            for call, result in results
        ]

    def exchange(self, request: Request) -> Reply:
        model = self.model
        # Left unset, `strict` makes optional arguments required.
        tools = [{"type": "function", **vars(tool), "strict": False} for tool in request.tools]
        fields: Json = {
            "instructions": request.system,
            "input": request.messages,
            "tools": tools or None,
            "store": False,
            "prompt_cache_key": request.conversation,
            "max_output_tokens": model.max_tokens,
        }
        if model.effort == "none":
            fields["reasoning"] = {"effort": "none"}
        elif model.effort:
            fields["reasoning"] = {"effort": model.effort, "summary": "auto"}
            fields["include"] = ["reasoning.encrypted_content"]
        # As typed arguments, the SDK would walk the whole history again on every request.
        body = with_options(fields, model.options)
        raw = self.client.responses.with_raw_response.create(model=model.model_id, extra_body=body)
        return _reply(raw.http_response.json())


def _reply(response: Any) -> Reply:
    if not isinstance(dig(response, "output"), list) or response.get("status") == "failed":
        bill = Reply(usage=_counts(dig(response, "usage")))
        raise Garbled(dig(response, "error") or "the response holds no output", bill)
    items = response["output"]
    parts = [part for item in items for part in item.get("content") or []]
    summaries = [part for item in items for part in item.get("summary") or []]
    thoughts = summaries + [part for part in parts if part["type"] == "reasoning_text"]
    outcome: Outcome = "ok"
    if response.get("status") == "incomplete":
        filtered = dig(response, "incomplete_details", "reason") == "content_filter"
        outcome = "refused" if filtered else "truncated"
    elif any(part["type"] == "refusal" for part in parts):
        outcome = "refused"
    return Reply(
        text="".join(
            part.get("text") or part.get("refusal") or ""
            for part in parts
            if part["type"] != "reasoning_text"
        ),
        calls=[
            Call(item["name"], item["arguments"], item["call_id"])
            for item in items
            if item["type"] == "function_call"
        ],
        reasoning="\n\n".join(part["text"] for part in thoughts),
        outcome=outcome,
        model=response.get("model"),
        usage=_counts(response.get("usage")),
        native=items,
    )


def _counts(usage: Any) -> Json:
    return {
        "tokens_in": dig(usage, "input_tokens"),
        "tokens_cached": dig(usage, "input_tokens_details", "cached_tokens"),
        "tokens_cache_write": dig(usage, "input_tokens_details", "cache_write_tokens"),
        "tokens_out": dig(usage, "output_tokens"),
        "tokens_reasoning": dig(usage, "output_tokens_details", "reasoning_tokens"),
    }
