"""The fewest turns in which a solution can be played. docs/agent-flow-tasks.md states the rule."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from santoto.flow.checking.evidence import as_words, shown_in
from santoto.flow.match import walk
from santoto.flow.players.baselines import Turn
from santoto.flow.task import Task
from santoto.flow.tools import Toolbox
from santoto.flow.users import Knowledge
from santoto.harness.episode import MAX_CALLS_PER_REPLY
from santoto.types import Call


class Step(NamedTuple):
    """A call or a question, the turn that it is given, and the words that it brings."""

    call: Call | None
    turn: int
    shows: str


def ideal_turns(task: Task) -> int:
    """Work out a fair `ideal_turns` for a `Task`, from its reference solutions.

    It is the number of turns that the longest solution needs, with each call made as early as it
    can be. A look-up follows whatever first shows its arguments, and a later page follows the
    first. A write follows every look-up before it. Speaking takes a turn of its own, and nothing
    moves ahead of a question, a failed call or a change of mind.
    """
    if not isinstance(task, Task):
        raise TypeError(f"task is one Task, such as st.flow.tasks(name)[0], not {task!r:.80}.")
    if not task.solutions:
        raise ValueError(f"{task.id} has no `solutions` to count the turns of.")
    counts = []
    for number in range(len(task.solutions)):
        turns = in_fewest_turns(task, task.script(number))
        while not task.changes_nothing and turns and isinstance(turns[-1], str):
            turns.pop()  # the goal is met by then
        counts.append(len(turns))
    return max(counts)


def in_fewest_turns(task: Task, script: Sequence[Turn]) -> list[Turn]:
    """The same calls and words, arranged by that rule."""
    toolbox, user = Toolbox(task), Knowledge(task)
    told = [task.system, [vars(tool) for tool in task.shown_tools], task.user.opening]
    steps, barrier = [Step(None, 0, as_words(shown_in(told)))], 0
    words: dict[int, str] = {}
    calls: dict[int, list[Call]] = defaultdict(list)
    for action in (each for turn in script for each in ([turn] if isinstance(turn, str) else turn)):
        if isinstance(action, str):
            barrier = max(step.turn for step in steps) + 1
            answer = [
                user.scripted_reply(action)[0],
                *(c.say for c in user.changes_after(["reply"])),
            ]
            words[barrier] = action
            steps.append(Step(None, barrier, as_words(answer)))
            continue
        turn = max(barrier, _after(task, action, steps)) + 1
        while len(calls[turn]) >= MAX_CALLS_PER_REPLY:
            turn += 1
        calls[turn].append(action)
        result = toolbox.call(action.name, action.arguments)
        moments = [action.name] if result["ok"] else []
        changes = [change.say for change in user.changes_after(moments)]
        steps.append(Step(action, turn, as_words(shown_in([result, changes]))))
        if not result["ok"] or changes:
            barrier = max(barrier, turn)
    return [words.get(turn) or calls[turn] for turn in range(1, max(s.turn for s in steps) + 1)]


def _after(task: Task, call: Call, steps: list[Step]) -> int:
    """The last turn that must be over before this call."""

    def is_write(step: Step) -> bool:
        return step.call is not None and task.tools[step.call.name].writes

    arguments, after = dict(call.arguments), 0
    if task.tools[call.name].writes:  # writes in one reply are carried out in order
        after = max(step.turn - is_write(step) for step in steps)
    elif arguments.pop("page", 1) > 1:
        same = [s.turn for s in steps if s.call and s.call.name == call.name]
        first = [s.turn for s in steps if s.call == Call(call.name, arguments)]
        after = min(first or same, default=0)
    for _, value in walk(arguments):
        if not isinstance(value, dict | list):
            showing = [step.turn for step in steps if as_words(value) in step.shows]
            # A value that nothing shows was worked out, perhaps from anything so far.
            worked_out = max(step.turn for step in steps if not is_write(step))
            after = max(after, min(showing, default=worked_out))
    return after
