"""A run that is to be played, and what it is given to play with."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from santoto.harness.agent import Conversation
from santoto.harness.budget import Workload
from santoto.harness.episode import Episode
from santoto.harness.gate import Progress
from santoto.harness.ordering import Send
from santoto.harness.scripted import Scripted, fresh
from santoto.harness.sharing import Hold
from santoto.models.access import known_secrets
from santoto.models.adapter import Adapter
from santoto.store.header import Header
from santoto.store.journal import Journal

Fresh = Callable[[Any], Any]  # makes one game's player from the user's code


@dataclass(frozen=True)
class JobContext:
    """A job's journal, and an adapter for each of its workloads."""

    journal: Journal
    progress: Progress = field(default_factory=Progress)
    adapters: Sequence[Adapter] = ()
    send: Send = Adapter.send
    hold: Hold = field(default_factory=Hold)
    fresh: Fresh = fresh
    is_replay: bool = False  # the code is only being held against a stored run

    def conversation(self, episode: Episode) -> Conversation:
        """The first workload's model, as the episode's player."""
        adapter = self.adapters[0]
        return Conversation(adapter, episode.prompt, episode.tools, self.journal, self.send)


@dataclass(frozen=True)
class Job:
    """One run to be played, and the models that it will pay for."""

    header: Header
    play: Callable[[JobContext], object]
    workloads: Sequence[Workload] = ()
    script: Scripted | None = None  # the user's own code, with which `play` can replay any run
    is_identified: bool = False  # whether a `Roster` has seen it

    @property
    def one_at_a_time(self) -> bool:
        """A script may keep its memory in a global or a closure, which games would share."""
        return self.script is not None and self.header.kind != "agent"

    def without_keys(self, text: str) -> str:
        """Text from the user's code, such as an error, as it may be kept and shown."""
        return known_secrets(load.model for load in self.workloads).mask_error(text)


def note_states(jobs: Iterable[Job]) -> None:
    """Remember the players as playing has left them, so that this makes no new ones."""
    for script in {id(job.script): job.script for job in jobs if job.script}.values():
        script.note_state()
