"""Playing a day by hand."""

from __future__ import annotations

from pathlib import Path

import ipywidgets as w

from santoto.stand import ledger
from santoto.stand.names import INGREDIENTS, NO_TASK, PRODUCTS, TASKS
from santoto.stand.rules import MAX_PRICE
from santoto.stand.rulesfile import RulesLike, as_rules
from santoto.stand.running import STORE
from santoto.stand.session import Session
from santoto.store.runs import Runs
from santoto.widgets import playtext
from santoto.widgets.app import App, box, show
from santoto.widgets.html import alert, euros, text, tiles
from santoto.widgets.replay import Replay
from santoto.widgets.scene import TASK_NAMES, Moment, scene

AWAY = "away"


class Play(App):
    """See `play`. Each change is a tool call, made at once."""

    def __init__(self, session: Session) -> None:
        super().__init__("game")
        self.session, self.rules = session, session.rules.briefing
        self.heading, self.picture, self.report, self.basket_total, self.ending = (
            w.HTML() for _ in range(5)
        )
        self.refusals = {tool: w.HTML() for tool in ("set_prices", "assign_workers", "place_order")}
        field = {"layout": {"width": "170px"}, "style": {"description_width": "75px"}}
        workers = range(1, self.rules.workers + 1)

        self.prices = {
            name: self.watch(
                w.BoundedFloatText(max=MAX_PRICE, step=0.5, description=name, **field),
                self._set_prices,
            )
            for name in PRODUCTS
        }
        slim = {"layout": {"width": "140px"}, "style": {"description_width": "14px"}}
        self.tasks = {
            n: self.watch(w.Dropdown(description=str(n), **slim), self._assign) for n in workers
        }
        self.basket = {
            name: self.watch(w.BoundedIntText(max=100_000, description=name, **field), self._weigh)
            for name in INGREDIENTS
        }
        tick = {"indent": False, "layout": {"width": "31px"}}
        self.carriers = {
            n: self.watch(w.Checkbox(description=str(n), **tick), self._weigh) for n in workers
        }
        self.send = self.button("Send them shopping", self._shop)
        self.end = self.button("End turn", self.end_turn, primary=True)
        self.end.layout.height = "36px"
        self.idle_warning = w.HTML(layout={"flex": "1 1 200px"})
        self.controls = box("stack", self._cards(), box("row", self.end, self.idle_warning))
        self.again = self.button("Play this day again (a second try)", self._try_again)
        self.after = box("row", self.button("Open the replay", self.open_replay, True), self.again)
        self.replay = box("stack")
        self.lay_out(
            [
                self.heading,
                w.HTML(playtext.rules_at_hand(self.rules, is_open=session.game.turn == 0)),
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

    def _cards(self) -> w.Box:
        prices = [
            w.HTML("<h4>Prices, €</h4>"),
            *self.prices.values(),
            w.HTML(playtext.recipes(self.rules)),
        ]
        tasks = [
            w.HTML("<h4>Workers' tasks</h4>"),
            box("row", *self.tasks.values()),
            w.HTML(playtext.capacities(self.rules)),
        ]
        rows = [
            box("row", field, w.HTML(playtext.per_unit(self.rules, name)))
            for name, field in self.basket.items()
        ]
        carriers = box("row", w.HTML("Send"), *self.carriers.values())
        shopping = [w.HTML("<h4>Shopping</h4>"), *rows, carriers, self.basket_total, self.send]
        cards = []
        for content, (tool, refusal), width in zip(
            (prices, tasks, shopping), self.refusals.items(), (180, 300, 300), strict=True
        ):
            cards.append(box("card", *content, refusal).add_class(tool))
            cards[-1].layout.flex = f"{width} 1 {width}px"
        return box("columns", *cards)

    def _act(self, tool: str, arguments: object = None) -> bool:
        try:
            result = self.session.call(tool, arguments)
        finally:
            self._redraw()  # which also puts back a control whose change was not taken
        for name, refusal in self.refusals.items():
            refusal.value = alert(result.get("error", "") if name == tool else "")
        return bool(result["ok"])

    def _set_prices(self) -> None:
        self._act(
            "set_prices", {"prices": {name: field.value for name, field in self.prices.items()}}
        )

    def _assign(self) -> None:
        roster = {n: menu.value for n, menu in self.tasks.items() if menu.value in TASKS}
        self._act("assign_workers", {"assignments": roster})

    def _order(self) -> tuple[dict[str, int], list[int]]:
        items = {name: field.value for name, field in self.basket.items() if field.value}
        return items, [n for n, tick in self.carriers.items() if tick.value]

    def _weigh(self) -> None:
        items, carriers = self._order()
        cost, weight = (
            ledger.total(items, each) for each in (self.rules.costs, self.rules.weights)
        )
        room = self.rules.carry_kg * len(carriers)
        load = f", of {room:g} kg that they can carry" if carriers else "; tick who is to go"
        line = f"{euros(cost, 2)} · {weight:g} kg{load}"
        too_heavy = carriers and weight > room + 1e-9
        self.basket_total.value = alert(line) if too_heavy else f"<p>{line}</p>"
        self.refusals["place_order"].value = ""

    def _shop(self) -> None:
        items, carriers = self._order()
        if not items:
            self.refusals["place_order"].value = alert("The basket is empty.")
        else:
            self._act("place_order", {"items": items, "workers": carriers})

    def end_turn(self) -> None:
        """End the turn, unless this is the second half of a double click."""
        if self.just_took_a_turn:
            return
        if all(self._order()):
            reminder = "These shoppers have not left. Send them, or untick them."
            self.refusals["place_order"].value = alert(reminder)
            return
        self._act("end_turn")
        self.note_turn_taken()

    def _redraw(self) -> None:
        game, over = self.session.game, self.session.game.done
        for part in (self.picture, self.report, self.controls):
            show(part, not over)
        show(self.ending, over)
        show(self.after, over)
        show(self.again, not self.session.is_branch)
        if over:
            self.heading.value = f"<h3>{text(self.session.title)}</h3>"
            self.ending.value = playtext.ending(self.session.run)
            return
        # Only what the tools and the report give, as for a model.
        status, prices = game.call("get_status"), game.call("get_prices")["prices"]
        report = game.report
        roster = {worker: task for task, crew in status["tasks"].items() for worker in crew}
        figures = {"Time": report["time"], "Turns left": self.rules.turns - game.turn}
        figures |= {
            "Cash": euros(status["cash"], 2),
            "Score so far": euros(status["cash"] - self.rules.cash, 2),
        }
        self.heading.value = f"<h3>{text(self.session.title)}</h3>{tiles(figures)}"
        seen = sum(report["served"].values()), report["queue"], report["gave_up"]
        self.picture.value = scene(
            self.rules, Moment(roster, status["deliveries"], status["stock"], prices, *seen)
        )
        self.report.value = playtext.last_turn(self.rules, game.turn, report, game.forecast)
        back = {worker: trip["back"] for trip in status["deliveries"] for worker in trip["workers"]}
        with self.redrawing():
            for name, field in self.prices.items():
                field.value = prices[name]
            for worker in self.tasks:
                self._show_worker(worker, roster.get(worker, NO_TASK), back.get(worker))
        idle = ", ".join(map(str, status["no_task"]))
        self.idle_warning.value = alert(
            idle and f"Without a task, and doing nothing: worker {idle}."
        )
        self._weigh()

    def _show_worker(self, worker: int, task: str, back: str | None) -> None:
        menu, tick = self.tasks[worker], self.carriers[worker]
        choices = (("No task", NO_TASK), *((name, key) for key, name in TASK_NAMES.items()))
        options = ((f"Back at {back}", AWAY),) if back else choices
        with menu.hold_sync():
            if menu.options != options:
                menu.options = options
            menu.value = AWAY if back else task
            menu.disabled = tick.disabled = bool(back)
        tick.value = tick.value and not back
        (menu.add_class if menu.value == NO_TASK else menu.remove_class)("needs-task")

    def open_replay(self) -> None:
        """Show the finished game's replay below."""
        session = self.session
        self.replay.children = [Replay(Runs([session.run]), None, session.store, session.name)]

    def _try_again(self) -> None:
        self.session, self.replay.children = self.session.next_try(), []
        self._redraw()


def play(
    seed: int = 42, name: str = "you", rules: RulesLike = "classic", store: str | Path = STORE
) -> Play:
    """A widget for playing a day yourself, with the same tools and knowledge as a model.

    Every action is saved in `store` as player `human/<name>`. Call it again, even after a
    restart, and the game continues where it was.
    """
    return Play(Session.latest(name, as_rules(rules), seed, store))
