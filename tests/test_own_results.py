"""The notebooks follow their reader: to other results, and into a game that is taken over."""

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
    return {"results": "mine"}


def original(request):
    Path("games").mkdir()
    for path in sorted(request.getfixturevalue("published").glob("*.jsonl"))[:2]:
        (Path("games") / path.name).write_bytes(path.read_bytes())
    return {"results": "games"}


def scores(request):
    """A file that is refused without its options, and in which `f1` has the other order."""
    rows = "a,1,0.7,0.1\na,2,0.8,0.2\na,3,0.9,0.2\nb,1,0.5,0.9\nb,2,0.7,0.8\nb,3,0.6,0.8\n"
    Path("acc.csv").write_text(f"variant,seed,acc,f1\n{rows}", "utf-8")
    return {"results": "acc.csv", "options": {"player": "variant", "score": "acc"}}


def conversations(request):
    players = ["baseline/scripted-hasty", "baseline/idle"]
    st.flow.run(players, st.flow.tasks()[:4], store="talks", progress=False)
    return {"results": "talks"}


def test_the_three_analysis_notebooks_take_results():
    assert [path.name[:2] for path in NOTEBOOKS] == ["06", "07", "08"]


def code_cells(path):
    return [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]


def run_on(path, parameters):
    """Run the imports, and then all from the parameters on, which is what depends on them."""
    cells, names = code_cells(path), {"__name__": "notebook"}
    (at,) = [i for i, cell in enumerate(cells) if "parameters" in cell.metadata.get("tags", [])]
    for source in [cells[0].source, cells[at].source, parameters]:
        exec(source, names)
    for cell in cells[at + 1 :]:
        exec(cell.source, names)
    plt.close("all")
    return names


@pytest.mark.slow
@pytest.mark.parametrize("source", [store, original, scores, conversations])
@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.name[:2])
def test_a_notebook_runs_on_other_results(path, source, request, capsys):
    run_on(path, "\n".join(f"{name} = {value!r}" for name, value in source(request).items()))
    said = capsys.readouterr().out
    assert said and "pilot/" not in said and not Path("runs").exists()
    papers = [paper.parent.name for paper in Path().glob("papers/*/main.tex")]
    assert papers == (["mine"] if path.name[:2] == "08" else [])
    if source is scores:
        assert ("cannot show" in said) == (path.name[:2] == "07")


@pytest.mark.parametrize(
    "parameters",
    [
        'results, options = "acc.csv", {"player": "variant", "score": "acc"}',
        'results = st.read_scores("acc.csv", player="variant", score="acc")',
    ],
)
def test_the_parameters_cell_can_say_how_to_read_a_file(parameters, request):
    scores(request)
    data = run_on(ROOT / "notebooks" / "07-why-did-it-lose.ipynb", parameters)["data"]
    assert st.stats.leaderboard(data)["median"].to_dict() == {"a": 0.8, "b": 0.6}


@pytest.mark.slow
def test_a_game_taken_over_has_the_readers_name_and_only_their_turns():
    *cells, review = code_cells(ROOT / "notebooks" / "09-play.ipynb")
    names = {"__name__": "notebook"}
    for cell in cells:
        exec(cell.source.replace('"you"', '"Maite"'), names)
    names["view"].take_over()
    names["view"].inside.end.click()
    exec(review.source, names)
    assert names["mine"]["player"].tolist() == ["human/Maite"]
    assert names["turns"]["time"].tolist() == ["12:45"]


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
