"""A participant's way through a cohort's days. It shows no seed, no file and no other player."""

from __future__ import annotations

import logging

import ipywidgets as w

from santoto.stand.runs.cohort import Cohort
from santoto.views import ending, templating
from santoto.views.phrases import Words
from santoto.views.play import consent_page
from santoto.widgets.app import box
from santoto.widgets.game import Day


class Participant(Day):
    """For the person whose link has this secret."""

    def __init__(self, cohort: Cohort, secret: str) -> None:
        super().__init__(Words(cohort.plan.language))
        code = cohort.code_for(secret)
        if code is None:
            raise ValueError("This link is nobody's.")
        self._cohort, self.code = cohort, code
        self.agree = self.button(self.words["agree"], self._agree, primary=True)
        self.next = self.button(self.words["next_day"], self._go_on, primary=True)
        self.lay_out([self.status])
        with self.guarded():
            if cohort.plan.consent and not cohort.consent_of(code):
                page = w.HTML(consent_page(cohort.plan.consent, code, self.words))
                self.lay_out([page, box("row", self.agree), self.status])
            else:
                self._go_on()

    def complain(self, error: Exception) -> None:
        """The server's log gets the particulars, which may name a file and with it a seed."""
        if str(error) in self.words.values():
            return super().complain(error)
        logging.getLogger(__name__).error("%s: %r", self.code, error)
        self.status.value = templating.alert(self.words["trouble"])

    def _agree(self) -> None:
        self._cohort.record_consent(self.code)
        self._go_on()

    def _go_on(self) -> None:
        if self.is_double_click("turn"):
            return
        if session := self._cohort.next_game(self.code):
            self.begin(session)
            self.note_click("turn")
        else:
            self.lay_out([self._thanks(), self.status])

    def _thanks(self) -> w.HTML:
        return w.HTML(templating.paragraph(self.words["thanks"].format(self.code)))

    def titles(self) -> tuple[str, str]:
        day, days = self.session.header.day, len(self._cohort.plan.seeds)
        title = self.words["day"].format(day, days) if day else self.words["practice"]
        return title, f"{self.code} · {self.words['rules'].format(self.session.rules_name)}"

    def show_ending(self) -> None:
        totals = w.HTML(ending.totals(*self.titles(), self.session.run, self.words))
        if self.session.header.day == len(self._cohort.plan.seeds):
            return self.lay_out([totals, self._thanks(), self.status])
        pause = w.HTML(templating.paragraph(self.words["may_pause"]))
        self.lay_out([totals, pause, box("row", self.next), self.status])
