"""The controls for a turn's three decisions. Each change is a tool call, made at once."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial

import ipywidgets as w

from santoto.stand import service
from santoto.stand.names import INGREDIENTS, PRODUCTS, TASKS
from santoto.stand.rules import MAX_PRICE
from santoto.stand.service import TOLERANCE
from santoto.types import Json
from santoto.views import templating
from santoto.views.play import Screen
from santoto.widgets.app import App, box, typed_number

MOST_BUTTONS = 5  # for the workers at one station; more are a menu
Caller = Callable[[str, Json], Json]


class Card:
    """One tool's controls, and a line for a refusal that goes below whichever was used."""

    def __init__(self, app: App, screen: Screen, call: Caller) -> None:
        self._app, self._screen, self._call = app, screen, call
        self._words, self._rules = screen.words, screen.rules
        self._position: Json = {}
        self.refusal = w.HTML().add_class("refusal")
        self._lines: dict[str, w.Box] = {}
        self.box = box("card", *self.build(), self.refusal)
        for place, part in enumerate(self.box.children):
            part.layout.order = str(place)  # so that the refusal can move, and take no focus away
        self._css_class = type(self).__name__.lower()
        self.box.add_class(self._css_class)

    def build(self) -> list[w.Widget]:
        """Make the controls."""
        raise NotImplementedError

    def show(self, position: Json) -> None:
        """Follow the game, as `get_status` and `get_prices` give it, with its turn and capacity."""
        self._position = position

    def refuse(self, message: str, name: str | None = None) -> None:
        """Say why nothing was done, below the line of this name, and put back what was changed."""
        with self._app.redrawing():
            self.show(self._position)
        self._say(message, name)

    def _say(self, message: str, name: str | None = None) -> None:
        above = self._lines[name] if name else self.box.children[-2]
        self.refusal.layout.order = above.layout.order
        self.refusal.value = templating.alert(message)
        if message:
            self._app.reveal(f".{self._css_class} .refusal")

    def _act(self, tool: str, arguments: Json, name: str | None = None) -> bool:
        result = self._call(tool, arguments)
        self.refuse(result.get("error", ""), name)
        return bool(result["ok"])

    def _line(self, name: str, about: str, control: w.Widget) -> w.Box:
        self._lines[name] = box("line", w.HTML(about), control)
        return self._lines[name]


class Staff(Card):
    """How many work at each station."""

    def build(self) -> list[w.Widget]:
        counts = range(min(self._rules.max_per_task, self._rules.workers) + 1)
        menu = w.ToggleButtons if len(counts) <= MOST_BUTTONS else w.Dropdown
        self.crews = {task: menu(options=counts, description=self._words[task]) for task in TASKS}
        for task, control in self.crews.items():
            self._app.watch(control, partial(self._assign, task))
        lines = [self._line(task, "", self.crews[task]) for task in TASKS]
        return [w.HTML(templating.subheading(self._words["staff"])), *lines]

    def show(self, position: Json) -> None:
        super().show(position)
        for task, control in self.crews.items():
            control.value = len(position["tasks"].get(task, []))
            about = self._screen.station(task, position["capacity"][task])
            self._lines[task].children[0].value = about

    def _assign(self, task: str) -> None:
        crews, free = dict(self._position["tasks"]), self._position["no_task"]
        available, wanted = crews.get(task, []) + free, self.crews[task].value
        if wanted > len(available):
            return self.refuse(self._words["nobody_free"].format(len(free)), task)
        crews[task] = available[:wanted]
        roster = {worker: name for name, crew in crews.items() for worker in crew}
        self._act("assign_workers", {"assignments": roster}, task)


class Prices(Card):
    """What each product costs."""

    def build(self) -> list[w.Widget]:
        self.fields = {
            name: w.Text(description=self._words[name], continuous_update=False)
            for name in PRODUCTS
        }
        for name, field in self.fields.items():
            self._app.watch(field, partial(self._set, name))
        lines = [
            self._line(name, self._screen.product(name), self.fields[name]) for name in PRODUCTS
        ]
        return [w.HTML(templating.subheading(self._words["prices"])), *lines]

    def show(self, position: Json) -> None:
        super().show(position)
        for name, field in self.fields.items():
            field.value = self._words.local(f"{position['prices'][name]:.10g}")

    def _set(self, name: str) -> None:
        typed = self.fields[name].value
        try:
            price = typed_number(typed, self._words)
            if price is None or not 0 <= price <= MAX_PRICE:
                raise ValueError(self._words["bad_price"].format(typed[:40]))
        except ValueError as error:
            self._app.note_click("bad price")  # the click that left the field may be on End turn
            return self.refuse(str(error), name)
        self._act("set_prices", {"prices": {name: price}}, name)


