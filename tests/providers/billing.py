"""Simulated billing by Anthropic's documented cache rules. Nothing cached ever expires."""

import json

from tests.providers.protocols import blocks_of, unmarked
from tests.providers.script import sign
from tests.providers.server import Providers

LOOKBACK_BLOCKS = 20


def size(value):
    return len(json.dumps(value, ensure_ascii=False, separators=(",", ":")))


class CachingProviders(Providers):
    """Reads the longest cached prefix within reach of a breakpoint, and writes up to the last.

    With `sent_back`, a reply in the history counts that many times its billed output tokens,
    since its visible reasoning is only a summary. All else is counted by its characters.
    """

    def __init__(self, characters_per_token=4.0, shortest_tokens=4096, sent_back=None):
        super().__init__()
        self.per_token, self.shortest = characters_per_token, shortest_tokens
        self.sent_back = sent_back
        self.cache, self.output_tokens = set(), {}

    def bill(self, transcript, response):
        body = transcript.body
        prefix, length = sign(body["model"], body["tools"]), size(body["tools"]) / self.per_token
        ends, marks = [], []
        for message in [{"role": "system", "content": body["system"]}, *body["messages"]]:
            # A change to thinking loses the cached messages, but not the system prompt.
            thinking = None if message["role"] == "system" else body.get("thinking")
            for block, tokens in zip(blocks_of(message), self.tokens_of(message), strict=True):
                prefix = sign(prefix.hex(), message["role"], thinking, unmarked(block))
                length += tokens
                ends.append((prefix, round(length)))
                if "cache_control" in block:
                    marks.append(len(ends) - 1)
        if "cache_control" in body:
            marks.append(len(ends) - 1)
        reach = [end for mark in marks for end in ends[: mark + 1][-LOOKBACK_BLOCKS:]]
        read = max((tokens for key, tokens in reach if key in self.cache), default=0)
        stored = [ends[mark] for mark in marks if ends[mark][1] >= self.shortest]
        self.cache |= {key for key, _ in stored}
        written = max((tokens for _, tokens in stored), default=read) - read
        self.output_tokens[sign(response["content"][-1])] = response["usage"]["output_tokens"]
        response["usage"] |= {
            "input_tokens": round(length) - read - written,
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": written,
        }
        return response

    def tokens_of(self, message):
        """A count for each of its blocks."""
        blocks = [unmarked(block) for block in blocks_of(message)]
        if message["role"] == "assistant" and self.sent_back is not None:
            tokens = self.sent_back * self.output_tokens[sign(blocks[-1])]
            return [tokens / len(blocks)] * len(blocks)
        sizes = [size(block) for block in blocks]
        sizes[0] += size({"role": message["role"], "content": []})
        return [each / self.per_token for each in sizes]
