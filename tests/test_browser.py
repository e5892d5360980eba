"""The widgets in a real JupyterLab."""

import time

import pytest
from playwright.sync_api import expect

import santoto as st
from santoto.types import Call
from santoto.widgets.app import DOUBLE_CLICK_SECONDS
from tests.lab import assert_in_view, picture
from tests.providers import KEY, Answer
from tests.test_flow import EXAMPLE
from tests.test_widgets import HOSTILE

pytestmark = pytest.mark.slow
SCREEN = 650  # the pixels that a notebook shows in a window of 1366×768
RESTART_TURN = 5
# Until the restart each turn waits out the guard against double clicks. The rest need not.
A_DAY = """\
import os, santoto.widgets.app
if os.path.exists("day"):
    santoto.widgets.app.DOUBLE_CLICK_SECONDS = 0
st.play(seed=5, name="Maite", store="day")
"""


def assert_on_one_screen(widget, *selectors):
    """The widget fits, and these parts of it are visible and inside it."""
    frame = widget.bounding_box()
    assert frame["height"] <= SCREEN
    for selector in selectors:
        parts = widget.locator(f"{selector} >> visible=true").all()
        assert parts, selector
        for box in (part.bounding_box() for part in parts):
            assert box["height"] > 10 and box["y"] + box["height"] <= frame["y"] + SCREEN
            assert box["x"] + box["width"] <= frame["x"] + frame["width"]


def test_scrubbing_a_replay(lab, providers):
    normal, words = providers.brain, f"{HOSTILE} costs $5 or $6. "
    providers.brain = lambda seen: Answer(normal(seen).calls, thinking=words * 30)
    players = [providers.model("local"), "baseline/idle"]
    played = st.run(players, store=lab.root / "scrub", progress=False)[0]
    view = lab.run("st.replay('scrub')")
    view.get_by_label("Run").select_option(index=1)
    expect(view.locator("h3")).to_have_text("local/tiny")
    cursor, clock = view.locator(".cursor").first, view.locator(".clock:visible")
    start = cursor.bounding_box()["x"]
    view.locator(".log:visible").click()
    for turn in range(1, 6):
        lab.page.keyboard.press("ArrowRight")
        cash = f"Cash €{played.turns['cash'][turn]:,.2f}"
        expect(view.locator(".moment:visible")).to_contain_text(cash)
    assert cursor.bounding_box()["x"] > start
    expect(view.locator(".log:visible")).to_contain_text(words)
    assert view.locator("img, script, mjx-container").count() == 0
    together = (".clock", ".scene", ".chart", ".log")
    assert_on_one_screen(view, *together)
    picture(lab.page, "replay")
    notebook = "jupyterapp.shell.currentWidget"
    assert lab.page.evaluate(f"{notebook}.model.dirty")
    lab.page.keyboard.press("ControlOrMeta+s")
    lab.page.wait_for_function(f"!{notebook}.model.dirty", timeout=10_000)
    view.get_by_label("Chart", exact=True).press("r")
    expect(view.get_by_label("Chart", exact=True)).to_have_value("Revenue and spending, €")
    view.get_by_label("Beside").press("r")
    view.get_by_label("Beside").select_option(index=1)
    expect(view.locator("h3")).to_have_text(["Alocal/tiny", "Bbaseline/idle"])
    assert_on_one_screen(view, *together)
    assert lab.page.evaluate(f"{notebook}.model.cells.get(0).type") == "code"
    view.get_by_label("Chart", exact=True).select_option("Lost customers")
    picture(lab.page, "replay-two")

    view.get_by_label("Turn", exact=True).fill("20")
    view.get_by_role("button", name="Play", exact=True).click()
    expect(clock).not_to_have_text("15:00")
    assert "15:00" < clock.inner_text() < "18:00"
    view.get_by_role("button", name="Play", exact=True).click()
    paused = clock.inner_text()
    view.get_by_role("button", name="Take over A from here").click()
    expect(view).to_contain_text(f"taking over at {paused} from local/tiny")
    assert_on_one_screen(view, ".tiles")


