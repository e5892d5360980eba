"""Simulated billing for the published Opus 4.5 game's calls, sent one a request.

Usage: python -m benchmarks.caching FOLDER, with the folder of `st.download_published()`.
"""

from __future__ import annotations

import sys
import tempfile
from pathlib import Path

import santoto as st
from santoto.types import Call
from tests.providers import Answer
from tests.providers.billing import CachingProviders

ORIGINAL_CHARACTERS = 5.0e6

game = st.load(next(Path(sys.argv[1]).glob("claude-opus-4-5*.jsonl")))[0]
bare, thinking, thought = [], [], ""
for event in game.events:
    thought = event.get("reasoning", thought)
    if event["type"] == "call":
        calls = [Call(event["name"], event["arguments"])]
        bare.append(Answer(calls, thinking=""))
        thinking.append(Answer(calls, thinking=thought))

# Opus 4.5 caches nothing under 4,096 tokens, and its tokenizer is not public.
cases = [(bare, 4, 4096), (bare, 3, 4096), (bare, 4, 512), (thinking, 4, 4096)]
for script, per_token, shortest in cases:
    with CachingProviders(per_token, shortest) as server, tempfile.TemporaryDirectory() as store:
        server.script = list(script)
        run = st.run(server.model("anthropic/claude-opus-4-5"), store=store, progress=False)[0]
        assert run.score == game.score
        sent = server.characters
        billed = sent["fresh"] + 0.1 * sent["read"] + 1.25 * sent["written"]
        print(
            f"{'calls alone' if script is bare else 'with reasoning'}, "
            f"{per_token} characters a token, caching from {shortest} tokens: "
            f"{sent.total() / 1e6:.2f}M characters, "
            f"{sent['read'] / sent.total():.1%} read from cache, "
            f"{billed / ORIGINAL_CHARACTERS:.1%} of the cost of 5.0M uncached"
        )
