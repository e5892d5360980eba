"""What a simulated user knows and may say, and the scripted one that needs no key."""

from __future__ import annotations

import re
from collections.abc import Iterable

from santoto.flow.task import IDENTIFIER, Change, Task

GO_AHEAD = "If that fits what I asked for, please go ahead. Where several ways fit, you choose."
NO_MORE = "I have nothing more to add."
_REQUEST = re.compile(
    r"\?|\b(please|provide|need|tell me|let me know|share|send me|give me|specify|confirm)\b",
    re.IGNORECASE,
)
_OPEN_QUESTION = re.compile(
    r"\b(what|which|when|where|who|whose|how|why|provide|tell me|share|give me|specify|do you have"
    r"|do you know|need (your|the|a|to know)|have (your|the))\b",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")

PROMPT = """\
You are a customer talking to a company's assistant. {date}Stay in that role, and answer in a \
sentence or two.

You opened with: "{opening}"

These are all the facts that you know. Give one only when the assistant asks for it, and copy \
identifiers and numbers exactly.
{facts}

Invent nothing. If you are asked for anything else, say that you do not know. If you are asked to \
confirm or to choose, agree to whatever fits what you asked for. Do not do the assistant's work, \
and never end the conversation."""


def _stems(text: str) -> list[str]:
    return [
        re.sub(r"(ing|ed|es|e|s)$", "", word) or word
        for word in re.findall(r"\w+", text.casefold())
    ]


def _mentions(text: str, phrase: str) -> bool:
    return f" {' '.join(_stems(phrase))} " in f" {' '.join(_stems(text))} "


def figures(text: str) -> set[str]:
    """The identifiers and numbers in a text, with 07 the same as 7 and 2.50 as 2.5."""
    identifiers = {found[0] for found in IDENTIFIER.finditer(text.upper())}
    numbers = _NUMBER.findall(re.sub(r"(?<=\d),(?=\d{3}\b)", "", text))
    return identifiers | {f"{float(number.replace(',', '.')):.12g}" for number in numbers}


class Knowledge:
    """A user's facts, and which of them have been given. Both kinds of user have one."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self.facts = {name: fact.say for name, fact in task.user.facts.items()}
        self.given: list[str] = []
        self._changes = list(task.user.changes)

    @property
    def prompt(self) -> str:
        """The system prompt of a model in the user's role."""
        facts = "\n".join(f"- {say}" for say in self.facts.values()) or "- (none)"
        date = self.task.date and f"Today is {self.task.date}. "
        return PROMPT.format(date=date, opening=self.task.user.opening, facts=facts)

    def changes_after(self, moments: Iterable[str]) -> list[Change]:
        """The changes of mind now due. The harness speaks them, so none is forgotten."""
        due = [change for change in self._changes if change.after in set(moments)]
        self._changes = [change for change in self._changes if change not in due]
        for change in due:
            self.facts |= dict.fromkeys(change.replaces, change.say)
        return due

    def asked_for(self, message: str) -> list[str]:
        """The facts that a message touches on."""
        return [
            name
            for name, fact in self.task.user.facts.items()
            if any(
                _mentions(message, phrase) for phrase in [*fact.asked_by, name.replace("_", " ")]
            )
        ]

    def scripted_reply(self, message: str) -> tuple[str, list[str]]:
        """An answer, and the facts in it. A question not understood gets the next fact."""
        if not _REQUEST.search(message):
            return GO_AHEAD, []
        names, is_open = self.asked_for(message), _OPEN_QUESTION.search(message)
        unsaid = [name for name in self.facts if name not in self.given]
        if unsaid and not set(names) & set(unsaid) and (is_open or not names):
            names.append(unsaid[0])
        said = list(dict.fromkeys(self.facts[name] for name in names))
        if not set(names) & set(unsaid):
            said += [NO_MORE, GO_AHEAD] if is_open else [GO_AHEAD]
        self.note(names)
        return " ".join(said), names

    def note(self, names: list[str]) -> None:
        """Log facts as given."""
        self.given += [name for name in names if name not in self.given]

    def facts_in(self, reply: str) -> list[str]:
        """The facts that a model's reply gives: by their figures, or else by their words."""

        def gives(fact: str) -> bool:
            words = {word for word in _stems(fact) if len(word) > 3}
            if figures(fact):
                return figures(fact) <= figures(reply)
            return 2 * len(words & set(_stems(reply))) > len(words)

        return [name for name, fact in self.facts.items() if gives(fact)]

    def objection(self, reply: str, said_so_far: Iterable[str]) -> str | None:
        """What is wrong with a model's reply in the user's role, if anything."""
        if not reply.strip():
            return "it was empty"
        known = figures(" ; ".join([self.prompt, *said_so_far]))
        invented = sorted(figures(reply) - known)
        return f"{', '.join(invented[:5])} is not among your facts" if invented else None
