"""From a table of runs to each player's independent scores."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from santoto.stats.design import Design, design_of, has_values
from santoto.stats.labels import player_labels
from santoto.stats.provenance import grouped_notes, has_our_prompt, provenance_notes
from santoto.stats.wording import as_text

Floats = NDArray[np.float64]
Table = Any  # a DataFrame, or anything that has one as `.table`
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


def tidy(table: Table, score: str = "score") -> pd.DataFrame:
    """Every rankable run, with `score` missing unless it finished, and unlike players apart."""
    table = table if isinstance(table, pd.DataFrame) else getattr(table, "table", table)
    if not isinstance(table, pd.DataFrame):
        raise TypeError(f"Expected a table, not a {type(table).__name__}. For a list, use st.Runs.")
    if missing := [name for name in ("player", score) if name not in table]:
        raise ValueError(
            f"The table has no column {missing[0]!r}, only {', '.join(map(str, table))}. "
            "st.read_scores reads tables of other shapes."
        )
    runs = table.reset_index(drop=True)
    if "measure" in runs and runs["measure"].nunique(dropna=False) > 1:
        raise ValueError("These scores are in different measures, such as euros and shares.")
    if "kind" in runs:
        runs = runs[~runs["kind"].isin(["branch"])]
    if runs["player"].isna().any():
        raise ValueError("Some rows name no player.")
    if "id" in runs and "variant" in runs and "turn" not in runs:  # our table of runs
        ours = runs.dropna(subset=["id", "variant"])
        runs = runs.drop(ours.index[_redundant(ours, score)])
    design = design_of(runs)
    values = pd.to_numeric(runs[score], errors="coerce").astype(float)
    if (wrong := runs[score].notna() & ~np.isfinite(values)).any():
        raise ValueError(f"{score} holds {runs[score][wrong].iloc[0]!r}, which is not a number.")
    if "status" in runs:
        values = values.where(is_finished(runs["status"]))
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


def scored(table: Table, score: str = "score") -> pd.DataFrame:
    """The finished runs, with players labelled as on the leaderboard and `score` as the score."""
    return tidy(table, score).dropna(subset="score")


@dataclass(frozen=True)
class Sample:
    """One player's independent scores: a mean for each sampling unit, or else each run."""

    player: str
    runs: pd.DataFrame  # unfinished ones included
    values: pd.Series  # indexed by the unit, where known
    unit: str  # the design's, or "run"
    only: str | None  # such as "seed 42", if every run was on that one
    design: Design
    provenance: list[str]  # notes that go wherever its numbers go

    @property
    def n(self) -> int:
        """The number of independent scores."""
        return len(self.values)

    @property
    def array(self) -> Floats:
        """Those scores."""
        return np.asarray(self.values, dtype=float)

    def first(self, column: str) -> Any:
        """A property that all the player's runs share, if the table has it."""
        return next(iter(self.runs[column].dropna()), None) if column in self.runs else None

    def mean_of(self, column: str) -> float:
        """A column's mean over the finished runs; NaN if any is unknown."""
        if column not in self.runs:
            return np.nan
        values = self.runs.loc[self.runs["score"].notna(), column]
        return float(pd.to_numeric(values, errors="coerce").astype(float).mean(skipna=False))

    @property
    def unfinished(self) -> int:
        """How many of its runs have no score."""
        return int(self.runs["score"].isna().sum())

    @property
    def collapses(self) -> int:
        """How many of its runs collapsed."""
        return int(self.runs["collapsed"].sum())


def _collapsed(runs: pd.DataFrame, design: Design) -> pd.Series:
    """Runs below half of the player's usual score, on a day that was not as bad for the others."""
    if not design.is_seeded:
        return pd.Series(False, runs.index)  # failing a task is no collapse
    scores = runs.groupby("player")["score"]
    usual = scores.transform("median").where(scores.transform("count") >= 3)
    share = runs["score"] / usual.where(usual > 0)
    if not has_values(runs, design.unit):
        return share < 0.5
    seeds = runs[design.unit]
    shared_day = runs["player"].where(share.notna()).groupby(seeds).transform("nunique") > 1
    day = share.groupby(seeds).transform("max").clip(upper=1).where(shared_day, 1)
    return share < day / 2


def samples(table: Table, score: str = "score") -> list[Sample]:
    """Each player's sample, best mean first. Repeats on a unit count as one score."""
    runs = tidy(table, score)
    if runs.empty:
        raise ValueError("The table holds no runs.")
    design, beside_our_prompt = design_of(runs), has_our_prompt(runs)
    runs = runs.assign(collapsed=_collapsed(runs, design))
    found = []
    for player, own in runs.groupby("player", sort=False):
        values, unit, only = _independent_scores(own.dropna(subset="score"), design.unit)
        notes = provenance_notes(own, beside_our_prompt)
        found.append(Sample(str(player), own, values, unit, only, design, notes))
    return sorted(found, key=lambda sample: -sample.array.mean() if sample.n else np.inf)


def _independent_scores(done: pd.DataFrame, unit: str) -> tuple[pd.Series, str, str | None]:
    """A sample's `values`, `unit` and `only`."""
    if not has_values(done, unit):
        return done["score"], "run", None
    # A run of unknown seed is its own occasion, shared with nobody.
    keys = done[unit].astype(object).where(done[unit].notna(), "row " + done.index.astype(str))
    if keys.nunique() > 1:
        return done["score"].groupby(keys, sort=False).mean(), unit, None
    return done["score"], "run", f"{unit} {as_text(keys.iloc[0])}"


def contests(found: list[Sample]) -> list[list[Sample]]:
    """The groups within which scores can be compared."""
    groups: dict[tuple[str, ...], list[Sample]] = {}
    for sample in found:
        shared = tuple(as_text(sample.first(name)) for name in sample.design.ranked_within)
        groups.setdefault(shared, []).append(sample)
    return list(groups.values())


def provenance_of(found: Iterable[Sample]) -> list[str]:
    """These players' notes on where their runs came from, each after the names that it is about."""
    return grouped_notes({sample.player: sample.provenance for sample in found})


def checked_level(level: float) -> float:
    """A probability such as 0.95, or an error."""
    if not 0.5 <= level < 1:
        raise ValueError(f"A level is a probability from 0.5 up to 1, such as 0.95, not {level}.")
    return level


def is_constant(values: Floats) -> bool:
    """Whether the scores differ by no more than rounding."""
    return bool(np.ptp(values) <= 1e-12 * np.abs(values).max())
