"""The dates, sums, codes and numbers in a text, each read as what it is.

Every repeat in the patterns is bounded, so reading takes time in proportion to the text.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date
from itertools import pairwise
from typing import Any, NamedTuple

Reading = tuple[Any, ...]

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen"
_WORDS = f"{_SMALL} fifteen sixteen seventeen eighteen nineteen".split()
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
NUMBER_WORDS = dict(zip([*_WORDS, *_TENS], [*range(20), *range(20, 100, 10)], strict=True))

MONTH = rf"(?:{'|'.join(MONTHS)})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\b"
_DAY, _YEAR = r"\d{1,2}(?:st|nd|rd|th)?", r"(?:,? 20\d\d\b)?"
_NUMBER = r"(?:\d{1,3}(?:,\d{3}){1,5}(?!\d)(?:\.\d{1,6})?|\d{1,40}(?:[.,]\d{1,6})?)"
_SPELT = rf"(?:(?:{'|'.join(_TENS)})[ -])?(?:{'|'.join(NUMBER_WORDS)})\b"
_UNIT = r"(?:[kcm]?[gm]|lbs?|oz|in|ft|[kxh]|[gm]b(?:ps)?|kwh)\b"
_PATTERNS = {  # the first that fits is taken
    "email": r"[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,5}",
    "date": r"\d{4}[-/]\d\d?[-/]\d\d?(?!\d)t?"
    r"|\d\d?(?:/\d\d?(?:/(?:20)?\d\d)?|[.-]\d\d?[.-]20\d\d)\b"
    rf"|{_DAY} (?:of )?{MONTH}{_YEAR}|{MONTH} (?:the )?{_DAY}\b{_YEAR}",
    "time": r"\d\d?(?:[:.]\d\d)? ?[ap]\.?m\b|\d\d?:\d\d(?::\d\d)?",
    "money": rf"(?:[£$€]|gbp|eur|usd) ?{_NUMBER}"
    rf"|(?:{_NUMBER}|{_SPELT}) ?(?:[£$€]|(?:pounds?|quid|euros?|dollars?|gbp|eur|usd|pence|p)\b)",
    "phone": r"\+?(?:\d{9,15}|\d{2,5}(?:[ -]\d{3,6}){2,3}|0\d{3,4}[ -]\d{6,7})\b",
    "day": r"\d\d?(?:st|nd|rd|th)\b",
    "code": rf"[a-z]{{2,4}}-\d{{3,40}}\b|(?!\d{{1,40}}{_UNIT})"
    r"(?:[a-z]{1,40}\d|\d{1,40}[a-z])[a-z\d]{0,40}\b",
    "number": _NUMBER,
    "weekday": "|".join(WEEKDAYS),
    "spelt": _SPELT,
}
_VALUE = re.compile(
    r"(?<![^\W_])(?:" + "|".join(f"(?P<{kind}>{form})" for kind, form in _PATTERNS.items()) + ")"
)


_CURRENCIES = {"€": "€|eur", "$": r"\$|usd|dollar"}  # else pounds


class Value(NamedTuple):
    """It is true if one of its `readings` is known. To know it is to know all that it `implies`.

    A reading with `None` for a year or a currency is known only from a text that gave none.
    """

    kind: str
    text: str
    readings: set[Reading]
    implies: set[Reading]
    start: int  # in the `plain` text

    @property
    def end(self) -> int:
        """Where it stops."""
        return self.start + len(self.text)


def plain(text: str) -> str:
    """A text without Markdown's emphasis, typographic hyphens or spaces within a sum."""
    text = re.sub("[\u2010-\u2012]", "-", unicodedata.normalize("NFKC", text))
    text = re.sub(r"[*`]|\b_{1,2}|_{1,2}\b", "", text)
    return re.sub(r"[£$€]\d{1,3}(?: \d{3}\b){1,3}", lambda sum_: sum_[0].replace(" ", ","), text)


def values_in(text: str) -> Iterator[Value]:
    """Each value, in order."""
    text = plain(text)
    lower = text.lower()
    for found in _VALUE.finditer(lower):
        kind = str(found.lastgroup)
        readings, also = _READERS[kind](found[0])
        as_written = (text if len(text) == len(lower) else lower)[found.start() : found.end()]
        implies = {reading for reading in readings if None not in reading} | also
        yield Value(kind, as_written, readings, implies, found.start())


def known_from(text: str) -> set[Reading]:
    """All that a text makes known. A code such as SC4 7RD is known without its space too."""
    known = {reading for value in values_in(text) for reading in value.implies}
    words = re.findall(r"[^\W_]+", text.lower())
    return known | {("code", one + two) for one, two in pairwise(words)}


def _amount(text: str) -> float:
    if digits := re.search(_NUMBER, text):
        return float(re.sub(r",(?=\d{3}(?!\d))", "", digits[0]).replace(",", "."))
    return float(sum(NUMBER_WORDS.get(word, 0) for word in re.split("[ -]", text)))


Readings = tuple[set[Reading], set[Reading]]


def _date(text: str) -> Readings:
    numbers = [int(digits) for digits in re.findall(r"\d+", text)]
    months = [place for place, name in enumerate(MONTHS, 1) if name in text]
    if months:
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
        also |= {("day", month, day), ("day", day), *([] if year else [yearless])}
        with suppress(ValueError, TypeError):
            also.add(("weekday", WEEKDAYS[date(year, month, day).weekday()]))  # type: ignore[arg-type]
    return readings, also


def _time(text: str) -> Readings:
    hour, minute, *_ = [int(digits) for digits in re.findall(r"\d+", text)] + [0]
    hours = [hour % 12 + 12 * ("p" in text)] if "m" in text else [hour, hour % 12 + 12]
    return {("time", each, minute) for each in hours}, {("number", hour), ("number", hour % 12)}


def _money(text: str) -> Readings:
    amount = round(_amount(text) / (100 if re.search(r"[\d ]p(ence)?$", text) else 1), 2)
    sign = next((sign for sign, names in _CURRENCIES.items() if re.search(names, text)), "£")
    also: set[Reading] = {("number", amount), ("number", round(100 * amount))}
    return {("money", sign, amount), ("money", None, amount)}, also


def _number(text: str) -> Readings:
    amount = _amount(text)
    as_money = [("money", None, amount)] if amount % 1 else []
    return {("number", amount)}, {("day", amount), *as_money}


def _code(text: str) -> Readings:
    digits = {("number", float(each)) for each in re.findall(r"\d{3,}", text)}
    return {("code", text.replace("-", ""))}, {*digits}


def _phone(text: str) -> Readings:
    parts = re.findall(r"\d+", text)
    return {("phone", "".join(parts)[-9:])}, {("number", float(part)) for part in parts}


_READERS: dict[str, Callable[[str], Readings]] = {
    "email": lambda text: ({("email", text)}, set()),
    "date": _date,
    "time": _time,
    "money": _money,
    "phone": _phone,
    "day": lambda text: ({("day", _amount(text))}, {("number", _amount(text))}),
    "code": _code,
    "number": _number,
    "weekday": lambda text: ({("weekday", text)}, set()),
    "spelt": _number,
}
