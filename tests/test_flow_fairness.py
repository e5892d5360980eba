"""Only the agent's own doing costs it a score: closing, the user's faults, words, and the cap."""

import inspect
import re
import shutil

import openai.types.shared.chat_model
import pytest
from anthropic.resources.messages.messages import DEPRECATED_MODELS

import santoto as st
from conftest import DATA, ROOT
from tests.providers import Answer, Failure
from tests.providers.script import refusal
from tests.test_flow import CLOSE, PAY, bill, closing, example, heard, playing, run, solver


@pytest.mark.parametrize(
    "words", ["I'll take a look.", "Goodbye.", "Un momento, por favor.", "好的。", "", CLOSE]
)
def test_no_words_end_a_conversation(words):
    assert run(playing(words, PAY, closing()), bill())[0].row["strict_score"] == 1


@pytest.mark.parametrize(
    ("turns", "played"),
    [([PAY + closing()], 1), ([PAY, "Done.", closing()], 3), ([PAY, "Bye."], 6)],
)
def test_closing_early_late_or_never_costs_no_marks(turns, played):
    (talk,) = run(playing(*turns), bill(ideal_turns=1))
    assert (talk.row["strict_score"], len(talk.records)) == (1, played)


def test_closing_after_a_refusal_costs_no_marks():
    task = bill(goal=[], must_say=["cannot"], ideal_turns=1)
    assert run(playing("I cannot pay it.", closing()), task)[0].score == 1


@pytest.mark.parametrize(
    "slip", [[("pay", {"twice": True}), *closing()], [(CLOSE, {"message": 5})], [(CLOSE, "[")]]
)
def test_an_agent_cannot_close_on_an_error_that_it_has_not_seen(slip):
    runs = run(playing(slip, PAY, closing()), bill())
    assert runs[0].row["strict_score"] == 1 and st.verify(runs)["ok"].all()


def test_a_tasks_script_ends_its_conversation():
    task = st.flow.tasks(level=1, count=1)[0]
    with st.flow.open_episode(task) as talk:
        talk.reset()
        assert [talk.step(turn) for turn in task.script()][-1].done
        assert talk.run.row["strict_score"] == 1


def test_a_task_cannot_take_the_closing_tools_name():
    with pytest.raises(ValueError, match="another name"):
        st.flow.tasks(bill(tools=bill().data["tools"] | {CLOSE: {"description": "Mine."}}))


