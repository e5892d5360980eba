"""Conversations and answers in terms common to all the protocols."""

import hashlib
import json
from dataclasses import dataclass, field

from santoto.stand.players.rehearsal import scripted_calls

KEY = "sk-test-5ecret5ecret5ecret"
MODELS = {
    "openai": "openai/gpt-5.2",
    "anthropic": "anthropic/claude-opus-5-5",
    "gemini": "gemini/gemini-3.1-pro-preview",
    "xai": "xai/grok-4.3",
    "local": "local/tiny",
}


class Rejected(Exception):
    pass


def require(condition, why):
    if not condition:
        raise Rejected(why)


@dataclass
class Answer:
    calls: list = field(default_factory=list)
    text: str = ""
    stop: str = "ok"  # or truncated, refused, malformed
    # Of 1,000 tokens in, 600 are cached; of 100 out, 40 are reasoning.
    usage: tuple | None = (1000, 600, 100, 40)
    thinking: str = "Thinking it over."
    reason: str | None = None  # the provider's own word for how it ended, in place of `stop`


@dataclass
class Failure:
    kind: str  # overloaded, rate, credit, key, context, rejected, html, broken, dropped
    retry_after: float = 0


@dataclass
class Refusal(Failure):
    """An error in a server's own words. With the status 200 it comes in place of a reply."""

    kind: str = "worded"
    status: int = 400
    error: dict = field(default_factory=dict)


def refusal(status, message, **fields):
    return Refusal(status=status, error={"message": message, **fields})


@dataclass
class Transcript:
    """A request, as ("user", text), ("assistant", [call ids], text) and ("result", id, data)."""

    provider: str
    model: str
    system: str
    tools: list
    body: object
    steps: list = field(default_factory=list)

    def check(self):
        require(self.steps and self.steps[0][0] == "user", "the first message must be the user's")
        require(self.steps[-1][0] != "assistant", "the last message must not be the assistant's")
        unanswered = []
        for role, *rest in self.steps:
            if role == "result":
                require(rest[0] in unanswered, f"result for unknown call {rest[0]}")
                unanswered.remove(rest[0])
                continue
            require(not unanswered, f"calls without results: {unanswered}")
            require(any(rest), f"empty {role} message")
            unanswered = list(rest[0]) if role == "assistant" else []
        require(not unanswered, f"calls without results: {unanswered}")

    @property
    def said(self):
        return [step[1] for step in self.steps if step[0] == "user"]

    @property
    def result(self):
        return self.steps[-1][2] if self.steps[-1][0] == "result" else None


def sign(*parts):
    """Bytes that differ between standard and URL-safe base64."""
    return b"\xfb\xff" + hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).digest()[:16]


def shopkeeper(transcript):
    report = next(text for text in reversed(transcript.said) if ":" in text)
    return Answer(scripted_calls(transcript.system, report, transcript.result))
