"""What each factor of an experiment does to the score."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import Annotated, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from santoto.arguments import Probability, checked, listed, takes
from santoto.stats.comparisons import NOMINAL_ONLY
from santoto.stats.days import gap_interval, shuffled, wins_most
from santoto.stats.differences import Flags
from santoto.stats.factors import Experiment, experiment
from santoto.stats.limits import guaranteed
from santoto.stats.samples import Floats, Variance, is_adaptive, unit_keys
from santoto.stats.tables import Score, Table, has_values
from santoto.stats.wording import (
    as_percent,
    counted,
    grouped_notes,
    has_our_prompt,
    joined,
    noted,
    plural,
    provenance_notes,
)

CROSS = " × "
UNKNOWN = Variance(np.nan, np.nan)
Factors = Annotated[str | list[str], takes("the name of a column, or a list of names")]


class Contrast(NamedTuple):
    """An estimate, and what it rests on."""

    estimate: float
    error: Variance
    used: Flags  # settings × cells × units: the scores that count
    daily: Floats  # the contrast on each unit
    unpaired: bool = False  # whether the cells of some setting met different units
    borrowed: bool = False  # whether some setting has one unit, and so no spread of its own

    @property
    def counts(self) -> Floats:
        """The units in the thinnest cell of each setting that counts."""
        counts = self.used.sum(axis=2).min(axis=1)
        return np.asarray(counts[counts > 0], dtype=float)


def contrast(scores: Floats, signs: Floats, like_terms: bool = False) -> Contrast:
    """The mean over settings of the cells' means times `signs`, with errors clustered by unit.

    `scores` is settings × cells × units. Without gaps this is the t test of each unit's own
    contrast, and if no unit is shared it is Welch's. With `like_terms`, units are different
    problems, and only shared ones are evidence.

    >>> scores = np.array([[[5.0, 7, 12], [4, 5, 9]]])
    >>> contrast(scores, np.array([1, -1])).estimate
    2.0
    """
    used = np.isfinite(scores)
    values: list[float] = []  # the contrast in each setting that has one
    terms: list[Floats] = []  # the series whose means add up to those
    lone: dict[int, int] = {}  # for each value that hangs on one unit, that unit
    daily: list[Floats] = []  # for each of those settings, its contrast on each unit
    unpaired = False
    for cells, present in zip(scores, used, strict=True):
        shared, fewest = present.all(axis=0), present.sum(axis=1).min()
        if shared.any() and (like_terms or shared.sum() >= fewest / 2):
            own = (signs @ cells)[None]
            present &= shared
            daily.append(own[0])
        elif fewest and not like_terms:
            own, unpaired = signs[:, None] * cells, True
            at_random = shuffled(list(own), 1).sum(axis=0)[0]
            daily.append(np.append(at_random, np.full(len(shared) - fewest, np.nan)))
        else:
            present[:] = False
            continue
        sizes = np.isfinite(own).sum(axis=1)
        if sizes.min() > 1:
            terms += list(own)
        else:
            lone[len(values)] = int(np.isfinite(own[sizes.argmin()]).argmax())
        values.append(float((np.nansum(own, axis=1) / sizes).sum()))
    if not values:
        return Contrast(np.nan, UNKNOWN, used, np.empty(0))

    # A setting with one unit is measured against those that do not hang on that unit, as a survey
    # collapses strata. Real differences between settings then count as noise, which errs wide.
    centres = [float(np.nanmean(term)) for term in terms]
    for setting, unit in lone.items():
        terms.append(np.where(np.arange(scores.shape[2]) == unit, values[setting], np.nan))
        others = [value for i, value in enumerate(values) if lone.get(i) != unit]
        centres.append(float(np.mean(others)) if others else np.nan)
    error, rounding = UNKNOWN, 1e-12 * np.abs(scores[used]).max()
    if np.isfinite(centres).all() and not (unpaired and len(lone) == len(values)):
        residuals = (np.array(terms) - np.array(centres)[:, None]) / len(values)
        error = _jackknife(residuals, rounding)
    # Each setting is centred, so that a unit which lacks one is not moved by that.
    by_setting = np.array(daily) - np.array(values)[:, None] + np.mean(values)
    on_units = np.nanmean(by_setting[:, np.isfinite(by_setting).any(axis=0)], axis=0)
    on_units[np.abs(on_units) <= rounding] = 0
    return Contrast(float(np.mean(values)), error, used, on_units, unpaired, bool(lone))


def _jackknife(residuals: Floats, rounding: float) -> Variance:
    """The variance of a sum of means, from their residuals: terms × units, with gaps.

    The jackknife leaves out a whole unit at a time, so terms may be correlated in any way within
    it. The degrees of freedom are Satterthwaite's, from each term's spread.
    """
    present = np.isfinite(residuals).astype(float)
    n = present.sum(axis=1)
    freedom, overlap = np.maximum(n - 1, 1), present @ present.T
    linked = (overlap @ present > 0).sum(axis=1)  # its units, and those of the terms that it meets
    scale = np.where(n > 1, np.sqrt(1 - 1 / linked) / freedom, 1)
    scaled = np.nan_to_num(residuals) * scale[:, None]
    by_unit, most = scaled.sum(axis=0), present.any(axis=0).sum() - 1
    if np.abs(by_unit).max() <= rounding:
        return Variance(0.0, most)
    # For two terms, the trace of the product of the matrices that centre them.
    centring = np.where(n > 1, 1 / n, 0)
    traces = overlap * (1 - centring[:, None] - centring + overlap * np.outer(centring, centring))
    spreads = (scaled**2).sum(axis=1) / freedom
    satterthwaite = (spreads @ freedom) ** 2 / (spreads @ traces @ spreads)
    return Variance(float(by_unit @ by_unit), min(satterthwaite, most))


def for_pass_or_fail(found: Contrast, mark: float) -> Contrast:
    """With a win and a loss added (Bonett and Price), so that a clean sweep has a variance too."""
    if np.isnan(found.error.value):
        return found
    n = min(found.used.any(axis=0).sum(axis=1))
    added = 2 * (mark / n) ** 2 + 2 * found.estimate**2 / (n * (n + 2))
    variance = found.error.value * (n - 1) / n + added
    return found._replace(error=Variance(variance, found.error.freedom + 2))


def judged(found: list[Contrast], level: float, pass_or_fail: bool) -> pd.DataFrame:
    """Each effect's interval, and whether it passes Bonferroni's t test and the sign test.

    There is no interval where no spread was seen.
    """
    variance, freedom = np.array([each.error for each in found], dtype=float).T
    variance[variance == 0] = np.nan
    tail = (1 - level) / 2 / max(np.isfinite(variance).sum(), 1)
    halves, rows = special.stdtrit(freedom, 1 - tail) * np.sqrt(variance), []
    for each, half in zip(found, halves, strict=True):
        gaps, ends = each.daily[None], (np.nan, np.nan)
        separated = abs(each.estimate) > half and wins_most(np.sign(each.estimate) * gaps, level)
        if np.isfinite(half):
            days = None if pass_or_fail else gaps
            ends = gap_interval(each.estimate, half, days, separated, level)
        rows.append([*ends, bool(separated)])
    return pd.DataFrame(rows, columns=["low", "high", "separated"])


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
    study = experiment(table, names, score, lower_is_better)
    if interactions and len(names) < 2:
        raise ValueError("An interaction needs two factors.")
    pairs = itertools.combinations(names, 2) if interactions else ()
    rows, found, widest, held, not_held = [], [], [], set(), set()
    for group in [*((name,) for name in names), *pairs]:
        equal = study.held_for(group)
        against = tuple(study.levels[name][0] for name in group)
        for levels in itertools.product(*(study.levels[name][1:] for name in group)):
            effect = Effect(group, levels, against)
            parts = study.parts_of(effect.compared("agent")) if "agent" in group else []
            settings = [name for name in equal if name not in parts]
            held.update(settings)
            not_held.update(parts)
            result, notes = _measure(study, effect, settings)
            found.append(result)
            widest.append(len(group) * (study.pass_mark or np.inf))
            rows.append(
                {
                    "factor": CROSS.join(group),
                    "level": CROSS.join(levels),
                    "against": CROSS.join(against),
                    "difference": result.estimate,
                    "n": int(result.used.any(axis=0).sum(axis=1).min()),
                    "note": "; ".join(notes),
                }
            )
    report, tests = pd.DataFrame(rows), judged(found, level, bool(study.pass_mark))
    tests["low"] = np.maximum(tests["low"], np.negative(widest))
    tests["high"] = np.minimum(tests["high"], widest)
    report = pd.concat([report.iloc[:, :-2], tests, report.iloc[:, -2:]], axis=1)
    tested = [each for each, low in zip(found, tests["low"], strict=True) if np.isfinite(low)]
    method = _method(study, sorted(held), tested, level)
    notes = [method, study.left_out]
    if not_held:
        notes.append(f"The effect of an agent includes that of its {joined(sorted(not_held))}")
    # From these a figure can tell what the score is measured in.
    declared = ["measure", "sampling_unit", "ranked_within", *study.design.ranked_within]
    example = study.runs.filter([*declared, study.design.unit]).iloc[0].dropna().to_dict()
    report = noted(report, *notes, method=method)
    report.attrs |= {"score": score or "score", "unit": study.unit, "example": example}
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


def _method(study: Experiment, held: list[str], tested: list[Contrast], level: float) -> str:
    text = "Mean differences"
    if "measure" in study.runs:
        text += f" in {study.runs['measure'].iloc[0].lower()}"
    if held:
        text += f", with {joined(held)} held equal"
    if any(not each.unpaired for each in tested):
        text += f", paired on shared {plural(study.unit)}"
    if tested:
        day = study.design.occasion if study.unit == study.design.unit else study.unit
        sure = guaranteed(min(len(each.daily) for each in tested), level)
        t_tests = f"t tests corrected for all {len(tested)} effects" if tested[1:] else "t tests"
        text += (
            f"; intervals are for a typical {day} (sign and {t_tests}; {as_percent(sure)} for each)"
        )
    if study.design.lower_is_better:
        text += "; lower is better"
    if is_adaptive(study.runs):
        text += f"; {NOMINAL_ONLY}"
    return text
