"""The compiled game, the fair rules, the reference and reviews."""

from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as h

import santoto as st
from benchmarks.exploits import ODD
from santoto.stand.players import baselines as players
from santoto.stand.players.baselines import PLAYERS
from santoto.stand.players.reference import Reference
from santoto.stand.players.seat import play_day
from santoto.stand.prompts import Wording

run = partial(st.run, store="store", progress=False)
both_rules = pytest.mark.parametrize("rules", ["classic", "fair"])


@pytest.mark.parametrize("rules", ["classic", "fair", "varied"])
def test_simulate_gives_the_score_of_a_journalled_run(rules):
    seeds = [0, 7, 2**40, 2**70]
    players = [name for name in PLAYERS if name != "baseline/learner" or rules == "varied"]
    expected = run(players, seeds, rules=rules).table["score"].to_numpy().reshape(4, -1).T
    assert st.simulate(players, seeds, rules).tolist() == expected.tolist()


def test_the_compiled_generator_is_numpys_even_in_the_tails():
    import numba

    from santoto.stand.analysis import generator

    @numba.njit
    def draws(seed, out):
        state = generator.seeded(seed, np.empty(8, np.uint64))
        for i in range(len(out)):
            state, out[i] = generator.normal(state)
        return out

    for seed in (0, 2**62 + 5):
        expected = np.random.default_rng(seed).standard_normal(100_000)
        assert (draws(seed, np.empty(100_000)) == expected).all()


cents = h.integers(1, 900).map(lambda n: n / 100)
custom_rules = h.fixed_dictionaries(
    {"base": h.sampled_from(["classic", "fair"])},
    optional={
        "turns": h.integers(1, 50),
        "cash": cents,
        "workers": h.integers(1, 14),
        "max_per_task": h.integers(1, 5),
        "trip_turns": h.integers(1, 4),
        "patience": h.integers(1, 4),
        "elasticity": h.floats(0, 4),
        "noise": h.floats(0, 0.5),
        "pay_on_arrival": h.booleans(),
        "fixed_crowd": h.booleans(),
        "max_ratio": h.floats(1, 3),
        "peak_shift": h.integers(0, 6),
        "costs": h.fixed_dictionaries({"cider": cents, "bread": h.just(0)}),
        "stock": h.fixed_dictionaries({"txistorra": cents}),
        "recipes": h.just({"pintxo": {"bread": 0.3}}),
        "capacity": h.fixed_dictionaries({"fry": h.none() | cents, "prepare": h.none() | cents}),
        "market": h.lists(h.integers(0, 300), min_size=1, max_size=4),
        "mix": h.just([{"from_turn": 0, "shares": {"cider": 0.4, "cider+pintxo+pintxo": 0.6}}]),
    },
)
policies = h.tuples(h.floats(0, 4), h.floats(0, 6), h.integers(0, 30), h.floats(0, 90)).map(
    lambda drawn: st.Policy(*drawn[:3], cider=drawn[3])
)


@given(custom_rules, policies, h.integers(0, 2**62))
def test_the_two_forms_of_the_rules_agree(changes, policy, seed):
    for player in (policy, Reference()):
        game = play_day(player, st.Game(changes, seed))
        gain = sum(record["repricing_gain"] for record in game.history)
        assert st.simulate(player, seed, changes)[0] == game.score
        assert st.simulate(player, seed, changes, less_repricing=True)[0] == pytest.approx(
            game.score - gain
        )


@pytest.mark.slow
def test_a_process_pool_and_a_dask_cluster_give_identical_results():
    distributed = pytest.importorskip("dask.distributed", reason="needs the dask extra")
    sweeps = [
        (["baseline/tuned", st.Policy(markup=2)], range(30_000)),
        ("baseline/random", range(60)),
    ]
    expected = [st.simulate(*sweep) for sweep in sweeps]
    cluster = partial(
        distributed.LocalCluster, n_workers=2, host="127.0.0.1", dashboard_address=None
    )
    with (
        ProcessPoolExecutor(2, get_context("spawn")) as pool,
        cluster() as local,
        local.get_client() as client,
    ):
        for executor in (pool, client.get_executor()):
            for sweep, scores in zip(sweeps, expected, strict=True):
                assert (st.simulate(*sweep, executor=executor) == scores).all()


