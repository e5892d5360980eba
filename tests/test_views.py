"""The HTML itself: what stays text, and where markup may live."""

import ast
import re
import subprocess
import sys
from graphlib import TopologicalSorter

import jinja2
import pytest
from bs4 import BeautifulSoup

import santoto as st
from conftest import ROOT
from santoto.types import Call
from santoto.views import conversation, replay
from santoto.views import templating as parts
from santoto.views.charts import Axis, Chart, Series, Strips
from santoto.views.templating import render
from santoto.views.timeline import Timeline
from tests.providers import Answer

AWKWARD = """"><img src=x onerror='alert(1)'> & {{ 7 * 7 }} costs $5 or $6"""
VIEWS = sorted((ROOT / "santoto" / "views").glob("*.py"))
WIDGETS = sorted((ROOT / "santoto" / "widgets").glob("*.py"))


def parse(html):
    return BeautifulSoup(html, "html.parser")


def assert_stays_text(html):
    page = parse(html)
    assert AWKWARD in page.get_text()
    assert not page.select("img")
    assert {text for text in page.strings if "$" in text} == {"$"}


@pytest.mark.parametrize(
    "part", [parts.alert, parts.status, parts.note, parts.paragraph, parts.subheading]
)
def test_a_part_takes_text_and_gives_a_plain_string(part):
    assert_stays_text(part(AWKWARD))
    assert type(part(AWKWARD)) is str


def test_what_a_model_writes_stays_text_in_both_benchmarks(providers):
    calls = [Call(AWKWARD, {AWKWARD: [AWKWARD]}), Call("end_turn")]
    providers.brain = lambda seen: Answer(calls, text=AWKWARD, thinking=AWKWARD * 50)
    model = providers.model("local")
    game = Timeline(st.run(model, rules={"turns": 1}, progress=False)[0])
    assert_stays_text(replay.page([game, game], [AWKWARD] * 2))
    talk = st.flow.run(model, "parcels-neighbour", user="scripted", progress=False)[0]
    assert_stays_text(conversation.page([talk], [AWKWARD]))


def test_reasoning_is_markdown_that_loads_nothing_and_leads_nowhere():
    text = "**Plan**\n\n- ![a](http://127.0.0.1/a.png) [b](javascript:x) <http://127.0.0.1>\n\n"
    html = render("parts.html", "reasoning", text=text + AWKWARD)
    assert_stays_text(html)
    assert {tag.name for tag in parse(html).select(".markdown *")} == {
        "p",
        "strong",
        "ul",
        "li",
        "span",
    }


def test_nested_data_stays_text():
    html = render("conversation.html", "tree", data={AWKWARD: [{AWKWARD: AWKWARD}, [], None]})
    assert_stays_text(html)
    assert len(parse(html).select("details")) == 2


def test_attributes_and_svg_text_hold_no_markup():
    series, axis = [Series(AWKWARD, [1, 2])], Axis(2, {0: AWKWARD})
    for chart in (Chart(AWKWARD, series, axis, 2), Strips(AWKWARD, "", series, axis, 2)):
        svg = parse(render("charts.html", "draw", chart=chart)).select_one("svg.chart")
        assert svg["aria-label"] == AWKWARD
        assert AWKWARD in svg.get_text()
        assert not svg.select("text *")


@pytest.mark.parametrize(
    ("length", "shown"),
    [
        (1_500, ["x" * 1_500]),
        (1_501, ["x" * 1_500, "x"]),
        (500_001, ["x" * 1_500, "x" * 498_500 + "\n… the journal holds the rest."]),
    ],
    ids=["whole", "folded", "cut"],
)
def test_long_text_is_folded_and_then_cut(length, shown):
    page = parse(render("parts.html", "long_text", text="x" * length))
    assert [span.get_text() for span in page.select(".text")] == shown


def test_missing_data_is_an_error():
    with pytest.raises(jinja2.UndefinedError, match="words"):
        render("parts.html", "note")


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
    game = Timeline(played.shown_as(kind=kind, origin=origin, played_by="person"))
    page = parse(replay.page([game], ["someone"]))
    assert page.select_one(".told b").get_text() == label
    assert kind in page.header.get_text()


def test_no_python_file_holds_markup():
    for path in VIEWS + WIDGETS:
        assert not re.search(r"</\w|/>|<\w+ \w+=|<br>", path.read_text("utf-8")), path


@pytest.mark.slow
def test_views_load_without_widgets():
    modules = ", ".join(f"santoto.views.{path.stem}" for path in VIEWS)
    script = f"import sys, {modules}; print([name for name in sys.modules if 'widgets' in name])"
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.stdout.strip() == "[]", result.stderr


def test_no_import_goes_in_a_circle_even_inside_a_function():
    imports = {}
    for path in VIEWS + WIDGETS:
        found = imports[f"santoto.{path.parent.name}.{path.stem}"] = set()
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom):
                found |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
    order = list(TopologicalSorter(imports).static_order())  # which raises on a circle
    assert order.index("santoto.widgets.game") < order.index("santoto.widgets.replay")
