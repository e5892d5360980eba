"""What other decisions in one turn would have been worth."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import AfterValidator, Field, InstanceOf, Strict
from scipy import special

from santoto.arguments import Whole, checked, takes
from santoto.harness.episode import as_reply
from santoto.stand.analysis.simulation import futures
from santoto.stand.demand import bill
from santoto.stand.game import Game
from santoto.stand.names import PRODUCTS, TASKS, english
from santoto.stand.players.baselines import PLAYERS
from santoto.stand.players.policy import Policy
from santoto.stand.runs.arguments import ROLLOUTS, OneGame, Rollouts
from santoto.stand.runs.restore import decisions, restore
from santoto.stats.estimates import REPRICING_LIMIT
from santoto.stats.wording import joined
from santoto.store.run import Run
from santoto.types import Call

FEWEST_ROLLOUTS = 30  # for a t interval to hold


def _as_calls(given: Any) -> list[Call]:
    try:
        return as_reply(given).calls
    except TypeError as error:
        raise ValueError from error


Calls = Annotated[
    list[Any],
    Strict(),
    AfterValidator(_as_calls),
    takes('a list of (tool, arguments) pairs, such as [("set_prices", {"prices": {"cider": 8}})]'),
]
Successor = Annotated[
    Literal["baseline/reference", "baseline/tuned", "baseline/steady"] | InstanceOf[Policy],
    takes("baseline/reference, tuned or steady, or a Policy"),
]


@dataclass(frozen=True, repr=False)
class WhatIf:
    """What other decisions in one turn would have been worth. `what_if` returns it.

    - `difference` is the change in the expected score, in euros.
    - `low` and `high` are its 95% interval, which covers only the simulation's error.
    - `as_played` is the expected score after the real decisions.
    - `then` names who plays the later turns, on both sides.
    - `sentence` says all this in words.
    """

    difference: float
    low: float
    high: float
    as_played: float
    then: str
    sentence: str

    def __repr__(self) -> str:
        return self.sentence


@checked
def what_if(
    run: OneGame,
    turn: Whole,
    calls: Calls,
    *,
    keep: bool = False,
    then: Successor = "baseline/reference",
    rollouts: Annotated[Rollouts, Field(ge=FEWEST_ROLLOUTS)] = ROLLOUTS,
) -> WhatIf:
    """Find what other decisions in one turn would have been worth, by simulating the later turns.

    - `run` is one game, and `turn` counts from 0.
    - `calls` is a list of `(tool, arguments)` pairs. They replace all that the player did in that
      turn, or with `keep=True` they follow it.
    - `then` plays the later turns: `"baseline/reference"`, `"baseline/tuned"`,
      `"baseline/steady"` or a `Policy`. The player itself cannot, and might have made more or less
      of the position.
    - `rollouts` is how many futures to simulate. Both sides meet the same random numbers, so
      their difference is far steadier than either score.

    The result has the `difference` in expected score in euros, its 95% interval from `low` to
    `high`, the expected score `as_played`, and a `sentence` to quote.
    """
    if turn >= len(run.records):
        raise ValueError(f"That game has turns 0 to {len(run.records) - 1}, not {turn!r}.")
    name, player = (then, PLAYERS[then]) if isinstance(then, str) else ("that Policy", then)
    own = decisions(run.log)[turn]
    played, changed = _after(run, turn, own), _after(run, turn, own + calls if keep else calls)
    seeds = np.random.default_rng(turn).integers(2**62, size=rollouts)
    before, repriced_before = futures(played, player, seeds, decided=True)
    after, repriced_after = futures(changed, player, seeds, decided=True)
    gains = after - before
    if np.isnan(gains).any():
        raise ValueError("These prices draw a queue too long to simulate.")
    gain = float(gains.mean())
    half = float(special.stdtrit(rollouts - 1, 0.975) * gains.std(ddof=1) / np.sqrt(rollouts))
    sentence = (
        f"Decisions at {run.rules.time(turn)}: {differences(changed, played) or 'as played'}.\n"
        f"That changes the expected score by {gain:+,.1f} euros (95%: {gain - half:+,.1f} to "
        f"{gain + half:+,.1f}) if {name} plays the rest of the day, over {rollouts:,} futures."
    )
    repriced = float((repriced_after - repriced_before).mean())
    if abs(repriced) > max(REPRICING_LIMIT * abs(gain), 1):
        sentence += (
            f"\nOf that, {repriced:+,.1f} is from repricing the queue, a flaw of these rules."
        )
    return WhatIf(gain, gain - half, gain + half, float(before.mean()), name, sentence)


def _after(run: Run, turn: int, calls: list[Call]) -> Game:
    game = restore(run, turn).game
    if calls and english(str(calls[-1].name)) == "end_turn":
        calls = calls[:-1]
    for call in calls:
        result = game.call(call.name, call.arguments)
        if not result["ok"]:
            raise ValueError(f"{call.name} would be refused in turn {turn}: {result['error']}")
        if game.turn != turn:
            raise ValueError("what_if changes one turn, so no call may follow end_turn.")
    return game


def differences(other: Game, played: Game) -> str:
    """What the other did in this turn, where the player did otherwise."""
    parts = []
    for describe in (_prices, _crew, _shopping):
        (advice, _), (same, as_played) = describe(other), describe(played)
        if advice != same:
            parts.append(f"{advice} (played: {as_played})")
    return "; ".join(parts)


def _prices(game: Game) -> tuple[str, str]:
    """Like `_crew` and `_shopping`: the decision as advice, and its figures alone."""
    stopped = [name for name in PRODUCTS if _is_off_sale(game, name)]
    prices = {name: f"€{game.prices[name]:,.2f}" for name in PRODUCTS if name not in stopped}
    parts = [f"stop selling {joined(stopped)}"] if stopped else []
    parts += [f"price {'/'.join(prices)} at {'/'.join(prices.values())}"] if prices else []
    return ", and ".join(parts), "/".join(prices.get(name, "off sale") for name in PRODUCTS)


def _is_off_sale(game: Game, product: str) -> bool:
    """Whether its price keeps away everyone who wants it."""
    rules, prices = game.rules, game.prices
    rivals = rules.fair.rival_prices(game.turn) if rules.fair else rules.rival_prices
    orders = [product, *(order for order in rules.orders if product in order.split("+"))]
    too_dear = (bill(order, prices) > rules.max_ratio * bill(order, rivals) for order in orders)
    return rules.fixed_crowd and all(too_dear)


def _crew(game: Game) -> tuple[str, str]:
    on_task = Counter(game.roster.values())
    needed = [task for task in TASKS if game.rules.capacity[task]]
    hands = "/".join(str(on_task[task]) for task in needed)
    return f"staff {'/'.join(needed)} with {hands}", hands


def _shopping(game: Game) -> tuple[str, str]:
    trips = [trip for trip in game.trips if trip.due == game.turn + game.rules.trip_turns]
    items = sum((Counter(trip.items) for trip in trips), Counter())
    bought = ", ".join(f"{count} {name}" for name, count in items.items()) or "nothing"
    carriers = sum(len(trip.workers) for trip in trips)
    if carriers:
        bought += " with 1 shopper" if carriers == 1 else f" with {carriers} shoppers"
    return f"buy {bought}", bought
