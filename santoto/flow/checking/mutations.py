"""Spoiling each argument of a solution's calls, to see whether the grader notices."""

from __future__ import annotations

import copy
import re
from collections.abc import Callable, Iterator
from typing import Any

from santoto.files import Location, field_name
from santoto.flow.grader import RecordedCall
from santoto.flow.match import MISSING, as_date, as_number, is_matcher, matches, shown, walk
from santoto.flow.task import Expected, Task
from santoto.flow.tools import Toolbox
from santoto.types import Json, compact

Passes = Callable[[list[RecordedCall]], bool]
MADE_UP = {"integer": 7, "number": 7, "boolean": True, "string": "2031-07-09"}


def replaced(value: Any, at: Location, new: Any) -> Any:
    """A copy with one place changed, or dropped."""
    changed = place = copy.deepcopy(value)
    for key in at[:-1]:
        place = place[key]
    if new is MISSING:
        del place[at[-1]]
    else:
        place[at[-1]] = new
    return changed


def lax_grading(
    task: Task, path: list[Expected], calls: list[RecordedCall], passes: Passes
) -> Iterator[str]:
    """What passes with a wrong, padded, extra or missing value, or fails with an equivalent one."""
    for place, call in enumerate(calls):
        fits = (e for e in path if e.tool == call.tool and matches(call.arguments, e.arguments))
        expected, tool = next(fits, None), task.tools.get(call.tool)
        if call.error is not None or not tool or not (expected or (task.end_state and tool.writes)):
            continue
        if expected and not expected.arguments and tool.parameters:
            yield f"the goal accepts {call.tool} with any arguments"
            continue
        wanted = expected.arguments if expected else task.end_fields
        for how, at, new in _spoilings(call.arguments, tool.json_schema, wanted, tool.writes):
            changed = _with(calls, call, at, new)
            if passes(changed) and not _is_harmless(task, calls, changed, place, how):
                yield f"{how} {call.tool}.{field_name(at)} still passes"
        for at, same in _equivalents(call.arguments, wanted) if expected else ():
            if not passes(_with(calls, call, at, same)):
                name = f"{call.tool}.{field_name(at)}"
                yield f"{name} = {shown(same)} is declared equivalent, but fails"


def _with(calls: list[RecordedCall], call: RecordedCall, at: Location, new: Any) -> Any:
    arguments = replaced(call.arguments, at, new)
    return [c._replace(arguments=arguments) if c[1:3] == call[1:3] else c for c in calls]


def _is_harmless(
    task: Task, calls: list[RecordedCall], changed: list[RecordedCall], place: int, how: str
) -> bool:
    """Whether the tool itself refuses an extra argument, or makes nothing of it."""
    if how != "adding":
        return False
    usual, other = Toolbox(task, is_flaky=False), Toolbox(task, is_flaky=False)
    for call, instead in zip(calls[: place + 1], changed, strict=False):
        usual.call(call.tool, call.arguments)
        result = other.call(instead.tool, instead.arguments)
    return not result["ok"] or usual.state == other.state


def _spoilings(
    value: Any, schema: Any, wanted: Any, is_write: bool, at: Location = ()
) -> Iterator[tuple[str, Location, Any]]:
    """Each way of spoiling a value: what it is called, where, and the new value."""
    schema = schema if isinstance(schema, dict) else {}
    if is_matcher(wanted) and wanted.keys() <= {"$any", "$min", "$not"}:
        return
    if isinstance(value, dict):
        inner = wanted if isinstance(wanted, dict) and not is_matcher(wanted) else {}
        for name, part in (dict.fromkeys(value) | schema.get("properties", {})).items():
            expected = inner.get(name, MISSING)
            if name in value and (is_write or name in inner):
                yield from _spoilings(value[name], part, expected, is_write, (*at, name))
                if expected is not MISSING and not matches(MISSING, expected):
                    yield "dropping", (*at, name), MISSING
            elif name not in value and is_write and expected != {"$any": True}:
                yield from (("adding", (*at, name), each) for each in _made_up(part))
    elif isinstance(value, list):
        yield from [("padding", at, [*value, value[0]])] if value else []
        for place, item in enumerate(value):
            expected = wanted[place] if isinstance(wanted, list) else MISSING
            yield from _spoilings(item, schema.get("items"), expected, is_write, (*at, place))
    else:
        yield from (("changing", at, wrong) for wrong in _wrong(value, schema, wanted))
        if isinstance(value, str) and "enum" not in schema:
            yield "padding", at, f"{value} or 9Z99"
            yield "padding", at, f"Unit 9, {value}"


def _wrong(value: Any, schema: Json, wanted: Any) -> list[Any]:
    if "enum" in schema:
        allowed = wanted.get("$one_of", []) if is_matcher(wanted) else []
        return [option for option in schema["enum"] if option not in (value, *allowed)]
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, int | float):
        return [value * 3 + 1000]
    if re.search(r"\d", str(value)) and (wanted is MISSING or re.search(r"\d", compact(wanted))):
        return ["?", re.sub(r"\d+", r"\g<0>9", value)]
    return ["?"]


def _made_up(schema: Any) -> list[Any]:
    """Values that an optional argument could be given."""
    if not isinstance(schema, dict):
        return []
    if "properties" in schema:
        parts = {name: _made_up(part) for name, part in schema["properties"].items()}
        return [{name: values[0] for name, values in parts.items() if values}]
    if "items" in schema:
        return [_made_up(schema["items"])[:1]]
    return list(schema.get("enum", [MADE_UP.get(str(schema.get("type")), "?")]))[-1:]


def _equivalents(arguments: Json, wanted: Json) -> Iterator[tuple[Location, Any]]:
    """Other forms of a value that its matcher is meant to accept."""
    values = dict(walk(arguments))
    for at, expected in walk(wanted):
        if not is_matcher(expected) or at not in values:
            continue
        value = values[at]
        if expected.keys() & {"$text", "$code", "$phrase", "$contains"} and isinstance(value, str):
            yield at, f" {value.upper()}."
        if "$date" in expected and (date := as_date(value)):
            yield at, date.isoformat()
        if "$number" in expected:
            yield at, str(as_number(value))
        if "$set" in expected:
            yield at, value[::-1]
        for option in expected.get("$one_of", []):
            if not isinstance(option, dict | list):
                yield at, option
