"""What each factor of an experiment does to the score."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from santoto.display import Readable
from santoto.stats.arguments import check_flag, checked_level, checked_names
from santoto.stats.comparisons import NOMINAL_ONLY
from santoto.stats.contrasts import Contrast, contrast, for_pass_or_fail, half_widths
from santoto.stats.design import has_values
from santoto.stats.factors import Experiment, experiment
from santoto.stats.provenance import grouped_notes, has_our_prompt, provenance_notes
from santoto.stats.samples import Floats, is_adaptive, unit_keys
from santoto.stats.tidying import Table
from santoto.stats.wording import as_percent, counted, joined, plural

CROSS = " × "


class Effect(NamedTuple):
    """A level against the first, for one factor or for each of two."""

    factors: tuple[str, ...]
    levels: tuple[str, ...]
    against: tuple[str, ...]

    @property
    def cells(self) -> list[tuple[str, ...]]:
        """The combinations of levels that it compares."""
        return list(itertools.product(*zip(self.levels, self.against, strict=True)))

    def compared(self, factor: str) -> list[str]:
        """Its two levels of that factor."""
        place = self.factors.index(factor)
        return [self.levels[place], self.against[place]]

    @property
    def signs(self) -> Floats:
        """What each of them counts for."""
        return np.array([1.0, -1] if len(self.factors) == 1 else [1.0, -1, -1, 1])


def effects(
    table: Table,
    factors: str | Sequence[str],
    score: str = "score",
    *,
    interactions: bool = False,
    level: float = 0.95,
) -> pd.DataFrame:
    """Estimate what each factor, such as the prompt, does to the score with all else equal.

    `factors` names one column or several, and `score` the column that they act on. With
    `interactions`, rows such as `prompt × rules` say how much larger the effect of the first factor
    is at that level of the second. The argument `level` is the confidence level.

    The result has a row for each level of each factor, other than its first:

    - `factor`, `level`: the column, and one of its values.
    - `against`: the factor's first level. That is the first of a categorical's order, or else
      `default`, the lowest effort or number, or the first by name.
    - `difference`, `low`, `high`: the mean score at `level` less that at `against`. The intervals
      hold for all the rows together.
    - `n`: the independent units, such as seeds, at the level that has fewer.
    - `note`: what the numbers cannot say, such as why there is no estimate.

    An agent's version and arguments count as part of that agent, if it has only one of each. The
    method is named under the table, and in `attrs["method"]`.

    >>> table = pd.DataFrame({"prompt": list("aaabbb"), "seed": [0, 1, 2] * 2})
    >>> effects(table.assign(score=[4, 5, 9, 5, 7, 12]), "prompt")["difference"].tolist()
    [2.0]
    """
    names = list(dict.fromkeys(checked_names(factors, "factors")))
    check_flag(interactions, "interactions")
    study, level = experiment(table, names, score), checked_level(level)
    if interactions and len(names) < 2:
        raise ValueError("An interaction needs two factors.")
    pairs = itertools.combinations(names, 2) if interactions else ()
    rows, found, held, not_held = [], [], set(), set()
    for group in [*((name,) for name in names), *pairs]:
        equal = study.held_for(group)
        against = tuple(study.levels[name][0] for name in group)
        widest = len(group) * (study.pass_mark or np.inf)
        for levels in itertools.product(*(study.levels[name][1:] for name in group)):
            effect = Effect(group, levels, against)
            parts = study.parts_of(effect.compared("agent")) if "agent" in group else []
            settings = [name for name in equal if name not in parts]
            held.update(settings)
            not_held.update(parts)
            result, notes = _measure(study, effect, settings)
            found.append(result)
            rows.append(
                {
                    "factor": CROSS.join(group),
                    "level": CROSS.join(levels),
                    "against": CROSS.join(against),
                    "difference": result.estimate,
                    "low": -widest,
                    "high": widest,
                    "n": int(result.used.any(axis=0).sum(axis=1).min()),
                    "note": "; ".join(notes),
                }
            )
    report, half = Readable(rows), half_widths(found, level)
    report["low"] = np.maximum(report["difference"] - half, report["low"])
    report["high"] = np.minimum(report["difference"] + half, report["high"])
    method = _method(study, sorted(held), found, level, int(np.isfinite(half).sum()))
    notes = [study.left_out] if study.left_out else []
    if not_held:
        notes.append(f"The effect of an agent includes that of its {joined(sorted(not_held))}")
    # From these a figure can tell what the score is measured in.
    declared = ["measure", "sampling_unit", "ranked_within", *study.design.ranked_within]
    example = study.runs.filter([*declared, study.design.unit]).iloc[0].dropna().to_dict()
    report.attrs = {
        "method": method,
        "notes": notes,
        "footer": " ".join(f"{sentence}." for sentence in [method, *notes]),
        "level": level,
        "score": score,
        "unit": study.unit,
        "example": example,
    }
    return report


def _measure(study: Experiment, effect: Effect, held: list[str]) -> tuple[Contrast, list[str]]:
    """One effect, and the notes on it."""
    runs, design = study.runs, study.design
    settings = [tuple(row) for row in runs[held].to_numpy()]
    places = {setting: i for i, setting in enumerate(sorted(set(settings)))}
    cells = {cell: i for i, cell in enumerate(effect.cells)}
    setting = np.array([places[each] for each in settings])
    cell = np.array([cells.get(tuple(row), -1) for row in runs[list(effect.factors)].to_numpy()])
    unit = study.units.factorize(sort=True)[0]

    def means(scores: pd.Series, keys: np.ndarray) -> Floats:
        """Settings × cells × keys, with repeats averaged."""
        known = (cell >= 0) & scores.notna().to_numpy()
        at = setting[known], cell[known], keys[known]
        sums, counts = np.zeros((2, len(places), len(cells), keys.max() + 1))
        np.add.at(sums, at, scores.to_numpy()[known])
        np.add.at(counts, at, 1)
        return np.asarray(sums / np.where(counts > 0, counts, np.nan))

    like_terms = study.unit == design.unit and not design.is_seeded
    scores = means(runs["score"], unit)
    found = contrast(scores, effect.signs, like_terms)
    if np.isnan(found.estimate):
        return found, [f"not estimable: {_why_not(study, effect, held, scores, cell)}"]
    if study.pass_mark:
        found = for_pass_or_fail(found, study.pass_mark)

    # As for a player's mean, the luck that falls on several units at once is added to theirs.
    notes, extras = [], []
    is_used = (cell >= 0) & found.used[setting, cell, unit]
    used = runs["score"].where(is_used)
    net = used - used.groupby([setting, unit]).transform("mean")
    for name in study.batches:
        keys = unit_keys(runs, name).factorize()[0]
        extra = contrast(means(net, keys), effect.signs).error
        if np.isnan(extra.value):
            notes.append(f"holds for these {plural(name)} only")
        else:
            extras.append(extra)
    if extras:
        found = found._replace(error=found.error.plus(max(extras)))

    absent = [each for each, i in places.items() if not found.used[i].any()]
    if absent:
        notes.append(_over_fewer(held, absent, len(places)))
    notes += _on_evidence(study, found, scores)
    notes += _on_runs(study, effect, held, runs[is_used])
    if unfinished := _unfinished(effect, runs[cell >= 0]):
        notes.append(unfinished)
    return found, notes + study.notes


def _why_not(
    study: Experiment, effect: Effect, held: list[str], scores: Floats, cell: np.ndarray
) -> str:
    present = np.asarray(np.isfinite(scores).any(axis=2))
    if not present.any(axis=0).all():
        return f"no finished run of {CROSS.join(effect.cells[present.any(axis=0).argmin()])}"
    if present.all(axis=1).any():
        return f"the levels share no {study.unit}"
    done = study.runs[(cell >= 0) & study.runs["score"].notna()]
    cells = pd.Series(cell)[done.index]
    apart = [name for name in held if cells.groupby(done[name]).nunique().max() < present.shape[1]]
    why = f"confounded with {joined(apart or held)}"
    if "agent" in effect.factors and set(apart) & set(study.of_agents):
        why += " (one agent has several, so keep only one, or compare by player)"
    return why


def _over_fewer(held: list[str], absent: list[tuple[str, ...]], total: int) -> str:
    names = [
        ", ".join(f"{name} {value}" for name, value in zip(held, each, strict=True))
        for each in absent[:3]
    ]
    more = [f"{len(absent) - 3} more"] if len(absent) > 3 else []
    lacking = joined([*(f"({name})" for name in names), *more])
    return f"holds for {total - len(absent)} of {total} settings, with no comparison at {lacking}"


def _on_evidence(study: Experiment, found: Contrast, scores: Floats) -> Iterator[str]:
    units = plural(study.unit)
    if np.isnan(found.error.value):
        yield f"no interval: too few {units}"
    elif found.error.value == 0:
        yield "no interval: no spread was seen"
    elif found.borrowed:
        yield f"a setting has one {study.unit}, so its spread is judged from the others"
    met = np.isfinite(scores[found.used.any(axis=(1, 2))]).any(axis=(0, 1)).sum()
    if found.unpaired and study.unit != "run":
        yield f"levels met different {units}, so luck is part of the difference"
    elif not found.unpaired and found.counts.min() < met:
        yield f"paired on as few as {found.counts.min():,.0f} of {counted(met, study.unit)}"


def _on_runs(study: Experiment, effect: Effect, held: list[str], runs: pd.DataFrame) -> list[str]:
    """Levels are pooled here, so that a model that changed along with the factor is noticed."""
    notes = []
    if is_adaptive(runs):
        notes.append(NOMINAL_ONLY)
    beside_our_prompt = has_our_prompt(study.runs)
    who = [name for name in ("model", "player") if name in [*effect.factors, *held]]
    if not who or not has_values(runs, who[0]):
        return notes + provenance_notes(runs, beside_our_prompt)
    groups = runs.groupby(who[0])
    return notes + grouped_notes(
        {str(name): provenance_notes(own, beside_our_prompt) for name, own in groups}
    )


def _unfinished(effect: Effect, runs: pd.DataFrame) -> str:
    """By level, since failures that fall on one level are seldom chance."""
    failed = runs[runs["score"].isna()]
    if failed.empty:
        return ""
    counts = failed.groupby(list(effect.factors)).size().reset_index().to_numpy()
    shares = joined([f"{count:,} of {CROSS.join(cell)}" for *cell, count in counts])
    return f"{counted(len(failed), 'run')} left out, having no score ({shares})"


def _method(
    study: Experiment, held: list[str], found: list[Contrast], level: float, tested: int
) -> str:
    text = "Differences of cell means"
    if held:
        text += f", with all else equal and settings weighted alike ({joined(held)})"
    if any(each.used.any() and not each.unpaired for each in found):
        text += f", paired on shared {plural(study.unit)}"
    over = joined([plural(name) for name in [study.unit, *study.batches]])
    text += f"; {as_percent(level)} jackknife t intervals over {over}"
    if study.pass_mark:
        text += ", with Bonett and Price's adjustment for pass-or-fail scores"
    if tested > 1:
        text += f", Bonferroni-corrected to hold for all {tested} effects together"
    if is_adaptive(study.runs):
        text += f"; {NOMINAL_ONLY}"
    return text
