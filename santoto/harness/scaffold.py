"""A user's own agent: code that asks models, as an entrant in a run."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from santoto.arguments import Count, Label, checked
from santoto.harness.scripted import Scripted
from santoto.models.model import Model
from santoto.store.summary import joined
from santoto.types import Json, digest

FIRST_ROLE = "model"
MAX_REQUESTS = 50  # in a turn; a model on its own is allowed 12


@checked
class Agent:
    """Your own code as a player, which asks models through the kit.

    Its requests are recorded, priced, retried and held to the budget as a model's are, and a
    resumed run does not buy them again. docs/agents.md has examples.

    - `code`: a function, or a class whose instances are callable. It is called once a turn with
      its view of the game or conversation, whose `ask` sends messages to a model.
    - `models`: each a `Model` or a model's name. `ask` uses the first unless told otherwise.
    - `roles`: more models, by names of your choice, as in `Agent(code, big, executor=small)` and
      `ask(..., model="executor")`.
    - `label`: its name in tables, in place of the code's. Changing it buys nothing again.
    - `max_requests`: the most requests in one turn. Past this, the code is taken to be in a loop,
      and the run stops.
    """

    def __init__(
        self,
        code: Callable[..., Any],
        *models: Any,
        label: Label | None = None,
        max_requests: Count = MAX_REQUESTS,
        **roles: Any,
    ) -> None:
        numbered = {f"model_{n}" if n > 1 else FIRST_ROLE: m for n, m in enumerate(models, start=1)}
        if taken := numbered.keys() & roles.keys():
            raise ValueError(f"{taken.pop()} is given twice.")
        self.models = {role: _checked(role, model) for role, model in (numbered | roles).items()}
        if not self.models:
            raise ValueError("An Agent needs a model, as in Agent(code, model).")
        self.code, self.label, self.max_requests = code, label, max_requests
        self.own_code = Scripted.of(code, {})

    def __repr__(self) -> str:
        return (
            f"<Agent {self.label or self.name}: {', '.join(m.name for m in self.models.values())}>"
        )

    @property
    def name(self) -> str:
        """The name of its function or class."""
        return self.own_code.name

    def refreshed(self) -> Agent:
        """Return a copy whose identity takes in any edits to what its code uses."""
        return Agent(self.code, label=self.label, max_requests=self.max_requests, **self.models)

    @property
    def setup(self) -> Json:
        """The code and model settings that tell this agent's runs from any other player's."""
        (_, first), *others = self.models.items()
        settings = {"agent": self.name, "model": first.name, **first.setup["settings"]}
        if others:
            settings["roles"] = {
                role: {"model": model.name, **model.setup["settings"]}
                for role, model in sorted(others)
            }
        settings = self.own_code.setup["settings"] | settings
        return {"player": self.name, "kind": "agent", "settings": settings}

    def header_notes(self, setup: Json) -> Json:
        """Return what a journal records about it beyond `setup`, such as its label."""
        notes = self.own_code.header_notes(setup)
        asked = [model.header_notes(model.setup) for model in self.models.values()]
        notes["address_id"] = digest([each["address_id"] for each in asked])
        if labels := [each["label"] for each in asked if "label" in each]:
            notes["model_labels"] = labels
        if stand_ins := [each for each in asked if each.get("stands_in")]:
            notes["caveat"] = joined([notes.get("caveat"), stand_ins[0]["caveat"]])
            if len(stand_ins) == len(asked):
                notes |= {"played_by": "script", "stands_in": True}
        return notes | ({"label": self.label} if self.label else {})


def _checked(role: str, model: object) -> Model:
    if role in Model.__dataclass_fields__ and not (isinstance(model, Model) or "/" in str(model)):
        raise ValueError(
            f"{role} is a setting of a model, so write Agent(code, Model(name, {role}=...))."
        )
    model = Model(model) if isinstance(model, str) else model
    if not isinstance(model, Model):
        raise TypeError(f"An Agent's models are each a Model or a name, not {model!r:.80}.")
    if model.memory is not None:
        raise ValueError(f"An Agent's code chooses what {model.name} is shown, so remove memory=.")
    return model
