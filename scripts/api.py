"""Write docs/api.md, an index of the public names, from their docstrings."""

from __future__ import annotations

import inspect
import re
from pathlib import Path
from typing import Any

import santoto as st

PAGE = Path(__file__).parents[1] / "docs" / "api.md"
OPENING = """# API index

These are all the public names, after `import santoto as st`. For arguments, results and examples, \
type `st.run?` in Jupyter, or `help(st.run)` anywhere. `st.DATA` is the folder of \
[the data](../data/README.md) that comes with the kit."""
# Each section of the top-level names, by the modules that they come from. The last match wins.
SECTIONS = {
    "Running": ("santoto",),
    "Results": (
        "santoto.store",
        "santoto.scores",
        "santoto.site",
        "santoto.display",
        "santoto.plots",
    ),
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
END_OF_SENTENCE = re.compile(r"(?<=[.?])\s+")


def entry(name: str, value: Any) -> str:
    """A name with its docstring's first sentence, and a class's public members."""
    summary = END_OF_SENTENCE.split(inspect.cleandoc(value.__doc__))[0].replace("\n", " ")
    members = [f"`.{member}`" for member in MEMBERS.get(value.__name__, "").split()]
    return f"- `{name}`: {summary}" + (f" See also {', '.join(members)}." if members else "")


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

    parts = [OPENING]
    for title, names in sections.items():
        parts += [f"## {title}", "\n".join(entry(name, value) for name, value in names.items())]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
