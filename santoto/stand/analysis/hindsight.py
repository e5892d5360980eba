"""What each decision cost and what chance gave, by playing the rest of the day many times.

With V the reference's expected score from the start of a turn, and Q the same after the player's
decisions: regret = V − Q, and luck = the next V − Q. Summed over a day they telescope.
"""

from __future__ import annotations

from concurrent.futures import Executor
from functools import partial

import numpy as np
import pandas as pd

from santoto.stand.analysis.advice import advised, differences
from santoto.stand.analysis.fast.world import Position
from santoto.stand.analysis.levers import LEVERS, futures
from santoto.stand.analysis.simulation import expected_score
from santoto.stand.ledger import HALF_A_CENT
from santoto.stand.players.pricing import Floats
from santoto.stand.players.reference import Reference
from santoto.stand.runs.episode import END_TURN
from santoto.stand.runs.restore import decisions, restore
from santoto.store.run import Run
from santoto.types import digest


def annotate(run: Run, rollouts: int, executor: Executor, split: bool) -> pd.DataFrame:
    """A row for each recorded turn. `.attrs["expected"]` is where the identity starts."""
    day, records = restore(run, turn=0), run.records
    game, rules = day.game, day.rules
    expert = Reference().knowing(rules)
    # Each game gets its own rollouts, so that their errors average out over many.
    rng = np.random.default_rng(int(digest([run.seed, [record["cash"] for record in records]]), 16))
    advice, choices = [], []
    for record, calls in zip(records, decisions(run.log), strict=True):
        best = advised(game, expert)
        day.step(calls)
        advice.append(f"The reference would {differences(best, game) or 'do the same'}.")
        choices.append([Position.of(each, decided=True) for each in (best, game)])
        day.step([END_TURN])
        if abs(game.cash - record["cash"]) > HALF_A_CENT:
            raise ValueError(f"Turn {record['turn']} does not replay on our engine.")
    if not game.done:
        choices.append([Position.of(advised(game, expert), decided=True)] * 2)
    play_on = partial(futures, rules, game.outlook, split=split)
    pending = [executor.submit(play_on, rng.integers(2**62, size=rollouts), *c) for c in choices]
    found = np.array([each.result() for each in pending])
    start, after, *losses = found[: len(records)].swapaxes(0, 1)
    last = np.full(rollouts, game.score) if game.done else found[-1, 0]
    following = np.array([*start[1:], last])
    expected, error = expected_score(rules)
    by_lever = zip(LEVERS, losses, strict=True) if split else ()
    table = pd.DataFrame(
        {
            "turn": range(len(records)),
            "time": map(rules.time, range(len(records))),
            "regret": (start - after).mean(axis=1),
            "regret_error": _errors(start - after),
            "luck": (following - after).mean(axis=1),
            "luck_error": np.hypot(_errors(following), _errors(after)),
            "outlook": following.mean(axis=1),
            "advice": advice,
            **{f"regret_{lever}": loss.mean(axis=1) for lever, loss in by_lever},
        }
    )
    # Rollouts know the kind of day, so having drawn that day is the first turn's luck.
    table.loc[0, "luck"] += start[0].mean() - expected
    table.attrs = {"expected": expected, "expected_error": error}
    return table


def _errors(rows: Floats) -> Floats:
    return np.asarray(rows.std(axis=1, ddof=1) / np.sqrt(rows.shape[1]))
