"""Rules from a name or a YAML file, ours or the original's `config.yml`."""

from __future__ import annotations

from collections import Counter
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, Field, ValidationError

from santoto.files import YamlFile, field_name, problems, read_yaml
from santoto.stand.names import Ingredient, Product
from santoto.stand.rules import (
    RELEASED,
    Amount,
    Data,
    Elasticity,
    Headcount,
    Market,
    Noise,
    Positive,
    Rules,
    Turn,
    Turns,
    adding_up_to_one,
    released,
)
from santoto.types import Json

RulesLike = Rules | str | Path | Json


def as_rules(rules: RulesLike) -> Rules:
    """Rules from a released name, a YAML file, a mapping of changes, or as they are."""
    if isinstance(rules, list | tuple):
        if len(rules) != 1:
            raise ValueError(f"rules is one set of rules here, not a list of {len(rules)}.")
        return as_rules(rules[0])
    if isinstance(rules, Rules):
        return rules.undrawn
    if isinstance(rules, dict):
        try:
            return Rules.model_validate(rules)
        except ValidationError as error:
            faults = "; ".join(f"{field_name(at)}: {why}" for at, why in problems(error))
            raise ValueError(f"In the rules, {faults.removeprefix(': ')}") from None
    if isinstance(rules, str) and rules in RELEASED:
        return released(rules)
    if not isinstance(rules, str | Path) or not (Path(rules).suffix or Path(rules).exists()):
        raise ValueError(f"Unknown rules {rules!r:.80}. Use {', '.join(RELEASED)} or a YAML file.")
    file = read_yaml(rules)
    return _from_original(file) if file.data.keys() & _ONLY_IN_ORIGINAL else file.as_model(Rules)


# The original's file. Each field has our name, and the original's as its alias.


class _Opening(Data):
    cash: Amount | None = None
    stock: dict[Ingredient, Amount] | None = None
    prices: dict[Product, Amount] | None = None


class _Segment(Data):
    from_turn: Turn
    to_turn: Turn
    profile_probs: Annotated[dict[str, Amount], AfterValidator(adding_up_to_one)]


class _Demand(Data):
    rival_prices: dict[Product, Positive] | None = Field(None, alias="price_ref")
    noise: Noise | None = Field(None, alias="noise_std")
    market: Market | None = Field(None, alias="customers_curve")
    elasticity: Elasticity | None = Field(None, alias="elasticity_customers")
    never_used: Any = Field(None, alias="elasticity")
    order_profiles: dict[str, dict[Product, Annotated[int, Field(ge=0, le=20)]]] = {}
    order_mix_segments: list[_Segment] = []


class _Config(Data):
    turns: Turns | None = Field(None, alias="num_turns")
    trip_turns: Turns | None = Field(None, alias="lead_time")
    workers: Headcount | None = Field(None, alias="num_workers")
    carry_kg: Positive | None = Field(None, alias="worker_max_carry_weight")
    weights: dict[Ingredient, Amount] | None = Field(None, alias="ingredient_weights")
    costs: dict[Ingredient, Amount] | None = None
    recipes: dict[Product, dict[Ingredient, Amount]] | None = None
    seed: Any = None  # here a seed belongs to a run, not to the rules
    initial: _Opening = _Opening()
    demand: _Demand = _Demand.model_validate({})


_ONLY_IN_ORIGINAL = {"initial", "demand"} | {each.alias for each in _Config.model_fields.values()}


def _from_original(file: YamlFile) -> Rules:
    config = file.as_model(_Config)
    fields: Json = {}
    for part in (config, config.initial, config.demand):
        fields |= part.model_dump(include=set(Rules.model_fields), exclude_none=True)
    mix = _mix(file, config.demand)
    return Rules.model_validate(fields | {"mix": mix} if mix else fields)


def _mix(file: YamlFile, demand: _Demand) -> list[Json]:
    mix, next_turn = [], 0
    for index, segment in enumerate(demand.order_mix_segments):
        at = ("demand", "order_mix_segments", index)
        if segment.from_turn != next_turn:
            raise file.error(((*at, "from_turn"), f"must be {next_turn}, leaving no gap"))
        if segment.to_turn < segment.from_turn:
            raise file.error(((*at, "to_turn"), "is before from_turn"))
        shares: dict[str, float] = {}
        for profile, share in segment.profile_probs.items():
            order = "+".join(Counter(demand.order_profiles.get(profile)).elements())
            if not order:
                raise file.error(((*at, "profile_probs", profile), "is no order in order_profiles"))
            shares[order] = shares.get(order, 0) + share
        mix.append({"from_turn": segment.from_turn, "shares": shares})
        next_turn = segment.to_turn + 1
    return mix
