"""An Agent Flow conversation beside its turn count and its goal."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import cast

from santoto.display import dollars
from santoto.flow.grader import Failure, Grade
from santoto.flow.match import in_words
from santoto.flow.runs.episode import calls_in, grade_of
from santoto.flow.runs.header import FlowHeader
from santoto.flow.tools import parsed
from santoto.store.events import AskEvent, CallEvent, only
from santoto.store.run import Run
from santoto.types import compact
from santoto.views.templating import render, request_in_words


def page(runs: Sequence[Run], labels: Sequence[str]) -> str:
    """One conversation, or two side by side, each under the reasons for any failure."""
    return render("conversation.html", "page", [Talk(run) for run in runs], labels)


class Talk:
    """What conversation.html needs to know of a run, beyond the events in its log."""

    def __init__(self, run: Run) -> None:
        self.run, self.header = run, cast("FlowHeader", run.info)
        self.task = self.header.full_task

    @property
    def about(self) -> list[str]:
        """What was played, at what cost, and anything that must be said beside the score."""
        task, row = self.task, self.run.row
        about = [task.id, f"seed {self.run.seed}", task.family, f"user: {row['user']}"]
        about.append(f"{row['calls']} calls")
        if row["cost_usd"] != 0:
            about.append(f"cost {dollars(row['cost_usd'])}")
        return [part for part in [*about, row.get("caveat")] if part]

    @property
    def calls_left(self) -> int | None:
        """Of a task that limits them."""
        calls = only(CallEvent, self.run.log)
        return calls[-1].result["callsLeft"] if calls else self.task.max_calls

    @cached_property
    def grade(self) -> Grade:
        """As the conversation stands."""
        return grade_of(self.header, self.run.log, in_words)

    @property
    def _failures(self) -> list[Failure]:
        """Only a finished conversation can have failed."""
        return self.grade.failures if self.run.status == "finished" else []

    @property
    def problems(self) -> list[str]:
        """Why it fell short, or has no score."""
        said = [f"{each.kind.capitalize()}: {each.why}" for each in self._failures]
        return [*said, self.run.reason] if self.run.reason else said

    @cached_property
    def blame(self) -> dict[int, list[str]]:
        """By a call's place in the log, the kinds of failure that name it, which may be none."""
        log = self.run.log
        tools = [call.tool for call in calls_in(self.header, log)]  # without the one that closes
        places = [n for n, e in enumerate(log) if isinstance(e, CallEvent) and e.name in tools]
        blame: dict[int, list[str]] = defaultdict(list)
        for kind, _, place in self._failures:
            if place is not None and kind not in blame[places[place]]:
                blame[places[place]].append(kind)
        return blame

    def arguments(self, given: object) -> str:
        """A call's arguments as JSON, however the model gave them."""
        return compact(parsed(given))

    def request(self, event: AskEvent) -> tuple[str, str, str]:
        """A heading for what an agent's code asked a model, its messages, and the answer."""
        proposed = [f"{call.name} {self.arguments(call.arguments)}" for call in event.calls]
        answer = "\n".join(filter(None, [event.reasoning, event.text, *proposed]))
        return *request_in_words(event), answer or f"({event.outcome})"
