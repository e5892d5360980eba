"""The original's published results: the figures that we ship, and the games that we may not."""

from __future__ import annotations

import hashlib
from functools import cache
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

import pandas as pd

from santoto.arguments import Folder, checked
from santoto.bundled import DATA

COMMIT = "7136acd94122edf905994b866239e5cdf0bc34e4"
SOURCE = f"https://raw.githubusercontent.com/jechearte/santotobench/{COMMIT}/viewer/data"
MAX_GAME_BYTES = 20_000_000


def _figures() -> pd.DataFrame:
    return pd.read_csv(DATA / "leaderboard.csv")


@cache
def checksums() -> frozenset[str]:
    """The SHA-256 of each published game."""
    return frozenset(_figures()["sha256"])


def published() -> pd.DataFrame:
    """Return the 11 scores that SantotoBench's author published, as a table like `runs.table`.

    Each row is one game, described as the median of three, under the original's Spanish prompt.
    The columns include `player`, `seed`, `score`, `calls`, `tokens_in`, `tokens_out` and
    `cost_usd`, which is the original's estimate and ignores cache discounts.

    >>> published().loc[0, ["player", "score"]].tolist()
    ['GPT-5.2', np.float64(3497.75)]
    """
    table = _figures().rename(columns={"reported_cost": "cost_usd", "tool_calls": "calls"})
    table = table.assign(rules="classic", repeat=0, status="finished")
    table["played_by"] = table["provider"].map(
        lambda name: "person" if name == "human" else "model"
    )
    table = table.assign(origin="published", start_turn=0, sampling_unit="seed")
    columns = ["player", "rules", "seed", "repeat", "status", "score", "cost_usd", "calls"]
    columns += ["tokens_in", "tokens_out", "played_by", "origin", "start_turn"]
    return table[[*columns, "sampling_unit"]].assign(ranked_within="rules")


@checked
def download_published(folder: Folder = "runs/published", source: str = SOURCE) -> Path:
    """Fetch the 11 published games (about 2 MB) into `folder`, and return it for `load`.

    They come from the original's repository at a pinned commit, and each must match its recorded
    SHA-256. `source` is the address of another copy. Games already there are kept, so an
    interrupted download continues.
    """
    folder, source = Path(folder), source.rstrip("/")
    folder.mkdir(parents=True, exist_ok=True)
    for name, checksum in _figures()[["file", "sha256"]].itertuples(index=False):
        target = folder / name
        if target.exists():
            if hashlib.sha256(target.read_bytes()).hexdigest() != checksum:
                raise FileExistsError(f"{target} is not the published game; move it and try again.")
            continue
        try:
            with urlopen(f"{source}/{name}", timeout=30) as response:
                data = response.read(MAX_GAME_BYTES)
        except (OSError, HTTPException) as error:
            raise ConnectionError(f"Could not fetch {source}/{name}: {error}") from error
        if hashlib.sha256(data).hexdigest() != checksum:
            raise ValueError(f"{name} does not match its checksum, and was not saved.")
        partial = target.with_suffix(".partial")
        partial.write_bytes(data)
        partial.replace(target)
    return folder