class Shopping(Card):
    """A basket, carried by as few as it takes of those who have no task."""

    last_basket: dict[str, int] = {}
    _warned_of: tuple[int, dict[str, int]] | None = None  # a turn, and a basket

    def build(self) -> list[w.Widget]:
        app, words = self._app, self._words
        self.fields = {n: w.Text(description=words[n], placeholder="0") for n in INGREDIENTS}
        for field in self.fields.values():
            app.watch(field, self._add_up)
        self.total = w.HTML()
        self.send = app.button(words["send"], lambda: self._order(self._basket()))
        self.again = app.button(words["same_again"], self._order_again)
        self.empty = app.button(words["empty"], self._empty)
        lines = [
            self._line(name, self._screen.ingredient(name), self.fields[name])
            for name in INGREDIENTS
        ]
        buttons = box("row", self.send, self.again, self.empty)
        return [w.HTML(templating.subheading(words["basket"])), *lines, self.total, buttons]

    @property
    def is_empty(self) -> bool:
        """Whether nothing is waiting to be sent."""
        return all(field.value.strip() in ("", "0") for field in self.fields.values())

    def show(self, position: Json) -> None:
        super().show(position)
        self.again.disabled = not self.last_basket
        self.again.tooltip = self._words.amounts(self.last_basket)
        self._add_up()

    def _basket(self) -> dict[str, int] | None:
        """None, with a refusal, if a field holds no amount."""
        items = {}
        for name, field in self.fields.items():
            try:
                amount = typed_number(field.value.strip() or "0", self._words)
                if amount is None or amount < 0 or amount % 1:
                    raise ValueError(self._words["bad_amount"].format(field.value[:40]))
            except ValueError as error:
                self._say(str(error), name)
                return None
            items[name] = int(amount)
        return {name: amount for name, amount in items.items() if amount}

    def _shoppers(self, items: dict[str, int]) -> int:
        weight = service.total(items, self._rules.weights)
        return max(math.ceil((weight - TOLERANCE) / self._rules.carry_kg), 1)

    def _add_up(self) -> None:
        self.refusal.value = ""
        items, free = self._basket() or {}, len(self._position["no_task"])
        self.total.value = self._screen.basket(items, self._shoppers(items), free)
        if items:
            self._say(self._warning(items))

    def _warning(self, items: dict[str, int]) -> str:
        """Why this trip would be wasted, from what a model is told too."""
        words, turn = self._words, self._position["turn"]
        if turn + self._rules.trip_turns >= self._rules.turns:
            return words["too_late"]
        notices = self._position.get("today", {}).get("notices", [])
        short = {each.get("item") for each in notices if each["from_turn"] <= turn}
        sold_out = [words[name] for name in items if name in short]
        return words["sold_out"].format(", ".join(sold_out)) if sold_out else ""

    def _empty(self) -> None:
        for field in self.fields.values():
            field.value = ""
        self._add_up()

    def _order_again(self) -> None:
        if not self.is_empty:
            return self.refuse(self._words["not_sent"])
        self._order(self.last_basket)

    def _order(self, items: dict[str, int] | None) -> None:
        words, free = self._words, self._position["no_task"]
        if items is None or self._app.is_double_click("shopping"):
            return
        if not items:
            return self.refuse(words["is_empty"])
        if (needed := self._shoppers(items)) > len(free):
            return self.refuse(words["too_heavy"].format(needed, len(free)))
        cash = self._position["cash"]
        if service.total(items, self._rules.costs) > cash + service.HALF_A_CENT:
            return self.refuse(words["too_dear"].format(words.euros(cash, 2)))
        trip = self._position["turn"], items
        if (warning := self._warning(items)) and self._warned_of != trip:
            self._warned_of = trip
            self._app.note_click("shopping")
            return self.refuse(f"{warning} {words['anyway']}")
        if self._act("place_order", {"items": items, "workers": free[-needed:]}):
            self._warned_of = None
            self._app.note_click("shopping")
            self._empty()
