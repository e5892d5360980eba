"""How long does the table of 1,000 and of 10,000 stored runs take to load?"""

from __future__ import annotations

import tempfile
import time

import santoto as st

with tempfile.TemporaryDirectory() as store:
    seconds = {}
    for count in (1_000, 10_000):
        st.run("baseline/tuned", seeds=range(count), store=store, progress=False)
        tries = []
        for _ in range(5):
            start = time.perf_counter()
            assert len(st.load(store).table) == count
            tries.append(time.perf_counter() - start)
        seconds[count] = sorted(tries)[2]
        print(f"{count:>6,} runs: {seconds[count]:.2f} s (median of 5)")
    print(f"ratio: {seconds[10_000] / seconds[1_000]:.1f}")
