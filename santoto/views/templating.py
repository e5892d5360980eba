"""The Jinja2 environment. Whatever a template prints stays text, in a browser and in Jupyter."""

from __future__ import annotations

from functools import cache

import jinja2
from markupsafe import Markup, escape

from santoto.types import compact
from santoto.views import formats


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
    euros=formats.euros,
    preview=formats.preview,
    short_number=formats.short_number,
)
