"""The one way in which task files compare values: in goals, look-ups and conditions."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from typing import Any

from santoto.files import Location
from santoto.types import compact


class _Missing:
    def __repr__(self) -> str:
        return "nothing"


MISSING: Any = _Missing()
Show = Callable[[Any], str]  # `shown` or `in_words`
DATE_FORMATS = ("%Y/%m/%d", "%d %B %Y", "%B %d %Y", "%d %b %Y", "%b %d %Y")


def _words(value: object) -> list[str]:
    return re.findall(r"\w+", str(value).casefold())


def as_number(value: object) -> float | None:
    """A number, or text that is one."""
    with suppress(ValueError, OverflowError):
        if isinstance(value, int | float | str) and not isinstance(value, bool):
            return float(value)
    return None


def as_date(value: object) -> datetime | None:
    """A date or time in a form that cannot be read two ways."""
    with suppress(ValueError):
        return datetime.fromisoformat(str(value).strip())
    for form in DATE_FORMATS:
        with suppress(ValueError):
            return datetime.strptime(str(value).replace(",", "").strip(), form)
    return None


def _at_least(value: object, least: object) -> bool:
    number, limit = as_number(value), as_number(least)
    if number is not None and limit is not None:
        return number >= limit
    return isinstance(value, str) and isinstance(least, str) and value >= least  # ISO dates


def _contains(value: Any, wanted: Any) -> bool:
    if isinstance(value, list):
        return any(matches(item, wanted) for item in value)
    parts = _word_set(str(wanted))
    return isinstance(value, str) and all(map(value.casefold().__contains__, parts))


def _has_words(value: Any, wanted: Any) -> bool:
    return isinstance(value, str) and _word_set(str(wanted)) <= _word_set(value)


@lru_cache(maxsize=4096)  # a handbook is searched many times over
def _word_set(text: str) -> frozenset[str]:
    return frozenset(_words(text))


def _holds_phrase(value: Any, wanted: Any) -> bool:
    spelled = r"\W*".join(map(re.escape, "".join(_words(wanted))))
    return isinstance(value, str) and bool(re.search(rf"\b{spelled}\b", value.casefold()))


def _same_set(value: Any, wanted: list[Any]) -> bool:
    if not isinstance(value, list) or len(value) != len(wanted):
        return False
    options = [
        [index for index, item in enumerate(value) if matches(item, each)] for each in wanted
    ]
    return len(pair_up(options)) == len(wanted)


def _same_number(value: Any, wanted: Any) -> bool:
    number, target = as_number(value), as_number(wanted)
    return number is not None and target is not None and abs(number - target) < 1e-9


MATCHERS: dict[str, Callable[[Any, Any], bool]] = {
    "$text": lambda value, wanted: isinstance(value, str) and _words(value) == _words(wanted),
    "$code": lambda value, wanted: "".join(_words(value)) == "".join(_words(wanted)),
    "$contains": _contains,
    "$words": _has_words,
    "$phrase": _holds_phrase,
    "$date": lambda value, wanted: as_date(value) is not None and as_date(value) == as_date(wanted),
    "$number": _same_number,
    "$min": _at_least,
    "$max": lambda value, most: _at_least(most, value),
    "$set": _same_set,
    "$one_of": lambda value, options: (
        isinstance(options, list) and any(matches(value, option) for option in options)
    ),
    "$not": lambda value, unwanted: not matches(value, unwanted),
    "$absent": lambda value, absent: (value is MISSING or value is None) == absent,
    "$any": lambda value, _: True,
}


def is_matcher(expected: object) -> bool:
    """Whether it is like `{$text: …}`, and not a plain mapping."""
    return isinstance(expected, dict) and any(str(key).startswith("$") for key in expected)


def matches(value: Any, expected: Any) -> bool:
    """Plain values must be equal; a mapping must hold all the expected keys, and may hold more."""
    if isinstance(expected, str):  # the commonest case, and much quicker so
        return bool(value == expected)
    if isinstance(expected, dict) and len(expected) == 1:  # and the next, in every search
        ((name, wanted),) = expected.items()
        if name in MATCHERS:
            return MATCHERS[name](value, wanted)
    return next(mismatches(value, expected), None) is None


def mismatches(value: Any, expected: Any, at: Location = ()) -> Iterator[tuple[Location, Any, Any]]:
    """Each place where a value is not as expected, with what it is and what was expected."""
    if is_matcher(expected):
        if not all(MATCHERS[name](value, wanted) for name, wanted in expected.items()):
            yield at, value, expected
    elif isinstance(expected, dict) and isinstance(value, dict):
        for key, wanted in expected.items():
            yield from mismatches(value.get(key, MISSING), wanted, (*at, key))
    elif isinstance(expected, list) and isinstance(value, list) and len(value) == len(expected):
        for index, (item, wanted) in enumerate(zip(value, expected, strict=True)):
            yield from mismatches(item, wanted, (*at, index))
    elif value != expected or isinstance(value, bool) != isinstance(expected, bool):
        yield at, value, expected


def shown(value: Any) -> str:
    """A value or an expectation, briefly."""
    return "nothing" if value is MISSING else compact(value)[:200]


_WORDS = {
    "$contains": "something holding {}",
    "$words": "text with each of the words {}",
    "$phrase": "text with the words {}",
    "$min": "at least {}",
    "$max": "at most {}",
    "$set": "{} in any order",
    "$one_of": "one of {}",
    "$not": "anything but {}",
    "$any": "anything",
}


def in_words(value: Any) -> str:
    """The same for a person to read.

    >>> in_words({"kg": {"$min": 4, "$max": 5}, "to": {"town": {"$text": "Irun"}}})
    'kg at least 4 and at most 5, to (town “Irun”)'
    """
    if is_matcher(value):
        forms = _WORDS | {"$absent": "nothing" if value.get("$absent") else "anything"}
        return " and ".join(forms.get(k, "{}").format(_inner(each)) for k, each in value.items())
    if isinstance(value, dict):
        return ", ".join(f"{name} {_inner(each)}" for name, each in value.items())
    if isinstance(value, list):
        return ", ".join(map(_inner, value))
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return f"“{value[:200]}”" if isinstance(value, str) else shown(value)


def _inner(value: Any) -> str:
    has_parts = isinstance(value, dict | list) and not is_matcher(value)
    return f"({in_words(value)})" if has_parts else in_words(value)


def pair_up(options: list[list[int]]) -> dict[int, int]:
    """Give as many rows as possible one of their options each, none twice: option → row."""
    taken: dict[int, int] = {}

    def place(row: int, tried: set[int]) -> bool:
        for option in options[row]:
            if option not in tried:
                tried.add(option)
                if option not in taken or place(taken[option], tried):
                    taken[option] = row
                    return True
        return False

    for row in range(len(options)):
        place(row, set())
    return taken


def walk(value: Any, at: Location = ()) -> Iterator[tuple[Location, Any]]:
    """A value and everything in it, each with its place."""
    yield at, value
    if isinstance(value, dict):
        for key, item in value.items():
            yield from walk(item, (*at, key))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from walk(item, (*at, index))


def leaves(value: Any) -> Iterator[tuple[Location, Any]]:
    """The same, without the mappings and lists themselves."""
    return ((at, each) for at, each in walk(value) if not isinstance(each, dict | list))
