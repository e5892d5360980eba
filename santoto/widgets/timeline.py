"""One run, prepared for replay: its totals, its charts and an account of each turn."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import pandas as pd

from santoto.stand.analysis.yardstick import review
from santoto.stand.names import CAUSES, INGREDIENTS, PRODUCTS, STATIONS
from santoto.stand.prompts import Wording
from santoto.stand.record import report_after
from santoto.store.runs import Run
from santoto.types import SCRIPTED, USABLE, Json, compact
from santoto.widgets import charts
from santoto.widgets.charts import Axis, Series
from santoto.widgets.html import dollars, euros, fold, long_text, step, text, tiles
from santoto.widgets.scene import Moment, scene

# Each chart's title, and its series: label, column of the turns table, and style.
PANELS: dict[str, list[tuple[str, str, Any]]] = {
    "Cash, €": [("after the turn", "cash", "line")],
    "Revenue and spending, €": [("revenue", "revenue", "bars"), ("spent", "spent", "line")],
    "Prices, €": [(name, f"price_{name}", "line") for name in PRODUCTS],
    "Stock": [(name, f"stock_{name}", "line") for name in INGREDIENTS],
    "Customers": [("served", "served", "bars"), ("in the queue", "queue", "line")],
    "Tool calls": [("calls", "calls", "bars"), ("refused", "refused_calls", "crosses")],
}
ROLLOUTS = 300
COSTLY_EUROS = 10


class Timeline:
    """Everything is worked out here once, so that moving the clock is cheap."""

    def __init__(self, run: Run) -> None:
        self.run, self.rules, self.records, self.turns = run, run.rules, run.records, run.turns
        self.review: pd.DataFrame | None = None
        with suppress(ValueError):  # a game that our engine cannot continue can still be watched
            self.review = review(run, ROLLOUTS)
        self._events: dict[int | None, list[Json]] = defaultdict(list)
        for event in run.events:
            self._events[event.get("turn")].append(event)

    def heading(self, label: str) -> str:
        """Who played, and the totals."""
        row, run = self.run.row, self.run
        tokens = [row["tokens_in"], row["tokens_out"]]
        figures = {
            "Score": euros(run.score, 2) if run.status == "finished" else run.status,
            "Cost": dollars(row["cost_usd"]),
            "Tokens in / out": "unknown" if None in tokens else "{:,} / {:,}".format(*tokens),
            "Calls": f"{row['calls']} ({row['refused_calls']} refused)",
        }
        about = [
            f"seed {run.seed}",
            f"{row['rules']} rules",
            "a script" if row["kind"] in SCRIPTED else row["kind"],
        ]
        about += filter(
            None, [run.reason, row.get("caveat"), row.get("second_try") and "second try"]
        )
        prompt = run.header.get("prompt")
        return (
            f'<h3>{text(label)}</h3><span class="faint">{text(" · ".join(about))}</span>'
            f"{tiles(figures)}{fold('System prompt', long_text(prompt)) if prompt else ''}"
        )

    def charts(self, axis: Axis, beside: Sequence[Timeline]) -> str:
        """The day's charts, on scales shared with the runs `beside` it."""
        if self.turns.empty:
            return ""
        everyone = pd.concat([timeline.turns for timeline in beside])
        drawn = []
        for title, parts in PANELS.items():
            top = charts.round_up(max(2, everyone[[column for _, column, _ in parts]].max().max()))
            series = [
                Series(name, self.turns[column].tolist(), style) for name, column, style in parts
            ]
            drawn.append(charts.chart(title, series, axis, top))
        lost = [Series(cause, self.turns[f"lost_{cause}"].tolist()) for cause in CAUSES]
        lost = [series for series in lost if sum(series.values) > 0]
        note = "unknown" if self.turns["lost"].isna().any() else "for lack of" if lost else "none"
        drawn.insert(5, charts.strips("Lost customers", note, lost, axis, everyone["lost"].max()))
        if self.review is not None:
            regrets = pd.concat([t.review["regret"] for t in beside if t.review is not None])
            total = f"{euros(self.review['regret'].sum())} in all"
            series = [Series(total, self.review["regret"].tolist(), "bars")]
            top, low = charts.round_up(max(regrets.max(), 10)), min(regrets.min(), 0)
            drawn.append(charts.chart("Regret, €", series, axis, top, low))
        return "".join(drawn)

    def picture(self, turn: int) -> str:
        """The stand as that turn's sales end."""
        if turn >= len(self.records):
            return '<p class="faint">This turn was not played.</p>'
        record = self.records[turn]
        moment = Moment(
            roster={int(worker): task for worker, task in record["roster"].items()},
            trips=[trip | {"back": self.rules.time(trip["due"])} for trip in record["trips"]],
            stock=record["stock"],
            prices=record["prices"],
            served=sum(record["served"].values()),
            queue=record["queue"],
            gave_up=sum(record["lost"].values()) if "lost" in record else None,
            limits=record.get("waiting", {}),
        )
        money = f"Cash <b>{euros(record['cash'], 2)}</b>, after taking {euros(record['revenue'])}."
        return f"{scene(self.rules, moment)}<p>{money} {text(limit(record))}</p>"

    def account(self, turn: int) -> str:
        """What the player was told, thought and did."""
        events = self._events.get(turn, [])
        steps = [entry for event in events for entry in _steps(event)]
        unrecorded = not any(event["type"] == "message" for event in events)
        if unrecorded and turn < len(self.records) and "lost" in self.records[0]:
            told = Wording(self.rules.briefing).report(
                report_after(self.rules, self.records[:turn], self.records[0].get("forecast"))
            )
            label = "Told (in our words)" if self.run.header["kind"] == "published" else "Told"
            steps.insert(0, step("told", label, text(told)))
        if self.review is not None and turn < len(self.review):
            row = self.review.iloc[turn]
            label = f"Regret {euros(row['regret'])} ± {row['regret_error']:.0f}"
            steps.insert(0, step("", label, text(row["advice"])))
        return f'<div class="log" tabindex="0" aria-label="This turn">{"".join(steps)}</div>'

    def next_turn(self, after: int, marked: Sequence[object]) -> int | None:
        """The next marked turn, going round to the start of the day."""
        turns = [turn for turn, mark in enumerate(marked) if mark]
        return next((turn for turn in turns if turn > after), turns[0] if turns else None)

    @property
    def stock_outs(self) -> list[bool]:
        """The turns in which an ingredient ran out that had not in the turn before."""
        out = [set(record.get("ran_out", ())) for record in self.records]
        return [bool(now - before) for before, now in zip([set(), *out], out, strict=False)]

    @property
    def refusals(self) -> list[bool]:
        """The turns with a refused call."""
        return [count > 0 for count in self.turns.get("refused_calls", [])]

    @property
    def costly(self) -> list[bool]:
        """The costliest fifth of the turns, where their regret is clear."""
        if self.review is None:
            return []
        regret = self.review["regret"]
        clear = regret - 2 * self.review["regret_error"] > 0
        return list(clear & (regret >= max(COSTLY_EUROS, regret.quantile(0.8))))

    @property
    def worst_loss(self) -> list[bool]:
        """The turns in which the most customers gave up."""
        lost = self.turns.get("lost", pd.Series())
        return [0 < count == lost.max() for count in lost]


