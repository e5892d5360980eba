"""Opening stored runs."""

from __future__ import annotations

import os
import re
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, TypeGuard

import pandas as pd

from santoto.files import FileError, decode
from santoto.store import journalfile, registry
from santoto.store.folders import journals_in
from santoto.store.header import Header, Key
from santoto.store.journalfile import Contents, Empty, Missing, NeverBegun
from santoto.store.merging import merge, successors
from santoto.store.run import Run
from santoto.store.runs import Runs, as_runs, described

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
DEFAULT_RULES = "classic"


def load(path: Paths, rules: Any = DEFAULT_RULES) -> Runs:
    """Open stored runs, and return them as `Runs`.

    - `path` is a store, a folder of stores, one file, or a list of these. A file may be a santoto
      journal, or a game recorded by the original SantotoBench.
    - `rules` says what to check the original's games against, since their files do not hold their
      rules. It is a name or a YAML file. Journals hold their own rules, and ignore it.

    Different games of one player on one seed count as repeats, and a copy counts once. A damaged
    file is named in a warning and in `runs.damaged`, and the others load. If `path` is that one
    file, it is an error.
    """
    store = Store.read(path, rules)
    if isinstance(path, str | os.PathLike) and Path(path).expanduser().is_file() and store.damaged:
        raise next(iter(store.damaged.values()))
    for error in store.damaged.values():
        warnings.warn(f"Skipped {error}", stacklevel=2)
    for copy, run in store.copies:
        warnings.warn(f"{copy.path} and {run.path} hold one run; it counts once.", stacklevel=2)
    return store.as_runs()


def loaded(given: object) -> Runs:
    """Runs from what `load` takes, or from anything that `as_runs` takes."""
    return load(given) if is_paths(given) else as_runs(given)


def is_paths(given: object) -> TypeGuard[Paths]:
    """Whether it is a path, or a list that starts with one."""
    first = given[0] if isinstance(given, list | tuple) and given else given
    return isinstance(first, str | os.PathLike)


@dataclass
class Store:
    """What some folders held when they were read."""

    runs: list[Run] = field(default_factory=list)
    copies: list[tuple[Run, Run]] = field(default_factory=list)
    damaged: dict[Path, FileError] = field(default_factory=dict)

    @classmethod
    def read(cls, paths: Paths, rules: Any = None) -> Store:
        """Read folders and files. Without `rules`, other tools' records are passed over."""
        runs: list[Run] = []
        missing: dict[Path, Missing] = {}
        damaged: dict[Path, FileError] = {}
        listed = _checked_paths(paths)
        for path in listed:
            for file in journals_in(path, missing) if path.is_dir() else [path]:
                try:
                    if run := _read(file, rules):
                        runs.append(run)
                except FileError as error:
                    damaged[file] = error
        if all(run.info.origin == "santoto" for run in runs):  # so `rules` went unused
            _refuse_a_store_as_rules(rules, listed)
        distinct, copies = merge(runs)
        return cls(distinct, copies, damaged | missing)

    @classmethod
    def at(cls, folder: Path) -> Store:
        """The journals of a store that is about to be written, and may not exist yet."""
        if os.path.lexists(folder) and not folder.is_dir():
            raise NotADirectoryError(f"{folder}: a store is a folder, and this is not one")
        return cls.read(folder) if folder.exists() else cls()

    def as_runs(self) -> Runs:
        """Its runs, in order."""
        reasons = {path: str(error) for path, error in self.damaged.items()}
        return Runs(sorted(self.runs, key=_sort_key), reasons)

    @cached_property
    def _by_key(self) -> dict[Key, Run]:
        renamed = successors(self.runs)
        known_anew = {
            (renamed[run.info.setup_id].setup_id, *run.info.key[1:]): run
            for run in self.runs
            if run.info.setup_id in renamed
        }
        return known_anew | {run.info.key: run for run in self.runs}

    def find(self, header: Header) -> Run | None:
        """The stored run that this header would buy again, however its file is named."""
        names = filter(None, [header.setup_id, header.former_setup_id])
        keys = ((name, header.occasion_id, header.repeat) for name in names)
        return next((self._by_key[key] for key in keys if key in self._by_key), None)

    def last_repeat(self, header: Header) -> int:
        """The highest repeat that this player has begun on this occasion, or else 0."""
        return max((key[2] for key in self._by_key if key[:2] == header.key[:2]), default=0)

    def place_for(self, header: Header, folder: Path) -> Path:
        """The file that holds this run or may be begun for it; or an error naming a damaged one."""
        if (run := self.find(header)) and run.path:
            return run.path
        # Its id may be another: format 1, or a task since relabelled, named it differently.
        stem = header.file_name.rpartition("_")[0] + "_"
        for path, error in self.damaged.items():
            known = _header_of(path)
            is_its_own = known.key == header.key if known else stem in path.name
            is_its_own = is_its_own or header.id in path.name
            # A script's game can be played again for nothing, and half a header held nothing.
            is_free = isinstance(error, Empty) and header.played_by == "script"
            if is_its_own and not (is_free or isinstance(error, NeverBegun)):
                raise DamagedRun(path, error)
        return folder / header.file_name


