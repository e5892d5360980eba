"""The stand as a Gymnasium environment: `gymnasium.make("santoto.gym:Stand-v0", rules="fair")`.

docs/other-agents.md describes the spaces.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from santoto.arguments import checked_seed
from santoto.stand.game import Game
from santoto.stand.names import INGREDIENTS, PRODUCTS, TASKS
from santoto.stand.players import policy
from santoto.stand.players.seat import Seat, carry_out, coming, play_turn, present
from santoto.stand.rules import MAX_PRICE
from santoto.stand.rulesfile import RulesLike
from santoto.stand.service import TOLERANCE
from santoto.types import Json

try:
    import gymnasium
    from gymnasium.spaces import Box, Dict
except ImportError as error:
    raise ImportError('santoto.gym needs Gymnasium: pip install "gymnasium>=1.4"') from error

Numbers = NDArray[np.float32]
Observation = dict[str, Any]  # of Numbers; Gymnasium's type for a Dict space allows no more

MAX_MARKUP = 5  # times the opening price
MAX_UNITS = 10_000  # of an ingredient that weighs next to nothing
# A tighter bound on cash or the queue would give away the size of the market.
UNBOUNDED = float(np.finfo(np.float32).max)


class StandEnv(gymnasium.Env[Observation, Numbers]):
    """A step is a turn, and its reward is the change in cash, in euros."""

    metadata = {"render_modes": ["ansi"], "render_fps": 4}

    def __init__(self, rules: RulesLike = "classic", render_mode: str | None = None) -> None:
        if render_mode not in (None, "ansi"):
            raise ValueError(f'render_mode is "ansi" or None, not {render_mode!r}.')
        self.render_mode = render_mode
        self.game = Game(rules)
        if self.game.rules.varied:
            raise ValueError("A varied fair's notices are words. Use st.open_episode for it.")
        self._told = policy.Told.of(self.game.briefing)
        # What an action of 1 stands for; -1 is always nothing.
        load = self.game.briefing.workers * self._told.carry_kg
        self._most = np.array(
            [min(MAX_MARKUP * max(price, 1), MAX_PRICE) for price in self._told.prices]
            + [min(load / kg, MAX_UNITS) if kg else MAX_UNITS for kg in self._told.weights]
            + [self._told.max_per_task] * len(TASKS)
        )
        self.action_space = Box(-1, 1, self._most.shape)
        self.observation_space = Dict(
            {name: self._space(name, seen.shape) for name, seen in self._observe().items()}
        )

    def _space(self, name: str, shape: tuple[int, ...]) -> Box:
        rules = self.game.briefing
        highs = {"turn": rules.turns, "workers": rules.workers, "crew": rules.workers, "ran_out": 1}
        return Box(-UNBOUNDED if name == "turns_late" else 0, highs.get(name, UNBOUNDED), shape)

    def reset(
        self, *, seed: int | None = None, options: Json | None = None
    ) -> tuple[Observation, Json]:
        """Open the day of this seed, or else of one drawn from the environment's generator."""
        seed = None if seed is None else checked_seed(seed)
        super().reset(seed=seed)
        day = int(self.np_random.integers(2**63)) if seed is None else seed
        self.game = Game(self.game.rules, day)
        return self._observe(), {"score": 0.0}

    def step(self, action: ArrayLike) -> tuple[Observation, float, bool, bool, Json]:
        """Play a turn. `info` has the `score` so far, and the `calls` that the action became."""
        if self.game.done:
            raise gymnasium.error.ResetNeeded("The day is over; call reset.")
        amounts, before, calls = self._amounts(action), self.game.score, []

        def call(name: str, arguments: object) -> Json:
            if not name.startswith("get_"):
                calls.append((name, arguments))
            return self.game.call(name, arguments)

        play_turn(lambda seat: self._act(seat, amounts), self.game, call)
        info = {"score": self.game.score, "calls": calls}
        return self._observe(), round(self.game.score - before, 2), self.game.done, False, info

    def render(self) -> str | None:
        """The turn's report, as a model reads it."""
        return Seat(self.game, self.game.call).report_text if self.render_mode else None

    def action(
        self, prices: Sequence[float], basket: Sequence[int], crew: Sequence[int]
    ) -> Numbers:
        """The action for three prices in euros, three quantities to buy and four headcounts."""
        parts = [_numbers(part) for part in (prices, basket, crew)]
        if [part.shape for part in parts] != [(len(n),) for n in (PRODUCTS, INGREDIENTS, TASKS)]:
            raise ValueError("Give lists of 3 prices, 3 quantities to buy and 4 headcounts.")
        scaled = 2 * np.concatenate(parts) / self._most - 1
        return np.asarray(scaled.clip(-1, 1), np.float32)

    def _amounts(self, action: ArrayLike) -> list[float]:
        scaled = _numbers(action)
        if scaled.shape != self._most.shape or np.isnan(scaled).any():
            raise ValueError(
                f"An action is {len(self._most)} numbers from -1 to 1, not {action!r:.80}."
            )
        return list(map(float, (scaled.clip(-1, 1) + 1) / 2 * self._most))

    def _act(self, seat: Seat, amounts: list[float]) -> None:
        """Staff the tasks, and send as few of the other workers as can carry the shopping."""
        prices = [round(price, 2) for price in amounts[:3]]
        txistorra, bread, cider, *crew = map(round, amounts[3:])
        status, told = seat.call("get_status"), self._told
        spare = max(len(present(status)) - sum(crew), 0)
        basket = policy.basket(told, (txistorra, bread, cider), spare, status["cash"])
        loads = math.ceil((policy.dot(basket, told.weights) - TOLERANCE) / told.carry_kg)
        shoppers = max(loads, 1) if any(basket) else 0
        carry_out(seat, status, prices, basket, shoppers, crew)

    def _observe(self) -> Observation:
        """From the report, the forecast and the two tools that read, as a model would learn it."""
        report, rules = self.game.report, self.game.briefing
        status = self.game.position  # not by `call`, which refuses once the day is over
        forecast = self.game.forecast or {"crowd": 1, "turns_late": 0}
        seen = {
            "turn": self.game.turn,
            "cash": status["cash"],
            "stock": [status["stock"][name] for name in INGREDIENTS],
            "due": coming(status),
            "prices": [status["prices"][name] for name in PRODUCTS],
            "workers": len(present(status)),
            "crew": [len(status["tasks"].get(task, [])) for task in TASKS],
            "queue": report["queue"],
            "gave_up": report["gave_up"],
            "served": _by_product(report["served"]),
            "waiting_for_staff": _by_product(report["waiting_for_staff"]),
            **forecast,
        }
        if rules.report_stock_outs:
            seen["ran_out"] = [name in report["ran_out"] for name in INGREDIENTS]
        if rules.full_reports:
            short = {each["name"]: each["orders"] for each in report["short"]}
            seen["held_up"] = [short.get(name, 0) for name in (*TASKS, *INGREDIENTS)]
        return {name: np.array(value, np.float32, ndmin=1) for name, value in seen.items()}


def _numbers(given: ArrayLike) -> NDArray[np.float64]:
    """As an array, which is empty if they are not numbers."""
    try:
        return np.asarray(given, float)
    except (TypeError, ValueError):
        return np.empty(0)


def _by_product(orders: Mapping[str, int]) -> list[int]:
    """Not by order, since players are not told which orders exist."""
    return [
        sum(count * order.split("+").count(product) for order, count in orders.items())
        for product in PRODUCTS
    ]


gymnasium.register("Stand-v0", entry_point="santoto.gym:StandEnv")
