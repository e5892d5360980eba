"""Reading task files, and finding the mistakes that types cannot. Nothing in them is executed."""

from __future__ import annotations

import difflib
import math
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Annotated, Any

from jsonschema import Draft202012Validator
from pydantic import Field, SkipValidation

from santoto.arguments import checked, described, listed, takes
from santoto.files import FileError, Location, field_name, read_yaml
from santoto.flow.generated.drawing import RECIPE, drawn, generated
from santoto.flow.match import MATCHERS, as_date, is_matcher, walk
from santoto.flow.task import CLOSE, Task, ToolSpec, World
from santoto.flow.tools import is_reference

SUITE = Path(__file__).with_name("suite")
MAX_PATHS = 64
# References could reach the network, and a pattern can take for ever to match.
UNSUPPORTED = ("$ref", "$dynamicRef", "pattern", "patternProperties")
_SCHEMA_CHECKER = Draft202012Validator(Draft202012Validator.META_SCHEMA)

TasksLike = Task | str | Path | Iterable[Task | str | Path] | None
Level = Annotated[int, Field(ge=1, le=4), takes("1, 2, 3 or 4")]
TaskCount = Annotated[int, Field(ge=1, le=1_000), takes("a whole number from 1 to 1,000")]
Faults = Iterator[tuple[Location, str]]


@checked
def tasks(
    source: SkipValidation[TasksLike] = None,
    *,
    level: Level | None = None,
    count: TaskCount | None = None,
) -> list[Task]:
    """Return a list of tasks: the 60 bundled ones, your own, or generated ones.

    - `source`: a task's id, a YAML file, a folder of them, a `Task`, or a list of any of these.
      The default is the bundled suite. A mistake in a file is reported with its line and field.
    - `level`: 1 to 4, to generate tasks of that difficulty in place of a source.
    - `count`: how many to generate, 20 by default and 1,000 at most. A larger count gives the same
      tasks, and then more.
    """
    if level and source is None:
        return generated(level, count or 20)
    if level or count:
        raise ValueError("count goes with level, and both generate tasks in place of a source.")
    if source is None:
        return list(_suite())
    found: dict[str, Task] = {}
    for task in (task for each in listed(source, "tasks") for task in _tasks_in(each)):
        if found.setdefault(task.id, task).data != task.data:
            raise FileError(f"Two different tasks have the id {task.id!r}. Set `id:` in one.")
    if not found:
        raise FileError(f"No task files (.yml or .yaml) in {source}.")
    return list(found.values())


@cache
def _suite() -> tuple[Task, ...]:
    return tuple(_tasks_in(SUITE))


def _tasks_in(source: object) -> list[Task]:
    if isinstance(source, Task):
        return [_validated(source)]
    if not isinstance(source, str | PathLike):
        raise TypeError(
            f"tasks are Tasks, ids, files or folders, not {described(source)}. Give numbers by "
            "name, as in seeds=range(3), and a mapping to st.flow.Task.model_validate."
        )
    path, read_world = Path(source).expanduser(), cache(_read_world)
    if path.is_dir():
        return [
            _read_task(file, read_world)
            for file in sorted(path.rglob("*"))
            if file.suffix.lower() in (".yml", ".yaml")
            and file.stem != "world"
            and not any(part.startswith(".") for part in file.relative_to(path).parts)
        ]
    if path.suffix or path.exists():
        return [_read_task(path, read_world)]
    if RECIPE.fullmatch(str(source)):
        return [drawn(str(source), 0)]
    bundled = {task.id: task for task in _suite()}
    if source not in bundled:
        raise FileError(f"No task, file or folder named {source}.{_hint(source, bundled)}")
    return [bundled[str(source)]]


def _read_world(path: Path) -> World:
    file = read_yaml(path)
    world = file.as_model(World)
    if faults := _faults(file.data, world):
        raise file.error(*faults)
    return world


def _read_task(path: Path, read_world: Callable[[Path], World]) -> Task:
    """One task, laid over the world that it names. Its tools win, and its records come first."""
    file, world = read_yaml(path), World()
    if name := file.data.pop("world", None):
        if not (path.parent / str(name)).is_file():
            raise file.error((("world",), f"no file named {name} beside this one"))
        world = read_world(path.parent / str(name))
    file.data.setdefault("id", path.stem)
    own = file.as_model(Task)
    tables = world.state | own.state
    task = own.model_copy(
        update={
            "domain": own.domain or world.domain,
            "date": own.date or world.date,
            "policy": "\n".join(filter(None, [world.policy.strip(), own.policy.strip()])),
            "tools": world.tools | own.tools,
            "state": {name: own.state.get(name, []) + world.state.get(name, []) for name in tables},
        }
    )
    if faults := _faults(file.data, own, task):
        raise file.error(*faults)
    vars(task)["_is_valid"] = True  # so that it is not checked again, which is slow
    return task


def _validated(task: Task) -> Task:
    """A task built in Python, once it has passed the checks that a file must."""
    if not (task.recipe or vars(task).get("_is_valid")):
        if faults := _faults(task.model_dump(exclude_defaults=True), task, task):
            lines = (f"Task {task.id}, {field_name(at)}: {fault}" for at, fault in faults)
            raise ValueError("\n".join(lines))
        vars(task)["_is_valid"] = True
    return task


def _faults(data: Any, own: World, whole: Task | None = None) -> list[tuple[Location, str]]:
    """The mistakes in one file's data, which was read as `own`, and in the task that it makes."""
    if faults := list(_value_faults(data)):
        return faults
    faults = [fault for name, tool in own.tools.items() for fault in _tool_faults(name, tool)]
    return faults + list(_task_faults(whole) if whole else ())


