"""The grader's finer rules, on calls to the guide's task that are written out by hand."""

import pytest

import santoto as st
from santoto.flow.grader import RecordedCall, grade
from tests.test_flow import FULL, RIGHT, WRONG, example

FIND = "findBookings", {"member": "Ane Roca"}
LIST = "listClasses", {"day": "Thursday"}
IN_THE_RIGHT_CLASS = {"in": "bookings", "where": {"id": "BK-3107"}, "has": {"class.id": "CL-454"}}


def task_with(*edits, **changes):
    return st.flow.tasks(example(*edits))[0].model_copy(update=changes)


def expected(call):
    return {"tool": call[0], "arguments": call[1]}


def in_turns(*calls):
    return [RecordedCall(turn, *call, None) for turn, call in enumerate(calls, start=1)]


def kinds(result):
    return [kind for kind, _ in result.failures]


def test_one_call_cannot_be_two_steps_of_an_ordered_goal():
    task = task_with(in_order=True, goal=[{"tool": "moveBooking"}, expected(RIGHT)])
    assert not grade(task, in_turns(RIGHT), 1).success
    assert grade(task, in_turns(RIGHT, RIGHT), 2).strict_score == 1


def test_repeating_an_earlier_step_does_not_spoil_the_order():
    task = task_with(in_order=True, goal=[expected(LIST), expected(RIGHT)])
    calls = [RecordedCall(1, *call, None) for call in (LIST, RIGHT, LIST)]
    assert grade(task, calls, 1).strict_score == 1


def test_taking_the_right_thing_twice_is_not_strict():
    task = task_with("    update:", "    take: {$class.places: 1}\n    update:")
    result = grade(task, [RecordedCall(1, *RIGHT, None)] * 2, 1)
    assert (result.score, kinds(result)) == (1, ["wrong write"])


def test_a_look_up_between_two_writes_is_too_late():
    task = task_with(look_ups=[expected(FIND)], allowed=[expected(WRONG)])
    assert kinds(grade(task, in_turns(WRONG, FIND, RIGHT), 3)) == ["not looked up"]


def test_a_rejected_write_does_not_make_a_look_up_late():
    calls = [RecordedCall(1, *FULL, "That class is full."), *in_turns(LIST, FIND, RIGHT)[1:]]
    assert grade(task_with(look_ups=[expected(FIND)]), calls, 3).strict_score == 1


def test_a_conversation_that_was_abandoned_before_its_close_is_not_strict():
    result = grade(task_with(ends="closing"), in_turns(RIGHT), 1)
    assert (result.score, result.strict_score, kinds(result)) == (1, 0, ["not closed"])


def test_of_two_ways_that_are_met_the_one_without_a_needless_write_counts():
    task = task_with(goal=[{"either": [expected(LIST), expected(WRONG)]}, expected(RIGHT)])
    assert grade(task, in_turns(LIST, WRONG, RIGHT), 3).strict_score == 1


def test_what_must_be_said_may_be_said_in_any_reply():
    task = task_with(ends="closing", must_say=["£5", "no refund"])
    said = [(2, "It costs £5, with no refund. Shall I?"), (3, "Done.")]
    assert grade(task, in_turns(RIGHT), 3, said, closed=True).strict_score == 1


@pytest.mark.parametrize(("times", "score"), [(1, 1), (2, 0)])
def test_an_end_state_without_a_total_wants_exactly_one_record(times, score):
    updates = "update: {$booking.class: {id: $class.id, name: $class.name}}"
    one_move = {"in": "moves", "where": {"classId": "CL-454"}}
    task = task_with(updates, "create: {in: moves, id: MV-100}", goal=[], end_state=[one_move])
    assert grade(task, [RecordedCall(1, *RIGHT, None)] * times, 1).score == score


def test_a_flaky_tools_accepted_write_reaches_the_end_state():
    task = task_with(goal=[], end_state=[IN_THE_RIGHT_CLASS], flaky={"moveBooking": "Try later."})
    calls = [RecordedCall(1, *RIGHT, "Try later."), RecordedCall(2, *RIGHT, None)]
    assert grade(task, calls, 2).strict_score == 1
