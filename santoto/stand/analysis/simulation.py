"""Many games, without journals."""

from __future__ import annotations

import math
from collections.abc import Iterable
from concurrent.futures import Executor
from typing import Any

import numpy as np

from santoto.harness.scripted import fresh
from santoto.stand.analysis.fast.world import Position
from santoto.stand.game import Game
from santoto.stand.players.baselines import PLAYERS, idle
from santoto.stand.players.policy import Policy
from santoto.stand.players.pricing import Floats
from santoto.stand.players.reference import Expert, Reference
from santoto.stand.players.seat import informed, play_day
from santoto.stand.rules import MAX_PRICE, Rules
from santoto.stand.rulesfile import RulesLike, as_rules
from santoto.stand.varied.players import Insider
from santoto.types import checked_seed

COMPILED_CHUNK, PYTHON_CHUNK = 25_000, 50
MAX_GAMES = 100_000_000
USUAL_DAYS = range(2**40, 2**40 + 20_000)  # enough to know the reference's mean to about €3
_EXPECTED: dict[str, tuple[float, float]] = {}


def simulate(
    player: object,
    seeds: Iterable[int] | int,
    rules: RulesLike = "classic",
    *,
    executor: Executor | None = None,
    less_repricing: bool = False,
) -> Floats:
    """The score on each seed, as `run` would find it, but fast and without a journal.

    player          a baseline's name, a `Policy` or your own function; a list gives a row each.
                    Policies, `tuned`, `steady` and `reference` run compiled, the rest in Python
    executor        any `concurrent.futures` executor, such as Dask's `client.get_executor()`
    less_repricing  subtract what was gained by changing prices on people already queueing

    >>> simulate("baseline/idle", seeds=range(3))
    array([0., 0., 0.])
    """
    rules = as_rules(rules)
    players = [
        checked_player(each, rules) for each in (player if isinstance(player, list) else [player])
    ]
    days = _checked_seeds(seeds, len(players))
    scores, pending = np.zeros((len(players), len(days))), []
    for row, each in zip(scores, players, strict=True):
        if each is idle:  # it scores 0 on every seed
            continue
        size = (
            COMPILED_CHUNK
            if isinstance(each, Policy | Expert | Insider | Reference)
            else PYTHON_CHUNK
        )
        for start in range(0, len(days), size):
            task = each, rules, days[start : start + size], less_repricing
            if executor:
                pending.append((row[start : start + size], executor.submit(_scores, *task)))
            else:
                row[start : start + size] = _scores(*task)
    try:
        for part, future in pending:
            part[:] = future.result()
    except BaseException:
        for _, future in pending:
            future.cancel()
        raise
    return scores if isinstance(player, list) else scores[0]


def expected_score(rules: Rules) -> tuple[float, float]:
    """The reference's mean over all days, and its standard error."""
    if rules.name not in _EXPECTED:
        scores = simulate("baseline/reference", USUAL_DAYS, rules)
        _EXPECTED[rules.name] = float(scores.mean()), float(scores.std(ddof=1) / len(scores) ** 0.5)
    return _EXPECTED[rules.name]


def checked_player(player: Any, rules: Rules) -> Any:
    """A function or a baseline as it is, and a `Policy` with the types that compile."""
    if isinstance(player, str) and player in PLAYERS:
        player = PLAYERS[player]
    if not callable(player):
        raise ValueError(
            f"simulate plays a function, a Policy or one of {', '.join(PLAYERS)}; not {player!r}. "
            "Models cost money, and play through run."
        )
    if type(player) is not Policy:
        return player
    dearest = max(player.markup, player.rush_markup) * max(rules.prices.values())
    in_range = all(0 <= number < math.inf for number in player)
    if not in_range or not player.wind_down or dearest > MAX_PRICE:
        raise ValueError(
            f"A Policy's numbers are finite and not negative, with wind_down above 0: {player}"
        )
    # One set of types, so that it compiles once.
    return Policy._make(
        math.ceil(number) if isinstance(default, int) else float(number)
        for number, default in zip(player, Policy(), strict=True)
    )


def _checked_seeds(seeds: Iterable[int] | int, players: int) -> Any:
    if isinstance(seeds, range) and seeds:
        checked_seed(min(seeds[0], seeds[-1]))
        if abs(seeds[-1] - seeds[0]) // abs(seeds.step) * players >= MAX_GAMES:
            raise ValueError(f"simulate plays at most {MAX_GAMES:,} games a call.")
        return seeds
    if isinstance(seeds, np.ndarray) and seeds.dtype.kind in "iu" and seeds.ndim == 1:
        checked_seed(seeds.min(initial=0))
        return seeds
    return [checked_seed(seed) for seed in (seeds if isinstance(seeds, Iterable) else [seeds])]


def _scores(player: Any, rules: Rules, seeds: Any, less_repricing: bool) -> Floats:
    prepared, results = informed(player, rules), np.full((2, len(seeds)), np.nan)
    if type(prepared) in (Policy, Expert, Insider) and max(seeds) < 2**63:
        from santoto.stand.analysis.fast import kernel  # numba takes a second to load

        results = kernel.play(rules, prepared, Position.of(Game(rules)), seeds)
    for index in np.flatnonzero(np.isnan(results[0])):
        game = play_day(fresh(player), Game(rules, seeds[index]))
        results[:, index] = game.score, sum(turn["repricing_gain"] for turn in game.history)
    scores, repricing_gains = results
    if less_repricing:
        scores = scores - repricing_gains
    return np.asarray(np.round(scores, 2))
