"""A day at the stand on one screen. Each change of a control is a tool call, made at once."""

from __future__ import annotations

import math
import time
from abc import abstractmethod
from collections.abc import Callable, Mapping
from functools import partial

import ipywidgets as w

from santoto.stand import service
from santoto.stand.names import INGREDIENTS, PRODUCTS, TASKS
from santoto.stand.rules import MAX_PRICE
from santoto.stand.runs.restore import whose_game
from santoto.stand.runs.session import MovedOn, Session
from santoto.types import Json
from santoto.views import templating
from santoto.views.play import Screen, results, totals
from santoto.views.templating import Words
from santoto.widgets.app import App, box, typed_number

MOST_BUTTONS = 5  # for the workers at one station; more are a menu


class Day(App):
    """The turns of a day. A subclass gives the heading its words, and shows the ending."""

    label = "game"

    def __init__(self, words: Words) -> None:
        super().__init__(words)
        self.words, self.frame.keeps_asking = words, True

    @abstractmethod
    def titles(self) -> tuple[str, str]:
        """The heading, and the line below it."""

    @abstractmethod
    def show_ending(self) -> None:
        """Lay out what follows the last turn."""

    @property
    def rules_in_words(self) -> str:
        """Such as `classic rules`."""
        name = self.session.rules_name.replace(" with ", self.words["with"], 1)
        return self.words["rules"].format(name)

    def begin(self, session: Session) -> None:
        """Show this game, as it stands."""
        self.session = session
        self.heading, self.picture, self.report = w.HTML(), w.HTML(), w.HTML()
        self.outlook, self.notices, self.how_to_play = w.HTML(), w.HTML(), w.HTML()
        self.warning = w.HTML().add_class("unstaffed")
        self.end = self.button(self.words["end_turn"], self._end_turn, primary=True)
        self.staff, self.prices, self.shopping = Staff(self), Prices(self), Shopping(self)
        stand = box("pane", self.picture, self.warning, self.outlook)
        news = box("report", self.report, box("pane", self.notices, self.how_to_play))
        self._turn = [
            box("top", self.heading, box("finish", self.status, self.end)),
            box("columns", stand, news).add_class("stand"),
            box("columns", self.staff.box, self.prices.box, self.shopping.box).add_class("cards"),
        ]
        self._redraw()
        self._looking_since = time.monotonic()

    def call(self, tool: str, arguments: Json | None = None) -> Json:
        """Use a tool, with the time that the person took over it, and show what follows."""
        seconds = time.monotonic() - self._looking_since
        try:
            return self.session.call(tool, arguments, round(seconds, 2))
        except MovedOn:
            raise ValueError(self.words["moved_on"]) from None
        finally:
            self._redraw()  # which also puts back a control whose change was not taken
            self._looking_since = time.monotonic()

    def _end_turn(self) -> None:
        if self.is_double_click("turn"):
            return
        if not self.shopping.is_empty:
            self.reveal(".shopping")
            raise ValueError(self.words["not_sent"])
        if self.is_double_click("bad price"):
            self.reveal(".prices")
            raise ValueError(self.words["price_not_taken"])
        self.staff.refusal.value = self.prices.refusal.value = ""
        self.call("end_turn")
        self.frame.send("new turn")
        self.note_click("turn")

    def _redraw(self) -> None:
        if self.session.game.done:
            return self.show_ending()
        self.screen = screen = Screen(self.session.game, self.words)
        self.heading.value = screen.heading(*self.titles())
        self.picture.value = screen.picture()
        self.report.value = screen.news()
        self.notices.value = screen.earlier_notices()
        self.how_to_play.value = screen.how_to_play()
        self.outlook.value = screen.outlook()
        is_staffed = screen.status["tasks"]
        self.warning.value = "" if is_staffed else templating.alert(self.words["nobody_works"])
        with self.redrawing():
            for card in (self.staff, self.prices, self.shopping):
                card.show(screen)
        self.lay_out(self._turn)


