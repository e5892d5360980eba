"""Reading task files, and finding the mistakes that types cannot. Nothing in them is executed."""

from __future__ import annotations

import difflib
import math
from collections.abc import Iterable, Iterator
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator

from santoto.arguments import listed
from santoto.files import FileError, Location, YamlFile, field_name, read_yaml
from santoto.flow.generated.drawing import RECIPE, drawn, generated
from santoto.flow.match import MATCHERS, as_date, is_matcher, walk
from santoto.flow.task import CLOSE, Expected, Task, ToolSpec, World
from santoto.flow.tools import REFERENCE

SUITE = Path(__file__).with_name("suite")
WORLD_FILES = ("world.yml", "world.yaml")
COUNT = 20

TasksLike = Task | str | Path | Iterable[Task | str | Path] | None


def tasks(
    source: TasksLike = None, *, level: int | None = None, count: int | None = None
) -> list[Task]:
    """Return a list of tasks: the 60 bundled ones, your own, or generated ones.

    - `source`: a task's id, a YAML file, a folder of them, a `Task`, or a list of any of these.
      The default is the bundled suite. A mistake in a file is reported with its line and field.
    - `level`: 1 to 4, to generate tasks of that difficulty in place of a source.
    - `count`: how many to generate, 20 by default and 1,000 at most. A larger count gives the same
      tasks, and then more.
    """
    if level is not None and source is None:
        return generated(level, COUNT if count is None else count)
    if level is not None or count is not None:
        raise ValueError("count goes with level, and both generate tasks in place of a source.")
    if source is None:
        return list(_suite())
    found: dict[str, Task] = {}
    for each in listed(source, "tasks"):
        if not isinstance(each, Task | str | PathLike):
            raise TypeError(
                f"tasks are Tasks, ids, files or folders, not {source!r:.80}. Give numbers by "
                "name, as in seeds=range(3) or st.flow.tasks(level=2), and make a Task from a "
                "mapping with st.flow.Task.model_validate."
            )
        for task in [validated(each)] if isinstance(each, Task) else _tasks_named(each):
            if found.setdefault(task.id, task).data != task.data:
                raise FileError(f"Two different tasks have the id {task.id!r}. Set `id:` in one.")
    if not found:
        raise FileError(f"No task files (.yml or .yaml) in {source}.")
    return list(found.values())


@cache
def _suite() -> tuple[Task, ...]:
    return tuple(_tasks_named(SUITE))


def _tasks_named(name: str | PathLike[str]) -> list[Task]:
    path = Path(name).expanduser()
    if path.is_dir():
        files = sorted(file for file in path.rglob("*") if file.suffix.lower() in (".yml", ".yaml"))
        worlds: dict[Path, World] = {}
        return [
            read_task(file, worlds)
            for file in files
            if file.name not in WORLD_FILES and not _is_hidden(file.relative_to(path))
        ]
    if path.suffix or path.exists():
        return [read_task(path, {})]
    if RECIPE.fullmatch(str(name)):
        return [drawn(str(name), 0)]
    if found := [task for task in _suite() if task.id == name]:
        return found
    hint = did_you_mean(str(name), (task.id for task in _suite()))
    raise FileError(f"No task, file or folder named {name}.{hint}")


def _is_hidden(path: Path) -> bool:
    return any(part.startswith(".") for part in path.parts)


def read_task(path: Path, worlds: dict[Path, World]) -> Task:
    """One task, laid over the world that it names. Its tools win, and its records come first."""
    file, world = read_yaml(path), World()
    if name := file.data.pop("world", None):
        shared = path.parent / str(name)
        if not shared.is_file():
            raise file.error((("world",), f"no file named {name} beside this one"))
        if shared not in worlds:
            world_file = read_yaml(shared)
            worlds[shared] = world_file.as_model(World)
            _raise_faults(world_file, tool_faults(worlds[shared].tools))
        world = worlds[shared]
    file.data.setdefault("id", path.stem)
    own = file.as_model(Task)
    state = {
        name: own.state.get(name, []) + world.state.get(name, [])
        for name in world.state | own.state
    }
    task = own.model_copy(
        update={
            "domain": own.domain or world.domain,
            "date": own.date or world.date,
            "policy": "\n".join(filter(None, [world.policy.strip(), own.policy.strip()])),
            "tools": world.tools | own.tools,
            "state": state,
        }
    )
    _raise_faults(file, tool_faults(own.tools))
    _raise_faults(file, task_faults(task))
    return as_valid(task)


