"""What a player written as a function is shown of a conversation."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from santoto.harness.scripted import no_model
from santoto.types import Json, Tool


@dataclass
class Chat:
    """What a player function is given each turn: all that a model sees, and no more.

    `messages` have a `role` (user, assistant or tool) and `content`. The function returns text
    for the user, or a list of `(tool, arguments)` pairs. An `Agent` may return an answer.
    """

    system: str
    tools: list[Tool]
    rng: np.random.Generator
    turn: int = 0
    messages: list[Json] = field(default_factory=list)
    memory: dict[Any, Any] = field(default_factory=dict, repr=False)
    ask: Callable[..., Any] = field(default=no_model, repr=False)

    @property
    def prompt(self) -> str:
        """`system`, by the name that it has at the stand."""
        return self.system
