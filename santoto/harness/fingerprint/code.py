"""What a function's code does, and the names through which it reaches everything else."""

import __future__

import ast
import dis
import linecache
import re
import warnings
from contextlib import suppress
from functools import lru_cache
from types import CodeType
from typing import Any, NamedTuple

from santoto.harness.fingerprint.bytecode import literal, with_inner
from santoto.types import digest

_READ_GLOBAL = {"LOAD_GLOBAL", "LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS"}
_READ_ATTRIBUTE = {"LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR", "IMPORT_FROM"}
_BY_TEXT = {"getattr", "hasattr", "attrgetter", "vars", "__dict__", "globals", "eval", "exec"}
_NOT_BEHAVIOUR = {"annotation", "returns", "type_params", "type_comment", "kind", "ctx", "str"}


class Logic(NamedTuple):
    digest: str
    globals: set[str]
    closure: set[str]
    attributes: set[str]
    imports: list[tuple[str, tuple[str, ...], int]]  # module, names, number of leading dots


@lru_cache(maxsize=4096)
def logic(code: CodeType, file: str) -> Logic:  # without the file, unlike code may compare equal
    """From the source, which is the same on every Python; failing that, from the bytecode."""
    tree = _source(code, file)
    words = set(re.findall(r"\w+", str(tree)))

    def used(names: set[str]) -> set[str]:
        """Without those that only annotations use. `_Mine__x` is written `__x`."""
        return {n for n in names if not tree or {n, re.sub(r"^_[^_]\w*?__", "__", n)} & words}

    steps = [s for c in with_inner(code) for s in dis.Bytecode(c) if s.opname != "EXTENDED_ARG"]
    shared = used({s.argval for s in steps if s.opname in _READ_GLOBAL} - {"__name__", "__file__"})
    attributes = used({s.argval for s in steps if s.opname in _READ_ATTRIBUTE})
    if by_text := _BY_TEXT & (shared | attributes):  # any word in a string may then be a name
        constants = [s.argval for s in steps if s.opname == "LOAD_CONST"]
        texts = [str(each) for each in constants if not isinstance(each, CodeType)]
        quoted = used(set(re.findall(r"\w+", " ".join(texts))))
        attributes |= quoted | by_text
        if shared & {"globals", "eval", "exec"}:
            shared |= quoted
    imports = [
        (step.argval, steps[at - 1].argval or (), steps[at - 2].argval)
        for at, step in enumerate(steps)
        if step.opname == "IMPORT_NAME"
    ]
    closure = used(set(code.co_freevars))
    return Logic(digest(tree or literal(code)), shared, closure, attributes, sorted(set(imports)))


def _source(code: CodeType, file: str) -> Any:
    """The definition that compiles to this very bytecode, so an edited file cannot mislead."""
    linecache.checkcache(file)
    flags = code.co_flags & __future__.annotations.compiler_flag  # a notebook's cells inherit it
    with suppress(SyntaxError, ValueError, RecursionError):  # the file may be half edited
        found = _definitions("".join(linecache.getlines(file)), flags)
        # Unlike text can compile alike, as `6` and `2 * 3` do, so try the exact place first.
        for compiled, node in sorted(found, key=lambda pair: pair[0] != code):
            if compiled.co_qualname == code.co_qualname and literal(compiled) == literal(code):
                # Decorators and defaults are left out: they count by the values that they gave.
                given = {k: v for k, v in vars(node.args).items() if "defaults" not in k}
                body = [ast.Return(node.body)] if isinstance(node, ast.Lambda) else node.body
                return _tree([isinstance(node, ast.AsyncFunctionDef), ast.arguments(**given), body])
    return None


@lru_cache(maxsize=32)
def _definitions(text: str, flags: int) -> list[tuple[CodeType, Any]]:
    """The code and the syntax tree of each function in a file."""
    flags |= ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    with warnings.catch_warnings(action="ignore"):  # they were shown when it was first compiled
        tree = ast.parse(text)
        # IPython compiles a cell one statement at a time, which gives other bytecode.
        units = [tree, *(ast.Module([each], []) for each in tree.body)]
        modules = [compile(unit, "<player>", "exec", flags, dont_inherit=True) for unit in units]
    nodes: dict[Any, ast.AST] = {
        (getattr(node, "name", "<lambda>"), node.lineno, node.col_offset): node
        for node in ast.walk(tree)
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda)
    }
    # The instruction that loads a function's code has the line and column of its definition.
    steps = (s for module in modules for code in with_inner(module) for s in dis.Bytecode(code))
    return [
        (step.argval, node)
        for step in steps
        if isinstance(step.argval, CodeType) and (at := step.positions)
        if (node := nodes.get((step.argval.co_name, at.lineno, at.col_offset)))
    ]


def _tree(node: Any) -> Any:
    """A syntax tree as plain data. Empty fields are left out, as new Pythons add some."""
    match node:
        case list():
            return [_tree(each) for each in node if not _does_nothing(each)]
        case ast.Constant(value):
            return literal(value)
        case ast.AnnAssign(target, _, value) if value:
            return _tree(ast.Assign([target], value))
        case ast.JoinedStr(pieces):  # Python 3.12 splits the text of an f-string differently
            texts = [
                str(p.value) if isinstance(p, ast.Constant) else repr(_tree(p)) for p in pieces
            ]
            return ["ast_JoinedStr", "".join(texts)]
        case ast.AST():
            fields = {k: _tree(v) for k, v in ast.iter_fields(node) if k not in _NOT_BEHAVIOUR}
            if isinstance(node, ast.ClassDef):  # here an annotation declares a record's field
                fields["fields"] = _tree([s.target for s in node.body if type(s) is ast.AnnAssign])
            kind = f"ast_{type(node).__name__}"  # so that `ast.List` is not the name `List`
            return [kind, sorted((k, v) for k, v in fields.items() if v not in (None, []))]
    return node


def _does_nothing(node: object) -> bool:
    if isinstance(node, ast.Expr):
        return isinstance(node.value, ast.Constant)
    return isinstance(node, ast.Pass) or (isinstance(node, ast.AnnAssign) and not node.value)
