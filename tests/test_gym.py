"""The Gymnasium environment is the same game, in numbers."""

import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence

import santoto as st
from conftest import ROOT
from santoto.stand.players.baselines import PLAYERS
from santoto.stand.players.policy import Told, View, decide
from santoto.stand.players.seat import play_day

pytestmark = pytest.mark.filterwarnings("error")
NAME = "santoto.gym:Stand-v0"
RULES = {
    "classic": "classic",
    "fair": "fair",
    "full": st.Rules(base="fair", full_reports=True, turns=12),
    "tiny": {"turns": 1, "workers": 1, "max_per_task": 1, "cash": 0},
    "odd": {"weights": {"bread": 0, "cider": 500}, "prices": {"pintxo": 0}, "trip_turns": 5},
    "huge": {"workers": 100, "max_per_task": 20, "cash": 1e9, "prices": {"cider": 1e9}},
}
every_rules = pytest.mark.parametrize("rules", RULES.values(), ids=RULES)
OPENING, NOTHING, CREW = [3, 6, 6], [0, 0, 0], [1, 2, 1, 1]


def opened(rules="fair", seed=1, **more):
    env = gymnasium.make(NAME, rules=rules, **more).unwrapped
    env.reset(seed=seed)
    return env


@every_rules
def test_the_checker_passes_without_a_warning(rules):
    check_env(opened(rules))


@every_rules
def test_sampled_actions_are_legal_and_score_as_in_a_game(rules):
    env = gymnasium.make(NAME, rules=rules)
    env.action_space.seed(0)
    for seed in range(3):
        env.reset(seed=seed)
        game, total = st.Game(rules, seed), 0
        while not game.done:
            seen, reward, terminated, truncated, info = env.step(env.action_space.sample())
            assert all(game.call(*call)["ok"] for call in info["calls"])
            assert seen in env.observation_space
            assert (terminated, truncated) == (game.done, False)
            total += reward
        assert total == pytest.approx(game.score) and info["score"] == game.score


@pytest.mark.parametrize("rules", ["classic", "fair"])
def test_the_tuned_policy_earns_as_much_from_observations(rules):
    tuned = PLAYERS["baseline/tuned"]
    env = gymnasium.make(NAME, rules=rules)
    told = Told.of(st.Game(rules).briefing)
    for seed in range(3):
        (seen, _), done, total = env.reset(seed=seed), False, 0
        while not done:
            names = ("turn", "cash", "workers", "queue", "crowd", "turns_late")
            turn, cash, workers, queue, crowd, late = (seen[name].item() for name in names)
            view = View(turn, cash, seen["stock"], seen["due"], int(workers), queue, crowd, late)
            prices, basket, _, crew = decide(tuned, told, view)
            seen, reward, done, _, _ = env.step(env.unwrapped.action(prices, basket, crew))
            total += reward
        assert total == pytest.approx(play_day(tuned, st.Game(rules, seed)).score, rel=0.01)
        assert total > 2500


def test_the_observation_is_what_the_report_and_the_tools_say():
    env = opened({"base": "fair", "full_reports": True, "market": [80]}, render_mode="ansi")
    seen = env.step(env.action([2.5, 5, 7.25], [4, 0, 2], [1, 1, 1, 0]))[0]
    assert env.render().startswith(
        "10:15. Queue 20, gave up 0. Served: 4 pintxo, 3 sandwich. Waiting for staff: 11 pintxo, "
        "2 pintxo+cider, 4 sandwich, 3 sandwich+cider. Held up: 19 by fry (few hands), 5 by open"
    )
    assert {name: values.astype(float).round(2).tolist() for name, values in seen.items()} == {
        "turn": [1],
        "cash": [513.8],
        "stock": [29, 48, 20],
        "due": [4, 0, 2],
        "prices": [2.5, 5, 7.25],
        "workers": [7],
        "crew": [1, 1, 1, 0],
        "queue": [20],
        "gave_up": [0],
        "served": [4, 3, 0],
        "waiting_for_staff": [13, 7, 5],
        "crowd": [0.95],
        "turns_late": [4],
        "ran_out": [0, 0, 0],
        "held_up": [0, 19, 0, 5, 0, 0, 0],
    }


