"""Older journals, brought up to date in memory as they are read. Their files are not changed."""

from __future__ import annotations

import re
from collections.abc import Iterable

from santoto.models.prices import STANDARD, tier_in
from santoto.models.secrets import without_keys
from santoto.store import registry
from santoto.store.events import Bill, EndEvent, Event
from santoto.store.header import Header
from santoto.store.summary import COSTS, ESTIMATES, TOKENS, summarise
from santoto.types import Json


def is_outdated(first: Json, end: EndEvent) -> bool:
    """Whether a journal's first and last lines lack something that its other lines hold."""
    summary, benchmark = end.summary, registry.lookup(first["benchmark"])
    # One lost request once left a whole cost unknown.
    is_unknown = any(summary.get(n, 0) is None for n in ("tokens_in", "tokens_out", *COSTS[1:]))
    lacks_a_cost = is_unknown and summary.keys().isdisjoint(ESTIMATES)
    lacks_a_column = end.status == "finished" and not summary.keys() >= {*benchmark.later_columns}
    return (
        first["format"] == 1
        or first["kind"] == "branch"
        or lacks_a_column
        or (lacks_a_cost and first["kind"] != "external")
    )


def upgraded_header(first: Json, history: list[Event]) -> Json:
    """A first line of any age, with today's fields."""
    if first["format"] == 1:  # which masked fewer keys
        first = first | {
            name: first[name] | {"options": without_keys(first[name]["options"])}
            for name in ("settings", "user_settings")
            if "options" in first.get(name, {})
        }
    return dict(registry.lookup(first["benchmark"]).upgrade(first, history))


def fill_in(end: EndEvent, header: Header, events: list[Event]) -> None:
    """Add to an outdated last line what follows from the others. What it records stands."""
    derived = summarise(header, events, end.status)
    for name, value in derived.items():
        is_unknown = name in (*COSTS, *TOKENS) and end.summary.get(name) is None
        if is_unknown or name not in end.summary:
            end.summary[name] = value


def records_names(header: Header) -> bool:
    """Whether it has the names of files and a player's `parameters`, if there were any."""
    return header.format > 1


def is_sealed_whole(header: Header) -> bool:
    """Whether the checksum covers the last line too. If not, the result is worked out again."""
    return header.format > 1


def later_identities(headers: Iterable[Header]) -> dict[str, Json]:
    """By a player's id in format 1, who it is in the later headers that name that id."""
    fields = ("setup_id", "variant", "settings", "parameters")
    return {
        former: {name: getattr(header, name) for name in fields}
        for header in headers
        if (former := (header.model_extra or {}).get("former_setup_id"))
    }


def served_of(bill: Bill, header: Header, summary: Json) -> Json:
    """The `served` of a bill that has none."""
    settings = header.settings.get("roles", {}).get(getattr(bill, "asked", None), header.settings)
    name = settings.get("model", header.player)
    if bill.seat == "user_reply":
        name, settings = header.settings["user"], header.fields["user_settings"]
    # Only xAI and gateways stated their bills. A surcharge is recorded only in words.
    is_stated = name.startswith("xai/") or getattr(bill, "host", None)
    has_surcharge = re.search(r"tier|region", summary.get("caveat") or "")
    return {
        "name": name,
        "asked_tier": tier_in(settings.get("options")) or STANDARD,
        "stated": bill.cost_usd and (is_stated or has_surcharge),
    }
