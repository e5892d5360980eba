"""An Agent Flow conversation, journalled; and scripts and models in its two seats."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from santoto.flow.grader import Grade, RecordedCall, grade, is_met
from santoto.flow.players import Chat, Follower
from santoto.flow.task import Task
from santoto.flow.tools import Toolbox, parsed
from santoto.flow.users import Knowledge
from santoto.harness.agent import MAX_CALLS_PER_REPLY, TOO_MANY_CALLS, Agent, Message, converse
from santoto.store.journal import Journal, new_header
from santoto.store.runs import activity, conduct
from santoto.types import Call, Json, Reply, digest, plain

SCRIPTED_USER = "scripted"
USER_TRIES = 3
NUDGE = "Your last reply was empty or cut off, and nothing in it was done."


def flow_header(setup: Json, task: Task, seed: int, repeat: int) -> Json:
    """The first line of a conversation's journal; `task` already has this seed's identifiers."""
    occasion = {"benchmark": "flow", "task": task.id, "task_version": task.version}
    told = {"prompt": task.system, "tools": [vars(tool) for tool in task.shown_tools]}
    notes = {"family": task.family, "domain": task.domain, "task_data": task.data}
    return new_header(setup, occasion | {"seed": seed, "repeat": repeat} | told, notes)


def calls_in(events: Sequence[Json]) -> list[RecordedCall]:
    """The calls in a journal's events, for the grader."""
    return [
        RecordedCall(
            e["turn"] + 1,
            e["name"],
            parsed(e["arguments"]),
            None if e["result"]["ok"] else e["result"]["error"],
        )
        for e in events
        if e["type"] == "call"
    ]


def grade_columns(result: Grade) -> Json:
    """A grade as part of a run's row."""
    return {
        "score": result.score,
        "strict_score": result.strict_score,
        "success": result.success,
        "turns": result.turns,
        "failure": result.failures[0][0] if result.failures else None,
        "why": "; ".join(": ".join(failure) for failure in result.failures) or None,
        "blame": "agent" if result.failures else None,
    }


class UserFailed(Exception):
    """The simulated user would not keep to its facts, which is not the agent's fault."""


class Dialogue:
    """An `Episode` for the agent loop. `user` is a model in that role; without one, a script."""

    def __init__(self, journal: Journal, task: Task, user: Agent | None = None) -> None:
        self.journal, self.task, self._user = journal, task, user
        self.turn, self.done = 0, False
        self.knowledge = Knowledge(task)
        self._toolbox = Toolbox(task)
        self._calls: list[Json] = []
        self._transcript = [task.user.opening]  # what the two have said to each other
        self._unheard: list[str] = []  # what a model in the user's role has yet to be told

    def opening(self) -> Message:
        """The user's first line."""
        return Message(self.task.user.opening, new_turn=True)

    def carry_out(self, calls: Sequence[Call]) -> list[Json]:
        """Run one reply's calls in order."""
        for number, call in enumerate(calls):
            line = {"turn": self.turn, "name": call.name, "arguments": call.arguments}
            if number < MAX_CALLS_PER_REPLY:
                line["result"] = self._toolbox.call(call.name, parsed(call.arguments))
            else:
                line |= {"result": {"ok": False, "error": TOO_MANY_CALLS}, "skipped": True}
            self._calls.append(self.journal.once("call", line.copy))
        return [line["result"] for line in self._calls[-len(calls) :]]

    def follow_up(self, reply: Reply) -> Message | None:
        """Count the turn; then the harness ends the conversation, or the user speaks."""
        met = is_met(self.task, calls_in(self._calls))
        succeeded = [c["name"] for c in self._calls if c["turn"] == self.turn and c["result"]["ok"]]
        self.journal.once("turn", lambda: {"turn": self.turn, "goal_met": met})
        self.turn += 1
        self.done = met or self.turn >= self.task.max_turns or reply.outcome == "context_full"
        if self.done:
            return None
        if not reply.usable:
            return Message(NUDGE)
        if reply.text.strip():
            self._transcript.append(reply.text)
            self._unheard.append(reply.text)
        said, facts = ("", []) if reply.calls else self._answer(reply.text)
        changes = [
            c.say for c in self.knowledge.changes_after(succeeded if reply.calls else ["reply"])
        ]
        self._unheard += [f'(You changed your mind, and said: "{say}")' for say in changes]
        text = " ".join(filter(None, [said, *changes]))
        self._transcript.append(text)
        return Message(text, new_turn=True, notes={"facts": facts}) if text else None

    def _answer(self, question: str) -> tuple[str, list[str]]:
        if self._user is None:
            return self.knowledge.scripted_reply(question)
        heard, self._unheard = "\n\n".join(self._unheard), []
        for _ in range(USER_TRIES):
            self._user.hear(Message(heard, new_turn=True))
            reply = self._user.reply(self.turn)
            text = reply.text.strip() if reply.outcome == "text_only" else ""
            if not (objection := self.knowledge.objection(text, self._transcript)):
                self.knowledge.note(facts := self.knowledge.facts_in(text))
                return text, facts
            heard = (
                f"(That reply was not sent, because {objection}. Answer again, from your facts.)"
            )
        raise UserFailed(f"the simulated user failed {USER_TRIES} times, last because {objection}")

    def play(self, agent: Agent) -> None:
        """Hold the conversation, and seal the journal with its outcome."""
        try:
            converse(self, agent, self.journal)
        except UserFailed as failure:
            self.journal.end(self._totals() | {"blame": "user"}, "invalid", str(failure))
            return
        result = grade(self.task, calls_in(self._calls), self.turn)
        self.journal.end(grade_columns(result) | self._totals())

    def call_off(self) -> None:
        """Seal the journal unplayed, because the task is broken."""
        reason = "the task's own reference solution fails; run flow.check on it"
        self.journal.end(self._totals() | {"blame": "task"}, "invalid", reason)

    def _totals(self) -> Json:
        events = self.journal.events
        users = activity(events, "user_reply")["cost_usd"]
        given = {"user_cost_usd": users, "facts_given": ", ".join(self.knowledge.given)}
        return (
            activity(events)
            | given
            | (conduct(events) if self.journal.header["kind"] == "model" else {})
        )


