"""Any OpenAI-compatible Chat Completions server: Ollama, vLLM, llama.cpp, OpenRouter."""

from __future__ import annotations

import json
import re
from typing import Any

import openai

from santoto.models.adapter import (
    MAX_NAME_CHARACTERS,
    Adapter,
    Charges,
    Request,
    http_client,
    outcome_of,
    request_body,
    sendable_name,
)
from santoto.models.faults import from_error
from santoto.models.openai import long_cache_writes
from santoto.models.prices import amount, counted, dig, stated_cost, tier_in
from santoto.types import Call, Json, Outcome, Reply, compact

CACHE = {"type": "ephemeral"}
_CLAUDE = re.compile(r"(^|/)(anthropic/|claude-)", re.IGNORECASE)
_FINISHED = ("stop", "tool_calls", "tool_call", "function_call", "eos", "eos_token")
_OUTCOMES: dict[str, Outcome] = {
    **dict.fromkeys([*_FINISHED, "end_turn", "tool_use", "stop_sequence", "completed"], "ok"),
    **dict.fromkeys(["length", "max_tokens", "repetition"], "truncated"),
    **dict.fromkeys(["content_filter", "refusal"], "refused"),
    **dict.fromkeys(["model_length", "model_context_window_exceeded"], "context_full"),
    "malformed_function_call": "malformed",
}
_WAITING = {"role": "assistant", "content": "Waiting."}


