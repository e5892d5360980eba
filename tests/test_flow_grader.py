"""The grader's finer rules, on calls to the guide's task that are written out by hand."""

import pytest

import santoto as st
from santoto.types import Reply
from tests.test_flow import FULL, RIGHT, WRONG, closing, example, played

FIND = "findBookings", {"member": "Ane Roca"}
LIST = "listClasses", {"day": "Thursday"}
IN_THE_RIGHT_CLASS = {"in": "bookings", "where": {"id": "BK-3107"}, "has": {"class.id": "CL-454"}}


def task_with(*edits, **changes):
    return st.flow.tasks(example(*edits))[0].model_copy(update=changes)


def expected(call):
    return {"tool": call[0], "arguments": call[1]}


def verdict(task, *turns):
    row = played(task, *turns)
    return row["score"], row["strict_score"], row["failure"]


PASS = 1, 1, None


def test_one_call_cannot_be_two_steps_of_an_ordered_goal():
    task = task_with(in_order=True, goal=[{"tool": "moveBooking"}, expected(RIGHT)])
    assert not played(task, [RIGHT])["success"]
    assert verdict(task, [RIGHT], [RIGHT]) == PASS


def test_repeating_an_earlier_step_does_not_spoil_the_order():
    task = task_with(in_order=True, goal=[expected(LIST), expected(RIGHT)])
    assert verdict(task, [LIST, RIGHT, LIST]) == PASS


def test_taking_the_right_thing_twice_is_not_strict():
    task = task_with("    update:", "    take: {$class.places: 1}\n    update:")
    assert verdict(task, [RIGHT, RIGHT]) == (1, 0, "wrong write")


def test_a_look_up_between_two_writes_is_too_late():
    task = task_with(look_ups=[expected(FIND)], allowed=[expected(WRONG)])
    assert verdict(task, [WRONG], [FIND], [RIGHT]) == (1, 0, "not looked up")


def test_a_rejected_write_does_not_make_a_look_up_late():
    assert verdict(task_with(look_ups=[expected(FIND)]), [FULL], [FIND], [RIGHT]) == PASS


def test_a_conversation_that_was_abandoned_before_its_close_is_not_strict():
    abandoned = Reply(outcome="context_full")
    assert verdict(task_with(ends="closing"), [RIGHT], abandoned) == (1, 0, "not closed")


def test_of_two_ways_that_are_met_the_one_without_a_needless_write_counts():
    task = task_with(goal=[{"either": [expected(LIST), expected(WRONG)]}, expected(RIGHT)])
    assert verdict(task, [LIST], [WRONG], [RIGHT]) == PASS


def test_what_must_be_said_may_be_said_in_any_reply():
    task = task_with(ends="closing", must_say=["£5", "no refund"])
    assert verdict(task, [RIGHT], "It costs £5, with no refund. Shall I?", closing()) == PASS


@pytest.mark.parametrize(("times", "score"), [(1, 1), (2, 0)])
def test_an_end_state_without_a_total_wants_exactly_one_record(times, score):
    updates = "update: {$booking.class: {id: $class.id, name: $class.name}}"
    one_move = {"in": "moves", "where": {"classId": "CL-454"}}
    task = task_with(updates, "create: {in: moves, id: MV-100}", goal=[], end_state=[one_move])
    assert played(task, [RIGHT] * times)["score"] == score


def test_a_flaky_tools_accepted_write_reaches_the_end_state():
    task = task_with(goal=[], end_state=[IN_THE_RIGHT_CLASS], flaky={"moveBooking": "Try later."})
    assert verdict(task, [RIGHT], [RIGHT]) == PASS


@pytest.mark.parametrize(
    ("change", "graded"),
    [
        ({"ends": "goal"}, [1, 1]),  # so the wrong write comes after the end
        ({"ideal_turns": 1, "max_turns": 1}, [0, 0]),
    ],
)
def test_only_calls_up_to_the_goal_and_within_the_limit_are_graded(change, graded):
    task = task_with(ends="closing")
    played(task, "Hello.", [RIGHT], [WRONG], store="store")
    table = st.flow.regrade(st.load("store"), task.model_copy(update=change))
    assert table[["score", "strict_score"]].to_numpy().tolist() == [graded]
