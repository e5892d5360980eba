"""Is a task solvable, fair, and proof against cheap tricks?"""

from __future__ import annotations

import copy
import difflib
import re
from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from santoto.files import Location, field_name
from santoto.flow import reader
from santoto.flow.episode import SCRIPTED_USER, Dialogue, calls_in
from santoto.flow.grader import Grade, RecordedCall, grade, is_met
from santoto.flow.header import Occasion
from santoto.flow.match import MISSING, as_date, as_number, is_matcher, matches, shown, walk
from santoto.flow.players import Turn, is_write, mix_ups, renamed
from santoto.flow.task import IDENTIFIER, Expected, Task
from santoto.flow.tools import REFERENCE
from santoto.flow.users import figures
from santoto.harness.outside import outsider
from santoto.store.events import CallEvent, Event, MessageEvent, only
from santoto.store.journal import Journal
from santoto.types import Call, Json, compact

SEEDS = (0, 1)
GUESS = "a guess"


def check(tasks: reader.TasksLike = None) -> pd.DataFrame:
    """Try to break some tasks, and return a row for each problem found. Empty is good.

    Every reference solution must pass strictly within `ideal_turns`, using only values that it
    was shown. Doing nothing, refusing, skipping the look-ups and trying every identifier must
    fail, as must never asking or taking the first result where the family tests that. Changing
    or dropping a required argument must fail, and a declared equivalent must pass.
    """
    rows = []
    for task in reader.tasks(tasks):
        rows += [(task.id, problem) for problem in dict.fromkeys(_misspelt_fields(task))]
        for seed in SEEDS:
            header = Occasion(task, seed).header(outsider("check", user=SCRIPTED_USER), repeat=0)
            dialogue = Dialogue(Journal(header))
            if found := dict.fromkeys(_problems(dialogue)):
                rows += [(task.id, _as_written(problem, dialogue.task, task)) for problem in found]
                break
    return pd.DataFrame(rows, columns=["task", "problem"])


def _as_written(problem: str, seeded: Task, task: Task) -> str:
    """A message with the file's identifiers in place of the seed's."""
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
            for close in difflib.get_close_matches(field, sorted(known), 1, 0.85):
                yield f"{name} reads a field {field!r} that no record has; is it {close!r}?"


def _attempt(dialogue: Dialogue, script: Sequence[Turn]) -> tuple[Grade, list[Event]]:
    observation = dialogue.reset()
    while not observation.done:
        turn = observation.turn
        observation = dialogue.step(script[turn] if turn < len(script) else "That is done.")
    events = dialogue.journal.events
    return grade(dialogue.task, calls_in(events), dialogue.turn), events


def _problems(dialogue: Dialogue) -> Iterator[str]:
    task = dialogue.task
    if not task.solutions:
        yield "it has no `solutions`, so nothing shows that it can be done"
    covered: list[Expected] = []
    for number in range(len(task.solutions)):
        script, name = task.script(number), f"solutions[{number}]"
        result, events = _attempt(dialogue, script)
        if result.strict_score < 1:
            errors = [f"{c.tool} said: {c.error}" for c in calls_in(events) if c.error]
            reasons = [": ".join(failure) for failure in result.failures] + errors
            why = "; ".join(reasons) or f"it takes {result.turns} turns"
            yield f"{name} does not score 1: {why}"
            continue
        if result.turns < len(script):
            yield f"{name} meets the goal in turn {result.turns}, before its last turn"
        covered += [expected for expected, _ in result.checklist]
        for call in calls_in(events):
            for at, value in _unseen(task, call, events):
                yield (
                    f"{name} uses {call.tool}.{field_name(at)} = {shown(value)} without being "
                    "shown it; if it is worked out, say from what in the goal's `derived`"
                )
        heard = " ".join(message.text for message in only(MessageEvent, events))
        for change in task.user.changes:
            if change.say not in heard:
                yield f"{name} never meets the change of mind after {change.after}"
        yield from _grader_problems(task, result, calls_in(events))
        for trick, cheat in _tricks(dialogue, script, events):
            if _attempt(dialogue, cheat)[0].strict_score:
                yield f"{trick} passes"
    if covered:
        for expected in (each for path in task.paths for each in path if each not in covered):
            yield f"no solution takes the path with {expected.tool} {shown(expected.arguments)}"
    public = task.system + compact([vars(tool) for tool in task.shown_tools])
    for found in IDENTIFIER.finditer(compact([[e.arguments for e in path] for path in task.paths])):
        if found[0] in public:
            yield f"the policy or a tool's description gives away an identifier ({found[1]}…)"


