"""Is a task solvable, fair, and proof against cheap tricks?"""

from __future__ import annotations

import copy
import difflib
import re
from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd

from santoto.files import Location, field_name
from santoto.flow import reader
from santoto.flow.checking.evidence import Shown, unseen_values
from santoto.flow.checking.trial import Trial
from santoto.flow.grader import RecordedCall, grade
from santoto.flow.match import MISSING, as_date, as_number, is_matcher, matches, shown, walk
from santoto.flow.players.baselines import Turn, crawler, is_write, last_calls, mix_ups, renamed
from santoto.flow.runs.episode import calls_in, said_in
from santoto.flow.task import IDENTIFIER, Expected, Task
from santoto.flow.tools import REFERENCE, Toolbox
from santoto.store.events import CallEvent, Event, MessageEvent, only
from santoto.types import Call, Json, compact

SEEDS = (0, 1)
GUESS = "a guess"
TYPO_SIMILARITY = 0.85
CALLS_PER_SWEEP = 25  # within the limit on one reply


def check(tasks: reader.TasksLike = None) -> pd.DataFrame:
    """Test some tasks for flaws, and return a table of the problems found. Empty is good.

    `tasks` is given as for `run`, and the default is the bundled suite. No model is called. The
    result has the columns `task` and `problem`. For a task to have no row:

    - Every reference solution must pass strictly within `ideal_turns`, using only values that it
      was shown.
    - Doing nothing, refusing, skipping the look-ups, crawling and trying every identifier must
      fail. So must never asking, or taking the first result, where the task's family tests that.
    - A wrong, padded, extra or missing argument must fail, and a declared equivalent must pass.
    """
    rows = []
    for task in reader.tasks(tasks):
        rows += [(task.id, problem) for problem in dict.fromkeys(_misspelt_fields(task))]
        for seed in SEEDS:
            trial = Trial(task, seed)
            if found := dict.fromkeys(_problems(trial)):
                rows += [(task.id, _as_written(problem, trial.task, task)) for problem in found]
                break
    return pd.DataFrame(rows, columns=["task", "problem"])


def _as_written(problem: str, seeded: Task, task: Task) -> str:
    """A message with the file's identifiers in place of the seed's."""
    if task.recipe:
        return problem
    drawn, written = ([f[0] for f in IDENTIFIER.finditer(compact(t.data))] for t in (seeded, task))
    names = dict(zip(drawn, written, strict=True))
    return IDENTIFIER.sub(lambda found: names.get(found[0], found[0]), problem)


def _misspelt_fields(task: Task) -> Iterator[str]:
    """Fields that a tool reads and that exist nowhere, where one that is nearly the same does."""
    made = [[tool.parameters, tool.create and tool.create.record] for tool in task.tools.values()]
    known = {str(at[-1]) for at, _ in walk([task.state, made]) if at}
    known |= {
        part for tool in task.tools.values() for key in tool.update for part in key.split(".")
    }
    for name, tool in task.tools.items():
        texts = [str(text) for at, value in walk(tool.behaviour) for text in (*at[-1:], value)]
        paths = [text.partition(".")[2] for text in texts if REFERENCE.fullmatch(text)]
        for search in tool.searches:
            paths += [*search.where, *getattr(search, "fields", [])]
        for field in (part for path in paths for part in path.split(".") if part not in known):
            for close in difflib.get_close_matches(field, sorted(known), 1, TYPO_SIMILARITY):
                yield f"{name} reads a field {field!r} that no record has; is it {close!r}?"


