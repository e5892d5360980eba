"""Reading Agent Flow conversations."""

from __future__ import annotations

from santoto.store.runs import Runs
from santoto.views import conversation
from santoto.widgets.app import App
from santoto.widgets.finder import Finder
from santoto.widgets.view import View


class Viewer(App):
    """What `replay` gives for Agent Flow runs."""

    def __init__(self, runs: Runs, first_rival: int) -> None:
        super().__init__("conversation")
        self.runs, self.view = runs, View()
        self.finder = Finder(self, runs, first_rival, self._redraw)
        self.lay_out([self.finder.box, self.status, self.view])
        self.finder.start()

    def _redraw(self) -> None:
        chosen = self.finder.chosen
        labels = [self.runs.labels[place] for place in chosen]
        self.view.html = conversation.page([self.runs[place] for place in chosen], labels)
