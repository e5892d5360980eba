"""From a table of runs to each player's independent scores."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Table = Any  # a DataFrame, or anything that has one as `.table`
FINISHED = {"finished", "ok", "done", "complete", "completed", "success", "succeeded", "true"}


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
    if "id" in runs and "turn" not in runs and "variant" in runs:  # one store, joined to itself
        runs = runs[runs["id"].isna() | ~runs.duplicated(["id", "player"], keep="last")]
    if runs["player"].isna().any():
        raise ValueError("Some rows name no player.")
    if "task" in runs and runs["task"].isna().any() and runs["task"].notna().any():
        raise ValueError("Only some rows name a task. Analyse each benchmark by itself.")
    values = pd.to_numeric(runs[score], errors="coerce").astype(float)
    if (wrong := runs[score].notna() & ~np.isfinite(values)).any():
        raise ValueError(f"{score} holds {runs[score][wrong].iloc[0]!r}, which is not a number.")
    if "status" in runs:
        values = values.where(is_finished(runs["status"]))
    return runs.assign(player=_labels(runs), score=values)


def is_finished(status: pd.Series) -> pd.Series:
    """Which runs count: those with a word for finished, or with no status."""
    return status.isna() | status.astype(str).str.lower().isin(FINISHED)


def _labels(runs: pd.DataFrame) -> pd.Series:
    labels = runs["player"].astype(str)
    if "rules" in runs and runs["rules"].nunique() > 1:
        suffixes = " [" + runs["rules"].fillna("unknown rules").astype(str) + "]"
        done = [label.endswith(suffix) for label, suffix in zip(labels, suffixes, strict=True)]
        labels = labels.where(done, labels + suffixes)
    if "variant" in runs:
        namesakes = runs["variant"].groupby(labels).transform("nunique") > 1
        labels = labels.mask(namesakes, labels + " (#" + runs["variant"].astype(str) + ")")
    return labels


def scored(table: Table, score: str = "score") -> pd.DataFrame:
    """The finished runs, with players labelled as on the leaderboard and `score` as the score."""
    return tidy(table, score).dropna(subset="score")


@dataclass(frozen=True)
class Sample:
    """One player's independent scores: a mean for each seed or task, or else each run."""

    player: str
    runs: pd.DataFrame  # unfinished ones included
    values: pd.Series  # indexed by the seed or task, where known
    unit: str  # seed, task or run
    only: str | None  # such as "seed 42", if every run was on that one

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


def _collapsed(runs: pd.DataFrame, unit: str) -> pd.Series:
    """Runs below half of the player's usual score, on a day that was not as bad for the others."""
    scores = runs.groupby("player")["score"]
    usual = scores.transform("median").where(scores.transform("count") >= 3)
    share = runs["score"] / usual.where(usual > 0)
    if unit != "seed":
        return (share < 0.5) & (unit != "task")  # failing a task is no collapse
    shared_day = runs["player"].where(share.notna()).groupby(runs["seed"]).transform("nunique") > 1
    day = share.groupby(runs["seed"]).transform("max").clip(upper=1).where(shared_day, 1)
    return share < day / 2


def samples(table: Table, score: str = "score") -> list[Sample]:
    """Each player's sample, best mean first. Repeats on a seed count as one score."""
    runs = tidy(table, score)
    if runs.empty:
        raise ValueError("The table holds no runs.")
    unit = next(
        (name for name in ("task", "seed") if name in runs and runs[name].notna().any()), ""
    )
    runs = runs.assign(collapsed=_collapsed(runs, unit))
    found = [_sample(str(name), rows, unit) for name, rows in runs.groupby("player", sort=False)]
    return sorted(found, key=lambda sample: -sample.array.mean() if sample.n else np.inf)


def _sample(player: str, runs: pd.DataFrame, unit: str) -> Sample:
    done = runs.dropna(subset="score")
    if not unit or done[unit].isna().all():
        return Sample(player, runs, done["score"], "run", None)
    # A run of unknown seed is its own occasion, shared with nobody.
    keys = done[unit].astype(object).where(done[unit].notna(), "row " + done.index.astype(str))
    if keys.nunique() > 1:
        return Sample(player, runs, done["score"].groupby(keys, sort=False).mean(), unit, None)
    only = f"{unit} {keys.iloc[0]}".removesuffix(".0")
    return Sample(player, runs, done["score"], "run", only)


def by_rules(found: list[Sample]) -> list[list[Sample]]:
    """The groups within which scores can be compared: one set of rules, one simulated user."""
    groups: dict[str, list[Sample]] = {}
    for sample in found:
        groups.setdefault(f"{sample.first('rules')} {sample.first('user')}", []).append(sample)
    return list(groups.values())


def checked_level(level: float) -> float:
    """A probability such as 0.95, or an error."""
    if not 0.5 <= level < 1:
        raise ValueError(f"A level is a probability from 0.5 up to 1, such as 0.95, not {level}.")
    return level


def as_percent(level: float) -> str:
    """A level in words, never rounded: 0.999 is not 100%."""
    return f"{100 * level:g}%"


def is_constant(values: Floats) -> bool:
    """Whether the scores differ by no more than rounding."""
    return bool(np.ptp(values) <= 1e-12 * np.abs(values).max())
