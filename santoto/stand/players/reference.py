"""The strongest player that we could build. It knows the demand model, never the seed.

At a varied fair it is the planner. Elsewhere it is the expert below, which charges the prices at
which expected demand just fills the room that its crew, its stock and the queue leave, and shops
ahead for the day that it expects. `decide` uses only numbers, so that the kernel compiles it.
"""

from __future__ import annotations

import json
import math
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from santoto.stand.demand import FORECAST_STEPS
from santoto.stand.names import CAUSES, INGREDIENTS, PRODUCTS, Three, portions
from santoto.stand.players import policy
from santoto.stand.players.planner import Insider
from santoto.stand.players.policy import Basket, Crew, Decision, Floats, Told, View, dot
from santoto.stand.players.seat import Seat
from santoto.stand.rules import Rules
from santoto.stand.service import needs_table

TUNING = Path(__file__).with_name("reference.json")  # written by scripts/tune_reference.py
CROWD_LEVELS = 48  # steps of the forecast; more than any rules can reach
GRILL_LEVELS, CIDER_LEVELS = 32, 9
CIDER_STEP = 0.5  # each level adds this share of a bottle's cost; level 2 is the cost itself
# The columns of a price table: three prices, then what one passer-by takes on average.
CUSTOMERS, TXISTORRA, BREAD, CIDER, ITEMS = range(3, 8)
Work = tuple[float, float, float, float]  # a figure for each station


class Reference:
    """`baseline/reference`. Custom rules borrow the tuning of the nearest released ones."""

    caveat = "knows the rules and the demand model, though not the seed"

    def knowing(self, rules: Rules) -> Expert | Insider:
        """The player for these rules."""
        return Insider(rules) if rules.varied else _tuned_for(rules)

    def __call__(self, stand: Seat) -> None:
        """Games call `knowing` instead."""
        raise TypeError("The reference needs the whole rules: pass it to run or simulate by name.")


@cache
def _tuned_for(rules: Rules) -> Expert:
    rules = rules.model_copy(update={"full_reports": False})  # which leave the stand as it is
    tuning = json.loads(TUNING.read_bytes())
    tuned = tuning["fair" if rules.fixed_crowd else "classic"]
    return prepare(rules, Knobs(**tuned["knobs"]), tuned["tweaks"] if rules.name in tuning else [])


class Knobs(NamedTuple):
    """What tuning sets. Amounts of demand are in turns of a full crew's work."""

    customer_weight: float
    fill: float  # the share of capacity to sell
    queue_target: float
    queue_gain: float  # how fast to steer the queue to its target
    slack_ahead: float  # a longer queue is welcome if the next turn will be quiet
    cider_level: float
    cider_scarce: float
    cider_cover: float
    cider_glut: float
    plan_fill: float
    food_cover: float
    food_margin: float
    cider_share: float
    cider_margin: float
    safety: float  # extra stock to have in hand before it is needed
    horizon: float
    least_load: float
    urgent_turns: float
    serve_slack: float
    fry_slack: float
    prepare_slack: float


class Expert(NamedTuple):
    """The reference, prepared for one set of rules. Hours are turns of a usual day."""

    knobs: Knobs
    told: Told
    capacity: Work
    peak_shift: int
    longest_queue: float  # in turns of work; it raises prices no further for a longer one
    market: Floats  # by hour
    segment: Any  # by hour: which price table applies
    tables: Floats
    tweaks: Floats  # by hour: tuned factors on price
    usage: Floats  # by forecast shift, forecast crowd and turn: ingredients used until then

    def __call__(self, stand: Seat) -> None:
        """Play one turn."""
        policy.act(stand, partial(decide, self))