def _value_faults(data: Any) -> Faults:
    """Whatever JSON cannot hold."""
    for at, value in walk(data):
        if at and not isinstance(at[-1], str | int):
            yield at, "a key must be text"
        is_finite = isinstance(value, float) and math.isfinite(value)
        if not (is_finite or isinstance(value, int | str | list | dict | None)):
            yield at, "must be text, a finite number, true, false, a list or a mapping"


def _tool_faults(name: str, tool: ToolSpec) -> Faults:
    """Those that a tool has by itself. Each rule goes by a value's place in the tool."""
    for error in _SCHEMA_CHECKER.iter_errors(tool.json_schema):
        _, *within = error.path
        yield ("tools", name, "parameters", *within), f"not a JSON schema: {error.message}"
    for place, value in walk(tool.model_dump(exclude={"description"}, exclude_defaults=True)):
        at = ("tools", name, *place)
        match place:
            case ("parameters", _, *_, key) if key in UNSUPPORTED and at[-2] != "properties":
                yield at, "is not supported; describe the form in words"
            case ("optional", _):
                yield from _unknown(at, "parameter", value, tool.parameters)
            case ("find", _, "where", _) | ("list", "where", _):
                yield from _matcher_faults(at, value)
            case ("refuse", _, "if", key):
                yield from _reference_faults(at, key, tool)
                yield from _matcher_faults(at, value)
            case ("take" | "update", key):
                yield from _reference_faults(at, key, tool, needs_field=True)
        if is_reference(value) and place[0] != "parameters":
            yield from _reference_faults(at, value, tool)


def _reference_faults(at: Location, used: Any, tool: ToolSpec, needs_field: bool = False) -> Faults:
    root, *path = used.split(".")
    if not is_reference(used) or (needs_field and not path):
        yield at, "should name a field, such as $order.status"
    elif root != "$args":
        records = [*tool.find, "created"] if tool.create else tool.find
        yield from _unknown(at, "record", root, [f"${name}" for name in ("args", *records)])
    elif path:
        yield from _unknown(at, "parameter", path[0], tool.parameters)


def _task_faults(task: Task) -> Faults:
    """Those between a task's parts. Each rule goes by a value's place in the task."""
    for at, value in walk(task.model_dump(exclude={"state", "tools"}, exclude_defaults=True)):
        match at:
            case ("ends",) if CLOSE in task.tools:
                yield ("tools", CLOSE), "is the tool that `ends: closing` adds; use another name"
            case ("flaky", name):
                yield from _unknown(at, "tool", name, task.tools)
            case ("user", "changes", _, "after") if value != "reply":
                yield from _unknown(at, "tool", value, task.tools)
            case ("user", "changes", _, "replaces", _):
                yield from _unknown(at, "fact", value, task.user.facts)
            case ("goal",) if math.prod(len(step.either) or 1 for step in task.goal) > MAX_PATHS:
                yield at, f"has more than the limit of {MAX_PATHS} ways through"
            case ("goal", _) if ("tool" in value) == ("either" in value):
                yield at, "give `tool` or `either`, and not both"
            case ("goal" | "allowed" | "forbidden" | "look_ups", _) | ("goal", _, "either", _, _):
                if "tool" in value:
                    yield from _call_faults(at, value["tool"], value.get("arguments"), task)
                    yield from _matcher_faults((*at, "arguments"), value.get("arguments"))
            case ("end_state", _, "in"):
                made = [tool.create.table for tool in task.tools.values() if tool.create]
                yield from _unknown(at, "table", value.partition(".")[0], [*task.state, *made])
            case ("end_state", _, "where" | "has"):
                yield from _matcher_faults(at, value)
            case ("solutions", _, _):
                names = [name for each in value for name in each]
                if not (value and all(value)) or ("say" in names and len(names) > 1):
                    yield at, "a turn either says something (`say: …`) or makes calls (`tool: {…}`)"
            case ("solutions", _, _, _, name) if name != "say":
                yield from _call_faults(at[:3], name, value, task)
    for name, tool in task.tools.items():
        for search in (each for each in tool.searches if each.table[0] != "$"):
            yield from _unknown(("tools", name), "table", search.table, task.state)


def _call_faults(at: Location, tool: Any, arguments: Any, task: Task) -> Faults:
    if tool not in task.tools:
        yield from _unknown(at, "tool", tool, task.tools)
    elif arguments and not isinstance(arguments, dict):
        yield at, "arguments are a mapping, such as {orderId: OR-1234}"
    else:
        known = task.tools[tool].json_schema["properties"]
        for name in arguments or {}:
            yield from _unknown((*at, "arguments", name), "parameter", name, known)


def _matcher_faults(base: Location, expected: Any) -> Faults:
    for at, value in walk(expected, base):
        for name, wanted in value.items() if is_matcher(value) else ():
            yield from _unknown((*at, name), "matcher", name, MATCHERS)
            is_list = isinstance(wanted, list)
            if name in ("$set", "$one_of") and not (is_list or is_reference(wanted)):
                yield (*at, name), "takes a list"
            if name == "$date" and not (as_date(wanted) or is_reference(wanted)):
                yield (*at, name), "takes a date such as 2026-03-14"


def _unknown(at: Location, kind: str, name: object, known: Collection[str]) -> Faults:
    if name not in known:
        hint = _hint(name, known) or f" The {kind}s are: {', '.join(known) or 'none'}."
        yield at, f"there is no {kind} {name!r}.{hint}"


def _hint(name: object, known: Collection[str]) -> str:
    close = difflib.get_close_matches(str(name), list(known), 1)
    return f" Did you mean {close[0]}?" if close else ""
