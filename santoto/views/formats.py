"""Numbers and data as short plain text."""

from __future__ import annotations

import math

import pandas as pd

from santoto.store.events import AskEvent
from santoto.store.run import Run
from santoto.types import compact

PREVIEW_CHARACTERS = 70


def euros(amount: float | None, decimals: int = 0) -> str:
    """Money in the game."""
    if amount is None or pd.isna(amount):
        return "–"
    sign = "−" if round(amount, decimals) < 0 else ""
    return f"{sign}€{abs(amount):,.{decimals}f}"


def dollars(amount: float | None) -> str:
    """Money spent on models. Less than a cent is never rounded down to nothing.

    >>> dollars(1234.5), dollars(0.00312), dollars(0)
    ('$1,234.50', '$0.0031', '$0.00')
    """
    if amount is None or pd.isna(amount):
        return "unknown"
    decimals = 1 - math.floor(math.log10(amount)) if 0 < amount < 0.01 else 2
    return f"${amount:,.{decimals}f}"


def outcome(run: Run) -> str:
    """A run's result in a few words."""
    if run.score is None:
        return run.status
    strict = run.summary.get("strict_score")
    said = euros(run.score) if strict is None else f"score {run.score:.2f}, strict {strict:.2f}"
    return f"{said}, never acted" if run.never_acted else said


def short_number(value: float) -> str:
    """Such as `1.5k`."""
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if abs(value) >= size:
            return f"{value / size:.3g}{suffix}"
    return f"{value:.3g}"


def preview(data: object) -> str:
    """The start of some data, as JSON."""
    whole = compact(data)
    if len(whole) <= PREVIEW_CHARACTERS:
        return whole
    return whole[:PREVIEW_CHARACTERS] + "…"


def request_in_words(event: AskEvent) -> tuple[str, str]:
    """A heading for an agent's request, and its messages."""
    lines = [f"(the first {event.kept} message(s) of its last request)"] if event.kept else []
    for message in event.messages:
        content = message["content"]
        lines.append(
            f"{message['role']}: {content if isinstance(content, str) else compact(content)}"
        )
        lines += [f"{c['name']} {compact(c['arguments'])}" for c in message.get("tool_calls", [])]
    role = "" if event.asked == "model" else f" as {event.asked}"
    return f"Asked {event.model or 'the model'}{role}", "\n".join(lines)
