"""Opening stored runs."""

from __future__ import annotations

import re
import warnings
from collections import Counter
from pathlib import Path

from santoto.files import FileError, decode
from santoto.stand.original import games as original
from santoto.stand.rulesfile import RulesLike, as_rules
from santoto.store import journal
from santoto.store.runs import Run, Runs, is_players_call
from santoto.types import Json


def load(path: str | Path, rules: RulesLike = "classic") -> Runs:
    """Open a store, a folder of stores or one file, ours or recorded by the original.

    A damaged file is named in a warning and in `.damaged`, and the others load. The original's
    files do not hold their rules, so `rules` says what to check them against; ours ignore it.
    """
    path, rules = Path(path).expanduser(), as_rules(rules)
    if not path.exists():
        raise FileNotFoundError(f"{path}: no such store or file")
    runs: dict[str, Run] = {}
    damaged = {}
    rules_seen: dict[str, Json] = {}
    for file in journals_in(path) if path.is_dir() else [path]:
        try:
            run = read_run(file, rules)
        except FileError as error:
            if file == path:
                raise
            damaged[file] = str(error)
            warnings.warn(f"Skipped {error}", stacklevel=2)
            continue
        # Keep one copy of each set of rules: thousands would slow the garbage collector.
        if run.header.keys() >= {"rules_id", "rules_data"}:
            shared = rules_seen.setdefault(run.header["rules_id"], run.header["rules_data"])
            run.header["rules_data"] = shared
        copy = runs.setdefault(run.header["id"], run)
        if copy is not run:
            warnings.warn(f"{file} and {copy.path} hold one run; it counts once.", stacklevel=2)
            runs[run.header["id"]] = max(copy, run, key=_progress)
    ordered = sorted(runs.values(), key=_place)
    _number_repeats([run for run in ordered if run.header["kind"] == "published"])
    return Runs(ordered, damaged)


def holds_a_run(path: Path) -> bool:
    """Whether a file begins like a journal, ours or the original's."""
    with path.open("rb") as file:
        return bool(re.match(r'\s*\{"type": ?"(header|meta)"', decode(file.read(100))))


def journals_in(folder: Path) -> list[Path]:
    """Every journal below a folder, apart from hidden ones such as editors' checkpoints."""
    found = []
    for entry in sorted(folder.iterdir(), key=str):
        if entry.name.startswith("."):
            continue
        if entry.suffix.lower() == ".jsonl":
            found.append(entry)
        elif entry.is_dir() and not entry.is_symlink():
            found += journals_in(entry)
    return found


def read_run(path: Path, rules: RulesLike = "classic") -> Run:
    """One file as a run, or a `FileError` that names it."""
    try:
        data = journal.read_bytes(path)
        if ends := journal.sealed_ends(data):
            journal.check_header(path, ends[0])
            return Run(*ends, path)
        lines = journal.parse_lines(path, data)
        if not lines:
            raise FileError(f"{path}: holds no whole line")
        if original.is_original(lines[0]):
            return original.read_game(path, lines, as_rules(rules))
        journal.check_header(path, lines[0])
        events = journal.current_attempt(lines)
        run = Run(lines[0], events[-1] if events else None, path, events)
        _check_whole(path, run)
        return run
    except FileError:
        raise
    except OSError as error:
        raise FileError(f"{path}: {error.strerror}") from error
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise FileError(f"{path}: a field is missing or wrong ({error!r})") from error


def _check_whole(path: Path, run: Run) -> None:
    """With no checksum to vouch for a file, see that its parts agree."""
    row, turns = run.row, [record["turn"] for record in run.records]
    if turns != list(range(len(turns))):
        raise FileError(f"{path}: a turn is missing or repeated")
    if row["calls"] != sum(map(is_players_call, run.events)):
        raise FileError(f"{path}: a call is missing or repeated")
    if run.score is not None and run.header["benchmark"] == "stand":
        cash = run.records[-1]["cash"]
        if len(turns) != run.rules.turns or abs(cash - run.rules.cash - run.score) > 0.011:
            raise FileError(f"{path}: its turns do not add up to its score")


def _progress(run: Run) -> tuple[bool, int]:
    return run.status == "finished", len(run.events)


def _place(run: Run) -> tuple[str, str, str, int, int]:
    header = run.header
    return run.player, header["variant"], header.get("task", ""), run.seed or 0, header["repeat"]


def _number_repeats(runs: list[Run]) -> None:
    """The original does not record which repeat a game was."""
    seen: Counter[tuple[str, int | None]] = Counter()
    for run in runs:
        key = run.header["variant"], run.seed
        run.header["repeat"] = seen[key]
        seen[key] += 1
