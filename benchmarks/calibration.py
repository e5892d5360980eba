"""Do the statistics keep their promises? Seeded simulation, with the published means as truth.

Usage: python -m benchmarks.calibration [means ranks planner shapes speed]
The tests run the same functions with fewer trials.
"""

from __future__ import annotations

import sys
import time

import numpy as np
import pandas as pd
import scipy.stats

import santoto as st
from santoto.stats import planning
from santoto.stats.differences import differences, holm
from santoto.stats.means import bootstrap, classical, gaffke
from santoto.stats.samples import Floats

MEANS = st.published()["score"].to_numpy()
TOLERANCE = 150


def noise(rng: np.random.Generator, shape: tuple[int, ...], skewed: bool = False) -> Floats:
    """Mean 0 and SD 1: normal, or a reflected gamma with skewness −1.4."""
    return (2 - rng.gamma(2, size=shape)) / 2**0.5 if skewed else rng.standard_normal(shape)


def mean_coverage(n: int, skewed: bool, trials: int, method: str | None = None) -> float:
    hits = 0
    for x in noise(np.random.default_rng(n), (trials, n), skewed):
        found = bootstrap(x, ["mean"], method, 0.95, 1999, 0) if method else None
        low, high, _ = found[0] if found else classical(x)
        hits += low <= 0 <= high
    return hits / trials


TIED = np.full(11, 3000.0)
RANK_CASES = {  # means, own SDs, and each player's share in the day's luck
    "tied": (TIED, np.full(11, 300), 0),
    "tied, three SDs tripled": (TIED, np.array([900] * 3 + [300] * 8), 0),
    "tied, days half the variance": (TIED, np.full(11, 212), 212),
    "tied, tripled and days": (TIED, np.array([636] * 3 + [212] * 8), 212),
    "tied, days matter unequally": (TIED, np.full(11, 212), np.linspace(0, 600, 11)),
    "tied, eight steady scripts": (TIED, np.array([400] * 3 + [20] * 8), 0),
    "tied, one five times as noisy": (TIED, np.array([400] + [80] * 10), 0),
    "five tied, one five times as noisy": (TIED[:5], np.array([400] + [80] * 4), 0),
    "two tied, SDs 1 to 3": (TIED[:2], np.array([100, 300]), 0),
    "four tied, SDs 1 to 3": (TIED[:4], np.array([100, 100, 300, 300]), 0),
    "published": (MEANS, 0.1 * MEANS, 0),
    "published, days half the variance": (MEANS, 0.0707 * MEANS, 0.0707 * MEANS),
}


def rank_intervals(case: str, n: int, shared: bool, trials: int) -> tuple[float, float]:
    """Joint coverage and mean width. Among ties, any claimed difference is a miss."""
    (means, sds, days), rng = RANK_CASES[case], np.random.default_rng(n)
    k, covered, width = len(means), 0, 0.0
    rank = 1 + (means[:, None] < means).sum(axis=1)
    last = k - (means[:, None] > means).sum(axis=1)
    for _ in range(trials):
        day = noise(rng, (n, 1 if shared else k))
        scores = (means + sds * noise(rng, (n, k)) + days * day).T
        if not shared:
            scores = np.where(np.eye(k).repeat(n, axis=1), np.tile(scores, k), np.nan)
        gaps = differences(scores)
        better = (holm(gaps.p_values()) < 0.05) & (gaps.estimate > 0)
        best, worst = 1 + better.sum(axis=0), k - better.sum(axis=1)
        covered += bool(((best <= rank) & (last <= worst)).all())
        width += (worst - best + 1).mean()
    return covered / trials, width / trials


def error_rate(means: Floats, seen: Floats, goal: str) -> float:
    """The share of leaderboards, the rows of `seen`, that are wrong by more than the tolerance."""
    if goal == "winner":
        return float(np.mean(means[seen.argmax(axis=1)] < means.max() - TOLERANCE))
    ahead, behind = np.nonzero(means[:, None] - means > TOLERANCE)
    return float(np.mean((seen[:, ahead] < seen[:, behind]).any(axis=1)))


