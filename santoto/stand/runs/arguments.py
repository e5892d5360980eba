"""The arguments that several of the stand's functions share, as types for `@checked`."""

from __future__ import annotations

from collections.abc import Iterable
from concurrent.futures import Executor
from typing import Annotated

from pydantic import BeforeValidator, Field, SkipValidation

from santoto.arguments import takes
from santoto.stand.rulesfile import RulesLike
from santoto.store.run import Run
from santoto.store.runs import Runs

ROLLOUTS = 1_000


def one_game(given: object, argument: str = "") -> Run:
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
    wanted = f"should be one game at the stand, such as runs[0], not {shown}."
    raise ValueError(f"{argument} {wanted}".strip())


OneGame = Annotated[Run, BeforeValidator(lambda given: one_game(given))]
Rollouts = Annotated[int, Field(ge=2, le=1_000_000), takes("a whole number from 2 to 1,000,000")]
Pool = Annotated[Executor, takes("a concurrent.futures executor, such as ThreadPoolExecutor(4)")]
SeveralRules = SkipValidation[RulesLike | Iterable[RulesLike]]  # `as_rules` knows a file's lines
