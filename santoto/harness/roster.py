"""Which stored runs are a player's own: by its settings, its server, and replaying its code."""

from __future__ import annotations

import warnings
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from santoto.harness.jobs import Job, note_states
from santoto.harness.replaying import Editions
from santoto.models.secrets import MASK
from santoto.store.header import Header
from santoto.store.loading import Store
from santoto.store.notes import Whereabouts, edited_notes, read_notes
from santoto.store.run import Run
from santoto.types import Json, digest

MET = ("language", "user")  # settings that say what a player meets, and not who it is
FOUND_HERE = ("code", "values", "server")


class Roster:
    """Gives each job the identity of the stored player that it is, or one of its own.

    Without `may_replay`, no code of the user's is run and nothing is written.
    """

    def __init__(self, stored: Store, folder: Path, may_replay: bool) -> None:
        self._folder, self._may_replay = folder, may_replay
        self._notes = read_notes(folder)
        self._editions = Editions(self._notes.replayed, may_replay)
        self._identities: dict[str, tuple[Json, str | None]] = {}
        self._claimed_now: set[str] = set()
        self._kin: dict[str, list[Run]] = defaultdict(list)
        for run in sorted(stored.runs, key=lambda run: run.info.started):
            self._kin[_family(run.info, run.info.settings)].append(run)

    def identified(self, jobs: Sequence[Job]) -> list[Job]:
        """The same jobs, with the headers that their runs are stored under."""
        by_player: dict[str, list[Job]] = defaultdict(list)
        keys = [_player_key(job.header) for job in jobs]
        for key, job in zip(keys, jobs, strict=True):
            if not job.is_identified and key not in self._identities:
                by_player[key].append(job)
        before = self._notes.model_copy(deep=True)
        rivals = [own[0].header for own in by_player.values()]
        try:
            for key, own in by_player.items():
                self._identities[key] = self._identify(own, rivals)
        finally:
            note_states(jobs)
        if self._may_replay and self._notes != before:
            self._save_notes()
        return [
            job if job.is_identified else _given(job, *self._identities[key])
            for key, job in zip(keys, jobs, strict=True)
        ]

    def _save_notes(self) -> None:
        with suppress(OSError), edited_notes(self._folder) as saved:  # it may be read-only
            saved.replayed = self._notes.replayed
            saved.whereabouts |= self._notes.whereabouts
            saved.owners |= self._notes.owners

    def _identify(self, jobs: list[Job], rivals: list[Header]) -> tuple[Json, str | None]:
        """The player's settings and label."""
        header = jobs[0].header
        settings, label, server = self._as_once_masked(header), header.label, None
        kin = self._kin[_family(header, settings)]
        if header.address_id and not header.stands_in:
            server, label = self._server(header, _family(header, settings), rivals)
        if server:
            settings = settings | {"server": server}
        if jobs[0].script:
            kin = [run for run in kin if run.info.settings.get("server") == server]
            settings = self._editions.settings_for(jobs, settings, kin, rivals)
        return settings, label

    def _as_once_masked(self, header: Header) -> Json:
        """Older runs may mask an option, such as `stop_token`. One player claims them."""
        own = _family(header, header.settings)
        if self._kin[own] or header.played_by != "model":
            return header.settings
        for family, kin in self._kin.items():
            stored = kin[0].info if kin else None
            if stored is None or stored.address_id or stored.player != header.player:
                continue
            if stored.benchmark != header.benchmark or not _is_masked(
                _own(stored.settings), _own(header.settings)
            ):
                continue
            if family not in self._notes.owners:
                self._notes.owners[family] = own
                self._claimed_now.add(family)
            if self._notes.owners[family] == own:
                return header.settings | _own(stored.settings)
            if family in self._claimed_now:
                raise ValueError(
                    f"The stored runs of {header.player} do not record the option in which two of "
                    "these players differ. First run the one that played them, alone."
                )
        return header.settings

    def _server(
        self, header: Header, family: str, rivals: list[Header]
    ) -> tuple[str | None, str | None]:
        """Which of the models under this name it is, and its label.

        It is a new one only if both its address and its label are new.
        """
        known = {
            run.info.settings.get("server"): Whereabouts(
                address_id=run.info.address_id, labels=run.info.labels
            )
            for run in self._kin[family]
        }
        for name, place in self._notes.whereabouts.items():
            its_family, _, marked = name.partition("/")
            if its_family == family and (name in self._claimed_now or (marked or None) in known):
                known[marked or None] = place
        taken = [
            r.labels for r in rivals if _family(r, r.settings) == _family(header, header.settings)
        ]
        same = [s for s, place in known.items() if place.labels == header.labels]
        same += [
            server
            for server, place in known.items()
            if place.address_id in (None, header.address_id) and place.labels not in taken
        ]
        server = same[0] if same else header.server_id if known else None
        label = header.label or (known[server].labels[0] if same else None)
        if same and known[server].address_id is None and label != known[server].labels[0]:
            warnings.warn(
                f"The stored runs of {header.player} record no address, so they are taken to be "
                f"those of {label}. If it is another model, play it into another store.",
                stacklevel=2,
            )
        name = f"{family}/{server or ''}"
        labels = [label, *header.labels[1:]]
        self._notes.whereabouts[name] = Whereabouts(address_id=header.address_id, labels=labels)
        self._claimed_now.add(name)
        return server, label


def _own(settings: Json) -> Json:
    return {name: value for name, value in settings.items() if name not in (*MET, *FOUND_HERE)}


def _family(header: Header, settings: Json) -> str:
    """Equal for players that differ at most in their code and their server."""
    return digest([header.benchmark, header.player, sorted(_own(settings).items())])


def _player_key(header: Header) -> str:
    found = [header.code, header.settings.get("values"), header.address_id, header.labels]
    return digest([_family(header, header.settings), found])


def _is_masked(stored: Any, given: Any) -> bool:
    if isinstance(stored, dict) and isinstance(given, dict) and stored.keys() == given.keys():
        return all(_is_masked(stored[name], given[name]) for name in stored)
    return bool(stored in (MASK, given))


def _given(job: Job, settings: Json, label: str | None) -> Job:
    header = job.header
    who = {name: value for name, value in settings.items() if name not in (*MET, "server")}
    met = {name: value for name, value in header.settings.items() if name in MET}
    server = {"server": settings["server"]} if "server" in settings else {}
    if who | met | server != header.settings:
        header = header.played_with(who | met | server)
    if label != header.label:
        header = header.changed(label=label)
    return replace(job, header=header, is_identified=True)
