"""Running players at the stand."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path

import pandas as pd

from santoto.files import read_text
from santoto.harness import grid
from santoto.harness.agent import Conversation, converse
from santoto.harness.budget import CHARACTERS_PER_TOKEN, Workload
from santoto.harness.runner import CONCURRENCY, Batch, Job, JobContext, warn_of_trouble
from santoto.harness.scripted import Scripted
from santoto.models.adapter import Adapter, Request
from santoto.models.model import Model
from santoto.stand.episode import Day, stand_header
from santoto.stand.players.baselines import PLAYERS
from santoto.stand.players.seat import play_turn
from santoto.stand.prompts import Wording
from santoto.stand.rules import Rules
from santoto.stand.rulesfile import RulesLike, as_rules
from santoto.store.runs import Runs
from santoto.types import Json, Reply, Tool, compact

STORE = "runs/stand"
MAX_PROMPT_BYTES = 200_000
REQUESTS_PER_TURN = 2.8  # the mean of the published games


def run(
    players: object,
    seeds: Iterable[int] | int = (42,),
    repeats: int = 1,
    rules: RulesLike = "classic",
    store: str | Path = STORE,
    budget: float | None = None,
    *,
    language: str = "en",
    prompt: str | Path | None = None,
    concurrency: int | Mapping[str, int] = CONCURRENCY,
    progress: bool = True,
) -> Runs:
    """Play every player on every seed, `repeats` times. Call it again to resume.

    players      names such as "baseline/tuned" or "openai/gpt-5.2", `Model`s, or functions
    seeds        the days to play, such as range(10); a single number is that one day
    rules        a released name, a YAML file or a `Rules`
    store        the folder that keeps the runs; nothing in it is overwritten
    budget       a cap in dollars on all that the store has cost, earlier calls included.
                 It can be passed by at most one request for each game in play
    language     "en" or "es", for the models' prompt
    prompt       a file with your own system prompt; `{rules}` in it stands for ours
    concurrency  games at once for each provider, or a mapping such as {"local": 1}

    >>> run("baseline/tuned", seeds=range(3), store="runs/demo", progress=False)
    <Runs: 3 finished>
    """
    jobs = stand_jobs(players, grid.occasions(seeds, repeats), as_rules(rules), language, prompt)
    return warn_of_trouble(Batch(jobs, store, budget, concurrency).play(progress))


def forecast(
    players: object,
    seeds: Iterable[int] | int = (42,),
    repeats: int = 1,
    rules: RulesLike = "classic",
    store: str | Path = STORE,
    *,
    language: str = "en",
    prompt: str | Path | None = None,
) -> pd.DataFrame:
    """What `run` would still cost with these arguments, in dollars. It needs no key.

    Once the store holds finished games of a player, they are the basis. Until then it is a game
    as long and wordy as the published ones: `low` is terse and wholly cached, `high` wordy and
    not cached at all.
    """
    jobs = stand_jobs(players, grid.occasions(seeds, repeats), as_rules(rules), language, prompt)
    return Batch(jobs, store).forecast()


def stand_jobs(
    players: object,
    occasions: list[tuple[int, int]],
    rules: Rules,
    language: str = "en",
    prompt: str | Path | None = None,
) -> list[Job]:
    """A job for each player on each seed and repeat."""
    wording = Wording(rules.briefing, language)
    system = wording.system()
    if prompt is not None:
        system = read_text(prompt, MAX_PROMPT_BYTES).strip().replace("{rules}", system)
        if not system:
            raise ValueError(f"{prompt} is empty.")
    told = {"prompt": system, "tools": [vars(tool) for tool in wording.tools()]}

    def job(player: Model | Scripted, seed: int, repeat: int) -> Job:
        setup = player.setup
        if isinstance(player, Scripted):
            header = stand_header(setup, rules, seed, repeat) | player.notes
            return Job(header, partial(_script, player, rules))
        setup["settings"]["language"] = language
        header = stand_header(setup | told, rules, seed, repeat)
        return Job(header, partial(_model, rules), [_workload(player, rules, told)])

    entrants = grid.entrants(players, PLAYERS)
    return [job(player, seed, repeat) for seed, repeat in occasions for player in entrants]


def _workload(model: Model, rules: Rules, told: Json) -> Workload:
    window = math.inf if model.memory is None else (model.memory + 0.5) * REQUESTS_PER_TURN
    prompt_tokens = len(compact(told)) / CHARACTERS_PER_TOKEN
    return Workload(model, round(rules.turns * REQUESTS_PER_TURN), prompt_tokens, 70, window=window)


def _show(context: JobContext, day: Day) -> None:
    rules = day.game.rules
    context.progress.clock, context.progress.cash = rules.time(day.turn), day.game.cash
    context.progress.spend.progress = day.turn / rules.turns


def _script(script: Scripted, rules: Rules, context: JobContext) -> None:
    context.journal.restart()  # a function's memory cannot be restored, so its day starts again
    day = Day(context.journal, rules)
    with script.for_one_game() as player:
        while not day.done:
            play_turn(player, day.game, day.call, context.journal.header["repeat"])
    _show(context, day)
    context.journal.end(day.summary())


def _model(rules: Rules, context: JobContext) -> None:
    journal, day = context.journal, Day(context.journal, rules)

    def send(adapter: Adapter, request: Request) -> Reply:
        _show(context, day)
        return context.send(adapter, request)

    tools = [Tool(**tool) for tool in journal.header["tools"]]
    agent = Conversation(context.adapters[0], journal.header["prompt"], tools, journal, send)
    converse(day, agent, journal)
    _show(context, day)
    journal.end(day.summary())
