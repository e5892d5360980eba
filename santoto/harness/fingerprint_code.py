"""What a piece of code does, from its source if that can be trusted, and which names it reads."""

from __future__ import annotations
import __future__

import ast
import dis
import linecache
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import groupby
from types import CodeType
from typing import Any, NamedTuple

from santoto.harness.fingerprint_bytecode import literal, normal_bytecode, with_inner
from santoto.types import digest

Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda | ast.GeneratorExp

_READ_GLOBAL = {"LOAD_GLOBAL", "LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS"}
_READ_ATTRIBUTE = {"LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR", "IMPORT_FROM"}
_BY_TEXT = {"getattr", "hasattr", "attrgetter", "vars", "__dict__", "globals", "eval", "exec"}
_NOT_BEHAVIOUR = {"annotation", "returns", "type_params", "type_comment", "kind", "ctx", "str"}


class Import(NamedTuple):
    """An import statement inside a function."""

    module: str
    names: tuple[str, ...]
    level: int


class Logic(NamedTuple):
    """A digest of some code, and the names through which it reaches everything else."""

    digest: str
    globals: list[str]
    closure: list[str]
    attributes: set[str]
    imports: list[Import]


def logic(code: CodeType) -> Logic:
    """The same on every Python if the source is at hand; else on one minor version."""
    return _logic(code, code.co_filename)


@lru_cache(maxsize=4096)
def _logic(code: CodeType, file: str) -> Logic:  # code objects compare equal across files
    bytecode = normal_bytecode(code)
    described = None
    with suppress(SyntaxError, ValueError, RecursionError):  # the file may be half edited
        if node := _source(code, file, bytecode):
            described = _function(node)
    words = set(re.findall(r"\w+", str(described)))

    def written(names: set[str]) -> set[str]:
        """Without the names that only annotations use. `_Mine__x` is written `__x`."""
        if described is None:
            return names
        return {name for name in names if {name, re.sub(r"^_[^_]\w*?__", "__", name)} & words}

    steps = [step for each in with_inner(code) for step in dis.get_instructions(each)]
    shared = written({step.argval for step in steps if step.opname in _READ_GLOBAL})
    attributes = written({step.argval for step in steps if step.opname in _READ_ATTRIBUTE})
    if _BY_TEXT & (shared | attributes):  # any word in a string may then be a name
        quoted = written(set(_quoted(code)))
        attributes |= quoted | (shared & _BY_TEXT)
        if shared & {"globals", "eval", "exec"}:
            shared |= quoted
    return Logic(
        digest=digest(described or bytecode),
        globals=sorted(shared - {"__name__", "__file__"}),
        closure=sorted(written(set(code.co_freevars))),
        attributes=attributes,
        imports=sorted(set(_imports(steps))),
    )


def _quoted(constant: object) -> Iterator[str]:
    """The words in the constants that code uses, which leaves out its docstring."""
    if isinstance(constant, CodeType):
        for step in dis.get_instructions(constant):
            if step.opcode in dis.hasconst:
                yield from _quoted(constant.co_consts[step.arg or 0])
    elif isinstance(constant, str):
        yield from re.findall(r"\w+", constant)
    elif isinstance(constant, tuple | frozenset):
        for each in constant:
            yield from _quoted(each)


def _imports(steps: list[dis.Instruction]) -> Iterator[Import]:
    steps = [step for step in steps if step.opname != "EXTENDED_ARG"]
    for level, names, step in zip(steps, steps[1:], steps[2:], strict=False):
        if step.opname == "IMPORT_NAME":
            yield Import(step.argval, names.argval or (), level.argval)


def _source(code: CodeType, file: str, bytecode: list[Any]) -> Function | None:
    """The definition that compiles to this very bytecode, so an edited file cannot mislead."""
    linecache.checkcache(file)
    text = "".join(linecache.getlines(file))
    flags = code.co_flags & __future__.annotations.compiler_flag  # a cell inherits it
    for as_cell in (False, True):
        found = _definitions(text, flags, as_cell).get(code.co_qualname, [])
        # Unlike text can compile alike, as `6` and `2 * 3` do, so try the exact place first.
        for compiled, node in sorted(found, key=lambda pair: pair[0] != code):
            if normal_bytecode(compiled) == bytecode:
                return node
    return None


