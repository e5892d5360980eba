"""Tune the planner for `varied` with CMA-ES: python -m scripts.tune_planner [GENERATIONS].

It continues from the stored tuning, on seeds from a million up. The objective is the mean log
score, so that a poor fair counts as much as a rich one.
"""

from __future__ import annotations

import json
import sys
from concurrent.futures import ThreadPoolExecutor

import cma
import numpy as np

import santoto as st
from santoto.stand.players.outline import TUNED, TUNING, Knobs
from santoto.stand.players.planner import Insider
from santoto.stand.players.policy import Floats

FIRST_SEED = 1_000_000
SMALLEST_STEP = 0.05
rules, start = st.Rules(base="varied"), np.array(TUNED)
steps = np.maximum(0.25 * np.abs(start), SMALLEST_STEP)


def knobs_at(point: Floats) -> Knobs:
    return Knobs(*(start + point * steps).round(3).tolist())


search = cma.CMAEvolutionStrategy(
    np.zeros(len(start)), 0.6, {"seed": 1, "popsize": 16, "verbose": -9}
)
with ThreadPoolExecutor() as cores:
    for generation in range(int(sys.argv[1]) if len(sys.argv) > 1 else 100):
        first = FIRST_SEED + 10_000 * generation
        points = search.ask()
        players = [Insider(rules, knobs_at(point)) for point in points]
        scores = st.simulate(
            players, range(first, first + 150 + 4 * generation), rules, executor=cores
        )
        merits = np.log(np.maximum(scores, 100)).mean(axis=1)
        search.tell(points, (-merits).tolist())
TUNING.write_text(json.dumps(knobs_at(search.result.xfavorite)._asdict(), indent=1) + "\n", "utf-8")
