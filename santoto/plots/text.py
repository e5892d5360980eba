"""Numbers written to suit their scale, and users' text made safe for each output format."""

import math
import re
from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import ArrayLike
from pylatexenc import latexencode

MISSING = "–"

# Letters and signs that pdflatex sets without a package. Others are named by their code point.
_SETTABLE = re.compile(r"(?![«»ÐÞðþĄąĐđĘęĦħĮįĸŉŊŋŦŧŲų])[ -žΑ-Ρα-ω–—‘’“”…−≤≥]")
_LATEX = {
    chr(code): command
    for code, command in latexencode.get_builtin_uni2latex_dict().items()
    if _SETTABLE.match(chr(code))
}
_LATEX |= {char: f"{{{char}}}" for char in "[]*`"}  # or they are read as part of a command
# The library's forms of these need a font that pdflatex may embed as a bitmap.
_LATEX |= {"€": "EUR", "$": r"{\char36}", "|": "$|$", "×": r"$\times$", "†": r"$^\dagger$"}
_LATEX |= {"‡": r"$^\ddagger$", "§": r"$^\mathsection$", "¶": r"$^\mathparagraph$", "→": r"$\to$"}
_ENCODER = latexencode.UnicodeToLatexEncoder(
    conversion_rules=[
        latexencode.UnicodeToLatexConversionRule(latexencode.RULE_DICT, str.maketrans(_LATEX))
    ],
    unknown_char_policy=lambda char: rf"{{[}}U+{ord(char):04X}{{]}}\allowbreak{{}}",
    unknown_char_warning=False,
)


def number_format(values: ArrayLike) -> Callable[[float], str]:
    """One way to write all of `values`, with about three digits for the largest.

    >>> number_format([3497.75, -12])(-1234.4), number_format([0.5, 1])(0.456)
    ('−1,234', '0.46')
    """
    sizes = np.abs(np.asarray(values, dtype=float))
    largest = sizes[np.isfinite(sizes)].max(initial=0) or 1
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


def span(counts: Iterable[float]) -> str:
    """The range of some whole numbers, or one where they are all the same."""
    ends = min(counts), max(counts)
    return "–".join(f"{end:,.0f}" for end in dict.fromkeys(ends))


def intervals(ends: ArrayLike, write: Callable[[float], str]) -> list[str]:
    """Pairs of ends for a table, with a dash where there is no interval."""
    pairs = np.asarray(ends, dtype=float)
    return [MISSING if math.isnan(a) else f"[{write(a)}, {write(b)}]" for a, b in pairs]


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
    r"""Text for pdflatex without any package.

    >>> print(for_latex("50% of Tomás_2"))
    50\% of Tom\'as\_2
    """
    spaced = re.sub(r"€(?=\d)", "€ ", one_line(text))
    return re.sub(r"-(?=-)", "-{}", _ENCODER.unicode_to_latex(spaced))  # -- would be a dash
