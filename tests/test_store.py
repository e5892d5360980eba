"""Damage, placeholders and merging."""

import gzip
import json
import os
import shutil
import zipfile
from datetime import datetime
from functools import partial
from pathlib import Path

import pytest

import santoto as st
from conftest import DATA
from santoto.files import FileError
from santoto.types import Call
from tests.providers import Answer, Failure
from tests.released import study
from tests.tamper import last, rewrite

run = partial(st.run, rules={"turns": 3}, store="store", progress=False)
A_CENT_A_REQUEST = {"input": 0, "output": 100}
CREW = Call("assign_workers", {"assignments": {1: "serve", 2: "fry", 3: "open_cider"}})
posix = pytest.mark.skipif(os.name == "nt", reason="makes symbolic links")


def files(folder="."):
    found = (path for path in Path(folder).rglob("*") if ".locks" not in path.parts)
    return {path: path.read_bytes() for path in found if path.is_file()}


def charging(price):
    calls = [CREW, Call("set_prices", {"prices": {"pintxo": price}}), Call("end_turn")]
    return lambda seen: Answer(calls)


@pytest.fixture
def model(providers):
    providers.brain = charging(3)
    return providers.model("local", price=A_CENT_A_REQUEST)


def sample(journal_format, benchmark, providers):
    """The path of a finished model's run."""
    if journal_format == 1:
        (source,) = (study.FOLDER / benchmark).glob("openai*_s1_*")
        Path("store").mkdir()
        return Path(shutil.copy(source, "store"))
    model = study.model(providers, "openai")
    if benchmark == "stand":
        return study.at_the_stand(model, 1, "store")[0].path
    providers.brain = study.solver(1)
    return study.in_conversation(model, 1, "store", model)[0].path


@pytest.mark.parametrize("journal_format", [1, 2])
@pytest.mark.parametrize("benchmark", ["stand", "flow"])
def test_any_change_to_the_last_line_is_damage(providers, journal_format, benchmark):
    path = sample(journal_format, benchmark, providers)
    true, summary = path.read_bytes(), st.load(path)[0].summary

    def changed(name):
        value = summary[name]
        if isinstance(value, bool) or not isinstance(value, int | float):
            return not value
        return value + {"score": 0.01, "cost_usd": 1e-6}.get(name, 1)

    edits = [lambda end, n=name: end["summary"].update({n: changed(n)}) for name in summary]
    edits += [lambda end: end["summary"].pop("score"), lambda end: end.update(status="invalid")]
    edits += [lambda end: end.update(type="stop"), lambda end: end["summary"].update(kind="human")]
    for edit in edits:
        path.write_bytes(true)
        rewrite(path, lambda lines, edit=edit: edit(lines[-1]), seal=False)
        with pytest.warns(UserWarning, match=path.name):
            runs = st.load("store")
        assert (len(runs), list(runs.damaged)) == (0, [path])
    assert len(edits) > 25


@pytest.mark.parametrize(
    "edit",
    [
        lambda lines: lines[0].update(player="someone else"),
        lambda lines: last(lines, "reply").update(cost_usd=0),
        lambda lines: lines[-1].pop("crc32"),
        lambda lines: lines.append(lines[2]),
    ],
)
def test_any_other_change_to_a_finished_journal_is_damage(model, edit):
    path = run(model)[0].path
    rewrite(path, edit, seal=False)
    with pytest.raises(FileError, match=path.name):
        st.load(path)


def test_a_journal_that_a_formatter_has_saved_still_opens_and_resumes(model, providers):
    providers.script = [None, Failure("credit")]
    with pytest.warns(UserWarning, match="paused"):
        path = run(model)[0].path
    for _ in range(2):
        lines = [json.dumps(json.loads(line)) for line in path.read_bytes().splitlines()]
        path.write_bytes("\r\n".join(lines).encode("utf-8-sig"))
        assert run(model)[0].status == "finished"
    assert len(providers.requests) == 4


def test_every_new_line_has_its_time(model):
    played = run(model)[0]
    times = [played.header["started"], *(event["at"] for event in played.events)]
    assert times == sorted(times)
    assert all(datetime.fromisoformat(time).tzinfo for time in times)
    assert [event.type for event in played.log] == [event["type"] for event in played.events]


def test_a_line_of_the_wrong_type_is_named():
    path = run("baseline/tuned")[0].path
    rewrite(path, lambda lines: lines[2].update(turn="soon"), seal=False)
    with pytest.raises(FileError, match=r"line 3: call\.turn"):
        st.load(path)


def moved_behind_a_broken_link(path):
    path.unlink()
    (path.parent / "drive").symlink_to("unmounted")


def compressed(path):
    path.with_name(f"{path.name}.gz").write_bytes(gzip.compress(path.read_bytes()))
    path.unlink()


