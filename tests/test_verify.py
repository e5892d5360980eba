import shutil
from functools import partial
from pathlib import Path

import pytest

import santoto as st
from conftest import DATA
from santoto.cli import main
from santoto.stand import demand
from santoto.types import Call
from tests import original_format
from tests.providers import Answer, Failure
from tests.released import study
from tests.tamper import last, rewrite

run = partial(st.run, rules={"turns": 4}, store="store", progress=False)


def test_every_stored_sample_verifies():
    table = st.verify([study.FOLDER, DATA / "format-1", st.DATA])
    assert len(table) > 45
    assert table["reason"].dropna().tolist() == []
    assert table["ok"].all()


def test_a_model_that_slips_in_every_way_verifies(providers):
    providers.script = [
        *[Answer(text="Hello"), Answer(), Answer(stop="truncated"), Failure("overloaded")],
        *[Answer([Call("sing", '{"a'), Call("end_turn"), Call("get_status")]), Failure("context")],
    ]
    runs = run(providers.model("local"))
    assert (runs[0].row["forced_turns"], runs[0].row["skipped_calls"]) == (1, 1)
    assert st.verify(runs)["ok"].tolist() == st.verify(runs[0])["ok"].tolist() == [True]


def richer(lines):
    """A careful forgery: the last turn and the result agree."""
    for name in ("cash", "revenue"):
        last(lines, "turn")[name] += 100
    for name in ("score", "revenue"):
        lines[-1]["summary"][name] += 100


def cheaper_cider(lines):
    lines[0]["rules_data"]["costs"]["cider"] = 0.5


def dearer(lines):
    call = next(line for line in lines if line.get("name") == "set_prices")
    call["arguments"] = {"prices": {"pintxo": 9}}


def a_cent_more(lines):
    lines[-1]["summary"]["score"] += 0.01


def one_more_move(lines):
    moves = [line for line in lines if line["type"] in ("reply", "call")]
    lines[-1:-1] = moves[-2:]


def shorter(lines):
    first = next(place for place, line in enumerate(lines) if line.get("turn") == 2)
    del lines[first:-1]


@pytest.mark.parametrize("player", ["baseline/tuned", st.rehearsal()], ids=["script", "model"])
@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (lambda lines: lines[-1]["summary"].update(score=999), "gives score as 999"),
        (lambda lines: lines[-1]["summary"].update(cost_usd=3), "gives cost_usd as 3"),
        (richer, "turn 3: the turn's revenue"),
        (lambda lines: last(lines, "turn")["arrivals"].append("sandwich"), "arrivals"),
        (lambda lines: lines[0].update(seed=43), "turn 0"),
        (cheaper_cider, "its rules are called"),
        (dearer, "turn 0"),
        (shorter, "stops in turn 2"),
        (lambda lines: lines.remove(last(lines, "call")), "turn 3"),
        (lambda lines: lines[-1]["summary"].pop("revenue"), "gives revenue as None"),
        (lambda lines: lines[-1]["summary"].update(bonus=1), "gives bonus as 1"),
        (lambda lines: lines[0].update(rules="fair"), "its rules are called fair"),
        (a_cent_more, "gives score as"),
    ],
)
def test_an_edited_game_fails_though_its_checksum_holds(player, edit, reason):
    rewrite(run(player, [41, 42])[1].path, edit)
    assert not st.load("store").damaged
    table = st.verify("store")
    assert table["ok"].tolist() == [True, False]
    assert reason in table["reason"][1]


def test_a_move_after_the_last_turn_fails():
    paths = [each.path for each in run(["baseline/tuned", st.rehearsal()])]
    for path in paths:
        rewrite(path, one_more_move)
    by_script, by_model = (st.verify(path)["reason"][0] for path in paths)
    assert "it goes on after the run was over" in by_script
    assert "turn 3: the replay has no such call" in by_model


