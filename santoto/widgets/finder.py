"""Choosing among runs, and showing the conversations that were chosen."""

from __future__ import annotations

from collections.abc import Callable

import ipywidgets as w

from santoto.store.run import Run
from santoto.store.runs import Runs
from santoto.views import conversation
from santoto.views.templating import outcome
from santoto.widgets.app import App, View, box, set_visible

NO_RIVAL = -1
MOST_OTHERS = 50  # offered to go beside a run, after those that met the same day or task


class Finder:
    """Filters and two menus, whose values are places in `runs`.

    The runs from `first_rival` on were given only to go beside the others.
    """

    def __init__(self, app: App, runs: Runs, first_rival: int, show: Callable[[], None]) -> None:
        self.runs, self._app, self._show = runs, app, show
        self._own, self._rivals = range(first_rival), range(first_rival, len(runs))
        table = runs.table
        self._columns = {
            "Player": runs.labels,
            **{name.title(): list(table[name]) for name in ("rules", "task") if name in table},
            "Outcome": [_kind_of_outcome(run) for run in runs],
            "Failure": [run.summary.get("failure") or "" for run in runs],
        }
        self.filters: dict[str, w.Dropdown] = {}
        for name, values in self._columns.items():
            if len(found := sorted({values[place] for place in self._own})) > 1:
                options = [(f"{name}: any", None), *((value, value) for value in found if value)]
                self.filters[name] = w.Dropdown(options=options, description=name)
                self.filters[name].add_class("filter")
                app.watch(self.filters[name], self._filter)
        self.picker, self.rival = w.Dropdown(description="Run"), w.Dropdown(description="Beside")
        app.watch(self.picker, self._pick)
        app.watch(self.rival, show)
        self.next = app.button("Next run", lambda: step(self.picker))
        self.box = box("finder", *self.filters.values(), self.picker, self.next, self.rival)
        set_visible(self.box, len(runs) > 1)

    @property
    def chosen(self) -> list[int]:
        """The place of the run to show, and of any beside it."""
        return [place for place in (self.picker.value, self.rival.value) if place != NO_RIVAL]

    def start(self, place: int = 0) -> None:
        """Show this run, with the filters off."""
        with self._app.redrawing():
            for menu in self.filters.values():
                menu.index = 0
            self._offer(self.picker, list(self._own), place)
        self._pick(is_first=True)

    def _passing(self) -> list[int]:
        tests = [(self._columns[name], menu.value) for name, menu in self.filters.items()]
        return [p for p in self._own if all(want in (None, have[p]) for have, want in tests)]

    def _filter(self) -> None:
        if not (places := self._passing()):
            raise ValueError("No run passes all these filters. The last one is still shown.")
        with self._app.redrawing():
            self._offer(self.picker, places, self.picker.value)
        self._pick()

    def _pick(self, is_first: bool = False) -> None:
        """A rival stays, and moves to the new run's day or task if it has played that."""
        mine, before = self.picker.value, self.rival.value
        others = [place for place in range(len(self.runs)) if place != mine]
        alike = [
            place for place in others if _occasion(self.runs[place]) == _occasion(self.runs[mine])
        ]
        if before in (None, NO_RIVAL):
            wanted = list(self._rivals) if is_first else []
        else:
            labels = self.runs.labels
            wanted = [before, *(place for place in others if labels[place] == labels[before])]
            wanted = [place for place in wanted if place != mine]
        choice = next((place for place in wanted if place in alike), next(iter(wanted), NO_RIVAL))
        rest = [place for place in [*self._rivals, *self._passing()] if place != mine]
        offered = dict.fromkeys([NO_RIVAL, *alike, choice, *rest[:MOST_OTHERS]])
        with self._app.redrawing():
            self._offer(self.rival, list(offered), choice)
        self._show()

    def _offer(self, menu: w.Dropdown, places: list[int], wanted: int | None) -> None:
        with menu.hold_sync():
            menu.options = [(self._text(place), place) for place in places]
            menu.value = wanted if wanted in places else places[0]

    def _text(self, place: int) -> str:
        if place == NO_RIVAL:
            return "nothing"
        run, info = self.runs[place], self.runs[place].info
        about = [self.runs.labels[place], info.participant, info.subject, f"seed {run.seed}"]
        about += [f"repeat {info.repeat}"] if info.repeat else []
        about += [self._columns["Rules"][place]] if "Rules" in self.filters else []
        return f"{', '.join(map(str, filter(None, about)))}: {outcome(run)}"


def step(menu: w.Dropdown) -> None:
    """Choose a menu's next option, or after the last one its first."""
    menu.index = (menu.index + 1) % len(menu.options)


def _occasion(run: Run) -> tuple[object, ...]:
    return run.info.occasion_id, run.seed


def _kind_of_outcome(run: Run) -> str:
    if run.score is None or "strict_score" not in run.summary:
        return "never acted" if run.never_acted else run.status
    if run.summary["strict_score"]:
        return "passed strictly"
    return "passed, but not strictly" if run.score else "failed"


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
