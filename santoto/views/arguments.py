"""Checks of the arguments that the widgets and the site share."""

from __future__ import annotations

import os
from pathlib import Path


def checked_folder(name: str, given: object) -> Path:
    """The argument called `name` as a path, or an error."""
    if not isinstance(given, str | os.PathLike):
        raise TypeError(f"{name} is the path of a folder, not {given!r:.60}.")
    return Path(given).expanduser()
