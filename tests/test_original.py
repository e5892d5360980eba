import hashlib
import json
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pandas as pd
import pytest

import santoto as st
import santoto.stand.original.published as source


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


def edited(published, change):
    lines = next(published.glob("gpt-5.2*")).read_bytes().splitlines()
    game = [json.loads(line) for line in lines]
    change(game)
    Path("game.jsonl").write_bytes("\n".join(map(json.dumps, game)).encode())
    return st.load("game.jsonl")[0]


def test_a_missing_seed_is_recovered(published):
    assert edited(published, lambda game: game[0].pop("seed")).seed == 1


def test_a_game_that_does_not_match_opens_unverified(published):
    with pytest.warns(UserWarning, match="unverified: turn 20"):
        run = edited(published, lambda game: game[21]["state_after"].update(cash=1))
    assert (run.row["verified"], run.score, len(run.turns)) == (False, 3497.75, 40)
    assert run.turns["lost"].isna().all()


def test_a_game_cut_short_has_no_score(published):
    run = edited(published, lambda game: game.pop())
    assert (run.status, run.score, len(run.turns)) == ("unfinished", None, 39)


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