SPOILT = {
    "Git LFS": lambda path: path.write_text("version https://git-lfs.github.com/spec/v1\n"),
    "a space": lambda path: path.write_text(" "),
    "iCloud": lambda path: path.rename(path.with_name(f".{path.name}.icloud")),
    "Nextcloud": lambda path: path.rename(path.with_name(f"{path.name}.nextcloud")),
    "compressed": compressed,
    "empty": lambda path: path.write_bytes(b""),
    "zeroed": lambda path: path.write_bytes(bytes(path.stat().st_size)),
    "half zeroed": lambda path: path.write_bytes(path.read_bytes()[:6000] + bytes(3000)),
    "broken link": lambda path: (path.unlink(), path.symlink_to("nowhere")),
    "broken link to a folder": moved_behind_a_broken_link,
}


@posix
@pytest.mark.parametrize("budget", [None, 1])
@pytest.mark.parametrize("how", SPOILT)
def test_a_journal_that_is_not_there_is_named_and_not_bought_again(model, providers, how, budget):
    SPOILT[how](run(model)[0].path)
    before = files()
    with pytest.warns(UserWarning, match="Skipped"):
        (name,) = st.load("store").damaged
    with pytest.raises(FileError, match=name.name):
        run(model, [42, 43], budget=budget)
    assert (len(providers.requests), files()) == (3, before)


@pytest.mark.parametrize("name", [".best.jsonl.icloud", "best.jsonl.gz", ".old.icloud", "a.cloudf"])
def test_a_placeholder_for_a_renamed_journal_or_a_folder_is_refused(model, providers, name):
    run(model)[0].path.rename(Path("store", name)).write_bytes(b"bplist00")
    with pytest.raises(FileError, match=name):
        run(model)
    assert len(providers.requests) == 3


def test_an_archive_is_refused_unless_its_journals_are_there_too(model, providers):
    path = run(model)[0].path
    with zipfile.ZipFile("store/Archive.zip", "w") as archive:
        archive.write(path)
    assert len(run(model, [42, 43])) == 2
    path.unlink()
    with pytest.raises(FileError, match=r"Archive\.zip"):
        run(model)
    assert len(providers.requests) == 6


def test_a_last_line_without_its_score_is_named():
    path = run("baseline/tuned")[0].path
    rewrite(path, lambda lines: lines[-1]["summary"].pop("score"))
    with pytest.raises(FileError, match="no score"):
        st.load(path)


def test_a_web_page_in_place_of_a_journal_blocks_that_run_alone(model, providers):
    path = run(model)[0].path
    path.write_text("<html>\nSign in to download\n</html>\n", "utf-8")
    with pytest.warns(UserWarning, match=path.name):
        assert [played.seed for played in run(model, [42, 43])] == [43]
    assert len(providers.requests) == 6


def test_a_damaged_journal_is_not_bought_again_under_another_name(model, providers):
    path = run(model)[0].path.rename("store/best game.jsonl")
    rewrite(path, lambda lines: lines[-1]["summary"].update(score=1), seal=False)
    with pytest.warns(UserWarning, match="best game"):
        assert len(run(model)) == 0
    assert len(providers.requests) == 3


def test_a_person_does_not_start_again_beside_a_placeholder():
    st.play(store="store").session.call("end_turn")
    SPOILT["iCloud"](st.load("store")[0].path)
    with pytest.raises(FileError, match="icloud"):
        st.play(store="store")


@posix
@pytest.mark.filterwarnings("error")
def test_linked_folders_are_read_once_and_resumed_in_place(model, providers):
    providers.script = [None, Failure("credit")]
    with pytest.warns(UserWarning, match="paused"):
        run(model, store="drive")
    run("baseline/idle", store="unrelated")
    Path("store").mkdir()
    for name, target in {"old": "../drive", "again": "../drive", "loop": ".", "up": ".."}.items():
        Path("store", name).symlink_to(target)
    Path("store/._sidecar_s1_r0_0123456789ab.jsonl").write_bytes(b"\0\5\26\7")
    assert run(model, budget=1)[0].status == "finished"
    assert (len(st.load("store")), len(st.load("drive")), len(providers.requests)) == (1, 1, 4)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("theirs", [3, 5], ids=["played alike", "played otherwise"])
def test_two_peoples_games_count_as_repeats(model, providers, theirs):
    mine = run(model, range(3), store="both/mine")
    providers.brain = charging(theirs)
    other = run(model, range(3), store="both/theirs")
    scores = sorted(played.score for played in [*mine, *other])
    merged = [st.load("both"), st.load(["both/theirs", Path("both/mine")]), mine + other]
    for runs in [*merged, merged[0] + other + mine]:
        table = runs.table
        assert sorted(table["score"]) == scores
        assert sorted(table["repeat"]) == [0, 0, 0, 1, 1, 1]
        assert table["id"].is_unique
        assert len(runs.turns) == 18
        assert st.stats.leaderboard(runs)[["n", "runs"]].to_numpy().tolist() == [[3, 6]]
    assert st.verify("both")["ok"].tolist() == [True] * 6


