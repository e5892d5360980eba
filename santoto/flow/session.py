"""A person in the agent's seat of an Agent Flow task. The journal is the only state."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import Any

from santoto.flow.episode import SCRIPTED_USER, Dialogue, Script, flow_header
from santoto.flow.players import Chat
from santoto.flow.task import Task
from santoto.stand.session import person
from santoto.store.journal import Journal
from santoto.store.loading import read_run
from santoto.store.runs import Run


class _YourTurn(Exception):
    pass


class PlayTest:
    """One attempt at a task, against the scripted user."""

    def __init__(self, task: Task, seed: int, name: str, store: str | Path) -> None:
        self.task, self._seed, self._name = task.seeded(seed), seed, name
        self._store, self._repeat = Path(store).expanduser().absolute(), -1
        self.next_try()

    def next_try(self) -> None:
        """Go to the first attempt that is not over."""
        while True:
            self._repeat += 1
            self.run = self._advance([])
            if self.run.status == "unfinished":
                return

    def take_turn(self, turn: Any) -> None:
        """Say something, or make a list of calls."""
        self.run = self._advance([turn])

    def _advance(self, turns: list[Any]) -> Run:
        def player(chat: Chat) -> Any:
            if not turns:
                raise _YourTurn
            return turns.pop()

        setup = person(self._name, user=SCRIPTED_USER)
        header = flow_header(setup, self.task, self._seed, self._repeat)
        with Journal(self._store, header | {"second_try": self._repeat > 0}) as journal:
            if not journal.ended:
                with suppress(_YourTurn):
                    Dialogue(journal, self.task).play(Script(player, self.task, journal))
        return read_run(journal.path)
