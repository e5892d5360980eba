"""Running players on Agent Flow's tasks: a fixed grid, or until a question is settled."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

import pandas as pd
from pydantic import Field, InstanceOf, SkipValidation

from santoto import stats
from santoto.arguments import Count, Folder, Label, Probability, Whole, checked, takes
from santoto.flow import reader
from santoto.flow.players.baselines import PLAYERS
from santoto.flow.runs.benchmark import FLOW
from santoto.flow.runs.episode import SCRIPTED_USER, Dialogue
from santoto.flow.runs.header import Occasion
from santoto.flow.runs.playing import DEFAULT_USER, Contest, cast
from santoto.flow.task import Task
from santoto.harness import settling
from santoto.harness.episode import open_journal, outsider
from santoto.harness.jobs import Job, Seeds, jobs_of, occasions
from santoto.harness.players import entrants
from santoto.harness.runner import CONCURRENCY, Batch, warn_of_trouble
from santoto.models.model import Model
from santoto.stats.verdicts import PILOT, Goal, Tolerance, check_tolerance
from santoto.store.runs import Runs
from santoto.types import digest

STORE = "runs/flow"
User = Annotated[
    InstanceOf[Model] | Annotated[str, Field(pattern=f"^{SCRIPTED_USER}$|/")],
    takes(f'"scripted", or a model such as {DEFAULT_USER}'),
]


def run(
    players: object,
    tasks: reader.TasksLike = None,
    seeds: Seeds = 0,
    repeats: int = 1,
    store: str | Path = STORE,
    budget: float | None = None,
    *,
    user: Model | str | None = None,
    concurrency: int | Mapping[str, int] = CONCURRENCY,
    progress: bool = True,
) -> Runs:
    """Have every player attempt every task, and return the runs. Call it again to resume.

    - `players`: one player or a list. Each is a name such as `"baseline/reference"` or
      `"openai/gpt-5.2"`, a `Model`, an `Agent`, or a function of the conversation.
    - `tasks`: one or a list of `Task`s, ids, files or folders. The default is the bundled suite.
    - `seeds`: one seed, or several, such as `range(3)`. Each gives the tasks other identifiers,
      and a generated task another case.
    - `repeats`: how many times each player attempts each task on each seed.
    - `store`: the folder that keeps the runs. What it already holds is not played again.
    - `budget`: a cap in dollars on all that the store has cost, including earlier calls and the
      simulated user. It can be passed by one request for each conversation in play. The store
      remembers it. If none was ever given, spending pauses at the top of the forecast.
    - `user`: who plays the customer: a `Model`, a model's name or `"scripted"`. All the players
      meet the same one. By default, it is the one that the store began with, or in a new store
      `openai/gpt-6-luna`. If no player is a hosted model, nothing is sent to a provider unless you
      name it here, and they meet the scripted user, which is free.
    - `concurrency`: conversations at once for each provider, or a mapping such as `{"local": 1}`.
    - `progress`: whether to show the forecast and a progress bar.
    """
    jobs = flow_jobs(players, tasks, seeds, repeats, user, store)
    return warn_of_trouble(Batch(jobs, store, budget, concurrency).play(progress))


def forecast(
    players: object,
    tasks: reader.TasksLike = None,
    seeds: Seeds = 0,
    repeats: int = 1,
    store: str | Path = STORE,
    *,
    user: Model | str | None = None,
) -> pd.DataFrame:
    """Estimate what `run` would still cost with these arguments. It needs no key.

    The result has a row for each player and task that has runs left, and these columns:

    - `runs_left`: the runs that the store does not yet hold finished.
    - `cost_usd`, `low`, `high`: their likely cost in dollars, the simulated user's included, and a
      range around it.
    - `basis`, `assumes`: whether that comes from finished runs or a typical one, and what it takes
      for granted.
    """
    return Batch(flow_jobs(players, tasks, seeds, repeats, user, store), store).forecast()


@checked
def open_episode(
    task: SkipValidation[Task | str | Path],
    seed: Whole = 0,
    *,
    name: Label = "external",
    store: Folder | None = None,
    repeat: Whole = 0,
) -> Dialogue:
    """Open one task for your own code to play, against the scripted user.

    `task` is a `Task`, an id or a file. Call `reset()` on the result, and then `step(action)` until
    the observation is `done`. An action is text for the user, or a list of `(tool, arguments)`
    pairs. The episode's `prompt` and `tools` are what a model is shown, and `run` has the score.
    A task that waits to be closed has the tool `endConversation`.

    Without a `store`, nothing is saved. With one, the run is saved as the player `name`, and
    opening it again continues it. Give another `repeat` for another attempt.
    """
    occasion = Occasion(one_task(task), seed)
    header = occasion.header(outsider(name, user=SCRIPTED_USER), repeat)
    return Dialogue(open_journal(header, store))


def one_task(source: Task | str | Path) -> Task:
    """The one task that an id or a file stands for."""
    found = reader.tasks(source)
    if len(found) > 1:
        raise ValueError(f"{source} holds {len(found)} tasks; name one.")
    return found[0]


@checked
def flow_jobs(
    players: object,
    tasks: Any = None,
    seeds: Seeds = 0,
    repeats: Count = 1,
    user: User | None = None,
    store: Folder | None = None,
) -> list[Job]:
    """The jobs for the arguments of `run`."""
    entered, attempts = entrants(players, PLAYERS), occasions(seeds, repeats)
    casting = cast(user, entered, Path(store) if store else None)
    return jobs_of(entered, attempts, [Contest(t, casting) for t in reader.tasks(tasks)])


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
    entered = entrants(players, PLAYERS)
    # A suite is sorted by family, and its first tasks would speak for that family alone.
    drawn = sorted(reader.tasks(tasks), key=lambda task: digest(task.id))
    if len(drawn) < PILOT:
        raise ValueError(f"tasks should be {PILOT} or more, not {len(drawn)}.")
    casting = cast(user, entered, Path(store))

    def jobs_on(place: int) -> list[Job]:
        return jobs_of(entered, [(0, 0)], [Contest(drawn[place], casting)])

    question = settling.Question(
        jobs_on=jobs_on,
        occasions=len(drawn),
        ask=partial(stats.verdict, tolerance=tolerance, goal=goal, score=score, level=level),
        run="conversation",
        setting=f'the user "{casting.model.name if casting.model else SCRIPTED_USER}"',
        limit=f"the last of {len(drawn):,} tasks",
    )
    return settling.settle(question, Path(store), budget, concurrency, progress)
