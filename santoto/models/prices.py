"""Token counts, from responses in which anything may be wrong, and what they cost in US dollars."""

from __future__ import annotations

import re
from contextlib import suppress
from functools import cache, lru_cache
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from santoto.types import Json

Usage = dict[str, int | None]
LARGEST_AMOUNT = 1e12
TICKS_PER_DOLLAR = 1e10  # xAI's unit


def dig(data: Any, *path: str) -> Any:
    """A nested field of a response, or None."""
    for name in path:
        data = data.get(name) if isinstance(data, dict) else None
    return data


def amount(reported: Any) -> float | None:
    """A count or a cost; one that makes no sense is unknown."""
    with suppress(TypeError, ValueError, OverflowError):
        if 0 <= float(reported) < LARGEST_AMOUNT and not isinstance(reported, bool):
            return float(reported)
    return None


def added(first: Any, *others: Any) -> float | None:
    """A count with others that a provider may leave out. One that makes no sense spoils the sum."""
    amounts = [amount(first), *(amount(other) for other in others if other is not None)]
    return None if None in amounts else sum(each or 0 for each in amounts)


def counted(tokens_in: Any, tokens_out: Any, total: Any = None, **parts: Any) -> Usage:
    """Counts in which cached tokens are part of `tokens_in`, and reasoning of `tokens_out`."""
    given = {"tokens_in": tokens_in, "tokens_out": tokens_out, "total": total} | parts
    usage = {
        name: None if (n := amount(count)) is None else round(n) for name, count in given.items()
    }
    everything, read, written = usage.pop("total"), usage["tokens_in"], usage["tokens_out"]
    cache = (usage.get("tokens_cached") or 0) + (usage.get("tokens_cache_write") or 0)
    reasoning = usage.get("tokens_reasoning") or 0
    beside = (everything or 0) - (read or 0) - (written or 0)
    # A gateway that counts as Anthropic does: it shows in the cache's size, or in the total.
    if read is not None and (cache > read or cache == beside != reasoning):
        usage["tokens_in"] = read = read + cache
    if not read:  # every request has a prompt, so these counts were never filled in
        return dict.fromkeys(usage) | {"tokens_out": written or None}
    if written is not None:
        # Some servers count reasoning beside the completion, which shows in the total or its size.
        usage["tokens_out"] = max(
            written + reasoning if reasoning > written else written, (everything or 0) - read
        )
    return usage


@lru_cache(maxsize=2048)  # a history is measured again with each request
def fewest_tokens(text: str) -> int:
    """What no tokenizer counts less than: nearly one token for each word, even a short one.

    >>> fewest_tokens("We sell bread and cider to people in the square. " * 100)
    850
    """
    return int(min(0.85 * len(re.findall(r"\w+", text)), len(text) / 5))


def stated_cost(usage: Any) -> float | None:
    """What a server says it billed. With the user's own key upstream, that is only its fee."""
    own = (
        amount(dig(usage, "cost"))
        or amount(dig(usage, "cost", "total_cost"))
        or amount(dig(usage, "estimated_cost"))
        or (amount(dig(usage, "cost_in_usd_ticks")) or 0) / TICKS_PER_DOLLAR
    )
    upstream = amount(dig(usage, "cost_details", "upstream_inference_cost"))
    if dig(usage, "is_byok") or (upstream or 0) > own:
        return upstream and upstream + own
    return own


# A way of being served that has its own price, as the field and value that ask for it.
Tier = tuple[str, str]
STANDARD: Tier = ("service_tier", "default")
_STANDARD_NAMES = ("default", "standard", "auto", "on_demand", "standard_only")
_CHEAPER_NAMES = ("flex", "batch", "offpeak")
DEAREST_TIER = 3  # times the standard price: the most that any listed tier costs
# Times the price of input. Anthropic and OpenAI charge these wherever they count cache writes.
CACHE_WRITE, LONG_CACHE_WRITE = 1.25, 2  # long is an hour at Anthropic, and 12 at OpenAI
REGIONAL = 1.1  # times the price, at Anthropic, for inference that is kept in one region
LEAST_PRICE = 0.001  # any price for a million tokens is above this, and any for one token below
UNLISTED_TIER = "no price is known for the {} tier, so its cost is put high"
FIXED_REGION = f"it was served in a fixed region, so {REGIONAL - 1:.0%} is added to its cost"

