import math
import re
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as some

import santoto as st
from conftest import DATA, ROOT
from santoto import read_scores
from santoto.files import FileError, decode

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
RUNS = [("Zoë", 3497.75), ("Zoë", -12.5), ("b", 1200.0)]
LONG = "player,score\nZoë,3497.75\nZoë,-12.5\nb,1200\n"


def read(text, name="scores.csv", encoding="utf-8", **options):
    Path(name).write_bytes(text.encode(encoding))
    return read_scores(name, **options)


def pairs(table):
    return list(zip(table.player, table.score, strict=True))


def workbook(**pages):
    book = openpyxl.Workbook()
    for title, rows in pages.items():
        page = book.create_sheet(title)
        for row in rows:
            page.append(row)
    book.save("scores.xlsx")
    return "scores.xlsx"


@pytest.mark.parametrize(
    "text",
    [
        LONG,
        LONG.replace(",", "\t"),
        LONG.replace(",", ", ").replace("\n", "\r\n\r\n"),
        f"```csv\n{LONG}```\n",
        "Results, March, final\n\n" + LONG + ",\n,\n",
        "Exported,2025\nModel,all\n" + LONG,
        LONG.replace("b,", "# the second day\nb,"),
        LONG.replace("b,", "player,score\nb,"),
        LONG.replace("score\n", "score\n,(€)\n"),
        ",player,score\n0,Zoë,3497.75\n1,Zoe\u0308,-12.5\n2,b,1200\n",
        "Model;Score (€)\nZoë;3.497,75 €\nZoë;−12,5 €\nb;1.200 €\n",
        "sep=;\nagent;reward\nZoë;3\xa0497,75\nZoë;(12,5)\nb;1,2E3\n",
        'player,score\nZoë,"€3,497.75"\nZoë,-€12.50\nb,"€1,200"\n',
        "Zoë,b\n3497.75,1200\n-12.5,\n",
        "My scores, by player\n\nZoë;b\n3497,75;1.200,0\n-12,5\n",
        '"","Zoë","b"\n"1",3497.75,1200\n"2",-12.5,NA\n',
        '{"Zoë": 3497.75, "b": 1200}\n\n{"Zoë": -12.5}\n',
        '[{"model": "Zoë", "score": 3497.75},\n{"score": "-12.5", "model": "Zoë"},\n'
        '{"model": "b", "score": 1200}]',
    ],
)
def test_every_spelling_gives_the_same_runs(text):
    table = read(text)
    assert pairs(table) == RUNS
    assert list(table) == ["player", "score", "status"]
    assert set(table.status) == {"finished"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
def test_encodings(encoding):
    assert pairs(read(LONG, encoding=encoding)) == RUNS


@given(some.text(some.characters(codec="utf-8", exclude_characters="\0\r\x1a\ufeff")))
def test_valid_utf8_is_never_taken_for_anything_else(text):
    assert decode(text.encode()) == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", ["", "é", "€", "ab", "–", '<?xml encoding="koi8-r"?>ñ'])
def test_very_short_files_read_exactly(text, encoding):
    assert decode(text.encode(encoding)) == text


def test_a_declared_design_survives_a_csv_file():
    text = "player,score,puzzle,level,sampling_unit,ranked_within\n"
    text += "".join(f"a,{i},p{i % 2},{i // 4},puzzle,level\n" for i in range(8))
    assert st.stats.leaderboard(read(text))["n"].to_dict() == {"a [1]": 2, "a [0]": 2}


def test_workbook_with_a_title_and_a_sheet_of_notes():
    rows = [["Results"], [], [None, "Model", "Score"], *([None, *run] for run in RUNS)]
    assert pairs(read_scores(workbook(notes=[["Read me"]], data=rows))) == RUNS


def test_dataframes():
    long = pd.DataFrame(RUNS, columns=["model", "score"])
    wide = pd.DataFrame({"Zoë": [3497.75, -12.5], "b": [1200, None]})
    for frame in long, long.set_index("model"), long.set_index("model").rename_axis(None), wide:
        assert pairs(read_scores(frame)) == RUNS
    assert list(read_scores(wide.rename_axis("seed")).seed) == [0, 1, 0]
    assert pairs(read_scores(long.reindex([0, 1, 9, 2]))) == RUNS
    assert pairs(read_scores(wide, score=wide.columns)) == RUNS
    assert list(long) == ["model", "score"]


@pytest.mark.slow
@given(some.integers(-(10**11), 10**11), some.sampled_from([",.", ".,", " ,", "'."]))
def test_formatted_money_reads_back(cents, marks):
    typed = f"{cents / 100:,.2f} €".translate(str.maketrans(",.", marks))
    assert read_scores(pd.DataFrame({"score": [typed]})).score[0] == cents / 100


@pytest.mark.parametrize(
    ("typed", "point", "comma"), [("1.234", 1.234, 1234), ("1,234", 1234, 1.234)]
)
def test_ambiguous_numbers_need_evidence_or_the_keyword(typed, point, comma):
    text = f"player;score\na;900\na;{typed}\n"
    with pytest.raises(FileError, match=f"line 3: score: '{typed}' is ambiguous.*decimal="):
        read(text)
    assert read(text, decimal=".").score[1] == point
    assert read(text, decimal=",").score[1] == comma
    assert read(text + "a;0.125\n").score[1] == point


def test_another_columns_commas_never_make_thousands():
    assert read('model,score,gpus\na,71.234,"0,1"\n').score[0] == 71.234
    assert read("model;score;cost\na;71,234;0,5\n").score[0] == 71.234
    for text in "model;score;cost\na;71.234;0,5\n", "a;b\n71.234;0,5\n":
        with pytest.raises(FileError, match="decimal="):
            read(text)


def test_names_that_differ_in_case_are_one_player():
    table = read("model,score\nGPT-5,90\ngpt-5,40\ngpt-5,50\n")
    assert set(table.player) == {"gpt-5"}
    assert "'GPT-5' is read as 'gpt-5'" in table.attrs["read_as"]


def test_a_version_is_no_evidence_of_the_decimal_mark():
    with pytest.raises(FileError, match="ambiguous"):
        read("model;score\n4.5;1.234\n")


def test_runs_without_a_score_stay_as_failed():
    table = read("player,score\na,0\na,\na,n/a\na,#DIV/0!\na,timeout\n")
    assert list(table.status) == ["finished"] + ["failed"] * 4
    assert table.score.count() == 1
    wide = read("seed,a,b\n1,5,error\n2,6,\n")
    assert list(wide.status) == ["finished", "finished", "failed"]
    assert list(wide.seed) == [1, 2, 1]


def test_a_gap_in_a_lone_score_column_is_a_failed_run():
    frame = pd.DataFrame({"score": [1, None]})
    for table in (
        read_scores(frame),
        read(frame.to_csv(index=False)),
        read(frame.to_json(orient="records", lines=True)),
    ):
        assert list(table.status) == ["finished", "failed"]


def test_a_failed_verdict_and_a_margin_of_error_are_not_failed_runs():
    assert list(read("status,reward\npassed,1\nfailed,0\n").score) == [1, 0]
    assert list(read("player,score,error\na,10,1.5\n").score) == [10]


SUMMARY = """\
experiment,provider,model,reasoning_effort,seed,replica,cash_final,input_tokens,cost,status,error
grid,openai,m,low,1,1,3997.85,"1,200",4.95,ok,
grid,openai,m,high,1,1,400,900,1.5,ok,
grid,openai,m,high,1,2,0,,,error,RateLimitError
grid,openai,n,,1,1,600,10,0.5,ok,
grid,xai,n,,1,1,,,,,boom
grid,xai,solo,low,1,1,500,10,0.5,ok,
"""


def test_the_originals_summary():
    table = read(SUMMARY, opening_cash=500)
    assert list(table.player) == [
        *["m (effort=low)", "m (effort=high)", "m (effort=high)"],
        *["n (provider=openai)", "n (provider=xai)", "solo"],
    ]
    assert list(table.score.dropna()) == [3497.85, -100, 100, 0]
    assert list(table.index[table.status == "failed"]) == [2, 4]
    assert table.loc[0, ["repeat", "tokens_in", "cost_usd"]].tolist() == [1, 1200, 4.95]
    assert table.error[2] == "RateLimitError"


def test_opening_cash():
    assert read("model,cash_final\na,900\n", opening_cash=100).score[0] == 800
    assert read("model,cash_initial,cash_final\na,200,900\n").score[0] == 700
    assert read("model,profit,cash_final\na,1,900\n").score[0] == 1


def test_efforts_are_told_apart_across_files():
    low = pd.DataFrame({"model": ["m"], "effort": ["low"], "score": [1]})
    high = pd.DataFrame({"model": ["m"], "reasoning_effort": ["high"], "score": [2]})
    assert list(read_scores([low, high]).player) == ["m (effort=low)", "m (effort=high)"]


@pytest.mark.parametrize("index", [True, False])
def test_our_own_table_round_trips(index):
    row = st.load(DATA / "format-1" / "scripted.jsonl").table
    failed = row.assign(status="failed", score=math.nan, reason="boom", id="12e345", repeat=1)
    ours = pd.concat([row, failed, failed.assign(status="paused")], ignore_index=True)
    ours = ours.assign(variant="001234", reason=ours.reason.astype("str"))
    ours.to_csv("ours.csv", index=index)
    pd.testing.assert_frame_equal(read_scores("ours.csv"), ours, check_like=True)
    pd.testing.assert_frame_equal(read_scores(ours), ours, check_like=True)


def test_namesakes_in_our_saved_tables_stay_apart():
    row = st.load(DATA / "format-1" / "scripted.jsonl").table.assign(player="mine")
    table = read_scores([row.assign(variant="aa"), row.assign(variant="bb")])
    assert len(st.stats.leaderboard(table)) == 2


def test_the_leaderboard_round_trips():
    path = ROOT / "data" / "leaderboard.csv"
    table = read_scores(path).drop(columns="status")
    pd.testing.assert_frame_equal(table, pd.read_csv(path), check_like=True)


def test_a_file_without_players_is_named_after_itself(tmp_path):
    assert pairs(read("score\n1,5\n2,5\n", "mine.csv")) == [("mine", 1.5), ("mine", 2.5)]
    for folder in "ab":
        (tmp_path / folder).mkdir()
        read("score\n1\n", f"{folder}/out.csv")
    assert list(read_scores(["a/out.csv", "b/out.csv"]).player) == ["a/out", "b/out"]
    with pytest.raises(FileError, match="player='team'"):
        read("team,score\nx,1\ny,2\n")


def test_names_and_other_columns_are_kept():
    table = read(
        "player,score,seed,zip\n'=a,1,9007199254740993,007\n'b,2,,1\nNA,3,1.0,2\n4.10,4,2,3"
    )
    assert list(table.player) == ["=a", "'b", "NA", "4.10"]
    assert (table.seed[0], table.zip[0]) == (9007199254740993, "007")
    assert list(read("'@a,b\n1,2\n").player) == ["@a", "b"]
    assert "cost_usd" not in read("player,score,cost\na,1,2 €\n")


def test_the_score_keyword():
    table = read("player,score,Elo\na,1,1500\n", score="elo")
    assert (table.score[0], table.file_score[0]) == (1500, 1)


def test_totals_are_left_out_and_that_is_said():
    table = read(LONG + "Total,4685.25\n")
    assert pairs(table) == RUNS
    assert "line 5 is left out" in repr(table)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("player,score\n", "no rows"),
        ("1,2\n3,4\n", "line 1: no header"),
        ("player,score\na,about 5\n", "line 2: score: 'about 5' is not a number"),
        ("player,score\na,inf\n", "line 2: score: 'inf' is not a number"),
        ("player,score\na,1,5\n", "line 2: .*put quotes"),
        ('player,score\n"a,1\nb,2\n', "never closed"),
        ("player,score\na,1\n,2\n", "line 3: player is empty"),
        ("player,score,Score\na,1,2\n", "two columns are named"),
        ("player,elo\na,1\n", "no score column.*score="),
        ("team,elo\na,1\n", "no score column.*'team'"),
        ("player,reward,accuracy\na,1,2\n", "could be the score"),
        ("player,score,status\na,1,odd\n", "line 2: status is 'odd'.*count_failures="),
        ('{"score": 1}\n{"score": ', "line 2: not valid JSON"),
        ('{"score": [1, 2]}', "row 1: score: .* is not a number"),
        ("\x01\x02\x03", "not CSV"),
        ("player,score\na,71%\nb,65\n", "line 3: 65 stands beside 71%"),
        ("a,b\n71%,65\n", "65 stands beside 71%"),
    ],
)
def test_messages_name_the_cause(text, message):
    with pytest.raises(FileError, match=f"scores.csv.*{message}"):
        read(text)