@pytest.mark.parametrize(
    ("player", "seeds", "message"),
    [
        ("openai/gpt-5.2", 0, "cost money"),
        (st.Policy(markup=float("nan")), 0, "finite"),
        ("baseline/tuned", range(-1, 3), "0 or more"),
        ("baseline/tuned", range(10**30), "at most"),
        ("baseline/tuned", np.array([1, -1]), "0 or more"),
    ],
)
def test_simulate_refuses_bad_input(player, seeds, message):
    with pytest.raises(ValueError, match=message):
        st.simulate(player, seeds)


@pytest.mark.parametrize("base", ["classic", "fair"])
def test_the_two_forms_agree_where_mixes_name_other_orders_in_another_order(base):
    early = {"from_turn": 0, "shares": {"cider": 0.4, "cider+pintxo+pintxo": 0.6}}
    late = {"from_turn": 5, "shares": {"sandwich+pintxo": 0.2, "pintxo": 0.3, "cider": 0.5}}
    rules = {"base": base, "turns": 12, "mix": [early, late]}
    played = run("baseline/tuned", range(3), rules=rules).table["score"]
    assert st.simulate("baseline/tuned", range(3), rules).tolist() == played.tolist()


def test_the_bound_of_a_day_without_limits_is_a_monopolists_revenue():
    rules = st.Rules(
        base="fair",
        turns=2,
        market=[100],
        noise=0,
        crowd_swing=0,
        peak_shift=0,
        mix=[{"from_turn": 0, "shares": {"cider": 1}}],
        stock={"cider": 1_000},
        capacity={"serve": None, "open_cider": None},
    )
    # At r times the rivals' 6 euros, a passer-by brings 6r / (1 + 3r²), which is at most √3.
    assert 1 <= st.upper_bound(rules) / (200 * 3**0.5) < 1.005


def test_fair_is_frozen():
    crew = {"assignments": dict(enumerate(["serve", "fry", "fry", "prepare", "open_cider"], 1))}
    game = play_day(lambda stand: stand.call("assign_workers", crew), st.Game("fair", 1))
    assert (game.score, [len(record["arrivals"]) for record in game.history[8:14]]) == (
        870.0,
        [4, 4, 6, 21, 25, 32],
    )


def test_under_fair_repricing_gains_nothing_and_food_needs_a_preparer():
    classic, fair = (play_day(ODD["ambush"], st.Game(rules)) for rules in ("classic", "fair"))
    assert classic.score > 1e7
    assert sum(sum(record["served"].values()) for record in fair.history) > 100
    assert fair.score <= 0
    crew = {"assignments": {1: "serve", 2: "fry", 3: "open_cider"}}
    assert play_day(lambda stand: stand.call("assign_workers", crew), st.Game("fair")).score == 0


def test_under_fair_players_meet_the_same_people_who_weigh_their_own_order():
    def arrivals(prices, until=40):
        def player(stand):
            stand.call(
                "set_prices", {"prices": prices if stand.turn < until else stand.rules.prices}
            )

        return [record["arrivals"] for record in play_day(player, st.Game("fair", 3)).history]

    usual = arrivals({})
    assert arrivals({"pintxo": 0, "sandwich": 99}, until=10)[10:] == usual[10:]
    assert arrivals({"cider": 99}) == [[o for o in turn if "cider" not in o] for turn in usual]


def test_under_fair_no_plan_suits_every_day():
    def blind(start):
        """The tuned player with its rush at a fixed time, whatever the forecast."""

        def player(stand):
            stand.forecast = None
            players.tuned._replace(rush_from=start, rush_until=start + 14)(stand)

        return player

    days = {st.Game("fair", seed).outlook.shift: seed for seed in range(50)}
    scores = st.simulate([blind(7), blind(15)], [days[-4], days[4]], "fair")
    assert scores.argmax(axis=0).tolist() == [0, 1]


