"""Is a verdict's sentence true, what does it cost, and does its plan hold? Seeded simulation.

Usage: python -m benchmarks.stopping errors|runs|plans [FOLDER]
The folder of real scores is as for `real`. The tests run the same functions with fewer studies.
"""

from __future__ import annotations

import itertools
import sys
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import special

from benchmarks.real import TOLERANCE, Kind, drawn, kinds, made_up
from santoto.stats.differences import PAIRINGS, own_spread, shuffled, strengths
from santoto.stats.planning import Pilot, forecast
from santoto.stats.samples import Floats
from santoto.stats.verdicts import Bets

GOALS = ("winner", "order")
EIGHT = np.linspace(0.9, 0.3, 8)
# From two players' scores, as studies × days, and the question: the loss allowed for, or 0.
Test = Callable[[Floats, Floats, Bets], Floats]


def betting(paired: bool = True, width: float | None = None) -> Test:
    """The verdict's own test."""

    def test(a: Floats, b: Floats, bets: Bets) -> Floats:
        bets = replace(bets, width=width)
        if paired:
            return bets.loss_allowed((a - b)[:, None])
        first, second = shuffled([np.arange(a.shape[1])] * 2, PAIRINGS)
        return bets.loss_allowed(np.sort(a)[:, first] - np.sort(b)[:, second])

    return test


def lai(paired: bool = True) -> Test:
    """Lai's t e-process, as a yardstick: it is quick, but holds only for normal scores."""

    def test(a: Floats, b: Floats, bets: Bets) -> Floats:
        n, own = a.shape[1], np.array([a.var(axis=1, ddof=1), b.var(axis=1, ddof=1)]) + 1e-12
        variance, freedom = (a - b).var(axis=1, ddof=1) + 1e-12, n - 1
        if not paired:
            variance, freedom = (
                own.sum(axis=0),
                (n - 1) * own.sum(axis=0) ** 2 / (own**2).sum(axis=0),
            )
        t, factors = ((a - b).mean(axis=1) + TOLERANCE) / np.sqrt(variance / n), 0
        for scale in 0.7, 2.0:
            g = 1 + scale**2 * n
            rest = freedom + t**2 / g
            positive = special.stdtr(freedom + 1, t * np.sqrt((1 - 1 / g) * (freedom + 1) / rest))
            factors += ((freedom + t**2) / rest) ** ((freedom + 1) / 2) / np.sqrt(g) * positive
        return np.where(factors >= bets.enough, np.inf, 0)

    return test


class Outcome(NamedTuple):
    """For each study, its runs by player, its order, and its cap; which is 0 if it is open."""

    counts: Floats
    order: Floats
    cap: Floats


def claimed(order: Floats, goal: str) -> tuple[Floats, Floats]:
    """The players ahead and their rivals, as studies × pairs."""
    ahead, behind = np.triu_indices(order.shape[1], 1)
    wanted = (ahead == 0) | (goal == "order")
    return order[:, ahead[wanted]], order[:, behind[wanted]]


def settle(scores: Floats, goal: str, test: Test) -> Outcome:
    """Buy from studies × players × seeds as `st.settle` does, which a test checks."""
    studies, players, most = scores.shape
    counts, bets = np.full((studies, players), 3), Bets(TOLERANCE, goal, players)
    totals, study = scores.cumsum(axis=2), np.arange(studies)[:, None]
    losses, tested_on = np.zeros((2, studies, players, players))
    while True:
        shared = np.minimum(counts[:, :, None], counts[:, None])
        means = np.take_along_axis(totals, shared - 1, 2) / shared
        order = np.argsort(-strengths(means - means.swapaxes(1, 2), shared * (1 - np.eye(players))))
        at = np.broadcast_arrays(study, *claimed(order, goal))
        days = np.where(tested_on[*at] == shared[*at], 0, shared[*at])
        for n in np.unique(days[days > 0]):
            s, a, b = (each[days == n] for each in at)
            losses[s, a, b] = test(scores[s, a, :n], scores[s, b, :n], bets)
            tested_on[s, a, b] = n
        due = np.zeros(counts.shape, bool)
        for who in at[1:]:
            plays = (losses[*at] == 0) & (counts[study, who] == shared[*at]) & (shared[*at] < most)
            due[at[0][plays], who[plays]] = True
        if not due.any():
            return Outcome(counts, order, losses[*at].min(axis=1))
        counts += due


