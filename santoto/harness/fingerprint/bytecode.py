"""Compiled code as text, without docstrings and line numbers. It differs between Pythons."""

import dis
import hashlib
import inspect
from bisect import bisect_left
from types import CodeType
from typing import Any

_NAMED = {*dis.hasname, *dis.haslocal, *dis.hasfree}


def with_inner(code: CodeType) -> list[CodeType]:
    """Code, and that of the functions and classes inside it."""
    inner = [each for each in code.co_consts if isinstance(each, CodeType)]
    return [code, *(deeper for each in inner for deeper in with_inner(each))]


def literal(value: object) -> str:
    """A constant, or some code, as text that is the same in every process."""
    if isinstance(value, CodeType):
        signature = inspect.getargs(value), value.co_posonlyargcount, value.co_argcount
        return str([signature, _listing(value)])
    if isinstance(value, tuple):
        return f"({','.join(map(literal, value))})"
    if isinstance(value, frozenset):
        return f"{{{','.join(sorted(map(literal, value)))}}}"
    if isinstance(value, bytes):  # an array's may be huge
        return f"b{hashlib.sha256(value).hexdigest()}"
    return hex(value) if type(value) is int else ascii(value)  # repr refuses very long integers


def _listing(code: CodeType) -> list[Any]:
    bytecode: Any = dis.Bytecode(code)
    steps: list[Any] = []
    for step in bytecode:
        if step.opname == "STORE_NAME" and step.argval in ("__doc__", "__firstlineno__"):
            steps.pop()  # the value that an inner class was about to store
        elif step.opname not in ("NOP", "EXTENDED_ARG", "NOT_TAKEN"):
            steps.append(step)
    offsets = [step.offset for step in steps]
    listing = []
    for step in steps:
        argument = step.argrepr if step.opcode in _NAMED else step.arg
        if step.opcode in dis.hasconst:  # by value, since a docstring shifts the numbers
            argument = literal(code.co_consts[step.arg])
        elif step.opcode in dis.hasjrel:
            argument = bisect_left(offsets, step.argval)
        handlers = [e.target for e in bytecode.exception_entries if e.start <= step.offset < e.end]
        listing.append([step.opname, argument, [bisect_left(offsets, at) for at in handlers]])
    return listing
