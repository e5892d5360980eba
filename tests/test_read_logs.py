"""Logs of Inspect, tau2-bench and lm-evaluation-harness, built here in each tool's layout."""

import json
from pathlib import Path

import pytest

import santoto as st
from santoto.cli import main
from santoto.files import FileError
from santoto.scores import tools

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
zipfile = tools.zipfile
DATE = "2030-01-01T00-00-00.000001"


def write(name, *records):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text("\n".join(map(json.dumps, records)), "utf-8")
    return name


def means(table):
    by_task = table.groupby(["player", "task"])["score"].mean()
    return by_task.groupby("player").mean().round(4).to_dict()


def inspect_log(*epochs, status="success", **spec):
    """Each epoch is a text of grades, one for each sample; `!` is an error."""
    samples = [
        {"id": n, "epoch": epoch, "input": f"question {n}"}
        | (
            {"error": {"message": "boom"}}
            if mark == "!"
            else {"scores": {"match": {"value": mark}}}
        )
        for epoch, marks in enumerate(epochs, 1)
        for n, mark in enumerate(marks, 1)
    ]
    spec = {"task": "sums", "model": "alder", "config": {"epochs": len(epochs)}} | spec
    return {"version": 2, "status": status, "eval": spec, "samples": samples}


def archive(name, members):
    with zipfile.ZipFile(name, "w", zipfile.ZIP_ZSTANDARD) as file:
        for member, content in members.items():
            file.writestr(member, json.dumps(content))
    return name


def as_eval(name, record):
    samples = record.pop("samples")
    return archive(name, {"header.json": record, "summaries.json": samples})


@pytest.mark.parametrize("save, name", [(write, "log.json"), (as_eval, "log.eval")])
def test_inspect_samples_are_tasks_and_epochs_are_repeats(save, name):
    table = st.read_scores(save(name, inspect_log("CCI", "CIP")))
    assert list(table.score) == [1, 1, 0, 1, 0, 0.5]
    assert list(table.task) == ["sums/1", "sums/2", "sums/3"] * 2
    assert list(table.repeat) == [1, 1, 1, 2, 2, 2]
    assert table.attrs["read_as"] == (
        "The player is the model in each Inspect log, the unit is the task (a sample of sums), "
        "and the score is 'match'."
    )
    board = st.stats.leaderboard(table).loc["alder"]
    assert (board["n"], board["mean"]) == (3, pytest.approx(7 / 12))


def test_errors_and_samples_that_never_ran_have_no_score():
    record = inspect_log("C!", status="cancelled", dataset={"sample_ids": [1, 2, 3]})
    table = st.read_scores(write("log.json", record))
    assert "has the status 'cancelled'" in table.attrs["read_as"]
    assert list(table.status) == ["finished", "failed", "unfinished"]
    assert list(table.reason[1:]) == ["boom", "never run"]
    assert "2 of 3 rows did not finish" in table.attrs["read_as"]


def test_a_killed_eval_is_read_from_its_journal():
    record = inspect_log("CI", dataset={"sample_ids": [1, 2, 3, 4]})
    members = {
        "_journal/start.json": {"eval": record["eval"]},
        "_journal/summaries/1.json": record["samples"],
    }
    table = st.read_scores(archive("log.eval", members))
    assert list(table.status) == ["finished", "finished", "unfinished", "unfinished"]
    assert means(table) == {"alder": 0.5}


def test_a_folder_pairs_models_and_counts_a_retry_once():
    write("logs/a1.json", inspect_log("C!", status="error", task_id="u1", created="1"))
    write("logs/a2.json", inspect_log("CI", task_id="u1", created="2"))
    write("logs/more/b.json", inspect_log("CC", model="birch", task_id="u2"))
    write("logs/notes.json", {"about": "not a log"})
    table = st.read_scores("logs")
    assert table.groupby("task")["player"].agg(sorted).tolist() == [["alder", "birch"]] * 2
    assert means(table) == {"alder": 0.5, "birch": 1}


