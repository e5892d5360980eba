"""The files of Inspect, tau2-bench and lm-evaluation-harness, each as a `Log`."""

from __future__ import annotations

import json
import re
import sys
from itertools import islice
from pathlib import Path
from typing import Any

from santoto.files import FileError, decode, read_text
from santoto.scores.logs import Attempt, Log, check_rows, essential
from santoto.scores.sheets import json_records
from santoto.scores.table import text

if sys.version_info >= (3, 14):
    import zipfile
else:
    from backports.zstd import zipfile

MAX_BYTES = 500_000_000  # of a JSON file, or of what is unzipped from an .eval
MAX_FILES = 50_000
LOG_SUFFIXES = (".eval", ".json", ".jsonl")
_INSPECTS_LIMITS = ("message_limit", "token_limit", "turn_limit", "time_limit", "working_limit")
_DATE = r"\d{4}-\d\d-\d\dT[\d.-]+"
_SAMPLES = re.compile(rf"samples_(?P<task>.+)_(?P<date>{_DATE})\.jsonl", re.IGNORECASE)
# Their value for one document is no score, or their mean is not the metric.
_NOT_A_MEAN = re.compile(r".*perplexity|bits_per_byte|bleu|chrf|ter|mcc|bypass")


def logs_at(path: Path) -> list[Log]:
    """The logs in a file, or anywhere under a folder. Other files are passed over."""
    if path.is_dir():
        files = sorted(islice(path.rglob("*"), MAX_FILES + 1))
        if len(files) > MAX_FILES:
            raise FileError(f"{path}: more than the limit of {MAX_FILES:,} files")
        files = [f for f in files if not any(p[0] == "." for p in f.relative_to(path).parts)]
    else:
        files = [path, *_samples_beside(path)]
    logs, count = [], 0
    for file in files:
        if file.suffix.lower() in LOG_SUFFIXES and file.is_file():
            found = _logs_in(file)
            check_rows(path, count := count + sum(len(log.attempts) for log in found))
            logs += found
    return logs


def _logs_in(path: Path) -> list[Log]:
    try:
        return _inspect(path, _unzipped(path)) if path.suffix.lower() == ".eval" else _json(path)
    except FileError:
        raise
    except json.JSONDecodeError as error:
        raise FileError(f"{path}, line {error.lineno}: not valid JSON: {error.msg}") from None
    except (LookupError, TypeError, AttributeError, ValueError, RecursionError) as error:
        why = f"{error} is missing" if isinstance(error, KeyError) else error
        raise FileError(f"{path}: a damaged log, or an unknown version of one ({why})") from None


def _json(path: Path) -> list[Log]:
    with path.open("rb") as file:  # a first look, so that a large file of another kind is not read
        head = decode(file.read(1_000_000)).lstrip()
    if '"doc_id"' in head and re.search(r'"(filtered_resps|resps|filter)"\s*:', head):
        return _lm_eval_samples(path)
    if not head.startswith("{") or not re.search(r'"(eval|agent_info|results)"\s*:\s*\{', head):
        return []
    content = read_text(path, MAX_BYTES).strip()
    record, end = json.JSONDecoder().raw_decode(content)
    if end < len(content):  # JSON Lines, whose rows happen to have such keys
        return []
    if isinstance(record.get("eval"), dict) and record.keys() & {"plan", "samples", "version"}:
        return _inspect(path, record)
    if isinstance(record.get("info"), dict) and "agent_info" in record["info"]:
        return _tau2(path, record)
    if isinstance(record.get("results"), dict) and record.keys() & {"config", "model_name"}:
        return _lm_eval_means(path, record)
    return []


def _part(record: Any, *keys: str) -> dict[str, Any]:
    """The object under these keys. The tools write an absent one as null, or leave it out."""
    for key in keys:
        record = record.get(key) or {}
    return dict(record)


