"""Users' slips in calling `load`, `verify`, `search`, `Runs` and `Model`."""

from pathlib import Path

import numpy as np
import pytest

import santoto as st

GPT = "openai/gpt-5.2"


def played(store, seeds):
    return st.run("baseline/tuned", seeds, rules={"turns": 2}, store=store, progress=False)


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    return played(tmp_path_factory.mktemp("store"), [0, 1])


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda runs: st.load(None), TypeError, "a list of paths, not None"),
        (lambda runs: st.load(runs), TypeError, "a list of paths, not <Runs"),
        (lambda runs: st.load(runs.table), TypeError, "a list of paths, not a table"),
        (lambda runs: st.verify(None), TypeError, "Expected runs, not None"),
        (lambda runs: st.verify(runs.table), TypeError, "not runs.table"),
        (lambda runs: st.verify([runs, runs]), TypeError, r"not \[<Runs"),
        (lambda runs: st.verify([]), ValueError, "no run to verify"),
        (lambda runs: st.search("cider", runs), ValueError, r"search\(runs, text\)"),
        (lambda runs: st.search(runs, ["cider"]), ValueError, r"text cannot be \['cider'\]"),
        (lambda runs: st.search(runs.table, "cider"), TypeError, "not runs.table"),
        (lambda runs: st.Run("game.jsonl", None, None), TypeError, "use st.load"),
        (lambda runs: st.Runs(None), TypeError, "list of Run objects, not None"),
        (lambda runs: st.Runs("store"), TypeError, "not 'store'. To open a store"),
        (lambda runs: st.Runs(runs[0]), TypeError, "list of Run objects, not <Run "),
        (lambda runs: st.Runs(runs.table), TypeError, "not a table"),
        (lambda runs: st.Runs([runs, runs]), TypeError, r"to merge runs use \+"),
        (lambda runs: runs["score"], TypeError, "not by 'score'.*runs.table"),
        (lambda runs: runs[runs.table["seed"] == 0], TypeError, "not by a table's column"),
        (lambda runs: runs[2], IndexError, "position 2; there are 2"),
        (lambda runs: runs[-3], IndexError, "position -3"),
        (lambda runs: runs + runs.table, TypeError, "not runs.table"),
        (lambda runs: runs + "store", TypeError, "Expected runs.*not 'store'"),
    ],
)
def test_what_is_not_runs_or_a_path_is_named(runs, call, error, message):
    with pytest.raises(error, match=message):
        call(runs)


@pytest.mark.parametrize("function", [st.load, st.verify])
def test_a_second_store_in_place_of_the_rules_is_not_passed_over(function):
    played("mine", [0])
    theirs = played("theirs", [1])
    for second in ("theirs", theirs[0].path):
        with pytest.raises(ValueError, match=r"as one list: \['mine', '.*theirs"):
            function("mine", second)


def test_a_store_may_be_named_after_rules():
    played("fair", [0])
    Path("classic").mkdir()
    assert len(st.load("fair")) == len(st.load("fair", "fair")) == 1


def test_one_run_a_list_and_numpys_integers_are_understood(runs):
    assert list(runs[:1] + runs[1]) == list(runs[:1] + list(runs)) == list(runs)
    assert runs[np.int64(1)] is runs[-1]
    assert st.Model(GPT, memory=np.int64(3)).setup["settings"] == {"memory": 3}
    assert type(st.Model(GPT, memory=np.int64(3)).memory) is int
    hits = st.search([run.path for run in runs], "assign_workers")
    assert set(hits["seed"]) == {0, 1}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"name": None}, "name is text.*not None"),
        ({"name": [GPT]}, "name is text"),
        ({"name": "openai/ "}, "Write provider/model"),
        ({"name": "baseline/tuned"}, "a script, not a model"),
        ({"effort": "High"}, "Use one of: none"),
        ({"max_tokens": "500"}, "max_tokens is a whole number.*'500'"),
        ({"memory": True}, "memory is a whole number.*True"),
        ({"memory": False}, "memory is a whole number.*False"),
        ({"price": False}, "price is 0, or dollars"),
        ({"base_url": 11434}, "base_url is text"),
        ({"api_key": b"hidden"}, r"^api_key is text, not a value of type bytes\.$"),
    ],
)
def test_a_models_wrong_setting_is_named(settings, message):
    with pytest.raises(ValueError, match=message):
        st.Model(**{"name": GPT} | settings)


def test_a_cost_needs_counts_by_name():
    with pytest.raises(ValueError, match=r"usage is a mapping.*not 100"):
        st.Model(GPT).cost(100)


def test_an_update_of_rules_is_a_mapping():
    with pytest.raises(ValueError, match=r"update maps the names.*'turns'"):
        st.Rules().model_copy(update="turns")


def test_an_address_needs_its_scheme():
    with pytest.raises(ValueError, match="must start with http"):
        st.Model("local/tiny", base_url="127.0.0.1:9/v1").connect()