def test_merged_repeats_count_towards_the_budget_and_are_not_bought_again(model, providers):
    for store in ("store/mine", "store/theirs"):
        run(model, store=store)
    with pytest.warns(UserWarning, match="budget"):
        table = run(model, repeats=3, budget=0.06).table
    assert table["status"].tolist() == ["finished", "finished", "pending"]
    assert len(providers.requests) == 6


@pytest.mark.parametrize("kept", [1, 4, 9, -1, None])
def test_a_copy_or_an_earlier_part_counts_once(model, kept):
    played = run(model)[0]
    lines = played.path.read_bytes().splitlines(keepends=True)
    for name in ("a", "z"):
        Path(f"store/{name}.jsonl").write_bytes(b"".join(lines[:kept]).replace(b"\n", b"\r\n"))
    with pytest.warns(UserWarning, match="counts once"):
        assert [each.row for each in st.load("store")] == [played.row]


def test_one_file_resumed_in_two_places_is_two_games_that_say_so(model, providers):
    providers.script = [None, None, Failure("credit")]
    with pytest.warns(UserWarning, match="paused"):
        run(model, store="both/mine")
    shutil.copytree("both/mine", "both/theirs")
    for store in ("both/mine", "both/theirs"):
        run(model, store=store)
    runs = st.load("both")
    assert len(runs) == 2
    assert "its first 2 turn(s)" in st.stats.leaderboard(runs)["note"].iloc[0]


def test_a_scripts_same_game_in_two_stores_is_no_new_evidence():
    for store in ("mine", "theirs"):
        run("baseline/scripted-moody", repeats=2, store=store)
    with pytest.warns(UserWarning, match="counts once"):
        assert st.load(["mine", "theirs"]).table["repeat"].tolist() == [0, 1]


def test_a_game_in_format_1_and_one_of_today_are_repeats(providers):
    shutil.copytree(study.FOLDER / "stand", "old")
    fresh = study.at_the_stand(study.model(providers, "xai"), 1, "new")[0]
    table = st.load(["old", "new"]).table.query(f"player == {fresh.player!r} and seed == 1")
    assert table["repeat"].tolist() == [0, 1]


@pytest.mark.parametrize(
    ("given", "error"), [([], ValueError), (["nowhere"], FileNotFoundError), (3, ValueError)]
)
def test_load_refuses_what_is_no_store(given, error):
    with pytest.raises(error, match=r"empty|nowhere|path"):
        st.load(given)


def test_the_columns_say_who_played_whence_and_from_where():
    table = st.load([study.FOLDER / "stand", DATA / "format-1" / "branch.jsonl"]).table
    found = table[["played_by", "origin", "start_turn"]].itertuples(index=False)
    assert set(map(tuple, found)) == {
        ("model", "santoto", 0),
        ("script", "santoto", 0),
        ("person", "santoto", 0),
        ("person", "santoto", 2),
        ("person", "santoto", 3),
    }


def test_an_old_take_over_is_not_charged_with_the_turns_before_it():
    runs = st.load(DATA / "format-1" / "branch.jsonl")
    own = [call for call in runs[0].events if call["type"] == "call" and call["turn"] >= 3]
    assert runs.turns["turn"].min() == 3 and runs.table["calls"].item() == len(own)
    assert "from 10:45" in runs.table["start"].item() and st.verify(runs)["ok"].all()


def test_the_rehearsal_is_a_script_and_opens_no_socket(monkeypatch):
    monkeypatch.setattr("socket.socket", None)
    runs = run([st.rehearsal(price=A_CENT_A_REQUEST), "baseline/tuned"], rules="classic")
    row = runs[0].row
    assert (row["played_by"], row["requests"]) == ("script", 80)
    assert row["cost_usd"] > 0
    assert runs[0].score == runs[1].score
    assert "standing in for a model" in st.stats.leaderboard(runs).loc[runs[0].player, "note"]


def test_format_2_keeps_opening():
    runs = st.load(DATA / "format-2")
    found = {played.path.stem: (played.status, played.score) for played in runs}
    assert found == {
        "scripted": ("finished", 0),
        "mock-model-paused": ("paused", None),
        "mock-agent-paused": ("paused", None),
        "regraded": ("finished", pytest.approx(5 / 6)),
    }
    assert st.verify(runs)["ok"].all()


def test_a_paused_game_in_format_2_resumes(providers):
    shutil.copytree(DATA / "format-2", "store")
    resumed = run(providers.model("anthropic"))[0]
    assert (resumed.status, len(providers.requests)) == ("finished", 3)
