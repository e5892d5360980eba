"""What makes a run the same run, and so what is bought again."""

import shutil
from functools import partial
from pathlib import Path

import pytest

import santoto as st
from santoto.types import Call
from tests.providers import Answer, Failure
from tests.released import study
from tests.test_flow import example, solver

at_the_stand = partial(st.run, rules={"turns": 3}, store="store", progress=False)
in_conversation = partial(st.flow.run, store="store", user="scripted", progress=False)
GOAL = "arguments: {bookingId: BK-3107, classId: CL-454}"
SHOPKEEPER = """
class Mine:
    {version}
    def __init__(self, markup=1):
        self.markup = markup

    @property
    def price(self):
        return {price} * self.markup

    def __call__(self, stand):
        stand.call("assign_workers", {{"assignments": {{1: "serve", 2: "fry"}}}})
        stand.call("set_prices", {{"prices": {{"pintxo": self.price}}}})
"""


def mine(price, version=None):
    cell = {"__name__": "__main__"}
    exec(SHOPKEEPER.format(price=price, version=f"version = {version!r}"), cell)
    return cell["Mine"]


@pytest.fixture
def model(providers):
    providers.brain = solver
    return providers.model("anthropic")


def test_an_edited_player_gets_its_own_scores():
    scores = [at_the_stand(mine(price))[0].score for price in (3, 4, 3)]
    assert scores[0] == scores[2] != scores[1]
    assert st.load("store").table["player"].nunique() == 2


def test_a_version_holds_only_code_that_replays_its_runs():
    first = at_the_stand(mine(3, "1")())[0]
    assert at_the_stand(mine("1 + 2", "1")())[0].path == first.path
    other = at_the_stand(mine(4, "1")(), [42, 43])
    assert other[0].score != first.score
    assert st.stats.leaderboard(st.load("store"))["n"].tolist() == [2, 1]
    assert at_the_stand(mine(3, "1")(markup=30))[0].score != first.score
    at_the_stand(mine(3, 2)(), store="versions")
    at_the_stand(mine(3, "1")(), store="versions")
    assert set(st.load("versions").labels) == {"Mine (version=1)", "Mine (version=2)"}


def test_a_functions_version_is_never_taken_for_its_runs_in_format_1():
    shutil.copytree(study.FOLDER / "stand", "store")
    player = study.own("shopkeeper")
    player.version = "2"
    assert study.at_the_stand(player, 1, "store")[0].header["format"] == 2


def test_a_players_old_and_new_runs_are_one_row():
    shutil.copytree(study.FOLDER / "stand", "store")
    runs = study.at_the_stand(study.own("shopkeeper"), [1, 2, 3], "store")
    assert [played.header["format"] for played in runs] == [1, 1, 2]
    for table in (runs, st.load("store")):
        assert st.stats.leaderboard(table).loc["shopkeeper", "n"] == 3


@pytest.mark.parametrize(
    "edit",
    [
        ("family: look-alike", "family: chained"),
        ("family: look-alike", "family: look-alike\ndomain: sport\nabout: A note."),
        (GOAL, "arguments: {classId: CL-454, bookingId: BK-3107}"),
        ("What name is the booking under?", "Who are you?"),
    ],
)
def test_what_no_agent_meets_buys_nothing(model, providers, edit):
    in_conversation(model, example())
    task = st.flow.tasks(example(*edit))[0]
    runs = in_conversation(model, task) + in_conversation("baseline/idle", task, seeds=range(2))
    assert len(providers.requests) == 4
    for table in (runs.table, st.load("store").table):
        assert set(table["task"]) == {"move"}
        assert (set(table["family"]), set(table["domain"])) == ({task.family}, {task.domain})


@pytest.mark.parametrize(
    "edit",
    [
        ("sports centre", "gym"),
        ("List a member's", "Show a member's"),
        ("places: 4", "places: 5"),
        ("That class is full.", "No room."),
        ("I'm Ane Roca.", "Ane Roca."),
        ("max_turns: 8", "max_turns: 9"),
        ("max_turns: 8", "max_turns: 8\nflaky: {listClasses: Try later.}"),
    ],
)
def test_what_an_agent_can_meet_makes_another_task(edit):
    for task in (st.flow.tasks(example())[0], st.flow.tasks(example(*edit))[0]):
        in_conversation("baseline/idle", task, seeds=range(2))
    assert st.load("store").table["task"].value_counts().tolist() == [2, 2]


def test_rewording_the_fixed_prompt_makes_another_task(monkeypatch):
    in_conversation("baseline/idle", example())
    monkeypatch.setattr("santoto.flow.task.MANNER", "Be brief.")
    in_conversation("baseline/idle", example())
    assert st.load("store").table["task"].nunique() == 2
    assert st.verify("store")["ok"].all()


def test_a_change_to_grading_regrades_every_player_in_the_store(model, providers):
    before = in_conversation([model, "baseline/reference"], example())[0].path.read_bytes()
    in_conversation("baseline/reference", example(), seeds=5)
    stricter = example("ideal_turns: 4", "ideal_turns: 2")
    st.flow.forecast(model, stricter, store="store", user="scripted")
    assert st.load("store").table["score"].tolist() == [1, 1, 1]
    played = in_conversation(model, stricter)[0]
    assert (played.score, len(providers.requests)) == (pytest.approx(5 / 6), 4)
    assert played.path.read_bytes().startswith(before)
    assert st.load("store").table["score"].tolist() == pytest.approx([5 / 6] * 3)
    assert st.verify("store")["ok"].all()
    assert in_conversation(model, example())[0].score == 1


