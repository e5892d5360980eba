"""Small pieces of HTML. Whatever a user or a model wrote passes through `text`."""

from __future__ import annotations

import html
from collections.abc import Iterable, Mapping, Sequence

import pandas as pd

SHOWN_CHARACTERS = 1_500  # the rest is folded, so the browser need not lay it out
MOST_CHARACTERS = 500_000


def text(value: object) -> str:
    """Anything as inert text. Jupyter would typeset what stands between two dollar signs."""
    return html.escape(str(value)).replace("$", "<span>$</span>")


def long_text(value: str) -> str:
    """Text with its line breaks, folded after a screenful."""
    shown, rest = value[:SHOWN_CHARACTERS], value[SHOWN_CHARACTERS:MOST_CHARACTERS]
    if len(value) > MOST_CHARACTERS:
        rest += "\n… the journal holds the rest."
    summary = f"{len(value) - len(shown):,} more characters"
    folded = fold(summary, f'<span class="text">{text(rest)}</span>') if rest else ""
    return f'<span class="text">{text(shown)}</span>{folded}'


def fold(summary: str, content: str, is_open: bool = False) -> str:
    """HTML under a heading that opens it."""
    return f"<details{' open' * is_open}><summary>{text(summary)}</summary>{content}</details>"


def alert(message: str) -> str:
    """A warning that does not rely on its colour."""
    return f'<p class="alert" role="alert"><b>⚠</b> {text(message)}</p>' if message else ""


def step(kind: str, label: str, content: str) -> str:
    """One entry of a log."""
    return f'<div class="step {kind}"><b>{text(label)}</b>{content}</div>'


def euros(amount: float | None, decimals: int = 0) -> str:
    """Money in the game."""
    if amount is None or pd.isna(amount):
        return "–"
    return f"{'−' if round(amount, decimals) < 0 else ''}€{abs(amount):,.{decimals}f}"


def dollars(amount: float | None) -> str:
    """Money spent on models."""
    return "unknown" if amount is None or pd.isna(amount) else f"${amount:,.2f}"


def tiles(figures: Mapping[str, object]) -> str:
    """Headline figures in a row."""
    cells = (f"<div><span>{text(k)}</span><b>{text(v)}</b></div>" for k, v in figures.items())
    return f'<div class="tiles">{"".join(cells)}</div>'


def meter(value: float, most: float, mine: bool = False) -> str:
    """A bar, always shown beside its number."""
    width = 100 * min(max(value / most, 0), 1) if most > 0 else 0
    return f'<div class="meter{" mine" * mine}"><i style="width:{width:.0f}%"></i></div>'


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A table of text."""
    head = "".join(f"<th>{text(heading)}</th>" for heading in headings)
    body = "".join(f"<tr>{''.join(f'<td>{text(cell)}</td>' for cell in row)}</tr>" for row in rows)
    return f"<table><tr>{head}</tr>{body}</table>"
