"""Reading Agent Flow conversations."""

from __future__ import annotations

import ipywidgets as w

from santoto.store.run import Run
from santoto.store.runs import Runs
from santoto.views import conversation
from santoto.widgets.app import App, set_visible, sized


class Viewer(App):
    """What `replay` gives for Agent Flow runs."""

    def __init__(self, runs: Runs) -> None:
        super().__init__("conversation")
        self.runs = runs
        self.page = w.HTML()
        options = [(_menu_text(runs[i], label), i) for i, label in enumerate(runs.labels)]
        self.picker = w.Dropdown(options=options, description="Run", **sized())
        self.watch(self.picker, self._redraw)
        set_visible(self.picker, len(runs) > 1)
        self.lay_out([self.picker, self.status, self.page])
        self._redraw()

    def _redraw(self) -> None:
        index = self.picker.value
        self.page.value = conversation.page(self.runs[index], self.runs.labels[index])


def _menu_text(run: Run, label: str) -> str:
    outcome = run.status if run.score is None else f"{run.score:.2f}"
    if run.never_acted:
        outcome += ", never acted"
    return f"{label}, {run.info.subject}: {outcome}"