def test_a_second_log_is_a_repeat_unless_its_settings_differ():
    write("logs/1.json", inspect_log("CC", created="1"))
    write("logs/2.json", inspect_log("CI", created="2", model_args={"api_key": "secret"}))
    assert list(st.read_scores("logs").repeat) == [1, 1, 2, 2]
    write("logs/3.json", inspect_log("II", model_generate_config={"temperature": 1.0}))
    assert means(st.read_scores("logs")) == {"alder": 0.75, "alder (temperature=1)": 0}


def test_evals_are_pooled_only_if_every_player_ran_them_all():
    write("logs/1.json", inspect_log("CC"))
    write("logs/2.json", inspect_log("II", task="maps"))
    table = st.read_scores("logs")
    assert table.task.nunique() == 4
    assert "the evals are pooled" in table.attrs["read_as"]
    write("logs/3.json", inspect_log("CI", model="birch"))
    board = st.stats.leaderboard(st.read_scores("logs"))
    assert board["mean"].to_dict() == {"alder [sums]": 1, "birch [sums]": 0.5, "alder [maps]": 0}


def test_ids_given_to_other_questions_are_refused():
    shuffled = inspect_log("CI", model="birch")
    shuffled["samples"][0]["input"] = "another question"
    with pytest.raises(FileError, match="one id to different questions"):
        st.read_scores([write("a.json", inspect_log("CI")), write("b.json", shuffled)])


def test_several_scorers_need_a_choice():
    record = inspect_log("C")
    record["samples"][0]["scores"]["judge"] = {"value": {"style": 0.25, "verdict": "maybe"}}
    write("log.json", record)
    with pytest.raises(FileError, match=r"several scores.*score='match'"):
        st.read_scores("log.json")
    assert st.read_scores("log.json", score="match").score[0] == 1
    assert st.read_scores("log.json", score="judge.style").score[0] == 0.25
    with pytest.raises(FileError, match=r"sample 1: judge\.verdict is 'maybe'"):
        st.read_scores("log.json", score="verdict")


def reporting(record, mean):
    scores = [{"name": "match", "metrics": {"accuracy": {"value": mean}}}]
    return write("log.json", record | {"results": {"scores": scores}})


def test_a_mean_unlike_the_tools_own_is_refused():
    with pytest.raises(FileError, match=r"averages 0\.5, but Inspect reported 0\.9.*score='match'"):
        st.read_scores(reporting(inspect_log("CI!"), 0.9))
    assert means(st.read_scores("log.json", score="match")) == {"alder": 0.5}
    table = st.read_scores(reporting(inspect_log("C", "I", config={"epochs_reducer": ["max"]}), 1))
    assert "reduced them by max" in table.attrs["read_as"]


def test_a_sample_that_inspect_scored_despite_an_error_counts():
    record = inspect_log("CIII")
    for sample in record["samples"][1:]:
        sample["error"] = {"message": "boom"}
    assert means(st.read_scores(reporting(record, 0.25))) == {"alder": 0.25}


def test_models_that_met_other_settings_of_an_eval_say_so():
    write("logs/a.json", inspect_log("CC", task_args={"shots": 5}))
    write("logs/b.json", inspect_log("CI", model="birch", task_args={"shots": 0}))
    assert means(st.read_scores("logs")) == {"alder (shots=5)": 1, "birch (shots=0)": 0.5}


def tau2(trials, user="elm"):
    info = {"num_trials": 2, "agent_info": {"llm": "alder"}, "user_info": {"llm": user}}
    simulations = [
        {"task_id": task, "trial": trial, "seed": 700 + trial, "termination_reason": ending}
        | {"reward_info": {"reward": reward}, "agent_cost": 0.02, "user_cost": 5}
        for task, trial, ending, reward in trials
    ]
    return {"info": info, "tasks": [{"id": "a"}, {"id": "b"}], "simulations": simulations}


def test_tau2_leaves_out_only_infrastructure_errors():
    trials = [("a", 0, "user_stop", 1), ("a", 1, "user_error", 0)]
    table = st.read_scores(write("r.json", tau2([*trials, ("b", 0, "infrastructure_error", 0)])))
    assert list(table.status) == ["finished", "finished", "failed", "unfinished"]
    assert means(table) == {"alder": 0.5}
    assert (set(table.sampling_unit), table.cost_usd[0]) == ({"task"}, 0.02)


