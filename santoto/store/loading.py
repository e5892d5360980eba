"""Finding stored runs, and opening them."""

from __future__ import annotations

import os
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path, PurePosixPath
from typing import Any, TypeGuard

from santoto.arguments import described, listed
from santoto.files import FileError, decode
from santoto.store import journalfile, registry
from santoto.store.events import Event
from santoto.store.header import Header, Key
from santoto.store.journalfile import Contents, Empty, Missing, NeverBegun
from santoto.store.merging import merge
from santoto.store.run import Run
from santoto.store.runs import Runs, as_runs

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
DEFAULT_RULES = "classic"
_STAND_INS = [
    re.compile(r"\.?([^._].*_s\d+_r\d+_[0-9a-f]{12}\.jsonl)\..+"),  # our name, and any ending
    # A cloud drive's placeholder or a compressed file, for a renamed journal or for a folder.
    re.compile(r"\.?([^.].*\.jsonl)\.(?:icloud|nextcloud|owncloud|cloud|gz|bz2|xz|zst)"),
    re.compile(r"\.([^.]+)\.icloud"),
    re.compile(r"(.+)\.cloudf"),
]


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
        given = _existing(paths)
        for path in given:
            for file in journals_in(path, missing) if path.is_dir() else [path]:
                try:
                    if run := _read(file, rules):
                        runs.append(run)
                except FileError as error:
                    damaged[file] = error
        if all(run.info.origin == "santoto" for run in runs):  # so `rules` went unused
            _refuse_a_store_as_rules(rules, given)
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
        return {run.info.key: run for run in self.runs}

    def find(self, header: Header) -> Run | None:
        """The stored run that this header would buy again, however its file is named."""
        return self._by_key.get(header.key)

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


def _existing(paths: Paths) -> list[Path]:
    given = listed(paths, "path")
    if not all(isinstance(each, str | os.PathLike) for each in given) or hasattr(paths, "iloc"):
        raise ValueError(f"path should be a path or a list of paths, not {described(paths)}.")
    found = [Path(each).expanduser() for each in given]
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


def read_run(path: Path, like: Run | None = None) -> Run:
    """One journal as a run, or a `FileError` that names it.

    If a merge showed `like`, an earlier reading of it, as another repeat or player, it stays so.
    """
    if not (run := _read(path, None)):
        raise FileError(f"{path}: another tool's record, not a journal")
    if like is None or like is like.stored:
        return run
    shown, stored = like.info.as_json(), like.stored.info.as_json()
    return run.shown_as(**{name: new for name, new in shown.items() if new != stored.get(name)})


def _read(path: Path, rules: Any) -> Run | None:
    data = journalfile.read_bytes(path)
    if ends := journalfile.sealed_ends(data):
        return Run(*ends, path)
    if journalfile.CHECKSUM_FIELD in data[-30:]:
        return Run(*_checked_ends(path, zlib.crc32(data)), path)
    lines = journalfile.parse_lines(path, data)
    if lines[0].get("type") != "header":
        for benchmark in map(registry.lookup, registry.names()):
            if benchmark.recognises(lines[0]):
                if rules is None:
                    return None
                return Run.of(Contents(*benchmark.read(path, lines, rules)), path)
    run = Run.of(journalfile.parse(path, data, lines), path)
    with journalfile.naming(path):
        _ = run.summary  # so that a field that makes no sense names this file
    return run


@lru_cache(maxsize=20_000)  # about 10 kB each
def _checked_ends(path: Path, checksum: int) -> tuple[Header, Event]:
    """The ends of an outdated or revised journal. Thousands of whole logs would fill the memory."""
    contents = journalfile.read_journal(path)
    return contents.header, contents.history[-1]


def _sort_key(run: Run) -> tuple[str, str, str, int, int]:
    info = run.info
    return info.player, info.variant, info.subject or "", info.seed or 0, info.repeat


def journals_in(folder: Path, missing: dict[Path, Missing]) -> list[Path]:
    """Every journal below a folder, through links too, but not hidden ones such as checkpoints.

    What may hide a journal is added to `missing`.
    """
    above = {str(parent) for parent in folder.resolve().parents}  # a link may lead back up
    stand_ins: dict[Path, list[str]] = {}
    found = list(_walk(folder, above, stand_ins, missing))
    names = {path.name for path in found} if stand_ins else set()
    for path, stood_for in stand_ins.items():
        if not names.issuperset(stood_for):
            missing[path] = Missing(f"{path}: stands for a journal; download or unpack it")
    return found


def _walk(
    folder: Path, seen: set[str], stand_ins: dict[Path, list[str]], missing: dict[Path, Missing]
) -> Iterator[Path]:
    if (real := os.path.realpath(folder)) in seen:
        return
    seen.add(real)
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        missing[folder] = Missing(f"{folder}: {error.strerror}")
        return
    for entry in entries:
        path, is_hidden = folder / entry.name, entry.name.startswith(".")
        if entry.is_symlink() and not path.exists() and not is_hidden:
            missing[path] = Missing(f"{path}: a link to nothing")
        elif entry.name.lower().endswith(".jsonl") and not is_hidden and not entry.is_dir():
            yield path
        elif stood_for := _stood_for(path):
            stand_ins[path] = stood_for
        elif not is_hidden and entry.is_dir():
            yield from _walk(path, seen, stand_ins, missing)


def _stood_for(path: Path) -> list[str]:
    """The names of what a placeholder or an archive holds."""
    if path.suffix.lower() == ".zip":
        with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
            names = (PurePosixPath(name).name for name in archive.namelist())
            return [name for name in names if name.endswith(".jsonl") and name[0] != "."]
    return [found[1] for pattern in _STAND_INS if (found := pattern.fullmatch(path.name))]
