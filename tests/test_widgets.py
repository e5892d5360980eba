"""The widgets' logic, without a browser. Callbacks hide exceptions, so these assert on state."""

import re
import threading
import time
from functools import partial

import pytest

import santoto as st
from santoto.stand.rules import Rules
from santoto.stand.runs.session import Session
from santoto.types import Call
from tests.providers import Answer, Failure

run = partial(st.run, store="store", progress=False)
HOSTILE = '<img src=x onerror="alert(1)"><script>alert(2)</script>'


def everything_shown(widget):
    own = getattr(widget, "html", getattr(widget, "value", None))
    return (own if isinstance(own, str) else "") + "".join(
        map(everything_shown, getattr(widget, "children", ()))
    )


@pytest.fixture
def quick_clicks(monkeypatch):
    monkeypatch.setattr("santoto.widgets.app.DOUBLE_CLICK_SECONDS", 0)


@pytest.mark.slow
def test_every_turn_of_the_published_games_draws(published):
    view = st.replay(published)
    for view.finder.picker.value in range(8):
        for record in view.timelines[0].records:
            assert f"€{record['cash']:,.2f}" in view.view.html
    assert view.status.value == ""


def test_jumps_and_two_games_on_one_clock():
    def slip(stand):
        crew = {1: "serve", 2: "fry", 3: "fry", 4: "open_cider"}
        stand.call("assign_workers", {"assignments": crew})
        if stand.turn in (5, 9):
            stand.call("place_order", {})

    first, short = run(slip)[0], run("baseline/steady", rules={"turns": 7})[0]
    view = st.replay(first, beside=short)
    visited = [view.jump("Next refusal") or view.clock.value for _ in range(3)]
    assert visited == [5, 9, 5]
    assert "✕ Refused" in view.view.html
    view.jump("Worst loss")
    assert view.clock.value == first.turns["lost"].idxmax()
    assert "not played" in view.view.html
    view.jump("Next costly turn")
    regret = view.timelines[0].review["regret"]
    assert regret[view.clock.value] >= regret.quantile(0.8)
    view.clock.value = 0
    view.jump("Next stock-out")
    assert view.clock.value == first.turns["out_of_stock"].idxmax()


def test_what_models_and_users_write_stays_text(providers):
    calls = [Call(HOSTILE, {HOSTILE: HOSTILE}), Call("end_turn")]
    providers.brain = lambda seen: Answer(calls, text=HOSTILE, thinking=HOSTILE * 2000)
    played = run(providers.model(f"local/{HOSTILE}"), rules={"turns": 1})[0]
    for widget in (st.replay(played), st.play(name=HOSTILE)):
        assert "&lt;script&gt;" in everything_shown(widget)
        assert not re.search("<script|<img", everything_shown(widget))


def test_a_failure_in_a_callback_shows_in_the_status_line(monkeypatch):
    view = st.replay(run("baseline/idle", [1, 2], rules={"turns": 2}))
    monkeypatch.setattr("santoto.views.replay.page", lambda *_, **__: 1 / 0)
    view.finder.picker.value = 1
    assert "ZeroDivisionError" in view.status.value


def test_a_game_by_hand_is_journalled_and_a_second_try_is_marked(quick_clicks):
    play = partial(st.play, 7, "Maite", {"turns": 4}, "store")
    game = play()
    assert "Nobody is at a station" in game.warning.value
    for task in ("serve", "fry", "prepare"):
        game.staff.crews[task].value = 3
    assert "Only 2 without a task" in game.staff.refusal.value
    assert game.staff.crews["prepare"].value == 0
    game.shopping.fields["cider"].value = "16"
    game.shopping.send.click()
    assert "needed: 3, free: 2" in game.shopping.refusal.value
    game.shopping.fields["cider"].value = "7"
    game.shopping.send.click()
    game.end.click()

    stale, game = game, play()
    assert game.session.game.turn == 1
    assert "back at 10:30: 7 cider" in game.picture.value
    game.end.click()
    stale.end.click()
    assert "moved on" in stale.status.value
    for _ in range(2):
        game.end.click()
    assert "baseline/tuned" in game.ending.value
    assert game.ending.value.count("The reference would") == 3
    assert "GPT-5.2" not in game.ending.value  # the rules are not classic

    game.again.click()
    for _ in range(4):
        game.end.click()
    table = st.load("store").table
    assert table[["player", "repeat", "refused_calls"]].to_numpy().tolist() == [
        ["human/Maite", 0, 0],
        ["human/Maite", 1, 0],
    ]
    assert set(st.stats.leaderboard(table).index) == {"human/Maite", "human/Maite (second try)"}
    assert play().session.header.repeat == 1


def test_a_game_opens_its_replay_which_opens_a_branch_and_so_on(quick_clicks):
    game = st.play(7, "Maite", {"turns": 1}, "store")
    for _ in range(2):
        game.end.click()
        game.open_replay()
        view = game.inside
        assert view.runs[0].path == game.session.path
        view.take_over()
        game = view.inside
    assert (game.session.name, game.session.store.name) == ("Maite", "store")
    assert game.session.is_taken_over


def test_a_double_click_ends_one_turn(monkeypatch):
    monkeypatch.setattr("santoto.widgets.app.DOUBLE_CLICK_SECONDS", 1e4)
    game = st.play()
    game.end.click()
    game.end.click()
    assert game.session.game.turn == 1


