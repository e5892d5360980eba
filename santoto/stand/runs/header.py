"""The first line of a game's journal."""

from __future__ import annotations

import json
from functools import lru_cache
from typing import Any

from santoto.stand.rules import Rules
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
        rules = _rules(compact(self.rules_data))
        seed = self.seed if self.day_seed is None else self.day_seed
        return _drawn(compact(self.rules_data), seed) if rules.varied else rules


@lru_cache(maxsize=64)
def _rules(data: str) -> Rules:
    return Rules(**json.loads(data))


@lru_cache(maxsize=64)
def _drawn(data: str, seed: int) -> Rules:
    return _rules(data).on(seed)


def stand_header(setup: Json, rules: Rules, seed: int, repeat: int, **notes: Any) -> StandHeader:
    """A header for a game that starts now."""
    occasion: Json = {"benchmark": "stand", "rules": rules.name, "rules_id": digest(rules.changes)}
    occasion |= {"seed": seed, "repeat": repeat}
    if "start_id" in notes:
        occasion["start_id"] = notes["start_id"]
    return StandHeader.new(
        setup, occasion, rules_data=rules.undrawn.model_dump(mode="json"), **notes
    )


def upgraded(header: Json) -> Json:
    """A header of format 1, with the fields that were added since."""
    setup = {name: header[name] for name in StandHeader.SETUP if name in header}
    occasion = {name: header[name] for name in ("benchmark", "rules", "rules_id", "seed", "repeat")}
    added = identity(setup, occasion)
    if header["kind"] == "branch":
        added["start_turn"] = header["settings"]["turn"]
    if header["player"] == REHEARSAL:
        added |= REHEARSAL_NOTES
    return header | added
