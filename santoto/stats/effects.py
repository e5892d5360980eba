"""What each factor of an experiment does to the score."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import Annotated, NamedTuple

import numpy as np
import pandas as pd

from santoto.arguments import Probability, checked, listed, takes
from santoto.models.model import EFFORTS
from santoto.stats import tables
from santoto.stats.differences import Contrast, contrast, judged
from santoto.stats.limits import guaranteed
from santoto.stats.samples import MIXED_MEASURES, Floats, pass_mark_of, unit_keys
from santoto.stats.tables import Score, Table, as_texts, column, has_values
from santoto.stats.wording import (
    NOMINAL_ONLY,
    as_percent,
    as_text,
    counted,
    grouped_notes,
    joined,
    noted,
    plural,
    provenance_notes,
    some,
)
from santoto.store.naming import DEFAULT, DIGESTS

CROSS = " × "
# Columns that say how a run was set up. They are held equal even if nobody names them.
SETTINGS = (
    *("model", "effort", "prompt", "rules", "temperature", "agent", "memory", "language"),
    *("max_tokens", "options", "start", "origin"),
)
Factors = Annotated[str | list[str], takes("the name of a column, or a list of names")]


@checked
def effects(
    table: Table,
    factors: Factors,
    score: Score = None,
    *,
    interactions: bool = False,
    level: Probability = 0.95,
    lower_is_better: bool = False,
) -> pd.DataFrame:
    """Estimate what each factor, such as the prompt, does to the score with all else equal.

    `factors` names one column or several, and `score` the column that they act on. With
    `interactions`, rows such as `prompt × rules` say how much larger the effect of the first factor
    is at that level of the second. The argument `level` is the confidence level.
    `lower_is_better` is said under the table, and changes no sign.

    The result has a row for each level of each factor, other than its first:

    - `factor`, `level`: the column, and one of its values.
    - `against`: the factor's first level. That is the first of a categorical's order, or else
      `default`, the lowest effort or number, or the first by name.
    - `difference`: the mean score at `level` less that at `against`.
    - `low`, `high`, `separated`: as in `compare`. An effect is separated if it is shown to go one
      way on most days, and just then its interval for a typical day leaves out 0.
    - `n`: the independent units, such as seeds, at the level that has fewer.
    - `note`: what the numbers cannot say, such as why there is no estimate.

    An agent's version and arguments count as part of that agent, if it has only one of each. The
    method is named under the table, and in `attrs["method"]`.

    >>> table = pd.DataFrame({"prompt": list("aaabbb"), "seed": [0, 1, 2] * 2})
    >>> effects(table.assign(score=[4, 5, 9, 5, 7, 12]), "prompt")["difference"].tolist()
    [2.0]
    """
    names = list(dict.fromkeys(listed(factors, "factors")))
    if interactions and len(names) < 2:
        raise ValueError("An interaction needs two factors.")
    study = Experiment(table, names, score, lower_is_better)
    pairs = itertools.combinations(names, 2) if interactions else ()
    wanted = [each for group in [*zip(names), *pairs] for each in study.effects_of(group)]
    found, notes = zip(*map(study.measure, wanted), strict=True)
    low, high, separated = zip(*judged(found, level, study.pass_mark), strict=True)
    report = {
        "factor": [CROSS.join(effect.factors) for effect in wanted],
        "level": [effect.cells[0] for effect in wanted],
        "against": [effect.cells[-1] for effect in wanted],
        "difference": [each.estimate for each in found],
        "low": low,
        "high": high,
        "separated": separated,
        "n": [each.n for each in found],
        "note": notes,
    }
    held = sorted({name for effect in wanted for name in effect.held})
    method = study.method(held, [each for each in found if each.error.value > 0], level)
    parts = joined(sorted({name for effect in wanted for name in effect.parts}))
    includes = parts and f"The effect of an agent includes that of its {parts}"
    result = noted(pd.DataFrame(report), method, study.left_out, includes, method=method)
    # From these a figure can tell what the score is measured in.
    declared = ["measure", "sampling_unit", "ranked_within", *study.design.ranked_within]
    example = study.runs.filter([*declared, study.design.unit]).iloc[0].dropna().to_dict()
    result.attrs |= {"score": score or "score", "unit": study.unit, "example": example}
    return result


class Effect(NamedTuple):
    """A level against the first, for one factor or for each of two."""

    factors: Sequence[str]
    cells: list[str]  # the combinations of levels that it compares, with the first levels last
    held: list[str]  # the columns that must be equal in runs that are compared
    parts: list[str]  # those that only say what its agents are, and so need not be


class Experiment:
    """The runs that have every factor, in an order of their own, with their settings as text.

    `levels` lists each factor's, and the others are measured against the first. `held` are the
    settings that vary but are not among the factors, and `of_agents` those that describe agents.
    """

    def __init__(
        self, table: pd.DataFrame, factors: list[str], score: Score, lower_is_better: bool
    ) -> None:
        runs, self.left_out = _with_factors(_runs(table, factors, score, lower_is_better), factors)
        self.design = design = tables.design_of(runs)
        self.pass_mark = pass_mark_of(runs, design)
        self.levels = {name: _levels(runs[name]) for name in factors}
        self.held = _other_settings(runs, factors, design)
        self.of_agents = [name for name in self.held if _describes_agents(runs, name, design)]
        texts = {name: as_texts(runs[name]) for name in [*factors, *self.held, "player"]}
        luck = [name for name in (design.unit, *design.batches) if has_values(runs, name)]
        keys = [*factors, *self.held, *luck, *runs.filter(["score", "answered_as", "caveat"])]
        self.runs = runs = runs.assign(**texts).sort_values(keys, key=as_texts, ignore_index=True)

        # The first source of luck that varies is the unit, and the rest fall on batches of those.
        luck = [name for name in luck if name not in factors]
        varied = [name for name in luck if unit_keys(runs, name).nunique() > 1]
        self.notes = [f"holds for {n} {as_text(runs[n][0])} only" for n in luck if n not in varied]
        self.unit = varied[0] if varied else "run"
        self.units = as_texts(unit_keys(runs, self.unit)) if varied else runs.index.to_series()
        self.batches = [n for n in varied[1:] if self.units.groupby(runs[n]).nunique().max() > 1]

    def effects_of(self, factors: Sequence[str]) -> Iterator[Effect]:
        """Each level of these factors against their first."""
        equal, first = self._held_for(factors), [self.levels[name][0] for name in factors]
        for levels in itertools.product(*(self.levels[name][1:] for name in factors)):
            compared = dict(zip(factors, zip(levels, first, strict=True), strict=True))
            cells = [CROSS.join(cell) for cell in itertools.product(*compared.values())]
            parts = []
            if "agent" in compared:
                own = self.runs[self.runs["agent"].isin(compared["agent"])]
                parts = [name for name in self.of_agents if not _varies(own, name, "agent")]
            yield Effect(factors, cells, [name for name in equal if name not in parts], parts)

    def _held_for(self, factors: Sequence[str]) -> list[str]:
        runs = self.runs
        held = [name for name in [*self.levels, *self.held] if name not in factors]
        if "player" not in self.levels and runs["player"].nunique() > 1:
            # A name that changes with the factor cannot be held equal. One that outlasts it can.
            outlasts = all(_varies(runs, name, "player") for name in factors)
            if outlasts and (not has_values(runs, "model") or _unlike(runs, [*factors, *held])):
                held.append("player")
        if unlike := _unlike(runs, [*factors, *held]):
            raise ValueError(
                f"{joined(unlike)} differ in more than {joined([*factors, *held])}. Add the column "
                "that tells them apart to the factors, or leave some of them out."
            )
        return held

    def measure(self, effect: Effect) -> tuple[Contrast, str]:
        """One effect, and the note on it."""
        levels, held = (self.runs[list(each)].to_numpy() for each in (effect.factors, effect.held))
        cell = pd.Series([CROSS.join(row) for row in levels], dtype="category")
        cell = cell.cat.set_categories(effect.cells)  # so it is missing at other levels
        names = [", ".join(map("{} {}".format, effect.held, row)) for row in held]
        setting, unit = pd.Categorical(names), pd.Categorical(self.units)

        def means(scores: pd.Series, keys: pd.Categorical) -> Floats:
            """Settings × cells × keys, with repeats averaged."""
            each = scores.groupby([setting, cell, keys], observed=False).mean()
            return np.asarray(each).reshape(-1, len(effect.cells), len(keys.categories))

        scores = means(self.runs["score"], unit)
        like_terms = self.unit == self.design.unit and not self.design.is_seeded
        found = contrast(scores, like_terms, self.pass_mark)
        if np.isnan(found.estimate):
            return found, f"not estimable: {self._why_not(effect, scores, cell)}"

        # As for a player's mean, the luck that falls on several units at once is added to theirs.
        is_used = cell.notna() & found.used[setting.codes, cell.cat.codes, unit.codes]
        used = self.runs["score"].where(is_used)
        net = used - used.groupby([setting, unit]).transform("mean")
        notes, extras = [], []
        for name in self.batches:
            extra = contrast(means(net, pd.Categorical(unit_keys(self.runs, name)))).error
            if np.isnan(extra.value):
                notes.append(f"holds for these {plural(name)} only")
            else:
                extras.append(extra)
        if extras:
            found = found._replace(error=found.error.plus(max(extras)))

        notes += self._on_evidence(found, scores, setting.categories)
        notes += _provenance(self.runs[is_used], [*effect.factors, *effect.held])
        # By level, since failures that fall on one level are seldom chance.
        if len(failed := cell[self.runs["score"].isna()].dropna()):
            each = joined([f"{n:,} of {name}" for name, n in failed.value_counts().items() if n])
            notes.append(f"{counted(len(failed), 'run')} left out, having no score ({each})")
        return found, "; ".join(notes + self.notes)

    def _why_not(self, effect: Effect, scores: Floats, cell: pd.Series) -> str:
        present = np.asarray(np.isfinite(scores).any(axis=2))
        if not present.any(axis=0).all():
            return f"no finished run of {effect.cells[present.any(axis=0).argmin()]}"
        if present.all(axis=1).any():
            return f"the levels share no {self.unit}"
        done, cells = self.runs.dropna(subset="score"), len(effect.cells)
        apart = [name for name in effect.held if cell.groupby(done[name]).nunique().max() < cells]
        why = f"confounded with {joined(apart or effect.held)}"
        if "agent" in effect.factors and set(apart) & set(self.of_agents):
            why += " (one agent has several, so keep only one, or compare by player)"
        return why

    def _on_evidence(self, found: Contrast, scores: Floats, settings: pd.Index) -> Iterator[str]:
        units, counts = plural(self.unit), found.used.sum(axis=2).min(axis=1)
        if not counts.all():
            lacking = some(f"({name})" for name in settings[counts == 0])
            some_of = f"{np.count_nonzero(counts)} of {len(counts)} settings"
            yield f"holds for {some_of}, with no comparison at {lacking}"
        if np.isnan(found.error.value):
            yield f"no interval: too few {units}"
        elif found.error.value == 0:
            yield "no interval: no spread was seen"
        elif found.borrowed:
            yield f"a setting has one {self.unit}, so its spread is judged from the others"
        met = np.isfinite(scores[counts > 0]).any(axis=(0, 1)).sum()
        if found.unpaired and self.unit != "run":
            yield f"levels met different {units}, so luck is part of the difference"
        elif not found.unpaired and (fewest := counts[counts > 0].min()) < met:
            yield f"paired on as few as {fewest:,} of {counted(met, self.unit)}"

    def method(self, held: list[str], tested: list[Contrast], level: float) -> str:
        """How these effects were found, in words."""
        text = "Mean differences"
        if has_values(self.runs, "measure"):
            text += f" in {self.runs['measure'][0].lower()}"
        if held:
            text += f", with {joined(held)} held equal"
        if any(not each.unpaired for each in tested):
            text += f", paired on shared {plural(self.unit)}"
        if tested:
            day = self.design.occasion if self.unit == self.design.unit else self.unit
            sure = as_percent(guaranteed(min(len(each.daily) for each in tested), level))
            t_tests = (
                f"t tests corrected for all {len(tested)} effects" if tested[1:] else "t tests"
            )
            text += f"; intervals are for a typical {day} (sign and {t_tests}; {sure} for each)"
        if self.design.lower_is_better:
            text += "; lower is better"
        if tables.is_true(self.runs, "adaptive").any():
            text += f"; {NOMINAL_ONLY}"
        return text


def _runs(
    table: pd.DataFrame, factors: list[str], score: Score, lower_is_better: bool
) -> pd.DataFrame:
    """The runs in one measure, or an error if these cannot be their factors."""
    if "player" not in table and not table.columns.empty:
        table = table.assign(player="")
    table = table if score else tables.measured(table, every_row=True)
    runs = tables.tidy(table, score, lower_is_better, also=[*factors, *SETTINGS])
    if column(runs, "measure").nunique(dropna=False) > 1:
        raise ValueError(MIXED_MEASURES)
    for name in factors:
        tables.require(table, name, advice="")
        if name in ("score", score, tables.design_of(runs).unit):
            raise ValueError(f"{name} is the score or the sampling unit, and cannot be a factor.")
        if not has_values(runs, name):
            raise ValueError(f"No run has a value for {name}.")
    # Players keep their plain names, since a label that named the rules would hide a pairing.
    return runs.assign(player=table["player"].to_numpy()[runs.index])


def _with_factors(runs: pd.DataFrame, factors: list[str]) -> tuple[pd.DataFrame, str]:
    """The runs that have them all, and a note on the rest."""
    # Scripts have rules too, but do not belong in an average over models.
    needs_model = has_values(runs, "model") and not {"player", "model"} & set(factors)
    gaps = runs[[*factors, "model"] if needs_model else factors].isna()
    lacking = gaps.any(axis=1)
    if runs["score"][~lacking].isna().all():
        raise ValueError(f"No finished run has a value for {joined(factors)}.")
    said = (
        f"Left out: {counted(lacking.sum(), 'run')} with no {' or '.join(gaps.columns[gaps.any()])}"
    )
    if players := some(sorted(map(str, runs["player"][lacking]))):
        said += f", by {players}"
    return runs[~lacking], said if lacking.any() else ""


def _levels(factor: pd.Series) -> list[str]:
    """A categorical's own order; else "default", and then by effort, number or name."""
    found = sorted(set(as_texts(factor)))
    if len(found) < 2:
        raise ValueError(
            f"{factor.name} is {found[0]!r} in every run, so it has no effect to show."
        )
    if isinstance(factor.dtype, pd.CategoricalDtype):
        return [name for name in map(as_text, factor.cat.categories) if name in found]
    rest = [name for name in found if name != DEFAULT]
    if set(rest) <= set(EFFORTS):
        rest.sort(key=EFFORTS.index)
    elif not np.isnan(pd.to_numeric(rest, errors="coerce")).any():
        rest.sort(key=float)
    return [DEFAULT, *rest] if DEFAULT in found else rest