def _raise_faults(file: YamlFile, faults: Faults) -> None:
    if found := list(value_faults(file.data)) or list(faults):
        raise file.error(*found)


MAX_PATHS = 64
# References could reach the network, and a pattern can take for ever to match.
UNSUPPORTED = ("$ref", "$dynamicRef", "pattern", "patternProperties")

Faults = Iterator[tuple[Location, str]]


def validated(task: Task) -> Task:
    """A task built in Python, once it has passed the checks that a file must."""
    if not (task.recipe or vars(task).get("_is_valid")):
        found = list(value_faults(task.model_dump(exclude_defaults=True)))
        if found := found or [*tool_faults(task.tools), *task_faults(task)]:
            lines = (f"Task {task.id}, {field_name(at)}: {fault}" for at, fault in found)
            raise ValueError("\n".join(lines))
    return as_valid(task)


def as_valid(task: Task) -> Task:
    """Note that it has passed, since checking schemas is slow."""
    vars(task)["_is_valid"] = True
    return task


def value_faults(data: Any) -> Faults:
    """Whatever JSON cannot hold."""
    for at, value in walk(data):
        is_number = isinstance(value, int) or (isinstance(value, float) and math.isfinite(value))
        is_plain = is_number or isinstance(value, str | list | dict | None)
        if not is_plain or (at and not isinstance(at[-1], str | int)):
            yield (
                at,
                "must be text, a finite number, true, false, a list or a mapping with text keys",
            )


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest name, or nothing."""
    close = difflib.get_close_matches(name, list(known), 1)
    return f" Did you mean {close[0]}?" if close else ""


def _matcher_faults(expected: Any, base: Location) -> Faults:
    for at, value in walk(expected, base):
        for name, wanted in value.items() if is_matcher(value) else ():
            is_reference = _is_reference(wanted)
            if name not in MATCHERS:
                yield (*at, name), f"not a matcher; use {', '.join(MATCHERS)}"
            elif name in ("$set", "$one_of") and not (isinstance(wanted, list) or is_reference):
                yield (*at, name), "takes a list"
            elif name == "$date" and not (as_date(wanted) or is_reference):
                yield (*at, name), "takes a date such as 2026-03-14"


_SCHEMA_CHECKER = Draft202012Validator(Draft202012Validator.META_SCHEMA)


def tool_faults(tools: dict[str, ToolSpec]) -> Faults:
    """Those that the tools have by themselves."""
    for name, tool in tools.items():
        base = "tools", name
        for fault in _SCHEMA_CHECKER.iter_errors(tool.json_schema):
            yield (
                (*base, "parameters", *list(fault.path)[1:]),
                f"not a JSON schema: {fault.message}",
            )
        for at, _ in walk(tool.parameters, (*base, "parameters")):
            if len(at) > 4 and at[-1] in UNSUPPORTED and at[-2] != "properties":
                yield at, "is not supported; describe the form in words"
        for unknown in set(tool.optional) - tool.parameters.keys():
            yield (*base, "optional"), f"{unknown} is not a parameter"
        yield from _reference_faults(tool, base)


def _is_reference(value: object) -> bool:
    return isinstance(value, str) and bool(REFERENCE.fullmatch(value))


def _reference_faults(tool: ToolSpec, base: Location) -> Faults:
    known = {"args", *tool.find}
    if tool.create:
        known.add("created")
    for at, value in walk(tool.behaviour, base):
        section, key = at[-2:]
        candidates = [value]
        if section in ("if", "take", "update"):  # there the keys are references too
            candidates.append(key)
            if not _is_reference(key) or (section != "if" and "." not in str(key)):
                yield at, "should name a field, such as $order.status"
        for used in filter(_is_reference, candidates):
            root, *path = used[1:].split(".")
            if root not in known:
                yield at, f"{used} is unknown; use ${', $'.join(sorted(known))}"
            elif root == "args" and path and path[0] not in tool.parameters:
                yield at, f"{path[0]} is not a parameter.{did_you_mean(path[0], tool.parameters)}"
        if section in ("if", "where"):
            yield from _matcher_faults(value, at)


def _call_faults(task: Task, at: Location, tool: str, arguments: Any) -> Faults:
    if tool not in task.tools:
        yield at, f"there is no tool {tool!r}.{did_you_mean(tool, task.tools)}"
    elif not isinstance(arguments, dict):
        yield at, "arguments are a mapping, such as {orderId: OR-1234}"
    else:
        known = task.tools[tool].json_schema["properties"]
        for name in arguments.keys() - known.keys():
            yield (
                (*at, "arguments", name),
                f"not a parameter of {tool}.{did_you_mean(str(name), known)}",
            )


def task_faults(task: Task) -> Faults:
    """Those between a task's parts."""
    if math.prod(len(step.either) or 1 for step in task.goal) > MAX_PATHS:
        yield ("goal",), f"has more than the limit of {MAX_PATHS} ways through"
    if task.ends == "closing" and CLOSE in task.tools:
        yield ("tools", CLOSE), "is the tool that `ends: closing` adds; give yours another name"
    expected: list[tuple[Location, Expected]] = []
    for index, step in enumerate(task.goal):
        if bool(step.tool) == bool(step.either):
            yield ("goal", index), "give `tool` or `either`, and not both"
        for option, path in enumerate(step.either):
            for place, call in enumerate(path):
                expected.append((("goal", index, "either", option, place), call))
        if step.tool:
            expected.append((("goal", index), step))
    for kind in ("allowed", "forbidden", "look_ups"):
        expected += [((kind, index), call) for index, call in enumerate(getattr(task, kind))]
    for at, call in expected:
        yield from _call_faults(task, at, call.tool, call.arguments)
        yield from _matcher_faults(call.arguments, (*at, "arguments"))
    tables = [*task.state, *(tool.create.table for tool in task.tools.values() if tool.create)]
    for index, end in enumerate(task.end_state):
        if (table := end.table.partition(".")[0]) not in tables:
            yield ("end_state", index, "in"), f"no table {table!r}.{did_you_mean(table, tables)}"
        for part in ("where", "has"):
            yield from _matcher_faults(getattr(end, part), ("end_state", index, part))
    for name in task.flaky:
        yield from _call_faults(task, ("flaky", name), name, {})
    for index, change in enumerate(task.user.changes):
        if change.after != "reply":
            yield from _call_faults(task, ("user", "changes", index, "after"), change.after, {})
        for name in set(change.replaces) - task.user.facts.keys():
            yield ("user", "changes", index, "replaces"), f"there is no fact {name!r}"
    for number, solution in enumerate(task.solutions):
        for index, turn in enumerate(solution):
            names = [name for calls in turn for name in calls]
            if "say" in names and len(names) > 1:
                yield ("solutions", number, index), "a turn either says something or makes calls"
            if not turn or not all(turn):
                yield ("solutions", number, index), "a turn is `say: …` or `toolName: {…}`"
            for name, arguments in (item for calls in turn for item in calls.items()):
                if name != "say":
                    yield from _call_faults(
                        task, ("solutions", number, index), name, arguments or {}
                    )
    for name, tool in task.tools.items():
        for search in tool.searches:
            if search.table[0] != "$" and search.table not in task.state:
                hint = did_you_mean(search.table, task.state)
                yield ("tools", name), f"state has no table {search.table!r}.{hint}"
