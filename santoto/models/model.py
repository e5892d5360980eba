"""Which model to call, and how to reach it."""

from __future__ import annotations

import io
import os
from dataclasses import dataclass
from importlib import import_module

from dotenv import dotenv_values, find_dotenv

from santoto.files import read_text
from santoto.models.adapter import Adapter, split_address
from santoto.models.settings import EFFORTS as EFFORTS
from santoto.models.settings import PROVIDERS, Settings
from santoto.types import Json

MAX_ENV_BYTES = 1_000_000


def setting(*names: str) -> str | None:
    """The first of these variables that is set, in the environment or the nearest `.env`."""
    path = find_dotenv(usecwd=True)
    saved = dotenv_values(stream=io.StringIO(read_text(path, MAX_ENV_BYTES))) if path else {}
    values = (source.get(name) for source in (os.environ, saved) for name in names)
    return next((value.strip() for value in values if value and value.strip()), None)


def _check_address(model: str, base_url: str) -> None:
    is_grpc = model.startswith("xai/")  # whose address is a bare host and port
    if not is_grpc and not base_url.lower().startswith(("http://", "https://")):
        raise ValueError(f"The base_url of {model} must start with http:// or https://.")
    try:
        _ = split_address(base_url).port
    except ValueError:  # whose message may quote a password
        raise ValueError(f"The base_url of {model} is not an address; check its port.") from None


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
    - `api_key` is read from there too, from a variable such as `OPENAI_API_KEY`. It is never shown
      or stored.
    - `label` is its name in tables and figures.

    Changing the name or one of the first four makes a different player, whose runs must be bought.
    Changing one of the others buys nothing again.
    """

    def header_notes(self, setup: Json) -> Json:
        """Return what its runs record about it without changing their identity: its label."""
        notes = {"former_setup_id": self.former_setup_id(setup), "label": self.label}
        return {name: value for name, value in notes.items() if value}

    def connect(self) -> Adapter:
        """Load the provider's SDK, find the key, and return an adapter. Nothing is sent."""
        provider = PROVIDERS[self.provider]
        key = (self.api_key or "").strip() or setting(*provider.key_names)
        base_url = self.base_url or setting(f"{self.provider.upper()}_BASE_URL")
        if self.provider == "local":
            if not base_url:
                raise ValueError(
                    f"{self.name} needs its server's address: pass base_url=, such as "
                    "http://localhost:11434/v1 for Ollama, or set LOCAL_BASE_URL."
                )
        elif not key:
            raise ValueError(
                f"{self.name} needs a key: set {provider.key_names[0]} in the environment or in "
                "a .env file. The baseline/ players need none."
            )
        if key and not (key.isascii() and key.isprintable()):
            raise ValueError(f"The key for {self.name} holds a stray character; paste it again.")
        if base_url:
            _check_address(self.name, base_url)
        module, name = provider.adapter.split(".")
        adapter: type[Adapter] = getattr(import_module(f"santoto.models.{module}"), name)
        return adapter(self, key or "no-key-given", base_url)
