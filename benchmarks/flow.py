"""Agent Flow without a model: the suite's speed, the crawler's score, and the generated levels."""

from __future__ import annotations

import tempfile
import time

import santoto as st
from santoto.flow.players.baselines import PLAYERS

MODELS = ["openai/gpt-5.2", "anthropic/claude-opus-4-5", "openai/gpt-6-luna"]

start = time.perf_counter()
print(
    f"reading {len(st.flow.tasks())} tasks, imports included: {time.perf_counter() - start:.1f} s"
)
for players in (["baseline/reference"], list(PLAYERS)):
    with tempfile.TemporaryDirectory() as store:
        start = time.perf_counter()
        runs = st.flow.run(players, store=store, progress=False)
        print(f"{len(runs)} runs by {len(players)} player(s): {time.perf_counter() - start:.1f} s")
        by_player = runs.table.groupby("player")[["score", "strict_score"]].mean()
print(by_player.round(2))

for level in (1, 2, 3, 4):
    start = time.perf_counter()
    tasks = st.flow.tasks(level=level, count=100)
    print(f"level {level}: 100 tasks drawn and checked in {time.perf_counter() - start:.1f} s")
    with tempfile.TemporaryDirectory() as store:
        print(st.flow.forecast(MODELS, tasks[:12], user="scripted", store=store))
