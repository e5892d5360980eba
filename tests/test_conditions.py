"""Prompts, rule sets, labels and starting positions."""

from functools import partial
from pathlib import Path

import pandas as pd
import pytest

import santoto as st
from santoto.cli import main
from santoto.types import Call
from tests.providers import Answer
from tests.test_agents import one_request

run = partial(st.run, store="store", progress=False)
SHORT = {"turns": 2}


@pytest.fixture
def files():
    Path("plain.txt").write_text("{rules}\nBe plain.", encoding="utf-8")
    Path("plan.txt").write_text("{rules}\nPlan ahead.", encoding="utf-8")
    Path("short.yml").write_text("turns: 2", encoding="utf-8")
    Path("six-workers.yml").write_text("turns: 2\nworkers: 6", encoding="utf-8")
    return {"rules": ["short.yml", "six-workers.yml"], "prompt": [None, "plain.txt", "plan.txt"]}


def test_each_factor_is_a_column_and_names_hold_no_digest(providers, files):
    models = [providers.model("openai", effort=effort) for effort in ("low", None)]
    forecast = st.forecast(models, **files)
    runs = run([*models, "baseline/tuned"], **files)
    table = st.load("store").table
    assert len(runs) == len(table) == 14
    cells = table.dropna(subset="model")[["effort", "prompt", "rules"]]
    assert cells.apply(set).tolist() == [
        {"low", "default"},
        {"default", "plain", "plan"},
        {"short", "six-workers"},
    ]
    names = set(st.stats.leaderboard(table).index)
    assert "openai/gpt-5.2 (effort=low, prompt=plan) [six-workers]" in names
    assert set(forecast.index) == {name for name in names if "baseline" not in name}
    assert sum("Plan ahead" in seen.system for seen in providers.requests) == 16


def test_renaming_buys_nothing_again(providers, files):
    run(providers.model("local", label="cheap"), rules="short.yml", prompt="plan.txt")
    Path("short.yml").rename("brief.yml")
    Path("plan.txt").rename("think.txt")
    again = run(providers.model("local", label="small"), rules="brief.yml", prompt="think.txt")
    for table in (again.table, st.load("store").table):
        names = table[["player", "model", "rules", "prompt"]].to_numpy().tolist()
        assert names == [["small", "local/tiny", "brief", "think"]]
    assert len(providers.requests) == 4
    assert st.verify("store")["ok"].all()


def test_unlike_things_of_one_name_are_never_pooled(files):
    first = run(st.rehearsal(), rules="short.yml", prompt="plan.txt")
    Path("plan.txt").write_text("{rules}\nPlan far ahead.", encoding="utf-8")
    second = run(st.rehearsal(), rules="short.yml", prompt="plan.txt")
    assert (first + second).table["prompt"].nunique() == 2
    Path("short.yml").write_text("turns: 3", encoding="utf-8")
    third = run(st.rehearsal(), rules="short.yml", prompt="plan.txt")
    assert (second + third).table["rules"].nunique() == 2
    assert st.stats.leaderboard(pd.concat([second.table, third.table]))["n"].tolist() == [1, 1]
    Path("classic.yml").write_text("turns: 4", encoding="utf-8")
    assert run("baseline/idle", rules="classic.yml").table["rules"][0] == "classic (edited)"


def test_other_settings_that_differ_are_columns_too(providers):
    models = [providers.model("local", options={"temperature": t, "top_p": 1}) for t in (0, 0.5)]
    runs = run([*models, st.Agent(one_request, models[0])], rules=[SHORT, SHORT | {"workers": 6}])
    table = runs.table.head(3)
    assert table["temperature"].tolist() == [0, 0.5, 0] and "top_p" not in table
    assert table["agent"].tolist() == ["default", "default", "one_request"]
    assert table["player"][1] == "local/tiny (temperature=0.5)"
    assert runs.table["rules"].iloc[-1] == "classic with turns=2, workers=6"
    assert len(st.share_of_reference(run("baseline/tuned", rules=[{"workers": 7}, "fair"]))) == 2


