"""Whether a reply says only things that its speaker may say, each of them whole."""

from __future__ import annotations

import re
from collections.abc import Sequence

from santoto.flow.days import in_figures, is_other_day, mentions_in
from santoto.flow.values import Value

Term = str | Value
# No arrangement of these words names, denies or chooses anything. Every other word counts.
_EMPTY = (
    "a an the i m am it s is are was my our that this to on at for of and me you d ll do be have "
    "will would could can shall like want suits works sounds yes sure ok okay fine good great "
    "perfect right correct course please thanks thank very much hello hi bye goodbye sorry go "
    "ahead proceed"
)
_EMPTY_WORDS = frozenset(_EMPTY.split())


def terms_in(text: str) -> list[Term]:
    """All that carries meaning, in order: values, words and signs."""
    text, at = in_figures(text), 0
    terms: list[Term] = []
    for value in mentions_in(text):
        terms += [*_words(text[at : value.start]), value]
        at = value.end
    return [*terms, *_words(text[at:])]


def _words(text: str) -> list[str]:
    text = re.sub(r"n['’]t\b", " not", text.casefold())
    words = re.findall(r"""\w+|[^\w\s.,;:!?'’"“”()\u2013\u2014-]""", text)
    return [word for word in words if word not in _EMPTY_WORDS]


def made_of(reply: str, sayings: Sequence[tuple[str, list[Term]]]) -> set[str] | None:
    """The names of the sayings that a reply strings together, or None if it holds anything else."""
    terms, at, names = terms_in(reply), 0, set()
    longest_first = sorted(sayings, key=lambda each: -len(each[1]))
    while at < len(terms):
        for name, saying in longest_first:
            said = terms[at : at + len(saying)]
            if len(said) == len(saying) > 0 and all(map(is_same, said, saying)):
                names.add(name)
                at += len(saying)
                break
        else:
            return None
    return names


def is_same(said: Term, meant: Term) -> bool:
    """A value may be written in any way."""
    if isinstance(said, str) or isinstance(meant, str):
        return said == meant
    is_alike = said.kind == meant.kind or {said.kind, meant.kind} == {"number", "spelt"}
    is_known = bool(said.readings & meant.implies)
    return is_alike and is_known and not is_other_day(said.implies, meant.implies)
