"""Reading task files. They are data, and nothing in them is executed."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cache
from os import PathLike
from pathlib import Path

from santoto.files import FileError, YamlFile, read_yaml
from santoto.flow.generated.drawing import RECIPE, drawn, generated
from santoto.flow.task import Task, World
from santoto.flow.validation import (
    Faults,
    as_valid,
    did_you_mean,
    task_faults,
    tool_faults,
    validated,
    value_faults,
)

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
    - `level`: 1, 2 or 3, to generate tasks of that difficulty in place of a source.
    - `count`: how many to generate, 20 by default. A larger count gives the same tasks, then more.
    """
    if level is not None and source is None:
        return generated(level, COUNT if count is None else count)
    if level is not None or count is not None:
        raise ValueError("count goes with level, and both generate tasks in place of a source.")
    if source is None:
        return list(_suite())
    found: dict[str, Task] = {}
    given: Iterable[object] = [source]
    if isinstance(source, Iterable) and not isinstance(source, Task | str | Mapping):
        given = source
    for each in given:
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
