import hashlib
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pandas as pd
import pytest

import santoto as st
import santoto.stand.runs.original as source
from santoto.stand.runs.restore import restore
from tests import original_format


def test_every_published_game_matches_to_the_cent(published):
    runs = st.load(published)
    table = runs.table.set_index("player")
    expected = st.published().set_index("player").loc[table.index]
    assert len(table) == 8
    assert table["verified"].all()
    for column in ("score", "seed", "calls", "tokens_in"):
        assert table[column].tolist() == expected[column].tolist()
    assert table.loc["Human", "repricing_gain"] == 300
    assert (table["arrived"] == table["served"] + table["lost"] + table["waiting_at_close"]).all()
    assert any(event.get("reasoning") for event in runs[0].events)


def test_a_published_game_is_known_by_its_content_alone(published):
    text = next(published.glob("human*")).read_text("utf-8")
    Path("renamed.jsonl").write_bytes(text.replace("\n", "\r\n").encode("utf-16"))
    Path("edited.jsonl").write_text(text.replace('"Human"', '"Me"'), "utf-8")
    rows = [st.load(name)[0].row for name in ("renamed.jsonl", "edited.jsonl")]
    assert [(row["origin"], row["played_by"]) for row in rows] == [
        ("published", "person"),
        ("original", "person"),
    ]
    assert st.verify(published)["ok"].all()


def loaded(change=lambda game: None):
    game = original_format.game(seed=7)
    change(game)
    return st.load(original_format.save(game, "game.jsonl"))[0]


def test_a_game_in_the_originals_format_gives_what_our_engine_gave():
    run, game = loaded(), original_format.played(seed=7)
    assert (run.score, run.seed, run.row["verified"]) == (game.score, 7, True)
    assert [{"type": "turn"} | record for record in game.history] == run.records
    assert (run.row["tokens_in"], run.row["cost_usd"]) == (4_000, pytest.approx(0.4))
    assert run.events[0]["reasoning"] == "A script's plan."
    assert st.verify("game.jsonl")["ok"].tolist() == [True]
    assert restore(run, 40).game.score == game.score


def test_someones_own_game_is_neither_published_nor_a_median_of_three():
    runs = st.Runs([loaded()])
    row = runs[0].row
    assert (row["origin"], row["played_by"]) == ("original", "model")
    assert st.stats.official(runs)["median_of_three"].isna().all()
    assert "SantotoBench's author" not in st.plots.caption(st.plots.leaderboard(runs))


def test_games_on_one_seed_are_repeats_and_a_copy_counts_once():
    Path("games").mkdir()
    games = [original_format.game(seed=7, price=price) for price in (3, 4, 3)]
    for number, game in enumerate([*games, games[1][:20]]):
        original_format.save(game, f"games/{number}.jsonl")
    with pytest.warns(UserWarning, match="counts once"):
        table = st.load("games").table
    assert (table["repeat"].tolist(), table["score"].nunique()) == ([0, 1], 2)


def test_a_missing_seed_is_recovered():
    assert loaded(lambda game: game[0].pop("seed")).seed == 7


def test_a_roster_that_only_the_original_understood_is_followed():
    def slip(game):
        roster = next(a for a in game[1]["agent_actions"] if a.get("name") == "assign_workers")
        roster["arguments"] = {"assignments": "everyone, as usual"}

    run = loaded(slip)
    assert restore(run, 40).game.score == run.score == loaded().score


@pytest.mark.parametrize(
    ("turn", "state"), [(20, "state_after"), (0, "state_before"), (39, "state_after")]
)
def test_a_game_that_does_not_match_opens_unverified(turn, state):
    with pytest.warns(UserWarning, match=f"unverified: turn {turn}"):
        run = loaded(lambda game: game[turn + 1][state].update(cash=1))
    assert (run.row["verified"], run.status, len(run.turns)) == (False, "finished", 40)
    assert run.turns["lost"].isna().all()
    assert st.verify(run)["ok"].tolist() == [False]
    with pytest.raises(ValueError, match="unverified"):
        st.review(run)


def test_a_game_cut_short_has_no_score():
    run = loaded(lambda game: game.pop())
    assert (run.status, run.score, len(run.turns)) == ("unfinished", None, 39)


def test_a_game_with_a_field_missing_is_named():
    with pytest.raises(ValueError, match=r"game\.jsonl.*sales"):
        loaded(lambda game: game[5].pop("sales"))


@pytest.fixture
def site(tmp_path, monkeypatch):
    folder = tmp_path / "site"
    folder.mkdir()
    games = {"a.jsonl": b"first", "b.jsonl": b"second"}
    for name, data in games.items():
        (folder / name).write_bytes(data)
    sums = [hashlib.sha256(data).hexdigest() for data in games.values()]
    monkeypatch.setattr(
        source, "_figures", lambda: pd.DataFrame({"file": list(games), "sha256": sums})
    )
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield folder, f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_download_checks_sums_and_continues(site):
    folder, url = site
    (folder / "b.jsonl").write_bytes(b"tampered")
    with pytest.raises(ValueError, match=r"b\.jsonl does not match"):
        st.download_published("games", url)
    assert [path.name for path in Path("games").iterdir()] == ["a.jsonl"]
    (folder / "b.jsonl").unlink()
    with pytest.raises(ConnectionError, match="404"):
        st.download_published("games", url)
    (folder / "a.jsonl").unlink()
    (folder / "b.jsonl").write_bytes(b"second")
    assert (st.download_published("games", url) / "b.jsonl").read_bytes() == b"second"


@pytest.mark.slow
def test_a_download_that_breaks_off_continues_and_gives_games_that_replay(site, monkeypatch):
    folder, url = site
    path = Path(original_format.save(original_format.game(seed=7), folder / "game.jsonl"))
    figures = {"file": [path.name], "sha256": [hashlib.sha256(path.read_bytes()).hexdigest()]}
    monkeypatch.setattr(source, "_figures", lambda: pd.DataFrame(figures))

    def break_off(handler):
        handler.wfile.write(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nff\r\n{")

    with monkeypatch.context() as patch:
        patch.setattr(SimpleHTTPRequestHandler, "do_GET", break_off)
        with pytest.raises(ConnectionError, match=r"game\.jsonl"):
            st.download_published("games", url)
    assert not list(Path("games").iterdir())
    games = st.download_published("games", f"{url}/").absolute()
    monkeypatch.undo()
    runs = st.load(games)
    assert runs[0].score == original_format.played(seed=7).score and st.verify(runs)["ok"].all()
    assert "A script's plan." in st.replay(runs).view.html
