"""What a store remembers beside its journals, in one hidden file."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from filelock import FileLock
from pydantic import BaseModel, ConfigDict, NonNegativeFloat, ValidationError

from santoto.files import FileError

FILE_NAME = ".santoto.json"


class Whereabouts(BaseModel):
    """Where a model was last served, and what it was last called."""

    address_id: str | None
    labels: list[str | None]


class Notes(BaseModel):
    """No score depends on it, so a store without one still opens whole."""

    model_config = ConfigDict(ser_json_inf_nan="strings")

    format: Literal[1] = 1
    budget: NonNegativeFloat | None = None
    """The cap that was last given."""
    replayed: list[str] = []
    """Digests, each of a player's code and of the runs by other code that it has replayed."""
    whereabouts: dict[str, Whereabouts] = {}
    owners: dict[str, str] = {}
    """For runs whose options were masked as if they were keys, the options that claimed them."""


def read_notes(store: Path) -> Notes:
    """A store's notes, which are empty until it has something to remember."""
    path = store / FILE_NAME
    try:
        return Notes.model_validate_json(path.read_bytes()) if path.exists() else Notes()
    except ValidationError:
        raise FileError(f"{path}: damaged. Delete it, and give the budget again.") from None


@contextmanager
def edited_notes(store: Path) -> Iterator[Notes]:
    """The notes, to be changed and saved while no other process does so."""
    (locks := store / ".locks").mkdir(parents=True, exist_ok=True)
    with FileLock(locks / "notes"):
        notes = read_notes(store)
        yield notes
        draft = locks / "notes.new"
        draft.write_text(notes.model_dump_json(indent=1) + "\n", "utf-8")
        draft.replace(store / FILE_NAME)