def is_broken(task: Task) -> bool:
    """Whether it has a reference solution whose calls do not meet the goal."""
    if not task.solutions:
        return False
    toolbox = Toolbox(task)
    calls = (call for turn in task.script() if not isinstance(turn, str) for call in turn)
    made = [
        RecordedCall(1, c.name, c.arguments, toolbox.call(c.name, c.arguments).get("error"))
        for c in calls
    ]
    return not is_met(task, made)


class Script:
    """A player function in the agent's seat."""

    def __init__(self, player: Callable[[Chat], Any], task: Task, journal: Journal) -> None:
        occasion = [journal.header.get(name) for name in ("player", "task", "seed", "repeat")]
        rng = np.random.default_rng(int(digest(occasion), 16))
        self._player = player.knowing(task, rng) if isinstance(player, Follower) else player
        self._chat, self._journal = Chat(task.system, task.shown_tools, rng), journal

    def hear(self, message: Message) -> None:
        """Add the user's message."""
        self._chat.messages.append({"role": "user", "content": message.text})

    def see(self, results: Sequence[tuple[Call, Json]]) -> None:
        """Add the tools' results."""
        self._chat.messages += [
            {"role": "tool", "name": c.name, "content": plain(r)} for c, r in results
        ]

    def reply(self, turn: int) -> Reply:
        """What the function answers, or what it is recorded as having answered."""
        self._chat.turn = turn
        saved = self._journal.once(
            "reply", lambda: {"turn": turn, **_as_reply(self._player(self._chat))}
        )
        self._chat.messages.append(
            {"role": "assistant", "content": saved["text"] or saved["calls"]}
        )
        return Reply.from_json(saved)


def _as_reply(answer: Any) -> Json:
    if answer is None or isinstance(answer, str):
        reply = Reply(text=answer or "")
    elif isinstance(answer, list) and all(isinstance(call, Call | tuple) for call in answer):
        reply = Reply(calls=[call if isinstance(call, Call) else Call(*call) for call in answer])
    else:
        raise TypeError("a player returns text, or a list of (tool, arguments) pairs")
    return {name: plain(reply.as_json()[name]) for name in ("text", "calls", "outcome")}
