"""What scores are measured against: the reference player, and a bound that nobody can pass."""

from __future__ import annotations

import json
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse, special
from scipy.optimize import linprog

from santoto.arguments import checked_seed, listed
from santoto.stand.analysis.simulation import futures, simulate
from santoto.stand.demand import bill
from santoto.stand.game import Game
from santoto.stand.names import CAUSES, INGREDIENTS, STATION_OF, TASKS
from santoto.stand.players.reference import Reference
from santoto.stand.players.seat import play_day
from santoto.stand.rules import RELEASED, Rules
from santoto.stand.rulesfile import RulesLike, as_rules
from santoto.stand.runs.arguments import SeveralRules
from santoto.stand.runs.columns import turn_rows
from santoto.stand.runs.episode import DirectDay
from santoto.stand.service import needs
from santoto.stats.tables import Table, column, design_of, has_values, numbers_in
from santoto.store.journal import Journal
from santoto.store.loading import loaded
from santoto.store.runs import Runs

SHARE = "Share of the reference's score"
SHARES = (0.0, 1.1)  # a share is kept within these, so that its mean can have an interval
FUTURES = range(64)  # of one fair: enough to know what the reference expects to about 1%
NOT_TUNED = "the reference is not tuned for these rules"
TANGENTS = np.geomspace(1e-3, 0.95, 60)  # shares at which revenue is bounded
CROWD_BINS = 3  # the value is concave in the crowd, so a bin's middle is at least its mean


def share_of_reference(table: Table, rules: SeveralRules | None = None) -> pd.DataFrame:
    """Turn each score into a share of what `baseline/reference` earns on the same seed.

    Under `varied`, statistics and figures do this by themselves.

    - `table` is runs, the folder of a store, or a table with the columns `seed` and `score`.
    - `rules` is needed only for a table that does not name its rules. It takes the same forms as
      in `run`.

    Returns the table with the share in `score`, kept within 0 to 1.1. The euros are in `raw_score`,
    and the reference's in `reference_score`.
    """
    table = _whole_days(table)
    played, euros = _rules_by_row(table, rules), numbers_in(table, "score")
    best = pd.Series(map(worth, played, map(_as_seed, table["seed"])), dtype=float)
    if (best <= 0).any():
        seed = table["seed"][best <= 0].iloc[0]
        raise ValueError(
            f"The reference earns nothing on seed {seed}, so there is no share of it. "
            'Give score="score" to use euros.'
        )
    gains = column(table, "repricing_gain").astype(float).fillna(0)
    return table.drop(columns="measured_by", errors="ignore").assign(
        score=(euros / best).clip(*SHARES),
        score_less_repricing=((euros - gains) / best).clip(*SHARES),
        raw_score=euros,
        reference_score=best,
        measure=SHARE,
        lowest_score=SHARES[0],
        highest_score=SHARES[1],
        caveat=with_caveats(table, ("" if each.name in RELEASED else NOT_TUNED for each in played)),
    )


def _whole_days(table: Table) -> pd.DataFrame:
    """The table, if it is of scores in euros on days that the reference can play too."""
    if not isinstance(table, pd.DataFrame):
        table = getattr(table, "table", loaded(table).table)  # a study's says more than its runs'
    if not design_of(table).is_seeded:
        raise ValueError("The reference's score is for the stand, not for Agent Flow.")
    if "seed" not in table or table["seed"].isna().any():
        raise ValueError("Every run needs a seed, for the reference to play the same day.")
    if has_values(table, "start"):
        raise ValueError("The reference plays whole days, so leave out the runs that have a start.")
    if has_values(table, "reference_score"):
        raise ValueError("These scores are shares of the reference's already.")
    return table.reset_index(drop=True)


def _rules_by_row(table: pd.DataFrame, rules: SeveralRules | None) -> list[Rules]:
    """Those that each row names, or else the one set that was given."""
    given = [] if rules is None else [as_rules(each) for each in listed(rules, "rules")]
    held = [as_rules(json.loads(each)) for each in column(table, "rules_changes").dropna().unique()]
    known = {each.name: each for each in (*map(as_rules, RELEASED), *given, *held)}
    names = column(table, "rules_id").astype(object).fillna(column(table, "rules"))
    if names.isna().any():
        if len(given) != 1:
            raise ValueError(
                "The table does not name its rules in every row. Pass one set as rules=."
            )
        names = names.fillna(given[0].name)
    if unknown := set(names) - known.keys():
        raise ValueError(f"A table does not hold its rules, {unknown.pop()}. Pass them as rules=.")
    return [known[name] for name in names]


def _as_seed(cell: Any) -> int:
    """A table that was read from a file may hold 7 as 7.0 or as "7"."""
    is_whole = cell.is_integer() if isinstance(cell, float) else str(cell).isdecimal()
    return checked_seed(int(cell) if is_whole else cell)


def with_caveats(table: pd.DataFrame, more: Iterable[str]) -> pd.Series:
    """The column `caveat`, with something more, or nothing, said of each row."""
    pairs = zip(column(table, "caveat").astype("string").fillna(""), more, strict=True)
    return pd.Series(["; ".join(filter(None, pair)) or None for pair in pairs], dtype=object)


def in_shares(table: pd.DataFrame, every_row: bool) -> pd.DataFrame:
    """The table with its whole days in shares: those at varied fairs, or all of them."""
    names = column(table, "rules")
    wanted = every_row | names.isin(names[table["measured_by"].notna()])
    rows = table[wanted & column(table, "start").isna() & column(table, "reference_score").isna()]
    return pd.concat([table.drop(rows.index), share_of_reference(rows).set_axis(rows.index)])