def test_two_names_for_one_condition_are_refused(files):
    Path("copy.txt").write_text(Path("plan.txt").read_text(encoding="utf-8"), encoding="utf-8")
    with pytest.raises(ValueError, match="same prompt"):
        run(st.rehearsal(), prompt=["plan.txt", "copy.txt"])
    with pytest.raises(ValueError, match="two labels"):
        run([st.rehearsal(label="a"), st.rehearsal(label="b")])
    with pytest.raises(ValueError, match="is empty"):
        run("baseline/idle", rules=[])


def test_grid_files_and_the_command_line_take_several(providers, files, monkeypatch):
    for name, value in providers.environment.items():
        monkeypatch.setenv(name, value)
    flags = ["--store", "store", "--prompt", "default", "--prompt", "plan.txt"]
    flags += [f"--rules={each}" for each in files["rules"]]
    assert main(["run", *flags, "local/tiny"]) == 0
    Path("grid.yml").write_text(
        "experiments:\n- seeds: [42]\n  models: [{name: local/tiny, label: small}]\n"
        "  config_path: [short.yml, six-workers.yml]\n  prompt: [default, plan.txt]",
        encoding="utf-8",
    )
    assert main(["run", "grid.yml", "--store", "store"]) == 0
    assert len(providers.requests) == 16
    assert set(st.load("store").table["player"]) == {
        "small (prompt=default)",
        "small (prompt=plan)",
    }


@pytest.mark.parametrize("rules", ["classic", "fair", {"base": "fair", "full_reports": True}])
def test_a_player_that_continues_its_own_game_gets_its_own_score(rules):
    game = run("baseline/tuned", 7, rules=rules)[0]
    runs = run(["baseline/tuned", "baseline/idle", st.rehearsal()], start=(game, 12))
    assert runs[0].records == game.records
    assert runs[1].records[:12] == game.records[:12] and runs[1].score < game.score
    assert runs[1].row["calls"] == 28 and runs.turns["turn"].min() == 12
    assert set(runs.table["start"]) == {"baseline/tuned, seed 7, from 13:00"}
    assert st.verify("store")["ok"].all()
    board = st.stats.leaderboard(st.load("store"))
    assert board.loc["baseline/tuned", ["n", "rank_worst"]].tolist() == [1, 1]
    assert board["rank_worst"].max() == 3


def test_every_player_gets_the_same_account(providers):
    def script(stand):
        stand.call("get_status", {"told": stand.report_text})

    game, model = run("baseline/tuned", rules={"turns": 14})[0], providers.model("openai")
    runs = run([model, st.Agent(one_request, model), script], start=(game, 12), concurrency=1)
    told = [e["arguments"]["told"] for e in runs[2].events if "told" in (e.get("arguments") or {})]
    firsts = {seen.said[0] for seen in providers.requests if "13:00" in seen.said[0]}
    assert firsts == {told[0]} and told[1].startswith("13:15")
    assert told[0].count("Queue") == 13 and "Cash" in told[0]
    assert len(providers.requests) == 6


def test_other_seeds_bring_other_customers_to_the_same_kind_of_day():
    game = run("baseline/tuned", 3, rules="fair")[0]
    runs = run("baseline/tuned", seeds=range(4), start=(game, 20))
    assert all(each.records[:20] == game.records[:20] for each in runs)
    assert runs.table["score"].nunique() == 4 and runs[3].score == game.score
    assert st.verify(runs)["ok"].all()
    later = run("baseline/tuned", start=(runs[0], 30))[0]
    assert later.records == runs[0].records
    assert len(st.stats.leaderboard(st.load("store"))) == 3
    with pytest.raises(ValueError, match="whole days"):
        st.share_of_reference(runs)


def test_a_published_game_can_be_continued(published):
    for game in (each for each in st.load(published) if each.row["verified"]):
        (played,) = run("baseline/tuned", start=(game, 30))
        assert played.records[29]["cash"] == pytest.approx(game.records[29]["cash"])
    assert st.verify("store")["ok"].all()