def _unzipped(path: Path) -> dict[str, Any]:
    """An .eval archive, in the layout of Inspect's .json logs."""

    def members(prefix: str) -> list[Any]:
        found = [m for m in archive.infolist() if re.fullmatch(rf"{prefix}.*\.json", m.filename)]
        if sum(member.file_size for member in found) > MAX_BYTES:
            raise FileError(f"{path}: unzips past the limit of {MAX_BYTES:,} bytes")
        return [json.loads(archive.read(member)) for member in found]

    try:
        with zipfile.ZipFile(path) as archive:
            # A log that is still being written, or whose process was killed, has only a journal.
            header = (members("header") or members("_journal/start"))[-1]
            batches = members("summaries")[-1:] or members("_journal/summaries/")
            if header.get("invalidated") or not batches:  # no summary says that it is invalid
                batches = [members("samples/")]
            return {**header, "samples": [sample for batch in batches for sample in batch]}
    except FileError:
        raise
    except Exception as error:  # zipfile and each decompressor have their own kinds
        raise FileError(f"{path}: not a readable Inspect log ({error})") from None


def _inspect(path: Path, record: dict[str, Any]) -> list[Log]:
    spec, status = record["eval"], record.get("status", "started")
    config, dataset = _part(spec, "config"), _part(spec, "dataset")
    log = Log(path, "Inspect", spec["model"], spec["task"], id=spec.get("task_id"))
    for sample in record.get("samples") or []:  # of one that was queued again, the later stands
        log.attempts[str(sample["id"]), int(sample.get("epoch", 1))] = _sample(sample, log.model)
    if not log.attempts and status == "success":
        raise FileError(f"{path}: holds no samples; run the eval again with log_samples=True")
    log.add_never_run(dataset.get("sample_ids") or [], range(1, (config.get("epochs") or 1) + 1))
    log.created = spec.get("created") or ""
    steps = _part(record, "plan").get("steps") or []
    log.settings = essential(
        _part(spec, "model_args"),
        _part(record, "plan", "config"),
        _part(spec, "model_generate_config"),
        {name: config.get(name) for name in _INSPECTS_LIMITS},
        solver=spec.get("solver") or "+".join(step["solver"] for step in steps),
        solver_args=[step["params"] for step in steps if step.get("params")] or None,
        roles=spec.get("model_roles") or None,
    )
    log.eval_settings = essential(
        _part(spec, "task_args"), version=spec.get("task_version") or 0, dataset=dataset.get("name")
    )
    headline = _part(spec, "headline_metric")
    log.headline = ".".join(filter(None, map(headline.get, ("scorer", "score"))))
    reducers = config.get("epochs_reducer") or ["mean"]
    if "mean" not in reducers:
        log.notes.append(f"epochs are averaged, where Inspect reduced them by {reducers[0]}")
    elif status == "success":
        for score in _part(record, "results").get("scores") or []:
            metric = _part(score, "metrics", "accuracy") or _part(score, "metrics", "mean")
            if "value" in metric and score.get("reducer") in (None, "mean"):
                name, scorer = score["name"], score.get("scorer", score["name"])
                log.reported[name if name == scorer else f"{scorer}.{name}"] = metric["value"]
    if status != "success":
        log.notes.append(f"{path.name} has the status {status!r}, so only its scored samples count")
    return [log]


def _sample(sample: dict[str, Any], model: str) -> Attempt:
    asked = sample.get("input")
    asked = asked[-1].get("content") if asked and isinstance(asked, list) else asked
    attempt = Attempt(question=asked.strip()[:200] if isinstance(asked, str) else None)
    for scorer, score in _part(sample, "scores").items():
        if isinstance(value := score.get("value"), dict):
            attempt.scores |= {f"{scorer}.{key}": each for key, each in value.items()}
        else:
            attempt.scores[scorer] = value
    if error := sample.get("error"):  # under --score-on-error it has a score too, which counts
        message = error.get("message") if isinstance(error, dict) else error
        attempt.columns["reason"] = str(message)[:200]
    if sample.get("invalidation"):
        attempt.scores, attempt.columns["reason"] = {}, "invalidated"
    if usage := _part(sample, "model_usage", model):  # a grader's tokens are not the player's
        kinds = ("input_tokens", "input_tokens_cache_read", "input_tokens_cache_write")
        attempt.columns |= {
            "cost_usd": usage.get("total_cost"),
            "tokens_in": sum(usage.get(kind) or 0 for kind in kinds),
            "tokens_out": usage.get("output_tokens"),
        }
    return attempt