def _other_settings(runs: pd.DataFrame, factors: list[str], design: tables.Design) -> list[str]:
    """A player is all of its own settings, so those are not held equal between players."""
    own = (
        [] if "player" in factors else [*SETTINGS, "second_try", *tables.named_in(runs, "factors")]
    )
    known = runs.filter(dict.fromkeys([*own, *design.ranked_within]))
    others = [name for name in known if name not in [*factors, design.unit]]
    return [name for name in others if as_texts(runs[name]).nunique() > 1]


def _describes_agents(runs: pd.DataFrame, setting: str, design: tables.Design) -> bool:
    """Whether it is an agent's version, code or helper model, or an argument of its function."""
    if "agent" not in runs or setting in (*SETTINGS, "second_try", *design.ranked_within):
        return False
    if setting in ("version", *DIGESTS) or setting.startswith("roles."):
        return True
    of_stock_models = runs[setting][runs["agent"].isin([DEFAULT])]
    return not of_stock_models.empty and bool(of_stock_models.isna().all())


def _varies(runs: pd.DataFrame, name: str, within: str) -> bool:
    return bool(runs.groupby(within)[name].nunique().max() > 1)


def _unlike(runs: pd.DataFrame, columns: list[str]) -> list[str]:
    """Players, or variants of one, that these columns would pool. Empty if there are none."""
    variants = tables.kit_column(runs, "variant")
    identity = variants.astype(object).fillna(runs["player"])
    for _, cell in runs.groupby(columns):
        if identity[cell.index].nunique() > 1:
            names = cell["player"]
            if names.nunique() == 1:
                names = names + " (#" + as_texts(variants[cell.index]) + ")"
            return sorted(set(names))
    return []


def _provenance(runs: pd.DataFrame, columns: list[str]) -> list[str]:
    """Levels are pooled here, so that a model that changed along with the factor is noticed."""
    who = next((name for name in ("model", "player") if name in columns), None)
    if not who:
        return provenance_notes(runs)
    return grouped_notes({name: provenance_notes(own) for name, own in runs.groupby(who)})
