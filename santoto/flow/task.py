"""What a task file holds. docs/agent-flow-tasks.md explains each field."""

from __future__ import annotations

import itertools
import random
import re
from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from santoto.arguments import checked_seed
from santoto.frozen import FrozenModel, field_error, freeze, thaw
from santoto.types import Call, Json, Tool

# Anything like PX-48213, but not ISO-8601, is an identifier, and its digits change with the seed.
IDENTIFIER = re.compile(r"\b(?!(?:ISO|RFC|SHA)-)([A-Z]{2,4}-)(\d{3,})\b")
DIGITS = "0123456789"
MANNER = (
    "You are talking with a customer. A reply without tool calls is sent to them, and they answer. "
    "Look up whatever the tools can tell you, and ask only for what they cannot. Once you know "
    "what the customer wants, do it without asking for confirmation, and change nothing else. "
    "Take as few turns as you can."
)
CALL_CAP = (
    "You may make {} tool calls in all. Every call counts, also one that changes a record or is "
    "rejected, and once they are used no more are run. Each result says how many are left. "
    "Speaking to the customer and ending the conversation use none."
)
CLOSE = "endConversation"
CLOSING = (
    f"When you have finished, call {CLOSE} with a message that tells the customer the outcome."
)

Turn = str | list[Call]  # words for the user, or calls that are made together
Family = Literal[
    "nested",
    "chained",
    "ask",
    "look-alike",
    "schema",
    "paths",
    "errors",
    "change",
    "policy",
    "goals",
]
Text = Annotated[str, Field(min_length=1)]
AsList = BeforeValidator(lambda given: given if isinstance(given, list) else [given])


class Part(FrozenModel):
    """A part of a task, in which a number where text belongs is that text."""

    model_config = ConfigDict(coerce_numbers_to_str=True, serialize_by_alias=True)


class Search(Part):
    """The records of a table, or of a list such as `$order.items`, that fit `where`."""

    table: Text = Field(alias="in")
    where: Json = {}


class Listing(Search):
    fields: list[str] = []
    page_size: int | None = Field(None, ge=1)


class Refusal(Part):
    condition: Json = Field(alias="if")
    error: Text


class Creation(Part):
    table: Text = Field(alias="in")
    id: Annotated[str, Field(pattern=r"^[A-Z]{2,4}-\d{3,12}$")]
    record: Any = "$args"


class ToolSpec(Part):
    """A tool: it finds records, may refuse, may write, and answers, in that order."""

    description: Text
    parameters: Json = {}
    optional: list[str] = []
    find: dict[str, Search] = {}
    refuse: list[Refusal] = []
    listing: Listing | None = Field(default=None, alias="list")
    take: Json = {}
    update: Json = {}
    create: Creation | None = None
    returns: Any = None

    @property
    def writes(self) -> bool:
        """Whether calling it changes the world."""
        return bool(self.take or self.update or self.create)

    @property
    def searches(self) -> list[Search]:
        """Its look-ups, and its listing if it has one."""
        return [*self.find.values(), *([self.listing] if self.listing else [])]

    @cached_property
    def json_schema(self) -> Json:
        """Its arguments, as a model is shown them."""
        paged = self.listing and self.listing.page_size
        page = {"page": {"type": "integer", "minimum": 1}} if paged else {}
        required = [name for name in self.parameters if name not in self.optional]
        properties = self.parameters | page
        return freeze({"type": "object", "properties": properties, "required": required})


_CLOSE_TOOL = ToolSpec(
    description="Send the customer your last message, and end the conversation for good.",
    parameters={"message": {"type": "string"}},
    optional=["message"],
)


class Fact(Part):
    say: Text
    asked_by: Annotated[list[Text], AsList] = []


class Change(Part):
    after: Text  # a tool's first success, or "reply": the user's first reply
    say: Text
    replaces: Annotated[list[str], AsList] = []


class User(Part):
    opening: Text
    facts: dict[str, Fact] = {}
    changes: list[Change] = []


class Expected(Part):
    """A call that is required, allowed or forbidden."""

    tool: Text
    arguments: Json = {}
    derived: dict[str, Annotated[list[str], AsList]] = {}  # argument: what it is worked out from
    why: str = ""


