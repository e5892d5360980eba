"""A model's address, and the key that was given for that address and no other."""

from __future__ import annotations

import io
import os
import re
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, Protocol
from urllib.parse import SplitResult, urlsplit

from dotenv import dotenv_values, find_dotenv

from santoto.files import read_text
from santoto.models.secrets import HEADER_VARIABLES, Secrets
from santoto.types import Json, digest, plain

MAX_ENV_BYTES = 1_000_000
NO_KEY = "no-key-given"
_SDK_VARIABLES = (*HEADER_VARIABLES, "OPENAI_ORG_ID", "OPENAI_PROJECT_ID")
_HOLDS_A_KEY = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD)$")  # a variable's name
_HIDING = threading.Lock()


class Provider(NamedTuple):
    """Where a provider's adapter, key and prices are."""

    adapter: str
    key_names: tuple[str, ...]
    price_list: str | None  # its id in genai-prices
    hosts: tuple[str, ...] = ()  # those that its key is for, unless an address is set with it


_OPENAI_HOSTS = ("openai.com", "openai.azure.com", "cognitiveservices.azure.com", "ai.azure.com")

# To add a provider, write its adapter and name it here.
PROVIDERS = {
    "openai": Provider("openai.Responses", ("OPENAI_API_KEY",), "openai", _OPENAI_HOSTS),
    "anthropic": Provider(
        "anthropic.Messages", ("ANTHROPIC_API_KEY",), "anthropic", ("anthropic.com",)
    ),
    "gemini": Provider(
        "gemini.Gemini", ("GEMINI_API_KEY", "GOOGLE_API_KEY"), "google", ("googleapis.com",)
    ),
    "xai": Provider("xai.Grok", ("XAI_API_KEY",), "x-ai", ("x.ai",)),
    "local": Provider("local.ChatCompletions", ("LOCAL_API_KEY",), None),
}


class Reachable(Protocol):
    """The part of a `Model` that says where it is."""

    @property
    def name(self) -> str: ...
    @property
    def provider(self) -> str: ...
    @property
    def base_url(self) -> str | None: ...
    @property
    def api_key(self) -> str | None: ...
    @property
    def options(self) -> Json: ...


class Access(NamedTuple):
    """How to reach a model."""

    key: str = NO_KEY
    base_url: str | None = None  # without one, the provider's own
    has_sdk_headers: bool = False  # whether those in the SDK's own variables were meant for it
    advice: str = ""  # to add if the key is refused


class _Source(NamedTuple):
    """What the environment, or a `.env` file, says of one provider. What it lacks is empty."""

    name: str
    key: str
    address: str
    is_near: bool  # a parent folder's file may have been written for something else


def split_address(base_url: str) -> SplitResult:
    """A URL's parts, or those of a bare host and port."""
    return urlsplit(base_url if "//" in base_url else f"//{base_url}")


def address_of(model: Reachable) -> str:
    """The address that a model was given, itself or by a variable. Empty is the provider's own."""
    return model.base_url or _first(source.address for source in _sources(model.provider))


def address_id(model: Reachable) -> str:
    """A digest of its address, without any key in it."""
    address = address_of(model)
    return digest([_server(address)[1], split_address(address).path.rstrip("/")])


