"""A scripted player's place at the stand."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from santoto.harness.players import no_model
from santoto.stand.game import Game
from santoto.stand.names import INGREDIENTS, PRODUCTS, TASKS
from santoto.stand.prompts import Wording
from santoto.stand.rules import Rules
from santoto.types import Json, Tool, digest

MAX_SCRIPTED_CALLS = 1_000  # in one turn; past this a loop has surely run away


class Briefed(Protocol):
    """What a recorded day tells its player, beyond what the game does."""

    wording: Wording

    @property
    def is_an_agents(self) -> bool: ...
    @property
    def account(self) -> str: ...
    @property
    def tools(self) -> list[Tool]: ...
    def read_prompt(self) -> str: ...


class Seat:
    """What a player function is given each turn: all that a model sees, and no more.

    `turn` counts from 0, `report` is the turn's report and `report_text` the same in words,
    `forecast` the morning's if there is one, `rules` the part of the rules that players are told,
    and `call` uses a tool. `memory` is a dictionary that lasts for one game. The turn ends when the
    function returns. An `Agent` also has `ask`, and a model's `prompt` and `tools`.
    """

    def __init__(
        self,
        game: Game,
        call: Callable[[str, object], Json],
        repeat: int = 0,
        memory: dict[Any, Any] | None = None,
        episode: Briefed | None = None,
        ask: Callable[..., Any] = no_model,
    ) -> None:
        self.turn = game.turn
        self.rules = game.briefing
        self.report = game.report
        self.forecast = game.forecast
        self.memory, self.ask = {} if memory is None else memory, ask
        self._call, self._episode = call, episode
        self._account = episode.account if episode else ""
        self._calls = 0
        self._is_over = lambda: game.turn != self.turn
        self._entropy = (game.seed, repeat, game.turn)

    @property
    def report_text(self) -> str:
        """The report as a model reads it, after any account of another's turns."""
        wording = self._episode.wording if self._episode else Wording(self.rules)
        return self._account + wording.report(self.report)

    @property
    def prompt(self) -> str:
        """The system prompt."""
        return self._told.read_prompt()

    @property
    def tools(self) -> list[Tool]:
        """The tools, as a model is shown them."""
        return self._told.tools

    @property
    def _told(self) -> Briefed:
        if self._episode is None or not self._episode.is_an_agents:
            raise AttributeError("Only an agent has a prompt and tools: pass st.Agent(code, model)")
        return self._episode

    @property
    def done(self) -> bool:
        """Whether this turn has ended."""
        return self._is_over()

    @cached_property
    def rng(self) -> np.random.Generator:
        """Random numbers that differ between repeats, yet come out the same when run again."""
        return np.random.default_rng(int(digest(self._entropy), 16))

    def call(self, name: str, arguments: object = None) -> Json:
        """Use a tool, as `Game.call` does."""
        self._calls += 1
        if self._calls > MAX_SCRIPTED_CALLS:
            raise RuntimeError(f"more than {MAX_SCRIPTED_CALLS:,} calls in one turn")
        if self._is_over():
            return {"ok": False, "error": "This turn has ended; return, and wait for the next."}
        return self._call(name, arguments)


Player = Callable[[Seat], object]


def informed(player: Any, rules: Rules) -> Any:
    """The reference is given the whole rules, as its caveat says. Nobody else is."""
    if hasattr(player, "caveat") and hasattr(player, "knowing"):
        return player.knowing(rules)
    return player


def play_turn(
    player: Player,
    game: Game,
    call: Callable[[str, object], Json],
    repeat: int = 0,
    memory: dict[Any, Any] | None = None,
) -> None:
    """Let a script make its calls without a journal, and end the turn if it did not."""
    informed(player, game.rules)(seat := Seat(game, call, repeat, memory))
    if not seat.done:
        call("end_turn", None)


def play_day(player: Player, game: Game, repeat: int = 0) -> Game:
    """The same for the rest of a game."""
    memory: dict[Any, Any] = {}
    while not game.done:
        play_turn(player, game, game.call, repeat, memory)
    return game


def present(status: Json) -> list[int]:
    """The workers who are not out shopping."""
    on_task = [worker for crew in status["tasks"].values() for worker in crew]
    return sorted(status["no_task"] + on_task)


def coming(status: Json) -> tuple[float, float, float]:
    """How much of each ingredient is on its way."""
    txistorra, bread, cider = (
        float(sum(trip["items"].get(name, 0) for trip in status["deliveries"]))
        for name in INGREDIENTS
    )
    return txistorra, bread, cider


def carry_out(
    seat: Seat,
    status: Json,
    prices: Sequence[float],
    basket: Sequence[int],
    shoppers: int,
    crew: Sequence[int],
) -> None:
    """Turn a decision, given as numbers, into the calls that it needs."""
    wanted = dict(zip(PRODUCTS, prices, strict=True))
    if wanted != seat.call("get_prices")["prices"]:
        seat.call("set_prices", {"prices": wanted})
    workers = present(status)
    if shoppers:
        items = dict(zip(INGREDIENTS, basket, strict=True))
        seat.call("place_order", {"items": items, "workers": workers[-shoppers:]})
        del workers[-shoppers:]
    tasks = [task for task, count in zip(TASKS, crew, strict=True) for _ in range(count)]
    roster = dict(zip(workers, tasks, strict=False))
    before = {worker: task for task, team in status["tasks"].items() for worker in team}
    if roster != {worker: task for worker, task in before.items() if worker in workers}:
        seat.call("assign_workers", {"assignments": roster})
