"""Running players at the stand."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import pandas as pd

from santoto.arguments import Count, Folder, Label, Whole, checked, takes
from santoto.harness import grid
from santoto.harness.jobs import Job
from santoto.harness.outside import open_journal, outsider
from santoto.harness.runner import CONCURRENCY, Batch, warn_of_trouble
from santoto.stand.players.baselines import PLAYERS
from santoto.stand.rules import released
from santoto.stand.runs.arguments import OneGame, SeveralRules
from santoto.stand.runs.conditions import Prompts, conditions
from santoto.stand.runs.episode import Day
from santoto.stand.runs.header import stand_header
from santoto.stand.runs.playing import Contest
from santoto.stand.runs.restore import Start
from santoto.store.run import Run
from santoto.store.runs import Runs

STORE = "runs/stand"
USUAL_SEED, USUAL_RULES = 42, "classic"
Position = Annotated[
    tuple[OneGame, Whole],
    takes("one game at the stand and a turn, such as (runs[0], 12)"),
]


def run(
    players: object,
    seeds: grid.Seeds | None = None,
    repeats: int = 1,
    rules: SeveralRules | None = None,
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
      The default is 42.
    - `repeats` is how many times each player plays each day.
    - `rules` is `"classic"`, `"fair"`, `"varied"`, a YAML file or a `Rules`; or a list of them.
      The default is `"classic"`.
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
    jobs = stand_jobs(players, seeds, repeats, rules, language, prompt, start)
    return warn_of_trouble(Batch(jobs, store, budget, concurrency).play(progress))


def forecast(
    players: object,
    seeds: grid.Seeds | None = None,
    repeats: int = 1,
    rules: SeveralRules | None = None,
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
    jobs = stand_jobs(players, seeds, repeats, rules, language, prompt, start)
    return Batch(jobs, store).forecast()


@checked
def stand_jobs(
    players: object,
    seeds: grid.Seeds | None = None,
    repeats: Count = 1,
    rules: Any = None,
    language: str = "en",
    prompt: Any = None,
    start: Position | None = None,
) -> list[Job]:
    """The jobs for the arguments of `run`."""
    position = Start.of(*start) if start else Start(released(USUAL_RULES), USUAL_SEED, {})
    studied = conditions(position.rules if rules is None else rules, prompt, language)
    if start and any(each.rules.name != position.rules.name for each in studied):
        raise ValueError("A game is continued under its own rules, so leave out rules=.")
    return grid.jobs_of(
        grid.entrants(players, PLAYERS),
        grid.occasions(position.seed if seeds is None else seeds, repeats),
        [Contest(each, position.fields) for each in studied],
    )


@checked
def open_episode(
    rules: Any = USUAL_RULES,
    seed: grid.Seeds = USUAL_SEED,
    *,
    name: Label = "external",
    store: Folder | None = None,
    repeat: Whole = 0,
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
    seed, *other_seeds = grid.seeds_in(seed)
    if other_rules or other_seeds:
        raise ValueError("An episode is one day, so give one set of rules and one seed.")
    setup = outsider(name, language=language) | condition.told
    header = stand_header(setup, condition.rules, seed, repeat, **condition.rules_names)
    return Day(open_journal(header, store))
