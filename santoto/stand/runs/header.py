"""The first line of a game's journal."""

from __future__ import annotations

import json
from contextlib import suppress
from functools import lru_cache
from typing import Any

from pydantic_core import to_json

from santoto.stand.rules import Rules
from santoto.store.events import CallEvent, EndEvent, Event, TurnEvent, only
from santoto.store.header import Header, identity
from santoto.types import Json, compact, digest

# The rehearsal sits where a model would, and its id says so; but it is a script.
REHEARSAL = "local/scripted-rehearsal"
REHEARSAL_NOTES = {
    "kind": "scripted",
    "played_by": "script",
    "stands_in": True,
    "caveat": "a script standing in for a model, at a pretend cost",
}


class StandHeader(Header):
    rules: str
    """Their name."""
    rules_id: str
    """A digest of how they differ from `classic`."""
    rules_data: Any
    rules_label: str | None = None
    """The stem of their file."""
    start: str | None = None
    """In words, the position that it continues from."""
    start_id: str | None = None
    start_data: Json | None = None
    """The `calls` and `arrivals` of each turn before that position."""
    day_seed: int | None = None
    """The seed that drew the kind of day, where that need not be `seed`."""

    NAMES = Header.NAMES | {"rules_label": "rules_id", "start": "start_id"}

    @property
    def last_turn(self) -> int:
        return self.full_rules.turns - 1

    @property
    def full_rules(self) -> Rules:
        """The rules that the game is played under, with the figures of its own fair."""
        data, seed = to_json(self.rules_data), self.seed if self.day_seed is None else self.day_seed
        return _drawn(data, seed) if _rules(data).varied else _rules(data)

    @property
    def rules_changes(self) -> str | None:
        """How they differ from `classic`, as JSON."""
        return _changes(to_json(self.rules_data), self.rules)


@lru_cache(maxsize=64)
def _rules(data: bytes) -> Rules:
    return Rules(**json.loads(data))


@lru_cache(maxsize=64)
def _drawn(data: bytes, seed: int) -> Rules:
    return _rules(data).on(seed)


@lru_cache(maxsize=64)
def _changes(data: bytes, name: str) -> str | None:
    with suppress(ValueError):  # `verify` names such a file, and the others still load
        if (rules := _rules(data)).name == name:
            return compact(rules.changes)
    return None


def stand_header(setup: Json, rules: Rules, seed: int, repeat: int, **notes: Any) -> StandHeader:
    """A header for a game that starts now."""
    occasion: Json = {"benchmark": "stand", "rules": rules.name, "rules_id": digest(rules.changes)}
    occasion |= {"seed": seed, "repeat": repeat}
    if "start_id" in notes:
        occasion["start_id"] = notes["start_id"]
    return StandHeader.new(
        setup, occasion, rules_data=rules.undrawn.model_dump(mode="json"), **notes
    )


def start_fields(name: str, rules: Rules, day_seed: int, past: Json) -> Json:
    """What a header needs in order to go on from the `calls` and `arrivals` of another's turns."""
    turn = len(past["calls"])
    if turn == 0:  # which is a whole day like any other
        return {}
    return {
        "start": f"{name}, from {rules.time(turn)}",
        "start_id": digest([day_seed, past]),
        "start_turn": turn,
        "start_data": past,
        "day_seed": day_seed,
    }


def upgraded(header: Json, events: list[Event]) -> Json:
    """An older header, with the fields that were added since."""
    if header["kind"] == "branch":
        header = header | _as_a_start(header, events)
    elif header["format"] > 1:
        return header
    setup = {name: header[name] for name in StandHeader.SETUP if name in header}
    names = ("benchmark", "rules", "rules_id", "seed", "repeat", "start_id")
    added = identity(setup, {name: header[name] for name in names if name in header})
    if header["player"] == REHEARSAL:
        added |= REHEARSAL_NOTES
    return header | added | {"start_turn": header.get("start_turn", 0)}


def _as_a_start(branch: Json, events: list[Event]) -> Json:
    """A person's take-over once began with a copy of the other's calls, as if they were its own."""
    copied = only(TurnEvent, events)[: branch["settings"]["turn"]]
    calls: list[list[Any]] = [[] for _ in copied]
    for call in (call for call in only(CallEvent, events) if call.turn < len(copied)):
        call.inherited = True
        if call.name != "end_turn":
            calls[call.turn].append([call.name, call.arguments])
    for end in only(EndEvent, events):
        end.summary = {"score": end.summary["score"]}  # the rest counted those calls
    past = {"calls": calls, "arrivals": [turn.record["arrivals"] for turn in copied]}
    name = f"{branch['settings']['of']}, seed {branch['seed']}"
    rules = _rules(to_json(branch["rules_data"]))
    day_seed: Any = branch.get("day_seed", branch["seed"])
    start = start_fields(name, rules, day_seed, past) or {"second_try": True}
    return {"kind": "human", "settings": {}, "start_turn": 0} | start
