"""Whether a player's code still plays its stored runs. Nothing is sent or written."""

from __future__ import annotations

import itertools
import time
import warnings
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NoReturn

from santoto.harness.jobs import Fresh, Job, JobContext
from santoto.harness.players import fresh
from santoto.harness.session import Diverged
from santoto.models.access import Access
from santoto.models.adapter import Adapter
from santoto.models.model import Model
from santoto.store.events import bills_in
from santoto.store.header import Header
from santoto.store.journal import Journal
from santoto.store.naming import contest
from santoto.store.run import Run
from santoto.store.upgrading import records_names
from santoto.types import Json, digest

# Long enough for a rare draw to come up, and for a clock's second to pass.
SECONDS_OF_TRIES, FEWEST_TRIES = 1.2, 3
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


class _Over(BaseException):
    """Ends a replay, past the player's own `except Exception`."""


class _Tape(Journal):
    """A stored run, which ends the replay where the record does."""

    def __init__(self, run: Run) -> None:
        super().__init__(run.info)
        self.events = [event for event in run.read_log() if event.type != "end"]
        self.is_over = False

    def rewind(self) -> None:
        self._expect_the_record()

    def _end(self, *_: Any, **__: Any) -> NoReturn:
        self.is_over = True
        raise _Over

    append = check_room = end = _end


class _Unconnected(Adapter):
    """Keeps a history, and is never asked."""

    def _nothing(self, *_: Any, **__: Any) -> Any:
        return None

    open = exchange = charges = reply = _nothing


def first_difference(job: Job, run: Run, fresh: Fresh = fresh) -> str | None:
    """Where the job's player first acts otherwise than in this run, if it does."""
    tape, adapter = _Tape(run), _Unconnected(Model("local/none"), Access())
    adapters = [adapter] * (len(job.workloads) + 1)  # it may have had a user too
    where = ", ".join(filter(None, [run.info.subject, f"seed {run.seed}"]))
    try:
        job.play(JobContext(tape, adapters=adapters, fresh=fresh, is_replay=True))
    except _Over:
        pass
    except Diverged as divergence:
        return f"on {where}, {divergence.difference}"
    except (Exception, SystemExit) as error:
        if run.status == "finished" and not tape.is_over:
            return f"on {where}, it now raises {type(error).__name__}: {error}"
    return None


def by_chance(job: Job, differences: dict[Run, str], fresh: Fresh = fresh) -> Run | None:
    """A run from which the player differs in another way when tried again, as no edit would."""
    deadline, tries = time.monotonic() + SECONDS_OF_TRIES, 0
    while differences and (tries < FEWEST_TRIES or time.monotonic() < deadline):
        for run, difference in differences.items():
            if first_difference(job, run, fresh) != difference:
                return run
        tries += 1
    return None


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
