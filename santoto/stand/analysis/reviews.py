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
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import AfterValidator, Field, InstanceOf, SkipValidation, Strict
from scipy import special
from tqdm.auto import tqdm

from santoto.arguments import Whole, checked, takes
from santoto.display import Readable
from santoto.harness.episode import as_reply
from santoto.stand.analysis.simulation import futures, simulate
from santoto.stand.analysis.yardstick import NOT_TUNED, with_caveats
from santoto.stand.demand import bill
from santoto.stand.game import Game
from santoto.stand.names import PRODUCTS, TASKS, english
from santoto.stand.players.baselines import PLAYERS
from santoto.stand.players.policy import Floats, Policy
from santoto.stand.players.reference import Reference
from santoto.stand.players.seat import Seat
from santoto.stand.rules import RELEASED, Rules
from santoto.stand.runs.arguments import ROLLOUTS, OneGame, Pool, Rollouts
from santoto.stand.runs.episode import END_TURN
from santoto.stand.runs.restore import decisions, restore, whose_game
from santoto.stand.service import HALF_A_CENT
from santoto.stats.ranking import REPRICING_LIMIT
from santoto.stats.wording import joined
from santoto.store.loading import loaded
from santoto.store.run import Run
from santoto.types import Call, digest

LEVERS = ("pricing", "staffing", "shopping")
LEFT_OPEN = dict.fromkeys(PRODUCTS, math.nan)  # prices that the kernel has the reference choose
OUTPRICED = 0.01  # of the day's worth; less than this may be the simulation's noise
USUAL_DAYS = range(2**40, 2**40 + 20_000)  # enough to know the reference's mean to about €3
FEWEST_ROLLOUTS = 30  # for a t interval to hold
_REVIEWS: dict[str, pd.DataFrame] = {}  # by a digest of the game; each takes about 15 KB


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
        turns = _reviewed(run, rollouts, executor)
        said = [*run.doubts, *_caveats(run, turns)]
        turns.attrs["notes"] = [f"{note[0].upper()}{note[1:]}." for note in said]
        return turns
    runs, parts, left_out = loaded(run), {}, []
    shown = tqdm(runs, unit="game", disable=not progress, leave=False, delay=1)
    for place, each in enumerate(shown):
        try:
            own = _reviewed(each, rollouts, executor)
        except ValueError as error:
            left_out.append(f"{runs.labels[place]}, seed {each.seed}: {error}")
            continue
        caveat = "; ".join(_caveats(each, own))
        parts[place] = own.assign(expected=own.attrs["expected"], turns=len(own), on_review=caveat)
    if not parts:
        raise ValueError(left_out[0] if left_out else "There is no game to review.")
    turns = Readable(runs.by_turn(parts))
    turns["caveat"], turns.attrs = with_caveats(turns, turns.pop("on_review")), {}
    if left_out:
        turns.attrs["notes"] = [f"{len(left_out)} run(s) were left out, such as {left_out[0]}"]
        warnings.warn(turns.attrs["notes"][0], stacklevel=3)
    return turns


def _caveats(run: Run, turns: pd.DataFrame) -> Iterator[str]:
    if first := run.info.start_turn:
        yield f"took the game over at {run.rules.time(first)} from {whose_game(run.info)}"
    if run.rules.name not in RELEASED:
        yield f"{NOT_TUNED}, so regret may be too low"
    if run.score is not None and run.row["repricing_gain"] > REPRICING_LIMIT * abs(run.score):
        yield "repricing made over 5% of the score, and counts here as good pricing"
    elif not turns.empty and turns["regret_pricing"].sum() < -OUTPRICED * turns["outlook"].max():
        yield "outpriced the reference, which overcharges at long queues, so the split is rough"


def _reviewed(run: Run, rollouts: int, executor: Executor | None) -> pd.DataFrame:
    """One game's review, worked out once."""
    if run.info.benchmark != "stand" or not run.records:
        raise ValueError("Only games at the stand, with a turn played, can be reviewed.")
    calls = [[vars(call) for call in turn] for turn in decisions(run.log)]
    key = digest([run.info.occasion_id, run.seed, run.records, calls, rollouts])
    if key not in _REVIEWS:
        with nullcontext(executor) if executor else ThreadPoolExecutor(os.cpu_count()) as pool:
            _REVIEWS[key] = _annotate(run, rollouts, pool)
    return _REVIEWS[key].copy()


