"""From runs, or any table of their turns, to the turns that count and a row for each run."""

from __future__ import annotations

from typing import Any

import pandas as pd

from santoto import stats
from santoto.plots.chart import NOTHING_FINISHED, frame, require, sentences
from santoto.stats.wording import counted
from santoto.store.run import Run
from santoto.store.runs import as_runs

_SOURCES = {"turns": "runs or runs.turns", "review": "runs or st.review(runs)"}


def runs_or_table(given: Any) -> Any:
    """One run, a list of them or a study as runs; anything else as it is."""
    if isinstance(given, pd.DataFrame):
        return given
    if isinstance(given, Run | list | tuple):
        return as_runs(given)
    return getattr(given, "runs", given)


def finished_turns(given: Any, table: str, columns: list[str]) -> pd.DataFrame:
    """The finished runs' `turns` or `review`, with players labelled and each `game` numbered."""
    data = frame(given, table)
    require(data, ["turn", *columns], _SOURCES[table])
    if "player" not in data:  # one game's own table
        data = data.assign(player="This game")
    turns = stats.scored(data, score="turn")
    if turns.empty:
        raise ValueError(NOTHING_FINISHED)
    keys = [name for name in ("player", "id", "seed", "repeat") if name in turns]
    # Two people's games can share all of those, and then each turn comes twice.
    copy = turns.groupby([*keys, "turn"], dropna=False).cumcount()
    turns["game"] = turns.groupby([*keys, copy], dropna=False, sort=False).ngroup()
    games = data.drop_duplicates(keys)
    notes = [data.attrs.get("footer"), is_partial(turns) and _which_turns(turns)]
    if "status" in games and (unfinished := int((games["status"] != "finished").sum())):
        notes.append(f"Left out, having no score: {counted(unfinished, 'run')}")
    turns.attrs = {**data.attrs, "footer": sentences(*notes)}
    return turns


def is_partial(turns: pd.DataFrame) -> bool:
    """Whether rows were dropped from a review, so that its sums are not whole games'."""
    if "turns" not in turns:
        return False
    return bool((turns.groupby("game")["turn"].transform("size") < turns["turns"]).any())


def _which_turns(turns: pd.DataFrame) -> str:
    total = turns.drop_duplicates("game")["turns"].sum()
    span = f"from turn {turns['turn'].min()} to {turns['turn'].max()}"
    return f"Only {len(turns):,} of these runs' {total:,} turns are counted, {span}"


def a_row_a_run(turns: pd.DataFrame, **columns: pd.Series) -> pd.DataFrame:
    """What is true of each whole run, with these columns, which are indexed by `game`."""
    first = turns.drop_duplicates("game").set_index("game")
    of_a_turn = ["turn", "repricing_gain", "cost_usd"]
    return first.drop(columns=of_a_turn, errors="ignore").assign(**columns)
