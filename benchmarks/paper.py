"""How long does the paper of 8 players on 20 seeds take? The target is under a minute."""

from __future__ import annotations

import sys
import tempfile
import time
from pathlib import Path

import santoto as st

SCRIPTS = ["tuned", "steady", "random", "idle", "reference", "scripted-moody", "scripted-forgetful"]
PLAYERS = [*(f"baseline/{name}" for name in SCRIPTS), st.rehearsal()]

for rules in sys.argv[1:] or ["fair", "varied"]:
    with tempfile.TemporaryDirectory() as folder:
        store = Path(folder, "store")
        runs = st.run(PLAYERS, range(20), rules=rules, store=store, budget=1000, progress=False)
        start = time.perf_counter()
        main = st.paper(store, Path(folder, "paper"))
        seconds = time.perf_counter() - start
        figures = len(list(main.parent.glob("figures/*-wide.pdf")))
        print(f"{rules}: {len(runs)} games and {figures} figures in {seconds:.0f} s")
