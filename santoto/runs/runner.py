"""Playing a grid of runs into a store."""

from __future__ import annotations

import numbers
import traceback
import warnings
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from tqdm.auto import tqdm

from santoto.files import FileError
from santoto.runs.journal import Journal, Locked, file_name
from santoto.runs.results import Run, Runs
from santoto.runs.store import read_run
from santoto.stand.game import checked_seed
from santoto.types import Json


@dataclass(frozen=True)
class Job:
    """One run to be played: its header, and what plays it into its journal."""

    header: Json
    play: Callable[[Journal], None]


def as_list(players: object) -> list[object]:
    """One player or several, as a list."""
    several = isinstance(players, Iterable) and not isinstance(players, str)
    found = list(players) if several and not callable(players) else [players]  # type: ignore
    if not found:
        raise ValueError("Name at least one player.")
    return found


def checked_seeds(seeds: Iterable[int] | int) -> list[int]:
    """One seed or several, each once."""
    given = seeds if isinstance(seeds, Iterable) and not isinstance(seeds, str) else [seeds]
    found = list(dict.fromkeys(checked_seed(seed) for seed in given))
    if not found:
        raise ValueError("Give at least one seed, such as seeds=range(10).")
    return found


def checked_repeats(repeats: int) -> int:
    """`repeats`, or an error."""
    if not isinstance(repeats, numbers.Integral) or repeats < 1:
        raise ValueError(f"repeats is a whole number, 1 or more, not {repeats!r}.")
    return int(repeats)


def describe(error: BaseException) -> str:
    """What went wrong and where, without this machine's paths."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}: {error} (in {frame.name}, line {frame.lineno})"


def execute(jobs: list[Job], store: Path, progress: bool) -> Runs:
    """Play whatever the store does not yet hold, and return all the jobs' runs."""
    jobs = list({job.header["id"]: job for job in jobs}.values())
    runs, damaged = [], {}
    for job in tqdm(jobs, unit="run", disable=not progress):
        path = store / file_name(job.header)
        try:
            with Journal(store, job.header) as journal:
                if not journal.ended:
                    try:
                        job.play(journal)
                    except Exception as error:
                        journal.stop("failed", describe(error))
            runs.append(read_run(path))
        except Locked as error:
            runs.append(Run(job.header, {"reason": str(error)}, None, []))
        except FileError as error:
            damaged[path] = str(error)
            warnings.warn(f"Skipped {error}", stacklevel=3)
    reasons = Counter((run.status, run.row["reason"]) for run in runs if run.status != "finished")
    for (status, reason), count in reasons.items():
        warnings.warn(f"{count} run(s) {status}: {reason}", stacklevel=3)
    return Runs(runs, damaged)