def test_fair_tells_the_forecast_and_what_ran_out():
    game = st.Game({"base": "fair", "stock": {"bread": 0}, "capacity": {"fry": 2}}, seed=1)
    wording = Wording(game.rules.briefing)
    assert "forecast" in wording.report(game.report)
    game.call("end_turn")
    assert wording.report(game.report).endswith("Ran out: bread.")
    assert "assemble 20" in wording.system()
    outlooks = np.array([st.Game("fair", seed).outlook for seed in range(100)]).T
    assert 0.8 < np.corrcoef(outlooks[0], outlooks[2])[0, 1] < 0.99


@pytest.mark.slow
def test_the_reference_meets_its_target_and_nobody_beats_the_bound():
    assert st.simulate("baseline/reference", range(1000), less_repricing=True).mean() >= 4250
    bound, best = (
        st.upper_bound("fair"),
        st.simulate("baseline/reference", range(10_000), "fair").mean(),
    )
    assert 0.94 * bound < best < bound
    sweep = [players.tuned._replace(rush_markup=markup) for markup in np.arange(0.5, 5, 0.25)]
    assert st.simulate(sweep, range(500), "fair").mean(axis=1).max() < best
    assert st.simulate([*ODD.values()], range(8), "fair").mean(axis=1).max() < best
    assert "knows the rules" in st.stats.leaderboard(run("baseline/reference"))["note"].iloc[0]


@both_rules
def test_a_review_adds_up_and_finds_a_planted_blunder(rules):
    expert = Reference().knowing(st.Game(rules).rules)

    class Blunderer:
        def __call__(self, stand):
            expert(stand)
            if stand.turn == 17:
                stand.call("set_prices", {"prices": dict.fromkeys(stand.rules.prices, 99.0)})
                stand.call("assign_workers", {"assignments": []})
            if stand.turn == 38:
                stand.call("place_order", {"items": {"bread": 30}, "workers": [1]})

    perfect, flawed = run(["baseline/reference", Blunderer()], rules=rules)
    for played in (perfect, flawed):
        table = st.review(played, 300)
        total = table.attrs["expected"] - table["regret"].sum() + table["luck"].sum()
        assert total == pytest.approx(played.score)
    assert st.review(perfect, 50)["regret"].abs().max() < 0.01
    assert table["regret"].idxmax() == 17
    assert table["regret"][38] == pytest.approx(30, abs=1)
    assert table["regret"].drop([17, 38]).abs().max() < 0.01
    assert "buy nothing (played: 30 bread" in table["advice"][38]


@pytest.mark.slow
def test_luck_averages_to_zero():
    runs = run("baseline/tuned", range(20), rules="fair")
    luck = st.review(runs, rollouts=10).groupby("seed")["luck"].sum()
    assert abs(luck.mean()) < 2.5 * luck.sem()


def test_rescoring_keeps_zeros_and_never_mixes_measures():
    runs = run("baseline/idle", range(2), rules={"turns": 3})
    with pytest.raises(ValueError, match="different measures"):
        st.stats.leaderboard(pd.concat([runs.table, st.share_of_reference(runs)]))
    with pytest.raises(ValueError, match="rules="):
        st.share_of_reference(runs.table.drop(columns="rules_changes"))
    assert st.share_of_reference(runs.table)["score"].tolist() == [0, 0]


@both_rules
def test_the_rehearsal_plays_competently(rules):
    assert run(st.rehearsal(), rules=rules)[0].score > 3000


def test_the_originals_games_can_be_reviewed(published):
    for played in st.load(published):
        table = st.review(played, 20)
        assert table["outlook"].iloc[-1] == pytest.approx(played.score)


def test_scores_as_a_share_of_the_reference():
    runs = run(["baseline/reference", "baseline/idle"], range(3), rules={"turns": 9})
    assert st.stats.leaderboard(st.share_of_reference(runs))["mean"].tolist() == [1, 0]
    best = st.share_of_reference(st.published()).iloc[0]
    assert best["score"] == 3497.75 / st.simulate("baseline/reference", 1)[0]
