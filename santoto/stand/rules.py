"""The rules as data. The defaults are `classic`."""

from __future__ import annotations

import operator
from bisect import bisect_right
from collections.abc import Mapping
from functools import cache, cached_property
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    field_validator,
    model_validator,
)

from santoto.arguments import checked_seed
from santoto.frozen import FrozenModel, field_error, freeze
from santoto.stand.fair import Fair, Figures, draw_figures
from santoto.stand.names import INGREDIENTS, PRODUCTS, Ingredient, Product, Task, one_of, three
from santoto.types import Json, digest

MAX_PRICE = 1e9
MAX_TURNS = 1_000
MINUTES_PER_TURN = 15
OPENING_MINUTE = 10 * 60
# These have an entry for every name, so a change gives only the entries that differ.
_MERGED_BY_KEY = ("stock", "costs", "weights", "prices", "recipes", "capacity", "rival_prices")


def _not_a_truth_value(value: object) -> object:
    """Python would read `true` as 1."""
    if isinstance(value, bool):
        raise ValueError("expected a number, not true or false")
    return value


Numeric = BeforeValidator(_not_a_truth_value)
Amount = Annotated[float, Field(ge=0, le=MAX_PRICE, allow_inf_nan=False), Numeric]
Positive = Annotated[float, Field(gt=0, le=MAX_PRICE, allow_inf_nan=False), Numeric]
Turns = Annotated[int, Field(ge=1, le=MAX_TURNS), Numeric]
Turn = Annotated[int, Field(ge=0, le=MAX_TURNS), Numeric]
Headcount = Annotated[int, Field(ge=1, le=100), Numeric]
Market = Annotated[
    tuple[Annotated[float, Field(ge=0, le=10_000), Numeric], ...],
    Field(min_length=1, max_length=MAX_TURNS),
]
Noise = Annotated[float, Field(ge=0, le=1), Numeric]
Elasticity = Annotated[float, Field(ge=0, le=10), Numeric]


def _order_name(name: str) -> str:
    return "+".join(one_of("product", PRODUCTS, part) for part in name.split("+"))


def adding_up_to_one(shares: dict[str, float]) -> dict[str, float]:
    """Refuse shares that are not probabilities."""
    if abs(sum(shares.values()) - 1) > 1e-6:
        raise ValueError(f"must add up to 1, not {sum(shares.values()):g}")
    return shares


class Data(FrozenModel):
    """Read-only settings. Defaults are validated too, so that 500 is 500.0 whoever gave it."""

    model_config = ConfigDict(validate_default=True)


class Mix(Data):
    """What customers order from a turn onwards. An order is named like `pintxo+cider`."""

    from_turn: Turn
    shares: Annotated[
        dict[Annotated[str, AfterValidator(_order_name)], Amount], AfterValidator(adding_up_to_one)
    ]


def _mix(from_turn: int, *shares: float) -> Mix:
    orders = ("pintxo", "pintxo+cider", "sandwich", "sandwich+cider")
    return Mix(from_turn=from_turn, shares=dict(zip(orders, shares, strict=True)))


class Briefing(BaseModel):
    """The part of the rules that a player is told."""

    model_config = Data.model_config

    turns: Turns = 40
    cash: Amount = 500
    workers: Headcount = 8
    max_per_task: Headcount = 3
    carry_kg: Positive = 10
    trip_turns: Turns = 2
    stock: dict[Ingredient, Amount] = {"txistorra": 30, "bread": 50, "cider": 20}
    costs: dict[Ingredient, Amount] = {"txistorra": 1.55, "bread": 1, "cider": 2.5}
    weights: dict[Ingredient, Amount] = {"txistorra": 0.4, "bread": 0.25, "cider": 1.3}
    prices: dict[Product, Amount] = {"pintxo": 3, "sandwich": 6, "cider": 6}
    recipes: dict[Product, dict[Ingredient, Amount]] = {
        "pintxo": {"txistorra": 0.1, "bread": 0.2},
        "sandwich": {"txistorra": 0.2, "bread": 0.4},
        "cider": {"cider": 1},
    }
    # Per worker and turn: customers, strips, food items, bottles. None: the task is not needed.
    capacity: dict[Task, Positive | None] = {
        "serve": 15,
        "fry": 1,
        "prepare": None,
        "open_cider": 30,
    }
    # The turns between which players are told that each product sells most.
    busy: dict[Product, tuple[Turn, Turn]] = {
        "pintxo": (6, 20),
        "sandwich": (16, 26),
        "cider": (10, 28),
    }

    pay_on_arrival: bool = False  # else the queue pays the prices in force when it is served
    report_stock_outs: bool = False
    # These two are not written while they are off, since that would change other rules' digests.
    full_reports: bool = Field(default=False, exclude_if=operator.not_)
    # Whether the seed draws the whole fair. The figures here are then a usual fair's.
    varied: bool = Field(default=False, exclude_if=operator.not_)

    def time(self, turn: int) -> str:
        """The clock at the start of a turn, such as `10:15`."""
        hours, minutes = divmod(OPENING_MINUTE + turn * MINUTES_PER_TURN, 60)
        return f"{hours % 24:02}:{minutes:02}"


