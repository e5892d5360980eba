"""Which model to call, and how to reach it."""

from __future__ import annotations

from dataclasses import dataclass
from importlib import import_module

from santoto.models.access import access_to, address_id
from santoto.models.adapter import Adapter
from santoto.models.settings import EFFORTS as EFFORTS
from santoto.models.settings import PROVIDERS, Settings
from santoto.types import Json


@dataclass(frozen=True)
class Model(Settings):
    """A language model as a player, named `provider/model`.

    The provider is `openai`, `anthropic`, `gemini`, `xai`, or `local` for any OpenAI-compatible
    server.

    >>> model = Model("openai/gpt-5.2", effort="medium")
    >>> tiny = Model("local/qwen3:4b", base_url="http://localhost:11434/v1", price=0, memory=5)

    - `effort` is how hard it reasons: `none`, `minimal`, `low`, `medium`, `high`, `xhigh` or `max`.
      Without it, the provider's default applies.
    - `max_tokens` is the longest reply, reasoning included.
    - `memory` shows it only this many earlier turns, which suits a small context.
    - `options` are further request fields in the provider's own terms, such as
      `{"temperature": 0}`.
    - `price` is in US dollars per million tokens, such as
      `{"input": 2, "output": 10, "cached": 0.2}`, or 0 if it is free. Without it, the listed price
      is used if there is one.
    - `base_url` is the server's address. Without it, a variable such as `LOCAL_BASE_URL` is read
      from the environment or from `.env`.
    - `api_key` is read from there too, from a variable such as `OPENAI_API_KEY`. That key goes only
      to the address that is set with it, or else to the provider's own. It is never stored.
    - `label` is its name in tables and figures.

    Changing the name or one of the first four makes a different player, whose runs must be bought.
    So does a new address together with a new label. Any other change buys nothing again.
    """

    def header_notes(self, setup: Json) -> Json:
        """Return what its runs record about it without changing their identity: its label."""
        notes = {
            "former_setup_id": self.former_setup_id(setup),
            "label": self.label,
            "address_id": address_id(self),
        }
        return {name: value for name, value in notes.items() if value}

    @property
    def own_code(self) -> None:
        """A stock model plays without code of the user's."""

    def connect(self) -> Adapter:
        """Load the provider's SDK, find the key, and return an adapter. Nothing is sent."""
        access = access_to(self)
        module, name = PROVIDERS[self.provider].adapter.split(".")
        adapter: type[Adapter] = getattr(import_module(f"santoto.models.{module}"), name)
        return adapter(self, access)
