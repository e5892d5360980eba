"""The fair that a seed draws: its figures, its crowd through the day, and what happens.

All of it is plain arithmetic on a generator of its own. So a seed gives the same fair under any
version of NumPy, no journal need hold it, and the kernel compiles it as it is.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from santoto.stand.names import INGREDIENTS, PRODUCTS, TASKS, Three
from santoto.types import Json

# A schedule has a row for each turn, and these columns.
CROWD = 0  # passers-by
CAPACITY = 1  # of one worker, for each of the four tasks; 0 if it is not needed
RIVALS = 5  # their price for each of the three products
SUPPLY = 8  # for each of the three ingredients, 1 if it can be bought
COLUMNS = 11

# An event multiplies the columns from FIRST to LAST by a factor, from one turn until another.
KIND, ANNOUNCED, START, END, FIRST, LAST, FACTOR = range(7)
TROUBLES = ("shortage", "concert", "rain", "grill", "rivals")
KINDS = (*TROUBLES, "dancers", "pig", "speech", "lost_property")  # these four are idle talk
SHORTAGE, CONCERT, RAIN, GRILL, PRICE_CUT, IDLE_TALK = range(6)
EVENTS = 9
MOST_CROWD = 6  # times a usual fair's peak: a large one's, as a concert lets out

# Each customer who gives up adds 1 to a grudge, which fades. At GRUDGE_HALF, half stay away.
GRUDGE_KEPT = 0.95
GRUDGE_HALF = 10.0


class Figures(NamedTuple):
    """What stays the same all day. As the rules give them, they are a usual fair's."""

    cash: float
    stock: Three
    costs: Three
    capacity: tuple[float, float, float, float]
    rival_prices: Three
    elasticity: Three  # by product
    peak_crowd: float
    peak_turn: int

    def as_fields(self) -> Json:
        """Those that are fields of the rules, in the form that they have there."""
        return {
            "cash": self.cash,
            "stock": dict(zip(INGREDIENTS, self.stock, strict=True)),
            "costs": dict(zip(INGREDIENTS, self.costs, strict=True)),
            "capacity": _by_task(self.capacity),
            "rival_prices": dict(zip(PRODUCTS, self.rival_prices, strict=True)),
        }


def _by_task(capacity: Any) -> dict[str, float | None]:
    return {task: float(each) or None for task, each in zip(TASKS, capacity, strict=True)}


class Fair:
    """One seed's fair. `schedule` is before its `events`, and `actual` after them."""

    def __init__(self, seed: int, usual: Figures, turns: int) -> None:
        self.figures = draw_figures(seed, usual, turns)
        self.forecast = draw_forecast(seed, self.figures, turns)
        self.schedule, self.events = np.empty((turns, COLUMNS)), np.empty((EVENTS, FACTOR + 1))
        draw_day(seed, self.figures, self.schedule, self.events)
        self.actual = self.schedule.copy()
        announce(self.actual, self.events, 0, turns)

    def capacity(self, turn: int) -> dict[str, float | None]:
        """What one worker can do in a turn, by task."""
        return _by_task(self.actual[turn, CAPACITY:RIVALS])

    def rival_prices(self, turn: int) -> dict[str, float]:
        """What the rivals charge in a turn."""
        return dict(zip(PRODUCTS, self.actual[turn, RIVALS:SUPPLY].tolist(), strict=True))

    def sold_out(self, turn: int) -> list[str]:
        """The ingredients that cannot be bought in a turn."""
        supply = self.actual[turn, SUPPLY:]
        return [name for name, is_sold in zip(INGREDIENTS, supply, strict=True) if not is_sold]

    def notices(self, first_turn: int, last_turn: int) -> list[Json]:
        """The events announced in these turns and not over by the last, as players are told."""
        found = []
        for kind, announced, start, end, first, _, factor in self.events.tolist():
            if first_turn <= announced <= last_turn < end:
                notice = {"kind": KINDS[int(kind)], "from_turn": int(start), "until_turn": int(end)}
                if kind == SHORTAGE:
                    notice["item"] = INGREDIENTS[int(first) - SUPPLY]
                elif kind < IDLE_TALK:
                    notice["factor"] = factor
                found.append(notice)
        return sorted(found, key=lambda notice: (notice["from_turn"], notice["kind"]))


