"""Does the stop rule keep its promise, and at what cost? Seeded simulation.

Usage: python -m benchmarks.stopping [errors runs speed] [retailceo.csv]
The tests run the same functions with fewer studies.
"""

from __future__ import annotations

import itertools
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable

import numpy as np
import pandas as pd

import santoto as st
from benchmarks.calibration import MEANS, TOLERANCE, error_rate, hard_means
from santoto.stats import allocation
from santoto.stats.differences import strengths
from santoto.stats.planning import GOALS
from santoto.stats.samples import Floats

# Given a shape that ends in the number of players, draws scores less their true means.
Noise = Callable[[np.random.Generator, tuple[int, ...]], Floats]
STUDIES = {2: 2_000, 3: 2_000, 5: 1_000, 8: 500, 20: 200}  # by the number of players


def normal(sds: float | Floats = 300, rho: float = 0) -> Noise:
    """`rho` is the share of the variance that is the day's."""

    def draw(rng: np.random.Generator, shape: tuple[int, ...]) -> Floats:
        day, own = rng.standard_normal((*shape[:-1], 1)), rng.standard_normal(shape)
        return np.asarray(sds * (np.sqrt(rho) * day + np.sqrt(1 - rho) * own))

    return draw


def resampled(populations: Floats) -> Noise:
    """Each player of each study draws from one row, chosen once, rescaled to a spread of 300."""
    rows = populations - populations.mean(axis=1, keepdims=True)
    rows *= 300 / np.sqrt(np.median(rows.var(axis=1)))

    def draw(rng: np.random.Generator, shape: tuple[int, ...]) -> Floats:
        whose = np.random.default_rng(0).integers(len(rows), size=shape)
        return np.asarray(rows[whose, rng.integers(rows.shape[1], size=shape)])

    return draw


def retail_populations(file: str) -> Floats:
    """A row for each language model at each difficulty of RetailCEO."""
    runs = pd.read_csv(file).query("llm").groupby(["player", "difficulty"])
    return np.array([list(own) for _, own in runs["free_cash_flow_inr"]])


