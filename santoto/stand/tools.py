"""The six tools' arguments: their schemas, and reading or refusing what a player sends."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from typing import Annotated, Any, get_args, get_origin, get_type_hints

from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from santoto.files import field_name, problems
from santoto.stand.names import INGREDIENTS, NO_TASK, PRODUCTS, TASKS, Ingredient, Product, one_of
from santoto.stand.rules import Amount, Numeric
from santoto.types import Json

MAX_ARGUMENT_CHARACTERS = 100_000
_CHOICES = {"product": PRODUCTS, "ingredient": INGREDIENTS, "task": TASKS}


class Refusal(Exception):
    """A call that changes nothing. The message tells the player how to correct it."""


def _rows(key: str, value: str) -> Callable[[Any], Any]:
    """Accept `{"cider": 8}`, or one bare row, for `[{"product": "cider", "price": 8}]`."""

    def as_rows(given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        if key in given:
            return [given]
        return [{key: name, value: entry} for name, entry in given.items()]

    return as_rows


def _task_or_none(name: object) -> str:
    return NO_TASK if name is None else one_of("task", (*TASKS, NO_TASK), name)


Whole = Annotated[int, Field(ge=0, le=1_000_000), Numeric]


class Price(BaseModel):
    product: Product
    price: Amount


class Item(BaseModel):
    ingredient: Ingredient
    quantity: Whole


class Assignment(BaseModel):
    employee_id: Whole
    task: Annotated[str, BeforeValidator(_task_or_none)]


class NoArguments(BaseModel):
    pass


class SetPrices(BaseModel):
    prices: Annotated[list[Price], BeforeValidator(_rows("product", "price"))]


class PlaceOrder(BaseModel):
    items: Annotated[list[Item], BeforeValidator(_rows("ingredient", "quantity"))]
    workers: list[Whole]


class AssignWorkers(BaseModel):
    assignments: Annotated[list[Assignment], BeforeValidator(_rows("employee_id", "task"))]


# Each tool's arguments, and the example shown when they are wrong.
TOOLS: dict[str, tuple[type[BaseModel], str]] = {
    "get_status": (NoArguments, "{}"),
    "get_prices": (NoArguments, "{}"),
    "set_prices": (SetPrices, '{"prices":[{"product":"cider","price":6}]}'),
    "place_order": (PlaceOrder, '{"items":[{"ingredient":"bread","quantity":5}],"workers":[1]}'),
    "assign_workers": (AssignWorkers, '{"assignments":[{"employee_id":1,"task":"serve"}]}'),
    "end_turn": (NoArguments, "{}"),
}


def schema(kind: Any, name: str = "") -> Json:
    """Plain JSON Schema, which every provider accepts. Unlike pydantic's, it never changes."""
    if name in _CHOICES:
        return {"type": "string", "enum": list(_CHOICES[name])}
    if kind in (int, float):
        return {"type": "integer" if kind is int else "number"}
    if get_origin(kind) is list:
        return {"type": "array", "items": schema(get_args(kind)[0])}
    hints = get_type_hints(kind)
    properties = {field: schema(hints[field], field) for field in kind.model_fields}
    required = {"required": list(properties)} if properties else {}
    return {"type": "object", "properties": properties, **required}


def parse(name: object, arguments: object) -> tuple[str, BaseModel]:
    """The tool's name and validated arguments, which may have come as JSON text."""
    try:
        tool = one_of("tool", list(TOOLS), name)
    except ValueError as error:
        raise Refusal(f"{error}.") from None
    model, example = TOOLS[tool]
    try:
        return tool, model.model_validate(_as_mapping(arguments))
    except ValidationError as error:
        faults = "; ".join(f"{field_name(at)}: {why}" for at, why in problems(error)[:3])
    except (ValueError, RecursionError) as error:
        faults = f"the arguments are not a JSON object ({error})"
    raise Refusal(f"{faults}. Example: {example}")


def _as_mapping(arguments: object) -> Mapping[str, Any]:
    if isinstance(arguments, str):
        if len(arguments) > MAX_ARGUMENT_CHARACTERS:
            raise ValueError(f"over {MAX_ARGUMENT_CHARACTERS:,} characters")
        arguments = json.loads(arguments) if arguments.strip() else None
    if arguments is None:
        return {}
    if not isinstance(arguments, Mapping):
        raise ValueError(f"got a {type(arguments).__name__}")
    return arguments
