"""What people do with the widgets: type numbers, click twice, run a cell again, look for a run."""

import json
import re
import unicodedata
from pathlib import Path

import pytest
from bs4 import BeautifulSoup

import santoto as st
from conftest import DATA
from santoto.store.runs import Run
from tests.test_flow import example
from tests.test_widgets import everything_shown, run

SHORT = {"turns": 2}


@pytest.fixture(autouse=True)
def quick_clicks(monkeypatch):
    monkeypatch.setattr("santoto.widgets.app.DOUBLE_CLICK_SECONDS", 0)


def text_of(widget):
    page = BeautifulSoup(everything_shown(widget), "html.parser")
    return " ".join(page.get_text().split())


def finish(game):
    while not game.session.game.done:
        game.end.click()


@pytest.mark.parametrize(
    ("typed", "price"),
    [("3,5", 3.5), ("€ 4.25", 4.25), ("9.979", 9.979), ("0", 0), ("-2", None), ("", None)],
)
def test_a_price_is_taken_as_it_was_meant_or_refused(typed, price):
    game = st.play()
    game.prices.fields["cider"].value = typed
    assert game.session.game.prices["cider"] == (6 if price is None else price)
    assert ("not a price" in game.prices.refusal.value) == (price is None)


@pytest.mark.parametrize(
    ("language", "unclear", "clear"), [("en", "1,250", "1.250"), ("es", "1.250", "1,250")]
)
def test_a_number_that_could_be_read_two_ways_is_said_to_be(language, unclear, clear):
    game = st.play(language=language)
    game.prices.fields["cider"].value = unclear
    assert f"1250 {'or' if language == 'en' else 'o'} {clear[:-1]}" in game.prices.refusal.value
    game.prices.fields["cider"].value = clear
    assert game.session.game.prices["cider"] == 1.25


def test_a_budget_may_have_a_decimal_comma():
    panel = st.run_panel(st.rehearsal(price=0), [1], rules=SHORT)
    panel.budget.value = "0,5"
    panel.start()
    panel.wait()
    assert "of $0.50" in text_of(panel)
    panel.budget.value = "-1"
    assert "The budget is dollars" in panel.status.value


def test_a_double_click_begins_one_more_try_which_is_then_continued():
    game = st.play(rules=SHORT)
    finish(game)
    game.again.click()
    game.again.click()
    game.end.click()
    session = st.play(rules=SHORT).session
    assert (session.header.repeat, session.game.turn) == (1, 1)


def test_a_second_try_never_shows_the_first_ones_score():
    game = st.play(rules=SHORT)
    game.staff.crews["serve"].value = game.staff.crews["fry"].value = 1
    finish(game)
    first = f"€{game.session.run.score:,.2f}"
    assert first in text_of(game) and game.session.run.score > 0
    game.again.click()
    game.end.click()
    seen = []
    game.observe(lambda _: seen.append(text_of(game)), "children")
    game.end.click()
    assert "Counting the takings" in seen[0]
    assert first not in seen[0] and "Your score€0.00" in seen[0]


def test_a_basket_is_neither_skipped_nor_left_looking_unsent():
    game = st.play()
    game.shopping.fields["bread"].value = "5"
    game.end.click()
    assert "has not been sent" in game.status.value
    assert game.session.game.turn == 0
    game.shopping.send.click()
    assert game.shopping.fields["bread"].value == ""
    game.shopping.again.click()
    assert [trip.items for trip in game.session.game.trips] == [{"bread": 5}] * 2


def test_the_game_speaks_spanish_and_names_its_rules():
    shown = text_of(st.play(rules="fair", language="es"))
    assert "reglas fair" in shown and "Un bocadillo de txistorra" in shown
    assert "human/you, semilla 42" in shown and "500,00 €" in shown and "0,4 kg" in shown
    assert not re.search(r"worker|€\d|\d\.\d", shown)
    with pytest.raises(ValueError, match="en, es"):
        st.play(language="eu")


def test_a_name_is_one_player_however_its_accents_are_typed():
    for form in ("NFD", "NFC"):
        st.play(name=unicodedata.normalize(form, "Iñigo"), rules=SHORT).end.click()
    assert st.load("runs/stand").table[["player", "status"]].to_numpy().tolist() == [
        ["human/Iñigo", "finished"]
    ]


def test_a_game_taken_over_is_saved_beside_it_and_shows_the_gain():
    original = run("baseline/idle", rules=SHORT)[0]
    view = st.replay(original, turn=1)
    view.take_over()
    game = view.inside
    assert "saved in store" in text_of(game)
    assert "taking over at 10:15 from baseline/idle, seed 42" in text_of(game)
    game.staff.crews["serve"].value = game.staff.crews["fry"].value = 1
    finish(game)
    assert f"Your gain over it€{game.session.run.score - original.score:,.2f}" in text_of(game)
    assert "baseline/tuned" not in text_of(game)
    assert len(st.load("store")) == 2 and not Path("runs").exists()


