"""A run that is to be played, and what it is given to play with."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from santoto.harness.agent import Conversation, Send
from santoto.harness.budget import Workload
from santoto.harness.episode import Episode
from santoto.harness.gate import Progress
from santoto.models.adapter import Adapter
from santoto.store.header import Header
from santoto.store.journal import Journal


@dataclass(frozen=True)
class JobContext:
    """A job's journal, and an adapter for each of its workloads."""

    journal: Journal
    progress: Progress
    adapters: list[Adapter]
    send: Send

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
    # The player's `setup_id` in format 1, where that could not tell it from an edited one.
    doubtful_setup_id: str | None = None
    # A user's script may keep its memory in a global or a closure, which games would share.
    one_at_a_time: bool = False