@pytest.mark.parametrize(
    ("turn", "options", "message"),
    [(40, {}, "0 to 39"), (-1, {}, "-1"), (1.5, {}, "1.5"), (5, {"rules": "fair"}, "own")],
)
def test_a_wrong_start_is_refused(turn, options, message):
    with pytest.raises(ValueError, match=message):
        run("baseline/idle", start=(run("baseline/idle")[0], turn), **options)


def best_of(stand, n):
    for _ in range(n):
        stand.ask(
            [
                {"role": "system", "content": stand.prompt},
                {"role": "user", "content": stand.report_text},
            ]
        )
    stand.call("set_prices", {"prices": {"cider": 6}})


def test_an_agents_parameters_are_factors_and_a_clean_grid_has_no_warning(files):
    agents = [st.Agent(partial(best_of, n=n), st.rehearsal()) for n in (1, 3)]
    runs = run(agents, range(3), **files)
    assert runs.table["player"][1] == "best_of (prompt=default, n=3)"
    effects = st.stats.effects(runs, ["n", "prompt", "rules"], score="requests")
    assert effects["difference"].tolist() == [4, 0, 0, 0]
    assert not effects["note"].str.contains("held equal").any()


def test_an_edit_never_passes_for_the_effect_of_a_prompt(files):
    def agent(price):
        def mine(stand):
            stand.call("set_prices", {"prices": {"cider": price}})

        return st.Agent(mine, st.rehearsal())

    run(agent(5), range(3), rules=SHORT)
    with pytest.warns(UserWarning, match="never read .prompt"):
        run(agent(9), range(3), rules=SHORT, prompt="plan.txt")
    runs = st.load("store")
    assert all("code=" in name for name in runs.labels)
    found = st.stats.effects(runs, ["prompt"])
    assert found["difference"].isna().all() and "confounded with code" in found["note"][0]


def test_a_dear_pilot_raises_the_forecast_under_other_rules(providers):
    providers.brain = lambda seen: Answer([Call("end_turn", {})], usage=(900_000, 0, 100, 0))
    model = providers.model("openai", price={"input": 1, "output": 1})
    pilot = run(model, rules=SHORT, budget=9).table["cost_usd"][0]
    forecast = st.forecast(model, rules=SHORT | {"workers": 7}, store="store").iloc[0]
    assert forecast["cost_usd"] == pytest.approx(pilot) and "other rules" in forecast["basis"]


def test_several_efforts_on_the_command_line(capsys):
    assert main(["run", "--effort=low", "--effort=high", "openai/gpt-5.2", "--forecast"]) == 0
    assert "2 run(s) to play" in capsys.readouterr().out


def test_one_prompt_has_one_name_whatever_a_colleague_called_it(providers, files):
    model = providers.model("openai")
    players = [model, st.Agent(one_request, model)]
    run(players, rules=SHORT, prompt=["plain.txt", "plan.txt"])
    Path("fancy.txt").write_bytes(b"{rules}\r\nPlan ahead.\r\n")
    run(model, 7, rules=SHORT, prompt="fancy.txt", store="theirs")
    for stores in (["store", "theirs"], ["theirs", "store"]):
        assert st.load(stores).table["prompt"].value_counts().to_dict() == {"fancy": 3, "plain": 2}


def test_a_forecast_goes_by_the_same_players_games_under_another_prompt(providers, files):
    model = providers.model("openai", price={"input": 1, "output": 10})
    cost = run(model, rules=SHORT, prompt="plain.txt").table["cost_usd"][0]
    forecast = st.forecast(model, range(3), rules=SHORT, prompt="plan.txt", store="store")
    assert forecast["cost_usd"].tolist() == pytest.approx([3 * cost])
    assert forecast["basis"].tolist() == ["1 finished run(s) under other prompts"]
    assert st.forecast(model, store="store")["basis"].tolist() == ["a typical run"]
