"""An Agent Flow conversation beside its turn count and its goal."""

from __future__ import annotations

from typing import NamedTuple

from santoto.flow.episode import grade_of
from santoto.flow.grader import Check
from santoto.flow.header import FlowHeader
from santoto.flow.tools import parsed
from santoto.store.events import AskEvent, CallEvent, Event, MessageEvent, ReplyEvent
from santoto.store.run import Run
from santoto.types import USABLE, Json, compact
from santoto.views.formats import dollars, request_in_words
from santoto.views.templating import render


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


class Goal(NamedTuple):
    """The checklist, and the reasons why a run fell short."""

    checklist: list[Check]
    ways: int
    problems: list[str]


def page(run: Run, label: str, with_goal: bool = True) -> str:
    """Without the goal, the task's name and family are hidden too: they could give it away."""
    assert isinstance(run.info, FlowHeader)
    task, row = run.info.full_task, run.row
    about = [label, f"user: {row['user']}"]
    if row.get("caveat"):
        about.append(row["caveat"])
    if with_goal and task.family:
        about.append(f"family: {task.family}")
    if run.score is None:
        figures = {"Status": run.status}
    else:
        figures = {"Score": f"{run.score:.2f}", "Strict": f"{row['strict_score']:.2f}"}
    figures |= {"Calls": row["calls"], "Cost": dollars(row["cost_usd"])}
    return render(
        "conversation.html",
        "page",
        task=task,
        about=about,
        figures=figures,
        entries=_log_entries(run.log),
        turns_used=len(run.records),
        goal=_goal(run.info, run) if with_goal else None,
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


def _goal(header: FlowHeader, run: Run) -> Goal:
    result = grade_of(header, run.log)
    problems = []
    if run.status == "finished":
        problems += [f"{kind.capitalize()}: {why}" for kind, why in result.failures]
    if run.reason:
        problems.append(run.reason)
    return Goal(result.checklist, ways=len(header.full_task.paths), problems=problems)
