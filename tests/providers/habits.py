"""How particular servers behave, after their users' public reports. Each sets up a `Providers`."""

import threading
import time
from dataclasses import replace
from itertools import pairwise

from santoto.types import Call
from tests.providers.billing import size
from tests.providers.script import Answer, refusal, shopkeeper


def history(seen):
    """The system prompt and the messages, in any protocol that Ollama speaks."""
    if seen.provider == "local":
        return list(seen.body["messages"])
    return [seen.system, *seen.body["input" if seen.provider == "openai" else "messages"]]


def tokens_in(seen):
    return size([history(seen), seen.tools]) // 4


def counting(seen, answer=None, read=None):
    """An answer whose count of tokens follows the request's length."""
    answer = answer or (shopkeeper(seen) if len(seen.tools) > 1 else _for_the_check(seen))
    return replace(answer, usage=(read or tokens_in(seen), 0, 50, 0))


def _for_the_check(seen):
    return Answer([Call("note", {"n": 51})]) if seen.tools else Answer(text="OK")


def ollama(servers, window, cuts_a_message=True):
    """Drops the oldest messages until the prompt fits, and says nothing."""

    def brain(seen):
        messages = history(seen)
        while size([messages, seen.tools]) // 4 > window and len(messages) > 2:
            del messages[1]
        left = size([messages, seen.tools]) // 4
        return counting(seen, read=min(left, window) if cuts_a_message else left)

    servers.brain = brain


def vllm(servers, window, reply_tokens):
    """Gives a reply only the room that the prompt has left."""

    def brain(seen):
        room = window - tokens_in(seen)
        if room <= 0:
            return refusal(400, f"This model's maximum context length is {window} tokens.")
        if room < reply_tokens:
            return Answer(stop="truncated", usage=(tokens_in(seen), 0, room, room))
        return counting(seen)

    servers.brain = brain


def refusing(servers, when, error):
    servers.brain = lambda seen: error if when(seen) else shopkeeper(seen)


def unverified_organisation(servers):
    words = "Your organization must be verified to generate reasoning summaries."
    refusing(servers, lambda seen: "summary" in seen.body["reasoning"], refusal(400, words))


def older_mistral(servers):
    def user_after_tool(seen):
        return ("result", "user") in pairwise(step[0] for step in seen.steps)

    refusing(servers, user_after_tool, refusal(400, "Unexpected role 'user' after role 'tool'"))


def alternating_template(servers, status):
    """Mistral's chat template, which passes over calls and their results."""

    def repeats_a_role(seen):
        messages = seen.body["messages"]
        roles = [m["role"] for m in messages if m["role"] != "tool" and not m.get("tool_calls")]
        return ("user", "user") in pairwise(roles)

    words = "Conversation roles must alternate user/assistant/user/assistant/..."
    refusing(servers, repeats_a_role, refusal(status, words))


def no_empty_content(servers):
    def has_one(seen):
        return any(message["content"] == "" for message in seen.body["messages"])

    refusing(servers, has_one, refusal(400, "messages: text content blocks must be non-empty"))


def token_bucket(servers, per_second, need):
    """One allowance for all requests, which refills steadily and holds a second's worth."""
    lock, bucket = threading.Lock(), {"left": per_second, "at": time.monotonic()}

    def brain(seen):
        with lock:
            now = time.monotonic()
            left = min(per_second, bucket["left"] + (now - bucket["at"]) * per_second)
            short = need(seen) - left
            bucket.update(left=left if short > 0 else -short, at=now)
        if short <= 0:
            return shopkeeper(seen)
        limited = refusal(429, "Rate limit reached on tokens per min (TPM)")
        return replace(limited, retry_after=round(short / per_second, 3))

    servers.brain = brain