def test_runs_in_format_1_are_regraded_and_resumed_under_a_relabelled_task(providers):
    shutil.copytree(study.FOLDER / "flow", "store")
    text = study.TASK.read_text("utf-8").replace("ideal_turns: 4", "ideal_turns: 2")
    Path("move-class.yml").write_text(text.replace("look-alike", "ask"), "utf-8")
    providers.brain, user = study.solver(2), study.model(providers, "local")
    runs = in_conversation(study.model(providers, "xai"), "move-class.yml", [1, 2], user=user)
    assert runs.table["score"].tolist() == pytest.approx([5 / 6] * 2)
    assert len(providers.requests) == 2
    assert st.load("store").table[["task", "family"]].nunique().tolist() == [1, 1]
    assert st.verify("store")["ok"].all()


def harder():
    return example(
        "goal:\n",
        "goal:\n  - {tool: listClasses, arguments: {day: Friday}}\n",
        "listClasses: {day: Thursday}",
        "listClasses: {day: Friday}",
    )


def test_under_a_harder_goal_a_conversation_goes_on_or_has_no_score(model, providers):
    played = in_conversation(model, example(), repeats=2)
    assert st.flow.regrade(played, harder())["score"].isna().all()
    providers.script = [Answer([Call("listClasses", {"day": "Friday"})])]
    continued = in_conversation(model, harder())[0]
    assert (continued.row["success"], continued.row["turns"]) == (True, 5)
    assert len(providers.requests) == 8 + 1
    left = st.load("store")[1]
    assert (left.status, left.score) == ("paused", None) and "no chance" in left.reason
    assert st.verify("store")["ok"].all()
    in_conversation(model, example())
    assert st.load("store").table["score"].tolist() == [1, 1]
    assert len(providers.requests) == 8 + 1


def test_stores_that_grade_differently_are_not_pooled_until_regraded():
    in_conversation("baseline/reference", example(), store="mine")
    stricter = example("ideal_turns: 4", "ideal_turns: 2")
    in_conversation("baseline/reference", stricter, seeds=1, store="theirs")
    runs = st.load(["mine", "theirs"])
    with pytest.warns(UserWarning, match="graded in different ways"):
        assert runs.table["task"].nunique() == 2
    table = st.flow.regrade(runs, stricter)
    assert table["task"].tolist() == ["move"] * 2
    assert table["score"].tolist() == pytest.approx([5 / 6] * 2)


class Counting:
    def __init__(self):
        self.asked = 0

    def __call__(self, chat):
        self.asked += 1
        return f"Question {self.asked}, of {len(chat.messages)}: is it {chat.rng.integers(100)}?"


def paused_and_resumed(player, providers):
    providers.brain = lambda seen: Answer(text="I do not know.")
    talk = partial(in_conversation, player, example(), user=providers.model("local"))
    providers.script = [None] * 3 + [Failure("credit")]
    with pytest.warns(UserWarning, match="paused"):
        talk()
    return talk


def test_a_players_memory_is_rebuilt_by_replay(providers):
    talk = paused_and_resumed(Counting(), providers)
    resumed = talk()[0]
    assert len(providers.requests) == 7 + 1
    said = [
        [event["text"] for event in played.events if event["type"] == "reply"]
        for played in (resumed, talk(store="calm")[0])
    ]
    assert said[0] == said[1]
    assert "caveat" not in resumed.row


def test_a_player_that_cannot_be_replayed_resumes_with_a_caveat(providers):
    def erratic(chat):
        import time

        return f"Is it {time.time_ns()}?"

    talk = paused_and_resumed(erratic, providers)
    with pytest.warns(UserWarning, match="answered otherwise"):
        runs = talk()
    assert (runs[0].status, len(providers.requests)) == ("finished", 8)
    assert "memory" in st.flow.leaderboard(st.load("store"))["note"].iloc[0]


def test_conversations_do_not_share_a_functions_memory(providers):
    providers.latency, providers.brain = 0.02, lambda seen: Answer(text="I would rather not say.")
    heard = []

    def counting(chat):
        if chat.turn == 0:
            heard.clear()
        heard.append(chat.turn)
        return f"Is this question number {len(heard)}?"

    runs = in_conversation(counting, example(), range(3), user=providers.model("local"))
    said = [[event["text"] for event in each.events if event["type"] == "reply"] for each in runs]
    assert said[0] == said[1] == said[2] != []


def test_defining_a_player_again_after_it_has_kept_notes_buys_nothing(providers):
    providers.brain = lambda seen: Answer(text="I would rather not say.")
    cell, bought = {"__name__": "__main__", "LOG": []}, []
    for _ in range(2):
        exec("def agent(chat):\n    LOG.append(chat.turn)\n    return 'Who?'", cell)
        in_conversation(cell["agent"], example(), user=providers.model("local"))
        bought.append(len(providers.requests))
    assert bought[0] == bought[1] > 0


def test_a_change_of_the_model_behind_the_user_is_said(providers):
    providers.brain = lambda seen: Answer(text="I would rather not say.")
    for seed, name in enumerate(["january", "february"]):
        providers.bill = lambda seen, response, name=name: response | {"model": name}
        in_conversation(lambda chat: "Who?", example(), seed, user=providers.model("local"))
    note = st.flow.leaderboard(st.load("store"))["note"].item()
    assert "different simulated users" in note
    assert "february in 1 run" in note
