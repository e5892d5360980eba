"""An Agent Flow conversation beside its turn count and its goal."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from santoto.flow.grader import Check
from santoto.flow.match import in_words
from santoto.flow.runs.episode import grade_of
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

    turn: int
    reasoning: str | None
    text: str
    fault: str | None
    kind: str = "reply"


class AgentRequest(NamedTuple):
    """What an agent's code asked a model, and what it answered."""

    label: str
    messages: str
    answer: str
    kind: str = "request"


class ToolCall(NamedTuple):
    """A call, with its `answer` or else the `error` that rejected it."""

    tool: str
    arguments: str
    answer: Json
    error: str | None
    kind: str = "call"


class Talk(NamedTuple):
    """A whole conversation. `problems` are the reasons why it fell short."""

    label: str
    outcome: str
    about: list[str]
    task: Task
    entries: list[tuple[object, ...]]
    turns_used: int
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


def briefing(task: Task) -> str:
    """All that the agent is told at the start."""
    return render("conversation.html", "briefing", task=task)


def _talk(run: Run, label: str) -> Talk:
    assert isinstance(run.info, FlowHeader)
    task, row = run.info.full_task, run.row
    about = [task.id, f"seed {run.seed}", task.family, f"user: {row['user']}"]
    about += [f"{row['calls']} calls", row["cost_usd"] != 0 and f"cost {dollars(row['cost_usd'])}"]
    result = grade_of(run.info, run.log, in_words)
    failures = result.failures if run.status == "finished" else []
    problems = [f"{kind.capitalize()}: {why}" for kind, why in failures]
    return Talk(
        label=label,
        outcome=outcome(run),
        about=[str(part) for part in [*about, row.get("caveat")] if part],
        task=task,
        entries=_log_entries(run.log),
        turns_used=len(run.records),
        is_finished=run.status == "finished",
        checklist=result.checklist,
        problems=[*problems, *filter(None, [run.reason])],
    )


def _log_entries(events: list[Event]) -> list[tuple[object, ...]]:
    entries: list[tuple[object, ...]] = []
    for event in events:
        if isinstance(event, MessageEvent):
            entries.append(UserMessage(event.text))
        elif isinstance(event, AskEvent):
            proposed = [f"{call.name} {compact(parsed(call.arguments))}" for call in event.calls]
            answer = "\n".join(filter(None, [event.reasoning, event.text, *proposed]))
            entries.append(AgentRequest(*request_in_words(event), answer or f"({event.outcome})"))
        elif isinstance(event, ReplyEvent) and event.type == "reply":
            entries.append(_reply(event))
        elif isinstance(event, CallEvent):
            entries.append(_call(event))
    return entries


def _reply(reply: ReplyEvent) -> AgentReply:
    return AgentReply(
        turn=reply.turn + 1,
        reasoning=reply.reasoning,
        text=reply.text,
        fault=None if reply.outcome in USABLE else reply.outcome,
    )


def _call(call: CallEvent) -> ToolCall:
    return ToolCall(
        tool=call.name,
        arguments=compact(parsed(call.arguments)),
        answer={key: value for key, value in call.result.items() if key != "ok"},
        error=None if call.ok else call.result["error"],
    )
