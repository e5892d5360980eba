"""Running players at the stand."""

from __future__ import annotations

import math
import numbers
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path

import pandas as pd

from santoto.harness import grid
from santoto.harness.agent import play
from santoto.harness.asking import AgentSession
from santoto.harness.budget import CHARACTERS_PER_TOKEN, TYPICAL_REPLY_TOKENS, Workload
from santoto.harness.jobs import Job, JobContext
from santoto.harness.outside import open_journal, outsider
from santoto.harness.runner import CONCURRENCY, Batch, warn_of_trouble
from santoto.harness.scaffold import Agent
from santoto.harness.scripted import Scripted, fresh
from santoto.models.model import Model
from santoto.stand.players.agent import play_agent_turn
from santoto.stand.players.baselines import PLAYERS
from santoto.stand.players.policy import Policy
from santoto.stand.players.rehearsal import Rehearsal, rehearsal_habits
from santoto.stand.players.seat import play_turn
from santoto.stand.rulesfile import RulesLike
from santoto.stand.runs.conditions import Condition, Prompts, SeveralRules, conditions
from santoto.stand.runs.episode import AgentDay, Day, DirectDay
from santoto.stand.runs.header import stand_header
from santoto.stand.runs.start import Start
from santoto.store.events import CallEvent, only
from santoto.store.run import Run
from santoto.store.runs import Runs
from santoto.types import Json, compact

STORE = "runs/stand"
USUAL_SEEDS = (42,)
REQUESTS_PER_TURN = 2.8  # the mean of the published games
TOKENS_HEARD = 70  # by each request
# Full reports spare the third of those requests that only read, and are longer.
FULL_REQUESTS_PER_TURN = 1.8
FULL_TOKENS_HEARD = 95
VARIED_TOKENS_HEARD = 70  # more in each turn


def run(
    players: object,
    seeds: Iterable[int] | int = USUAL_SEEDS,
    repeats: int = 1,
    rules: SeveralRules = "classic",
    store: str | Path = STORE,
    budget: float | None = None,
    *,
    language: str = "en",
    prompt: Prompts = None,
    start: tuple[Run, int] | None = None,
    concurrency: int | Mapping[str, int] = CONCURRENCY,
    progress: bool = True,
) -> Runs:
    """Play every player on every seed, and save the games. Call it again to resume.

    - `players` is one player or a list. A player is a name such as `"baseline/tuned"` or
      `"openai/gpt-5.2"`, a `Model`, an `Agent`, a `Policy` or your own function.
    - `seeds` are the days to play, such as `range(10)` or `"0-9"`. A single number is that one day.
    - `repeats` is how many times each player plays each day.
    - `rules` is `"classic"`, `"fair"`, `"varied"`, a YAML file or a `Rules`; or a list of them.
    - `store` is the folder that keeps the runs. Nothing in it is overwritten or bought twice.
    - `budget` is a cap in dollars on all that the store has cost, earlier calls included. It can be
      passed by one request for each game in play. The store remembers it. If none was ever given,
      spending pauses at the top of the forecast. `math.inf` lifts the cap.
    - `language` is `"en"` or `"es"`, for the models' prompt.
    - `prompt` is a file with your own system prompt, in which `{rules}` stands for ours. In a list
      of such files, `None` is ours alone.
    - `start=(run, turn)` continues that game from that turn, under its rules. Unless you give
      `seeds`, the customers to come are those of its own seed.
    - `concurrency` is the games at once for each provider, or a mapping such as `{"local": 1}`.

    Returns the `Runs` that were asked for, whether they were played by this call or an earlier one.

    >>> run("baseline/tuned", seeds=range(3), store="runs/demo", progress=False)
    <Runs: 3 finished>
    """
    jobs = _planned(players, seeds, repeats, rules, language, prompt, start)
    return warn_of_trouble(Batch(jobs, store, budget, concurrency).play(progress))


def forecast(
    players: object,
    seeds: Iterable[int] | int = USUAL_SEEDS,
    repeats: int = 1,
    rules: SeveralRules = "classic",
    store: str | Path = STORE,
    *,
    language: str = "en",
    prompt: Prompts = None,
    start: tuple[Run, int] | None = None,
) -> pd.DataFrame:
    """Estimate what `run` would still cost with these arguments, in dollars. It needs no key.

    Returns a table with a row for each player: its runs that are left, and their `cost_usd` with a
    range from `low` to `high`. Once the store holds finished games of a player under these rules,
    with any prompt, they are the basis. Until then it is a game as long and wordy as the published
    ones: `low` is terse and wholly cached, and `high` is wordy and not cached at all.
    """
    jobs = _planned(players, seeds, repeats, rules, language, prompt, start)
    return Batch(jobs, store).forecast()


def _planned(
    players: object,
    seeds: Iterable[int] | int,
    repeats: int,
    rules: SeveralRules,
    language: str,
    prompt: Prompts,
    start: object,
) -> list[Job]:
    if start is None:
        return stand_jobs(
            players, grid.occasions(seeds, repeats), conditions(rules, prompt, language)
        )
    position = Start.of(start)
    found = conditions(position.rules if rules == "classic" else rules, prompt, language)
    if any(condition.rules.name != position.rules.name for condition in found):
        raise ValueError("A game is continued under its own rules, so leave out rules=.")
    occasions = grid.occasions(position.seed if seeds is USUAL_SEEDS else seeds, repeats)
    return stand_jobs(players, occasions, found, position.fields)