def _tau2(path: Path, record: dict[str, Any]) -> list[Log]:
    info = record["info"]
    agent, user = _part(info, "agent_info"), _part(info, "user_info")
    simulations = record.get("simulations") or [
        json.loads(read_text(file, MAX_BYTES))
        for file in sorted(path.parent.glob("simulations/*.json"))
    ]
    domain = _part(info, "environment_info").get("domain_name") or "tau2"
    log = Log(path, "tau2-bench", agent.get("llm") or agent["implementation"], domain)
    for simulation in simulations:
        trial = int(simulation.get("trial") or 0)
        log.attempts[str(simulation["task_id"]), trial] = _simulation(simulation)
    log.id = repr([record.get("timestamp"), [s.get("id") for s in simulations], log.attempts])
    tasks = [task["id"] for task in record.get("tasks") or []]
    log.add_never_run(tasks, range(info.get("num_trials") or 1))
    log.settings = essential(
        _part(agent, "llm_args"),
        _part(info, "retrieval_config_kwargs"),
        {name: info.get(name) for name in ("retrieval_config", "max_steps", "max_errors")},
        agent=agent.get("implementation"),
    )
    log.user = user.get("llm") or user.get("implementation") or ""
    log.user_settings = essential(_part(user, "llm_args"), simulator=user.get("implementation"))
    return [log]


def _simulation(simulation: dict[str, Any]) -> Attempt:
    attempt = Attempt({"reward": _part(simulation, "reward_info").get("reward")})
    ending = simulation.get("termination_reason")
    attempt.columns = {
        "seed": simulation.get("seed"),
        "cost_usd": simulation.get("agent_cost") or None,  # 0 is written for an unknown price
        "termination_reason": ending,
    }
    if ending == "infrastructure_error":  # the only ending that tau2-bench leaves out
        attempt.scores, attempt.columns["reason"] = {}, ending
    messages = simulation.get("messages") or []
    if usages := [m["usage"] for m in messages if m.get("role") == "assistant" and m.get("usage")]:
        attempt.columns["tokens_in"] = sum(u.get("prompt_tokens") or 0 for u in usages)
        attempt.columns["tokens_out"] = sum(u.get("completion_tokens") or 0 for u in usages)
    return attempt


def _samples_beside(results: Path) -> list[Path]:
    """The files of samples that lm-evaluation-harness wrote with these results."""
    date = re.search(rf"({_DATE})\.json$", results.name)
    return sorted(results.parent.glob(f"samples_*_{date[1]}.jsonl")) if date else []


def _lm_eval_samples(path: Path) -> list[Log]:
    named = _SAMPLES.fullmatch(path.name)
    task, date = named.groups() if named else (path.stem, "")
    beside = sorted(path.parent.glob(f"*_{date}.json")) if date else []
    if len(beside) > 1:
        raise FileError(f"{path}: both {beside[0].name} and {beside[1].name} could name its model")
    results = json.loads(read_text(beside[0], MAX_BYTES)) if beside else {}
    is_mean = {
        metric["metric"]: "mean" in str(metric["aggregation"]).partition("(")[0]
        for metric in _part(results, "configs", task).get("metric_list") or []
        if "aggregation" in metric
    }
    filters = _filters(results, task) or ["none"]
    logs: dict[str, Log] = {}
    for record in json_records(path, read_text(path, MAX_BYTES)):
        sample = text(record["doc_id"]), 1
        # Up to 0.4.6, a document is listed once for each filter in turn, without its name.
        possible = [record["filter"]] if record.get("filter") else filters
        unused = [
            name for name in possible if name not in logs or sample not in logs[name].attempts
        ]
        if not unused:
            raise FileError(
                f"{path}: a doc_id comes twice under one filter; were files joined, or is the "
                "results_*.json that names the filters missing?"
            )
        metrics = record.get("metrics") or [k for k in record if isinstance(record[k], int | float)]
        scores = {
            name: record.get(name)
            for name in metrics
            if name not in ("doc_id", "target")
            and is_mean.get(name, not _NOT_A_MEAN.fullmatch(name))
            and not isinstance(record.get(name), list | dict)
        }
        if unused[0] not in logs:
            logs[unused[0]] = _lm_eval_log(path, results, task, unused[0], date)
        logs[unused[0]].attempts[sample] = Attempt(scores, record.get("doc_hash"))
    for log in logs.values():
        if not any(attempt.scores for attempt in log.attempts.values()):
            log.attempts = {}
            log.notes.append(f"{task} is left out, as none of its metrics is a mean over documents")
        elif len(log.attempts) < (run := _part(results, "n-samples", task).get("effective") or 0):
            log.notes.append(f"{path.name} holds {len(log.attempts):,} of {run:,} documents run")
            log.reported = {}
    return list(logs.values())


