"""Names for players and evals, lengthened wherever one name would pool unlike things."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Callable, Hashable, Iterable
from typing import Any

from santoto.scores.logs.log import Log

# These change how a run is carried out, and not who plays. Credentials must never be in a name.
_INCIDENTAL = re.compile(
    r"max_retries|(attempt_|stream_idle_)?timeout|\w+_connections|num_concurrent|cache\w*"
    r"|(max_)?batch(_size)?|seed|device(_map)?|\w*parallel\w*|gpu_memory_utilization"
    r"|trust_remote_code|\w*(key|token|secret|password|headers)",
    re.IGNORECASE,
)
_LONGEST_VALUE = 40  # characters; in a name, a longer setting is replaced by its digest


def grouped(logs: Iterable[Log], key: Callable[[Log], Hashable]) -> list[list[Log]]:
    groups: dict[Hashable, list[Log]] = {}
    for log in logs:
        groups.setdefault(key(log), []).append(log)
    return list(groups.values())


def name_evals(logs: list[Log]) -> None:
    """An eval's settings make another eval if they change the questions, else another player."""
    for same in grouped(logs, lambda log: log.eval):
        differing = _differing([log.eval_settings for log in same])
        if differing and _other_questions(same):
            for log in same:
                log.eval += _suffix(log.eval_settings, differing)
            continue
        for log in same:
            log.settings |= {name: log.eval_settings.get(name) for name in differing}
        if differing and len({log.model for log in same}) > 1:
            same[0].warn(f"the logs of {same[0].eval} differ in {', '.join(differing)}")
    for same in grouped(logs, lambda log: log.eval):
        if _other_questions(same):
            same[0].warn(
                f"the logs of {same[0].eval} give one id to different questions, which are "
                "paired all the same; was the data set shuffled or changed?"
            )


def name_players(logs: list[Log]) -> None:
    """Settings tell players apart if they differ on one eval. Between evals they often must."""
    for own in grouped(logs, lambda log: log.model):
        differing = {
            name
            for same in grouped(own, lambda log: log.eval)
            for name in _differing([log.settings for log in same])
        }
        for log in own:
            log.model += _suffix(log.settings, sorted(differing))


def _other_questions(logs: list[Log]) -> bool:
    asked: dict[str, str] = {}
    attempts = (attempt for log in logs for attempt in log.attempts)
    return any(asked.setdefault(a.sample, a.question) != a.question for a in attempts if a.question)


def _differing(settings: list[dict[str, Any]]) -> list[str]:
    names = sorted({name for each in settings for name in each if not _INCIDENTAL.fullmatch(name)})
    return [name for name in names if len({_shown(each.get(name)) for each in settings}) > 1]


def _suffix(settings: dict[str, Any], names: list[str]) -> str:
    stated = [
        f"{name}={_shown(settings[name])}" for name in names if settings.get(name) is not None
    ]
    return f" ({', '.join(stated)})" if stated else ""


def _shown(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    text = value if isinstance(value, str) else json.dumps(value, sort_keys=True)
    if len(text) <= _LONGEST_VALUE:
        return text
    return "#" + hashlib.sha256(ascii(text).encode()).hexdigest()[:6]
