"""A task's tools at work: they answer from its state, and change it."""

from __future__ import annotations

import json
import math
import re
from contextlib import suppress
from typing import Any

from jsonschema import Draft202012Validator

from santoto.files import field_name
from santoto.flow.match import MISSING, as_number, leaves, matches, shown
from santoto.flow.task import Creation, Listing, Search, Task, ToolSpec
from santoto.frozen import thaw
from santoto.types import Json, plain

_REFERENCE = re.compile(r"\$[A-Za-z_]\w*(\.\w+)*")


class Rejection(Exception):
    """A call that a tool turns down, changing nothing."""


class Toolbox:
    """One conversation's copy of the world.

    `written` has each record that a call changed, with a copy from before, or None if it is new.
    """

    def __init__(self, task: Task, is_flaky: bool = True) -> None:
        self.state = thaw(task.state)
        self.written: list[tuple[Json, Json | None]] = []
        self._tools, self._flaky = task.tools, dict(task.flaky) if is_flaky else {}

    def call(self, name: str, arguments: Any) -> Json:
        """`{"ok": True, ...}`, or `{"ok": False, "error": ...}` and nothing changed."""
        try:
            result = _copied(self._run(self._accept(name, arguments), arguments))
        except Rejection as rejection:
            return {"ok": False, "error": str(rejection)}
        fields = result if isinstance(result, dict) else {"result": result}
        # `ok` comes first, and a record's own field of that name does not replace it.
        return {"ok": True} | fields | {"ok": True}

    def _accept(self, name: str, arguments: Any) -> ToolSpec:
        if name not in self._tools:
            raise Rejection(f"Unknown tool. Use one of: {', '.join(self._tools)}.")
        if not isinstance(arguments, dict):
            raise Rejection("The arguments are not a JSON object.")
        schema = self._tools[name].json_schema | {"additionalProperties": False}
        for fault in Draft202012Validator(schema).iter_errors(arguments):
            where = field_name(fault.path) or "arguments"
            raise Rejection(f"Invalid {where}: {fault.message[:300]}")
        if name in self._flaky:
            raise Rejection(self._flaky.pop(name))
        return self._tools[name]

    def _run(self, tool: ToolSpec, arguments: Json) -> Any:
        scope: Json = {"args": _copied(arguments)}  # all that a `$name` can stand for
        for name, search in tool.find.items():
            if _is_given(where := _filled(search.where, scope)):
                if not (found := self._search(search, scope)):
                    raise Rejection(f"No {name} found for {shown(where)}.")
                scope[name] = found[0]
        for refusal in tool.refuse:
            if all(_holds(key, expected, scope) for key, expected in refusal.condition.items()):
                raise Rejection(refusal.error)
        self._update(tool, scope)
        answer = {name: record for name, record in scope.items() if name != "args"}
        if tool.create:
            scope["created"] = self._create(tool.create, scope)
            answer = {"created": scope["created"]}
        listed = self._list(tool.listing, scope) if tool.listing else {}
        if tool.returns is None:
            return listed or answer
        returned = _filled(tool.returns, scope)
        return returned | listed if isinstance(returned, dict) else returned

    def _search(self, search: Search, scope: Json) -> list[Json]:
        table = _filled(search.table, scope) if search.table[0] == "$" else self.state[search.table]
        tests = _filled(search.where, scope)
        where = {path: expected for path, expected in tests.items() if _is_given(expected)}
        return fitting(table if isinstance(table, list) else [], where)

    def _update(self, tool: ToolSpec, scope: Json) -> None:
        for target, value in (_copied(_filled(tool.update, scope)) | _taken(tool, scope)).items():
            root, *path, last = target[1:].split(".")
            place = scope.get(root)
            # What is taken for a new record, or for an update, is judged by that.
            is_judged = target in tool.update or not (tool.update or tool.create)
            if is_judged and root in scope.keys() - {"args"}:
                self.written.append((scope[root], _copied(place)))
            for name in path:
                place = place.setdefault(name, {}) if isinstance(place, dict) else None
            if isinstance(place, dict):
                place[last] = value

    def _create(self, creation: Creation, scope: Json) -> Json:
        table = self.state.setdefault(creation.table, [])
        prefix, digits = creation.id.split("-")
        taken, number = [record.get("id") for record in table], int(digits)
        while (new_id := f"{prefix}-{number:0{len(digits)}}") in taken:
            number += 1
        fields = _copied(_filled(creation.record, scope))
        table.append({"id": new_id} | (fields if isinstance(fields, dict) else {"value": fields}))
        self.written.append((table[-1], None))
        return table[-1]

    def _list(self, listing: Listing, scope: Json) -> Json:
        found = self._search(listing, scope)
        if listing.fields:
            found = [{path: field_at(record, path) for path in listing.fields} for record in found]
        if not listing.page_size:
            return {"results": found}
        page, size = int(scope["args"].get("page", 1)), listing.page_size
        pages = max(1, math.ceil(len(found) / size))
        return {"results": found[(page - 1) * size : page * size], "page": page, "pages": pages}


