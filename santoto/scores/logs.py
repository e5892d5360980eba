"""Logs as one table with a row per attempt, in which nothing unlike shares a name."""

from __future__ import annotations

import hashlib
import json
import math
import re
from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

from santoto.files import FileError
from santoto.scores.table import Reading, grade, text

MAX_ROWS = 2_000_000
_ROUNDING = 0.005  # how far our mean may be from one that a tool reported to two decimals
# These change how a run is carried out, and not who plays. Credentials must never be in a name.
_INCIDENTAL = re.compile(
    r"(max|num)_retries|(attempt_|stream_idle_)?timeout|\w+_connections|num_concurrent|cache\w*"
    r"|(max_)?batch(_size)?|seed|device(_map)?|\w*parallel\w*|gpu_memory_utilization"
    r"|trust_remote_code|\w*(key|token|secret|password|headers)",
    re.IGNORECASE,
)


@dataclass
class Attempt:
    """One try at one sample."""

    scores: dict[str, Any] = field(default_factory=dict)  # by name, as the tool wrote them
    question: str | None = None  # shows whether two logs mean the same thing by one id
    columns: dict[str, Any] = field(default_factory=dict)


@dataclass
class Log:
    """One model's results on one eval, whichever tool recorded them."""

    path: Path
    tool: str
    model: str  # empty if no file names it
    eval: str
    attempts: dict[tuple[str, int], Attempt] = field(default_factory=dict)  # by sample and repeat
    id: str | None = None  # shared by copies and retries
    created: str = ""
    filter: str = ""
    user: str = ""
    settings: dict[str, str] = field(default_factory=dict)  # of the model and its scaffold
    eval_settings: dict[str, str] = field(default_factory=dict)  # may change the questions too
    user_settings: dict[str, str] = field(default_factory=dict)
    headline: str = ""  # the score that the eval's author put first
    reported: dict[str, float] = field(default_factory=dict)  # the tool's own mean of each score
    standard_errors: dict[str, float] | None = None  # only if it holds means and no samples
    lower_is_better: set[str] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)

    def add_never_run(self, samples: list[Any], repeats: range) -> None:
        """Add an attempt without a score for each that was planned and is absent."""
        check_rows(self.path, len(samples) * len(repeats))
        absent = Attempt(columns={"status": "unfinished", "reason": "never run"})
        for planned in product(map(str, samples), repeats):
            self.attempts.setdefault(planned, absent)


def check_rows(path: Path, count: int) -> None:
    if count > MAX_ROWS:
        raise FileError(f"{path}: more than the limit of {MAX_ROWS:,} attempts")


def essential(*parts: dict[str, Any], **more: Any) -> dict[str, str]:
    """The settings that say who plays, as text. A long one is replaced by its digest."""
    shown = {}
    for name, value in {name: v for part in (*parts, more) for name, v in part.items()}.items():
        if value is not None and not _INCIDENTAL.fullmatch(name):
            is_plain = isinstance(value, str | float)
            whole = text(value) if is_plain else json.dumps(value, sort_keys=True)
            digest = hashlib.sha256(ascii(whole).encode()).hexdigest()[:6]
            shown[name] = whole if len(whole) <= 40 else f"#{digest}"
    return shown


def joined(logs: list[Log], wanted: list[str]) -> Reading:
    """The logs' attempts. `wanted` names the scores to prefer."""
    notes: list[str] = []
    logs = _to_read(logs, wanted, notes)
    player = f"the model in each {' or '.join(dict.fromkeys(log.tool for log in logs))} log"
    if not any(log.model for log in logs):
        player = "named after its file or filter (no results_*.json names the model)"
    _name_unnamed(logs)
    _tell_apart(logs)
    scores = {same[0].eval: _score_name(same, wanted) for same in _by_eval(logs)}
    runs = _stacked(logs, scores, is_chosen=bool(wanted))
    directions = {scores[log.eval] in log.lower_is_better for log in logs}
    if len(directions) > 1:
        raise FileError(f"{logs[0].path}: lower is better in only some evals; read them separately")
    if directions.pop():
        runs["lower_is_better"] = True
        notes.append("lower is better")
    are_means = logs[0].standard_errors is not None
    if within := _contests(runs, scores, are_means):
        runs["ranked_within"] = ", ".join(within)
        notes.append(f"each {' and '.join(within)} is ranked apart")
    if within and (are_means or "filter" in within):
        # As the leaderboard would label them, so that grouping by player pools nothing either.
        runs["player"] += " [" + runs[within].fillna("unknown").agg(", ".join, axis=1) + "]"
    if "eval" not in within and len(scores) > 1:
        notes.append("the evals are pooled, so a larger one weighs more")
    score = " or ".join(map(repr, dict.fromkeys(filter(None, scores.values())))) or "absent"
    if not are_means:
        runs["sampling_unit"] = "task"  # a trial's seed is no shared source of variance
        evals = ", ".join(scores) if len(scores) <= 4 else f"{len(scores)} evals"
        return Reading(runs, player, f"the task (a sample of {evals})", score, notes)
    if not runs["player"].is_unique:
        raise FileError(f"{logs[0].path}: a model has several means for one task; keep one")
    unit = "a reported mean with its standard error"
    return Reading(runs.drop(columns=["task", "repeat"]), player, unit, score, notes)


