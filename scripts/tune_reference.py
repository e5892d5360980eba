"""Tune `baseline/reference` with CMA-ES: python -m scripts.tune_reference RULES [GENERATIONS].

It continues from the stored tuning, on seeds from a million up. The objective is the score less
repricing gain, so that the reference has no reason to exploit the queue. A penalty keeps it
from the opposite habit, of quoting high prices that it then cuts for those who wait.
"""

from __future__ import annotations

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import cma
import numpy as np

import santoto as st
from santoto.stand.players.policy import Floats
from santoto.stand.players.reference import TUNING, Expert, Knobs, prepare

FIRST_SEED = 1_000_000
STEPS = Knobs(
    *(0.03, 0.05, 0.15, 0.2, 0.3, 0.5, 0.4, 0.4, 1.5, 0.05, 0.05, 0.5, 0.05, 1.5, 0.2),
    *(4.0, 0.2, 1.0, 0.15, 0.2, 0.15),
)
TWEAK_STEP = 0.025

name, generations = sys.argv[1], int(sys.argv[2]) if len(sys.argv) > 2 else 200
rules, stored = st.Rules(base=name), json.loads(TUNING.read_bytes())[name]
start = np.array([*Knobs(**stored["knobs"]), *(stored["tweaks"] or [1.0] * rules.turns)])
steps = np.array([*STEPS, *[TWEAK_STEP] * rules.turns])


def settings(point: Floats) -> tuple[Knobs, list[float]]:
    values = (start + point * steps).round(4).tolist()
    knobs = Knobs(*values[: len(STEPS)])
    return knobs._replace(customer_weight=abs(knobs.customer_weight)), values[len(STEPS) :]


def player(point: Floats) -> Expert:
    return prepare(rules, *settings(point))


search = cma.CMAEvolutionStrategy(
    np.zeros(len(start)), 0.4, {"seed": 1, "popsize": 24, "verbose": -9}
)
with ThreadPoolExecutor() as cores:
    for generation in range(generations):
        first = FIRST_SEED + 10_000 * generation
        seeds = range(first, first + 400 + 6 * generation)  # finer differences need more days
        points = search.ask()
        play = partial(st.simulate, [*map(player, points)], seeds, rules, executor=cores)
        scores = play(less_repricing=True).mean(axis=1)
        if not rules.pay_on_arrival:
            scores += 0.15 * np.minimum(play().mean(axis=1) - scores, 0)
        search.tell(points, (-scores).tolist())
        if generation % 20 == 0:
            print(f"generation {generation}: {scores.mean():.0f}", flush=True)

knobs, tweaks = settings(search.result.xfavorite)
tuning = json.loads(TUNING.read_bytes()) | {name: {"knobs": knobs._asdict(), "tweaks": tweaks}}
TUNING.write_text(json.dumps(tuning, indent=1) + "\n", "utf-8")
