"""A day at the stand, journalled, and the limits that keep a model's turn finite."""

from __future__ import annotations

from collections.abc import Sequence

from santoto.harness.agent import MAX_CALLS_PER_REPLY, TOO_MANY_CALLS, Message
from santoto.stand import ledger
from santoto.stand.game import Game
from santoto.stand.prompts import Wording
from santoto.stand.rules import Rules
from santoto.store.journal import Journal, new_header
from santoto.store.runs import activity, conduct
from santoto.types import Call, Json, Reply, digest, plain

MAX_REQUESTS_PER_TURN = 12  # the published games that we checked made at most 5
MAX_NUDGES_PER_TURN = 2
TOO_LATE = "Not run: the turn had ended. Read the next report first."


def stand_header(setup: Json, rules: Rules, seed: int, repeat: int) -> Json:
    """The first line of a stand run's journal."""
    occasion = {"benchmark": "stand", "rules": rules.name, "rules_id": digest(rules.changes)}
    notes = {"rules_data": rules.model_dump(mode="json")}
    return new_header(setup, occasion | {"seed": seed, "repeat": repeat}, notes)


class Day:
    """A game whose every call and turn goes into a journal; an `Episode` for the agent loop."""

    def __init__(self, journal: Journal, rules: Rules, arrivals: Sequence[list[str]] = ()) -> None:
        self.journal = journal
        # Recorded customers, since a newer NumPy may draw other ones from the same seed.
        arrivals = arrivals or [record["arrivals"] for record in journal.recorded("turn")]
        self.game = Game(rules, journal.header["seed"], arrivals)
        self.wording = Wording(rules.briefing, journal.header["settings"].get("language", "en"))
        self._reported_turn = self._requests = self._nudges = self._overflows = 0

    @property
    def turn(self) -> int:
        """The turn being played."""
        return self.game.turn

    @property
    def done(self) -> bool:
        """Whether the stand has closed."""
        return self.game.done

    def call(self, name: str, arguments: object = None, **notes: object) -> Json:
        """Use a tool, and record it."""
        turn, name, arguments = self.turn, plain(name), plain(arguments)
        result = self.wording.result(self.game.call(name, arguments))
        result = self._record(turn, Call(name, arguments), result, **notes)
        if self.turn > turn:
            self.journal.once("turn", lambda: self.game.history[-1])
        return result

    def _record(self, turn: int, call: Call, result: Json, **notes: object) -> Json:
        line = {"turn": turn, "name": call.name, "arguments": call.arguments, "result": result}
        saved = self.journal.once("call", lambda: line | notes)
        if (saved["name"], saved["result"]["ok"]) != (call.name, result["ok"]):
            raise RuntimeError(f"the journal and the engine disagree on a call in turn {turn}")
        recorded: Json = saved["result"]
        return recorded

    def opening(self) -> Message:
        """The first report."""
        return self._report()

    def carry_out(self, calls: Sequence[Call]) -> list[Json]:
        """Run calls in order. Those after `end_turn` were made blind, and are refused."""
        turn, results = self.turn, []
        for number, call in enumerate(calls):
            if self.turn > turn or number >= MAX_CALLS_PER_REPLY:
                error = TOO_LATE if self.turn > turn else TOO_MANY_CALLS
                results.append(
                    self._record(turn, call, {"ok": False, "error": error}, skipped=True)
                )
            else:
                results.append(self.call(call.name, call.arguments))
        return results

    def follow_up(self, reply: Reply) -> Message | None:
        """The next report, a nudge, or nothing while the model is at work."""
        if self.turn > self._reported_turn:
            return self._report()
        overflowed = reply.outcome == "context_full"
        self._requests += 1
        self._overflows += overflowed
        self._nudges += reply.outcome != "ok" and not overflowed
        if (
            self._requests >= MAX_REQUESTS_PER_TURN
            or self._nudges > MAX_NUDGES_PER_TURN
            or self._overflows > 1
        ):
            self.call("end_turn", forced=True)
            return self._report("fresh" if overflowed else "forced")
        if overflowed:
            return self._report("fresh")
        return None if reply.outcome == "ok" else Message(self.wording.phrases["nudge"])

    def _report(self, preface: str = "") -> Message:
        if self.turn > self._reported_turn:
            self._reported_turn = self.turn
            self._requests = self._nudges = self._overflows = 0
        text = self.wording.phrases.get(preface, "") + self.wording.report(self.game.report)
        return Message(text, new_turn=True, fresh=preface == "fresh")

    def summary(self) -> Json:
        """The finished run's row of the table."""
        columns = ledger.run_columns(self.game.rules, self.game.history)
        events = self.journal.events
        return activity(events) | columns | conduct(events) | {"score": self.game.score}
