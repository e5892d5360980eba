"""Text and numbers from cells as people type them."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

# What a cell may say in each reading of its digits: under "." and under "," as the decimal mark.
Readings = dict[str, int | float]

_BLANKS = {"", "-", "--", "–", "—", "na", "n/a", "#n/a", "<na>", "nan", "none", "null"}
_FAILURE = re.compile(
    r"#[a-z/0¡¿]+[!?]|.*(error|exception|fail|crash|abort|cancel|time[d _-]*out).*|err|dnf",
    re.IGNORECASE | re.DOTALL,
)
_UNIT = r"(?:€|us\$|\$|euros?|eur|usd|points|pts|tokens)"
_AROUND_DIGITS = re.compile(
    rf"(?P<before>[-+]?) ?{_UNIT}? ?(?P<sign>[-+]?)(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?\.?)"
    rf"(?P<exponent>e[-+]?\d{{1,3}})?(?P<after>-?) ?(?:{_UNIT}|(?P<percent>%))?"
)
_DIGITS = {
    mark: re.compile(
        rf"(\d*|[1-9]\d{{0,2}}(?P<gap>[{group}' ])\d{{3}}((?P=gap)\d{{3}})*)([{mark}]\d*)?"
    )
    for mark, group in (".,", ",.")
}
_PLAIN_DECIMAL = re.compile(r"-?\d+\.(\d{1,2}|\d{4,})")  # most cells, so worth a short cut
_SPELLINGS = str.maketrans({"−": "-", "–": "-", "’": "'"})
_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\0\u200b\ufeff]")
_LONGEST_NUMBER = 60
_GRADES = {"C": 1.0, "P": 0.5, "I": 0, "N": 0, "yes": 1, "true": 1, "no": 0, "false": 0}


def text(cell: object) -> str:
    """The cell as text, spelled one way, so that names which look equal are equal."""
    if cell is None:
        return ""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", str(cell))).replace("\xa0", " ").strip()


def name(cell: object) -> str:
    """A player's name, without the apostrophe that stops a spreadsheet taking it for a formula."""
    return re.sub(r"^'(?=[=+\-@])", "", text(cell))


def is_blank(cell: object) -> bool:
    """Whether it is empty or says so, as `NA` does."""
    return cell is None or (isinstance(cell, str) and cell.strip().lower() in _BLANKS)


def is_failure(cell: object) -> bool:
    """Whether it reports an error, as `timeout` and `#DIV/0!` do."""
    return isinstance(cell, str) and _FAILURE.fullmatch(cell[:200].strip()) is not None


def is_unit(cell: object) -> bool:
    """Whether it is a unit alone, such as `(€)`."""
    return re.fullmatch(rf"[(\[]?({_UNIT}|%|#)[)\]]?", text(cell).lower()) is not None


def truth(cell: object) -> bool | None:
    """True or False if it says so."""
    return {"true": True, "false": False}.get(str(cell).lower())


def grade(cell: object) -> float | None:
    """The worth of Inspect's grades: correct, partial, incorrect, no answer, and yes or no."""
    word = str(cell)
    return _GRADES.get(word, _GRADES.get(word.lower()))


def readings(cell: object) -> Readings:
    """The number that a cell means under each decimal mark that fits it; empty if it is none.

    >>> readings("1.234"), readings("-1.234,5 €")
    ({'.': 1.234, ',': 1234}, {',': -1234.5})
    """
    if isinstance(cell, str):
        return _readings(cell) if len(cell) <= _LONGEST_NUMBER else {}
    if isinstance(cell, int | float) and not isinstance(cell, bool) and abs(cell) < 1e300:
        return {".": cell, ",": cell}
    return {}


@lru_cache(maxsize=1 << 16)
def _readings(cell: str) -> Readings:
    if cell.isascii() and cell.isdigit():
        return dict.fromkeys(".,", int(cell))
    if _PLAIN_DECIMAL.fullmatch(cell):
        return {".": float(cell)}
    typed = unicodedata.normalize("NFKC", text(cell)).translate(_SPELLINGS).lower().lstrip("'")
    if typed.startswith("(") and typed.endswith(")"):
        typed = "-" + typed[1:-1]
    parts = _AROUND_DIGITS.fullmatch(typed)
    if not parts or len(sign := parts["before"] + parts["sign"] + parts["after"]) > 1:
        return {}
    found: Readings = {}
    for mark, pattern in _DIGITS.items():
        if spelling := pattern.fullmatch(parts["digits"]):
            if spelling["gap"] and parts["exponent"]:
                continue
            plain = parts["digits"].replace(spelling["gap"] or " ", "").replace(mark, ".")
            plain += parts["exponent"] or ""
            value = int(sign + plain) if plain.isdigit() else float(sign + plain)
            if math.isfinite(value):
                found[mark] = value / 100 if parts["percent"] else value
    return found


def decimal_marks(cells: Iterable[object]) -> set[str]:
    """The decimal marks shown by cells that can be read in only one way."""
    return {mark for cell in cells if len(found := readings(cell)) == 1 for mark in found}


def number(cell: object, mark: str | None, whole: bool = False) -> int | float:
    """The cell's number. If there is none, or two, a ValueError says so and how to fix it."""
    found = readings(cell)
    if mark in found:
        return found[mark]
    values = set(found.values())
    if whole and len(values) == 2:
        return max(values, key=abs)  # 1,234 tokens are never 1.234 tokens
    if len(values) == 1 and mark is None:
        return values.pop()
    shown = repr(text(cell)[:60])
    if "±" in shown or "+/-" in shown:
        raise ValueError(
            f"{shown} does not say what follows the ±; put that in a column 'standard_error', "
            "or in 'std' with the number of runs in 'n'"
        )
    if not found:
        raise ValueError(f"{shown} is not a number; correct it, or leave the cell empty")
    if mark is not None:
        raise ValueError(f"{shown} is not a number with decimal={mark!r}")
    raise ValueError(
        f'{shown} is ambiguous: pass decimal="." if it means {found["."]}, '
        f'or decimal="," if it means {found[","]}'
    )