def test_a_whole_day_by_hand_with_a_restart(lab):
    game, engine = lab.run(A_DAY), st.Game(seed=5)
    clock, stations = game.locator(".tiles b").first, game.locator(".staff .line")
    crew = {1: "serve", 2: "fry", 3: "fry", 4: "open_cider"}
    for station, count, total in [(0, "1", 1), (1, "2", 3), (3, "1", 4)]:
        stations.nth(station).get_by_role("button", name=count).click()
        expect(game.locator(".station .worker")).to_have_count(total)
    game.locator(".prices").get_by_label("sandwich").fill("9,0")
    game.locator(".shopping").get_by_label("cider").fill("80")
    game.get_by_role("button", name="Send").click()
    expect(game.locator(".shopping")).to_contain_text("Order less")
    assert_on_one_screen(game, ".tiles", "text=End turn", ".scene", ".card")
    picture(lab.page, "game")
    game.locator(".shopping").get_by_label("cider").fill("8")
    game.get_by_role("button", name="Send").click()
    expect(game.locator(".stores")).to_contain_text("10:30: 8 cider")
    for call in [
        Call("assign_workers", {"assignments": crew}),
        Call("set_prices", {"prices": {"sandwich": 9}}),
        Call("place_order", {"items": {"cider": 8}, "workers": [7, 8]}),
    ]:
        assert engine.call(call.name, call.arguments)["ok"]

    end = game.get_by_role("button", name="End turn")
    while not engine.done:
        if engine.turn < RESTART_TURN:
            time.sleep(DOUBLE_CLICK_SECONDS + 0.1)
        elif engine.turn == RESTART_TURN:
            expect(game.locator(".cut-off")).to_be_hidden()
            lab.restart_kernel()
            assert_in_view(game.get_by_text("run the cell again"))
            picture(lab.page, "game-restarted")
            lab.run_all()
        expect(clock).to_have_text(engine.report["time"])
        end.dblclick() if engine.turn == 3 else end.press("Enter")
        engine.call("end_turn")
        if not engine.done:
            expect(clock).to_have_text(engine.report["time"])
    expect(game).to_contain_text("Published players")
    assert_on_one_screen(game)
    picture(lab.page, "ending")
    assert st.load(lab.root / "day")[0].score == engine.score > 0
    game.get_by_role("button", name="Open the replay").click()
    expect(game.locator(".clock:visible")).to_have_text("10:00")


@pytest.mark.parametrize("how", ["button", "interrupt"])
def test_stopping_and_resuming_a_run(lab, providers, how):
    providers.latency = 0.5
    model = f"st.Model('openai/gpt-5.2', base_url={providers.urls['openai']!r}, api_key={KEY!r})"
    panel = lab.run(f"st.run_panel({model}, range(2), budget=10, store={how!r})")
    panel.get_by_role("button", name="Start").click()
    expect(panel).to_contain_text("10:15")
    if how == "button":
        panel.get_by_role("button", name="Stop").click()
    else:
        lab.command("notebook:interrupt-kernel")
    expect(panel).to_contain_text("Not finished: stopped by you")
    assert st.load(lab.root / how).table["requests"].sum() == len(providers.requests) < 100
    providers.latency = 0
    panel.get_by_role("button", name="Resume").click()
    expect(panel).to_contain_text("All runs finished")
    assert len(providers.requests) == 160
    assert_on_one_screen(panel, "table")
    picture(lab.page, "panel")


def test_play_testing_a_task_and_reading_the_conversation(lab):
    (lab.root / "move.yml").write_text(EXAMPLE, "utf-8")
    seat = lab.run("st.play_task('move.yml', store='talk')")
    question, *turns = st.flow.tasks(lab.root / "move.yml")[0].seeded(0).script()
    seat.get_by_label("Say").fill(question + HOSTILE * 30)
    seat.get_by_role("button", name="Send").click()
    expect(seat.locator(".log")).to_contain_text("I'm Ane Roca.")
    for number, (call,) in enumerate(turns, start=2):
        seat.get_by_label("Tool").select_option(call.name)
        for name, value in call.arguments.items():
            seat.get_by_label(name, exact=True).fill(value)
        time.sleep(DOUBLE_CLICK_SECONDS)
        seat.get_by_role("button", name="Call", exact=True).click()
        expect(seat.locator(".turns .used")).to_have_count(number)
        if number < 4:
            assert_in_view(seat.locator(".log .call").last.locator(".tree code").first)
            assert_on_one_screen(seat, ".log", ".controls")
            picture(lab.page, "play-task")

    view = lab.run("st.replay('talk')")
    expect(view).to_contain_text("✓ turn 4")
    assert_on_one_screen(view, ".verdict", ".log", "aside")
    expect(view.locator(".log")).to_contain_text(HOSTILE)
    branch = view.locator(".log .tree summary").first
    expect(branch).to_be_hidden()
    view.locator(".log .call summary").first.press("Enter")
    expect(branch).to_be_visible()
