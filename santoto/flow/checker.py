"""Is a task solvable, fair, and proof against cheap tricks?"""

from __future__ import annotations

import difflib
import re
from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd

from santoto.files import Location, field_name
from santoto.flow import reader
from santoto.flow.grader import RecordedCall, Said, grade
from santoto.flow.match import MISSING, as_date, as_number, is_matcher, matches, shown, walk
from santoto.flow.players.baselines import crawler, last_calls, mix_ups, renamed
from santoto.flow.runs.episode import calls_in, said_in
from santoto.flow.task import IDENTIFIER, Expected, Task, Turn
from santoto.flow.tools import Toolbox, is_reference
from santoto.flow.trial import Shown, Trial, briefing, end_fields, unseen_values
from santoto.frozen import thaw
from santoto.store.events import CallEvent, Event, MessageEvent, only
from santoto.types import Call, Json, compact

SEEDS = (0, 1)
TYPO_SIMILARITY = 0.85
CALLS_PER_SWEEP = 25  # within the limit on one reply
TEXT_MATCHERS = {"$text", "$code", "$phrase", "$words", "$contains"}
MADE_UP = {"integer": 7, "number": 7, "boolean": True, "string": "2031-07-09"}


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
        problems = list(_misspelt_fields(task))
        for seed in SEEDS:
            if found := list(_problems(Trial(task, seed))):
                problems += found if task.recipe else task.as_written(found, seed)
                break
        rows += [(task.id, problem) for problem in dict.fromkeys(problems)]
    return pd.DataFrame(rows, columns=["task", "problem"])


def _misspelt_fields(task: Task) -> Iterator[str]:
    """Fields that a tool reads and that exist nowhere, where one that is nearly the same does."""
    tools = task.tools.values()
    made = [[tool.parameters, tool.create and tool.create.record] for tool in tools]
    known = {str(at[-1]) for at, _ in walk([task.state, made]) if at}
    known |= {part for tool in tools for target in tool.update for part in target.split(".")}
    for name, tool in task.tools.items():
        steps = tool.model_dump(exclude={"description", "parameters"})
        texts = [text for at, value in walk(steps) for text in (*at[-1:], value)]
        paths = [str(text).partition(".")[2] for text in texts if is_reference(text)]
        paths += [path for search in tool.searches for path in search.where]
        paths += tool.listing.fields if tool.listing else []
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
            reasons = [str(failure) for failure in result.failures]
            reasons += [f"{call.tool} said: {call.error}" for call in calls if call.error]
            why = "; ".join(reasons) or f"it takes {result.turns} turns"
            yield f"{name} does not score 1: {why}"
            continue
        covered += result.path
        if result.turns < len(script) and task.ends == "goal":
            yield f"{name} meets the goal in turn {result.turns}, before its last turn"
        for tool, at, value in unseen_values(task, events):
            yield (
                f"{name} uses {tool}.{field_name(at)} = {shown(value)} without being "
                "shown it; if it is worked out, add `derived` to its goal or end state"
            )
        heard = " ".join(message.text for message in only(MessageEvent, events))
        for change in (each for each in task.user.changes if each.say not in heard):
            yield f"{name} never meets the change of mind after {change.after}"
        yield from _lax_grading(task, result.path, calls, said)
        for trick, cheat in _tricks(trial, script, events):
            if trial.follow(cheat)[0].strict_score:
                yield f"{trick} passes"
    if trial.play(crawler).strict_score:
        yield "baseline/crawler passes"
    for step in (each for path in task.paths for each in path if covered and each not in covered):
        yield f"no solution takes the path with {step.tool} {shown(step.arguments)}"
    public, goal = compact(briefing(task)), [task.data.get("goal"), task.data.get("end_state")]
    for found in IDENTIFIER.finditer(compact(goal)):
        if found[0] in public:
            yield f"the policy or a tool's description gives away an identifier ({found[1]}…)"


