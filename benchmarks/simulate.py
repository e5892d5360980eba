"""Games a second on one core, compile time, and a million seeds' time and memory.

Usage: python -m benchmarks.simulate [CHECKOUT]
Given another checkout's folder, it only compares the two under `classic`, in alternating rounds.
"""

from __future__ import annotations

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import santoto as st
from santoto.stand.players.baselines import PLAYERS
from santoto.stand.players.seat import play_day

COMPILED = ("baseline/tuned", "baseline/reference")
ROUNDS = 3
FRESH = """
import resource, time, santoto as st
start = time.perf_counter(); st.simulate("baseline/tuned", 0); first = time.perf_counter() - start
print(f"first call {first:.1f} s", end="")
for seeds in COUNTS:
    start = time.perf_counter(); st.simulate("baseline/tuned", range(seeds))
    print(f", {seeds:,} seeds {time.perf_counter() - start:.2f} s", end="")
print(f", peak {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")
"""
RATE = """
import sys, time, santoto as st
player, rules = sys.argv[1:]
st.simulate(player, 0, rules)
start = time.process_time(); st.simulate(player, range(40_000), rules)
print(40_000 / (time.process_time() - start))
"""


def rate(checkout: Path, player: str, rules: str) -> float:
    """Games in a second of CPU time, which other work on the machine disturbs less."""
    command = [sys.executable, "-c", RATE, player, rules]
    return float(subprocess.check_output(command, cwd=checkout))


def compare(here: Path, other: Path) -> None:
    for player in COMPILED:
        rounds = [[rate(each, player, "classic") for each in (here, other)] for _ in range(ROUNDS)]
        ours, theirs = map(statistics.median, zip(*rounds, strict=True))
        print(f"{player}: {ours:,.0f} games a second here, and {theirs:,.0f} in {other.name}")


def report(here: Path) -> None:
    with tempfile.TemporaryDirectory() as cache:
        for label, counts in (("compiling", ()), ("cached", (100_000, 1_000_000))):
            print(label, end=": ", flush=True)
            command = [sys.executable, "-c", FRESH.replace("COUNTS", repr(counts))]
            subprocess.run(command, env=os.environ | {"NUMBA_CACHE_DIR": cache}, check=True)
    for player in COMPILED:
        for rules in ("classic", "fair", "varied"):
            start = time.process_time()
            for seed in range(30):
                play_day(PLAYERS[player], st.Game(rules, seed))
            slow, fast = 30 / (time.process_time() - start), rate(here, player, rules)
            print(f"{player}, {rules}: {fast:,.0f} games a second; Game plays {slow:.0f}")


if __name__ == "__main__":
    root = Path(__file__).parents[1]
    if len(sys.argv) > 1:
        compare(root, Path(sys.argv[1]))
    else:
        report(root)
