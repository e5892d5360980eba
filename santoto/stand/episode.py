"""A day at the stand as an episode, and the limits that keep a model's turn finite."""

from __future__ import annotations

from collections.abc import Sequence

from santoto.harness.episode import (
    MAX_CALLS_PER_REPLY,
    TOO_MANY_CALLS,
    Episode,
    Message,
    Observation,
)
from santoto.stand.game import Game
from santoto.stand.header import StandHeader
from santoto.stand.prompts import Wording
from santoto.store.events import CallEvent, Event, TurnEvent, only, records_in
from santoto.store.journal import Journal
from santoto.types import Call, Json, Reply, plain

MAX_REQUESTS_PER_TURN = 12  # the published games that we checked made at most 5
MAX_NUDGES_PER_TURN = 2
TOO_LATE = "Not run: the turn had ended. Read the next report first."
END_TURN = Call("end_turn")


class Day(Episode):
    """A game for a player who is told each report in words, and answers as a model does.

    `arrivals` gives the first turns' customers, where they are not those in the journal.
    """

    game: Game
    _report_in_result: str | None = None

    def __init__(self, journal: Journal, arrivals: Sequence[list[str]] = ()) -> None:
        super().__init__(journal)
        assert isinstance(journal.header, StandHeader) and journal.header.seed is not None
        self.rules, self._seed = journal.header.full_rules, journal.header.seed
        self._arrivals = arrivals
        self._wording = Wording(self.rules.briefing, journal.header.settings.get("language", "en"))

    def begin(self) -> Message | None:
        # Recorded customers, since a newer NumPy may draw other ones from the same seed.
        recorded = [record["arrivals"] for record in records_in(self.journal.events)]
        self.game = Game(self.rules, self._seed, max(self._arrivals, recorded, key=len))
        self._start_turn()
        return self._report()

    def carry_out(self, calls: Sequence[Call]) -> list[Json]:
        """Run calls in order. Those after `end_turn` were made blind, and are refused."""
        turn, results = self.turn, []
        for number, call in enumerate(calls):
            if self.turn > turn or number >= MAX_CALLS_PER_REPLY:
                refusal = {"ok": False, "error": TOO_LATE if self.turn > turn else TOO_MANY_CALLS}
                results.append(self.record(turn, call, refusal, skipped=True))
            else:
                results.append(self._call(call))
        return results

    def _call(self, call: Call, **notes: object) -> Json:
        result = self._as_shown(self.game.call(call.name, call.arguments))
        result = self.record(self.turn, call, result, **notes)
        if self.game.turn > self.turn:
            self._report_in_result = result.get("report")
            self.journal.once(TurnEvent(**self.game.history[-1]))
            self.turn, self.done = self.game.turn, self.game.done
        return result

    def _as_shown(self, result: Json) -> Json:
        if "report" in result:
            return result | {"report": self._wording.report(result["report"])}
        return self._wording.result(result)

    def follow_up(self, reply: Reply) -> Message | None:
        """The next report, a nudge, or nothing while the model is at work."""
        if self.turn > self._reported_turn and self._report_in_result:
            self._start_turn()
            return Message(self._report_in_result, new_turn=True, in_results=True)
        if self.turn > self._reported_turn:
            return self._report()
        overflowed = reply.outcome == "context_full"
        self._requests += 1
        if overflowed:
            self._overflows += 1
        elif reply.outcome != "ok":
            self._nudges += 1
        if (
            self._requests >= MAX_REQUESTS_PER_TURN
            or self._nudges > MAX_NUDGES_PER_TURN
            or self._overflows > 1
        ):
            self._call(END_TURN, forced=True)
            return self._report("fresh" if overflowed else "forced")
        if overflowed:
            return self._report("fresh")
        return None if reply.outcome == "ok" else Message(self._wording.phrases["nudge"])

    def _start_turn(self) -> None:
        self._reported_turn = self.turn
        self._requests = self._nudges = self._overflows = 0

    def _report(self, preface: str = "") -> Message:
        if self.turn > self._reported_turn:
            self._start_turn()
        text = self._wording.phrases.get(preface, "") + self._wording.report(self.game.report)
        return Message(text, new_turn=True, fresh=preface == "fresh")

    def seal(self) -> None:
        self.journal.end(score=self.game.score)


class DirectDay(Day):
    """A game for a script or a person, who look at it for themselves and only make calls."""

    def begin(self) -> None:
        super().begin()

    def answer(self, reply: Reply) -> Observation:
        calls = [Call(plain(call.name), plain(call.arguments)) for call in reply.calls]
        return self.observe([self._call(call) for call in calls], None)

    def _as_shown(self, result: Json) -> Json:
        return self._wording.result(result)  # a report stays data, as `Game.call` gives it

    def actions_in(self, events: Sequence[Event]) -> list[Reply]:
        calls = only(CallEvent, events)
        return [Reply(calls=[Call(call.name, call.arguments)]) for call in calls]

    def call(self, name: str, arguments: object = None) -> Json:
        """Step with one call, and return its result."""
        return self.step([Call(name, arguments)]).results[0]
