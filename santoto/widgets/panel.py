"""Starting, watching and stopping runs without writing code."""

from __future__ import annotations

import math
import signal
import threading
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import ipywidgets as w
from IPython.core.getipython import get_ipython
from pydantic import SkipValidation

from santoto.arguments import Folder, checked
from santoto.display import dollars
from santoto.harness.budget import Dollars, summarise
from santoto.harness.jobs import Seeds, write_seeds
from santoto.harness.players import entrant, entrants
from santoto.harness.runner import Batch
from santoto.harness.worklist import Entry
from santoto.models.model import EFFORTS, Model
from santoto.stand.players.baselines import PLAYERS
from santoto.stand.rulesfile import RulesLike, as_rules
from santoto.stand.runs.conditions import described
from santoto.stand.runs.header import StandHeader
from santoto.stand.runs.running import STORE, stand_jobs
from santoto.store.runs import Runs
from santoto.store.summary import joined
from santoto.views.templating import euros, paragraph, render, subheading
from santoto.widgets.app import App, box, typed_number

REPEATS = range(1, 1001)
MOST_ROWS = 12
REDRAW_SECONDS = 0.25
OFFERED = ("baseline/tuned", "baseline/steady", "baseline/random")

# By store. Running the cell again must show the panel that can stop it, not a second one.
_RUNNING: dict[Path, RunPanel] = {}


class RunPanel(App):
    """See `run_panel`."""

    label = "run panel"

    def __init__(
        self, players: object, seeds: str, budget: float, rules: RulesLike, store: Path
    ) -> None:
        super().__init__()
        self.runs = Runs([])
        self._rules, self._store = as_rules(rules), store
        self._batch: Batch | None = None
        self._thread: threading.Thread | None = None
        given = entrants(players, PLAYERS)
        names = {player.name for player in given}
        others = [entrant(name, PLAYERS) for name in OFFERED if name not in names]
        self._players = {
            w.Checkbox(player.name in names, description=player.name, indent=False): player
            for player in [*given, *others]
        }
        self.models = _text("More models", "").add_class("wide")
        self.models.placeholder = "openai/gpt-5.2, xai/grok-4.3"
        self.effort = w.Dropdown(options=["default", *EFFORTS], description="Effort")
        self.seeds, self.repeats = _text("Seeds", seeds), _text("Repeats", "1")
        self.budget = _text("Budget, $", _as_typed(budget))
        rows = [self._players, [self.models, self.effort], [self.seeds, self.repeats, self.budget]]
        self._inputs = [control for row in rows for control in row]
        for control in self._inputs:
            self.watch(control, self._forecast)
        self.start_button = self.button("Start", self.start, primary=True)
        self.stop_button = self.button("Stop", self.stop)
        self.forecast, self.games = w.HTML(), w.HTML()
        title = w.HTML(subheading(f"Players, under the rules: {described(self._rules)}"))
        settings = [box("row", *row).add_class("settings") for row in rows]
        buttons = box("row", self.start_button, self.stop_button, self.forecast)
        self.lay_out([title, *settings, buttons, self.status, self.games])
        self._lock_controls(playing=False)
        with self.guarded():
            self._forecast()

    def _typed_budget(self) -> float:
        refusal = f"The budget is dollars, such as 0.5 or 1200, not {self.budget.value!r}."
        return typed_number(self.budget.value, refusal, lambda n: n >= 0)

    def _new_batch(self) -> Batch:
        effort = None if self.effort.value == "default" else self.effort.value
        typed = [Model(name, effort) for name in self.models.value.replace(",", " ").split()]
        ticked = [player for checkbox, player in self._players.items() if checkbox.value]
        refusal = f"Repeats is from 1 to {REPEATS[-1]}, not {self.repeats.value!r}."
        repeats = typed_number(self.repeats.value, refusal, lambda n: n in REPEATS)
        jobs = stand_jobs(ticked + typed, self.seeds.value, int(repeats), self._rules)
        return Batch(jobs, self._store, self._typed_budget())

    def _forecast(self) -> None:
        """Say what is left to play, and show what the store holds."""
        self.forecast.value = ""
        batch = self._new_batch()
        self.forecast.value = paragraph(summarise(batch.forecast()))
        stored = {entry.run.status for entry in batch.entries if entry.run}
        self.games.value = _board(batch) if stored else ""
        self.start_button.description = "Resume" if stored - {"finished"} else "Start"

    def start(self) -> None:
        """Play in the background, so that Stop can be heard."""
        if self._store in _RUNNING:
            raise ValueError("These runs are already being played.")
        self._batch = self._new_batch()
        _RUNNING[self._store] = self
        self._lock_controls(playing=True)
        _stop_on_interrupt()
        self._thread = _in_background(self._play, self._batch)

    def stop(self) -> None:
        """Make no further request."""
        if self._batch:
            self._batch.stop()
            self.say("Stopping. Waiting for replies that are already paid for.")

    def follow_budget(self, budget: float) -> None:
        """Take a lower budget at once. To spend more always needs a press of the button."""
        if budget > self._typed_budget():
            self.say("The lower budget stands. To raise it, press Stop, change it and resume.")
        elif budget < self._typed_budget():
            with self.redrawing():
                self.budget.value = _as_typed(budget)
            if (before := self._batch) and not before.gate.stopped:
                self._batch = self._new_batch()  # which is played once the other has stopped
                before.stop()
            self.say(f"The budget is now {dollars(budget)}.")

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
                    self.games.value = _board(batch)

        redrawer = _in_background(keep_redrawing)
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
            self.games.value = _board(batch)
            reasons = {run.reason for run in self.runs if run.reason}
            why = "; ".join(sorted(reasons.union(self.runs.damaged.values())))
            self.say(f"Not finished: {why}." if why else "All runs finished.")