PerMillion = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class Price(BaseModel):
    """A user's own price. Unless given, cache reads cost as much as input, and writes more."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    input: PerMillion
    output: PerMillion
    cached: PerMillion | None = None
    cache_write: PerMillion | None = None

    @classmethod
    def of(cls, given: Any) -> Price:
        """From a mapping, or 0 for a model that is free."""
        is_zero = given == 0 and given is not False
        try:
            price = cls(input=0, output=0) if is_zero else cls.model_validate(given)
        except ValidationError:
            raise ValueError(
                'price is 0, or dollars per million tokens such as {"input": 2, "output": 10}, '
                f'with "cached" and "cache_write" if they differ; not {given!r}.'
            ) from None
        if 0 < max(price.input, price.output) < LEAST_PRICE:
            raise ValueError(
                f"price is in dollars per million tokens, but {given!r} looks like dollars per "
                "token. Multiply it by 1,000,000."
            )
        return price

    @property
    def is_free(self) -> bool:
        """Whether no use of it costs anything."""
        return not (self.input or self.output or self.cached or self.cache_write)

    def cost(self, usage: Json) -> float:
        """Dollars for one request."""
        read, written = usage.get("tokens_cached") or 0, usage.get("tokens_cache_write") or 0
        long = usage.get("tokens_cache_write_1h") or usage.get("tokens_cache_write_12h") or 0
        long = min(long, written)
        write = self.input * CACHE_WRITE if self.cache_write is None else self.cache_write
        per_million = (
            max(usage["tokens_in"] - read - written, 0) * self.input
            + read * (self.input if self.cached is None else self.cached)
            + (written - long) * write
            + long * max(write, self.input * LONG_CACHE_WRITE)
            + usage["tokens_out"] * self.output
        )
        return float(per_million / 1e6)


def tier_in(fields: Any) -> Tier | None:
    """The tier that a request's options or a response name, if they name one."""
    if not isinstance(fields, dict):
        return None
    if fields.get("speed") == "fast":
        return "speed", "fast"
    name = str(fields.get("service_tier") or "unspecified").lower()[:40]
    if name == "unspecified":
        return None
    return STANDARD if name in _STANDARD_NAMES else ("service_tier", name)


def _dearness(tier: Tier) -> float:
    """What a tier may cost against the standard one, where no price of its own is known."""
    if tier == STANDARD:
        return 1
    return 0.5 if tier[1] in _CHEAPER_NAMES else DEAREST_TIER


@cache  # since the search is slow
def listed(price_list: str | None, model: str | None) -> Any:
    """A model's entry in the lists that genai-prices ships, or None. It does not go online."""
    if not (price_list and model):
        return None
    from genai_prices import Usage, calc_price

    try:
        return calc_price(Usage(input_tokens=1), model, provider_id=price_list)
    except LookupError:
        return None


class Quote(NamedTuple):
    """What one request costs, if that is known."""

    dollars: float | None = None
    caveat: str | None = None


def quote(prices: Any, usage: Json, options: Json, served: Json) -> Quote:
    """Price a request by a `Price` or a `listed` entry, at the tier and region that `served` has.

    Where that names no tier, it is the dearer of the standard one and the one in `options`.
    """
    if prices is None or usage.get("tokens_in") is None or usage.get("tokens_out") is None:
        return Quote()
    usage, asked = _with_asked_cache_life(usage, options), tier_in(options) or STANDARD
    named = served.get("tier") and tuple(served["tier"])
    tier = named or max(STANDARD, asked, key=_dearness)
    dollars: float | None
    if isinstance(prices, Price):  # which is for the tier that was asked for
        dollars, margin = prices.cost(usage), max(_dearness(named or asked) / _dearness(asked), 1)
        is_exact = margin == 1
    else:  # which silently gives the standard price for a tier that it lacks
        variants = prices.model.price_variants or []
        is_exact = tier == STANDARD or any(each.when == dict([tier]) for each in variants)
        dollars = _list_cost(prices, usage, tier)
        margin = 1 if is_exact else max(_dearness(tier), 1)
    if dollars is None:
        return Quote()
    caveats = [] if is_exact else [UNLISTED_TIER.format(tier[1])]
    if served.get("regional"):
        margin *= REGIONAL
        caveats.append(FIXED_REGION)
    return Quote(dollars * margin, "; ".join(caveats) or None)


def _with_asked_cache_life(usage: Json, options: Json) -> Json:
    """Unless a reply says how long its cache writes last, they last as long as was asked."""
    for option, life in (("cache_control", "1h"), ("prompt_cache_options", "12h")):
        name = f"tokens_cache_write_{life}"
        if dig(options, option, "ttl") == life and usage.get(name) is None:
            return {**usage, name: usage.get("tokens_cache_write")}
    return usage


def _list_cost(entry: Any, usage: Json, tier: Tier) -> float | None:
    from genai_prices import Usage

    tokens = Usage(
        input_tokens=usage["tokens_in"],
        output_tokens=usage["tokens_out"],
        cache_read_tokens=usage.get("tokens_cached") or None,
        cache_write_tokens=usage.get("tokens_cache_write") or None,
        cache_write_1h_tokens=usage.get("tokens_cache_write_1h") or None,
    )
    try:
        found = entry.model.calc_price(tokens, entry.provider, price_context=dict([tier]))
    except ValueError:  # counts that contradict each other
        return None
    dollars = float(found.total_price)
    if long := usage.get("tokens_cache_write_12h"):  # which the list prices as ordinary writes
        fresh = _list_cost(entry, {"tokens_in": usage["tokens_in"], "tokens_out": 0}, tier) or 0
        dollars += long / usage["tokens_in"] * fresh * (LONG_CACHE_WRITE - CACHE_WRITE)
    return dollars
