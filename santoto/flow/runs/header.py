"""The first line of a conversation's journal, and what makes one task another."""

from __future__ import annotations

import json
from functools import lru_cache
from typing import Any

from santoto.flow.grader import EDITION
from santoto.flow.task import CLOSING, Task
from santoto.store.header import Header, identity
from santoto.types import Json, compact, digest

# All that can change what the agent is told, beside its prompt and the tools' descriptions.
MET = ("id", "tools", "state", "flaky", "user", "max_turns")
GRADING = ("goal", "in_order", "allowed", "forbidden", "ideal_turns")
LATER_GRADING = ("end_state", "look_ups", "must_say")  # in the digest only if they are used
# The edition is no part of a run's identity, so that a new one buys no stored run again. These
# words stand in an identity for however the agent is told to close.
CLOSING_IN_IDS = (
    "When you have finished, tell the customer the outcome. A reply without tool calls that asks "
    "them nothing ends the conversation."
)


class FlowHeader(Header):
    task: str
    task_version: str
    """A digest of all that the agent can meet in the task. It is the same on every seed."""
    grading: str
    """A digest of how it is graded, likewise."""
    family: str | None
    domain: str
    task_data: Any
    """The task, with this seed's identifiers."""
    called_off: bool = False
    """The task's own solution fails, so it is not played."""
    user_settings: Json | None = None
    edition: int = 1
    level: int | None = None
    recipe: str | None = None
    """What a generated task was drawn from, with the seed."""

    SETUP = ("player", "kind", "settings", "user_settings")

    @property
    def models_asked(self) -> dict[str, list[str]]:
        user = {"user_answered_as": [self.settings["user"]]} if self.user_settings else {}
        return super().models_asked | user

    @property
    def subject(self) -> str:
        return self.task

    @property
    def full_task(self) -> Task:
        """The task as it is played and graded."""
        return _task(compact(self.task_data))

    @property
    def user(self) -> str:
        """Who played the user, with any settings, since those make it another user."""
        settings = self.user_settings or {}
        chosen = ", ".join(f"{k}={value}" for k, value in settings.items() if k != "prompt")
        return f"{self.settings['user']} ({chosen})" if chosen else str(self.settings["user"])


@lru_cache(maxsize=256)
def _task(data: str) -> Task:
    return Task.model_validate(json.loads(data))


def versions(task: Task, prompt: str) -> Json:
    """The `task_version` and `grading` of a task as written, told with this prompt."""
    if task.recipe:  # each seed draws another case
        return recipe_versions(task.recipe)
    met = {name: task.data.get(name) for name in MET}
    for name in ("state", "flaky"):  # the order of tables is never shown; that of fields is
        met[name] = sorted((met[name] or {}).items())
    if task.max_calls:
        met["max_calls"] = task.max_calls
    prompt = prompt.replace(CLOSING, CLOSING_IN_IDS)
    graded = [task.data.get(name) for name in GRADING]
    graded += [{name: task.data[name]} for name in LATER_GRADING if name in task.data]
    grading = json.dumps(graded, sort_keys=True)
    return {"task_version": digest([prompt, met]), "grading": digest(grading)}


def recipe_versions(recipe: str) -> Json:
    """The same for a generated task."""
    return dict.fromkeys(["task_version", "grading"], digest(recipe))


@lru_cache(maxsize=256)
def recorded_versions(task_data: str, prompt: str, seed: int) -> Json:
    """The same, from what a journal holds, with the task as JSON."""
    seeded = _task(task_data)
    # The fixed paragraph may have been reworded since, and the policy has this seed's identifiers.
    return versions(seeded.unseeded(seed), seeded.as_written(prompt, seed))


class Occasion:
    """One task on one seed, from which each player's header is made."""

    def __init__(self, task: Task, seed: int) -> None:
        self.task, self.seed = task.seeded(seed), seed
        self.called_off = False
        self._versions = versions(task, task.system)

    def header(self, setup: Json, repeat: int, **notes: Any) -> FlowHeader:
        """A header for a conversation that starts now."""
        task, tools = self.task, [vars(tool) for tool in self.task.shown_tools]
        occasion = {
            "benchmark": "flow",
            "task": task.id,
            "task_version": self._versions["task_version"],
            "seed": self.seed,
            "repeat": repeat,
            "prompt": task.system.replace(CLOSING, CLOSING_IN_IDS),
            "tools": [tool for tool in tools if tool["name"] in task.tools],
        }
        notes |= {"prompt": task.system, "tools": tools}
        notes |= {"family": task.family, "domain": task.domain, "task_data": task.data}
        extras = {"edition": EDITION, "level": task.level, "recipe": task.recipe}
        notes |= {name: value for name, value in extras.items() if value}
        if self.called_off:  # set apart, so that the mended task is played
            occasion["called_off"] = True
        return FlowHeader.new(setup, occasion, grading=self._versions["grading"], **notes)


def upgraded(header: Json) -> Json:
    """A header of format 1, whose `task_version` covered labels and grading too."""
    setup = {name: header[name] for name in FlowHeader.SETUP if name in header}
    fields = ("benchmark", "task", "task_version", "seed", "repeat", "prompt", "tools")
    occasion = {name: header[name] for name in fields}
    called_off = header["id"] == digest([digest([setup, occasion]), "broken"])
    added = recorded_versions(compact(header["task_data"]), header["prompt"], header["seed"])
    occasion["task_version"] = added["task_version"]
    if called_off:
        occasion["called_off"] = True
    return header | added | identity(setup, occasion) | {"called_off": called_off}