def test_a_model_that_was_told_something_else_fails():
    path = run(st.rehearsal())[0].path
    rewrite(path, lambda lines: last(lines, "message").update(text="Sell cider."))
    assert "the message's text is recorded as 'Sell cider.'" in st.verify(path)["reason"][0]


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (lambda lines: lines[0]["rules_data"].update(turns="many"), "it cannot be replayed"),
        (lambda lines: last(lines, "turn").pop("cash"), "a field is missing or wrong"),
    ],
)
def test_a_game_that_cannot_be_replayed_fails_and_the_others_are_checked(edit, reason):
    rewrite(run("baseline/tuned", [1, 2])[0].path, edit)
    table = st.verify("store")
    assert table["ok"].tolist() == [False, True]
    assert reason in table["reason"][0]


def test_the_originals_games_are_checked_against_the_rules_given():
    path = original_format.save(original_format.game(seed=7), "game.jsonl")
    with pytest.warns(UserWarning, match="unverified"):
        table = st.verify(path, rules={"cash": 1_234})
    assert table["ok"].tolist() == [False]
    assert "turn 0 does not match" in table["reason"][0]


@pytest.mark.parametrize("origin", ["original", "published"])
def test_a_journal_cannot_escape_the_replay_by_claiming_another_origin(origin):
    def disguised(lines):
        richer(lines)
        lines[0]["origin"] = origin

    rewrite(run("baseline/tuned")[0].path, disguised)
    table = st.verify("store")
    assert table["ok"].tolist() == [False]
    assert f"gives its origin as '{origin}'" in table["reason"][0]


def test_a_game_with_customers_of_its_own_choosing_fails(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(demand.Crowd, "arrivals", lambda *_: ["sandwich+cider"] * 15)
        path = run("baseline/tuned")[0].path
    assert "arrivals" in st.verify(path)["reason"][0]
    rewrite(path, lambda lines: lines[0]["versions"].update(numpy="1.0"))
    assert "NumPy 1.0" in st.verify(path)["reason"][0]


def test_an_edited_game_in_format_1_fails():
    shutil.copytree(study.FOLDER / "stand", "store")
    rewrite(path := next(Path("store").glob("baseline-tuned_s1*")), richer)
    assert st.verify("store").query("not ok")["file"].tolist() == [str(path)]


def passed(lines):
    lines[-1]["summary"].update(score=1.0, strict_score=1.0, success=True)


def right_class(lines):
    wanted = lines[0]["task_data"]["goal"][0]["arguments"]
    last(lines, "call")["arguments"] = wanted


def easier(lines):
    lines[0]["task_data"]["goal"][0]["arguments"] = last(lines, "call")["arguments"]


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (passed, "gives score as 1.0"),
        (right_class, "the call's arguments"),
        (easier, "not the one that its header names"),
        (lambda lines: last(lines, "call")["result"].update(ok=False), "the call's result"),
        (lambda lines: lines.remove(last(lines, "call")), "a call is missing"),
        (lambda lines: last(lines, "reply").update(turn=99), "its reply is missing or repeated"),
        (lambda lines: lines.remove(last(lines, "turn")), "a turn for each reply"),
        (lambda lines: last(lines, "turn").update(turn=99), "a turn is missing or repeated"),
    ],
)
def test_an_edited_conversation_fails_though_its_checksum_holds(edit, reason):
    state = st.flow.tasks(study.TASK)[0].seeded(0).state
    wrong = {"bookingId": state["bookings"][0]["id"], "classId": state["classes"][0]["id"]}
    played = study.in_conversation(lambda chat: [("moveBooking", wrong)], 0, "store", None)[0]
    assert (played.score, st.verify("store")["ok"].tolist()) == (0, [True])
    rewrite(played.path, edit)
    assert reason in st.verify("store")["reason"][0]


def test_the_command_names_each_failure_and_damaged_files_fail(capsys):
    runs = run("baseline/tuned", range(3))
    assert main(["verify", "store"]) == 0
    rewrite(runs[0].path, richer)
    runs[1].path.write_bytes(bytes(100))
    assert main(["verify", "store"]) == 1
    output = capsys.readouterr().out
    assert "1 of 3" in output
    assert [each.path.name in output for each in runs] == [True, True, False]
    Path("nothing").mkdir()
    assert main(["verify", "nothing"]) == main(["verify", "nowhere"]) == 2


def test_it_is_the_file_that_is_checked_and_not_what_a_table_shows():
    assert st.verify(run("baseline/tuned")[0].shown_as(seed=1))["ok"].tolist() == [True]
