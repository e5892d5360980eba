"""One day at the stand, played through six tools."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from santoto.arguments import checked_seed
from santoto.stand import service, tools
from santoto.stand.demand import Crowd, Outlook, bill
from santoto.stand.fair import GRUDGE_KEPT, Fair, goodwill
from santoto.stand.names import INGREDIENTS, NO_TASK, STATIONS
from santoto.stand.rules import Briefing, Rules
from santoto.stand.rulesfile import RulesLike, as_rules
from santoto.stand.service import TOLERANCE, Customer, count, tidy, total
from santoto.stand.tools import Refusal
from santoto.types import Json


@dataclass(frozen=True)
class Trip:
    """Workers out shopping, and what they will bring back."""

    due: int
    workers: list[int]
    items: dict[str, int]


class Game:
    """One day at the stand, played by calling its tools. Nothing is saved.

    - `rules` is `"classic"`, `"fair"`, `"varied"`, a YAML file or a `Rules`.
    - `seed` fixes the customers.
    - `arrivals` replaces the first turns' customers, with a list of their orders for each turn.
    - `day_seed` takes the kind of day, such as the size of its crowd, from another seed.

    >>> game = Game(rules="classic", seed=42)
    >>> game.call("assign_workers", {"assignments": {1: "serve", 2: "fry"}})["ok"]
    True
    >>> game.call("end_turn")
    {'ok': True}
    >>> game.turn, game.done
    (1, False)

    `turn` counts from 0. `cash`, `stock`, `prices`, `roster` and `queue` are as they stand, and
    `history` holds a record of each turn played.
    """

    def __init__(
        self,
        rules: RulesLike = "classic",
        seed: int = 42,
        arrivals: Sequence[list[str]] = (),
        day_seed: int | None = None,
    ) -> None:
        self.seed = checked_seed(seed)
        self.day_seed = self.seed if day_seed is None else checked_seed(day_seed)
        self.rules = as_rules(rules).on(self.day_seed)
        self.turn = 0
        self.grudge = 0.0  # of those who gave up at a varied fair
        self.cash = self.rules.cash
        self.stock = dict(self.rules.stock)
        self.prices = dict(self.rules.prices)
        self.roster: dict[int, str] = {}
        self.trips: list[Trip] = []
        self.queue: list[Customer] = []
        self.history: list[Json] = []
        self._crowd = Crowd(self.rules, self.seed)
        if self.day_seed != self.seed:
            self._crowd.outlook = Crowd(self.rules, self.day_seed).outlook
        self._needs = {order: service.needs(self.rules, order) for order in self.rules.orders}
        if not isinstance(arrivals, Sequence) or set().union(*arrivals) - self._needs.keys():
            orders = ", ".join(self._needs)
            raise ValueError(f"arrivals is a list of orders for each turn, out of: {orders}.")
        self._recorded_arrivals = arrivals

    def __repr__(self) -> str:
        clock = "closed" if self.done else self.rules.time(self.turn)
        return f"<Game {self.rules.name}, seed {self.seed}, {clock}, cash €{self.cash:,.2f}>"

    @property
    def done(self) -> bool:
        """Whether the day is over."""
        return self.turn >= self.rules.turns

    @property
    def score(self) -> float:
        """The cash in hand less the opening cash, in euros."""
        return round(self.cash - self.rules.cash, 2)

    @cached_property
    def briefing(self) -> Briefing:
        """The part of the rules that the player is told, as a copy that is safe to edit."""
        return self.rules.briefing

    @property
    def away(self) -> dict[int, int]:
        """The workers who are out shopping, each with the turn in which they will be back."""
        return {worker: trip.due for trip in self.trips for worker in trip.workers}

    @property
    def capacity(self) -> Mapping[str, float | None]:
        """What one worker can do in this turn, by task. `None` means that it needs nobody."""
        if not self.rules.fair or self.done:
            return self.rules.capacity
        return self.rules.fair.capacity(self.turn)

    @property
    def outlook(self) -> Outlook:
        """The kind of day that it really is, which players are not told."""
        return self._crowd.outlook

    @property
    def forecast(self) -> Json | None:
        """The morning's forecast, or `None` under rules that give none, such as `classic`.

        `crowd` is its size against a usual day's, and `turns_late` is how late it comes.
        """
        forecast = {"crowd": self.outlook.crowd_forecast, "turns_late": self.outlook.shift_forecast}
        return forecast if self.rules.days_differ else None

    @property
    def report(self) -> Json:
        """What the player is told as a turn starts: the time, the queue, and the last turn's sales.

        Only under `full_reports` does it also hold the cash, stock, tasks and prices.
        """
        report = report_after(self.rules, self.history, self.forecast)
        if self.rules.full_reports:
            report |= self.position
        return report

    @property
    def position(self) -> Json:
        """The cash, stock, deliveries, tasks and prices, as the two `get_` tools give them."""
        return self._holdings() | self._get_prices(None)

    def call(self, name: str, arguments: object = None) -> Json:
        """Use a tool, and return its result as a dictionary.

        The tools are `get_status`, `get_prices`, `set_prices`, `place_order`, `assign_workers`
        and `end_turn`. `arguments` is a mapping or JSON text. A wrong call raises nothing and
        changes nothing, and its result is `{"ok": False, "error": ...}`.
        """
        try:
            if self.done:
                raise Refusal("The day is over; no more calls can be made.")
            tool, parsed = tools.parse(name, arguments)
            return {"ok": True, **getattr(self, f"_{tool}")(parsed)}
        except Refusal as refusal:
            return {"ok": False, "error": str(refusal)}

    def _get_status(self, _: object) -> Json:
        status = self._holdings()
        if fair := self.rules.fair:
            status["today"] = _today(self.rules, fair) | {"notices": fair.notices(0, self.turn)}
        return status

    def _holdings(self) -> Json:
        tasks: dict[str, list[int]] = {}
        for worker, task in self.roster.items():
            tasks.setdefault(task, []).append(worker)
        return {
            "cash": round(self.cash, 2),
            "stock": {name: tidy(amount) for name, amount in self.stock.items()},
            "deliveries": [self._describe(trip) for trip in self.trips],
            "tasks": tasks,
            "no_task": self._idle(),
        }

    def _get_prices(self, _: object) -> Json:
        return {"prices": dict(self.prices)}

    def _set_prices(self, arguments: tools.SetPrices) -> Json:
        self.prices.update((row.product, row.price) for row in arguments.prices)
        return {}

    def _place_order(self, arguments: tools.PlaceOrder) -> Json:
        rules, workers = self.rules, arguments.workers
        if not workers:
            raise Refusal("Name at least one worker to go shopping, in workers.")
        self._check_present(workers)
        items = dict.fromkeys(INGREDIENTS, 0)
        for row in arguments.items:
            items[row.ingredient] += row.quantity
        unsold = rules.fair.sold_out(self.turn) if rules.fair else []
        sold_out = [name for name in unsold if items[name]]
        items |= dict.fromkeys(sold_out, 0)
        cost, weight = total(items, rules.costs), total(items, rules.weights)
        if weight > rules.carry_kg * len(workers) + TOLERANCE:
            raise Refusal(
                f"The order weighs {weight:g} kg, and {len(workers)} worker(s) can carry "
                f"{rules.carry_kg * len(workers):g} kg. Order less or send more workers."
            )
        if cost > self.cash + TOLERANCE:
            raise Refusal(f"The order costs €{cost:.2f} and you have €{self.cash:.2f}. Order less.")
        self.cash = max(self.cash - cost, 0.0)
        bought = {name: quantity for name, quantity in items.items() if quantity}
        self.trips.append(Trip(self.turn + rules.trip_turns, workers, bought))
        self.roster = {
            worker: task for worker, task in self.roster.items() if worker not in workers
        }
        result: Json = {"cost": round(cost, 2), "back": rules.time(self.trips[-1].due)}
        return result | {"not_bought_sold_out": sold_out} if sold_out else result

    def _assign_workers(self, arguments: tools.AssignWorkers) -> Json:
        self._check_present([row.employee_id for row in arguments.assignments])
        roster = {row.employee_id: row.task for row in arguments.assignments if row.task != NO_TASK}
        for task, crew in Counter(roster.values()).items():
            if crew > self.rules.max_per_task:
                raise Refusal(
                    f"{crew} workers on {task}; a task takes at most {self.rules.max_per_task}."
                )
        self.roster = dict(sorted(roster.items()))
        return {"no_task": idle} if (idle := self._idle()) else {}

    def _end_turn(self, _: object) -> Json:
        rules, turn = self.rules, self.turn
        orders = self._crowd.arrivals(turn, self.prices, goodwill(self.grudge))
        if turn < len(self._recorded_arrivals):
            orders = self._recorded_arrivals[turn]
        bills = {order: bill(order, self.prices) for order in rules.orders}
        queue = self.queue + [Customer(order, turn, bills[order]) for order in orders]
        gone = [customer for customer in queue if turn - customer.arrived >= rules.patience]

        if rules.fair:
            self.grudge = self.grudge * GRUDGE_KEPT + len(gone)

        room = service.capacities(self.capacity, Counter(self.roster.values())) | self.stock
        served, self.queue = service.serve(queue[len(gone) :], room, self._needs)
        revenue = 0.0
        for customer in served:
            revenue += customer.quoted if rules.pay_on_arrival else bills[customer.order]
        self.cash += revenue
        self.stock = {name: room[name] for name in INGREDIENTS}

        self.history.append(self._turn_record(orders, served, gone, revenue, room))
        self.turn += 1
        if not self.done:
            self._take_deliveries()
        return {"report": self.report} if rules.full_reports else {}

    def _turn_record(
        self,
        arrivals: list[str],
        served: list[Customer],
        gone: list[Customer],
        revenue: float,
        room: Mapping[str, float],
    ) -> Json:
        """What happened in the turn just played: after its sales, before the next deliveries."""
        rules = self.rules
        new_trips = [trip for trip in self.trips if trip.due == self.turn + rules.trip_turns]
        waiting = count(customer.held_by for customer in self.queue)
        unattended = [customer for customer in self.queue if customer.held_by in STATIONS]
        ran_out = [
            name for name in INGREDIENTS if name in waiting or service.is_used_up(rules, room, name)
        ]
        record: Json = {"turn": self.turn}
        if self.turn == 0 and self.forecast:
            record["forecast"] = self.forecast
        if rules.full_reports:
            record["short"] = service.shortages(rules, Counter(self.roster.values()), self.queue)
        if rules.fair:
            record |= {"passed": count(self._crowd.passed), "goodwill": goodwill(self.grudge)}
        return record | {
            "prices": dict(self.prices),
            "roster": {str(worker): task for worker, task in self.roster.items()},
            "trips": [dict(vars(trip)) for trip in self.trips],
            "arrivals": arrivals,
            "served": count(customer.order for customer in served),
            "waiting": waiting,
            "waiting_for_staff": count(customer.order for customer in unattended),
            "lost": count(customer.held_by for customer in gone),
            "queue": len(self.queue),
            "revenue": round(revenue, 6),
            "spent": round(sum(total(trip.items, rules.costs) for trip in new_trips), 6),
            "cash": round(self.cash, 6),
            "stock": {name: tidy(amount) for name, amount in self.stock.items()},
            "ran_out": ran_out,
            "spare": service.spare_workers(self.capacity, room),
            # Adding 0.0 turns -0.0 into 0.0.
            "repricing_gain": round(revenue - sum(customer.quoted for customer in served), 6) + 0.0,
        }

    def _take_deliveries(self) -> None:
        for trip in self.trips:
            if trip.due <= self.turn:
                for name, quantity in trip.items.items():
                    self.stock[name] += quantity
        self.trips = [trip for trip in self.trips if trip.due > self.turn]

    def _check_present(self, workers: list[int]) -> None:
        away = self.away
        for worker, times in Counter(workers).items():
            if not 1 <= worker <= self.rules.workers:
                raise Refusal(f"There is no worker {worker}; use 1 to {self.rules.workers}.")
            if times > 1:
                raise Refusal(f"Worker {worker} is listed twice; list each worker once.")
            if worker in away:
                back = self.rules.time(away[worker])
                raise Refusal(f"Worker {worker} is out shopping until {back}; leave them out.")

    def _idle(self) -> list[int]:
        busy = self.roster.keys() | self.away.keys()
        return [worker for worker in range(1, self.rules.workers + 1) if worker not in busy]

    def _describe(self, trip: Trip) -> Json:
        back = self.rules.time(trip.due)
        return {"back": back, "workers": list(trip.workers), "items": dict(trip.items)}


def report_after(rules: Rules, records: Sequence[Json], forecast: Json | None = None) -> Json:
    """What a player is told of the last of these turns. Not cash, and not stock."""
    turn, last = len(records), records[-1] if records else {}
    report = {
        "time": rules.time(turn),
        "queue": last.get("queue", 0),
        "gave_up": sum(last.get("lost", {}).values()),
        "served": dict(last.get("served", {})),
        "waiting_for_staff": dict(last.get("waiting_for_staff", {})),
    }
    if rules.report_stock_outs:
        report["ran_out"] = list(last.get("ran_out", []))
    if rules.full_reports:
        report["short"] = [dict(shortage) for shortage in last.get("short", [])]
    if forecast and turn == 0:
        report["forecast"] = forecast
    if fair := rules.fair:
        if turn == 0:
            report["today"] = _today(rules, fair)
        passed, joined = last.get("passed", {}), last.get("arrivals", [])
        report |= {
            "passed_by": sum(passed.values()),
            "joined": len(joined),
            "by_order": {order: [joined.count(order), passed[order]] for order in passed},
            "rival_prices": fair.rival_prices(min(turn, rules.turns - 1)),
            "goodwill": last.get("goodwill", 1.0),
            "notices": fair.notices(turn, turn),
        }
    return report


def _today(rules: Rules, fair: Fair) -> Json:
    """The figures of a varied fair that are told in the morning."""
    peak_crowd, peak_turn = fair.forecast
    return {
        "costs": dict(rules.costs),
        "capacity": {task: each for task, each in rules.capacity.items() if each},
        "patience": rules.patience,
        "max_ratio": rules.max_ratio,
        "peak_crowd": peak_crowd,
        "peak_turn": peak_turn,
    }
