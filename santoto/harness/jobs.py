"""Runs that are to be played: one job, and a grid of them over players, conditions and seeds."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Annotated, Any, Protocol

from pydantic import PlainValidator

from santoto.arguments import checked_seed, listed
from santoto.harness.agent import Conversation
from santoto.harness.budget import Workload
from santoto.harness.episode import Episode
from santoto.harness.gate import Progress
from santoto.harness.ordering import Send
from santoto.harness.players import Entrant, Scripted, fresh
from santoto.harness.sharing import Hold
from santoto.models.access import known_secrets
from santoto.models.adapter import Adapter
from santoto.store.header import Header
from santoto.store.journal import Journal

Fresh = Callable[[Any], Any]  # makes one game's player from the user's code
MAX_RUNS = 100_000
TOO_MANY = f"A player gets at most {MAX_RUNS:,} journalled runs; try simulate."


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


class Condition(Protocol):
    """What a benchmark has players meet, such as some rules with a prompt, or a task."""

    def header(self, player: Entrant, seed: int, repeat: int) -> Header:
        """The first line of that run's journal."""

    def workloads(self, player: Entrant, header: Any) -> list[Workload]:
        """The likely size of each paid model's part in the run."""

    def play(self, player: Entrant, context: JobContext) -> None:
        """Play the run, from wherever its journal stands."""


def jobs_of(
    players: Sequence[Entrant],
    occasions: Iterable[tuple[int, int]],
    conditions: Sequence[Condition],
) -> list[Job]:
    """A job for each player under each condition, on each seed and repeat."""
    jobs = []
    for (seed, repeat), condition, player in itertools.product(occasions, conditions, players):
        header = condition.header(player, seed, repeat)
        loads = condition.workloads(player, header)
        jobs.append(Job(header, partial(condition.play, player), loads, player.own_code))
    return jobs


def parse_seeds(text: str) -> Iterable[int]:
    """The seeds in text such as `0-9,42`; a range includes both ends."""
    parts = [re.fullmatch(r"\s*(\d+)\s*(?:[-–]\s*(\d+)\s*)?", part) for part in text.split(",")]
    spans = [range(int(part[1]), int(part[2] or part[1]) + 1) if part else () for part in parts]
    if not all(spans):
        raise ValueError(f"Write seeds like 42, 0-9 or 1,5,7, not {text!r}.")
    return itertools.chain.from_iterable(spans)


def seeds_in(given: Any) -> list[int]:
    """The distinct seeds in a number, in text such as `0-9,42`, or in a list."""
    given = parse_seeds(given) if isinstance(given, str) else given
    if isinstance(given, Iterable):
        given = itertools.islice(given, MAX_RUNS + 1)
    if len(found := listed(given, "seeds")) > MAX_RUNS:
        raise ValueError(TOO_MANY)
    return list(dict.fromkeys(map(checked_seed, found)))


Seeds = Annotated[Iterable[int] | int | str, PlainValidator(seeds_in)]


def write_seeds(seeds: Seeds) -> str:
    """The reverse of `parse_seeds`."""
    found = seeds_in(seeds)
    consecutive = len(found) > 1 and found == list(range(found[0], found[0] + len(found)))
    return f"{found[0]}-{found[-1]}" if consecutive else ",".join(map(str, found))


def occasions(seeds: Seeds, repeats: int) -> list[tuple[int, int]]:
    """Each seed and repeat. New seeds come first, since a short budget learns more from them."""
    if len(found := seeds_in(seeds)) * repeats > MAX_RUNS:
        raise ValueError(TOO_MANY)
    return [(seed, repeat) for repeat in range(repeats) for seed in found]
