"""Watching games turn by turn."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

import ipywidgets as w

from santoto.stand.running import STORE
from santoto.stand.session import Session
from santoto.store.loading import load
from santoto.store.runs import Run, Runs, as_runs
from santoto.widgets import charts
from santoto.widgets.app import App, box, show
from santoto.widgets.conversation import Viewer
from santoto.widgets.html import euros
from santoto.widgets.timeline import Timeline

JUMPS = {
    "Next stock-out": "stock_outs",
    "Next refusal": "refusals",
    "Worst loss": "worst_loss",
    "Next costly turn": "costly",
}


class Replay(App):
    """See `replay`."""

    def __init__(
        self, runs: Runs, second: int | None = None, store: str | Path = STORE, name: str = "you"
    ) -> None:
        super().__init__("replay")
        self.runs, self._store, self._name = runs, store, name
        self.timelines: list[Timeline] = []
        self.headings, self.view, self.charts = w.HTML(), w.HTML(), w.HTML()
        self._cursor = ""
        options = [
            (_entry(run, label), i)
            for i, (run, label) in enumerate(zip(runs, runs.labels, strict=True))
        ]
        look = {"layout": {"width": "auto"}, "style": {"description_width": "initial"}}
        self.picker = w.Dropdown(options=options, description="Game", **look)
        self.rival = w.Dropdown(options=[("nothing", -1), *options], description="Beside", **look)
        self.rival.value = -1 if second is None else second
        pickers = box(
            "columns", self.watch(self.picker, self._load), self.watch(self.rival, self._load)
        )
        show(pickers, len(runs) > 1)

        self.clock = w.IntSlider(readout=False, description="Turn", layout={"flex": "1 1 200px"})
        self.clock.style.description_width = "initial"
        self.player = w.Play(interval=700, show_repeat=False)
        # One way only: linking back would double the messages of every step.
        w.jsdlink((self.player, "value"), (self.watch(self.clock, self._redraw), "value"))
        self.player.observe(self._play_from_here, "playing")
        steps = [
            self.button(label, partial(self.step, by))
            for label, by in (("‹ Back", -1), ("Next ›", 1))
        ]
        jumps = [self.button(label, partial(self.jump, label)) for label in JUMPS]
        self.branch = box("stack")
        self.lay_out(
            [
                pickers,
                self.headings,
                box("row", self.player, *steps, self.clock),
                box("row", *jumps, self.button("Take over from here", self.take_over)),
                self.status,
                self.branch,
                box("around", self.view, self.charts),
            ]
        )
        self._load()

    def _load(self) -> None:
        chosen = [index for index in (self.picker.value, self.rival.value) if index >= 0]
        self.timelines = [Timeline(self.runs[index]) for index in chosen]
        rules = max((timeline.rules for timeline in self.timelines), key=lambda rules: rules.turns)
        every = 4 * -(-rules.turns // 20)
        self._axis = charts.Axis(
            rules.turns, {t: rules.time(t) for t in range(0, rules.turns, every)}
        )
        with self.redrawing():
            self.clock.max = self.player.max = rules.turns - 1
        labels = [self.runs.labels[index] for index in chosen]
        self.headings.value = _side_by_side(map(Timeline.heading, self.timelines, labels))
        self.charts.value = charts.cursor_style(self._axis, range(rules.turns)) + _side_by_side(
            f'<div class="charts">{timeline.charts(self._axis, self.timelines)}</div>'
            for timeline in self.timelines
        )
        self._redraw()

    def _redraw(self) -> None:
        turn, timelines = self.clock.value, self.timelines
        clock = f'<span class="clock">{timelines[0].rules.time(turn)}</span>'
        with self.view.hold_sync():  # one message a step
            self.view.value = (
                f'<p>{clock} <span class="faint">turn {turn}</span></p>'
                + _side_by_side(timeline.picture(turn) for timeline in timelines)
                + _side_by_side(timeline.account(turn) for timeline in timelines)
            )
            self.view.remove_class(self._cursor)
            self._cursor = charts.cursor_class(self._axis, turn)
            self.view.add_class(self._cursor)

    def _play_from_here(self, change: dict[str, bool]) -> None:
        if change["new"]:
            self.player.value = self.clock.value % self.clock.max if self.clock.max else 0

    def step(self, turns: int) -> None:
        """Move the clock."""
        self.clock.value += turns

    def jump(self, label: str) -> None:
        """Go to the first game's next turn of this kind."""
        turn = self.timelines[0].next_turn(
            self.clock.value, getattr(self.timelines[0], JUMPS[label])
        )
        if turn is None:
            self.say(f"{label}: there is none in this game.")
        else:
            self.clock.value = turn

    def take_over(self) -> None:
        """Continue the first game by hand from the start of this turn."""
        from santoto.widgets.play import Play  # which itself opens replays

        session = Session.branching(
            self.timelines[0].run, self.clock.value, self._name, self._store
        )
        close = self.button("Put this branch away", lambda: setattr(self.branch, "children", []))
        self.branch.children = [box("card", Play(session), box("row", close))]


def _side_by_side(parts: Iterable[str]) -> str:
    return f'<div class="pair">{"".join(f"<div>{part}</div>" for part in parts)}</div>'


def _entry(run: Run, label: str) -> str:
    repeat = f", repeat {run.header['repeat']}" if run.header["repeat"] else ""
    outcome = run.status if run.score is None else euros(run.score)
    return f"{label}, seed {run.seed}{repeat}: {outcome}"


def replay(
    runs: Run | Sequence[Run] | str | Path,
    beside: Run | None = None,
    *,
    store: str | Path = STORE,
    name: str = "you",
) -> App:
    """A widget for stepping through a run, or through any of several runs or a store.

    An Agent Flow run is shown as its conversation, with its goal as a checklist.

    `beside` is a second run to show on the same clock. A game that you take over is saved in
    `store` under your `name`, as a branch that stays off leaderboards.
    """
    found = load(runs) if isinstance(runs, str | Path) else as_runs(runs)
    shown = [run for run in found if run.status != "pending"]
    if not shown:
        raise ValueError("There is no run to replay.")
    benchmarks = {run.header["benchmark"] for run in [*shown, *filter(None, [beside])]}
    if len(benchmarks) > 1:
        raise ValueError("These runs are from both benchmarks. Replay one store at a time.")
    if benchmarks == {"flow"}:
        return Viewer(Runs([*shown, beside] if beside else shown))
    second = None if beside is None else len(shown)
    return Replay(Runs([*shown, beside] if beside else shown), second, store, name)