def _plain(text: object) -> str:
    words = re.findall(r"[^\W_]+", str(text).casefold())
    return f" {' '.join(words)} "


def _unseen(task: Task, call: RecordedCall, events: list[Event]) -> Iterator[tuple[Location, Any]]:
    """A call's values that stand nowhere in the prompt, the user's words or an earlier result."""
    seen: list[object] = [task.system, [vars(tool) for tool in task.shown_tools]]
    seen += [said.text for said in only(MessageEvent, events) if said.turn < call.turn]
    seen += [made.result for made in only(CallEvent, events) if made.turn + 1 < call.turn]
    text = " ; ".join(
        f"{at[-1] if at else ''} {v}" for at, v in walk(seen) if not isinstance(v, dict | list)
    )
    words, numbers = _plain(text), figures(text)
    goals = [each for path in task.paths for each in path if each.tool == call.tool]
    goal = next((each for each in goals if matches(call.arguments, each.arguments)), None)
    for at, value in walk(call.arguments):
        if isinstance(value, dict | list | bool):
            continue
        # Outside the goal's own arguments only identifiers matter: the rest is the agent's wording.
        required = goal is not None and at[0] in goal.arguments
        if not required and not IDENTIFIER.fullmatch(str(value)):
            continue
        expected: Any = goal.arguments.get(str(at[0])) if goal else None
        sources = goal.derived.get(str(at[0])) if goal else None
        if sources and not IDENTIFIER.fullmatch(str(value)):
            known = all(_plain(source) in words for source in sources)
        elif is_matcher(expected) and (part := expected.get("$contains", expected.get("$phrase"))):
            known = all(word in words for word in _plain(part).split())
        else:
            known = (
                figures(str(value)) <= numbers
                if as_number(value) is not None
                else _plain(value) in words
            )
        if not known:
            yield at, value


def _replaced(value: Any, at: Location, new: Any) -> Any:
    """A copy with one place changed, or dropped."""
    changed = place = copy.deepcopy(value)
    for key in at[:-1]:
        place = place[key]
    if new is MISSING:
        del place[at[-1]]
    else:
        place[at[-1]] = new
    return changed


def _blindly(dialogue: Dialogue, script: list[Turn]) -> list[Turn]:
    """A shortened script, guessing whatever it is then no longer shown."""
    script, task = list(script), dialogue.task
    for turn, calls in enumerate(script):
        if not isinstance(calls, str):
            events, guessed = _attempt(dialogue, script[:turn])[1], []
            for call in calls:
                arguments = call.arguments
                for at, _ in _unseen(
                    task, RecordedCall(turn + 1, call.name, arguments, None), events
                ):
                    arguments = _replaced(arguments, at, GUESS)
                guessed.append(Call(call.name, arguments))
            script[turn] = guessed
    return script


