"""The stand as a journalled run."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from pathlib import Path

from santoto.runs.journal import Journal, new_header
from santoto.runs.results import Runs, activity
from santoto.runs.runner import Job, as_list, checked_repeats, checked_seeds, execute
from santoto.runs.scripted import Scripted
from santoto.stand import ledger
from santoto.stand.game import Game
from santoto.stand.players import PLAYERS
from santoto.stand.rules import Rules
from santoto.stand.rulesfile import RulesLike, as_rules
from santoto.stand.seat import play_turn
from santoto.types import Json, digest, plain


def run(
    players: object,
    seeds: Iterable[int] | int = (42,),
    repeats: int = 1,
    rules: RulesLike = "classic",
    store: str | Path = "runs/stand",
    progress: bool = True,
) -> Runs:
    """Play every player on every seed, `repeats` times, and return those runs."""
    rules = as_rules(rules)
    entrants = [Scripted.of(player, PLAYERS) for player in as_list(players)]
    seeds = checked_seeds(seeds)
    jobs = [
        Job(stand_header(entrant.setup, rules, seed, repeat), partial(_play, entrant, rules))
        for repeat in range(checked_repeats(repeats))
        for seed in seeds
        for entrant in entrants
    ]
    try:
        return execute(jobs, Path(store).expanduser(), progress)
    finally:
        for entrant in entrants:
            entrant.remember()


def stand_header(setup: Json, rules: Rules, seed: int, repeat: int) -> Json:
    """The first line of a stand run's journal."""
    occasion = {"benchmark": "stand", "rules": rules.name, "rules_id": digest(rules.changes)}
    notes = {"rules_data": rules.model_dump(mode="json")}
    return new_header(setup, occasion | {"seed": seed, "repeat": repeat}, notes)


class Day:
    """A game whose every call and turn goes into a journal."""

    def __init__(self, journal: Journal, rules: Rules) -> None:
        self.journal = journal
        # Recorded customers, since a newer NumPy may draw other ones from the same seed.
        arrivals = [record["arrivals"] for record in journal.recorded("turn")]
        self.game = Game(rules, journal.header["seed"], arrivals)

    def call(self, name: str, arguments: object = None) -> Json:
        """Use a tool, and record it."""
        turn = self.game.turn
        call = {"turn": turn, "name": plain(name), "arguments": plain(arguments)}
        result = self.game.call(call["name"], call["arguments"])
        self.journal.once("call", lambda: {**call, "result": result})
        if self.game.turn > turn:
            self.journal.once("turn", lambda: self.game.history[-1])
        return result

    def summary(self) -> Json:
        """The finished run's row of the table."""
        columns = ledger.run_columns(self.game.rules, self.game.history)
        return activity(self.journal.events) | columns | {"score": self.game.score}


def _play(entrant: Scripted, rules: Rules, journal: Journal) -> None:
    journal.restart()  # a function's memory cannot be restored, so its day starts again
    day, player = Day(journal, rules), entrant.fresh()
    while not day.game.done:
        play_turn(player, day.game, day.call, journal.header["repeat"])
    journal.end(day.summary())
