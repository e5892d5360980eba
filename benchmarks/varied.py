"""Can `varied` be memorised, and is its reference a ceiling?

Usage: python -m benchmarks.varied [shares ceiling exploits divisor]
Whatever is chosen here is chosen on seeds from 10,000 up, and scored on seeds 0 to 499.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from itertools import combinations

import cma
import numpy as np

import santoto as st
from benchmarks.exploits import ODD
from santoto.stand.analysis.simulation import futures
from santoto.stand.analysis.yardstick import SHARES, worth
from santoto.stand.players.policy import Floats
from santoto.stand.players.reference import Reference
from santoto.stand.players.seat import Seat, play_day

UNSEEN, TUNING = range(500), range(10_000, 10_300)
POLICY = np.array([1.3, 1.8, 12, 28, 30, 60, 30, 12])  # where the optimiser starts
POLICY_STEPS = np.array([0.3, 0.4, 4, 4, 12, 24, 14, 5])


def share(player: object, seeds: Sequence[int], rules: str = "varied") -> float:
    """The mean share of the reference's score."""
    scores, best = st.simulate([player, "baseline/reference"], seeds, rules)
    return float((scores / best).mean())


def recorded_plan(seed: int, rules: str) -> Callable[[Seat], None]:
    """A player that repeats the reference's calls on one day, without looking."""
    game, calls = st.Game(rules, seed), []

    def note(name: str, arguments: object) -> dict[str, object]:
        calls.append((game.turn, name, arguments))
        return make(name, arguments)

    make, game.call = game.call, note
    play_day(Reference(), game)

    def replay(stand: Seat) -> None:
        for turn, name, arguments in calls:
            if turn == stand.turn and not name.startswith("get_"):
                stand.call(name, arguments)

    return replay


def best_plan(rules: str, candidates: int) -> Callable[[Seat], None]:
    """Of so many recorded days, the one that travels best."""
    plans = [recorded_plan(seed, rules) for seed in TUNING[-candidates:]]
    finalists = sorted(plans, key=lambda plan: -share(plan, TUNING[:10], rules))[:5]
    return max(finalists, key=lambda plan: share(plan, TUNING[:60], rules))


def best_policy(merit: Callable[[st.Policy], float], evaluations: int) -> st.Policy:
    """Found by CMA-ES, from the best of several levels of price."""

    def policy(point: Floats) -> st.Policy:
        numbers = np.maximum(POLICY + point * POLICY_STEPS, 0.1).tolist()
        return st.Policy(*numbers[:2], *map(round, numbers[2:4]), *numbers[4:])

    starts = [np.array([level, level, 0, 0, 0, 0, 0, 0.0]) for level in range(-2, 7)]
    start = max(starts, key=lambda point: merit(policy(point)))
    search = cma.CMAEvolutionStrategy(start, 1, {"seed": 1, "verbose": -9})
    while search.countevals < evaluations:
        points = search.ask()
        search.tell(points, [-merit(policy(point)) for point in points])
    return policy(search.result.xfavorite)


def policy_against_reference(seed: int, evaluations: int = 300) -> float:
    """The expected score of a Policy chosen for this one fair, as a share of the reference's."""
    game = st.Game("varied", seed)

    def expected(player: object, crowds: range) -> float:
        return float(futures(game, player, crowds)[0].mean())

    policy = best_policy(lambda each: expected(each, range(12)), evaluations)
    fresh = range(1_000, 1_200)
    return expected(policy, fresh) / expected(Reference(), fresh)


def report_shares() -> None:
    best = st.simulate("baseline/reference", TUNING, "varied")
    policy = best_policy(lambda each: (st.simulate(each, TUNING, "varied") / best).mean(), 800)
    players = {
        "the best recorded plan of 100": best_plan("varied", 100),
        f"the best Policy, {policy}": policy,
        "baseline/tuned": "baseline/tuned",
        "baseline/learner": st.Learner,
        "the learner, deaf to notices": st.Learner(deaf=True),
    }
    for name, player in players.items():
        print(f"{name}: {share(player, UNSEEN):.1%}", flush=True)
    for rules in ("classic", "fair"):
        print(f"such a plan under {rules}: {share(best_plan(rules, 100), UNSEEN, rules):.1%}")


def report_ceiling() -> None:
    shares = np.array([policy_against_reference(seed) for seed in UNSEEN[:200]])
    print(f"A Policy for one fair wins on {(shares > 1).sum()} of {len(shares)}; ", end="")
    print(f"its median share is {np.median(shares):.0%}, and its best {shares.max():.0%}")
    scores = st.simulate("baseline/reference", range(100_000), "varied")
    print(f"The reference on 100,000 fairs: mean {scores.mean():,.0f}, ", end="")
    print(f"from {scores.min():,.0f} to {scores.max():,.0f}", flush=True)


def report_exploits() -> None:
    for name, odd in ODD.items():
        print(f"{name}: {share(odd, UNSEEN[:50]):.0%}", flush=True)

    def meddled(point: Floats, seed: int) -> float:
        """The reference's share, with a free factor on each price in a cycle of four turns."""
        factors, game = np.exp(np.clip(point, -5, 3)).reshape(-1, 3), st.Game("varied", seed)
        reference = Reference().knowing(game.rules)

        def player(stand: Seat) -> None:
            reference(stand)
            prices = stand.call("get_prices")["prices"]
            changed = np.array([*prices.values()]) * factors[stand.turn % len(factors)]
            stand.call("set_prices", {"prices": dict(zip(prices, changed.round(2), strict=True))})

        return play_day(player, game).score / st.simulate("baseline/reference", seed, "varied")[0]

    def mean_share(point: Floats, seeds: Sequence[int]) -> float:
        return float(np.mean([meddled(point, seed) for seed in seeds]))

    for name, start in (("level", np.zeros(12)), ("see-saw", np.tile([-0.7] * 3 + [1.0] * 3, 2))):
        search = cma.CMAEvolutionStrategy(start, 0.3, {"seed": 1, "verbose": -9})
        while search.countevals < 200:
            points = search.ask()
            search.tell(points, [-mean_share(point, TUNING[:4]) for point in points])
        found = mean_share(search.result.xfavorite, UNSEEN[:100])
        print(f"the optimiser, from {name} prices: {found:.1%}", flush=True)


def report_divisor() -> None:
    """Games needed go with the variance of a gap, so these ratios are also those of games."""
    players = {
        "learner": st.Learner,
        "deaf": st.Learner(deaf=True),
        "tuned": "baseline/tuned",
        "steady": "baseline/steady",
    }
    seeds, rules = UNSEEN[:150], st.Rules(base="varied")
    best, *scores = st.simulate(["baseline/reference", *players.values()], seeds, rules)
    expected = np.array([worth(rules, seed) for seed in seeds])
    for (a, first), (b, second) in combinations(zip(players, scores, strict=True), 2):
        same_day, usual = (
            ((first / each).clip(*SHARES) - (second / each).clip(*SHARES)).var()
            for each in (best, expected)
        )
        unclipped = ((first - second) / best).var()
        print(
            f"{a} against {b}: SD {100 * usual**0.5:.0f} points; variance {usual / same_day:.2f} "
            f"of that by the same day's score, and {usual / unclipped:.2f} of that unclipped"
        )
    for name, own in ("reference", best), ("learner", scores[0]):
        print(f"{name}: {(own / expected > SHARES[1]).mean():.1%} of games pass {SHARES[1]}")


if __name__ == "__main__":
    for part in sys.argv[1:] or ["shares", "ceiling", "exploits", "divisor"]:
        globals()[f"report_{part}"]()
