"""What a model reads: the system prompt, the tools and each turn's report, in two languages.

They are written from the `Briefing` alone, so they cannot give away what players are not told.
"""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence

from santoto.stand import notices
from santoto.stand.ledger import tidy
from santoto.stand.names import INGREDIENTS, PRODUCTS, SPANISH, TASKS
from santoto.stand.rules import MINUTES_PER_TURN, Briefing
from santoto.types import Json, Tool

_ENGLISH = {
    "system": """\
You run a food stand at the Santo Tomás fair in San Sebastián from {opens} to {closes}: {turns} \
turns of {minutes} minutes. Your goal is to close with as much cash as you can. You open with \
{cash}. Stock left at closing is worth nothing.{score}

Ingredients:
{ingredients}

Products, and what one uses:
{recipes}

You have {workers} workers, numbered from 1, who start without tasks. A worker has one task, and \
a task takes at most {max_per_task} workers. In one turn, one worker can:
{tasks}
Unused capacity does not carry over. An order is served only whole, when there are both staff and \
stock for it. Customers who are not served wait in a queue.{paying}{orders}

To buy ingredients, send workers shopping. You pay at once, and each worker carries up to \
{carry_kg:g} kg. They drop their task, and return with the goods {trip} minutes later. They then \
have no task until you assign one.

Rival stands sell the same products.{busy}

{reports} Prices and tasks stay as they are until you change them.

Act only through the tools; nobody reads your text. You may make several calls at once, and they \
run in order. Finish every turn with end_turn.""",
    "cash": "€{:g}",
    "reports": """\
Each turn you get a report: the time, the queue, how many customers gave up, the orders served, \
and the orders left waiting for lack of staff. Orders waiting for stock are not \
listed.{stock_outs} For cash and stock, call get_status.""",
    "ingredient": "- {name} ({unit}): {stock:g} in stock; costs €{cost:g}, weighs {weight:g} kg",
    "txistorra": "strips",
    "bread": "loaves",
    "cider": "bottles",
    "serve": "attend to {} customers",
    "fry": "fry {} strip(s) of txistorra",
    "prepare": "assemble {} food items",
    "open_cider": "open {} bottles",
    "unlimited": "no limit is set",
    "busy": " Sales start at opening; the busiest hours are: {}.",
    "get_status": "Show cash, stock, deliveries under way with their workers, and tasks.",
    "get_prices": "Show the current prices.",
    "set_prices": "Change the prices, in euros, of the products named.",
    "place_order": "Pay for ingredients and send workers to fetch them.",
    "assign_workers": "Replace the whole roster. Anyone not listed has no task.",
    "end_turn": "Finish this turn and let the time pass.",
    "report": "{time}. Queue {queue}, gave up {gave_up}.",
    "served": " Served: {}.",
    "waiting_for_staff": " Waiting for staff: {}.",
    "paying": " They pay the prices shown when they arrived.",
    "stock_outs": " The report does say which ingredients ran out.",
    "ran_out": " Ran out: {}.",
    "forecast": " Today's forecast, which may be off: {crowd:.0%} of the usual crowd, {timing}.",
    "usual": "at the usual hours",
    "late": "{} minutes later than usual",
    "early": "{} minutes earlier than usual",
    "nudge": "No call was made. Use the tools, and finish the turn with end_turn.",
    "forced": "Your last turn was ended for you. ",
    "fresh": "The earlier conversation no longer fits; get_status shows where things stand. ",
    "account": "You take over from another player. These were the day's reports and decisions:",
    "now": "This is how things stand now:",
}

