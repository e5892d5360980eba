"""The games of a batch, as they stand."""

from __future__ import annotations

import math
from collections import Counter

from santoto.harness.runner import Batch
from santoto.harness.worklist import Entry
from santoto.stand.runs.header import StandHeader
from santoto.store.summary import joined
from santoto.views.templating import dollars, euros, render

MOST_ROWS = 12


def board(batch: Batch) -> str:
    """Totals, and a row for each game. If they do not all fit, those in play come first."""
    entries, budget = batch.entries, batch.gate.budget
    counts = Counter(entry.progress.status for entry in entries)
    figures = {"Finished": f"{counts['finished']} of {len(entries)}", "Playing": counts["playing"]}
    if any(entry.job.workloads for entry in entries):  # else nobody has added up the store
        figures["The store has cost"] = f"{dollars(budget.spent)} of {dollars(budget.limit)}"
    if len(entries) > MOST_ROWS:
        entries = sorted(entries, key=_playing_first_finished_last)
    rows = [_row(entry) for entry in entries[:MOST_ROWS]]
    left_out = len(entries) - len(rows)
    return render("progress.html", "board", figures=figures, rows=rows, left_out=left_out)


def _playing_first_finished_last(entry: Entry) -> int:
    return {"playing": 0, "finished": 2}.get(entry.progress.status, 1)


def _row(entry: Entry) -> list[object]:
    header, progress, run = entry.job.header, entry.progress, entry.run
    assert isinstance(header, StandHeader)
    rules, clock, cash = header.full_rules, progress.clock, progress.cash
    if progress.status == "finished" and run:
        clock, score = "closed", euros(run.score)
    else:
        if run and progress.status != "playing" and run.records:
            clock, cash = rules.time(len(run.records)), run.records[-1]["cash"]
        score = "–" if cash is None else f"{euros(cash - rules.cash)} so far"
    price_is_unknown = math.isnan(progress.spend.guess)
    cost = dollars(None if price_is_unknown else progress.spend.spent)
    stored = [] if not run or progress.status == "playing" else [run.reason, *run.doubts]
    note = progress.note or joined(stored)
    state = f"{progress.status}: {note}" if note else progress.status
    return [header.player, header.seed, clock or "–", score, cost, state]
