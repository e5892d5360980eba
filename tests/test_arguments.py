"""A wrong argument is named in the error, and nothing is written. Right ones take many forms."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import santoto as st
from conftest import DATA

GPT, IDLE = "openai/gpt-5.2", "baseline/idle"
TASK = st.flow.tasks(DATA / "released" / "move-class.yml")[0]
RUN = {
    "stand": partial(st.run, rules={"turns": 2}, progress=False),
    "flow": partial(st.flow.run, tasks=TASK, progress=False),
}
FORECAST = {
    "stand": partial(st.forecast, rules={"turns": 2}),
    "flow": partial(st.flow.forecast, tasks=TASK),
}


def silent(view):
    return None


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    return RUN["stand"](IDLE, [0, 1], store=tmp_path_factory.mktemp("store"))


@pytest.mark.parametrize("benchmark", RUN)
@pytest.mark.parametrize(
    ("players", "seeds", "expected"),
    [
        (IDLE, 3, [3]),
        ((IDLE,), "0-1,5", [0, 1, 5]),
        (pd.Series([IDLE]), np.arange(2), [0, 1]),
        (silent, [4, 4], [4]),
    ],
)
def test_both_benchmarks_take_the_same_forms(benchmark, players, seeds, expected):
    given = {"seeds": seeds, "repeats": np.int64(2), "store": Path("store")}
    assert FORECAST[benchmark](players, **given)["runs_left"].sum() == 2 * len(expected)
    assert RUN[benchmark](players, **given).table["seed"].tolist() == expected * 2


@pytest.mark.parametrize("entry", [*RUN.values(), *FORECAST.values()])
@pytest.mark.parametrize(
    ("mistake", "named"),
    [
        ({"players": None}, "player.*None"),
        ({"players": []}, "players"),
        ({"players": "baseline/idel"}, "baseline/idle"),
        ({"players": "gpt-5.2"}, "provider/model"),
        ({"seeds": [-1]}, "seeds.*-1"),
        ({"seeds": range(10**12)}, "at most"),
        ({"repeats": True}, "repeats.*whole number"),
        ({"store": None}, "store.*folder"),
        ({"store": ["a", "b"]}, "store.*folder"),
    ],
)
def test_both_benchmarks_refuse_the_same_mistakes(entry, mistake, named):
    with pytest.raises((TypeError, ValueError), match=named):
        entry(**{"players": IDLE} | mistake)


MISTAKES = {
    "st.load(None)": "path",
    "st.load(runs)": "path",
    "st.load(runs.table)": "path",
    "st.verify(None)": "runs",
    "st.verify(runs.table)": "runs.table",
    "st.verify([])": "no run",
    "st.search('cider', runs)": "text",
    "st.search(runs, ' ')": "text",
    "st.Runs('store')": "st.load",
    "runs['score']": "runs.table",
    "runs + 'store'": "runs",
    "st.Model(None)": "name",
    "st.Model('baseline/tuned')": "script",
    "st.Model(GPT, 'High')": "effort.*'high'",
    "st.Model(GPT, max_tokens=0)": "max_tokens.*1 or more",
    "st.Model(GPT, memory=True)": "memory",
    "st.Model(GPT, price=False)": "price",
    "st.Model(GPT, label='')": "label",
    "st.Model(GPT, api_key=b'hidden')": "^api_key(?!.*hidden)",
    "st.Model('local/tiny', base_url='127.0.0.1:9/v1').connect()": "http",
    "st.Agent(GPT, silent)": "code",
    "st.Agent(silent, [GPT])": "Model",
    "st.Agent(silent, GPT, effort='low')": r"Model\(name, effort=",
    "st.Agent(silent, GPT, max_requests=0)": "max_requests",
    "st.run(IDLE, budget=-1)": "budget.*dollars",
    "st.run(IDLE, budget=float('nan'))": "budget.*dollars",
    "st.run(IDLE, concurrency={'local/tiny': 1})": "concurrency.*openai",
    "st.run(IDLE, prompt=5)": "prompt",
    "st.run(IDLE, language='fr')": "language",
    "st.run(IDLE, start=runs[0])": "start.*a turn",
    "st.run(IDLE, start=(runs, 1))": "start.*one game",
    "st.run(IDLE, start=(runs[0], 2))": "turn 0 to 1",
    "st.run(IDLE, rules='classic', start=(runs[0], 1))": "own rules",
    "st.run(st.Policy('1.2'))": "numbers",
    "st.open_episode(['fair', 'classic'])": "one set of rules",
    "st.open_episode(seed='0-4')": "one seed",
    "st.flow.run(IDLE, range(3))": "tasks",
    "st.flow.run(IDLE, TASK, user='script')": "user",
    "st.flow.run(IDLE, TASK, user=False)": "user",
    "st.flow.tasks(level=[1, 2])": "level",
    "st.flow.tasks(level=1, count=0)": "count",
    "st.flow.check([None])": "tasks",
    "st.flow.open_episode(TASK, name=None)": "name",
    "st.flow.ideal_turns('move-class')": "task",
    "st.flow.score(5, True, 3, 7)": "success",
    "st.flow.score(True, np.nan, None, 7)": "turns",
    "st.flow.score(True, 5, 7, 3)": "ideal_turns",
    "st.flow.regrade(runs)": "no run of Agent Flow",
    "st.publish('site', runs)": "folder",
    "st.publish(runs, 'site', title=None)": "title",
    "st.play('Maite')": "seed",
    "st.play(name=' ')": "name",
    "st.play_task([TASK, TASK])": "task",
    "st.replay(runs, turn=0.5)": "turn",
    "st.run_panel(budget=None)": "budget",
}


@pytest.mark.parametrize("call", MISTAKES)
def test_a_mistake_is_named_and_nothing_is_written(runs, call):
    with pytest.raises((TypeError, ValueError), match=MISTAKES[call]):
        eval(call)
    assert not list(Path().iterdir())


def test_a_policy_without_its_brackets_is_the_default_one():
    assert RUN["stand"](st.Policy)[0].score == RUN["stand"](st.Policy(), store="other")[0].score


def test_a_misspelt_argument_is_pythons_own_error():
    with pytest.raises(TypeError, match="sede"):
        st.open_episode(sede=1)


@pytest.mark.parametrize("function", [st.load, st.verify])
def test_a_second_store_in_place_of_the_rules_is_not_passed_over(function):
    RUN["stand"](IDLE, 0, store="mine")
    theirs = RUN["stand"](IDLE, 1, store="theirs")
    for second in ("theirs", theirs[0].path):
        with pytest.raises(ValueError, match="as one list"):
            function("mine", second)


def test_a_store_may_be_named_after_rules():
    RUN["stand"](IDLE, store="fair")
    Path("classic").mkdir()
    assert len(st.load("fair")) == len(st.load("fair", "fair")) == 1


def test_one_run_a_list_and_numpys_integers_are_understood(runs):
    assert list(runs[:1] + runs[1]) == list(runs[:1] + list(runs)) == list(runs)
    assert runs[np.int64(1)] is runs[-1]
    assert type(st.Model(GPT, memory=np.int64(3)).memory) is int
    assert set(st.search([run.path for run in runs], "end_turn")["seed"]) == {0, 1}


def test_regrading_refuses_tasks_that_do_not_fit_the_runs():
    runs = RUN["flow"]("baseline/reference")
    with pytest.raises(ValueError, match=r"renamed.*move-class"):
        st.flow.regrade(runs, TASK.model_copy(update={"id": "renamed"}))
    tools = {name: tool for name, tool in TASK.tools.items() if name != "listClasses"}
    with pytest.raises(ValueError, match="listClasses"):
        st.flow.regrade(runs, TASK.model_copy(update={"tools": tools, "solutions": []}))
