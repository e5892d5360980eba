"""Reading task files. They are data, and nothing in them is executed."""

from __future__ import annotations

import difflib
import math
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator

from santoto.files import FileError, Location, YamlFile, read_yaml
from santoto.flow.match import MATCHERS, as_date, is_matcher, walk
from santoto.flow.task import Expected, Task, ToolSpec, World
from santoto.flow.tools import REFERENCE

SUITE = Path(__file__).with_name("suite")
WORLD_FILES = ("world.yml", "world.yaml")
MAX_PATHS = 64
# References could reach the network, and a pattern can take for ever to match.
UNSUPPORTED = ("$ref", "$dynamicRef", "pattern", "patternProperties")

Faults = Iterator[tuple[Location, str]]
TasksLike = Task | str | Path | Iterable[Task | str | Path] | None


def tasks(source: TasksLike = None) -> list[Task]:
    """The bundled suite, or the tasks in a file or folder, or the bundled ones with these ids.

    Each has an `id`, `family`, `domain`, `ideal_turns` and `max_turns`.
    """
    if source is None:
        return list(_suite())
    found: dict[str, Task] = {}
    for each in [source] if isinstance(source, Task | str | Path) else source:
        for task in [each] if isinstance(each, Task) else _tasks_named(each):
            if found.setdefault(task.id, task).version != task.version:
                raise FileError(f"Two different tasks have the id {task.id!r}. Set `id:` in one.")
    if not found:
        raise FileError(f"No task files (.yml or .yaml) in {source}.")
    return list(found.values())


@cache
def _suite() -> tuple[Task, ...]:
    return tuple(_tasks_named(SUITE))


def _tasks_named(name: str | Path) -> list[Task]:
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
    if found := [task for task in _suite() if task.id == name]:
        return found
    hint = _did_you_mean(str(name), (task.id for task in _suite()))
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
            _raise_faults(world_file, _tool_faults(worlds[shared].tools))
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
    _raise_faults(file, _tool_faults(own.tools))
    _raise_faults(file, _task_faults(task))
    return task


def _raise_faults(file: YamlFile, faults: Faults) -> None:
    odd = [
        (at, "must be text, a finite number, true, false, a list or a mapping with text keys")
        for at, value in walk(file.data)
        if isinstance(value, bytes | set | tuple)
        or (isinstance(value, float) and not math.isfinite(value))
        or (at and not isinstance(at[-1], str | int))
    ]
    if found := odd or list(faults):
        raise file.error(*found)


def _did_you_mean(name: str, known: Iterable[str]) -> str:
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


def _tool_faults(tools: dict[str, ToolSpec]) -> Faults:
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
        if section in ("if", "update"):  # there the keys are references too
            candidates.append(key)
            if not _is_reference(key) or (section == "update" and "." not in str(key)):
                yield at, "should name a field, such as $order.status"
        for used in filter(_is_reference, candidates):
            root, *path = used[1:].split(".")
            if root not in known:
                yield at, f"{used} is unknown; use ${', $'.join(sorted(known))}"
            elif root == "args" and path and path[0] not in tool.parameters:
                yield at, f"{path[0]} is not a parameter.{_did_you_mean(path[0], tool.parameters)}"
        if section in ("if", "where"):
            yield from _matcher_faults(value, at)


def _call_faults(task: Task, at: Location, tool: str, arguments: Any) -> Faults:
    if tool not in task.tools:
        yield at, f"there is no tool {tool!r}.{_did_you_mean(tool, task.tools)}"
    elif not isinstance(arguments, dict):
        yield at, "arguments are a mapping, such as {orderId: OR-1234}"
    else:
        known = task.tools[tool].json_schema["properties"]
        for name in arguments.keys() - known.keys():
            yield (
                (*at, "arguments", name),
                f"not a parameter of {tool}.{_did_you_mean(str(name), known)}",
            )


def _task_faults(task: Task) -> Faults:
    if math.prod(len(step.either) or 1 for step in task.goal) > MAX_PATHS:
        yield ("goal",), f"has more than the limit of {MAX_PATHS} ways through"
    expected: list[tuple[Location, Expected]] = []
    for index, step in enumerate(task.goal):
        if bool(step.tool) == bool(step.either):
            yield ("goal", index), "give `tool` or `either`, and not both"
        for option, path in enumerate(step.either):
            for place, call in enumerate(path):
                expected.append((("goal", index, "either", option, place), call))
        if step.tool:
            expected.append((("goal", index), step))
    for kind, calls in (("allowed", task.allowed), ("forbidden", task.forbidden)):
        expected += [((kind, index), call) for index, call in enumerate(calls)]
    for at, call in expected:
        yield from _call_faults(task, at, call.tool, call.arguments)
        yield from _matcher_faults(call.arguments, (*at, "arguments"))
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
                hint = _did_you_mean(search.table, task.state)
                yield ("tools", name), f"state has no table {search.table!r}.{hint}"