def price_table(rules: Rules, mix: dict[str, float], customer_weight: float) -> Floats:
    """For each cider level and grill level, the prices that earn most, and the demand at them.

    A level is a shadow price: what using a little more of that resource is taken to cost. The
    grill's is charged for each strip, and `customer_weight` times for each customer's staff.
    """
    shares = np.array(list(mix.values()))
    items = np.array([portions(order) for order in mix])
    columns = [CAUSES.index(name) for name in ("server", *INGREDIENTS, "preparer")]
    uses = needs_table(rules, mix).take(columns, axis=1)
    rivals = np.array([rules.rival_prices[product] for product in PRODUCTS])

    scarce = uses[:, 1] + customer_weight * uses[:, 0]
    unit = (shares @ items @ rivals) / max(shares @ scarce, 1e-9)
    grill = (np.geomspace(0.25, 3, GRILL_LEVELS) - 0.25) * unit
    cider = np.arange(CIDER_LEVELS) * CIDER_STEP * rules.costs["cider"]
    food = uses[:, 1] * rules.costs["txistorra"] + uses[:, 2] * rules.costs["bread"]
    costs = food + grill[:, None] * scarce + cider[:, None, None] * uses[:, 3]

    def joining(prices: Floats) -> Floats:
        ratio = np.maximum(prices @ items.T, 1e-6) / (items @ rivals)
        if not rules.fixed_crowd:
            ratio = (prices @ (shares @ items) / (shares @ items @ rivals))[..., None]
        within_reach = (ratio <= rules.max_ratio) | (not rules.fixed_crowd)
        return np.asarray(shares * within_reach / (1 + rules.rivals * ratio**rules.elasticity))

    prices = np.broadcast_to(rivals, (CIDER_LEVELS, GRILL_LEVELS, 3))
    # Where only the mean ticket matters, prices keep the rivals' proportions.
    directions = [np.ones(3), *np.eye(3)] if rules.fixed_crowd else [np.ones(3)]
    for reach in (3.0, 1.5, 1.3, 1.15, 1.07, 1.03, 1.01):
        for direction in directions:
            factors = np.geomspace(1 / reach, reach, 13)[:, None, None, None] ** direction
            tried = prices * factors
            profit = (joining(tried) * (tried @ items.T - costs)).sum(axis=-1)
            prices = np.take_along_axis(tried, profit.argmax(axis=0)[None, ..., None], 0)[0]
    return np.concatenate([prices, joining(prices) @ uses], axis=-1)


def prepare(rules: Rules, knobs: Knobs, tweaks: list[float]) -> Expert:
    """Work out the tables that `decide` looks things up in."""
    hours = range(rules.turns + rules.peak_shift + 1)
    shifts = range(-rules.peak_shift, rules.peak_shift + 1)
    market = np.array([rules.market_at(hour) for hour in hours])
    segment = np.array([rules.segment_at(hour) for hour in hours])
    tables = np.array([price_table(rules, mix.shares, knobs.customer_weight) for mix in rules.mix])
    serve, fry, food, opener = (each or 1e9 for each in rules.capacity.values())

    # The day's plan: sell at the best price, up to what the grill can take.
    wanted = tables[segment, 2, 0][:, TXISTORRA : CIDER + 1] * market[:, None]
    wanted = wanted * (np.arange(CROWD_LEVELS) / FORECAST_STEPS)[:, None, None]
    grill = knobs.plan_fill * fry * min(rules.max_per_task, max(rules.workers - 3, 1))
    sold = wanted * np.minimum(1, grill / np.maximum(wanted[..., :1], 1e-9))
    by_shift = [sold[:, np.maximum(np.arange(rules.turns) - shift, 0)] for shift in shifts]
    usage = np.pad(np.cumsum(by_shift, axis=2), [(0, 0), (0, 0), (1, 0), (0, 0)])

    factors = np.ones(len(hours))
    factors[: len(tweaks)] = tweaks
    # Where the queue pays the new price, answering a huge one in full would be gouging it.
    longest = 1e9 if rules.pay_on_arrival else 1.5
    return Expert(
        knobs=knobs,
        told=Told.of(rules),
        capacity=(serve, fry, food, opener),
        peak_shift=rules.peak_shift,
        longest_queue=longest,
        market=market,
        segment=segment,
        tables=tables,
        tweaks=factors,
        usage=usage,
    )


