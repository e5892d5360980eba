"""Which stored runs are a player's own: by its settings, its server, and replaying its code."""

from __future__ import annotations

import itertools
import warnings
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from santoto.harness.jobs import Job, note_states
from santoto.harness.replaying import by_chance, first_difference
from santoto.models.secrets import MASK
from santoto.store.events import bills_in
from santoto.store.header import Header
from santoto.store.loading import Store
from santoto.store.naming import contest
from santoto.store.notes import Whereabouts, edited_notes, read_notes
from santoto.store.run import Run
from santoto.store.upgrading import records_names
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


FEWEST_REPLAYED = 3
MOST_REMEMBERED = 200
CHANGED = (
    "{name} no longer plays as its stored runs did: {difference}. Nothing was bought. Undo the "
    "change, perhaps to a file or a variable that it reads. Or, to buy its games as a new "
    "player's, give it a version that it has not had, as in {name}.version = {version!r}."
)
UNCHECKED = (
    "{} plays otherwise at each try, so only an edit to its code can be seen. Have it draw from "
    ".rng, or give it a new version whenever a file that it reads changes."
)
Edition = tuple[str | None, str | None]  # the `code` and `values` in a player's settings


class Editions:
    """The digest finds a player's likely runs, and replaying them decides."""

    def __init__(self, replayed: list[str], may_replay: bool) -> None:
        self._replayed, self._may_replay = replayed, may_replay
        self._taken: set[int] = set()  # the ids of runs that a player of this call has

    def settings_for(
        self, jobs: list[Job], given: Json, kin: Sequence[Run], rivals: list[Header]
    ) -> Json:
        """The settings of the stored edition that these jobs' player is, or else of a new one."""
        job, header = jobs[0], jobs[0].header
        runs, settings = defaultdict(list), {}
        for run in kin:
            if run.info.parameters == header.parameters or not records_names(run.info):
                runs[_edition(run.info.settings)].append(run)
                settings[_edition(run.info.settings)] = run.info.settings
        by_size = sorted(runs, key=lambda each: -sum(r.status == "finished" for r in runs[each]))
        free = [each for each in by_size if id(runs[each][0]) not in self._taken]
        own = [each for each in free if self._is_own(header, each, runs[each])]
        others = [
            each
            for each in free
            if each not in own and any(map(_counts, runs[each]))
            if not any(
                self._is_own(rival, each, runs[each]) for rival in rivals if _alike(rival, header)
            )
        ]
        if self._may_replay:
            found = self._replayed_by(jobs, runs, own, others)
        else:
            found = own[0] if own else None
        if found:
            self._taken.update(map(id, runs[found]))
            return settings[found]
        used = {_edition(run.info.settings) for run in kin}
        if _edition(given) not in used:
            return given
        codes = (digest([job.header.code, number]) for number in itertools.count())
        return given | {"code": next(c for c in codes if (c, given.get("values")) not in used)}

    def _is_own(self, header: Header, edition: Edition, runs: list[Run]) -> bool:
        """Whether it goes by this player's digest or version, or this very code has played it."""
        is_named = edition == _edition(header.settings)
        has_played = any(run.info.code == header.code for run in runs)
        return is_named or has_played or _token(header, runs) in self._replayed

    def _replayed_by(
        self,
        jobs: list[Job],
        runs: dict[Edition, list[Run]],
        own: list[Edition],
        others: list[Edition],
    ) -> Edition | None:
        job, header = jobs[0], jobs[0].header
        misses: dict[Edition, tuple[Run, str]] = {}
        for edition in [*own, *others]:
            checked = self._to_check(jobs, runs[edition])
            found = ((run, why) for run in checked if (why := first_difference(job, run)))
            if not (miss := next(found, None)):
                self._remember(header, runs[edition])
                return edition
            misses[edition] = miss
        # Code that is not repeatable differs from its own runs too, and is still the same player.
        unedited = dict(misses[each] for each in own if misses[each][0].info.code == header.code)
        if run := by_chance(job, unedited):
            warnings.warn(UNCHECKED.format(header.player), stacklevel=2)
            return next(each for each in own if misses[each][0] is run)
        if misses and header.kind == "agent":
            difference = job.without_keys(next(iter(misses.values()))[1])
            if own:
                version = f"{header.settings.get('version', 1)}b"
                raise ValueError(
                    CHANGED.format(name=header.player, difference=difference, version=version)
                )
            warnings.warn(
                f"{header.player} was edited, so it is a new player: {difference}.", stacklevel=2
            )
        return None

    def _to_check(self, jobs: list[Job], runs: list[Run]) -> list[Run]:
        """All that other code played, and one of its own for each set of rules, prompt or task."""
        header = jobs[0].header
        asked = {job.header.occasion_id for job in jobs}
        is_known = _token(header, runs) in self._replayed
        runs = sorted(_evidence(header, runs), key=lambda run: run.info.occasion_id not in asked)
        kinds = {_kind(run.info): run for run in reversed(runs) if run.info.occasion_id in asked}
        foreign = [] if is_known else [run for run in runs if run.info.code != header.code]
        return list(dict.fromkeys([*runs[:FEWEST_REPLAYED], *kinds.values(), *foreign]))

    def _remember(self, header: Header, runs: list[Run]) -> None:
        is_shared = any(run.info.code != header.code for run in runs)
        if is_shared and (token := _token(header, runs)) not in self._replayed:
            self._replayed[:] = [*self._replayed, token][-MOST_REMEMBERED:]


def _edition(settings: Json) -> Edition:
    return settings.get("code"), settings.get("values")


def _alike(rival: Header, header: Header) -> bool:
    return rival is not header and rival.player == header.player and rival.code != header.code


def _kind(header: Header) -> tuple[object, ...]:
    return header.setup_id, header.subject, contest(header)


def _evidence(header: Header, runs: list[Run]) -> list[Run]:
    """The finished runs, and paid ones that would be resumed. A version may mend the latter."""
    has_finished = any(run.status == "finished" for run in runs)
    if "version" in header.settings and has_finished:
        return [run for run in runs if run.status == "finished"]
    return list(filter(_counts, runs))


def _counts(run: Run) -> bool:
    """Whether it has a score or a paid reply."""
    if run.status == "finished":
        return True
    return any(bill.type in ("ask", "user_reply") for bill in bills_in(run.read_log()))


def _token(header: Header, runs: list[Run]) -> str:
    """Stands for this code's having replayed those of the runs that it did not play."""
    return digest([header.code, sorted(r.info.id for r in runs if r.info.code != header.code)])
