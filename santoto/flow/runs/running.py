"""Running players on Agent Flow's tasks."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path

import pandas as pd

from santoto.flow import reader
from santoto.flow.grader import RecordedCall, is_met
from santoto.flow.players.agent import AgentScript
from santoto.flow.players.baselines import PLAYERS
from santoto.flow.players.script import Script
from santoto.flow.runs.episode import SCRIPTED_USER, Dialogue
from santoto.flow.runs.header import FlowHeader, Occasion
from santoto.flow.task import Task
from santoto.flow.tools import Toolbox
from santoto.flow.users import PROMPT, Knowledge
from santoto.harness import grid
from santoto.harness.agent import Conversation, play
from santoto.harness.asking import AgentSession
from santoto.harness.budget import CHARACTERS_PER_TOKEN, Workload
from santoto.harness.jobs import Job, JobContext
from santoto.harness.outside import open_journal, outsider
from santoto.harness.runner import CONCURRENCY, Batch, warn_of_trouble
from santoto.harness.scaffold import Agent
from santoto.harness.scripted import Scripted, fresh
from santoto.models.model import Model
from santoto.store.events import bills_in
from santoto.store.runs import Runs
from santoto.types import checked_seed, compact, digest

STORE = "runs/flow"
DEFAULT_USER = "openai/gpt-4o-mini"
USER_ADVICE = (
    ' That model plays the simulated user; user="scripted" (or --user scripted) needs no key.'
)

TOKENS_HEARD, TOKENS_SAID = 250, 200  # in each request of a written task
# By generated level: requests, and the tokens heard and written in each. Blind play gave the first
# two; the last allows as much again for reasoning as its calls took, and 200 more.
GENERATED_WORKLOADS = {1: (6, 450, 400), 2: (8, 800, 500), 3: (11, 1_300, 600)}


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
    - `user`: who plays the customer: a `Model`, a model's name or `"scripted"`. By default, models
      and agents meet `openai/gpt-4o-mini`, and scripts meet the scripted user, which is free.
    - `concurrency`: conversations at once for each provider, or a mapping such as `{"local": 1}`.
    - `progress`: whether to show the forecast and a progress bar.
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
    """Estimate what `run` would still cost with these arguments. It needs no key.

    The result has a row for each player and task that has runs left, and these columns:

    - `runs_left`: the runs that the store does not yet hold finished.
    - `cost_usd`, `low`, `high`: their likely cost in dollars, the simulated user's included, and a
      range around it.
    - `basis`, `assumes`: whether that comes from finished runs or a typical one, and what it takes
      for granted.
    """
    return Batch(flow_jobs(players, tasks, grid.occasions(seeds, repeats), user), store).forecast()


def open_episode(
    task: Task | str | Path,
    seed: int = 0,
    *,
    name: str = "external",
    store: str | Path | None = None,
    repeat: int = 0,
) -> Dialogue:
    """Open one task for your own code to play, against the scripted user.

    `task` is a `Task`, an id or a file. Call `reset()` on the result, and then `step(action)` until
    the observation is `done`. An action is text for the user, or a list of `(tool, arguments)`
    pairs. The episode's `prompt` and `tools` are what a model is shown, and `run` has the score.

    Without a `store`, nothing is saved. With one, the run is saved as the player `name`, and
    opening it again continues it. Give another `repeat` for another attempt.
    """
    occasion = Occasion(one_task(task), checked_seed(seed))
    header = occasion.header(outsider(name, user=SCRIPTED_USER), grid.checked_repeat(repeat))
    return Dialogue(open_journal(header, store))


def one_task(source: Task | str | Path) -> Task:
    """The one task that an id or a file stands for."""
    found = reader.tasks(source)
    if len(found) > 1:
        raise ValueError(f"{source} holds {len(found)} tasks; name one.")
    return found[0]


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
        for task in found:
            occasion = Occasion(task, seed)
            occasion.called_off = _is_broken(occasion.task)
            jobs += [_job(player, customer, occasion, repeat) for player, customer in pairs]
    return jobs


def _is_broken(task: Task) -> bool:
    """Whether it has a reference solution whose calls do not meet the goal."""
    if not task.solutions:
        return False
    toolbox, made = Toolbox(task), []
    for call in (call for turn in task.script() if not isinstance(turn, str) for call in turn):
        error = toolbox.call(call.name, call.arguments).get("error")
        made.append(RecordedCall(1, call.name, call.arguments, error))
    return not is_met(task, made)


def _user_for(player: grid.Entrant, user: Model | str | None) -> Model | None:
    """The model that plays the user against this player, or None for the scripted user."""
    if user is None:
        user = SCRIPTED_USER if isinstance(player, Scripted) else DEFAULT_USER
    if isinstance(user, Model):
        return user
    if not isinstance(user, str) or (user != SCRIPTED_USER and "/" not in user):
        raise ValueError(f'user is "scripted" or a model such as {DEFAULT_USER}, not {user!r}.')
    return None if user == SCRIPTED_USER else Model(user)


def _job(player: grid.Entrant, user: Model | None, occasion: Occasion, repeat: int) -> Job:
    setup, task = player.setup, occasion.task
    setup["settings"] = setup["settings"] | {"user": user.name if user else SCRIPTED_USER}
    if user:
        setup["user_settings"] = user.setup["settings"] | {"prompt": digest(PROMPT)}
    header = occasion.header(setup, repeat, **player.header_notes(setup))
    loads = [] if occasion.called_off else _workloads(player, user, task, header)
    return Job(header, partial(_play, player, task), loads, player.own_code)


def _workloads(
    player: grid.Entrant, user: Model | None, task: Task, header: FlowHeader
) -> list[Workload]:
    """The likely size of the part of each of the player's models, and last of the user's."""
    requests, heard, said = (task.ideal_turns or task.max_turns) + 1, TOKENS_HEARD, TOKENS_SAID
    if task.recipe and task.level:
        requests, heard, said = GENERATED_WORKLOADS[task.level]
    loads = []
    for model in grid.models_of(player):
        prompt_tokens = len(compact([header.prompt, header.tools])) / CHARACTERS_PER_TOKEN
        loads.append(Workload(model, requests, prompt_tokens, heard, said))
    if user:
        loads.append(
            Workload(
                user,
                requests=2,
                prompt_tokens=300,
                tokens_heard=60,
                tokens_said=40,
                advice=USER_ADVICE,
            )
        )
    return loads


def _play(player: grid.Entrant, task: Task, context: JobContext) -> None:
    journal, header = context.journal, context.journal.header
    assert isinstance(header, FlowHeader)
    if header.called_off:
        journal.end(invalid="the task's own reference solution fails; run flow.check on it")
        return
    if isinstance(player, Scripted) and not bills_in(journal.events):
        journal.restart()  # nothing was paid for, so it is simply played again

    def new_dialogue() -> Dialogue:
        if header.user_settings is None:
            return Dialogue(journal)
        prompt, adapter = Knowledge(header.full_task).prompt, context.adapters[-1]
        user = Conversation(adapter, prompt, [], journal, context.send, "user_reply")
        return Dialogue(journal, user)

    def converse(session: AgentSession) -> None:
        dialogue = new_dialogue()
        play(dialogue, AgentScript(session, dialogue, task))

    if isinstance(player, Agent):
        player.play(context, converse)
    elif isinstance(player, Model):
        play(dialogue := new_dialogue(), context.conversation(dialogue))
    else:
        play(dialogue := new_dialogue(), Script(fresh(player.source), dialogue, task))
