"""What each decision cost and what chance gave, by playing the rest of the day many times.

With V the reference's expected score from the start of a turn, and Q the same after the player's
decisions: regret = V − Q, and luck = the next V − Q. Summed over a day they telescope.
"""

from __future__ import annotations

import copy
import itertools
import math
import os
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import nullcontext
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic import SkipValidation
from tqdm.auto import tqdm

from santoto.arguments import checked
from santoto.display import Readable
from santoto.stand.analysis.fast.world import Position
from santoto.stand.analysis.simulation import expected_score
from santoto.stand.analysis.whatif import differences
from santoto.stand.demand import Outlook
from santoto.stand.game import Game
from santoto.stand.players.policy import Crew, Floats
from santoto.stand.players.reference import Reference
from santoto.stand.players.seat import Seat
from santoto.stand.rules import RELEASED, Rules
from santoto.stand.runs.arguments import ROLLOUTS, Pool, Rollouts
from santoto.stand.runs.episode import END_TURN
from santoto.stand.runs.restore import decisions, restore, whose_game
from santoto.stand.service import HALF_A_CENT
from santoto.stats.estimates import REPRICING_LIMIT
from santoto.store.loading import loaded
from santoto.store.run import Run
from santoto.types import digest

LEVERS = ("pricing", "staffing", "shopping")
LEFT_OPEN = (math.nan, math.nan, math.nan)  # prices that the kernel has the reference choose
OUTPRICED = 0.01  # of the day's worth; less than this may be the simulation's noise


