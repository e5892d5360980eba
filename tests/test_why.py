"""Why a player lost: regret by lever, what-ifs, behaviour and search."""

import re
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest

import santoto as st
from santoto.stand.players.reference import Reference
from santoto.types import Call
from tests.providers import Answer

run = partial(st.run, store="store", progress=False)
RULES = st.Rules(base="fair", turns=20)
LEVERS = ["regret_pricing", "regret_staffing", "regret_shopping"]


def blundering(*calls, without=()):
    """The reference, but for turn 12."""

    def player(stand):
        call = stand.call
        if stand.turn == 12:
            stand.call = lambda name, *rest: {} if name in without else call(name, *rest)
        Reference().knowing(RULES)(stand)
        for name, arguments in calls if stand.turn == 12 else ():
            assert call(name, arguments)["ok"]

    return run(player, 1, rules=RULES)[0]


@pytest.mark.parametrize(
    ("lever", "call"),
    [
        ("regret_pricing", ("set_prices", {"prices": {"pintxo": 1, "sandwich": 1, "cider": 1}})),
        ("regret_staffing", ("assign_workers", {"assignments": {1: "serve"}})),
        ("regret_shopping", ("place_order", {"items": {"bread": 150}, "workers": [1, 2, 3, 4]})),
    ],
)
def test_a_blunder_is_found_under_its_lever(lever, call):
    turns = st.review(blundering(call), 200)
    assert turns.loc[12, "regret"] > 50
    assert turns.loc[12, lever] == pytest.approx(turns.loc[12, "regret"], rel=0.02)
    assert turns.drop(index=12)[LEVERS].abs().max().max() < 1e-6


def test_two_blunders_share_their_interaction_and_the_parts_add_up():
    closed = ("assign_workers", {"assignments": {}})
    dear = ("set_prices", {"prices": {"pintxo": 99, "sandwich": 99, "cider": 99}})
    alone = [st.review(blundering(call), 300).loc[12, "regret"] for call in (dear, closed)]
    both = st.review(blundering(dear, closed), 300).loc[12]
    shares = [(alone[i] + both["regret"] - alone[1 - i]) / 2 for i in (0, 1)]
    assert both[LEVERS].tolist() == pytest.approx([*shares, 0], abs=5)
    turns = st.review(run("baseline/random", rules=RULES)[0], 20)
    assert turns[LEVERS].sum(axis=1).tolist() == pytest.approx(turns["regret"].tolist())


def test_many_runs_are_reviewed_once_on_any_executor():
    class Counting(ThreadPoolExecutor):
        tasks = 0

        def submit(self, *task):
            self.tasks += 1
            return super().submit(*task)

    runs = run(["baseline/tuned", "baseline/steady"], [5, 6], rules={"turns": 4})
    with Counting() as pool:
        first = st.review(runs, 31, executor=pool)
        first["regret"] = 0
        again = st.review(st.load("store"), 31, executor=pool)
    assert pool.tasks == len(again) == 16
    own = again.query("player == 'baseline/tuned' and seed == 5")
    assert own["regret"].tolist() == st.review(runs[0], 31)["regret"].tolist() != [0] * 4


def test_a_continued_game_is_charged_only_for_its_own_turns():
    runs = run("baseline/reference", start=(run("baseline/idle", rules=RULES)[0], 15))
    turns = st.review(runs, 20)
    assert turns["turn"].tolist() == [15, 16, 17, 18, 19] and not turns["regret"].any()
    assert turns["expected"][0] + turns["luck"].sum() == pytest.approx(runs[0].score)
    alone = st.review(runs[0], 20)
    assert "took the game over at 13:45" in turns["caveat"][0]
    assert "Took the game over at 13:45 from baseline/idle, seed 42." in alone.attrs["notes"]
    assert alone["turn"].tolist() == turns["turn"].tolist()
    assert alone.attrs["expected"] == turns["expected"][0]
    assert runs.reference_turns["cash"].tolist() == runs.turns["cash"].tolist()


