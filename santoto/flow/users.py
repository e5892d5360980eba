"""What a simulated user knows and may say, and the scripted one that needs no key."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace

from santoto.flow.task import IDENTIFIER, Change, Task
from santoto.types import Reply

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
_CONSENT = re.compile(
    r"\b((shall|should|may) I (?!have|get|take|ask)|go ahead|proceed|like me to|want me to|prefer"
    r"|is (that|this) (ok|okay|alright|all right|right|correct|fine)|does that (work|suit|sound))",
    re.IGNORECASE,
)
_SENTENCE = re.compile(r".+?(?:[.!?](?=\s|$)|$)", re.MULTILINE)
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
_CODE = re.compile(r"[\w.+-]+@[\w.-]*\w|\b(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]+\b", re.IGNORECASE)
_QUANTITY = re.compile(r"\d+(st|nd|rd|th|[ap]m|[kcm]?[gm]|lbs?|[pkxh]|[gm]b(ps)?|kwh)", re.I)

_IDENTITY = ("identify", "verify", "find you", "find your", "locate your", "look you up", "details")
# Words that ask for a fact of this name in any task.
USUAL_WORDS = {
    "name": (*_IDENTITY, "speaking"),
    "email": (*_IDENTITY, "e mail"),
    "phone": ("mobile", "telephone", "reach you", "contact", "call you", "ring"),
    "address": ("postcode", "street", "live"),
    "amount": ("how much", "total"),
    "reason": ("why", "what happened"),
}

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


def without_thoughts(reply: Reply) -> Reply:
    """A reply whose server left reasoning in its text. The template may have opened the tag."""
    before, _, rest = reply.text.rpartition("</think>")
    said, _, unfinished = rest.partition("<think>")
    thoughts = before.replace("<think>", "") + unfinished
    return replace(reply, text=said, reasoning=reply.reasoning + thoughts)


def _stems(text: str) -> list[str]:
    return [
        re.sub(r"(ing|ed|es|e|s)$", "", word) or word
        for word in re.findall(r"\w+", text.casefold())
    ]


def _mentions(text: str, phrase: str) -> bool:
    return f" {' '.join(_stems(phrase))} " in f" {' '.join(_stems(text))} "


def _is_question(sentence: str) -> bool:
    """Whether it asks for information, and not just for consent."""
    if _CONSENT.search(sentence):
        return False
    return bool(_REQUEST.search(sentence) or _OPEN_QUESTION.search(sentence))


def figures(text: str) -> set[str]:
    """The identifiers and numbers in a text, with 07 the same as 7 and 2.50 as 2.5."""
    identifiers = {found[0] for found in IDENTIFIER.finditer(text.upper())}
    numbers = _NUMBER.findall(re.sub(r"(?<=\d),(?=\d{3}\b)", "", text))
    return identifiers | {f"{float(number.replace(',', '.')):.12g}" for number in numbers}


def _new_codes(reply: str, known: str) -> set[str]:
    """Email addresses and codes such as PP2581 that were never given, however spaced."""
    unspaced = re.sub(r"[\s-]", "", known.casefold())
    codes = (code for code in _CODE.findall(reply) if not _QUANTITY.fullmatch(code))
    return {code for code in codes if code.casefold().replace("-", "") not in unspaced}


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
        date = f"Today is {self.task.date}. " if self.task.date else ""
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
                _mentions(message, phrase)
                for phrase in [*fact.asked_by, name.replace("_", " "), *USUAL_WORDS.get(name, ())]
            )
        ]

    def scripted_reply(self, message: str) -> tuple[str, list[str]]:
        """An answer, and the facts in it. A question not understood gets the next fact."""
        names = self.asked_for(message)
        unsaid = [name for name in self.facts if name not in self.given]
        seeks_consent = _CONSENT.search(message)
        questions = [part for part in _SENTENCE.findall(message) if _is_question(part)]
        if not (questions or seeks_consent or set(names) & set(unsaid)):
            return GO_AHEAD, []
        if questions and not set(names) & set(unsaid):
            missed = 1
        else:
            missed = sum(part.endswith("?") and not self.asked_for(part) for part in questions)
        names += [name for name in unsaid if name not in names][:missed]
        said = list(dict.fromkeys(self.facts[name] for name in names))
        is_news = set(names) & set(unsaid)
        if not is_news and not seeks_consent:
            said.append(NO_MORE)
        if seeks_consent or not is_news:
            said.append(GO_AHEAD)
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
        known = " ; ".join([self.prompt, *said_so_far])
        invented = sorted(figures(reply) - figures(known) | _new_codes(reply, known))
        return f"{', '.join(invented[:5])} is not among your facts" if invented else None
