"""Settling a question on Agent Flow's tasks."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Literal

from pydantic import SkipValidation

from santoto import stats
from santoto.arguments import Folder, Probability, checked
from santoto.flow import reader
from santoto.flow.players.baselines import PLAYERS
from santoto.flow.runs.benchmark import FLOW
from santoto.flow.runs.casting import cast
from santoto.flow.runs.episode import SCRIPTED_USER
from santoto.flow.runs.playing import Contest
from santoto.flow.runs.running import STORE, User
from santoto.harness import grid, settling
from santoto.harness.jobs import Job
from santoto.harness.runner import CONCURRENCY
from santoto.stats.verdicts import PILOT, Goal, Tolerance, check_tolerance
from santoto.types import digest


@checked
def settle(
    players: object,
    tolerance: Tolerance,
    goal: Goal = "winner",
    *,
    budget: SkipValidation[float | None],
    tasks: SkipValidation[reader.TasksLike] = None,
    store: Folder = STORE,
    user: User | None = None,
    score: Literal["strict_score", "score"] = "strict_score",
    level: Probability = 0.95,
    concurrency: SkipValidation[int | Mapping[str, int]] = CONCURRENCY,
    progress: bool = True,
) -> settling.Study:
    """Buy conversations one task at a time, only where they matter, until the question is settled.

    - `tolerance` is the largest gap in mean score that you do not care about, such as 0.1.
    - `goal`, `score` and `level` are as for `st.stats.verdict`.
    - `tasks` are those that may be played. They are taken in a fixed random order, on seed 0. Close
      rivals need hundreds, such as `st.flow.tasks(level=2, count=300)`.
    - The other arguments are as for `run`.

    Returns a `Study`, whose `sentence` says what was established and what was not. Call it again,
    perhaps with more money or more tasks, to go on.
    """
    check_tolerance(tolerance, FLOW.bounds)  # before anything is paid for
    entrants = grid.entrants(players, PLAYERS)
    # A suite is sorted by family, and its first tasks would speak for that family alone.
    drawn = sorted(reader.tasks(tasks), key=lambda task: digest(task.id))
    if len(drawn) < PILOT:
        raise ValueError(f"tasks should be {PILOT} or more, not {len(drawn)}.")
    casting = cast(user, entrants, Path(store))

    def jobs_on(place: int) -> list[Job]:
        return grid.jobs_of(entrants, [(0, 0)], [Contest(drawn[place], casting)])

    question = settling.Question(
        jobs_on=jobs_on,
        occasions=len(drawn),
        ask=partial(stats.verdict, tolerance=tolerance, goal=goal, score=score, level=level),
        run="conversation",
        setting=f'the user "{casting.model.name if casting.model else SCRIPTED_USER}"',
        limit=f"the last of {len(drawn):,} tasks",
    )
    return settling.settle(question, Path(store), budget, concurrency, progress)
