import json
import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import pandas as pd
import pytest

import santoto as st
from conftest import DATA
from santoto.files import FileError
from santoto.stand.players import baselines as players
from santoto.store.journal import FileJournal

run = partial(st.run, store="store", progress=False)


def contents():
    return {path.name: path.read_bytes() for path in Path("store").glob("*.jsonl")}


def test_a_grid_is_played_once_and_reads_back_the_same():
    runs = run(["baseline/tuned", "baseline/scripted-moody"], seeds=[1, 2], repeats=2)
    spread = runs.table.groupby(["player", "seed"])["score"].nunique()
    assert spread.tolist() == [2, 2, 1, 1]
    assert len(runs.turns) == 8 * 40
    for column in ("lost_grill", "repricing_gain", "calls", "idle_worker_turns"):
        assert runs.turns[column].sum() == pytest.approx(runs.table[column].sum(), abs=0.05)

    before = contents()
    assert len(run(["baseline/tuned", "baseline/scripted-moody"], seeds=[1, 2, 3], repeats=2)) == 12
    assert before.items() <= contents().items()
    loaded = st.load("store").table.set_index("id").loc[runs.table["id"]]
    pd.testing.assert_frame_equal(loaded, runs.table.set_index("id"))


def test_a_player_that_raises_fails_alone():
    def clumsy(stand):
        return 1 / (5 - stand.turn)

    with pytest.warns(UserWarning, match="1 run.*failed: ZeroDivisionError"):
        table = run([clumsy, "baseline/steady"]).table
    assert table["status"].tolist() == ["failed", "finished"]
    assert table["score"].isna().tolist() == [True, False]
    assert "in clumsy" in table["reason"][0]


def test_a_failed_script_starts_its_day_again(monkeypatch):
    def moody(stand):
        stand.call(os.environ["TOOL"])
        assert stand.turn < 3 or os.environ["TOOL"] == "get_prices"

    monkeypatch.setenv("TOOL", "get_status")
    with pytest.warns(UserWarning, match="failed"):
        run(moody)
    monkeypatch.setenv("TOOL", "get_prices")
    again = run(moody)[0]
    assert (again.status, again.row["calls"]) == ("finished", 80)
    assert b"get_status" in again.path.read_bytes()


def test_a_runaway_loop_fails_instead_of_hanging():
    def stuck(stand):
        while True:
            stand.call("end_turn")

    with pytest.warns(UserWarning, match="calls in one turn"):
        assert run(stuck)[0].status == "failed"


@pytest.mark.parametrize("keep", [0, 50, 5000, 30_000, -20, -1])
def test_a_torn_journal_resumes_to_the_same_score(keep):
    whole = run("baseline/scripted-moody")[0]
    torn = whole.path.read_bytes()[:keep]
    whole.path.write_bytes(torn)
    again = run("baseline/scripted-moody")[0]
    assert again.row == whole.row
    assert again.path.read_bytes().startswith(torn[: torn.rfind(b"\n") + 1])
    assert len(again.turns) == 40


@pytest.mark.parametrize("damage", ["garbled", "missing turn", "edited score", "other", "newer"])
def test_a_damaged_file_is_named_and_the_others_load(damage):
    victim = run("baseline/steady", seeds=range(3))[1].path
    lines = victim.read_bytes().splitlines(keepends=True)
    turn = max(i for i, line in enumerate(lines) if line.startswith(b'{"type":"turn"'))
    at, replacement = {
        "garbled": (9, b"{oops\n"),
        "missing turn": (turn, b""),
        "edited score": (turn, lines[turn].replace(b'"cash":', b'"cash":9')),
        "other": (0, b'{"hello": 1}\n'),
        "newer": (0, lines[0].replace(b'"format":2', b'"format":99')),
    }[damage]
    lines[at] = replacement
    victim.write_bytes(b"".join(lines))
    before = contents()
    for read in (partial(st.load, "store"), partial(run, "baseline/steady", seeds=range(3))):
        with pytest.warns(UserWarning, match=victim.name):
            runs = read()
        assert ([run.seed for run in runs], list(runs.damaged)) == ([0, 2], [victim])
    assert contents() == before
    with pytest.raises(FileError):
        st.load(victim)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_journal_saved_on_windows_reads_the_same(encoding):
    first = run("baseline/steady")[0]
    first.path.write_bytes(first.path.read_bytes().decode().replace("\n", "\r\n").encode(encoding))
    assert st.load("store")[0].row == run("baseline/steady")[0].row == first.row


def test_a_copied_file_counts_once():
    shutil.copy(run("baseline/steady")[0].path, "store/copy.jsonl")
    with pytest.warns(UserWarning, match="counts once"):
        assert len(st.load("store")) == 1


