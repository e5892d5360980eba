"""From anyone's table to the runs that can be ranked."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from santoto.stats.arguments import check_column, check_flag, checked_table
from santoto.stats.design import design_of
from santoto.stats.labels import player_labels
from santoto.store.naming import contests_told_apart

Table = Any  # a DataFrame, runs, or anything that has a DataFrame as `.table`
FINISHED = {"finished", "ok", "done", "complete", "completed", "success", "succeeded", "true"}
# Two games with one id may well tie on score, but hardly on all of these.
_RESULTS = (
    "status",
    "score",
    "answered_as",
    "cost_usd",
    "turns",
    "calls",
    "refused_calls",
    "tokens_in",
    "tokens_out",
)


def tidy(table: Table, score: str = "score", lower_is_better: bool = False) -> pd.DataFrame:
    """Every rankable run, with `score` missing unless it finished, and unlike players apart."""
    table = checked_table(table)
    if table.columns.empty:
        raise ValueError("The table holds no runs.")
    for column in ("player", score):
        check_column(table, column, "score", "st.read_scores reads tables of other shapes.")
    check_flag(lower_is_better, "lower_is_better")
    runs = pd.DataFrame(table).reset_index(drop=True)
    if lower_is_better:
        runs["lower_is_better"] = True
    if "measure" in runs and runs["measure"].nunique(dropna=False) > 1:
        raise ValueError("These scores are in different measures, such as euros and shares.")
    if "kind" in runs:
        runs = runs[~runs["kind"].isin(["branch"])]
    if runs["player"].isna().any():
        raise ValueError("Some rows name no player.")
    if "id" in runs and "variant" in runs and "turn" not in runs:  # our table of runs
        ours = runs.dropna(subset=["id", "variant"])
        runs = runs.drop(ours.index[_redundant(ours, score)])
    runs, design = contests_told_apart(runs), design_of(runs)
    values = pd.to_numeric(runs[score], errors="coerce").astype(float)
    if (wrong := runs[score].notna() & ~np.isfinite(values)).any():
        raise ValueError(f"{score} holds {runs[score][wrong].iloc[0]!r}, which is not a number.")
    if "status" in runs:
        verdicts = are_verdicts(runs["status"].astype(str).str.lower(), values)
        values = values.where(is_finished(runs["status"]) | verdicts)
    if score != "score":  # these speak of the column that is being replaced
        if "raw_caveat" in runs:  # what was said of the runs before they were rescored
            runs["caveat"] = runs["raw_caveat"]
        runs = runs.drop(
            columns=["repricing_gain", "raw_score", "standard_error", "better_measure"],
            errors="ignore",
        )
    return runs.assign(player=player_labels(runs, design), score=values)


def _redundant(runs: pd.DataFrame, score: str) -> pd.Series:
    """The rows that joining a store to itself, or to an earlier snapshot, has added.

    Two people's games of one model on one seed share an id too, but differ in their results.
    """
    same_run = ["id", "player"]
    results = [name for name in dict.fromkeys([*_RESULTS, score]) if name in runs]
    # Rounded, because a trip through a CSV file may change a float's last digit.
    copied = runs[same_run + results].round(8).duplicated(keep="last")
    finished = is_finished(runs["status"]) if "status" in runs else runs[score].notna()
    ever_finished = finished.groupby([runs["id"], runs["player"]]).transform("any")
    superseded = ~finished & (ever_finished | runs.duplicated(same_run, keep="last"))
    return copied | superseded | _renumbered(runs, results)


def _renumbered(runs: pd.DataFrame, results: list[str]) -> pd.Series:
    """Games that are there a second time, as a merged table has them: as repeat ID-N."""
    stem = runs["id"].astype(str).str.partition("-")[0]
    is_plain = stem == runs["id"]
    game = runs.assign(id=stem).round(8).groupby(["id", "player", *results], dropna=False).ngroup()
    # If only one game has the plain id, it is the merged table's first, even if the two tied.
    has_rival = game.where(is_plain).groupby(stem).transform("nunique") > 1
    return is_plain & has_rival & game.isin(game[~is_plain])


def is_finished(status: pd.Series) -> pd.Series:
    """Which runs count: those with a word for finished, or with no status."""
    return status.isna() | status.astype(str).str.lower().isin(FINISHED)


def are_verdicts(words: pd.Series, scores: pd.Series) -> pd.Series:
    """The rows whose "failure" is a mark: every "success" has one score, and these a lower one."""
    passed = scores[words.isin(["success", "succeeded", "passed", "pass"])].dropna()
    failed = words.isin(["failure", "failed", "fail"]) & (scores < passed.min())
    return failed & (len(passed) > 1) & (passed.nunique() == 1)


def scored(table: Table, score: str = "score") -> pd.DataFrame:
    """Return a table of the finished runs, with players labelled as on the leaderboard.

    The column that `score` names is copied to `score`. Use it for an analysis of your own that
    should count the same runs as the kit's.
    """
    return tidy(table, score).dropna(subset="score")
