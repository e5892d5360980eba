"""The leaderboard that orders a figure's players, and what captions say about it."""

from __future__ import annotations

from typing import Any

import pandas as pd

from santoto import stats
from santoto.plots.chart import NOTHING_FINISHED
from santoto.plots.players import sample_size
from santoto.stats.samples import Sample, samples
from santoto.stats.wording import as_text, counted


def standings(table: pd.DataFrame, **options: Any) -> tuple[pd.DataFrame, list[str]]:
    """The leaderboard's players that have a score, and a caption's sentences on n and caveats.

    Each `contest` is in consecutive rows.
    """
    everyone, score = stats.leaderboard(table, **options), options.get("score", "score")
    board = everyone[everyone["mean"].notna()]
    if board.empty:
        raise ValueError(NOTHING_FINISHED)
    runs, found = stats.scored(table, score), samples(table, score)
    board = board.assign(contest=pd.Series({each.player: _contest(each) for each in found}))
    if "played_by" in runs:
        board = board.assign(played_by=runs.groupby("player")["played_by"].first())
    absent = ", ".join(map(str, everyone.index.difference(board.index)))
    size = sample_size(board["runs"], runs)
    if all(sample.stated for sample in found if sample.n):
        size = f"n = {counted(len(board), 'reported mean')}, each with its standard error"
    return board, [
        size,
        *everyone.attrs["notes"],
        absent and f"Not drawn, for want of a finished run: {absent}",
    ]


def _contest(sample: Sample) -> str:
    shared = {name: sample.first(name) for name in sample.design.ranked_within}
    return ", ".join(f"{k} {as_text(value)}" for k, value in shared.items() if value is not None)


def dividers(board: pd.DataFrame) -> str:
    """The caption's sentence on the lines between contests, if there are several."""
    names = [name or "not stated" for name in board["contest"].unique()]
    if len(names) < 2:
        return ""
    return f"Solid lines part groups whose scores cannot be compared: {'; '.join(names)}"


def best_first(board: pd.DataFrame) -> str:
    """How the rows are ordered, in words."""
    words = "best first"
    if "adjusted" in board:
        words += " by adjusted mean"
    return words + " within each group" if dividers(board) else words


def why_untested(board: pd.DataFrame) -> str:
    """What to say on a figure in which no two players could be compared."""
    if not board["contest"].duplicated().any():
        return "No player has a rival under the same conditions, so there is nothing to compare."
    if (board["n"] < 2).all():
        return "With one run each, luck cannot be told from skill: any order is possible."
    return "No two players have enough comparable runs for a test: any order is possible."
