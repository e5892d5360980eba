"""A paper says only what its data record, compiles, and overwrites nothing but itself."""

import re
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest

import santoto as st
from santoto import plots
from santoto.cli import main
from tests.test_plots import HOSTILE, fresh, made_up

__all__ = ["fresh"]

ONE_EACH = pd.DataFrame({"player": ["a", "b"], "seed": 0, "score": [5.0, 3.0]})
PAIRED = pd.DataFrame(
    {"player": [*"aaaaaabbbbbb"], "seed": [*range(6)] * 2}
    | {"score": [10, 20, 30, 40, 50, 90, 9, 18, 27, 36, 45, 84]}
)


def text(folder, name):
    return (folder / f"{name}.tex").read_text("utf-8")


def figures(folder):
    return {path.stem for path in folder.glob("figures/*.csv")}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_gaps_are_paired_and_are_those_of_compare():
    ax = plots.gaps(PAIRED)
    row, expected = plots.numbers(ax).iloc[0], st.stats.compare(PAIRED).loc["b", "a"]
    assert (row["difference"], row["low"], row["high"]) == (-3.5, expected.low, expected.high)
    assert [-6, -5, -4, -3, -2, -1] in [list(line.get_xdata()) for line in ax.lines]
    with pytest.raises(ValueError, match="one run each"):
        plots.gaps(ONE_EACH)


def test_intervals_marks_those_that_are_only_nominal():
    rows = plots.numbers(plots.intervals(PAIRED)).query("player == 'a'").set_index("statistic")
    assert rows["estimate"].to_dict() == {"median": 35, "iqm": 35, "mean": 40}
    assert rows["nominal"].to_dict() == {"median": False, "iqm": True, "mean": True}
    bounded = plots.numbers(plots.intervals(PAIRED, bounds=(0, 100)))
    assert set(bounded["statistic"][bounded["nominal"]]) == {"iqm"}


def test_nothing_unknown_is_printed_or_claimed(tmp_path):
    assert st.paper(ONE_EACH, tmp_path) == tmp_path / "main.tex"
    written = text(tmp_path, "results") + text(tmp_path, "methods")
    assert not re.search("Cost|Tokens|Time|Collapses|EUR|SantotoBench|Holm|nan", written)
    assert "any order is possible" in written and figures(tmp_path) == {"leaderboard"}


def test_another_study_is_refused(tmp_path):
    st.paper(ONE_EACH, tmp_path)
    before = contents(tmp_path)
    with pytest.raises(FileExistsError, match="another study"):
        st.paper(ONE_EACH.assign(score=[5.0, 4.0]), tmp_path)
    assert contents(tmp_path) == before


def test_a_file_is_no_folder(tmp_path):
    (tmp_path / "paper").write_text("Mine")
    with pytest.raises(OSError, match="paper"):
        st.paper(ONE_EACH, tmp_path / "paper")


def test_a_users_own_files_are_never_replaced(tmp_path):
    (tmp_path / "main.tex").write_text("Mine")
    with pytest.raises(FileExistsError, match=r"main\.tex"):
        st.paper(ONE_EACH, tmp_path)
    assert contents(tmp_path) == {tmp_path / "main.tex": b"Mine"}


@pytest.mark.slow
def test_a_study_may_grow_and_leaves_no_stale_figure(tmp_path):
    st.paper(ONE_EACH.assign(cost_usd=[1, 2]), tmp_path)
    assert figures(tmp_path) == {"leaderboard", "cost"}
    for name in ("main.tex", "figures/mine.pdf"):
        (tmp_path / name).write_text("Mine")
    grown = pd.concat([ONE_EACH, ONE_EACH.assign(player=["newcomer", "d"])])
    st.paper(grown, tmp_path)
    assert "newcomer" in text(tmp_path, "results") and not list(tmp_path.glob("figures/cost*"))
    assert text(tmp_path, "main") == (tmp_path / "figures/mine.pdf").read_text() == "Mine"
    (tmp_path / "methods.tex").write_text("Mine")
    with pytest.raises(FileExistsError, match=r"methods\.tex"):
        st.paper(grown, tmp_path)


@pytest.mark.slow
def test_the_command_reads_a_table_and_gives_the_verdict_of_stats(tmp_path):
    PAIRED.rename(columns={"score": "gain"}).assign(age=range(12)).to_csv(
        tmp_path / "a.csv", index=False
    )
    flags = ["--score", "gain", "--tolerance", "7"]
    assert main(["paper", str(tmp_path / "a.csv"), str(tmp_path / "out"), *flags]) == 0
    assert st.stats.verdict(PAIRED, 7).sentence.replace("day", "seed") in text(
        tmp_path / "out", "results"
    )


