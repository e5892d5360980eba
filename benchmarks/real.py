"""The kinds of scores on which the statistics are measured, and what sharing seeds saves.

Usage: python -m benchmarks.real FOLDER
The folder holds retailceo.csv and adastop_walker*.csv. Each agent's recorded scores are taken as
its whole population. All kinds are put on the scale of shares, with a usual spread of 0.085.
"""

from __future__ import annotations

import itertools
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import santoto as st
from santoto.stats.samples import Floats

SPREAD, TOLERANCE = 0.085, 0.05
Kind = list[Floats]  # for each agent of that kind, all of its scores, less their mean


def made_up(collapses: float = 0) -> Kind:
    """Normal scores, of which this share loses 0.8."""
    rng = np.random.default_rng(0)
    scores = rng.normal(0, SPREAD, 20_000) - 0.8 * (np.arange(20_000) < 20_000 * collapses)
    return [scores - scores.mean()]


def rescaled(agents: list[Floats]) -> Kind:
    scale = SPREAD / np.median([own.std() for own in agents])
    return [(own - own.mean()) * scale for own in agents]


def kinds(folder: str | Path | None = None) -> dict[str, Kind]:
    """Without the folder, only those that are made up."""
    found = {"normal": made_up(), "a tenth collapse": made_up(0.1), "half collapse": made_up(0.5)}
    if folder:
        retail = pd.read_csv(Path(folder, "retailceo.csv")).query("llm")
        walker = st.read_scores(sorted(Path(folder).glob("adastop_walker*.csv")))
        groups = {
            "RetailCEO": retail.groupby(["player", "difficulty"])["free_cash_flow_inr"],
            "AdaStop": walker.groupby("player")["score"],
        }
        found |= {name: rescaled([x.to_numpy() for _, x in own]) for name, own in groups.items()}
    return found


def drawn(kind: Kind, rng: np.random.Generator, *shape: int) -> Floats:
    """Scores whose last axis is one agent's runs. Each such row has an agent picked at random."""
    whose, scores = rng.integers(len(kind), size=shape[:-1]), np.empty(shape)
    for place, own in enumerate(kind):
        scores[whose == place] = rng.choice(own, scores[whose == place].shape)
    return scores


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
    report_pairing(Path(sys.argv[1], "retailceo.csv"))
