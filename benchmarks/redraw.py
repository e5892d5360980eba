"""A step of the replay's slider, from key press to the next frame, in a real JupyterLab.

The comparison redraws the same charts with matplotlib, in its fastest form: one figure, reused.
"""

from __future__ import annotations

import json
import statistics

from playwright.sync_api import Locator

import santoto as st
from tests.lab import Lab

STEP = """widget => new Promise(done => {
    const start = performance.now();
    const clock = () => widget.querySelector(':not([hidden]) > .clock').textContent;
    const watcher = new MutationObserver(() => {
        if (clock() === before) return;
        watcher.disconnect();
        requestAnimationFrame(() => setTimeout(() => done(performance.now() - start)));
    });
    const before = clock();
    watcher.observe(widget, {childList: true, attributes: true, subtree: true});
    const control = widget.querySelector('.replay, .noUi-handle');
    control.dispatchEvent(new KeyboardEvent('keydown', {key: 'ArrowRight', bubbles: true}));
})"""

MATPLOTLIB = """
import io, ipywidgets as w
from matplotlib.figure import Figure
from santoto.views.replay import PANELS
turns = st.load('plain')[0].turns
figure = Figure((11, 3.2))
cursors = []
for ax, parts in zip(figure.subplots(2, 4).flat, [*PANELS.values(), [("lost", "lost", "bars")]]):
    for label, column, style in parts:
        (ax.bar if style == "bars" else ax.plot)(turns["turn"], turns[column], label=label)
    ax.legend()
    cursors.append(ax.axvline(0))
image, slider, clock = w.Image(), w.IntSlider(max=39), w.HTML('<b class="clock">0</b>')
def redraw(change):
    for cursor in cursors:
        cursor.set_xdata([slider.value])
    figure.savefig(buffer := io.BytesIO(), format="png")
    image.value, clock.value = buffer.getvalue(), f'<b class="clock">{slider.value}</b>'
slider.observe(redraw, "value")
w.VBox([slider, clock, image]).add_class("santoto")
"""


def median_step(lab: Lab, widget: Locator) -> float:
    """Milliseconds, over 30 steps."""
    times = []
    lab.page.wait_for_timeout(3_000)  # JupyterLab is still busy with opening the notebook
    for _ in range(30):
        lab.page.wait_for_timeout(200)
        times.append(widget.evaluate(STEP))
    return statistics.median(times)


with Lab() as lab:
    run = st.run("baseline/tuned", store=lab.root / "plain", progress=False)[0]
    padding = {"type": "reply", "outcome": "ok", "model": None, "reasoning": "so then " * 12_500}
    events = run.events[:-1]  # less the last line, whose checksum would not hold
    lines = [run.header, *(padding | {"turn": turn} for turn in range(40)), *events]
    (lab.root / "wordy.jsonl").write_text("\n".join(map(json.dumps, lines)), "utf-8")
    ours = median_step(lab, lab.run("st.replay('plain')"))
    wordy = median_step(lab, lab.run("st.replay('wordy.jsonl')"))
    theirs = median_step(lab, lab.run(MATPLOTLIB))
print(f"replay: {ours:.0f} ms; with 100 KB of reasoning a turn: {wordy:.0f} ms")
print(f"matplotlib: {theirs:.0f} ms, {theirs / ours:.1f} times as long")
