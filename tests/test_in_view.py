"""What a replay and a conversation show, in a plain page of Chromium."""

import re

import pytest
from playwright.sync_api import expect

import santoto as st
from santoto.types import Call
from santoto.views.templating import script, style
from tests.lab import assert_in_view, picture
from tests.providers import Answer
from tests.test_flow import example
from tests.test_widgets import run

pytestmark = pytest.mark.slow


def shown(browser, widget):
    """A page with a widget's view, about as wide as in a notebook on a small laptop."""
    page = browser.new_page(viewport={"width": 1100, "height": 650})
    page.set_content(f'{style()}<main class="santoto"></main><script>{script()}</script>')
    page.evaluate("html => refill(document.querySelector('main'), html)", widget.view.html)
    page.evaluate("all(document, '.replay').forEach(root => startReplay(root, () => 0))")
    return page


def test_two_games_share_a_scale_and_no_turn_is_cut_off(browser):
    def crowded(stand):
        stand.call("assign_workers", {"assignments": {1: "serve", 2: "fry", 3: "open_cider"}})
        for worker in range(4, 8):
            stand.call("place_order", {"items": {"bread": 1, "cider": 1}, "workers": [worker]})

    runs = run([crowded, "baseline/idle"], rules={"turns": 24})
    page = shown(browser, st.replay(runs[0], beside=runs[1]))
    page.get_by_label("Chart", exact=True).select_option("Lost customers")
    for turn in range(24):
        page.get_by_label("Turn", exact=True).fill(str(turn))
        assert_in_view(page.locator(".takings:visible"))
    picture(page, "side-by-side")
    assert page.locator("main").bounding_box()["height"] < 620

    per_customer = []
    for game, chart in zip(runs, page.locator("[data-chart='Lost customers']").all(), strict=True):
        paths = chart.locator("path[stroke]").evaluate_all(
            "all => all.map(p => p.getBBox().height)"
        )
        per_customer.append(max(paths) / game.turns.filter(regex="^lost_[a-z]+$").max(axis=None))
    assert per_customer[0] == pytest.approx(per_customer[1], rel=0.03)
    assert len(set(page.locator(".scale:visible").all_text_contents())) == 1


def test_a_conversation_between_two_models_opens_at_its_wrong_call(browser, providers):
    task = st.flow.tasks(example())[0]
    question, *turns = task.seeded(0).script()
    (right,) = turns[-1]
    classes = task.seeded(0).state["classes"]
    other = classes[0]["id"]  # the one for experts
    wrong = Call(right.name, right.arguments | {"classId": other})
    thinking = "**Plan**\n\n- find the booking\n- move it"
    agent = [Answer(text="Take your time. " * 90 + question, thinking=thinking)]
    agent += [Answer(calls) for calls in [*turns[:-1], [wrong]]]
    words = Answer(text="I'm Ane Roca.")
    agent += [Answer(text="Is that all?")] * 4
    providers.brain = lambda seen: agent.pop(0) if seen.tools else words
    options = {"user": providers.model("local"), "store": "talk", "progress": False}
    st.flow.run(providers.model("openai"), task, **options)
    st.flow.run(
        ["baseline/idle", "baseline/reference"], task, store="talk", progress=False, user="scripted"
    )

    view = st.replay("talk")
    view.finder.next.click()
    assert view.finder.picker.index == 1
    view.finder.filters["Failure"].value = "wrong argument"
    assert len(view.finder.picker.options) == 1
    page = shown(browser, view)
    marked = page.locator(".log .refused")
    expect(marked).to_have_count(1)
    expect(marked).to_contain_text(re.compile(f"Wrong argument, wrong write.*{other}", re.DOTALL))
    assert_in_view(marked)
    picture(page, "conversation")
    expect(page.locator("header")).to_contain_text("user: local/tiny")
    expect(page.locator(".log .told").nth(1)).to_contain_text(words.text)
    page.get_by_text("Reasoning").first.click()
    expect(page.locator(".markdown li:visible")).to_have_text(["find the booking", "move it"])