def test_tau2_runs_against_different_users_are_ranked_apart():
    write("logs/1.json", tau2([("a", 0, "user_stop", 1)]))
    write("logs/2.json", tau2([("a", 0, "user_stop", 0)], user="oak"))
    board = st.stats.leaderboard(st.read_scores("logs"))
    assert board["mean"].to_dict() == {"alder [elm]": 1, "alder [oak]": 0}


def test_tau2_settings_tell_players_and_users_apart():
    one, other = tau2([("a", 0, "user_stop", 1)]), tau2([("a", 0, "user_stop", 0)])
    other["info"]["retrieval_config"] = "bm25"
    table = st.read_scores([write("1.json", one), write("2.json", other)])
    assert means(table) == {"alder": 1, "alder (retrieval_config=bm25)": 0}
    one["info"]["user_info"]["llm_args"] = {"reasoning_effort": "high"}
    table = st.read_scores([write("1.json", one), "2.json"])
    assert set(table.user) == {"elm", "elm (reasoning_effort=high)"}
    assert set(table.ranked_within) == {"user"}


def test_lm_evals_older_samples_list_each_filter_in_turn():
    values = {"acc,strict": 0.5, "acc,loose": 1}
    write(f"logs/results_{DATE}.json", {"results": {"sums": values}, "model_name": "m"})
    lines = [{"doc_id": n % 2, "resps": [], "acc": acc} for n, acc in enumerate([1, 0, 1, 1])]
    write(f"logs/samples_sums_{DATE}.jsonl", *lines)
    assert means(st.read_scores("logs")) == {"m [strict]": 0.5, "m [loose]": 1}


def test_lm_eval_settings_tell_players_apart():
    for date, acc in enumerate([0.25, 0.75]):
        record = {"results": {"sums": {"acc,none": acc}}, "model_name": "m"}
        write(f"logs/results_{date}.json", record | {"fewshot_as_multiturn": bool(date)})
    assert list(st.read_scores("logs").player) == ["m", "m (fewshot_as_multiturn=true)"]


def test_lm_eval_declares_that_lower_is_better():
    record = {"results": {"wiki": {"perplexity,none": 9}}, "model_name": "m"}
    write("results.json", record | {"higher_is_better": {"wiki": {"perplexity": False}}})
    assert list(st.read_scores("results.json").lower_is_better) == [True]


def lm_results(model, mean=0.5):
    values = {"alias": "sums", "acc,none": mean, "acc_stderr,none": 0.02}
    record = {"results": {"sums": values}, "n-samples": {"sums": {"effective": 2}}}
    return write(f"logs/{model}/results_{DATE}.json", record | {"model_name": model})


def lm_samples(model, **filters):
    lines = [
        {"doc_id": n, "resps": [], "filter": name, "metrics": ["acc"], "acc": value}
        for name, values in filters.items()
        for n, value in enumerate(values)
    ]
    return write(f"logs/{model}/samples_sums_{DATE}.jsonl", *lines)


def test_lm_eval_takes_the_model_from_the_results_beside_the_samples():
    results, samples = lm_results("alder"), lm_samples("alder", none=[1, 0])
    for source in (results, samples, "logs", [results, samples]):
        table = st.read_scores(source)
        assert (means(table), len(table)) == ({"alder": 0.5}, 2)


def test_lm_eval_filters_are_never_pooled():
    samples = lm_samples("alder", strict=[1, 0], flexible=[1, 1])
    assert means(st.read_scores(samples)) == {"strict": 0.5, "flexible": 1}
    assert set(st.read_scores(samples).task) == {"sums/0", "sums/1"}
    lm_results("alder")
    assert means(st.read_scores(samples)) == {"alder [strict]": 0.5, "alder [flexible]": 1}
    assert means(st.read_scores(samples, score="acc,strict")) == {"alder": 0.5}


