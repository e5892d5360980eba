"""A person in the agent's seat of an Agent Flow task. The journal is the only state."""

from __future__ import annotations

from pathlib import Path

from santoto.flow.runs.episode import SCRIPTED_USER, Dialogue
from santoto.flow.runs.header import FlowHeader, Occasion
from santoto.flow.task import Task
from santoto.harness.episode import Action, open_journal, person, spelling_in
from santoto.store.loading import Store


class PlayTest:
    """This person's latest attempt at a task, against the scripted user."""

    def __init__(self, task: Task, seed: int, name: str, store: str | Path) -> None:
        self._store = Path(store).absolute()
        stored = Store.at(self._store)
        self._setup = person(spelling_in(stored, name), user=SCRIPTED_USER)
        self._occasion, self._repeat = Occasion(task, seed), 0
        self.task = self._occasion.task
        self._repeat = stored.last_repeat(self._header())
        self.take_turn(None)

    @property
    def is_over(self) -> bool:
        """Whether this attempt has its result."""
        return self.run.status != "unfinished"

    def next_try(self) -> None:
        """Go on to another attempt."""
        self._repeat += 1
        self.take_turn(None)

    def take_turn(self, turn: Action) -> None:
        """Say something, or make a list of calls. None only catches up with the journal."""
        with self._open() as dialogue:
            if not (dialogue.journal.ended or dialogue.reset().done or turn is None):
                dialogue.step(turn)
            self.run = dialogue.run

    def give_up(self) -> None:
        """End the attempt, which is graded as it stands."""
        with self._open() as dialogue:
            if not (dialogue.journal.ended or dialogue.reset().done):
                dialogue.journal.add_caveat("gave up")
                dialogue.seal()
            self.run = dialogue.run

    def _header(self) -> FlowHeader:
        return self._occasion.header(self._setup, self._repeat, second_try=self._repeat > 0)

    def _open(self) -> Dialogue:
        return Dialogue(open_journal(self._header(), self._store))
