"""The dates, sums, codes and numbers in a text, each read as what it is.

Every repeat in the patterns is bounded, so reading takes time in proportion to the text.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from datetime import date
from itertools import pairwise
from typing import Any, NamedTuple

Reading = tuple[Any, ...]  # such as ("money", "£", 12.5), or ("day", 3, 14) for 14 March
DAY_KINDS = ("weekday", "day", "date")

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_NUMBERS = dict(zip([*_SMALL.split(), *_TENS], [*range(20), *range(20, 100, 10)], strict=True))
_ORDINALS = (
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth "
    "fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth thirtieth"
)
_PLACES = dict(zip(_ORDINALS.split(), [*range(1, 21), 30], strict=True))
_CURRENCIES = {"€": "€|eur", "$": r"\$|usd|dollar"}  # else pounds

_MONTH = rf"(?:{'|'.join(_MONTHS)})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\b"
_DAY, _YEAR = r"\d{1,2}(?:st|nd|rd|th)?", r"(?:,? 20\d\d\b)?"
_NUMBER = r"(?:\d{1,3}(?:,\d{3}){1,5}(?!\d)(?:\.\d{1,6})?|\d{1,40}(?:[.,]\d{1,6})?)"
_SPELT = rf"(?:(?:{'|'.join(_TENS)})[ -])?(?:{'|'.join(_NUMBERS)})\b"
_UNIT = r"(?:[kcm]?[gm]|lbs?|oz|in|ft|[kxh]|[gm]b(?:ps)?|kwh)\b"
_PATTERNS = {  # the first that fits is taken
    "email": r"[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,5}",
    "date": r"\d{4}[-/]\d\d?[-/]\d\d?(?!\d)t?"
    r"|\d\d?(?:/\d\d?(?:/(?:20)?\d\d)?|[.-]\d\d?[.-]20\d\d)\b"
    rf"|{_DAY} (?:of )?{_MONTH}{_YEAR}|{_MONTH} (?:the )?{_DAY}\b{_YEAR}",
    "time": r"\d\d?(?:[:.]\d\d)? ?[ap]\.?m\b|\d\d?:\d\d(?::\d\d)?",
    "money": rf"(?:[£$€]|gbp|eur|usd) ?{_NUMBER}"
    rf"|(?:{_NUMBER}|{_SPELT}) ?(?:[£$€]|(?:pounds?|quid|euros?|dollars?|gbp|eur|usd|pence|p)\b)",
    "phone": r"\+?(?:\d{9,15}|\d{2,5}(?:[ -]\d{3,6}){2,3}|0\d{3,4}[ -]\d{6,7})\b",
    "day": r"\d\d?(?:st|nd|rd|th)\b",
    "code": rf"[a-z]{{2,4}}-\d{{3,40}}\b|(?!\d{{1,40}}{_UNIT})"
    r"(?:[a-z]{1,40}\d|\d{1,40}[a-z])[a-z\d]{0,40}\b",
    "number": _NUMBER,
    "weekday": "|".join(_WEEKDAYS),
    "spelt": _SPELT,
}
_VALUE = re.compile(
    r"(?<![^\W_])(?:" + "|".join(f"(?P<{kind}>{form})" for kind, form in _PATTERNS.items()) + ")"
)
_SPELT_DAY = re.compile(
    rf"\b(?P<before>(?:{_MONTH}|{'|'.join(_WEEKDAYS)}),? (?:the )?)?"
    rf"(?:(?P<tens>twenty|thirty)[ -])?(?P<place>{'|'.join(_PLACES)})\b"
    rf"(?(before)(?! (?!of |at |and )[a-z])|(?= (?:of )?{_MONTH}))"
)


class Value(NamedTuple):
    """It is true if one of its `readings` is known. To know it is to know all that it `implies`.

    A reading with `None` for a year or a currency is known only from a text that gave none.
    """

    kind: str
    text: str
    readings: set[Reading]
    implies: set[Reading]
    start: int  # in the `plain` text
    end: int

    def is_other_day(self, other: Value) -> bool:
        """Whether both give a weekday, a day of the month or a date, and differ in it."""
        for form in (("weekday", 2), ("day", 2), ("day", 3), ("date", 4)):
            ours, theirs = (
                {each for each in side if (each[0], len(each)) == form and None not in each}
                for side in (self.implies, other.implies)
            )
            if ours and theirs and not ours & theirs:
                return True
        return False


def plain(text: str) -> str:
    """A text without Markdown's emphasis, typographic hyphens or spaces within a sum."""
    text = re.sub("[\u2010-\u2012]", "-", unicodedata.normalize("NFKC", text))
    text = re.sub(r"[*`]|\b_{1,2}|_{1,2}\b", "", text)
    return re.sub(r"[£$€]\d{1,3}(?: \d{3}\b){1,3}", lambda sum_: sum_[0].replace(" ", ","), text)


