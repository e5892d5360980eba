"""One game at the stand as a job: its header, its likely size, and each kind of player in it."""

from __future__ import annotations

import math
import numbers
from functools import partial
from typing import NamedTuple

from santoto.harness.agent import play
from santoto.harness.budget import CHARACTERS_PER_TOKEN, TYPICAL_REPLY_TOKENS, Workload
from santoto.harness.jobs import JobContext
from santoto.harness.players import Entrant, Scripted, models_of
from santoto.harness.session import Session, play_code
from santoto.models.model import Model
from santoto.stand.players.policy import Policy
from santoto.stand.players.rehearsal import Rehearsal, rehearsal_habits
from santoto.stand.players.seat import Seat, informed
from santoto.stand.runs.conditions import Condition
from santoto.stand.runs.episode import END_TURN, FORCED_END, Day, DirectDay
from santoto.stand.runs.header import StandHeader, stand_header
from santoto.types import Call, Json, compact, plain

UNREAD_PROMPT = "its code never read .prompt, so the prompt file can have had no effect"
REQUESTS_PER_TURN = 2.8  # the mean of the published games
TOKENS_HEARD = 70  # by each request
# Full reports spare the third of those requests that only read, and are longer.
FULL_REQUESTS_PER_TURN = 1.8
FULL_TOKENS_HEARD = 95
VARIED_TOKENS_HEARD = 70  # more in each turn


class Contest(NamedTuple):
    """A condition, from the opening or from the position in `start`. It is a `jobs.Condition`."""

    condition: Condition
    start: Json

    def header(self, player: Entrant, seed: int, repeat: int) -> StandHeader:
        """The first line of that game's journal."""
        condition, setup = self.condition, player.setup
        notes = self.start | condition.rules_names
        if not isinstance(player, Scripted):  # which reads no prompt, and plays once for them all
            setup["settings"]["language"] = condition.language
            setup |= condition.told
            notes |= condition.prompt_names
        elif type(code := player.code) is Policy and not all(
            isinstance(n, numbers.Real) for n in code
        ):
            raise ValueError(f"A Policy holds only numbers, unlike {code}.")
        notes |= player.header_notes(setup)
        return stand_header(setup, condition.rules, seed, repeat, **notes)

    def workloads(self, player: Entrant, header: StandHeader) -> list[Workload]:
        """The likely size of the part of each of the player's models."""
        turns = self.condition.rules.turns - header.start_turn
        return [_workload(model, self.condition, turns) for model in models_of(player)]

    def play(self, player: Entrant, context: JobContext) -> None:
        """Play the game, from wherever its journal stands."""
        if isinstance(player, Model):
            day = Day(context.journal)
            play(day, context.conversation(day), partial(_show, context, day))
        else:
            play_code(player, context, partial(_play_code, context))


def _workload(model: Model, condition: Condition, turns: int) -> Workload:
    rules = condition.rules
    per_turn, heard = REQUESTS_PER_TURN, float(TOKENS_HEARD)
    if rules.full_reports:
        per_turn, heard = FULL_REQUESTS_PER_TURN, FULL_TOKENS_HEARD
    if rules.varied:
        heard += VARIED_TOKENS_HEARD / per_turn
    said = TYPICAL_REPLY_TOKENS * (REQUESTS_PER_TURN / per_turn)  # a turn takes as much thought
    if isinstance(model, Rehearsal):
        per_turn, heard, said = rehearsal_habits(rules.full_reports)
    window = math.inf if model.memory is None else (model.memory + 0.5) * per_turn
    prompt_tokens = len(compact(condition.told)) / CHARACTERS_PER_TOKEN
    return Workload(model, round(turns * per_turn), prompt_tokens, heard, said, window)


def _show(context: JobContext, day: Day) -> None:
    progress = context.progress
    progress.clock, progress.cash = day.rules.time(day.turn), day.game.cash
    first = day.journal.header.start_turn
    progress.spend.progress = (day.turn - first) / (day.rules.turns - first)


def _play_code(context: JobContext, session: Session) -> None:
    journal, day = context.journal, DirectDay(context.journal)
    session.code = informed(session.code, day.rules)

    def call(name: str, arguments: object) -> Json:
        name, arguments = session.without_keys([name, arguments])
        session.check_action([Call(plain(name), arguments)])
        return dict(plain(session.guarded(lambda: day.call(name, arguments))))

    day.start()  # and not `reset`, since the code makes the recorded calls again itself
    while not day.done:
        _show(context, day)
        seat = Seat(day.game, call, journal.header.repeat, session.memory, day, session.ask)
        session.take_turn(day.turn, seat)
        if not seat.done:
            session.check_action([] if day.is_an_agents else [END_TURN])
            day.step([FORCED_END if day.is_an_agents else END_TURN])
    if journal.header.prompt_id and not day.prompt_was_read:
        journal.add_caveat(UNREAD_PROMPT)
    if not journal.ended:
        day.seal()
    _show(context, day)