@pytest.mark.slow
def test_a_settled_study_keeps_its_question(tmp_path):
    players, store = ["baseline/tuned", "baseline/idle"], tmp_path / "runs"
    study = st.settle(players, tolerance=333, budget=0, rules="fair", store=store, progress=False)
    st.paper(study, tmp_path)
    assert "333" in text(tmp_path, "results") and "adaptive stopping" in text(tmp_path, "methods")
    assert "nominal, after adaptive stopping" in plots.caption(plots.leaderboard(study))


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize("data", ["both benchmarks", "hostile names"])
def test_it_compiles_in_one_column_and_in_two(tmp_path, data):
    if data == "hostile names":
        st.paper(made_up(HOSTILE).table, tmp_path)
    else:
        tasks = st.flow.tasks(level=1, count=3)
        flow = st.flow.run("baseline/idle", tasks, store=tmp_path / "runs", progress=False)
        st.paper(st.load(st.DATA / "pilot" / "stand") + flow, tmp_path)
        results, methods = text(tmp_path, "results"), text(tmp_path, "methods")
        assert results.count(r"\subsection") == 2 and "{Cost}" not in results
        assert results.count("{Time}") == 1  # a script is never waited for
        captions = re.findall(r"\\caption\{SantotoBench.*", results)
        assert len(captions) == 5 and all("no leaderboard result" in each for each in captions)
        assert all(fact in methods for fact in ["varied", "10 seeds", "prompt: careful", "level 1"])
        assert "[" not in methods and "dollars" not in methods
    for options in ("", "[twocolumn]"):
        page = text(tmp_path, "main").replace("class{", f"class{options}{{")
        (tmp_path / "page.tex").write_text(page)
        command = ["pdflatex", "-interaction=nonstopmode", "-no-shell-escape", "page.tex"]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert result.returncode == 0 and "Overfull" not in result.stdout, result.stdout
        assert ".pk>" not in result.stdout.replace("\n", "")  # a bitmap font


@pytest.mark.slow
def test_published_games_take_no_verdict_or_gap_from_players_with_runs(tmp_path):
    table = pd.concat([PAIRED.assign(rules="classic"), st.published().head(2)])
    st.paper(table, tmp_path, tolerance=7)
    assert st.stats.verdict(PAIRED, 7).sentence.replace("day", "seed") in text(tmp_path, "results")
    assert pd.read_csv(tmp_path / "figures/gaps.csv")["difference"].tolist() == [-3.5]


@pytest.mark.slow
def test_spikes_do_not_flatten_the_pilots_prices():
    ax = plots.day(st.load(st.DATA / "pilot" / "stand"))
    assert ax.get_ylim()[1] < 2 * plots.numbers(ax)["median"].max()


def test_a_paper_names_a_winner_only_if_it_is_separated():
    for name, gap in (("clear", 20), ("close", 0)):
        scores = {
            "a": [70 + gap, 74 + gap, 69 + gap, 73 + gap, 71 + gap],
            "b": [72, 70, 73, 69, 71],
        }
        table = pd.DataFrame(scores).rename_axis("seed").reset_index()
        st.paper(table.melt("seed", var_name="player", value_name="score"), name)
        assert ("a ranks first" in Path(name, "results.tex").read_text("utf-8")) == bool(gap)
        assert "widened" in Path(name, "methods.tex").read_text("utf-8")


@pytest.mark.slow
def test_only_the_stands_seeds_are_days(tmp_path):
    st.paper(PAIRED, tmp_path, tolerance=7)
    written = text(tmp_path, "results") + text(tmp_path, "methods")
    assert "better on most seeds" in written and not re.search(r"\bdays?\b", written)
    assert "day" not in plots.caption(plots.effects(st.stats.effects(PAIRED, "player")))
    stands = PAIRED.assign(sampling_unit="seed", ranked_within="rules", rules="fair")
    assert "better on most days" in plots.caption(plots.ranks(stands))
    assert "better on most days" in st.stats.compare(PAIRED).attrs["method"]


def test_a_paper_asks_for_no_frontier_that_has_no_points(tmp_path):
    paying = ONE_EACH.assign(played_by="external", cost_usd=[1, 2])
    free = ONE_EACH.head(1).assign(player="free", played_by="model", cost_usd=0)
    st.paper(pd.concat([paying, free]), tmp_path)
    assert figures(tmp_path) == {"leaderboard"}
