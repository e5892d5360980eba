"""Do the statistics keep their promises? Seeded simulation, with the published means as truth.

Usage: python -m benchmarks.calibration [means ranks planner adaptive speed]
The tests run the same functions with fewer trials.
"""

from __future__ import annotations

import sys
import time

import numpy as np
import pandas as pd
import scipy.stats

import santoto as st
from santoto.stats import allocation, onesample, planning
from santoto.stats.differences import beaten, differences
from santoto.stats.samples import Floats

MEANS = st.published()["score"].to_numpy()
COSTS = st.published()["cost_usd"].replace(0, 5).to_numpy()  # $5 stands in for the human
TOLERANCE = 150


def noise(rng: np.random.Generator, shape: tuple[int, ...], skewed: bool = False) -> Floats:
    """Mean 0 and SD 1: normal, or a reflected gamma with skewness −1.4."""
    return (2 - rng.gamma(2, size=shape)) / 2**0.5 if skewed else rng.standard_normal(shape)


def mean_coverage(n: int, skewed: bool, trials: int, method: str | None = None) -> float:
    hits = 0
    for x in noise(np.random.default_rng(n), (trials, n), skewed):
        found = onesample.bootstrap(x, ["mean"], method, 0.95, 1999, 0) if method else None
        low, high, _ = found[0] if found else onesample.classical(x)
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
        better = beaten(differences(scores), 0.95)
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
    spread: float, goal: str, pilots: int, means: Floats = MEANS
) -> tuple[float, float, int]:
    """The success that 3-run pilots' plans deliver, their median size, and the true need."""
    rng, sds = np.random.default_rng(0), spread * means
    luck = sds * noise(rng, (20_000, len(means)))

    def success(n: int) -> float:
        return 1 - error_rate(means, means + luck / n**0.5, goal)

    asked = []
    for _ in range(pilots):
        scores = (means + sds * noise(rng, (3, len(means)))).T
        needs = planning.from_pilot(scores, TOLERANCE, goal, rng, draws=2_000)
        asked.append(max(1, int(np.ceil(np.quantile(needs, planning.with_margin(0.95, goal))))))
    delivered = {n: success(n) for n in set(asked)}
    need = next(n for n in range(1, 1000) if success(n) >= 0.95)
    return float(np.mean([delivered[n] for n in asked])), float(np.median(asked)), need


def study(
    means: Floats, sds: Floats, costs: Floats, goal: str, trials: int, equal: bool = False
) -> tuple[float, float]:
    """Mean total runs until the question is settled, and how often the answer is wrong."""
    rng, k = np.random.default_rng(len(means)), len(means)
    pilot = means + sds * noise(rng, (allocation.PILOT, trials, k))
    counts = np.full((trials, k), float(allocation.PILOT))
    sums, squares, going = pilot.sum(axis=0), (pilot**2).sum(axis=0), np.arange(trials)
    while len(going):
        n, seen = counts[going], sums[going] / counts[going]
        variances = (squares[going] - n * seen**2) / (n - 1)
        _, worth = allocation.weigh(seen, variances, n, costs, TOLERANCE, goal)
        buy = allocation.worth_buying(worth)
        buy, going = buy[buy.any(axis=1)] | equal, going[buy.any(axis=1)]
        new = (means + sds * noise(rng, buy.shape)) * buy
        counts[going] += buy
        sums[going] += new
        squares[going] += new**2
    return float(counts.sum(axis=1).mean()), error_rate(means, sums / counts, goal)


def hard_case(players: int, goal: str, trials: int, sds: tuple[int, int] = (300, 300)) -> float:
    """The error of adaptive spending where the gaps are hardest to tell.

    `sds` are the spreads of the first player and of the others.
    """
    means = hard_means(players, goal)
    return study(means, np.repeat(sds, [1, players - 1]), np.ones(players), goal, trials)[1]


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


def report_adaptive() -> None:
    for goal in planning.GOALS:
        runs, error = study(MEANS, 0.1 * MEANS, COSTS, goal, 1_000)
        equal, _ = study(MEANS, 0.1 * MEANS, COSTS, goal, 1_000, equal=True)
        print(
            f"{goal}: {runs:.0f} runs for {equal:.0f} ({1 - runs / equal:.0%} fewer), "
            f"{error:.1%} wrong"
        )
        for sds in (300, 300), (400, 80):
            sizes = 2, 3, 5, 8, 11, 15, 20
            errors = (f"{k}: {hard_case(k, goal, 2_000, sds):.1%}" for k in sizes)
            print(f"  hard case, SDs {sds}, by number of players:", *errors)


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
    for part in sys.argv[1:] or ["means", "ranks", "planner", "adaptive", "speed"]:
        globals()[f"report_{part}"]()
