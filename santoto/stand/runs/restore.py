"""A recorded game as it stood in any turn, from which it is valued or others go on."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from santoto.stand.names import english
from santoto.stand.rules import Rules
from santoto.stand.runs.episode import END_TURN, DirectDay
from santoto.stand.runs.header import start_fields
from santoto.store.events import CallEvent, Event, TurnEvent, only
from santoto.store.header import Header
from santoto.store.journal import Journal
from santoto.store.run import Run
from santoto.types import Call, Json

DECIDING_TOOLS = ("set_prices", "place_order", "assign_workers")


def decisions(events: Sequence[Event]) -> list[list[Call]]:
    """For each turn played, the calls that changed something."""
    by_turn: list[list[Call]] = [[] for _ in only(TurnEvent, events)]
    for call in only(CallEvent, events):
        if call.ok and call.turn < len(by_turn) and english(str(call.name)) in DECIDING_TOOLS:
            # The original's engine forgave some slips that ours does not.
            arguments = getattr(call, "understood_as", call.arguments)
            by_turn[call.turn].append(Call(call.name, arguments))
    return by_turn


def restore(run: Run, turn: int) -> DirectDay:
    """The day at the start of a turn, in memory. It goes on with the customers who really came."""
    if any("arrivals" not in record for record in run.records):
        raise ValueError("This game is unverified, so our engine cannot continue from it.")
    if turn > len(run.records) or run.seed is None:
        raise ValueError("The game did not get this far.")
    arrivals = [record["arrivals"] for record in run.records]
    day = DirectDay(Journal(run.info), arrivals, from_opening=True)
    day.reset()
    for calls in decisions(run.log)[:turn]:
        day.step([*calls, END_TURN])
    return day


def whose_game(header: Header) -> str:
    """The player and seed of the game that this one took over."""
    return str(header.fields["start"]).rpartition(", from ")[0]


class Start(NamedTuple):
    """A game's rules and seed, and what a header needs in order to go on from one of its turns."""

    rules: Rules
    seed: int
    fields: Json

    @classmethod
    def of(cls, run: Run, turn: int) -> Start:
        """The position at the start of this turn."""
        last = min(len(run.records), run.rules.turns - 1)
        if turn > last:
            raise ValueError(f"That game can be continued from turn 0 to {last}, not {turn}.")
        game = restore(run, turn).game
        past = {
            "calls": [[[c.name, c.arguments] for c in each] for each in decisions(run.log)[:turn]],
            "arrivals": [record["arrivals"] for record in game.history],
        }
        name = f"{run.info.label or run.player}, seed {game.seed}"
        if run.info.repeat:
            name += f", repeat {run.info.repeat}"
        return cls(game.rules, game.seed, start_fields(name, game.rules, game.day_seed, past))
