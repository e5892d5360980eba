"""Changes to a store's runs that buy nothing: names, grades, prices, and scores taken back."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from santoto.models.access import address_id
from santoto.models.adapter import Adapter
from santoto.models.model import Model
from santoto.models.prices import STANDARD
from santoto.store import registry
from santoto.store.events import Bill, ReplyEvent, bills_in
from santoto.store.header import Header
from santoto.store.journal import FileJournal, unsaved
from santoto.store.loading import read_run
from santoto.store.naming import renamings
from santoto.store.run import Run
from santoto.store.summary import spent_in
from santoto.store.upgrading import records_names, served_of
from santoto.types import Json

Costs = list[tuple[float | None, float | None]]  # each bill's `cost_usd` and `estimate_usd`


def prices_of(models: Iterable[Model]) -> Json:
    """The prices that the user gave, as a header records them."""
    return {m.name: m.price.model_dump(exclude_none=True) for m in models if m.price is not None}


class PriceList:
    """The prices of one call's models. Each holds at that model's address and tier."""

    def __init__(self, models: Iterable[Model]) -> None:
        priced = [model for model in {id(m): m for m in models}.values() if model.has_price]
        self._given = prices_of(priced)
        self._models: dict[str, list[tuple[str, Model]]] = defaultdict(list)
        for model in priced:
            self._models[model.name].append((address_id(model), model))

    def spent_on(self, run: Run) -> float:
        """What a stored run counts against a budget."""
        costs = [run.summary["cost_usd"], run.summary.get("user_cost_usd", 0.0)]
        if corrected := self.corrected(run):
            return spent_in(
                bill.model_copy(update={"cost_usd": cost, "estimate_usd": estimate})
                for bill, (cost, estimate) in zip(bills_in(run.read_log()), corrected, strict=True)
            )
        return spent_in(run.read_log()) if None in costs else float(sum(costs))

    def corrected(self, run: Run) -> Costs | None:
        """The new costs of a run's bills, if any has changed."""
        names = {run.info.model_name, *(n for each in run.info.models_asked.values() for n in each)}
        if not any(self._may_have_changed(run, name) for name in self._models.keys() & names):
            return None
        bills = bills_in(run.read_log())
        costs = [self._priced(run, bill) for bill in bills]
        pairs = zip(bills, costs, strict=True)
        is_same = all(_close(b.cost_usd, c) and _close(b.estimate_usd, e) for b, (c, e) in pairs)
        return None if is_same else costs

    def _may_have_changed(self, run: Run, name: str) -> bool:
        then, now = (run.info.prices or {}).get(name), self._given.get(name)
        seat = "user_cost_usd" if name == run.info.settings.get("user") else "cost_usd"
        return then != now or (now is None and not run.summary[seat])

    def prices_for(self, header: Header) -> Json:
        """A corrected run's `prices`."""
        kept = {name: p for name, p in (header.prices or {}).items() if name not in self._models}
        return kept | self._given

    def _priced(self, run: Run, bill: Bill) -> tuple[float | None, float | None]:
        served, usage = bill.served or served_of(bill, run.info, run.summary), bill.usage or {}
        model = self._model_for(served)
        was_listed = bill.cost_usd and served["name"] not in (run.info.prices or {})
        if model is None or served.get("stated") or (model.price is None and was_listed):
            return bill.cost_usd, bill.estimate_usd
        if "estimated_in" in usage:
            return None, model.estimate(usage)
        return model.quote(usage, getattr(bill, "model", None), served).dollars, None

    def _model_for(self, served: Json) -> Model | None:
        found = [
            model
            for address, model in self._models.get(served["name"], [])
            if served.get("address_id", address) == address
            and tuple(served.get("asked_tier", STANDARD)) == model.asked_tier
        ]
        return found[0] if len({model.price for model in found}) == 1 else None


def _close(one: float | None, other: float | None) -> bool:
    if one is None or other is None:
        return one is other
    return math.isclose(one, other, rel_tol=1e-9, abs_tol=1e-12)


def opened(run: Run) -> FileJournal:
    """A stored run's journal, for writing."""
    assert run.path is not None
    return FileJournal(run.path, run.info)


def bring_up_to_date(stored: Sequence[Run], wanted: Sequence[Header], prices: PriceList) -> bool:
    """Save what an earlier call could not, and correct prices, names and grades.

    The runs of every player are treated alike. It says whether any changed.
    """
    runs = [_with_unsaved_replies(run) for run in stored]
    changed = runs != list(stored)
    for run, fields, costs in [*_repricings(runs, prices), *_revisions(runs, wanted)]:
        with opened(run) as journal:
            journal.revise(fields, costs)
        changed = True
    return changed


def _with_unsaved_replies(run: Run) -> Run:
    if not (run.path and unsaved(run.path)):
        return run
    opened(run).close()  # which writes them
    return read_run(run.path, like=run)


def _repricings(runs: Sequence[Run], prices: PriceList) -> Iterator[tuple[Run, Json, Costs]]:
    for run in runs:
        if costs := prices.corrected(run):
            yield run, {"prices": prices.prices_for(run.info)}, costs


def _revisions(stored: Sequence[Run], wanted: Sequence[Header]) -> Iterator[tuple[Run, Json, None]]:
    for name in {header.benchmark for header in wanted}:
        benchmark, own = registry.lookup(name), [h for h in wanted if h.benchmark == name]
        runs = [run for run in stored if run.info.benchmark == name]
        headers = [run.info for run in runs]
        for place, fields in benchmark.revisions(headers, own):
            yield runs[place], fields, None
        for place, names in renamings(headers, own):
            if "label" in names or records_names(headers[place]):
                yield runs[place], names, None
        for run in runs:  # an older journal may have a score that it had no chance to earn
            is_doubtful = run.score is not None and run.summary.get("caveat")
            if is_doubtful and benchmark.cut_short(run.info, run.read_log()):
                yield run, {}, None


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
