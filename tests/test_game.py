import copy
import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as h

import santoto as st
from conftest import DATA
from santoto.stand.names import INGREDIENTS, PRODUCTS, TASKS, english
from santoto.stand.players import baselines as players
from santoto.stand.players.seat import play_day
from santoto.stand.rules import RELEASED
from santoto.stand.runs import columns
from santoto.stand.service import needs
from santoto.stand.tools import TOOLS

GAMES = [json.loads(line) for line in (DATA / "classic.jsonl").read_bytes().splitlines()]
CREW = {1: "serve", 2: "serve", 3: "fry", 4: "fry", 5: "fry", 6: "open_cider"}


def state(game):
    names = ("turn", "cash", "stock", "prices", "roster", "trips", "queue", "history")
    return copy.deepcopy([getattr(game, name) for name in names])


@pytest.mark.parametrize("recorded", GAMES, ids=lambda game: game["name"])
def test_matches_the_original_on_every_turn(recorded):
    game = st.Game(seed=recorded["seed"])
    for turn in recorded["turns"]:
        for tool, arguments, accepted in turn["calls"]:
            assert game.call(tool, arguments)["ok"] == accepted
        game.call("end_turn")
        row = columns.turn_rows(game.rules, game.history)[-1]
        counts = [row[name] for name in ("arrived", "served", "lost", "queue")]
        assert counts == [turn[name] for name in ("arrived", "served", "left", "queue")]
        assert row["cash"] == pytest.approx(turn["cash"], abs=0.005)
        for name, amount in turn["stock"].items():
            assert row[f"stock_{english(name)}"] == pytest.approx(amount, abs=1e-6)
    assert game.done
    assert game.score == recorded["score"]


def order(quantity, workers=(1,), ingredient="bread"):
    return {"items": [{"ingredient": ingredient, "quantity": quantity}], "workers": list(workers)}


@pytest.mark.parametrize(
    ("tool", "arguments", "advice"),
    [
        ("dance", {}, "get_status"),
        (None, None, "unknown tool"),
        ("set_prices", {"prices": {"beer": 3}}, "pintxo, sandwich, cider"),
        ("set_prices", {"prices": {"cider": math.nan}}, "prices[0].price"),
        ("set_prices", {"prices": {"cider": "inf"}}, "prices[0].price"),
        ("set_prices", {"prices": {"cider": 10**400}}, "prices[0].price"),
        ("set_prices", {"prices": {"pintxo": 4, "cider": -1}}, "prices[1].price"),
        ("set_prices", {"prices": {"cider": True}}, "number"),
        ("set_prices", {}, "prices: Field required"),
        ("place_order", order(1, ingredient="ham"), "txistorra, bread, cider"),
        ("place_order", order(1.5), "fractional"),
        ("place_order", order(-1), "quantity"),
        ("place_order", order(1e300), "quantity"),
        ("place_order", order(41), "10.25 kg"),
        ("place_order", order(1, []), "at least one worker"),
        ("place_order", order(1, [9]), "1 to 8"),
        ("place_order", order(1, [1, 1]), "twice"),
        ("place_order", order(1, [8]), "until 10:30"),
        ("assign_workers", '{"assignments": [{"employee_id": 1, "ta', "not a JSON object"),
        ("assign_workers", "[" * 50_000, "not a JSON object"),
        ("assign_workers", [1], "not a JSON object"),
        ("assign_workers", {"assignments": dict.fromkeys([1, 2, 3, 4], "fry")}, "at most 3"),
        ("assign_workers", {"assignments": [{"employee_id": 1}]}, "task: Field required"),
    ],
    ids=lambda value: str(value)[:25],
)
def test_a_refusal_changes_nothing_and_says_what_to_do(tool, arguments, advice):
    game = st.Game()
    game.call("assign_workers", {"assignments": CREW})
    game.call("place_order", order(1, [8]))
    before = state(game)
    result = game.call(tool, arguments)
    assert result["ok"] is False
    assert advice in result["error"]
    assert state(game) == before


def test_harmless_spellings_are_accepted():
    game = st.Game()
    assert game.call("Place_Order", order("3", ["1", 2.0, np.int64(3)], " PAN"))["ok"]
    assert game.call("place_order", json.dumps(order(3.0, [4])))["ok"]
    assert game.call("set_prices", {"prices": [{"product": "Sidra", "price": "7.5"}]})["ok"]
    shoppers = dict.fromkeys([5, 6, 7], "comprar") | {8: "Abrir_Sidra"}
    assert game.call("assign_workers", {"assignments": shoppers})["ok"]
    assert (game.cash, game.prices["cider"], game.roster) == (494, 7.5, {8: "open_cider"})


def test_an_order_may_name_an_ingredient_twice_and_take_the_last_cent():
    game = st.Game({"cash": 5})
    twice = {"items": order(2)["items"] + order(3)["items"], "workers": [1]}
    assert game.call("place_order", twice)["ok"]
    assert (game.cash, game.trips[0].items) == (0, {"bread": 5})