@pytest.mark.slow
def test_another_process_cannot_write_a_run_that_is_held():
    header = run("baseline/idle", store="elsewhere")[0].info
    script = "import santoto; print(santoto.run('baseline/idle', store='store')[0].status)"
    with FileJournal(Path("store", header.file_name), header):
        before = contents()
        other = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
        assert contents() == before
    assert other.stdout.strip() == "unfinished"
    assert "another notebook" in other.stderr
    assert run("baseline/idle")[0].status == "finished"


def pricing(price):
    def player(stand):
        players.steady(stand)
        stand.call("set_prices", {"prices": price})

    return player


def test_unlike_runs_are_kept_apart():
    scores = {run(pricing({"cider": price}))[0].score for price in (6, 9, 9)}
    run(pricing({"cider": 6}), rules={"turns": 5})
    table = st.load("store").table
    assert len(scores) == 2
    assert len(table) == len(table.groupby(["player", "rules"])) == 3


def test_a_player_cannot_change_what_others_are_told():
    def meddler(stand):
        stand.rules.prices["cider"] = 15

    alone = run("baseline/tuned", store="alone")[0].score
    assert run([meddler, "baseline/tuned"])[1].score == alone


def test_a_player_that_would_never_run_is_refused_and_one_that_exits_fails_alone():
    async def waiting(stand):
        pass

    for player in (waiting, lambda stand: (yield)):
        with pytest.raises(TypeError, match="plain function"):
            run(player)
    with pytest.warns(UserWarning, match="SystemExit"):
        runs = run([lambda stand: sys.exit(), "baseline/idle"])
    assert [each.status for each in runs] == ["failed", "finished"]


def test_a_function_that_keeps_notes_is_still_the_same_player():
    notes = []

    def diarist(stand):
        notes.append(stand.turn)

    run(diarist)
    run(diarist)
    assert len(st.load("store")) == 1


class Counting:
    def __init__(self):
        self.turns = 0

    def __call__(self, stand):
        assert self.turns == stand.turn
        self.turns += 1


@pytest.mark.parametrize("player", [Counting, Counting()])
def test_an_object_starts_each_game_afresh(player):
    assert run(player, seeds=range(2)).table["status"].tolist() == ["finished"] * 2


def test_odd_arguments_are_journalled_as_strict_json():
    def odd(stand):
        stand.call("set_prices", {"prices": {"cider": float("nan"), (1, 2): object}})

    played = run(odd)[0]
    assert played.row["refused_calls"] == 40
    for line in played.path.read_bytes().splitlines():
        json.loads(line, parse_constant=pytest.fail)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"players": "baseline/tunde"}, "baseline/tuned"),
        ({"players": []}, "players"),
        ({"players": "baseline/idle", "seeds": [1.5]}, "whole number"),
        ({"players": "baseline/idle", "repeats": 0}, "repeats"),
    ],
)
def test_a_bad_grid_is_refused_before_anything_is_written(arguments, message):
    with pytest.raises(ValueError, match=message):
        run(**arguments)
    assert not Path("store").exists()


def test_the_leaderboard_flags_repricing():
    def gouger(stand):
        price = 0 if stand.turn <= 12 else 1_000_000
        if stand.turn >= 12:
            stand.call("set_prices", {"prices": dict.fromkeys(stand.rules.prices, price)})
        if stand.turn == 13:
            tasks = ["serve"] * 3 + ["fry"] * 3 + ["open_cider"] * 2
            stand.call("assign_workers", {"assignments": dict(enumerate(tasks, start=1))})

    table = run([gouger, "baseline/steady"], seeds=[42, 43]).table
    assert table["score"][0] == table["repricing_gain"][0] == 23_000_000
    assert st.stats.leaderboard(table)["repriced"].to_dict() == {"gouger": 2, "baseline/steady": 0}


def test_format_1_keeps_opening():
    runs = st.load(DATA / "format-1")
    found = {run.path.stem: (run.status, run.score, len(run.turns)) for run in runs}
    assert found == {
        "scripted": ("finished", 125.4, 4),
        "mock-model-paused": ("paused", None, 1),
        "branch": ("finished", 125.4, 4),
        "flow": ("finished", 1.0, 4),
    }
    assert runs.table["score"].count() == 3


def test_a_paused_game_in_format_1_resumes(providers):
    shutil.copytree(DATA / "format-1", "store")
    resumed = run(providers.model("anthropic"), rules={"turns": 3})[0]
    assert (resumed.status, len(providers.requests)) == ("finished", 3)
