"""The simulated bill for the published Opus 4.5 game's calls, sent one a request.

Usage: python -m benchmarks.billing FOLDER, with the folder of `st.download_published()`.
"""

from __future__ import annotations

import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np

import santoto as st
from santoto.store.events import CallEvent, ReplyEvent
from santoto.store.run import Run
from santoto.types import Call, compact
from tests.providers import Answer
from tests.providers.billing import CachingProviders, size

DOLLARS_PER_MILLION = {"output": 25, "read": 0.5, "written": 6.25, "fresh": 5}
WRITTEN_FOR_AN_HOUR = 10
CALL_ID = "toolu_" + "0" * 24
READS = ("get_status", "get_prices")


class Step(NamedTuple):
    """One request of the published game."""

    call: CallEvent
    reasoning: str
    tokens_out: float = 0

    @property
    def characters_out(self) -> int:
        block = {"type": "tool_use", "id": CALL_ID, "name": self.call.name}
        return len(self.reasoning) + size(block | {"input": self.call.arguments})

    @property
    def characters_heard(self) -> int:
        block = {"type": "tool_result", "tool_use_id": CALL_ID}
        return size({"role": "user", "content": [block | {"content": compact(self.call.result)}]})


def turns_of(game: Run) -> list[list[Step]]:
    """Output was recorded by the turn, so its requests share it by their characters."""
    turns, steps, reasoning = [], [], ""
    for event in game.log:
        if isinstance(event, CallEvent):
            steps.append(Step(event, reasoning))
            reasoning = ""
        elif isinstance(event, ReplyEvent) and event.usage is None:
            reasoning += event.reasoning
        elif isinstance(event, ReplyEvent):
            rate = event.usage["tokens_out"] / sum(step.characters_out for step in steps)
            turns.append([step._replace(tokens_out=rate * step.characters_out) for step in steps])
            steps = []
    return turns


def fit_to_input(game: Run, turns: list[list[Step]]) -> tuple[float, float, float]:
    """Characters a token, tokens sent back per token of output, and the worst turn's error.

    A least-squares fit of each turn's recorded input to what its requests held. The original's
    prompt and its reports, which list orders one a line, were not recorded and are fitted too.
    """
    held, rows = np.array([1.0, 0, 0, 0, 0, 0]), []
    for steps, record in zip(turns, game.records, strict=True):
        rows.append(np.zeros(len(held)))
        for step in steps:
            rows[-1] += held
            held[1:3] += step.characters_heard, step.tokens_out
        held[3:] += sum(record["served"].values()), record["queue"], 1
    recorded = game.turns["tokens_in"].to_numpy(float)
    weights = np.linalg.lstsq(np.array(rows), recorded)[0]
    return 1 / weights[1], weights[2], np.abs(rows @ weights / recorded - 1).max()


def script_of(turns: list[list[Step]], reads: bool) -> list[Answer]:
    """Without the reads, their reasoning and all their output go to the next request."""
    script, thoughts, total, billed = [], [], 0.0, 0
    for steps in turns:
        for call, reasoning, tokens_out in steps:
            thoughts.append(reasoning)
            total += tokens_out
            if reads or call.name not in READS:
                usage = (0, 0, round(total) - billed, 0)
                calls = [Call(call.name, call.arguments)]
                script.append(Answer(calls, thinking="\n\n".join(thoughts), usage=usage))
                thoughts, billed = [], round(total)
    return script


def play(
    game: Run, script: list[Answer], full: bool, per_token: float, sent_back: float, language: str
) -> list[Counter[str]]:
    """Each request's tokens, through the real loop, adapter and SDK."""
    server = CachingProviders(per_token, sent_back=sent_back)
    with server, tempfile.TemporaryDirectory() as store:
        server.script = list(script)
        model = server.model("anthropic/claude-opus-4-5", effort="medium")
        rules = {"full_reports": full}
        run = st.run(model, game.seed, 1, rules, store, language=language, progress=False)[0]
        usages = [event.usage for event in run.log if isinstance(event, ReplyEvent)]
        assert (run.score, run.row["tokens_out"]) == (game.score, game.row["tokens_out"])
        requests = [
            Counter(
                output=usage["tokens_out"],
                read=usage["tokens_cached"],
                written=usage["tokens_cache_write"],
                fresh=usage["tokens_in"] - usage["tokens_cached"] - usage["tokens_cache_write"],
            )
            for usage in usages
        ]
        assert len(requests) == len(script)
        assert abs(dollars(requests) - run.row["cost_usd"]) < 0.001
    return requests


def dollars(requests: list[Counter[str]], **prices: float) -> float:
    tokens = sum(requests, Counter())
    return sum(tokens[part] * each for part, each in (DOLLARS_PER_MILLION | prices).items()) / 1e6


def with_one_miss(requests: list[Counter[str]]) -> float:
    """The bill if the cache expires before the middle request."""
    extra = DOLLARS_PER_MILLION["written"] - DOLLARS_PER_MILLION["read"]
    return dollars(requests) + requests[len(requests) // 2]["read"] * extra / 1e6


def main(folder: str) -> None:
    game = st.load(next(Path(folder).glob("claude-opus-4-5*.jsonl")))[0]
    turns = turns_of(game)
    written = sum(step.characters_out for steps in turns for step in steps)
    per_token = written / game.row["tokens_out"]
    fitted, sent_back, error = fit_to_input(game, turns)
    print(f"Recorded: ${game.row['cost_usd']:.2f}. Output: {per_token:.2f} characters a token.")
    print(f"Input: {fitted:.2f} a token, replies sent back x{sent_back:.2f}, within {error:.0%}.")
    for full in (True, False):
        script = script_of(turns, reads=not full)
        main_case = play(game, script, full, per_token, 1, "en")
        tokens = sum(main_case, Counter())
        print(f"\nfull_reports={full}: {len(script)} requests")
        for part, each in DOLLARS_PER_MILLION.items():
            print(f"  {part}: {tokens[part]:,} tokens, ${tokens[part] * each / 1e6:.2f}")
        every_call = script_of(turns, reads=True)
        bills = {
            "WHOLE BILL": dollars(main_case),
            "in Spanish": dollars(play(game, script, full, per_token, 1, "es")),
            "fitted to the input": dollars(play(game, script, full, fitted, sent_back, "en")),
            "the worse of each": dollars(play(game, script, full, per_token, sent_back, "en")),
            "3.5 characters a token": dollars(play(game, script, full, 3.5, 1, "en")),
            "the cache expires once": with_one_miss(main_case),
            "the one-hour cache": dollars(main_case, written=WRITTEN_FOR_AN_HOUR),
            "every read still made": dollars(play(game, every_call, full, per_token, 1, "en")),
        }
        for name, bill in bills.items():
            print(f"  {name}: ${bill:.3f}, {bill / game.row['cost_usd']:.1%} of the recorded")


if __name__ == "__main__":
    main(sys.argv[1])
