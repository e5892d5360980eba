"""From anyone's table to an experiment: its factors, their levels, and what else varies."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from santoto.models.model import EFFORTS
from santoto.stats.samples import pass_mark_of, unit_keys
from santoto.stats.tables import (
    Design,
    Score,
    design_of,
    has_values,
    kit_column,
    measured,
    named_in,
    require,
    tidy,
)
from santoto.stats.wording import as_text, counted, joined
from santoto.store.naming import DEFAULT, DIGESTS

# Columns that say how a run was set up. They are held equal even if nobody names them.
SETTINGS = (
    *("model", "effort", "prompt", "rules", "temperature", "agent", "memory", "language"),
    *("max_tokens", "options", "start", "origin"),
)


@dataclass(frozen=True)
class Experiment:
    """The runs that have every factor, in an order of their own, with settings as text."""

    runs: pd.DataFrame  # unfinished ones included
    levels: dict[str, list[str]]  # for each factor; the others are measured against the first
    held: list[str]  # settings that vary, but are not among the factors
    of_agents: list[str]  # those of them that describe an agent's own code, such as its version
    design: Design
    units: pd.Series  # each run's independent unit
    unit: str  # its name: the design's, unless there is only one of those
    batches: list[str]  # columns whose luck falls on several units at once
    pass_mark: float | None
    notes: list[str]  # on every effect
    left_out: str  # on the rows that are not here

    def held_for(self, factors: Sequence[str]) -> list[str]:
        """The columns that must be equal in runs that are compared on these factors."""
        runs = self.runs
        held = [name for name in [*self.levels, *self.held] if name not in factors]
        if "player" not in self.levels and runs["player"].nunique() > 1:
            # A name that changes with the factor cannot be held equal. One that outlasts it can.
            outlasts = all(_varies(runs, name, ["player"]) for name in factors)
            if outlasts and (not has_values(runs, "model") or _unlike(runs, [*factors, *held])):
                held.append("player")
        if unlike := _unlike(runs, [*factors, *held]):
            raise ValueError(
                f"{joined(unlike)} differ in more than {joined([*factors, *held])}. Add the column "
                "that tells them apart to the factors, or leave some of them out."
            )
        return held

    def parts_of(self, agents: Sequence[str]) -> list[str]:
        """The settings that only say what these agents are, since each has one value of them.

        They cannot be held equal from one agent to another, and need not be.
        """
        runs = self.runs[self.runs["agent"].isin(agents)]
        return [name for name in self.of_agents if not _varies(runs, name, ["agent"])]


def experiment(
    table: pd.DataFrame, factors: Sequence[str], score: Score, lower_is_better: bool
) -> Experiment:
    """The experiment on these factors, or an error that says why there is none."""
    if "player" not in table and not table.columns.empty:
        table = table.assign(player="")
    table = table if score else measured(table, every_row=True)
    runs = tidy(table, score, lower_is_better, also=[*factors, *SETTINGS])
    if "measure" in runs and runs["measure"].nunique(dropna=False) > 1:
        raise ValueError("These scores are in different measures, such as euros and shares.")
    # Players keep their plain names, since a label that named the rules would hide a pairing.
    runs["player"] = table["player"].to_numpy()[runs.index]
    design = design_of(runs)
    for name in factors:
        require(table, name)
        if name in ("score", score, design.unit):
            raise ValueError(f"{name} is the score or the sampling unit, and cannot be a factor.")
        if not has_values(runs, name):
            raise ValueError(f"No run has a value for {name}.")
    runs, left_out = _with_factors(runs, factors)
    if runs["score"].isna().all():
        raise ValueError(f"No finished run has a value for {joined(factors)}.")
    levels = {name: _levels(runs[name]) for name in factors}
    for name, found in levels.items():
        if len(found) < 2:
            raise ValueError(f"{name} is {found[0]!r} in every run, so it has no effect to show.")

    own = [*SETTINGS, "second_try", *named_in(runs, "factors")]
    settings = [*(() if "player" in factors else own), *design.ranked_within]
    held = [name for name in dict.fromkeys(settings) if name in runs and name not in factors]
    held = [name for name in held if name != design.unit and _text(runs[name]).nunique() > 1]
    of_agents = [n for n in held if n not in design.ranked_within and _describes_agents(runs, n)]
    runs = runs.assign(**{name: _text(runs[name]) for name in [*factors, *held, "player"]})
    keys = [*factors, *held, design.unit, *design.batches, "score", "answered_as", "caveat"]
    runs = runs.sort_values([name for name in keys if name in runs], key=_text, ignore_index=True)

    sources = [name for name in (design.unit, *design.batches) if name not in factors]
    sources = [name for name in sources if has_values(runs, name)]
    varied = [name for name in sources if unit_keys(runs, name).nunique() > 1]
    notes = [f"holds for {n} {as_text(runs[n][0])} only" for n in sources if n not in varied]
    units = _text(unit_keys(runs, varied[0])) if varied else runs.index.to_series()
    return Experiment(
        runs=runs,
        levels=levels,
        held=held,
        of_agents=of_agents,
        design=design,
        units=units,
        unit=varied[0] if varied else "run",
        batches=[name for name in varied[1:] if (units.groupby(runs[name]).nunique() > 1).any()],
        pass_mark=pass_mark_of(runs, design),
        notes=notes,
        left_out=left_out,
    )


def _with_factors(runs: pd.DataFrame, factors: Sequence[str]) -> tuple[pd.DataFrame, str]:
    """Scripts have rules too, but do not belong in an average over models."""
    needed = list(factors)
    if "player" not in factors and "model" not in factors and has_values(runs, "model"):
        needed.append("model")
    gaps = runs[needed].isna()
    lacking = gaps.any(axis=1)
    if not lacking.any():
        return runs, ""
    said = f"Left out: {counted(int(lacking.sum()), 'run')} with no "
    said += " or ".join(name for name in needed if gaps[name].any())
    if players := sorted(set(map(str, runs["player"][lacking])) - {""}):
        said += f", by {joined(players) if len(players) <= 5 else counted(len(players), 'player')}"
    return runs[~lacking], said


def _describes_agents(runs: pd.DataFrame, setting: str) -> bool:
    """Whether it is an agent's version, code or helper model, or an argument of its function."""
    if "agent" not in runs or setting in (*SETTINGS, "second_try"):
        return False
    if setting in ("version", *DIGESTS) or setting.startswith("roles."):
        return True
    of_stock_models = runs[setting][runs["agent"].isin([DEFAULT])]
    return not of_stock_models.empty and bool(of_stock_models.isna().all())