def _annotate(run: Run, rollouts: int, executor: Executor) -> pd.DataFrame:
    """A row for each of the player's own turns."""
    (choices, end), first = _replayed(run), run.info.start_turn
    turns = range(first, len(choices))
    # Each game gets its own rollouts, so that their errors average out over many.
    entropy = digest([run.seed, [record["cash"] for record in run.records]])
    seeds = np.random.default_rng(int(entropy, 16)).integers(2**62, size=(end.turn + 1, rollouts))
    pending = [executor.submit(_by_lever, seeds[turn], *choices[turn]) for turn in turns]
    found = np.reshape([each.result() for each in pending], (-1, 2 + len(LEVERS), rollouts))
    start, after, *losses = found.swapaxes(0, 1)
    last = np.full(rollouts, end.score) if end.done else futures(end, Reference(), seeds[-1])[0]
    values = np.array([*start, last])
    following = values[1:]
    advice = (_differences(*choices[turn]) or "do the same" for turn in turns)
    columns = {
        "turn": turns,
        "time": [run.rules.time(turn) for turn in turns],
        "regret": (start - after).mean(axis=1),
        "regret_error": _errors(start - after),
        "luck": (following - after).mean(axis=1),
        "luck_error": np.hypot(_errors(following), _errors(after)),
        "outlook": following.mean(axis=1),
        "advice": [f"The reference would {each}." for each in advice],
    }
    for lever, loss in zip(LEVERS, losses, strict=True):
        columns[f"regret_{lever}"] = loss.mean(axis=1)
    table = Readable(columns, index=turns)
    table.attrs["expected"] = values[0].mean() if first else _usual_score(run.rules.undrawn)
    if not first:  # rollouts know the kind of day, so having drawn it is the first turn's luck
        table.loc[0, "luck"] += values[0].mean() - table.attrs["expected"]
    return table


@cache
def _usual_score(rules: Rules) -> float:
    return float(simulate(Reference(), USUAL_DAYS, rules).mean())


def _errors(rows: Floats) -> Floats:
    return np.asarray(rows.std(axis=-1, ddof=1) / np.sqrt(rows.shape[-1]))


def _replayed(run: Run) -> tuple[list[tuple[Game, Game]], Game]:
    """Each turn's game after the reference's calls and after the player's, and the game's end."""
    day, choices = restore(run, turn=0), []
    for record, calls in zip(run.records, decisions(run.log), strict=True):
        advised = _twin(day.game)
        Reference().knowing(advised.rules)(Seat(advised, advised.call))
        day.step(calls)
        choices.append((advised, _twin(day.game)))
        day.step([END_TURN])
        if abs(day.game.cash - record["cash"]) > HALF_A_CENT:
            raise ValueError(f"Turn {record['turn']} does not replay on our engine.")
    return choices, day.game


def _twin(game: Game) -> Game:
    """A copy that can take this turn's decisions without changing the game, and the reverse."""
    twin = copy.copy(game)
    twin.prices, twin.trips = dict(game.prices), list(game.trips)
    return twin


def _by_lever(seeds: Any, advised: Game, played: Game) -> Floats:
    """Rows of final scores: after the advice, after what was played, and then each lever's loss.

    The turn is played in all eight ways, with each lever set as the player or the reference set it.
    A lever's loss is its Shapley value: the loss from switching it to the player's setting,
    averaged over the orders in which the three could be switched.

    At a varied fair, one player's prices with the other's crew can be a disaster that neither
    chose. So there pricing is switched last, and until then the reference prices for the crew.
    """
    known: dict[str, Floats] = {}

    def scores(switched: tuple[str, ...]) -> Floats:
        game = _mixed(advised, played, switched)
        key = repr([game.prices, sorted(game.roster.values()), game.trips])
        if key not in known:  # the two often agree on a lever
            known[key] = futures(game, Reference(), seeds, decided=True)[0]
        return known[key]

    losses, is_varied = np.zeros((len(LEVERS), len(seeds))), played.rules.varied
    orders = [o for o in itertools.permutations(LEVERS) if o[-1] == "pricing" or not is_varied]
    for order in orders:
        for place, lever in enumerate(order):
            loss = scores(order[:place]) - scores(order[: place + 1])
            losses[LEVERS.index(lever)] += loss / len(orders)
    return np.array([scores(()), scores(LEVERS), *losses])