def test_a_game_taken_over_and_not_yet_played_has_an_empty_review():
    first = run("baseline/idle", rules={"turns": 4})[0]
    with pytest.warns(UserWarning):
        unplayed = run(lambda stand: 1 / 0, start=(first, 2))[0]
    turns = st.review(unplayed, 20)
    assert turns.empty and turns.attrs["expected"] > 0


def test_a_what_if_agrees_with_the_review_and_says_who_plays_on():
    blunder = ("set_prices", {"prices": {"pintxo": 1, "sandwich": 1, "cider": 1}})
    found = st.what_if(blundering(), 12, [blunder], keep=True, rollouts=10_000)
    turn = st.review(blundering(blunder)).loc[12]
    assert found.difference == pytest.approx(-turn["regret"], abs=4 * turn["regret_error"])
    assert found.difference - 3 < found.low < found.difference < found.high
    assert "€1.00/€1.00/€1.00 (played" in repr(found) and "baseline/reference plays" in repr(found)


def test_a_what_if_replaces_the_whole_turn():
    game = run("baseline/tuned")[0]
    made = [(e["name"], e["arguments"]) for e in game.events if e.get("name") and e["turn"] == 0]
    assert st.what_if(game, 0, made, rollouts=50).difference == 0
    nothing = st.what_if(
        game, 14, [("assign_workers", {"assignments": {}})], then="baseline/tuned", rollouts=500
    )
    assert nothing.high < 0 and "staff" in nothing.sentence and nothing.then == "baseline/tuned"
    with pytest.raises(ValueError, match="no worker 9"):
        st.what_if(game, 3, [("assign_workers", {"assignments": {9: "fry"}})])
    with pytest.raises(ValueError, match="turns 0 to 39"):
        st.what_if(game, 40, [])


def test_behaviour_columns():
    def slow(stand):
        crew = {1: "serve", 2: "fry", 3: "fry", 4: "fry", 5: "open_cider"}
        stand.call("assign_workers", {"assignments": crew})
        if stand.turn == 3:
            stand.call("set_prices", {"prices": {"sandwich": 12}})
        if stand.turn == 4:
            stand.call("place_order", {"items": {"cider": 5}, "workers": [7, 8]})

    rules = {"turns": 8, "market": [200], "stock": {"cider": 0, "txistorra": 99, "bread": 99}}
    runs = run(slow, rules=rules | {"capacity": {"serve": 99}})
    turns, row = runs.turns, runs.table.iloc[0]
    assert turns["price_level"].tolist() == pytest.approx([1] * 3 + [4 / 3] * 5)
    assert turns["workers_shopping"].tolist() == [0, 0, 0, 0, 2, 2, 0, 0]
    assert (row["price_changes"], row["workers_fry"], row["stock_cover"]) == (1, 3, 0)
    assert (row["queues"], row["queue_response"]) == (1, 3)
    assert (row["stock_outs"], row["stock_out_response"]) == (1, 4)
    assert row["lost_at_limit"] == row["lost_grill_at_limit"] == row["lost_grill"] > 0
    later = run("baseline/idle", start=(runs[0], 6)).table.iloc[0]  # counts the whole day too
    assert later["lost_grill_at_limit"] >= turns["lost_grill"][:6].sum() > 0
    idle = run("baseline/idle").table.iloc[0]
    assert np.isnan(idle["queue_response"]) and idle["queues_unanswered"] == idle["queues"] > 0


def test_shoppers_coming_back_are_no_answer_to_a_queue():
    def routine(stand):
        if stand.turn == 1:
            stand.call("place_order", {"items": {"bread": 1}, "workers": [2]})
        elif stand.turn != 2:
            stand.call("assign_workers", {"assignments": {1: "serve", 2: "fry"}})

    row = run(routine, rules={"turns": 6, "market": [200]})[0].row
    assert row["queues"] == row["queues_unanswered"] == 1