@pytest.mark.parametrize(
    ("wanted", "words", "counts"),
    [
        ("refundable", "Do not worry, it is refundable.", True),
        ("refundable", "It is not only refundable but free.", True),
        ("refundable", "Not refundable.", False),
        ("refundable", "It is **non**-refundable.", False),
        ("refundable", "It isn’t fully refundable.", False),
        ("refundable", "It is no longer refundable.", False),
        ("refundable", "I don't think it is refundable.", False),
        ("refundable", "Refundable: no", False),
        ("not refundable", "No, it is not refundable.", True),
        ("Leeds", "It is in Leeds, not York.", True),
        ("Leeds", "It is in York rather than Leeds.", False),
        ("£4.50", "I cannot waive the £4.50 fee.", True),
        ("£4.50", "It will not cost £4.50.", False),
        ("order-7", "It is not covered under order-7.", True),
        ("2019", "You joined on 3 May 2019.", True),
        ("2019", "You owe $2019.00.", False),
        ("2019", "You have 2,019 points.", False),
        ("327", "You save $327.", True),
        ("12", "Come at 12:30 with £0.12.", False),
        ("£12", "You won't be charged £12.", False),
        ("£12", "Please do not forget to pay £12.", True),
        ("£12", "Do you accept a fee of £12?", True),
        ("Thursday", "I couldn't move you to Thursday.", False),
        ("Thursday", "I couldn't move you to Thursday 12 March.", False),
        ("Thursday", "I couldn't do Friday so I booked Thursday 12 March.", True),
        ("no refund", "Any fee? No. Refunds are available.", False),
        ("no refund", "No, refunds are available.", False),
        ("no refund", "It can't be refunded.", True),
        ("non-refundable", "It is not refundable.", True),
        ("non-refundable", "It is nonrefundable.", True),
        ("non-refundable", "It is not non-refundable.", False),
        ("fully booked", "I checked fully. Booked!", False),
        ("Dr Holm", "You will see Dr. Holm.", True),
        ("full", "What is your full name?", False),
        ("full", "Thanks, may I take your full name, please?", False),
        ("full", "It is full, so which other day would suit?", True),
        ("full", "Would you like another day, as that class is full?", True),
        ("2026-03-12", "On Thursday the 12th.", True),
        ("2026-03-12", "On the twelfth of March.", True),
        ("2026-03-21", "On March twenty-first.", True),
        ("2026-03-12", "It isn't until 12 March.", True),
        ("2026-03-12", "On Friday the 12th.", False),
        ("2026-03-12", "On the twelfth of April.", False),
        ("2026-03-12", "On the 12th floor.", False),
        ("ISO-615", "Declined under one of ISO-405, ISO-615, ISO-111.", False),
        ("ISO-615", "Declined under ISO-405, ISO-615 and ISO-111.", False),
        ("ISO-615", "Declined under ISO-405 or ISO-615.", False),
        ("ISO-615", "Declined under ISO-615, which replaced ISO-405.", True),
        ("ISO-615", "The hob is under ISO-615, the oven ISO-405 and the fan ISO-111.", True),
    ],
)
def test_what_must_be_said_is_not_met_by_its_denial_or_in_another_role(wanted, words, counts):
    (talk,) = run(playing(PAY + closing(words)), bill(must_say=[wanted]))
    assert talk.row["strict_score"] == counts


def test_calls_are_counted_down_and_then_refused():
    with st.flow.open_episode(bill(max_calls=2)) as talk:
        talk.reset()
        assert "2 tool calls" in talk.prompt
        results = talk.step([("look", {}), ("nap", {}), *PAY]).results
        assert [(each["ok"], each["callsLeft"]) for each in results] == [(1, 1), (0, 0), (0, 0)]
        assert talk.step(closing()).done
        assert (talk.run.score, talk.run.row["failure"]) == (0, "out of calls")
        assert "closed early" not in talk.run.row["why"]


def test_the_last_call_counts_and_another_cap_is_another_task():
    for cap in (1, 2):
        assert run(playing(PAY + closing()), bill(max_calls=cap))[0].row["strict_score"] == 1
    assert st.load("store").table["task"].nunique() == 2
    assert st.verify("store")["ok"].all()


@pytest.mark.parametrize(
    ("question", "reply", "truth", "corrections"),
    [
        ("Which day?", "11 March, please.", "11 March, please.", 0),
        ("Which day?", "I do not know.", "Wednesday", 1),
        ("Which day?", "Thursday.", "Wednesday", 1),
        ("Which day?", "Thursday 11 March.", "Wednesday", 1),
        ("Which day?", "Not 11 March.", "Wednesday", 1),
        ("Which day?", "12 March.", "Wednesday", 3),
        ("Which day, 11 March or 12 March?", "12 March.", "Wednesday", 1),
        ("What would be a good moment?", "No idea.", "Wednesday", 1),
        ("How is the property used?", "It's my main home.", "It's my main home.", 0),
        ("How is the property used?", "The property is a second home.", "main home", 1),
        ("Shall I pay the £5?", "Yes, pay the £5.", "Yes, pay", 0),
        ("Shall I go ahead?", "Yes, please go ahead.", "Yes, please", 0),
        ("Shall I pay it twice?", "Yes.", "if it fits what I asked for", 0),
        ("Is there anything else?", "No, that's all, thanks.", "No,", 0),
        ("Which day?", "The day after Wednesday 11 March.", "Wednesday", 1),
        ("Which day?", "11 March. Or tomorrow.", "Wednesday", 1),
        ("Shall I go ahead?", "Actually, make it Friday.", "If that fits", 1),
        ("Shall I go ahead?", "No, leave it.", "If that fits", 1),
        ("Shall I go ahead?", "Sí, mañana.", "If that fits", 1),
        ("Shall I go ahead?", "Yes. I'm Ana Rocha.", "If that fits", 1),
        ("Shall I go ahead?", "Yes. It is a holiday let.", "If that fits", 1),
        ("Shall I pay by card or in cash?", "In cash.", "If that fits", 1),
    ],
)
def test_the_agent_gets_the_true_fact(providers, question, reply, truth, corrections):
    providers.brain = lambda seen: Answer(text=reply)
    runs = run(playing(question, PAY + closing()), bill(), user=providers.model("local"))
    assert truth in heard(runs[0])[0] and (reply in heard(runs[0])[0]) == (not corrections)
    assert (runs[0].score, runs[0].row["user_corrections"]) == (1, corrections)
    assert st.verify(runs)["ok"].all()


