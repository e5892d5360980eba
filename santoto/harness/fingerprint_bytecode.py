"""Bytecode without its docstrings and layout. It differs between versions of Python."""

from __future__ import annotations

import dis
import inspect
import re
from collections.abc import Iterator
from types import CodeType
from typing import Any, NamedTuple

_KIND = (
    inspect.CO_VARARGS
    | inspect.CO_VARKEYWORDS
    | inspect.CO_GENERATOR
    | inspect.CO_COROUTINE
    | inspect.CO_ASYNC_GENERATOR
)
_IDLE = {"NOP", "EXTENDED_ARG", "NOT_TAKEN"}
_GO_TO = {"JUMP_FORWARD", "JUMP_BACKWARD", "JUMP_BACKWARD_NO_INTERRUPT"}
_LAST = {"RETURN_VALUE", "RETURN_CONST", "RAISE_VARARGS", "RERAISE"}
_OPPOSITE = {"POP_JUMP_IF_FALSE": "POP_JUMP_IF_TRUE", "POP_JUMP_IF_NOT_NONE": "POP_JUMP_IF_NONE"}
_JUMPS = frozenset(dis.hasjrel)
_NAMED = frozenset(dis.hasname + dis.haslocal + dis.hasfree)


class _Step(NamedTuple):
    """An instruction, with the offsets that can follow it. A jump or a NOP has no actions."""

    actions: list[Any]
    exits: list[int]


def with_inner(code: CodeType) -> Iterator[CodeType]:
    """Code, and that of the functions and classes inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from with_inner(constant)


def literal(value: object) -> str:
    """A constant as text that is the same in every process."""
    if isinstance(value, CodeType):
        return str([value.co_name, normal_bytecode(value)])
    if isinstance(value, tuple):
        return f"({','.join(map(literal, value))})"
    if isinstance(value, frozenset):
        return f"{{{','.join(sorted(map(literal, value)))}}}"
    return hex(value) if type(value) is int else ascii(value)  # repr refuses very long integers


def normal_bytecode(code: CodeType) -> list[Any]:
    """The signature and instructions, in the order in which they run.

    Line breaks decide where the compiler leaves NOPs and jumps to jumps, so those are followed.
    """
    steps = _steps(code)
    order = [_skip_idle(steps, 0)]
    numbers = {order[0]: 0}
    listing = []
    for offset in order:
        exits = [_skip_idle(steps, target) for target in steps[offset].exits]
        for target in exits:
            if target not in numbers:
                numbers[target] = len(order)
                order.append(target)
        listing.append([steps[offset].actions, [numbers[target] for target in exits]])
    signature = [*inspect.getargs(code), code.co_posonlyargcount, code.co_argcount]
    return [signature, code.co_flags & _KIND, listing]


def _skip_idle(steps: dict[int, _Step], offset: int) -> int:
    passed = set()  # `while True: pass` has nothing else
    while not steps[offset].actions and offset not in passed:
        passed.add(offset)
        offset = steps[offset].exits[0]
    return offset


def _steps(code: CodeType) -> dict[int, _Step]:
    bytecode: Any = dis.Bytecode(code)
    handlers = {at: each for each in bytecode.exception_entries for at in range(*each[:2])}
    instructions = list(bytecode)
    steps = {}
    for this, following in zip(instructions, [*instructions[1:], instructions[0]], strict=True):
        name = re.sub("_FORWARD|_BACKWARD|_BORROW|_CHECK", "", this.opname)
        exits = [] if name in _LAST else [following.offset]
        if this.opname in _GO_TO:
            steps[this.offset] = _Step([], [this.argval])
        elif name in _IDLE or _describes_class(this) or _describes_class(following):
            steps[this.offset] = _Step([], exits)
        elif isinstance(this.argval, tuple) and this.opcode in dis.haslocal:
            # From 3.13, two loads or stores on one line are fused. Odd offsets are free.
            first, second = re.findall("[A-Z]+_FAST", name)
            steps[this.offset] = _Step([first, this.argval[0]], [this.offset + 1])
            steps[this.offset + 1] = _Step([second, this.argval[1]], exits)
        else:
            if this.opcode in _JUMPS:
                exits.append(this.argval)
            if name in _OPPOSITE:
                name, exits = _OPPOSITE[name], exits[::-1]
            actions = [name, _argument(code, this)]
            if (handler := handlers.get(this.offset)) and not name.endswith("_FAST"):
                actions += [handler.depth, handler.lasti]
                exits.append(handler.target)
            steps[this.offset] = _Step(actions, exits)
    return steps


def _describes_class(step: dis.Instruction) -> bool:
    return step.opname == "STORE_NAME" and step.argval in ("__doc__", "__firstlineno__")


def _argument(code: CodeType, step: dis.Instruction) -> object:
    if step.arg is None or step.opcode in _JUMPS:
        return None
    if step.opcode in dis.hasconst:  # by value, since a docstring shifts the numbers
        return literal(code.co_consts[step.arg])
    return step.argrepr if step.opcode in _NAMED else step.arg
