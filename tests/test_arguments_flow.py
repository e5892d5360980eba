"""Mistakes in the arguments of `st.flow`, `st.Agent` and the runner get a clear error."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import santoto as st
from conftest import DATA

TASK = st.flow.tasks(DATA / "released" / "move-class.yml")[0]
IDLE = "baseline/idle"
SCORES = pd.DataFrame({"player": "a", "task": ["x", "y"], "score": [0, 1], "level": 1})
RUN = {
    "stand": partial(st.run, rules={"turns": 1}, progress=False),
    "flow": partial(st.flow.run, tasks=TASK, progress=False),
}
FORECAST = {
    "stand forecast": partial(st.forecast, rules={"turns": 1}),
    "flow forecast": partial(st.flow.forecast, tasks=TASK),
}
ENTRIES = RUN | FORECAST


def silent(view):
    return None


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
    given = {"seeds": seeds, "repeats": 2, "store": Path("store")}
    assert FORECAST[f"{benchmark} forecast"](players, **given)["runs_left"].sum() == 2 * len(
        expected
    )
    assert RUN[benchmark](players, **given).table["seed"].tolist() == expected * 2


@pytest.mark.parametrize("entry", ENTRIES)
@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ({"players": None}, "A player is a name.*not None"),
        ({"players": []}, "at least one player"),
        ({"players": "baseline/idel"}, "Unknown player.*baseline/idle"),
        ({"players": "gpt-5.2"}, "provider/model"),
        ({"seeds": None}, "seed is a whole number.*not None"),
        ({"seeds": ["1"]}, "seed is a whole number.*not '1'"),
        ({"repeats": "2"}, "repeats is a whole number.*not '2'"),
        ({"store": None}, "store is one folder.*not None"),
        ({"store": ["a", "b"]}, "store is one folder"),
    ],
)
def test_both_benchmarks_refuse_the_same_mistakes(entry, mistake, message):
    with pytest.raises((TypeError, ValueError), match=message):
        ENTRIES[entry](**{"players": IDLE} | mistake)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: st.flow.run(IDLE, range(3)), r"tasks are.*not range\(0, 3\).*seeds="),
        (lambda: st.flow.run(TASK, IDLE), "A player is a name"),
        (lambda: st.flow.run(IDLE, TASK, budget="5"), "budget is a number.*not '5'"),
        (lambda: st.flow.run(IDLE, TASK, user=False), "user is.*not False"),
        (lambda: st.flow.run(IDLE, TASK, user=["scripted"]), "user is.*not \\["),
        (lambda: st.flow.run(IDLE, TASK, user="script"), "user is.*not 'script'"),
        (lambda: st.flow.run(IDLE, TASK, concurrency="2"), "concurrency is.*not '2'"),
        (lambda: st.flow.run(IDLE, TASK, concurrency={"local/tiny": 1}), "'local/tiny'.*openai"),
        (lambda: st.flow.tasks(2), "tasks are.*not 2.*level=2"),
        (lambda: st.flow.tasks([[TASK]]), "tasks are"),
        (lambda: st.flow.tasks(TASK.data), "Task.model_validate"),
        (lambda: st.flow.tasks(level=[1, 2]), r"level is 1, 2 or 3, not \[1, 2\]"),
        (lambda: st.flow.tasks(level="1"), "level is 1, 2 or 3, not '1'"),
        (lambda: st.flow.tasks(level=1, count="4"), "count is.*not '4'"),
        (lambda: st.flow.check([None]), "tasks are"),
        (lambda: st.flow.open_episode(TASK, "1"), "seed is.*not '1'"),
        (lambda: st.flow.open_episode(TASK, store=True), "store is.*not True"),
        (lambda: st.flow.open_episode(TASK, name=None), "name.*not None"),
        (lambda: st.flow.ideal_turns("move-class"), "task is one Task.*not 'move-class'"),
        (lambda: st.flow.ideal_turns([TASK]), "task is one Task"),
        (lambda: st.flow.score("False", 3, 3, 7), "success is True or False, not 'False'"),
        (lambda: st.flow.score(5, True, 3, 7), "success is True or False, not 5"),
        (lambda: st.flow.score(True, "5", 3, 7), "turns is a number.*not '5'"),
        (lambda: st.flow.score(True, np.nan, None, 7), "turns is a number.*not nan"),
        (lambda: st.flow.score(True, 5, 3, None), "max_turns is a number.*not None"),
        (lambda: st.flow.score(True, 5, 7, 3), "ideal_turns above max_turns"),
        (lambda: st.flow.by_family(SCORES), "no column 'family'"),
        (lambda: st.flow.by_family(SCORES, "strict"), "no column 'strict'"),
        (lambda: st.flow.by_level(SCORES), "no column 'strict_score'"),
        (lambda: st.flow.by_level(SCORES.drop(columns="level")), "has a level"),
        (lambda: st.flow.leaderboard(SCORES.drop(columns="task")), "`task` column"),
        (lambda: st.flow.regrade(SCORES), "runs"),
        (lambda: st.flow.regrade(RUN["stand"](IDLE)), "no run of Agent Flow"),
        (lambda: TASK.seeded(None), "seed is.*not None"),
        (lambda: st.Agent("openai/gpt-5.2", silent), "a function and then its models"),
        (lambda: st.Agent(silent, ["openai/gpt-5.2"]), "each a Model or a name"),
        (lambda: st.Agent(silent, "openai/gpt-5.2", effort="low"), r"Model\(name, effort="),
    ],
)
def test_a_mistake_is_named(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


def test_a_solution_that_does_not_exist_is_named():
    with pytest.raises(IndexError, match=r"move-class has 1 solution\(s\), so none is number 1"):
        TASK.script(1)


def test_regrading_refuses_tasks_that_do_not_fit_the_runs():
    runs = RUN["flow"]("baseline/reference")
    with pytest.raises(ValueError, match=r"None of the tasks \(renamed\).*\(move-class\)"):
        st.flow.regrade(runs, TASK.model_copy(update={"id": "renamed"}))
    tools = {name: tool for name, tool in TASK.tools.items() if name != "listClasses"}
    with pytest.raises(ValueError, match="no tool 'listClasses'"):
        st.flow.regrade(runs, TASK.model_copy(update={"tools": tools, "solutions": []}))
