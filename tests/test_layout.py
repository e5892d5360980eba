import ast
import subprocess
import sys

from conftest import ROOT

SHARED = {"types", "files", "bundled"}
CORE = {"stand", "flow", "models", "stats"}
MAY_IMPORT = {
    **{name: set() for name in SHARED},
    **dict.fromkeys(CORE, SHARED),
    "runs": SHARED | CORE,
    "plots": SHARED | {"stats"},
    "widgets": SHARED | CORE | {"runs", "plots"},
    "cli": SHARED | CORE | {"runs"},
}


def imported_layers(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        else:
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        yield from (name.split(".")[1] for name in names if name.startswith("santoto."))


def test_imports_point_one_way():
    for path in (ROOT / "santoto").rglob("*.py"):
        layer = path.relative_to(ROOT / "santoto").parts[0].removesuffix(".py")
        is_front_door = layer.startswith("__") or path.match("flow/__init__.py")
        if not is_front_door:
            assert set(imported_layers(path)) <= MAY_IMPORT[layer] | {layer}, path


def test_playing_and_ranking_load_no_sdk_and_no_plotting_library():
    script = """
import sys, santoto as st
st.stats.leaderboard(st.run("baseline/tuned", range(2)).table)
heavy = {"openai", "anthropic", "google.genai", "xai_sdk", "matplotlib", "seaborn", "numba"}
print(heavy & set(sys.modules))
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.stdout.strip() == "set()", result.stderr
