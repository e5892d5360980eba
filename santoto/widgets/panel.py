"""Starting, watching and stopping runs without writing code."""

from __future__ import annotations

import signal
import threading
from pathlib import Path
from typing import Any

import ipywidgets as w
from IPython.core.getipython import get_ipython
from pydantic import SkipValidation

from santoto.arguments import Folder, checked
from santoto.harness import grid
from santoto.harness.budget import Dollars
from santoto.harness.forecasts import summarise
from santoto.harness.runner import Batch
from santoto.models.model import EFFORTS, Model
from santoto.stand.players.baselines import PLAYERS
from santoto.stand.rulesfile import RulesLike, as_rules
from santoto.stand.runs.conditions import described
from santoto.stand.runs.running import STORE, stand_jobs
from santoto.store.runs import Runs
from santoto.views import progress, templating
from santoto.widgets.app import App, box, sized, typed_number

MOST_REPEATS = 1000
REDRAW_SECONDS = 0.25
OFFERED = ("baseline/tuned", "baseline/steady", "baseline/random")

# By store. Running the cell again must show the panel that can stop it, not a second one.
_RUNNING: dict[Path, RunPanel] = {}


class RunPanel(App):
    """See `run_panel`."""

    def __init__(
        self, players: object, seeds: str, budget: float, rules: RulesLike, store: Path
    ) -> None:
        super().__init__("run panel")
        self.runs = Runs([])
        self._rules = as_rules(rules)
        self._store = store
        self._batch: Batch | None = None
        self._thread: threading.Thread | None = None
        given = grid.entrants(players, PLAYERS)
        given_names = {player.name for player in given}
        others = [grid.entrant(name, PLAYERS) for name in OFFERED if name not in given_names]
        self._choices = [(player, _checkbox(player.name, ticked=True)) for player in given]
        self._choices += [(player, _checkbox(player.name, ticked=False)) for player in others]
        self.models = w.Text(
            description="More models",
            placeholder="openai/gpt-5.2, xai/grok-4.3",
            continuous_update=False,
            layout={"flex": "1 1 300px"},
            style={"description_width": "initial"},
        )
        narrow = sized("150px")
        self.effort = w.Dropdown(options=["default", *EFFORTS], description="Effort", **narrow)
        self.seeds = w.Text(seeds, description="Seeds", continuous_update=False, **narrow)
        self.repeats = w.Text("1", description="Repeats", continuous_update=False, **narrow)
        self.budget = w.Text(
            _as_typed(budget), description="Budget, $", continuous_update=False, **narrow
        )
        boxes = [checkbox for _, checkbox in self._choices]
        self._inputs = [*boxes, self.models, self.effort, self.seeds, self.repeats, self.budget]
        for control in self._inputs:
            self.watch(control, self._forecast)
        self.start_button = self.button("Start", self.start, primary=True)
        self.stop_button = self.button("Stop", self.stop)
        self.stop_button.disabled = True
        self.forecast = w.HTML()
        self.games = w.HTML()
        self.lay_out(
            [
                w.HTML(
                    templating.subheading(f"Players, under the rules: {described(self._rules)}")
                ),
                box("row", *boxes),
                box("row", self.models, self.effort),
                box("row", self.seeds, self.repeats, self.budget),
                box("row", self.start_button, self.stop_button, self.forecast),
                self.status,
                self.games,
            ]
        )
        with self.guarded():
            self._forecast()

    def _new_batch(self) -> Batch:
        effort = None if self.effort.value == "default" else self.effort.value
        typed = [Model(name, effort) for name in self.models.value.replace(",", " ").split()]
        players = [player for player, checkbox in self._choices if checkbox.value] + typed
        budget, repeats = typed_number(self.budget.value), typed_number(self.repeats.value)
        if budget is None or budget < 0:
            raise ValueError(
                f"The budget is dollars, such as 0.5 or 1200, not {self.budget.value!r}."
            )
        if repeats is None or repeats not in range(1, MOST_REPEATS + 1):
            raise ValueError(f"Repeats is from 1 to {MOST_REPEATS}, not {self.repeats.value!r}.")
        jobs = stand_jobs(players, self.seeds.value, int(repeats), self._rules)
        return Batch(jobs, self._store, budget)

    def _forecast(self) -> None:
        """Say what is left to play, and show what the store holds."""
        self.forecast.value = ""
        batch = self._new_batch()
        self.forecast.value = templating.paragraph(summarise(batch.forecast()))
        self.games.value = progress.board(batch) if any(e.run for e in batch.entries) else ""
        begun = any(entry.run and entry.run.status != "finished" for entry in batch.entries)
        self.start_button.description = "Resume" if begun else "Start"

    def start(self) -> None:
        """Play in the background, so that Stop can be heard."""
        batch = self._new_batch()
        if self._store in _RUNNING:
            raise ValueError("These runs are already being played.")
        _RUNNING[self._store] = self
        self._batch = batch
        self._lock_controls(playing=True)
        _stop_on_interrupt()
        self._thread = threading.Thread(target=self._play, args=(batch,), daemon=True)
        self._thread.start()

    def stop(self) -> None:
        """Make no further request."""
        if self._batch:
            self._batch.stop()
            self.say("Stopping. Waiting for replies that are already paid for.")

    def follow_budget(self, budget: float) -> None:
        """Take a lower budget at once. To spend more always needs a press of the button."""
        in_force = float(typed_number(self.budget.value) or 0)
        if budget < in_force:
            with self.redrawing():
                self.budget.value = _as_typed(budget)
            if (before := self._batch) and not before.gate.stopped:
                self._batch = self._new_batch()  # which is played once the other has stopped
                before.stop()
            self.say(f"The budget is now {templating.dollars(budget)}.")
        elif budget > in_force:
            self.say("The lower budget stands. To raise it, press Stop, change it and resume.")

    def wait(self) -> Runs:
        """Block until the runs are over, and return them."""
        if self._thread:
            self._thread.join()
        return self.runs

    def _lock_controls(self, playing: bool) -> None:
        for control in (*self._inputs, self.start_button):
            control.disabled = playing
        self.stop_button.disabled = not playing

    def _play(self, batch: Batch) -> None:
        over = threading.Event()

        def keep_redrawing() -> None:
            while not over.wait(REDRAW_SECONDS):
                with self.guarded():
                    self.games.value = progress.board(batch)

        redrawer = threading.Thread(target=keep_redrawing, daemon=True)
        redrawer.start()
        with self.guarded():
            try:
                self.runs = batch.play(progress=False)
                while self._batch and self._batch is not batch:
                    batch = self._batch
                    self.runs = batch.play(progress=False)
            finally:
                over.set()
                redrawer.join()
                del _RUNNING[self._store]
                self._lock_controls(playing=False)
            self._forecast()
            self.games.value = progress.board(batch)
            reasons = {run.reason for run in self.runs if run.reason}
            reasons.update(self.runs.damaged.values())
            if reasons:
                self.say(f"Not finished: {'; '.join(sorted(reasons))}.")
            else:
                self.say("All runs finished.")