def errors(
    kind: Kind | None, players: int, goal: str, paired: bool, studies: int, most: int = 80
) -> tuple[float, float]:
    """How often the sentence is false, and how often the plain mean disagrees with it.

    The first player is normal, and just over the tolerance ahead of the rest, who are one agent of
    this kind. Without a kind, all pass or fail.
    """
    rng, false, plain = np.random.default_rng(players), 0, 0
    agents, (normal,) = kind or [np.arange(1_000) < 900], made_up()
    for own in agents:
        best = normal + 1.1 * TOLERANCE if kind else np.arange(1_000) < 955
        scores = rng.choice(own, (studies // len(agents), players, most)).astype(float)
        scores[:, 0] = rng.choice(best, scores[:, 0].shape)
        found = settle(scores, goal, betting(paired, None if kind else 1))
        gaps = rng.choice(own, 10**5).astype(float) - rng.choice(best, 10**5)
        for cap in found.cap[(found.cap > 0) & (found.order[:, 0] != 0)]:
            false, plain = false + (np.maximum(gaps, -cap).mean() <= -TOLERANCE), plain + 1
    return false / studies, plain / studies


def chance_at(scores: Floats, goal: str, width: float | None = None) -> float:
    """Of a verdict on all of these studies × players × seeds, asked once."""
    ahead, behind = claimed(np.argsort(-scores.mean(axis=2)), goal)
    study, bets = (
        np.arange(len(scores))[:, None],
        Bets(TOLERANCE, goal, scores.shape[1], width=width),
    )
    gaps = scores[study, ahead] - scores[study, behind]
    return float(bets.loss_allowed(gaps[:, :, None]).all(axis=1).mean())


def plans(kind: Kind, means: Floats, goal: str, n: int, pilots: int) -> tuple[float, float, float]:
    """The share of planned studies that settle, the median plan, and what 80% really needs."""
    rng, sizes = np.random.default_rng(n), np.unique(np.geomspace(3, 400, 16).round()).astype(int)
    settled, planned, needed = [], [], []
    for _ in range(len(kind[:4])):  # fields of players
        field = [kind[place] for place in rng.integers(len(kind), size=len(means))]

        def draw(studies: int, size: int, field: Kind = field) -> Floats:
            return np.stack([rng.choice(own, (studies, size)) for own in field], 1) + means[:, None]

        curve = [0.0]
        while curve[-1] < 0.995 and len(curve) <= len(sizes):
            curve.append(max(curve[-1], chance_at(draw(200, sizes[len(curve) - 1]), goal)))
        known = np.append(2, sizes)[: len(curve)]
        for scores in draw(pilots // len(kind[:4]), n):
            pilot = Pilot(scores.mean(axis=1), *own_spread(scores), np.full(len(means), n))
            planned.append(forecast(pilot, Bets(TOLERANCE, goal, len(means)), 0.8, 0)[0])
            settled.append(np.interp(planned[-1], known, curve))
            needed.append(np.interp(0.8, curve, known))
    ratio = np.median(np.divide(planned, needed))
    return float(np.mean(settled)), float(np.median(planned)), float(ratio)


def report_errors(found: dict[str, Kind]) -> None:
    cases = (2, "winner", True), (2, "winner", False), *itertools.product([8], GOALS, [True, False])
    print("False (the plain mean disagrees), for players, goal and pairing of", *cases)
    for name, kind in (found | {"pass or fail": None}).items():
        cells = []
        for players, goal, paired in cases:
            studies = (2_400 if players == 2 else 480) // (1 if paired else 4)
            false, plain = errors(kind, players, goal, paired, studies, 100 if paired else 30)
            cells.append(f"{false:.1%} ({plain:.1%})")
        print(f"| {name} |", " | ".join(cells), "|", flush=True)


def report_runs(found: dict[str, Kind]) -> None:
    fields = {"two, a tolerance apart": np.array([0.05, 0]), "two, five apart": np.array([0.25, 0])}
    for name in {"normal", "RetailCEO"}.intersection(found):
        for (field, means), goal in [*zip(fields.items(), ["winner"] * 2, strict=True)] + [
            (("eight", EIGHT), goal) for goal in GOALS
        ]:
            cells = []
            for paired, studies in (True, 1_000), (False, 150):
                scores = drawn(found[name], np.random.default_rng(0), studies, len(means), 150)
                scores += means[:, None]
                ours, theirs = (
                    settle(scores, goal, test(paired)).counts.sum(axis=1).mean()
                    for test in (betting, lai)
                )
                cells.append(f"{ours:.0f} against {theirs:.0f}: {ours / theirs:.2f}")
            print(f"| {name}, {field}, {goal} |", " | ".join(cells), "|", flush=True)


def report_plans(found: dict[str, Kind]) -> None:
    fields = (np.array([0.05, 0]), "winner"), (EIGHT, "winner"), (EIGHT, "order")
    for name, (means, goal) in itertools.product(("normal", "RetailCEO"), fields):
        if name in found:
            results = (plans(found[name], means, goal, n, 40) for n in (3, 5, 10))
            cells = (
                f"{share:.0%}, {runs:.0f} runs, {ratio:.1f}×" for share, runs, ratio in results
            )
            print(f"| {name}, {len(means)}, {goal} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    globals()[f"report_{sys.argv[1]}"](kinds(*sys.argv[2:]))