def test_hidden_rules_show_in_neither_the_spaces_nor_the_opening():
    hidden = {"market": [900], "rival_prices": {"cider": 50}, "elasticity": 1, "patience": 9}
    hidden["mix"] = [{"from_turn": 0, "shares": {"cider+cider": 1}}]
    usual, other = opened("classic"), opened(hidden)
    assert usual.observation_space == other.observation_space
    assert data_equivalence(usual.reset(seed=1), other.reset(seed=2))
    assert (usual.action(OPENING, [1, 1, 1], CREW) == other.action(OPENING, [1, 1, 1], CREW)).all()
    assert not {"ran_out", "held_up"} & set(usual.observation_space)


def test_shopping_is_cut_to_the_spare_hands_and_the_cash():
    def order(basket, crew, rules="fair"):
        env = opened(rules)
        return dict(env.step(env.action(OPENING, basket, crew))[4]["calls"]).get("place_order")

    def bread(loaves, workers):
        return {"items": {"txistorra": 0, "bread": loaves, "cider": 0}, "workers": workers}

    assert order([0, 40, 0], CREW) == bread(40, [8])
    assert order([0, 41, 0], CREW) == bread(41, [7, 8])
    assert order([0, 300, 0], CREW) == bread(120, [6, 7, 8])
    assert order([0, 40, 0], CREW, {"cash": 11}) == bread(10, [8])
    assert order([0, 40, 0], [3, 3, 3, 3]) is None
    assert order(NOTHING, CREW) is None


def test_actions_out_of_range_are_clipped_and_others_are_explained():
    env = opened({"turns": 1})
    for wrong in ([0] * 9, [np.nan] * 10):
        with pytest.raises(ValueError, match="An action is 10 numbers"):
            env.step(wrong)
    with pytest.raises(ValueError, match="Give lists of 3 prices"):
        env.action(OPENING, CREW, NOTHING)
    seen = env.step([7] * 10)[0]
    assert seen["prices"].tolist() == [15, 30, 30] and seen["crew"].tolist() == [3, 3, 2, 0]
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step([0] * 10)
    with pytest.raises(ValueError, match="seed should be a whole number"):
        env.reset(seed=-1)


def test_days_without_a_seed_differ_and_follow_from_the_last_seed():
    def days(env):
        return [env.reset() and env.game.seed for _ in range(3)]

    assert days(opened()) == days(opened()) and len(set(days(opened()))) == 3


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("mode", ["sync", "async"])
def test_flattened_vector_environments_play_consecutive_seeds(mode):
    rules = st.Rules(base="fair", turns=3)
    wrappers = [gymnasium.wrappers.FlattenObservation]
    envs = gymnasium.make_vec(NAME, 2, vectorization_mode=mode, wrappers=wrappers, rules=rules)
    alone = [opened(rules, seed) for seed in (5, 6)]
    action = alone[0].action(OPENING, NOTHING, CREW)
    assert envs.reset(seed=5)[0].shape == (2, 29)
    for _ in range(3):
        _, rewards, terminated, _, info = envs.step(np.stack([action, action]))
        assert rewards.tolist() == [env.step(action)[1] for env in alone]
    assert terminated.all() and (info["score"] > 0).all()
    assert not envs.step(np.stack([action, action]))[2].any()  # each has begun another day
    envs.close()


def test_without_gymnasium_the_error_names_its_package():
    script = "import sys; sys.modules['gymnasium'] = None; import santoto.gym"
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, cwd=ROOT)
    assert b'pip install "gymnasium>=1.4"' in result.stderr