def _mixed(advised: Game, played: Game, switched: tuple[str, ...]) -> Game:
    """The game with these levers set as they were played, and the rest as advised."""
    pricer, staffer, shopper = (played if lever in switched else advised for lever in LEVERS)
    game, crew = _twin(shopper), _refitted(staffer, shopper)
    reprices = game.rules.varied and pricer is advised and crew != Counter(advised.roster.values())
    game.prices = LEFT_OPEN if reprices else pricer.prices
    game.roster = dict(enumerate(crew.elements(), start=1))
    return game


def _refitted(staffer: Game, shopper: Game) -> Counter[str]:
    """One's crew for the other's number of shoppers, gaining or losing the hands that it did.

    So a station left empty because its worker went shopping is charged to shopping.
    """
    crew, other = Counter(staffer.roster.values()), Counter(shopper.roster.values())
    is_needed = {task: each is not None for task, each in shopper.rules.capacity.items()}
    for _ in range(len(staffer.away) - len(shopper.away)):
        task = max(TASKS, key=lambda task: (other[task] - crew[task]) * is_needed[task])
        crew[task] += other[task] > crew[task]
    while crew.total() > shopper.rules.workers - len(shopper.away):
        surplus = [task for task in TASKS if crew[task] > other[task]]
        crew[max(surplus, key=lambda task: (not is_needed[task], crew[task]))] -= 1
    return crew


def _as_calls(given: Any) -> list[Call]:
    try:
        return as_reply(given).calls
    except TypeError as error:
        raise ValueError from error


Calls = Annotated[
    list[Any],
    Strict(),
    AfterValidator(_as_calls),
    takes('a list of (tool, arguments) pairs, such as [("set_prices", {"prices": {"cider": 8}})]'),
]
Successor = Annotated[
    Literal["baseline/reference", "baseline/tuned", "baseline/steady"] | InstanceOf[Policy],
    takes("baseline/reference, tuned or steady, or a Policy"),
]


@dataclass(frozen=True, repr=False)
class WhatIf:
    """What other decisions in one turn would have been worth. `what_if` returns it.

    - `difference` is the change in the expected score, in euros.
    - `low` and `high` are its 95% interval, which covers only the simulation's error.
    - `as_played` is the expected score after the real decisions.
    - `then` names who plays the later turns, on both sides.
    - `sentence` says all this in words.
    """

    difference: float
    low: float
    high: float
    as_played: float
    then: str
    sentence: str

    def __repr__(self) -> str:
        return self.sentence


