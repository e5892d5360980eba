"""Runs measured against the reference player."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

import pandas as pd

from santoto.arguments import listed
from santoto.stand.analysis.reviews import luck_of
from santoto.stand.analysis.simulation import expected_score, simulate
from santoto.stand.players.policy import Floats
from santoto.stand.players.reference import Reference
from santoto.stand.players.seat import play_day
from santoto.stand.rules import RELEASED, Rules
from santoto.stand.rulesfile import as_rules
from santoto.stand.runs.arguments import SeveralRules
from santoto.stand.runs.columns import turn_rows
from santoto.stand.runs.episode import DirectDay
from santoto.stats.tables import Table, design_of, has_values, numbers_in
from santoto.store.journal import Journal
from santoto.store.loading import loaded
from santoto.store.runs import Runs
from santoto.types import checked_seed

SHARE, LESS_LUCK = "Share of the reference's score", "Score less luck (€)"


def less_luck(runs: Runs, rollouts: int = 200) -> pd.DataFrame:
    """Take each game's luck out of its score, which is then the same on average and steadier.

    `runs` is one game, several, or the folder of a store. `rollouts` is how many futures to
    simulate from each position. Luck is valued as if `baseline/reference` played on, so this
    steadies competent players, and adds noise for very poor ones.

    Returns `runs.table` with the new `score`, the `luck`, and the score as played in `raw_score`.
    """
    runs = loaded(runs)
    table = _of_the_stand(runs.table)
    luck = luck_of(runs, rollouts)
    caveat = "scores less estimated luck"
    return _rescored(table.assign(luck=luck), table["score"] - luck, LESS_LUCK, caveat)


def as_ranked(runs: Runs) -> pd.DataFrame:
    """The table to rank by. Varied fairs differ in worth, so theirs has shares of the reference."""
    if "better_measure" not in runs.table or runs.table["better_measure"].isna().any():
        return runs.table
    return share_of_reference(runs)


def share_of_reference(table: Table, rules: SeveralRules | None = None) -> pd.DataFrame:
    """Turn each score into a share of what `baseline/reference` earns on the same seed.

    - `table` is runs, the folder of a store, or a table with the columns `seed` and `score`.
    - `rules` is needed only for a table that does not name released rules. It takes the same forms
      as in `run`.

    Returns the table with the share in `score`, and the euros in `raw_score`. Scores from
    `less_luck` belong to no one day, so they are divided by the reference's mean over all days.
    """
    table, contests = _by_rules(table, rules)
    table["score"] = numbers_in(table, "score")
    if "measure" in table and table["measure"].eq(SHARE).any():
        raise ValueError("These scores are shares of the reference's already.")
    best = pd.Series(math.nan, table.index)
    caveat = pd.Series(f"as a share of baseline/reference, which {Reference.caveat}", table.index)
    is_less_luck = table.get("measure", best).eq(LESS_LUCK)
    for played, seeds in contests:
        best[seeds.index] = simulate("baseline/reference", seeds, played)
        if len(steadied := seeds.index[is_less_luck[seeds.index]]):
            best[steadied] = expected_score(played)[0]
        if played.name not in RELEASED:
            caveat[seeds.index] += "; the reference is not tuned for these rules"
    if (best <= 0).any():
        seed = table["seed"][best <= 0].iloc[0]
        raise ValueError(f"The reference earns nothing on seed {seed}, so there is no share of it.")
    return _rescored(table, table["score"] / best, SHARE, caveat)


def with_control(table: Table, rules: SeveralRules | None = None) -> pd.DataFrame:
    """Add a column that says how good each day was, so that `stats` can narrow its intervals.

    `table` and `rules` are as for `share_of_reference`.

    Returns the table with a `control_variate` column: what `baseline/reference` earns on that
    seed, less its mean over all days. The scores are unchanged. `stats` regresses them on that
    column where this is seen to help.
    """
    table, contests = _by_rules(table, rules)
    control = pd.Series(math.nan, table.index)
    for played, seeds in contests:
        control[seeds.index] = control_on(seeds, played)
    return table.assign(control_variate=control)


def control_on(seeds: Iterable[int], rules: Rules) -> Floats:
    """The reference's score on each seed, less its mean over all days."""
    return simulate("baseline/reference", seeds, rules) - expected_score(rules)[0]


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


def _by_rules(
    table: Table, rules: SeveralRules | None
) -> tuple[pd.DataFrame, list[tuple[Rules, pd.Series]]]:
    """The table, and the seeds that were played under each set of rules."""
    runs = Runs([])
    if not isinstance(table, pd.DataFrame):
        runs = loaded(table)
        table = getattr(table, "table", runs.table)  # a study's table says more than its runs'
    table = _of_the_stand(table).reset_index(drop=True)
    if "seed" not in table or table["seed"].isna().any():
        raise ValueError("Every run needs a seed, for the reference to play the same day.")
    if has_values(table, "start"):
        raise ValueError("The reference plays whole days, so leave out the runs that have a start.")
    given = [as_rules(each) for each in listed("classic" if rules is None else rules, "rules")]
    known = {
        each.name: each for each in (*map(as_rules, RELEASED), *given, *(r.rules for r in runs))
    }
    names = table.get("rules", pd.Series(None, table.index, object))
    names = table.get("rules_id", names).fillna(names)
    if names.isna().any():
        if rules is None:
            raise ValueError(
                'The table does not name its rules in every row. Pass them, as in rules="classic".'
            )
        if len(given) > 1:
            raise ValueError("The table does not say which run had which rules, so pass one set.")
        names = names.astype(object).fillna(given[0].name)
    contests = []
    for name, seeds in table["seed"].map(_as_seed).groupby(names):
        if name not in known:
            raise ValueError(f"A table does not hold its rules, {name}. Pass them as rules=.")
        contests.append((known[name], seeds))
    return table, contests


def _as_seed(cell: Any) -> int:
    """A table that was read from a file may hold 7 as 7.0 or as "7"."""
    is_whole = cell.is_integer() if isinstance(cell, float) else str(cell).isdecimal()
    return checked_seed(int(cell) if is_whole else cell)


def _of_the_stand(table: pd.DataFrame) -> pd.DataFrame:
    if not design_of(table).is_seeded:
        raise ValueError("Luck and the reference's score are for the stand, not for Agent Flow.")
    return table


def _rescored(
    table: pd.DataFrame, scores: pd.Series, measure: str, caveat: str | pd.Series
) -> pd.DataFrame:
    table = table.drop(columns="better_measure", errors="ignore")
    earlier = table.get("caveat", pd.Series(index=table.index, dtype=str))
    caveats = (earlier.astype("str") + "; ").where(earlier.notna(), "") + caveat
    raw = table.get("raw_score", table["score"])
    return table.assign(
        raw_score=raw,
        raw_caveat=table.get("raw_caveat", earlier),
        score=scores,
        measure=measure,
        caveat=caveats,
    )
