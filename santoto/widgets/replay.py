"""Watching games turn by turn."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import ipywidgets as w
import pandas as pd

from santoto.stand.running import STORE
from santoto.stand.session import Session
from santoto.store.loading import loaded
from santoto.store.run import Run
from santoto.store.runs import Runs
from santoto.views import replay as replay_view
from santoto.views.formats import euros
from santoto.views.timeline import Timeline
from santoto.widgets.app import App, box, set_visible, sized
from santoto.widgets.game import Play
from santoto.widgets.viewer import Viewer

# Each button's label, and the turns that it visits.
JUMPS = {
    "Next stock-out": Timeline.stock_outs,
    "Next refusal": Timeline.refusals,
    "Worst loss": Timeline.worst_losses,
    "Next costly turn": Timeline.costly_turns,
}
NO_RIVAL = -1


class Replay(App):
    """See `replay`."""

    def __init__(
        self, runs: Runs, rival: int = NO_RIVAL, store: str | Path = STORE, name: str = "you"
    ) -> None:
        super().__init__("replay")
        self.runs = runs
        self._store = store
        self._name = name
        self.timelines: list[Timeline] = []
        self.headings = w.HTML()
        self.view = w.HTML()
        self.charts = w.HTML()
        self._cursor_class = ""

        options = [(_menu_text(runs[i], label), i) for i, label in enumerate(runs.labels)]
        self.picker = w.Dropdown(options=options, description="Game", **sized())
        self.rival = w.Dropdown(
            options=[("nothing", NO_RIVAL), *options], value=rival, description="Beside", **sized()
        )
        self.watch(self.picker, self._load)
        self.watch(self.rival, self._load)
        pickers = box("columns", self.picker, self.rival)
        set_visible(pickers, len(runs) > 1)

        self.clock = w.IntSlider(readout=False, description="Turn", layout={"flex": "1 1 200px"})
        self.clock.style.description_width = "initial"
        self.watch(self.clock, self._redraw)
        self.player = w.Play(interval=700, show_repeat=False)
        # One way only: linking back would double the messages of every step.
        w.jsdlink((self.player, "value"), (self.clock, "value"))
        self.player.observe(self._play_from_here, "playing")
        back = self.button("‹ Back", partial(self.step, -1))
        forward = self.button("Next ›", partial(self.step, 1))
        jumps = [self.button(label, partial(self.jump, label)) for label in JUMPS]
        self.branch = box("stack")
        self.lay_out(
            [
                pickers,
                self.headings,
                box("row", self.player, back, forward, self.clock),
                box("row", *jumps, self.button("Take over from here", self.take_over)),
                self.status,
                self.branch,
                box("around", self.view, self.charts),
            ]
        )
        self._load()

    def _load(self) -> None:
        chosen = [self.picker.value]
        if self.rival.value != NO_RIVAL:
            chosen.append(self.rival.value)
        self.timelines = [Timeline(self.runs[index]) for index in chosen]
        self._axis = replay_view.time_axis(self.timelines)
        with self.redrawing():
            self.clock.max = self.player.max = self._axis.steps - 1
        labels = [self.runs.labels[index] for index in chosen]
        self.headings.value = replay_view.headings(self.timelines, labels)
        self.charts.value = replay_view.charts(self.timelines, self._axis)
        # Rendering every turn now leaves a step with nothing to do but send one.
        turns = range(self._axis.steps)
        self._turn_html = [replay_view.one_turn(self.timelines, turn) for turn in turns]
        self._redraw()

    def _redraw(self) -> None:
        turn = self.clock.value
        with self.view.hold_sync():  # one message a step
            self.view.value = self._turn_html[turn]
            self.view.remove_class(self._cursor_class)
            self._cursor_class = self._axis.cursor_class(turn)
            self.view.add_class(self._cursor_class)

    def _play_from_here(self, change: dict[str, bool]) -> None:
        if change["new"]:
            at_the_end = self.clock.value == self.clock.max
            self.player.value = 0 if at_the_end else self.clock.value

    def step(self, turns: int) -> None:
        """Move the clock."""
        self.clock.value += turns

    def jump(self, label: str) -> None:
        """Go to the first game's next turn of this kind, going round to the start of the day."""
        turns = JUMPS[label](self.timelines[0])
        later = [turn for turn in turns if turn > self.clock.value]
        if later:
            self.clock.value = later[0]
        elif turns:
            self.clock.value = turns[0]
        else:
            self.say(f"{label}: there is none in this game.")

    def take_over(self) -> None:
        """Continue the first game by hand from the start of this turn."""
        session = Session.branching(
            self.timelines[0].run, self.clock.value, self._name, self._store
        )
        close = self.button("Put this branch away", self._close_branch)
        self.branch.children = [box("card", Play(session, replay_of_session), box("row", close))]

    def _close_branch(self) -> None:
        self.branch.children = []


def replay_of_session(session: Session) -> Replay:
    """A person's own game. Taking it over saves to the same store, under the same name."""
    return Replay(Runs([session.run]), store=session.store, name=session.name)


def _menu_text(run: Run, label: str) -> str:
    occasion = f"seed {run.seed}"
    if repeat := run.info.repeat:
        occasion += f", repeat {repeat}"
    outcome = run.status if run.score is None else euros(run.score)
    if run.never_acted:
        outcome += ", never acted"
    return f"{label}, {occasion}: {outcome}"


def replay(
    runs: Run | Sequence[Run] | str | Path | pd.DataFrame | pd.Series,
    beside: Run | None = None,
    *,
    turn: int = 0,
    store: str | Path = STORE,
    name: str = "you",
) -> App:
    """A widget for stepping through a run, or through any of several runs or a store.

    An Agent Flow run is shown as its conversation, with its goal as a checklist.
    Given the hits of `search`, or one of them, it opens each at its turn.

    `beside` is a second run to show on the same clock. A game that you take over is saved in
    `store` under your `name`, as a branch that stays off leaderboards.
    """
    hits = pd.DataFrame([runs]) if isinstance(runs, pd.Series) else runs
    if isinstance(hits, pd.DataFrame) and "run" in hits:
        app = replay(list(dict.fromkeys(hits["run"])), beside, store=store, name=name)
        _offer_hits(app, hits)
        return app
    found = loaded(runs)
    shown = [run for run in found if run.status != "pending"]
    if not shown:
        raise ValueError("There is no run to replay.")
    rival = NO_RIVAL
    if beside is not None:
        rival = len(shown)
        shown.append(beside)
    benchmarks = {run.info.benchmark for run in shown}
    if len(benchmarks) > 1:
        raise ValueError("These runs are from both benchmarks. Replay one store at a time.")
    if benchmarks == {"flow"}:
        return Viewer(Runs(shown))
    app = Replay(Runs(shown), rival, store, name)
    app.clock.value = turn
    return app


def _offer_hits(app: Any, hits: pd.DataFrame) -> None:
    """Put a menu of a search's hits above a replay."""
    places = {run: place for place, run in enumerate(app.runs)}
    options = [
        (f"{number}. {hit.player}, {hit.where}: {hit.text}", (places[hit.run], hit.turn, number))
        for number, hit in zip(hits.index, hits.itertuples(), strict=True)
    ]
    app.hits = w.Dropdown(options=options, description="Hit", **sized())

    def show() -> None:
        app.picker.value, turn, _ = app.hits.value
        if isinstance(app, Replay):
            app.clock.value = turn
        else:
            app.say(f"It is in turn {turn + 1}.")

    app.watch(app.hits, show)
    app.children = [app.hits, *app.children]
    show()