def uniform(seed: int, place: int, low: float, high: float) -> float:
    """A seed's number for one purpose. No product here passes 2**63."""
    bits = seed % 2**31
    for extra in (seed // 2**31 % 2**31, place, 1, 2):
        bits = ((bits ^ (bits >> 15)) * 739_982_445 + extra * 695_872_825 + 12_345) % 2**31
    return low + (high - low) * (bits ^ (bits >> 16)) / 2**31


def whole(seed: int, place: int, low: int, high: int) -> int:
    """The same among whole numbers, with both ends included."""
    return low + int(uniform(seed, place, 0, high - low + 1))


def rounded(value: float, steps: int) -> float:
    """To the nearest of so many steps in a unit."""
    return math.floor(value * steps + 0.5) / steps


def varied(seed: int, place: int, usual: Three, low: float, high: float, steps: int) -> Three:
    """Each of three figures times a factor of its own."""
    return (
        rounded(usual[0] * uniform(seed, place, low, high), steps),
        rounded(usual[1] * uniform(seed, place + 1, low, high), steps),
        rounded(usual[2] * uniform(seed, place + 2, low, high), steps),
    )


def draw_capacity(seed: int, usual: Figures, task: int) -> float:
    """One station is the bottleneck."""
    is_slow = whole(seed, 20, 0, 3) == task
    factor = uniform(seed, 21, 0.3, 0.45) if is_slow else uniform(seed, 22 + task, 0.85, 1.6)
    if usual.capacity[task] == 0:
        return 0.0
    if task == 1:  # strips, where the rest are customers or items
        return max(rounded(usual.capacity[task] * factor, 10), 0.1)
    return max(rounded(usual.capacity[task] * factor, 1), 1.0)


def draw_figures(seed: int, usual: Figures, turns: int) -> Figures:
    """A dear town has dear ingredients too, so that every fair can pay."""
    level = 0.6 + 1.6 * uniform(seed, 0, 0, 1) ** 2
    cost = math.sqrt(level)
    prices = varied(seed, 1, usual.rival_prices, 0.8 * level, 1.25 * level, 10)
    return Figures(
        rounded(usual.cash * cost * uniform(seed, 4, 0.6, 1.6), 1),
        varied(seed, 5, usual.stock, 0.5, 1.5, 1),
        varied(seed, 8, usual.costs, 0.7 * cost, 1.4 * cost, 20),
        (
            draw_capacity(seed, usual, 0),
            draw_capacity(seed, usual, 1),
            draw_capacity(seed, usual, 2),
            draw_capacity(seed, usual, 3),
        ),
        (max(prices[0], 0.1), max(prices[1], 0.1), max(prices[2], 0.1)),
        varied(seed, 11, usual.elasticity, 0.6, 1.6, 10),
        rounded(usual.peak_crowd * uniform(seed, 14, 0.55, 1.45), 1),
        int(turns * uniform(seed, 15, 0.3, 0.75)),
    )


def draw_forecast(seed: int, figures: Figures, turns: int) -> tuple[float, int]:
    """Of the peak's crowd and turn. It is off by up to a fifth, and by two turns."""
    crowd = 10 * rounded(figures.peak_crowd * uniform(seed, 16, 0.8, 1.2) / 10, 1)
    return crowd, max(0, min(figures.peak_turn + whole(seed, 17, -2, 2), turns - 1))


def crowd_shape(distance: Any, width: Any, quiet: Any) -> Any:
    """The crowd as a share of the peak's, so many turns from it."""
    return quiet + (1 - quiet) / (1 + (distance / width) ** 2) ** 2


def draw_day(seed: int, figures: Figures, schedule: Any, events: Any) -> None:
    """Fill in the schedule and the events."""
    turns = len(schedule)
    width, quiet = turns * uniform(seed, 18, 0.15, 0.4), uniform(seed, 19, 0.08, 0.22)
    for turn in range(turns):
        share = crowd_shape(float(turn - figures.peak_turn), width, quiet)
        schedule[turn, CROWD] = rounded(figures.peak_crowd * share, 100)
        for task in range(4):
            schedule[turn, CAPACITY + task] = figures.capacity[task]
        for item in range(3):
            schedule[turn, RIVALS + item] = figures.rival_prices[item]
            schedule[turn, SUPPLY + item] = 1.0
    # Every day has a shortage and a concert, three of the four other troubles, and idle talk.
    spared = whole(seed, 30, 0, 3)
    for place in range(EVENTS):
        if place > 5:
            kind = IDLE_TALK + (place + spared) % 4
        elif place - 2 == spared:
            kind = IDLE_TALK + (1 + spared) % 4
        else:
            kind = (SHORTAGE, CONCERT, RAIN, GRILL, PRICE_CUT, SHORTAGE)[place]
        draw_event(seed, 40 + 10 * place, kind, turns, events[place])


def draw_event(seed: int, place: int, kind: int, turns: int, event: Any) -> None:
    """Its times are drawn for a day of 40 turns, and scaled."""
    start, length = whole(seed, place, 7, 33), whole(seed, place + 1, 4, 8)
    warning = whole(seed, place + 2, 2, 6)
    first, last, factor = CROWD, CROWD, 1.0
    if kind == SHORTAGE:
        start, length = whole(seed, place, 7, 24), whole(seed, place + 1, 7, 12)
        first = last = SUPPLY + (whole(seed, 31, 0, 2) + place // 10) % 3  # never one item twice
        factor = 0.0
    elif kind == CONCERT:
        length, factor = whole(seed, place + 1, 3, 4), float(whole(seed, place + 3, 3, 4))
    elif kind == RAIN:
        factor = whole(seed, place + 3, 2, 4) / 10
    elif kind == GRILL:
        first, last, factor, warning = CAPACITY + 1, CAPACITY + 1, 0.5, 0
    elif kind == PRICE_CUT:
        first, last, factor, warning = RIVALS, RIVALS + 2, whole(seed, place + 3, 7, 8) / 10, 0
    event[KIND], event[FIRST], event[LAST], event[FACTOR] = kind, first, last, factor
    event[ANNOUNCED], event[START] = (start - warning) * turns // 40, start * turns // 40
    event[END] = min(max((start + length) * turns // 40, event[START] + 1), turns)


def announce(schedule: Any, events: Any, first_turn: int, last_turn: int) -> bool:
    """Apply the events announced in these turns, both included, and say whether any matters."""
    matters = False
    for place in range(len(events)):
        event = events[place]
        if first_turn <= event[ANNOUNCED] <= last_turn and event[FACTOR] != 1:
            matters = True
            for turn in range(int(event[START]), int(event[END])):
                for column in range(int(event[FIRST]), int(event[LAST]) + 1):
                    schedule[turn, column] *= event[FACTOR]
                    if event[FIRST] == RIVALS:
                        schedule[turn, column] = rounded(schedule[turn, column], 100)
    return matters


def goodwill(grudge: float) -> float:
    """The share of those who would join that word of mouth has not put off."""
    return rounded(1 / (1 + grudge / GRUDGE_HALF), 100)


def order_elasticity(portions: Any, elasticity: Three, prices: Three) -> float:
    """An order is as sensitive to price as its products, weighted by their usual prices."""
    weighted = worth = 0.0
    for product in range(3):
        weighted += portions[product] * (elasticity[product] * prices[product])
        worth += portions[product] * prices[product]
    return weighted / worth
