"""Where the notebooks and their data are, in a checkout or in an installed package."""

from __future__ import annotations

from pathlib import Path


def bundled(folder: str) -> Path:
    """The `notebooks` or `data` folder that came with this copy of santoto."""
    package = Path(__file__).parent
    installed = package / "course" / folder
    return installed if installed.is_dir() else package.parent / folder


DATA = bundled("data")