@checked
def review(
    run: SkipValidation[Run | Sequence[Run] | str | Path],
    rollouts: Rollouts = ROLLOUTS,
    *,
    executor: Pool | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """Find what each turn's decisions cost and what luck gave, as a chess engine reviews a game.

    - `run` is one game, several, or the folder of a store.
    - `rollouts` is how many futures to simulate from each position.
    - `executor` takes the work, which is otherwise shared among this machine's cores.

    Returns a table with a row for each turn that the player played, so none from before a game was
    taken over. Amounts are in euros.

    - `regret` is what the turn's decisions cost, had `baseline/reference` played on from there.
      It is the sum of `regret_pricing`, `regret_staffing` and `regret_shopping`. It can be
      negative: the reference is not perfect, and under `classic` repricing a queue can beat it.
    - `luck` is what that turn's customers gave, against those to be expected.
    - `regret_error` and `luck_error` are the simulation's standard errors.
    - `outlook` is the score that the reference would expect from the position left.
    - `advice` is what the reference would have done.

    A finished game's score is `expected`, less all its regret, plus all its luck. `expected` is a
    column for several games, and in `.attrs` for one.
    """
    if isinstance(run, Run):
        turns = _own_turns(run, reviewed(run, rollouts, executor))
        said = [*run.doubts, *_caveats(run, turns)]
        turns.attrs["notes"] = [f"{note[0].upper()}{note[1:]}." for note in said]
        return turns
    runs = loaded(run)
    if len(runs) and all(each.info.benchmark != "stand" for each in runs):
        raise ValueError("Only games at the stand can be reviewed, and these runs are not.")
    parts, left_out = {}, []
    for place, each in enumerate(
        tqdm(runs, unit="game", disable=not progress, leave=False, delay=1)
    ):
        try:
            own = _own_turns(each, reviewed(each, rollouts, executor))
            caveat = "; ".join(_caveats(each, own))
            parts[place] = own.assign(
                expected=own.attrs["expected"], turns=len(own), on_review=caveat
            )
        except ValueError as error:
            left_out.append(f"{runs.labels[place]}, seed {each.seed}: {error}")
    if not parts:
        raise ValueError(left_out[0] if left_out else "There is no game to review.")
    turns = Readable(runs.by_turn(parts))
    earlier = turns.reindex(columns=["caveat"])["caveat"].astype("string").fillna("")
    caveats = (earlier + "; " + turns.pop("on_review")).astype(object)
    turns["caveat"], turns.attrs = caveats.str.strip("; ").replace("", None), {}
    if left_out:
        turns.attrs["notes"] = [f"{len(left_out)} run(s) were left out, such as {left_out[0]}"]
        warnings.warn(turns.attrs["notes"][0], stacklevel=3)
    return turns


def _own_turns(run: Run, turns: pd.DataFrame) -> pd.DataFrame:
    """The turns that this player played. What is expected of them is what they were left."""
    own = turns.iloc[run.info.start_turn :].copy()
    if run.info.start_turn:
        before = turns.iloc[: run.info.start_turn].iloc[-1]
        own.attrs = {"expected": before["outlook"], "expected_error": before["luck_error"]}
    return own


def _caveats(run: Run, turns: pd.DataFrame) -> Iterator[str]:
    if first := run.info.start_turn:
        yield f"took the game over at {run.rules.time(first)} from {whose_game(run.info)}"
    if run.rules.name not in RELEASED:
        yield "the reference is not tuned for these rules, so regret may be too low"
    if run.score is not None and run.row["repricing_gain"] > REPRICING_LIMIT * abs(run.score):
        yield "repricing made over 5% of the score, and counts here as good pricing"
    elif not turns.empty and turns["regret_pricing"].sum() < -OUTPRICED * turns["outlook"].max():
        yield "outpriced the reference, which overcharges at long queues, so the split is rough"


def reviewed(run: Run, rollouts: int, executor: Executor | None = None) -> pd.DataFrame:
    """One game's review, worked out once."""
    if run.info.benchmark != "stand" or not run.records:
        raise ValueError("review takes games at the stand with a turn played, such as runs[0].")
    calls = [[vars(call) for call in turn] for turn in decisions(run.log)]
    known = _reviews_of(digest([run.info.occasion_id, run.seed, run.records, calls]))
    if rollouts not in known:
        with nullcontext(executor) if executor else ThreadPoolExecutor(os.cpu_count()) as pool:
            known[rollouts] = _annotate(run, rollouts, pool)
    return known[rollouts].copy()


@lru_cache(maxsize=5_000)
def _reviews_of(game: str) -> dict[int, pd.DataFrame]:
    """Where a game's reviews are kept, by its digest. Each takes about 15 KB."""
    return {}


def _annotate(run: Run, rollouts: int, executor: Executor) -> pd.DataFrame:
    """A row for each recorded turn. `.attrs["expected"]` is where the identity starts."""
    day, records = restore(run, turn=0), run.records
    game, rules = day.game, day.rules
    expert = Reference().knowing(rules)
    # Each game gets its own rollouts, so that their errors average out over many.
    rng = np.random.default_rng(int(digest([run.seed, [record["cash"] for record in records]]), 16))
    advice, choices = [], []
    for record, calls in zip(records, decisions(run.log), strict=True):
        best = _advised(game, expert)
        day.step(calls)
        advice.append(f"The reference would {differences(best, game) or 'do the same'}.")
        choices.append([Position.of(each, decided=True) for each in (best, game)])
        day.step([END_TURN])
        if abs(game.cash - record["cash"]) > HALF_A_CENT:
            raise ValueError(f"Turn {record['turn']} does not replay on our engine.")
    if not game.done:
        choices.append([Position.of(_advised(game, expert), decided=True)] * 2)
    play_on = partial(_futures, rules, game.outlook)
    pending = [executor.submit(play_on, rng.integers(2**62, size=rollouts), *c) for c in choices]
    found = np.array([each.result() for each in pending])
    start, after, *losses = found[: len(records)].swapaxes(0, 1)
    last = np.full(rollouts, game.score) if game.done else found[-1, 0]
    following = np.array([*start[1:], last])
    expected, error = expected_score(rules)
    by_lever = zip(LEVERS, losses, strict=True)
    table = Readable(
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


def _advised(game: Game, expert: Any) -> Game:
    """A copy of the game after the reference's calls for this turn."""
    twin = copy.copy(game)
    twin.prices, twin.trips = dict(game.prices), list(game.trips)
    expert(Seat(twin, twin.call))
    return twin


def _futures(rules: Rules, day: Outlook, seeds: Any, advised: Position, played: Position) -> Floats:
    """Rows of final scores: after the advice, after what was played, and then each lever's loss.

    The turn is played in all eight ways, with each lever set as the player or the reference set it.
    A lever's loss is its Shapley value: the loss from switching it to the player's setting,
    averaged over the orders in which the three could be switched.

    At a varied fair, one player's prices with the other's crew can be a disaster that neither
    chose. So there pricing is switched last, and until then the reference prices for the crew.
    """
    from santoto.stand.analysis.fast import kernel  # numba takes a second to load

    expert = Reference().knowing(rules)
    known: dict[object, Floats] = {}

    def scores(switched: tuple[str, ...]) -> Floats:
        position = _mixed(rules, advised, played, switched)
        key = position.prices, position.crew, position.deliveries.tobytes()
        if key not in known:  # the two often agree on a lever
            known[key] = kernel.play(rules, expert, position, seeds, day)[0]
        return known[key]

    losses = np.zeros((len(LEVERS), len(seeds)))
    orders = [o for o in itertools.permutations(LEVERS) if o[-1] == "pricing" or not rules.varied]
    for order in orders:
        for place, lever in enumerate(order):
            loss = scores(order[:place]) - scores(order[: place + 1])
            losses[LEVERS.index(lever)] += loss / len(orders)
    return np.array([scores(()), scores(LEVERS), *losses])


def _mixed(
    rules: Rules, advised: Position, played: Position, switched: tuple[str, ...]
) -> Position:
    pricer, staffer, shopper = (played if lever in switched else advised for lever in LEVERS)
    crew = staffer.crew
    if shopper is not staffer:
        crew = _refitted(
            rules, crew, shopper.crew, _present(rules, shopper), _present(rules, staffer)
        )
    reprices = rules.varied and pricer is advised and crew != advised.crew
    return shopper._replace(prices=LEFT_OPEN if reprices else pricer.prices, crew=crew)


def _present(rules: Rules, position: Position) -> int:
    return rules.workers - int(position.deliveries[position.turn + 1 :, 3].sum())


def _refitted(rules: Rules, crew: Crew, other: Crew, present: int, was_present: int) -> Crew:
    """A crew for the other's number of shoppers, gaining or losing the hands that the other did.

    So a station left empty because its worker went shopping is charged to shopping.
    """
    hands, tasks = list(crew), range(len(crew))
    is_needed = [each is not None for each in rules.capacity.values()]
    for _ in range(present - was_present):
        task = max(tasks, key=lambda task: (other[task] - hands[task]) * is_needed[task])
        hands[task] += other[task] > hands[task]
    while sum(hands) > present:
        surplus = [task for task in tasks if hands[task] > other[task]]
        hands[max(surplus, key=lambda task: (not is_needed[task], hands[task]))] -= 1
    serve, fry, prepare, opener = hands
    return serve, fry, prepare, opener
