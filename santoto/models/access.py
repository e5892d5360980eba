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
from santoto.models.secrets import HEADER_VARIABLES, Secrets, mask_key_shapes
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
    """What the environment, or a `.env` file, says of one provider."""

    name: str
    key: str | None
    address: str | None
    is_near: bool  # a parent folder's file may have been written for something else


def split_address(base_url: str) -> SplitResult:
    """A URL's parts, or those of a bare host and port."""
    return urlsplit(base_url if "//" in base_url else f"//{base_url}")


def address_of(model: Reachable) -> str | None:
    """The address that a model was given, itself or by a variable."""
    given = (source.address for source in _sources(model.provider))
    return model.base_url or next(filter(None, given), None)


def address_id(model: Reachable) -> str:
    """A digest of its address, without any key in it."""
    parts = split_address(address_of(model) or "")
    return digest([parts.netloc.rpartition("@")[2].lower(), parts.path.rstrip("/")])


def access_to(model: Reachable) -> Access:
    """Find the address and the key, or say what is missing."""
    sources, address = _sources(model.provider), address_of(model)
    _check_address(model, address)
    # An address that stands beside no key of its own is meant for a key from elsewhere.
    lone = (each.address for each in sources if each.is_near and not each.key)
    shared = next(filter(None, lone), None)
    key, advice = (model.api_key or "").strip(), ""
    if key and not model.base_url:
        _check_not_redirected(model, key, sources)
    for source in sources:
        if not key and source.key and _is_for(model, source.key, source.address or shared):
            key = source.key
    if not key:
        advice = _without_a_key(model, sources)
    elif not (key.isascii() and key.isprintable()):
        raise ValueError(f"The key for {model.name} holds a stray character; paste it again.")
    headers_for = sources[0].address or shared  # they are in the environment
    has_sdk_headers = model.provider != "local" and _is_for(model, "", headers_for)
    return Access(key or NO_KEY, address, has_sdk_headers, advice)


def known_secrets(models: Iterable[Reachable]) -> list[Secrets]:
    """These models' keys, and any that the environment or `.env` holds."""
    variables = (pair for _, values, _ in _variables() for pair in values.items())
    known = [Secrets(value) for name, value in variables if value and _HOLDS_A_KEY.search(name)]
    return known + [Secrets(m.api_key or "", address_of(m), plain(m.options)) for m in models]


def masked(text: str, models: Iterable[Reachable]) -> str:
    """An error's text, without any known key or anything shaped like one."""
    for secrets in known_secrets(models):
        text = secrets.mask_error(text)
    return mask_key_shapes(text)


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


def _sources(provider: str) -> list[_Source]:
    def source(name: str, values: Mapping[str, str | None], is_near: bool) -> _Source:
        def first(*names: str) -> str | None:
            return next(filter(None, ((values.get(each) or "").strip() for each in names)), None)

        key = first(*PROVIDERS[provider].key_names)
        return _Source(name, key, first(f"{provider.upper()}_BASE_URL"), is_near)

    return [source(*each) for each in _variables()]


def _variables() -> Iterator[tuple[str, Mapping[str, str | None], bool]]:
    yield "the environment", os.environ, True
    if path := find_dotenv(usecwd=True):
        values = dotenv_values(stream=io.StringIO(read_text(path, MAX_ENV_BYTES)))
        yield path, values, Path(path).parent == Path.cwd()


def _is_for(model: Reachable, key: str, given_for: str | None) -> bool:
    """Whether the model is at the address that a key was given for. None is the provider's own."""
    address = address_of(model)
    if given_for or not model.base_url:
        return _server(address) == _server(given_for)
    hosts = ("openrouter.ai",) if key.startswith("sk-or-") else PROVIDERS[model.provider].hosts
    parts = split_address(model.base_url)
    return parts.scheme != "http" and f".{parts.hostname}".endswith(tuple(f".{h}" for h in hosts))


def _server(address: str | None) -> tuple[str, str]:
    parts = split_address(address or "")
    return parts.scheme, parts.netloc.rpartition("@")[2].lower()


def _check_not_redirected(model: Reachable, key: str, sources: list[_Source]) -> None:
    source = next((each for each in sources if each.address), None)
    if source and not source.is_near and source.key != key:
        raise ValueError(_redirected(model, source))


def _redirected(model: Reachable, source: _Source) -> str:
    return (
        f"{model.provider.upper()}_BASE_URL in {source.name} would send the key of {model.name} to "
        "an address that it was not given for. Set the key and the address in the same place."
    )


def _without_a_key(model: Reachable, sources: list[_Source]) -> str:
    """Refuse, unless its server may need none. Then return the advice for one that does."""
    variable = PROVIDERS[model.provider].key_names[0]
    has_another = any(source.key for source in sources)
    if model.provider == "local" or (model.base_url and has_another):
        return (
            f"No key was given for this address: pass api_key=, or set {variable} together with "
            f"{model.provider.upper()}_BASE_URL"
        )
    if has_another:
        raise ValueError(_redirected(model, next(each for each in sources if each.address)))
    raise ValueError(
        f"{model.name} needs a key: set {variable} in the environment or in a .env file. "
        "The baseline/ players need none."
    )


def _check_address(model: Reachable, address: str | None) -> None:
    if address is None:
        if model.provider == "local":
            raise ValueError(
                f"{model.name} needs its server's address: pass base_url=, such as "
                "http://localhost:11434/v1 for Ollama, or set LOCAL_BASE_URL."
            )
        return
    is_grpc = model.provider == "xai"  # whose address is a bare host and port
    if not is_grpc and not address.lower().startswith(("http://", "https://")):
        raise ValueError(f"The base_url of {model.name} must start with http:// or https://.")
    try:
        _ = split_address(address).port
    except ValueError:  # whose message may quote a password
        raise ValueError(
            f"The base_url of {model.name} is not an address; check its port."
        ) from None
