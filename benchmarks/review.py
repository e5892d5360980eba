"""How long do reviews take, split by lever, on all of this machine's cores?

Usage: python -m benchmarks.review FOLDER, which holds games such as the published ones.
"""

from __future__ import annotations

import sys
import time

import santoto as st

runs = st.load(sys.argv[1])
st.simulate("baseline/reference", [0])  # compiling is measured by benchmarks.simulate
for label in ("first", "again"):
    start = time.perf_counter()
    turns = st.review(runs, progress=False)
    print(f"{len(runs)} games, {label}: {time.perf_counter() - start:.1f} s")
print(turns.groupby("player")[["regret_pricing", "regret_staffing", "regret_shopping"]].sum())
