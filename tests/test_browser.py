"""The widgets in a real JupyterLab."""

import time

import pytest
from playwright.sync_api import expect

import santoto as st
from santoto.types import Call
from santoto.widgets.app import DOUBLE_CLICK_SECONDS
from tests.providers import KEY, Answer
from tests.test_flow import EXAMPLE
from tests.test_widgets import HOSTILE


def test_scrubbing_a_replay(lab, providers):
    normal, words = providers.brain, f"{HOSTILE} costs $5 or $6. "
    providers.brain = lambda seen: Answer(normal(seen).calls, thinking=words * 30)
    played = st.run(providers.model("local"), store=lab.root / "scrub", progress=False)[0]
    view = lab.run("st.replay('scrub', store='scrub')")
    cursor = view.locator(".cursor").first
    start = cursor.bounding_box()["x"]
    view.locator(".noUi-handle").focus()
    for turn in range(1, 6):
        lab.page.keyboard.press("ArrowRight")
        expect(view).to_contain_text(f"Cash €{played.turns['cash'][turn]:,.2f}")
    assert cursor.bounding_box()["x"] > start
    expect(view.locator(".log")).to_contain_text(words)
    assert view.locator("img, script, mjx-container").count() == 0

    view.locator(".widget-play button").first.click()
    expect(view.locator(".clock")).to_have_text("11:45")
    view.locator(".widget-play button").first.click()
    view.get_by_role("button", name="Take over from here").click()
    expect(view).to_contain_text("taking over from local/tiny")


def test_a_whole_day_by_hand_with_a_restart(lab):
    game, engine = lab.run("st.play(seed=5, name='Maite', store='day')"), st.Game(seed=5)
    clock, menus = game.locator(".tiles b").first, game.locator(".assign_workers select")
    crew = {1: "serve", 2: "fry", 3: "fry", 4: "open_cider"}
    for worker, task in crew.items():
        menus.nth(worker - 1).select_option(label=task.replace("_", " ").capitalize())
        expect(game.locator(".station .worker")).to_have_count(worker)
    game.locator(".set_prices").get_by_label("sandwich").fill("9")
    game.locator(".place_order").get_by_label("cider").fill("8")
    game.get_by_role("checkbox").nth(7).check()
    game.get_by_role("button", name="Send them shopping").click()
    expect(game.locator(".place_order")).to_contain_text("Order less")
    game.get_by_role("checkbox").nth(6).check()
    game.get_by_role("button", name="Send them shopping").click()
    expect(game.locator(".stores")).to_contain_text("10:30: 8 cider")
    for call in [
        Call("assign_workers", {"assignments": crew}),
        Call("set_prices", {"prices": {"sandwich": 9}}),
        Call("place_order", {"items": {"cider": 8}, "workers": [7, 8]}),
    ]:
        assert engine.call(call.name, call.arguments)["ok"]

    end = game.get_by_role("button", name="End turn")
    while not engine.done:
        if engine.turn == 20:
            lab.restart_kernel()
            lab.run_all()
        time.sleep(DOUBLE_CLICK_SECONDS + 0.1)
        expect(clock).to_have_text(engine.report["time"])
        end.dblclick() if engine.turn == 3 else end.press("Enter")
        engine.call("end_turn")
        if not engine.done:
            expect(clock).to_have_text(engine.report["time"])
    expect(game).to_contain_text("Published players")
    assert st.load(lab.root / "day")[0].score == engine.score > 0
    game.get_by_role("button", name="Open the replay").click()
    expect(game.locator(".clock")).to_have_text("10:00")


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


def test_play_testing_a_task_and_reading_the_conversation(lab):
    (lab.root / "move.yml").write_text(EXAMPLE, "utf-8")
    seat = lab.run("st.play_task('move.yml', store='talk')")
    question, *turns = st.flow.tasks(lab.root / "move.yml")[0].seeded(0).script()
    seat.get_by_label("Say").fill(question + HOSTILE)
    seat.get_by_role("button", name="Send").click()
    expect(seat.locator(".log")).to_contain_text("I'm Ane Roca.")
    for number, (call,) in enumerate(turns, start=2):
        seat.get_by_label("Tool").select_option(call.name)
        for name, value in call.arguments.items():
            seat.get_by_label(name, exact=True).fill(value)
        seat.get_by_role("button", name="Call").click()
        expect(seat.locator(".turns .used")).to_have_count(number)

    view = lab.run("st.replay('talk')")
    expect(view).to_contain_text("✓ turn 4")
    expect(view.locator(".log")).to_contain_text(HOSTILE)
    branch = view.locator(".log .tree summary").first
    expect(branch).to_be_hidden()
    view.locator(".log summary").first.press("Enter")
    expect(branch).to_be_visible()
