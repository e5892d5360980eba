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


def setting(*names: str) -> str | None:
    """The first of these variables that is set, in the environment or the nearest `.env`."""
    path = find_dotenv(usecwd=True)
    saved = dotenv_values(stream=io.StringIO(read_text(path, 1_000_000))) if path else {}
    values = (source.get(name) for source in (os.environ, saved) for name in names)
    return next((value.strip() for value in values if value and value.strip()), None)


def _check_address(model: str, base_url: str) -> None:
    try:
        _ = split_address(base_url).port
    except ValueError:  # whose message may quote a password
        raise ValueError(f"The base_url of {model} is not an address; check its port.") from None


@dataclass(frozen=True)
class Model(Settings):
    """A language model, named `provider/model`: openai, anthropic, gemini, xai or local.

    >>> model = Model("openai/gpt-5.2", effort="medium")
    >>> tiny = Model("local/qwen3:4b", base_url="http://localhost:11434/v1", price=0, memory=5)

    effort      none, minimal, low, medium, high, xhigh or max; unset, the provider's default
    max_tokens  the longest reply, reasoning included
    memory      show only this many earlier turns, for small contexts
    options     further request fields, in the provider's own terms
    price       dollars per million tokens: {"input": 2, "output": 10, "cached": 0.2}, or 0
    base_url    else PROVIDER_BASE_URL from the environment or `.env`
    api_key     else PROVIDER_API_KEY from there; never shown or stored
    label       its name in tables and figures; changing it buys nothing again
    """

    def header_notes(self, setup: Json) -> Json:
        """What its runs record about it, outside their identity."""
        notes = {"former_setup_id": self.former_setup_id(setup), "label": self.label}
        return {name: value for name, value in notes.items() if value}

    def connect(self) -> Adapter:
        """Load the SDK and find the key. Nothing is sent."""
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
