"""What the reference would have done in a turn, and two sets of decisions in words."""

from __future__ import annotations

import copy
from collections import Counter
from typing import Any

from santoto.stand.game import Game
from santoto.stand.names import PRODUCTS, TASKS
from santoto.stand.players.seat import Seat


def advised(game: Game, expert: Any) -> Game:
    """A copy of the game after the reference's calls for this turn."""
    twin = copy.copy(game)
    twin.prices, twin.trips = dict(game.prices), list(game.trips)
    expert(Seat(twin, twin.call))
    return twin


def differences(other: Game, played: Game) -> str:
    """What the other did in this turn, where the player did otherwise."""
    parts = []
    for describe in (_prices, _crew, _shopping):
        ours, theirs = describe(other), describe(played)
        if ours != theirs:
            parts.append(f"{ours[0]} {ours[1]} (played: {theirs[1]})")
    return "; ".join(parts)


def _prices(game: Game) -> tuple[str, str]:
    return f"price {'/'.join(PRODUCTS)} at", "/".join(f"€{game.prices[p]:,.2f}" for p in PRODUCTS)


def _crew(game: Game) -> tuple[str, str]:
    on_task = Counter(game.roster.values())
    needed = [task for task in TASKS if game.rules.capacity[task]]
    return f"staff {'/'.join(needed)} with", "/".join(str(on_task[task]) for task in needed)


def _shopping(game: Game) -> tuple[str, str]:
    trips = [trip for trip in game.trips if trip.due == game.turn + game.rules.trip_turns]
    items = sum((Counter(trip.items) for trip in trips), Counter())
    bought = ", ".join(f"{count} {name}" for name, count in items.items()) or "nothing"
    carriers = sum(len(trip.workers) for trip in trips)
    if carriers:
        bought += " with 1 shopper" if carriers == 1 else f" with {carriers} shoppers"
    return "buy", bought
