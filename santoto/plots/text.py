"""Numbers written to suit their scale, and users' text made safe for each format that we write."""

import math
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import jinja2
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pylatexenc import latexencode

MISSING = "–"
_LONGEST_WORD, _SHORT_HEADING = 12, 7  # letters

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


def tick(value: float, _position: float | None = None) -> str:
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


def p_value(p: float) -> str:
    """A p-value for a table."""
    if math.isnan(p):
        return MISSING
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def dollars(amount: float) -> str:
    """An amount that is never rounded down to nothing."""
    if 0 < amount < 0.1 or math.isnan(amount):
        return number_format([amount])(amount)
    return f"{amount:,.{0 if amount >= 100 else 2}f}"


def cells(
    columns: Mapping[str, Any], write: Callable[[float], str] | None = None
) -> dict[str, list[str]]:
    """A table's columns as text. Each is text, counts, amounts, or the two ends of intervals.

    Amounts and ends are all written one way, which suits their size unless it is given.

    >>> cells({"n": [1200], "Mean": [0.456], "Interval": [[0.1, 0.7]]})
    {'n': ['1,200'], 'Mean': ['0.46'], 'Interval': ['[0.10, 0.70]']}
    """
    arrays = {name: np.asarray(column) for name, column in columns.items()}
    amounts = [x for array in arrays.values() if array.dtype == float for x in array.ravel()]
    amount = write or number_format(amounts)

    def cell(value: Any) -> str:
        if isinstance(value, np.ndarray):
            return MISSING if pd.isna(value[0]) else f"[{amount(value[0])}, {amount(value[1])}]"
        if isinstance(value, float):
            return amount(value)
        return value if isinstance(value, str) else f"{value:,}"

    return {name: list(map(cell, array)) for name, array in arrays.items()}


def uncapitalised(text: str) -> str:
    """A label, to go inside a phrase."""
    return text[:1].lower() + text[1:]


def sentences(remarks: Iterable[object]) -> list[str]:
    """Each remark that is not empty or false, once, with a full stop."""
    texts = (one_line(remark) for remark in remarks if remark)
    return list(dict.fromkeys(text.removesuffix(".") + "." for text in texts))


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


def _pieces(word: str) -> list[str]:
    """The parts of a name that a line may break between: after separators, or else anywhere."""
    parts = re.findall(r"\(?[^/_=(-]+[/_=(-]?|.", word)
    return [piece for part in parts for piece in (part if len(part) > _LONGEST_WORD else [part])]


def _halves(heading: str) -> list[str]:
    """A heading on two lines that are as even as can be, unless it is short."""
    words = heading.split()
    splits = [[" ".join(words[:at]), " ".join(words[at:])] for at in range(1, len(words))]
    if not splits or len(heading) <= _SHORT_HEADING:
        return [heading]
    return min(splits, key=lambda lines: max(map(len, lines)))


# Braces and percent signs are TeX's own, so the templates have other delimiters.
_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("santoto.plots"),
    block_start_string="<%",
    block_end_string="%>",
    variable_start_string="<<",
    variable_end_string=">>",
    comment_start_string="<#",
    comment_end_string="#>",
    finalize=for_latex,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    keep_trailing_newline=True,
)
_TEMPLATES.filters.update(pieces=_pieces, halves=_halves)


def latex(template: str, **values: Any) -> str:
    """One of the files in `templates/`, filled in. Every value stays text."""
    return _TEMPLATES.get_template(template).render(values)
