"""A day is the same day, whether it is named by its weekday, its date or both."""

from __future__ import annotations

import re
from contextlib import suppress
from datetime import date

from santoto.flow.values import MONTH, WEEKDAYS, Reading, Value, plain, values_in

DAY_KINDS = ("weekday", "day", "date")
_ORDINALS = (
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth "
    "fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"
)
_PLACES = {word: place for place, word in enumerate(_ORDINALS.split(), 1)} | {"thirtieth": 30}
_SPELT_DAY = re.compile(
    rf"\b(?P<before>(?:{MONTH}|{'|'.join(WEEKDAYS)}),? (?:the )?)?"
    rf"(?:(?P<tens>twenty|thirty)[ -])?(?P<place>{'|'.join(_PLACES)})\b"
    rf"(?(before)(?! (?!of |at |and )[a-z])|(?= (?:of )?{MONTH}))"
)


def in_figures(text: str) -> str:
    """The `plain` text, with "the twelfth of March" as "the 12th of March"."""
    text = plain(text)
    lower = "".join(letter.lower()[0] for letter in text)
    for found in reversed(list(_SPELT_DAY.finditer(lower))):
        day = {"twenty": 20, "thirty": 30}.get(found["tens"], 0) + _PLACES[found["place"]]
        text = f"{text[: found.start() + len(found['before'] or '')]}{day}th{text[found.end() :]}"
    return text


def mentions_in(text: str, today: str = "") -> list[Value]:
    """The values of a text `in_figures`, with "Thursday the 12th" as one.

    A date without a year falls on the weekday that it has nearest to `today`.
    """
    found: list[Value] = []
    for value in values_in(text):
        last = found[-1] if found else None
        if value.kind in ("day", "date") and last and last.kind == "weekday":
            gap = text[last.end : value.start]
            if re.fullmatch(",? (the )?", gap):
                implies = {each for each in value.implies if each[0] != "weekday"} | last.implies
                whole = last.text + gap + value.text
                found[-1] = value._replace(text=whole, implies=implies, start=last.start)
                continue
        if value.kind == "day" and last and last.kind == "code" and value.text.isupper():
            value = value._replace(kind="postcode")  # the 7RD of SC4 7RD
        weekdays = _weekdays(value, today) if value.kind == "date" else set()
        found.append(value._replace(implies=value.implies | weekdays))
    return found


def is_other_day(one: set[Reading], other: set[Reading]) -> bool:
    """Whether both give a weekday, a day of the month or a date, and differ in it."""
    for form in (("weekday", 2), ("day", 2), ("day", 3), ("date", 4)):
        ours, theirs = (
            {each for each in side if (each[0], len(each)) == form and None not in each}
            for side in (one, other)
        )
        if ours and theirs and not ours & theirs:
            return True
    return False


def _weekdays(value: Value, today: str) -> set[Reading]:
    dates = (each for now in values_in(today) for each in now.implies if each[0] == "date")
    found: set[Reading] = set()
    for _, year, this_month, _ in (each for each in dates if None not in each):
        for _, month, day in (e for e in value.readings if e[0] == "day" and len(e) == 3):
            with suppress(ValueError):
                nearest = year + round((this_month - month) / 12)
                found.add(("weekday", WEEKDAYS[date(nearest, month, day).weekday()]))
    return found
