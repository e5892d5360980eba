"""Whether a text states something, and does not merely hold its words."""

from __future__ import annotations

import re

from santoto.flow.questions import spaced, stems
from santoto.flow.values import Value, known_from, plain, values_in

NEGATION = r"\b(?:not|never|cannot|neither|nor)\b|n['’]t\b"
# Only words that link may stand between: "cannot waive the £5 fee" does state the fee.
_LINK = (
    r"an?|the|in|at|on|to|from|be|been|is|are|was|were|it|it['’]s|that|this|your|going|yet|quite"
    r"|all|costs?|get|seems?|appears?|located|based|considered|think|believe|true|(?!only)\w+ly"
)
_DENIED_BEFORE = re.compile(
    rf"(?:(?:{NEGATION}|\bno longer|\brather than|\binstead of)(?: +(?:{_LINK})){{0,5}}|\bnon?)"
    r"(?: +[\"“']?|-)$",
    re.IGNORECASE,
)
_DENIED_AFTER = re.compile(r" *[:?] *no *(?:[.,;\n]|$)", re.IGNORECASE)  # "Refundable: no"
_REACH = 100  # characters
_YEAR = re.compile(r"(19|20)\d\d")


def is_stated(wanted: str, text: str) -> bool:
    """Whether some mention of it is not denied, and a number stands in its own role.

    >>> is_stated("refundable", "It is not refundable."), is_stated("2019", "You owe $2019.00.")
    (False, False)
    """
    text, value = plain(text), _as_value(wanted)
    if value is None:
        return _has_phrase(wanted, text)
    mentions = list(values_in(text))
    denied = [
        each for each in mentions if _is_denied(text, each.start, each.start + len(each.text))
    ]
    if value.kind in ("number", "spelt"):
        return any(_is_number(value, each) for each in mentions if each not in denied)
    for each in denied:
        text = text[: each.start] + ";" * len(each.text) + text[each.start + len(each.text) :]
    return bool(value.readings & known_from(text))


def is_mentioned(wanted: str, text: str) -> bool:
    """The laxer test, by which editions 1 and 2 are graded."""
    value = _as_value(wanted)
    return bool(value.readings & known_from(text)) if value else spaced(wanted) in spaced(text)


def _as_value(wanted: str) -> Value | None:
    value = next(values_in(wanted), None)
    return value if value and value.text == plain(wanted) else None


def _is_denied(text: str, start: int, end: int) -> bool:
    before = _DENIED_BEFORE.search(text, max(start - _REACH, 0), start)
    return bool(before or _DENIED_AFTER.match(text, end))


def _has_phrase(wanted: str, text: str) -> bool:
    phrase, words = stems(wanted), list(re.finditer(r"\w+", text))
    said = ["".join(stems(word[0])) for word in words]
    return bool(phrase) and any(
        not _is_denied(text, words[at].start(), words[at + len(phrase) - 1].end())
        for at in range(len(words))
        if said[at : at + len(phrase)] == phrase
    )


def _is_number(wanted: Value, said: Value) -> bool:
    """A year is no sum, and no number is met by a part of a date, a time or a code."""
    if _YEAR.fullmatch(wanted.text):
        return said.text == wanted.text or (said.kind == "date" and wanted.readings <= said.implies)
    amounts = {("number", reading[-1]) for reading in said.readings}
    return said.kind in ("number", "spelt", "money") and wanted.readings <= amounts