def test_an_empty_shelf_counts_even_if_nobody_asked():
    game = st.Game({"stock": {"cider": 0.5, "bread": 0.2}, "market": [0]})
    game.call("end_turn")
    assert game.history[0]["ran_out"] == ["cider"]


def test_calls_after_closing_are_refused():
    game = play_day(players.idle, st.Game())
    assert all("over" in game.call(tool)["error"] for tool in TOOLS)


def test_the_report_hides_orders_blocked_by_stock():
    game = st.Game({"stock": {"bread": 0}})
    game.call("assign_workers", {"assignments": CREW})
    game.call("end_turn")
    assert game.report["queue"] > 0
    assert game.report["waiting_for_staff"] == {}
    assert game.history[0]["ran_out"] == ["bread"]


def test_yardstick_of_a_crew_that_never_shops():
    game = play_day(lambda stand: stand.call("assign_workers", {"assignments": CREW}), st.Game())
    assert game.score == 870


def test_the_columns_count_wasted_work():
    def wasteful(stand):
        stand.call("assign_workers", {"assignments": {1: "prepare", 2: "open_cider"}})
        if stand.turn == 38:
            stand.call("place_order", order(10, [3]))

    game = play_day(wasteful, st.Game())
    row = columns.run_columns(game.rules, game.history)
    assert row["useless_worker_turns"] == 40 + 2
    assert row["spare_worker_turns"] == 40
    assert row["idle_worker_turns"] == 6 * 40 - 2
    assert row["lost_server"] == row["lost"] == row["arrived"] - row["waiting_at_close"]
    assert row["leftovers_eur"] == 30 * 1.55 + 50 + 20 * 2.5 + 10


@pytest.mark.slow
def test_tuned_beats_every_published_game_on_average():
    mean = np.mean([play_day(players.tuned, st.Game(seed=seed)).score for seed in range(100)])
    assert mean >= 3800 > st.published()["score"].max()


WORDS = [*PRODUCTS, *INGREDIENTS, *TASKS, "prices", "items", "workers", "assignments"]
WORDS += ["product", "price", "ingredient", "quantity", "employee_id", "task", "\ud800"]
junk = h.recursive(
    h.none() | h.booleans() | h.floats() | h.integers() | h.text() | h.sampled_from(WORDS),
    lambda inner: h.lists(inner, max_size=3) | h.dictionaries(h.sampled_from(WORDS), inner),
    max_leaves=6,
)
workers = h.integers(1, 8)
arguments = {
    "set_prices": {"prices": h.dictionaries(h.sampled_from(PRODUCTS), h.floats(0, 30))},
    "assign_workers": {"assignments": h.dictionaries(workers, h.sampled_from(TASKS), min_size=4)},
    "place_order": {
        "items": h.dictionaries(h.sampled_from(INGREDIENTS), h.integers(0, 20)),
        "workers": h.lists(workers, max_size=3),
    },
}
calls = h.one_of(
    h.tuples(h.sampled_from(list(arguments)), junk),
    *(h.tuples(h.just(tool), h.fixed_dictionaries(fields)) for tool, fields in arguments.items()),
)


def played(rules, seed, turns):
    game = st.Game(rules, seed)
    game.call("assign_workers", {"assignments": CREW | {7: "prepare"}})
    while not game.done:
        for call in turns[game.turn % len(turns)]:
            before = state(game)[:-1]
            assert game.call(*call)["ok"] or state(game)[:-1] == before
        game.call("end_turn")
    return game


@pytest.mark.slow
@given(
    h.sampled_from(list(RELEASED)),
    h.integers(0, 2**40),
    h.lists(h.lists(calls, max_size=3), min_size=1, max_size=7),
)
def test_the_books_balance_whatever_is_sent(rules, seed, turns):
    game = played(rules, seed, turns)
    cash, stock, queue, due = game.rules.cash, dict(game.rules.stock), 0, []
    for record in game.history:
        for name in INGREDIENTS:
            stock[name] += sum(trip["items"].get(name, 0) for trip in due)
            for sold, count in record["served"].items():
                stock[name] -= count * needs(game.rules, sold).get(name, 0)
        due = [trip for trip in record["trips"] if trip["due"] == record["turn"] + 1]
        cash += record["revenue"] - record["spent"]
        queue += len(record["arrivals"])
        queue -= sum(record["served"].values()) + sum(record["lost"].values())
        assert record["cash"] == pytest.approx(cash, abs=1e-4)
        assert record["stock"] == pytest.approx(stock, abs=1e-5)
        assert record["queue"] == queue == sum(record["waiting"].values())
        assert min(record["cash"], *record["stock"].values()) >= 0
    assert played(rules, seed, turns).history == game.history
