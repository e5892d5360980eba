"""The sums in a turn's record."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Mapping

from santoto.stand.names import INGREDIENTS, STATION_OF
from santoto.stand.rules import Rules
from santoto.stand.service import TOLERANCE

HALF_A_CENT = 0.005  # two sums of euros that are closer than this are the same


def tidy(amount: float) -> float:
    """An amount without floating-point dust, and whole amounts without `.0`."""
    amount = round(amount, 6)
    return int(amount) if amount == int(amount) else amount


def total(quantities: Mapping[str, float], per_unit: Mapping[str, float]) -> float:
    """The cost or weight of some ingredients."""
    result = 0.0
    for name in INGREDIENTS:
        result += quantities.get(name, 0) * per_unit[name]
    return result


def count(names: Iterable[str]) -> dict[str, int]:
    """How often each name occurs, in a fixed order."""
    return dict(sorted(Counter(names).items()))


def is_used_up(rules: Rules, stock: Mapping[str, float], ingredient: str) -> bool:
    """Whether too little is left for even the smallest portion."""
    portions = [uses[ingredient] for uses in rules.recipes.values() if uses.get(ingredient)]
    return stock[ingredient] + TOLERANCE < min(portions, default=0)


def spare_workers(capacity: Mapping[str, float | None], room: Mapping[str, float]) -> int:
    """Workers on a needed task without whom the same customers would have been served."""
    return sum(
        math.floor(room[STATION_OF[task]] / each + TOLERANCE)
        for task, each in capacity.items()
        if each is not None
    )