@checked
def what_if(
    run: OneGame,
    turn: Whole,
    calls: Calls,
    *,
    keep: bool = False,
    then: Successor = "baseline/reference",
    rollouts: Annotated[Rollouts, Field(ge=FEWEST_ROLLOUTS)] = ROLLOUTS,
) -> WhatIf:
    """Find what other decisions in one turn would have been worth, by simulating the later turns.

    - `run` is one game, and `turn` counts from 0.
    - `calls` is a list of `(tool, arguments)` pairs. They replace all that the player did in that
      turn, or with `keep=True` they follow it.
    - `then` plays the later turns: `"baseline/reference"`, `"baseline/tuned"`,
      `"baseline/steady"` or a `Policy`. The player itself cannot, and might have made more or less
      of the position.
    - `rollouts` is how many futures to simulate. Both sides meet the same random numbers, so
      their difference is far steadier than either score.

    The result has the `difference` in expected score in euros, its 95% interval from `low` to
    `high`, the expected score `as_played`, and a `sentence` to quote.
    """
    if turn >= len(run.records):
        raise ValueError(f"That game has turns 0 to {len(run.records) - 1}, not {turn!r}.")
    name, player = (then, PLAYERS[then]) if isinstance(then, str) else ("that Policy", then)
    own = decisions(run.log)[turn]
    played, changed = _after(run, turn, own), _after(run, turn, own + calls if keep else calls)
    seeds = np.random.default_rng(turn).integers(2**62, size=rollouts)
    before, repriced_before = futures(played, player, seeds, decided=True)
    after, repriced_after = futures(changed, player, seeds, decided=True)
    gains = after - before
    if np.isnan(gains).any():
        raise ValueError("These prices draw a queue too long to simulate.")
    gain = float(gains.mean())
    half = float(special.stdtrit(rollouts - 1, 0.975) * _errors(gains))
    sentence = (
        f"Decisions at {run.rules.time(turn)}: {_differences(changed, played) or 'as played'}.\n"
        f"That changes the expected score by {gain:+,.1f} euros (95%: {gain - half:+,.1f} to "
        f"{gain + half:+,.1f}) if {name} plays the rest of the day, over {rollouts:,} futures."
    )
    repriced = float((repriced_after - repriced_before).mean())
    if abs(repriced) > max(REPRICING_LIMIT * abs(gain), 1):
        sentence += (
            f"\nOf that, {repriced:+,.1f} is from repricing the queue, a flaw of these rules."
        )
    return WhatIf(gain, gain - half, gain + half, float(before.mean()), name, sentence)


def _after(run: Run, turn: int, calls: list[Call]) -> Game:
    game = restore(run, turn).game
    if calls and english(str(calls[-1].name)) == "end_turn":
        calls = calls[:-1]
    for call in calls:
        result = game.call(call.name, call.arguments)
        if not result["ok"]:
            raise ValueError(f"{call.name} would be refused in turn {turn}: {result['error']}")
        if game.turn != turn:
            raise ValueError("what_if changes one turn, so no call may follow end_turn.")
    return game


def _differences(other: Game, played: Game) -> str:
    """What the other did in this turn, where the player did otherwise."""
    parts = []
    for describe in (_prices, _crew, _shopping):
        (advice, _), (same, as_played) = describe(other), describe(played)
        if advice != same:
            parts.append(f"{advice} (played: {as_played})")
    return "; ".join(parts)


def _prices(game: Game) -> tuple[str, str]:
    """Like `_crew` and `_shopping`: the decision as advice, and its figures alone."""
    stopped = [name for name in PRODUCTS if _is_off_sale(game, name)]
    prices = {name: f"€{game.prices[name]:,.2f}" for name in PRODUCTS if name not in stopped}
    parts = [f"stop selling {joined(stopped)}"] if stopped else []
    parts += [f"price {'/'.join(prices)} at {'/'.join(prices.values())}"] if prices else []
    return ", and ".join(parts), "/".join(prices.get(name, "off sale") for name in PRODUCTS)


def _is_off_sale(game: Game, product: str) -> bool:
    """Whether its price keeps away everyone who wants it."""
    rules, prices = game.rules, game.prices
    rivals = rules.fair.rival_prices(game.turn) if rules.fair else rules.rival_prices
    orders = [product, *(order for order in rules.orders if product in order.split("+"))]
    too_dear = (bill(order, prices) > rules.max_ratio * bill(order, rivals) for order in orders)
    return rules.fixed_crowd and all(too_dear)


def _crew(game: Game) -> tuple[str, str]:
    on_task = Counter(game.roster.values())
    needed = [task for task in TASKS if game.rules.capacity[task]]
    hands = "/".join(str(on_task[task]) for task in needed)
    return f"staff {'/'.join(needed)} with {hands}", hands


def _shopping(game: Game) -> tuple[str, str]:
    trips = [trip for trip in game.trips if trip.due == game.turn + game.rules.trip_turns]
    items = sum((Counter(trip.items) for trip in trips), Counter())
    bought = ", ".join(f"{count} {name}" for name, count in items.items()) or "nothing"
    carriers = sum(len(trip.workers) for trip in trips)
    if carriers:
        bought += " with 1 shopper" if carriers == 1 else f" with {carriers} shoppers"
    return f"buy {bought}", bought
