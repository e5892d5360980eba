"""Checks on the arguments that several of the stand's functions share."""

from __future__ import annotations

import numbers

from santoto.store.run import Run
from santoto.store.runs import Runs

MOST_ROLLOUTS = 1_000_000


def one_game(given: object, argument: str) -> Run:
    """A game at the stand, given alone or as the only one of some runs."""
    if isinstance(given, Runs | list) and len(given) == 1:
        given = given[0]
    if isinstance(given, Run) and given.info.benchmark == "stand":
        return given
    if isinstance(given, Run):
        shown = "a run of another benchmark"
    elif isinstance(given, Runs):
        shown = f"{len(given)} runs"
    else:
        shown = f"the {type(given).__name__} that was given"
    raise ValueError(f"{argument} is one game at the stand, such as runs[0], not {shown}.")


def is_whole(given: object, lowest: int, highest: int) -> bool:
    """Whether this is a whole number in that range, with both ends included."""
    if isinstance(given, bool) or not isinstance(given, numbers.Integral):
        return False
    return lowest <= int(given) <= highest


def check_rollouts(rollouts: object, fewest: int) -> None:
    """Refuse a number of simulated futures that is too small or too large."""
    if not is_whole(rollouts, fewest, MOST_ROLLOUTS):
        raise ValueError(
            f"rollouts is a whole number from {fewest} to {MOST_ROLLOUTS:,}, not {rollouts!r}."
        )


def check_executor(executor: object) -> None:
    """Refuse what is not an executor, such as a number of cores or an executor's class."""
    if executor is not None and (isinstance(executor, type) or not hasattr(executor, "submit")):
        raise ValueError(
            "executor is a concurrent.futures executor, such as ThreadPoolExecutor(4), "
            f"not {executor!r}."
        )
