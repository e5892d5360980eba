"""One game, prepared for replay: each turn's account, and the turns worth a look."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple, cast

import pandas as pd

from santoto.display import dollars
from santoto.stand.analysis.reviews import LEVERS, review
from santoto.stand.game import Game, report_after
from santoto.stand.names import STATIONS
from santoto.stand.prompts import Wording
from santoto.stand.runs.header import StandHeader
from santoto.stand.runs.restore import whose_game
from santoto.stats.wording import joined
from santoto.store.events import AskEvent, CallEvent, MessageEvent, ReplyEvent, TurnPart, only
from santoto.store.run import Run
from santoto.types import USABLE, Json, compact
from santoto.views.templating import as_text, euros, request_in_words, short_number

ROLLOUTS = 300
COSTLY_EUROS = 10


class Jump(NamedTuple):
    """The turns at which a button stops, each with what happened, and what it says if none."""

    stops: list[tuple[int, str]]
    otherwise: str = "There is none in this game."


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
        self.run, self.rules, self.records = run, run.rules, run.records
        self.first, self.turns = run.info.start_turn, run.own_turns
        self.review: pd.DataFrame | None = None
        with suppress(ValueError):  # a game that our engine cannot continue can still be watched
            self.review = review(run, rollouts)
        self._reviewed = {} if self.review is None else self.review.to_dict("index")
        self._knows_losses = all("lost" in record for record in self.records)
        self._wording = Wording(self.rules.briefing)
        self._events: dict[int, list[TurnPart]] = defaultdict(list)
        for event in only(TurnPart, run.log):
            self._events[event.turn].append(event)

    @property
    def about(self) -> list[str]:
        """Who played what, at what cost, and anything that must be said beside the score."""
        run, info, row = self.run, self.run.info, self.run.row
        kind = "a script" if info.played_by == "script" else info.kind
        about = [f"seed {run.seed}", f"{row['rules']} rules", info.participant or kind]
        if self.first:
            about.append(f"took over at {self.rules.time(self.first)} from {whose_game(info)}")
        about.append(f"{row['calls']} calls, {row['refused_calls']} refused")
        if row["cost_usd"] != 0:
            about.append(f"cost {dollars(row['cost_usd'])}")
        if row["tokens_in"] and row["tokens_out"]:
            about.append(f"{short_number(row['tokens_in'] + row['tokens_out'])} tokens")
        doubts = [run.reason, row.get("caveat"), "second try" if info.second_try else None]
        return about + [doubt for doubt in doubts if doubt]

    def scene(self, turn: int) -> Json:
        """The stand as a turn's sales end, in the form that scene.html takes."""
        record, rules = self.records[turn], self.rules
        tasks = defaultdict(list)
        for worker, task in record["roster"].items():
            tasks[task].append(int(worker))
        crews = [*tasks.values(), *(trip["workers"] for trip in record["trips"])]
        return record | {
            "tasks": tasks,
            "no_task": sorted(set(range(1, rules.workers + 1)).difference(*crews)),
            "deliveries": [trip | {"back": rules.time(trip["due"])} for trip in record["trips"]],
            "capacity": rules.fair.capacity(turn) if rules.fair else rules.capacity,
            "gave_up": sum(record["lost"].values()) if self._knows_losses else None,
            "limit": _what_limited_sales(record),
        }

    def account(self, turn: int) -> list[LogEntry]:
        """What the player was told, thought and did in a turn, and what that cost."""
        if turn < self.first:
            return []
        entries = [*self._report(turn)]
        for event in self._events[turn]:
            entries += _entries(event)
        if not (row := self._reviewed.get(turn)):
            return entries
        regret = f"Regret {euros(row['regret'])} ± {row['regret_error']:.0f}"
        levers = ", ".join(f"{name} {euros(row[f'regret_{name}'])}" for name in LEVERS)
        advice = LogEntry("regret", "In hindsight", row["advice"])
        return [LogEntry("regret", regret, levers), *entries, advice]

    def _report(self, turn: int) -> list[LogEntry]:
        """The report that began a turn, unless one of the turn's own messages holds it."""
        # A full report is the result of the call that ended the last turn, unless that was forced.
        for call in only(CallEvent, self._events[turn - 1]):
            if "report" in call.result and not call.forced and turn < self.rules.turns:
                report = call.result["report"]
                text = report if isinstance(report, str) else self._wording.report(report)
                return [LogEntry("told", "Told", text)]
        is_recorded = only(MessageEvent, self._events[turn])
        if is_recorded or turn >= len(self.records) or not self._knows_losses:
            return []
        header = cast("StandHeader", self.run.info)
        report = report_after(self.rules, self.records[:turn], self.records[0].get("forecast"))
        if turn == 0 and self.rules.full_reports:
            report = Game(self.rules, header.seed or 0, day_seed=header.day_seed).report | report
        label = "Told" if header.origin == "santoto" else "Told (in our words)"
        return [LogEntry("told", label, self._wording.report(report))]

    def jumps(self) -> dict[str, Jump]:
        """The kinds of turn that are worth a look, by the labels of their buttons."""
        why = "this game is unverified" if self.records else "no turn was played"
        unknown = Jump([], f"Not known, since {why}.")
        return {
            "Next stock-out": self._stock_outs() if self._knows_losses else unknown,
            "Next refusal": self._refusals(),
            "Worst loss": self._worst_losses() if self._knows_losses else unknown,
            "Next costly turn": unknown if self.review is None else _costly_turns(self.review),
        }

    def _stock_outs(self) -> Jump:
        """The turns in which an ingredient ran out that had not in the turn before."""
        stops = []
        for turn in self.turns.index:
            before = self.records[turn - 1]["ran_out"] if turn else []
            if names := [name for name in self.records[turn]["ran_out"] if name not in before]:
                stops.append((turn, f"Ran out of {joined(names)}."))
        return Jump(stops)

    def _refusals(self) -> Jump:
        counts = self.turns.get("refused_calls", pd.Series())
        return Jump([(turn, f"Calls refused: {count}.") for turn, count in counts.items() if count])

    def _worst_losses(self) -> Jump:
        lost = self.turns.get("lost", pd.Series())
        worst = lost[lost == lost.max()]
        return Jump([(turn, f"{count:g} gave up.") for turn, count in worst.items() if count])