def test_lm_eval_results_alone_are_published_means():
    lm_results("alder", 0.7)
    lm_results("birch", 0.4)
    table = st.read_scores("logs")[["player", "score", "standard_error", "n"]]
    assert table.to_numpy().tolist() == [["alder", 0.7, 0.02, 2], ["birch", 0.4, 0.02, 2]]
    lm_samples("birch", none=[0.8, 0])
    table = st.read_scores("logs")
    assert means(table) == {"birch": 0.4}
    assert "alder on sums left out" in table.attrs["read_as"]


def test_a_saved_table_reads_back_the_same():
    write("logs/a.json", inspect_log("C!", "IP"))
    write("logs/b.json", inspect_log("CC", "CI", model="birch"))
    table = st.read_scores("logs")
    table.to_csv("saved.csv")
    columns = ["player", "score", "status", "task", "repeat"]
    assert st.read_scores("saved.csv")[columns].to_csv() == table[columns].to_csv()


@pytest.mark.parametrize(
    "name, text, message",
    [
        ("log.eval", "not a zip", "not a readable Inspect log"),
        ("log.json", json.dumps(inspect_log("C"))[:-9], "line 1: not valid JSON"),
        ("log.json", json.dumps(inspect_log()), "log_samples=True"),
        ("log.json", json.dumps(inspect_log("C")).replace('"model"', '"m"'), "'model' is missing"),
        ("samples.jsonl", '{"doc_id": 0, "filter": "none", "acc": 1}\n{"doc', "line 2: not valid"),
        ("samples.jsonl", '{"doc_id": 0, "filter": "none", "acc": 1}\n' * 2, "comes twice"),
    ],
)
def test_a_damaged_log_is_named_with_the_cause(name, text, message):
    Path(name).write_text(text, "utf-8")
    with pytest.raises(FileError, match=f"{name}.*{message}"):
        st.read_scores(name)


def test_limits(monkeypatch):
    with pytest.raises(FileError, match="limit of 2,000,000 attempts"):
        spec = {"config": {"epochs": 10**9}, "dataset": {"sample_ids": [1]}}
        st.read_scores(write("logs/huge.json", inspect_log("C", **spec)))
    monkeypatch.setattr(tools, "MAX_BYTES", 50)
    for name in (as_eval("log.eval", inspect_log("C")), "logs/huge.json"):
        with pytest.raises(FileError, match="limit of 50 bytes"):
            st.read_scores(name)
    monkeypatch.setattr(tools, "MAX_FILES", 0)
    with pytest.raises(FileError, match="limit of 0 files"):
        st.read_scores("logs")


def test_logs_have_no_columns_to_name():
    with pytest.raises(FileError, match="logs name their own players"):
        st.read_scores(write("log.json", inspect_log("C")), player="model")


def test_the_command_ranks_logs_and_named_columns(capsys):
    write("logs/a.json", inspect_log("CCCI"))
    assert main(["leaderboard", "logs"]) == 0
    printed = capsys.readouterr().out
    assert "The player is the model in each Inspect log" in printed
    assert ["alder", "4", "0.75"] in [
        [*w[:2], *w[5:6]] for w in map(str.split, printed.splitlines())
    ]
    Path("export.csv").write_text("variant,acc\nx,0.2\nx,0.4\n", "utf-8")
    assert main(["leaderboard", "export.csv", "--player", "variant", "--score", "acc"]) == 0
    assert ["x", "2", "0.3"] in [line.split()[:3] for line in capsys.readouterr().out.splitlines()]
    st.run(["baseline/idle"], store="store", progress=False)
    assert main(["leaderboard", "store", "--score", "acc"]) == 2
    assert "for other tools' files" in capsys.readouterr().err


@pytest.mark.parametrize(
    "pattern, tasks, mean",
    [("*.eval", 2, 0.75), ("inspect_*.json", 3, 2 / 3), ("samples_*", 10, 0), ("results_*", 10, 0)],
)
def test_real_logs(scores, pattern, tasks, mean):
    (path,) = (scores / "logs").glob(pattern)
    board = st.stats.leaderboard(st.read_scores(path))
    assert board[["n", "mean"]].to_numpy().tolist() == [[tasks, pytest.approx(mean)]]