def _grouped(logs: Iterable[Log], key: Callable[[Log], Hashable]) -> list[list[Log]]:
    groups: dict[Hashable, list[Log]] = {}
    for log in logs:
        groups.setdefault(key(log), []).append(log)
    return list(groups.values())


def _by_eval(logs: list[Log]) -> list[list[Log]]:
    return _grouped(logs, lambda log: log.eval)


def _to_read(logs: list[Log], wanted: list[str], notes: list[str]) -> list[Log]:
    """The logs without unwanted filters, without means if there are samples, and each once."""
    filters = {name.partition(",")[2] for name in wanted if "," in name}
    filtered = {log.eval for log in logs if log.filter in filters}
    logs = [log for log in logs if log.filter in filters or log.eval not in filtered]
    means = [log for log in logs if log.standard_errors is not None]
    if 0 < len(means) < len(logs):
        logs = [log for log in logs if log.standard_errors is None]
        left_out = ", ".join(dict.fromkeys(f"{log.model} on {log.eval}" for log in means))[:200]
        notes.append(f"{left_out} left out, for want of a file of samples (--log_samples)")
    merged = [_merged(same) for same in _grouped(logs, _identity)]
    notes += [note for log in merged for note in log.notes]
    if not (kept := [log for log in merged if log.attempts]):
        raise FileError(f"{logs[0].path}: " + "; ".join(["holds no samples to average", *notes]))
    return sorted(kept, key=lambda log: log.created)


def _identity(log: Log) -> Hashable:
    """What a log shares with its copies and retries."""
    settings = frozenset(log.settings.items()), frozenset(log.user_settings.items())
    return log.id or log.path, log.model, log.eval, log.filter, log.user, settings


def _merged(same: list[Log]) -> Log:
    """The last of a log's copies and retries, with whatever only the earlier ones scored."""
    same.sort(key=lambda log: (log.created, sum(bool(a.scores) for a in log.attempts.values())))
    last, attempts = same[-1], same[0].attempts.copy()
    for log in same[1:]:
        attempts |= {k: a for k, a in log.attempts.items() if a.scores or k not in attempts}
        last.notes.insert(0, "copies and retries of a log count once")
    if len(attempts) > len(last.attempts):
        last.reported = {}
    last.attempts = attempts
    return last


def _name_unnamed(logs: list[Log]) -> None:
    """Name the models of samples that came without their results."""
    unnamed = [log for log in logs if not log.model]
    is_alone = len(unnamed) == len(logs) and len({log.id or log.path for log in logs}) == 1
    has_filters = len(_by_eval(logs)) < len(logs)
    for log in unnamed:
        if is_alone and has_filters:
            log.model, log.filter = log.filter, ""
        elif is_alone:
            log.model = logs[0].path.stem
        else:
            log.model = f"{log.path.resolve().parent.name}/{log.id or log.path.stem}"


def _tell_apart(logs: list[Log]) -> None:
    """Lengthen the names of evals, players and users by the settings in which they differ."""
    unequal: set[str] = set()  # as when one model had five examples and another had none
    for same in _by_eval(logs):
        # An eval's settings make another eval if they change the questions, else another player.
        differing, are_others = _differing([g.eval_settings for g in same]), _other_questions(same)
        for log in same:
            if are_others:
                log.eval += _suffix(log.eval_settings, differing)
            else:
                log.settings |= {k: v for k, v in log.eval_settings.items() if k in differing}
                unequal |= differing
    for same in filter(_other_questions, _by_eval(logs)):
        raise FileError(
            f"{same[0].path}: the logs of {same[0].eval} give one id to different questions; "
            "if the data set was shuffled or changed, read those logs separately"
        )
    for own in _grouped(logs, lambda log: log.model):
        # Between evals, settings often must differ.
        differing = unequal.union(*(_differing([g.settings for g in one]) for one in _by_eval(own)))
        for log in own:
            log.model += _suffix(log.settings, differing)
    for same in _grouped(logs, lambda log: log.user):
        differing = _differing([log.user_settings for log in same])
        for log in same:
            log.user += _suffix(log.user_settings, differing)