def used(expert: Expert, view: View, turns: float) -> Three:
    """What the day's plan uses in the next so many turns."""
    crowd = int(view.crowd_forecast * FORECAST_STEPS + 0.5)
    usage, now = expert.usage[view.shift_forecast + expert.peak_shift, crowd], view.turn
    end = min(now + max(turns, 0.0), expert.told.turns - 1e-9)
    whole, part = int(end), end - int(end)
    return (
        usage[whole, 0] * (1 - part) + usage[whole + 1, 0] * part - usage[now, 0],
        usage[whole, 1] * (1 - part) + usage[whole + 1, 1] * part - usage[now, 1],
        usage[whole, 2] * (1 - part) + usage[whole + 1, 2] * part - usage[now, 2],
    )


def shortfall(expert: Expert, view: View, turns: float, rest: Three) -> Three:
    """What must be bought to last so many turns; never more than the `rest` of the day wants."""
    knobs, soon = expert.knobs, used(expert, view, turns)
    spare = 1 + knobs.safety
    txistorra = min(soon[0] * spare, rest[0] * knobs.food_cover + knobs.food_margin)
    bread = min(soon[1] * spare, rest[1] * knobs.food_cover + 2 * knobs.food_margin)
    cider = min(soon[2] * spare, rest[2] * knobs.cider_share + knobs.cider_margin)
    return (
        max(0.0, txistorra - view.stock[0] - view.due[0]),
        max(0.0, bread - view.stock[1] - view.due[1]),
        max(0.0, cider - view.stock[2] - view.due[2]),
    )


def workload(told: Told, task: int, work: float, workers: int) -> float:
    """A station's work for each of its workers; none if it is not needed, or is full."""
    if not told.needed[task] or workers >= told.max_per_task:
        return 0.0
    return work / (workers + 0.01)


def crew_for(told: Told, work: Work, workers: int) -> Crew:
    """Give each worker in turn to the station with the most work for each of its hands."""
    serve = fry = food = opener = 0
    for _ in range(min(workers, 4 * told.max_per_task)):
        serving = workload(told, 0, work[0], serve)
        frying = workload(told, 1, work[1], fry)
        preparing = workload(told, 2, work[2], food)
        opening = workload(told, 3, work[3], opener)
        most = max(serving, frying, preparing, opening)
        if most <= 0:
            break
        if frying == most:
            fry += 1
        elif serving == most:
            serve += 1
        elif preparing == most:
            food += 1
        else:
            opener += 1
    return serve, fry, food, opener


def hands(told: Told, work: Work) -> int:
    """The workers that the stations' work calls for."""
    count = 0
    for task in range(4):
        count += told.needed[task] * max(1, min(told.max_per_task, math.ceil(work[task])))
    return count


def shopping(expert: Expert, view: View, spare: int, rest: Three) -> tuple[Basket, int]:
    """The basket and its carriers. Spare hands stock up; a busy one goes only if it is urgent."""
    knobs, told = expert.knobs, expert.told
    if view.turn + told.trip_turns >= told.turns:
        return (0, 0, 0), 0
    weight = dot(shortfall(expert, view, knobs.horizon, rest), told.weights)
    urgent = dot(shortfall(expert, view, knobs.urgent_turns, rest), told.weights)
    shoppers = min(spare, math.ceil(weight / told.carry_kg - knobs.least_load))
    if urgent > 1.5 and spare >= 0:
        shoppers = max(shoppers, 1)
    shoppers = min(shoppers, view.workers)
    if shoppers <= 0:
        return (0, 0, 0), 0
    # Look as far ahead as they can carry, so that what runs out first is bought first.
    near, far = 0.0, max(knobs.horizon, knobs.urgent_turns)
    if weight > shoppers * told.carry_kg:
        for _ in range(5):
            middle = (near + far) / 2
            if dot(shortfall(expert, view, middle, rest), told.weights) > shoppers * told.carry_kg:
                far = middle
            else:
                near = middle
    txistorra, bread, cider = shortfall(expert, view, far, rest)
    items = policy.basket(told, (txistorra + 0.5, bread + 0.5, cider + 0.5), shoppers, view.cash)
    return items, shoppers if sum(items) else 0


