"""Changes to a store's runs that buy nothing: names, grades, prices, and scores taken back."""

from __future__ import annotations

from collections.abc import Sequence

from santoto.harness.repricing import PriceList
from santoto.models.adapter import Adapter
from santoto.store import registry
from santoto.store.events import ReplyEvent
from santoto.store.header import Header
from santoto.store.journal import FileJournal
from santoto.store.naming import renamings
from santoto.store.run import Run


def opened(run: Run) -> FileJournal:
    """A stored run's journal, for writing."""
    assert run.path is not None
    return FileJournal(run.path, run.info)


def revise(stored: Sequence[Run], wanted: Sequence[Header]) -> bool:
    """Bring labels and grading up to date, for every player alike. Says whether any changed."""
    revised = False
    for name in {header.benchmark for header in wanted}:
        benchmark, own = registry.lookup(name), [h for h in wanted if h.benchmark == name]
        runs = [run for run in stored if run.info.benchmark == name]
        headers = [run.info for run in runs]
        changes = list(benchmark.revisions(headers, own))
        # A journal of format 1 is not changed merely to note the names of files.
        changes += [
            (place, names)
            for place, names in renamings(headers, own)
            if headers[place].format > 1 or "label" in names
        ]
        # An older journal may have a score that it had no chance to earn.
        doubtful = (
            pair
            for pair in enumerate(runs)
            if pair[1].score is not None and pair[1].summary.get("caveat")
        )
        changes += [(i, {}) for i, run in doubtful if benchmark.cut_short(run.info, run.read_log())]
        for place, fields in changes:
            with opened(runs[place]) as journal:
                journal.revise(fields)
            revised = True
    return revised


def reprice(stored: Sequence[Run], prices: PriceList) -> bool:
    """Price the stored tokens again where a price has changed. Says whether any has."""
    repriced = False
    for run in stored:
        if costs := prices.corrected(run):
            with opened(run) as journal:
                journal.revise({"prices": prices.prices_for(run.info)}, costs)
            repriced = True
    return repriced


def take_back_spoilt_replies(run: Run, adapter: Adapter) -> bool:
    """Rewind a run to before its server's fault may have touched it. Says whether it had."""
    for place, event in enumerate(run.read_log()):
        is_its_reply = (
            isinstance(event, ReplyEvent) and adapter.served.items() <= (event.served or {}).items()
        )
        if is_its_reply and adapter.findings.spoils(event.at or "", event.fields["usage"]):
            with opened(run) as journal:
                journal.withdraw(str(adapter.findings.problem), spoilt_from=place)
            return True
    return False