def _costly_turns(reviewed: pd.DataFrame) -> Jump:
    """The costliest fifth of the turns, where their regret is clear."""
    regret = reviewed["regret"]
    clear = regret > 2 * reviewed["regret_error"]
    costly = regret[clear & (regret >= max(COSTLY_EUROS, regret.quantile(0.8)))]
    return Jump([(turn, f"It cost {euros(cost)}.") for turn, cost in costly.items()])


def _what_limited_sales(record: Json) -> str:
    waiting = record.get("waiting")
    if waiting is None:
        return "What limited sales is unknown, since this game is unverified."
    reasons = []
    for cause in sorted(waiting, key=waiting.get, reverse=True):
        name = f"the {cause}" if cause in STATIONS else cause
        reasons.append(f"{waiting[cause]} waited for {name}")
    ran_out = f"Out of {joined(record['ran_out'])}. " if record["ran_out"] else ""
    return f"{ran_out}{', '.join(reasons) or 'Nobody was left waiting'}."


def _entries(event: TurnPart) -> Iterator[LogEntry]:
    if isinstance(event, MessageEvent):
        yield LogEntry("told", "Told", event.text)
    elif isinstance(event, AskEvent):
        yield LogEntry("asked", *request_in_words(event))
        yield from _reply_entries(event)
        for call in event.calls:
            yield LogEntry("", "Proposed", as_text(call.arguments or ""), str(call.name))
    elif isinstance(event, ReplyEvent):
        yield from _reply_entries(event)
    elif isinstance(event, CallEvent):
        yield _call_entry(event)


def _reply_entries(reply: ReplyEvent) -> Iterator[LogEntry]:
    if reply.reasoning:
        yield LogEntry("reasoning", "Reasoning", reply.reasoning)
    if reply.text:
        yield LogEntry("", "Said", reply.text)
    if reply.outcome not in USABLE:
        yield LogEntry("refused", "✕ Reply not used", reply.outcome)


def _call_entry(call: CallEvent) -> LogEntry:
    arguments = as_text(call.arguments or "")
    if call.forced:
        return LogEntry("refused", "✕ Ended for the player", arguments, call.name)
    css_class, label = ("call", "Call") if call.ok else ("refused", "✕ Refused")
    return LogEntry(css_class, label, arguments, call.name, compact(call.result))
