"""A user's own agent: code that asks models, as an entrant in a run."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from santoto.harness.asking import AgentSession, Stop
from santoto.harness.jobs import JobContext
from santoto.harness.scripted import Scripted
from santoto.models.model import Model
from santoto.types import Json, checked_label

FIRST_ROLE = "model"
MAX_REQUESTS = 50  # in a turn; a model on its own is allowed 12


class Agent:
    """Your own code as a player, asking models through the kit. docs/agents.md has examples.

    code          a function, or a class whose instances are callable. It is called once a turn
    models        the first is the one that `ask` uses unless told otherwise. Others may be given
                  by role, as in `Agent(code, big, executor=small)` and `ask(..., model="executor")`
    label         its name in tables, if not the code's; changing it buys nothing again
    max_requests  in one turn. Past this it is taken to be in a loop, and the run stops
    """

    def __init__(
        self,
        code: Callable[..., Any],
        *models: Model | str,
        label: str | None = None,
        max_requests: int = MAX_REQUESTS,
        **roles: Model | str,
    ) -> None:
        if not callable(code):
            raise TypeError(f"An Agent is a function and then its models, not {code!r:.80}.")
        if not isinstance(max_requests, int) or max_requests < 1:
            raise ValueError(f"max_requests is a whole number, 1 or more, not {max_requests!r}.")
        checked_label(label)
        numbered = {f"model_{n}" if n > 1 else FIRST_ROLE: m for n, m in enumerate(models, start=1)}
        if taken := numbered.keys() & roles.keys():
            raise ValueError(f"{taken.pop()} is given twice.")
        self.models = {role: _checked(model) for role, model in (numbered | roles).items()}
        if not self.models:
            raise ValueError("An Agent needs a model, as in Agent(code, model).")
        self.code, self.label, self.max_requests = code, label, max_requests
        self._script = Scripted.of(code, {})

    def __repr__(self) -> str:
        return (
            f"<Agent {self.label or self.name}: {', '.join(m.name for m in self.models.values())}>"
        )

    @property
    def name(self) -> str:
        """Its code's."""
        return self._script.name

    def as_it_is_now(self) -> Agent:
        """The same agent, though a helper or a setting that its code uses may have been edited."""
        return Agent(self.code, label=self.label, max_requests=self.max_requests, **self.models)

    @property
    def setup(self) -> Json:
        """This player's part of a run's identity."""
        (_, first), *others = self.models.items()
        settings = {"agent": self.name, "model": first.name, **first.setup["settings"]}
        if others:
            settings["roles"] = {
                role: {"model": model.name, **model.setup["settings"]}
                for role, model in sorted(others)
            }
        settings = self._script.setup["settings"] | settings
        return {"player": self.name, "kind": "agent", "settings": settings}

    def header_notes(self, setup: Json) -> Json:
        """What its runs record about it, outside their identity."""
        notes = self._script.header_notes(setup)
        notes.pop("former_setup_id", None)
        asked = [model.header_notes(model.setup) for model in self.models.values()]
        if stand_ins := [each for each in asked if each.get("stands_in")]:
            notes["caveat"] = "; ".join(filter(None, [notes.get("caveat"), stand_ins[0]["caveat"]]))
            if len(stand_ins) == len(asked):
                notes |= {"played_by": "script", "stands_in": True}
        return notes | ({"label": self.label} if self.label else {})

    @contextmanager
    def for_one_game(self, context: JobContext) -> Iterator[AgentSession]:
        """Its code with a fresh memory, and whatever the journal has recorded to replay."""
        with self._script.for_one_game() as code:
            try:
                yield AgentSession(code, self._script, self.models, self.max_requests, context)
            except Stop as stop:
                raise stop.error from None


def _checked(model: object) -> Model:
    model = Model(model) if isinstance(model, str) else model
    if not isinstance(model, Model):
        raise TypeError(f"An Agent's models are each a Model or a name, not {model!r:.80}.")
    if model.memory is not None:
        raise ValueError(f"An Agent's code chooses what {model.name} is shown, so remove memory=.")
    return model
