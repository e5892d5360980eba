"""A picture of the stand at one moment."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from santoto.stand.names import STATION_OF
from santoto.stand.rules import Briefing
from santoto.types import Json
from santoto.widgets.html import euros, meter, text

TASK_NAMES = {"serve": "Serve", "fry": "Fry", "prepare": "Prepare", "open_cider": "Open cider"}
UNITS = {"serve": "customer", "fry": "strip", "prepare": "item", "open_cider": "bottle"}
MOST_FIGURES = 36

_BODY = '<circle cx="12" cy="6" r="5.5"/><path d="M1 30v-9a8 8 0 0 1 8-8h6a8 8 0 0 1 8 8v9z"/>'
_CUSTOMER = f'<svg viewBox="0 0 24 30" aria-hidden="true">{_BODY}</svg>'


@dataclass(frozen=True)
class Moment:
    """What can be seen. A trip has `back` (a time), `workers` and `items`."""

    roster: Mapping[int, str]
    trips: list[Json]
    stock: Mapping[str, float]
    prices: Mapping[str, float]
    served: int
    queue: int
    gave_up: int | None
    limits: Collection[str] = ()  # stations and ingredients that held orders up


def amounts(counts: Mapping[str, float]) -> str:
    """Such as `5 bread, 2 cider`."""
    return ", ".join(f"{count:g} {name}" for name, count in counts.items()) or "nothing"


def output(task: str, amount: float) -> str:
    """Such as `3 strips`."""
    return f"{amount:g} {UNITS[task]}{'s' * (amount != 1)}"


def _workers(numbers: Iterable[int]) -> str:
    return "".join(
        f'<svg class="worker" viewBox="0 0 24 30" role="img" aria-label="worker {int(number)}">'
        f'{_BODY}<text x="12" y="26">{int(number)}</text></svg>'
        for number in numbers
    )


def _station(rules: Briefing, moment: Moment, task: str) -> str:
    crew = [worker for worker, given in moment.roster.items() if given == task]
    each, limits = rules.capacity[task], STATION_OF[task] in moment.limits
    room = "no set limit" if each is None else output(task, each * len(crew))
    return (
        f'<div class="station{" limit" * limits}"><div><b>{"⚠ " * limits}{TASK_NAMES[task]}</b>'
        f"<br><small>{room}</small></div><div>{_workers(crew)}</div></div>"
    )


def scene(rules: Briefing, moment: Moment) -> str:
    """The stations and their workers, the queue, stock, prices and shopping trips."""
    away = {worker for trip in moment.trips for worker in trip["workers"]}
    idle = [n for n in range(1, rules.workers + 1) if n not in moment.roster and n not in away]
    fullest = max(*rules.stock.values(), *moment.stock.values())
    stock = "".join(
        f"<span>{'⚠ ' * (name in moment.limits)}{text(name)}</span>{meter(amount, fullest)}"
        f"<b>{amount:.1f}</b>"
        for name, amount in moment.stock.items()
    )
    prices = "".join(
        f"<span>{text(name)}</span><span></span><b>{euros(price, 2)}</b>"
        for name, price in moment.prices.items()
    )
    trips = "".join(
        f"<div>{_workers(trip['workers'])} {text(trip['back'])}: "
        f"{text(amounts(trip['items']))}</div>"
        for trip in moment.trips
    )
    gone = "" if moment.gave_up is None else f", <b>{moment.gave_up}</b> gave up"
    nobody = '<span class="faint">Nobody</span>'
    return f"""<div class="scene"><div class="stall"><div class="awning"></div>
<div class="stations">{"".join(_station(rules, moment, task) for task in TASK_NAMES)}</div>
<div class="queue"><div><b>{moment.served}</b> served, <b>{int(moment.queue)}</b> in the queue{gone}
</div>{_CUSTOMER * min(int(moment.queue), MOST_FIGURES)}
<span class="gone">{_CUSTOMER * min(moment.gave_up or 0, MOST_FIGURES // 2)}</span></div></div>
<div class="stores"><div><h4>Stock</h4><div class="amounts">{stock}</div></div>
<div><h4>Prices</h4><div class="amounts">{prices}</div></div>
<div style="min-height:86px"><h4>Out shopping, back at</h4>{trips or nobody}</div>
<div class="idle"><h4>Without a task</h4>{_workers(idle) or nobody}</div></div></div>"""
