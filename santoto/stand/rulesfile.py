"""Rules from a name or a YAML file, ours or the original's `config.yml`."""

from __future__ import annotations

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
    only_in_original = _OriginalConfig.model_fields.keys() - Rules.model_fields.keys() - {"seed"}
    if file.data.keys() & only_in_original:
        return _from_original(file)
    return file.as_model(Rules)


class _Opening(Data):
    cash: Amount | None = None
    stock: dict[Ingredient, Amount] | None = None
    prices: dict[Product, Amount] | None = None


class _Segment(Data):
    from_turn: Turn
    to_turn: Turn
    profile_probs: Annotated[dict[str, Amount], AfterValidator(adding_up_to_one)]


class _Demand(Data):
    price_ref: dict[Product, Positive] | None = None
    elasticity: Any = None  # the original reads it and never uses it
    noise_std: Noise | None = None
    customers_curve: Market | None = None
    elasticity_customers: Elasticity | None = None
    order_profiles: dict[str, dict[Product, Annotated[int, Field(ge=0, le=20)]]] = {}
    order_mix_segments: list[_Segment] = []


class _OriginalConfig(Data):
    """The original's file, checked under its own field names."""

    num_turns: Turns | None = None
    lead_time: Turns | None = None
    seed: Any = None  # here a seed belongs to a run, not to the rules
    initial: _Opening = _Opening()
    costs: dict[Ingredient, Amount] | None = None
    ingredient_weights: dict[Ingredient, Amount] | None = None
    worker_max_carry_weight: Positive | None = None
    num_workers: Headcount | None = None
    recipes: dict[Product, dict[Ingredient, Amount]] | None = None
    demand: _Demand = _Demand()


def _from_original(file: YamlFile) -> Rules:
    config = file.as_model(_OriginalConfig)
    demand = config.demand
    fields = config.initial.model_dump() | {
        "turns": config.num_turns,
        "trip_turns": config.lead_time,
        "costs": config.costs,
        "weights": config.ingredient_weights,
        "carry_kg": config.worker_max_carry_weight,
        "workers": config.num_workers,
        "recipes": config.recipes,
        "rival_prices": demand.price_ref,
        "noise": demand.noise_std,
        "market": demand.customers_curve,
        "elasticity": demand.elasticity_customers,
        "mix": _mix(file, demand) or None,
    }
    given = {name: value for name, value in fields.items() if value is not None}
    try:
        return Rules.model_validate(given)
    except ValidationError as error:  # all else was checked above
        raise file.error((("demand", "order_profiles"), problems(error)[0][1])) from None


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
            if profile not in demand.order_profiles:
                raise file.error(((*at, "profile_probs", profile), "is not in order_profiles"))
            items = demand.order_profiles[profile].items()
            order = "+".join(product for product, count in items for _ in range(count))
            shares[order] = shares.get(order, 0) + share
        mix.append({"from_turn": segment.from_turn, "shares": shares})
        next_turn = segment.to_turn + 1
    return mix
