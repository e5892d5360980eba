"""Watching games turn by turn."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import lru_cache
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
from santoto.views import replay as replay_view
from santoto.views.phrases import ENGLISH
from santoto.views.timeline import Timeline
from santoto.widgets.app import App, View
from santoto.widgets.finder import Finder, Viewer, step
from santoto.widgets.game import Play

RunsLike: TypeAlias = Run | Sequence[Run] | str | Path | pd.DataFrame | pd.Series


class Replay(App):
    """See `replay`. `clock.value` is the turn."""

    def __init__(self, runs: Runs, first_rival: int, store: str | Path | None, name: str) -> None:
        super().__init__("replay")
        self.runs, self._store, self._name = runs, store, name
        self._timeline = lru_cache(maxsize=4)(lambda place: Timeline(runs[place]))
        self.timelines: list[Timeline] = []
        self.view = self.clock = View()
        self.view.on_msg(self.callback(self.take_over))
        self.finder = Finder(self, runs, first_rival, self._load)
        self.lay_out([self.finder.box, self.status, self.view])
        self.finder.start()

    def _load(self) -> None:
        chosen = self.finder.chosen
        self.timelines = [self._timeline(place) for place in chosen]
        labels = [self.runs.labels[place] for place in chosen]
        self.view.html = replay_view.page(self.timelines, labels, can_take_over=True)
        self.go(self.clock.value)

    def go(self, turn: int) -> None:
        """Move the clock to this turn, or to the nearest that is shown."""
        last = max(each.rules.turns for each in self.timelines) - 1
        self.clock.value = max(min(each.first for each in self.timelines), min(turn, last))

    def jump(self, label: str) -> None:
        """Do what the button with this label does, such as "Worst loss"."""
        jumps = {jump.label: jump for jump in self.timelines[0].jumps()}
        if not isinstance(label, str) or label not in jumps:
            raise ValueError(f"There is no jump {label!r}. Use one of: {', '.join(jumps)}.")
        turns = [turn for turn, _ in jumps[label].stops]
        if not turns:
            return self.say(jumps[label].otherwise)
        self.clock.value = next((turn for turn in turns if turn > self.clock.value), turns[0])

    def take_over(self) -> None:
        """Continue the first game by hand from the start of this turn."""
        run, store = self.timelines[0].run, self._store or STORE
        if self._store is None and run.file and run.info.origin == "santoto":
            folder = run.file.parent
            if os.access(folder, os.W_OK) and not folder.resolve().is_relative_to(DATA.resolve()):
                store = folder
        session = Session.taking_over(run, self.clock.value, self._name, store)
        self.open_inside(Play(session, ENGLISH, replay_of_session), "‹ Back to the replay")


def replay_of_session(session: Session) -> Replay:
    """A person's own game. Taking it over saves to the same store, under the same name."""
    return Replay(Runs([session.run]), 1, session.store, session.name)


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
    own = _playable(runs)
    shown = Runs(own + ([] if beside is None else _playable(beside)))
    benchmarks = {run.info.benchmark for run in shown}
    if len(benchmarks) > 1:
        raise ValueError(
            "These runs are from both benchmarks. Replay one at a time, such as "
            "[run for run in runs if run.info.benchmark == 'flow']."
        )
    app: Viewer | Replay
    if benchmarks == {"flow"}:
        app = Viewer(shown, len(own))
    else:
        app = Replay(shown, len(own), store, name)
        app.go(turn)
    if (hits := _hits(runs)) is not None:
        _offer_hits(app, hits)
    return app


def _hits(given: RunsLike) -> pd.DataFrame | None:
    hits = pd.DataFrame([given]) if isinstance(given, pd.Series) else given
    return hits if isinstance(hits, pd.DataFrame) and "run" in hits else None


def _playable(given: RunsLike) -> list[Run]:
    hits = _hits(given)
    found = loaded(given if hits is None else list(dict.fromkeys(hits["run"])))
    if begun := [run for run in found if run.status != "pending"]:
        return begun
    raise ValueError("There is no run to replay.")


def _offer_hits(app: Viewer | Replay, hits: pd.DataFrame) -> None:
    """Put a menu of a search's hits in place of the filters."""
    runs = list(app.runs)
    options = [
        (f"{n}. {hit.player}, {hit.where}: {hit.text}", (runs.index(hit.run), hit.turn, n))
        for n, hit in zip(hits.index, hits.itertuples(), strict=True)
    ]
    app.hits = w.Dropdown(options=options, description="Hit")

    def show() -> None:
        place, turn, _ = app.hits.value
        app.finder.start(place)
        if isinstance(app, Replay):
            app.clock.value = turn
        else:
            app.say(f"It is in turn {turn + 1}.")

    app.watch(app.hits, show)
    app.finder.box.children = [
        app.hits,
        app.button("Next hit", lambda: step(app.hits)),
        app.finder.rival,
    ]
    app.finder.box.layout.display = None
    show()
