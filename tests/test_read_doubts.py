"""Rows, columns and marks that must not be taken for scores, and their ordinary twins."""

from pathlib import Path

import pandas as pd
import pytest

import santoto as st
from santoto.files import FileError

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
LONG = "model,seed,score / a,1,1 / a,2,2 / a,3,6 / b,1,4 / b,2,6 / b,3,5"
SEEDS = "seed,a,b / 1,1,4 / 2,2,6 / 3,6,5"
TASKS = "task,a,b / x,1,4 / y,2,6 / z,6,5"
MEANS = {"a": 3, "b": 5}


def saved(text, name="scores.csv"):
    Path(name).write_text(text.replace(" / ", "\n") + "\n", "utf-8")
    return name


def means(text, **options):
    return st.read_scores(saved(text), **options).groupby("player")["score"].mean().to_dict()


@pytest.mark.parametrize(
    "rows",
    [
        "seed,score / a,train,1,99 / a,test,1,60 / b,test,1,70",
        "score / a,train,99 / a,test,60 / b,test,70",
        "seed,score / a,0,1,9 / a,0.7,1,6 / a,0,2,8 / a,0.7,2,5 / b,0,1,7 / b,0,2,7",
        "seed,score / a,True,1,9 / a,False,1,6 / a,True,2,8 / a,False,2,5 / b,True,1,7",
    ],
)
@pytest.mark.parametrize("title", ["split", "prompt"])
def test_a_condition_that_one_player_varied_is_not_pooled(title, rows):
    with pytest.raises(FileError, match=f"differ in '{title}'"):
        means(f"model,{title},{rows}")
    assert len(means(f"model,{title},{rows}", player=["model", title])) == 3


def test_a_text_that_varies_between_repeats_is_a_condition_unless_it_names_the_rows():
    with pytest.raises(FileError, match="differ in 'split'"):
        means("model,split,score / a,train,9 / a,test,6 / b,train,8 / b,test,7")
    rows = "".join(f" / {p},q{n},{n % 2}" for p in "ab" for n in range(6))
    assert means(f"model,question,score{rows}") == {"a": 0.5, "b": 0.5}


def test_a_row_without_a_seed_is_a_run_unless_it_adds_up():
    assert means(f"{LONG} / random,,2") == MEANS | {"random": 2}


def test_a_name_that_only_sounds_like_a_summary_is_a_player():
    assert means(f"{LONG} / Mean Teacher,1,17") == MEANS | {"Mean Teacher": 17}


def test_evenly_spaced_measurements_are_no_curve():
    rows = "".join(f" / a,{score},{100 * n}" for n, score in enumerate([3, 1, 5, 3], start=1))
    assert means(f"model,score,tokens{rows}") == {"a": 3}


def test_a_total_is_found_in_a_column_that_the_caller_named():
    text = "env,a,b / total_match,1,4 / y,2,6 / z,6,5"
    assert means(text, task="env") == MEANS
    for label in "Summe", "Total score":
        with pytest.raises(FileError, match="summary of other rows"):
            means(f"{text} / {label},9,15", task="env")


def test_an_exit_code_is_no_player():
    assert means("seed,a,b,exit_code / 1,1,4,0 / 2,5,6,0") == MEANS


def test_a_run_marked_as_unfinished_needs_no_choice():
    text = "model,outcome,completed,score / a,ended,True,3 / a,api_error,False,9 / b,ended,True,5"
    assert means(text) == MEANS


def test_variants_are_pooled_when_asked():
    text = "model,variant,seed,score / a,x,1,1 / a,x,2,2 / a,y,1,11 / a,y,2,12"
    with pytest.raises(FileError, match="player='model' to pool"):
        means(text)
    assert means(text, player="model") == {"a": 6.5}


@pytest.mark.parametrize(
    "text",
    [
        *(f"{TASKS} / {label},3,5" for label in ["All", "Macro avg", "Average on all"]),
        *(f"{TASKS} / {label},9,15" for label in ["Total score", "Gesamt"]),
        f"{TASKS} / Weighted avg,3.4,5.2",
        f"{SEEDS} / ,9,15",
        f"{SEEDS} / ,3,5 / ,2.6,1",
        f"{SEEDS} / Mean of 3,3,5",
        f"{LONG} / Gesamt,,24",
        f"{LONG} / Gesamt,,4",
        LONG.replace("b,1", "a Total,,9 / b,1"),
        "a,b / 1,4 / 2,6 / 6,5 / 9,15",
        "model,score / a,1 / b,2 / c,6 / Gesamt,9",
        "task,a,b / x,10.5,40 / y,30.1,60 / z,20,50 / Mittelwert,20.2,50",
        "model,task,score / a,x,1 / a,y,3 / a,Total,4 / b,x,4 / b,y,6 / b,Total,10",
        "model,task,score / a,macro_avg,2 / a,x,1 / a,y,3 / b,macro_avg,5 / b,x,4 / b,y,6",
        "model,task,score / a,x,1 / a,y,3 / a,Summe,4 / b,x,4 / b,y,6 / b,Summe,10",
    ],
)
def test_a_summary_is_not_a_run(text):
    with pytest.raises(FileError, match="summary of other rows"):
        means(text)


