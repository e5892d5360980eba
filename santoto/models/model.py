"""A model: its name and settings, how to reach it, and what its tokens cost."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass, field
from importlib import import_module
from typing import Annotated, Any, Literal, get_args

from pydantic import BeforeValidator

from santoto.arguments import Count, Label, Whole, checked
from santoto.models.access import PROVIDERS, access_to, address_id
from santoto.models.prices import STANDARD, Price, Quote, Tier, listed, quote, tier_in
from santoto.models.secrets import without_keys
from santoto.types import Json, plain

Effort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]
EFFORTS = get_args(Effort)
_ANY_USAGE = {"tokens_in": 1, "tokens_out": 1}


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

    def quote(self, usage: Json, answered_as: str | None, served: Json) -> Quote:
        """Return one request's cost in US dollars, which may be unknown, and any caveat on it.

        - `usage` holds `tokens_in` and `tokens_out`, and may hold `tokens_cached` and
          `tokens_cache_write`, which are parts of `tokens_in`.
        - `answered_as` is the name that the provider answered with. Its listed price comes first.
        - `served` may hold the `tier` that the reply names, and whether it was `regional`.
        """
        if self.is_free:
            return Quote(0.0)
        lists = PROVIDERS[self.provider].price_list
        prices = self.price or listed(lists, answered_as) or listed(lists, self.model_id)
        return quote(prices, usage, self.options, served)

    def cost(self, usage: Json, tier: Tier | None = None) -> float | None:
        """Return the dollars of `quote`, for a request that no reply has answered."""
        return self.quote(usage, None, {"tier": tier}).dollars

    def estimate(self, usage: Json) -> float | None:
        """Return `cost` for the counts that were estimated, where a provider gave none."""
        counts = {f"tokens_{k}": usage.get(f"estimated_{k}") for k in ("in", "cached", "out")}
        return self.cost(counts)

    def price_caveat(self, tier: Tier) -> str | None:
        """Return a warning if it has no exact price for this tier, or else `None`."""
        return self.quote(_ANY_USAGE, None, {"tier": tier}).caveat

    @property
    def is_free(self) -> bool:
        """Whether it was given a price of 0, or OpenRouter's name for it says so."""
        return self.price.is_free if self.price is not None else self.name.endswith(":free")

    @property
    def has_price(self) -> bool:
        """Whether it was given a price, or a list has one."""
        return self.cost(_ANY_USAGE) is not None

    @property
    def asked_tier(self) -> Tier:
        """The service tier that its options ask for, as a request field and its value."""
        return tier_in(self.options) or STANDARD
