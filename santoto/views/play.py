"""What a person sees while playing a day: no more than a model is told."""

from __future__ import annotations

from collections.abc import Mapping

from santoto.stand import service
from santoto.stand.prompts import Wording
from santoto.stand.rules import MINUTES_PER_TURN, Briefing
from santoto.types import Json
from santoto.views import templating
from santoto.views.phrases import Words
from santoto.views.scene import Scene, Trip
from santoto.views.templating import render


class Screen:
    """The parts of the screen, for one game's rules and in one language."""

    def __init__(self, rules: Briefing, words: Words) -> None:
        self.rules, self.words = rules, words
        self._wording = Wording(rules, words.language)

    def _plain(self, text: str) -> str:
        """A model's words, with names as a person writes them."""
        text = self._wording.names(text).replace("_", " ").replace("freir", "freír")
        return self.words.local(text.strip())

    def heading(self, title: str, about: str, turn: int, cash: float, report: Json) -> str:
        """Who is playing, and how the day stands."""
        rules, words = self.rules, self.words
        figures = {
            words["time"]: rules.time(turn),
            words["turns_left"]: rules.turns - turn,
            words["cash"]: words.euros(cash, 2),
            **({words["goodwill"]: f"{report['goodwill']:.0%}"} if rules.varied else {}),
            words["score_so_far"]: words.euros(cash - rules.cash, 2),
        }
        return render("play.html", "heading", title=title, about=about, figures=figures)

    def how_to_play(self, is_open: bool) -> str:
        """The rules in brief, and in full."""
        rules, words, wording = self.rules, self.words, self._wording
        paying = wording.phrases["paying"] if rules.pay_on_arrival else ""
        steps = [
            words["aim"].format(rules.time(rules.turns)) + self._wording.busy_hours(),
            words["staffing"] + paying + wording.phrases.get("orders", ""),
            words["shopping"].format(rules.trip_turns * MINUTES_PER_TURN),
        ]
        if rules.varied:
            steps += [words["varied"], words["goodwill_is"]]
        steps.append(words["ending"].format(MINUTES_PER_TURN))
        in_full = words.local(wording.system())
        data = {"steps": map(self._plain, steps), "in_full": in_full, "is_open": is_open}
        return render("play.html", "how_to_play", words=words, **data)

    def picture(self, status: Json, report: Json) -> str:
        """The stand as `get_status`, `get_prices` and the turn's report give it."""
        scene = Scene(
            rules=self.rules,
            capacity=status["capacity"],
            roster={worker: task for task, crew in status["tasks"].items() for worker in crew},
            trips=[Trip(t["workers"], t["back"], t["items"]) for t in status["deliveries"]],
            stock=status["stock"],
            prices=status["prices"],
            served=sum(report["served"].values()),
            queue=int(report["queue"]),
            gave_up=report["gave_up"],
            words=self.words,
        )
        return render("scene.html", "stand", scene=scene)

    def outlook(self, status: Json, forecast: Json | None) -> str:
        """The forecast, or a varied fair's figures."""
        if self.rules.varied:
            text = self._wording.today(status["today"])
        else:
            text = self._wording.forecast(forecast)
        return templating.note(self._plain(text))

    def report(self, report: Json) -> str:
        """The last turn's report, below a varied fair's new notices."""
        sales = self._wording.sales(report)
        lines = [sales and self.words["last_turn"] + sales]
        if self.rules.varied:
            market = {name: value for name, value in report.items() if name != "today"}
            lines.append(self._wording.market(market))
        said = [templating.status(self._notice(each)) for each in report.get("notices", [])]
        said += [templating.paragraph(self._plain(line)) for line in lines if line]
        return "".join(said)

    def earlier_notices(self, status: Json, report: Json) -> str:
        """Those that are still in force."""
        in_force = status["today"]["notices"] if self.rules.varied else []
        earlier = [self._notice(each) for each in in_force if each not in report["notices"]]
        title = templating.subheading(self.words["earlier"]) if earlier else ""
        return title + "".join(map(templating.paragraph, earlier))

    def _notice(self, notice: Json) -> str:
        return self._plain(self._wording.notice(notice))

    def station(self, task: str, each: float | None) -> str:
        """What it is for, and how much a worker does there."""
        words = self.words
        amount = words["each"].format(words.output(task, each)) if each else words["not_needed"]
        return _item(words[task], words[f"{task}_does"], amount)

    def product(self, name: str) -> str:
        """What it is, and what it uses."""
        words = self.words
        return _item(words[name], words[f"{name}_is"], words.amounts(self.rules.recipes[name]))

    def ingredient(self, name: str) -> str:
        """How it comes, and its cost and weight."""
        each = self._cost_and_weight(self.rules.costs[name], self.rules.weights[name])
        return _item(self.words[name], self.words[f"{name}_comes"], each)

    def basket(self, items: Mapping[str, int], needed: int, free: int) -> str:
        """Its cost and weight, and how many it takes to carry."""
        rules, words = self.rules, self.words
        if not items:
            return templating.note(words["carry"].format(words.local(f"{rules.carry_kg:g}")))
        cost, weight = (service.total(items, each) for each in (rules.costs, rules.weights))
        carriers = words["carriers"].format(needed, free)
        return templating.paragraph(f"{self._cost_and_weight(cost, weight)} · {carriers}")

    def _cost_and_weight(self, cost: float, weight: float) -> str:
        return f"{self.words.euros(cost, 2)} · {self.words.local(f'{weight:g}')} kg"


def consent_page(text: str, code: str, words: Words) -> str:
    """The researcher's own text."""
    return render("play.html", "consent", text=text, code=code, words=words)


def thanks(code: str, words: Words) -> str:
    """What follows a participant's last day."""
    return render("play.html", "with_code", sentence=words["thanks"], code=code)


def doorway(words: Words) -> str:
    """A page that sends a browser on to the game."""
    return render("play.html", "doorway", words=words)


def _item(name: str, what: str, figures: str) -> str:
    return render("play.html", "item", name=name, what=what, figures=figures)
