"""Write docs/api.md from the docstrings of the public names."""

from __future__ import annotations

import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel

import santoto as st

PAGE = Path(__file__).parents[1] / "docs" / "api.md"
OPENING = """# API reference

These are all the public names, after `import santoto as st`. In Jupyter, `st.run?` shows the same \
text. `make api` writes this page from the docstrings, so change those and not the page."""
# Each section of the top-level names, by the modules that they come from. The last match wins.
SECTIONS = {
    "Running": ("santoto",),
    "Results": ("santoto.store", "santoto.scores", "santoto.site", "santoto.display"),
    "Explaining scores": ("santoto.stand.analysis",),
    "Widgets": ("santoto.widgets",),
}
PACKAGES = {"Statistics": "stats", "Figures": "plots", "Agent Flow": "flow"}
# Classes have other members, which are for the kit's own use.
MEMBERS = {
    "Game": "call report position forecast briefing away capacity done score",
    "Learner": "elasticity",
    "Rules": "name changes model_copy on",
    "Study": "table",
    "Run": "player seed status reason score rules turns header events",
    "Runs": "table turns",
    "Task": "seeded script system data",
}
DOCTEST = re.compile(r"(?m)^>>> .*(?:\n.+)*")


class Shown(str):
    """A default value, already as text."""

    def __repr__(self) -> str:
        return str(self)


def signature(name: str, value: Any) -> str:
    """A call with its defaults, less the types, which would bury them."""
    parameters = []
    for parameter in inspect.signature(value).parameters.values():
        if parameter.name in ("self", "cls") or parameter.name.startswith("_"):
            continue
        default = parameter.default
        if default is not parameter.empty and repr(default).startswith("<"):
            default = Shown("...")
        parameters.append(parameter.replace(annotation=parameter.empty, default=default))
    return f"{name}{inspect.Signature(parameters)}"


def text(value: Any) -> str:
    return DOCTEST.sub(r"```text\n\g<0>\n```", inspect.cleandoc(value.__doc__))


def members(kind: type) -> Iterator[str]:
    """A paragraph for each public method and property."""
    for name in MEMBERS.get(kind.__name__, "").split():
        member = getattr(kind, name)
        shown = signature(name, member) if callable(member) else name
        yield f"**`.{shown}`**: {text(member)}"


def entry(name: str, value: Any) -> Iterator[str]:
    yield f"### {name}"
    has_many_fields = inspect.isclass(value) and issubclass(value, BaseModel)
    if not has_many_fields:
        yield f"`{signature(name, value)}`"
    yield text(value)
    if inspect.isclass(value):
        yield from members(value)


def public(module: Any, prefix: str) -> dict[str, Any]:
    values = {name: getattr(module, name) for name in sorted(module.__all__, key=str.lower)}
    return {f"{prefix}.{name}": value for name, value in values.items() if callable(value)}


def page() -> str:
    sections: dict[str, dict[str, Any]] = {title: {} for title in SECTIONS}
    for name, value in public(st, "st").items():
        fitting = [title for title, homes in SECTIONS.items() if value.__module__.startswith(homes)]
        sections[fitting[-1]][name] = value
    for title, package in PACKAGES.items():
        sections[title] = public(getattr(st, package), f"st.{package}")

    index = ["| Section | Names |", "|---|---|"]
    body = []
    for title, names in sections.items():
        anchor = title.lower().replace(" ", "-")
        listed = ", ".join(f"`{name}`" for name in names)
        index.append(f"| [{title}](#{anchor}) | {listed} |")
        body.append(f"## {title}")
        for name, value in names.items():
            body += entry(name, value)
    data = "`st.DATA` is the folder of [the data](../data/README.md) that comes with the kit."
    return "\n\n".join([OPENING, "\n".join(index), data, *body]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