@lru_cache(maxsize=32)
def _definitions(
    text: str, flags: int, as_cell: bool
) -> dict[str, list[tuple[CodeType, Function]]]:
    """Each function's code and syntax tree, by qualified name."""
    flags |= ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    with warnings.catch_warnings(action="ignore"):  # they were shown when it was first compiled
        tree = ast.parse(text)
        # IPython compiles a cell one statement at a time, which gives other bytecode.
        units = [ast.Module([each], []) for each in tree.body] if as_cell else [tree]
        modules = [compile(unit, "<player>", "exec", flags, dont_inherit=True) for unit in units]
    nodes = {
        (_name(node), node.lineno, node.col_offset): node
        for node in ast.walk(tree)
        if isinstance(node, Function)
    }
    found: dict[str, list[tuple[CodeType, Function]]] = {}
    for outer in (each for module in modules for each in with_inner(module)):
        # The instruction that loads a function's code has the line and column of its definition.
        for step in dis.get_instructions(outer):
            code, at = step.argval, step.positions
            if isinstance(code, CodeType) and at:
                place: Any = (code.co_name, at.lineno, at.col_offset)
                if place in nodes:
                    found.setdefault(code.co_qualname, []).append((code, nodes[place]))
    return found


def _name(node: Function) -> str:
    return getattr(node, "name", "<lambda>" if isinstance(node, ast.Lambda) else "<genexpr>")


def _function(node: Function) -> list[Any]:
    """Without decorators and defaults, which count by the values that they gave."""
    if isinstance(node, ast.GeneratorExp):
        return [_tree(node)]
    given = node.args
    signature = [given.posonlyargs, given.args, given.vararg, given.kwonlyargs, given.kwarg]
    body = [ast.Return(node.body)] if isinstance(node, ast.Lambda) else node.body
    return [isinstance(node, ast.AsyncFunctionDef), _tree(signature), _tree(body)]


def _tree(node: Any) -> Any:
    """A syntax tree as plain data. Empty fields are left out, as new Pythons add some."""
    if isinstance(node, list):
        return [_tree(each) for each in node if not _does_nothing(each)]
    if not isinstance(node, ast.AST):
        return node
    if isinstance(node, ast.Constant):
        return literal(node.value)
    if isinstance(node, ast.AnnAssign) and node.value:
        return _tree(ast.Assign([node.target], node.value))
    if isinstance(node, ast.JoinedStr):
        return _f_string(node)
    fields = {k: _tree(v) for k, v in ast.iter_fields(node) if k not in _NOT_BEHAVIOUR}
    if isinstance(node, ast.ClassDef):  # here an annotation declares a record's field
        fields["declared"] = [_tree(s.target) for s in node.body if isinstance(s, ast.AnnAssign)]
    kind = f"ast_{type(node).__name__}"  # so that `ast.List` is not taken for the name `List`
    return [kind, sorted((k, v) for k, v in fields.items() if v not in (None, []))]


def _does_nothing(node: object) -> bool:
    if isinstance(node, ast.Expr):
        return isinstance(node.value, ast.Constant)
    return isinstance(node, ast.Pass) or (isinstance(node, ast.AnnAssign) and not node.value)


def _f_string(node: ast.JoinedStr) -> list[Any]:
    """Python 3.12 splits the text between the braces differently, and may add empty pieces."""
    pieces: list[Any] = ["ast_JoinedStr"]
    group: Any
    for is_text, group in groupby(node.values, lambda each: isinstance(each, ast.Constant)):
        if not is_text:
            pieces += map(_tree, group)
        elif text := "".join(each.value for each in group):
            pieces.append(literal(text))
    return pieces