class Play(Day):
    """See `play`. `make_replay` is passed in because a replay opens a `Play` in its turn."""

    def __init__(self, session: Session, words: Words, make_replay: Callable[[Session], App]):
        super().__init__(words)
        self._make_replay = make_replay
        self.again = self.button(words["try_again"], self._try_again)
        self.begin(session)

    def titles(self) -> tuple[str, str]:
        session, header, words = self.session, self.session.header, self.words
        title = words["seed"].format(header.player, header.seed)
        if header.start:
            whose = whose_game(header).replace(", seed ", words["seed"].format("", ""))
            when = session.rules.time(header.start_turn)
            title = words["taking_over"].format(header.player, when, whose)
        elif header.repeat:
            title += words["try"].format(header.repeat + 1)
        where = [words["saved_in"].format(session.where)] if session.is_taken_over else []
        return title, " · ".join([self.rules_in_words, *where])

    def show_ending(self) -> None:
        session, run, words = self.session, self.session.run, self.words
        heading = w.HTML(totals(*self.titles(), run, words, session.original))
        self.ending = w.HTML(templating.status(words["wait"]))
        replay = self.button(words["open_replay"], self.open_replay, primary=True)
        buttons = [replay] if session.is_taken_over else [replay, self.again]
        self.lay_out([heading, self.ending, box("row", *buttons), self.status])
        self.ending.value = results(run, words)  # last, since it is slow

    def open_replay(self) -> None:
        """Show the finished game's replay in place of its ending."""
        self.open_inside(self._make_replay(self.session), "‹ " + self.words["your_score"])

    def _try_again(self) -> None:
        if self.session.game.done:  # else this is the second half of a double click
            self.begin(self.session.next_try())
            self.note_click("turn")


class Card:
    """One tool's controls, a line each, and a refusal that goes below whichever was used."""

    def __init__(self, day: Day, kind: str, controls: Mapping[str, w.Widget], *foot: w.Widget):
        self._day, self._kind, self._words = day, kind, day.words
        self._lines = {name: box("line", w.HTML(), control) for name, control in controls.items()}
        for name, control in controls.items():
            control.description = day.words[name]
            day.watch(control, partial(self._changed, name))
        title = w.HTML(templating.subheading(day.words[kind]))
        self.refusal = w.HTML().add_class("refusal")
        self.box = box("card", title, *self._lines.values(), *foot, self.refusal).add_class(kind)
        for place, part in enumerate(self.box.children):
            part.layout.order = str(place)  # so that the refusal can move, and take no focus away

    @abstractmethod
    def show(self, screen: Screen) -> None:
        """Set the controls from the game."""

    @abstractmethod
    def _changed(self, name: str) -> None:
        """Act on what the person did to this control."""

    def _describe(self, name: str, figures: str) -> None:
        title, what = self._words[name], self._words[f"{self._kind}_{name}"]
        about = self._lines[name].children[0]
        about.value = templating.render("play.html", "item", title, what, figures)

    def _say(self, message: str, name: str | None = None) -> None:
        """Put a refusal below the line of this name, or else at the foot."""
        above = self._lines[name] if name else self.box.children[-2]
        self.refusal.layout.order = above.layout.order
        self.refusal.value = templating.alert(message)
        if message:
            self._day.reveal(f".{self._kind} .refusal")

    def _put_back(self, name: str, why: str) -> None:
        with self._day.redrawing():
            self.show(self._day.screen)
        self._say(why, name)

    def _act(self, tool: str, arguments: Json, name: str | None = None) -> bool:
        result = self._day.call(tool, arguments)
        self._say(result.get("error", ""), name)
        return bool(result["ok"])


class Staff(Card):
    """How many work at each station."""

    def __init__(self, day: Day) -> None:
        counts = range(min(day.session.rules.max_per_task, day.session.rules.workers) + 1)
        menu = w.ToggleButtons if len(counts) <= MOST_BUTTONS else w.Dropdown
        self.crews = {task: menu(options=counts) for task in TASKS}
        super().__init__(day, "staff", self.crews)

    def show(self, screen: Screen) -> None:
        words = self._words
        for task, menu in self.crews.items():
            menu.value, each = len(screen.status["tasks"].get(task, [])), screen.capacity[task]
            does = words["each"].format(words.output(task, each)) if each else words["not_needed"]
            self._describe(task, does)

    def _changed(self, name: str) -> None:
        crews, free = self._day.screen.status["tasks"], self._day.screen.status["no_task"]
        available, wanted = crews.get(name, []) + free, self.crews[name].value
        if wanted > len(available):
            return self._put_back(name, self._words["nobody_free"].format(len(free)))
        crews = crews | {name: available[:wanted]}
        roster = {worker: task for task, crew in crews.items() for worker in crew}
        self._act("assign_workers", {"assignments": roster}, name)


