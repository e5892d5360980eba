"""The stand's vocabulary, in English and in the original's Spanish."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Annotated

from pydantic import BeforeValidator

INGREDIENTS = ("txistorra", "bread", "cider")
PRODUCTS = ("pintxo", "sandwich", "cider")
TASKS = ("serve", "fry", "prepare", "open_cider")
NO_TASK = "none"
Three = tuple[float, float, float]  # a figure for each ingredient, or for each product

# What can hold an order up, in the order in which service checks.
STATIONS = ("server", "grill", "preparer", "opener")
CAUSES = STATIONS + INGREDIENTS
STATION_OF = dict(zip(TASKS, STATIONS, strict=True))

SPANISH = {
    "bread": "pan",
    "cider": "sidra",
    "sandwich": "bocadillo",
    "serve": "atender_clientes",
    "fry": "freir_txistorra",
    "prepare": "preparar_pintxos",
    "open_cider": "abrir_sidra",
}
_ENGLISH = {spanish: english for english, spanish in SPANISH.items()} | {
    "comprar": NO_TASK,
    "freír_txistorra": "fry",
}


def three(figures: Mapping[str, float], names: tuple[str, str, str]) -> Three:
    """The figures for the ingredients or the products, in their order."""
    return float(figures[names[0]]), float(figures[names[1]]), float(figures[names[2]])


def portions(order: str) -> list[int]:
    """How many of each product an order such as `pintxo+cider` holds."""
    return [order.split("+").count(product) for product in PRODUCTS]


def english(name: str) -> str:
    """Our spelling of a name given in either language and any letter case."""
    plain = name.strip().lower().replace(" ", "_").replace("-", "_")
    return _ENGLISH.get(plain, plain)


def one_of(kind: str, known: Sequence[str], name: object) -> str:
    """`name` in our spelling, or an error that lists the choices."""
    if isinstance(name, str) and english(name) in known:
        return english(name)
    shown = repr(name[:40]) if isinstance(name, str) else f"of type {type(name).__name__}"
    raise ValueError(f"unknown {kind} {shown}; use one of: {', '.join(known)}")


Ingredient = Annotated[str, BeforeValidator(partial(one_of, "ingredient", INGREDIENTS))]
Product = Annotated[str, BeforeValidator(partial(one_of, "product", PRODUCTS))]
Task = Annotated[str, BeforeValidator(partial(one_of, "task", TASKS))]