def _other_questions(logs: list[Log]) -> bool:
    asked = {(k[0], a.question) for log in logs for k, a in log.attempts.items() if a.question}
    return len(asked) > len(dict(asked))


def _differing(settings: list[dict[str, str]]) -> set[str]:
    return {name for name in set().union(*settings) if len({s.get(name) for s in settings}) > 1}


def _suffix(settings: dict[str, str], names: set[str]) -> str:
    stated = [f"{name}={settings[name]}" for name in sorted(names & settings.keys())]
    return f" ({', '.join(stated)})" if stated else ""


def _score_name(logs: list[Log], wanted: list[str]) -> str:
    """The score of one eval. Every player must be judged by the same one."""
    names = list({name: 0 for log in logs for a in log.attempts.values() for name in a.scores})
    # An attempt that could not be scored has one empty value where the others have several.
    names = [name for name in names if not any(other.startswith(name + ".") for other in names)]
    for asked in wanted or [log.headline for log in logs if log.headline]:
        short = asked.removesuffix(f",{logs[0].filter}").removeprefix("score_")
        found = [name for name in names if short in (name, *name.rsplit(".", 1))]
        if asked in names or len(found) == 1:
            return asked if asked in names else found[0]
    if not names or (len(names) == 1 and not wanted):
        return "".join(names)
    problem = f"has no one score called {' or '.join(wanted)}" if wanted else "has several scores"
    raise FileError(
        f"{logs[0].path}: {logs[0].eval} {problem}; choose among {', '.join(names)[:300]}, as in "
        f"score={names[0]!r}, or give a list if evals need different ones"
    )


def _stacked(logs: list[Log], scores: dict[str, str], is_chosen: bool) -> pd.DataFrame:
    """A row for each attempt. A player's further logs of one eval are further repeats."""
    parts: list[pd.DataFrame] = []
    for same in _grouped(logs, lambda log: (log.model, log.eval, log.filter, log.user)):
        for position, log in enumerate(same):
            name = scores[log.eval]
            part = pd.DataFrame([_row(log, *attempt, name) for attempt in log.attempts])
            mean, reported = part.groupby("task")["score"].mean().mean(), log.reported.get(name)
            if not is_chosen and reported is not None and abs(mean - reported) > _ROUNDING:
                raise FileError(
                    f"{log.path}: {name} averages {mean:.4g}, but {log.tool} reported "
                    f"{reported:.4g}; pass score={name!r} to rank by the samples all the same"
                )
            if position:
                part["repeat"] += parts[-1]["repeat"].max() + 1 - part["repeat"].min()
            parts.append(part)
    runs = pd.concat(parts, ignore_index=True).infer_objects()
    return runs[[name for name in runs if name == "score" or runs[name].notna().any()]]


def _row(log: Log, sample: str, repeat: int, name: str) -> dict[str, Any]:
    attempt = log.attempts[sample, repeat]
    if (score := _worth(value := attempt.scores.get(name))) is None:
        raise FileError(
            f"{log.path}, sample {sample}: {name} is {repr(value)[:60]}, which is neither a "
            "number nor C, I, P or N; pass score= to use another"
        )
    return {
        "player": log.model,
        "score": score,
        "status": "failed" if math.isnan(score) else "finished",
        "task": f"{log.eval}/{sample}",
        "repeat": repeat,
        "standard_error": (log.standard_errors or {}).get(name),
        "user": log.user or None,
        "eval": log.eval,
        "filter": log.filter or None,
        "reason": "no score" if math.isnan(score) else None,
        "file": str(log.path),
        **attempt.columns,
    }


def _worth(value: Any) -> float | None:
    with suppress(TypeError, ValueError, OverflowError):
        if not math.isinf(float(value)):
            return float(value)
    return math.nan if value is None else grade(value)


def _contests(runs: pd.DataFrame, scores: dict[str, str], are_means: bool) -> list[str]:
    """The columns whose values runs must share to be ranked together."""
    within = []
    if "filter" in runs and runs.groupby("eval")["filter"].nunique().max() > 1:
        within.append("filter")
    if "user" in runs and runs["user"].nunique() > 1:
        within.append("user")
    some_were_skipped = runs.groupby("player")["eval"].nunique().min() < runs["eval"].nunique()
    other_scales = len(set(scores.values())) > 1 and not runs["score"].dropna().between(0, 1).all()
    if runs["eval"].nunique() > 1 and (are_means or some_were_skipped or other_scales):
        within.append("eval")
    return within