def _as_typed(dollars: float) -> str:
    return f"{dollars:.10f}".rstrip("0").rstrip(".")


def _checkbox(label: str, ticked: bool) -> w.Checkbox:
    return w.Checkbox(ticked, description=label, indent=False, layout={"width": "auto"})


def _stop_on_interrupt() -> None:
    """An idle kernel ignores its Interrupt button, while the panel would go on spending."""
    if kernel := getattr(get_ipython(), "kernel", None):
        kernel.io_loop.add_callback(signal.signal, signal.SIGINT, _stop_all)


def _stop_all(*_: Any) -> None:
    for panel in list(_RUNNING.values()):
        threading.Thread(target=panel.stop, daemon=True).start()  # a handler must take no lock


@checked
def run_panel(
    players: object = "baseline/tuned",
    seeds: grid.Seeds = range(3),
    budget: Dollars = 0,
    rules: SkipValidation[RulesLike] = "classic",
    store: Folder = STORE,
) -> RunPanel:
    """Return a widget for choosing players, seeds and a budget, and for watching them play.

    - `players`, `seeds`, `budget`: what the controls start from, as in `st.run`. The budget is a
      cap in dollars on all that the store has cost.
    - `rules`: one released name, YAML file, mapping or `Rules`.
    - `store`: the folder that keeps the runs. What it already holds is not played again.

    Nothing is spent until you press Start. Games then go on while the kernel looks idle, until they
    end, you press Stop or you interrupt the kernel. The widget's `wait()` blocks until then, and
    returns the runs, which are also in its `runs`. Called again while they play, it returns the
    same widget, and a lower budget applies at once.
    """
    store = Path(store).resolve()
    if playing := _RUNNING.get(store):
        playing.follow_budget(budget)
        return playing
    return RunPanel(players, grid.write_seeds(seeds), budget, rules, store)