_SPANISH = {
    "system": """\
Llevas un puesto en la feria de Santo Tomás de San Sebastián de {opens} a {closes}: {turns} \
turnos de {minutes} minutos. Tu objetivo es cerrar con todo el dinero posible en caja. Abres con \
{cash}. El género que sobre al cerrar no vale nada.{score}

Ingredientes:
{ingredients}

Productos, y lo que gasta cada uno:
{recipes}

Tienes {workers} trabajadores, numerados desde el 1, que empiezan sin tarea. Cada uno hace una \
sola tarea, y cada tarea admite {max_per_task} como máximo. En un turno, un trabajador puede:
{tasks}
La capacidad que no se usa no se acumula. Un pedido solo se sirve entero, si hay personal y género \
para ello. Los clientes sin servir esperan en la cola.{paying}{orders}

Para comprar ingredientes, manda trabajadores a por ellos. Pagas al momento, y cada uno carga \
hasta {carry_kg:g} kg. Dejan su tarea y vuelven con el género {trip} minutos después. Entonces no \
tienen tarea hasta que les des una.

Hay puestos rivales que venden lo mismo.{busy}

{reports} Precios y tareas se mantienen hasta que los cambies.

Actúa solo con las herramientas; nadie lee tu texto. Puedes hacer varias llamadas a la vez, y se \
ejecutan en orden. Termina cada turno con end_turn.""",
    "cash": "{:g} €",
    "reports": """\
En cada turno recibes un parte: la hora, la cola, cuántos clientes se han ido, los pedidos \
servidos y los que esperan por falta de personal. Los que esperan por falta de género no \
figuran.{stock_outs} Para ver la caja y el género, llama a get_status.""",
    "ingredient": "- {name} ({unit}): tienes {stock:g}; cuesta {cost:g} €, pesa {weight:g} kg",
    "txistorra": "tiras",
    "bread": "barras",
    "cider": "botellas",
    "serve": "atender a {} clientes",
    "fry": "freír {} tira(s) de txistorra",
    "prepare": "montar {} raciones",
    "open_cider": "abrir {} botellas",
    "unlimited": "sin límite fijado",
    "busy": " Se vende desde la apertura; las horas de más venta son: {}.",
    "get_status": "Muestra la caja, el género, las compras en camino y las tareas.",
    "get_prices": "Muestra los precios actuales.",
    "set_prices": "Cambia el precio, en euros, de los productos indicados.",
    "place_order": "Paga ingredientes y manda trabajadores a por ellos.",
    "assign_workers": "Sustituye todo el reparto de tareas. Quien no figure se queda sin tarea.",
    "end_turn": "Termina este turno y deja pasar el tiempo.",
    "report": "{time}. En cola {queue}, se han ido {gave_up}.",
    "served": " Servido: {}.",
    "waiting_for_staff": " Esperan por falta de personal: {}.",
    "paying": " Pagan los precios que había cuando llegaron.",
    "stock_outs": " El parte sí dice qué ingredientes se han agotado.",
    "ran_out": " Agotado: {}.",
    "forecast": " Previsión de hoy, que puede fallar: {crowd:.0%} de la gente habitual, {timing}.",
    "usual": "a las horas de siempre",
    "late": "{} minutos más tarde de lo normal",
    "early": "{} minutos antes de lo normal",
    "nudge": "No has hecho ninguna llamada. Usa las herramientas y termina con end_turn.",
    "forced": "Tu último turno se ha terminado por ti. ",
    "fresh": "La conversación anterior ya no cabe; get_status muestra la situación. ",
    "account": "Relevas a otro jugador. Estos han sido los partes y las decisiones del día:",
    "now": "Así están ahora las cosas:",
}

# What `full_reports` adds or replaces.
_FULL_ENGLISH = {
    "score": " Your score is closing cash minus opening cash.",
    "orders": " An order may combine food and cider, as in pintxo+cider.",
    "reports": """\
The first report is a message, and end_turn returns each next one. It gives the time and the \
queue; for the last turn, how many customers gave up, the orders served, those left waiting for \
staff, and how many orders each task or ingredient held up. A task is short of hands, or at its \
limit of workers; an order counts under all that it lacked.{stock_outs} Then come cash, stock, \
deliveries, tasks and prices as they are now, so you need not call get_status or get_prices.""",
    "end_turn": "Finish this turn, let the time pass, and get the next report.",
    "fresh": "The earlier conversation no longer fits. ",
    "short": " Held up: {}.",
    "shortage": "{orders} by {name} ({why})",
    "hands": "few hands",
    "limit": "at limit",
    "stock": "no stock",
    "holdings": " Cash {cash}. Stock: {stock}.",
    "delivery": " Due {back} with {workers}: {items}.",
    "nothing": "nothing",
    "tasks": " Tasks: {}.",
    "no_task": " No task: {}.",
    "prices": " Prices: {}.",
}

