"""What a varied fair adds to the reports: the day's figures, the passers-by, and notices."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from santoto.stand import fair
from santoto.stand.names import INGREDIENTS, PRODUCTS
from santoto.stand.rules import Briefing, Rules
from santoto.types import Json

_ENGLISH = {
    "cash": "the cash that the first report gives",
    "ingredient": "- {name} ({unit}): weighs {weight:g} kg",
    "more": """

Every fair is different. The first report gives today's ingredient costs, what one worker can do \
(N above), and a forecast of the crowd. Each later one adds how many passed by and how many of \
them joined, out of those who wanted each order; what the rivals charge from now on; and any \
notices, of which only some matter. Each notice is given once; get_status repeats today's figures \
and the notices that are still to run. A passer-by weighs the ratio of your bill for the whole \
order to the rivals'. How sharply they mind a price differs by product and by fair, and what they \
want shifts through the day. The queue is served oldest first, and pays when served. Each who \
gives up keeps others from joining for hours: goodwill is the share not put off. One such \
customer takes it to about 90%, ten halve it, and it recovers slowly.""",
    "today": " Costs today: {costs}. In a turn one worker can do: {capacity}."
    " Customers wait {patience} turn(s), counting the one in which they join;"
    " any still unserved show in the queue once more, but are lost."
    " Nobody joins at over {max_ratio:g} times the rivals' bill.",
    "forecast": " Forecast, which may be off: "
    "the crowd peaks near {peak_time}, at about {peak_crowd:g} passers-by a turn.",
    "passed": " Passed by {passed_by}, joined {joined}{by_order}.",
    "of": "{} {} of {}",
    "market": " Rivals: {rivals}. Goodwill {goodwill:.0%}.",
    "notice": " Notice: {}",
    "shortage": "the supplier will take no orders for {item} from {start} until {end}.",
    "concert": "a concert lets out at {start}, bringing {factor:g} times the crowd until {end}.",
    "rain": "rain is due from {start} until {end}, leaving about {factor:.0%} of the crowd.",
    "grill": "a burner has failed, so fryers manage only half as much from now until {end}.",
    "rivals": "the rivals have cut their prices to {factor:.0%} from now until {end}.",
    "dancers": "a dance group performs in another town from {start} until {end}.",
    "pig": "the prize pig will be weighed at {start}.",
    "speech": "the mayor's speech is on the radio from {start} until {end}.",
    "lost_property": "the lost property desk closes from {start} until {end}.",
}
_SPANISH = {
    "cash": "la caja que indique el primer parte",
    "ingredient": "- {name} ({unit}): pesa {weight:g} kg",
    "more": """

Cada feria es distinta. El primer parte da los costes de hoy, lo que puede hacer un trabajador (la \
N de arriba) y una previsión de gente. Los siguientes añaden cuántos han pasado y cuántos se han \
puesto a la cola, de los que querían cada pedido; lo que cobran los rivales desde ahora; y los \
avisos, de los que solo importan algunos. Cada aviso se da una vez; get_status repite las cifras \
de hoy y los avisos pendientes. Quien pasa mira la proporción entre tu cuenta por el pedido entero \
y la de los rivales. Cuánto pesa el precio depende del producto y de la feria, y lo que se pide \
cambia durante el día. Se atiende por orden de llegada, y se cobra al servir. Cada cliente que se \
va sin comer aleja a otros durante horas: la fama es la parte de la gente que no se echa atrás. \
Uno solo la deja cerca del 90%, diez la reducen a la mitad, y se recupera despacio.""",
    "today": " Costes de hoy: {costs}. En un turno un trabajador puede: {capacity}."
    " Los clientes esperan {patience} turno(s), contando aquel en que llegan;"
    " quien siga sin servir figura una vez más en la cola, pero ya está perdido."
    " Nadie viene si la cuenta pasa de {max_ratio:g} veces la de los rivales.",
    "forecast": " Previsión, que puede fallar: "
    "el pico de gente será hacia las {peak_time}, con unas {peak_crowd:g} personas "
    "por turno.",
    "passed": " Han pasado {passed_by}, se han puesto a la cola {joined}{by_order}.",
    "of": "{} {} de {}",
    "market": " Rivales: {rivals}. Fama {goodwill:.0%}.",
    "notice": " Aviso: {}",
    "shortage": "el proveedor no aceptará pedidos de {item} desde las {start} hasta las {end}.",
    "concert": "a las {start} acaba un concierto: {factor:g} veces la gente hasta las {end}.",
    "rain": "lloverá de {start} a {end}, y quedará cerca del {factor:.0%} de la gente.",
    "grill": "se ha averiado un fuego, y hasta las {end} solo se fríe la mitad.",
    "rivals": "los rivales bajan sus precios al {factor:.0%} desde ahora hasta las {end}.",
    "dancers": "un grupo de danzas actúa en otro pueblo desde las {start} hasta las {end}.",
    "pig": "a las {start} se pesará a la cerda premiada.",
    "speech": "la radio emite el discurso del alcalde desde las {start} hasta las {end}.",
    "lost_property": "la oficina de objetos perdidos cierra desde las {start} hasta las {end}.",
}
PHRASES = {"en": _ENGLISH, "es": _SPANISH}
IN_THE_PROMPT = {
    language: {name: phrases[name] for name in ("cash", "ingredient", "more")}
    for language, phrases in PHRASES.items()
}


