"""What `fair` and `varied` add to the engine, against values worked out by hand."""

import numpy as np
import pytest

import santoto as st
from santoto.stand import fair
from santoto.stand.players.baselines import PLAYERS
from santoto.stand.players.seat import play_day, play_turn

INGREDIENTS = ["txistorra", "bread", "cider"]


def events_of(game, kind):
    return [event for event in game.rules.fair.events if event[fair.KIND] == kind]


def test_the_forecast_is_off_by_up_to_a_tenth_and_a_turn_either_way():
    games = [st.Game("fair", seed) for seed in range(200)]
    crowd = [game.forecast["crowd"] - game.outlook.crowd for game in games]
    assert -0.125 <= min(crowd) < -0.09 and 0.09 < max(crowd) <= 0.125  # with its rounding to 5%
    assert {game.forecast["turns_late"] - game.outlook.shift for game in games} == {-1, 0, 1}
    assert {game.forecast["turns_late"] for game in games} == set(range(-4, 5))


def test_a_day_seed_gives_the_kind_of_day():
    outlook = st.Game("fair", 1, day_seed=2).outlook
    assert outlook == st.Game("fair", 2).outlook != st.Game("fair", 1).outlook


@pytest.mark.parametrize(("markup", "sells"), [(2, True), (2.01, False)])
def test_customers_join_up_to_max_ratio_and_no_further(markup, sells):
    rules, player = st.Rules(base="fair", max_ratio=2, turns=12), st.Policy(markup, markup)
    game = play_day(player, st.Game(rules, 0))
    assert any(record["arrivals"] for record in game.history) == sells
    assert st.simulate(player, 0, rules)[0] == game.score


@pytest.mark.slow
def test_max_ratio_holds_at_a_varied_fair_in_both_engines():
    rules = st.Rules(base="varied", max_ratio=0.01)
    game = play_day(st.Policy(), st.Game(rules, 0))
    assert not any(record["arrivals"] for record in game.history)
    assert st.simulate("baseline/steady", 0, rules)[0] == game.score


def test_a_grudge_fades_by_a_twentieth_each_turn():
    records = play_day(PLAYERS["baseline/idle"], st.Game("varied", 1)).history
    lost = [sum(record["lost"].values()) for record in records]
    grudges = np.convolve(lost, 0.95 ** np.arange(40))[:40]
    goodwill = [record["goodwill"] for record in records]
    assert goodwill == pytest.approx(10 / (10 + grudges), abs=0.005001) and min(goodwill) < 0.5


def test_an_order_is_as_sensitive_to_price_as_its_products_by_their_worth():
    found = fair.order_elasticity(portions=(1, 0, 1), elasticity=(2, 9, 5), prices=(3, 7, 6))
    assert found == pytest.approx((2 * 3 + 5 * 6) / (3 + 6))


def test_a_shortage_lasts_from_its_start_until_just_before_its_end():
    game = st.Game({"base": "varied", "cash": 10_000, "trip_turns": 1}, 0)
    while not game.done:
        order = {"items": dict.fromkeys(INGREDIENTS, 1), "workers": [1]}
        short = {
            INGREDIENTS[int(event[fair.FIRST]) - fair.SUPPLY]
            for event in events_of(game, fair.SHORTAGE)
            if event[fair.START] <= game.turn < event[fair.END]
        }
        assert set(game.call("place_order", order).get("not_bought_sold_out", [])) == short
        game.call("end_turn")


def test_the_status_repeats_only_notices_that_were_given_and_are_not_over():
    game, given = st.Game("varied", 0), []
    while not game.done:
        given += game.report["notices"]
        repeated = game.call("get_status")["today"]["notices"]
        current = [notice for notice in given if notice["until_turn"] > game.turn]
        assert sorted(repeated, key=str) == sorted(current, key=str)
        game.call("end_turn")


def test_a_failed_burner_makes_no_idle_fryer_look_needed():
    games = (st.Game("varied", seed) for seed in range(20))
    game = next(each for each in games if events_of(each, fair.GRILL))
    play_day(
        lambda stand: stand.call("assign_workers", {"assignments": {1: "fry", 2: "fry"}}), game
    )
    assert {record["spare"] for record in game.history} == {2}  # since nobody serves


@pytest.mark.slow
@pytest.mark.parametrize("rules", ["fair", "varied"])
def test_a_rollout_from_midday_is_the_game_on_the_same_random_numbers(rules):
    import numba

    from santoto.stand.analysis.generator import for_turn, seeded
    from santoto.stand.analysis.simulation import futures

    @numba.njit
    def stream(seed, turn):
        return for_turn(seeded(seed, np.empty(8, np.uint64)), turn)

    game, future = st.Game(rules, 3), 11
    while game.turn < 17:  # badly, so as to leave a queue or a grudge
        play_turn(st.Policy(markup=0.5, rush_markup=0.5), game, game.call)
    assert game.queue if rules == "fair" else game.grudge
    player = PLAYERS["baseline/reference"]
    rolled = futures(game, player, [future])

    generator = game._crowd._rng.bit_generator
    while not game.done:
        high, low, add_high, add_low = map(int, stream(future, game.turn))
        words = {"state": high << 64 | low, "inc": add_high << 64 | add_low}
        generator.state = generator.state | {"state": words}
        play_turn(player, game, game.call)
    assert rolled[0, 0] == pytest.approx(game.score)
