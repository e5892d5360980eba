"""Google's Gemini, through generate_content."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

from google import genai
from google.genai import errors, types

from santoto.models.adapter import TIMEOUT, Adapter, Garbled, Request, dig, with_options
from santoto.models.faults import Fault, from_status
from santoto.types import Call, Json, Outcome, Reply

_BUDGETS = {"none": 0, "minimal": 512, "low": 2048, "medium": 8192}
_LEVELS = {"none": "minimal", "xhigh": "high", "max": "high"}
_OUTCOMES: dict[str, Outcome] = {
    **dict.fromkeys(["STOP", "FINISH_REASON_UNSPECIFIED"], "ok"),
    **dict.fromkeys(["MAX_TOKENS", "CONTINUATION"], "truncated"),
    **dict.fromkeys(["SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII"], "refused"),
}


class Gemini(Adapter):
    def open(self, key: str) -> Any:
        # Preview models and -latest aliases need v1beta.
        http = types.HttpOptions(
            base_url=self.base_url, api_version="v1beta", timeout=TIMEOUT * 1000
        )
        return genai.Client(api_key=key, vertexai=False, http_options=http)

    def user(self, text: str) -> Json:
        return {"role": "user", "parts": [{"text": text}]}

    def results(self, results: Sequence[tuple[Call, Json]]) -> list[Json]:
        responses = [
            {"name": call.name, "response": {"output": result}}
            | ({"id": call.id} if call.id else {})
            for call, result in results
        ]
        return [{"role": "user", "parts": [{"functionResponse": each} for each in responses]}]

    def fault(self, error: Exception) -> Fault | None:
        if not isinstance(error, errors.APIError):
            return None
        headers = getattr(error.response, "headers", None)
        return from_status(error.code, json.dumps(error.details, default=str), headers)

    def exchange(self, request: Request) -> Reply:
        model = self.model
        declarations = [
            {"name": t.name, "description": t.description, "parametersJsonSchema": t.parameters}
            for t in request.tools
        ]
        # Sent as they are: the SDK would convert the whole history again on every request.
        body: Json = {"contents": request.messages}
        if declarations:
            body["tools"] = [{"functionDeclarations": declarations}]
        config = {
            "system_instruction": request.system,
            "max_output_tokens": model.max_tokens,
            "thinking_config": _thinking(model.model_id, model.effort),
            "automatic_function_calling": {"disable": True},
            "automatic_continuation": False,
            "http_options": {"extra_body": body},
        }
        if "thinking_config" in model.options:  # a level and a budget together are an error
            del config["thinking_config"]
        response = self.client.models.generate_content(
            model=model.model_id, contents="-", config=with_options(config, model.options)
        )
        return _reply(response.model_dump(mode="json", by_alias=True, exclude_none=True))


def _thinking(model: str, effort: str | None) -> Json | None:
    if effort is None:
        return {"include_thoughts": True} if model.startswith("gemini-3") else None
    if model.startswith("gemini-2"):
        return {
            "thinking_budget": _BUDGETS.get(effort, 24_576),
            "include_thoughts": effort != "none",
        }
    level = _LEVELS.get(effort, effort)
    if level == "minimal" and "pro" in model:
        level = "low"
    return {"thinking_level": level, "include_thoughts": True}


def _reply(response: Json) -> Reply:
    if not response.keys() & {"candidates", "promptFeedback", "usageMetadata"}:
        raise Garbled("the response is empty")
    candidate = (response.get("candidates") or [{}])[0]
    parts = dig(candidate, "content", "parts") or []
    calls = [part["functionCall"] for part in parts if "functionCall" in part]
    outcome = _OUTCOMES.get(candidate.get("finishReason", "STOP"), "malformed")
    counts = response.get("usageMetadata", {})
    thoughts = counts.get("thoughtsTokenCount", 0)
    usage = {}
    if "promptTokenCount" in counts:
        usage = {
            "tokens_in": counts["promptTokenCount"] + counts.get("toolUsePromptTokenCount", 0),
            "tokens_cached": counts.get("cachedContentTokenCount", 0),
            "tokens_out": counts.get("candidatesTokenCount", 0) + thoughts,
            "tokens_reasoning": thoughts,
        }
    return Reply(
        text="".join(part.get("text", "") for part in parts if not part.get("thought")),
        calls=[Call(call.get("name", ""), call.get("args"), call.get("id", "")) for call in calls],
        reasoning="\n\n".join(part.get("text", "") for part in parts if part.get("thought")),
        outcome="refused" if dig(response, "promptFeedback", "blockReason") else outcome,
        model=response.get("modelVersion"),
        usage=usage,
        native=[{"role": "model", "parts": parts}],
    )
