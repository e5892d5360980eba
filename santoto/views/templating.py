"""A person's phrases, the formats of numbers and runs, and filling the templates with them."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Mapping
from functools import partial
from pathlib import Path

import jinja2
import pandas as pd
from markdown_it import MarkdownIt
from markupsafe import Markup, escape

from santoto.display import dollars
from santoto.stand.names import STATION_OF
from santoto.store.events import AskEvent
from santoto.store.run import Run
from santoto.types import USABLE, compact

PREVIEW_CHARACTERS = 70
LANGUAGES = {file.stem: file for file in sorted(Path(__file__).with_name("words").glob("*.toml"))}
# Without HTML, images or links, a model's text can load nothing and lead nowhere.
_MARKDOWN = MarkdownIt("js-default", {"breaks": True})
_MARKDOWN.disable(["image", "link", "autolink", "reference"])


def euros(amount: float | None, decimals: int = 0) -> str:
    """Money in the game."""
    if amount is None or pd.isna(amount):
        return "–"
    sign = "−" if round(amount, decimals) < 0 else ""
    return f"{sign}€{abs(amount):,.{decimals}f}"


class Words(dict[str, str]):
    """The phrases of one language, by name."""

    def __init__(self, language: str = "en") -> None:
        if language not in LANGUAGES:
            raise ValueError(f"Unknown language {language!r}. Use one of: {', '.join(LANGUAGES)}.")
        super().__init__(tomllib.loads(LANGUAGES[language].read_text("utf-8")))
        self.language = language

    def local(self, text: str) -> str:
        """Text whose numbers have a decimal point, with this language's decimal mark."""
        return re.sub(r"(?<=\d)\.(?=\d)", ",", text) if self.language == "es" else text

    def euros(self, amount: float, decimals: int = 0) -> str:
        """Such as `€1,200.50`, or in Spanish `1.200,50 €`."""
        english = euros(amount, decimals)
        if self.language == "en":
            return english
        return english.translate(str.maketrans(",.", ".,", "€")) + "\N{NO-BREAK SPACE}€"

    def amounts(self, counts: Mapping[str, float]) -> str:
        """Such as `5 bread, 2 cider`."""
        each = (f"{n:g} {self[name]}" for name, n in counts.items())
        return self.local(", ".join(each)) or self["nothing"]

    def output(self, task: str, amount: float) -> str:
        """Such as `3 strips`."""
        return self.local(f"{amount:g} {self[f'{task}_unit']}{'' if amount == 1 else 's'}")


ENGLISH = Words()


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


def as_text(data: object) -> str:
    """Text as it is, and anything else as JSON."""
    return data if isinstance(data, str) else compact(data)


def preview(data: object) -> str:
    """The start of some data, as JSON."""
    whole = compact(data)
    return whole if len(whole) <= PREVIEW_CHARACTERS else whole[:PREVIEW_CHARACTERS] + "…"


def request_in_words(event: AskEvent) -> tuple[str, str]:
    """A heading for an agent's request, and its messages."""
    lines = [f"(the first {event.kept} message(s) of its last request)"] if event.kept else []
    for message in event.messages:
        lines.append(f"{message['role']}: {as_text(message['content'])}")
        lines += [f"{c['name']} {compact(c['arguments'])}" for c in message.get("tool_calls", [])]
    role = "" if event.asked == "model" else f" as {event.asked}"
    return f"Asked {event.model or 'the model'}{role}", "\n".join(lines)


def render(template: str, macro: str, /, *values: object, **named: object) -> str:
    """The HTML that one macro of a template makes of these arguments."""
    html = getattr(_ENVIRONMENT.get_template(template).module, macro)(*values, **named)
    return str(html).strip()  # not Markup, which would escape any string that is added to it


def _guard_dollars(value: object) -> str:
    """Jupyter typesets what stands between two dollar signs, unless each has its own element.

    Every printed value comes through here. An attribute or SVG text can hold no such element, so
    templates write `{{ value|e }}` there, which escapes the value and marks it as finished.
    """
    if isinstance(value, Markup):
        return value
    text = str(value)
    return escape(text).replace("$", _GUARDED_DOLLAR) if "$" in text else text


def _markdown(text: str) -> Markup:
    return Markup(_MARKDOWN.render(text).replace("$", _GUARDED_DOLLAR))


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
    dollars=dollars,
    euros=euros,
    markdown=_markdown,
    outcome=outcome,
    preview=preview,
    short_number=short_number,
)
_ENVIRONMENT.globals.update(STATION_OF=STATION_OF, USABLE=USABLE)
_GUARDED_DOLLAR = Markup(render("parts.html", "guarded_dollar"))

# The style sheet and the JavaScript that every view needs.
style = partial(render, "parts.html", "style")
script = partial(render, "parts.html", "script")

# Each makes a line of HTML from some text, as parts.html describes.
subheading = partial(render, "parts.html", "subheading")
paragraph = partial(render, "parts.html", "paragraph")
note = partial(render, "parts.html", "note")
status = partial(render, "parts.html", "status")
alert = partial(render, "parts.html", "alert")