def cider_level(expert: Expert, view: View, rest: Three) -> int:
    """How dear to treat cider: more if it is about to run out, less if it will be left over."""
    knobs, soon = expert.knobs, used(expert, view, 2.0)[2]
    scarce = max(0.0, knobs.cider_cover - (view.stock[2] + view.due[2] / 2) / (soon + 0.5))
    glut = max(0.0, (view.stock[2] + view.due[2]) / (rest[2] + 0.5) - 1)
    level = knobs.cider_level + 4 * knobs.cider_scarce * scarce - knobs.cider_glut * glut
    return int(max(0.0, min(level + 0.5, CIDER_LEVELS - 1)))


def prices_within(table: Floats, most_people: float, most_strips: float) -> Three:
    """The lowest prices, between two grill levels, at which a passer-by takes no more than this."""
    level, over, before = 0, 0.0, 0.0
    for level in range(GRILL_LEVELS):
        before = over
        over = max(table[level, CUSTOMERS] / most_people, table[level, TXISTORRA] / most_strips)
        if over <= 1:
            break
    high, low = table[level], table[max(level - 1, 0)]
    back = (1 - over) / (before - over) if level and over <= 1 else 0.0
    return (
        high[0] * (1 - back) + low[0] * back,
        high[1] * (1 - back) + low[1] * back,
        high[2] * (1 - back) + low[2] * back,
    )


def decide(expert: Expert, view: View) -> Decision:
    """This turn's prices, shopping and crew."""
    knobs, told, each = expert.knobs, expert.told, expert.capacity
    hour, rest = max(view.turn - view.shift_forecast, 0), used(expert, view, float(told.turns))
    market = max(expert.market[hour] * view.crowd_forecast, 1e-9)
    table = expert.tables[expert.segment[hour], cider_level(expert, view, rest)]

    # The work that the best price would bring, as far as a full grill could feed it.
    joiners, txistorra, bread = table[0, CUSTOMERS], table[0, TXISTORRA], table[0, BREAD]
    strips, items = max(txistorra / joiners, 1e-9), max(table[0, ITEMS] / joiners, 1e-9)
    fullest = told.max_per_task * each[1] / strips
    people = min(joiners * market + view.queue, fullest) + 1e-3
    work = (
        people / each[0] + knobs.serve_slack,
        people * strips / each[1] + knobs.fry_slack,
        people * items / each[2] + knobs.prepare_slack,
        people * table[0, CIDER] / joiners / each[3] + 0.1,
    )
    order, shoppers = shopping(expert, view, view.workers - hands(told, work), rest)
    crew = crew_for(told, work, view.workers - shoppers)

    # Room for new customers, in strips and in people, after steering the queue to its target.
    next_turn = expert.market[hour + 1] * view.crowd_forecast * joiners
    target = knobs.queue_target + knobs.slack_ahead * max(0.0, 1 - next_turn / fullest)
    wanted_queue = target * fullest if view.turn + 1 < told.turns else 0.0
    steer = knobs.queue_gain * (min(view.queue, expert.longest_queue * fullest) - wanted_queue)
    serving = max(crew[0], 1 - told.needed[0]) * each[0]
    preparing = max(crew[2], 1 - told.needed[2]) * each[2] / items
    grill = min(max(crew[1], 1 - told.needed[1]) * each[1], view.stock[0] + view.due[0])
    if bread:
        grill = min(grill, (view.stock[1] + view.due[1]) * txistorra / max(bread, 1e-9))
    most_people = max(min(serving, preparing) * knobs.fill - steer, 0.1) / market
    most_strips = max(grill * knobs.fill - steer * strips, 0.01) / market
    prices = prices_within(table, most_people, most_strips)
    return policy.marked_up(prices, expert.tweaks[hour]), order, shoppers, crew
