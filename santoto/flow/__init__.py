"""Agent Flow: reach a goal with tools, in conversation with a simulated user, within a limit.

`tasks`, `score`, `run`, `forecast`, `check`, `regrade`, `leaderboard` and `by_family`.
"""

# This is a front door, like santoto's own: some of its names live in the layers above, and are
# fetched on first use. No module of this package depends on them.
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from santoto.flow.checker import check
    from santoto.flow.grader import score
    from santoto.flow.reader import tasks
    from santoto.flow.running import forecast, regrade, run
    from santoto.flow.tables import by_family, leaderboard

__all__ = ["by_family", "check", "forecast", "leaderboard", "regrade", "run", "score", "tasks"]
_HOMES = {
    "score": "flow.grader",
    "tasks": "flow.reader",
    "check": "flow.checker",
    **dict.fromkeys(["run", "forecast", "regrade"], "flow.running"),
    **dict.fromkeys(["leaderboard", "by_family"], "flow.tables"),
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"santoto.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