def limit(record: Json) -> str:
    """What held sales back in a turn."""
    if "waiting" not in record:
        return "What limited sales is unknown, since this game is unverified."
    if not record["waiting"]:
        return "Nobody was left waiting, so only demand limited sales."
    worst_first = sorted(record["waiting"].items(), key=lambda item: -item[1])
    reasons = (
        f"{count} waited for {'the ' * (cause in STATIONS)}{cause}" for cause, count in worst_first
    )
    return f"Sales were limited: {', '.join(reasons)}."


def _steps(event: Json) -> list[str]:
    if event["type"] == "message":
        return [step("told", "Told", long_text(event["text"]))]
    if event["type"] == "reply":
        parts = {"Reasoning": event.get("reasoning"), "Said": event.get("text")}
        steps = [step("", label, long_text(part)) for label, part in parts.items() if part]
        if event.get("outcome", "ok") not in USABLE:
            steps.append(step("refused", "✕ Reply not used", text(event["outcome"])))
        return steps
    if event["type"] != "call":
        return []
    arguments, result = event["arguments"] or "", event["result"]
    shown = arguments if isinstance(arguments, str) else compact(arguments)
    call = f"<code><b>{text(event['name'])}</b> {long_text(shown)}</code>"
    answer = f'<br><code class="faint">→ {long_text(compact(result))}</code>'
    if event.get("forced"):
        return [step("refused", "✕ Ended for the player", call)]
    return [
        step("call", "Call", call + answer)
        if result.get("ok")
        else step("refused", "✕ Refused", call + answer)
    ]
