"""Driving both benchmarks from outside, and restoring games."""

from pathlib import Path

import pytest

import santoto as st
from santoto.stand.runs.restore import restore
from tests.released import study

CREW = ("assign_workers", {"assignments": {1: "serve", 2: "fry", 3: "open_cider"}})
END = ("end_turn", {})


def test_a_day_in_memory_plays_as_the_engine_does_and_starts_afresh():
    day, game = st.open_episode("fair", seed=3), st.Game("fair", seed=3)
    day.reset()
    day.step([("set_prices", {"prices": {"cider": 50}}), END])
    seen = day.reset()
    assert (seen.turn, "forecast" in seen.text, len(day.tools)) == (0, True, 6)
    crew = ("assign_workers", {"assignments": study.CREW})
    while not seen.done:
        seen = day.step([crew, ("get_status", {}), END])
        assert seen.results == [game.call(*crew), game.call("get_status"), game.call(*END)]
    assert day.run.score == game.score > 0
    assert st.verify(day.run)["ok"].all()
    assert list(Path().iterdir()) == []


def test_a_day_on_disk_continues_and_is_nobodys_free_model():
    with st.open_episode({"turns": 3}, name="mine", store="store") as day:
        day.reset()
        day.step([CREW, END])
        left_off = day.step([("get_prices", {})])
    with st.open_episode({"turns": 3}, name="mine", store="store") as day:
        assert day.reset() == left_off
        assert not day.step([END]).done
        assert day.step([END]).done
    runs = st.load("store")
    assert (runs[0].row["played_by"], runs[0].row["calls"]) == ("external", 5)
    assert runs[0].score == day.game.score
    assert runs.table["cost_usd"].isna().all()
    assert runs.turns["cost_usd"].isna().all()


def test_an_outsider_has_a_models_limits():
    day = st.open_episode()
    day.reset()
    assert [day.step("Hello").turn for _ in range(3)] == [0, 0, 1]
    assert [result["ok"] for result in day.step([END, CREW]).results] == [True, False]


def test_misuse_is_explained_and_records_nothing():
    day = st.open_episode({"turns": 1})
    with pytest.raises(ValueError, match="reset before step"):
        day.step([END])
    day.reset()
    for wrong in (END, {"name": "end_turn"}, ["end_turn"], [()], [("a", 1, 2, 3)]):
        with pytest.raises(TypeError, match="pairs"):
            day.step(wrong)
    assert day.step([END]).done
    with pytest.raises(ValueError, match="over"):
        day.step([END])
    assert day.run.row["requests"] == 1


def test_a_task_is_driven_in_the_same_way():
    with st.flow.open_episode(study.TASK, seed=4, store="store") as task:
        assert "Thursday" in task.reset().text
        assert "sports centre" in task.prompt
        seen = [task.step(turn) for turn in st.flow.tasks(study.TASK)[0].seeded(4).script()]
    assert seen[0].text == "I'm Ane Roca."
    assert [each.done for each in seen] == [False, False, False, True]
    assert st.load("store")[0].score == 1


@pytest.mark.parametrize("rules", ["classic", "fair"])
@pytest.mark.parametrize("player", ["baseline/random", st.rehearsal()], ids=["script", "model"])
def test_a_game_restores_from_every_turn(player, rules):
    played = st.run(player, rules={"base": rules, "turns": 12}, progress=False)[0]
    for turn in range(13):
        history = restore(played, turn).game.history
        assert [{"type": "turn"} | record for record in history] == played.records[:turn]
