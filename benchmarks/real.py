"""Do the intervals hold on real scores, and what does sharing seeds save there?

Usage: python -m benchmarks.real FOLDER
The folder holds retailceo.csv, adastop_walker*.csv and taubench_gpt4o_airline.csv. Each player's
recorded scores are taken as its whole population, and small studies are drawn from them.
"""

from __future__ import annotations

import itertools
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import santoto as st
from benchmarks.stopping import retail_populations
from santoto.stats.samples import Floats

STUDIES = 500  # for each population


def coverage(population: Floats, n: int, studies: int = STUDIES, **options: Any) -> float:
    """How often the 95% interval of n scores holds the mean. Giving no interval is a miss."""
    scores = np.random.default_rng(n).choice(population, studies * n)
    table = pd.DataFrame({"player": np.arange(studies).repeat(n), "score": scores})
    found = st.stats.intervals(table, "mean", **options)
    truth = population.mean()
    return float(((found["low"] <= truth) & (truth <= found["high"])).mean())


def report_coverage(name: str, populations: list[Floats]) -> None:
    everything = np.concatenate(populations)
    methods: dict[str, dict[str, Any]] = {
        "default": {},
        "percentile bootstrap": {"method": "percentile", "resamples": 999},
        "given bounds": {"bounds": (everything.min(), everything.max())},
    }
    for (method, options), n in itertools.product(methods.items(), (3, 10)):
        found = [coverage(population, n, **options) for population in populations]
        print(f"{name}, {method}, n = {n}: {np.mean(found):.1%}, at worst {min(found):.1%}")


def report_pairing(file: Path) -> None:
    """Runs needed go with the variance of a difference, so this ratio is also one of runs."""
    ratios = []
    for _, runs in pd.read_csv(file).query("llm").groupby("difficulty"):
        scores = runs.pivot(index="seed", columns="player", values="free_cash_flow_inr")
        for a, b in itertools.combinations(scores, 2):
            ratios.append((scores[a] - scores[b]).var() / (scores[a].var() + scores[b].var()))
    low, middle, high = np.quantile(ratios, [0, 0.5, 1])
    print(f"RetailCEO, variance paired ÷ unpaired: median {middle:.2f}, {low:.2f} to {high:.2f}")


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    report_coverage("RetailCEO", list(retail_populations(str(folder / "retailceo.csv"))))
    walker = st.read_scores(sorted(folder.glob("adastop_walker*.csv")))
    report_coverage("AdaStop", [runs.to_numpy() for _, runs in walker.groupby("player")["score"]])
    attempts = pd.read_csv(folder / "taubench_gpt4o_airline.csv")["reward"].to_numpy()
    print("tau-bench:", *(f"n = {n}: {coverage(attempts, n, 2_000):.1%}" for n in (5, 20, 50)))
    report_pairing(folder / "retailceo.csv")
