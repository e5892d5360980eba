"""Many games, or many futures of one game, without journals."""

from __future__ import annotations

import itertools
import math
import numbers
import operator
from collections.abc import Iterable
from concurrent.futures import Executor
from functools import partial
from typing import Any

import numpy as np
from pydantic import SkipValidation

from santoto.arguments import checked, checked_seed, is_several, listed
from santoto.harness.jobs import parse_seeds
from santoto.harness.players import Agent, code_of, fresh
from santoto.models.access import PROVIDERS
from santoto.models.model import Model
from santoto.stand.game import Game
from santoto.stand.players.baselines import PLAYERS, idle
from santoto.stand.players.planner import Insider
from santoto.stand.players.policy import Floats, Policy
from santoto.stand.players.reference import Expert
from santoto.stand.players.seat import informed, play_day
from santoto.stand.rules import MAX_PRICE, Rules
from santoto.stand.rulesfile import as_rules
from santoto.stand.runs.arguments import Pool, SeveralRules

COMPILED = (Policy, Expert, Insider)
COMPILED_CHUNK, PYTHON_CHUNK = 25_000, 50
MAX_GAMES = 100_000_000


@checked
def simulate(
    player: object,
    seeds: SkipValidation[Iterable[int] | int | str],
    rules: SeveralRules = "classic",
    *,
    executor: Pool | None = None,
    less_repricing: bool = False,
) -> Floats:
    """Find a script's score on each seed, exactly as `run` would, but fast and saving nothing.

    - `player` is a baseline's name, a `Policy` or your own function, or a list of them. Any
      `Policy`, and the baselines `steady`, `tuned` and `reference`, run as compiled code. Models
      and agents cost money, and play only through `run`.
    - `seeds` and `rules` take the same forms as in `run`, such as `7`, `range(10)` or `"0-9"`.
    - `executor` shares out the work. It is any `concurrent.futures` executor, such as Dask's
      `client.get_executor()`.
    - `less_repricing` subtracts what was gained by changing prices on people already queueing.

    Returns an array of euros, with a score for each seed in the order given. A list of players
    gives a row for each. A list of rules adds a first axis, with an entry for each set.

    >>> simulate("baseline/idle", seeds="0-2")
    array([0., 0., 0.])
    """
    rule_sets = [as_rules(each) for each in listed(rules, "rules")]
    players = [_script(each) for each in listed(player, "player")]
    days = _checked_seeds(seeds, most=MAX_GAMES // (len(players) * len(rule_sets)))
    scores = np.array([_sweep(players, days, each, executor, less_repricing) for each in rule_sets])
    if not is_several(player):
        scores = scores[:, 0]
    return scores if is_several(rules) else np.asarray(scores[0])


def futures(game: Game, player: Any, seeds: Any, decided: bool = False) -> Floats:
    """Rows of final scores and repricing gains, if a compiled player goes on from this position.

    Each seed draws the customers yet to come. If `decided`, this turn's calls were made already.
    """
    from santoto.stand.analysis import kernel  # numba takes a second to load

    return kernel.play(game, _prepared(player, game.rules), seeds, rollout=True, decided=decided)


def _script(player: object) -> Any:
    """The code of a player, given as for `run`. It may not need a model."""
    is_a_models_name = isinstance(player, str) and player.partition("/")[0] in PROVIDERS
    if is_a_models_name or isinstance(player, Model | Agent):
        raise ValueError(
            f"{getattr(player, 'name', player)} cannot be simulated: models and agents cost money, "
            f"and play through run. Give a function, a Policy or one of {', '.join(PLAYERS)}."
        )
    return code_of(player, PLAYERS)


def _checked_seeds(seeds: Iterable[int] | int | str, most: int) -> Any:
    """The seeds in order, repeats included. A range or an array is too long to check one by one."""
    too_many = ValueError(f"simulate plays at most {MAX_GAMES:,} games a call.")
    if isinstance(seeds, str):
        if any(True for _ in itertools.islice(parse_seeds(seeds), most, None)):
            raise too_many
        return list(parse_seeds(seeds))
    if isinstance(seeds, range) and seeds:
        checked_seed(min(seeds[0], seeds[-1]))
    elif isinstance(seeds, np.ndarray) and seeds.dtype.kind in "iu" and seeds.ndim == 1:
        checked_seed(seeds.min(initial=0))
    else:
        seeds = [checked_seed(each) for each in (seeds if isinstance(seeds, Iterable) else [seeds])]
    if len(seeds[most : most + 1]):
        raise too_many
    return seeds


def _sweep(
    players: list[Any], days: Any, rules: Rules, executor: Executor | None, less_repricing: bool
) -> Floats:
    """A row of scores for each player."""
    scores, tasks, places = np.zeros((len(players), len(days))), [], []
    for row, player in zip(scores, players, strict=True):
        if player is idle:  # it scores 0 on every seed
            continue
        size = COMPILED_CHUNK if type(_prepared(player, rules)) in COMPILED else PYTHON_CHUNK
        for start in range(0, len(days), size):
            chunk = slice(start, start + size)
            tasks.append(partial(_scores, player, rules, days[chunk], less_repricing))
            places.append(row[chunk])
    found = executor.map(operator.call, tasks) if executor else map(operator.call, tasks)
    for place, part in zip(places, found, strict=True):
        place[:] = part
    return scores


def _prepared(player: Any, rules: Rules) -> Any:
    """The reference for these rules, a `Policy` with its numbers checked, or any other as it is."""
    if type(player) is not Policy:
        return informed(player, rules)
    if (
        not all(isinstance(each, numbers.Real) and 0 <= float(each) < math.inf for each in player)
        or not player.wind_down
        or max(player.markup, player.rush_markup) * max(rules.prices.values()) > MAX_PRICE
    ):
        raise ValueError(
            f"A Policy holds numbers, finite and not negative, with wind_down above 0: {player}"
        )
    return Policy._make(map(float, player))  # one set of types, so that it compiles once


def _scores(player: Any, rules: Rules, seeds: Any, less_repricing: bool) -> Floats:
    """Whatever the kernel cannot play is left as NaN, and then played by `Game`."""
    prepared, results = _prepared(player, rules), np.full((2, len(seeds)), np.nan)
    if type(prepared) in COMPILED and max(seeds) < 2**63:
        from santoto.stand.analysis import kernel  # numba takes a second to load

        results = kernel.play(Game(rules), prepared, seeds, rollout=False)
    for index in np.flatnonzero(np.isnan(results[0])):
        game = play_day(fresh(player), Game(rules, seeds[index]))
        results[:, index] = game.score, sum(turn["repricing_gain"] for turn in game.history)
    scores, repricing_gains = results
    return np.asarray(np.round(scores - repricing_gains if less_repricing else scores, 2))
