"""A grid of players, conditions, seeds and repeats, as jobs. Nothing is played here."""

from __future__ import annotations

import itertools
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Annotated, Any, Protocol

from pydantic import PlainValidator

from santoto.arguments import checked_seed, listed
from santoto.harness.budget import Workload
from santoto.harness.jobs import Job, JobContext
from santoto.harness.scaffold import Agent
from santoto.harness.scripted import Scripted
from santoto.models.access import address_id
from santoto.models.model import Model
from santoto.store.header import Header
from santoto.types import digest

MAX_RUNS = 100_000
TOO_MANY = f"A player gets at most {MAX_RUNS:,} journalled runs; try simulate."


Entrant = Model | Agent | Scripted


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


def entrant(player: object, baselines: Mapping[str, object]) -> Entrant:
    """What a name, a `Model`, an `Agent` or a function stands for."""
    if isinstance(player, str) and not player.startswith("baseline/"):
        return Model(player)
    if isinstance(player, Agent):
        return player.refreshed()
    return player if isinstance(player, Entrant) else Scripted.of(player, baselines)


def entrants(players: Any, baselines: Mapping[str, object]) -> list[Entrant]:
    """The entrant for each of one player or several."""
    found = [entrant(player, baselines) for player in listed(players, "players")]
    seen: dict[str, list[Model | Agent]] = defaultdict(list)
    for player in (each for each in found if not isinstance(each, Scripted)):
        for twin in seen[digest(player.setup)]:
            _check_twins(twin, player)
        seen[digest(player.setup)].append(player)
    return found


def _check_twins(one: Model | Agent, other: Model | Agent) -> None:
    """With the same settings, two players must differ in both address and label, or in neither."""
    addresses = {tuple(map(address_id, models_of(each))) for each in (one, other)}
    labels = {(each.label, *(model.label for model in models_of(each))) for each in (one, other)}
    if len(addresses) > len(labels):
        raise ValueError(
            f"{one.name} is given twice, on different servers. If they are different models, give "
            "them different labels."
        )
    if len(labels) > len(addresses):
        raise ValueError(
            f"{one.label or one.name} and {other.label or other.name} are one player under "
            "two labels. To play it twice, use repeats=2."
        )


def models_of(player: Entrant) -> list[Model]:
    """The models that a player pays for."""
    return [player] if isinstance(player, Model) else list(player.models.values())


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
