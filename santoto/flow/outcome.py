"""The state in which a conversation's writes leave the world, against a task's `end_state`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from santoto.flow.match import MISSING, Show, as_number, matches, walk
from santoto.flow.task import EndState, Task
from santoto.flow.tools import Toolbox, field_at, fitting
from santoto.types import Json


class Outcome:
    """Made by carrying out the accepted calls again, each given by its place in the conversation.

    `faults` has a line for each end state, empty if it holds. `wanted` has the places of the
    writes that changed only what an end state speaks of.
    """

    def __init__(self, task: Task, calls: Mapping[int, tuple[str, Json]], show: Show) -> None:
        self.faults: list[str] = []
        self.wanted: set[int] = set()
        if not task.end_state:
            return
        toolbox, written = Toolbox(task, is_flaky=False), {}
        for place, (name, arguments) in calls.items():
            start = len(toolbox.written)
            if task.tools[name].writes and toolbox.call(name, arguments)["ok"]:
                written[place] = [id(record) for record, _ in toolbox.written[start:]]
        at_first = {id(record): before for record, before in reversed(toolbox.written)}
        named: dict[int, list[str]] = {}  # by record, the fields that the end states name
        for end in task.end_state:
            records = fitting(records_at(toolbox.state, end.table), end.where)
            self.faults.append(_fault(end, records, show))
            for record in records:
                named.setdefault(id(record), []).extend([*end.where, *end.has, *end.total])
        sound = {
            id(record)
            for record, _ in toolbox.written
            if id(record) in named and not _strays(at_first[id(record)], record, named[id(record)])
        }
        self.wanted = {place for place, ids in written.items() if sound.issuperset(ids)}


def records_at(state: Json, table: str) -> list[Json]:
    """A table, or the lists within its records, as in `orders.lines`."""
    records = [state]
    for name in table.split("."):
        found = [record.get(name, []) for record in records if isinstance(record, dict)]
        records = [item for each in found for item in (each if isinstance(each, list) else [each])]
    return records


def _fault(end: EndState, records: list[Json], show: Show) -> str:
    what = f"{end.table} with {show(end.where)}"
    if not records or (len(records) > 1 and not end.total):
        return f"there are {len(records) or 'no'} {what}"
    for path, wanted in end.has.items():
        for value in (field_at(record, path.split(".")) for record in records):
            if not matches(value, wanted):
                return f"{what}: {path} is {show(value)}, expected {show(wanted)}"
    for path, wanted in end.total.items():
        total = sum(as_number(field_at(record, path.split("."))) or 0 for record in records)
        if abs(total - wanted) > 1e-6:
            return f"{what}: {path} adds up to {total:g}, expected {wanted:g}"
    return ""


def _strays(before: Json | None, after: Json, named: list[str]) -> bool:
    """Whether a record that was there from the start ends with a change that nothing asked for."""
    if before is None:
        return False
    then, now = _leaves(before), _leaves(after)
    changed = (at for at in then | now if then.get(at, MISSING) != now.get(at, MISSING))
    return any(not any(f"{at}.".startswith(f"{path}.") for path in named) for at in changed)


def _leaves(record: Json) -> dict[str, Any]:
    found = ((at, value) for at, value in walk(record) if not isinstance(value, dict | list))
    return {".".join(map(str, at)): value for at, value in found}
