"""A paper's folder. It remembers its runs and its files, so that nothing else is overwritten."""

import hashlib
from pathlib import Path

from pydantic import BaseModel, ValidationError

RECORD = ".santoto-paper.json"
MAIN = "main.tex"


class Contents(BaseModel):
    """Digests of the runs that a paper reports, and of the files that were written for it."""

    runs: list[str] = []
    files: dict[str, str] = {}


def earlier_paper(folder: Path, runs: set[str]) -> Contents:
    """What the folder holds. It is refused unless these runs include all of that paper's."""
    if folder.exists() and not folder.is_dir():
        raise NotADirectoryError(f"{folder} is a file, and a paper needs a folder.")
    if not (folder / RECORD).exists():
        return Contents()
    try:
        earlier = Contents.model_validate_json((folder / RECORD).read_bytes())
    except ValidationError:
        raise ValueError(f"{folder / RECORD} is damaged. Choose another folder.") from None
    if missing := set(earlier.runs) - runs:
        raise FileExistsError(
            f"{folder} holds the paper of another study: {len(missing):,} of its runs are not "
            "among these. Choose another folder, or delete that one."
        )
    return earlier


def write_paper(folder: Path, runs: set[str], files: dict[str, bytes]) -> None:
    """Write all of `files` or none, and remove the earlier paper's other figures."""
    earlier = earlier_paper(folder, runs)
    digests = {name: _digest(data) for name, data in files.items()}
    figures = (f"figures/{path.name}" for path in folder.glob("figures/*"))
    stale = [name for name in figures if name in earlier.files and name not in files]
    users = [
        name
        for name in [*files, *stale]
        if (folder / name).exists()
        and _digest((folder / name).read_bytes())
        not in (earlier.files.get(name), digests.get(name))
    ]
    if MAIN in users and MAIN in earlier.files:  # it is there to be written in
        users.remove(MAIN)
        files = {name: data for name, data in files.items() if name != MAIN}
    if users:
        raise FileExistsError(
            f"{folder} has files that you wrote or changed: {', '.join(users)}. Move them, or "
            "choose another folder."
        )
    (folder / "figures").mkdir(parents=True, exist_ok=True)
    for name, data in files.items():
        (folder / name).write_bytes(data)
    for name in stale:
        (folder / name).unlink()
    (folder / RECORD).write_text(Contents(runs=sorted(runs), files=digests).model_dump_json())


def _digest(data: bytes) -> str:
    return hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()  # git may change line ends
