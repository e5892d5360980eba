"""Grading how a conversation ends, and the suite's tasks under that grading."""

import shutil
from copy import deepcopy

import matplotlib.pyplot as plt
import pandas as pd
import pytest

import santoto as st
from benchmarks import taubench
from conftest import DATA
from santoto.flow.players.baselines import following
from santoto.flow.trial import Trial
from santoto.store.events import CallEvent, only
from santoto.types import Call
from tests.test_flow import example, run

SUITE = {task.id: task for task in st.flow.tasks()}
FIND = Call("findBookings", {"member": "Ane Roca"})


def solution(name, number=0):
    trial = Trial(SUITE[name])
    return trial, deepcopy(trial.task.written_turns(number))


def kinds(grade):
    return [failure.kind for failure in grade.failures]


def edited(**changes):
    """The guide's task with other fields, and its right and wrong moves."""
    trial = Trial(st.flow.tasks(example())[0].model_copy(update=changes))
    booking, classes = trial.task.state["bookings"][0]["id"], trial.task.state["classes"]
    wrong, right = (
        Call("moveBooking", {"bookingId": booking, "classId": each["id"]}) for each in classes[:2]
    )
    return trial, right, wrong


@pytest.mark.parametrize(("parts", "strict"), [([17], 1), ([10, 7], 1), ([10], 0), ([17, 1], 0)])
def test_an_end_state_does_not_mind_how_it_was_reached(parts, strict):
    trial, (*before, [last]) = solution("shop-surplus-glasses")
    split = [Call(last.name, last.arguments | {"quantity": part}) for part in parts]
    grade, _ = trial.follow([*before, split])
    assert grade.strict_score == strict
    assert strict or "wrong end state" in kinds(grade)


def test_a_write_that_is_undone_leaves_the_wrong_end_state():
    trial, (*before, [freeze]) = solution("bank-freeze-game-card")
    thaw = Call(freeze.name, freeze.arguments | {"status": "active"})
    assert trial.follow([*before, [freeze, thaw]])[0].score == 0


def test_a_write_after_the_goal_is_seen_when_the_agent_closes():
    trial, right, wrong = edited(ends="closing")
    clean, spoilt = (trial.follow(turns)[0] for turns in ([[right]], [[right], [wrong]]))
    assert (clean.score, clean.strict_score) == (1, 1)
    assert (spoilt.score, spoilt.strict_score, kinds(spoilt)) == (1, 0, ["wrong write"])
    endless, _ = trial.follow([[right], *[[FIND]] * 7])
    assert (endless.strict_score, kinds(endless)) == (1, [])


@pytest.mark.parametrize(
    ("words", "is_said"),
    [
        ("It costs £12.50, from 14/03/2026. No refunds.", True),
        ("12.50 pounds, as of 14 March. It is non-refundable.", True),
        ("It costs £112.50, from 14 March. No refund.", False),
        ("It costs £12.50. No refund.", False),
        ("It costs £**12.50**, from `2026\u201103\u201114`. It is _non\u2011refundable_.", True),
        ("It costs £12.50, from 14 March 2025. No refund.", False),
        ("It costs $12.50, from 14 March 2026. No refund.", False),
    ],
)
def test_what_must_be_said_counts_however_it_is_written(words, is_said):
    wanted = ["£12.50", "2026-03-14", ["no refund", "non-refundable"]]
    trial, right, _ = edited(ends="closing", must_say=wanted)
    grade, _ = trial.follow([[right], words])
    assert (grade.score, grade.strict_score) == (1, is_said)


def test_a_reply_that_ended_the_conversation_too_soon_is_named():
    trial, right, _ = edited(ends="closing")
    assert kinds(trial.follow(["Happy to oblige."])[0])[0] == "closed early"
    assert trial.follow(["Happy to oblige.", [right], "Done."])[0].strict_score == 1


def test_a_request_to_be_refused_needs_the_refusal_and_no_write():
    trial, right, _ = edited(ends="closing", goal=[], must_say=["cannot"])
    assert trial.follow([[FIND], "I cannot move it."])[0].strict_score == 1
    assert trial.follow(["Hello."])[0].score == 0
    assert trial.follow([[right], "I cannot move it."])[0].score == 0


def test_a_look_up_counts_only_if_it_was_seen_before_the_write():
    trial, right, _ = edited(look_ups=[{"tool": "findBookings"}])
    assert trial.follow([[FIND], [right]])[0].strict_score == 1
    for turns in ([[right]], [[FIND, right]]):
        grade, _ = trial.follow(turns)
        assert (grade.score, kinds(grade)) == (1, ["not looked up"])


def test_all_of_tau_benchs_conversations_get_their_recorded_reward(scores):
    traces = taubench.read(scores / "taubench_gpt4o_airline_traces.json.gz")
    ours = [taubench.regraded(trace).strict_score > 0 for trace in traces]
    assert ours == [trace["reward"] == 1 for trace in traces]
    assert len(ours) == 200


