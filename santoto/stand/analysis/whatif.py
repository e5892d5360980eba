"""What other decisions in one turn would have been worth."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from santoto.harness.episode import as_reply
from santoto.stand.analysis.advice import differences
from santoto.stand.analysis.fast.world import Position
from santoto.stand.analysis.simulation import ready_to_compile, scripts
from santoto.stand.game import Game
from santoto.stand.names import english
from santoto.stand.players.baselines import PLAYERS
from santoto.stand.players.policy import Policy
from santoto.stand.players.reference import Reference
from santoto.stand.players.seat import informed
from santoto.stand.runs.arguments import check_rollouts, is_whole, one_game
from santoto.stand.runs.restore import decisions, restore
from santoto.stats.estimates import REPRICING_LIMIT
from santoto.store.run import Run
from santoto.types import Call

FEWEST_ROLLOUTS = 30  # for a t interval to hold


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


def what_if(
    run: Run,
    turn: int,
    calls: list[Any],
    *,
    keep: bool = False,
    then: str | Policy = "baseline/reference",
    rollouts: int = 10_000,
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
    from santoto.stand.analysis.fast import kernel  # numba takes a second to load

    run = one_game(run, "run")
    if not is_whole(turn, 0, len(run.records) - 1):
        raise ValueError(f"That game has turns 0 to {len(run.records) - 1}, not {turn!r}.")
    check_rollouts(rollouts, FEWEST_ROLLOUTS)
    name, player = _successor(then)
    own, new = decisions(run.log)[turn], _checked_calls(calls)
    played, changed = _after(run, turn, own), _after(run, turn, own + new if keep else new)
    player = informed(ready_to_compile(player, run.rules), run.rules)
    seeds = np.random.default_rng(turn).integers(2**62, size=rollouts)
    (before, repriced_before), (after, repriced_after) = (
        kernel.play(run.rules, player, Position.of(game, decided=True), seeds, game.outlook)
        for game in (played, changed)
    )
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


def _successor(then: object) -> tuple[str, Policy | Reference]:
    """The name of whoever plays the later turns, and that player."""
    wanted = f"then is baseline/reference, tuned or steady, or a Policy; not {then!r:.80}."
    try:
        (player,) = scripts(then)
    except (TypeError, ValueError):
        raise ValueError(wanted) from None
    if not isinstance(player, Policy | Reference):
        raise ValueError(wanted)
    return next((name for name in PLAYERS if PLAYERS[name] is player), "that Policy"), player


def _checked_calls(calls: object) -> list[Call]:
    wanted = (
        "calls is a list of (tool, arguments) pairs, such as "
        f'[("set_prices", {{"prices": {{"cider": 8}}}})], not {calls!r:.80}.'
    )
    if not isinstance(calls, list):
        raise ValueError(wanted)
    try:
        return as_reply(calls).calls
    except TypeError:
        raise TypeError(wanted) from None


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
