"""The controls for a day at the stand, whether begun afresh or taken over in a replay."""

from __future__ import annotations

from collections.abc import Callable

import ipywidgets as w

from santoto.stand.names import INGREDIENTS, NO_TASK, PRODUCTS, TASKS
from santoto.stand.rules import MAX_PRICE
from santoto.stand.session import Session
from santoto.views import ending, parts, play
from santoto.views.scene import TASK_NAMES
from santoto.widgets.app import App, box, set_visible, sized

AWAY = "away"
TASK_OPTIONS = (("No task", NO_TASK), *((name, task) for task, name in TASK_NAMES.items()))


class Play(App):
    """See `play`. Each change is a tool call, made at once.

    `make_replay` gives the widget that replays a finished game. It is passed in because a replay
    opens a `Play` in its turn.
    """

    def __init__(self, session: Session, make_replay: Callable[[Session], App]) -> None:
        super().__init__("game")
        self.session = session
        self.rules = session.rules.briefing
        self._make_replay = make_replay

        self.heading = w.HTML()
        how_to_play = w.HTML(play.how_to_play(self.rules, is_open=session.game.turn == 0))
        self.picture = w.HTML()
        self.report = w.HTML()

        self.refusals: dict[str, w.HTML] = {}  # by tool
        cards = box("columns", self._prices_card(), self._tasks_card(), self._shopping_card())
        self.end = self.button("End turn", self.end_turn, primary=True)
        self.end.layout.height = "36px"
        self.idle_warning = w.HTML(layout={"flex": "1 1 200px"})
        self.controls = box("stack", cards, box("row", self.end, self.idle_warning))

        self.ending = w.HTML()
        open_replay = self.button("Open the replay", self.open_replay, primary=True)
        self.again = self.button("Play this day again (a second try)", self._try_again)
        self.after = box("row", open_replay, self.again)
        self.replay = box("stack")
        self.lay_out(
            [
                self.heading,
                how_to_play,
                self.picture,
                self.report,
                self.controls,
                self.ending,
                self.after,
                self.status,
                self.replay,
            ]
        )
        self._redraw()

    def _prices_card(self) -> w.Box:
        self.prices: dict[str, w.BoundedFloatText] = {}
        for name in PRODUCTS:
            self.prices[name] = w.BoundedFloatText(
                max=MAX_PRICE, step=0.5, description=name, **sized("170px", label_width="75px")
            )
            self.watch(self.prices[name], self._set_prices)
        content = [*self.prices.values(), w.HTML(play.recipes(self.rules))]
        return self._card("set_prices", "Prices, €", content, width=180)

    def _tasks_card(self) -> w.Box:
        self.tasks: dict[int, w.Dropdown] = {}
        for worker in range(1, self.rules.workers + 1):
            self.tasks[worker] = w.Dropdown(
                description=str(worker), **sized("140px", label_width="14px")
            )
            self.watch(self.tasks[worker], self._assign)
        content = [box("row", *self.tasks.values()), w.HTML(play.capacities(self.rules))]
        return self._card("assign_workers", "Workers' tasks", content, width=300)

    def _shopping_card(self) -> w.Box:
        self.basket: dict[str, w.BoundedIntText] = {}
        rows = []
        for name in INGREDIENTS:
            self.basket[name] = w.BoundedIntText(
                max=100_000, description=name, **sized("170px", label_width="75px")
            )
            self.watch(self.basket[name], self._redraw_basket)
            rows.append(box("row", self.basket[name], w.HTML(play.per_unit(self.rules, name))))
        self.carriers: dict[int, w.Checkbox] = {}
        for worker in range(1, self.rules.workers + 1):
            self.carriers[worker] = w.Checkbox(
                description=str(worker), indent=False, layout={"width": "31px"}
            )
            self.watch(self.carriers[worker], self._redraw_basket)
        rows.append(box("row", w.HTML("Send"), *self.carriers.values()))
        self.basket_total = w.HTML()
        self.send = self.button("Send them shopping", self._shop)
        content = [*rows, self.basket_total, self.send]
        return self._card("place_order", "Shopping", content, width=300)

    def _card(self, tool: str, title: str, content: list[w.Widget], width: int) -> w.Box:
        """One tool's controls, above a line for its refusal."""
        self.refusals[tool] = w.HTML()
        card = box("card", w.HTML(parts.subheading(title)), *content, self.refusals[tool])
        card.add_class(tool)
        card.layout.flex = f"{width} 1 {width}px"
        return card

    def _call(self, tool: str, arguments: object = None) -> None:
        try:
            result = self.session.call(tool, arguments)
        finally:
            self._redraw()  # which also puts back a control whose change was not taken
        for name, refusal in self.refusals.items():
            refusal.value = parts.alert(result.get("error", "")) if name == tool else ""

    def _set_prices(self) -> None:
        prices = {name: field.value for name, field in self.prices.items()}
        self._call("set_prices", {"prices": prices})

    def _assign(self) -> None:
        roster = {worker: menu.value for worker, menu in self.tasks.items() if menu.value in TASKS}
        self._call("assign_workers", {"assignments": roster})

    def _basket_items(self) -> dict[str, int]:
        return {name: field.value for name, field in self.basket.items() if field.value}

    def _ticked_carriers(self) -> list[int]:
        return [worker for worker, checkbox in self.carriers.items() if checkbox.value]

    def _shop(self) -> None:
        items = self._basket_items()
        if items:
            self._call("place_order", {"items": items, "workers": self._ticked_carriers()})
        else:
            self.refusals["place_order"].value = parts.alert("The basket is empty.")

    def end_turn(self) -> None:
        """End the turn, unless this is the second half of a double click."""
        if self.just_took_a_turn:
            return
        if self._basket_items() and self._ticked_carriers():
            reminder = "These shoppers have not left. Send them, or untick them."
            self.refusals["place_order"].value = parts.alert(reminder)
            return
        self._call("end_turn")
        self.note_turn_taken()

    def _redraw(self) -> None:
        over = self.session.game.done
        for part in (self.picture, self.report, self.controls):
            set_visible(part, not over)
        set_visible(self.ending, over)
        set_visible(self.after, over)
        set_visible(self.again, not self.session.is_branch)
        if over:
            self.heading.value = ending.heading(self.session.title)
            self.ending.value = ending.results(self.session.run)
        else:
            self._redraw_turn()

    def _redraw_turn(self) -> None:
        """Show only what the tools and the report give, as for a model."""
        game = self.session.game
        status = game.call("get_status")
        prices = game.call("get_prices")["prices"]
        scene = play.scene_of(self.rules, status, prices, game.report)
        self.heading.value = play.heading(self.session.title, self.rules, game.turn, status["cash"])
        self.picture.value = play.picture(scene)
        self.report.value = play.last_turn(self.rules, game.turn, game.report, game.forecast)
        self.report.value += play.news(self.rules, game.report, status)
        back_at = {worker: trip.back for trip in scene.trips for worker in trip.workers}
        with self.redrawing():
            for name, field in self.prices.items():
                field.value = prices[name]
            for worker in self.tasks:
                self._redraw_worker(worker, scene.roster.get(worker, NO_TASK), back_at.get(worker))
        self.idle_warning.value = play.idle_warning(status["no_task"])
        self._redraw_basket()

    def _redraw_worker(self, worker: int, task: str, back_at: str | None) -> None:
        menu, checkbox = self.tasks[worker], self.carriers[worker]
        away = back_at is not None
        options = ((f"Back at {back_at}", AWAY),) if away else TASK_OPTIONS
        with menu.hold_sync():
            if menu.options != options:
                menu.options = options
            menu.value = AWAY if away else task
            menu.disabled = away
        checkbox.disabled = away
        if away:
            checkbox.value = False
        if menu.value == NO_TASK:
            menu.add_class("needs-task")
        else:
            menu.remove_class("needs-task")

    def _redraw_basket(self) -> None:
        self.basket_total.value = play.basket_total(
            self.rules, self._basket_items(), carriers=len(self._ticked_carriers())
        )
        self.refusals["place_order"].value = ""

    def open_replay(self) -> None:
        """Show the finished game's replay below."""
        self.replay.children = [self._make_replay(self.session)]

    def _try_again(self) -> None:
        self.session = self.session.next_try()
        self.replay.children = []
        self._redraw()
