"""How long does the table of 1,000 and of 10,000 stored runs take to load?"""

from __future__ import annotations

import shutil
import statistics
import tempfile
import time
from pathlib import Path

import santoto as st

with tempfile.TemporaryDirectory() as large, tempfile.TemporaryDirectory() as small:
    st.run("baseline/tuned", seeds=range(10_000), store=large, progress=False)
    for path in sorted(Path(large).glob("*.jsonl"))[:1_000]:
        shutil.copy(path, small)
    tries: dict[int, list[float]] = {1_000: [], 10_000: []}
    for _ in range(7):  # in turn, so that a busy spell hits both alike
        for count, store in zip(tries, (small, large), strict=True):
            start = time.perf_counter()
            assert len(st.load(store).table) == count
            tries[count].append(time.perf_counter() - start)
few, many = map(statistics.median, tries.values())
print(f"1,000 runs: {few:.2f} s; 10,000 runs: {many:.2f} s, {many / few:.1f} times as long")