def access_to(model: Reachable) -> Access:
    """Find the address and the key, or say what is missing."""
    sources, address = _sources(model.provider), _checked_address(model)
    # An address that stands beside no key of its own is meant for a key from elsewhere.
    shared = _first(each.address for each in sources if each.is_near and not each.key)

    def is_meant(key: str, source: _Source) -> bool:
        if (given_for := source.address or shared) or not model.base_url:
            return _server(address) == _server(given_for)
        return _is_its_makers(address, model.provider, key)

    own = (model.api_key or "").strip()
    key = own or _first(each.key for each in sources if is_meant(each.key, each))
    needs_a_key = not key and model.provider != "local"
    variable, beside = PROVIDERS[model.provider].key_names[0], f"{model.provider.upper()}_BASE_URL"
    if needs_a_key and not any(each.key for each in sources):
        raise ValueError(
            f"{model.name} needs a key: set {variable} in the environment or in a .env file. "
            "The baseline/ players need none."
        )
    if address and not model.base_url:
        giver = next(each for each in sources if each.address)
        if needs_a_key or (own and not giver.is_near and giver.key != own):
            raise ValueError(
                f"{beside} in {giver.name} would send the key of {model.name} to an address that "
                "it was not given for. Set the key and the address in the same place."
            )
    if not (key.isascii() and key.isprintable()):
        raise ValueError(f"The key for {model.name} holds a stray character; paste it again.")
    has_sdk_headers = model.provider != "local" and is_meant("", sources[0])  # the environment's
    advice = f"No key was given for this address: pass api_key=, or set {variable} with {beside}"
    return Access(key or NO_KEY, address or None, has_sdk_headers, "" if key else advice)


def known_secrets(models: Iterable[Reachable]) -> Secrets:
    """These models' keys, and any that the environment or `.env` holds."""
    models = list(models)
    variables = (pair for _, values, _ in _variables() for pair in values.items())
    keys = [value for name, value in variables if value and _HOLDS_A_KEY.search(name)]
    keys += [model.api_key for model in models if model.api_key]
    return Secrets(keys, map(address_of, models), [plain(model.options) for model in models])


@contextmanager
def sdk_variables(shown: bool) -> Iterator[None]:
    """The SDKs read these as a client is made, and would send them to any address."""
    with _HIDING:
        names = [name for name in _SDK_VARIABLES if name in os.environ and not shown]
        hidden = {name: os.environ.pop(name) for name in names}
        try:
            yield
        finally:
            os.environ.update(hidden)


def _variables() -> Iterator[tuple[str, Mapping[str, str | None], bool]]:
    yield "the environment", os.environ, True
    if path := find_dotenv(usecwd=True):  # PowerShell writes UTF-16, which dotenv cannot read
        values = dotenv_values(stream=io.StringIO(read_text(path, MAX_ENV_BYTES)))
        yield path, values, Path(path).parent == Path.cwd()


def _sources(provider: str) -> list[_Source]:
    sources = []
    for place, values, is_near in _variables():
        key = _first((values.get(name) or "").strip() for name in PROVIDERS[provider].key_names)
        address = (values.get(f"{provider.upper()}_BASE_URL") or "").strip()
        sources.append(_Source(place, key, address, is_near))
    return sources


def _first(texts: Iterable[str]) -> str:
    return next(filter(None, texts), "")


def _server(address: str) -> tuple[str, str]:
    parts = split_address(address)
    return parts.scheme, parts.netloc.rpartition("@")[2].lower()


def _is_its_makers(address: str, provider: str, key: str) -> bool:
    """Whether a key that was set beside no address may go to this one."""
    hosts = ("openrouter.ai",) if key.startswith("sk-or-") else PROVIDERS[provider].hosts
    parts = split_address(address)
    return parts.scheme != "http" and f".{parts.hostname}".endswith(tuple(f".{h}" for h in hosts))


def _checked_address(model: Reachable) -> str:
    address = address_of(model)
    if not address and model.provider == "local":
        raise ValueError(
            f"{model.name} needs its server's address: pass base_url=, such as "
            "http://localhost:11434/v1 for Ollama, or set LOCAL_BASE_URL."
        )
    is_grpc = model.provider == "xai"  # whose address is a bare host and port
    if address and not is_grpc and not address.lower().startswith(("http://", "https://")):
        raise ValueError(f"The base_url of {model.name} must start with http:// or https://.")
    try:
        _ = split_address(address).port
    except ValueError:  # whose message may quote a password
        raise ValueError(
            f"The base_url of {model.name} is not an address; check its port."
        ) from None
    return address
