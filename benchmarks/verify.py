"""How long do 1,000 whole games take to verify, on one core?"""

from __future__ import annotations

import tempfile
import time

import santoto as st

for player in ("baseline/tuned", st.rehearsal()):
    with tempfile.TemporaryDirectory() as store:
        runs = st.run(player, range(1_000), store=store, concurrency=1, progress=False)
        start = time.perf_counter()
        assert st.verify(store)["ok"].sum() == 1_000
        print(f"{runs[0].player}: {time.perf_counter() - start:.1f} s")