_FULL_SPANISH = {
    "score": " Tu puntuación es la caja al cerrar menos la caja al abrir.",
    "orders": " Un pedido puede combinar comida y sidra, como en pintxo+sidra.",
    "reports": """\
El primer parte es un mensaje, y end_turn devuelve cada uno de los siguientes. Da la hora y la \
cola; del último turno, cuántos clientes se han ido, los pedidos servidos, los que esperan por \
falta de personal y cuántos pedidos ha frenado cada tarea o ingrediente. A una tarea le faltan \
manos, o está al límite de trabajadores; un pedido cuenta en todo lo que le faltó.{stock_outs} \
Siguen la caja, el género, las compras en camino, las tareas y los precios tal como están ahora, \
así que no hace falta llamar a get_status ni a get_prices.""",
    "end_turn": "Termina este turno, deja pasar el tiempo y devuelve el siguiente parte.",
    "fresh": "La conversación anterior ya no cabe. ",
    "short": " Frenados: {}.",
    "shortage": "{orders} por {name} ({why})",
    "hands": "faltan manos",
    "limit": "al límite",
    "stock": "sin género",
    "holdings": " Caja {cash}. Género: {stock}.",
    "delivery": " Llega {back} con {workers}: {items}.",
    "nothing": "nada",
    "tasks": " Tareas: {}.",
    "no_task": " Sin tarea: {}.",
    "prices": " Precios: {}.",
}

PHRASES = {"en": _ENGLISH, "es": _SPANISH}
_FULL_PHRASES = {"en": _ENGLISH | _FULL_ENGLISH, "es": _SPANISH | _FULL_SPANISH}
_NAME = re.compile(rf"\b({'|'.join(SPANISH)})\b")


def _object(**properties: Json) -> Json:
    required = {"required": list(properties)} if properties else {}
    return {"type": "object", "properties": properties, **required}


def _array(items: Json) -> Json:
    return {"type": "array", "items": items}


def _numbers(workers: Sequence[int]) -> str:
    """With a mark, or `fry 3` would read as three workers."""
    return "#" + ",".join(map(str, workers))


def _amounts(amounts: Mapping[str, float]) -> str:
    return ", ".join(f"{amount:g} {name}" for name, amount in amounts.items())


def _exact_amounts(amounts: Mapping[str, float]) -> str:
    return ", ".join(f"{amount} {name}" for name, amount in amounts.items())