def collapsing(rng: np.random.Generator, shape: tuple[int, ...]) -> Floats:
    """The players who are really behind lose 3,000 in a tenth of their runs."""
    collapses = (rng.random(shape) < 0.1) - 0.1
    is_behind = np.arange(shape[-1]) >= max(shape[-1] // 2, 1)
    return np.clip(rng.normal(0, 100, shape), -300, 300) - 3000 * collapses * is_behind


class Studies:
    """Running totals of many studies at once, in which players take the seeds in turn."""

    def __init__(self, scores: Floats, paired: bool, width: float | None) -> None:
        self.scores, self.paired, self.width = scores, paired, width  # seeds × studies × players
        _, studies, players = scores.shape
        self.counts = np.zeros((studies, players), dtype=int)
        self.sums, self.squares = np.zeros((2, studies, players))
        self.pair_sums, self.pair_squares = np.zeros((2, studies, players, players))
        self.wealth = np.zeros((studies, players, players, len(allocation.STAKES) if width else 0))

    def play(self, who: np.ndarray) -> None:
        before = np.minimum(self.counts[:, :, None], self.counts[:, None])
        study, player = np.nonzero(who)
        new = self.scores[self.counts[study, player], study, player]
        self.sums[study, player] += new
        self.squares[study, player] += new**2
        self.counts += who
        study, a, b = np.nonzero(np.minimum(self.counts[:, :, None], self.counts[:, None]) > before)
        gaps = (
            self.scores[before[study, a, b], study, a] - self.scores[before[study, a, b], study, b]
        )
        self.pair_sums[study, a, b] += gaps
        self.pair_squares[study, a, b] += gaps**2
        if self.width:
            odds = (gaps + self.width) / (self.width - TOLERANCE) - 1
            self.wealth[study, a, b] += np.log1p(allocation.STAKES * odds[:, None])

    def weigh(self, going: np.ndarray, goal: str) -> tuple[np.ndarray, Floats]:
        """Who plays next, and how strong each player looks, by `verdict`'s own steps."""
        n, rows = self.counts[going], np.arange(len(going))[:, None]
        means = self.sums[going] / n
        errors = (self.squares[going] / n - means**2) / (n - 1)
        if self.paired:
            size = np.minimum(n[:, :, None], n[:, None])
            gaps, freedom = self.pair_sums[going] / size, size - 1
            variance = np.maximum(self.pair_squares[going] / size - gaps**2, 0) / freedom
            means = strengths(gaps, size)
        else:
            gaps, size = (
                means[:, :, None] - means[:, None],
                2 / (1 / n[:, :, None] + 1 / n[:, None]),
            )
            variance, wobble = errors[:, :, None] + errors[:, None], errors**2 / (n - 1)
            freedom = variance**2 / np.maximum(wobble[:, :, None] + wobble[:, None], 1e-300)
            size = np.minimum(size, freedom + 2)
        order = np.argsort(-means, axis=1)
        first, second = (order[:, :1] if goal == "winner" else order)[:, :, None], order[:, None]
        pairs = rows[:, :, None], first, second
        if self.width:
            wealth = self.wealth[going[:, None, None], first, second]
            found = np.logaddexp.reduce(wealth, axis=-1) - np.log(len(allocation.STAKES))
        else:
            parts = (each[pairs] for each in (gaps + TOLERANCE, variance, freedom, size))
            found = allocation.t_evidence(*parts)
        is_open = allocation.still_open(np.broadcast_to(found, gaps.shape), goal)
        paired, costs = np.full(gaps.shape, self.paired), np.ones(n.shape)
        who = np.zeros(n.shape, dtype=bool)
        who[rows, order] = allocation.to_play(is_open, paired, n[rows, order], costs)
        return who, means


def study(
    means: Floats,
    noise: Noise,
    goal: str,
    studies: int,
    paired: bool = True,
    width: float | None = None,
    most_seeds: int = 1_500,
) -> tuple[float, float]:
    """Mean total runs until the question is settled, and how often the answer is wrong."""
    rng, shape = np.random.default_rng(len(means)), (studies, len(means))
    running = Studies(
        np.stack([means + noise(rng, shape) for _ in range(most_seeds)]), paired, width
    )
    for _ in range(allocation.PILOT):
        running.play(np.ones(shape, dtype=bool))
    going, seen = np.arange(studies), np.zeros(shape)
    while len(going):
        who = np.zeros(shape, dtype=bool)
        who[going], seen[going] = running.weigh(going, goal)
        who &= running.counts < most_seeds  # one that is cut short counts with its leader so far
        going = np.flatnonzero(who.any(axis=1))
        running.play(who)
    return float(running.counts.sum(axis=1).mean()), error_rate(means, seen, goal)


def report_errors(retail: str | None) -> None:
    cases: dict[str, tuple[Noise, bool, float | None]] = {
        "normal": (normal(), True, None),
        "normal, unshared seeds": (normal(), False, None),
        "normal, ρ = 0.89": (normal(rho=0.89), True, None),
        "10% collapses": (collapsing, True, None),
        "10% collapses, given bounds": (collapsing, True, 4000),
    }
    if retail:
        populations = retail_populations(retail)
        cases["RetailCEO"] = resampled(populations), True, None
        cases["RetailCEO, unshared seeds"] = resampled(populations), False, None
    for name, (noise, paired, width) in cases.items():
        for goal in GOALS:
            errors = [
                study(hard_means(k, goal), noise, goal, STUDIES[k], paired, width)[1]
                for k in STUDIES
            ]
            cells = (f"{k}: {error:.1%}" for k, error in zip(STUDIES, errors, strict=True))
            print(f"{name}, {goal}:", *cells, flush=True)


def report_runs(_: str | None) -> None:
    cases = ("ρ = 0.89", 0.89, True), ("ρ = 0", 0, True), ("unshared", 0, False)
    for goal, spread, (name, rho, paired) in itertools.product(GOALS, (0.1, 0.23), cases):
        fields = [(hard_means(k, goal), spread * 3000) for k in (2, 8)] + [(MEANS, spread * MEANS)]
        runs = [study(means, normal(sds, rho), goal, 500, paired)[0] for means, sds in fields]
        print(f"{goal}, SD {spread:.0%}, {name}: 2, 8, published:", *map(round, runs), flush=True)


def report_speed(_: str | None) -> None:
    rng = np.random.default_rng(0)
    for players, tasks in (2, 10_000), (100, 10):
        table = pd.DataFrame({"player": np.arange(players).repeat(tasks)})
        table = table.assign(task=np.tile(np.arange(tasks), players), score=rng.random(len(table)))
        start = time.process_time()
        st.stats.compare(table)
        seconds = time.process_time() - start
        tracemalloc.start()
        st.stats.compare(table)
        megabytes = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        print(f"compare, {players} × {tasks:,}: {seconds:.2f} s, allocating {megabytes:.0f} MB")
    twins = [st.Policy(), "baseline/scripted-moody"]
    for most in 40, 400:
        with tempfile.TemporaryDirectory() as store:
            start = time.process_time()
            options = {"store": store, "max_seeds": most, "bounds": (-1e5, 1e5), "progress": False}
            played = len(st.settle(twins, 1, budget=None, **options).runs)
            print(f"settle, {played} runs: {time.process_time() - start:.1f} s")


if __name__ == "__main__":
    file = next((word for word in sys.argv[1:] if word.endswith(".csv")), None)
    for part in [word for word in sys.argv[1:] if word != file] or ["errors", "runs", "speed"]:
        globals()[f"report_{part}"](file)
