"""An Agent Flow conversation beside its turn count and its goal."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

from santoto.files import field_name
from santoto.flow.grader import Check, Grade, RecordedCall
from santoto.flow.match import in_words, mismatches
from santoto.flow.runs.episode import calls_in, grade_of
from santoto.flow.runs.header import FlowHeader
from santoto.flow.task import Task
from santoto.flow.tools import parsed
from santoto.store.events import AskEvent, CallEvent, Event, MessageEvent, ReplyEvent
from santoto.store.run import Run
from santoto.types import USABLE, Json, compact
from santoto.views.templating import dollars, outcome, render, request_in_words


class UserMessage(NamedTuple):
    """What the user said."""

    text: str
    kind: str = "message"


class AgentReply(NamedTuple):
    """What the agent thought and said. `fault` is why the reply was not used, if it was not."""

    reasoning: str | None
    text: str
    fault: str | None
    kind: str = "reply"


class Heading(NamedTuple):
    """The start of a turn, which for an agent comes before its requests."""

    turn: int
    kind: str = "heading"


class AgentRequest(NamedTuple):
    """What an agent's code asked a model, and what it answered."""

    label: str
    messages: str
    answer: str
    kind: str = "request"


class ToolCall(NamedTuple):
    """A call, with its `answer` or else the `error` that rejected it.

    `blame` has the kinds of failure that it caused, and `is_newest` marks the last turn's calls.
    """

    tool: str
    arguments: str
    answer: Json
    error: str | None
    blame: list[str]
    is_newest: bool
    kind: str = "call"


class Talk(NamedTuple):
    """A whole conversation. `problems` are the reasons why it fell short."""

    label: str
    outcome: str
    about: list[str]
    task: Task
    entries: list[tuple[object, ...]]
    prompt: str
    tools: list[Json]
    turns_used: int
    calls_left: int | None
    is_finished: bool
    checklist: list[Check]
    problems: list[str]


def page(runs: Sequence[Run], labels: Sequence[str]) -> str:
    """One conversation, or two side by side, each under the reasons for any failure."""
    talks = [_talk(run, label) for run, label in zip(runs, labels, strict=True)]
    return render("conversation.html", "page", talks=talks)


def in_play(run: Run) -> str:
    """The conversation so far, without the goal, or the task's name, which could give it away."""
    return render("conversation.html", "in_play", talk=_talk(run, ""), name=run.info.repeat)


def briefing(run: Run) -> str:
    """All that the agent is told at the start."""
    return render("conversation.html", "briefing", talk=_talk(run, ""))


def _talk(run: Run, label: str) -> Talk:
    assert isinstance(run.info, FlowHeader)
    task, row = run.info.full_task, run.row
    about = [task.id, f"seed {run.seed}", task.family, f"user: {row['user']}"]
    about += [f"{row['calls']} calls", row["cost_usd"] != 0 and f"cost {dollars(row['cost_usd'])}"]
    result = grade_of(run.info, run.log, in_words)
    failures = result.failures if run.status == "finished" else []
    problems = [f"{kind.capitalize()}: {why}" for kind, why in failures]
    blame = _blame(calls_in(run.info, run.log), result) if failures else {}
    calls = [event for event in run.log if isinstance(event, CallEvent)]
    left = [call.result["callsLeft"] for call in calls if task.max_calls]
    return Talk(
        label=label,
        outcome=outcome(run),
        about=[str(part) for part in [*about, row.get("caveat")] if part],
        task=task,
        entries=_log_entries(run.log, blame, len(run.records) - 1),
        prompt=run.info.prompt or "",
        tools=run.info.tools or [],
        calls_left=left[-1] if left else task.max_calls,
        turns_used=len(run.records),
        is_finished=run.status == "finished",
        checklist=result.checklist,
        problems=[*problems, *filter(None, [run.reason])],
    )


def _blame(calls: list[RecordedCall], grade: Grade) -> dict[int, list[str]]:
    """By a call's place, the kinds of failure that name it. Of like calls, the last is meant."""
    blame: dict[int, list[str]] = defaultdict(list)
    for kind, why in grade.failures:
        for place, call in reversed(list(enumerate(calls))):
            if kind not in blame[place] and _is_meant(call, kind, why, grade):
                blame[place].append(kind)
                break
    return blame


def _is_meant(call: RecordedCall, kind: str, why: str, grade: Grade) -> bool:
    if kind in ("wrong write", "forbidden write"):
        what = f"{call.tool} {in_words(call.arguments)}"
        return call.error is None and f"{why}: ".startswith(f"{what}: ")
    goals = [goal for goal in grade.path if goal.tool == call.tool]
    faults = [list(mismatches(call.arguments, goal.arguments)) for goal in goals]
    if kind == "wrong argument" and all(faults):
        firsts = (found[0] for found in faults)
        said = ((f"{call.tool}.{field_name(at)}".rstrip("."), value) for at, value, _ in firsts)
        return any(why.startswith(f"{name} was {in_words(value)},") for name, value in said)
    return kind == "out of order" and why == call.tool and not all(faults)


def _log_entries(
    events: list[Event], blame: dict[int, list[str]], last_turn: int
) -> list[tuple[object, ...]]:
    entries: list[tuple[object, ...]] = []
    places, turn = count(), None
    for event in events:
        if event.type in ("ask", "reply") and event.fields["turn"] != turn:
            turn = event.fields["turn"]
            entries.append(Heading(turn + 1))
        if isinstance(event, MessageEvent):
            entries.append(UserMessage(event.text))
        elif isinstance(event, AskEvent):
            proposed = [f"{call.name} {compact(parsed(call.arguments))}" for call in event.calls]
            answer = "\n".join(filter(None, [event.reasoning, event.text, *proposed]))
            entries.append(AgentRequest(*request_in_words(event), answer or f"({event.outcome})"))
        elif isinstance(event, ReplyEvent) and event.type == "reply":
            entries.append(_reply(event))
        elif isinstance(event, CallEvent):
            entries.append(_call(event, blame.get(next(places), []), event.turn == last_turn))
    return entries


def _reply(reply: ReplyEvent) -> AgentReply:
    return AgentReply(
        reasoning=reply.reasoning,
        text=reply.text,
        fault=None if reply.outcome in USABLE else reply.outcome,
    )


def _call(call: CallEvent, blame: list[str], is_newest: bool) -> ToolCall:
    return ToolCall(
        tool=call.name,
        arguments=compact(parsed(call.arguments)),
        answer={key: value for key, value in call.result.items() if key != "ok"},
        error=None if call.ok else call.result["error"],
        blame=blame,
        is_newest=is_newest,
    )
