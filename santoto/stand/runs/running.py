"""Running players at the stand: a fixed grid, or until a question is settled."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

import pandas as pd
from pydantic import Field, SkipValidation

from santoto import stats
from santoto.arguments import Count, Folder, Label, Probability, Whole, checked, takes
from santoto.harness import settling
from santoto.harness.episode import open_journal, outsider
from santoto.harness.jobs import Job, Seeds, jobs_of, occasions, seeds_in
from santoto.harness.players import entrants
from santoto.harness.runner import CONCURRENCY, Batch, warn_of_trouble
from santoto.stand.analysis.yardstick import SHARES
from santoto.stand.players.baselines import PLAYERS
from santoto.stand.rules import released
from santoto.stand.rulesfile import RulesLike
from santoto.stand.runs.arguments import OneGame, SeveralRules
from santoto.stand.runs.conditions import Prompts, conditions
from santoto.stand.runs.episode import Day
from santoto.stand.runs.header import stand_header
from santoto.stand.runs.playing import Contest
from santoto.stand.runs.restore import Start
from santoto.stats.samples import Bounds
from santoto.stats.verdicts import PILOT, Goal, Tolerance, check_tolerance
from santoto.store.run import Run
from santoto.store.runs import Runs

STORE = "runs/stand"
USUAL_SEED, USUAL_RULES = 42, "classic"
Position = Annotated[
    tuple[OneGame, Whole],
    takes("one game at the stand and a turn, such as (runs[0], 12)"),
]
LARGEST_SHARE = 10  # a bound beyond this was surely meant in euros or in points
MaxSeeds = Annotated[int, Field(ge=PILOT), takes(f"a number of days, {PILOT} or more")]


def run(
    players: object,
    seeds: Seeds | None = None,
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
    seeds: Seeds | None = None,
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
    seeds: Seeds | None = None,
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
    return jobs_of(
        entrants(players, PLAYERS),
        occasions(position.seed if seeds is None else seeds, repeats),
        [Contest(each, position.fields) for each in studied],
    )


@checked
def open_episode(
    rules: Any = USUAL_RULES,
    seed: Seeds = USUAL_SEED,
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
    seed, *other_seeds = seeds_in(seed)
    if other_rules or other_seeds:
        raise ValueError("An episode is one day, so give one set of rules and one seed.")
    setup = outsider(name, language=language) | condition.told
    header = stand_header(setup, condition.rules, seed, repeat, **condition.rules_names)
    return Day(open_journal(header, store))


@checked
def settle(
    players: object,
    tolerance: Tolerance,
    goal: Goal = "winner",
    *,
    budget: SkipValidation[float | None],
    rules: SkipValidation[RulesLike] = "classic",
    store: Folder = STORE,
    max_seeds: MaxSeeds = 200,
    score: Literal["score"] | None = None,
    level: Probability = 0.95,
    bounds: Bounds | None = None,
    language: str = "en",
    prompt: SkipValidation[Prompts] = None,
    concurrency: SkipValidation[int | Mapping[str, int]] = CONCURRENCY,
    progress: bool = True,
) -> settling.Study:
    """Buy games one round at a time, only where they matter, until the question is settled.

    - `tolerance` is the largest gap in mean score that you do not care about, in euros. Under
      `varied` it is a share of the reference's score, such as 0.05, unless `score="score"`.
    - `goal`, `level` and `bounds` are as for `st.stats.verdict`.
    - `budget` is a cap in dollars on all that the store has cost, as for `run`. With `None`,
      the store's last cap holds, or else the forecast of the first round that is left.
    - `max_seeds` is the most days that any player is given.
    - The other arguments are as for `run`, with one set of rules.

    Each player plays seeds 0, 1 and 2, and then the following ones as needed, so that their games
    pair. Such games already in the store count. Call it again, perhaps with more money, to go on.

    Returns a `Study`, whose `sentence` says what was established and what was not.
    """
    studied, entered = conditions(rules, prompt, language), entrants(players, PLAYERS)
    if len({condition.rules.name for condition in studied}) > 1:
        raise ValueError("Players are ranked within one set of rules, so settle one at a time.")
    in_shares = studied[0].rules.varied and not score
    if in_shares and bounds and max(map(abs, bounds)) > LARGEST_SHARE:
        raise ValueError(f"Under varied, give bounds as shares, such as {SHARES}, not {bounds}.")
    check_tolerance(tolerance, SHARES if in_shares else bounds)  # before anything is paid for
    contests = [Contest(condition, {}) for condition in studied]
    question = settling.Question(
        jobs_on=lambda seed: jobs_of(entered, [(seed, 0)], contests),
        occasions=max_seeds,
        ask=partial(
            stats.verdict, tolerance=tolerance, goal=goal, score=score, level=level, bounds=bounds
        ),
        run="game",
        setting=f'the rules "{studied[0].rules.name}"',
        limit=f"max_seeds={max_seeds}",
    )
    return settling.settle(question, Path(store), budget, concurrency, progress)
