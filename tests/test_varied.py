"""The `varied` rules: a fair drawn from the seed, which must be managed and not remembered."""

import pickle
from collections import Counter
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as h

import santoto as st
from benchmarks import varied as benchmark
from santoto.cli import main
from santoto.site.writing import boards
from santoto.stand import fair
from santoto.stand.players.baselines import PLAYERS
from santoto.stand.players.reference import Reference
from santoto.stand.players.seat import play_day
from santoto.types import digest

run = partial(st.run, rules="varied", store="store", progress=False)
PINNED = ["70cec093ebbf", "83a81d187a9a", "3f404ae63c59"]
FAIRS = [st.Game("varied", seed).rules.fair for seed in range(400)]


def first_with(kind):
    """A game that has such an event, and that event."""
    seed = next(seed for seed, each in enumerate(FAIRS) if kind in each.events[:, fair.KIND])
    events = FAIRS[seed].events
    return st.Game("varied", seed), events[events[:, fair.KIND] == kind][0]


def told(seed, language="en"):
    with st.open_episode("varied", seed, language=language) as day:
        reports = [day.reset().text]
        while not day.done:
            reports.append(day.step([("end_turn", {})]).results[0]["report"])
    return day.prompt, reports[:-1]


def test_the_released_fairs_and_their_words_never_change():
    drawn = [[each.figures, each.forecast, each.events.tolist()] for each in FAIRS]
    crowds = [each.actual.round(6).tolist() for each in FAIRS]
    words = [told(seed, language) for seed in range(6) for language in ("en", "es")]
    assert [digest(drawn), digest(crowds), digest(words)] == PINNED


def test_fairs_differ_in_everything_and_independently():
    figures = np.array([np.hstack(each.figures) for each in FAIRS])
    assert (figures.std(axis=0) > 0.15 * figures.mean(axis=0)).all()
    slowest = Counter(np.argmin(np.array(f.figures.capacity) / [20, 3, 20, 7]) for f in FAIRS)
    assert min(slowest.values()) > 75 and len(slowest) == 4
    draws = np.array([[fair.uniform(seed, n, 0, 1) for n in range(30)] for seed in range(3000)])
    both = np.hstack([draws[1:], draws[:-1]])
    assert np.abs(np.corrcoef(both.T) - np.eye(60)).max() < 0.08


def test_two_players_meet_the_same_people_and_news():
    games = run(["baseline/idle", "baseline/reference"], 3)
    passed = [[record["passed"] for record in game.records] for game in games]
    assert passed[0] == passed[1] and games[0].rules.cash == games[1].rules.cash != 120
    assert games[0].score == 0 and st.verify("store")["ok"].all()


@pytest.mark.parametrize("language", ["en", "es"])
def test_one_prompt_serves_every_fair_and_each_event_is_announced_once(language):
    prompts = set()
    for seed in range(8):
        prompt, reports = told(seed, language)
        prompts.add(prompt)
        counts = [text.count("Notice:" if language == "en" else "Aviso:") for text in reports]
        announced = FAIRS[seed].events[:, fair.ANNOUNCED].astype(int)
        assert counts == np.bincount(announced, minlength=40).tolist()
    assert len(prompts) == 1


def test_a_shortage_is_left_out_of_an_order_and_not_charged():
    game, event = first_with(fair.SHORTAGE)
    while game.turn < event[fair.START]:
        game.call("end_turn")
    notices = game.call("get_status")["today"]["notices"]
    short = [n["item"] for n in notices if "item" in n and n["from_turn"] <= game.turn]
    items = dict.fromkeys(game.stock, 2)
    result = game.call("place_order", {"items": items, "workers": [1]})
    assert set(result["not_bought_sold_out"]) == set(short)
    costs = game.rules.costs
    assert result["cost"] == pytest.approx(sum(2 * costs[i] for i in items if i not in short))


def test_a_failed_burner_halves_the_grill():
    game, event = first_with(fair.GRILL)
    while game.turn < event[fair.START]:
        assert game.capacity["fry"] == game.rules.capacity["fry"]
        game.call("end_turn")
    assert game.capacity["fry"] == game.rules.capacity["fry"] / 2


