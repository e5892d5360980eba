"""lm-evaluation-harness's samples_TASK_DATE.jsonl and results_DATE.json."""

from __future__ import annotations

import glob
import json
import re
from pathlib import Path
from typing import Any

from santoto.files import FileError
from santoto.scores import cells
from santoto.scores.logs.log import Attempt, Log, part, text_of

_DATE = r"\d{4}-\d\d-\d\dT[\d.-]+"
_SAMPLES = re.compile(rf"samples_(?P<task>.+)_(?P<date>{_DATE})\.jsonl", re.IGNORECASE)
# Their value for one document is no score, or their mean is not the metric.
_NOT_A_MEAN = re.compile(r".*perplexity|bits_per_byte|bleu|chrf|ter|mcc|bypass")
UNNAMED = "unnamed model of "


def samples_beside(results: Path) -> list[Path]:
    """The files of samples that were written with these results."""
    date = re.search(_DATE + "$", results.stem)
    return sorted(results.parent.glob(f"samples_*_{date[0]}.jsonl")) if date else []


def read_samples(path: Path) -> list[Log]:
    named = _SAMPLES.fullmatch(path.name)
    task, date = named.groups() if named else (path.stem, "")
    beside = sorted(path.parent.glob(f"*_{glob.escape(date)}.json")) if date else []
    if len(beside) > 1:
        raise FileError(f"{path}: both {beside[0].name} and {beside[1].name} could name its model")
    results = json.loads(text_of(beside[0])) if beside else {}
    by_filter: dict[str, list[Attempt]] = {}
    averaged = _averaged(results, task)
    for record in _records(path):
        metrics = record.get("metrics") or [
            key for key, value in record.items() if isinstance(value, int | float)
        ]
        scores = {
            name: record.get(name)
            for name in metrics
            if name not in ("doc_id", "target")
            and averaged.get(name, not _NOT_A_MEAN.fullmatch(name))
            and not isinstance(record.get(name), list | dict)
        }
        attempt = Attempt(
            cells.text(record["doc_id"]), scores=scores, question=record.get("doc_hash")
        )
        by_filter.setdefault(record.get("filter", "none"), []).append(attempt)
    logs = [_log(path, results, task, name, attempts) for name, attempts in by_filter.items()]
    for log in logs:
        log.id = log.created = date
        if not results:
            log.model = f"{UNNAMED}{path.resolve().parent.name}/{date or path.stem}"
        if not any(attempt.scores for attempt in log.attempts):
            log.warn(f"is left out, because no metric of {task} is a mean over documents")
        elif len({attempt.sample for attempt in log.attempts}) < len(log.attempts):
            raise FileError(f"{path}: a doc_id comes twice under one filter; were files joined?")
        elif len(log.attempts) < (run := part(results, "n-samples", task).get("effective") or 0):
            log.warn(f"holds only {len(log.attempts):,} of the {run:,} documents that were run")
            log.reported = {}
    return [log for log in logs if any(attempt.scores for attempt in log.attempts)]


def _records(path: Path) -> list[dict[str, Any]]:
    text = text_of(path)
    if text.lstrip().startswith("["):  # as early versions wrote them
        return list(json.loads(text))
    records = []
    for number, line in enumerate(text.split("\n"), 1):
        try:
            records += [json.loads(line)] if line.strip() else []
        except json.JSONDecodeError as error:
            raise FileError(f"{path}, line {number}: not valid JSON: {error.msg}") from None
    return records


def _averaged(results: dict[str, Any], task: str) -> dict[str, bool]:
    """Whether each metric is a mean over documents, for those whose aggregation is stated."""
    metrics = part(results, "configs", task).get("metric_list") or []
    return {
        m["metric"]: "mean" in str(m["aggregation"]).partition("(")[0]
        for m in metrics
        if "aggregation" in m
    }


def read_results(path: Path, results: dict[str, Any]) -> list[Log]:
    """The means of the tasks that have no file of samples."""
    sampled = {name[1] for f in samples_beside(path) if (name := _SAMPLES.fullmatch(f.name))}
    logs = []
    for task, values in results["results"].items():
        is_group = part(results, "group_subtasks").get(task) or task in part(results, "groups")
        if task in sampled or (sampled and is_group):
            continue
        for name in dict.fromkeys(key.partition(",")[2] for key in values if "," in key):
            log = _log(path, results, task, name, [])
            count = part(results, "n-samples", task).get("effective")
            log.attempts = [Attempt("mean", scores=dict(log.reported), columns={"n": count})]
            log.standard_errors = {
                metric: error
                for metric in log.reported
                if isinstance(error := values.get(f"{metric}_stderr,{name}"), int | float)
            }
            log.id = log.created = str(results.get("date") or path)
            logs.append(log)
    return logs


def _log(
    path: Path, results: dict[str, Any], task: str, filter: str, attempts: list[Attempt]
) -> Log:
    config, own = part(results, "config"), part(results, "configs", task)
    arguments = _arguments(config.get("model_args"))
    names = [results.get("model_name"), *map(arguments.get, ("pretrained", "model"))]
    model = next((name for name in names if name), config.get("model") or path.parent.name)
    return Log(
        path,
        tool="lm-evaluation-harness",
        model=model,
        eval=task,
        attempts=attempts,
        filter=filter,
        settings={
            **{name: value for name, value in arguments.items() if value != model},
            **_arguments(config.get("gen_kwargs")),
            "chat_template": bool(results.get("chat_template")),
            "system_instruction": results.get("system_instruction"),
        },
        eval_settings={
            "num_fewshot": part(results, "n-shot").get(task, own.get("num_fewshot")),
            "version": part(results, "versions").get(task),
        },
        reported={
            metric: value
            for key, value in part(results, "results", task).items()
            if (metric := key.removesuffix(f",{filter}")) != key
            and not metric.endswith("_stderr")
            and isinstance(value, int | float)
        },
        lower_is_better={
            name for name, up in part(results, "higher_is_better", task).items() if up is False
        },
    )


def _arguments(given: str | dict[str, Any] | None) -> dict[str, str]:
    """`a=1,b=2` or the same as an object, depending on the version."""
    if isinstance(given, str):
        return dict(pair.strip().split("=", 1) for pair in given.split(",") if "=" in pair)
    return {name: str(value) for name, value in (given or {}).items()}
