"""Checking the players, seeds and repeats of a grid before anything is played."""

from __future__ import annotations

import itertools
import numbers
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from santoto.harness.scaffold import Agent
from santoto.harness.scripted import Scripted
from santoto.models.access import address_id
from santoto.models.model import Model
from santoto.types import checked_seed, digest

MAX_RUNS = 100_000


Entrant = Model | Agent | Scripted


def entrant(player: object, baselines: Mapping[str, object]) -> Entrant:
    """What a name, a `Model`, an `Agent` or a function stands for."""
    if isinstance(player, str) and not player.startswith("baseline/"):
        return Model(player)
    if isinstance(player, Agent):
        return player.refreshed()
    return player if isinstance(player, Entrant) else Scripted.of(player, baselines)


def as_list(players: Any) -> list[Any]:
    """One player or several, as a list."""
    several = isinstance(players, Iterable) and not (isinstance(players, str) or callable(players))
    if not (found := list(players) if several else [players]):
        raise ValueError("Name at least one player.")
    return found


def entrants(players: Any, baselines: Mapping[str, object]) -> list[Entrant]:
    """The entrant for each of one player or several."""
    found = [entrant(player, baselines) for player in as_list(players)]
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
    if isinstance(player, Agent):
        return list(player.models.values())
    return [player] if isinstance(player, Model) else []


def parse_seeds(text: str) -> Iterable[int]:
    """The seeds in text such as `0-9,42`; a range includes both ends."""
    parts = [re.fullmatch(r"\s*(\d+)\s*(?:[-–]\s*(\d+)\s*)?", part) for part in text.split(",")]
    spans = [range(int(part[1]), int(part[2] or part[1]) + 1) if part else () for part in parts]
    if not all(spans):
        raise ValueError(f"Write seeds like 42, 0-9 or 1,5,7, not {text!r}.")
    return itertools.chain.from_iterable(spans)


def write_seeds(seeds: Iterable[int] | int) -> str:
    """The reverse of `parse_seeds`."""
    found = [seed for seed, _ in occasions(seeds, 1)]
    consecutive = len(found) > 1 and found == list(range(found[0], found[0] + len(found)))
    return f"{found[0]}-{found[-1]}" if consecutive else ",".join(map(str, found))


def checked_repeat(repeat: object) -> int:
    """The number of one repeat."""
    if isinstance(repeat, bool) or not isinstance(repeat, numbers.Integral) or int(repeat) < 0:
        raise ValueError(f"repeat is a whole number, 0 or more, not {repeat!r}.")
    return int(repeat)


def occasions(seeds: Iterable[int] | int, repeats: int) -> list[tuple[int, int]]:
    """Each seed and repeat. New seeds come first, since a short budget learns more from them."""
    if not isinstance(repeats, numbers.Integral) or repeats < 1:
        raise ValueError(f"repeats is a whole number, 1 or more, not {repeats!r}.")
    unique: dict[int, None] = {}
    seeds = parse_seeds(seeds) if isinstance(seeds, str) else seeds
    for seed in seeds if isinstance(seeds, Iterable) else [seeds]:
        unique[checked_seed(seed)] = None
        if len(unique) * repeats > MAX_RUNS:
            raise ValueError(f"A player gets at most {MAX_RUNS:,} journalled runs; try simulate.")
    if not unique:
        raise ValueError("Give at least one seed, such as seeds=range(10).")
    return [(seed, repeat) for repeat in range(repeats) for seed in unique]