def hard_means(players: int, goal: str) -> Floats:
    """One player, or half of them, just over the tolerance ahead of the rest."""
    ahead = np.arange(players) < (1 if goal == "winner" else players // 2)
    return 3000.0 + (TOLERANCE + 1) * ahead


def planner(
    spread: float, goal: str, pilots: int, means: Floats = MEANS, cautious: bool = False
) -> tuple[float, float, int]:
    """The success that 3-run pilots' plans deliver, their median size, and the true need."""
    rng, sds = np.random.default_rng(0), spread * means
    luck = sds * noise(rng, (20_000, len(means)))

    def success(n: int) -> float:
        return 1 - error_rate(means, means + luck / n**0.5, goal)

    asked = []
    for _ in range(pilots):
        scores = (means + sds * noise(rng, (3, len(means)))).T
        worlds = planning.Pilot.of(scores).worlds(rng, 2_000)
        needs = planning.needs_of(*worlds, TOLERANCE, goal, rng, 2_000)
        need = np.quantile(needs, 1 - 0.05 * planning.MARGINS[goal])
        if cautious:
            hardest = planning.hardest_needs(worlds[1], TOLERANCE, goal, rng)
            need = max(need, np.quantile(hardest, 1 - 0.05 * planning.CAUTIOUS_MARGIN))
        asked.append(max(1, int(np.ceil(need))))
    delivered = {n: success(n) for n in set(asked)}
    need = next(n for n in range(1, 1000) if success(n) >= 0.95)
    return float(np.mean([delivered[n] for n in asked])), float(np.median(asked)), need


POPULATIONS = {  # on a scale of 0 to 100
    "10% collapses": [0] + [88, 90, 92] * 3,
    "mostly bankrupt, a few huge": [0] * 14 + [3, 5, 96, 100],
    "one run in a hundred collapses": [0] + list(range(90, 99)) * 11,
    "uniform": list(range(101)),
    "a coin": [0, 100],
}


def bounded_coverage(population: list[int], n: int, trials: int) -> float:
    """Of the mean's interval, given bounds."""
    truth, hits = np.mean(population), 0
    draws = np.sort(np.random.default_rng(n).choice(population, (trials, n)), axis=1)
    for x, count in zip(*np.unique(draws, axis=0, return_counts=True), strict=True):
        hits += count * (gaffke(x, 0, 0.025) <= truth <= -gaffke(-x, -100, 0.025))
    return hits / trials


def pass_or_fail_coverage(tasks: int) -> float:
    """Exactly, at the least favourable rate of success."""
    passes, rates = np.arange(tasks + 1), np.linspace(0.001, 0.999, 999)[:, None]
    rows = [(k, task, float(task < k)) for k in passes for task in range(tasks)]
    found = st.stats.intervals(pd.DataFrame(rows, columns=["player", "task", "score"]))
    low, high = found.loc[passes.astype(str), ["low", "high"]].to_numpy().T
    chances = scipy.stats.binom.pmf(passes, tasks, rates)
    return float((chances * ((low <= rates) & (rates <= high))).sum(axis=1).min())


def two_sources(seeds: int, seed_sd: float, trials: int) -> tuple[float, float]:
    """Two equal players on 10 tasks: how often they are separated, and the mean's coverage."""
    rng, separated, covered = np.random.default_rng(seeds), 0, 0
    index = pd.MultiIndex.from_product([["a", "b"], range(seeds), range(10)])
    table = index.to_frame(index=False, name=["player", "seed", "task"])
    for _ in range(trials):
        luck = seed_sd * noise(rng, (2, seeds, 1)) + noise(rng, (10,)) + noise(rng, (2, seeds, 10))
        board = st.stats.leaderboard(table.assign(score=luck.ravel()))
        separated += board["rank_worst"].min() == 1
        covered += ((board["low"] <= 0) & (board["high"] >= 0)).sum()
    return separated / trials, covered / trials / 2


def with_a_control(n: int, rho: float, trials: int) -> float:
    """The mean's coverage, where a control explains the share `rho` of the variance."""
    rng, covered = np.random.default_rng(n), 0
    for _ in range(trials):
        control = noise(rng, (n,))
        score = rho**0.5 * control + (1 - rho) ** 0.5 * noise(rng, (n,))
        table = pd.DataFrame(
            {"player": "a", "seed": range(n), "score": score, "control_variate": control}
        )
        row = st.stats.leaderboard(table).iloc[0]
        covered += row["low"] <= 0 <= row["high"]
    return covered / trials


def report_means() -> None:
    for skewed in (False, True):
        found = [f"{mean_coverage(n, skewed, 20_000):.1%}" for n in range(3, 11)]
        print(f"mean, {'skewed' if skewed else 'normal'}, n = 3 to 10:", *found)


def report_ranks() -> None:
    for case in RANK_CASES:
        for shared in (True, False):
            found = [rank_intervals(case, n, shared, 2_000) for n in (3, 5, 10)]
            cells = (f"{covered:.1%} ({width:.2f})" for covered, width in found)
            print(f"{case:34} {'shared seeds' if shared else 'own seeds':12}", *cells)


def report_planner() -> None:
    for goal in planning.GOALS:
        for spread in (0.05, 0.1, 0.2):
            delivered, asked, need = planner(spread, goal, 600)
            hard = planner(spread, goal, 600, hard_means(5, goal))[0]
            print(
                f"{goal}, SD {spread:.0%}: {delivered:.1%}; asks {asked:g}, needs {need}; "
                f"{hard:.1%} in the hard case"
            )
            for k in (2, 5, 11):
                delivered, asked, need = planner(spread, goal, 600, hard_means(k, goal), True)
                print(f"  cautious, {k} players: {delivered:.1%}; asks {asked:g}, needs {need}")


def report_shapes() -> None:
    for name, population in POPULATIONS.items():
        found = (f"{bounded_coverage(population, n, 2_000):.1%}" for n in (3, 5, 10, 20))
        print(f"given bounds, {name}, n = 3, 5, 10, 20:", *found)
    print("pass or fail, at worst:", *(f"{n}: {pass_or_fail_coverage(n):.1%}" for n in (5, 20, 60)))
    for seed_sd in (0, 0.5, 1, 5):
        found = ("{:.1%} / {:.1%}".format(*two_sources(n, seed_sd, 1_000)) for n in (2, 3, 10))
        print(f"seed SD {seed_sd}, 2, 3 and 10 seeds, separated / covered:", *found, sep="  ")
    for rho in (0, 0.5, 0.9):
        found = (f"{with_a_control(n, rho, 2_000):.1%}" for n in (5, 10, 20))
        print(f"a control that explains {rho:.0%}, n = 5, 10, 20:", *found)


def report_speed() -> None:
    scores = MEANS[:, None] * (1 + 0.1 * noise(np.random.default_rng(0), (11, 10)))
    table = pd.DataFrame({"player": np.arange(11).repeat(10), "score": scores.ravel()})

    def three(x: Floats, axis: int) -> Floats:
        return np.stack([x.mean(axis), np.median(x, axis), scipy.stats.trim_mean(x, 0.25, axis)])

    ours, theirs = [], []
    for seed in range(15):
        start = time.process_time()
        st.stats.intervals(table, ["mean", "median", "iqm"], "percentile", seed=seed)
        middle = time.process_time()
        scipy.stats.bootstrap(
            (scores,), three, n_resamples=10_000, axis=-1, method="percentile", rng=seed
        )
        ours.append(middle - start)
        theirs.append(time.process_time() - middle)
    mine, other = np.median(ours), np.median(theirs)
    print(f"bootstrap: {mine * 1e3:.0f} ms, SciPy {other * 1e3:.0f} ms, {other / mine:.1f}× faster")


if __name__ == "__main__":
    for part in sys.argv[1:] or ["means", "ranks", "planner", "shapes", "speed"]:
        globals()[f"report_{part}"]()
