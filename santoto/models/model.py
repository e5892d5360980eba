"""A model: its name and settings, how to reach it, and what its tokens cost."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass, field
from importlib import import_module
from typing import Annotated, Any, Literal, get_args

from pydantic import BeforeValidator

from santoto.arguments import Count, Label, Whole, checked
from santoto.models.access import PROVIDERS, access_to, address_id
from santoto.models.prices import (
    REGIONAL,
    STANDARD,
    Price,
    Tier,
    dearness,
    dig,
    is_listed,
    list_cost,
    tier_in,
)
from santoto.models.secrets import without_keys
from santoto.types import Json, plain

Effort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]
EFFORTS = get_args(Effort)


def _unquoted(given: object) -> object:
    if not isinstance(given, str | None):
        raise ValueError(f"should be text, not a value of type {type(given).__name__}.")
    return given


Secret = Annotated[str | None, BeforeValidator(_unquoted)]  # an error never quotes it


def _in_one_spelling(option: Any) -> Any:
    """So that equal options are not paid for twice."""
    if isinstance(option, dict):
        return {name: _in_one_spelling(option[name]) for name in sorted(option)}
    if isinstance(option, list):
        return [_in_one_spelling(item) for item in option]
    return int(option) if isinstance(option, float) and option.is_integer() else option


@checked
@dataclass(frozen=True)
class Model:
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

    name: str
    effort: Effort | None = None
    _: KW_ONLY
    max_tokens: Count | None = None
    memory: Whole | None = None
    options: Json = field(default_factory=dict, repr=False)
    price: Any = None
    base_url: Secret = field(default=None, repr=False)
    api_key: Secret = field(default=None, repr=False)
    label: Label | None = None

    def __post_init__(self) -> None:
        if self.provider == "baseline" and self.model_id:
            raise ValueError(f"{self.name} is a script, not a model. Give its name to st.run.")
        if self.provider not in PROVIDERS or not self.model_id.strip():
            raise ValueError(
                f"Unknown player {self.name!r}. Write provider/model, where the provider is "
                f"baseline, {', '.join(PROVIDERS)}; local is any OpenAI-compatible server."
            )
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

    def header_notes(self, setup: Json) -> Json:
        """Return what its runs record about it outside their identity, such as its label."""
        return ({"label": self.label} if self.label else {}) | {"address_id": address_id(self)}

    @property
    def own_code(self) -> None:
        """A stock model plays without code of the user's."""

    def connect(self) -> Any:
        """Load the provider's SDK, find the key, and return an adapter. Nothing is sent."""
        access = access_to(self)
        module, name = PROVIDERS[self.provider].adapter.split(".")
        return getattr(import_module(f"santoto.models.{module}"), name)(self, access)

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
