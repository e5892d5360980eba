"""The loop in `settle`: what it buys, when it stops, and what it says."""

from functools import partial
from pathlib import Path

import pandas as pd
import pytest

import santoto as st
from tests.providers import Answer, Failure

settle = partial(st.settle, budget=None, store="store", progress=False)
ONE_TURN = {"turns": 1}
PLAYERS = ["baseline/tuned", "baseline/steady", "baseline/scripted-moody"]


def wasting(euros, stand):
    """Scores minus that many euros, or up to two fewer."""
    loaves = euros + int(stand.rng.integers(3))
    stand.call("place_order", {"items": {"bread": loaves}, "workers": [1]})


def thrifty(stand):
    wasting(1, stand)


def wasteful(stand):
    wasting(30, stand)


def broken(stand):
    raise RuntimeError("no plan")


def bought_by_hand(scores, tolerance, goal, max_seeds):
    """How many seeds each player has when `verdict`, asked after each round, wants no more."""
    seeds = dict.fromkeys(PLAYERS, 3)
    while True:
        so_far = scores[scores["seed"] < scores["player"].map(seeds)]
        retired = [name for name in seeds if seeds[name] == max_seeds]
        verdict = st.stats.verdict(so_far, tolerance, goal, retired=retired)
        if not verdict.next:
            return seeds, verdict
        for name in verdict.next:
            seeds[name] += 1


@pytest.mark.parametrize(
    ("base", "tolerance", "goal", "score"),
    [
        ("fair", 20, "winner", None),
        ("fair", 20, "order", None),
        ("varied", 30, "winner", "score"),
        ("varied", 0.1, "winner", None),
    ],
)
def test_it_buys_what_a_verdict_on_the_same_scores_asks_for(base, tolerance, goal, score):
    rules, most = {"base": base, "turns": 10}, 12
    every = pd.DataFrame(st.simulate(PLAYERS, range(most), rules).T, columns=PLAYERS)
    scores = every.reset_index(names="seed").melt("seed", var_name="player", value_name="score")
    if tolerance < 1:
        scores = st.share_of_reference(scores, rules)
    seeds, verdict = bought_by_hand(scores, tolerance, goal, most)
    study = settle(PLAYERS, tolerance, goal, rules=rules, max_seeds=most, score=score)
    assert study.table["player"].value_counts().to_dict() == seeds
    assert (study.verdict.settled, study.verdict.leader) == (verdict.settled, verdict.leader)
    assert study.goal == goal and f'the goal "{goal}"' in study.sentence


def test_stored_games_count_even_if_fewer_would_have_settled_it():
    st.run([thrifty, wasteful], range(9), rules=ONE_TURN, store="store", progress=False)
    study = settle([thrifty, wasteful], 5, rules=ONE_TURN)
    assert study.verdict.settled and "Stopped" not in study.sentence
    assert study.sentence.startswith("This rests on 18 games, costing $0.00")
    assert len(settle([thrifty, wasteful], 5, rules=ONE_TURN, store="empty").runs) < 18


def test_at_max_seeds_nobody_is_named_to_play_on():
    study = settle(
        [thrifty, partial(wasting, 1)], 0.01, rules=ONE_TURN, bounds=(-9, 0), max_seeds=4
    )
    assert len(study.runs) == 8 and not study.verdict.settled and study.verdict.next == []
    assert study.sentence.endswith("Stopped at max_seeds=4.")


def test_a_game_that_fails_stops_the_buying():
    with pytest.warns(UserWarning, match="no plan"):
        study = settle([thrifty, broken], 5, rules=ONE_TURN)
    assert len(study.runs) == 6
    assert study.sentence.startswith("This rests on 3 games")
    assert "Stopped early: RuntimeError: no plan" in study.sentence


def test_the_cost_is_the_sum_of_the_bills_or_else_unknown(providers):
    normal = providers.brain
    providers.brain = lambda seen: Answer(normal(seen).calls, usage=(10, 0, 100, 0))
    priced = providers.model("openai", price={"input": 0, "output": 100})  # a cent a request
    study = settle([priced, thrifty], 5, rules=ONE_TURN, max_seeds=3)
    assert f"costing ${len(providers.requests) / 100:.2f}," in study.sentence
    unpriced = providers.model("openai/unlisted")
    study = settle([unpriced, thrifty], 5, rules=ONE_TURN, max_seeds=3)
    assert "costing $0.00 and more for a model without a price" in study.sentence


def test_one_request_without_a_bill_does_not_hide_the_cost_of_the_others(providers):
    normal = providers.brain
    providers.brain = lambda seen: Answer(normal(seen).calls, usage=(10, 0, 100, 0))
    providers.script = [Failure("broken")]
    priced = providers.model("openai", price={"input": 0, "output": 100})
    with pytest.warns(UserWarning, match="without its bill"):
        study = settle([priced, thrifty], 5, rules=ONE_TURN, max_seeds=3)
    billed = (len(providers.requests) - 1) / 100
    estimated = study.table["cost_estimated_usd"].sum()
    said = f"costing ${billed + estimated:.2f} (${estimated:.2f} of it estimated),"
    assert estimated > 0 and said in study.sentence


def test_the_sentence_names_the_defaults_that_were_used():
    study = settle(PLAYERS[:2], 500, max_seeds=3)
    assert 'with the goal "winner" and the rules "classic"' in study.sentence


def test_bounds_in_euros_are_refused_beside_a_tolerance_in_shares():
    with pytest.raises(ValueError, match="give bounds as shares"):
        settle(PLAYERS, 0.05, rules="varied", bounds=(0, 5_000))


def test_a_tolerance_in_euros_is_refused_under_varied_before_anything_is_played():
    with pytest.raises(ValueError, match=r"which run from 0 to 1\.1"):
        settle(PLAYERS, 150, rules="varied")
    assert not Path("store").exists()


def test_agent_flow_is_settled_by_the_strict_score_on_tasks_in_a_random_order():
    players, tasks = ["baseline/reference", "baseline/scripted-hasty"], st.flow.tasks()
    options = {"budget": 0, "tasks": tasks, "store": "store", "progress": False}
    study = st.flow.settle(players, 0.1, **options)
    assert study.verdict.settled and study.verdict.leader == "baseline/reference"
    assert study.verdict.loss_cap is None and "strict score" in study.sentence
    assert len(study.runs) < len(tasks) and study.table["family"].nunique() > 3
    assert len(st.flow.settle(players, 0.1, **options).runs) == len(st.load("store"))
    few = st.flow.settle(players, 0.1, **options | {"tasks": tasks[:3], "score": "score"})
    assert few.sentence.endswith("Stopped at the last of 3 tasks.")
