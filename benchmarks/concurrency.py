"""32 games against one at 200 ms latency, and our own CPU time a request.

Usage: python -m benchmarks.concurrency [PROVIDER ...]. The servers run in another process.
"""

from __future__ import annotations

import multiprocessing
import sys
import tempfile
import time
from multiprocessing.connection import Connection

import santoto as st
from santoto.models.adapter import Request
from santoto.types import Reply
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


def measure(model: st.Model) -> str:
    adapter = type(model.connect())
    exchange, in_exchange = adapter.exchange, []

    def timed(self: object, request: Request) -> Reply:
        start = time.thread_time()
        reply = exchange(self, request)
        in_exchange.append(time.thread_time() - start)
        return reply

    play(model, 1, turns=1)  # imports and price lists
    adapter.exchange = timed
    one, cpu = play(model, 1)
    adapter.exchange = exchange
    many, _ = play(model, 32)
    sdk, total = sum(in_exchange) / len(in_exchange), cpu / len(in_exchange)
    return (
        f"{model.provider:9} 1 game {one:.1f} s, 32 games {many:.1f} s ({many / one:.2f}×); "
        f"CPU a request: {sdk * 1e3:.1f} ms in the SDK call, {(total - sdk) * 1e3:.1f} ms outside"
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
