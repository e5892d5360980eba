"""A model's name and settings, and what its tokens cost."""

from __future__ import annotations

import numbers
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, NamedTuple

from santoto.models.prices import (
    REGIONAL,
    STANDARD,
    Price,
    Tier,
    dearness,
    is_listed,
    list_cost,
    tier_in,
)
from santoto.models.secrets import as_in_format_1, without_keys
from santoto.models.usage import dig
from santoto.types import Json, checked_label, digest, plain

EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")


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


def _in_one_spelling(option: Any) -> Any:
    """So that equal options are not paid for twice."""
    if isinstance(option, dict):
        return {name: _in_one_spelling(option[name]) for name in sorted(option)}
    if isinstance(option, list):
        return [_in_one_spelling(item) for item in option]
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
    label: str | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.name, str):
            raise ValueError(
                f'A model\'s name is text, such as "openai/gpt-5.2", not {self.name!r:.80}.'
            )
        if self.provider == "baseline" and self.model_id:
            raise ValueError(f"{self.name} is a script, not a model. Give its name to st.run.")
        if self.provider not in PROVIDERS or not self.model_id.strip():
            raise ValueError(
                f"Unknown player {self.name!r}. Write provider/model, where the provider is "
                f"baseline, {', '.join(PROVIDERS)}; local is any OpenAI-compatible server."
            )
        if self.effort not in (None, *EFFORTS):
            raise ValueError(f"Unknown effort {self.effort!r}. Use one of: {', '.join(EFFORTS)}.")
        for name, least in (("max_tokens", 1), ("memory", 0)):
            value = getattr(self, name)
            if isinstance(value, numbers.Integral) and not isinstance(value, bool):
                object.__setattr__(self, name, value := int(value))  # NumPy's are not JSON
            if value is not None and (type(value) is not int or value < least):
                raise ValueError(f"{name} is a whole number, {least} or more, not {value!r}.")
        if not isinstance(self.options, dict):
            raise ValueError('options is a mapping of request fields, such as {"temperature": 0}.')
        for name in ("base_url", "api_key"):
            if not isinstance(value := getattr(self, name), str | None):  # never quote a key
                raise ValueError(f"{name} is text, not a value of type {type(value).__name__}.")
        checked_label(self.label)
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
        """The name and settings that identify this player. Its key, address and price do not."""
        chosen = {name: getattr(self, name) for name in ("effort", "max_tokens", "memory")}
        settings = {name: value for name, value in chosen.items() if value is not None}
        if self.options:
            settings["options"] = without_keys(_in_one_spelling(plain(self.options)))
        return {"player": self.name, "kind": "model", "settings": settings}

    def former_setup_id(self, setup: Json) -> str | None:
        """Return this player's id in journals of format 1, if they masked its options otherwise."""
        options = as_in_format_1(_in_one_spelling(plain(self.options)))
        if options == setup["settings"].get("options", {}):
            return None
        return digest(setup | {"settings": setup["settings"] | {"options": options}})

    def cost(
        self, usage: Json, answered_as: str | None = None, tier: Tier | None = None
    ) -> float | None:
        """Return the US dollars that one request costs, or `None` if a price or count is unknown.

        - `usage` holds `tokens_in` and `tokens_out`, and may hold `tokens_cached` and
          `tokens_cache_write`, which are parts of `tokens_in`.
        - `answered_as` is the name that the provider answered with. Its listed price comes first.
        - `tier` is the service tier that the reply names. Without it, the dearer of the standard
          tier and the one asked for is used.
        """
        if not isinstance(usage, Mapping):
            raise ValueError(
                f"usage is a mapping with tokens_in and tokens_out, not {usage!r:.80}."
            )
        if self.is_free:
            return 0.0
        if usage.get("tokens_in") is None or usage.get("tokens_out") is None:
            return None
        usage = self._with_asked_cache_life(usage)
        if self.price is not None:
            return float(self.price.cost(usage)) * self._margin_on_own_price(tier)
        name = self._listed_name(answered_as)
        return list_cost(self._price_list, name, usage, self._billed_tier(tier))

    def cost_as_served(self, usage: Json, answered_as: str | None, served: Json) -> float | None:
        """Return `cost`, at the tier and in the region that a reply's `served` records."""
        tier = served.get("tier")
        cost = self.cost(usage, answered_as, tier and tuple(tier))
        return cost and cost * (REGIONAL if served.get("regional") else 1)

    def estimate(self, usage: Json) -> float | None:
        """Return `cost` for the counts that were estimated, where a provider gave none."""
        counts = {f"tokens_{k}": usage.get(f"estimated_{k}") for k in ("in", "cached", "out")}
        return self.cost(counts)

    def _with_asked_cache_life(self, usage: Json) -> Json:
        """Unless a reply says how long its cache writes last, they last as long as was asked."""
        for option, life in (("cache_control", "1h"), ("prompt_cache_options", "12h")):
            name = f"tokens_cache_write_{life}"
            if dig(self.options, option, "ttl") == life and usage.get(name) is None:
                return {**usage, name: usage.get("tokens_cache_write")}
        return usage

    def price_caveat(self, answered_as: str | None = None, tier: Tier | None = None) -> str | None:
        """Return a warning if `cost` has no exact price for this tier, or else `None`."""
        billed, name = self._billed_tier(tier), self._listed_name(answered_as)
        if self.price is None:
            is_exact = name is None or is_listed(self._price_list, name, billed)
        else:
            is_exact = self._margin_on_own_price(tier) == 1
        if is_exact:
            return None
        return f"no price is known for the {billed[1]} tier, so its cost is put high"

    @property
    def is_free(self) -> bool:
        """Whether it was given a price of 0, or OpenRouter's name for it says so."""
        return self.price.is_free if self.price is not None else self.name.endswith(":free")

    @property
    def has_price(self) -> bool:
        """Whether it was given a price, or a list has one."""
        return self.cost({"tokens_in": 1, "tokens_out": 1}) is not None

    @property
    def asked_tier(self) -> Tier:
        """The service tier that its options ask for, as a request field and its value."""
        return tier_in(self.options) or STANDARD

    def _billed_tier(self, named: Tier | None) -> Tier:
        return named or max(STANDARD, self.asked_tier, key=dearness)

    def _margin_on_own_price(self, named: Tier | None) -> float:
        """The user's price is that of the tier asked for, and another may have served."""
        return max(dearness(named) / dearness(self.asked_tier), 1) if named else 1

    @property
    def _price_list(self) -> str | None:
        return PROVIDERS[self.provider].price_list

    def _listed_name(self, answered_as: str | None) -> str | None:
        names = (answered_as, self.model_id)
        return next((name for name in names if is_listed(self._price_list, name)), None)
