"""OpenAI, through the Responses API."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import openai

from santoto.models.adapter import (
    Adapter,
    Charges,
    Request,
    http_client,
    outcome_of,
    request_body,
    with_options,
    with_sendable_names,
)
from santoto.models.faults import Fault, from_error
from santoto.models.prices import counted, dig, stated_cost, tier_in
from santoto.types import Call, Json, Outcome, Reply, compact

_OUTCOMES: dict[str, Outcome] = {
    "completed": "ok",
    "incomplete: max_output_tokens": "truncated",
    "incomplete: content_filter": "refused",
}


def long_cache_writes(prompt: Any) -> Json:
    """The count of those that last 12 hours, if a prompt's details have one."""
    count = dig(prompt, "cache_write_tokens_details", "ttl_12h_tokens")
    return {} if count is None else {"tokens_cache_write_12h": count}


class Responses(Adapter):
    IS_IMITATED = True
    QUIRKS = {"no summaries": r"reasoning\.summary|reasoning summaries"}  # not yet verified

    def open(self, key: str) -> Any:
        return http_client(openai.OpenAI, openai.DefaultHttpxClient, key, self)

    def results(self, results: Sequence[tuple[Call, Json]]) -> list[Json]:
        return [
            {"type": "function_call_output", "call_id": call.id, "output": compact(result)}
            for call, result in results
        ]

    def assistant(self, text: str, calls: Sequence[Call]) -> list[Json]:
        items = [
            {"type": "function_call", "call_id": c.id, "name": c.name}
            | {"arguments": compact(c.arguments)}
            for c in calls
        ]
        return [{"role": "assistant", "content": text}, *items] if text.strip() else items

    def exchange(self, request: Request) -> str:
        model = self.model
        # Left unset, `strict` makes optional arguments required.
        tools = [{"type": "function", **vars(tool), "strict": False} for tool in request.tools]
        fields: Json = {
            "instructions": request.system or None,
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
        body = request_body(fields, model.options)
        if "no summaries" in self.quirks and "reasoning" in body:
            body = with_options(body, {"reasoning": {"summary": None}})
        # As typed arguments, the SDK would walk the whole history again on every request.
        raw = self.client.responses.with_raw_response.create(model=model.model_id, extra_body=body)
        return str(raw.http_response.text)

    def charges(self, response: Any) -> Charges:
        usage = dig(response, "usage")
        prompt = dig(usage, "input_tokens_details")
        counts = counted(
            dig(usage, "input_tokens"),
            dig(usage, "output_tokens"),
            dig(usage, "total_tokens"),
            tokens_cached=dig(prompt, "cached_tokens"),
            tokens_cache_write=dig(prompt, "cache_write_tokens"),
            **long_cache_writes(prompt),
            tokens_reasoning=dig(usage, "output_tokens_details", "reasoning_tokens"),
        )
        return Charges(counts, dig(response, "model"), stated_cost(usage), tier_in(response))

    def reply(self, response: Any, request: Request) -> Reply:
        if error := response.get("error"):
            raise from_error(error)
        status = response.get("status")
        if status in ("queued", "in_progress"):
            raise Fault("model", "it was queued as a background job, which the kit cannot wait for")
        if status == "incomplete":
            status = f"incomplete: {dig(response, 'incomplete_details', 'reason')}"
        outcome = outcome_of(status, _OUTCOMES, has_content=bool(response.get("output")))
        items = response["output"]
        parts = [part for item in items for part in item.get("content") or []]
        summaries = [part for item in items for part in item.get("summary") or []]
        thoughts = summaries + [part for part in parts if part["type"] == "reasoning_text"]
        is_refusal = outcome == "ok" and any(part["type"] == "refusal" for part in parts)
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
            outcome="refused" if is_refusal else outcome,
            native=with_sendable_names(items, "function_call"),
        )