def _text(column: pd.Series) -> pd.Series:
    texts = ["unset" if gap else as_text(x) for x, gap in zip(column, column.isna(), strict=True)]
    return pd.Series(texts, column.index, dtype=object)


def _levels(column: pd.Series) -> list[str]:
    """A categorical's own order; else "default", and then by effort, number or name."""
    found = set(_text(column))
    if isinstance(column.dtype, pd.CategoricalDtype):
        return [name for name in map(as_text, column.cat.categories) if name in found]
    rest = sorted(found - {DEFAULT})
    numbers = pd.to_numeric(rest, errors="coerce")
    if set(rest) <= set(EFFORTS):
        rest.sort(key=EFFORTS.index)
    elif not np.isnan(numbers).any():
        rest = [name for _, name in sorted(zip(numbers, rest, strict=True))]
    return [DEFAULT, *rest] if DEFAULT in found else rest


def _varies(runs: pd.DataFrame, column: str, within: Sequence[str]) -> bool:
    groups = _text(runs[column]).groupby([_text(runs[name]) for name in within])
    return bool(groups.nunique().max() > 1)


def _unlike(runs: pd.DataFrame, columns: list[str]) -> list[str]:
    """Players, or variants of one, that these columns would pool. Empty if there are none."""
    variants = kit_column(runs, "variant")
    identity = _text(variants).where(variants.notna(), runs["player"])
    for _, cell in runs.groupby(columns):
        if identity[cell.index].nunique() > 1:
            names = cell["player"]
            if names.nunique() == 1:
                names = names + " (#" + _text(variants[cell.index]) + ")"
            return sorted(set(names))
    return []
