"""One game, prepared for replay: each turn's picture and account, and the turns worth a look."""

from __future__ import annotations

from collections import defaultdict
from contextlib import suppress
from typing import NamedTuple

import pandas as pd

from santoto.stand.analysis.reviews import review
from santoto.stand.game import Game
from santoto.stand.header import StandHeader
from santoto.stand.names import STATIONS
from santoto.stand.prompts import Wording
from santoto.stand.record import report_after
from santoto.store.events import AskEvent, CallEvent, MessageEvent, ReplyEvent, TurnPart, only
from santoto.store.run import Run
from santoto.types import USABLE, Json, compact
from santoto.views.formats import euros, request_in_words
from santoto.views.scene import Scene, Trip

ROLLOUTS = 300
COSTLY_EUROS = 10


class Picture(NamedTuple):
    """The stand as a turn's sales end."""

    scene: Scene
    cash: float
    revenue: float
    limit: str


class LogEntry(NamedTuple):
    """A line of a turn's account. For a call of a `tool`, `text` holds the arguments."""

    css_class: str
    label: str
    text: str
    tool: str | None = None
    result: str | None = None


class Timeline:
    """Making one is slow, since it reviews the game."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.row = run.row
        self.rules = run.rules
        self.records = run.records
        self.turns = run.turns
        self.review: pd.DataFrame | None = None
        with suppress(ValueError):  # a game that our engine cannot continue can still be watched
            self.review = review(run, ROLLOUTS)
        self._regrets = [] if self.review is None else _regret_entries(self.review)
        self._wording = Wording(self.rules.briefing)
        self._events: dict[int, list[TurnPart]] = defaultdict(list)
        for event in only(TurnPart, run.log):
            self._events[event.turn].append(event)

    def picture(self, turn: int) -> Picture | None:
        """None for a turn that was not played."""
        if turn >= len(self.records):
            return None
        record = self.records[turn]
        trips = [
            Trip(trip["workers"], self.rules.time(trip["due"]), trip["items"])
            for trip in record["trips"]
        ]
        scene = Scene(
            rules=self.rules,
            roster={int(worker): task for worker, task in record["roster"].items()},
            trips=trips,
            stock=record["stock"],
            prices=record["prices"],
            served=sum(record["served"].values()),
            queue=int(record["queue"]),
            gave_up=sum(record["lost"].values()) if "lost" in record else None,
            bottlenecks=record.get("waiting", {}),
        )
        return Picture(scene, record["cash"], record["revenue"], _what_limited_sales(record))

    def account(self, turn: int) -> list[LogEntry]:
        """A turn's regret, and what the player was told, thought and did."""
        events = self._events.get(turn, [])
        entries = []
        if turn < len(self._regrets):
            entries.append(self._regrets[turn])
        report_is_recorded = any(event.type == "message" for event in events)
        can_rebuild_report = turn < len(self.records) and "lost" in self.records[0]
        if report := self._report_from_end_turn(turn):
            entries.append(LogEntry("told", "Told", report))
        elif can_rebuild_report and not report_is_recorded:
            entries.append(self._rebuilt_report(turn))
        for event in events:
            entries += _log_entries(event)
        return entries

    def _report_from_end_turn(self, turn: int) -> str | None:
        """A full report is the last turn's last result, unless that turn was forced."""
        for call in only(CallEvent, self._events.get(turn - 1, [])):
            if "report" in call.result and not call.forced and turn < self.rules.turns:
                report = call.result["report"]
                return report if isinstance(report, str) else self._wording.report(report)
        return None

    def _rebuilt_report(self, turn: int) -> LogEntry:
        report = report_after(self.rules, self.records[:turn], self.records[0].get("forecast"))
        if turn == 0 and self.rules.full_reports:
            header = self.run.info
            assert isinstance(header, StandHeader)
            report = Game(self.rules, header.seed or 0, day_seed=header.day_seed).report | report
        label = "Told" if self.run.info.origin == "santoto" else "Told (in our words)"
        return LogEntry("told", label, self._wording.report(report))

    def stock_outs(self) -> list[int]:
        """The turns in which an ingredient ran out that had not in the turn before."""
        turns = []
        out_before: set[str] = set()
        for turn, record in enumerate(self.records):
            out_now = set(record.get("ran_out", ()))
            if out_now - out_before:
                turns.append(turn)
            out_before = out_now
        return turns

    def refusals(self) -> list[int]:
        """The turns with a refused call."""
        counts = self.turns.get("refused_calls", [])
        return [turn for turn, count in enumerate(counts) if count > 0]

    def worst_losses(self) -> list[int]:
        """The turns in which the most customers gave up."""
        lost = self.turns.get("lost", pd.Series())
        most = lost.max()
        return [turn for turn, count in enumerate(lost) if count > 0 and count == most]

    def costly_turns(self) -> list[int]:
        """The costliest fifth of the turns, where their regret is clear."""
        if self.review is None:
            return []
        regret = self.review["regret"]
        clear = regret > 2 * self.review["regret_error"]
        large = regret >= max(COSTLY_EUROS, regret.quantile(0.8))
        return [turn for turn, costly in enumerate(clear & large) if costly]


def _regret_entries(reviewed: pd.DataFrame) -> list[LogEntry]:
    return [
        LogEntry("", f"Regret {euros(turn.regret)} ± {turn.regret_error:.0f}", turn.advice)
        for turn in reviewed.itertuples()
    ]


def _what_limited_sales(record: Json) -> str:
    waiting = record.get("waiting")
    if waiting is None:
        return "What limited sales is unknown, since this game is unverified."
    if not waiting:
        return "Nobody was left waiting, so only demand limited sales."
    reasons = []
    for cause in sorted(waiting, key=waiting.get, reverse=True):
        name = f"the {cause}" if cause in STATIONS else cause
        reasons.append(f"{waiting[cause]} waited for {name}")
    return f"Sales were limited: {', '.join(reasons)}."


def _log_entries(event: TurnPart) -> list[LogEntry]:
    if isinstance(event, MessageEvent):
        return [LogEntry("told", "Told", event.text)]
    if isinstance(event, AskEvent):
        shown = [LogEntry("asked", *request_in_words(event)), *_reply_entries(event)]
        calls = [LogEntry("", "Proposed", _as_text(c.arguments), str(c.name)) for c in event.calls]
        return shown + calls
    if isinstance(event, ReplyEvent):
        return _reply_entries(event)
    if isinstance(event, CallEvent):
        return [_call_entry(event)]
    return []


def _reply_entries(reply: ReplyEvent) -> list[LogEntry]:
    entries = []
    if reply.reasoning:
        entries.append(LogEntry("", "Reasoning", reply.reasoning))
    if reply.text:
        entries.append(LogEntry("", "Said", reply.text))
    if reply.outcome not in USABLE:
        entries.append(LogEntry("refused", "✕ Reply not used", reply.outcome))
    return entries


def _as_text(arguments: object) -> str:
    if isinstance(arguments, str):
        return arguments
    return compact(arguments) if arguments else ""


def _call_entry(call: CallEvent) -> LogEntry:
    arguments = _as_text(call.arguments)
    if call.inherited:
        return LogEntry("call", "Call in the game taken over", arguments, call.name)
    if call.forced:
        return LogEntry("refused", "✕ Ended for the player", arguments, call.name)
    if call.ok:
        return LogEntry("call", "Call", arguments, call.name, compact(call.result))
    return LogEntry("refused", "✕ Refused", arguments, call.name, compact(call.result))