def _lm_eval_means(path: Path, results: dict[str, Any]) -> list[Log]:
    """The means of the tasks that have no file of samples."""
    sampled = {name[1] for f in _samples_beside(path) if (name := _SAMPLES.fullmatch(f.name))}
    logs = []
    for task, values in results["results"].items():
        is_group = _part(results, "group_subtasks").get(task) or task in _part(results, "groups")
        if task in sampled or (sampled and is_group):
            continue
        for filter in _filters(results, task):
            log = _lm_eval_log(path, results, task, filter, str(results.get("date") or path))
            count = _part(results, "n-samples", task).get("effective")
            log.attempts["mean", 1] = Attempt(dict(log.reported), columns={"n": count})
            log.standard_errors = {
                metric: error
                for metric in log.reported
                if isinstance(error := values.get(f"{metric}_stderr,{filter}"), int | float)
            }
            logs.append(log)
    return logs


def _filters(results: dict[str, Any], task: str) -> list[str]:
    """A task's filters, in the order in which they were applied."""
    listed = [each["name"] for each in _part(results, "configs", task).get("filter_list") or []]
    scored = [key.partition(",")[2] for key in _part(results, "results", task) if "," in key]
    return list(dict.fromkeys(listed + scored))


def _lm_eval_log(path: Path, results: dict[str, Any], task: str, filter: str, date: str) -> Log:
    config, own = _part(results, "config"), _part(results, "configs", task)
    arguments = _arguments(config.get("model_args"))
    names = results.get("model_name"), arguments.get("pretrained"), arguments.get("model")
    model = next((name for name in (*names, config.get("model")) if name), "")
    log = Log(path, "lm-evaluation-harness", model, task, id=date, created=date, filter=filter)
    log.settings = essential(
        {name: value for name, value in arguments.items() if value != model},
        _arguments(config.get("gen_kwargs")),
        chat_template=bool(results.get("chat_template")),
        fewshot_as_multiturn=results.get("fewshot_as_multiturn") or None,
        system_instruction=results.get("system_instruction"),
    )
    log.eval_settings = essential(
        num_fewshot=_part(results, "n-shot").get(task, own.get("num_fewshot")),
        version=_part(results, "versions").get(task),
        prompt=own.get("doc_to_text"),
    )
    for key, value in _part(results, "results", task).items():
        metric = key.removesuffix(f",{filter}")
        if metric != key and not metric.endswith("_stderr") and isinstance(value, int | float):
            log.reported[metric] = value
    directions = _part(results, "higher_is_better", task)
    log.lower_is_better = {metric for metric, is_up in directions.items() if is_up is False}
    return log


def _arguments(given: str | dict[str, Any] | None) -> dict[str, str]:
    """`a=1,b=2` or the same as an object, depending on the version."""
    if isinstance(given, str):
        return dict(pair.strip().split("=", 1) for pair in given.split(",") if "=" in pair)
    return {name: str(value) for name, value in (given or {}).items()}
