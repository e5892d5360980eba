"""Where the notebooks, their data and the manual are, in a checkout or in an installed package."""

from __future__ import annotations

from pathlib import Path


def bundled(folder: str) -> Path:
    """The `notebooks`, `data` or `docs` folder that came with this copy of santoto."""
    package = Path(__file__).parent
    installed = package / "course" / folder
    return installed if installed.is_dir() else package.parent / folder


DATA = bundled("data")


def copy_course(folder: Path) -> tuple[int, int]:
    """Put the notebooks, data and manual in a folder. Returns how many files were new, and kept."""
    new = kept = 0
    for part, pattern in (("notebooks", "*.ipynb"), ("data", "**/*.*"), ("docs", "**/*.*")):
        for source in sorted(bundled(part).glob(pattern)):
            target = folder / part / source.relative_to(bundled(part))
            target.parent.mkdir(parents=True, exist_ok=True)
            try:
                with target.open("xb") as file:
                    file.write(source.read_bytes())
                new += 1
            except FileExistsError:
                kept += 1
    return new, kept
