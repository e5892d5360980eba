"""What a simulated user knows and may say, and the scripted one that needs no key."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from functools import cached_property
from typing import Any

from santoto.flow.grader import EDITION
from santoto.flow.match import leaves, walk
from santoto.flow.task import Change, Task
from santoto.flow.values import DAY_KINDS, Reading, Value, known_from, mentions_in, values_in
from santoto.flow.wording import (
    Asking,
    Term,
    asking_in,
    is_holding,
    is_same,
    made_of,
    spaced,
    stems,
    terms_in,
)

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

GO_AHEAD = "If that fits what I asked for, please go ahead. Where several ways fit, you choose."
GO_BY_THAT = "Please go by that. Where several ways fit, you choose."
IF_IT_FITS = "That is, if it fits what I asked for."
NO_MORE = "I have nothing more to add."
NOT_SO = "No, that is not right."
MOST_GUESSES = 2  # facts given in one reply to questions that were not understood
_DOES_NOT_KNOW = ("I do not know.", "I do not have that.", "I do not have that information.")
_WANTS_NO_MORE = ("No.", "That is all.", "Nothing else.")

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


class Knowledge:
    """A user's facts, and which of them have been given. Both kinds of user have one."""

    def __init__(self, task: Task, edition: int = EDITION) -> None:
        self._task, self._edition = task, edition
        self.request = task.user.opening  # and any changes of mind so far
        self._facts = {name: fact.say for name, fact in task.user.facts.items()}
        self._unsaid = list(self._facts)
        self._changes = list(task.user.changes)

    @property
    def prompt(self) -> str:
        """The system prompt of a model in the user's role."""
        facts = "\n".join(f"- {say}" for say in self._facts.values()) or "- (none)"
        date = f"Today is {self._task.date}. " if self._task.date else ""
        return PROMPT.format(date=date, opening=self._task.user.opening, facts=facts)

    def note(self, names: list[str]) -> None:
        """Log facts as given."""
        self._unsaid = [name for name in self._unsaid if name not in names]

    def _is_news(self, names: list[str]) -> bool:
        return any(name in self._unsaid for name in names)

    def changes_after(self, moments: Collection[str]) -> list[Change]:
        """The changes of mind now due. The harness speaks them, so none is forgotten."""
        due = [change for change in self._changes if change.after in moments]
        self._changes = [change for change in self._changes if change.after not in moments]
        for change in due:
            self._facts |= dict.fromkeys(change.replaces, change.say)
            self.request += f" {change.say}"
        return due

    def _named_in(self, sentences: Iterable[str]) -> list[str]:
        """The facts that some sentences touch on."""
        words = spaced(" ; ".join(sentences))
        return [
            name
            for name, fact in self._task.user.facts.items()
            if any(
                spaced(phrase) in words
                for phrase in [*fact.asked_by, name.replace("_", " "), *USUAL_WORDS.get(name, ())]
            )
        ]

    def asked_in(self, message: str) -> list[str]:
        """The facts that a message's questions name."""
        return self._named_in(asking_in(message).questions)

    def is_greeted(self, message: str) -> bool:
        """Whether a message asks something, but names no fact and proposes nothing."""
        asking = asking_in(message)
        is_pointed = asking.proposals or asking.wants_consent or self._named_in(asking.topics)
        return self._edition >= 3 and "?" in message and not is_pointed

    def is_closing(self, message: str) -> bool:
        """How editions 1 and 2 close: on a message that asks and promises nothing."""
        asking = asking_in(message)
        is_news = self._is_news(self._named_in(asking.topics))
        is_due = any(change.after == "reply" for change in self._changes)
        is_open = asking.questions or asking.wants_consent or is_holding(message)
        return not (is_open or is_news or is_due)

    def true_reply(self, message: str, meant: list[str]) -> tuple[str, list[str]]:
        """The scripted user's answer and its facts, led by any that a model `meant` to give."""
        self.note(meant)
        said, names = self._scripted_reply(message)
        self.note(names)
        more = [name for name in meant if name not in names]
        return " ".join([*self._say(more), *said]), more + names

    def _scripted_reply(self, message: str) -> tuple[list[str], list[str]]:
        """Its sentences, and the facts in them. A question not understood gets the next fact."""
        asking, corrections = asking_in(message), self.corrections(message)
        names = list(dict.fromkeys(corrections + self._named_in(asking.topics)))
        if corrections:
            return [NOT_SO, *self._say(names)], names
        if not (asking.questions or asking.wants_consent or self._is_news(names)):
            return [GO_AHEAD], []
        missed = sum(not self._named_in([each]) for each in asking.questions if "?" in each)
        missed = missed or bool(asking.questions and not self._is_news(names))
        names += [name for name in self._unsaid if name not in names][: min(missed, MOST_GUESSES)]
        if asking.wants_consent:
            return [*self._say(names), GO_BY_THAT if names else GO_AHEAD], names
        return self._say(names) + ([] if self._is_news(names) else [NO_MORE, GO_AHEAD]), names

    def _say(self, names: list[str]) -> list[str]:
        """One change of mind may stand for several facts, and is said once."""
        return list(dict.fromkeys(self._facts[name] for name in names))

    def corrections(self, message: str) -> list[str]:
        """The facts that a proposal goes against: it has a value of their kind, and no true one."""
        proposal = " ; ".join(asking_in(message).proposals)
        if not proposal:
            return []
        knows_days = self._edition >= 3  # however they are written
        read = mentions_in if knows_days else values_in
        proposed = list(read(proposal))
        true = self._needed | known_from(" ; ".join(self._facts.values()))
        wrong = {value.kind for value in proposed} - {v.kind for v in proposed if v.readings & true}
        wrong -= {"spelt", *(DAY_KINDS if knows_days else ())}
        return [
            name
            for name, fact in self._facts.items()
            if any(value.kind in wrong and value.readings & self._needed for value in read(fact))
            or (knows_days and self._is_another_day(proposal, fact, true))
        ]

    def _is_another_day(self, proposal: str, fact: str, true: set[Reading]) -> bool:
        """Whether the fact has a day that matters, and every day that is proposed is another."""
        proposed, own = (
            [v for v in mentions_in(text, self._task.date) if v.kind in DAY_KINDS]
            for text in (proposal, fact)
        )
        matters = any((day.readings | _weekdays(day.implies)) & self._needed for day in own)
        return bool(proposed and matters) and all(
            not day.readings & (true | self._recorded_days) and all(map(day.is_other_day, own))
            for day in proposed
        )

    @cached_property
    def _written(self) -> list[Any]:
        """The arguments of the solutions' writes."""
        calls = (call for solution in self._task.solutions for turn in solution for call in turn)
        writes = [call[name] for call in calls for name in call if name in self._task.writers]
        return [value for _, value in leaves(writes)]

    @cached_property
    def _recorded_days(self) -> set[Reading]:
        """The days in the records that those writes name."""
        records = (each for _, each in walk(self._task.state) if isinstance(each, dict))
        named = [record for record in records if "id" in record and record["id"] in self._written]
        return {each for v in values_in(str(named)) if v.kind in DAY_KINDS for each in v.implies}

    @cached_property
    def _needed(self) -> set[Reading]:
        """The values that the outcome rests on. A number may be a sum, in pounds or in pence."""
        numbers = [each for each in self._written if isinstance(each, int | float)]
        sums = [f"{sign}{n} ; {sign}{n / 100:.2f}" for n in numbers for sign in "£€$"]
        written = known_from(" ; ".join(map(str, self._written + sums)))
        return written | _weekdays(self._recorded_days)

    def objection(self, reply: str, said_so_far: Iterable[str]) -> str | None:
        """Why a model in the user's role must be asked again, if it must."""
        if not reply.strip():
            return "it was empty"
        known = known_from(" ; ".join([self.prompt, *said_so_far]))
        invented = list(dict.fromkeys(v.text for v in _checkable(reply) if not v.readings & known))
        return f"{', '.join(invented[:5])} is not among your facts" if invented else None

    def facts_in(self, reply: str) -> list[str]:
        """The facts that a model's reply gives: by their values, or else by their words."""
        known, heard = known_from(reply), set(stems(reply))

        def gives(fact: str) -> bool:
            if values := _checkable(fact):
                return all(value.readings & known for value in values)
            words = {word for word in stems(fact) if len(word) > 3}
            return 2 * len(words & heard) > len(words)

        return [name for name, fact in self._facts.items() if gives(fact)]

    def vetted(self, message: str, reply: str) -> str | None:
        """A model's reply as it may be sent, or None if the scripted user must answer instead.

        It must give each fact that was asked for, and hold nothing but the user's own sayings.
        """
        asking = asking_in(message)
        if not asking.proposals and terms_in(reply) in map(terms_in, _DOES_NOT_KNOW):
            given: set[str] | None = set() if asking.questions else None
        else:
            given = made_of(terms_in(reply), self._sayings(asking, "?" in message))
        if given is None or not stems(reply) or not given >= set(self._named_in(asking.questions)):
            return None
        is_open = any(each not in asking.proposals for each in asking.questions)
        if is_open and not given and self._unsaid:
            return None  # the question may be for a fact, in words that no keyword covers
        own = terms_in(" ; ".join([self.request, *self._facts.values()]))
        proposed = terms_in(" ; ".join(asking.proposals))
        is_new = not all(any(is_same(term, each) for each in own) for term in proposed)
        # A model may say yes to anything, so its yes binds no more than the scripted user's.
        return f"{reply} {IF_IT_FITS}" if is_new and (asking.wants_consent or not given) else reply

    def _sayings(self, asking: Asking, has_mark: bool) -> list[tuple[str, list[Term]]]:
        """All that may be said in answer to a message, each with the name of its fact, if any."""
        sayings = []
        for name, say in self._facts.items():
            sayings.append((name, terms := terms_in(say)))
            if terms and terms[0] in [name, *self._task.user.facts[name].asked_by]:
                sayings.append((name, terms[1:]))  # "My name is" may be left out
        others = [self.request]
        values = [each for each in mentions_in(self.request) if each.kind != "spelt"]
        if len(values) == 1 and values[0].readings & self._needed:
            others.append(values[0].text)
        if asking.proposals:
            others += [each for each in asking.proposals if "or" not in terms_in(each)]
        elif has_mark and not asking.questions:  # such as "Anything else?"
            others += _WANTS_NO_MORE
        return sayings + [("", terms_in(each)) for each in others]


def _weekdays(readings: set[Reading]) -> set[Reading]:
    return {each for each in readings if each[0] == "weekday"}


def _checkable(text: str) -> list[Value]:
    """Its values, but for the like of "one moment", and a weekday that follows from a date."""
    return [value for value in values_in(text) if value.kind not in ("spelt", "weekday")]
