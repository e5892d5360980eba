"""Inspect's logs: .eval archives and .json files."""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Any

from santoto.files import FileError
from santoto.scores.logs.log import MAX_BYTES, Attempt, Log, part, with_never_run

if sys.version_info >= (3, 14):
    import zipfile
else:
    from backports.zstd import zipfile

_LIMITS = ("message_limit", "token_limit", "turn_limit", "time_limit", "working_limit")


def read_archive(path: Path) -> list[Log]:
    try:
        with zipfile.ZipFile(path) as archive:
            names = archive.namelist()
            # A log that is still being written, or whose process was killed, has only a journal.
            first = "header.json" if "header.json" in names else "_journal/start.json"
            (header,) = _members(path, archive, [first])
            if "summaries.json" in names and not header.get("invalidated"):
                (samples,) = _members(path, archive, ["summaries.json"])
            else:
                samples = _unsummarised(path, archive, header)
    except FileError:
        raise
    except Exception as error:  # zipfile and each decompressor have their own kinds
        raise FileError(f"{path}: not a readable Inspect log ({error})") from None
    return read(path, header | {"samples": samples})


def _unsummarised(path: Path, archive: zipfile.ZipFile, header: dict[str, Any]) -> list[Any]:
    names = [name for name in archive.namelist() if name.endswith(".json")]
    journal = [name for name in names if name.startswith("_journal/summaries/")]
    if journal and not header.get("invalidated"):  # only the sample itself says that it is invalid
        journal.sort(key=lambda name: int(Path(name).stem))
        return [sample for batch in _members(path, archive, journal) for sample in batch]
    return _members(path, archive, [name for name in names if name.startswith("samples/")])


def _members(path: Path, archive: zipfile.ZipFile, names: list[str]) -> list[Any]:
    if sum(archive.getinfo(name).file_size for name in names) > MAX_BYTES:
        raise FileError(f"{path}: unzips past the limit of {MAX_BYTES:,} bytes")
    return [json.loads(archive.read(name)) for name in names]


def read(path: Path, record: dict[str, Any]) -> list[Log]:
    spec = record["eval"]
    config, dataset = part(spec, "config"), part(spec, "dataset")
    # A sample that was queued again is there twice, and the later one stands.
    latest = {(str(s["id"]), s.get("epoch", 1)): s for s in record.get("samples") or []}
    if not latest and record.get("status") == "success":
        raise FileError(f"{path}: holds no samples; run the eval again with log_samples=True")
    attempts = [_attempt(sample, spec["model"]) for sample in latest.values()]
    epochs = range(1, (config.get("epochs") or 1) + 1)
    steps = part(record, "plan").get("steps") or []
    log = Log(
        path,
        tool="Inspect",
        model=spec["model"],
        eval=spec["task"],
        attempts=with_never_run(path, attempts, dataset.get("sample_ids") or [], epochs),
        id=spec.get("task_id"),
        created=spec.get("created") or "",
        settings={
            **part(spec, "model_args"),
            **part(record, "plan", "config"),
            **part(spec, "model_generate_config"),
            **{name: config.get(name) for name in _LIMITS},
            "solver": spec.get("solver") or "+".join(step["solver"] for step in steps),
            "solver_args": [step["params"] for step in steps if step.get("params")] or None,
            "roles": spec.get("model_roles") or None,
        },
        eval_settings={
            **part(spec, "task_args"),
            "version": spec.get("task_version") or 0,
            "dataset": dataset.get("name"),
        },
        cut_short=None if record.get("status") == "success" else record.get("status", "started"),
        headline=".".join(
            filter(None, map(part(spec, "headline_metric").get, ("scorer", "score")))
        ),
        planned=0 if dataset.get("sample_ids") else _planned(record, len(epochs)),
        reported=_reported(record),
    )
    if reducers := [name for name in config.get("epochs_reducer") or [] if name != "mean"]:
        log.warn(f"epochs are averaged here, where Inspect reduced them by {', '.join(reducers)}")
    return [log]


def _attempt(sample: dict[str, Any], model: str) -> Attempt:
    attempt = Attempt(str(sample["id"]), int(sample.get("epoch", 1)), question=_question(sample))
    for scorer, score in part(sample, "scores").items():
        if isinstance(value := score.get("value"), dict):
            attempt.scores |= {f"{scorer}.{key}": each for key, each in value.items()}
        else:
            attempt.scores[scorer] = value
    if error := sample.get("error"):
        attempt.status = "failed"
        attempt.reason = str(error.get("message") if isinstance(error, dict) else error)[:200]
    elif sample.get("invalidation"):
        attempt.status, attempt.reason = "failed", "invalidated"
    if usage := part(sample, "model_usage", model):  # a grader's tokens are not the player's
        kinds = ("input_tokens", "input_tokens_cache_read", "input_tokens_cache_write")
        attempt.columns = {
            "cost_usd": usage.get("total_cost"),
            "tokens_in": sum(usage.get(kind) or 0 for kind in kinds),
            "tokens_out": usage.get("output_tokens"),
        }
    return attempt


def _question(sample: dict[str, Any]) -> str | None:
    """The start of the input, since a summary holds no more."""
    asked = sample.get("input")
    if asked and isinstance(asked, list):
        asked = asked[-1].get("content")
    return asked.strip()[:200] if isinstance(asked, str) else None


def _planned(record: dict[str, Any], epochs: int) -> int:
    if total := part(record, "results").get("total_samples"):
        return int(total)
    config = part(record, "eval", "config")
    if record.get("status") == "success" or config.get("sample_id"):
        return 0
    limit = config.get("limit")
    chosen = slice(*limit) if isinstance(limit, list) else slice(limit)
    return len(range(part(record, "eval", "dataset").get("samples") or 0)[chosen]) * epochs


def _reported(record: dict[str, Any]) -> dict[str, float]:
    means = {}
    for score in part(record, "results").get("scores") or []:
        metric = part(score, "metrics", "accuracy") or part(score, "metrics", "mean")
        if "value" in metric and score.get("reducer") in (None, "mean"):
            name, scorer = score["name"], score.get("scorer", score["name"])
            means[name if name == scorer else f"{scorer}.{name}"] = metric["value"]
    return means