class DamagedRun(FileError):
    """The run that was asked for is stored, but cannot be read."""

    def __init__(self, path: Path, error: FileError) -> None:
        super().__init__(str(error))
        self.path = path


def _header_of(path: Path) -> Header | None:
    try:
        with path.open("rb") as file:
            line = file.readline(journalfile.MAX_JOURNAL_BYTES)
        return journalfile.parse(path, line, journalfile.parse_lines(path, line)).header
    except (OSError, FileError):
        return None


def _checked_paths(paths: Paths) -> list[Path]:
    is_one = isinstance(paths, str | bytes | Runs | pd.DataFrame) or not isinstance(paths, Iterable)
    listed: list[Any] = [paths] if is_one else list(paths)  # type: ignore[arg-type]
    if not listed:
        raise ValueError("The list of stores is empty.")
    if wrong := [each for each in listed if not isinstance(each, str | os.PathLike)]:
        raise TypeError(f"Expected a path or a list of paths, not {described(wrong[0])}.")
    found = [Path(each).expanduser() for each in listed]
    for path in found:
        if not path.exists():
            raise FileNotFoundError(f"{path}: no such store or file")
    return found


def _refuse_a_store_as_rules(rules: object, paths: list[Path]) -> None:
    """`load("mine", "theirs")` would leave the second store out without a word."""
    if not isinstance(rules, str | os.PathLike) or rules == DEFAULT_RULES:
        return
    path = Path(rules).expanduser()
    if path not in paths and (path.is_dir() or path.suffix == ".jsonl"):
        raise ValueError(
            f"The second argument is rules, but {str(rules)!r} is a store. "
            f"Give several stores as one list: {[*map(str, paths), str(rules)]}."
        )


def holds_a_run(path: Path) -> bool:
    """Whether a file begins like a journal, ours or the original's."""
    with path.open("rb") as file:
        return bool(re.match(r'\s*\{"type": ?"(header|meta)"', decode(file.read(100))))


def read_run(path: Path) -> Run:
    """One journal as a run, or a `FileError` that names it."""
    if run := _read(path, None):
        return run
    raise FileError(f"{path}: another tool's record, not a journal")


def _read(path: Path, rules: Any) -> Run | None:
    data = journalfile.read_bytes(path)
    if ends := journalfile.sealed_ends(data):
        return Run(*ends, path)
    lines = journalfile.parse_lines(path, data)
    if lines[0].get("type") != "header":
        for benchmark in map(registry.lookup, registry.names()):
            if benchmark.recognises(lines[0]):
                if rules is None:
                    return None
                return Run.of(Contents(*benchmark.read(path, lines, rules)), path)
    run = Run.of(journalfile.parse(path, data, lines), path)
    if run.status in ("finished", "invalid"):  # thousands of logs would fill the memory
        return run.without_log()
    with journalfile.naming(path):
        _ = run.summary  # so that a field that makes no sense names this file
    return run


def _sort_key(run: Run) -> tuple[str, str, str, int, int]:
    info = run.info
    return info.player, info.variant, info.subject or "", info.seed or 0, info.repeat
