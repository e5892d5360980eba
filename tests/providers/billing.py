"""Simulated billing by Anthropic's documented cache rules."""

import json
from collections import Counter

from tests.providers.protocols import blocks_of, unmarked
from tests.providers.script import sign
from tests.providers.server import Providers

LOOKBACK_BLOCKS = 20


def size(value):
    return len(json.dumps(value, ensure_ascii=False, separators=(",", ":")))


class CachingProviders(Providers):
    """Reads the longest cached prefix within reach of a breakpoint, and writes up to the last."""

    def __init__(self, characters_per_token=4.0, shortest_tokens=4096):
        super().__init__()
        self.per_token, self.shortest = characters_per_token, shortest_tokens
        self.cache, self.characters = set(), Counter()

    def bill(self, transcript, response):
        body = transcript.body
        prefix = sign(body["tools"], body["system"], body.get("thinking")).hex()
        length, ends, marks = size(body["tools"]) + size(body["system"]), [], []
        for message in body["messages"]:
            blocks = blocks_of(message)
            envelope = size({"role": message["role"], "content": []})
            for block in blocks:
                prefix = sign(prefix, message["role"], unmarked(block)).hex()
                length, envelope = length + size(unmarked(block)) + envelope, 0
                ends.append((prefix, length))
                marks += [len(ends) - 1] * ("cache_control" in block)
        marks += [len(ends) - 1] * ("cache_control" in body)
        reach = [end for mark in marks for end in ends[: mark + 1][-LOOKBACK_BLOCKS:]]
        read = max((n for key, n in reach if key in self.cache), default=0)
        stored = [ends[mark] for mark in marks if ends[mark][1] >= self.shortest * self.per_token]
        self.cache |= {key for key, _ in stored}
        written = max((n for _, n in stored), default=read) - read
        self.characters.update(read=read, written=written, fresh=length - read - written)
        response["usage"] |= {
            "input_tokens": round((length - read - written) / self.per_token),
            "cache_read_input_tokens": round(read / self.per_token),
            "cache_creation_input_tokens": round(written / self.per_token),
        }
        return response
