"""A day at the stand on one screen, whether begun afresh or taken over in a replay."""

from __future__ import annotations

import time
from collections.abc import Callable

import ipywidgets as w

from santoto.stand.runs.restore import whose_game
from santoto.stand.runs.session import MovedOn, Session
from santoto.types import Json
from santoto.views import ending, templating
from santoto.views.phrases import Words
from santoto.views.play import Screen
from santoto.widgets.app import App, box
from santoto.widgets.decisions import Prices, Shopping, Staff


class Day(App):
    """The turns of a day. A subclass gives the heading its words, and shows the ending."""

    def __init__(self, words: Words) -> None:
        super().__init__("game", words)
        self.words, self.frame.keeps_asking = words, True

    def begin(self, session: Session) -> None:
        """Show this game, as it stands."""
        self.session = session
        self._screen = screen = Screen(session.rules.briefing, self.words)
        self.heading, self.picture, self.report, self.warning = (w.HTML() for _ in range(4))
        self.outlook, self.notices, self.how_to_play = w.HTML(), w.HTML(), w.HTML()
        self.warning.add_class("unstaffed")
        self.end = self.button(self.words["end_turn"], self.end_turn, primary=True)
        self.staff = Staff(self, screen, self._call)
        self.prices = Prices(self, screen, self._call)
        self.shopping = Shopping(self, screen, self._call)
        self._turn = [
            box("top", self.heading, box("finish", self.status, self.end)),
            box(
                "columns",
                box("pane", self.picture, self.warning, self.outlook),
                box("report", self.report, box("pane", self.notices, self.how_to_play)),
            ).add_class("stand"),
            box("columns", self.staff.box, self.prices.box, self.shopping.box).add_class("cards"),
        ]
        self._redraw()
        self._looking_since = time.monotonic()

    def titles(self) -> tuple[str, str]:
        """The heading, and the line below it."""
        raise NotImplementedError

    @property
    def rules_in_words(self) -> str:
        """Such as `classic rules`."""
        name = self.session.rules_name.replace(" with ", self.words["with"], 1)
        return self.words["rules"].format(name)

    def show_ending(self) -> None:
        """Lay out what follows the last turn."""
        raise NotImplementedError

    def _call(self, tool: str, arguments: Json | None = None) -> Json:
        seconds = time.monotonic() - self._looking_since
        try:
            return self.session.call(tool, arguments, round(seconds, 2))
        except MovedOn:
            raise ValueError(self.words["moved_on"]) from None
        finally:
            self._redraw()  # which also puts back a control whose change was not taken
            self._looking_since = time.monotonic()

    def end_turn(self) -> None:
        """End the turn, unless this is the second half of a double click."""
        if self.is_double_click("turn"):
            return
        if not self.shopping.is_empty:
            self.reveal(".shopping")
            raise ValueError(self.words["not_sent"])
        if self.is_double_click("bad price"):
            self.reveal(".prices")
            raise ValueError(self.words["price_not_taken"])
        self.staff.refusal.value = self.prices.refusal.value = ""
        self._call("end_turn")
        self.frame.send("new turn")
        self.note_click("turn")

    def _redraw(self) -> None:
        """Show only what the tools and the report give, as for a model."""
        game, screen = self.session.game, self._screen
        if game.done:
            return self.show_ending()
        position, report = game.call("get_status") | game.call("get_prices"), game.report
        position |= {"turn": game.turn, "capacity": game.capacity}  # a notice tells of any change
        self.heading.value = screen.heading(*self.titles(), game.turn, position["cash"], report)
        self.picture.value = screen.picture(position, report)
        self.report.value = screen.report(report)
        self.notices.value = screen.earlier_notices(position, report)
        self.how_to_play.value = screen.how_to_play(is_open=game.turn == 0)
        self.outlook.value = screen.outlook(position, game.forecast)
        self.warning.value = templating.alert(
            "" if position["tasks"] else self.words["nobody_works"]
        )
        self.shopping.last_basket = self.session.last_basket
        with self.redrawing():
            for card in (self.staff, self.prices, self.shopping):
                card.show(position)
        self.lay_out(self._turn)


class Play(Day):
    """See `play`.

    `make_replay` gives the widget that replays a finished game. It is passed in because a replay
    opens a `Play` in its turn.
    """

    def __init__(self, session: Session, words: Words, make_replay: Callable[[Session], App]):
        super().__init__(words)
        self._make_replay = make_replay
        self.ending = w.HTML()
        self.again = self.button(words["try_again"], self._try_again)
        self.begin(session)

    def titles(self) -> tuple[str, str]:
        session, header, words = self.session, self.session.header, self.words
        title = words["seed"].format(header.player, header.seed)
        if header.start:
            when, whose = session.rules.time(header.start_turn), whose_game(header)
            whose = whose.replace(", seed ", words["seed"].format("", ""))
            title = words["taking_over"].format(header.player, when, whose)
        elif header.repeat:
            title += words["try"].format(header.repeat + 1)
        where = [words["saved_in"].format(session.where)] if session.is_taken_over else []
        return title, " · ".join([self.rules_in_words, *where])

    def show_ending(self) -> None:
        session, words = self.session, self.words
        totals = w.HTML(ending.totals(*self.titles(), session.run, words, session.original))
        self.ending.value = templating.status(words["wait"])
        buttons = [self.button(words["open_replay"], self.open_replay, primary=True)]
        if not session.is_taken_over:
            buttons.append(self.again)
        self.lay_out([totals, self.ending, box("row", *buttons), self.status])
        self.ending.value = ending.results(session.run, words)

    def open_replay(self) -> None:
        """Show the finished game's replay in place of its ending."""
        self.open_inside(self._make_replay(self.session), "‹ " + self.words["your_score"])

    def _try_again(self) -> None:
        if self.session.game.done:  # else this is the second half of a double click
            self.begin(self.session.next_try())
            self.note_click("turn")