def in_figures(text: str) -> str:
    """The `plain` text, with "the twelfth of March" as "the 12th of March"."""
    text = plain(text)
    for found in reversed(list(_SPELT_DAY.finditer(_lower(text)))):
        day = _NUMBERS.get(found["tens"], 0) + _PLACES[found["place"]]
        text = f"{text[: found.start() + len(found['before'] or '')]}{day}th{text[found.end() :]}"
    return text


def _lower(text: str) -> str:
    """In lower case, with each letter in its place. Only İ would become two."""
    return text.replace("İ", "I").lower()


def values_in(text: str) -> Iterator[Value]:
    """Each value, in order."""
    text = plain(text)
    for found in _VALUE.finditer(_lower(text)):
        kind, (start, end) = str(found.lastgroup), found.span()
        readings, also = _meanings(kind, found[0])
        implies = {reading for reading in readings if None not in reading} | also
        yield Value(kind, text[start:end], readings, implies, start, end)


def mentions_in(text: str, today: str = "") -> list[Value]:
    """The values of a text once it is `in_figures`, with "Thursday the 12th" as one.

    A date without a year falls on the weekday that it has nearest to `today`.
    """
    text = in_figures(text)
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
        if value.kind == "date":
            value.implies.update(_nearest_weekdays(value, today))
        found.append(value)
    return found


def known_from(text: str) -> set[Reading]:
    """All that a text makes known. A code such as SC4 7RD is known without its space too."""
    known = {reading for value in values_in(text) for reading in value.implies}
    words = re.findall(r"[^\W_]+", text.lower())
    return known | {("code", one + two) for one, two in pairwise(words)}


def _meanings(kind: str, text: str) -> tuple[set[Reading], set[Reading]]:
    """How a value can be read, and what else it makes known."""
    parts = re.findall(r"\d+", text)
    match kind:
        case "date":
            return _date_meanings(text, [int(part) for part in parts])
        case "time":
            hour, minute, *_ = map(int, [*parts, "0"])
            hours = [hour % 12 + 12 * ("p" in text)] if "m" in text else [hour, hour % 12 + 12]
            return {("time", h, minute) for h in hours}, {("number", hour), ("number", hour % 12)}
        case "money":
            amount = round(_amount(text) / (100 if re.search(r"[\d ]p(ence)?$", text) else 1), 2)
            sign = next((s for s, names in _CURRENCIES.items() if re.search(names, text)), "£")
            also: set[Reading] = {("number", amount), ("number", round(100 * amount))}
            return {("money", sign, amount), ("money", None, amount)}, also
        case "number" | "spelt":
            amount = _amount(text)
            as_money = [("money", None, amount)] if amount % 1 else []
            return {("number", amount)}, {("day", amount), *as_money}
        case "day":
            return {("day", int(parts[0]))}, {("number", int(parts[0]))}
        case "code":
            also = {("number", float(part)) for part in parts if len(part) >= 3}
            return {("code", text.replace("-", ""))}, also
        case "phone":
            return {("phone", "".join(parts)[-9:])}, {("number", float(part)) for part in parts}
    return {(kind, text)}, set()


def _amount(text: str) -> float:
    if digits := re.search(_NUMBER, text):
        return float(re.sub(r",(?=\d{3}(?!\d))", "", digits[0]).replace(",", "."))
    return float(sum(_NUMBERS.get(word, 0) for word in re.split("[ -]", text)))


def _date_meanings(text: str, numbers: list[int]) -> tuple[set[Reading], set[Reading]]:
    if months := [place for place, name in enumerate(_MONTHS, 1) if name in text]:
        days, years = [(months[0], numbers[0])], numbers[1:]
    elif numbers[0] > 31:
        days, years = [(numbers[1], numbers[-1])], numbers[:1]
    else:  # 04/03 can be read both ways
        days, years = [(numbers[1], numbers[0]), (numbers[0], numbers[1])], numbers[2:]
    year = 2000 + years[0] % 100 if years else None
    readings: set[Reading] = set()
    also: set[Reading] = {("number", year)}
    for month, day in days:
        yearless = ("date", None, month, day)
        readings |= {("date", year, month, day), yearless} if year else {("day", month, day)}
        also |= {("day", month, day), ("day", day)}
        also |= _weekday(year, month, day) if year else {yearless}
    return readings, also


def _nearest_weekdays(value: Value, today: str) -> Iterator[Reading]:
    todays = [each for each in known_from(today) if each[0] == "date" and None not in each]
    for _, year, this_month, _ in todays:
        for _, month, day in (each for each in value.readings if each[0] == "day"):
            yield from _weekday(year + round((this_month - month) / 12), month, day)


def _weekday(year: int, month: int, day: int) -> set[Reading]:
    try:
        return {("weekday", _WEEKDAYS[date(year, month, day).weekday()])}
    except ValueError:  # such as 31 April
        return set()
