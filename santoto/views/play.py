"""What a person sees of a day: no more than a model is told while it lasts, and then the result."""

from __future__ import annotations

from collections.abc import Collection

from santoto.harness.players import fresh
from santoto.stand.analysis.reviews import review
from santoto.stand.game import Game
from santoto.stand.players.baselines import PLAYERS
from santoto.stand.players.seat import play_day
from santoto.stand.prompts import Wording
from santoto.stand.rules import MINUTES_PER_TURN
from santoto.stand.runs.original import published
from santoto.store.run import Run
from santoto.types import Json
from santoto.views.templating import Words, note, render

RIVALS = [f"baseline/{name}" for name in ("reference", "tuned", "steady", "random", "idle")]


class Screen:
    """One moment of a game. It keeps only what the tools and the report tell a model."""

    def __init__(self, game: Game, words: Words) -> None:
        self.rules, self.turn, self.words = game.briefing, game.turn, words
        self.status = game.call("get_status") | game.call("get_prices")
        self.capacity = game.capacity  # a notice tells of any change
        self._report, self._forecast = game.report, game.forecast
        self._notices: list[Json] = self.status.get("today", {}).get("notices", [])  # in force
        self._wording = Wording(self.rules, words.language)

    def _plain(self, text: str) -> str:
        """A model's words, with names as a person writes them."""
        text = self._wording.names(text).replace("_", " ").replace("freir", "freír")
        return self.words.local(text.strip())

    def heading(self, title: str, about: str) -> str:
        """Who is playing, and how the day stands."""
        rules, words, cash = self.rules, self.words, self.status["cash"]
        figures = {
            words["time"]: rules.time(self.turn),
            words["turns_left"]: rules.turns - self.turn,
            words["cash"]: words.euros(cash, 2),
            **({words["goodwill"]: f"{self._report['goodwill']:.0%}"} if rules.varied else {}),
            words["score_so_far"]: words.euros(cash - rules.cash, 2),
        }
        return render("play.html", "heading", title, about, figures)

    def how_to_play(self) -> str:
        """The rules in brief, and in full. They are open in the first turn."""
        rules, words, wording = self.rules, self.words, self._wording
        paying = wording.phrases["paying"] if rules.pay_on_arrival else ""
        steps = [
            words["aim"].format(rules.time(rules.turns)) + wording.busy_hours(),
            words["staffing"] + paying + wording.phrases.get("orders", ""),
            words["trips"].format(rules.trip_turns * MINUTES_PER_TURN),
            *([words["varied"], words["goodwill_is"]] if rules.varied else []),
            words["ending"].format(MINUTES_PER_TURN),
        ]
        in_brief, in_full = map(self._plain, steps), words.local(wording.system())
        return render("play.html", "how_to_play", words, in_brief, in_full, self.turn == 0)

    def picture(self) -> str:
        """The stand, and the last turn's customers."""
        scene = self._report | self.status | {"capacity": self.capacity}
        return render("scene.html", "stand", scene, self.rules, self.words)

    def outlook(self) -> str:
        """The forecast, or a varied fair's figures."""
        if self.rules.varied:
            return note(self._plain(self._wording.today(self.status["today"])))
        return note(self._plain(self._wording.forecast(self._forecast)))

    def news(self) -> str:
        """The last turn's report, below a varied fair's new notices."""
        report, wording = self._report, self._wording
        lines = [self.words["last_turn"] + sales] if (sales := wording.sales(report)) else []
        if self.rules.varied:
            lines.append(wording.market({name: report[name] for name in report.keys() - {"today"}}))
        notices = map(wording.notice, report.get("notices", []))
        return render("play.html", "news", map(self._plain, notices), map(self._plain, lines))

    def earlier_notices(self) -> str:
        """Those that are still in force."""
        earlier = [each for each in self._notices if each not in self._report["notices"]]
        said = [self._plain(self._wording.notice(each)) for each in earlier]
        return render("play.html", "earlier_notices", self.words, said)

    def why_wasted(self, basket: Collection[str]) -> str:
        """Why a trip for these ingredients would be wasted, if it would."""
        if self.turn + self.rules.trip_turns >= self.rules.turns:
            return self.words["too_late"]
        short = {each.get("item") for each in self._notices if each["from_turn"] <= self.turn}
        sold_out = [self.words[name] for name in basket if name in short]
        return self.words["sold_out"].format(", ".join(sold_out)) if sold_out else ""


def totals(title: str, about: str, run: Run, words: Words, original: Run | None = None) -> str:
    """A finished day's own figures, and the gain over any game that it took over."""
    assert run.score is not None
    own, euros = run.own_turns, words.euros
    figures = {words["your_score"]: euros(run.score, 2)}
    if original and original.score is not None:
        figures[words["original"]] = euros(original.score, 2)
        figures[words["gain"]] = euros(run.score - original.score, 2)
    figures[words["customers_served"]] = own["served"].sum()
    figures[words["customers_lost"]] = own["lost"].sum()
    figures[words["left_over"]] = euros(run.row["leftovers_eur"])
    return render("play.html", "heading", title, about, figures)


def results(run: Run, words: Words) -> str:
    """The costliest of a finished day's own turns. A whole game is also ranked among others."""
    assert run.seed is not None
    scripts, others = {}, {}
    if not run.info.start_turn:
        rivals = [*RIVALS, "baseline/learner"] if run.rules.varied else RIVALS
        scripts = {n: play_day(fresh(PLAYERS[n]), Game(run.rules, run.seed)).score for n in rivals}
        if run.rules.name == "classic":
            others = published().set_index("player")["score"].to_dict()
    costliest = review(run).nlargest(3, "regret").itertuples()
    return render("play.html", "results", words, run.score, scripts, others, costliest)


def doorway(words: Words) -> str:
    """A page that sends a participant's browser on to the game."""
    return render("play.html", "doorway", words)
