"""A day at the stand as an episode, and the limits that keep a model's turn finite."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from santoto.harness.episode import (
    MAX_CALLS_PER_REPLY,
    TOO_MANY_CALLS,
    Episode,
    Message,
    Observation,
)
from santoto.stand.game import Game, report_after
from santoto.stand.prompts import Wording
from santoto.stand.runs.header import StandHeader
from santoto.store.events import CallEvent, Event, TurnEvent, only, records_in
from santoto.store.journal import Journal
from santoto.types import Call, Json, Reply, plain

MAX_REQUESTS_PER_TURN = 12  # the published games that we checked made at most 5
MAX_NUDGES_PER_TURN = 2
TOO_LATE = "Not run: the turn had ended. Read the next report first."
END_TURN = Call("end_turn")
FORCED_END = Call("end_turn", id="forced")  # for an agent that did not end its turn
DECISIONS = ("deliveries", "tasks", "prices")  # the parts of a position that calls change


class Day(Episode):
    """A game for a player who is told each report in words, and answers as a model does.

    `arrivals` gives the first turns' customers, where they are not those in the journal.
    A day that continues another game begins by making that game's calls, unless `from_opening`.
    """

    game: Game
    prompt_was_read = False
    _report_in_result: str | None = None

    def __init__(
        self, journal: Journal, arrivals: Sequence[list[str]] = (), from_opening: bool = False
    ) -> None:
        super().__init__(journal)
        header = journal.header
        assert isinstance(header, StandHeader) and header.seed is not None
        self.rules, self._seed, self._day_seed = header.full_rules, header.seed, header.day_seed
        past = {} if from_opening else header.start_data or {}
        self._arrivals, self._inherited = past.get("arrivals", arrivals), past.get("calls", [])
        self.wording = Wording(self.rules.briefing, header.settings.get("language", "en"))

    def begin(self) -> Message | None:
        # Recorded customers, since a newer NumPy may draw other ones from the same seed.
        recorded = [record["arrivals"] for record in records_in(self.journal.events)]
        arrivals = max(self._arrivals, recorded, key=len)
        self.game = Game(self.rules, self._seed, arrivals, self._day_seed)
        self._account = self._take_over()
        self._start_turn()
        return Message(self.report_text, new_turn=True)

    def _take_over(self) -> str:
        """Play the turns that were another's, and return the account of them."""
        turns = []
        for calls in self._inherited:
            report = report_after(self.rules, self.game.history, self.game.forecast)
            before = self.game.position
            for name, arguments in calls:
                self._call(Call(name, arguments), inherited=True)
            after = self.game.position
            changed = {name: after[name] for name in DECISIONS if after[name] != before[name]}
            turns.append((report, changed))
            self._call(END_TURN, inherited=True)
        self._report_in_result = None
        return self.wording.account(turns, self.game.position) if turns else ""

    @property
    def account(self) -> str:
        """In the turn in which a player takes over, the day so far in words."""
        return self._account if self.turn == len(self._inherited) else ""

    def read_prompt(self) -> str:
        """The system prompt, for an agent's code."""
        self.prompt_was_read = True
        return self.prompt

    @property
    def report_text(self) -> str:
        """What a model is told at the start of this turn."""
        return self.account + self.wording.report(self.game.report)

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
            return result | {"report": self.wording.report(result["report"])}
        return self.wording.result(result)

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
        return None if reply.outcome == "ok" else Message(self.wording.phrases["nudge"])

    def _start_turn(self) -> None:
        self._reported_turn = self.turn
        self._requests = self._nudges = self._overflows = 0

    def _report(self, preface: str = "") -> Message:
        if self.turn > self._reported_turn:
            self._start_turn()
        text = self.wording.phrases.get(preface, "") + self.report_text
        return Message(text, new_turn=True, fresh=preface == "fresh")

    def seal(self) -> None:
        self.journal.end(score=self.game.score)


class DirectDay(Day):
    """A game for code or for a person, who look at it for themselves and only make calls."""

    _notes: Json = {}

    @cached_property
    def is_an_agents(self) -> bool:
        """Whether its player is an `Agent`, which is shown results as a model is."""
        return "agent" in self.journal.header.settings and bool(self.prompt)

    def begin(self) -> None:
        super().begin()

    def answer(self, reply: Reply) -> Observation:
        results = []
        for call in reply.calls:
            notes = {"forced": True} if call is FORCED_END else self._notes
            results.append(self._call(Call(plain(call.name), plain(call.arguments)), **notes))
        if self.is_an_agents:  # it is sealed once its code returns, since that may yet ask a model
            return Observation(self.turn, self.done, results)
        return self.observe(results, None)

    def _as_shown(self, result: Json) -> Json:
        # For any other player a report stays data, as `Game.call` gives it.
        return super()._as_shown(result) if self.is_an_agents else self.wording.result(result)

    def actions_in(self, events: Sequence[Event]) -> list[Reply]:
        calls = (call for call in only(CallEvent, events) if not call.inherited)
        return [Reply(calls=[FORCED_END if c.forced else Call(c.name, c.arguments)]) for c in calls]

    def call(self, name: str, arguments: object = None, seconds: float | None = None) -> Json:
        """Step with one call, and return its result. `seconds` is how long a person took."""
        self._notes = {} if seconds is None else {"seconds": seconds}
        return self.step([Call(name, arguments)]).results[0]
