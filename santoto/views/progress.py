"""The games of a batch, as they stand."""

from __future__ import annotations

import math
from collections import Counter

from santoto.harness.runner import Batch, Entry
from santoto.store.summary import joined
from santoto.views.formats import dollars, euros
from santoto.views.templating import render

MOST_ROWS = 15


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
    header, progress = entry.job.header, entry.progress
    if progress.status == "finished" and entry.run:
        clock = "closed"
        cash = euros(entry.run.rules.cash + (entry.run.score or 0))
    else:
        clock = progress.clock or "–"
        cash = euros(progress.cash)
    price_is_unknown = math.isnan(progress.spend.guess)
    cost = dollars(None if price_is_unknown else progress.spend.spent)
    note = progress.note or joined(entry.run.doubts if entry.run else [])
    state = f"{progress.status}: {note}" if note else progress.status
    return [header.player, header.seed, clock, cash, cost, state]
