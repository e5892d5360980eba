import ast
import graphlib
import re
import subprocess
import sys

import pytest

from conftest import ROOT

PACKAGE = ROOT / "santoto"
# From the top down. A layer may import those in the rows below it, and no other.
LAYERS = [
    {"__init__", "__main__"},
    {"widgets", "cli", "commands"},
    {"serve", "site"},
    {"views", "gym", "mcp"},
    {"stand", "flow"},
    {"plots"},
    {"harness"},
    {"scores"},
    {"stats"},
    {"store"},
    {"models"},
    {"types", "files", "frozen", "bundled", "display", "arguments"},
]
DEPTH = {layer: depth for depth, row in enumerate(LAYERS) for layer in row}
FILES = sorted([*PACKAGE.rglob("*.py"), *PACKAGE.rglob("*.pyi")])


def module_of(path):
    parts = path.relative_to(ROOT).with_suffix("").parts
    return ".".join(parts).removesuffix(".__init__")


MODULES = {module_of(path) for path in FILES}


def imports(path):
    """Every module of ours that a file imports, also inside functions and for typing alone."""
    for node in ast.walk(ast.parse(path.read_bytes())):
        names = [alias.name for alias in getattr(node, "names", []) if isinstance(alias, ast.alias)]
        if isinstance(node, ast.ImportFrom):
            parent = ".".join(filter(None, [node.level and module_of(path), node.module]))
            names = [f"{parent}.{n}" if f"{parent}.{n}" in MODULES else parent for n in names]
        yield from (name for name in names if name in MODULES)


def layer_of(module):
    return module.split(".")[1] if "." in module else "__init__"


@pytest.mark.parametrize("path", FILES, ids=lambda path: str(path.relative_to(PACKAGE)))
def test_imports_point_down(path):
    own = layer_of(module_of(path))
    for layer in map(layer_of, imports(path)):
        assert layer == own or DEPTH[layer] > DEPTH[own], layer


def test_no_imports_form_a_circle():
    graph = {module: set() for module in MODULES}
    for path in FILES:
        graph[module_of(path)] |= set(imports(path))
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(MODULES)


@pytest.mark.parametrize("layer", ["harness", "store", "stats"])
def test_the_core_names_no_benchmark(layer):
    for path in (PACKAGE / layer).rglob("*.py"):
        assert not re.findall(r"(?i)\b(?:stand|flow)\b", path.read_text("utf-8")), path


def test_markup_is_in_templates():
    for path in PACKAGE.rglob("*.py"):
        assert not re.findall(r"</(?:div|span|p|svg|b|h\d|style)>", path.read_text("utf-8")), path


def test_playing_and_ranking_load_no_sdk_and_no_plotting_library():
    script = """
import sys, santoto as st
st.stats.leaderboard(st.run(["baseline/tuned", st.rehearsal()], range(2), progress=False).table)
heavy = {"openai", "anthropic", "google.genai", "xai_sdk", "matplotlib", "seaborn", "numba"}
heavy |= {"gymnasium", "mcp"}
print(heavy & set(sys.modules))
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.stdout.strip() == "set()", result.stderr