@pytest.mark.slow
def test_a_review_says_when_its_split_misleads():
    def raises_on_the_queue(stand):
        st.Policy()(stand)
        price = 30 if stand.turn % 2 else 1
        stand.call("set_prices", {"prices": dict.fromkeys(stand.rules.prices, price)})

    def never_staffs(stand):
        st.Policy(1.1, 1.8)(stand)
        stand.call("assign_workers", {"assignments": {}})

    for player, rules, said in (
        (raises_on_the_queue, "classic", "counts here as good pricing"),
        (never_staffs, "fair", "outpriced the reference"),
        ("baseline/tuned", RULES, "not tuned"),
    ):
        turns = st.review(run(player, rules=rules), 20)
        assert said in st.plots.caption(st.plots.regret(turns))
    steady = st.review(run("baseline/steady", rules="fair"), 20)
    assert steady["caveat"].isna().all()
    part = st.plots.regret(steady.query("12 <= turn <= 16"))
    assert "Only 5 of these runs' 40 turns" in st.plots.caption(part)
    assert "chosen turns" in part.get_xlabel()
    dear = [("set_prices", {"prices": {"sandwich": 100}})]
    found = st.what_if(run("baseline/steady")[0], 14, dear, keep=True, rollouts=50)
    assert "from repricing the queue" in found.sentence


def test_search_knows_the_stands_names_in_spanish(providers):
    providers.brain = lambda seen: Answer([Call("end_turn", {})], thinking="Más sidras, expande.")
    runs = run(providers.model("openai"), rules={"turns": 1}, language="es")
    hits = st.search(runs, "cider")
    assert "reasoning" in set(hits["where"]) and "not in English" in repr(hits)
    assert "reasoning" not in set(st.search(runs, "bread")["where"])


def test_opus_lost_customers_at_a_full_grill(published):
    row = st.load(published).table.set_index("player").filter(like="Opus", axis=0).iloc[0]
    assert row["lost_grill"] == 146 <= row["lost_at_limit"]


def test_a_hit_opens_in_the_replay(providers):
    normal = providers.brain

    def brain(seen):
        thought = "The queue is\nTOO long (a+b)." if "10:30" in seen.said[-1] else "Fine."
        return Answer(normal(seen).calls, thinking=thought)

    providers.brain = brain
    runs = run(["baseline/idle", providers.model("openai")], [1, 2], rules={"turns": 4})
    hits = st.search("store", "is too long (a+b)")
    assert hits[["seed", "turn", "where"]].drop_duplicates().to_numpy().tolist() == [
        [1, 2, "reasoning"],
        [2, 2, "reasoning"],
    ]
    replay = st.replay(hits)
    replay.hits.index = 3
    assert replay.timelines[0].run.seed == 2 and "TOO long" in replay.view.html
    assert st.replay(hits.loc[0]).clock.value == 2
    assert set(st.search(runs, re.compile(r"assign_workers .*fry"))["where"]) == {"call"}
    assert st.search(runs, "nowhere").empty


def test_there_is_no_cover_without_stock_even_if_nobody_asks_for_it():
    for cider in (0, 1):
        quiet = {"turns": 6, "market": [6], "stock": {"cider": cider}}
        turns = run("baseline/idle", rules=quiet).turns
        assert turns["stock_cover"].max() == cider


def test_a_price_that_nobody_pays_is_put_as_stopping_its_sale():
    game = run("baseline/tuned", rules={"base": "fair", "turns": 3})[0]

    def said(price):
        change = ("set_prices", {"prices": {"cider": price}})
        return st.what_if(game, 1, [change], keep=True, rollouts=30).sentence

    assert "stop selling cider, and price pintxo/sandwich at" in said(102)
    assert "€102" not in said(102) and "€12.00" in said(12)
