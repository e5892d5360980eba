"""Players that the kit does not run: people at the widgets, and code that drives an episode."""

from __future__ import annotations

import unicodedata
from pathlib import Path

from santoto.store.header import Header
from santoto.store.journal import FileJournal, Journal
from santoto.store.loading import Store
from santoto.types import Json


def person(name: str, **settings: object) -> Json:
    """A person's part of a run's identity."""
    return {"player": f"human/{name.strip()}", "kind": "human", "settings": settings}


def spelling_in(store: Store, name: str) -> str:
    """One spelling for a name, however its accents were typed: the store's, if it has one."""
    plain = unicodedata.normalize("NFC", name.strip())
    known = (run.player.removeprefix("human/") for run in store.runs)
    return next((each for each in known if unicodedata.normalize("NFC", each) == plain), plain)


def outsider(name: str, **settings: object) -> Json:
    """The same for code that calls `reset` and `step` itself."""
    return {"player": name.strip(), "kind": "external", "settings": settings}


def open_journal(header: Header, store: str | Path | None) -> Journal:
    """This run's journal in a store; without one, a new one in memory."""
    if store is None:
        return Journal(header)
    folder = Path(store).absolute()
    return FileJournal(Store.at(folder).place_for(header, folder), header)