@pytest.mark.parametrize("turn", [0, 17])
def test_a_take_over_starts_where_the_game_stood_and_counts_only_its_own_turns(turn):
    parent = run("baseline/scripted-moody")[0]
    mine = Session.taking_over(parent, turn, "me", "store")
    assert [record["cash"] for record in mine.game.history] == parent.turns["cash"][:turn].tolist()
    while not mine.game.done:
        mine.call("end_turn")
    assert (mine.run.row["calls"], len(st.Runs([mine.run]).turns)) == (40 - turn, 40 - turn)
    assert mine.run.row.get("second_try", False) == (turn == 0)
    assert st.verify("store")["ok"].all()
    assert Session.taking_over(parent, turn, "me", "store").game.turn == turn


def test_a_take_over_is_a_start_and_stays_off_leaderboards():
    parent = run("baseline/idle", rules={"turns": 3})[0]
    mine = Session.taking_over(parent, 2, "me", "store")
    mine.call("end_turn")
    script = run("baseline/tuned", rules=None, start=(parent, 2))[0]
    assert mine.run.row["start_id"] == script.row["start_id"]
    assert not st.stats.leaderboard(st.load("store")).index.str.contains("human").any()


def test_a_take_over_renames_nobody_and_makes_that_day_a_second_try():
    rules = Rules(turns=2)
    Session.taking_over(run("baseline/idle", 7, rules=rules)[0], 1, "Maite", "store")
    for seed in (7, 8):
        st.play(seed, "Maite", rules, "store").session.call("end_turn")
    table = st.load("store").table.query("played_by == 'person' and start_turn == 0")
    assert table["player"].tolist() == ["human/Maite"] * 2
    assert table["second_try"].eq(True).tolist() == [True, False]


def test_a_stale_view_does_not_undo_another_views_prices():
    one, other = st.play(), st.play()
    one.prices.fields["cider"].value = "9"
    other.prices.fields["pintxo"].value = "4"
    assert "moved on" in other.status.value
    assert float(other.prices.fields["cider"].value) == st.play().session.game.prices["cider"] == 9


def test_the_run_panel_starts_once_stops_and_resumes(providers):
    providers.latency = 0.05
    panel = st.run_panel(providers.model("openai"), range(2), 5, Rules(turns=10), "store")
    assert "2 run(s) to play: about" in panel.forecast.value
    panel.start_button.click()
    panel.start_button.click()
    assert "already" in panel.status.value
    assert st.run_panel(budget=9, store="store") is panel and panel.budget.value == "5"
    panel.stop_button.click()
    assert panel.wait().table["score"].count() == 0
    providers.latency = 0
    panel.start_button.click()
    assert panel.wait().table["score"].count() == 2
    assert len(providers.requests) == 40
    assert "2 of 2" in panel.games.value


def wait_until(condition):
    for _ in range(1000):
        if condition():
            return
        time.sleep(0.02)
    raise TimeoutError


def test_running_the_panels_cell_again_applies_a_lower_budget(providers):
    normal, may_answer = providers.brain, threading.Event()
    providers.brain = lambda seen: may_answer.wait(30) and normal(seen)
    cell = partial(st.run_panel, providers.model("openai"), [1], store="store")
    panel = cell(budget=5)
    panel.start()
    wait_until(lambda: providers.requests)
    assert cell(budget=0.01) is panel and panel.budget.value == "0.01"
    may_answer.set()
    (paused,) = panel.wait()
    assert "budget of $0.01" in paused.reason and 0.01 <= paused.row["cost_usd"] < 0.015
    assert "allows no more" in panel.status.value and not panel.start_button.disabled


def test_the_run_panel_against_a_provider_that_refuses_and_then_hangs(providers):
    panel = st.run_panel(providers.model("openai"), [1], 5, Rules(turns=2), "store")
    providers.script = [Failure("key")]
    panel.start_button.click()
    panel.wait()
    assert "Incorrect API key" in panel.status.value and "5ecret" not in everything_shown(panel)

    normal, may_answer = providers.brain, threading.Event()
    providers.brain = lambda seen: may_answer.wait(30) and normal(seen)
    providers.script = [Failure("overloaded")]
    panel.start_button.click()
    wait_until(lambda: len(providers.requests) == 3 and "playing" in panel.games.value)
    panel.stop_button.click()
    assert "Waiting for replies" in panel.status.value and panel.start_button.disabled
    may_answer.set()
    assert panel.wait().table["requests"].tolist() == [1]  # the slow reply is kept
    assert "stopped by you" in panel.status.value and panel.start_button.description == "Resume"
    panel.start_button.click()
    (finished,) = panel.wait()
    assert finished.status == "finished" and finished.row["requests"] == len(providers.requests) - 2


def test_the_run_panel_explains_bad_input():
    panel = st.run_panel()
    panel.seeds.value = "a few"
    assert "0-9" in panel.status.value
    panel.seeds.value, panel.models.value = "1", "openai/gpt-5.2"
    panel.start_button.click()
    panel.wait()
    assert "OPENAI_API_KEY" in panel.status.value
    assert not panel.start_button.disabled


def test_the_explorer_follows_its_sliders():
    explorer = st.plan_explorer(st.published())
    explorer.spread.value = 20
    expected = st.stats.runs_needed(st.published(), 150, spread=0.2).runs
    assert f"<td>{expected}</td>" in explorer.answer.value