class ChatCompletions(Adapter):
    IS_IMITATED = True
    QUIRKS = {
        "always reasoning": r"reasoning_content.{0,80}(passed back|missing)|Missing .?reasoning_",
        "no user after tool": r"role .user. after role .tool",
        "roles alternate": r"(?i)roles (must|should) alternate",
        "no empty content": r"(?i)(content|text).{0,80}(empty|blank|at least 1 char)|empty content",
        "max_completion_tokens": r"[Uu]se .max_completion_tokens",
    }

    def open(self, key: str) -> Any:
        return http_client(openai.OpenAI, openai.DefaultHttpxClient, key, self)

    def exchange(self, request: Request) -> str:
        model, system = self.model, request.system
        limit = "max_completion_tokens" if "max_completion_tokens" in self.quirks else "max_tokens"
        fields: Json = {
            "messages": [{"role": "system", "content": system}, *self._history(request.messages)],
            "tools": [{"type": "function", "function": vars(t)} for t in request.tools] or None,
            "reasoning_effort": model.effort,
            limit: model.max_tokens,
        }
        # Claude caches only what it is asked to, through a gateway too.
        if _CLAUDE.search(model.model_id) and (cache := model.options.get("cache_control", CACHE)):
            fields["cache_control"] = cache
            marked = {"type": "text", "text": system, "cache_control": cache}
            fields["messages"][0]["content"] = [marked]
        if not system:
            del fields["messages"][0]
        raw = self.client.chat.completions.with_raw_response.create(
            model=model.model_id, messages=[], extra_body=request_body(fields, model.options)
        )
        return str(raw.http_response.text)

    def _history(self, messages: list[Json]) -> list[Json]:
        sent: list[Json] = []
        no_user_after_tool = bool(self.quirks.keys() & {"no user after tool", "roles alternate"})
        for message in messages:
            roles = sent[-1]["role"] if sent else None, message["role"]
            if roles == ("tool", "user") and no_user_after_tool:
                sent.append(_WAITING)
            if roles == ("user", "user") and "roles alternate" in self.quirks:
                message = self.user(f"{sent.pop()['content']}\n\n{message['content']}")
            if message["content"] == "" and "no empty content" in self.quirks:
                message = message | {"content": None}
            if message["role"] == "assistant" and "always reasoning" in self.quirks:
                message = {"reasoning_content": ""} | message
            sent.append(message)
        return sent

    def charges(self, response: Any) -> Charges:
        usage = dig(response, "usage")
        prompt = dig(usage, "prompt_tokens_details")
        tokens_in = amount(dig(usage, "prompt_tokens"))
        cached = amount(dig(usage, "prompt_cache_hit_tokens") or dig(prompt, "cached_tokens"))
        # Proxies pass on Claude's own counts, and differ on whether the prompt's includes them.
        written = amount(
            dig(prompt, "cache_write_tokens") or dig(usage, "cache_creation_input_tokens")
        )
        if tokens_in and cached and written and cached <= tokens_in < cached + written:
            tokens_in += written  # it includes the reads alone
        if claudes_reads := amount(dig(usage, "cache_read_input_tokens")):
            cached = cached or claudes_reads
        counts = counted(
            tokens_in,
            dig(usage, "completion_tokens"),
            dig(usage, "total_tokens"),
            tokens_cached=cached,
            tokens_cache_write=written,
            **long_cache_writes(prompt),
            tokens_reasoning=dig(usage, "completion_tokens_details", "reasoning_tokens")
            or dig(usage, "reasoning_tokens"),
        )
        return Charges(counts, dig(response, "model"), stated_cost(usage), tier_in(response))

    def reply(self, response: Any, request: Request) -> Reply:
        choice = self._choice(response.get("choices") or [{}])
        upstream = str(choice.get("native_finish_reason") or "").lower()  # OpenRouter's
        if _OUTCOMES.get(upstream) == "malformed":
            return Reply(outcome="malformed")
        if error := response.get("error") or choice.get("error"):
            raise from_error(error)
        # DeepSeek wants its `reasoning_content` back even when that is empty.
        message = {
            name: value
            for name, value in (choice.get("message") or {}).items()
            if value or (name, value) == ("reasoning_content", "")
        }
        legacy = message.pop("function_call", None)
        sent = message.pop("tool_calls", [{"function": legacy}] if legacy else [])
        calls = [
            Call(
                dig(call, "function", "name") or "",
                dig(call, "function", "arguments"),
                call.get("id") or f"call_{len(request.messages)}_{index}",
            )
            for index, call in enumerate(sent)
        ]
        if calls:
            message["tool_calls"] = [raw | _echo(c) for raw, c in zip(sent, calls, strict=True)]
        text, reason = _text(message.get("content")), choice.get("finish_reason")
        has_content = bool(text or calls)
        if upstream == "error" or (upstream and reason == "stop" and not has_content):
            reason = upstream  # a gateway says "stop" for whatever it has no word for
        outcome = outcome_of(reason and str(reason).lower(), _OUTCOMES, has_content, bool(calls))
        if reason == "length" and self._ran_out_of_room(response, request):
            outcome = "context_full"
        return Reply(
            text=text or str(message.get("refusal") or ""),
            calls=calls,
            reasoning=str(message.get("reasoning_content") or message.get("reasoning") or ""),
            outcome="refused" if "refusal" in message else outcome,
            native=[{"role": "assistant", "content": ""} | message],
            host=str(response.get("provider") or "")[:MAX_NAME_CHARACTERS] or None,
        )

    def _choice(self, choices: list[Json]) -> Json:
        """Some gateways split one reply, with its text in one choice and its calls in others."""
        first = choices[0]
        calls = [call for each in choices for call in dig(each, "message", "tool_calls") or []]
        if not calls or self.model.options.get("n", 1) != 1:
            return first
        return (
            first | choices[-1] | {"message": (first.get("message") or {}) | {"tool_calls": calls}}
        )

    def _ran_out_of_room(self, response: Any, request: Request) -> bool:
        """vLLM gives a reply the room that the prompt has left, and calls its end `length` too."""
        usage, options = self.charges(response).usage, self.model.options
        read, written = usage["tokens_in"], usage["tokens_out"]
        if len(request.messages) == 1:  # there is no history to make room by dropping
            return False
        limit = options.get("max_completion_tokens") or options.get("max_tokens")
        limit = limit or self.model.max_tokens
        if read is None or written is None:
            return limit is None
        if written > read:  # it is the reply that filled the context
            return False
        if isinstance(limit, int):
            return written < limit - 2  # servers differ on counting the last token
        return bool(written % 100 and written % 256)  # a server's own limit is a round number


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part.get("type") == "text")
    return str(content or "")


def _echo(call: Call) -> Json:
    """A call as it goes back. Servers parse it again, and broken JSON would fail every request."""
    arguments = call.arguments if isinstance(call.arguments, str) else compact(call.arguments)
    try:
        whole = isinstance(json.loads(arguments), dict)
    except (ValueError, RecursionError):
        whole = False
    function = {"name": sendable_name(call.name), "arguments": arguments if whole else "{}"}
    return {"id": call.id, "type": "function", "function": function}