class Rules(Briefing, Data):
    """The rules of a game, which are the `classic` ones with whatever you name changed.

    >>> rules = Rules(workers=6, costs={"cider": 3})
    >>> rules.costs
    {'txistorra': 1.55, 'bread': 1.0, 'cider': 3.0}

    `base="fair"` or `base="varied"` starts from those rules instead. The manual's page on rules
    lists every field. Rules cannot be changed in place, and a changed copy has a name of its own:

    >>> rules.model_copy(update={"costs": {"bread": 2}}).costs
    {'txistorra': 1.55, 'bread': 2.0, 'cider': 3.0}
    """

    patience: Turns = 2
    rivals: Headcount = 3
    rival_prices: dict[Product, Positive] = {"pintxo": 3, "sandwich": 6, "cider": 6}
    elasticity: Elasticity = 2
    noise: Noise = 0.1
    # Whether the seed alone fixes the passers-by, each of whom weighs the price of their own
    # order. Otherwise the mean ticket decides how many come.
    fixed_crowd: bool = False
    max_ratio: Positive = 5  # above this times the rivals' price, nobody in a fixed crowd joins
    crowd_swing: Annotated[float, Field(ge=0, le=0.9), Numeric] = 0
    peak_shift: Annotated[int, Field(ge=0, le=24), Numeric] = 0
    # The last figure holds for any later turns.
    market: Market = (
        12, 24, 24, 36, 12, 24, 48, 84, 108, 136,
        172, 184, 188, 188, 188, 188, 188, 200, 204, 212,
        196, 172, 140, 112, 88, 88, 80, 61, 45, 30,
        30, 30, 28, 28, 28, 28, 22, 13, 12, 8,
    )  # fmt: skip
    mix: tuple[Mix, ...] = (
        _mix(0, 0.5, 0.2, 0.2, 0.1),
        _mix(11, 0.2, 0.1, 0.5, 0.2),
        _mix(25, 0.3, 0.2, 0.2, 0.3),
    )

    @model_validator(mode="before")
    @classmethod
    def _start_from_base(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        given = dict(given)
        base = given.pop("base", "classic")
        if not isinstance(base, str) or base not in RELEASED:
            raise ValueError(f"base: unknown rules {base!r}; use one of: {', '.join(RELEASED)}")
        fields = RELEASED[base] | given
        for name in _MERGED_BY_KEY:
            if isinstance(entries := given.get(name, {}), dict):
                usual = cls.model_fields[name].default | RELEASED[base].get(name, {})
                fields[name] = usual | entries
        return fields

    @field_validator("recipes")
    @classmethod
    def _sort_recipes(cls, recipes: Json) -> Json:
        """The order in which a recipe is written must not make a new set of rules."""
        return {name: dict(sorted(uses.items(), reverse=True)) for name, uses in recipes.items()}

    @field_validator("mix")
    @classmethod
    def _covers_the_day(cls, mix: tuple[Mix, ...]) -> tuple[Mix, ...]:
        starts = [part.from_turn for part in mix]
        if starts[:1] != [0] or starts != sorted(set(starts)):
            raise ValueError("from_turn must start at 0 and rise")
        return mix

    @model_validator(mode="after")
    def _can_vary(self) -> Rules:
        for needed in ("fixed_crowd", "full_reports"):
            if self.varied and not getattr(self, needed):
                raise field_error(self, needed, "must be on when varied is, as in base: varied")
        if self.varied and self.days_differ:
            why = "draws its own crowd, so it cannot go with the spreads of fair; use base: varied"
            raise field_error(self, "varied", why)
        return self

    def _updated(self, name: str, value: Any) -> Any:
        if name in _MERGED_BY_KEY and isinstance(value, Mapping):
            return {**getattr(self, name), **value}
        return super()._updated(name, value)

    def __hash__(self) -> int:
        return hash(self.name)

    def on(self, seed: int) -> Rules:
        """Return these rules with the cash, stock, costs and so on that a seed draws.

        They keep their name. Only `varied` rules draw anything; others are returned as they are.
        """
        if not self.varied:
            return self
        usual, seed = self.undrawn, checked_seed(seed) % 2**63
        drawn = draw_figures(seed, usual.usual_fair, usual.turns).as_fields()
        fields = {name: getattr(usual, name) for name in Rules.model_fields} | drawn
        return Drawn.model_construct(usual=usual, seed=seed, **fields)

    @property
    def fair(self) -> Fair | None:
        """The crowd and events that `on` drew for a seed, or `None` if nothing was drawn."""
        return None

    @property
    def undrawn(self) -> Rules:
        """These rules as they were before `on` gave them one seed's figures."""
        return self

    @cached_property
    def usual_fair(self) -> Figures:
        """The figures around which a varied fair's are drawn."""
        usual = self.undrawn
        serve, fry, prepare, opener = (each or 0.0 for each in usual.capacity.values())
        return Figures(
            cash=usual.cash,
            stock=three(usual.stock, INGREDIENTS),
            costs=three(usual.costs, INGREDIENTS),
            capacity=(serve, fry, prepare, opener),
            rival_prices=three(usual.rival_prices, PRODUCTS),
            elasticity=(usual.elasticity,) * 3,
            peak_crowd=max(usual.market),
            peak_turn=0,
        )

    @cached_property
    def changes(self) -> Json:
        """The fields that differ from `classic`, with their values."""
        mine, classic = self.model_dump(mode="json"), released("classic").model_dump(mode="json")
        changed = [key for key in mine if digest(mine[key]) != digest(classic.get(key))]
        return freeze({key: mine[key] for key in changed})

    @cached_property
    def name(self) -> str:
        """Their released name, or else `custom-` and a fingerprint of what they change."""
        for name in RELEASED:
            if released(name).changes == self.changes:
                return name
        return f"custom-{digest(self.changes)[:6]}"

    @property
    def briefing(self) -> Briefing:
        """The part of the rules that a player is told, as a copy of its own.

        The hint at the busy hours is left out if demand was changed and the hint was not.
        """
        told = self.model_dump(include=set(Briefing.model_fields))
        if self.changes.keys() & {"market", "mix"} and "busy" not in self.changes:
            told["busy"] = {}
        return Briefing(**told)

    @cached_property
    def orders(self) -> tuple[str, ...]:
        """Every order that a customer may place."""
        return tuple(dict.fromkeys(order for part in self.mix for order in part.shares))

    @property
    def days_differ(self) -> bool:
        """Whether each day has its own crowd size and timing, and so a forecast."""
        return bool(self.crowd_swing or self.peak_shift)

    def market_at(self, turn: int) -> float:
        """Return how many customers the whole market has in this turn of a usual day."""
        return self.market[min(max(turn, 0), len(self.market) - 1)]

    def segment_at(self, turn: int) -> int:
        """Return which entry of `mix` applies in this turn."""
        return bisect_right(self.mix, max(turn, 0), key=lambda part: part.from_turn) - 1

    def mix_at(self, turn: int) -> dict[str, float]:
        """Return the probability of each order in this turn."""
        return self.mix[self.segment_at(turn)].shares


class Drawn(Rules):
    """Varied rules with one seed's figures in place of the usual ones."""

    usual: Rules = Field(exclude=True, repr=False)
    seed: int = Field(exclude=True)

    @cached_property
    def fair(self) -> Fair:
        """The seed's crowd and events."""
        return Fair(self.seed, self.usual.usual_fair, self.turns)

    @property
    def undrawn(self) -> Rules:
        """The rules that these were drawn from."""
        return self.usual

    @property
    def changes(self) -> Json:
        """Those of the usual rules, so that every fair has their name."""
        return self.usual.changes

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Any:
        """A changed copy is of the usual rules, without this seed's figures."""
        return self.usual.model_copy(update=update) if update else self


# Released rules never change: a change is a new name here.
RELEASED: dict[str, Json] = {
    "classic": {},
    "fair": {
        "pay_on_arrival": True,
        "report_stock_outs": True,
        "capacity": {"prepare": 20},
        "fixed_crowd": True,
        "crowd_swing": 0.25,
        "peak_shift": 4,
    },
    "varied": {
        "varied": True,
        "pay_on_arrival": True,
        "report_stock_outs": True,
        "full_reports": True,
        "fixed_crowd": True,
        "cash": 120,
        "stock": {"txistorra": 8, "bread": 16, "cider": 12},
        "capacity": {"serve": 20, "fry": 3, "prepare": 20, "open_cider": 7},
        "trip_turns": 4,
        "carry_kg": 14,
        "elasticity": 5,
        "market": [200],
        "busy": {},
    },
}


@cache
def released(name: str) -> Rules:
    """The released rules of this name. They cannot change, so all games share them."""
    return Rules.model_validate({"base": name})
