"""Agent Flow, as it describes itself to the store."""

from __future__ import annotations

import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from santoto.flow.generated.drawing import drawn
from santoto.flow.grader import is_met
from santoto.flow.runs.episode import Desk, calls_in, corrections_in, grade_of
from santoto.flow.runs.header import FlowHeader, recipe_versions, recorded_versions, upgraded
from santoto.harness.episode import compare
from santoto.store.benchmark import Benchmark, Mismatch
from santoto.store.events import (
    CallEvent,
    Event,
    MessageEvent,
    TurnEvent,
    bills_in,
    only,
    replies_in,
)
from santoto.store.summary import costs
from santoto.types import Json, compact

CUT_SHORT = "ended when an earlier goal was met, so it had no chance at the present one"
MIXED_EDITIONS = (
    "Some of these conversations were begun by a release whose simulated user and tools answered "
    "otherwise, so the editions are ranked apart. To rank a player with the newer runs, play "
    "it again into another store."
)


def grade_columns(header: FlowHeader, events: Sequence[Event]) -> Json:
    """A conversation's grade, as part of its row."""
    result = grade_of(header, events)
    columns = {
        "score": result.score,
        "strict_score": result.strict_score,
        "success": result.success,
        "turns": result.turns,
        "failure": result.failures[0].kind if result.failures else None,
        "why": "; ".join(map(str, result.failures)) or None,
        "blame": "agent" if result.failures else None,
    }
    if _had_no_chance(header, events):  # only the last line of an older journal scores such a run
        columns["caveat"] = CUT_SHORT
    return columns


def _had_no_chance(header: FlowHeader, events: Sequence[Event]) -> bool:
    task, turns = header.full_task, [turn.record for turn in only(TurnEvent, events)]
    was_stopped = any(turn["goal_met"] and "closed" not in turn for turn in turns[-1:])
    if not was_stopped or len(turns) >= task.max_turns:
        return False
    return task.ends != "goal" or not is_met(task, calls_in(header, events))


