"""Text and numbers from cells as people type them."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

import numpy as np

GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
GRADES |= dict.fromkeys(["true", "yes", "pass", "passed"], 1.0)
GRADES |= dict.fromkeys(["false", "no", "fail", "failed"], 0.0)
_BLANKS = {"", "-", "--", "–", "—", "na", "n/a", "#n/a", "<na>", "nan", "none", "null"}
_FAILURE = re.compile(r"^#.*[!?]$|error|exception|fail|crash|abort|cancel|time[d _-]*out|^dnf$")
_UNIT = r"(?:€|us\$|\$|euros?|eur|usd|points|pts|tokens)"
_NUMBER = {
    mark: re.compile(
        rf"[-+]?(\d*|[1-9]\d{{0,2}}([{group}' ]\d{{3}})+(?!\d*e))([{mark}]\d*)?(e[-+]?\d{{1,3}})?"
    )
    for mark, group in (".,", ",.")
}
_PLAIN_DECIMAL = re.compile(r"-?\d+\.(\d{1,2}|\d{4,})")  # most cells, so worth a short cut
_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\0\u200b\ufeff]")


def text(cell: object) -> str:
    """The cell as text, spelled one way, so that names which look equal are equal."""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if not isinstance(cell, str):
        return str(cell)
    typed = unicodedata.normalize("NFC", _INVISIBLE.sub("", cell)).replace("\xa0", " ").strip()
    # An apostrophe stops a spreadsheet from taking a name for a formula.
    return typed[1:] if typed.startswith(("'=", "'+", "'-", "'@")) else typed


def is_blank(cell: object) -> bool:
    """Whether it is empty or says so, as `NA` does."""
    return isinstance(cell, str) and cell.lower() in _BLANKS


def is_failure(cell: object) -> bool:
    """Whether it reports an error, as `timeout` and `#DIV/0!` do."""
    return isinstance(cell, str) and _FAILURE.search(cell[:200].lower()) is not None


def is_unit(cell: object) -> bool:
    """Whether it is a unit alone, such as `(€)`."""
    return re.fullmatch(rf"[(\[]?({_UNIT}|%|#)[)\]]?", str(cell).lower()) is not None


def grade(cell: object) -> float | None:
    """The worth of true and false, yes and no, pass and fail, and Inspect's grades."""
    return GRADES.get(str(cell), GRADES.get(str(cell).lower()))


def readings(cell: object) -> dict[str, float]:
    """The number that a cell means under each decimal mark that fits it; empty if it is none.

    >>> readings("1.234"), readings("-1.234,5 €")
    ({'.': 1.234, ',': 1234}, {',': -1234.5})
    """
    if isinstance(cell, str):
        return _readings(cell) if len(cell) <= 60 else {}
    if isinstance(cell, int | float) and not isinstance(cell, bool) and abs(cell) < 1e300:
        return {".": cell, ",": cell}
    return readings(cell.item()) if isinstance(cell, np.integer | np.float32) else {}


@lru_cache(maxsize=1 << 16)
def _readings(cell: str) -> dict[str, float]:
    if _PLAIN_DECIMAL.fullmatch(cell):
        return {".": float(cell)}
    typed = unicodedata.normalize("NFKC", cell).lower().translate(str.maketrans("−–’", "--'"))
    typed = re.sub(r"^\((.*)\)$", r"-\1", typed)  # as accountants write a loss
    typed = re.sub(rf"^([-+]?){_UNIT} ?| ?({_UNIT}|%)$", r"\1", typed)
    found = {}
    for mark, pattern in _NUMBER.items():
        if pattern.fullmatch(typed) and re.match(r"[-+]?[.,]?\d", typed):
            plain = re.sub(rf"[^-+\de{mark}]", "", typed).replace(mark, ".")
            value = int(plain) if plain.lstrip("-+").isdigit() else float(plain)
            if math.isfinite(value):
                found[mark] = value / 100 if "%" in cell else value
    return found


def decimal_marks(column: Iterable[object]) -> set[str]:
    """The decimal marks shown by cells that can be read in only one way."""
    return {mark for cell in column if len(found := readings(cell)) == 1 for mark in found}


def number(cell: object, mark: str | None, whole: bool = False) -> float:
    """The cell's number, or NaN if it is blank or an error. A ValueError says what else it is."""
    found = readings(cell)
    if mark in found:
        return found[mark]
    if found and mark is None and (whole or len(set(found.values())) == 1):
        return max(found.values(), key=abs)  # 1,234 tokens are never 1.234 tokens
    if is_blank(cell) or is_failure(cell):
        return math.nan
    if "±" in str(cell) or "+/-" in str(cell):
        why = "has a spread; move that to a column 'standard_error', or to 'std' beside 'n'"
    elif not found:
        why = "is not a number; correct it, or leave the cell empty"
    elif mark:
        why = f"is not a number with decimal={mark!r}"
    else:
        why = f'is ambiguous: pass decimal="." for {found["."]}, or decimal="," for {found[","]}'
    raise ValueError(f"{text(cell)[:60]!r} {why}")
