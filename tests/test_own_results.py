"""The analysis notebooks run to their end on anyone's results."""

import ast
from pathlib import Path

import matplotlib.pyplot as plt
import nbformat
import pandas as pd
import pytest

import santoto as st
from conftest import ROOT

NOTEBOOKS = [
    path
    for path in sorted((ROOT / "notebooks").glob("*.ipynb"))
    if b'"parameters"' in path.read_bytes()
]
SHORT = {"base": "fair", "turns": 6}


def store(request):
    players = [st.rehearsal(price={"input": 1, "output": 5}, label="mine"), "baseline/idle"]
    st.run(players, range(2), rules=[SHORT, {"turns": 6}], store="mine", progress=False)
    return "mine"


def original(request):
    Path("games").mkdir()
    for path in sorted(request.getfixturevalue("published").glob("*.jsonl"))[:2]:
        (Path("games") / path.name).write_bytes(path.read_bytes())
    return "games"


def scores(request):
    Path("acc.csv").write_text("model,acc,score\na,1,0.7\na,1,0.8\nb,1,0.5\nb,1,0.7\n", "utf-8")
    return "acc.csv"


def conversations(request):
    players = ["baseline/scripted-hasty", "baseline/idle"]
    st.flow.run(players, st.flow.tasks()[:4], store="talks", progress=False)
    return "talks"


def test_the_three_analysis_notebooks_take_results():
    assert [path.name[:2] for path in NOTEBOOKS] == ["06", "07", "08"]


@pytest.mark.parametrize("source", [store, original, scores, conversations])
@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.name[:2])
def test_a_notebook_runs_on_other_results(path, source, request, capsys):
    results, names = source(request), {"__name__": "notebook"}
    cells = [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
    (parameters,) = [cell for cell in cells if "parameters" in cell.metadata.get("tags", [])]
    assert ast.unparse(ast.parse(parameters.source).body[0]) == "results = None"
    for cell in cells:
        exec(cell.source, names)
        if cell is parameters:
            names["results"] = results
    plt.close("all")
    said = capsys.readouterr().out
    assert "forgetful" not in said and not Path("runs").exists()
    assert not Path("figures/demo").exists()
    if source is scores and path.name[:2] != "06":
        assert "cannot show" in said


def test_the_explorer_takes_its_scale_from_the_data():
    passes = {"a": [1] * 14 + [0] * 6, "b": [1] * 12 + [0] * 8}
    table = pd.DataFrame(passes).melt(var_name="player", value_name="score")
    explorer = st.plan_explorer(table)
    assert (explorer.tolerance.value, explorer.spread.value) == (0.03, 75)
    needed = st.stats.runs_needed(table, 0.03, spread=0.75).runs
    assert needed > 100 and f"<td>{needed}</td>" in explorer.answer.value


def test_contests_come_apart():
    runs = st.run(["baseline/idle", "baseline/tuned"], rules=["classic", "fair"], store="store")
    parts = st.stats.by_contest(runs)
    assert sorted(parts) == ["classic", "fair"]
    assert parts["fair"]["player"].tolist() == ["baseline/idle", "baseline/tuned"]