class Flow(Benchmark[FlowHeader]):
    header = FlowHeader
    unit = "task"
    ranked_within = ("user",)
    bounds = (0, 1)
    ranked_by = "strict_score"
    first_columns = (
        *("player", "task", "seed", "repeat", "status", "success", "turns", "score"),
        *("strict_score", "cost_usd", "user_cost_usd", "user", "family", "domain"),
        *("failure", "why", "blame"),
    )

    def columns(self, header: FlowHeader) -> Json:
        columns = super().columns(header) | {"family": header.family, "domain": header.domain}
        columns["user_id"] = f"ed. {header.edition:02}"
        if header.edition < 3:  # whose last lines hold no count, and whose checks were fewer
            columns["user_corrections"] = None if header.user_settings else 0
        return columns | ({"level": header.level} if header.level else {})

    def methods(self, headers: Sequence[FlowHeader]) -> Iterator[str]:
        yield (
            "In Agent Flow, an agent serves a customer through tools, and a program grades each "
            "conversation. The method is Sansa Bench's, but the tasks are not, so the scores "
            "cannot be compared with that benchmark's"
        )
        tasks = {(header.level or 0, header.task) for header in headers}
        kinds = [
            f"{count} generated at level {level}" if level else f"{count} fixed ones"
            for level, count in sorted(Counter(level for level, _ in tasks).items())
        ]
        user = headers[0].user if headers[0].user_settings else "a script"
        yield f"The tasks were {' and '.join(kinds)}. The customer was played by {user}"
        yield (
            "Scores run from 0 to 1. We rank by a strict score, which fails any wrong write, and "
            "report the plain score beside it"
        )

    def outcome(self, header: FlowHeader, events: Sequence[Event], status: str) -> Json:
        columns = costs(bills_in(events, "user_reply"), "user_")
        if header.edition >= 3:
            columns["user_corrections"] = corrections_in(events)
        users = dict.fromkeys(str(reply.model) for reply in replies_in(events, "user_reply"))
        if users:
            columns["user_answered_as"] = ", ".join(users)
        if status not in ("finished", "invalid"):
            script_raised = status == "failed" and header.played_by != "model"
            return columns | {"blame": "agent" if script_raised else "infrastructure"}
        facts = (name for message in only(MessageEvent, events) for name in message.facts)
        columns["facts_given"] = ", ".join(dict.fromkeys(facts))
        if status == "invalid":
            return columns | {"blame": "task" if header.called_off else "user"}
        return grade_columns(header, events) | columns

    def replay(self, header: FlowHeader, events: Sequence[Event]) -> None:
        """The user is not played again: no score rests on its words, only on the calls."""
        assert header.prompt is not None and header.seed is not None
        if header.recipe:
            found = recipe_versions(header.recipe)
            if compact(drawn(header.recipe, header.seed).data) != compact(header.task_data):
                raise Mismatch("its task is not the one that its recipe draws")
        else:
            found = recorded_versions(compact(header.task_data), header.prompt, header.seed)
        if found != {"task_version": header.task_version, "grading": header.grading}:
            raise Mismatch("its task is not the one that its header names")
        desk, calls = Desk(header.full_task, header.edition), []
        for turn, event in enumerate(replies := replies_in(events)):
            if event.turn != turn:
                raise Mismatch(f"turn {turn}: its reply is missing or repeated")
            for call, result, notes in desk.answer(event.reply.calls if event.reply.usable else []):
                made = {"name": call.name, "arguments": call.arguments, "result": result}
                calls.append(CallEvent(turn=turn, **made, **notes))
        recorded = only(CallEvent, events)
        compare(recorded, calls)
        if events and events[-1].type == "end":
            if len(recorded) < len(calls):
                raise Mismatch(f"turn {calls[len(recorded)].turn}: a call is missing")
            if len(replies) != len(only(TurnEvent, events)):
                raise Mismatch("it does not have a turn for each reply")

    def turn_columns(self, header: FlowHeader, events: Sequence[Event]) -> list[Json]:
        rows = super().turn_columns(header, events)
        if any(event.type == "revision" for event in events):  # the records speak of the old goal
            calls = calls_in(header, events)
            for row in rows:
                so_far = [call for call in calls if call.turn <= row["turn"] + 1]
                row["goal_met"] = is_met(header.full_task, so_far)
        return rows

    def tell_apart(self, headers: Sequence[FlowHeader], rows: Sequence[Json]) -> None:
        """An edited task is another task, and unlike gradings are never pooled."""
        gradings: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        for header, row in zip(headers, rows, strict=True):
            scored = gradings[header.task][header.task_version]
            if row["status"] == "finished":
                scored.add(header.grading)
        disputed = set()
        for header, row in zip(headers, rows, strict=True):
            if len(gradings[header.task]) > 1:
                row["task"] += f" (#{header.task_version[:6]})"
            if len(gradings[header.task][header.task_version]) > 1:
                row["task"] += f" (graded #{header.grading[:6]})"
                disputed.add(header.task)
        if len({header.edition for header in headers}) > 1:
            warnings.warn(MIXED_EDITIONS, stacklevel=2)
        if disputed:
            warnings.warn(
                f"{', '.join(sorted(disputed))}: these runs were graded in different ways, so each "
                "way counts as a task. st.flow.regrade(runs, tasks) grades them alike.",
                stacklevel=2,
            )

    def revisions(
        self, stored: Sequence[FlowHeader], wanted: Sequence[FlowHeader]
    ) -> Iterator[tuple[int, Json]]:
        """A task that differs only in its labels or grading is regraded, and not played again."""
        current = {header.task_version: header for header in wanted if not header.called_off}
        for place, old in enumerate(stored):
            new = current.get(old.task_version)
            if new is None or old.called_off or _revisable(old) == _revisable(new):
                continue
            assert old.seed is not None and new.seed is not None and not old.recipe
            task = new.full_task.unseeded(new.seed).seeded(old.seed)
            yield place, _revisable(new) | {"task_data": task.data}

    def cut_short(self, header: FlowHeader, events: Sequence[Event]) -> str | None:
        if _had_no_chance(header, events):
            return f"it {CUT_SHORT}; run it again, and it goes on from there"
        return None

    def upgrade(self, header: Json, events: list[Event]) -> Json:
        return upgraded(header) if header["format"] == 1 else header


def _revisable(header: FlowHeader) -> Json:
    fields = {"grading": header.grading, "family": header.family, "domain": header.domain}
    return fields | ({"level": header.level} if header.level else {})


FLOW = Flow()