def _taken(tool: ToolSpec, scope: Json) -> Json:
    """What is left of each stock or budget that the tool takes from."""
    left = {}
    for target, template in tool.take.items():
        held, amount = as_number(_filled(target, scope)), as_number(_filled(template, scope))
        if held is not None and amount is not None:
            if not 0 <= amount <= held + 1e-9:
                raise Rejection(f"Cannot take {amount:g}: {target[1:]} is {held:g}.")
            rest = round(held - amount, 6)
            left[target] = int(rest) if rest.is_integer() else rest
    return left


def _holds(reference: str, expected: Any, scope: Json) -> bool:
    """A condition on something that was not given holds only if it asks for just that."""
    value, expected = _filled(reference, scope), _filled(expected, scope)
    if value is MISSING:
        return bool(expected == {"$absent": True})
    return _is_given(expected) and matches(value, expected)


def fitting(records: list[Json], where: Json) -> list[Json]:
    """The records that pass every test. A key may be a path, and a list fits if an item does."""
    found = list(records)
    for path, expected in where.items():
        found = [record for record in found if _fits(field_at(record, path), expected)]
    return found


def _fits(value: Any, expected: Any) -> bool:
    is_held = isinstance(value, list) and any(matches(item, expected) for item in value)
    return is_held or matches(value, expected)


def field_at(value: Any, path: str) -> Any:
    """A field of a record, such as `class.id`; of a list, that field of each item."""
    for name in path.split("."):
        if isinstance(value, list):
            value = [item[name] for item in value if isinstance(item, dict) and name in item]
        else:
            value = value.get(name, MISSING) if isinstance(value, dict) else MISSING
    return value


def is_reference(value: object) -> bool:
    """Whether it is like `$args.id`."""
    return isinstance(value, str) and bool(_REFERENCE.fullmatch(value))


def _filled(template: Any, scope: Json) -> Any:
    """A template with each reference looked up."""
    if isinstance(template, dict):
        return {key: _filled(value, scope) for key, value in template.items()}
    if isinstance(template, list):
        return [_filled(value, scope) for value in template]
    return field_at(scope, template[1:]) if is_reference(template) else template


def _is_given(filled: Any) -> bool:
    """Whether it rests on nothing that is missing, such as an argument that was left out."""
    return all(value is not MISSING for _, value in leaves(filled))


def _copied(value: Any) -> Any:
    """A copy, without whatever is missing."""
    if isinstance(value, dict):
        return {key: _copied(item) for key, item in value.items() if item is not MISSING}
    if isinstance(value, list):
        return [_copied(item) for item in value if item is not MISSING]
    return None if value is MISSING else value


def parsed(arguments: object) -> Any:
    """Arguments that may have come as JSON text. A null means that one was left out."""
    if isinstance(arguments, str):
        with suppress(ValueError, RecursionError):
            arguments = plain(json.loads(arguments or "{}"))
    if isinstance(arguments, dict):
        return {name: value for name, value in arguments.items() if value is not None}
    return {} if arguments is None else arguments


def without_blanks(value: Any, schema: Any) -> Any:
    """Arguments less the optional ones that are blank, as some models send them by habit."""
    if not isinstance(schema, dict):
        return value
    if isinstance(value, list):
        return [without_blanks(item, schema.get("items")) for item in value]
    if not (isinstance(value, dict) and "properties" in schema):
        return value
    return {
        name: without_blanks(item, schema["properties"].get(name))
        for name, item in value.items()
        if name in schema.get("required", ()) or not _is_blank(item)
    }


def _is_blank(value: Any) -> bool:
    if isinstance(value, dict):
        return all(map(_is_blank, value.values()))
    return value is None or (isinstance(value, str) and not value.strip())