def test_beside_takes_whatever_the_first_argument_does():
    mine = run("baseline/idle", 2, rules=SHORT)
    theirs = run("baseline/steady", [1, 2], rules=SHORT, store="theirs")
    for beside in ("theirs", Path("theirs"), theirs, list(theirs), theirs[1], theirs[1].path):
        shown = [each.run for each in st.replay(mine, beside=beside).timelines]
        assert [(each.player, each.seed) for each in shown] == [
            ("baseline/idle", 2),
            ("baseline/steady", 2),
        ]


def test_stock_outs_are_not_known_in_an_unverified_game():
    played = run("baseline/idle", rules=SHORT)[0]
    unknown = ("lost", "waiting", "ran_out")
    events = [
        type(event)(**{k: v for k, v in event.as_json().items() if k not in unknown})
        for event in played.log
    ]
    view = st.replay(Run(played.info, played.last, None, events))
    view.jump("Next stock-out")
    assert "Not known" in view.status.value


def test_one_outlying_price_does_not_flatten_the_chart():
    def off_sale(stand):
        stand.call("set_prices", {"prices": {"cider": 5000 if stand.turn == 3 else 6}})

    page = BeautifulSoup(st.replay(run(off_sale, rules={"turns": 8})).view.html, "html.parser")
    chart = page.select_one('[data-chart="Prices, €"]')
    assert "off the scale, up to 5k" in chart.get_text()
    assert [text.get_text() for text in chart.select("text")][:3] == ["0", "3", "6"]


def test_the_run_panel_shows_the_stores_state_when_opened_again(providers):
    def panel():
        return st.run_panel(providers.model("openai"), [1], 0.02, store="store")

    first = panel()
    first.start()
    (paused,) = first.wait()
    assert paused.status == "paused"
    again = panel()
    assert f"€{paused.records[-1]['cash'] - 500:,.0f} so far" in text_of(again).replace("−€", "€-")
    assert "budget" in text_of(again) and again.start_button.description == "Resume"


def test_filters_narrow_a_store_and_a_failure_is_put_in_words():
    tasks = st.flow.tasks(["parcels-neighbour", "office-taxi-receipt"])
    players = ["baseline/reference", "baseline/idle"]
    view = st.replay(st.flow.run(players, tasks, progress=False))
    assert view.finder.filters["Outcome"].label == "Outcome: any"
    view.finder.filters["Outcome"].value = "failed"
    view.finder.filters["Task"].value = "office-taxi-receipt"
    assert [text for text, _ in view.finder.picker.options] == [
        "baseline/idle, office-taxi-receipt, seed 0: score 0.00, strict 0.00"
    ]
    view.finder.rival.index = 1
    failed, passed = BeautifulSoup(view.view.html, "html.parser").select(".talk")
    assert "Never called" in failed.select_one(".verdict").get_text()
    assert "Passed strictly" in passed.get_text() and "office-taxi-receipt" in passed.get_text()
    assert "$date" not in failed.get_text()
    view.finder.filters["Player"].value = "baseline/reference"
    assert "No run passes" in view.status.value


def test_a_finished_play_test_shows_its_result_until_another_try_is_asked_for():
    seat = st.play_task("parcels-neighbour")
    seat.give_up.click()
    assert not seat.test.is_over
    seat.give_up.click()
    seat = st.play_task("parcels-neighbour")
    assert "gave up" in text_of(seat) and len(st.load("runs/flow")) == 1
    seat.again.click()
    seat.again.click()
    assert st.load("runs/flow").table["repeat"].tolist() == [0, 1]


def test_a_last_message_can_end_a_play_test():
    seat = st.play_task(st.flow.tasks(example("ideal_turns:", "ends: closing\nideal_turns:")))
    seat.words.value = "Goodbye."
    seat.finish.click()
    assert seat.test.run.status == "finished" and "Closed early" in text_of(seat)


def test_a_refused_call_stays_in_the_form():
    seat = st.play_task("parcels-neighbour")
    seat.tool.value = "listParcels"
    seat.form.fields["customerId"].control.value = "nothing"
    seat.call.click()
    assert "Rejected" in seat.view.html and seat.form.read() == {"customerId": "nothing"}


def test_a_form_is_built_from_a_nested_schema():
    line = "{type: object, properties: {kg: {type: number}, cold: {type: boolean}}}"
    parameters = f"{{lines: {{type: array, minItems: 1, items: {line}}}}}"
    tool = f"weigh: {{description: Weigh., parameters: {parameters}, returns: {{kg: 1}}}}"
    seat = st.play_task(example("tools:", f"tools:\n  {tool}"))
    seat.call.click()
    assert "Fill in lines" in seat.status.value
    form = seat.form
    lines = form.fields["lines"]
    lines.add_row()
    lines.rows[0].fields["kg"].control.value = "4,5"
    lines.rows[1].fields["cold"].control.value = False
    assert form.read() == {"lines": [{"kg": 4.5}, {"cold": False}]}