class Requirement(Expected):
    """One call, or `either` of several lists of calls."""

    tool: str = ""
    either: list[Annotated[list[Expected], AsList, Field(min_length=1)]] = []


class EndState(Search):
    """How the records that fit `where` must be left. There is one, unless a `total` is given."""

    has: Json = {}
    total: dict[str, float] = {}
    derived: dict[str, Annotated[list[str], AsList]] = {}  # as for a call, by argument


class World(Part):
    """The fields that several tasks may share through `world:`."""

    domain: str = ""
    date: str = ""
    policy: str = ""
    tools: dict[Annotated[str, Field(pattern=r"^[A-Za-z_][\w-]{0,63}$")], ToolSpec] = {}
    state: dict[str, list[Json]] = {}


class Task(World):
    """One Agent Flow problem: tools and records, a user, a goal, and a limit on turns.

    `st.flow.tasks` reads tasks from YAML files, and `Task.model_validate(fields)` builds one from a
    mapping of the same fields. docs/agent-flow-tasks.md explains them with an example. In short:

    - `id`, `domain`, `family`, `level`, `about`: labels that no agent sees.
    - `date`, `policy`: the start of the system prompt.
    - `state`: tables of records. `tools` read and change them, and a `flaky` tool fails once.
    - `user`: the customer's `opening` words, the `facts` that they know, and `changes` of mind.
    - `goal`: the calls that are required, in any order unless `in_order` is set.
    - `end_state`: how the records must be left.
    - `look_ups`, `must_say`: what the agent must read before it writes, and must tell the user.
    - `allowed`, `forbidden`: needless writes that do no harm, and ones to be reported by name.
    - `ends`: `"goal"` to stop as soon as the goal is met, or `"closing"` to hear the agent out.
    - `ideal_turns`, `max_turns`: the most replies that earn full marks, and the most allowed.
    - `max_calls`: a cap on tool calls. The agent is told it, and each result says what is left.
    - `solutions`: reference solutions, each a list of turns.

    `id`, `user` and `max_turns` are required. So is a `goal` or an `end_state`, unless the right
    outcome is a refusal. `st.flow.check` tests a task for flaws.

    A task cannot be changed in place. `task.model_copy(update={"max_turns": 8})` gives a changed
    copy. A mapping such as `tools` or `state` is replaced whole, so that an entry can be left out.
    """

    id: Text
    family: Family | None = None
    level: int | None = Field(None, ge=1)
    about: str = ""  # for readers; no agent sees it
    flaky: dict[str, str] = {}
    user: User
    goal: list[Requirement] = Field([], max_length=20)
    in_order: bool = False
    end_state: list[EndState] = Field([], max_length=20)
    look_ups: list[Expected] = []
    must_say: list[Annotated[list[Text], AsList, Field(min_length=1)]] = []  # each, or its variants
    ends: Literal["goal", "closing"] = "goal"
    allowed: list[Expected] = []
    forbidden: list[Expected] = []
    ideal_turns: int | None = Field(None, ge=1)
    max_turns: int = Field(ge=1, le=100)
    max_calls: int | None = Field(None, ge=1, strict=True)
    solutions: list[Annotated[list[Annotated[list[Json], AsList]], Field(min_length=1)]] = []

    @model_validator(mode="after")
    def _can_be_passed(self) -> Self:
        if (self.ideal_turns or 0) > self.max_turns:
            raise field_error(self, "ideal_turns", f"cannot be above max_turns, {self.max_turns}")
        if self.ends == "goal" and self.must_say:
            raise field_error(self, "must_say", "needs `ends: closing`, to hear the agent out")
        if self.ends == "goal" and self.changes_nothing:
            why = "give a goal or an end_state; for a request to be refused, set `ends: closing`"
            raise field_error(self, "goal", why)
        return self

    @cached_property
    def writers(self) -> frozenset[str]:
        """The names of the tools that change the world."""
        return frozenset(name for name, tool in self.tools.items() if tool.writes)

    @property
    def changes_nothing(self) -> bool:
        """Whether the right outcome is to leave the world as it is."""
        return not (self.goal or self.end_state)

    @property
    def recipe(self) -> str | None:
        """The name that a generated task is drawn from, or `None` for any other task."""
        return None

    def __repr__(self) -> str:
        return f"<Task {self.id}: {self.ideal_turns} turns ideal, {self.max_turns} at most>"

    __str__ = __repr__

    @cached_property
    def data(self) -> Json:
        """The task as read-only plain data, from which `Task.model_validate` builds it again."""
        return freeze(self.model_dump(mode="json", exclude_defaults=True))

    @cached_property
    def paths(self) -> list[list[Expected]]:
        """Every list of calls that meets the goal: one for each choice among its `either`s."""
        choices: list[list[list[Expected]]] = [step.either or [[step]] for step in self.goal]
        return freeze([list(itertools.chain(*path)) for path in itertools.product(*choices)])

    @property
    def system(self) -> str:
        """The agent's system prompt."""
        today = f"Today is {self.date}." if self.date else ""
        manner = f"{MANNER} {CLOSING}" if self.ends == "closing" else MANNER
        cap = CALL_CAP.format(self.max_calls) if self.max_calls else ""
        return "\n\n".join(part for part in (today, self.policy.strip(), cap, manner) if part)

    @property
    def shown_tools(self) -> list[Tool]:
        """The tools, as the agent is shown them. Each caller gets copies of its own."""
        closing = {CLOSE: _CLOSE_TOOL} if self.ends == "closing" else {}
        return [
            Tool(name, tool.description, thaw(tool.json_schema))
            for name, tool in (self.tools | closing).items()
        ]

    def seeded(self, seed: int) -> Task:
        """Return the task as it is played on a seed, with other digits in its identifiers.

        Digits are swapped alike everywhere, so identifiers that look alike still do. A generated
        task draws another case instead.
        """
        data = _swapped(self.data, str.maketrans(DIGITS, self._digits(seed)))
        return Task.model_validate(data | {"id": self.id})

    def unseeded(self, seed: int) -> Task:
        """Undo `seeded(seed)`, and return the task with its identifiers as they were written."""
        return Task.model_validate(self.as_written(self.data, seed) | {"id": self.id})

    def as_written(self, value: Any, seed: int) -> Any:
        """Return some text or data from a seed, with its identifiers as they were written."""
        return _swapped(value, str.maketrans(self._digits(seed), DIGITS))

    def _digits(self, seed: int) -> str:
        rng = random.Random(f"{self.id}/{checked_seed(seed)}")
        return "".join(sorted(DIGITS, key=lambda _: rng.random()))

    def script(self, solution: int = 0) -> list[Turn]:
        """Return a reference solution: for each turn, the text to say or the calls to make.

        `solution` is its place in `solutions`, counted from 0. If the task waits to be closed, the
        last turn closes it, with the solution's last words.
        """
        turns = self.written_turns(solution)
        return with_closing(turns) if self.ends == "closing" else turns

    def written_turns(self, solution: int = 0) -> list[Turn]:
        """Return `script` as it is written in `solutions`, without the call that closes."""
        count = len(self.solutions)
        if solution not in range(-count, count):
            raise IndexError(f"{self.id} has {count} solution(s), so none is number {solution!r}.")
        return [_said_or_called(turn) for turn in thaw(self.solutions[solution])]


def with_closing(turns: Sequence[Turn]) -> list[Turn]:
    """Some turns, ending in the call that closes. It carries the last words, if they come last."""
    if turns and isinstance(turns[-1], str):
        return [*turns[:-1], [Call(CLOSE, {"message": turns[-1]})]]
    return [*turns, [Call(CLOSE, {})]]


def _said_or_called(turn: list[Json]) -> Turn:
    if "say" in turn[0]:
        return str(turn[0]["say"])
    return [Call(name, arguments or {}) for calls in turn for name, arguments in calls.items()]


def _swapped(value: Any, swap: dict[int, int]) -> Any:
    """A copy, with the digits of its identifiers swapped."""
    if isinstance(value, dict):
        return {_swapped(key, swap): _swapped(item, swap) for key, item in value.items()}
    if isinstance(value, list):
        return [_swapped(item, swap) for item in value]
    if isinstance(value, str) and "-" in value:
        return IDENTIFIER.sub(lambda found: found[1] + found[2].translate(swap), value)
    return value
