"""NumPy's `default_rng`, bit for bit, in a form that compiles.

Seeding a real generator takes longer than a whole compiled game. A state is four 64-bit words:
the halves of PCG64's state and increment.
"""

from __future__ import annotations

import json
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, register_jitable

Function = TypeVar("Function")

# Nothing compiled allocates, and counting references to its arrays would take most of the time.
# `_nrt` turns that off. It is private to numba, which has no public way to do so. A call that is
# not inlined copies every field of its tuples.
OPTIONS = {"_nrt": False, "error_model": "numpy", "forceinline": True}
compiled: Callable[[Function], Function] = register_jitable(**OPTIONS)

u64 = np.uint64
State = tuple[Any, Any, Any, Any]

MULTIPLIER_HIGH, MULTIPLIER_LOW = u64(0x2360ED051FC65DA4), u64(0x4385DF649FCCF645)
LOW_HALF = u64(0xFFFFFFFF)
# NumPy's own tables, which it does not expose. Working them out again would round differently.
_ZIGGURAT = json.loads(Path(__file__).with_name("ziggurat.json").read_bytes())
WIDTHS, HEIGHTS = np.array(_ZIGGURAT["widths"]), np.array(_ZIGGURAT["heights"])
LIMITS = np.array(_ZIGGURAT["limits"], u64)
TAIL, TAIL_INVERSE = _ZIGGURAT["tail"], _ZIGGURAT["tail_inverse"]


@intrinsic  # type: ignore[untyped-decorator]
def _high_product(_: Any, left: Any, right: Any) -> Any:
    """The upper 64 bits of a 128-bit product."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        wide = ir.IntType(128)
        product = builder.mul(*(builder.zext(argument, wide) for argument in arguments))
        return builder.trunc(builder.lshr(product, wide(64)), ir.IntType(64))

    return types.uint64(types.uint64, types.uint64), build


@compiled
def _step(state: State) -> State:
    high, low, add_high, add_low = state
    new_low = low * MULTIPLIER_LOW + add_low
    carried = _high_product(low, MULTIPLIER_LOW) + u64(new_low < add_low)
    return (
        high * MULTIPLIER_LOW + low * MULTIPLIER_HIGH + carried + add_high,
        new_low,
        add_high,
        add_low,
    )


@compiled
def _bits(state: State) -> tuple[State, Any]:
    state = _step(state)
    word, turn = state[0] ^ state[1], state[0] >> u64(58)
    return state, (word >> turn) | (word << ((u64(64) - turn) & u64(63)))


@compiled
def uniform(state: State) -> tuple[State, float]:
    """`Generator.random()`."""
    state, bits = _bits(state)
    return state, float(np.int64(bits >> u64(11))) * 2.0**-53


@compiled
def normal(state: State) -> tuple[State, float]:
    """`Generator.standard_normal()`, by the ziggurat method."""
    while True:
        state, bits = _bits(state)
        layer, size = np.int64(bits & u64(0xFF)), (bits >> u64(9)) & u64(0xFFFFFFFFFFFFF)
        value = np.int64(size) * WIDTHS[layer] * (-1 if bits & u64(0x100) else 1)
        if size < LIMITS[layer]:
            return state, value
        while layer == 0:
            state, first = uniform(state)
            state, second = uniform(state)
            beyond = -TAIL_INVERSE * math.log1p(-first)
            if -2 * math.log1p(-second) > beyond * beyond:
                return state, (TAIL + beyond) * (-1 if size & u64(0x100) else 1)
        state, draw = uniform(state)
        height = (HEIGHTS[layer - 1] - HEIGHTS[layer]) * draw + HEIGHTS[layer]
        if height < math.exp(-0.5 * value * value):
            return state, value


@compiled
def _hash(value: Any, constant: Any, multiplier: int) -> tuple[Any, Any]:
    following = (constant * u64(multiplier)) & LOW_HALF
    value = ((value ^ constant) * following) & LOW_HALF
    return value ^ (value >> u64(16)), following


@compiled
def seeded(seed: int, pool: Any) -> State:
    """`default_rng(seed)`, by way of `SeedSequence`. `pool` is room for eight words."""
    constant = u64(0x43B0D7E5)
    for index in range(4):
        word = (u64(seed) >> u64(32 * index)) & LOW_HALF if index < 2 else u64(0)
        pool[index], constant = _hash(word, constant, 0x931E8875)
    for source in range(4):
        for target in range(4):
            if source != target:
                hashed, constant = _hash(pool[source], constant, 0x931E8875)
                mixed = (u64(0xCA01F9DD) * pool[target] - u64(0x4973F715) * hashed) & LOW_HALF
                pool[target] = mixed ^ (mixed >> u64(16))
    constant = u64(0x8B51F9DD)
    for index in range(4):
        low, constant = _hash(pool[2 * index % 4], constant, 0x58F38DED)
        high, constant = _hash(pool[(2 * index + 1) % 4], constant, 0x58F38DED)
        pool[4 + index] = low | (high << u64(32))
    add_high, add_low = (pool[6] << u64(1)) | (pool[7] >> u64(63)), (pool[7] << u64(1)) | u64(1)
    low = add_low + pool[5]
    return _step((add_high + pool[4] + u64(low < add_low), low, add_high, add_low))


@compiled
def for_turn(state: State, turn: int) -> State:
    """A stream of its own for each turn, so that two rollouts stay on the same random numbers."""
    word = u64(turn + 1) * u64(0x9E3779B97F4A7C15)
    word = (word ^ (word >> u64(30))) * u64(0xBF58476D1CE4E5B9)
    return _step((state[0] ^ word, state[1] + word, state[2], state[3]))
