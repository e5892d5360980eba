"""One game, prepared for replay: each turn's picture and account, and the turns worth a look."""

from __future__ import annotations

from collections import defaultdict
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

import pandas as pd

from santoto.stand.analysis.reviews import review
from santoto.stand.game import Game, report_after
from santoto.stand.names import STATIONS
from santoto.stand.prompts import Wording
from santoto.stand.runs.header import StandHeader
from santoto.stats.wording import joined
from santoto.store.events import AskEvent, CallEvent, MessageEvent, ReplyEvent, TurnPart, only
from santoto.store.run import Run
from santoto.types import USABLE, Json, compact
from santoto.views.scene import Scene, Trip
from santoto.views.templating import euros, request_in_words

ROLLOUTS = 300
COSTLY_EUROS = 10
LEVERS = ("pricing", "staffing", "shopping")
NO_STOP = "There is none in this game."

Stop = tuple[int, str]  # a turn, and what happened in it


class Jump(NamedTuple):
    """A button that goes from stop to stop, and what it says if there is none."""

    label: str
    stops: list[Stop]
    otherwise: str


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
    """The player's own turns, from `first`. Making one is slow, since it reviews the game."""

    def __init__(self, run: Run, rollouts: int = ROLLOUTS) -> None:
        self.run = run
        self.row = run.row
        self.rules = run.rules
        self.records = run.records
        self.first = run.info.start_turn
        self.turns = run.own_turns
        self.review: pd.DataFrame | None = None
        with suppress(ValueError):  # a game that our engine cannot continue can still be watched
            self.review = review(run, rollouts)
        self._reviewed = {} if self.review is None else self.review.to_dict("index")
        self._wording = Wording(self.rules.briefing)
        self._events: dict[int, list[TurnPart]] = defaultdict(list)
        for event in only(TurnPart, run.log):
            self._events[event.turn].append(event)

    def picture(self, turn: int) -> Picture | None:
        """None for a turn that this player did not play."""
        if not self.first <= turn < len(self.records):
            return None
        record = self.records[turn]
        trips = [
            Trip(trip["workers"], self.rules.time(trip["due"]), trip["items"])
            for trip in record["trips"]
        ]
        scene = Scene(
            rules=self.rules,
            capacity=self.rules.fair.capacity(turn) if self.rules.fair else self.rules.capacity,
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
        if turn < self.first:
            return []
        events = self._events.get(turn, [])
        hindsight = _hindsight(self._reviewed[turn]) if turn in self._reviewed else ()
        entries = list(hindsight[:1])
        report_is_recorded = any(event.type == "message" for event in events)
        can_rebuild_report = turn < len(self.records) and "lost" in self.records[0]
        if report := self._report_from_end_turn(turn):
            entries.append(LogEntry("told", "Told", report))
        elif can_rebuild_report and not report_is_recorded:
            entries.append(self._rebuilt_report(turn))
        for event in events:
            entries += _log_entries(event)
        return [*entries, *hindsight[1:]]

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

    def jumps(self) -> list[Jump]:
        """The kinds of turn that are worth a look."""
        is_known = all("lost" in record for record in self.records)
        found = {
            "Next stock-out": self._stock_outs() if is_known else None,
            "Next refusal": self._refusals(),
            "Worst loss": self._worst_losses() if is_known else None,
            "Next costly turn": None if self.review is None else _costly_turns(self.review),
        }
        why = "this game is unverified" if self.records else "no turn was played"
        return [
            Jump(label, stops or [], f"Not known, since {why}." if stops is None else NO_STOP)
            for label, stops in found.items()
        ]

    def _stock_outs(self) -> list[Stop]:
        """The turns in which an ingredient ran out that had not in the turn before."""
        out: list[list[str]] = [[], *(record["ran_out"] for record in self.records)]
        fresh = ([name for name in now if name not in before] for before, now in pairwise(out))
        own = list(enumerate(fresh))[self.first :]
        return [(turn, f"Ran out of {joined(names)}.") for turn, names in own if names]

    def _refusals(self) -> list[Stop]:
        counts = enumerate(self.turns.get("refused_calls", []), self.first)
        return [(turn, f"Calls refused: {count}.") for turn, count in counts if count]

    def _worst_losses(self) -> list[Stop]:
        lost = self.turns.get("lost", pd.Series())
        most = lost.max()
        return [
            (turn, f"{most:g} gave up.")
            for turn, count in enumerate(lost, self.first)
            if 0 < count == most
        ]


def _costly_turns(reviewed: pd.DataFrame) -> list[Stop]:
    """The costliest fifth of the turns, where their regret is clear."""
    regret = reviewed["regret"]
    clear = regret > 2 * reviewed["regret_error"]
    large = regret >= max(COSTLY_EUROS, regret.quantile(0.8))
    return [
        (turn, f"It cost {euros(regret[turn])}.") for turn in regret[clear & large].index.tolist()
    ]


def _hindsight(turn: Json) -> tuple[LogEntry, LogEntry]:
    """A turn's regret by lever, and what the reference would have done."""
    levers = ", ".join(f"{name} {euros(turn[f'regret_{name}'])}" for name in LEVERS)
    label = f"Regret {euros(turn['regret'])} ± {turn['regret_error']:.0f}"
    return LogEntry("regret", label, levers), LogEntry("regret", "In hindsight", turn["advice"])


def _what_limited_sales(record: Json) -> str:
    waiting = record.get("waiting")
    if waiting is None:
        return "What limited sales is unknown, since this game is unverified."
    ran_out = f"Out of {joined(record['ran_out'])}. " if record["ran_out"] else ""
    if not waiting:
        return f"{ran_out}Nobody was left waiting."
    reasons = []
    for cause in sorted(waiting, key=waiting.get, reverse=True):
        name = f"the {cause}" if cause in STATIONS else cause
        reasons.append(f"{waiting[cause]} waited for {name}")
    return f"{ran_out}{', '.join(reasons)}."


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
        entries.append(LogEntry("reasoning", "Reasoning", reply.reasoning))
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
    if call.forced:
        return LogEntry("refused", "✕ Ended for the player", arguments, call.name)
    if call.ok:
        return LogEntry("call", "Call", arguments, call.name, compact(call.result))
    return LogEntry("refused", "✕ Refused", arguments, call.name, compact(call.result))
