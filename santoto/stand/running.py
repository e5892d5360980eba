"""Running players at the stand."""

from __future__ import annotations

import difflib
import math
import re
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path

import pandas as pd

from santoto.files import read_text
from santoto.harness import grid
from santoto.harness.agent import play
from santoto.harness.budget import CHARACTERS_PER_TOKEN, TYPICAL_REPLY_TOKENS, Workload
from santoto.harness.jobs import Job, JobContext
from santoto.harness.outside import open_journal, outsider
from santoto.harness.runner import CONCURRENCY, Batch, warn_of_trouble
from santoto.harness.scripted import Scripted
from santoto.models.model import Model
from santoto.stand.episode import Day, DirectDay
from santoto.stand.header import stand_header
from santoto.stand.players.baselines import PLAYERS
from santoto.stand.players.rehearsal import Rehearsal, rehearsal_habits
from santoto.stand.players.seat import play_turn
from santoto.stand.prompts import Wording
from santoto.stand.rules import Rules
from santoto.stand.rulesfile import RulesLike, as_rules
from santoto.store.runs import Runs
from santoto.types import Json, checked_seed, compact

STORE = "runs/stand"
MAX_PROMPT_BYTES = 200_000
REQUESTS_PER_TURN = 2.8  # the mean of the published games
TOKENS_HEARD = 70  # by each request
# Full reports spare the third of those requests that only read, and are longer.
FULL_REQUESTS_PER_TURN = 1.8
FULL_TOKENS_HEARD = 95
# A word in braces of any kind, in half a pair, after a dollar sign, or in brackets on its own line.
_PLACEHOLDER = re.compile(
    r"[{｛][ \t\\]*[\w -]{1,24}(?:[\\ \t]*[}｝)\]]|$)|\b\w{1,24}[}｝]|\$\w+|%\(?\w+[%)]"
    r"|^[ \t]*[\[(]+ ?\w+ ?[\])]+[ \t]*$",
    re.MULTILINE,
)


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


def open_episode(
    rules: RulesLike = "classic",
    seed: int = 42,
    *,
    name: str = "external",
    store: str | Path | None = None,
    repeat: int = 0,
    language: str = "en",
) -> Day:
    """A day that your own code drives, seeing what a model sees: `reset`, then `step` until done.

    >>> with open_episode({"turns": 1}) as day:
    ...     day.reset().text, day.step([("end_turn", {})]).done, day.run.score
    ('10:00. Queue 0, gave up 0.', True, 0.0)

    Without a `store` its journal is in memory. With one it is saved as player `name`, with an
    unknown cost, and opening it again continues it.
    """
    rules = as_rules(rules)
    setup = outsider(name, language=language) | _told(rules, language)
    header = stand_header(setup, rules, checked_seed(seed), grid.checked_repeat(repeat))
    return Day(open_journal(header, store))


def stand_jobs(
    players: object,
    occasions: list[tuple[int, int]],
    rules: Rules,
    language: str = "en",
    prompt: str | Path | None = None,
) -> list[Job]:
    """A job for each player on each seed and repeat."""
    told = _told(rules, language, prompt)

    def job(player: Model | Scripted, seed: int, repeat: int) -> Job:
        setup = player.setup
        if isinstance(player, Model):
            setup["settings"]["language"] = language
            setup |= told
        header = stand_header(setup, rules, seed, repeat, **player.header_notes(setup))
        if isinstance(player, Model):
            return Job(header, _play_model, [_workload(player, rules, told)])
        return Job(header, partial(_play_script, player))

    entrants = grid.entrants(players, PLAYERS)
    return [job(player, seed, repeat) for seed, repeat in occasions for player in entrants]


def _told(rules: Rules, language: str, prompt: str | Path | None = None) -> Json:
    wording = Wording(rules.briefing, language)
    system = wording.system()
    if prompt is not None:
        system = _read_prompt(prompt).replace("{rules}", system)
    return {"prompt": system, "tools": [vars(tool) for tool in wording.tools()]}


def _read_prompt(path: str | Path) -> str:
    text = read_text(path, MAX_PROMPT_BYTES).strip()
    if not text:
        raise ValueError(f"{path} is empty.")
    for found in _PLACEHOLDER.finditer(text) if "{rules}" not in text else ():
        word = "".join(filter(str.isalpha, found[0])).lower()
        if "rule" in word or difflib.get_close_matches(word, ["rules", "reglas"], cutoff=0.7):
            line = text.count("\n", 0, found.start()) + 1
            raise ValueError(
                f"{path}, line {line}: {found[0].strip()} would be sent as it is, and the model "
                "never told the rules. Write exactly {rules}, or remove it."
            )
    return text


def _workload(model: Model, rules: Rules, told: Json) -> Workload:
    per_turn, heard = REQUESTS_PER_TURN, TOKENS_HEARD
    if rules.full_reports:
        per_turn, heard = FULL_REQUESTS_PER_TURN, FULL_TOKENS_HEARD
    said = TYPICAL_REPLY_TOKENS * (REQUESTS_PER_TURN / per_turn)  # a turn takes as much thought
    if isinstance(model, Rehearsal):
        per_turn, heard, said = rehearsal_habits(rules.full_reports)
    window = math.inf if model.memory is None else (model.memory + 0.5) * per_turn
    prompt_tokens = len(compact(told)) / CHARACTERS_PER_TOKEN
    return Workload(model, round(rules.turns * per_turn), prompt_tokens, heard, said, window)


def _show(context: JobContext, day: Day) -> None:
    progress = context.progress
    progress.clock, progress.cash = day.rules.time(day.turn), day.game.cash
    progress.spend.progress = day.turn / day.rules.turns


def _play_script(script: Scripted, context: JobContext) -> None:
    context.journal.restart()  # nothing was paid for, so it is simply played again
    day = DirectDay(context.journal)
    day.reset()
    with script.for_one_game() as player:
        while not day.done:
            play_turn(player, day.game, day.call, context.journal.header.repeat)
    _show(context, day)


def _play_model(context: JobContext) -> None:
    day = Day(context.journal)
    play(day, context.conversation(day), partial(_show, context, day))
