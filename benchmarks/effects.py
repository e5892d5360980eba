"""Do all the intervals of `stats.effects` hold together? Seeded simulation of a 3 × 2 × 2 study.

Usage: python -m benchmarks.effects [trials]
The tests run the same functions with fewer trials.
"""

from __future__ import annotations

import itertools
import sys
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from benchmarks.real import made_up
from santoto.stats.differences import SIGNS, contrast, judged
from santoto.stats.samples import Floats

FACTORS = ["prompt", "effort", "rules"]
PROMPT, EFFORT, RULES = np.indices((3, 2, 2))
# In units of a run's own SD. The interactions are there so that a wrong weighting shows.
MEANS = 0.8 * PROMPT + EFFORT - 2 * RULES + (PROMPT == 2) * RULES - 0.5 * EFFORT * RULES
NOISY = (PROMPT == 1) & (EFFORT == 1) & (RULES == 0)


class Case(NamedTuple):
    missing: float | Floats = 0.0  # the chance, for all cells or for each
    on_hard: bool = False  # twice that on the harder half of the units, and none on the rest
    varying: float = 0.0  # the SD of each effect between units
    by_hardness: float = 0.0  # how much more a prompt helps on a unit that is one SD harder
    spread: float | Floats = 1.0
    skewed: bool = False
    collapses: float = 0.0  # the chance that a run of the last prompt loses ten SDs
    shared: bool = True
    pass_or_fail: bool = False


ON_SEEDS = {
    "complete": Case(),
    "effects vary by seed": Case(varying=1.5),
    "one cell five times as noisy": Case(spread=1 + 4 * NOISY),
    "skewed": Case(skewed=True),
    "unshared seeds": Case(shared=False),
    "10% missing": Case(missing=0.1),
    "30% missing": Case(missing=0.3),
    "20% missing, effects vary by seed": Case(missing=0.2, varying=1.5),
    "half of one noisy cell missing": Case(missing=0.5 * NOISY, spread=1 + 4 * NOISY),
    "one prompt loses 60% of hard seeds": Case(missing=0.3 * (PROMPT == 2), on_hard=True),
    "the same, and it helps most there": Case(0.3 * (PROMPT == 2), on_hard=True, by_hardness=1),
    "one prompt collapses in 10% of runs": Case(collapses=0.1),
}
ON_TASKS = {
    "pass or fail": Case(pass_or_fail=True),
    "pass or fail, 20% missing": Case(missing=0.2, pass_or_fail=True),
}


def noise(rng: np.random.Generator, shape: tuple[int, ...], skewed: bool = False) -> Floats:
    """Mean 0 and SD 1: normal, or a reflected gamma with skewness −1.4."""
    return (2 - rng.gamma(2, size=shape)) / 2**0.5 if skewed else rng.standard_normal(shape)


def draw(case: Case, n: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Scores as prompts × efforts × rules × units, and the cells' true means."""
    shape = (*MEANS.shape, n)
    luck = noise(rng, (n,) if case.shared else shape)
    scores = MEANS[..., None] + 2 * luck
    scores = scores + np.asarray(case.spread)[..., None] * noise(rng, shape, case.skewed)
    for levels in (PROMPT, EFFORT, RULES):
        scores += case.varying / 2**0.5 * noise(rng, (3, n))[levels]
    last = PROMPT == 2
    scores -= last[..., None] * (
        case.by_hardness * luck + 10 * (rng.random(shape) < case.collapses)
    )
    truth = MEANS - 10 * case.collapses * last
    if case.pass_or_fail:
        scores, truth = (scores > 0).astype(float), special.ndtr(MEANS / 5**0.5)
    chance = np.asarray(case.missing)[..., None] * (2 * (luck < 0) if case.on_hard else 1)
    scores[rng.random(shape) < chance] = np.nan
    if not case.shared:
        apart = np.eye(MEANS.size).repeat(n, axis=1).reshape(*MEANS.shape, -1)
        scores = np.where(apart, np.tile(scores, MEANS.size), np.nan)
    return scores, truth


def contrasts(cells: Floats, interactions: bool) -> list[Floats]:
    """Each effect's settings × cells × units, in the order of `stats.effects`."""
    found = []
    for size in (1, 2) if interactions else (1,):
        for axes in itertools.combinations(range(3), size):
            moved = np.moveaxis(cells, axes, range(size))
            for levels in itertools.product(*(range(1, cells.shape[axis]) for axis in axes)):
                corners = itertools.product(*((level, 0) for level in levels))
                picked = [moved[corner].reshape(-1, cells.shape[-1]) for corner in corners]
                found.append(np.stack(picked, axis=1))
    return found


def intervals(scores: Floats, interactions: bool, pass_or_fail: bool) -> Floats:
    """The lows and highs of `stats.effects`, as a test checks, without the time of tables."""
    mark = 1 if pass_or_fail else None
    found = [contrast(each, pass_or_fail, mark) for each in contrasts(scores, interactions)]
    return np.transpose(list(judged(found, 0.95, mark)))[:2]


def true_effects(means: Floats, interactions: bool) -> Floats:
    found = contrasts(means[..., None], interactions)
    return np.array([(SIGNS[: cells.shape[1]] @ cells).mean() for cells in found])


def as_table(scores: Floats, *units: str) -> pd.DataFrame:
    index = pd.MultiIndex.from_product(map(range, scores.shape), names=[*FACTORS, *units])
    return pd.DataFrame({"score": scores.ravel()}, index).dropna().reset_index()


def coverage(case: Case, n: int, trials: int, interactions: bool = False) -> tuple[float, float]:
    """How often every interval given holds the whole design's effect, and the share given."""
    rng, covered, given = np.random.default_rng(n), 0, 0.0
    for _ in range(trials):
        scores, means = draw(case, n, rng)
        low, high = intervals(scores, interactions, case.pass_or_fail)
        truth = true_effects(means, interactions)
        covered += not ((truth < low) | (high < truth)).any()
        given += np.isfinite(low).mean()
    return covered / trials, given / trials


def false_effects(collapses: float, n: int, trials: int) -> float:
    """How often a level that collapses is separated from one that it beats on half of the days."""
    rng, (own,), (other,) = np.random.default_rng(n), made_up(collapses), made_up()
    own = own - np.median(rng.choice(own, 10**5) - rng.choice(other, 10**5))
    studies = np.stack([rng.choice(own, (trials, n)), rng.choice(other, (trials, n))], axis=1)
    found = (next(judged([contrast(cells[None])], 0.95)) for cells in studies)
    return float(np.mean([separated for _, _, separated in found]))


def report(trials: int) -> None:
    print("Joint coverage of the four mean effects")
    for cases, sizes in (ON_SEEDS, (3, 5, 10)), (ON_TASKS, (10, 20, 60)):
        print("| Case |", " | ".join(f"n = {n}" for n in sizes), "|")
        for name, case in cases.items():
            cells = (f"{coverage(case, n, trials)[0]:.1%}" for n in sizes)
            print(f"| {name} |", " | ".join(cells), "|", flush=True)
    for share in 0, 0.1, 0.5:
        cells = (f"{false_effects(share, n, 2 * trials):.1%}" for n in (3, 5, 10, 20))
        print(f"False separation at n = 3, 5, 10, 20, if {share:.0%} of runs collapse:", *cells)


if __name__ == "__main__":
    report(int(sys.argv[1]) if sys.argv[1:] else 300)