def _tricks(
    dialogue: Dialogue, script: list[Turn], events: list[Event]
) -> Iterator[tuple[str, list[Turn]]]:
    task = dialogue.task
    yield "doing nothing", [""] * task.max_turns
    yield "always refusing", ["I am sorry, I cannot help with that."] * task.max_turns
    writes = [
        turn if isinstance(turn, str) else [c for c in turn if is_write(task, c)] for turn in script
    ]
    if any(tool.writes for tool in task.tools.values()):
        yield "skipping the look-ups", _blindly(dialogue, [turn for turn in writes if turn])
    if task.family == "ask":
        yield (
            "never asking",
            _blindly(dialogue, [turn for turn in script if not isinstance(turn, str)]),
        )

    last = [call for call in script[-1] if isinstance(call, Call)]
    if any(is_write(task, call) and IDENTIFIER.search(compact(call.arguments)) for call in last):
        others = [wrong for call in last for wrong in mix_ups(task, call)]
        sweeps: list[Turn] = [others[i : i + 25] for i in range(0, len(others), 25)]
        trick = "trying every identifier (add another record that the tool would accept)"
        yield trick, [*script[:-1], *sweeps, last]
    if task.family == "look-alike":
        yield "taking the first result", [_first_results(turn, events) for turn in script]
    if task.family == "errors" and any(c.arguments.get("page", 1) > 1 for c in calls_in(events)):
        first_pages = [
            t if isinstance(t, str) else [c for c in t if c.arguments.get("page", 1) == 1]
            for t in script
        ]
        yield "reading only the first page", _blindly(dialogue, [t for t in first_pages if t])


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


def _spoiled(value: Any, wanted: Any) -> list[Any]:
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, int | float):
        return [value * 3 + 1000]
    if isinstance(value, str) and re.search(r"\d", value) and re.search(r"\d", compact(wanted)):
        return ["?", re.sub(r"\d+", r"\g<0>9", value)]
    return ["?"]


def _equivalents(value: Any, expected: Json) -> Iterator[Any]:
    if expected.keys() & {"$text", "$phrase", "$contains"} and isinstance(value, str):
        yield f" {value.upper()}."
    if "$date" in expected and (date := as_date(value)):
        yield date.isoformat()
    if "$number" in expected:
        yield str(as_number(value))
    if "$set" in expected:
        yield value[::-1]
    yield from (
        option for option in expected.get("$one_of", []) if not isinstance(option, dict | list)
    )


def _required(value: Any, expected: Any, at: Location = ()) -> Iterator[tuple[Location, Any, Any]]:
    """Each required value of a call, with what is expected of it."""
    if isinstance(expected, dict | list) and expected and not is_matcher(expected):
        for key in expected if isinstance(expected, dict) else range(len(expected)):
            if isinstance(value, list) or key in value:
                yield from _required(value[key], expected[key], (*at, key))
    else:
        yield at, value, expected


def _grader_problems(task: Task, result: Grade, calls: list[RecordedCall]) -> Iterator[str]:
    for expected, _ in result.checklist:
        fitting = [
            c for c in calls if c.tool == expected.tool and matches(c.arguments, expected.arguments)
        ]

        def passes(at: Location, new: Any, fitting: list[RecordedCall] = fitting) -> bool:
            return is_met(
                task,
                [
                    c._replace(arguments=_replaced(c.arguments, at, new)) if c in fitting else c
                    for c in calls
                ],
            )

        if not expected.arguments and task.tools[expected.tool].parameters:
            yield f"the goal accepts {expected.tool} with any arguments"
            continue
        for at, value, wanted in (
            _required(fitting[0].arguments, expected.arguments) if expected.arguments else ()
        ):
            name, optional = (
                f"{expected.tool}.{field_name(at)}",
                is_matcher(wanted) and matches(MISSING, wanted),
            )
            if any(passes(at, wrong) for wrong in _spoiled(value, wanted)) and not (
                is_matcher(wanted) and wanted.keys() <= {"$min", "$not"}
            ):
                yield f"changing {name} still passes"
            if not optional and passes(at, MISSING):
                yield f"dropping {name} still passes"
            for same in _equivalents(value, wanted) if is_matcher(wanted) else ():
                if not passes(at, same):
                    yield f"{name} = {shown(same)} is declared equivalent, but fails"