def _tricks(
    trial: Trial, script: list[Turn], events: list[Event]
) -> Iterator[tuple[str, list[Turn]]]:
    """Each lazy way of playing that must fail, made from a solution and what it met."""
    task = trial.task
    yield "doing nothing", [""] * task.max_turns
    yield "always refusing", ["I am sorry, I cannot help with that."] * task.max_turns
    writes = _keeping(script, lambda call: call.name in task.writers)
    if task.writers and not task.changes_nothing and writes != script:
        yield "skipping the look-ups", _blindly(trial, writes)
    if task.family == "ask":
        trick = "never asking (the writes need nothing that only the user knows)"
        yield trick, _blindly(trial, [turn for turn in script if not isinstance(turn, str)])
    place, last = last_calls(script)
    if any(c.name in task.writers and IDENTIFIER.search(compact(c.arguments)) for c in last):
        wrong = [each for call in last for each in mix_ups(task, call)]
        sweeps = [wrong[at : at + CALLS_PER_SWEEP] for at in range(0, len(wrong), CALLS_PER_SWEEP)]
        trick = "trying every identifier (add another record that the tool would accept)"
        yield trick, [*script[:place], *sweeps, *script[place:]]
    if task.family == "look-alike":
        results = [compact(call.result) for call in only(CallEvent, events)]
        hasty = [t if isinstance(t, str) else [_on_first(c, results) for c in t] for t in script]
        yield "taking the first result", hasty
    first_pages = _keeping(script, lambda call: call.arguments.get("page", 1) == 1)
    if task.family == "errors" and first_pages != script:
        yield "reading only the first page", _blindly(trial, first_pages)


def _keeping(script: list[Turn], is_kept: Callable[[Call], bool]) -> list[Turn]:
    """A script with only some of its calls."""
    turns = (turn if isinstance(turn, str) else list(filter(is_kept, turn)) for turn in script)
    return [turn for turn in turns if turn != []]


def _blindly(trial: Trial, script: list[Turn]) -> list[Turn]:
    """A shortened script, guessing whatever it is then no longer shown."""

    def guessed(call: Call, seen: Shown) -> Call:
        for at, _ in list(seen.lacks(call)):
            call = Call(call.name, _replaced(call.arguments, at, "a guess"))
        return call

    turns: list[Turn] = []
    for turn in script:
        seen = Shown(trial.task, trial.follow(turns)[1], len(turns))
        turns.append(turn if isinstance(turn, str) else [guessed(call, seen) for call in turn])
    return turns


def _on_first(call: Call, results: list[str]) -> Call:
    """A call in which each identifier is the first of its kind from the result that showed it."""
    for mine in IDENTIFIER.finditer(compact(call.arguments)):
        source = next((result for result in results if mine[0] in result), mine[0])
        first = next(found[0] for found in IDENTIFIER.finditer(source) if found[1] == mine[1])
        call = renamed(call, mine[0], first)
    return call


def _replaced(value: Any, at: Location, new: Any) -> Any:
    """A copy with one place changed, or dropped."""
    changed = place = thaw(value)
    for key in at[:-1]:
        place = place[key]
    if new is MISSING:
        del place[at[-1]]
    else:
        place[at[-1]] = new
    return changed


def _lax_grading(
    task: Task, path: list[Expected], calls: list[RecordedCall], said: Said
) -> Iterator[str]:
    """What passes with a wrong, padded, extra or missing value, or fails with an equivalent one."""

    def with_value(call: RecordedCall, at: Location, new: Any) -> list[RecordedCall]:
        arguments = _replaced(call.arguments, at, new)
        return [c._replace(arguments=arguments) if c[1:3] == call[1:3] else c for c in calls]

    def passes(changed: list[RecordedCall]) -> bool:
        return grade(task, changed, 1, said, closed=True).strict_score > 0

    for count, call in enumerate(calls, start=1):
        expected, writes = next(filter(call.fits, path), None), call.tool in task.writers
        if not (expected or (task.end_state and writes and call.error is None)):
            continue
        tool, wanted = task.tools[call.tool], expected.arguments if expected else end_fields(task)
        if expected and not wanted and tool.parameters:
            yield f"the goal accepts {call.tool} with any arguments"
            continue
        for how, at, new in _spoilings(call.arguments, tool.json_schema, wanted, writes):
            changed = with_value(call, at, new)
            if passes(changed) and (how != "adding" or _has_effect(task, calls, changed[:count])):
                yield f"{how} {call.tool}.{field_name(at)} still passes"
        for at, same in _equivalents(call.arguments, wanted) if expected else ():
            if not passes(with_value(call, at, same)):
                name = f"{call.tool}.{field_name(at)}"
                yield f"{name} = {shown(same)} is declared equivalent, but fails"


def _has_effect(task: Task, calls: list[RecordedCall], changed: list[RecordedCall]) -> bool:
    """Whether the tool accepts the last of the changed calls, and makes something else of it."""
    usual, other = Toolbox(task, is_flaky=False), Toolbox(task, is_flaky=False)
    for call, instead in zip(calls, changed, strict=False):
        usual.call(call.tool, call.arguments)
        result = other.call(instead.tool, instead.arguments)
    return result["ok"] and usual.state != other.state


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
    """Values of the same type that should not do."""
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
