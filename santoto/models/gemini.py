"""Google's Gemini, through generate_content."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Sequence
from typing import Any

from google import genai
from google.genai import errors, types

from santoto.models.adapter import (
    Adapter,
    Charges,
    Request,
    outcome_of,
    same_server_only,
    with_options,
)
from santoto.models.faults import Fault, from_error, from_status
from santoto.models.prices import added, counted, dig, tier_in
from santoto.types import Call, Json, Outcome, Reply

UNSIGNED = "skip_thought_signature_validator"  # Google's mark for a call that it did not write
_BUDGETS = {"none": 0, "minimal": 512, "low": 2048, "medium": 8192}
_TOP_BUDGET = 24_576
_UNSAFE = ("SAFETY", "RECITATION", "LANGUAGE", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII")
_BAD_CALLS = ("MALFORMED_FUNCTION_CALL", "UNEXPECTED_TOOL_CALL", "TOO_MANY_TOOL_CALLS")
_OUTCOMES: dict[str, Outcome] = {
    "STOP": "ok",
    "MAX_TOKENS": "truncated",
    **dict.fromkeys(_UNSAFE, "refused"),
    **dict.fromkeys([*_BAD_CALLS, "MALFORMED_RESPONSE"], "malformed"),
}


class Gemini(Adapter):
    QUIRKS = {"no minimal level": r"(?i)level.{0,40}minimal|minimal.{0,40}(level|support)"}

    def open(self, key: str) -> Any:
        # Preview models and -latest aliases need v1beta.
        http = types.HttpOptions(
            base_url=self.base_url,
            api_version="v1beta",
            timeout=self.timeout * 1000,
            client_args=same_server_only(),
        )
        return genai.Client(api_key=key, vertexai=False, http_options=http)

    def user(self, text: str) -> Json:
        return {"role": "user", "parts": [{"text": text}]}

    def assistant(self, text: str, calls: Sequence[Call]) -> list[Json]:
        parts: list[Json] = [
            {"functionCall": {"name": c.name, "args": c.arguments, "id": c.id}} for c in calls
        ]
        if parts:
            parts[0]["thoughtSignature"] = UNSIGNED
        return [{"role": "model", "parts": [{"text": text}, *parts] if text.strip() else parts}]

    def joined(self, parts: Sequence[Reply]) -> list[Json]:
        contents = [content for part in parts for content in part.native]
        return [{"role": "model", "parts": [each for c in contents for each in c["parts"]]}]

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

    def exchange(self, request: Request) -> str:
        model = self.model
        declarations = [
            {"name": t.name, "description": t.description, "parametersJsonSchema": t.parameters}
            for t in request.tools
        ]
        # Sent as they are: the SDK would convert the whole history again on every request.
        body: Json = {"contents": request.messages}
        if declarations:
            body["tools"] = [{"functionDeclarations": declarations}]
        if request.continuation:
            body["continuationToken"] = request.continuation
        config = {
            "system_instruction": request.system or None,
            "max_output_tokens": model.max_tokens,
            "thinking_config": _thinking(
                model.model_id, model.effort, "no minimal level" in self.quirks
            ),
            "automatic_function_calling": {"disable": True},
            "automatic_continuation": False,  # each part is a bill, to be saved as it comes
            "http_options": {"extra_body": body},
            "should_return_http_response": True,  # the SDK raises on a paid reply that it dislikes
        }
        if "thinking_config" in model.options:  # a level and a budget together are an error
            del config["thinking_config"]
        response = self.client.models.generate_content(
            model=model.model_id, contents="-", config=with_options(config, model.options)
        )
        return str(response.sdk_http_response.body or "")

    def charges(self, response: Any) -> Charges:
        usage = dig(response, "usageMetadata")
        thoughts = dig(usage, "thoughtsTokenCount") or 0
        counts = counted(
            added(dig(usage, "promptTokenCount"), dig(usage, "toolUsePromptTokenCount")),
            added(dig(usage, "candidatesTokenCount") or 0, thoughts),
            dig(usage, "totalTokenCount"),
            tokens_cached=dig(usage, "cachedContentTokenCount") or 0,
            tokens_reasoning=thoughts,
        )
        traffic = re.sub("^(ON_DEMAND|TRAFFIC_TYPE)_", "", str(dig(usage, "trafficType") or ""))
        tier = tier_in({"service_tier": traffic})  # as Vertex names it
        tier = tier or tier_in({"service_tier": dig(usage, "serviceTier")})
        return Charges(counts, dig(response, "modelVersion"), tier=tier)

    def reply(self, response: Any, request: Request) -> Reply:
        if error := response.get("error"):
            raise from_error(error)
        if blocked := dig(response, "promptFeedback", "blockReason"):
            raise Fault("rejected", f"the prompt was blocked before the model saw it ({blocked})")
        candidate = (response.get("candidates") or [{}])[0]
        reason = candidate.get("finishReason")
        if reason == "PUP_LIMITED_DISABLED":
            raise Fault("account", f"the account is limited or disabled ({reason})")
        if reason == "MISSING_THOUGHT_SIGNATURE":
            raise Fault("rejected", f"a signature in the history was lost on the way ({reason})")
        parts = dig(candidate, "content", "parts") or []
        calls = [part["functionCall"] for part in parts if "functionCall" in part]
        token = candidate.get("continuationToken") if reason == "CONTINUATION" else None
        return Reply(
            text="".join(part.get("text", "") for part in parts if not part.get("thought")),
            calls=[Call(c.get("name", ""), c.get("args"), c.get("id", "")) for c in calls],
            reasoning="\n\n".join(part.get("text", "") for part in parts if part.get("thought")),
            outcome="truncated" if token else outcome_of(reason, _OUTCOMES, bool(parts)),
            continuation=token and str(token),
            native=[{"role": "model", "parts": parts}],
        )


def _thinking(model: str, effort: str | None, lacks_minimal: bool) -> Json | None:
    numbered = re.search(r"gemini-(\d+(\.\d+)?)", model)
    version = float(numbered[1]) if numbered else math.inf  # an alias such as gemini-flash-latest
    if effort is None:
        return {"include_thoughts": True} if "gemini" in model and version >= 2.5 else None
    if version < 3:
        budget = _BUDGETS.get(effort, _TOP_BUDGET)
        return {"thinking_budget": budget, "include_thoughts": effort != "none"}
    level = effort
    if effort in ("none", "minimal"):
        starts_at_low = "pro" in model or not numbered or 3.7 <= version < 4
        level = "low" if starts_at_low or lacks_minimal else "minimal"
    elif effort in ("xhigh", "max"):
        level = "xhigh" if numbered and version >= 4 else "high"
    return {"thinking_level": level, "include_thoughts": True}
