"""Games a second on one core, compile time, and a million seeds' time and memory."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import time

import santoto as st
from santoto.stand.players.baselines import PLAYERS
from santoto.stand.players.seat import play_day

ORIGINAL_GAMES_A_SECOND = 50
FRESH = """
import resource, time, santoto as st
start = time.perf_counter(); st.simulate("baseline/tuned", 0); first = time.perf_counter() - start
print(f"first call {first:.1f} s", end="")
for seeds in COUNTS:
    start = time.perf_counter(); st.simulate("baseline/tuned", range(seeds))
    print(f", {seeds:,} seeds {time.perf_counter() - start:.2f} s", end="")
print(f", peak {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")
"""

with tempfile.TemporaryDirectory() as cache:
    for label, counts in (("compiling", ()), ("cached", (100_000, 1_000_000))):
        print(label, end=": ", flush=True)
        script = FRESH.replace("COUNTS", repr(counts))
        subprocess.run(
            [sys.executable, "-c", script], env=os.environ | {"NUMBA_CACHE_DIR": cache}, check=True
        )

for name in ("baseline/tuned", "baseline/reference"):
    for rules in ("classic", "fair"):
        st.simulate(name, 0, rules)
        start = time.perf_counter()
        st.simulate(name, range(100_000), rules)
        fast, start = 100_000 / (time.perf_counter() - start), time.perf_counter()
        for seed in range(100):
            play_day(PLAYERS[name], st.Game(rules, seed))
        slow = 100 / (time.perf_counter() - start)
        print(
            f"{name}, {rules}: {fast:,.0f} games a second "
            f"({fast / ORIGINAL_GAMES_A_SECOND:,.0f}× the original); Game plays {slow:.0f}"
        )
