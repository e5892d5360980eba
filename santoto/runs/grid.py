"""Checking the players, seeds and repeats of a grid before anything is played."""

from __future__ import annotations

import numbers
from collections.abc import Iterable, Mapping
from typing import Any

from santoto.models.model import Model
from santoto.runs.scripted import Scripted
from santoto.stand.game import checked_seed

MAX_RUNS = 100_000


def entrant(player: object, baselines: Mapping[str, object]) -> Model | Scripted:
    """What a name, a `Model` or a function stands for."""
    if isinstance(player, str) and not player.startswith("baseline/"):
        return Model(player)
    return player if isinstance(player, Model) else Scripted.of(player, baselines)


def entrants(players: Any, baselines: Mapping[str, object]) -> list[Model | Scripted]:
    """One player or several."""
    several = isinstance(players, Iterable) and not (isinstance(players, str) or callable(players))
    found = [entrant(player, baselines) for player in (players if several else [players])]
    if not found:
        raise ValueError("Name at least one player.")
    return found


def occasions(seeds: Iterable[int] | int, repeats: int) -> list[tuple[int, int]]:
    """Each seed and repeat. New seeds come first, since a short budget learns more from them."""
    if not isinstance(repeats, numbers.Integral) or repeats < 1:
        raise ValueError(f"repeats is a whole number, 1 or more, not {repeats!r}.")
    unique: dict[int, None] = {}
    for seed in seeds if isinstance(seeds, Iterable) and not isinstance(seeds, str) else [seeds]:
        unique[checked_seed(seed)] = None
        if len(unique) * repeats > MAX_RUNS:
            raise ValueError(f"A player gets at most {MAX_RUNS:,} journalled runs; try simulate.")
    if not unique:
        raise ValueError("Give at least one seed, such as seeds=range(10).")
    return [(seed, repeat) for repeat in range(repeats) for seed in unique]
