"""One model's results on one eval, whichever tool recorded them."""

from __future__ import annotations

import warnings
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from santoto.files import FileError, read_text

MAX_BYTES = 500_000_000  # of a JSON file, or of what is unzipped from an .eval
MAX_ROWS = 2_000_000


@dataclass
class Attempt:
    """One try at one sample."""

    sample: str
    repeat: int = 1
    scores: dict[str, Any] = field(default_factory=dict)  # by name, as the tool wrote them
    status: str = "finished"
    reason: str | None = None
    question: str | None = None  # shows whether two logs mean the same thing by one id
    columns: dict[str, Any] = field(default_factory=dict)


@dataclass
class Log:
    path: Path
    tool: str
    model: str
    eval: str
    attempts: list[Attempt]
    id: str | None = None  # shared by copies and retries
    created: str = ""
    settings: dict[str, Any] = field(default_factory=dict)  # of the model and its scaffold
    eval_settings: dict[str, Any] = field(default_factory=dict)  # may change the questions too
    filter: str | None = None
    cut_short: str | None = None  # the tool's word for it, such as "cancelled"
    headline: str | None = None  # the score that the eval's author put first
    planned: int = 0  # attempts, where the log counts but does not name those that never ran
    reported: dict[str, float] = field(default_factory=dict)  # the tool's own mean of each score
    standard_errors: dict[str, float] | None = None  # only if it holds means and no samples
    lower_is_better: set[str] = field(default_factory=set)

    def warn(self, message: str) -> None:
        warnings.warn(f"{self.path}: {message}", stacklevel=2)


def text_of(path: Path) -> str:
    return read_text(path, MAX_BYTES)


def check_rows(path: Path, count: int) -> None:
    if count > MAX_ROWS:
        raise FileError(f"{path}: more than the limit of {MAX_ROWS:,} attempts")


def with_never_run(
    path: Path, attempts: list[Attempt], samples: list[Any], repeats: range
) -> list[Attempt]:
    """The attempts, then an unfinished one for each that was planned and is absent."""
    check_rows(path, len(samples) * len(repeats))
    present = {(attempt.sample, attempt.repeat) for attempt in attempts}
    return attempts + [
        Attempt(sample, repeat, status="unfinished", reason="never run")
        for sample in dict.fromkeys(map(str, samples))
        for repeat in repeats
        if (sample, repeat) not in present
    ]


def part(record: Any, *keys: str) -> dict[str, Any]:
    """The object under these keys. The tools write an absent one as null, or leave it out."""
    for key in keys:
        record = record.get(key) or {}
    return dict(record)
