"""Reviews of one game or many, each worked out once."""

from __future__ import annotations

import math
import os
import warnings
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path

import pandas as pd
from tqdm.auto import tqdm

from santoto.display import Readable
from santoto.stand.rules import RELEASED
from santoto.stand.runs.arguments import check_executor, check_rollouts
from santoto.stand.runs.restore import decisions
from santoto.stats.estimates import REPRICING_LIMIT
from santoto.store.loading import loaded
from santoto.store.run import Run
from santoto.store.runs import Runs
from santoto.types import digest

ROLLOUTS = 1_000
FEWEST_ROLLOUTS = 2  # for a standard error
OUTPRICED = 0.01  # of the day's worth; less than this may be the simulation's noise
MOST_KEPT = 5_000  # reviews, of about 15 KB each
_KEPT: OrderedDict[tuple[str, int, bool], pd.DataFrame] = OrderedDict()


def review(
    run: Run | Sequence[Run] | str | Path,
    rollouts: int = ROLLOUTS,
    *,
    executor: Executor | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """Find what each turn's decisions cost and what luck gave, as a chess engine reviews a game.

    - `run` is one game, several, or the folder of a store.
    - `rollouts` is how many futures to simulate from each position.
    - `executor` takes the work, which is otherwise shared among this machine's cores.

    Returns a table with a row for each turn. Amounts are in euros.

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
    check_rollouts(rollouts, FEWEST_ROLLOUTS)
    check_executor(executor)
    if isinstance(run, Run):
        turns = reviewed(run, rollouts, executor)
        turns.attrs["footer"] = "; ".join([*run.doubts, *_caveats(run, turns)])
        return turns
    runs = loaded(run)
    if len(runs) and all(each.info.benchmark != "stand" for each in runs):
        raise ValueError("Only games at the stand can be reviewed, and these runs are not.")
    parts, left_out = {}, []
    for place, each in enumerate(
        tqdm(runs, unit="game", disable=not progress, leave=False, delay=1)
    ):
        try:
            parts[place] = _own_part(each, reviewed(each, rollouts, executor))
        except ValueError as error:
            left_out.append(f"{runs.labels[place]}, seed {each.seed}: {error}")
    if not parts:
        raise ValueError(left_out[0] if left_out else "There is no game to review.")
    turns = Readable(runs.by_turn(parts))
    earlier = turns.reindex(columns=["caveat"])["caveat"].astype("string").fillna("")
    said = (earlier + "; " + turns.pop("on_review")).astype(object)
    turns["caveat"], turns.attrs = said.str.strip("; ").replace("", None), {}
    if left_out:
        turns.attrs["footer"] = f"{len(left_out)} run(s) were left out, such as {left_out[0]}"
        warnings.warn(turns.attrs["footer"], stacklevel=2)
    return turns


def _own_part(run: Run, turns: pd.DataFrame) -> pd.DataFrame:
    """The turns that this player played, with what is true of them together."""
    own = turns.loc[run.own_turns.index]
    before = turns["outlook"].drop(own.index)
    expected = before.iloc[-1] if len(before) else turns.attrs["expected"]
    return own.assign(expected=expected, turns=len(own), on_review="; ".join(_caveats(run, own)))


def _caveats(run: Run, turns: pd.DataFrame) -> Iterator[str]:
    if inherited := len(run.records) - len(run.own_turns):
        yield f"took the game over at {run.rules.time(inherited)}"
    if run.rules.name not in RELEASED:
        yield "the reference is not tuned for these rules, so regret may be too low"
    if run.score is not None and run.row["repricing_gain"] > REPRICING_LIMIT * abs(run.score):
        yield "repricing made over 5% of the score, and counts here as good pricing"
    elif not turns.empty and turns["regret_pricing"].sum() < -OUTPRICED * turns["outlook"].max():
        yield "outpriced the reference, which overcharges at long queues, so the split is rough"


def reviewed(
    run: Run, rollouts: int, executor: Executor | None = None, split: bool = True
) -> pd.DataFrame:
    """One game's review. Without the `split` by lever it takes a third of the time."""
    from santoto.stand.analysis.hindsight import annotate  # numba takes a second to load

    if run.info.benchmark != "stand" or not run.records:
        raise ValueError("review takes games at the stand with a turn played, such as runs[0].")
    check_rollouts(rollouts, FEWEST_ROLLOUTS)
    calls = [[vars(call) for call in turn] for turn in decisions(run.log)]
    key = digest([run.info.occasion_id, run.seed, run.records, calls]), rollouts, split
    if key not in _KEPT:
        with nullcontext(executor) if executor else ThreadPoolExecutor(os.cpu_count()) as pool:
            _KEPT[key] = annotate(run, rollouts, pool, split)
        if len(_KEPT) > MOST_KEPT:
            _KEPT.popitem(last=False)
    turns = Readable(_KEPT[key].copy())
    turns.attrs = dict(_KEPT[key].attrs)
    return turns


def luck_of(runs: Runs, rollouts: int) -> list[float]:
    """Each game's luck in its own turns; NaN if it has no score, or cannot be replayed."""
    return [
        reviewed(run, rollouts, split=False).loc[run.own_turns.index, "luck"].sum()
        if run.score is not None and run.row.get("verified", True)
        else math.nan
        for run in runs
    ]
