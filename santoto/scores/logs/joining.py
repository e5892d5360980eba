"""Logs as one table, with a row per attempt."""

from __future__ import annotations

import math
from collections import Counter
from typing import Any

import pandas as pd

from santoto.files import FileError
from santoto.scores.logs import naming, scoring
from santoto.scores.logs.lm_eval import UNNAMED
from santoto.scores.logs.log import Attempt, Log, check_rows
from santoto.scores.reading import Reading


def joined(logs: list[Log], wanted: list[str]) -> Reading:
    """`wanted` names the scores to prefer."""
    notes: list[str] = []
    logs = _samples_or_means(scoring.with_wanted_filters(logs, wanted))
    logs = _without_retries(logs, notes)
    naming.name_evals(logs)
    naming.name_players(logs)
    names = scoring.chosen_scores(logs, wanted)
    runs = pd.DataFrame(_rows(logs, names, notes))
    if runs.empty:
        raise FileError(f"{logs[0].path}: holds no samples")
    empty = [name for name in runs if name != "score" and runs[name].isna().all()]
    runs = runs.drop(columns=empty)
    are_means = logs[0].standard_errors is not None
    within = _contests(runs, names, are_means)
    player = f"the model in each {' or '.join(dict.fromkeys(log.tool for log in logs))} log"
    if len(models := runs["player"].unique()) == 1 and models[0].startswith(UNNAMED):
        named_after = "filter" if "filter" in within else "file"
        player = f"the {named_after} (no results_*.json names the model)"
        runs["player"] = runs["filter"] if "filter" in within else logs[0].path.stem
        within = [name for name in within if name != "filter"]
    elif within and (are_means or "filter" in within):
        # As the leaderboard would label them, so that grouping by player pools nothing either.
        runs["player"] += " [" + runs[within].fillna("unknown").agg(", ".join, axis=1) + "]"
    if within:
        runs["ranked_within"] = ", ".join(within)
        notes.append(f"each {' and '.join(within)} is ranked apart")
    if "eval" not in within and len(names) > 1:
        notes.append("the evals are pooled, so a larger one weighs more")
    if are_means:
        if runs["player"].duplicated().any():
            raise FileError(f"{logs[0].path}: a model has several means for one task; keep one")
        runs = runs.drop(columns=["task", "repeat"])
        unit = "a reported mean with its standard error"
    else:
        runs["sampling_unit"] = "task"  # a trial's seed is no shared source of variance
        evals = ", ".join(names) if len(names) <= 4 else f"{len(names)} evals"
        unit = f"the task (a sample of {evals})"
    score = " or ".join(map(repr, dict.fromkeys(filter(None, names.values())))) or "absent"
    return Reading(runs, player, unit, score, notes)


def _samples_or_means(logs: list[Log]) -> list[Log]:
    sampled = [log for log in logs if log.standard_errors is None]
    if not sampled:
        return logs
    means = (log for log in logs if log.standard_errors is not None)
    for same in naming.grouped(means, lambda log: log.path):
        evals = ", ".join(dict.fromkeys(log.eval for log in same))[:200]
        same[0].warn(f"{evals} left out, for want of a file of samples (--log_samples)")
    return sampled


def _without_retries(logs: list[Log], notes: list[str]) -> list[Log]:
    """A retry carries over what had finished, so reading both logs would count that twice."""
    kept = []
    for same in naming.grouped(logs, lambda g: (g.id or g.path, g.model, g.eval, g.filter)):
        *earlier, last = sorted(same, key=lambda log: (log.created, _finished(log)))
        if earlier:
            attempts: dict[tuple[str, int], Attempt] = {}
            for attempt in (attempt for log in [*earlier, last] for attempt in log.attempts):
                key = attempt.sample, attempt.repeat
                if key not in attempts or attempt.status == "finished":
                    attempts[key] = attempt
            last.attempts = list(attempts.values())
        kept.append(last)
    if len(kept) < len(logs):
        notes.append("copies and retries of a log count once")
    return kept


def _finished(log: Log) -> int:
    return sum(attempt.status == "finished" for attempt in log.attempts)


def _rows(logs: list[Log], names: dict[str, str], notes: list[str]) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = []
    next_repeat: Counter[tuple[Any, ...]] = Counter()
    for log in sorted(logs, key=lambda log: log.created):
        check_rows(log.path, len(rows) + max(len(log.attempts), log.planned))
        log.attempts += _unnamed_attempts(log)
        if not log.attempts:
            log.warn("is left out, because it holds no samples")
            continue
        if log.cut_short:
            log.warn(f"has the status {log.cut_short!r}; only its finished samples count")
        name = names[log.eval]
        same = log.model, log.eval, log.filter, log.attempts[0].columns.get("user")
        repeats = [attempt.repeat for attempt in log.attempts]
        shift = next_repeat[same] - min(repeats) if same in next_repeat else 0
        next_repeat[same] = max(repeats) + shift + 1
        if shift:
            notes.append("a player's further logs of one eval are repeats")
        for attempt, score in zip(log.attempts, scoring.values(log, name), strict=True):
            unscored = attempt.status == "finished" and math.isnan(score)
            row = {
                "player": log.model,
                "score": score,
                "status": "failed" if unscored else attempt.status,
                "task": f"{log.eval}/{attempt.sample}",
                "repeat": attempt.repeat + shift,
                "standard_error": (log.standard_errors or {}).get(name),
                **attempt.columns,
                "eval": log.eval,
                "filter": log.filter,
                "reason": "no score" if unscored else attempt.reason,
                "file": str(log.path),
            }
            rows.append(row)
    return rows


def _unnamed_attempts(log: Log) -> list[Attempt]:
    """Those that never ran, in a log that says only how many were planned."""
    repeats = sorted({attempt.repeat for attempt in log.attempts}) or [1]
    present = {(attempt.sample, attempt.repeat) for attempt in log.attempts}
    absent = max(log.planned - len(log.attempts), 0)
    samples = [*dict.fromkeys(a.sample for a in log.attempts)] if absent else []
    samples += [f"never run {n + 1}" for n in range(math.ceil(absent / len(repeats)))]
    keys = [(s, repeat) for s in samples for repeat in repeats if (s, repeat) not in present]
    return [Attempt(*key, status="unfinished", reason="never run") for key in keys[:absent]]


def _contests(runs: pd.DataFrame, names: dict[str, str], are_means: bool) -> list[str]:
    """The columns whose values runs must share to be ranked together."""
    within = []
    if "filter" in runs and runs.groupby("eval")["filter"].nunique().max() > 1:
        within.append("filter")
    if "user" in runs and runs["user"].nunique() > 1:
        within.append("user")
    some_were_skipped = runs.groupby("player")["eval"].nunique().min() < runs["eval"].nunique()
    other_scales = len(set(names.values())) > 1 and not runs["score"].dropna().between(0, 1).all()
    if runs["eval"].nunique() > 1 and (are_means or some_were_skipped or other_scales):
        within.append("eval")
    return within