def test_a_required_list_that_may_be_empty_can_be_sent_empty():
    parameters = "{ids: {type: array, items: {type: string}}}"
    tool = f"pack: {{description: Pack., parameters: {parameters}, returns: {{packed: true}}}}"
    seat = st.play_task(example("tools:", f"tools:\n  {tool}"))
    seat.call.click()
    (call,) = [event for event in seat.test.run.events if event["type"] == "call"]
    assert call["arguments"] == {"ids": []} and call["result"]["ok"]


def test_a_queued_call_is_followed_by_one_without_arguments_only_if_that_is_chosen():
    seat = st.play_task("office-design-review")
    for second in ("listRooms", None):
        seat.tool.value = "listRooms"
        seat.add.click()
        if second:
            seat.tool.value = second
        seat.call.click()
    assert seat.test.run.turns["calls"].tolist() == [2, 1] and seat.status.value == ""
    results = BeautifulSoup(seat.view.html, "html.parser").select(".call > details")
    assert [result.has_attr("open") for result in results] == [False, False, True]
    seat.send.click()
    assert "Write something" in seat.unsent.value


@pytest.mark.parametrize(("played", "taken"), [(0, 0), (0, 2), (1, 0), (1, 2)])
def test_an_open_day_becomes_a_second_try_once_it_is_taken_over(played, taken):
    rules = {"turns": 3}
    game = st.play(rules=rules, store="store")
    for _ in range(played):
        game.end.click()
    st.replay(run("baseline/idle", rules=rules), turn=taken).take_over()
    finish(game)
    assert game.session.run.row["second_try"] and st.verify("store")["ok"].all()
    assert "human/you" not in st.stats.leaderboard(st.load("store")).index


def taken_over():
    view = st.replay(run("baseline/scripted-moody", rules={"turns": 12}), turn=9)
    view.take_over()
    view.inside.prices.fields["cider"].value = "7"
    finish(view.inside)
    lost = view.inside.session.run.turns["lost"][9:].sum()
    assert f"Gave up{lost} " in text_of(view.inside)
    return view.inside.session.run


def old_branch():
    return st.load(DATA / "format-1" / "branch.jsonl")[0]


@pytest.mark.parametrize("make", [taken_over, old_branch])
def test_a_take_over_shows_only_its_own_turns_and_whose_game_it_was(make):
    mine = make()
    first, whose = mine.info.start_turn, mine.row["start"].partition(", from")[0]
    assert first and st.review(mine, 20)["turn"].tolist() == list(range(first, len(mine.records)))
    hits = st.search(mine, re.compile("."))
    assert hits["turn"].min() == first and set(hits["start"]) == {mine.row["start"]}
    view = st.replay(mine)
    page = BeautifulSoup(view.view.html, "html.parser")
    assert f"took over at {mine.rules.time(first)} from {whose}" in page.header.get_text()
    assert view.clock.value == int(page.select_one(".slider")["min"]) == first
    assert not any(log.get_text().strip() for log in page.select(".log")[:first])
    assert len(page.select(".scene")) == len(mine.records) - first
    stops = [stop[0] for b in page.select("[data-stops]") for stop in json.loads(b["data-stops"])]
    assert all(turn >= first for turn in stops)


def varied_day_at(kind):
    """A person's game, in the first turn of this kind of trouble."""
    fairs = ((seed, st.Game("varied", seed).rules.fair) for seed in range(9))
    notices = (
        (seed, each) for seed, fair in fairs for t in range(40) for each in fair.notices(t, t)
    )
    seed, notice = next((seed, each) for seed, each in notices if each["kind"] == kind)
    session = st.play(seed, rules="varied").session
    for _ in range(notice["from_turn"]):
        session.call("end_turn")
    return st.play(seed, rules="varied"), notice


@pytest.mark.slow
def test_a_failed_burner_halves_what_fry_shows():
    game, notice = varied_day_at("grill")
    whole = game.session.rules.capacity["fry"]
    game.staff.crews["fry"].value = 1
    assert f"{whole / 2:g} strip" in game.picture.value
    assert f"{whole / 2:g} strip" in text_of(game.staff.box)
    game.end.click()
    page = BeautifulSoup(st.replay(game.session.run).view.html, "html.parser")
    assert f"{whole / 2:g} strip" in page.select(".moment")[notice["from_turn"]].get_text()


def test_a_wasted_trip_is_warned_of_before_it_is_made():
    sold_out, notice = varied_day_at("shortage")
    for game, why in [(sold_out, "Sold out"), (st.play(rules=SHORT), "before closing")]:
        game.shopping.fields[notice["item"]].value = "2"
        assert why in game.shopping.refusal.value
        game.shopping.send.click()
        assert why in game.shopping.refusal.value and not game.session.game.trips
        game.shopping.send.click()
        assert game.session.game.trips


def test_end_turn_says_why_a_bad_price_held_it_up(monkeypatch):
    monkeypatch.setattr("santoto.widgets.app.DOUBLE_CLICK_SECONDS", 1e4)
    game = st.play()
    game.prices.fields["cider"].value = "dear"
    game.end.click()
    assert "price was not taken" in game.status.value and game.session.game.turn == 0
