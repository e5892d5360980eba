"""Numbers as people type them. A browser's own number box reads 3,5 as 35."""

from __future__ import annotations

import re

_NUMBER = re.compile(r"[-−]?(\d{1,15}([.,]\d*)?|[.,]\d+)")
_AMBIGUOUS = re.compile(r"[-−]?[1-9]\d{0,2}[.,]\d{3}")  # a thousand to some, and one to others


def typed_number(text: str) -> float | None:
    """With a decimal point or comma. None if it is no number, or could be read two ways.

    >>> [typed_number(text) for text in ["3,5", "€ 4", "-2", "1,000", "many"]]
    [3.5, 4.0, -2.0, None, None]
    """
    text = text.strip().strip("€$ ")
    if not _NUMBER.fullmatch(text) or _AMBIGUOUS.fullmatch(text):
        return None
    return float(text.replace(",", ".").replace("−", "-"))