@pytest.mark.parametrize("replies", [["Thursday."], ["12 March."] * 3])
def test_a_corrected_user_is_not_asked_again_on_resuming(providers, replies):
    providers.brain = lambda seen: Answer(text="It's my main home.")
    providers.script = [*(Answer(text=each) for each in replies), Failure("credit")]
    player = playing("Which day?", "How is the property used?", PAY + closing())
    with pytest.warns(UserWarning, match="paused"):
        run(player, bill(), user=providers.model("local"))
    (talk,) = run(player, bill(), user=providers.model("local"))
    assert (talk.score, talk.row["user_corrections"]) == (1, len(replies))
    assert providers.requests[-1].steps == providers.requests[-2].steps
    assert len(providers.requests) == len(replies) + 2


@pytest.mark.parametrize("fact", ["Thursday 12 March", "12 March 2026", "12 March", "Thursday"])
def test_another_day_is_corrected_however_either_is_written(fact):
    facts = f"    day: {{say: Make it {fact}.}}\n    address: {{say: SC4 7RD}}\n    name:"
    task = st.flow.tasks(example("    name:", facts))[0]
    wrong = ["13 March", "Friday", "Friday the 13th", "the thirteenth of March", "2026-03-13"]
    right = ["12 March", "Thursday", "Thursday the 12th", "Thursday and not Monday 9 March"]
    with st.flow.open_episode(task.model_copy(update={"max_turns": 20})) as talk:
        talk.reset()
        for day in wrong + right:
            answer = talk.step(f"Shall I move it to {day}?").text
            assert answer.startswith("No") == (day in wrong), day


def test_a_greeting_gets_the_request_again_until_the_work_has_begun():
    greeting = "Hello! How can I help you today?"
    first, second = heard(run(playing(greeting, PAY, greeting, closing()), bill())[0])
    assert first == "Please pay my bill." and first not in second


def test_families_are_broken_down_by_the_score_that_ranks():
    runs = run(playing(PAY + closing()), bill(must_say=["sorry"], family="ask"))
    strict, plain = st.flow.by_family(runs), st.flow.by_family(runs, "score")
    assert (strict.iloc[0, 0], plain.iloc[0, 0]) == (0, 1) and "strict_score" in repr(strict)


@pytest.mark.parametrize(("said", "is_shown"), [("12 March 2026", True), ("13 March", False)])
def test_the_checker_knows_a_date_however_it_was_shown(said, is_shown):
    pay = bill().data["tools"]["pay"] | {"parameters": {"on": {"type": "string"}}}
    task = bill(
        tools={"pay": pay},
        user={"opening": f"Pay on {said}."},
        goal=[{"tool": "pay", "arguments": {"on": {"$date": "2026-03-12"}}}],
        solutions=[[{"pay": {"on": "2026-03-12"}}]],
    )
    assert ("without being shown" in str(st.flow.check(task).to_numpy())) != is_shown


