"""How long does the whole Agent Flow suite take with scripted players?"""

from __future__ import annotations

import tempfile
import time

import santoto as st
from santoto.flow.players import PLAYERS

start = time.perf_counter()
print(
    f"reading {len(st.flow.tasks())} tasks, imports included: {time.perf_counter() - start:.1f} s"
)
for players in (["baseline/reference"], list(PLAYERS)):
    with tempfile.TemporaryDirectory() as store:
        start = time.perf_counter()
        runs = st.flow.run(players, store=store, progress=False)
        print(f"{len(runs)} runs by {len(players)} player(s): {time.perf_counter() - start:.1f} s")
