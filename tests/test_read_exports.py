"""Exports whose player, unit or score is easy to mistake."""

import re
from pathlib import Path

import pandas as pd
import pytest

import santoto as st
from santoto.files import FileError

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def read(text, **options):
    """Spaces separate the lines."""
    Path("export.csv").write_text(text.replace(" ", "\n"), "utf-8")
    return st.read_scores("export.csv", **options)


def counted(table):
    return table.dropna(subset="score").groupby("player")["score"].agg(list).to_dict()


def test_named_columns_win_over_the_usual_titles():
    text = "model,variant,rng,item,score,acc m,a,1,x,9,0.5 m,b,1,x,9,0.7"
    table = read(text, player="variant", score="acc", seed="rng", task="item")
    assert table[["player", "score", "seed", "task"]].to_numpy().tolist() == [
        ["a", 0.5, 1, "x"],
        ["b", 0.7, 1, "x"],
    ]
    assert table.attrs["read_as"] == (
        "The player is 'variant', the unit is the task ('item') and the seed ('rng'), "
        "and the score is 'acc'."
    )
    assert repr(table).endswith(table.attrs["read_as"])
    assert list(read(text, player=["model", "variant"]).player) == ["m / a", "m / b"]


def test_a_column_per_run():
    table = read("Model,Run1,Run2,Mean,Range a,10,14,12,4 b,20,,20,0 c,,,,")
    assert counted(table) == {"a": [10, 14], "b": [20]}
    assert list(table.repeat) == [1, 2, 1, 1]
    assert list(table.player[table.status == "failed"]) == ["c"]
    assert list(read("agent,seed_7,seed_42 a,1,2").seed) == [7, 42]


def test_a_column_per_task():
    text = "model,sums,maps,average a,60,30,45 b,50,,50"
    with pytest.raises(FileError, match=r"score=\['sums', 'maps'\]"):
        read(text)
    table = read(text, score=["sums", "maps"])
    assert counted(table) == {"a": [60, 30], "b": [50]}
    assert list(table.task) == ["sums", "maps"] * 2


@pytest.mark.parametrize(
    "text, options, expected",
    [
        (",win_rate,standard_error,n_total a,70,1.5,400 b,60,2,400", {}, [70, 1.5]),
        ("Country,Mean_score,S.E. a,500,2.1 b,490,3", {"player": "Country"}, [500, 2.1]),
        ("model,mean,std,n a,70,4,16", {}, [70, 1]),
        ("model,f1,acc,f1_stderr,acc_stderr a,0.5,0.7,0.01,0.02", {"score": "acc"}, [0.7, 0.02]),
        ("model,wins,se,controlled,lc_se a,70,1.2,65,0.5", {"score": "controlled"}, [65, 0.5]),
    ],
)
def test_a_published_mean_gets_its_own_standard_error(text, options, expected):
    table = read(text, **options)
    assert table.loc[0, ["player", "score", "standard_error"]].tolist() == ["a", *expected]


def test_spreads_are_not_used_beside_several_scores():
    table = read("model,task,score,standard_error a,x,0.7,0.01 a,y,0.5,0.01")
    assert "standard_error" not in table
    assert "spreads are not used" in table.attrs["read_as"]


def test_inspects_table_of_samples():
    table = read("SAMPLE_ID,EVAL_ID,MODEL,ID,EPOCH,SCORE_MATCH s1,e,a,q,1,C s2,e,a,q,2,P")
    assert table[["task", "repeat", "score"]].to_numpy().tolist() == [["q", 1, 1], ["q", 2, 0.5]]
    table = read("sample_id,eval_id,task_name,model,id,score_f s1,e,sums,a,1,C s2,f,maps,a,1,I")
    assert list(table.task) == ["sums/1", "maps/1"]


def test_inspects_table_of_evals_is_paired_by_name():
    table = read("eval_id,task_id,task_name,model,score_headline_value e,u,sums,a,1 f,v,sums,b,0")
    assert list(table.task) == ["sums", "sums"]


def test_episodes_keep_their_run():
    table = read("model,run,episode,score a,0,0,8 a,0,1,9 a,1,0,48 a,1,1,49")
    assert table[["run", "episode"]].to_numpy().tolist() == [[0, 0], [0, 1], [1, 0], [1, 1]]
    assert "the unit is the run ('run')" in table.attrs["read_as"]


@pytest.mark.parametrize(
    "title, good, bad",
    [("completed", "True", "False"), ("crashed", "0", "1"), ("State", "finished", "running")],
)
def test_unfinished_rows_do_not_count(title, good, bad):
    table = read(f"model,{title},score a,{good},200 a,{bad},1000")
    assert list(table.status) == ["finished", "unfinished"]
    assert counted(table) == {"a": [200]}
    assert "have a score, which is not used" in table.attrs["read_as"]


@pytest.mark.parametrize(
    "title, good, bad",
    [
        ("timed_out", "false", "true"),
        ("exit_status", "submitted", "api_error"),
        ("status", "success", "failure"),
        ("valid", "yes", "no"),
        ("completed", "True", "False"),
    ],
)
def test_a_score_beside_a_sign_of_trouble_is_the_callers_choice(title, good, bad):
    text = f"model,{title},score a,{good},1 a,{bad},0"
    with pytest.raises(FileError, match=f"line 3: {title} is '{bad}'.*count_failures="):
        read(text)
    assert counted(read(text, count_failures=True)) == {"a": [1, 0]}
    assert counted(read(text, count_failures=False)) == {"a": [1]}


