"""A form for a tool's arguments, built from their JSON schema."""

from __future__ import annotations

import json
from typing import Any

import ipywidgets as w

from santoto.views import parts
from santoto.widgets.app import App, box
from santoto.widgets.numbers import typed_number


class Field:
    """One value. `read` gives None if it is blank, and raises `ValueError` if it will not do."""

    def __init__(self, app: App, name: str, schema: Any, is_required: bool = True) -> None:
        self._app, self._name = app, name
        self._schema = schema = schema if isinstance(schema, dict) else {}  # or true, or false
        self._kind = schema.get("type", "string" if "enum" in schema else None)
        self.fields: dict[str, Field] = {}
        self.rows: list[Field] = []
        label = name if is_required else f"{name} (optional)"
        if "properties" in schema:
            self.control = box("stack")
            self._add_fields()
        elif self._kind == "array" and isinstance(schema.get("items"), dict):
            self.control = box("stack", app.button("Add an item", self.add_row))
            self.add_row()
        elif choices := schema.get("enum") or (self._kind == "boolean" and [True, False]):
            options = [("", None), *((str(choice), choice) for choice in choices)]
            self.control = w.Dropdown(options=options, description=label)
        elif self._kind in ("string", "integer", "number"):
            self.control = w.Text(description=label, placeholder=self._kind)
        else:
            self.control = w.Textarea(description=label, placeholder="JSON", rows=3)
        is_group = isinstance(self.control, w.Box)
        title = [w.HTML(parts.paragraph(label))] if is_group and name else []
        hint = [w.HTML(parts.note(schema["description"]))] if schema.get("description") else []
        inner = [*title, *hint, self.control] if is_group else [self.control, *hint]
        self.box = box("group" if title else "field", *inner)

    def _add_fields(self) -> None:
        required = self._schema.get("required", [])
        for name, schema in self._schema["properties"].items():
            self.fields[name] = Field(self._app, name, schema, name in required)
        self.control.children = [field.box for field in self.fields.values()]

    def add_row(self) -> None:
        """Make room for another item of a list."""
        name = f"{self._name} {len(self.rows) + 1}"
        self.rows.append(Field(self._app, name, self._schema["items"]))
        self.control.children = [*(row.box for row in self.rows), self.control.children[-1]]

    @property
    def is_blank(self) -> bool:
        """Whether nothing in it has been filled in."""
        if isinstance(self.control, w.Box):
            return all(field.is_blank for field in [*self.fields.values(), *self.rows])
        return self.control.value in (None, "")

    def read(self) -> Any:
        """The value as it has been filled in."""
        if "properties" in self._schema:
            values = {name: field.read() for name, field in self.fields.items()}
            given = {name: value for name, value in values.items() if value is not None}
            missing = [name for name in self._schema.get("required", []) if name not in given]
            if missing and (given or not self._name):
                raise ValueError(f"Fill in {', '.join(missing)}. No turn was used.")
            return given or None
        if self.rows:
            return [value for row in self.rows if (value := row.read()) is not None] or None
        if isinstance(self.control, w.Dropdown):
            return self.control.value
        return self._parsed(text) if (text := self.control.value.strip()) else None

    def _parsed(self, text: str) -> Any:
        if self._kind == "string":
            return text
        if self._kind in ("integer", "number"):
            if (number := typed_number(text)) is None:
                raise ValueError(
                    f"{self._name} is a number, such as 1200 or 3.5. No turn was used."
                )
            return int(number) if number.is_integer() else number
        try:
            return json.loads(text)
        except ValueError:
            raise ValueError(f'{self._name} is JSON, such as ["a"]. No turn was used.') from None