def notices(rules: Rules, first_turn: int, last_turn: int) -> list[Json]:
    """Those announced in these turns and not over by the last, as data that the words hold too."""
    assert rules.fair is not None
    found = []
    for kind, announced, start, end, first, _, factor in rules.fair.events.tolist():
        if first_turn <= announced <= last_turn < end:
            notice = {
                "kind": fair.KINDS[int(kind)],
                "from_turn": int(start),
                "until_turn": int(end),
            }
            if kind == fair.SHORTAGE:
                notice["item"] = INGREDIENTS[int(first) - fair.SUPPLY]
            elif kind < fair.IDLE_TALK:
                notice["factor"] = factor
            found.append(notice)
    return sorted(found, key=lambda notice: (notice["from_turn"], notice["kind"]))


def as_event(notice: Json) -> list[float]:
    """A notice as a row of events, counted as announced from the start."""
    first = last = fair.CROWD
    if notice["kind"] == "shortage":
        first = last = fair.SUPPLY + INGREDIENTS.index(notice["item"])
    elif notice["kind"] == "grill":
        first = last = fair.CAPACITY + 1
    elif notice["kind"] == "rivals":
        first, last = fair.RIVALS, fair.RIVALS + 2
    factor = notice.get("factor", 0 if "item" in notice else 1)
    return [0, 0, notice["from_turn"], notice["until_turn"], first, last, factor]


def today(rules: Rules) -> Json:
    """The figures that are told in the morning."""
    assert rules.fair is not None
    crowd, turn = rules.fair.forecast
    capacity = {task: each for task, each in rules.capacity.items() if each}
    return {
        "costs": dict(rules.costs),
        "capacity": capacity,
        "patience": rules.patience,
        "max_ratio": rules.max_ratio,
        "peak_crowd": crowd,
        "peak_turn": turn,
    }


def rival_prices(rules: Rules, turn: int) -> dict[str, float]:
    """What the rivals charge in a turn."""
    assert rules.fair is not None
    row = rules.fair.actual[min(turn, rules.turns - 1), fair.RIVALS : fair.SUPPLY]
    return dict(zip(PRODUCTS, row.tolist(), strict=True))


def added_to_report(rules: Rules, records: Sequence[Json]) -> Json:
    """What the report after these turns says beyond a full one."""
    turn, last = len(records), records[-1] if records else {}
    passed = last.get("passed", {})
    return {
        **({} if records else {"today": today(rules)}),
        "passed_by": sum(passed.values()),
        "joined": len(last.get("arrivals", ())),
        "by_order": {order: [last["arrivals"].count(order), n] for order, n in passed.items()},
        "rival_prices": rival_prices(rules, turn),
        "goodwill": last.get("goodwill", 1.0),
        "notices": notices(rules, turn, turn),
    }


def market_in_words(rules: Briefing, language: str, report: Json) -> str:
    """The day's figures or the passers-by, and then the rivals."""
    phrases = PHRASES[language]
    if "today" in report:
        text = today_in_words(rules, language, report["today"])
    else:
        each = ", ".join(
            phrases["of"].format(o, *counts) for o, counts in report["by_order"].items()
        )
        text = phrases["passed"].format(**report | {"by_order": each and f" ({each})"})
    rivals = _listed(report["rival_prices"])
    return text + phrases["market"].format(rivals=rivals, goodwill=report["goodwill"])


def today_in_words(rules: Briefing, language: str, today: Json) -> str:
    """`today` as sentences."""
    lists = {name: _listed(today[name]) for name in ("costs", "capacity")}
    return PHRASES[language]["today"].format(**today | lists) + forecast_in_words(
        rules, language, today
    )


def forecast_in_words(rules: Briefing, language: str, today: Json) -> str:
    """Its forecast of the crowd alone."""
    peak = {"peak_time": rules.time(today["peak_turn"]), "peak_crowd": today["peak_crowd"]}
    return PHRASES[language]["forecast"].format(**peak)


def notice_in_words(rules: Briefing, language: str, notice: Json) -> str:
    """One notice as a sentence."""
    times = {"start": rules.time(notice["from_turn"]), "end": rules.time(notice["until_turn"])}
    phrases = PHRASES[language]
    return phrases["notice"].format(phrases[notice["kind"]].format(**notice, **times))


def _listed(values: dict[str, Any]) -> str:
    return ", ".join(f"{name} {value:g}" for name, value in values.items())
