"""Which of a log's scores to use, and its value for each attempt."""

from __future__ import annotations

import math
from statistics import fmean
from typing import Any

from santoto.files import FileError
from santoto.scores import cells
from santoto.scores.logs.log import Attempt, Log
from santoto.scores.logs.naming import grouped

ROUNDING = 0.005  # how far our mean may be from the one that a tool reported to two decimals


def with_wanted_filters(logs: list[Log], wanted: list[str]) -> list[Log]:
    """A score such as `exact_match,strict-match` leaves out the task's other filters."""
    filters = {name.partition(",")[2] for name in wanted}
    evals = {log.eval for log in logs if log.filter in filters}
    return [log for log in logs if log.filter in filters or log.eval not in evals]


def chosen_scores(logs: list[Log], wanted: list[str]) -> dict[str, str]:
    """The name of each eval's score. Every player must be judged by the same one."""
    return {same[0].eval: _chosen(same, wanted) for same in grouped(logs, lambda log: log.eval)}


def _chosen(logs: list[Log], wanted: list[str]) -> str:
    first = logs[0]
    names = list(dict.fromkeys(name for log in logs for a in log.attempts for name in a.scores))
    # An attempt that could not be scored has one empty value where the others have several.
    names = [name for name in names if not any(other.startswith(name + ".") for other in names)]
    if not names:
        return ""
    filters = {f",{log.filter}" for log in logs}
    for asked in wanted or [log.headline for log in logs if log.headline]:
        found = [name for name in names if name == asked] or [
            name
            for name in names
            if asked in (*name.rsplit(".", 1), f"score_{name}", *(name + f for f in filters))
        ]
        if len(found) == 1:
            return found[0]
    if len(names) == 1 and not wanted:
        return names[0]
    problem = f"has no one score called {' or '.join(wanted)}" if wanted else "has several scores"
    raise FileError(
        f"{first.path}: {first.eval} {problem}; choose among {', '.join(names)[:300]}, as in "
        f"score={names[0]!r}, or give a list if evals need different ones"
    )


def values(log: Log, name: str) -> list[float]:
    """Each attempt's score, or NaN. It warns where a ranking by them could mislead."""
    found = [_value(log, attempt, name) for attempt in log.attempts]
    if name in log.lower_is_better:
        log.warn(f"lower is better for {name}; rank with lower_is_better=True")
    reported = log.reported.get(name)
    if found and isinstance(reported, int | float) and abs(fmean(found) - reported) > ROUNDING:
        log.warn(f"{name} averages {fmean(found):.4g}, but {log.tool} reported {reported:.4g}")
    return found


def _value(log: Log, attempt: Attempt, name: str) -> float:
    value: Any = attempt.scores.get(name)
    if attempt.status != "finished" or value is None:
        return math.nan
    if isinstance(value, str) and (grade := cells.grade(value)) is not None:
        value = grade
    try:
        if not math.isinf(number := float(value)):
            return number
    except (TypeError, ValueError, OverflowError):
        pass
    raise FileError(
        f"{log.path}, sample {attempt.sample}: {name} is {repr(value)[:60]}, which is neither a "
        "number nor C, I, P or N; pass score= to use another"
    )