def test_a_flag_is_no_player():
    assert counted(read("a,b,completed 5,7,True 6,8,False")) == {"a": [5], "b": [7]}


def test_no_opening_cash_is_assumed():
    with pytest.raises(FileError, match="opening_cash=500"):
        read("model,cash_final a,900")
    assert read("model,cash_final a,900", opening_cash=0).score[0] == 900
    assert read("model,final_cash a,900").score[0] == 900
    assert read("model,final_cash a,900", opening_cash=500).score[0] == 400


@pytest.mark.parametrize(
    "text, options, message",
    [
        ("Step,a,a__MIN,a__MAX 100,1,0,2 250,3,2,4", {}, "learning curve"),
        ("x,a,a__MIN,a__MAX 100,1,0,2 250,3,2,4", {}, "learning curve"),
        ("episode,a,b 100,1,2 200,2,3 300,3,4 400,5,6", {}, "learning curve"),
        ("x,a " + " ".join(f"{n}00,{n}" for n in range(1, 9)), {}, "learning curve"),
        ("model,seed,step,return a,0,1,1 a,0,2,2", {}, "learning curve"),
        ("model,checkpoint,score a,2,1 a,1,2 a,3,1 b,3,1 b,1,2 b,2,1", {}, "learning curve"),
        ("model,1k,2k a,1,2 b,2,3", {}, "pass score="),
        ("model,acc,latency a,0.5,0.2", {}, "pass score="),
        ("Name,Runtime,algo,score x,1,a,1 y,2,a,2 z,2,b,3", {}, "pass player="),
        ("model,agent,score m,react,1 m,plain,2", {}, r"player=\['model', 'agent'\]"),
        ("model,metric,value a,acc,0.5 a,loss,2", {}, "must not be pooled"),
        ("model,score a,70±1", {}, "'standard_error'"),
        ("model,score,se a,70,-1", {}, "line 2: se is negative"),
        ("model,score a,1", {"seed": "rng"}, "no column 'rng' among model, score"),
        ("model,score a,1", {"seed": "model", "task": "model"}, "named twice"),
    ],
)
def test_doubt_is_refused_with_the_remedy(text, options, message):
    with pytest.raises(FileError, match=message):
        read(text, **options)


RISING = [f"{n},{n * n}" for n in range(1, 13)]


@pytest.mark.parametrize(
    "text, option, rows",
    [
        ("episode,a " + " ".join(RISING), {"seed": "episode"}, 12),
        ("model,turn,score a," + " a,".join(RISING), {"seed": "turn"}, 12),
        ("model,task,epoch,score a,x,1,0.1 a,x,2,0.5", {"seed": "epoch"}, 2),
        ("n_th,a 1,5 2,9 3,4", {"seed": "n_th"}, 3),
        ("model,env,seed,score a,x,1,5 a,y,1,90 a,x,2,6 a,y,2,80", {"task": "env"}, 4),
        ("model,question,score a,x,1 a,x,0 a,y,1", {"task": "question"}, 3),
        ("model,task_id,score a,u,1 b,v,0", {"task": "task_id"}, 2),
        ("model,variant,score m,x,1 m,y,0", {"player": ["model", "variant"]}, 2),
        ("model,run1,run2,score a,1,3,2", {"score": ["run1", "run2"]}, 2),
        ("model,env,run1,run2 a,x,1,2 a,y,3,4 b,x,5,7 b,y,6,9", {"task": "env"}, 8),
        ("model,score mean,1 b,2", {"player": "model"}, 2),
    ],
)
def test_a_refusal_names_the_option_that_settles_it(text, option, rows):
    ((name, value),) = option.items()
    with pytest.raises(FileError, match=re.escape(f"{name}={value!r}")):
        read(text)
    assert read(text, **option).score.count() == rows


@pytest.mark.parametrize("title", ["run", "run_id", "trial", "replica"])
def test_whatever_names_the_run_of_some_episodes_becomes_the_run(title):
    rows = [f"a,{run},{n},{40 * run + n}" for run in range(3) for n in range(4)]
    table = read(" ".join([f"model,{title},episode,score", *rows]))
    assert list(table.run.astype(int)) == [0] * 4 + [1] * 4 + [2] * 4
    assert st.stats.leaderboard(table).loc["a", "n"] == 3


@pytest.mark.parametrize(
    "text",
    [
        "model,best_epoch,score a,7,1 a,10,2",
        "model,steps,score a,30,1 a,4,2",
        "model,episode,score a,1,1 a,2,2",
        "model,seed,turns,score a,1,30,1 a,1,40,2",
        "model,outcome,score a,failed,1 a,passed,2",
    ],
)
def test_what_only_describes_a_run_changes_nothing(text):
    assert counted(read(text)) == {"a": [1, 2]}


def test_our_own_table_reads_back_the_same():
    table = st.run(["baseline/idle", "baseline/tuned"], range(2), repeats=2, progress=False).table
    table.to_csv("ours.csv")
    before, after = (
        st.stats.leaderboard(t)[["n", "mean"]] for t in (table, st.read_scores("ours.csv"))
    )
    pd.testing.assert_frame_equal(before, after)
