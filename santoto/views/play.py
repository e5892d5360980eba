"""What a person sees while playing a day: no more than a model is told."""

from __future__ import annotations

from collections.abc import Mapping

from santoto.stand import ledger
from santoto.stand.prompts import Wording
from santoto.stand.rules import MINUTES_PER_TURN, Briefing
from santoto.stand.varied import notices
from santoto.types import Json
from santoto.views import parts
from santoto.views.formats import amounts, euros
from santoto.views.scene import Scene, Trip, output
from santoto.views.templating import render

WEIGHT_TOLERANCE_KG = 1e-9  # for rounding in the sum


def heading(title: str, rules: Briefing, turn: int, cash: float) -> str:
    """Who is playing, and how the day stands."""
    figures = {
        "Time": rules.time(turn),
        "Turns left": rules.turns - turn,
        "Cash": euros(cash, 2),
        "Score so far": euros(cash - rules.cash, 2),
    }
    return render("play.html", "heading", title=title, figures=figures)


def how_to_play(rules: Briefing, is_open: bool) -> str:
    """The rules in brief, and in full."""
    return render(
        "play.html",
        "how_to_play",
        rules=rules,
        wording=Wording(rules),
        minutes_per_turn=MINUTES_PER_TURN,
        is_open=is_open,
    )


def recipes(rules: Briefing) -> str:
    """What each product uses."""
    return "".join(parts.note(f"{name}: {amounts(uses)}") for name, uses in rules.recipes.items())


def capacities(rules: Briefing) -> str:
    """What a worker can do."""
    each = ", ".join(output(task, amount) for task, amount in rules.capacity.items() if amount)
    return parts.note(f"One worker in one turn: {each}. At most {rules.max_per_task} on a task.")


def per_unit(rules: Briefing, ingredient: str) -> str:
    """An ingredient's cost and weight."""
    return parts.note(f"{euros(rules.costs[ingredient], 2)}, {rules.weights[ingredient]:g} kg")


def basket_total(rules: Briefing, items: Mapping[str, int], carriers: int) -> str:
    """A basket's cost and weight, as a warning if that many workers cannot carry it."""
    weight = ledger.total(items, rules.weights)
    total = f"{euros(ledger.total(items, rules.costs), 2)} · {weight:g} kg"
    if carriers == 0:
        return parts.paragraph(f"{total}; tick who is to go")
    limit = rules.carry_kg * carriers
    line = f"{total}, of {limit:g} kg that they can carry"
    if weight > limit + WEIGHT_TOLERANCE_KG:
        return parts.alert(line)
    return parts.paragraph(line)


def scene_of(rules: Briefing, status: Json, prices: Mapping[str, float], report: Json) -> Scene:
    """The stand as `get_status`, `get_prices` and the turn's report give it."""
    return Scene(
        rules=rules,
        roster={worker: task for task, crew in status["tasks"].items() for worker in crew},
        trips=[Trip(trip["workers"], trip["back"], trip["items"]) for trip in status["deliveries"]],
        stock=status["stock"],
        prices=prices,
        served=sum(report["served"].values()),
        queue=int(report["queue"]),
        gave_up=report["gave_up"],
    )


def picture(scene: Scene) -> str:
    """The stand, drawn."""
    return render("scene.html", "stand", scene=scene)


def last_turn(rules: Briefing, turn: int, report: Json, forecast: Json | None) -> str:
    """The turn's report, and the morning's forecast."""
    return render(
        "play.html",
        "last_turn",
        turn=turn,
        served=report["served"],
        waiting=report["waiting_for_staff"],
        shortages=Wording(rules).shortages(report),
        ran_out=report.get("ran_out"),
        forecast=Wording(rules).forecast(forecast),
    )


def news(rules: Briefing, report: Json, status: Json) -> str:
    """At a varied fair: the passers-by and the rivals, the forecast, and the notices in force."""
    if not rules.varied:
        return ""
    today = status["today"]
    market = notices.market_in_words(rules, "en", report)
    if "today" not in report:
        market += notices.forecast_in_words(rules, "en", today)
    said = [notices.notice_in_words(rules, "en", notice) for notice in today["notices"]]
    return parts.paragraph(market) + "".join(map(parts.status, said))


def idle_warning(workers: list[int]) -> str:
    """Nothing if everyone is busy."""
    if not workers:
        return ""
    numbers = ", ".join(str(worker) for worker in workers)
    return parts.alert(f"Without a task, and doing nothing: worker {numbers}.")
