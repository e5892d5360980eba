"""What a simulated user knows and may say, and the scripted one that needs no key."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property

from santoto.flow import questions
from santoto.flow.days import DAY_KINDS, in_figures, is_other_day, mentions_in
from santoto.flow.grader import EDITION
from santoto.flow.match import walk
from santoto.flow.questions import spaced, stems
from santoto.flow.sayings import Term, is_same, made_of, terms_in
from santoto.flow.task import Change, Task
from santoto.flow.values import Reading, Value, known_from, values_in

GO_AHEAD = "If that fits what I asked for, please go ahead. Where several ways fit, you choose."
GO_BY_THAT = "Please go by that. Where several ways fit, you choose."
IF_IT_FITS = "That is, if it fits what I asked for."
NO_MORE = "I have nothing more to add."
NOT_SO = "No, that is not right."
MOST_GUESSES = 2  # facts given in one reply to questions that were not understood
UNCHECKED = ("spelt", "weekday")  # "one moment", and a day that follows from a date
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


class Knowledge:
    """A user's facts, and which of them have been given. Both kinds of user have one."""

    def __init__(self, task: Task, edition: int = EDITION) -> None:
        self.task, self._edition = task, edition
        self.request = task.user.opening  # and any changes of mind so far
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
            self.request += f" {change.say}"
        return due

    def asked_for(self, sentences: Iterable[str]) -> list[str]:
        """The facts that some sentences touch on."""
        words = spaced(" ; ".join(sentences))
        return [
            name
            for name, fact in self.task.user.facts.items()
            if any(
                spaced(phrase) in words
                for phrase in [*fact.asked_by, name.replace("_", " "), *USUAL_WORDS.get(name, ())]
            )
        ]

    def is_closing(self, message: str) -> bool:
        """How editions 1 and 2 close: on a message that asks and promises nothing."""
        asking = questions.read(message)
        is_news = set(self.asked_for(asking.topics)) - set(self.given)
        is_due = any(change.after == "reply" for change in self._changes)
        is_open = asking.questions or asking.wants_consent or questions.is_holding(message)
        return not (is_open or is_news or is_due)

    def scripted_reply(self, message: str) -> tuple[str, list[str]]:
        """An answer, and the facts in it. A real question not understood gets the next fact."""
        asking, corrections = questions.read(message), self.corrections(message)
        names = list(dict.fromkeys([*corrections, *self.asked_for(asking.topics)]))
        unsaid = [name for name in self.facts if name not in self.given]
        is_news = bool(set(names) & set(unsaid))
        if not (asking.questions or asking.wants_consent or corrections or is_news):
            return GO_AHEAD, []
        missed = sum(not self.asked_for([each]) for each in asking.questions if "?" in each)
        missed = max(missed, bool(asking.questions and not is_news)) if not corrections else 0
        names += [name for name in unsaid if name not in names][: min(missed, MOST_GUESSES)]
        said = list(dict.fromkeys(self.facts[name] for name in names))
        if corrections:
            said.insert(0, NOT_SO)
        elif asking.wants_consent:
            said.append(GO_BY_THAT if said else GO_AHEAD)
        elif not set(names) & set(unsaid):
            said += [NO_MORE, GO_AHEAD]
        self.note(names)
        return " ".join(said), names

    def asked_in(self, message: str) -> list[str]:
        """The facts that a message's questions name."""
        return self.asked_for(questions.read(message).questions)

    def vetted(self, message: str, reply: str) -> str | None:
        """A model's reply as it may be sent, or None if the scripted user must answer instead.

        It must give each fact that was asked for, and hold nothing but the user's own sayings.
        """
        asking = questions.read(message)
        said = made_of(reply, self._sayings(message))
        if not asking.proposals and terms_in(reply) in map(terms_in, _DOES_NOT_KNOW):
            said = set() if asking.questions else None
        if said is None or not stems(reply) or not said >= set(self.asked_for(asking.questions)):
            return None
        gives_facts = bool(said & self.facts.keys())
        is_open = any(each not in asking.proposals for each in asking.questions)
        if is_open and not gives_facts and self.facts.keys() - set(self.given):
            return None  # the question may be for a fact, in words that no keyword covers
        own = terms_in(" ; ".join([self.request, *self.facts.values()]))
        proposed = terms_in(" ; ".join(asking.proposals))
        is_new = not all(any(is_same(term, each) for each in own) for term in proposed)
        # A model may say yes to anything, so its yes binds no more than the scripted user's.
        is_agreeing = is_new and (asking.wants_consent or not gives_facts)
        return f"{reply} {IF_IT_FITS}" if is_agreeing else reply

    def _sayings(self, message: str) -> list[tuple[str, list[Term]]]:
        """All that may be said in answer to a message, each with the name of its fact, if any."""
        sayings = []
        for name, say in self.facts.items():
            terms, labels = terms_in(say), [name, *self.task.user.facts[name].asked_by]
            sayings.append((name, terms))
            if terms and terms[0] in labels:  # "My name is" may be left out
                sayings.append((name, terms[1:]))
        asking, others = questions.read(message), [self.request]
        values = [each for each in mentions_in(in_figures(self.request)) if each.kind != "spelt"]
        if len(values) == 1 and values[0].readings & self._needed:
            others.append(values[0].text)
        if asking.proposals:
            others += [each for each in asking.proposals if "or" not in terms_in(each)]
        elif "?" in message and not asking.questions:  # such as "Anything else?"
            others += _WANTS_NO_MORE
        return sayings + [("", terms_in(each)) for each in others]

    def is_greeted(self, message: str) -> bool:
        """Whether a message asks something, but names no fact and proposes nothing."""
        asking = questions.read(message)
        is_pointed = asking.proposals or asking.wants_consent or self.asked_for(asking.topics)
        return self._edition >= 3 and "?" in message and not is_pointed

    def true_reply(self, message: str, meant: list[str]) -> tuple[str, list[str]]:
        """The scripted user's answer, led by any other facts that a model's reply meant to give."""
        self.note(meant)
        said, names = self.scripted_reply(message)
        more = [name for name in meant if name not in names]
        return " ".join([*(self.facts[name] for name in more), said]), more + names

    def corrections(self, message: str) -> list[str]:
        """The facts that a proposal goes against: it has a value of their kind, and no true one."""
        proposal = " ; ".join(questions.read(message).proposals)
        if not proposal:
            return []
        read = mentions_in if self._edition >= 3 else values_in
        proposed = list(read(proposal))
        true = self._needed | known_from(" ; ".join(self.facts.values()))
        wrong = {value.kind for value in proposed} - {v.kind for v in proposed if v.readings & true}
        wrong -= {"spelt", *(DAY_KINDS if self._edition >= 3 else ())}
        return [
            name
            for name, fact in self.facts.items()
            if any(value.kind in wrong and value.readings & self._needed for value in read(fact))
            or (self._edition >= 3 and self._is_another_day(proposal, fact, true))
        ]

    def _is_another_day(self, proposal: str, fact: str, true: set[Reading]) -> bool:
        """Whether the fact has a day that matters, and every day that is proposed is another."""

        def days(text: str) -> list[Value]:
            found = mentions_in(in_figures(text), self.task.date)
            return [each for each in found if each.kind in DAY_KINDS]

        def matters(day: Value) -> bool:
            weekdays = {each for each in day.implies if each[0] == "weekday"}
            return bool((day.readings | weekdays) & self._needed)

        proposed, own = days(proposal), days(fact)
        return bool(proposed and any(map(matters, own))) and not any(
            day.readings & (true | self._solved[1])
            or not all(is_other_day(day.implies, each.implies) for each in own)
            for day in proposed
        )

    @cached_property
    def _needed(self) -> set[Reading]:
        """The values that the solutions write, and the weekdays of the records that they name."""
        written, days = self._solved
        return written | {each for each in days if each[0] == "weekday"}

    @cached_property
    def _solved(self) -> tuple[set[Reading], set[Reading]]:
        """The values that the solutions write, and the days of the records that they name."""
        task = self.task
        turns = [
            turn for number in range(len(task.solutions)) for turn in task.written_turns(number)
        ]
        calls = [call for turn in turns if not isinstance(turn, str) for call in turn]
        written = [call.arguments for call in calls if task.tools[call.name].writes]
        plain = [value for _, value in walk(written) if not isinstance(value, dict | list)]
        numbers = [each for each in plain if isinstance(each, int | float)]
        sums = [f"{sign}{n} ; {sign}{n / 100:.2f}" for n in numbers for sign in "£€$"]  # or pence
        named = [
            r for _, r in walk(task.state) if isinstance(r, dict) and r.get("id", ...) in plain
        ]
        days = {
            reading
            for value in values_in(str(named))
            if value.kind in DAY_KINDS
            for reading in value.implies
        }
        return known_from(" ; ".join(map(str, plain + sums))), days

    def note(self, names: list[str]) -> None:
        """Log facts as given."""
        self.given += [name for name in names if name not in self.given]

    def facts_in(self, reply: str) -> list[str]:
        """The facts that a model's reply gives: by their values, or else by their words."""

        known, heard = known_from(reply), set(stems(reply))

        def gives(fact: str) -> bool:
            if values := [value for value in values_in(fact) if value.kind not in UNCHECKED]:
                return all(value.readings & known for value in values)
            words = {word for word in stems(fact) if len(word) > 3}
            return 2 * len(words & heard) > len(words)

        return [name for name, fact in self.facts.items() if gives(fact)]

    def objection(self, reply: str, said_so_far: Iterable[str]) -> str | None:
        """What is wrong with a model's reply in the user's role, if anything."""
        if not reply.strip():
            return "it was empty"
        known = known_from(" ; ".join([self.prompt, *said_so_far]))
        checked = (value for value in values_in(reply) if value.kind not in UNCHECKED)
        invented = list(dict.fromkeys(v.text for v in checked if not v.readings & known))
        return f"{', '.join(invented[:5])} is not among your facts" if invented else None
