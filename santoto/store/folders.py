"""Finding the journals below a folder, and whatever stands in the place of one."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path

from santoto.store.journalfile import Missing

# Such as iCloud's .NAME.jsonl.icloud, Nextcloud's NAME.jsonl.nextcloud, or NAME.jsonl.gz.
_STANDS_IN = re.compile(r"\.?([^._].*_s\d+_r\d+_[0-9a-f]{12}\.jsonl)\..+")


def journals_in(folder: Path, missing: dict[Path, Missing]) -> list[Path]:
    """Every journal below a folder, through links too, but not hidden ones such as checkpoints.

    What may hide a journal is added to `missing`.
    """
    above = {str(parent) for parent in folder.resolve().parents}  # a link may lead back up
    stand_ins: dict[Path, str] = {}
    found = list(_walk(folder, above, stand_ins, missing))
    names = {path.name for path in found} if stand_ins else set()
    for path, name in stand_ins.items():
        if name not in names:
            missing[path] = Missing(f"{path}: stands for a journal; download or unpack it")
    return found


def _walk(
    folder: Path, seen: set[str], stand_ins: dict[Path, str], missing: dict[Path, Missing]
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
        elif stand_in := _STANDS_IN.fullmatch(entry.name):
            stand_ins[path] = stand_in[1]
        elif not is_hidden and entry.is_dir():
            yield from _walk(path, seen, stand_ins, missing)
