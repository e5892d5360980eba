"""Twenty participants at once, each in a real browser: lost actions, memory and delay.

The browsers share the machine with the server, so the delays are on the high side.
"""

from __future__ import annotations

import sys
import tempfile
import time

import numpy as np
import psutil

import santoto as st
from tests.lab import launched
from tests.served import served

PEOPLE, TURNS = 20, 40
# Each waits two to six seconds before every action. It starts the day, and does not wait for it.
PLAY = """turns => { window.day = (async () => {
    const pause = ms => new Promise(done => setTimeout(done, ms));
    const heading = () => document.querySelector('.heading').textContent;
    const delays = [];
    for (let turn = 0; turn < turns; turn++) {
        await pause(2000 + 4000 * Math.random());
        const before = heading(), start = performance.now();
        document.querySelector('.finish > button').click();
        while (heading() === before && performance.now() - start < 30000) await pause(10);
        delays.push(performance.now() - start);
    }
    return delays;
})() }"""

rules = sys.argv[1] if len(sys.argv) > 1 else "varied"
with tempfile.TemporaryDirectory() as store, launched() as browser:
    flags = f"--participants={PEOPLE}", "--seeds=1", f"--rules={rules}", f"--store={store}"
    with served("--port=0", *flags) as (server, links):
        start, pages = time.perf_counter(), [browser.new_page() for _ in links]
        for page, link in zip(pages, links.values(), strict=True):
            page.goto(link, wait_until="commit", timeout=0)
        for page in pages:
            page.get_by_role("button", name="End turn").wait_for(timeout=600_000)
        print(f"{PEOPLE} pages opened together in {time.perf_counter() - start:.0f} s")
        for page in pages:
            page.evaluate(PLAY, TURNS)
        delays = np.concatenate([page.evaluate("window.day") for page in pages])
        main = psutil.Process(server.pid)
        megabytes = [each.memory_full_info().uss / 1e6 for each in [main, *main.children()]]
    runs = st.load(store)
    print(f"{runs.table['calls'].sum()} of {PEOPLE * TURNS} actions stored; {runs}")
    print(f"{st.verify(runs)['ok'].sum()} games verify")
print(
    "delay: median {:.0f} ms, 95% within {:.0f}, worst {:.0f}".format(
        *np.quantile(delays, [0.5, 0.95, 1])
    )
)
print(f"memory: {sum(megabytes):,.0f} MB, of which {np.mean(megabytes[1:]):.0f} for each person")