def test_those_who_give_up_keep_others_away():
    game = st.Game("varied", 1)
    for _ in range(3):
        game.call("end_turn")
    assert game.report["goodwill"] == round(1 / (1 + game.report["gave_up"] / 10), 2) < 1


def test_the_reference_knows_no_event_before_it_is_announced():
    game, event = first_with(fair.CONCERT)
    quiet = st.Game("varied", game.seed)
    events = quiet.rules.fair.events
    events[events[:, fair.KIND] == fair.CONCERT, fair.FACTOR] = 1
    days = [play_day(Reference(), each).history for each in (game, quiet)]
    announced = int(event[fair.ANNOUNCED])
    assert days[0][:announced] == days[1][:announced] and days[0] != days[1]


@settings(max_examples=15)
@given(
    h.integers(0, 2**62),
    h.sampled_from(["baseline/reference", "baseline/tuned"]),
    h.sampled_from(
        [{}, {}, {"turns": 9, "workers": 5}, {"capacity": {"prepare": None}, "trip_turns": 1}]
    ),
)
def test_the_compiled_path_plays_as_the_game_does(seed, player, changes):
    rules = st.Rules(base="varied", **changes)
    played = play_day(PLAYERS[player], st.Game(rules, seed))
    assert st.simulate(player, seed, rules)[0] == played.score


@pytest.mark.slow
def test_the_targets_in_small():
    seeds = range(25)
    learner, deaf = (benchmark.share(st.Learner(deaf), seeds) for deaf in (False, True))
    assert learner >= 0.85 and deaf <= learner - 0.08
    assert benchmark.share(benchmark.recorded_plan(10_000, "varied"), seeds) <= 0.5
    assert benchmark.share(benchmark.recorded_plan(10_000, "classic"), range(5), "classic") > 0.9
    assert max(benchmark.policy_against_reference(seed, 100) for seed in range(4)) < 1
    assert st.simulate("baseline/reference", range(2000), "varied").min() > 500


@pytest.mark.slow
def test_reviews_what_ifs_and_starts_work():
    game = run("baseline/tuned", 2)[0]
    turns = st.review(game, 30)
    total = turns.attrs["expected"] - turns["regret"].sum() + turns["luck"].sum()
    assert total == pytest.approx(game.score)
    assert not st.review(run("baseline/reference", 2)[0], 10)["regret"].any()
    assert st.what_if(game, 20, [("set_prices", {"prices": {"pintxo": 0}})], rollouts=100).high < 0
    rescues = run(["baseline/tuned", "baseline/learner"], [2, 9], start=(game, 15))
    assert rescues[0].records == game.records
    assert rescues[3].rules.costs == game.rules.costs and rescues[3].score > game.score
    assert st.verify("store")["ok"].all()
    assert "Notice:" in st.replay(game).view.html


def test_a_review_blames_the_lever_that_was_spoilt():
    def overcharging(stand):
        reference(stand)
        prices = stand.call("get_prices")["prices"]
        stand.call("set_prices", {"prices": {name: 1.3 * each for name, each in prices.items()}})

    def late_to_shop(stand):
        call = stand.call
        if 4 <= stand.turn < 12:
            stand.call = lambda name, *more: name == "place_order" or call(name, *more)
        reference(stand)
        stand.call = call

    reference = Reference().knowing(st.Game("varied", 4).rules)
    for player, lever in ((overcharging, "regret_pricing"), (late_to_shop, "regret_shopping")):
        turns = st.review(run(player, 4), 40)
        assert 0.7 < turns[lever].sum() / turns["regret"].sum() < 1.3


def test_a_model_is_one_player_on_all_fairs(providers):
    runs = run(providers.model("anthropic"), range(2), rules={"base": "varied", "turns": 5})
    assert runs.table["variant"].nunique() == 1 and st.verify(runs)["ok"].all()
    assert st.forecast("openai/gpt-5.2", rules="varied")["cost_usd"].iloc[0] > 0


def test_a_person_sees_the_days_figures_and_notices(monkeypatch):
    monkeypatch.setattr("santoto.widgets.app.DOUBLE_CLICK_SECONDS", 0)
    play = st.play(1, rules="varied", store="store")
    assert "Costs today" in play.outlook.value and play.session.rules.cash == FAIRS[1].figures.cash
    for _ in range(int(FAIRS[1].events[:, fair.ANNOUNCED].min())):
        play.end.click()
    assert "Notice:" in play.report.value and "Passed by" in play.report.value
    assert "elasticity" not in play.report.value + play.outlook.value