def test_wrong_kinds_of_file():
    with pytest.raises(FileError, match=r"old\.xls: not CSV.*save it as"):
        read("\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\x03", "old.xls", "latin-1")
    for path in DATA / "format-1", DATA / "format-1" / "scripted.jsonl":
        with pytest.raises(FileError, match=r"st\.load"):
            read_scores(path)
    with pytest.raises(FileError, match=r"not a readable \.xlsx"):
        read("PK\x03\x04 torn", "torn.xlsx")
    with pytest.raises(FileError, match="no such file"):
        read_scores("absent.csv")
    with pytest.raises(FileError, match="listed twice"):
        read_scores(["old.xls", "./old.xls"])


def test_doubtful_workbooks():
    rows = [["player", "score"], ["a", 1]]
    with pytest.raises(FileError, match=r"several sheets.*'one'.*'two'"):
        read_scores(workbook(one=rows, two=rows))
    with pytest.raises(FileError, match="cell B3: a formula"):
        read_scores(workbook(one=[*rows, ["a", "=1+1"]]))


def test_limits():
    with pytest.raises(FileError, match="limit of 20,000,000 bytes"):
        read("x" * (20_000_001))
    with pytest.raises(FileError, match="limit of 2,000,000 cells"):
        read("a,b\n" + "1,2\n" * 1_000_001)
    with zipfile.ZipFile("huge.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(50_000_001))
    with pytest.raises(FileError, match="unzips past the limit"):
        read_scores("huge.xlsx")


def test_adastop_figures(scores):
    table = read_scores([scores / f"adastop_walker{n}.csv" for n in range(1, 6)])
    assert list(table) == ["player", "score", "status"]
    groups = table.groupby("player").score
    assert {p: (len(s), f"{s.mean():g}", f"{s.std(ddof=0):g}") for p, s in groups} == {
        "PPO": (10, "2901.53", "1257.93"),
        "DDPG": (25, "884.119", "535.74"),
        "SAC": (10, "4543.4", "432.13"),
        "TRPO": (25, "1215.42", "529.672"),
    }


def test_taubench_figures(scores):
    table = read_scores(scores / "taubench_gpt4o_airline.csv")
    assert set(table) == {"player", "score", "status", "task", "repeat"}
    assert set(table.player) == {"taubench_gpt4o_airline"}
    wins = table.groupby("task").score.sum().astype(int)
    passes = [sum(math.comb(w, k) for w in wins) / math.comb(4, k) / 50 for k in range(1, 5)]
    assert passes == pytest.approx([0.420, 0.273, 0.220, 0.200], abs=5e-4)


def test_the_manuals_examples_run():
    page = (ROOT / "docs" / "reading-scores.md").read_text(encoding="utf-8")
    names = {}
    exec(re.findall(r"```python\n(.*?)```", page, re.DOTALL)[0], names)
    assert list(names["table"].score) == [0.71, 0.75, 0.62, 0.69]


@pytest.mark.parametrize(
    "text",
    [
        "seed,a\n1,30\n2,31\n3,35\nMean,32\nStd Dev,2.6\nSEM,1.5\n",
        "model,seed,score\na,1,30\na,2,31\na,Mean,30.5\na,3,35\n",
        "day,a\n1,30\n2,31\n3,35\n",
    ],
)
def test_summaries_and_counters_are_not_runs(text):
    assert pairs(read(text)) == [("a", 30), ("a", 31), ("a", 35)]


def test_a_row_that_may_be_a_summary_is_refused():
    with pytest.raises(FileError, match=r"line 4.*'Typical'"):
        read("seed,a\n1,30\n2,31\nTypical,30\n")
    with pytest.raises(FileError, match=r"line 4.*'Mean'.*player='model'"):
        read("model,score\na,1\na,3\nMean,2\nb,5\nb,7\nMean,6\n")
