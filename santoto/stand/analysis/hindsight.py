"""What each decision cost and what chance gave, by playing the rest of the day many times.

With V the reference's expected score from the start of a turn, and Q the same after the player's
decisions: regret = V − Q, and luck = the next V − Q. Summed over a day they telescope.
"""

from __future__ import annotations

import copy
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from santoto.stand.analysis.fast import kernel
from santoto.stand.analysis.fast.world import Position, World
from santoto.stand.analysis.simulation import simulate
from santoto.stand.episode import END_TURN
from santoto.stand.game import Game
from santoto.stand.names import PRODUCTS, TASKS
from santoto.stand.players.reference import Reference
from santoto.stand.players.seat import Seat
from santoto.stand.restore import decisions, restore
from santoto.stand.rules import Rules
from santoto.store.run import Run
from santoto.types import digest

DAYS_FOR_EXPECTATION = range(2**40, 2**40 + 20_000)
_EXPECTED: dict[str, tuple[float, float]] = {}


def expected_score(rules: Rules) -> tuple[float, float]:
    """The reference's mean over all days, and its standard error."""
    key = digest(rules.changes)
    if key not in _EXPECTED:
        scores = simulate("baseline/reference", DAYS_FOR_EXPECTATION, rules)
        _EXPECTED[key] = float(scores.mean()), _error(scores)
    return _EXPECTED[key]


def _error(values: Any) -> float:
    return float(values.std(ddof=1) / np.sqrt(len(values)))


def annotate(run: Run, rollouts: int) -> pd.DataFrame:
    """A row for each recorded turn. `.attrs["expected"]` is where the identity starts."""
    day, records = restore(run, turn=0), run.records
    game, rules, seed = day.game, day.rules, run.seed
    world, expert = World.of(rules), Reference().knowing(rules)
    # Each game gets its own rollouts, so that their errors average out over many.
    rng = np.random.default_rng(int(digest([seed, [record["cash"] for record in records]]), 16))

    def futures(seeds: Any, decided: bool) -> Any:
        return kernel.play(world, expert, Position.of(game, decided), seeds, game.outlook)[0]

    rows, starts, afters = [], [], []
    for record, calls in zip(records, decisions(run.log), strict=True):
        seeds = rng.integers(2**62, size=rollouts)
        before, advised = futures(seeds, decided=False), _advised(game, expert)
        day.step(calls)
        after = futures(seeds, decided=True)
        words = _in_words(advised, game)
        day.step([END_TURN])
        if abs(game.cash - record["cash"]) > 0.005:
            raise ValueError(f"Turn {record['turn']} does not replay on our engine.")
        starts.append(before)
        afters.append(after)
        rows.append([record["turn"], rules.time(record["turn"]), _error(before - after), words])
    last = (
        np.full(rollouts, game.score)
        if game.done
        else futures(rng.integers(2**62, size=rollouts), False)
    )

    start, after, following = np.array(starts), np.array(afters), np.array([*starts[1:], last])
    expected, error = expected_score(rules)
    table = pd.DataFrame(rows, columns=["turn", "time", "regret_error", "advice"])
    table["regret"] = (start - after).mean(axis=1)
    table["luck"] = (following - after).mean(axis=1)
    table["luck_error"] = np.hypot(following.std(axis=1), after.std(axis=1)) / np.sqrt(rollouts - 1)
    table["outlook"] = following.mean(axis=1)
    # Rollouts know the kind of day, so having drawn that day is the first turn's luck.
    table.loc[0, "luck"] += start[0].mean() - expected
    table.attrs = {"expected": expected, "expected_error": error}
    return table[
        ["turn", "time", "regret", "regret_error", "luck", "luck_error", "outlook", "advice"]
    ]


def _advised(game: Game, expert: Any) -> Game:
    """A copy of the game after the reference's calls for this turn."""
    twin = copy.copy(game)
    twin.prices, twin.trips = dict(game.prices), list(game.trips)
    expert(Seat(twin, twin.call))
    return twin


def _in_words(advised: Game, played: Game) -> str:
    """What the reference would have done, where the player did otherwise."""
    parts = []
    for describe in (_prices, _crew, _shopping):
        ours, theirs = describe(advised), describe(played)
        if ours != theirs:
            parts.append(f"{ours[0]} {ours[1]} (played: {theirs[1]})")
    return (
        f"The reference would {'; '.join(parts)}." if parts else "The reference would do the same."
    )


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
