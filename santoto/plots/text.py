"""Numbers written to suit their scale, and users' text made safe for each output format."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Callable, Iterable

MISSING = "–"

# Maths mode and \char need no font that pdflatex would embed as a bitmap.
_LATEX = {
    **{char: "\\" + char for char in "&%#_"},
    **{char: f"${char}$" for char in "<>|"},
    **{char: f"{{{char}}}" for char in "[]*`"},
    **{"{": r"$\{$", "}": r"$\}$", "\\": r"$\backslash$", "$": r"{\char36}", '"': r'\texttt{"}'},
    **{"~": r"\~{}", "^": r"\^{}", "€": "EUR", "–": "--", "—": "---", "−": "$-$", "…": r"\dots{}"},
    **{"†": r"$^\dagger$", "‡": r"$^\ddagger$", "§": r"$^\mathsection$"},
    **{"¶": r"$^\mathparagraph$", "×": r"$\times$"},
    **{"±": r"$\pm$", "≤": r"$\le$", "≥": r"$\ge$", "÷": r"$\div$", "α": r"$\alpha$"},
    **{"‘": "`", "’": "'", "“": "``", "”": "''", "ß": r"\ss{}", "ø": r"\o{}", "ł": r"\l{}"},
}
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327", "`'^~\"rvc", strict=True))


def number_format(values: Iterable[float]) -> Callable[[float], str]:
    """One way to write all of `values`, with about three digits for the largest.

    >>> number_format([3497.75, -12])(-1234.4), number_format([0.5, 1])(0.456)
    ('−1,234', '0.46')
    """
    largest = max((abs(value) for value in values if math.isfinite(value)), default=0) or 1
    decimals = 2 - math.floor(math.log10(largest))
    if 0.1 <= largest < 1:  # shares read best as 0.46
        decimals -= 1

    def write(value: float) -> str:
        if not math.isfinite(value):
            return MISSING
        return f"{value:z,.{max(decimals, 0)}f}".replace("-", "−")

    return write


def tick(value: float, _position: int | None = None) -> str:
    """A number on an axis.

    >>> tick(2500), tick(3e6), tick(0.25)
    ('2,500', '3M', '0.25')
    """
    for size, suffix in (1e9, "G"), (1e6, "M"), (1e3, "k"):
        if abs(value) >= max(size, 1e4):
            return tick(value / size) + suffix
    return f"{round(value, 10):z,g}".replace("-", "−")


def percent(share: float) -> str:
    """A share, never rounded to all or nothing unless it is."""
    if math.isnan(share):
        return MISSING
    if 0 < share <= 0.005:
        return "<1%"
    return ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def span(low: object, high: object) -> str:
    """A range, or one value where its ends are the same."""
    return str(low) if low == high else f"{low}–{high}"


def intervals(ends: Iterable[Iterable[float]], write: Callable[[float], str]) -> list[str]:
    """Pairs of ends for a table, with a dash where there is no interval."""
    return [MISSING if math.isnan(a) else f"[{write(a)}, {write(b)}]" for a, b in ends]


def dollars(amount: float) -> str:
    """An amount that is never rounded down to nothing."""
    if 0 < amount < 0.1 or math.isnan(amount):
        return number_format([amount])(amount)
    return f"{amount:,.{0 if amount >= 100 else 2}f}"


def one_line(text: object) -> str:
    """Text without line breaks or control characters, which no format here can hold."""
    return " ".join("".join(c if c.isprintable() else " " for c in str(text)).split())


def for_matplotlib(text: str) -> str:
    """Text that is never read as mathematics."""
    return text.replace("$", r"\$")


def for_csv(value: object) -> object:
    """A cell that no spreadsheet runs as a formula."""
    risky = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if risky else value


def for_markdown(text: str) -> str:
    """Text that is neither markup, HTML nor mathematics."""
    text = re.sub(r"([\\`*_\[\]|$~])", r"\\\1", one_line(text))
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def for_latex(text: str) -> str:
    r"""Text for pdflatex without any package. What it cannot set is named by its code point.

    >>> print(for_latex("50% of Tomás_2"))
    50\% of Tom\'{a}s\_2
    """
    text = re.sub(r"€(?=\d)", "€ ", unicodedata.normalize("NFC", one_line(text)))
    return "".join(map(_latex_character, re.sub(r"-(?=-)", "-\0", text)))


def _latex_character(char: str) -> str:
    if char == "\0":  # keeps two hyphens from becoming a dash
        return "{}"
    if char in _LATEX or char.isascii():
        return _LATEX.get(char, char)
    parts = unicodedata.normalize("NFD", char)
    letter, accent = parts[0], parts[1:]
    if letter.isascii() and letter.isalpha() and accent in _ACCENTS:
        return f"\\{_ACCENTS[accent]}{{{letter}}}"
    return f"{{[}}U+{ord(char):04X}{{]}}"
