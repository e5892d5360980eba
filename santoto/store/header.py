"""A journal's first line: who played, on what occasion, and where the run came from."""

from __future__ import annotations

import re
from functools import cache
from importlib import metadata
from platform import python_version
from typing import Any, ClassVar, Literal, Self

from santoto.store.events import Line, now
from santoto.types import Json, digest

FORMAT = 2
PACKAGES = ("santoto", "numpy", "openai", "anthropic", "google-genai", "xai-sdk", "genai-prices")
PlayedBy = Literal["model", "script", "person", "external", "unknown"]
PLAYED_BY: dict[str, PlayedBy] = {
    "model": "model",
    "agent": "model",
    "baseline": "script",
    "scripted": "script",
    "human": "person",
    "branch": "person",
    "external": "external",
}
Key = tuple[str, str, int]


class Header(Line):
    """A benchmark extends this with the fields of its own occasions."""

    type: Literal["header"] = "header"
    format: int
    id: str
    """Names the file. Stored runs are found by `key`."""
    variant: str
    """The start of `setup_id`, except for a `participant`."""
    setup_id: str
    """A digest of who plays, and with what settings."""
    occasion_id: str
    """A digest of the seed and of all else that the player meets."""
    benchmark: str
    seed: int | None
    repeat: int
    player: str
    kind: str
    """What sort of player it is, such as `model`, `agent` or `baseline`."""
    played_by: PlayedBy
    origin: Literal["santoto", "original", "published"] = "santoto"
    start_turn: int = 0
    """Above 0, the turns before it were another run's."""
    settings: Json
    label: str | None = None
    """What tables call the player."""
    parameters: Json | None = None
    """What a user's player was given, as in `partial(code, n=3)`. Its digest covers them."""
    stands_in: bool = False
    """Whether a script sits where a model would."""
    prompt_name: str | None = None
    prompt_id: str | None = None
    """The stem of the user's prompt file, and a digest of its text."""
    prompt: str | None = None
    tools: list[Json] | None = None
    code: str | None = None
    """A digest of the user's code that began it. `settings` may name code that plays alike."""
    address_id: str | None = None
    """A digest of the addresses of the player's models."""
    model_labels: list[str] | None = None
    """The labels of an agent's models."""
    prices: Json | None = None
    """By model, the price that the user gave for it."""
    caveat: str | None = None
    adaptive: bool | None = None
    second_try: bool | None = None
    participant: str | None = None
    """The code of one of several people who count as one player, and share its `variant`."""
    day: int | None = None
    """Its place among that person's games, from 1."""
    consent: Json | None = None
    """When they agreed, and a digest of the text."""
    started: str
    versions: dict[str, str]

    # The fields that say who plays, in the order in which `setup_id` takes them.
    SETUP: ClassVar[tuple[str, ...]] = ("player", "kind", "settings", "prompt", "tools")
    # The fields that are only names, and may be revised, each with the id of what it names.
    # An early journal lacks `prompt_id`, so that is filled in first.
    NAMES: ClassVar[dict[str, str]] = {
        "label": "setup_id",
        "prompt_id": "setup_id",
        "prompt_name": "prompt_id",
    }

    @classmethod
    def new(cls, setup: Json, occasion: Json, **notes: Any) -> Self:
        """A header for a run that starts now.

        - `setup` has `player`, `kind`, `settings`, and whatever else makes it this player.
        - `occasion` has `benchmark`, `seed`, `repeat`, and whatever else the player meets.
        - `notes` are recorded, but are no part of the run's identity.
        """
        fields = {"format": FORMAT, "id": digest([setup, occasion]), **occasion, **setup}
        fields |= {"started": now(), "versions": _versions()}
        return cls(**fields | identity(setup, occasion) | notes)

    @property
    def key(self) -> Key:
        """Equal for runs that are the same, so that a store need not buy one twice."""
        return self.setup_id, self.occasion_id, self.repeat

    @property
    def model_name(self) -> str | None:
        """The model that played, or an agent's first."""
        is_model = self.played_by == "model" or self.stands_in
        return str(self.settings.get("model", self.player)) if is_model else None

    @property
    def models_asked(self) -> dict[str, list[str]]:
        """The models that it paid for, under the column that says who answered."""
        if self.played_by != "model" or self.origin != "santoto":
            return {}
        roles = self.settings.get("roles", {}).values()
        return {"answered_as": [str(self.model_name), *(role["model"] for role in roles)]}

    @property
    def subject(self) -> str | None:
        """What it was played on, where the seed alone does not say."""
        return None

    @property
    def last_turn(self) -> int | None:
        """The last turn of a run that cannot be played without calls. None if words may do."""
        return None

    @property
    def labels(self) -> list[str | None]:
        """What the user calls the player, and its models."""
        return [self.label, *(self.model_labels or [])]

    @property
    def file_name(self) -> str:
        """Legal on every system, and unique even where letter case is ignored."""
        names = [self.player, *filter(None, [self.participant, self.subject])]
        return f"{'_'.join(map(_legal, names))}_s{self.seed}_r{self.repeat}_{self.id}.jsonl"

    def changed(self, **fields: Any) -> Self:
        """A copy with some fields replaced."""
        return self.model_validate(self.as_json() | fields)

    def played_with(self, settings: Json) -> Self:
        """The same occasion, for a player with other settings."""
        if settings == self.settings:
            return self
        fields = self.fields | {"settings": settings}
        setup_id = digest({name: fields[name] for name in self.SETUP if fields[name] is not None})
        return self.changed(
            settings=settings,
            setup_id=setup_id,
            variant=setup_id[:6],
            id=digest([setup_id, self.occasion_id, self.repeat]),
        )

    @property
    def server_id(self) -> str:
        """What tells it from another model that is served under the same name."""
        return digest([self.address_id, self.labels])[:6]


def identity(setup: Json, occasion: Json) -> Json:
    """The fields of a header that follow from its setup and occasion."""
    setup_id = digest(setup)
    return {
        "variant": setup_id[:6],
        "setup_id": setup_id,
        "occasion_id": digest(occasion | {"repeat": None}),
        "played_by": PLAYED_BY.get(setup["kind"], "unknown"),
        "origin": "santoto",
        "start_turn": 0,
    }


@cache
def _versions() -> dict[str, str]:
    versions = {"python": python_version()}
    for package in PACKAGES:
        try:
            versions[package] = metadata.version(package)
        except metadata.PackageNotFoundError:
            continue
    return versions


def _legal(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "-", name).strip("-")[:40] or "unnamed"
