"""What tokens cost, in US dollars."""

from __future__ import annotations

from functools import cache
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from santoto.types import Json

PerMillion = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class Price(BaseModel):
    """A user's own price. Cache reads and writes cost the same as input unless given."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    input: PerMillion
    output: PerMillion
    cached: PerMillion | None = None
    cache_write: PerMillion | None = None

    @classmethod
    def of(cls, given: Any) -> Price:
        """From a mapping, or 0 for a model that is free."""
        try:
            return cls(input=0, output=0) if given == 0 else cls.model_validate(given)
        except ValidationError:
            raise ValueError(
                'price is 0, or dollars per million tokens such as {"input": 2, "output": 10}, '
                f'with "cached" and "cache_write" if they differ; not {given!r}.'
            ) from None

    @property
    def is_free(self) -> bool:
        """Whether no use of it costs anything."""
        return not (self.input or self.output or self.cached or self.cache_write)

    def cost(self, usage: Json) -> float:
        """Dollars for one request."""
        read, written = usage.get("tokens_cached") or 0, usage.get("tokens_cache_write") or 0
        per_million = (
            (usage["tokens_in"] - read - written) * self.input
            + read * (self.input if self.cached is None else self.cached)
            + written * (self.input if self.cache_write is None else self.cache_write)
            + usage["tokens_out"] * self.output
        )
        return float(per_million / 1e6)


@cache
def _listed(price_list: str, model: str) -> Any:
    """A model's entry in genai-prices, which is slow to search for; None if it has none."""
    from genai_prices import Usage, calc_price

    try:
        return calc_price(Usage(input_tokens=1), model, provider_id=price_list)
    except LookupError:
        return None


def list_cost(price_list: str | None, model: str | None, usage: Json) -> float | None:
    """Dollars at the prices that genai-prices ships; it does not go online."""
    listed = _listed(price_list, model) if price_list and model else None
    if listed is None:
        return None
    from genai_prices import Usage

    tokens = Usage(
        input_tokens=usage["tokens_in"],
        output_tokens=usage["tokens_out"],
        cache_read_tokens=usage.get("tokens_cached") or None,
        cache_write_tokens=usage.get("tokens_cache_write") or None,
        cache_write_1h_tokens=usage.get("tokens_cache_write_1h") or None,
    )
    try:
        return float(listed.model.calc_price(tokens, listed.provider).total_price)
    except ValueError:  # counts that contradict each other
        return None
