"""How long does a site of 100 games take, and how large is its first page?"""

from __future__ import annotations

import sys
import tempfile
import time
from pathlib import Path

import santoto as st

PLAYERS = ["baseline/tuned", "baseline/steady", "baseline/scripted-moody", st.rehearsal()]

for rules in sys.argv[1:] or ["classic", "fair", "varied"]:
    with tempfile.TemporaryDirectory() as folder:
        store, site = Path(folder, "store"), Path(folder, "site")
        runs = st.run(PLAYERS, range(25), rules=rules, store=store, budget=1000, progress=False)
        st.review(runs[0], 10)  # numba compiles once on a machine
        start = time.perf_counter()
        first = st.publish(store, site, progress=False)
        seconds = time.perf_counter() - start
        loaded = [first, site / "site.css", *site.glob("figures/*.svg")]
        kilobytes = sum(path.stat().st_size for path in loaded) / 1000
        print(f"{rules}: {len(runs)} games in {seconds:.0f} s; first page {kilobytes:.0f} kB")
