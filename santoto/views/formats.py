"""Numbers and data as short plain text."""

from __future__ import annotations

from collections.abc import Mapping

import pandas as pd

from santoto.types import compact

PREVIEW_CHARACTERS = 70


def euros(amount: float | None, decimals: int = 0) -> str:
    """Money in the game."""
    if amount is None or pd.isna(amount):
        return "–"
    sign = "−" if round(amount, decimals) < 0 else ""
    return f"{sign}€{abs(amount):,.{decimals}f}"


def dollars(amount: float | None) -> str:
    """Money spent on models."""
    if amount is None or pd.isna(amount):
        return "unknown"
    return f"${amount:,.2f}"


def short_number(value: float) -> str:
    """Such as `1.5k`."""
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if abs(value) >= size:
            return f"{value / size:.3g}{suffix}"
    return f"{value:.3g}"


def amounts(counts: Mapping[str, float]) -> str:
    """Such as `5 bread, 2 cider`."""
    return ", ".join(f"{count:g} {name}" for name, count in counts.items()) or "nothing"


def preview(data: object) -> str:
    """The start of some data, as JSON."""
    whole = compact(data)
    if len(whole) <= PREVIEW_CHARACTERS:
        return whole
    return whole[:PREVIEW_CHARACTERS] + "…"
