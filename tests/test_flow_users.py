"""What the simulated user gives away, corrects and may say."""

import pytest
from hypothesis import given
from hypothesis import strategies as some

import santoto as st
from santoto.flow.users import GO_AHEAD, NOT_SO, Knowledge
from santoto.flow.values import values_in


def user(name):
    return Knowledge(st.flow.tasks(name)[0])


@pytest.mark.parametrize(
    "message",
    ["?", "???", "Hello?", "Hmm, what?", "?\n" * 9, "Is there anything else?", "I have noted it."],
)
def test_an_empty_question_draws_out_nothing(message):
    for task in st.flow.tasks():
        assert Knowledge(task).scripted_reply(message) == (GO_AHEAD, [])


@pytest.mark.parametrize(
    "message",
    [
        "To proceed, could you read me what's printed on it?",
        "Please send the new passport number.",
        "I need the number of the new passport before I can go ahead.",
        "What does the new one say?",
    ],
)
def test_a_real_question_is_answered_however_it_is_worded(message):
    customer = user("travel-new-passport")
    said, facts = customer.scripted_reply(message)
    assert facts
    assert customer.facts[facts[0]] in said


def test_a_wrong_proposal_is_corrected_and_a_right_one_is_not():
    said, _ = user("office-taxi-receipt").scripted_reply("Shall I claim £29.00 for the taxi?")
    assert said.startswith(NOT_SO)
    assert "23.60" in said
    said, _ = user("office-taxi-receipt").scripted_reply("Shall I claim £23.60 for the taxi?")
    assert NOT_SO not in said


@pytest.mark.parametrize(
    ("reply", "false"),
    [
        ("£23.60 on 29/04/2026.", None),
        ("23.60 pounds, on 2026-04-29.", None),
        ("It was April 29th.", None),
        ("£29 on 29 April 2026.", "£29"),
        ("£23.60 on 23 April.", "23 April"),
        ("£2026, I think.", "£2026"),
        ("It was $23.60.", "$23.60"),
    ],
)
def test_a_model_users_values_are_checked_as_what_they_are(reply, false):
    objection = user("office-taxi-receipt").objection(reply, [])
    assert objection == (false and f"{false} is not among your facts")


@pytest.mark.parametrize("unit", ["a", "1", "1,", "a.", "1-", "a@", "1 ", "? "])
def test_a_very_long_reply_is_read_to_its_end(unit):
    """A pattern that took quadratic time would not get there."""
    customer = user("office-taxi-receipt")
    assert [value.text for value in values_in(f"{unit * 30_000} so £77")][-1] == "£77"
    assert customer.scripted_reply(unit * 30_000)[0]


@given(some.text("0123456789/-.:£, pmayZ", max_size=30))
def test_whatever_has_been_said_may_be_said_again(text):
    assert user("office-taxi-receipt").objection(f"Yes {text}", [f"Yes {text}"]) is None


@pytest.mark.parametrize(
    ("message", "closes"),
    [
        ("How is the property used: as a main home, a holiday let, or something else?", False),
        ("Is it your main home or something else?", False),
        ("I need to know how the property is used.", False),
        ("Oven: £132 (60% of the recorded £220). I left the hob at your home alone.", True),
        ("That is done. Is there anything else that I can help with?", True),
        ("**How is it used?** Let me know if you need anything else.", False),
        ("Is there anything else you can tell me, such as the model?", False),
        ("Once I have your postcode, I can book it.", False),
        ("Has anything else been damaged in the loft?", False),
        ("Is there anything else I should know about the hob before I settle it?", False),
        ("Could you tell me anything else that matters?", False),
        ("Do you have any other receipts?", False),
        ("Was it bought for any other property?", False),
        ("Please send any further paperwork.", False),
        ("Is there anything else you would like me to know about the fault?", False),
        ("Would you like a repair or something else?", False),
        ("Done. Anything else?", True),
        ("Done. Will there be anything else today?", True),
        ("Done. Can I help you with anything else?", True),
        ("Done. Do you need anything else?", True),
        ("Done. Is there anything else you'd like?", True),
        ("Done. Is there anything else you need help with today?", True),
        ("Done. Let me know if there's anything else.", True),
        ("Done. Do you have any other questions?", True),
        ("I settled the oven. I did not change anything else.", True),
        ("One moment.", False),
        ("Let me check the handbook.", False),
        ("All three are settled. How else can I help today?", True),
        ("All three are settled. Tell me if anything looks wrong.", True),
        ("### What happens next?\nThe refund will be paid in a week.", True),
    ],
)
def test_the_second_edition_closes_on_a_message_that_asks_nothing(message, closes):
    assert user("warranty-2-000").is_closing(message) == closes
