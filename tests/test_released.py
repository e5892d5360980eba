"""The stores of `ee1ee37` keep opening and resuming, and players are told the same words."""

import json
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest

import santoto as st
from santoto.cli import main
from tests.providers import MODELS
from tests.released import study

STORES = ("stand", "flow")


@pytest.fixture
def stored(monkeypatch):
    """Copies of the stores, and a check that nothing in them was lost or rewritten."""
    monkeypatch.setattr("santoto.widgets.app.DOUBLE_CLICK_SECONDS", 0)
    for name in STORES:
        shutil.copytree(study.FOLDER / name, name)
    before = journals()
    yield
    after = journals()
    assert after.keys() == before.keys()
    assert all(after[path].startswith(data) for path, data in before.items())


def journals():
    return {path: path.read_bytes() for name in STORES for path in Path(name).glob("*.jsonl")}


def released_rows(store):
    lines = (study.FOLDER / f"{store}.json").read_bytes().splitlines()
    return {row["id"]: row for row in map(json.loads, lines)}


def story(run):
    """What was said and done, without the fields that later releases added."""
    fields = ("type", "turn", "text", "name", "arguments", "result", "cash", "arrivals", "native")
    events = (event for event in run.events if event["type"] not in ("stop", "end"))
    told = json.dumps([{name: event[name] for name in fields if name in event} for event in events])
    # Gemini's SDK used to write its signatures again, in URL-safe base64.
    signature = r'(?<="thoughtSignature": ")[^"]*'
    return json.loads(re.sub(signature, lambda m: m[0].replace("-", "+").replace("_", "/"), told))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("store", STORES)
def test_a_store_opens_whole(store):
    runs = st.load(study.FOLDER / store)
    now = {row["id"]: row for row in json.loads(runs.table.to_json(orient="records"))}
    then = released_rows(store)
    assert now.keys() == then.keys()
    for run_id, row in then.items():
        if row.pop("kind") == "branch":  # which counted another's calls as its own
            row = {name: row[name] for name in ("seed", "status", "score")}
        assert row.items() <= now[run_id].items()
    assert len(runs.turns) > len(runs)


def test_runs_keep_their_identities_and_their_words(providers):
    """An identity is a digest of JSON, so it depends on the order of keys."""
    models = [study.model(providers, provider) for provider in MODELS]
    scripts = ["baseline/tuned", "baseline/scripted-moody", st.rehearsal(price=study.PRICE)]
    fresh = study.at_the_stand([*models, *scripts], 1, "new")
    providers.brain = study.looker
    fresh += study.at_the_stand(study.model(providers, "local"), 1, "new", language="es")
    providers.brain = study.solver(1)
    fresh += study.in_conversation(models, 1, "new", study.model(providers, "local"))
    fresh += study.in_conversation(
        ["baseline/reference", "baseline/scripted-hasty"], 1, "new", None
    )
    old = {run.info.key: run for run in st.load(study.FOLDER)}
    assert len(fresh) == 16
    for run in fresh:
        assert story(run) == story(old[run.info.key]), run


@pytest.mark.parametrize("provider", MODELS)
def test_a_game_resumes_without_buying_a_request_again(stored, providers, provider):
    model = study.model(providers, provider)
    runs = study.at_the_stand(model, [1, 2], "stand", budget=1)
    assert (runs.table["requests"].tolist(), len(providers.requests)) == ([6, 6], 3)
    assert story(runs[1]) == story(study.at_the_stand(model, 2, "new")[0])
    assert st.load(runs[1].path)[0].score == runs[1].score


@pytest.mark.parametrize("provider", MODELS)
def test_a_conversation_resumes_without_buying_a_request_again(stored, providers, provider):
    providers.brain = study.solver(2)
    model, user = study.model(providers, provider), study.model(providers, "local")
    runs = study.in_conversation(model, [1, 2], "flow", user)
    assert (runs.table["score"].tolist(), len(providers.requests)) == ([1, 1], 2)
    assert st.load("flow").table["task"].nunique() == 1


def test_the_rehearsal_resumes(stored):
    runs = study.at_the_stand(st.rehearsal(price=study.PRICE), [1, 2], "stand")
    assert runs.table["requests"].tolist() == [6, 6]


def test_the_users_own_players_are_not_played_again(stored, providers):
    runs = study.at_the_stand([study.own("shopkeeper"), st.Policy(markup=1.5)], [1, 2], "stand")
    assert set(runs.table["id"]) <= released_rows("stand").keys()
    providers.brain = study.solver(2)
    user = study.model(providers, "local")
    runs = study.in_conversation(study.own("Curious"), [1, 2], "flow", user)
    assert (runs.table["status"].tolist(), len(providers.requests)) == (["finished"] * 2, 4)


def test_people_continue_where_they_were(stored):
    study.by_hand(2, "stand", turns=2)
    study.play_test(2, "flow", slice(2, None))
    view = st.replay(study.at_the_stand("baseline/tuned", 1, "stand"), store="stand", name="Jon")
    view.clock.value = 2
    view.take_over()
    view.inside.end.click()
    table = pd.concat([st.load(name).table for name in STORES])
    people = table[table["played_by"] == "person"]
    assert people["status"].tolist() == ["finished"] * 5


def test_a_grid_file_and_its_rules_still_read(capsys):
    assert main(["run", str(study.FOLDER / "grid.yml"), "--forecast"]) == 0
    assert "8 run(s) to play" in capsys.readouterr().out