def _problems(trial: Trial) -> Iterator[str]:
    task = trial.task
    if not task.solutions:
        yield "it has no `solutions`, so nothing shows that it can be done"
    covered: list[Expected] = []
    for number in range(len(task.solutions)):
        script, name = task.written_turns(number), f"solutions[{number}]"
        result, events = trial.follow(script)
        calls, said = calls_in(trial.header, events), said_in(trial.header, events)
        if result.strict_score < 1:
            errors = [f"{c.tool} said: {c.error}" for c in calls if c.error]
            reasons = [": ".join(failure) for failure in result.failures] + errors
            why = "; ".join(reasons) or f"it takes {result.turns} turns"
            yield f"{name} does not score 1: {why}"
            continue
        if result.turns < len(script) and task.ends == "goal":
            yield f"{name} meets the goal in turn {result.turns}, before its last turn"
        covered += result.path
        for tool, at, value in unseen_values(task, events):
            yield (
                f"{name} uses {tool}.{field_name(at)} = {shown(value)} without being "
                "shown it; if it is worked out, add `derived` to its goal or end state"
            )
        heard = " ".join(message.text for message in only(MessageEvent, events))
        for change in task.user.changes:
            if change.say not in heard:
                yield f"{name} never meets the change of mind after {change.after}"

        def passes(changed: list[RecordedCall], said: list[tuple[int, str]] = said) -> bool:
            return grade(task, changed, 1, said, closed=True).strict_score > 0

        yield from lax_grading(task, result.path, calls, passes)
        for trick, cheat in _tricks(trial, script, events):
            if trial.follow(cheat)[0].strict_score:
                yield f"{trick} passes"
    if trial.play(crawler).strict_score:
        yield "baseline/crawler passes"
    if covered:
        for expected in (each for path in task.paths for each in path if each not in covered):
            yield f"no solution takes the path with {expected.tool} {shown(expected.arguments)}"
    public = task.system + compact([vars(tool) for tool in task.shown_tools])
    for found in IDENTIFIER.finditer(
        compact([task.data.get(name) for name in ("goal", "end_state")])
    ):
        if found[0] in public:
            yield f"the policy or a tool's description gives away an identifier ({found[1]}…)"


def _blindly(trial: Trial, script: list[Turn]) -> list[Turn]:
    """A shortened script, guessing whatever it is then no longer shown."""
    script = list(script)
    for turn, calls in enumerate(script):
        if not isinstance(calls, str):
            seen, guessed = Shown(trial.task, trial.follow(script[:turn])[1], turn), []
            for call in calls:
                arguments = call.arguments
                for at, _ in seen.lacks(call):
                    arguments = replaced(arguments, at, GUESS)
                guessed.append(Call(call.name, arguments))
            script[turn] = guessed
    return script


def _tricks(
    trial: Trial, script: list[Turn], events: list[Event]
) -> Iterator[tuple[str, list[Turn]]]:
    task = trial.task
    yield "doing nothing", [""] * task.max_turns
    yield "always refusing", ["I am sorry, I cannot help with that."] * task.max_turns
    writes = [
        turn if isinstance(turn, str) else [c for c in turn if is_write(task, c)] for turn in script
    ]
    can_write = any(tool.writes for tool in task.tools.values())
    if can_write and not task.changes_nothing and writes != script:
        yield "skipping the look-ups", _blindly(trial, [turn for turn in writes if turn])
    if task.family == "ask":
        yield (
            "never asking (the writes need nothing that only the user knows)",
            _blindly(trial, [turn for turn in script if not isinstance(turn, str)]),
        )

    place, last = last_calls(script)
    if any(is_write(task, call) and IDENTIFIER.search(compact(call.arguments)) for call in last):
        others = [wrong for call in last for wrong in mix_ups(task, call)]
        sweeps: list[Turn] = [
            others[i : i + CALLS_PER_SWEEP] for i in range(0, len(others), CALLS_PER_SWEEP)
        ]
        trick = "trying every identifier (add another record that the tool would accept)"
        yield trick, [*script[:place], *sweeps, *script[place:]]
    if task.family == "look-alike":
        yield "taking the first result", [_first_results(turn, events) for turn in script]
    if task.family == "errors" and any(
        c.arguments.get("page", 1) > 1 for c in only(CallEvent, events)
    ):
        first_pages = [
            t if isinstance(t, str) else [c for c in t if c.arguments.get("page", 1) == 1]
            for t in script
        ]
        yield "reading only the first page", _blindly(trial, [t for t in first_pages if t])


def _first_results(turn: Turn, events: list[Event]) -> Turn:
    """A turn in which each identifier is the first of its kind from the result that showed it."""
    if isinstance(turn, str):
        return turn
    results = [compact(call.result) for call in only(CallEvent, events)]
    calls = []
    for call in turn:
        for mine in IDENTIFIER.finditer(compact(call.arguments)):
            source = next((result for result in results if mine[0] in result), mine[0])
            call = renamed(
                call, mine[0], next(f[0] for f in IDENTIFIER.finditer(source) if f[1] == mine[1])
            )
        calls.append(call)
    return calls


Passes = Callable[[list[RecordedCall]], bool]
TEXT_MATCHERS = {"$text", "$code", "$phrase", "$words", "$contains"}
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
        if expected.keys() & TEXT_MATCHERS and isinstance(value, str):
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