def open_episode(
    rules: RulesLike = "classic",
    seed: int = 42,
    *,
    name: str = "external",
    store: str | Path | None = None,
    repeat: int = 0,
    language: str = "en",
) -> Day:
    """Open a day that your own code plays, seeing what a model sees.

    - `rules` and `seed` are one set of rules and one seed, in any form that `run` takes.
    - `store` is a folder to save the game in, as the player `name` and with an unknown cost.
      Opening it again continues it. Without a store, the journal is kept in memory.
    - `repeat` numbers further attempts on the same seed, from 0.

    Returns an episode, with the `prompt` and `tools` that a model is given. Call `reset()`, and
    then `step(calls)` with a list of `(tool, arguments)` pairs until the result is `done`.
    Its `run` is the game so far.

    >>> with open_episode({"turns": 1}) as day:
    ...     day.reset().text, day.step([("end_turn", {})]).done, day.run.score
    ('10:00. Queue 0, gave up 0.', True, 0.0)
    """
    condition, *other_rules = conditions(rules, None, language)
    (seed, _), *other_seeds = grid.occasions(seed, repeats=1)
    if other_rules or other_seeds:
        raise ValueError("An episode is one day, so give one set of rules and one seed.")
    setup = outsider(name, language=language) | condition.told
    repeat = grid.checked_repeat(repeat)
    header = stand_header(setup, condition.rules, seed, repeat, **condition.rules_names)
    return Day(open_journal(header, store))


def stand_jobs(
    players: object,
    occasions: list[tuple[int, int]],
    studied: list[Condition],
    start: Json | None = None,
) -> list[Job]:
    """A job for each player under each condition, on each seed and repeat."""
    return jobs_of(grid.entrants(players, PLAYERS), occasions, studied, start)


def jobs_of(
    entrants: list[grid.Entrant],
    occasions: list[tuple[int, int]],
    studied: list[Condition],
    start: Json | None = None,
) -> list[Job]:
    """The same for entrants, whose code is not looked at again."""
    for script in (each.source for each in entrants if isinstance(each, Scripted)):
        if type(script) is Policy and not all(isinstance(n, numbers.Real) for n in script):
            raise ValueError(f"A Policy holds only numbers, unlike {script}.")
    return [
        _job(player, condition, seed, repeat, start or {})
        for seed, repeat in occasions
        for condition in studied
        for player in entrants
    ]


def _job(player: grid.Entrant, condition: Condition, seed: int, repeat: int, start: Json) -> Job:
    setup, notes = player.setup, start | condition.rules_names
    if not isinstance(player, Scripted):  # which reads no prompt, and plays once for all of them
        setup["settings"]["language"] = condition.language
        setup |= condition.told
        notes |= condition.prompt_names
    header = stand_header(
        setup, condition.rules, seed, repeat, **notes, **player.header_notes(setup)
    )
    if isinstance(player, Scripted):
        return Job(header, partial(_play_script, player), script=player.own_code)
    turns = condition.rules.turns - header.start_turn
    loads = [_workload(model, condition, turns) for model in grid.models_of(player)]
    playing = _play_model if isinstance(player, Model) else partial(_play_agent, player)
    return Job(header, playing, loads, player.own_code)


def _workload(model: Model, condition: Condition, turns: int) -> Workload:
    rules = condition.rules
    per_turn, heard = REQUESTS_PER_TURN, float(TOKENS_HEARD)
    if rules.full_reports:
        per_turn, heard = FULL_REQUESTS_PER_TURN, FULL_TOKENS_HEARD
    if rules.varied:
        heard += VARIED_TOKENS_HEARD / per_turn
    said = TYPICAL_REPLY_TOKENS * (REQUESTS_PER_TURN / per_turn)  # a turn takes as much thought
    if isinstance(model, Rehearsal):
        per_turn, heard, said = rehearsal_habits(rules.full_reports)
    window = math.inf if model.memory is None else (model.memory + 0.5) * per_turn
    prompt_tokens = len(compact(condition.told)) / CHARACTERS_PER_TOKEN
    return Workload(model, round(turns * per_turn), prompt_tokens, heard, said, window)


def _show(context: JobContext, day: Day) -> None:
    progress = context.progress
    progress.clock, progress.cash = day.rules.time(day.turn), day.game.cash
    first = day.journal.header.start_turn
    progress.spend.progress = (day.turn - first) / (day.rules.turns - first)


def _play_script(script: Scripted, context: JobContext) -> None:
    context.journal.restart()  # nothing was paid for, so it is simply played again
    day = DirectDay(context.journal)
    day.start()
    player = fresh(script.source)
    while not day.done:
        play_turn(player, day.game, day.call, context.journal.header.repeat, day.account)
    _show(context, day)


def _play_model(context: JobContext) -> None:
    day = Day(context.journal)
    play(day, context.conversation(day), partial(_show, context, day))


def _play_agent(agent: Agent, context: JobContext) -> None:
    def game(session: AgentSession) -> None:
        day = AgentDay(context.journal)
        day.reset()
        session.expect([c for c in only(CallEvent, context.journal.events) if not c.inherited])
        while not day.done:
            _show(context, day)
            play_agent_turn(session, day)
        _show(context, day)

    agent.play(context, game)
