"""Running players on Agent Flow's tasks."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path

import pandas as pd

from santoto.flow import reader
from santoto.flow.episode import (
    SCRIPTED_USER,
    Dialogue,
    Script,
    calls_in,
    flow_header,
    grade_columns,
    is_broken,
)
from santoto.flow.grader import grade
from santoto.flow.players import PLAYERS
from santoto.flow.task import Task
from santoto.flow.users import PROMPT, Knowledge
from santoto.harness import grid
from santoto.harness.agent import Conversation
from santoto.harness.budget import CHARACTERS_PER_TOKEN, Workload
from santoto.harness.runner import CONCURRENCY, Batch, Job, JobContext, warn_of_trouble
from santoto.harness.scripted import Scripted
from santoto.models.model import Model
from santoto.store.runs import Runs, bills_in
from santoto.types import compact, digest

STORE = "runs/flow"
DEFAULT_USER = "openai/gpt-4o-mini"
USER_ADVICE = (
    ' That model plays the simulated user; user="scripted" (or --user scripted) needs no key.'
)


def run(
    players: object,
    tasks: reader.TasksLike = None,
    seeds: Iterable[int] | int = (0,),
    repeats: int = 1,
    store: str | Path = STORE,
    budget: float | None = None,
    *,
    user: Model | str | None = None,
    concurrency: int | Mapping[str, int] = CONCURRENCY,
    progress: bool = True,
) -> Runs:
    """Have every player attempt every task. Call it again to resume, as with `st.run`.

    tasks   the bundled suite, or ids, files or folders as for `tasks`
    seeds   each gives the tasks other identifiers
    user    who plays the customer: a model or "scripted". Unless you say, models meet
            openai/gpt-4o-mini and scripts meet the scripted user
    budget  a cap in dollars on the store, the simulated user's cost included
    """
    jobs = flow_jobs(players, tasks, grid.occasions(seeds, repeats), user)
    return warn_of_trouble(Batch(jobs, store, budget, concurrency).play(progress))


def forecast(
    players: object,
    tasks: reader.TasksLike = None,
    seeds: Iterable[int] | int = (0,),
    repeats: int = 1,
    store: str | Path = STORE,
    *,
    user: Model | str | None = None,
) -> pd.DataFrame:
    """What `run` would still cost with these arguments, in dollars. It needs no key."""
    return Batch(flow_jobs(players, tasks, grid.occasions(seeds, repeats), user), store).forecast()


def flow_jobs(
    players: object,
    tasks: reader.TasksLike,
    occasions: list[tuple[int, int]],
    user: Model | str | None,
) -> list[Job]:
    """A job for each player on each task, seed and repeat."""
    pairs = [(player, _user_for(player, user)) for player in grid.entrants(players, PLAYERS)]
    found, jobs = reader.tasks(tasks), []
    for seed, repeat in occasions:
        for task in (task.seeded(seed) for task in found):
            job = _called_off if is_broken(task) else _job
            jobs += [job(player, customer, task, seed, repeat) for player, customer in pairs]
    return jobs


def _user_for(player: Model | Scripted, user: Model | str | None) -> Model | None:
    user = user or (DEFAULT_USER if isinstance(player, Model) else SCRIPTED_USER)
    if isinstance(user, str) and user != SCRIPTED_USER and "/" not in user:
        raise ValueError(f'user is "scripted" or a model such as {DEFAULT_USER}, not {user!r}.')
    return None if user == SCRIPTED_USER else user if isinstance(user, Model) else Model(user)


def _job(player: Model | Scripted, user: Model | None, task: Task, seed: int, repeat: int) -> Job:
    setup = player.setup
    setup["settings"] = setup["settings"] | {"user": user.name if user else SCRIPTED_USER}
    if user:
        setup["user_settings"] = user.setup["settings"] | {"prompt": digest(PROMPT)}
    header, loads = flow_header(setup, task, seed, repeat), []
    if isinstance(player, Model):
        prompt = len(compact([header["prompt"], header["tools"]])) / CHARACTERS_PER_TOKEN
        loads.append(Workload(player, (task.ideal_turns or task.max_turns) + 1, prompt, 250, 200))
    else:
        header |= player.notes
    if user:
        loads.append(Workload(user, 2, 300, 60, 40, advice=USER_ADVICE))
    return Job(header, partial(_play, player, user, task), loads)


def _called_off(
    player: Model | Scripted, user: Model | None, task: Task, seed: int, repeat: int
) -> Job:
    """Nobody pays for a broken task. Its runs get ids of their own, so the mended one is played."""
    header = _job(player, user, task, seed, repeat).header
    header["id"] = digest([header["id"], "broken"])
    return Job(header, lambda context: Dialogue(context.journal, task).call_off())


def _play(player: Model | Scripted, user: Model | None, task: Task, context: JobContext) -> None:
    journal, customer = context.journal, None
    if isinstance(player, Scripted) and not bills_in(journal.events, "user_reply"):
        journal.restart()  # its memory cannot be restored, and nothing paid for is lost
    if user:
        prompt = Knowledge(task).prompt
        customer = Conversation(
            context.adapters[-1], prompt, [], journal, context.send, "user_reply"
        )
    dialogue = Dialogue(journal, task, customer)
    if isinstance(player, Model):
        dialogue.play(
            Conversation(context.adapters[0], task.system, task.shown_tools, journal, context.send)
        )
    else:
        with player.for_one_game() as function:
            dialogue.play(Script(function, task, journal))


def regrade(runs: Runs, tasks: reader.TasksLike = None) -> pd.DataFrame:
    """`runs.table` graded again from the recorded calls, without calling any model.

    With `tasks`, their goals and limits replace the recorded ones of the same id. A conversation
    ended when its first goal was met, so it cannot show what a harder goal would have drawn out.
    """
    edited = {task.id: task for task in reader.tasks(tasks)} if tasks is not None else {}
    rows = []
    for run, row in zip(runs, runs.table.to_dict("records"), strict=True):
        if run.status == "finished" and run.header["benchmark"] == "flow":
            task = Task.model_validate(run.header["task_data"])
            task = edited[task.id].seeded(run.header["seed"]) if task.id in edited else task
            row |= grade_columns(grade(task, calls_in(run.events), len(run.records)))
        rows.append(row)
    return pd.DataFrame(rows)