@pytest.mark.slow
def test_every_answer_is_in_shares_of_the_reference():
    players = ["baseline/reference", "baseline/tuned"]
    study = st.settle(players, 0.05, rules="varied", budget=0, store="store", progress=False)
    assert study.verdict.settled and "share of the reference's score" in study.sentence
    shares, table = st.share_of_reference(study.runs), study.runs.table
    for answer in (
        st.stats.leaderboard,
        st.stats.compare,
        st.stats.reliability,
        partial(st.stats.effects, factors="player"),
        partial(st.stats.runs_needed, tolerance=0.05),
        lambda given: st.plots.numbers(st.plots.leaderboard(given)),
    ):
        assert repr(answer(study.runs)) == repr(answer(table)) == repr(answer(shares))
    board = st.stats.leaderboard(table)
    assert 0 < board["low"].min() < board["high"].max() <= 1.1
    assert st.stats.leaderboard(table, "score")["mean"].min() > 100
    assert st.stats.official(table)["median_of_three"].min() > 100


def test_beside_other_rules_each_contest_keeps_its_measure_unless_they_share_an_axis():
    runs = run("baseline/reference", range(3), rules=["classic", "varied"])
    classic, varied = st.stats.leaderboard(runs)["mean"]
    assert classic > 4000 and varied == pytest.approx(1, abs=0.05)
    assert abs(st.stats.effects(runs, "rules")["difference"].item()) < 0.05
    assert st.plots.numbers(st.plots.leaderboard(runs))["mean"].max() < 1.1


def test_one_fairs_rules_are_still_the_released_ones():
    rules = st.Game("varied", 5).rules
    assert rules.name == "varied" and pickle.loads(pickle.dumps(rules)) == rules
    assert st.Game(rules, 6).rules == st.Game("varied", 6).rules != rules
    assert rules.fair.figures.cash == rules.cash and st.Rules(base="varied").fair is None
    assert rules.model_dump().keys() == st.Rules(base="varied").model_dump().keys()
    assert rules.model_copy(update={"workers": 6}) == st.Rules(base="varied", workers=6)
    with pytest.raises(ValueError, match="base: varied"):
        st.Rules(varied=True)
    with pytest.warns(UserWarning, match="varied"):
        run("baseline/learner", rules="fair")


def test_shares_under_rules_of_ones_own_say_that_the_reference_is_not_tuned():
    rules = ["varied", {"base": "varied", "workers": 6}, {"base": "varied", "workers": 7}]
    shares = st.share_of_reference(run("baseline/reference", 1, rules=rules).table, rules)
    assert list(shares["score"]) == pytest.approx([1, 1, 1], abs=0.06)
    assert list(shares["caveat"].str.contains("not tuned")) == list(shares["rules"] != "varied")


def test_the_command_line_ranks_varied_fairs_by_share(capsys):
    run("baseline/reference", range(3))
    assert main(["leaderboard", "store"]) == 0
    shown = capsys.readouterr().out
    assert "in share of the reference's score" in shown


def test_another_column_of_a_table_of_shares_is_not_called_a_share():
    runs = st.run(st.rehearsal(), range(2), rules="varied", store="store", progress=False)
    shares = st.share_of_reference(runs)
    assert "in share of" in repr(st.stats.leaderboard(shares))
    euros = st.stats.leaderboard(shares, score="raw_score")
    assert "share" not in repr(euros) and euros["low"].isna().all()


def test_the_rehearsal_plays_the_same_game_with_full_reports():
    rules = [{"base": "fair", "turns": 14, "full_reports": full} for full in (False, True)]
    plain, full = run(st.rehearsal(), rules=rules)
    assert [turn["prices"] for turn in plain.records] == [turn["prices"] for turn in full.records]
    assert plain.score == full.score > 0


def test_a_site_lists_varied_runs_in_shares():
    runs = run("baseline/reference", 0)
    (board,) = boards(runs, list(runs))
    assert (
        board.share_of(runs[0]) == f"{st.share_of_reference(runs)['score'][0]:.0%} of the reference"
    )
