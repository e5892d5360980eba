"""Settling a question at the stand."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, SkipValidation

from santoto import stats
from santoto.arguments import Folder, Probability, checked, takes
from santoto.harness import grid, settling
from santoto.harness.runner import CONCURRENCY
from santoto.stand.analysis.yardstick import SHARES
from santoto.stand.players.baselines import PLAYERS
from santoto.stand.rulesfile import RulesLike
from santoto.stand.runs.conditions import Prompts, conditions
from santoto.stand.runs.playing import Contest
from santoto.stand.runs.running import STORE
from santoto.stats.samples import Bounds
from santoto.stats.verdicts import PILOT, Goal, Tolerance, check_tolerance

LARGEST_SHARE = 10  # a bound beyond this was surely meant in euros or in points
MaxSeeds = Annotated[int, Field(ge=PILOT), takes(f"a number of days, {PILOT} or more")]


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
    studied, entrants = conditions(rules, prompt, language), grid.entrants(players, PLAYERS)
    if len({condition.rules.name for condition in studied}) > 1:
        raise ValueError("Players are ranked within one set of rules, so settle one at a time.")
    in_shares = studied[0].rules.varied and not score
    if in_shares and bounds and max(map(abs, bounds)) > LARGEST_SHARE:
        raise ValueError(f"Under varied, give bounds as shares, such as {SHARES}, not {bounds}.")
    check_tolerance(tolerance, SHARES if in_shares else bounds)  # before anything is paid for
    contests = [Contest(condition, {}) for condition in studied]
    question = settling.Question(
        jobs_on=lambda seed: grid.jobs_of(entrants, [(seed, 0)], contests),
        occasions=max_seeds,
        ask=partial(
            stats.verdict, tolerance=tolerance, goal=goal, score=score, level=level, bounds=bounds
        ),
        run="game",
        setting=f'the rules "{studied[0].rules.name}"',
        limit=f"max_seeds={max_seeds}",
    )
    return settling.settle(question, Path(store), budget, concurrency, progress)
