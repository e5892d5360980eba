"""Trying a task out in memory, through the episode that models play."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from santoto.flow.grader import Grade
from santoto.flow.players.baselines import Turn, following
from santoto.flow.players.seat import Chat, Seat
from santoto.flow.runs.episode import SCRIPTED_USER, Dialogue, grade_of
from santoto.flow.runs.header import Occasion
from santoto.flow.task import Task
from santoto.harness.agent import play
from santoto.harness.asking import Session
from santoto.harness.jobs import JobContext
from santoto.harness.outside import outsider
from santoto.store.events import Event
from santoto.store.journal import Journal


class Trial:
    """One task on one seed, against the scripted user. `task` has that seed's identifiers."""

    def __init__(self, task: Task, seed: int = 0) -> None:
        self.header = Occasion(task, seed).header(outsider("check", user=SCRIPTED_USER), repeat=0)
        self._dialogue = Dialogue(Journal(self.header))
        self.task = self._dialogue.task

    @property
    def events(self) -> list[Event]:
        """What happened in the latest play."""
        return self._dialogue.journal.events

    def play(self, player: Callable[[Chat], Any]) -> Grade:
        """A player's grade."""
        journal = self._dialogue.journal
        journal.rewind()
        play(self._dialogue, Seat(Session(player, JobContext(journal), {}), self._dialogue))
        return grade_of(self.header, self.events)

    def follow(self, script: Sequence[Turn]) -> tuple[Grade, list[Event]]:
        """The grade of these turns, and what happened."""
        return self.play(following(script)), self.events
