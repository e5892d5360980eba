"""What the first page says of one contest: its leaderboard, caveats and figures."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib import pyplot

from santoto import plots, stats
from santoto.display import dollars
from santoto.flow.runs import tables
from santoto.stats.tables import measured, tidy
from santoto.store.run import Run
from santoto.store.runs import Runs
from santoto.views.templating import euros

MOST_DRAWN = 40  # players; a figure of more is too large for a first page, and unreadable
MOST_PAIRED = 12  # players, in the pairwise matrix and the figure of cash
# Under each heading, the leaderboard's columns for a figure and its interval.
MEAN = ["mean", "low", "high"]
STAND_HEADINGS = {"Median": ["median", "median_low", "median_high"], "Mean": MEAN}
FLOW_HEADINGS = {"Strict score": MEAN, "Plain score": ["plain", "plain_low", "plain_high"]}


class Board:
    """The runs of one benchmark that may be ranked together."""

    def __init__(self, title: str, runs: Runs, name: str, shown: set[Run]) -> None:
        self.title, self.runs, self.name = title, runs, name
        self.is_flow = runs[0].info.benchmark == "flow"
        self.table = measured(runs.table)
        self.is_in_shares = "reference_score" in self.table
        self._scores = dict(zip(runs, self.table["score"], strict=True))
        self.headings = FLOW_HEADINGS if self.is_flow else STAND_HEADINGS
        self.rows: dict[str, pd.Series] = {}
        self.method = ""
        self.caveats: list[str] = []
        ranked = tidy(self.table)["player"]  # it leaves out the games that were taken over
        if len(ranked):
            leaderboard = (tables if self.is_flow else stats).leaderboard(self.table)
            self.rows = dict(leaderboard.iterrows())
            self.method, *self.caveats = leaderboard.attrs["notes"]
        labels = [ranked.get(place, label) for place, label in enumerate(runs.labels)]
        self.players = list(dict.fromkeys([*self.rows, *labels]))
        # The runs that are more than ranked, each with its player.
        self.shown = {run: label for run, label in zip(runs, labels, strict=True) if run in shown}
        self.figures: dict[str, str] = {}  # captions, by their files' stem

    def share_of(self, run: Run) -> str:
        """A finished run's share, if the board is in shares; else nothing."""
        score = self._scores[run]
        return f"{score:.0%} of the reference" if self.is_in_shares and pd.notna(score) else ""

    def number(self, score: float) -> str:
        """A score, in this board's unit."""
        if pd.isna(score):
            return "–"
        if self.is_in_shares:
            return f"{score:.0%}"
        return f"{score:.2f}" if self.is_flow else euros(score)

    def interval(self, low: float, high: float) -> str:
        """Its ends, in the same unit."""
        return "no interval" if pd.isna(low) else f"{self.number(low)} to {self.number(high)}"

    def rank(self, row: pd.Series) -> str:
        """A player's rank, or the range of them that the data allow."""
        ranks = row[["rank_best", "rank_worst"]].dropna().unique()
        return "–".join(f"{rank:.0f}" for rank in ranks) or "–"

    def cost(self, row: pd.Series) -> str:
        """Of a player's mean run."""
        return "–" if row["cost_usd"] == 0 else dollars(row["cost_usd"])

    def draw(self, folder: Path) -> None:
        """Save whichever of the main figures these runs can support."""
        for plot, data in self._plots():
            with suppress(ValueError):
                ax = plot(data)
                try:
                    plots.save(ax, folder / (stem := f"{self.name}-{plot.__name__}"))
                    self.figures[stem] = plots.caption(ax)
                finally:
                    pyplot.close(ax.figure)

    def _plots(self) -> Iterator[tuple[Callable[..., Any], object]]:
        if len(self.rows) > MOST_DRAWN:
            return
        yield plots.leaderboard, self.table
        if 1 < len(self.rows) <= MOST_PAIRED and len(self.runs) > len(self.rows):
            yield plots.pairwise, self.table
        if self.table["cost_usd"].gt(0).any():
            yield plots.cost, self.table
        # Where fairs differ in worth, euros would rank the players otherwise than the table.
        has_cash = not (self.is_flow or self.is_in_shares) and len(self.shown) == len(self.runs)
        if has_cash and len(self.rows) <= MOST_PAIRED:
            yield plots.cash, self.runs


def boards(runs: Runs, shown: list[Run]) -> list[Board]:
    """One for each set of rules, and for each level of Agent Flow."""
    groups: dict[str, list[Run]] = defaultdict(list)
    for run, row in zip(runs, runs.table.to_dict("records"), strict=True):
        if run.info.benchmark == "stand":
            title = f"The stand, {row['rules']} rules"
            if pd.notna(row.get("start")) and run.rules.varied:  # which have no shares
                title += ", from set positions"
        else:
            level = row.get("level")
            title = f"Agent Flow, level {level:.0f}" if pd.notna(level) else "Agent Flow"
        groups[title].append(run)
    return [
        Board(title, Runs(own), f"board-{number}", set(shown))
        for number, (title, own) in enumerate(groups.items(), start=1)
    ]