class Prices(Card):
    """What each product costs."""

    def __init__(self, day: Day) -> None:
        self.fields = {name: w.Text(continuous_update=False) for name in PRODUCTS}
        super().__init__(day, "prices", self.fields)

    def show(self, screen: Screen) -> None:
        for name, field in self.fields.items():
            field.value = self._words.local(f"{screen.status['prices'][name]:.10g}")
            self._describe(name, self._words.amounts(screen.rules.recipes[name]))

    def _changed(self, name: str) -> None:
        typed, words = self.fields[name].value, self._words
        try:
            refusal = words["bad_price"].format(typed[:40])
            price = typed_number(typed, refusal, lambda n: 0 <= n <= MAX_PRICE, words)
        except ValueError as error:
            self._day.note_click("bad price")  # the click that left the field may be on End turn
            return self._put_back(name, str(error))
        self._act("set_prices", {"prices": {name: price}}, name)


class Shopping(Card):
    """A basket, carried by as few as it takes of those who have no task."""

    def __init__(self, day: Day) -> None:
        self.fields = {name: w.Text(placeholder="0") for name in INGREDIENTS}
        self.total = w.HTML()
        self.send = day.button(day.words["send"], lambda: self._order(self._basket()))
        self.again = day.button(day.words["same_again"], self._order_again)
        self.empty = day.button(day.words["empty"], self._empty)
        self._warned_of: tuple[int, dict[str, int]] | None = None  # a turn, and a basket
        buttons = box("row", self.send, self.again, self.empty)
        super().__init__(day, "shopping", self.fields, self.total, buttons)

    @property
    def is_empty(self) -> bool:
        """Whether nothing is waiting to be sent."""
        return all(field.value.strip() in ("", "0") for field in self.fields.values())

    def show(self, screen: Screen) -> None:
        for name in self.fields:
            self._describe(name, self._cost_and_weight({name: 1}))
        last = self._day.session.last_basket
        self.again.disabled, self.again.tooltip = not last, self._words.amounts(last)
        self._changed()

    def _changed(self, name: str = "") -> None:
        words, screen = self._words, self._day.screen
        self.refusal.value = ""
        if items := self._basket():
            crew = words["carriers"].format(self._shoppers(items), len(screen.status["no_task"]))
            self.total.value = templating.paragraph(f"{self._cost_and_weight(items)} · {crew}")
            self._say(screen.why_wasted(items))
        else:
            load = words.local(f"{screen.rules.carry_kg:g}")
            self.total.value = templating.note(words["carry"].format(load))

    def _basket(self) -> dict[str, int] | None:
        """None, with a refusal, if a field holds no amount."""
        items, words = {}, self._words
        for name, field in self.fields.items():
            typed, refusal = field.value.strip(), words["bad_amount"].format(field.value[:40])
            try:
                amount = typed_number(typed or "0", refusal, lambda n: 0 <= n == int(n), words)
            except ValueError as error:
                self._say(str(error), name)
                return None
            if amount:
                items[name] = int(amount)
        return items

    def _cost_and_weight(self, items: dict[str, int]) -> str:
        rules, words = self._day.screen.rules, self._words
        cost, weight = service.total(items, rules.costs), service.total(items, rules.weights)
        return f"{words.euros(cost, 2)} · {words.local(f'{weight:g}')} kg"

    def _shoppers(self, items: dict[str, int]) -> int:
        rules = self._day.screen.rules
        weight = service.total(items, rules.weights)
        return max(math.ceil((weight - service.TOLERANCE) / rules.carry_kg), 1)

    def _empty(self) -> None:
        for field in self.fields.values():
            field.value = ""
        self._changed()

    def _order_again(self) -> None:
        if not self.is_empty:
            return self._say(self._words["not_sent"])
        self._order(self._day.session.last_basket)

    def _order(self, items: dict[str, int] | None) -> None:
        day, screen, words = self._day, self._day.screen, self._words
        if items is None or day.is_double_click("shopping"):
            return
        if not items:
            return self._say(words["is_empty"])
        needed, free, cash = self._shoppers(items), screen.status["no_task"], screen.status["cash"]
        if needed > len(free):
            return self._say(words["too_heavy"].format(needed, len(free)))
        if service.total(items, screen.rules.costs) > cash + service.HALF_A_CENT:
            return self._say(words["too_dear"].format(words.euros(cash, 2)))
        if (warning := screen.why_wasted(items)) and self._warned_of != (screen.turn, items):
            self._warned_of = screen.turn, items
            self._say(f"{warning} {words['anyway']}")
        elif self._act("place_order", {"items": items, "workers": free[-needed:]}):
            self._warned_of = None
            self._empty()
        day.note_click("shopping")
