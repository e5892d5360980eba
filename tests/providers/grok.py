"""xAI's gRPC service."""

import json

import grpc
from xai_sdk.proto import chat_pb2, chat_pb2_grpc

from tests.providers.protocols import as_text, numbered
from tests.providers.script import KEY, Failure, Transcript, require, sign

Code = grpc.StatusCode
ERRORS = {
    "rate": (Code.RESOURCE_EXHAUSTED, "Too many requests"),
    "credit": (Code.RESOURCE_EXHAUSTED, "Your team has used all available credits"),
    "key": (Code.UNAUTHENTICATED, f"Incorrect API key provided: {KEY}"),
    "context": (Code.INVALID_ARGUMENT, "This model's maximum prompt length is 131072"),
    "rejected": (Code.INVALID_ARGUMENT, "Invalid request"),
}


def read(request, metadata):
    require(metadata.get("x-grok-conv-id"), "no cache routing")
    require(request.use_encrypted_content, "reasoning would be lost")
    messages = list(request.messages)
    system = messages.pop(0).content[0].text if messages[0].role == chat_pb2.ROLE_SYSTEM else ""
    seen = Transcript("xai", request.model, system, list(request.tools), request)
    for message in messages:
        text = "".join(part.text for part in message.content)
        if message.role == chat_pb2.ROLE_ASSISTANT:
            is_own = message.reasoning_content or any("call_0" in c.id for c in message.tool_calls)
            expected = sign(message.reasoning_content).hex() if is_own else ""
            require(message.encrypted_content == expected, "altered")
            seen.steps.append(["assistant", [call.id for call in message.tool_calls], text])
        elif message.role == chat_pb2.ROLE_TOOL:
            seen.steps.append(["result", message.tool_call_id, json.loads(text)])
        else:
            seen.steps.append(["user", text])
    return seen


def write(seen, answer):
    message = {
        "role": "ROLE_ASSISTANT",
        "content": answer.text,
        "reasoning_content": answer.thinking,
        "encrypted_content": sign(answer.thinking).hex(),
        "tool_calls": [
            {"id": id_, "function": {"name": call.name, "arguments": as_text(call.arguments)}}
            for id_, call in numbered(seen, answer)
        ],
    }
    reason = "REASON_MAX_LEN" if answer.stop == "truncated" else "REASON_STOP"
    usage = answer.usage and {
        "prompt_tokens": answer.usage[0],
        "cached_prompt_text_tokens": answer.usage[1],
        "completion_tokens": answer.usage[2] - answer.usage[3],
        "reasoning_tokens": answer.usage[3],
    }
    outputs = [{"message": message, "finish_reason": answer.reason or reason}]
    return chat_pb2.GetChatCompletionResponse(model=seen.model, outputs=outputs, usage=usage)


class Grok(chat_pb2_grpc.ChatServicer):
    def __init__(self, providers):
        self.providers = providers

    def GetCompletion(self, request, context):
        metadata = dict(context.invocation_metadata())
        key = metadata.get("authorization", "")
        seen, answer = self.providers.answer(key, lambda: read(request, metadata))
        if isinstance(answer, Failure):
            context.abort(*ERRORS.get(answer.kind, (Code.UNAVAILABLE, "Try again")))
        return write(seen, answer)
