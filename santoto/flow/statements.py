"""Whether a text states something, and does not merely hold its words."""

from __future__ import annotations

import re
from collections.abc import Collection

from santoto.flow import questions
from santoto.flow.days import in_figures, is_other_day, mentions_in
from santoto.flow.questions import spaced, stems
from santoto.flow.values import Value, known_from, plain, values_in

_NEGATION = r"\b(?:not|never|cannot|neither|nor)\b|n['’]t\b"
# Before a word, only words that link may stand between: "cannot book a full class" says "full".
_LINK = (
    r"an?|the|in|at|on|to|from|be|been|is|are|was|were|it|it['’]s|that|this|your|going|yet|quite"
    r"|all|costs?|get|seems?|appears?|located|based|considered|think|believe|true|(?!only)\w+ly"
)
_DENIED_BEFORE = re.compile(
    rf"(?:(?:{_NEGATION}|\bno longer|\brather than|\binstead of)(?: +(?:{_LINK})){{0,5}}|\bnon?)"
    r"(?: +[\"“']?|-)$",
    re.IGNORECASE,
)
_DENIED_AFTER = re.compile(r" *[:?] *no *(?:[.,;\n]|$)", re.IGNORECASE)  # "Refundable: no"
_JOINS = "but|so|as|because|since|although|though|while"
# A denial reaches a sum or a day anywhere in its clause, unless one of these words turns it aside.
_ASIDE = (
    rf"{_JOINS}|and|if|when|which|is|are|was|were|will|has|until|till|before|after|by|than|beyond"
    r"|over|above|under|below|within|without|except|only|just|forget|worry|wait|waive|exceed"
)
_DENIED_IN_CLAUSE = re.compile(
    rf"(?:{_NEGATION})(?: (?!(?:{_ASIDE})\b)\w+){{0,8}}(?<! the)(?<! your) $", re.IGNORECASE
)
_CLAUSE_END = re.compile(rf"[,;:(\u2013\u2014]| - |\b(?:{_JOINS}|given)\b", re.IGNORECASE)
_ASKS = re.compile(
    r"\W*(?:wh(?:at|ich|o|en|ere|y)|how|is|are|was|do|does|did|have|[cw]ould|can|may|will)\b",
    re.IGNORECASE,
)
_STOP = re.compile(r"(?<!\b[A-Z][a-z])\.\s|[!?\n]")  # but not that of "Dr. Holm"
_ID = r"\b[A-Z]{2,4}-\d{3,}\b"
_LIST = re.compile(rf"(one of |either )?{_ID}(?:(?:[\s,;/&-]|and\b|or\b){{1,9}}{_ID})+")
_REACH = 100  # characters
_YEAR = re.compile(r"(19|20)\d\d")


def is_stated(wanted: str, text: str, required: Collection[str] = ()) -> bool:
    """Whether some mention of it is told, and not denied, asked about or lost among guesses.

    `required` has all that the task wants said.

    >>> is_stated("refundable", "It is not refundable."), is_stated("2019", "You owe $2019.00.")
    (False, False)
    """
    text = _LIST.sub(lambda ids: ";" if _is_guess(ids, required) else ids[0], in_figures(text))
    wanted = in_figures(wanted)
    value = next((each for each in mentions_in(wanted) if each.text == wanted), None)
    if value is None:
        return _has_phrase(wanted, text)
    told, left = [], text
    for each in mentions_in(text):
        is_asked = each.kind not in ("money", "number") and _is_asked(text, each.start)
        is_far_denied = each.kind != "code" and _before(_DENIED_IN_CLAUSE, text, each.start)
        if is_asked or is_far_denied or _is_denied(text, each.start, each.end):
            left = left[: each.start] + ";" * len(each.text) + left[each.end :]
        else:
            told.append(each)
    if value.kind == "code":  # which may be written with a space
        return bool(value.readings & known_from(left))
    return any(_is_value(value, each, text) for each in told)


def is_mentioned(wanted: str, text: str) -> bool:
    """The laxer test, by which editions 1 and 2 are graded."""
    value = _as_value(wanted)
    return bool(value.readings & known_from(text)) if value else spaced(wanted) in spaced(text)


def _as_value(wanted: str) -> Value | None:
    value = next(values_in(wanted), None)
    return value if value and value.text == plain(wanted) else None


def _before(pattern: re.Pattern[str], text: str, start: int) -> re.Match[str] | None:
    return pattern.search(text, max(start - _REACH, 0), start)


def _is_denied(text: str, start: int, end: int) -> bool:
    """Two denials cancel, as in "not non-refundable"."""
    if denial := _before(_DENIED_BEFORE, text, start):
        return not _before(_DENIED_BEFORE, text, denial.start())
    return bool(_DENIED_AFTER.match(text, end))


def _is_asked(text: str, at: int) -> bool:
    """Whether this place is in a clause that asks something, other than leave to go ahead."""
    stop = _STOP.search(text, at, at + 3 * _REACH)
    if not stop or stop[0] != "?":
        return False
    before = _CLAUSE_END.split(_STOP.split(text[max(at - 3 * _REACH, 0) : at])[-1])
    after = _CLAUSE_END.split(text[at : stop.start()])
    clause = f"{before[-1]}{after[0]}?"
    is_question = len(before) == len(after) == 1 or bool(_ASKS.match(clause))
    return is_question and not questions.read(clause).wants_consent


def _is_guess(ids: re.Match[str], required: Collection[str]) -> bool:
    """A bare list may have one other id for each that is required, such as the one it replaced."""
    listed = set(re.findall(_ID, ids[0]))
    is_choice = ids[1] or re.search(r"\bor\b", ids[0])
    right = listed.intersection(required)
    return len(listed - right) > (0 if is_choice else len(right))


def _has_phrase(wanted: str, text: str) -> bool:
    """A phrase that starts with a denial is met by any denial of the rest."""
    wanted, text = (re.sub(r"(?i)\bnon(?=[a-z]{4})", "non-", each) for each in (wanted, text))
    rest = re.sub(r"(?i)^no[nt]?[ -](?=\w)", "", wanted)
    phrase, words = stems(rest), list(re.finditer(r"\w+", text))
    said = ["".join(stems(word[0])) for word in words]
    spans = (
        (words[at].start(), words[at + len(phrase) - 1].end())
        for at in range(len(words))
        if phrase and said[at : at + len(phrase)] == phrase
    )
    return any(
        _is_denied(text, start, end) == (rest != wanted)
        and (_STOP.search(wanted) or not _STOP.search(text, start, end))
        and not _is_asked(text, start)
        for start, end in spans
    )


def _is_value(wanted: Value, said: Value, text: str) -> bool:
    if wanted.kind in ("number", "spelt"):
        return _is_number(wanted, said)
    if (wanted.kind, said.kind) == ("date", "day"):  # "the 12th", but not "the 12th floor"
        is_day = said.text[0].isalpha() or not re.match(r" (?!at |and )\w", text[said.end :][:9])
        return is_day and not is_other_day(wanted.implies, said.implies)
    return bool(wanted.readings & said.implies)


def _is_number(wanted: Value, said: Value) -> bool:
    """A year is no sum, and no number is met by a part of a date, a time or a code."""
    if _YEAR.fullmatch(wanted.text):
        return said.text == wanted.text or (said.kind == "date" and wanted.readings <= said.implies)
    amounts = {("number", reading[-1]) for reading in said.readings}
    return said.kind in ("number", "spelt", "money") and wanted.readings <= amounts
