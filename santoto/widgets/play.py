"""A person's day at the stand: in a notebook, or as a participant who has a link."""

from __future__ import annotations

import logging

import ipywidgets as w
from pydantic import SkipValidation

from santoto.arguments import Folder, Label, Whole, checked
from santoto.stand.rulesfile import RulesLike, as_rules
from santoto.stand.runs.cohort import Cohort
from santoto.stand.runs.running import STORE
from santoto.stand.runs.session import Session
from santoto.types import Json
from santoto.views.play import totals
from santoto.views.templating import Words, paragraph, render
from santoto.widgets.app import box
from santoto.widgets.game import Day, Play
from santoto.widgets.replay import replay_of_session


@checked
def play(
    seed: Whole = 42,
    name: Label = "you",
    rules: SkipValidation[RulesLike] = "classic",
    store: Folder = STORE,
    *,
    language: str = "en",
) -> Play:
    """Return a widget for playing a day yourself, with the same tools and knowledge as a model.

    - `seed`: which day to play.
    - `name`, `store`: every action is saved in the folder `store`, as the player `human/<name>`.
    - `rules`: one released name, YAML file, mapping or `Rules`.
    - `language`: `"en"` or `"es"`.

    Call it again, even after a restart, and the game continues where it was.
    """
    words = Words(language)
    return Play(Session.latest(name, as_rules(rules), seed, store), words, replay_of_session)


class Participant(Day):
    """For the person whose link has this secret."""

    is_served = True

    def __init__(self, cohort: Cohort, secret: str) -> None:
        super().__init__(Words(cohort.plan.language))
        code = cohort.code_for(secret)
        if code is None:
            raise ValueError("This link is nobody's.")
        self._cohort, self._secret, self.code = cohort, secret, code
        self.agree = self.button(self.words["agree"], self._agree, primary=True)
        self.next = self.button(self.words["next_day"], self._go_on, primary=True)
        self.lay_out([self.status])
        with self.guarded():
            if cohort.plan.consent and not cohort.consent_of(code):
                page = w.HTML(render("play.html", "consent", cohort.plan.consent, code, self.words))
                self.lay_out([page, self.status, box("row", self.agree)])
            else:
                self.begin(cohort.latest_game(code))  # so that a reload keeps a score in view

    def explain(self, error: Exception) -> str:
        """The server's terminal gets the particulars, which may name a file and with it a seed."""
        if str(error) in self.words.values():
            return str(error)
        cause = f"{type(error).__name__}: {error}"
        logging.getLogger(__name__).error("could not save for %s: %s", self.code, cause)
        return self.words["trouble"]

    def _check_link(self) -> None:
        """Nothing more is saved of someone who withdrew while their page was open."""
        if not self._cohort.read().code_for(self._secret):
            raise ValueError(self.words["no_game"])

    def call(self, tool: str, arguments: Json | None = None) -> Json:
        self._check_link()
        return super().call(tool, arguments)

    def _agree(self) -> None:
        self._check_link()
        self._cohort.record_consent(self.code)
        self._go_on()

    def _go_on(self) -> None:
        if not self.is_double_click("turn"):
            self._check_link()
            self.begin(self._cohort.next_game(self.code) or self._cohort.latest_game(self.code))
            self.frame.send("new turn")
            self.note_click("turn")

    def titles(self) -> tuple[str, str]:
        day, days = self.session.header.day, len(self._cohort.plan.seeds)
        title = self.words["day"].format(day, days) if day else self.words["practice"]
        return title, f"{self.code} · {self.rules_in_words}"

    def show_ending(self) -> None:
        heading = w.HTML(totals(*self.titles(), self.session.run, self.words))
        if self.session.header.day == len(self._cohort.plan.seeds):
            below = [w.HTML(render("play.html", "with_code", self.words["thanks"], self.code))]
        else:
            below = [w.HTML(paragraph(self.words["may_pause"])), box("row", self.next)]
        self.lay_out([heading, *below, self.status])
