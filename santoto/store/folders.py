"""Finding the journals below a folder, and whatever stands in the place of one."""

from __future__ import annotations

import os
import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from santoto.store.journalfile import Missing

_STAND_INS = [
    re.compile(r"\.?([^._].*_s\d+_r\d+_[0-9a-f]{12}\.jsonl)\..+"),  # our name, and any ending
    # A cloud drive's placeholder or a compressed file, for a renamed journal or for a folder.
    re.compile(r"\.?([^.].*\.jsonl)\.(?:icloud|nextcloud|owncloud|cloud|gz|bz2|xz|zst)"),
    re.compile(r"\.([^.]+)\.icloud"),
    re.compile(r"(.+)\.cloudf"),
]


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
