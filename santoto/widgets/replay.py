"""Choosing among runs, and watching a game turn by turn or reading a conversation."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

import ipywidgets as w
import pandas as pd
from pydantic import SkipValidation

from santoto.arguments import Folder, checked
from santoto.bundled import DATA
from santoto.stand.runs.running import STORE
from santoto.stand.runs.session import Session
from santoto.store.loading import loaded
from santoto.store.run import Run
from santoto.store.runs import Runs
from santoto.views import conversation
from santoto.views import replay as replay_view
from santoto.views.templating import ENGLISH, outcome
from santoto.views.timeline import Timeline
from santoto.widgets.app import App, View, box, set_visible
from santoto.widgets.game import Play

RunsLike: TypeAlias = Run | Sequence[Run] | str | Path | pd.DataFrame | pd.Series

NO_RIVAL = -1
MOST_OTHERS = 50  # offered to go beside a run, after those that met the same day or task


@checked
def replay(
    runs: SkipValidation[RunsLike],
    beside: SkipValidation[RunsLike | None] = None,
    *,
    turn: int = 0,
    store: Folder | None = None,
    name: str = "you",
) -> App:
    """Return a widget for stepping through a game, or for reading an Agent Flow conversation.

    - `runs`: a run, several runs of one benchmark, or the path of a store. Given the hits of
      `st.search`, or one of them, it opens each at its turn.
    - `beside`: runs to show alongside, in any of the same forms.
    - `turn`: the turn of a game to open at, counted from 0.
    - `name`: a game that you take over is saved as the player `human/<name>`. Only your own turns
      count as yours, and it stays off leaderboards.
    - `store`: where that game is saved. By default it goes beside the game that you took over, or
      to `runs/stand` if that one is bundled or published.

    For a game, the widget's `clock.value` is the turn, and `jump("Worst loss")` presses that
    button.
    """
    own, rivals = _playable(runs), [] if beside is None else _playable(beside)
    benchmarks = {run.info.benchmark for run in own + rivals}
    if len(benchmarks) > 1:
        raise ValueError(
            "These runs are from both benchmarks. Replay one at a time, such as "
            "[run for run in runs if run.info.benchmark == 'flow']."
        )
    app = Viewer(own, rivals) if "flow" in benchmarks else Replay(own, rivals, store, name, turn)
    if (hits := _hits(runs)) is not None:
        app.offer_hits(hits)
    return app


def replay_of_session(session: Session) -> Replay:
    """A person's own game. Taking it over saves to the same store, under the same name."""
    return Replay([session.run], [], session.store, session.name, turn=0)


def _hits(given: RunsLike) -> pd.DataFrame | None:
    hits = pd.DataFrame([given]) if isinstance(given, pd.Series) else given
    return hits if isinstance(hits, pd.DataFrame) and "run" in hits else None


def _playable(given: RunsLike) -> list[Run]:
    hits = _hits(given)
    found = loaded(given if hits is None else list(dict.fromkeys(hits["run"])))
    if begun := [run for run in found if run.status != "pending"]:
        return begun
    raise ValueError("There is no run to replay.")


class Viewer(App):
    """Conversations, below menus that choose one of `own`, and any run to go beside it."""

    label = "conversation"

    def __init__(self, own: list[Run], rivals: list[Run]) -> None:
        super().__init__()
        self.runs, self.view = Runs(own + rivals), View()
        self.finder = Finder(self, len(own))
        self.lay_out([self.finder.box, self.status, self.view])
        self.finder.offer(0)

    def show(self, runs: list[Run], labels: list[str]) -> None:
        """Draw one run, or two side by side."""
        self.view.html = conversation.page(runs, labels)

    def go(self, turn: int) -> None:
        """Point to this turn."""
        self.say(f"It is in turn {turn + 1}.")

    def offer_hits(self, hits: pd.DataFrame) -> None:
        """Put a menu of a search's hits in place of the filters."""
        rows, runs = list(hits.itertuples()), list(self.runs)
        options = [(f"{h.Index}. {h.player}, {h.where}: {h.text}", n) for n, h in enumerate(rows)]
        self.hits = w.Dropdown(options=options, description="Hit")

        def show_hit() -> None:
            hit = rows[self.hits.index]
            self.finder.offer(runs.index(hit.run))
            self.go(hit.turn)

        self.watch(self.hits, show_hit)
        next_hit = self.button("Next hit", lambda: _step(self.hits))
        self.finder.box.children = [self.hits, next_hit, self.finder.rival]
        set_visible(self.finder.box, True)
        show_hit()


