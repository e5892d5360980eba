import re
from pathlib import Path

import pytest

import santoto as st
from santoto.cli import main
from santoto.types import Call
from tests.providers import KEY, MODELS, Answer, Failure


@pytest.fixture
def online(providers, monkeypatch):
    for name, value in providers.environment.items():
        monkeypatch.setenv(name, value)
    return providers


def test_flags_and_exit_status(online, capsys):
    Path("short.yml").write_text("turns: 2", "utf-8")
    command = ["run", "baseline/idle", MODELS["xai"], "--seeds", "1-2,7", "--rules", "short.yml"]
    assert main([*command, "--forecast"]) == 0
    assert main([*command, "--budget", "0"]) == 1
    assert online.requests == []
    assert main(command) == 1
    assert main([*command, "--budget", "inf"]) == 0
    assert sorted(st.load("runs/stand").table["seed"]) == [1, 1, 2, 2, 7, 7]
    assert main(["run", "nobody"]) == 2
    assert "Unknown player" in capsys.readouterr().err


def test_a_grid_file(online, capsys):
    Path("configs").mkdir()
    Path("configs/config.yml").write_text("num_turns: 2", "utf-8")
    text = """experiments:
  - name: mine
    seeds: [3]
    replicas: 2
    max_workers: 1
    config_path: configs/config.yml
    models:
      - baseline/steady
      - {type: llm, provider: anthropic, model: claude-haiku-4-5, reasoning_effort: low}
"""
    Path("configs/grid.yml").write_text(text, "utf-8")
    assert main(["run", "configs/grid.yml"]) == 0
    assert st.load("runs").turns.groupby("player").size().tolist() == [4, 4]
    assert online.most_in_flight == 1
    assert main(["run", "configs/grid.yml", "--seeds", "4"]) == 2
    Path("configs/grid.yml").write_text(text.replace("anthropic", "antropic"), "utf-8")
    assert main(["run", "configs/grid.yml"]) == 2
    assert "line 9: experiments[0].models[1]: Unknown player" in capsys.readouterr().err


def test_the_originals_grid_file(published, capsys):
    assert main(["run", str(published / "experiments.yml"), "--forecast"]) == 0
    assert "3 run(s) to play" in capsys.readouterr().out


@pytest.mark.parametrize("provider", MODELS)
def test_check_goes_through_two_turns(online, provider, capsys):
    online.brain = lambda seen: Answer([Call("note", {"n": 51})])
    assert main(["check", MODELS[provider], "--effort", "low"]) == 0
    assert [len(seen.said) for seen in online.requests if seen.tools] == [1, 2]
    online.brain = lambda seen: Answer(text="No.")
    assert main(["check", MODELS[provider]]) == 1
    online.brain = lambda seen: Failure("key")
    assert main(["check", MODELS[provider]]) == 1
    output = capsys.readouterr()
    assert "works" in output.out
    assert "key was refused" in output.err
    assert KEY not in output.err


def test_lab_copies_the_course_and_keeps_the_users_work(monkeypatch):
    opened = []
    monkeypatch.setattr("jupyterlab.labapp.main", opened.append)
    assert main(["lab", "my study", "--no-open"]) == 0
    first, second, *_ = sorted(Path("my study/notebooks").iterdir())
    first.write_text("mine", "utf-8")
    second.unlink()
    assert main(["lab", "my study"]) == 0
    assert (first.read_text("utf-8"), second.exists()) == ("mine", True)
    assert len(st.load("my study/data")) == len(st.load(st.DATA)) > 20
    assert [arguments[0] for arguments in opened] == [str(first.resolve())]


def test_file_names_suit_every_system(providers):
    names = ["local/Org/model:7b", "local/org/MODEL:7b", "local/" + 'a<>"|?*\\' * 40]
    runs = st.run(map(providers.model, names), rules={"turns": 1}, store="store", progress=False)
    files = {run.path.name.lower() for run in runs}
    assert len(files) == 3
    assert all(re.fullmatch(r"[\w.-]{1,80}", name, re.ASCII) for name in files)
