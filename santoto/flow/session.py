"""A person in the agent's seat of an Agent Flow task. The journal is the only state."""

from __future__ import annotations

from pathlib import Path

from santoto.flow.episode import SCRIPTED_USER, Dialogue
from santoto.flow.header import Occasion
from santoto.flow.task import Task
from santoto.harness.episode import Action
from santoto.harness.outside import open_journal, person


class PlayTest:
    """One attempt at a task, against the scripted user."""

    def __init__(self, task: Task, seed: int, name: str, store: str | Path) -> None:
        self._occasion, self._setup = Occasion(task, seed), person(name, user=SCRIPTED_USER)
        self.task = self._occasion.task
        self._store, self._repeat = Path(store).expanduser().absolute(), -1
        self.next_try()

    def next_try(self) -> None:
        """Go to the first attempt that is not over."""
        while True:
            self._repeat += 1
            with self._open() as dialogue:
                dialogue.reset()
                self.run = dialogue.run
            if not dialogue.done:
                return

    def take_turn(self, turn: Action) -> None:
        """Say something, or make a list of calls."""
        with self._open() as dialogue:
            if not dialogue.reset().done:
                dialogue.step(turn)
            self.run = dialogue.run

    def _open(self) -> Dialogue:
        header = self._occasion.header(self._setup, self._repeat, second_try=self._repeat > 0)
        return Dialogue(open_journal(header, self._store))
