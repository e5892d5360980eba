"""The forms that the stand's functions take, and what they say to a mistake."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
import pytest

import santoto as st

SHORT = {"turns": 3}
TUNED, STEADY = "baseline/tuned", "baseline/steady"
CHEAP_CIDER = [("set_prices", {"prices": {"cider": 1}})]
run = partial(st.run, rules=SHORT, store="store", progress=False)
settle = partial(st.settle, [TUNED, STEADY], 1, budget=0, rules=SHORT, store="s", progress=False)


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    return run(TUNED, range(2), store=tmp_path_factory.mktemp("store"))


def table(**columns):
    return pd.DataFrame({"player": "a", "seed": [0, 1], "score": [10.0, 20.0]} | columns)


async def waiting(stand):
    pass


@pytest.mark.parametrize(
    "seeds", [3, np.int64(3), "3", "0-2", "5, 1-2", (4, 1), range(2), np.arange(2), pd.Series([7])]
)
def test_simulate_takes_the_seeds_that_run_takes(seeds):
    assert st.simulate(TUNED, seeds, SHORT).tolist() == run(TUNED, seeds).table["score"].tolist()


@pytest.mark.parametrize("several", [list, tuple, iter, np.array, pd.Series])
def test_simulate_gives_a_row_for_each_of_several_players(several):
    played = run(several([TUNED, STEADY]), range(3)).table["score"].to_numpy().reshape(3, 2).T
    assert st.simulate(several([TUNED, STEADY]), range(3), SHORT).tolist() == played.tolist()


def test_simulate_has_an_axis_for_each_list():
    rules = [SHORT, {"turns": 4}]
    played = [run(TUNED, range(3), rules=each).table["score"].tolist() for each in rules]
    assert st.simulate(TUNED, range(3), rules).tolist() == played
    assert st.simulate([TUNED], range(3), rules).shape == (2, 1, 3)
    assert st.simulate(st.Policy(), [5, 5], SHORT).shape == (2,)


def test_simulate_counts_the_games_in_text_too(monkeypatch):
    monkeypatch.setattr("santoto.stand.analysis.simulation.MAX_GAMES", 10)
    for most, too_many in (("0-4", "0-99999999999"), (range(5), range(6))):
        assert st.simulate([TUNED, STEADY], most, SHORT).size == 10
        with pytest.raises(ValueError, match="at most 10 games"):
            st.simulate([TUNED, STEADY], too_many)


def test_a_list_of_one_stands_for_that_one(runs):
    assert st.Game(["fair"]).rules.name == "fair"
    one = st.Runs([runs[0]])
    alone = st.what_if(runs[0], 1, CHEAP_CIDER, then=TUNED, rollouts=30)
    assert st.what_if(one, 1, CHEAP_CIDER, then=TUNED, rollouts=np.int64(30)) == alone
    assert alone.then == TUNED


def test_rescoring_takes_what_review_takes(runs):
    rescore = st.share_of_reference
    whole = rescore(runs)["score"].tolist()
    assert rescore(list(runs))["score"].tolist() == whole
    assert rescore(runs[0].path.parent)["score"].tolist() == whole
    assert rescore(runs[1])["score"].tolist() == whole[1:]


def test_a_table_from_a_file_may_hold_numbers_as_text_and_leave_rules_blank():
    shares = [10, 20] / st.simulate("baseline/reference", range(2))
    for columns in ({"seed": ["0", "1"]}, {"score": ["10", "20"]}, {"rules": ["classic", None]}):
        assert (st.share_of_reference(table(**columns), "classic")["score"] == shares).all()


MISTAKES = [
    (lambda _: st.simulate(st.rehearsal(), 0), "cannot be simulated"),
    (lambda _: st.simulate([TUNED, st.Agent(table, st.rehearsal())], 0), "cannot be simulated"),
    (lambda _: st.simulate("baseline/tunde", 0), "baseline/tuned"),
    (lambda _: st.simulate([], 0), "player is empty"),
    (lambda _: st.simulate(range(3), TUNED), "player"),
    (lambda _: st.simulate(waiting, 0), "async"),
    (lambda _: st.simulate(st.Policy("1.2"), 0), "Policy holds numbers"),
    (lambda _: st.simulate(TUNED, "fair"), "seeds"),
    (lambda _: st.simulate(TUNED, None), "seed"),
    (lambda _: st.simulate(TUNED, 0, None), "Unknown rules None"),
    (lambda _: st.simulate(TUNED, 0, executor=4), "executor should be"),
    (lambda _: st.simulate(TUNED, 0, executor=ThreadPoolExecutor), "executor should be"),
    (lambda _: settle(max_seeds=None), "max_seeds"),
    (lambda _: settle(max_seeds=2), "3 or more"),
    (lambda _: settle(store=None), "store.*folder"),
    (lambda _: settle(rules=["fair", "classic"]), "one at a time"),
    (lambda _: st.Game(["fair", "classic"]), "not a list of 2"),
    (lambda _: st.Game({"fair"}), "Unknown rules"),
    (lambda _: st.Game("fair", 1, 2), "arrivals is"),
    (lambda _: st.Game(arrivals=["pintxo"]), "arrivals is"),
    (lambda _: st.Game(arrivals=[["pintxo"], ["beer"]]), "out of: pintxo, pintxo.cider"),
    (lambda _: st.Rules(base="varied").on("three"), "seed"),
    (lambda _: st.upper_bound("classic"), "none for classic"),
    (lambda _: st.upper_bound(["fair", "classic"]), "one set of rules"),
    (lambda runs: st.what_if(runs, 1, []), "not 2 runs"),
    (lambda runs: st.what_if(runs.table, 1, []), "run should be one game"),
    (lambda runs: st.what_if(runs[0], -1, []), "turn should be"),
    (lambda runs: st.what_if(runs[0], 1, CHEAP_CIDER[0]), "calls should be a list"),
    (lambda runs: st.what_if(runs[0], 1, list(CHEAP_CIDER[0])), "calls should be a list"),
    (lambda runs: st.what_if(runs[0], 1, [], then="openai/gpt-5.2"), "then should be"),
    (lambda runs: st.what_if(runs[0], 1, [], then=[TUNED, STEADY]), "then should be"),
    (lambda runs: st.what_if(runs[0], 1, [], rollouts=29), "rollouts should be .* 30"),
    (lambda runs: st.review(runs, executor=2), "executor should be"),
    (lambda runs: st.review(runs[0], None), "rollouts should be"),
    (lambda _: st.rehearsal(label=" "), "label should be"),
    (lambda _: st.review([3]), "runs"),
    (lambda _: st.share_of_reference(None), "runs"),
    (lambda _: st.share_of_reference(table().drop(columns="score"), "fair"), "no column 'score'"),
    (lambda _: st.share_of_reference(table(score=["1", "n/a"]), "fair"), "'n/a'"),
    (lambda _: st.share_of_reference(table(seed=[0, 1.5]), "fair"), "not 1.5"),
    (lambda _: st.share_of_reference(table(), []), "empty"),
    (lambda _: st.share_of_reference(table(rules=["fair", None])), "in every row"),
    (lambda _: st.download_published(None), "folder should"),
]


@pytest.mark.parametrize(("mistake", "message"), MISTAKES, ids=[words for _, words in MISTAKES])
def test_a_mistake_is_named(runs, mistake, message):
    with pytest.raises((ValueError, TypeError), match=message):
        mistake(runs)


def test_the_gym_refuses_what_is_not_numbers():
    pytest.importorskip("gymnasium", reason="needs the gym extra")
    from santoto.gym import StandEnv

    env = StandEnv()
    with pytest.raises(ValueError, match="lists of 3 prices"):
        env.action({"pintxo": 3, "sandwich": 6, "cider": 6}, [0, 0, 0], [1, 1, 1, 1])
    with pytest.raises(ValueError, match="10 numbers"):
        env.step({"prices": [3, 6, 6]})