class Wording:
    """The game's texts for one set of rules, in `en` or `es`."""

    def __init__(self, rules: Briefing, language: str = "en") -> None:
        if not isinstance(language, str) or language not in PHRASES:
            raise ValueError(f"Unknown language {language!r}. Use one of: {', '.join(PHRASES)}.")
        self.rules = rules
        self.language = language
        self.phrases = (_FULL_PHRASES if rules.full_reports else PHRASES)[language]
        if rules.varied:
            self.phrases = self.phrases | notices.IN_THE_PROMPT[language]

    def names(self, text: str) -> str:
        """`text` with products, ingredients and tasks named in this language."""
        return _NAME.sub(lambda name: SPANISH[name[0]], text) if self.language == "es" else text

    def result(self, result: Json) -> Json:
        """A tool's result as the player is shown it."""
        return result if self.language == "en" else json.loads(self.names(json.dumps(result)))

    def busy_hours(self) -> str:
        """The little that players are told about demand."""
        rules = self.rules
        busy = ", ".join(
            f"{product} {rules.time(first)}-{rules.time(min(last, rules.turns))}"
            for product, (first, last) in rules.busy.items()
            if first < rules.turns
        )
        return self.phrases["busy"].format(busy) if busy else ""

    def system(self) -> str:
        """The rules, as a system prompt."""
        rules, phrases = self.rules, self.phrases
        ingredients = (
            phrases["ingredient"].format(
                name=name,
                unit=phrases[name],
                stock=rules.stock[name],
                cost=rules.costs[name],
                weight=rules.weights[name],
            )
            for name in INGREDIENTS
        )

        def amount(each: float | None) -> str:
            return "N" if rules.varied else f"{each or 0:g}"  # one prompt serves every fair

        tasks = (
            f"- {task}: " + phrases[task if each else "unlimited"].format(amount(each))
            for task, each in rules.capacity.items()
        )
        recipes = (f"- {product}: {_amounts(uses)}" for product, uses in rules.recipes.items())
        stock_outs = phrases["stock_outs"] if rules.report_stock_outs else ""
        fields = dict(rules) | {
            "cash": phrases["cash"].format(rules.cash),
            "opens": rules.time(0),
            "closes": rules.time(rules.turns),
            "minutes": MINUTES_PER_TURN,
            "trip": rules.trip_turns * MINUTES_PER_TURN,
            "ingredients": "\n".join(ingredients),
            "recipes": "\n".join(recipes),
            "tasks": "\n".join(tasks),
            "busy": self.busy_hours(),
            "paying": phrases["paying"] if rules.pay_on_arrival else "",
            "score": phrases["score"] if rules.full_reports else "",
            "orders": phrases["orders"] if rules.full_reports else "",
            "reports": phrases["reports"].format(stock_outs=stock_outs) + phrases.get("more", ""),
        }
        return self.names(phrases["system"].format(**fields))

    def tools(self) -> list[Tool]:
        """The six tools, in the plain schemas that every provider accepts."""

        def choice(names: Sequence[str]) -> Json:
            return {"type": "string", "enum": [self.names(name) for name in names]}

        whole = {"type": "integer"}
        price = _object(product=choice(PRODUCTS), price={"type": "number"})
        item = _object(ingredient=choice(INGREDIENTS), quantity=whole)
        assignment = _object(employee_id=whole, task=choice(TASKS))
        schemas = {
            "get_status": _object(),
            "get_prices": _object(),
            "set_prices": _object(prices=_array(price)),
            "place_order": _object(items=_array(item), workers=_array(whole)),
            "assign_workers": _object(assignments=_array(assignment)),
            "end_turn": _object(),
        }
        return [Tool(name, self.phrases[name], schema) for name, schema in schemas.items()]

    def report(self, report: Json) -> str:
        """`Game.report` as one line."""
        text = self.phrases["report"].format(**report) + self.sales(report)
        if "cash" in report:
            text += self._position(report)
        return self.names(text) + self.news(report) + self.forecast(report.get("forecast"))

    def sales(self, report: Json) -> str:
        """What a report says was served, and what held the rest up."""
        text = ""
        for part in ("served", "waiting_for_staff"):
            if report[part]:
                text += self.phrases[part].format(_amounts(report[part]))
        text += self.shortages(report)
        if report.get("ran_out"):
            text += self.phrases["ran_out"].format(", ".join(report["ran_out"]))
        return text

    def news(self, report: Json) -> str:
        """What a varied fair adds to a report."""
        if "notices" not in report:
            return ""
        said = [notices.notice_in_words(self.rules, self.language, n) for n in report["notices"]]
        return self.names(
            notices.market_in_words(self.rules, self.language, report) + "".join(said)
        )

    def shortages(self, report: Json) -> str:
        """What held orders up, as a sentence, if the report says."""
        each = [
            self.phrases["shortage"].format(**short | {"why": self.phrases[short["why"]]})
            for short in report.get("short", [])
        ]
        return self.names(self.phrases["short"].format(", ".join(each))) if each else ""

    def _position(self, position: Json) -> str:
        """All that `get_status` and `get_prices` give, in fewer characters."""
        phrases, text = _FULL_PHRASES[self.language], ""
        if "cash" in position:
            stock = _exact_amounts(position["stock"])
            text += phrases["holdings"].format(cash=tidy(position["cash"]), stock=stock)
        for trip in position.get("deliveries", ()):
            text += phrases["delivery"].format(
                back=trip["back"],
                workers=_numbers(trip["workers"]),
                items=_exact_amounts(trip["items"]) or phrases["nothing"],
            )
        if position.get("tasks"):
            crews = (f"{task} {_numbers(crew)}" for task, crew in position["tasks"].items())
            text += phrases["tasks"].format("; ".join(crews))
        if position.get("no_task"):
            text += phrases["no_task"].format(_numbers(position["no_task"]))
        if "prices" in position:
            prices = (f"{name} {tidy(price)}" for name, price in position["prices"].items())
            text += phrases["prices"].format(", ".join(prices))
        return self.names(text)

    def account(self, turns: Sequence[tuple[Json, Json]], now: Json) -> str:
        """For whoever takes over: each turn's report and what was changed, and the position now."""
        lines = [self.report(report) + self._position(changed) for report, changed in turns]
        ending = self.phrases["now"] + self._position(now)
        return "\n".join([self.phrases["account"], *lines, ending]) + "\n\n"

    def forecast(self, forecast: Json | None) -> str:
        """`Game.forecast` as a sentence, if there is one."""
        if not forecast:
            return ""
        late = forecast["turns_late"] * MINUTES_PER_TURN
        if late > 0:
            timing = self.phrases["late"].format(late)
        elif late < 0:
            timing = self.phrases["early"].format(-late)
        else:
            timing = self.phrases["usual"]
        return self.phrases["forecast"].format(crowd=forecast["crowd"], timing=timing)