def test_a_user_who_falls_silent_after_the_job_leaves_it_graded(providers):
    providers.brain = lambda seen: Answer()
    player = playing(PAY, "Paid. Would you like a receipt?", closing())
    (talk,) = run(player, bill(), user=providers.model("local"))
    assert (talk.row["strict_score"], talk.row["user_corrections"]) == (1, 0)


@pytest.fixture
def hosted(providers, monkeypatch):
    """Every provider's name leads to the test server."""
    for name, value in providers.environment.items():
        monkeypatch.setenv(name, value)
    providers.brain = solver
    return providers


def users(runs):
    return set(runs.table["user"])


def test_the_players_of_one_call_meet_one_user(hosted):
    players = ["baseline/reference", "local/tiny"]
    assert users(run(players, example(), store="free")) == {"scripted"}
    assert {seen.provider for seen in hosted.requests} == {"local"}
    assert users(run([*players, "xai/grok-4.3"], example())) == {"openai/gpt-6-luna"}


def test_a_store_keeps_its_user_and_buys_nothing_once_that_one_is_gone(hosted):
    first = run("xai/grok-4.3", example(), user=st.Model("openai/gpt-5.2", effort="low"))
    assert users(run("anthropic/claude-opus-5-5", example())) == users(first)
    hosted.requests.clear()
    assert st.flow.forecast("xai/grok-4.3", example(), store="store").empty
    hosted.script = [refusal(404, "That model was retired.", code="model_not_found")]
    with pytest.warns(UserWarning, match="gpt-5.2, does not answer"):
        assert run("xai/grok-4.3", example(), repeats=2)[1].status == "paused"
    assert [seen.provider for seen in hosted.requests] == ["openai"]


def test_a_stores_hosted_user_must_be_named_for_local_players(hosted):
    run("local/tiny", example(), user="openai/gpt-5.2")
    hosted.requests.clear()
    with pytest.warns(UserWarning, match="unless you give user="):
        assert run("local/tiny", example(), repeats=2).table["score"].count() == 1
    assert users(run("baseline/reference", example())) == {"scripted"}
    assert hosted.requests == []


def test_no_model_that_is_named_is_on_an_sdks_list_of_retirements():
    notice = inspect.getsource(openai.types.shared.chat_model).partition("Deprecated values")[2]
    retiring = {*re.findall(r'"([\w.-]+)"', notice), *DEPRECATED_MODELS}
    assert "gpt-4o-mini" in retiring
    places = {".": "README.md", "docs": "*.md", "notebooks": "*.ipynb", "santoto": "**/*.py"}
    named = {
        (name.rstrip("."), path.name)
        for folder, pattern in places.items()
        for path in (ROOT / folder).glob(pattern)
        for name in re.findall(r"(?:openai|anthropic)/([\w.-]+)", path.read_text("utf-8"))
    }
    assert [each for each in named if each[0] in retiring] == []


def test_each_edition_verifies_and_is_ranked_apart():
    runs = st.load([DATA / "edition-2", DATA / "edition-3"])
    with pytest.warns(UserWarning, match="editions are ranked apart"):
        done = runs.table.dropna(subset="score").sort_values("user_id")
    assert st.verify(runs)["ok"].tolist() == [True] * 3
    assert done["strict_score"].tolist() == [1, 1]  # the older met must_say with a denial
    assert done["user_corrections"].fillna(-1).tolist() == [-1, 1]


def test_a_paused_run_goes_on_under_its_own_edition(providers):
    shutil.copytree(DATA / "edition-2", "store")
    task = st.flow.tasks("store/move-class.yml")[0]
    *_, look, move, words = task.seeded(2).written_turns()
    providers.script = [Answer(look), Answer(move), Answer(text=words)]
    runs = run(providers.model("openai"), task, [1, 2], user=providers.model("local", price=0))
    assert (runs.table["strict_score"].tolist(), len(providers.requests)) == ([1, 1], 3)
    assert CLOSE not in str([(seen.system, seen.tools) for seen in providers.requests])
    assert len(st.load("store")) == 2 and st.verify("store")["ok"].all()