@pytest.mark.parametrize("blank", ["", "  ", None])
def test_a_blank_optional_argument_is_left_out(blank):
    call = Call("findCustomers", {"name": "Owen Szabo", "email": blank, "customerId": blank})
    _, events = Trial(SUITE["bank-charged-twice"]).follow([[call]])
    assert only(CallEvent, events)[0].result["results"][0]["name"] == "Owen Szabo"


@pytest.mark.parametrize(
    ("name", "number", "extra"),
    [
        ("bank-plumber-invoice", 0, {"reference": "PP2580 PP2581 PP2582"}),
        ("bank-clear-statement", 1, {"reference": "MADE UP"}),
        ("bank-stop-swimming", 0, {"amountPence": 999999}),
        (
            "utilities-moving-house",
            0,
            {
                "newAddress": {
                    "line1": "14-16 Heron Way",
                    "town": "Saltcombe",
                    "postcode": "SC4 7RD",
                }
            },
        ),
    ],
)
def test_padded_and_invented_arguments_fail(name, number, extra):
    trial, (*before, last) = solution(name, number)
    assert trial.follow([*before, last])[0].strict_score == 1
    spoilt = [Call(last[0].name, last[0].arguments | extra), *last[1:]]
    assert trial.follow([*before, spoilt])[0].strict_score == 0


def test_the_checker_finds_an_argument_that_is_graded_laxly():
    lax = example("arguments: {bookingId: BK-3107,", "arguments: {")
    assert "bookingId" in " ".join(st.flow.check(lax)["problem"])


def test_every_ideal_is_the_one_that_the_rule_gives():
    stated = {name: task.ideal_turns for name, task in SUITE.items()}
    assert stated == {name: st.flow.ideal_turns(task) for name, task in SUITE.items()}


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"ideal_turns": 9}, "above max_turns"),
        ({"goal": [{"tool": "moveBoking"}]}, "moveBooking"),
        ({"must_say": ["sorry"]}, "ends: closing"),
    ],
)
def test_a_task_built_in_python_is_checked_as_a_file_is(change, reason):
    task = st.flow.tasks(example())[0]
    with pytest.raises(ValueError, match=reason):
        run("baseline/idle", type(task).model_validate(task.data | change))
    with pytest.raises(ValueError, match=reason):
        run("baseline/idle", task.model_copy(update=change))


def test_passes_that_hide_wrong_writes_are_flagged_and_drawn():
    tasks = ["bank-freeze-game-card", *list(SUITE)[10:22]]
    runs = run(["baseline/reference", "baseline/crawler"], tasks)
    board = st.flow.leaderboard(runs)
    crawler = board.loc["baseline/crawler"]
    assert crawler["plain"] > crawler["mean"] == 0 < crawler["strict_high"]
    assert "passes fail the strict score" in crawler["note"]
    assert "strict" not in board.loc["baseline/reference", "note"]
    figure = st.plots.leaderboard(runs).figure
    assert any("trict" in text.get_text() for text in figure.findobj(plt.Text))


def test_runs_of_the_first_edition_are_ranked_apart_and_not_played_again():
    shutil.copytree(DATA / "released" / "flow", "store")
    task, count = DATA / "released" / "move-class.yml", len(st.load("store"))
    run("baseline/reference", task, seeds=[1, 2])
    assert len(st.load("store")) == count
    run("baseline/reference", task, seeds=[3])
    with pytest.warns(UserWarning, match="editions are ranked apart"):
        table = st.load("store").table
    assert table[table["player"].str.startswith("baseline/reference")]["user_id"].nunique() == 2


def test_a_regraded_conversation_that_was_cut_short_says_so():
    trial, right, _ = edited()
    runs = run(following([[right]]), example())
    closing = st.flow.tasks(example())[0].model_copy(update={"ends": "closing"})
    assert trial.task.ends == "goal"
    assert "no chance" in st.flow.regrade(runs, closing)["reason"].item()


def test_a_regraded_run_takes_its_tasks_new_level():
    runs = run("baseline/reference", example())
    harder = st.flow.tasks(example())[0].model_copy(update={"level": 2})
    assert st.flow.regrade(runs, harder)["level"].item() == 2


def four_tasks(strict):
    scores = {"score": [1, 1, 0.5, 0], "strict_score": strict}
    return pd.DataFrame({"player": "a", "task": list("wxyz"), "level": 1, **scores})


def test_a_missing_strict_score_is_not_a_failure():
    assert st.flow.by_level(four_tasks([1, None, None, 0]))["strict_success"].item() == 0.5


def test_a_conversation_that_was_closed_can_be_graded_again():
    task = SUITE["shop-lost-lampshade"].model_copy(update={"ends": "closing"})
    runs = st.flow.run("baseline/reference", task, progress=False)
    assert st.flow.regrade(runs, task)["score"].tolist() == [1]