def _board(batch: Batch) -> str:
    """Totals, and a row for each game. If they do not all fit, those in play come first."""
    entries, budget = batch.entries, batch.gate.budget
    counts = Counter(entry.progress.status for entry in entries)
    figures = {"Finished": f"{counts['finished']} of {len(entries)}", "Playing": counts["playing"]}
    if any(entry.job.workloads for entry in entries):  # else nobody has added up the store
        figures["The store has cost"] = f"{dollars(budget.spent)} of {dollars(budget.limit)}"
    if len(entries) > MOST_ROWS:
        order = {"playing": 0, "finished": 2}
        entries = sorted(entries, key=lambda entry: order.get(entry.progress.status, 1))
    rows = [_row(entry) for entry in entries[:MOST_ROWS]]
    return render("progress.html", "board", figures, rows, left_out=len(entries) - len(rows))


def _row(entry: Entry) -> list[object]:
    header, progress = cast("StandHeader", entry.job.header), entry.progress
    rules, clock, cash = header.full_rules, progress.clock, progress.cash
    stored = None if progress.status == "playing" else entry.run
    if stored and progress.status == "finished":
        clock, score = "closed", euros(stored.score)
    else:
        if stored and stored.records:
            clock, cash = rules.time(len(stored.records)), stored.records[-1]["cash"]
        score = "–" if cash is None else f"{euros(cash - rules.cash)} so far"
    price_is_unknown = math.isnan(progress.spend.guess)
    cost = dollars(None if price_is_unknown else progress.spend.spent)
    note = progress.note or joined([stored.reason, *stored.doubts] if stored else [])
    state = f"{progress.status}: {note}" if note else progress.status
    return [header.player, header.seed, clock or "–", score, cost, state]


def _text(label: str, value: str) -> w.Text:
    return w.Text(value, description=label, continuous_update=False)


def _as_typed(amount: float) -> str:
    return f"{amount:.10f}".rstrip("0").rstrip(".")


def _in_background(work: Callable[..., None], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=work, args=arguments, daemon=True)
    thread.start()
    return thread


def _stop_on_interrupt() -> None:
    """An idle kernel ignores its Interrupt button, while the panel would go on spending."""
    if kernel := getattr(get_ipython(), "kernel", None):
        kernel.io_loop.add_callback(signal.signal, signal.SIGINT, _stop_all)


def _stop_all(*_: Any) -> None:
    for panel in list(_RUNNING.values()):
        _in_background(panel.stop)  # a handler must take no lock


@checked
def run_panel(
    players: object = "baseline/tuned",
    seeds: Seeds = range(3),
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
    return RunPanel(players, write_seeds(seeds), budget, rules, store)
