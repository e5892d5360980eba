"""What the first page says of one contest: its leaderboard, caveats and figures."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from matplotlib import pyplot

from santoto import plots, stats
from santoto.flow.runs import tables
from santoto.stats.tables import measured, tidy
from santoto.store.run import Run
from santoto.store.runs import Runs
from santoto.views.templating import dollars, euros

MOST_DRAWN = 40  # players; a figure of more is too large for a first page, and unreadable
MOST_PAIRED = 12  # players, in the pairwise matrix and the figure of cash


class Row(NamedTuple):
    """A player's line of the leaderboard. Each cell is a figure, and what qualifies it."""

    player: str
    rank: str
    cells: list[tuple[str, str]]


class Board:
    """The runs of one benchmark that may be ranked together."""

    def __init__(self, title: str, runs: Runs, name: str, shown: set[Run]) -> None:
        self.title, self.runs, self.name = title, runs, name
        self.shown = shown.intersection(runs)  # the others are only ranked
        self.is_flow = runs[0].info.benchmark == "flow"
        self.table = measured(runs.table)
        self.is_in_shares = "reference_score" in self.table
        ranked = tidy(self.table)["player"]  # it leaves out the games that were taken over
        self.labels = [ranked.get(place, label) for place, label in enumerate(runs.labels)]
        self._scores = dict(zip(runs, self.table["score"], strict=True))
        scores = ["Strict score", "Plain score"] if self.is_flow else ["Median", "Mean"]
        self.headings = [*scores, "n", "Cost"]
        self.rows: list[Row] = []
        self.notes: list[str] = []
        self.methods: list[str] = []
        self.figures: list[tuple[str, str]] = []  # the files' stem, and the caption
        if len(ranked):
            board = (tables if self.is_flow else stats).leaderboard(self.table)
            self.rows = [self._row(str(player), row) for player, row in board.iterrows()]
            method, *notes = board.attrs["notes"]
            self.methods, self.notes = [method], [note.removesuffix(".") for note in notes]

    @property
    def players(self) -> list[str]:
        """In the leaderboard's order, and then those who are not on it."""
        return list(dict.fromkeys([*(row.player for row in self.rows), *self.labels]))

    def share_of(self, run: Run) -> str:
        """A finished run's share, if the board is in shares; else nothing."""
        score = self._scores[run]
        return f"{score:.0%} of the reference" if self.is_in_shares and pd.notna(score) else ""

    def _number(self, value: float) -> str:
        if pd.isna(value):
            return "–"
        if self.is_in_shares:
            return f"{value:.0%}"
        return f"{value:.2f}" if self.is_flow else euros(value)

    def _estimate(self, value: float, low: float, high: float) -> tuple[str, str]:
        interval = f"{self._number(low)} to {self._number(high)}"
        return self._number(value), "no interval" if pd.isna(low) else interval

    def _row(self, player: str, row: pd.Series) -> Row:
        mean = self._estimate(*row[["mean", "low", "high"]])
        beside = "plain" if self.is_flow else "median"
        other = self._estimate(*row[[beside, f"{beside}_low", f"{beside}_high"]])
        cells = [mean, other] if self.is_flow else [other, mean]
        cost = "–" if row["cost_usd"] == 0 else dollars(row["cost_usd"])
        cells += [(f"{row['n']:,}", ""), (cost, "")]
        ranks = dict.fromkeys(row[["rank_best", "rank_worst"]].dropna())
        return Row(player, "–".join(f"{rank:.0f}" for rank in ranks) or "–", cells)

    def draw(self, folder: Path) -> None:
        """Save whichever of the main figures these runs can support."""
        for plot, data in self._plots():
            with suppress(ValueError):
                ax = plot(data)
                try:
                    plots.save(ax, folder / (stem := f"{self.name}-{plot.__name__}"))
                    self.figures.append((stem, plots.caption(ax)))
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
            title = "Agent Flow" + (
                f", level {row['level']:.0f}" if pd.notna(row.get("level")) else ""
            )
        groups[title].append(run)
    return [
        Board(title, Runs(own), f"board-{number}", set(shown))
        for number, (title, own) in enumerate(groups.items(), start=1)
    ]
