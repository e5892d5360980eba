"""A model's name and settings, and what its tokens cost."""

from __future__ import annotations

import re
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, NamedTuple

from santoto.models.prices import Price, list_cost
from santoto.types import Json, plain

EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
_NAMES_A_SECRET = re.compile(r"api.?key|authorization|secret|password|(auth|access).?token", re.I)


class Provider(NamedTuple):
    """Where a provider's adapter, key and prices are."""

    adapter: str
    key_names: tuple[str, ...]
    price_list: str | None  # its id in genai-prices


# To add a provider, write its adapter and name it here.
PROVIDERS = {
    "openai": Provider("openai.Responses", ("OPENAI_API_KEY",), "openai"),
    "anthropic": Provider("anthropic.Messages", ("ANTHROPIC_API_KEY",), "anthropic"),
    "gemini": Provider("gemini.Gemini", ("GEMINI_API_KEY", "GOOGLE_API_KEY"), "google"),
    "xai": Provider("xai.Grok", ("XAI_API_KEY",), "x-ai"),
    "local": Provider("local.ChatCompletions", ("LOCAL_API_KEY",), None),
}


def _as_identity(option: Any) -> Any:
    """Options in one spelling, so that equal ones are not paid for twice, and without keys."""
    if isinstance(option, dict):
        return {
            name: "[key]" if _NAMES_A_SECRET.search(name) else _as_identity(option[name])
            for name in sorted(option)
        }
    if isinstance(option, list):
        return [_as_identity(item) for item in option]
    return int(option) if isinstance(option, float) and option.is_integer() else option


@dataclass(frozen=True)
class Settings:
    """All that an adapter needs to know of a `Model`, which documents the fields."""

    name: str
    effort: str | None = None
    _: KW_ONLY
    max_tokens: int | None = None
    memory: int | None = None
    options: Json = field(default_factory=dict, repr=False)
    price: Any = None
    base_url: str | None = field(default=None, repr=False)
    api_key: str | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if self.provider not in PROVIDERS or not self.model_id:
            raise ValueError(
                f"Unknown player {self.name!r}. Write provider/model, where the provider is "
                f"baseline, {', '.join(PROVIDERS)}; local is any OpenAI-compatible server."
            )
        if self.effort not in (None, *EFFORTS):
            raise ValueError(f"Unknown effort {self.effort!r}. Use one of: {', '.join(EFFORTS)}.")
        for name, least in (("max_tokens", 1), ("memory", 0)):
            value = getattr(self, name)
            if value is not None and (not isinstance(value, int) or value < least):
                raise ValueError(f"{name} is a whole number, {least} or more, not {value!r}.")
        if not isinstance(self.options, dict):
            raise ValueError('options is a mapping of request fields, such as {"temperature": 0}.')
        if self.price is not None:
            object.__setattr__(self, "price", Price.of(self.price))

    @property
    def provider(self) -> str:
        """The part of the name before the first slash."""
        return self.name.partition("/")[0]

    @property
    def model_id(self) -> str:
        """The name that the provider knows."""
        return self.name.partition("/")[2]

    @property
    def setup(self) -> Json:
        """This player's part of a run's identity. A new key, port or price changes no result."""
        chosen = {name: getattr(self, name) for name in ("effort", "max_tokens", "memory")}
        settings = {name: value for name, value in chosen.items() if value is not None}
        if self.options:
            settings["options"] = _as_identity(plain(self.options))
        return {"player": self.name, "kind": "model", "settings": settings}

    def cost(self, usage: Json, answered_as: str | None = None) -> float | None:
        """Dollars for one request's tokens; None if either the price or a count is unknown."""
        if self.price is not None and self.price.is_free:
            return 0.0
        if usage.get("tokens_in") is None or usage.get("tokens_out") is None:
            return None
        if self.price is not None:
            return float(self.price.cost(usage))
        price_list = PROVIDERS[self.provider].price_list
        costs = (list_cost(price_list, name, usage) for name in (answered_as, self.model_id))
        return next((cost for cost in costs if cost is not None), None)