@lru_cache(maxsize=100_000)
def worth(rules: Rules, seed: int) -> float:
    """What the reference earns on a seed.

    At a varied fair it is the mean over many crowds, since one bad day of the reference's would
    make everyone else look good.
    """
    if rules.varied:
        return float(futures(Game(rules, seed), Reference(), FUTURES)[0].mean())
    return float(simulate(Reference(), seed, rules)[0])


def reference_turns(runs: Runs) -> pd.DataFrame:
    """`runs.turns` as the reference would have played them: once for each day or position."""
    parts, seen = {}, set()
    for place, run in enumerate(runs):
        if run.seed is not None and run.info.occasion_id not in seen:
            seen.add(run.info.occasion_id)
            day = DirectDay(Journal(run.info))
            day.reset()
            records = play_day(Reference(), day.game).history
            parts[place] = pd.DataFrame(turn_rows(day.rules, records)[day.turn :])
    if not parts:
        return pd.DataFrame(columns=["player", "turn"])
    turns = runs.by_turn(parts).filter(["seed", "rules", "rules_id", "start", *parts[min(parts)]])
    return turns.assign(player="baseline/reference")


def upper_bound(rules: RulesLike = "fair") -> float:
    """Find the number of euros that no player's mean score can pass under these rules.

    A lucky day can pass it, and no real player may be able to reach it. There is a bound for
    `fair` and for rules based on it, but none for `classic` or `varied`.
    """
    rules = as_rules(rules)
    if rules.varied:
        raise ValueError("No bound is known for varied fairs. Use baseline/reference.")
    if not (rules.fixed_crowd and rules.pay_on_arrival and rules.elasticity > 1):
        raise ValueError(
            "The bound needs fixed_crowd, pay_on_arrival and an elasticity above 1, as in "
            f'rules="fair". There is none for {rules.name}.'
        )
    crowds = 1 + rules.crowd_swing * ((2 * np.arange(CROWD_BINS) + 1) / CROWD_BINS - 1)
    shifts = range(-rules.peak_shift, rules.peak_shift + 1)
    return float(np.mean([_best_day(rules, crowd, shift) for crowd in crowds for shift in shifts]))


def _best_day(rules: Rules, crowd: float, shift: int) -> float:
    """Each unknown is a figure for every turn, held as the matrix that picks it out of them all."""
    turns, hours = rules.turns, range(-shift, rules.turns - shift)
    count = len(rules.orders) * (rules.patience + 1) + len(TASKS) + len(INGREDIENTS) + 1
    unknowns = (sparse.eye_array(turns, count * turns, k=n * turns).tocsr() for n in range(count))
    limits: list[tuple[Any, Any]] = []  # each is an expression, and the most that it may be

    def later(by: int) -> Any:
        return sparse.csr_array(np.eye(turns, k=-by))

    people = np.array([_passers_by(rules.market_at(hour) * crowd, rules.noise) for hour in hours])
    nothing = sparse.csr_array((turns, count * turns))
    profit, use = nothing, dict.fromkeys(CAUSES, nothing)
    for order in rules.orders:
        market = people * [rules.mix_at(hour).get(order, 0) for hour in hours]
        revenue, sold = next(unknowns), nothing  # by the turn in which the customers came
        for wait in range(rules.patience):
            served = later(wait) @ next(unknowns)
            sold = sold + later(-wait) @ served  # which leaves out those still waiting at closing
            for cause, amount in needs(rules, order).items():
                use[cause] = use[cause] + amount * served
        limits.append((sold, market))
        limits += [(revenue - slope * sold, base * market) for base, slope in _lines(rules, order)]
        profit = profit + revenue

    crew, shoppers = {task: next(unknowns) for task in TASKS}, next(unknowns)
    for task, each in rules.capacity.items():
        limits += [(use[STATION_OF[task]] - each * crew[task], 0)] if each else []
        limits.append((crew[task], rules.max_per_task))
    away = sum(later(gone) @ shoppers for gone in range(rules.trip_turns))
    limits.append((sum(crew.values()) + away, rules.workers))

    so_far, load = sparse.csr_array(np.tri(turns)), nothing
    for name in INGREDIENTS:
        bought = next(unknowns)
        limits.append((so_far @ (use[name] - later(rules.trip_turns) @ bought), rules.stock[name]))
        load, profit = load + rules.weights[name] * bought, profit - rules.costs[name] * bought
    limits.append((load - rules.carry_kg * shoppers, 0))

    matrix = sparse.vstack([expression for expression, _ in limits])
    most = np.concatenate([np.broadcast_to(most, turns) for _, most in limits])
    return -float(linprog(-profit.sum(axis=0), A_ub=matrix, b_ub=most).fun)


def _passers_by(market: float, noise: float) -> float:
    """The mean of round(market × lognormal)."""
    if not (market and noise):
        return round(market)
    halves = np.arange(market * np.exp(8 * noise) + 1) + 0.5
    return float(special.ndtr(np.log(market / halves) / noise).sum())


def _lines(rules: Rules, order: str) -> list[tuple[float, float]]:
    """Straight lines that lie above an order's revenue for each passer-by, by the share served."""
    usual = bill(order, rules.rival_prices)
    prices = usual * ((1 / TANGENTS - 1) / rules.rivals) ** (1 / rules.elasticity)
    slopes = prices * (1 - 1 / (rules.elasticity * (1 - TANGENTS)))
    return [(0, usual * rules.max_ratio), *zip(TANGENTS * (prices - slopes), slopes, strict=True)]
