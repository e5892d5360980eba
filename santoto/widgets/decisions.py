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
    """One tool's controls, above a line for a refusal."""

    def __init__(self, app: App, screen: Screen, call: Caller) -> None:
        self._app, self._screen, self._call = app, screen, call
        self._words, self._rules = screen.words, screen.rules
        self._position: Json = {}
        self.refusal = w.HTML()
        self.box = box("card", *self.build(), self.refusal)
        self.box.add_class(type(self).__name__.lower())

    def build(self) -> list[w.Widget]:
        """Make the controls."""
        raise NotImplementedError

    def show(self, position: Json) -> None:
        """Follow the game, as `get_status` and `get_prices` give it."""
        self._position = position

    def refuse(self, message: str) -> None:
        """Say why nothing was done, and put back any control that was changed."""
        with self._app.redrawing():
            self.show(self._position)
        self.refusal.value = templating.alert(message)

    def _act(self, tool: str, arguments: Json) -> Json:
        result = self._call(tool, arguments)
        self.refusal.value = templating.alert(result.get("error", ""))
        return result


def _line(about: str, control: w.Widget) -> w.Box:
    return box("line", w.HTML(about), control)


class Staff(Card):
    """How many work at each station."""

    def build(self) -> list[w.Widget]:
        counts = range(min(self._rules.max_per_task, self._rules.workers) + 1)
        menu = w.ToggleButtons if len(counts) <= MOST_BUTTONS else w.Dropdown
        self.crews = {task: menu(options=counts, description=self._words[task]) for task in TASKS}
        for task, control in self.crews.items():
            self._app.watch(control, partial(self._assign, task))
        lines = [_line(self._screen.station(task), self.crews[task]) for task in TASKS]
        return [w.HTML(templating.subheading(self._words["staff"])), *lines]

    def show(self, position: Json) -> None:
        super().show(position)
        for task, control in self.crews.items():
            control.value = len(position["tasks"].get(task, []))

    def _assign(self, task: str) -> None:
        crews, free = dict(self._position["tasks"]), self._position["no_task"]
        available, wanted = crews.get(task, []) + free, self.crews[task].value
        if wanted > len(available):
            return self.refuse(self._words["nobody_free"].format(len(free)))
        crews[task] = available[:wanted]
        roster = {worker: name for name, crew in crews.items() for worker in crew}
        self._act("assign_workers", {"assignments": roster})


class Prices(Card):
    """What each product costs."""

    def build(self) -> list[w.Widget]:
        self.fields = {
            name: w.Text(description=self._words[name], continuous_update=False)
            for name in PRODUCTS
        }
        for name, field in self.fields.items():
            self._app.watch(field, partial(self._set, name))
        lines = [_line(self._screen.product(name), self.fields[name]) for name in PRODUCTS]
        return [w.HTML(templating.subheading(self._words["prices"])), *lines]

    def show(self, position: Json) -> None:
        super().show(position)
        for name, field in self.fields.items():
            field.value = f"{position['prices'][name]:.10g}"

    def _set(self, name: str) -> None:
        typed = self.fields[name].value
        price = typed_number(typed)
        if price is None or not 0 <= price <= MAX_PRICE:
            self._app.note_click("turn")  # or the click that left the field would end the turn
            return self.refuse(self._words["bad_price"].format(typed[:40]))
        self._act("set_prices", {"prices": {name: price}})


class Shopping(Card):
    """A basket, carried by as few as it takes of those who have no task."""

    last_basket: dict[str, int] = {}

    def build(self) -> list[w.Widget]:
        app, words = self._app, self._words
        self.fields = {n: w.Text(description=words[n], placeholder="0") for n in INGREDIENTS}
        for field in self.fields.values():
            app.watch(field, self._add_up)
        self.total = w.HTML()
        self.send = app.button(words["send"], lambda: self._order(self._basket()))
        self.again = app.button(words["same_again"], self._order_again)
        self.empty = app.button(words["empty"], self._empty)
        lines = [_line(self._screen.ingredient(name), self.fields[name]) for name in INGREDIENTS]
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
            amount = typed_number(field.value.strip() or "0")
            if amount is None or amount < 0 or amount % 1:
                self.refusal.value = templating.alert(
                    self._words["bad_amount"].format(field.value[:40])
                )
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
        if service.total(items, self._rules.costs) > self._position["cash"] + service.HALF_A_CENT:
            return self.refuse(words["too_dear"])
        result = self._act("place_order", {"items": items, "workers": free[-needed:]})
        if result["ok"]:
            self._app.note_click("shopping")
            self._empty()
        if sold_out := result.get("not_bought_sold_out"):
            self.refuse(words["sold_out"].format(", ".join(words[name] for name in sold_out)))
