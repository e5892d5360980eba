"""Counts and lists in words, for notes and captions."""

from __future__ import annotations

from collections.abc import Sequence


def plural(noun: str) -> str:
    """The plural of a column's name, which may be one already.

    >>> plural("puzzle"), plural("query"), plural("match"), plural("rules")
    ('puzzles', 'queries', 'matches', 'rules')
    """
    if noun.endswith(("ss", "x", "ch", "sh")):
        return noun + "es"
    if noun.endswith("y") and not noun.endswith(("ay", "ey", "oy")):
        return noun[:-1] + "ies"
    return noun if noun.endswith("s") else noun + "s"


def counted(count: int, noun: str) -> str:
    """`1 run`, or `1,200 runs`."""
    return f"{count:,} {noun if count == 1 else plural(noun)}"


def joined(parts: Sequence[str]) -> str:
    """`a`, `a and b`, or `a, b and c`."""
    if len(parts) < 2:
        return "".join(parts)
    return f"{', '.join(parts[:-1])} and {parts[-1]}"


def as_percent(level: float) -> str:
    """A level in words, never rounded: 0.999 is not 100%."""
    return f"{100 * level:g}%"


def as_text(value: object) -> str:
    """A cell as text. A whole number stays one, though a gap in its column made it a float."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value)


def split(cell: object, separator: str) -> list[str]:
    """The distinct parts of a cell that holds a list."""
    parts = (part.strip() for part in str(cell).split(separator))
    return list(dict.fromkeys(part for part in parts if part))
