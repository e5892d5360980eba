"""32 games against one at 200 ms latency, and our own CPU time a request.

Usage: python -m benchmarks.concurrency [PROVIDER ...]. The servers run in another process.
"""

from __future__ import annotations

import multiprocessing
import sys
import tempfile
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any
from unittest.mock import patch

import santoto as st
from tests.providers import KEY, MODELS, Providers


def serve(pipe: Connection) -> None:
    with Providers(latency=0.2) as providers:
        pipe.send(providers.urls)
        pipe.recv()


def play(model: st.Model, games: int, turns: int = 40) -> tuple[float, float]:
    """Seconds taken, and CPU seconds used."""
    with tempfile.TemporaryDirectory() as store:
        wall, cpu = time.perf_counter(), time.process_time()
        runs = st.run(
            model, range(games), 1, {"turns": turns}, store, 1e4, concurrency=32, progress=False
        )
        assert all(run.status == "finished" for run in runs)
        return time.perf_counter() - wall, time.process_time() - cpu


def timed(function: Callable[..., Any], seconds: list[float]) -> Callable[..., Any]:
    """`function`, adding the CPU time of each call to `seconds`."""

    def call(*arguments: object) -> Any:
        start = time.thread_time()
        result = function(*arguments)
        seconds.append(time.thread_time() - start)
        return result

    return call


def measure(model: st.Model) -> str:
    adapter = type(model.connect())
    requests: list[float] = []
    clients: list[float] = []  # an SDK's client loads certificates, once for each batch
    play(model, 1, turns=1)  # imports and price lists
    with (
        patch.object(adapter, "exchange", timed(adapter.exchange, requests)),
        patch.object(adapter, "open", timed(adapter.open, clients)),
    ):
        one, cpu = play(model, 1)
    many, _ = play(model, 32)
    sdk, total = sum(requests + clients) / len(requests), cpu / len(requests)
    return (
        f"{model.provider:9} 1 game {one:.1f} s, 32 games {many:.1f} s ({many / one:.2f}×); "
        f"CPU a request: {sdk * 1e3:.1f} ms in SDK and adapter, {(total - sdk) * 1e3:.1f} outside"
    )


if __name__ == "__main__":
    ours, theirs = multiprocessing.Pipe()
    multiprocessing.get_context("spawn").Process(target=serve, args=(theirs,), daemon=True).start()
    urls = ours.recv()
    for provider in sys.argv[1:] or MODELS:
        # Checking the newer Claude models' signatures would make the server the slow part.
        name = (MODELS | {"anthropic": "anthropic/claude-haiku-4-5"})[provider]
        price = {"input": 1, "output": 1} if provider == "local" else None
        print(measure(st.Model(name, api_key=KEY, base_url=urls[provider], price=price)))
