"""What a model reads: the system prompt, the tools and each turn's report, in two languages.

They are written from the `Briefing` alone, so they cannot give away what players are not told.
The phrases are in `words/`.
"""

from __future__ import annotations

import json
import re
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path

from santoto.stand.names import INGREDIENTS, SPANISH
from santoto.stand.rules import MINUTES_PER_TURN, Briefing
from santoto.stand.service import tidy
from santoto.stand.tools import TOOLS, schema
from santoto.types import Json, Tool

PHRASES = {
    file.stem: tomllib.loads(file.read_text("utf-8"))
    for file in sorted(Path(__file__).with_name("words").glob("*.toml"))
}
_NAME = re.compile(rf"\b({'|'.join(SPANISH)})\b")


def _numbers(workers: Sequence[int]) -> str:
    """With a mark, or `fry 3` would read as three workers."""
    return "#" + ",".join(map(str, workers))


def _amounts(amounts: Mapping[str, float]) -> str:
    return ", ".join(f"{amount:g} {name}" for name, amount in amounts.items())


def _exact_amounts(amounts: Mapping[str, float]) -> str:
    return ", ".join(f"{amount} {name}" for name, amount in amounts.items())


def _figures(values: Mapping[str, float]) -> str:
    return ", ".join(f"{name} {value:g}" for name, value in values.items())


class Wording:
    """The game's texts for one set of rules, in `en` or `es`."""

    def __init__(self, rules: Briefing, language: str = "en") -> None:
        if not isinstance(language, str) or language not in PHRASES:
            raise ValueError(f"Unknown language {language!r}. Use one of: {', '.join(PHRASES)}.")
        self.rules = rules
        self.language = language
        tables = PHRASES[language]
        self._news: dict[str, str] = tables["news"]
        self.phrases: dict[str, str] = dict(tables["always"])
        for rule in ("full_reports", "varied"):
            self.phrases |= tables[rule] if getattr(rules, rule) else {}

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
        fields = rules.model_dump() | {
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
            "score": phrases.get("score", ""),
            "orders": phrases.get("orders", ""),
            "reports": phrases["reports"].format(stock_outs=stock_outs) + phrases.get("more", ""),
        }
        return self.names(phrases["system"].format(**fields))

    def tools(self) -> list[Tool]:
        """The six tools, as a model is shown them."""
        schemas = self.result({name: schema(model) for name, (model, _) in TOOLS.items()})
        return [Tool(name, self.phrases[name], each) for name, each in schemas.items()]

    def report(self, report: Json) -> str:
        """`Game.report` as one line."""
        text = self.phrases["report"].format(**report) + self.sales(report)
        if "cash" in report:
            text += self._position(report)
        if "notices" in report:
            text += self.market(report) + "".join(map(self.notice, report["notices"]))
        return self.names(text) + self.forecast(report.get("forecast"))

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

    def market(self, report: Json) -> str:
        """A varied fair's figures or its passers-by, and then the rivals."""
        news = self._news
        if "today" in report:
            text = self.today(report["today"])
        else:
            counts = report["by_order"].items()
            each = ", ".join(news["of"].format(order, *both) for order, both in counts)
            text = news["passed"].format(**report | {"by_order": each and f" ({each})"})
        rivals = _figures(report["rival_prices"])
        return text + news["market"].format(rivals=rivals, goodwill=report["goodwill"])

    def today(self, today: Json) -> str:
        """What is told of a varied fair in the morning."""
        figures = {name: _figures(today[name]) for name in ("costs", "capacity")}
        figures["peak_time"] = self.rules.time(today["peak_turn"])
        return (self._news["today"] + self._news["forecast"]).format(**today | figures)

    def notice(self, notice: Json) -> str:
        """One notice as a sentence."""
        start, end = self.rules.time(notice["from_turn"]), self.rules.time(notice["until_turn"])
        said = self._news[notice["kind"]].format(**notice, start=start, end=end)
        return self._news["notice"].format(said)

    def shortages(self, report: Json) -> str:
        """What held orders up, as a sentence, if the report says."""
        each = [
            self.phrases["shortage"].format(**short | {"why": self.phrases[short["why"]]})
            for short in report.get("short", [])
        ]
        return self.names(self.phrases["short"].format(", ".join(each))) if each else ""

    def _position(self, position: Json) -> str:
        """All that `get_status` and `get_prices` give, in fewer characters."""
        phrases, text = self.phrases, ""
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
