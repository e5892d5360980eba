"""Generated tasks: the rule engine, what makes a task acceptable, and that a recipe stays put."""

import json

import pytest

import santoto as st
from benchmarks.searcher import searcher
from conftest import DATA
from santoto.cli import main
from santoto.flow.generated.drawing import drawn
from santoto.flow.generated.handbook import Article, Condition, Handbook
from santoto.flow.trial import Trial
from santoto.types import Call, digest
from tests.test_flow import run

OVEN, MINE = Condition("type", "oven"), {"type": "oven", "town": "Harbury"}
STANDARD = Article("standard", 900, topic="cap", value=1)


def terms(name, days_old, *conditions, replaces=None):
    return Article(name, days_old, replaces, "cap", 0, conditions)


@pytest.mark.parametrize(
    ("articles", "winner"),
    [
        ([terms("hobs", 5, Condition("type", "hob"))], "standard"),
        ([terms("ovens", 950, OVEN)], "ovens"),
        ([terms("early", -1, OVEN)], "standard"),
        ([terms("new", 5, OVEN), terms("old", 9, OVEN)], "new"),
        ([terms("new", 5, OVEN), terms("narrow", 9, OVEN, Condition("town", "Harbury"))], "narrow"),
        ([terms("ovens", 9, OVEN), Article("notice", 5, "ovens")], "standard"),
        ([terms("ovens", 9, OVEN), Article("notice", -5, "ovens")], "ovens"),
        (
            [
                terms("listed", 9, Condition("type", "A10", is_schedule=True)),
                Article("list", 20, schedule="A10", members=("hob", "oven")),
            ],
            "listed",
        ),
    ],
)
def test_which_article_decides(articles, winner):
    assert Handbook([STANDARD, *articles]).sources("cap", MINE)[0] == winner


@pytest.mark.slow
def test_a_recipe_draws_what_it_always_drew():
    """Stored runs name only the recipe, and `verify` draws it again."""
    found = [digest([task.data for task in st.flow.tasks(level=n, count=2)]) for n in (1, 2, 3)]
    assert found == ["56321c37ccde", "a4cdd37bc5d8", "5a95788ad4ae"]
    assert st.verify(DATA / "generated")["ok"].all()


@pytest.mark.slow
def test_level_four_draws_what_it_always_drew():
    assert digest([task.data for task in st.flow.tasks(level=4, count=2)]) == "1549340618c0"


def test_level_four_can_be_solved_for_certain_within_its_cap():
    tasks = st.flow.tasks(level=4, count=2)
    table = run(searcher, tasks).table
    assert (table["strict_score"] > 0).all()
    assert (table["calls"] > 0.7 * tasks[0].max_calls).all()  # so the cap is not slack either


@pytest.mark.parametrize(("task", "finds_parts"), [("warranty-3-000", 1), ("warranty-4-000", 0)])
def test_level_fours_search_finds_only_whole_words(task, finds_parts):
    with st.flow.open_episode(task) as talk:
        talk.reset()
        part, whole = talk.step(
            [("searchHandbook", {"query": q}) for q in ("bran", "BRAND")]
        ).results
    assert (bool(part["results"]), bool(whole["results"])) == (finds_parts, True)


def test_a_larger_count_gives_the_same_tasks_and_then_more():
    few = st.flow.tasks(level=1, count=3)
    drawn.cache_clear()
    more = st.flow.tasks(level=1, count=5)
    assert [task.data for task in few] == [task.data for task in more[:3]]
    assert len({task.id for task in more}) == 5


def test_a_seed_changes_the_answer_and_not_only_the_identifiers():
    task = st.flow.tasks("expenses-2-001")[0]
    sums = {tuple(end.total["amount"] for end in task.seeded(n).end_state) for n in range(4)}
    assert len(sums) == 4


@pytest.mark.parametrize("level", [1, 2, 3, 4])
def test_only_the_solution_passes(level):
    tasks = st.flow.tasks(level=level, count=2)
    runs = run(["baseline/reference", "baseline/crawler", "baseline/idle"], tasks, seeds=[1])
    assert runs.table.groupby("player")["score"].max().tolist() == [0, 0, 1]
    passes = st.flow.by_level(runs)["strict_success"]
    assert passes[level, "baseline/reference"] == 1
    assert st.verify(runs)["ok"].all()


def test_generated_tasks_pass_the_checker():
    assert st.flow.check(st.flow.tasks(level=2, count=2)).empty


def test_a_failure_names_the_article_that_was_overlooked():
    trial = Trial(st.flow.tasks("warranty-2-000")[0])
    slip = trial.task.forbidden[0]
    grade, _ = trial.follow([[Call(slip.tool, dict(slip.arguments))]])
    assert (
        "as if overlooking KB-"
        in {each.kind: each.why for each in grade.failures}["forbidden write"]
    )


def test_verify_notices_a_task_that_its_recipe_does_not_draw():
    path = run("baseline/idle", "warranty-1-000")[0].path
    header, *rest = path.read_text().splitlines(keepends=True)
    other = json.loads(header) | {"recipe": "warranty-1-002"}
    path.write_text("".join([json.dumps(other), "\n", *rest[:-1]]))
    assert "recipe" in str(st.verify("store").to_numpy())


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ({"level": 5}, "1, 2, 3 or 4"),
        ({"level": 1, "count": 10**9}, "1,000"),
        ({"level": 1, "count": 0}, "from 1"),
        ({"count": 3}, "level"),
    ],
)
def test_bad_arguments_are_named(arguments, reason):
    with pytest.raises(ValueError, match=reason):
        st.flow.tasks(**arguments)


def test_a_higher_level_is_forecast_to_cost_more():
    costs = [
        st.flow.forecast("openai/gpt-5.2", st.flow.tasks(level=n, count=2))["cost_usd"].sum()
        for n in (1, 2, 3)
    ]
    assert 1.5 * costs[0] < costs[1] < costs[2] / 1.5


def test_the_command_line_runs_a_level():
    main(["run", "baseline/reference", "--flow", "--level", "1", "--count", "3", "--store", "s"])
    assert st.load("s").table[["level", "strict_score"]].to_numpy().tolist() == [[1, 1]] * 3
