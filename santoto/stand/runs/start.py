"""A position in a recorded game, from which other players go on."""

from __future__ import annotations

from typing import NamedTuple

from santoto.stand.rules import Rules
from santoto.stand.runs.arguments import is_whole, one_game
from santoto.stand.runs.restore import decisions, restore
from santoto.types import Json, digest


class Start(NamedTuple):
    """The game's rules and seed, and what a header needs in order to rebuild the position."""

    rules: Rules
    seed: int
    fields: Json

    @classmethod
    def of(cls, given: object) -> Start:
        """From `(run, turn)`."""
        if not isinstance(given, tuple | list) or len(given) != 2:
            raise ValueError("start is one game at the stand and a turn, such as (runs[0], 12).")
        run, turn = one_game(given[0], "The first part of start"), given[1]
        last = min(len(run.records), run.rules.turns - 1)
        if not is_whole(turn, 0, last):
            raise ValueError(f"That game can be continued from turn 0 to {last}, not {turn!r}.")
        turn = int(turn)
        game = restore(run, turn).game
        if turn == 0:  # which is a whole day like any other
            return cls(game.rules, game.seed, {})
        past = {
            "calls": [
                [[c.name, c.arguments] for c in calls] for calls in decisions(run.log)[:turn]
            ],
            "arrivals": [record["arrivals"] for record in game.history],
        }
        name = [run.info.label or run.player, f"seed {game.seed}"]
        if run.info.repeat:
            name.append(f"repeat {run.info.repeat}")
        fields = {
            "start": f"{', '.join(name)}, from {game.rules.time(turn)}",
            "start_id": digest([game.day_seed, past]),
            "start_turn": turn,
            "start_data": past,
            "day_seed": game.day_seed,
        }
        return cls(game.rules, game.seed, fields)