@pytest.mark.parametrize(
    "text",
    [
        f"{SEEDS} / Mean (n=3),3,5 / SD (n=3),2.6,1",
        f"{SEEDS} / Mean (3 seeds),3,5",
        f"{TASKS} / Average (all tasks),3,5",
        f"{LONG} / ,, / Source: our runs,,",
        f"{LONG} / Measured in March",
        "model,score / a,3 / b,5 / Source: our runs",
        "task,a,b / mean_reversion,1,4 / sum,2,7 / two_sum,6,4",
        "seed,a,b,timeout / 1,1,4,600 / 2,5,6,300",
        "model,task,score,answer / a,x,2,oak / a,x,4,elm / a,y,3,ash / b,x,5,fir",
        "model,seed,score,note / a,1,2,rerun / a,1,4, / b,1,5,",
        "model,score,failed,completed / a,3,0,ja / b,5,4,ja",
        "model,score,status,exit_code / a,3,200,0 / b,5,200,0",
    ],
)
def test_what_is_plain_is_read(text):
    assert means(text) == MEANS


@pytest.mark.parametrize(
    "text, message",
    [
        (f"Easy / {LONG} /  / Hard / {LONG}", "'Hard' heads a block"),
        ("Easy / model,score / a,9 / Hard / model,score / a,1", "'Hard' heads a block"),
        (LONG.replace("b,1", "Hard / b,1"), "'Hard' heads a block"),
        ("seed,a,b,diff / 1,1,4,3 / 2,2,6,4 / 3,6,5,-1", r"score=\['a', 'b'\]"),
        ("seed,a,b,runtime_s / 1,1,4,300 / 2,2,6,320", "'runtime_s' is not a player"),
        ("model,seed,score / a,1,1.512 € / a,2,980 €", "decimal="),
    ],
)
def test_other_doubts(text, message):
    with pytest.raises(FileError, match=message):
        means(text)


@pytest.mark.parametrize(
    "title, good, bad",
    [
        *(("timed_out", "", mark) for mark in ["x", "timeout", "✓", "ja", "after 600s"]),
        ("timed_out", "FALSCH", "WAHR"),
        ("crashed", "", "x"),
        ("failed", "", "x"),
        ("completed", "x", ""),
        ("exit_status", "0", "137"),
        ("exit_status", "submitted", "exit_cost"),
        ("exit_code", "0", "1"),
        ("status", "0", "1"),
        ("status", "200", "500"),
        ("status", "ok", "fail"),
        ("status", "ok", "failed"),
    ],
)
def test_any_mark_of_failure_is_the_callers_choice(title, good, bad):
    text = f"model,seed,score,{title} / a,1,10,{good} / a,2,14,{good} / a,3,0,{bad}"
    with pytest.raises(FileError, match=r"line 4.*count_failures=False"):
        means(text)
    assert means(text, count_failures=False) == {"a": 12}
    assert means(text, count_failures=True) == {"a": 8}


@pytest.mark.parametrize(
    "title, good, bad", [("status", "bra", "feil"), ("status", "1", "0"), ("failed", "nej", "ja")]
)
def test_marks_that_cannot_be_told_apart_drop_nothing(title, good, bad):
    text = f"model,score,{title} / a,10,{good} / a,14,{good} / a,0,{bad}"
    with pytest.raises(FileError, match="true and false"):
        means(text, count_failures=False)
    assert means(text, count_failures=True) == {"a": 8}


@pytest.mark.parametrize("title", ["TotalEnvInteracts", "t", "samples", "hours"])
@pytest.mark.parametrize("power", [1, 2])
def test_a_curve_is_known_by_its_shape(title, power):
    text = f"model,{title},reward" + "".join(f" / a,{n**power / 2},{n}" for n in range(1, 9))
    with pytest.raises(FileError, match="learning curve"):
        means(text)
    assert means(text, seed=title) == {"a": 4.5}


def test_files_share_a_scale():
    percent = saved("score / 71% / 73%", "a.csv")
    with pytest.raises(FileError, match="write % on all or none"):
        st.read_scores([percent, saved("score / 65 / 67", "b.csv")])
    assert list(st.read_scores([percent, saved("score / 0.65")]).score) == [0.71, 0.73, 0.65]


def test_thousands_in_a_comma_separated_file():
    assert means('model,seed,score / a,1,"1,512" / a,2,980') == {"a": 1246}
    assert means("model,score / a,1.512 € / a,980 €", decimal=",") == {"a": 1246}


def test_pass_and_fail_are_scores():
    assert means("model,score / a,pass / a,FAIL / a,error / b,fail") == {"a": 0.5, "b": 0}
    assert means("task,a,b / x,pass,fail / y,pass,fail") == {"a": 1, "b": 0}


@pytest.mark.parametrize("start", [0, 2])
def test_merged_cells_name_every_row(start):
    frame = pd.read_csv(saved(LONG))
    frame.set_index(["model", "seed"]).to_excel("merged.xlsx", startrow=start, startcol=start)
    table = st.read_scores("merged.xlsx")
    assert table[["player", "seed", "score"]].to_numpy().tolist() == frame.to_numpy().tolist()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Run,a,b / 1,70,40 / 2,72,45 / 3,71,42 / Tokens,5000,9000", "'Tokens'"),
        ("model,seed,score,notes / a,1,80, / a,2,0,timed out / b,1,70, / b,2,71,", "timed out"),
        ("model,seed,score,exclude / a,1,80, / a,2,0,yes / b,1,70, / b,2,71,", "exclude"),
        ("seed,a,b,temperature / 1,0.61,0.55,0.7 / 2,0.63,0.58,0.7", "'temperature'"),
        ("seed,a,b,Best / 1,10,55,55 / 2,63,18,63 / 3,20,70,70 / 4,81,30,81", "'Best' follows"),
        ("task,a,b / x,1.52,4.01 / y,2.51,6.33 / z,6.53,5.32 / Summe,10.6,15.7", "'Summe'"),
        (",a,b / Run 1,70,40 / Run 2,72,45", "seed='unnamed_1'"),
    ],
)
def test_what_is_no_score_of_a_player_is_refused(text, cause):
    with pytest.raises(FileError, match=cause):
        means(text)
