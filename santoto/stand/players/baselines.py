"""The players that need no key. To add one, name it in `PLAYERS`."""

from __future__ import annotations

from typing import Any

from santoto.stand.names import INGREDIENTS, NO_TASK, TASKS
from santoto.stand.players.learner import Learner
from santoto.stand.players.policy import Policy
from santoto.stand.players.reference import Reference
from santoto.stand.players.seat import Seat, present

steady = Policy()
tuned = Policy(markup=1.1, rush_markup=1.8, rush_from=11, rush_until=25, cider=55.0)


def idle(stand: Seat) -> None:
    """Does nothing."""


def random(stand: Seat) -> None:
    """Draws prices, a roster and sometimes an order out of a hat."""
    rng = stand.rng
    prices = {
        name: round(price * rng.uniform(0.5, 2), 2) for name, price in stand.rules.prices.items()
    }
    stand.call("set_prices", {"prices": prices})
    workers = present(stand.call("get_status"))
    if workers and rng.random() < 0.3:
        items = {name: int(rng.integers(6)) for name in INGREDIENTS}
        stand.call("place_order", {"items": items, "workers": [workers.pop()]})
    places = rng.permutation([*TASKS, NO_TASK] * stand.rules.max_per_task).tolist()
    stand.call("assign_workers", {"assignments": dict(zip(workers, places, strict=False))})


def moody(stand: Seat) -> None:
    """The tuned player, with prices that swing with its mood."""
    mood = round(float(stand.rng.lognormal(0, 0.35)), 2)
    tuned._replace(markup=tuned.markup * mood, rush_markup=tuned.rush_markup * mood)(stand)


def forgetful(stand: Seat) -> None:
    """The tuned player, asleep for half of its turns."""
    if stand.rng.random() < 0.5:
        tuned(stand)


class Quitter:
    """The tuned player, who on about one day in six sends everyone home before the rush is over."""

    quit = False

    def __call__(self, stand: Seat) -> None:
        """Play one turn."""
        self.quit = self.quit or (stand.turn < 18 and stand.rng.random() < 0.01)
        if self.quit:
            stand.call("assign_workers", {"assignments": []})
        else:
            tuned(stand)


PLAYERS: dict[str, Any] = {
    "baseline/idle": idle,
    "baseline/random": random,
    "baseline/steady": steady,
    "baseline/tuned": tuned,
    "baseline/reference": Reference(),
    "baseline/learner": Learner,
    "baseline/scripted-moody": moody,
    "baseline/scripted-forgetful": forgetful,
    "baseline/scripted-quitter": Quitter(),
}
