"""Filling the templates: the formats of numbers, and the small parts that widgets share."""

from __future__ import annotations

import math
from functools import cache

import jinja2
import pandas as pd
from markdown_it import MarkdownIt
from markupsafe import Markup, escape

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


def render(template: str, macro: str, /, **data: object) -> str:
    """The HTML that one macro of a template makes of `data`."""
    html = getattr(_ENVIRONMENT.get_template(template).module, macro)(**data)
    return str(html).strip()  # not Markup, which would escape any string that is added to it


def script() -> str:
    """The JavaScript that the views need."""
    return render("parts.html", "script")


@cache
def _guarded_dollar() -> Markup:
    return Markup(render("parts.html", "guarded_dollar"))


def _guard_dollars(value: object) -> str:
    """Jupyter typesets what stands between two dollar signs, unless each has its own element.

    Every printed value comes through here. An attribute or SVG text can hold no such element, so
    templates write `{{ value|e }}` there, which escapes the value and marks it as finished.
    """
    if isinstance(value, Markup):
        return value
    text = str(value)
    if "$" not in text:
        return text
    return escape(text).replace("$", _guarded_dollar())


# Without HTML, images or links, a model's text can load nothing and lead nowhere.
_MARKDOWN = MarkdownIt("js-default", {"breaks": True}).disable(
    ["image", "link", "autolink", "reference"]
)


def _markdown(text: str) -> Markup:
    return Markup(_MARKDOWN.render(text).replace("$", _guarded_dollar()))


_ENVIRONMENT = jinja2.Environment(
    loader=jinja2.PackageLoader("santoto.views"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    finalize=_guard_dollars,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,  # or each step of a replay would look at the disk
)
_ENVIRONMENT.filters.update(
    compact=compact,
    euros=euros,
    markdown=_markdown,
    preview=preview,
    short_number=short_number,
)


def style() -> str:
    """The style sheet, for whatever is inside an element of class `santoto`."""
    return render("parts.html", "style")


def subheading(words: str) -> str:
    """The title of a group of controls."""
    return render("parts.html", "subheading", words=words)


def paragraph(words: str) -> str:
    """Ordinary text."""
    return render("parts.html", "paragraph", words=words)


def note(words: str) -> str:
    """Faint text."""
    return render("parts.html", "note", words=words)


def status(message: str) -> str:
    """News, which a screen reader announces."""
    return render("parts.html", "status", message=message)


def alert(message: str) -> str:
    """A warning that does not rely on its colour; nothing if the message is empty."""
    return render("parts.html", "alert", message=message)
