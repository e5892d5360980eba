"""The HTML of replays: what stays text, what is folded, and which call is blamed."""

from string import Formatter

import pytest
from bs4 import BeautifulSoup

import santoto as st
from santoto.types import Call
from santoto.views.templating import Words
from tests.providers import Answer
from tests.test_flow import example
from tests.test_widgets import HOSTILE

AWKWARD = """"><img src=x onerror='alert(1)'> & {{ 7 * 7 }} costs $5 or $6"""


def replayed(runs, **options):
    return BeautifulSoup(st.replay(runs, **options).view.html, "html.parser")


def game_of(providers, **said):
    providers.brain = lambda seen: Answer([Call("end_turn")], **said)
    return st.run(providers.model("local"), rules={"turns": 1}, progress=False)[0]


def assert_stays_text(page):
    """Jupyter would typeset what stands between two dollar signs in one element."""
    assert AWKWARD in page.get_text()
    assert not page.select("img")
    assert {text for text in page.strings if "$" in text} == {"$"}


def test_what_a_model_writes_stays_text_in_both_benchmarks(providers):
    calls = [Call(AWKWARD, {AWKWARD: [AWKWARD]}), Call("end_turn")]
    providers.brain = lambda seen: Answer(calls, text=AWKWARD, thinking=AWKWARD * 50)
    model = providers.model("local", label=AWKWARD)
    game = st.run(model, rules={"turns": 1}, progress=False)[0]
    talk = st.flow.run(model, "parcels-neighbour", user="scripted", progress=False)[0]
    for page in (replayed(game), replayed(talk)):
        assert_stays_text(page)
        assert page.h3["title"] == AWKWARD


def test_a_tools_nested_result_stays_text():
    seat = st.play_task(example("name: Yoga, day: Friday", f"name: '{HOSTILE}', day: Friday"))
    seat.test.take_turn([Call("listClasses", {"day": "Friday"})])
    page = replayed(seat.test.run)
    assert "<script>" in page.select_one(".log .tree .tree .tree").get_text()
    assert not page.select("img, script")


def test_what_was_typed_stays_text_in_a_refusal():
    game = st.play()
    game.prices.fields["cider"].value = "<img> $5 or $6"
    refusal = BeautifulSoup(game.prices.refusal.value, "html.parser")
    assert "<img> $5 or $6" in refusal.get_text() and len(refusal.select("span")) == 2


def test_reasoning_is_markdown_that_loads_nothing_and_leads_nowhere(providers):
    text = "**Plan**\n\n- ![a](http://127.0.0.1/a.png) [b](javascript:x) <http://127.0.0.1>\n\n"
    reasoning = replayed(game_of(providers, thinking=text + AWKWARD)).select_one(".markdown")
    assert_stays_text(reasoning)
    assert {tag.name for tag in reasoning.select("*")} == {"p", "strong", "ul", "li", "span"}


@pytest.mark.parametrize(
    ("length", "shown"),
    [
        (1_500, ["x" * 1_500]),
        (1_501, ["x" * 1_500, "x"]),
        (500_001, ["x" * 1_500, "x" * 498_500 + "\n… the journal holds the rest."]),
    ],
    ids=["whole", "folded", "cut"],
)
def test_long_text_is_folded_and_then_cut(providers, length, shown):
    said = replayed(game_of(providers, text="x" * length)).find("b", string="Said").parent
    assert [span.get_text() for span in said.select(".text")] == shown


@pytest.mark.parametrize(
    ("kind", "origin", "label"),
    [
        ("published", "published", "Told (in our words)"),
        ("imported", "original", "Told (in our words)"),
        ("human", "santoto", "Told"),
    ],
)
def test_a_report_that_was_given_in_other_words_says_so(kind, origin, label):
    played = st.run("baseline/idle", rules={"turns": 1}, progress=False)[0]
    page = replayed(played.shown_as(kind=kind, origin=origin, played_by="person"))
    assert page.select_one(".told b").get_text() == label
    assert kind in page.header.get_text()


def test_the_wrong_call_is_marked_even_after_a_refused_attempt_to_close():
    (task,) = st.flow.tasks(example("ideal_turns:", "ends: closing\nideal_turns:"))
    seat, state = st.play_task(task), task.seeded(0).state
    wrong = {"bookingId": state["bookings"][0]["id"], "classId": state["classes"][0]["id"]}
    close = Call("endConversation", {})
    seat.test.take_turn([Call("listClasses", {}), close])
    seat.test.take_turn([Call("moveBooking", wrong), close])
    (marked,) = replayed(seat.test.run).select(".in-view")
    assert "Wrong argument" in marked.get_text() and "moveBooking" in marked.get_text()


def test_both_languages_have_every_phrase_with_the_same_blanks():
    def blanks(words):
        return {name: [p[1] for p in Formatter().parse(words[name])].count("") for name in words}

    assert blanks(Words("en")) == blanks(Words("es"))