class Replay(Viewer):
    """Games, below the same menus. `clock.value` is the turn."""

    label = "replay"

    def __init__(
        self, own: list[Run], rivals: list[Run], store: str | Path | None, name: str, turn: int
    ) -> None:
        super().__init__(own, rivals)
        self._store, self._name, self.clock = store, name, self.view
        self.view.on_msg(self.callback(self.take_over))
        self.go(turn)

    def show(self, runs: list[Run], labels: list[str]) -> None:
        self.timelines = [Timeline(run) for run in runs]
        self.view.html = replay_view.page(self.timelines, labels, can_take_over=True)
        self.go(self.view.value)

    def go(self, turn: int) -> None:
        """Move the clock to this turn, or to the nearest that is shown."""
        last = max(each.rules.turns for each in self.timelines) - 1
        self.view.value = max(min(each.first for each in self.timelines), min(turn, last))

    def jump(self, label: str) -> None:
        """Do what the button with this label does, such as "Worst loss"."""
        jumps = self.timelines[0].jumps()
        if label not in jumps:
            raise ValueError(f"There is no jump {label!r}. Use one of: {', '.join(jumps)}.")
        turns = [turn for turn, _ in jumps[label].stops]
        if not turns:
            return self.say(jumps[label].otherwise)
        self.go(next((turn for turn in turns if turn > self.clock.value), turns[0]))

    def take_over(self) -> None:
        """Continue the first game by hand from the start of this turn."""
        run = self.timelines[0].run
        store = self._store or _own_folder(run) or STORE
        session = Session.taking_over(run, self.clock.value, self._name, store)
        self.open_inside(Play(session, ENGLISH, replay_of_session), "‹ Back to the replay")


def _own_folder(run: Run) -> Path | None:
    """Where a run is kept, if that is a store of the user's that can take another."""
    if not run.file or run.info.origin != "santoto":
        return None
    is_bundled = run.file.resolve().is_relative_to(DATA.resolve())
    return run.file.parent if os.access(run.file.parent, os.W_OK) and not is_bundled else None


class Finder:
    """Filters and two menus, whose values are places in the viewer's `runs`.

    The runs from `first_rival` on were given only to go beside the others.
    """

    def __init__(self, viewer: Viewer, first_rival: int) -> None:
        self._viewer, self._runs = viewer, viewer.runs
        self._own, self._rivals = range(first_rival), range(first_rival, len(viewer.runs))
        table = self._runs.table
        self._columns = {
            "Player": self._runs.labels,
            **{name.title(): list(table[name]) for name in ("rules", "task") if name in table},
            "Outcome": [_kind_of_outcome(run) for run in self._runs],
            "Failure": [run.summary.get("failure") or "" for run in self._runs],
        }
        self.filters: dict[str, w.Dropdown] = {}
        for name, values in self._columns.items():
            if len(found := sorted(set(values[:first_rival]))) > 1:
                options = [(f"{name}: any", ""), *((value, value) for value in found if value)]
                menu = self.filters[name] = w.Dropdown(options=options, description=name)
                viewer.watch(menu.add_class("filter"), lambda: self.offer(self.picker.value))
        self.picker, self.rival = w.Dropdown(description="Run"), w.Dropdown(description="Beside")
        viewer.watch(self.picker, self._offer_rivals)
        viewer.watch(self.rival, self._show)
        self.next = viewer.button("Next run", lambda: _step(self.picker))
        self.box = box("finder", *self.filters.values(), self.picker, self.next, self.rival)
        set_visible(self.box, len(self._runs) > 1)

    def offer(self, wanted: int) -> None:
        """List the runs that pass the filters, and show this one if it is among them."""
        if not (places := self._passing()):
            raise ValueError("No run passes all these filters. The last one is still shown.")
        self._fill(self.picker, places, wanted if wanted in places else places[0])
        self._offer_rivals()

    def _passing(self) -> list[int]:
        tests = [(self._columns[name], menu.value) for name, menu in self.filters.items()]
        return [p for p in self._own if all(want in ("", have[p]) for have, want in tests)]

    def _offer_rivals(self) -> None:
        """A rival stays, and moves to the new run's day or task if it has played that."""
        runs, mine, before = self._runs, self.picker.value, self.rival.value
        others = [place for place in range(len(runs)) if place != mine]
        alike = [place for place in others if _occasion(runs[place]) == _occasion(runs[mine])]
        wanted = list(self._rivals) if before is None else []
        if before not in (None, NO_RIVAL):
            wanted = [place for place in others if runs.labels[place] == runs.labels[before]]
        choice = min(wanted, key=lambda p: (p not in alike, p != before), default=NO_RIVAL)
        rest = [place for place in [*self._rivals, *self._passing()] if place != mine]
        self._fill(self.rival, [NO_RIVAL, *alike, choice, *rest[:MOST_OTHERS]], choice)
        self._show()

    def _show(self) -> None:
        chosen = [place for place in (self.picker.value, self.rival.value) if place != NO_RIVAL]
        self._viewer.show([self._runs[p] for p in chosen], [self._runs.labels[p] for p in chosen])

    def _fill(self, menu: w.Dropdown, places: list[int], choice: int) -> None:
        with self._viewer.redrawing(), menu.hold_sync():
            menu.options = [(self._text(place), place) for place in dict.fromkeys(places)]
            menu.value = choice

    def _text(self, place: int) -> str:
        if place == NO_RIVAL:
            return "nothing"
        run, info = self._runs[place], self._runs[place].info
        about = [self._runs.labels[place], info.participant, info.subject, f"seed {run.seed}"]
        about += [f"repeat {info.repeat}"] if info.repeat else []
        about += [self._columns["Rules"][place]] if "Rules" in self.filters else []
        return f"{', '.join(filter(None, about))}: {outcome(run)}"


def _step(menu: w.Dropdown) -> None:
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
