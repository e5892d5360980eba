"""What other decisions in one turn would have been worth."""

from __future__ import annotations

import numbers
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from santoto.harness.episode import as_reply
from santoto.stand.analysis.advice import differences
from santoto.stand.analysis.fast.world import Position
from santoto.stand.analysis.simulation import checked_player
from santoto.stand.game import Game
from santoto.stand.names import english
from santoto.stand.players.baselines import PLAYERS
from santoto.stand.players.policy import Policy
from santoto.stand.players.reference import Reference
from santoto.stand.players.seat import informed
from santoto.stand.restore import decisions, restore
from santoto.stats.estimates import REPRICING_LIMIT
from santoto.store.run import Run
from santoto.types import Call


@dataclass(frozen=True, repr=False)
class WhatIf:
    """The `difference` in expected score, in euros, with a 95% interval for the simulation's error.

    `as_played` is the expected score after the real decisions. In both, `then` plays on.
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
    """Replace one turn's decisions, and play the rest of the day many times after each.

    calls  a list of `(tool, arguments)` pairs, made in place of all that the player did that turn
    keep   make them after the player's own calls instead
    then   who plays the later turns: the reference, "baseline/tuned", "baseline/steady" or a
           `Policy`. The player itself cannot, and might have made more or less of the position

    Both sides meet the same random numbers, so the difference is far steadier than either score.
    """
    from santoto.stand.analysis.fast import kernel  # numba takes a second to load

    if not isinstance(run, Run) or run.info.benchmark != "stand":
        raise ValueError("what_if takes one game at the stand, such as runs[0].")
    if not isinstance(turn, numbers.Integral) or not 0 <= turn < len(run.records):
        raise ValueError(f"That game has turns 0 to {len(run.records) - 1}, not {turn!r}.")
    if not isinstance(rollouts, int) or not 30 <= rollouts <= 1_000_000:
        raise ValueError(f"rollouts is from 30 to 1,000,000, not {rollouts}.")
    if not isinstance(calls, list):
        raise ValueError("calls is a list of (tool, arguments) pairs.")
    player = PLAYERS.get(then) if isinstance(then, str) else then
    if not isinstance(player, Policy | Reference):
        raise ValueError(f"then is baseline/reference, tuned or steady, or a Policy; not {then!r}.")
    own, new = decisions(run.log)[turn], as_reply(calls).calls
    played, changed = _after(run, turn, own), _after(run, turn, own + new if keep else new)
    player = informed(checked_player(player, run.rules), run.rules)
    seeds = np.random.default_rng(turn).integers(2**62, size=rollouts)
    (before, repriced_before), (after, repriced_after) = (
        kernel.play(run.rules, player, Position.of(game, decided=True), seeds, game.outlook)
        for game in (played, changed)
    )
    gains, name = after - before, then if isinstance(then, str) else "that Policy"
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
