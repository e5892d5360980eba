"""For each HTTP protocol: read and check a request, write a reply, write an error."""

import base64
import json
import re

from tests.providers.script import Transcript, require, sign


def as_text(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments or {})


def as_object(arguments):
    return arguments if isinstance(arguments, dict) else {}


def check_name(name):
    require(re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", name), "a tool's name does not match the pattern")


def numbered(transcript, answer):
    return [(f"call_{len(transcript.steps):05}_{i}", call) for i, call in enumerate(answer.calls)]


class OpenAI:
    errors = {
        "credit": (429, {"type": "insufficient_quota", "message": "You exceeded your quota"}),
        "context": (400, {"code": "context_length_exceeded", "message": "Too long"}),
    }

    def read(self, path, headers, body):
        tools = body.get("tools", [])
        require(all("strict" in tool and "name" in tool for tool in tools), "tools: set strict")
        require(body.get("store") is False, "this organisation may not store responses")
        require(not ("temperature" in body and "reasoning" in body), "temperature is unsupported")
        seen = Transcript("openai", body["model"], body.get("instructions", ""), tools, body)
        items = body["input"]
        for index, item in enumerate(items):
            require(None not in item.values(), f"input[{index}] holds a null")
            kind = item.get("type")
            if kind == "reasoning":
                require(item["encrypted_content"] == sign(item["id"]).hex(), "altered reasoning")
                follows = [i.get("type") for i in items[index + 1 : index + 2]]
                require(follows in (["function_call"], ["message"]), "reasoning without its item")
                seen.steps.append(["assistant", [], ""])
            elif item.get("role") == "assistant" and kind is None:
                seen.steps.append(["assistant", [], item["content"]])
            elif kind in ("function_call", "message"):
                if not item.get("call_id", "call_0").startswith("call_0"):  # not this server's own
                    seen.steps += [["assistant", [], ""]] * (seen.steps[-1][0] != "assistant")
                require(seen.steps[-1][0] == "assistant", "an item without its reasoning")
                if kind == "message":
                    require(item.get("phase") == "commentary", "phase was dropped")
                    seen.steps[-1][2] = item["content"][0]["text"]
                else:
                    check_name(item["name"])
                    seen.steps[-1][1].append(item["call_id"])
            elif kind == "function_call_output":
                seen.steps.append(["result", item["call_id"], json.loads(item["output"])])
            elif item["role"] == "assistant":
                seen.steps.append(["assistant", [], item["content"]])
            else:
                seen.steps.append([item["role"], item["content"]])
        return seen

    def write(self, seen, answer):
        id_ = f"rs_{len(seen.steps)}"
        summary = [{"type": "summary_text", "text": answer.thinking}]
        secret = sign(id_).hex()
        output = [{"type": "reasoning", "id": id_, "summary": summary, "encrypted_content": secret}]
        if answer.text:
            content = [{"type": "output_text", "text": answer.text, "annotations": []}]
            output.append(
                {"type": "message", "role": "assistant", "phase": "commentary", "content": content}
            )
        for call_id, call in numbered(seen, answer):
            fields = {"call_id": call_id, "name": call.name, "arguments": as_text(call.arguments)}
            output.append({"type": "function_call", **fields})
        reason = {"truncated": "max_output_tokens", "refused": "content_filter"}.get(answer.stop)
        usage = answer.usage and {
            "input_tokens": answer.usage[0],
            "input_tokens_details": {"cached_tokens": answer.usage[1]},
            "output_tokens": answer.usage[2],
            "output_tokens_details": {"reasoning_tokens": answer.usage[3]},
        }
        return {
            "model": seen.model + "-2025-12-11",
            "status": answer.reason or ("incomplete" if reason else "completed"),
            "incomplete_details": reason and {"reason": reason},
            "output": output,
            "usage": usage,
        }


class Local:
    errors = {
        "credit": (402, {"message": "Insufficient credits"}),
        "context": (400, {"type": "exceed_context_size_error"}),
    }

    def read(self, path, headers, body):
        messages, prompt = list(body["messages"]), ""
        if messages[0]["role"] == "system":
            prompt = text_of(messages.pop(0)["content"])
        seen = Transcript("local", body["model"], prompt, body.get("tools", []), body)
        for message in messages:
            if message["role"] == "tool":
                step = ["result", message["tool_call_id"], json.loads(message["content"])]
            elif message["role"] == "assistant":
                calls = message.get("tool_calls", [])
                for call in calls:
                    check_name(call["function"]["name"])
                    json.loads(call["function"]["arguments"])
                is_returned = "reasoning_content" in message or "deepseek" not in seen.model
                require(is_returned, "DeepSeek wants its reasoning back, even when that is empty")
                step = ["assistant", [call["id"] for call in calls], message["content"]]
            else:
                step = ["user", message["content"]]
            seen.steps.append(step)
        return seen

    def write(self, seen, answer):
        calls = [
            {"id": id_, "function": {"name": call.name, "arguments": as_text(call.arguments)}}
            for id_, call in numbered(seen, answer)
        ]
        message = {"role": "assistant", "content": answer.text or None, "tool_calls": calls}
        reason = {"truncated": "length", "refused": "content_filter"}.get(answer.stop, "stop")
        usage = answer.usage and {
            "prompt_tokens": answer.usage[0],
            "prompt_tokens_details": {"cached_tokens": answer.usage[1]},
            "completion_tokens": answer.usage[2],
            "completion_tokens_details": {"reasoning_tokens": answer.usage[3]},
        }
        message["reasoning_content"] = answer.thinking
        choices = [{"message": message, "finish_reason": answer.reason or reason}]
        return {"model": seen.model, "choices": choices, "usage": usage}


def blocks_of(message):
    content = message["content"]
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def text_of(content):
    return content if isinstance(content, str) else "".join(block["text"] for block in content)


def unmarked(block):
    return {key: value for key, value in block.items() if key != "cache_control"}


class Anthropic:
    errors = {
        "credit": (400, {"message": "You have reached your specified API usage limits."}),
        "context": (400, {"message": "prompt is too long: 201000 tokens > 200000 maximum"}),
        "overloaded": (529, {"type": "overloaded_error"}),
    }

    def read(self, path, headers, body):
        thinking, old = body.get("thinking", {}), re.search("4[-.]5", body["model"])
        require(not body.keys() & {"temperature", "top_p", "top_k"}, "sampling left the API")
        require(thinking.get("type") != ("adaptive" if old else "enabled"), "wrong thinking type")
        if thinking.get("type") == "enabled":
            require(1024 <= thinking["budget_tokens"] < body["max_tokens"], "budget_tokens")
            require("interleaved" in headers.get("anthropic-beta", ""), "no interleaved thinking")
        system = text_of(body.get("system", ""))
        require(system or "system" not in body, "system: text blocks must not be empty")
        seen = Transcript("anthropic", body["model"], system, body.get("tools", []), body)
        seen.prefix = sign(system, seen.tools).hex()
        marks = sum(
            "cache_control" in block for block in blocks_of({"content": body.get("system", [])})
        )
        for message in body["messages"]:
            require(message["content"], "messages must have non-empty content")
            if message["role"] == "assistant":
                seen.steps.append(["assistant", [], ""])
            for block in blocks_of(message):
                marks += "cache_control" in block
                if block["type"] == "thinking":
                    expected = self.signature(seen, block["thinking"])
                    require(block["signature"] == expected, "invalid signature in thinking block")
                elif block["type"] == "tool_use":
                    check_name(block["name"])
                    seen.steps[-1][1].append(block["id"])
                elif block["type"] == "tool_result":
                    seen.steps.append(
                        ["result", block["tool_use_id"], json.loads(block["content"])]
                    )
                elif message["role"] == "user":
                    seen.steps.append(["user", block["text"].strip()])
                else:
                    require(block["text"].strip(), "text blocks must not be blank")
                    seen.steps[-1][2] = block["text"]
                if not old:
                    seen.prefix = sign(seen.prefix, unmarked(block)).hex()
        require(marks + ("cache_control" in body) <= 4, "at most four cache breakpoints")
        return seen

    def signature(self, seen, thinking):
        """After 4.5, thinking is bound to everything before it."""
        return sign(thinking, "" if re.search("4[-.]5", seen.model) else seen.prefix).hex()

    def write(self, seen, answer):
        signed = {"thinking": answer.thinking, "signature": self.signature(seen, answer.thinking)}
        content = [{"type": "thinking", **signed}] if answer.thinking else []
        content.append({"type": "text", "text": answer.text})
        for id_, call in numbered(seen, answer):
            fields = {"id": "toolu_" + id_.rjust(24, "0"), "name": call.name}
            content.append({"type": "tool_use", **fields, "input": as_object(call.arguments)})
        reasons = {"truncated": "max_tokens", "refused": "refusal"}
        reasons["ok"] = "tool_use" if answer.calls else "end_turn"
        usage = answer.usage and {
            "input_tokens": answer.usage[0] - answer.usage[1],
            "cache_read_input_tokens": answer.usage[1],
            "cache_creation_input_tokens": None,
            "output_tokens": answer.usage[2],
            "output_tokens_details": {"thinking_tokens": answer.usage[3]},
        }
        reason = answer.reason or reasons.get(answer.stop, "schema_enforcement_failed")
        return {"model": seen.model, "content": content, "stop_reason": reason, "usage": usage}


class Gemini:
    errors = {
        "credit": (429, {"details": [{"quotaId": "RequestsPerDay"}, {"retryDelay": "1s"}]}),
        "context": (400, {"message": "The input exceeds the maximum number of tokens allowed"}),
        "key": (400, {"message": "API key not valid.", "details": [{"reason": "API_KEY_INVALID"}]}),
    }

    def read(self, path, headers, body):
        thinking = body.get("generationConfig", {}).get("thinkingConfig", {})
        controls = [key for key in thinking if re.search("level|budget", key, re.IGNORECASE)]
        require(len(controls) < 2, "thinking level and budget together")
        require("minimal" not in str(thinking).lower(), "3.1 Pro lacks minimal")
        tools = [d for tool in body.get("tools", []) for d in tool["functionDeclarations"]]
        require(not any("parameters" in tool for tool in tools), "use parametersJsonSchema")
        system = body.get("systemInstruction", {"parts": [{"text": ""}]})["parts"][0]["text"]
        seen = Transcript("gemini", re.search(r"models/(.+):", path)[1], system, tools, body)
        for content in body["contents"]:
            parts = content["parts"]
            require(parts, "contents.parts must not be empty")
            if content["role"] == "model":
                calls = [part for part in parts if "functionCall" in part]
                for first in calls[:1]:
                    if first.get("thoughtSignature") == "skip_thought_signature_validator":
                        continue
                    signature = base64.urlsafe_b64decode(first.get("thoughtSignature", ""))
                    require(signature == sign(first["functionCall"]["name"]), "bad signature")
                text = "".join(part.get("text", "") for part in parts if not part.get("thought"))
                seen.steps.append(["assistant", [p["functionCall"]["name"] for p in calls], text])
            elif "text" in parts[0]:
                seen.steps.append(["user", parts[0]["text"]])
            else:
                require(len(parts) == len(seen.steps[-1][1]), "answer all calls in one content")
                for part in parts:
                    result = part["functionResponse"]
                    seen.steps.append(["result", result["name"], result["response"]["output"]])
        return seen

    def write(self, seen, answer):
        calls = [
            {"functionCall": {"name": call.name, "args": as_object(call.arguments)}}
            for call in answer.calls
        ]
        for first in calls[:1]:
            first["thoughtSignature"] = base64.b64encode(sign(answer.calls[0].name)).decode()
        parts = [{"text": answer.text}] * bool(answer.text) + calls
        reasons = {"truncated": "MAX_TOKENS", "refused": "SAFETY", "ok": "STOP"}
        reason = answer.reason or reasons.get(answer.stop, "MALFORMED_FUNCTION_CALL")
        candidate = {"finishReason": reason}
        if parts:
            thought = {"text": answer.thinking, "thought": True}
            candidate["content"] = {"role": "model", "parts": [thought, *parts]}
        usage = answer.usage and {
            "promptTokenCount": answer.usage[0],
            "cachedContentTokenCount": answer.usage[1],
            "candidatesTokenCount": answer.usage[2] - answer.usage[3],
            "thoughtsTokenCount": answer.usage[3],
        }
        return {"candidates": [candidate], "modelVersion": seen.model, "usageMetadata": usage}


def protocol_for(path):
    endings = {"/responses": OpenAI, "/completions": Local, "/messages": Anthropic}
    return next((cls for end, cls in endings.items() if path.endswith(end)), Gemini)()
