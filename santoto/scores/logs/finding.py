"""Which files are logs, and whose."""

from __future__ import annotations

import json
import re
from itertools import islice
from pathlib import Path

from santoto.files import FileError, decode
from santoto.scores.logs import inspect_ai, lm_eval, tau2
from santoto.scores.logs.log import Log, check_rows, text_of

MAX_FILES = 50_000
LOG_SUFFIXES = (".eval", ".json", ".jsonl")
_HEAD_BYTES = 1_000_000
# A cheap first look, so that a large file of another kind is never parsed.
_MAY_BE_A_LOG = re.compile(r'"(eval|agent_info|results)"\s*:\s*\{')


def logs_at(path: Path) -> list[Log] | None:
    """The logs in a file, or anywhere under a folder. None if it is or holds something else."""
    if not path.is_dir():
        return _logs_in(path, with_samples=True) if path.is_file() else None
    files = list(islice(path.rglob("*"), MAX_FILES + 1))
    if len(files) > MAX_FILES:
        raise FileError(f"{path}: more than the limit of {MAX_FILES:,} files")
    logs: list[Log] = []
    count = 0
    for file in sorted(files):
        hidden = any(name.startswith(".") for name in file.relative_to(path).parts)
        if file.suffix.lower() in LOG_SUFFIXES and file.is_file() and not hidden:
            found = _logs_in(file, with_samples=False) or []
            check_rows(path, count := count + sum(len(log.attempts) for log in found))
            logs += found
    return logs or None


def _logs_in(path: Path, with_samples: bool) -> list[Log] | None:
    try:
        return _read(path, with_samples)
    except FileError:
        raise
    except json.JSONDecodeError as error:
        raise FileError(f"{path}, line {error.lineno}: not valid JSON: {error.msg}") from None
    except (LookupError, TypeError, AttributeError, ValueError, ArithmeticError) as error:
        why = f"{error} is missing" if isinstance(error, KeyError) else error
        raise FileError(f"{path}: a damaged log, or an unknown version of one ({why})") from None
    except RecursionError:
        raise FileError(f"{path}: too deeply nested") from None


def _read(path: Path, with_samples: bool) -> list[Log] | None:
    if path.suffix.lower() == ".eval":
        return inspect_ai.read_archive(path)
    with path.open("rb") as file:
        start = file.read(_HEAD_BYTES)
    if b"{" not in start[:100]:
        return None
    head = decode(start).lstrip()
    is_json = head.startswith(("{", "["))
    if is_json and '"doc_id"' in head and re.search(r'"(filtered_resps|resps|filter)"\s*:', head):
        return lm_eval.read_samples(path)
    if not head.startswith("{") or not _MAY_BE_A_LOG.search(head):
        return None
    text = text_of(path).strip()
    record, end = json.JSONDecoder().raw_decode(text)
    if end < len(text):  # JSON Lines, whose rows happen to have such keys
        return None
    if isinstance(record.get("eval"), dict) and record.keys() & {"plan", "samples", "version"}:
        return inspect_ai.read(path, record)
    if isinstance(record.get("info"), dict) and "agent_info" in record["info"]:
        return tau2.read(path, record)
    if isinstance(record.get("results"), dict) and record.keys() & {"config", "model_name"}:
        logs = lm_eval.read_results(path, record)
        for samples in lm_eval.samples_beside(path) if with_samples else []:
            logs += _logs_in(samples, with_samples=False) or []
        return logs
    return None
