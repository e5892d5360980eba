"""Changes to a store's runs that buy nothing: names, grades, prices, and scores taken back."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from santoto.models.access import address_id
from santoto.models.adapter import Adapter
from santoto.models.model import Model
from santoto.models.prices import STANDARD, tier_in
from santoto.store import registry
from santoto.store.events import Bill, ReplyEvent, bills_in
from santoto.store.header import Header
from santoto.store.journal import FileJournal
from santoto.store.naming import renamings
from santoto.store.run import Run
from santoto.store.summary import spent_in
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
        served, usage = bill.served or _as_served(run, bill), bill.usage or {}
        model = self._model_for(served)
        was_listed = bill.cost_usd and served["name"] not in (run.info.prices or {})
        if model is None or served.get("stated") or (model.price is None and was_listed):
            return bill.cost_usd, bill.estimate_usd
        if "estimated_in" in usage:
            return None, model.estimate(usage)
        return model.cost_as_served(usage, getattr(bill, "model", None), served), None

    def _model_for(self, served: Json) -> Model | None:
        found = [
            model
            for address, model in self._models.get(served["name"], [])
            if served.get("address_id", address) == address
            and tuple(served.get("asked_tier", STANDARD)) == model.asked_tier
        ]
        return found[0] if len({model.price for model in found}) == 1 else None


def _as_served(run: Run, bill: Bill) -> Json:
    """The `served` of a bill in an older journal, which has none."""
    header = run.info
    settings = header.settings.get("roles", {}).get(getattr(bill, "asked", None), header.settings)
    name = settings.get("model", header.player)
    if bill.seat == "user_reply":
        name, settings = header.settings["user"], header.fields["user_settings"]
    # Only xAI and gateways stated their bills. A surcharge is recorded only in words.
    is_stated = name.startswith("xai/") or getattr(bill, "host", None)
    has_surcharge = re.search(r"tier|region", run.summary.get("caveat") or "")
    return {
        "name": name,
        "asked_tier": tier_in(settings.get("options")) or STANDARD,
        "stated": bill.cost_usd and (is_stated or has_surcharge),
    }


def _close(one: float | None, other: float | None) -> bool:
    if one is None or other is None:
        return one is other
    return math.isclose(one, other, rel_tol=1e-9, abs_tol=1e-12)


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
