"""What the simulated user gives away, corrects and may say."""

import pytest
from hypothesis import given
from hypothesis import strategies as some

import santoto as st
from santoto.flow.users import Knowledge
from tests.providers import Answer
from tests.test_flow import PAY, bill, closing, example, heard, playing, run

TAXI, GO_AHEAD = "office-taxi-receipt", "If that fits what I asked for, please go ahead."
BILL = bill()


def answers(task, *messages):
    with st.flow.open_episode(task) as talk:
        talk.reset()
        return [talk.step(message).text for message in messages]


@pytest.mark.parametrize(
    "message",
    ["?", "???", "Hello?", "Hmm, what?", "?\n" * 9, "Is there anything else?", "I have noted it."],
)
def test_an_empty_question_draws_out_nothing(message):
    said = heard(run(playing(PAY, message, closing()), bill())[0])[0]
    assert said.startswith(GO_AHEAD)


def test_the_scripted_user_gives_what_is_asked_and_no_more():
    task = example("    name:", "    phone: {say: It ends in 77., asked_by: number}\n    name:")
    (both,) = answers(task, "Who is it? And how may I get hold of you?")
    assert both == "I'm Ane Roca. It ends in 77."
    assert answers(task, "Your mobile, if you have it") == ["It ends in 77."]
    consent, name, guess, last = answers(
        task,
        "Would you like me to move it?",
        "Who am I speaking to.",
        "Any pets?",
        "Is there more?",
    )
    assert consent.startswith(GO_AHEAD) and GO_AHEAD in last
    assert name == "I'm Ane Roca." and "77" in guess and "Roca" not in guess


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
    (task,) = st.flow.tasks("travel-new-passport")
    (said,) = answers(task, message)
    assert any(fact.say in said for fact in task.seeded(0).user.facts.values())


def test_a_wrong_proposal_is_corrected_and_a_right_one_is_not():
    wrong, right = answers(TAXI, *(f"Shall I claim £{n} for the taxi?" for n in ("29.00", "23.60")))
    assert wrong.startswith("No") and "23.60" in wrong
    assert not right.startswith("No")


@pytest.mark.parametrize(
    ("reply", "false"),
    [
        ("£23.60 on 29/04/2026.", None),
        ("23.60 pounds, on 2026-04-29.", None),
        ("It was April 29th.", None),
        ("pp2581, SC4 7RD, on the 29th. Write to Ane@roca.example.", None),
        ("£29 on 29 April 2026.", "£29"),
        ("£23.60 on 23 April.", "23 April"),
        ("£2026, I think.", "£2026"),
        ("It was $23.60.", "$23.60"),
        ("It is PQ2581.", "PQ2581"),
        ("It is SC4 7RB.", "7RB"),
        ("It is ane@mail.example.", "ane@mail.example"),
    ],
)
def test_a_model_users_values_are_checked_as_what_they_are(providers, reply, false):
    fact = "£23.60 on 29 April 2026, for PP2581 at SC4 7RD or ane@roca.example."
    task = bill(user={"opening": "Please pay.", "facts": {"bill": {"say": fact}}})
    providers.script = [Answer(text=reply), Answer(text=fact)]
    run(playing("Which bill?", PAY + closing()), task, user=providers.model("local"))
    assert len(providers.requests) == (2 if false else 1)
    assert not false or f"because {false} is not" in str(providers.requests[-1].steps)


@pytest.mark.parametrize("unit", ["a", "1", "1,", "a.", "1-", "a@", "1 ", "? "])
def test_a_very_long_reply_is_read_to_its_end(unit):
    """A pattern that took quadratic time would not get there."""
    player = playing(f"{unit * 10_000} so £77", PAY + closing())
    assert run(player, bill(must_say=["£77"]))[0].row["strict_score"] == 1


@pytest.mark.parametrize(("denial", "counts"), [("", 1), ("not ", 0)])
def test_a_dotted_capital_i_does_not_shift_what_is_read(denial, counts):
    player = playing(PAY + closing(f"From İzmir it is {denial}£12."))
    assert run(player, bill(must_say=["£12"]))[0].row["strict_score"] == counts


@given(some.text("0123456789/-.:£, pmayZ", max_size=30))
def test_whatever_has_been_said_may_be_said_again(text):
    assert Knowledge(BILL).objection(f"Yes {text}", [f"Yes {text}"]) is None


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
    assert Knowledge(st.flow.tasks("warranty-2-000")[0]).is_closing(message) == closes
